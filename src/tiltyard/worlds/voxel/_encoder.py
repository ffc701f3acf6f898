"""The voxel world for a network: what is missing or wrong nearby, and what the crosshair is on.

The builder never turns, which leaves far less to learn. It places whichever colour the cell wants.
Edits that cannot help are masked, since their cost soon teaches it to make none at all.
"""

import math
from typing import Any

import numpy as np
from gymnasium import Space, spaces
from numpy.typing import NDArray

from tiltyard.core._encoder import NO_CHOICE, Choices, Encoder, Floats
from tiltyard.core._kernels import kernel, small_kernel
from tiltyard.core._sim import Flags
from tiltyard.worlds.voxel._grid import AIR, GROUND, LEVELS, RADIUS, WIDTH, Cell
from tiltyard.worlds.voxel._rules import commands as do
from tiltyard.worlds.voxel._rules.physics import NOWHERE, Point, aimed_cell, cell_of, is_in_zone
from tiltyard.worlds.voxel._rules.state import WORLD, VoxelState, VoxelStates

_MOVES = do.NOTHING, do.FORWARD, do.BACK, do.LEFT, do.RIGHT, do.JUMP, do.LOOK_DOWN, do.LOOK_UP
_ACTIONS = np.array([*_MOVES, do.BREAK, do.SELECT])
_OWN_INPUTS, _AIM_INPUTS, _CELL_INPUTS = 8, 5, 13
_AIM = _OWN_INPUTS + len(_ACTIONS)  # where the crosshair's inputs begin
_TILTS = (0.0, -do.TURN_DEGREES, do.TURN_DEGREES)  # of the lines of sight that are described
_NEAR = (-2, 2), (-1, 2), (-2, 2)  # the levels, x and z that are seen, from the eye's cell
_NEAR_CELLS = math.prod(end - first for first, end in _NEAR)


class BuilderEncoder(Encoder):
    name = "differences"
    env_options = {"target_grid": True, "vector": True, "select_and_place": True}  # noqa: RUF012
    config = {"width": 128, "learning_rate": 0.002, "steps_per_task": 2000}  # noqa: RUF012
    outputs = len(_ACTIONS)
    inputs = _OWN_INPUTS + outputs + len(_TILTS) * _AIM_INPUTS + 2 * (_CELL_INPUTS + _NEAR_CELLS)

    def __init__(self, observation_space: Space[Any], action_space: Space[Any], slots: int) -> None:
        super().__init__(observation_space, action_space, slots)
        self._world = np.zeros(1, WORLD)  # for the rules' line of sight
        self._heights = np.zeros(slots, np.float32)  # of the last observation
        self._colours = np.zeros(slots, np.int64)  # that a placement would have, from 0
        self._legal = np.ones((slots, len(_ACTIONS)), bool)

    @staticmethod
    def fits(observation_space: Any, action_space: Space[Any]) -> bool:
        is_seen = {"grid", "target_grid"} <= observation_space.spaces.keys()
        return is_seen and isinstance(action_space, spaces.Discrete)

    def encode(self, observations: Any, out: Floats) -> None:
        self._colours = observations["inventory"].argmax(axis=1)  # for scaffolding
        grids, targets, poses = (observations[key] for key in ("grid", "target_grid", "agentPos"))
        _encode(grids, targets, poses, self.last, self._world, self._heights, self._colours, out)
        is_wanted, is_support, _, is_wrong, _ = out[:, _AIM : _AIM + _AIM_INPUTS].T > 0
        self._legal[:, -2], self._legal[:, -1] = is_wrong, is_wanted | is_support

    def masks(self, action_masks: Flags) -> Flags:
        return self._legal.copy()

    def actions(self, choices: Choices) -> Choices:
        actions = _ACTIONS[choices]
        return np.where(actions == do.SELECT, actions + self._colours, actions)


@kernel
def _encode(
    grids: NDArray[np.int32],
    targets: NDArray[np.int32],
    poses: Floats,
    last: Choices,
    worlds: VoxelStates,
    heights: Floats,
    colours: Choices,
    out: Floats,
) -> None:
    world = worlds[0]
    for slot in range(len(out)):
        _copy(grids[slot].reshape(-1), world.grid.reshape(-1))
        _copy(targets[slot].reshape(-1), world.target.reshape(-1))
        x, y, z, pitch, yaw = poses[slot]
        row, eye = out[slot], (np.float64(x), np.float64(y), np.float64(z))
        for axis in range(3):
            row[axis] = 2 * (eye[axis] - cell_of(eye[axis]))
        row[3], row[4], row[5] = pitch / 45 + 1, math.tanh(y), pitch <= -85
        if last[slot] != NO_CHOICE:
            row[6], row[7] = 3 * (y - heights[slot]), y == heights[slot]
            row[_OWN_INPUTS + last[slot]] = 1
        heights[slot], row = y, row[_AIM:]
        for tilt in _TILTS:
            wanted = _encode_aim(world, eye, max(-90.0, pitch + tilt), np.float64(yaw), row)
            if wanted != AIR and not tilt:
                colours[slot] = wanted - 1
            row = row[_AIM_INPUTS:]
        for cell in _nearest_differences(world, eye):
            if cell != NOWHERE:
                _encode_cell(world, cell, eye, pitch, row)
            row = row[_CELL_INPUTS:]
        _encode_surroundings(world, eye, row)


