"""The fine grid on which the bounds are worked out. Arrays over it are indexed [x, z]."""

import math

import numpy as np
from numpy.typing import NDArray

from tiltyard.core._kernels import kernel
from tiltyard.worlds.arena._rules.constants import SIDE
from tiltyard.worlds.arena._rules.records import NONE, Record, Table

CELL = 0.04
CELLS = round(SIDE / CELL)
SLACK = CELL / math.sqrt(2)  # from a cell's middle to its corner
MIDDLES = (np.arange(CELLS) + 0.5) * CELL
UNREACHED = np.iinfo(np.int32).max

Mask = NDArray[np.bool_]
Lengths = NDArray[np.floating]
Window = tuple[slice, slice]


def is_level(parts: Table) -> Mask:
    return np.asarray(~parts["is_wedge"] & (parts["roll_sin"] == 0))


def fence_mask(clearance: float) -> Mask:
    """Return the cells that lie wholly within `clearance` of the fence."""
    blocked = np.ones((CELLS, CELLS), np.bool_)
    rim = int(clearance / CELL)
    blocked[rim : CELLS - rim, rim : CELLS - rim] = False
    return blocked


def around_point(x: float, z: float, radius: float) -> tuple[Window, Lengths]:
    """Return the cells out to `radius` from a point, and the least distance in each."""
    window = _window((x - radius, x + radius), (z - radius, z + radius))
    distance = np.hypot(MIDDLES[window[0], None] - x, MIDDLES[None, window[1]] - z)
    return window, np.maximum(distance - SLACK, 0)


def around_part(part: Record, margin: float) -> tuple[Window, Lengths]:
    """Return the cells out to `margin` from a part, and the distance of each one's middle."""
    window = _window(*((part[f"min_{k}"] - margin, part[f"max_{k}"] + margin) for k in "xz"))
    return window, distance_from_above(part, MIDDLES[window[0]], MIDDLES[window[1]])


def distance_from_above(part: Record, xs: Lengths, zs: Lengths) -> Lengths:
    x, z = xs[:, None] - part["x"], zs[None, :] - part["z"]
    half_x = part["half_x"] * abs(part["roll_cos"]) + part["half_y"] * abs(part["roll_sin"])
    if abs(part["cos"] * part["sin"]) < 1e-12:  # square to the fence: one row and one column do
        x, z = (z, x) if abs(part["sin"]) > 0.5 else (x, z)
    else:
        x, z = x * part["cos"] - z * part["sin"], x * part["sin"] + z * part["cos"]
    across, forward = np.maximum(np.abs(x) - half_x, 0), np.maximum(np.abs(z) - part["half_z"], 0)
    return np.asarray(np.sqrt(across**2 + forward**2))


def _window(*spans: tuple[float, float]) -> Window:
    """Return the cells around a span of x and one of z."""
    x, z = (slice(max(0, int(a / CELL) - 1), max(0, int(b / CELL) + 2)) for a, b in spans)
    return x, z


def erode(mask: Mask, radius: float) -> Mask:
    """Keep the cells from all of whose points everything within `radius` is in the mask."""
    reach = math.ceil(radius / CELL)
    padded = np.pad(mask, reach, constant_values=True)
    kept = mask.copy()
    # The disc is a stack of rows. `run` is the mask eroded along z, by ever longer rows.
    run, half = padded[:, reach : reach + CELLS].copy(), 0
    for east in range(reach, -1, -1):
        while half < reach and math.hypot(max(east - 1, 0), half) * CELL <= radius:
            half += 1
            for north in (-half, half):
                run &= padded[:, reach + north :][:, :CELLS]
        kept &= run[reach + east :][:CELLS] & run[reach - east :][:CELLS]
    return kept


def flood(blocked: Mask, x: float, z: float) -> NDArray[np.int32]:
    """Return the king's moves from a point to each cell, or UNREACHED."""
    steps = np.pad(np.where(blocked, NONE, UNREACHED).astype(np.int32), 1, constant_values=NONE)
    start = (int(x / CELL) + 1) * len(steps) + int(z / CELL) + 1
    _breadth_first(steps.ravel(), np.empty(steps.size, np.int32), start, len(steps))
    steps[steps == NONE] = UNREACHED
    return steps[1:-1, 1:-1]


@kernel
def _breadth_first(steps: Table, queue: Table, start: int, width: int) -> None:
    """The rim is blocked, so no index leaves the grid."""
    steps[start], queue[0] = 0, start
    head, tail = 0, 1
    while head < tail:
        cell = queue[head]
        head += 1
        for east in (-width, 0, width):
            for other in range(cell + east - 1, cell + east + 2):
                if steps[other] == UNREACHED:
                    steps[other], queue[tail] = steps[cell] + 1, other
                    tail += 1
