"""Sets of nodes as bits, and a `for` loop over them in kernels.

A generator would do, but Numba cannot load one from its cache, and runs it seven times slower.
"""

from collections.abc import Callable, Iterable
from typing import Any, cast

import numpy as np
from numba import extending, types
from numba.core.cgutils import alloca_once_value
from numba.core.imputils import RefType, iternext_impl
from numba.cpython.unsafe.numbers import trailing_zeros
from numpy.typing import NDArray

from tiltyard.core._kernels import small_kernel

NOBODY = -1

_BITSETS = types.int64[:, ::1]  # (sets, words)


class _MembersType(types.SimpleIteratorType):  # type: ignore[misc]
    pass


@extending.register_model(_MembersType)
class _MembersModel(extending.models.StructModel):  # type: ignore[misc]
    def __init__(self, manager: Any, kind: Any) -> None:
        last = types.EphemeralPointer(types.int64)
        fields = [("bitsets", _BITSETS), ("chosen", types.int64), ("last", last)]
        super().__init__(manager, kind, fields)


_ITERATOR = _MembersType("bitset_members", types.int64)


def _next_member(bitsets: NDArray[np.int64], chosen: int, after: int) -> int:
    """Return the next node in any of the bitsets whose bit is set in `chosen`, or NOBODY."""
    ahead = -1 << ((after + 1) & 63)
    for word in range((after + 1) >> 6, bitsets.shape[1]):
        bits, rest = 0, chosen
        while rest:
            bits |= bitsets[trailing_zeros(rest), np.uint64(word)]
            rest &= rest - 1
        if bits & ahead:
            return word * 64 + int(trailing_zeros(bits & ahead))
        ahead = -1
    return NOBODY


@small_kernel
def is_member(bitsets: NDArray[np.int64], chosen: int, node: int) -> bool:
    bits = 0
    while chosen:
        bits |= bitsets[trailing_zeros(chosen), np.uint64(node >> 6)]
        chosen &= chosen - 1
    return bool(bits >> (node & 63) & 1)


@small_kernel
def first_member(bitsets: NDArray[np.int64], chosen: int) -> int:
    for node in members(bitsets, chosen):
        return node
    return NOBODY


def _members(typing_context: Any, bitsets: Any, chosen: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        loop = context.make_helper(builder, _ITERATOR)
        loop.bitsets, loop.chosen = arguments
        loop.last = alloca_once_value(builder, context.get_constant(types.int64, NOBODY))
        return loop._getvalue()

    return _ITERATOR(_BITSETS, types.int64), build


@extending.lower_builtin("iternext", _MembersType)  # type: ignore[untyped-decorator]
@iternext_impl(RefType.UNTRACKED)  # type: ignore[untyped-decorator]
def _advance(context: Any, builder: Any, signature: Any, arguments: Any, result: Any) -> None:
    loop = context.make_helper(builder, _ITERATOR, arguments[0])
    given = loop.bitsets, loop.chosen, builder.load(loop.last)
    takes = types.int64(_BITSETS, types.int64, types.int64)
    node = context.compile_internal(builder, _next_member, takes, given)
    builder.store(node, loop.last)
    result.set_valid(builder.icmp_signed("!=", node, node.type(NOBODY)))
    result.yield_(node)


# The nodes in the chosen bitsets, in order. The loop may change the sets as it goes.
members = cast(Callable[[NDArray[np.int64], int], Iterable[int]], extending.intrinsic(_members))
