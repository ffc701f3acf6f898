"""What the unaided policy sees: `grid`, `agentPos` and the wanted edit, in the builder's frame.

The frame has its origin where the builder stands or will land. It is turned and mirrored so that
the wanted cell lies ahead, and no further to the right than ahead: eight situations become one.
Nothing here follows a line of sight or a route.
"""

import math
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from tiltyard.builder._policy.moves import BACK, FORWARD, LEFT, MOVES, RIGHT, TURN_LEFT, TURN_RIGHT
from tiltyard.core._kernels import inner_kernel, kernel, small_kernel
from tiltyard.worlds.voxel._grid import AIR, FACES, GROUND, RADIUS, TOP, Cell, Grid
from tiltyard.worlds.voxel._rules import physics
from tiltyard.worlds.voxel._rules.navigation import EYE_HEIGHT, SIDES
from tiltyard.worlds.voxel._rules.physics import BORDER, cell_of

Floats: TypeAlias = NDArray[np.float32]
Bytes: TypeAlias = NDArray[np.int8]

# The first and last cell of each window: ahead, to the right and up.
_AROUND_BUILDER = ((-1, 3), (-1, 3), (-2, 4))
_AROUND_CELL = ((-3, 2), (-2, 2), (-3, 2))
_TERRAIN = ((-3, 5), (-4, 4), (0, 1))  # two numbers for each column
BLOCKS = sum(
    math.prod(last - first + 1 for first, last in window)
    for window in (_AROUND_BUILDER, _AROUND_CELL, _TERRAIN)
)
_DEEPEST = 3  # drop that is told apart from deeper ones
_FARTHEST = 6  # offset of the cell that is told apart from greater ones
_BODY, _PER_FACE = 20, 6
NUMBERS = _BODY + _PER_FACE * len(FACES) + 4 * _FARTHEST

_CLOCKWISE = (FORWARD, RIGHT, BACK, LEFT)


class _Frame(NamedTuple):
    quarter: int  # turns from north to ahead
    mirror: int  # -1 if right and left are swapped, else 1
    ahead: tuple[int, int]  # x and z
    right: tuple[int, int]


def observe_edits(
    grids: Grid, poses: Floats, rises: Floats, cells: NDArray[Any], removes: NDArray[np.bool_]
) -> dict[str, NDArray[Any]]:
    """Re-code a row of each argument for each builder. `rises` are the last changes of y.

    Returns `numbers` and `blocks`, and `outputs`: which of the network's scores each move takes.
    """
    count = len(grids)
    numbers, blocks = np.empty((count, NUMBERS), np.float32), np.empty((count, BLOCKS), np.int8)
    outputs = np.tile(np.arange(MOVES, dtype=np.int8), (count, 1))
    grids, cells = np.ascontiguousarray(grids), np.ascontiguousarray(cells)
    _recode(grids, poses.astype(float), rises, cells, removes, numbers, blocks, outputs)
    return {"numbers": numbers, "blocks": blocks, "outputs": outputs}


@kernel
def _recode(
    grids: Grid,
    poses: NDArray[np.float64],
    rises: Floats,
    cells: NDArray[np.int64],
    removes: NDArray[np.bool_],
    numbers: Floats,
    blocks: Bytes,
    outputs: Bytes,
) -> None:
    for n in range(len(grids)):
        grid, pose, cell = grids[n], poses[n], (cells[n, 0], cells[n, 1], cells[n, 2])
        x, y, z = cell_of(pose[0]), math.floor(pose[1] - EYE_HEIGHT + 0.01), cell_of(pose[2])
        while not (_is_solid(grid, x, y - 1, z) or _is_solid(grid, x, y, z)):
            y -= 1
        spot, facing = (x, y, z), cell_of(pose[4] / 90)
        frame = _frame_towards(cell[0] - x, cell[2] - z, facing)
        _describe_body(frame, pose, rises[n], spot, cell, removes[n], numbers[n])
        _describe_cell(frame, pose, spot, cell, numbers[n, _BODY:])
        filled = _copy_window(frame, grid, spot, _AROUND_BUILDER, blocks[n])
        filled += _copy_window(frame, grid, cell, _AROUND_CELL, blocks[n, filled:])
        _describe_terrain(frame, grid, spot, blocks[n, filled:])
        for turns in range(4):
            in_frame = frame.mirror * (facing + turns - frame.quarter) % 4
            outputs[n, _CLOCKWISE[turns]] = _CLOCKWISE[in_frame]
        if frame.mirror < 0:
            outputs[n, TURN_LEFT], outputs[n, TURN_RIGHT] = TURN_RIGHT, TURN_LEFT


@inner_kernel
def _frame_towards(dx: int, dz: int, facing: int) -> _Frame:
    """Of the frames that fit an offset, return the first clockwise from the side that is faced."""
    quarter = facing
    x, z = SIDES[(2 - quarter) % 4]
    while dx * x + dz * z < max(abs(dx), abs(dz)):
        quarter += 1
        x, z = SIDES[(2 - quarter) % 4]
    mirror = -1 if dz * x - dx * z < 0 else 1
    return _Frame(quarter, mirror, (x, z), (-z * mirror, x * mirror))