@small_kernel
def _copy(cells: NDArray[np.int32], copies: NDArray[np.int8]) -> None:
    for index in range(len(cells)):
        copies[index] = cells[index]


@small_kernel
def _at(world: VoxelState, x: int, y: int, z: int) -> tuple[int, int]:
    """Return what a cell holds, and what it should."""
    if not is_in_zone(x, y, z):
        return AIR, AIR
    index = y - GROUND, x + RADIUS, z + RADIUS
    return int(world.grid[index]), int(world.target[index])


@small_kernel
def _is_below_a_gap(world: VoxelState, x: int, y: int, z: int) -> bool:
    """Tell whether the next thing above a cell is a block that is missing."""
    for above in range(y + 1, GROUND + LEVELS):
        present, wanted = _at(world, x, above, z)
        if present != AIR or wanted != AIR:
            return present == AIR
    return False


@small_kernel
def _encode_aim(world: VoxelState, eye: Point, pitch: float, yaw: float, out: Floats) -> int:
    """Describe what a placement and a break would change. Return the colour wanted there."""
    placed = aimed_cell(world, eye, pitch, yaw, True)
    broken = aimed_cell(world, eye, pitch, yaw, False)
    wanted = _at(world, *placed)[1]
    if placed != NOWHERE:
        out[0], out[1] = wanted != AIR, _is_below_a_gap(world, *placed)
    if broken != NOWHERE:
        present, right = _at(world, *broken)
        out[2], out[3], out[4] = 1, present != right, _is_below_a_gap(world, *broken)
    return wanted


@small_kernel
def _nearest_differences(world: VoxelState, eye: Point) -> tuple[Cell, Cell]:
    """Return the nearest empty cell that wants a block, lower ones first, and wrong block."""
    missing, wrong, to_missing, to_wrong = NOWHERE, NOWHERE, math.inf, math.inf
    cells, wanted = world.grid.reshape(-1), world.target.reshape(-1)
    for index in range(len(cells)):
        if cells[index] != wanted[index]:
            level, column = divmod(index, WIDTH * WIDTH)
            cell = column // WIDTH - RADIUS, level + GROUND, column % WIDTH - RADIUS
            distance = math.hypot(cell[0] - eye[0], cell[2] - eye[2])
            if cells[index] == AIR and distance + level / 2 < to_missing:
                missing, to_missing = cell, distance + level / 2
            elif cells[index] != AIR and distance - level / 2 < to_wrong:
                wrong, to_wrong = cell, distance - level / 2
    return missing, wrong


@small_kernel
def _encode_cell(world: VoxelState, cell: Cell, eye: Point, pitch: float, out: Floats) -> None:
    for axis in range(3):
        offset = cell[axis] - eye[axis]
        out[axis], out[3 + axis] = offset / 4, min(max(offset, -1), 1)
    x, y, z = cell
    elevation = math.degrees(math.atan2(y - eye[1], eye[2] - z))
    out[6], out[7] = 1, math.tanh((elevation - pitch) / 20)
    out[8], out[9] = abs(x - eye[0]) < 0.5, abs(z - eye[2]) < 0.5
    out[10] = y == GROUND or _at(world, x, y - 1, z)[0] != AIR
    out[11], out[12] = _at(world, x, y, z + 1)[0] != AIR, _is_below_a_gap(world, x, y, z)


@small_kernel
def _encode_surroundings(world: VoxelState, eye: Point, out: Floats) -> None:
    """Mark the blocks, and then the missing ones with 1 and the wrong ones with -1."""
    x, y, z, place = cell_of(eye[0]), cell_of(eye[1]), cell_of(eye[2]), 0
    for up in range(*_NEAR[0]):
        for east in range(*_NEAR[1]):
            for south in range(*_NEAR[2]):
                present, wanted = _at(world, x + east, y + up, z + south)
                out[place] = present != AIR
                if present != wanted:
                    out[_NEAR_CELLS + place] = 1 if present == AIR else -1
                place += 1
