"""The stream of .NET's seeded `Random` (Knuth's subtractive method), which GIANT's matches use."""

import numpy as np
from numpy.typing import NDArray

from tiltyard.core._kernels import kernel

_MODULUS = 2**31 - 1
_CURSOR = 0  # entries 1 to 55 are the table
STREAM_SIZE = 56


def new_stream(seed: int) -> NDArray[np.int64]:
    stream = np.zeros(STREAM_SIZE, np.int64)
    _fill(stream, abs(seed) % 2**31)
    return stream


@kernel
def _fill(stream: NDArray[np.int64], seed: int) -> None:
    # .NET wraps around in 32 bits and adds the modulus once, which shows for large seeds.
    earlier, term = 161803398 - seed, 1
    stream[55] = earlier
    for index in range(1, 55):
        stream[21 * index % 55] = term
        earlier, term = term, _subtract(earlier, term)
    for _ in range(4):
        for index in range(1, 56):
            stream[index] = _subtract(stream[index], stream[1 + (index + 30) % 55])


@kernel
def draw(stream: NDArray[np.int64]) -> float:
    """Return the next number from 0 up to 1. A whole number below n is `int(draw * n)`."""
    first = stream[_CURSOR] = stream[_CURSOR] % 55 + 1
    value = _subtract(stream[first], stream[(first + 20) % 55 + 1])
    stream[first] = value = min(value, _MODULUS - 1)
    return float(value) / _MODULUS


@kernel
def _subtract(left: int, right: int) -> int:
    difference = (left - right + 2**31) % 2**32 - 2**31
    return difference + _MODULUS if difference < 0 else difference