@inner_kernel
def _describe_body(
    frame: _Frame, pose: Any, rise: float, spot: Cell, cell: Cell, removes: bool, out: Floats
) -> None:
    off_ahead, off_right = _into(frame, pose[0] - spot[0], pose[2] - spot[2])
    ahead, right = _into(frame, cell[0] - pose[0], cell[2] - pose[2])
    height = pose[1] - EYE_HEIGHT - spot[1]
    heading = frame.mirror * math.radians(pose[4] - 90 * frame.quarter)
    tilt, turn = _angles_off(frame, pose, spot, (float(cell[0]), float(cell[1]), float(cell[2])))
    numbers = (
        2.0 * removes - 1,
        2.0 * (spot == cell),
        ahead / 3,
        right / 3,
        (cell[1] - spot[1]) / 3,
        tilt / 60,
        turn / 90,
        off_ahead * 4,
        off_right * 4,
        max(abs(off_ahead), abs(off_right)) * 4 - 1,
        frame.mirror * (pose[4] - 90 * cell_of(pose[4] / 90)) / 30,
        math.cos(heading),
        math.sin(heading),
        pose[3] / 45,
        2.0 * (pose[3] == -90),
        _clipped(rise * 4),
        1.0 * (rise == 0),
        min(height, 2.0),
        _clipped((height - 1) * 4),
        1.0 * (height < 0.01),
    )
    for n in range(_BODY):
        out[n] = numbers[n]


@inner_kernel
def _describe_cell(frame: _Frame, pose: Any, spot: Cell, cell: Cell, out: Floats) -> None:
    """Give the bearing of each of the cell's faces, hidden or not, and its offset in unary."""
    n = 0
    for ahead, up, right in FACES:
        dx, dz = _out_of(frame, ahead, right)
        middle = cell[0] + dx / 2, cell[1] + up / 2, cell[2] + dz / 2
        tilt, turn = _angles_off(frame, pose, spot, middle)
        out[n], out[n + 1] = _clipped(tilt / 5), _clipped(tilt / 25)
        out[n + 2], out[n + 3] = _clipped(turn / 5), _clipped(turn / 25)
        out[n + 4] = max(0.0, 2 - max(abs(tilt), abs(turn)) / 4)
        out[n + 5] = max(0.0, 1 - math.hypot(tilt, turn) / 30)
        n += _PER_FACE
    forward, sideways = _into(frame, float(cell[0] - spot[0]), float(cell[2] - spot[2]))
    for offset in (forward, sideways, float(cell[1] - spot[1]), float(spot[1] - cell[1])):
        for cells in range(_FARTHEST):
            out[n] = offset > cells
            n += 1


@inner_kernel
def _copy_window(frame: _Frame, grid: Grid, centre: Cell, window: Any, out: Bytes) -> int:
    """Mark the solid cells, and return the window's size."""
    n = 0
    for ahead in range(window[0][0], window[0][1] + 1):
        for right in range(window[1][0], window[1][1] + 1):
            dx, dz = _out_of(frame, ahead, right)
            for up in range(window[2][0], window[2][1] + 1):
                y = centre[1] + up
                out[n] = y >= GROUND - 1 and _is_solid(grid, centre[0] + dx, y, centre[2] + dz)
                n += 1
    return n


@inner_kernel
def _describe_terrain(frame: _Frame, grid: Grid, spot: Cell, out: Bytes) -> None:
    """For each column: 1 for a step at the feet or 2 for a wall, and how far its ground drops."""
    n, y = 0, spot[1]
    for ahead in range(_TERRAIN[0][0], _TERRAIN[0][1] + 1):
        for right in range(_TERRAIN[1][0], _TERRAIN[1][1] + 1):
            dx, dz = _out_of(frame, ahead, right)
            x, z, drop = spot[0] + dx, spot[2] + dz, 0
            if max(abs(x), abs(z)) > BORDER or _is_solid(grid, x, y + 1, z):
                out[n] = 2
            elif _is_solid(grid, x, y, z):
                out[n] = 1 + _is_solid(grid, x, y + 2, z)
            else:
                out[n] = 0
                while drop < _DEEPEST and not _is_solid(grid, x, y - drop - 1, z):
                    drop += 1
            out[n + 1] = min(drop, 1) + (drop == _DEEPEST)
            n += 2


@small_kernel
def _angles_off(frame: _Frame, pose: Any, spot: Cell, point: physics.Point) -> tuple[float, float]:
    """Return how far a point is above the gaze and to its right, once the builder has landed."""
    pitch, yaw = physics.angles_to((pose[0], spot[1] + EYE_HEIGHT, pose[2]), point)
    is_vertical = point[0] == spot[0] and point[2] == spot[2]
    if is_vertical:
        return math.copysign(90, pitch) - pose[3], 0.0
    return pitch - pose[3], frame.mirror * physics.turn_between(pose[4], yaw)


@small_kernel
def _into(frame: _Frame, dx: float, dz: float) -> tuple[float, float]:
    return dx * frame.ahead[0] + dz * frame.ahead[1], dx * frame.right[0] + dz * frame.right[1]


@small_kernel
def _out_of(frame: _Frame, ahead: int, right: int) -> tuple[int, int]:
    return (
        ahead * frame.ahead[0] + right * frame.right[0],
        ahead * frame.ahead[1] + right * frame.right[1],
    )


@small_kernel
def _is_solid(grid: Grid, x: int, y: int, z: int) -> bool:
    if abs(x) <= RADIUS and abs(z) <= RADIUS and GROUND <= y <= TOP:
        return bool(grid[y - GROUND, x + RADIUS, z + RADIUS] != AIR)
    return y < GROUND


@small_kernel
def _clipped(value: float) -> float:
    return max(-1.0, min(1.0, value))
