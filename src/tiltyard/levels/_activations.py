"""The functions that a CPPN's nodes apply, and the kernel that fires a network."""

from enum import IntEnum

import numpy as np
from numpy.typing import NDArray

from tiltyard.core._kernels import kernel, small_kernel


class Activation(IntEnum):
    """Archives store these numbers."""

    IDENTITY = 0
    SINE = 1
    COSINE = 2
    ABS = 3
    RAMP = 4
    SAW = 5
    SQUARE = 6
    FULL_SAW = 7
    TRIANGLE = 8
    SIGMOID = 9
    GAUSS = 10
    FULL_SIGMOID = 11
    FULL_GAUSS = 12
    CENTRED_SAW = 13
    TRUE_TRIANGLE = 14


_SHARED = tuple(Activation)[: Activation.SIGMOID]
MARIO_ACTIVATIONS = (*_SHARED, Activation.SIGMOID, Activation.GAUSS)
ZELDA_ACTIVATIONS = (*_SHARED, Activation.FULL_SIGMOID, Activation.FULL_GAUSS)
# In CPPN2GAN both of these are twice a sawtooth. The replacements are what their names say.
CORRECTED = {
    Activation.FULL_SAW: Activation.CENTRED_SAW,
    Activation.TRIANGLE: Activation.TRUE_TRIANGLE,
}


@small_kernel
def _activate(function: int, x: float) -> float:
    value: float = x
    match function:
        case Activation.SINE:
            value = np.sin(x)
        case Activation.COSINE:
            value = np.cos(x)
        case Activation.ABS:
            value = min(abs(x), 1.0)
        case Activation.RAMP:
            value = min(max(x, 0.0), 1.0)
        case Activation.SAW:
            value = x - np.floor(x)
        case Activation.SQUARE:
            value = np.sign(np.sin(2 * np.pi * x))
        case Activation.FULL_SAW | Activation.TRIANGLE:
            value = 2 * (x - np.floor(x))
        case Activation.SIGMOID:
            value = 1 / (1 + np.exp(-x))
        case Activation.GAUSS:
            value = np.exp(-x * x / 2) / np.sqrt(2 * np.pi)
        case Activation.FULL_SIGMOID:
            value = 2 / (1 + np.exp(-x)) - 1
        case Activation.FULL_GAUSS:
            value = 2 * np.exp(-x * x) - 1
        case Activation.CENTRED_SAW:
            value = 2 * (x - np.floor(x + 0.5))
        case Activation.TRUE_TRIANGLE:
            value = abs(2 * (x - np.floor(x + 0.5)))
    return value


@kernel
def fire(
    activations: NDArray[np.int64],
    ends: NDArray[np.int64],
    weights: NDArray[np.float64],
    values: NDArray[np.float64],
) -> None:
    """Fire each node once, in order, for each row of `values` (queries, nodes).

    A row starts as the inputs followed by zeros. Links are given as (from, to), sorted by `from`.
    """
    for row in values:
        link = 0
        for node in range(len(row)):
            row[node] = _activate(activations[node], row[node])
            while link < len(ends) and ends[link, 0] == node:
                row[ends[link, 1]] += row[node] * weights[link]
                link += 1
