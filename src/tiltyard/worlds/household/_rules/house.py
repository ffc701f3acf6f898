"""A scene in arrays, with a journal that can undo any change."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from tiltyard.core._kernels import inner_kernel, kernel, small_kernel
from tiltyard.worlds.household._terms import DIALECTS, RELATIONS, STATES

V1, V2, STRICT = (DIALECTS.index(name) for name in ("v1", "v2", "strict"))
ON, INSIDE, BETWEEN, CLOSE, FACING, HOLDS_RH, HOLDS_LH, _ = (1 << n for n in range(len(RELATIONS)))
HOLDS = HOLDS_RH | HOLDS_LH
OPEN, CLOSED = 1 << STATES.index("OPEN"), 1 << STATES.index("CLOSED")
SEATED = 1 << STATES.index("SITTING") | 1 << STATES.index("LYING")

# Bits of `traits`. The verbs' affordances follow them.
ROOM, BODY_PART, SURFACES, CAN_OPEN, EATABLE, PORTABLE, KNIFE, WATER = (1 << n for n in range(8))
COMPUTER, HAS_TOP, STRUCTURE = (1 << n for n in range(8, 11))
FIRST_AFFORDANCE_BIT = 11

# The columns of `cells` that follow the edges, counted from the end.
STATE, SEEN, ORIGIN_NODE, ORIGIN_RELATION = range(-4, 0)
EXTRA_COLUMNS = 4

JOURNAL_LENGTH, FINGERPRINT, HAS_OVERFLOWED = range(3)  # of `counters`
STEP_MARK = -1  # in the journal, the row of the entry that opens a step
NOBODY = -1


class House(NamedTuple):
    """Nodes are numbered in the graph's order. Only the first three arrays are state."""

    cells: NDArray[np.uint16]  # (n, n + 4): relations from row to column as bits, then STATE...
    journal: NDArray[np.int32]  # (any, 3): row, column, old value
    counters: NDArray[np.int64]
    ids: NDArray[np.int64]  # (n,)
    traits: NDArray[np.int64]  # (n,)
    capacities: NDArray[np.int64]  # (n, 2): to sit, to lie
    rooms: NDArray[np.int64]
    passages: NDArray[np.int64]  # (any, 3): a door or doorjamb, and its two rooms
    scratch: NDArray[np.int64]  # (2, n)
    rules: NDArray[np.int64]  # see `tables.py`
    agent: int
    dialect: int


@small_kernel
def _fingerprint(row: int, column: int, value: int) -> int:
    mixed = ((row << 40) + (column << 20) + value) * 0x2545F4914F6CDD1D
    mixed = (mixed ^ (mixed >> 29)) * 0x369DEA0F31A53F85
    return mixed ^ (mixed >> 32)


@small_kernel
def _store(house: House, row: int, column: int, value: int) -> None:
    old: Any = np.int64(house.cells[row, column])
    house.counters[FINGERPRINT] ^= _fingerprint(row, column, old) ^ _fingerprint(row, column, value)
    house.cells[row, column] = value


@small_kernel
def note(house: House, row: int, column: int, old: int) -> bool:
    """Add an entry to the journal, if there is room."""
    length = house.counters[JOURNAL_LENGTH]
    if length == len(house.journal):
        house.counters[HAS_OVERFLOWED] = 1
        return False
    house.journal[length, 0], house.journal[length, 1], house.journal[length, 2] = row, column, old
    house.counters[JOURNAL_LENGTH] = length + 1
    return True


@inner_kernel
def write(house: House, row: int, column: int, value: int) -> None:
    old: Any = np.int64(house.cells[row, column])
    if value != old and note(house, row, column, old):
        _store(house, row, column, value)


@kernel
def undo(house: House, steps: int) -> None:
    while steps > 0:
        house.counters[JOURNAL_LENGTH] -= 1
        entry = house.journal[house.counters[JOURNAL_LENGTH]]
        if entry[0] == STEP_MARK:
            steps -= 1
        else:
            _store(house, entry[0], entry[1], entry[2])


@small_kernel
def has(house: House, row: int, column: int, bits: int) -> bool:
    # Unsigned, so that Numba does not test each index for being negative.
    return bool(house.cells[np.uint64(row), np.uint64(column)] & bits)


@small_kernel
def is_in_state(house: House, node: int, bits: int) -> bool:
    return bool(house.cells[node, STATE] & bits)


@small_kernel
def is_a(house: House, node: int, trait: int) -> bool:
    return bool(house.traits[np.uint64(node)] & trait)


@small_kernel
def add(house: House, row: int, column: int, bits: int) -> None:
    write(house, row, column, house.cells[row, column] | bits)


@small_kernel
def remove(house: House, row: int, column: int, bits: int) -> None:
    write(house, row, column, house.cells[row, column] & ~bits)


@inner_kernel
def link(house: House, a: int, b: int) -> None:
    add(house, a, b, CLOSE)
    add(house, b, a, CLOSE)


@inner_kernel
def strip(house: House, node: int, outgoing: int, incoming: int) -> None:
    """Remove these relations' edges from the node, and those to it."""
    row, column = house.cells[node], house.cells[:, node]
    for other in range(len(column)):
        if row[other] & outgoing:
            write(house, node, other, row[other] & ~outgoing)
    for other in range(len(column) if incoming else 0):
        if column[other] & incoming:
            write(house, other, node, column[other] & ~incoming)
