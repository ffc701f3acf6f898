"""What a policy observes of its subtask.

The `local` network's features follow from the subtask and the observations `agentPos` and `grid`.
The inputs of `vector` and `pixel` are the IGLU baseline's, and `unaided.py` re-codes `vector`'s.
"""

import math
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from tiltyard.builder._policy.unaided import observe_edits
from tiltyard.core._kernels import inner_kernel, kernel, small_kernel
from tiltyard.worlds.voxel._grid import AIR, SHAPE, STOCK, grid_index
from tiltyard.worlds.voxel._rules import physics
from tiltyard.worlds.voxel._rules.camera import render_worlds
from tiltyard.worlds.voxel._rules.navigation import EYE_HEIGHT, SIDES, spot_below
from tiltyard.worlds.voxel._rules.physics import BORDER, Point, aimed_cell, cell_of, is_solid
from tiltyard.worlds.voxel._rules.state import VoxelState, VoxelStates, poses
from tiltyard.worlds.voxel._subtasks import REMOVE, Subtask

SubtaskRow: TypeAlias = Any  # one row
SubtaskRows: TypeAlias = Any  # an array of rows
Floats: TypeAlias = NDArray[np.float32]
Observation: TypeAlias = dict[str, NDArray[Any]]  # each with a row for each world

SUBTASK = np.dtype(
    [("cell", "i8", 3), ("colour", "i8"), ("spot", "i8", 3), ("aim", "f8", 3)], align=True
)
STEPS_PER_SUBTASK = 150

_NUMBERS = 32
_RADII = (2, 3, 3, 1)  # of the square of cells seen below the feet, at them, at the eye and above
FEATURES = _NUMBERS + sum((2 * radius + 1) ** 2 for radius in _RADII)
_DEEPEST = 4  # drop that is told apart from deeper ones
_ROUNDING = 1e-4  # more than `agentPos` loses by being float32
FRAME_SHAPE = (64, 64, 3)
_POSE_SHIFT = np.array([5, 0, 5, 90, 0], np.float32)
_POSE_SCALE = np.array([10, 8, 10, 180, 360], np.float32)


def to_rows(subtasks: list[Subtask]) -> SubtaskRows:
    return np.array([(each[:3], each.colour, each.spot, each.aim) for each in subtasks], SUBTASK)


def observe_subtasks(
    network: str, worlds: VoxelStates, subtasks: SubtaskRows, rises: Floats
) -> Observation:
    """`rises` holds the change of each builder's y in its last step."""
    count = len(worlds)
    if network == "local":
        features = np.empty((count, FEATURES), np.float32)
        _describe(worlds, subtasks, rises, features)
        return {"features": features}
    if network == "unaided":
        removes = subtasks["colour"] == REMOVE
        return observe_edits(worlds["grid"], poses(worlds), rises, subtasks["cell"], removes)
    wanted = np.zeros((count, *SHAPE), np.int8)
    wanted[np.arange(count), *grid_index(*subtasks["cell"].T)] = np.sign(subtasks["colour"])
    stock, pose = (worlds["inventory"] / STOCK).astype(np.float32), poses(worlds)
    if network == "vector":
        numbers = np.hstack([stock, (pose + _POSE_SHIFT) / _POSE_SCALE])
        return {"wanted": wanted, "scene": worlds["grid"] != AIR, "numbers": numbers}
    frames = np.empty((count, *FRAME_SHAPE), np.uint8)
    render_worlds(worlds, frames)
    return {"wanted": wanted, "scene": frames, "numbers": np.hstack([stock, pose[:, 4:] / 180 - 1])}


@kernel
def _describe(worlds: VoxelStates, subtasks: SubtaskRows, rises: Floats, out: Floats) -> None:
    """Fill `out`, which is (n, FEATURES)."""
    for n in range(len(worlds)):
        _describe_subtask(worlds[n], subtasks[n], rises[n], out[n])
        _describe_blocks(worlds[n], out[n])


@inner_kernel
def _describe_subtask(world: VoxelState, subtask: SubtaskRow, rise: float, out: Floats) -> None:
    eye = world.x, world.y, world.z
    cell = subtask.cell[0], subtask.cell[1], subtask.cell[2]
    spot = subtask.spot[0], subtask.spot[1], subtask.spot[2]
    landing = spot_below(world)
    facing = 90 * np.rint(world.yaw / 90)
    right, ahead = _seen_from(world.yaw, spot[0] - world.x, spot[2] - world.z)
    distance = math.sqrt(right * right + ahead * ahead)
    grid_right, grid_ahead = _seen_from(facing, spot[0] - landing[0], spot[2] - landing[2])
    off_right, off_ahead = _seen_from(facing, world.x - landing[0], world.z - landing[2])
    cell_right, cell_ahead = _seen_from(world.yaw, cell[0] - world.x, cell[2] - world.z)
    pitch, yaw = physics.angles_to(eye, (subtask.aim[0], subtask.aim[1], subtask.aim[2]))
    tilt, turn = pitch - world.pitch, physics.turn_between(world.yaw, yaw)
    is_vertical = subtask.aim[0] == spot[0] and subtask.aim[2] == spot[2]
    if is_vertical:
        tilt, turn = math.copysign(90, subtask.aim[1] - spot[1] - EYE_HEIGHT) - world.pitch, 0.0
    numbers = (
        # The way to the spot, finely and coarsely.
        _clipped(right * 3),
        _clipped(ahead * 3),
        right / 4,
        ahead / 4,
        right / (distance + 0.5),
        ahead / (distance + 0.5),
        _clipped(grid_right),
        _clipped(grid_ahead),
        _clipped(spot[1] - landing[1]),
        (spot[1] - landing[1]) / 3,
        1.0 * (landing == spot),
        # The edit.
        cell_right / 4,
        cell_ahead / 4,
        (cell[1] - world.y) / 4,
        1.0 * (subtask.colour == REMOVE),
        1.0 * (spot == cell),
        1.0 * is_vertical,
        _clipped(tilt / 8),
        _clipped(tilt / 30),
        tilt / 90,
        _clipped(turn / 8),
        _clipped(turn / 30),
        turn / 90,
        2.0 * _is_on_target(world, subtask, eye),
        # The body.
        world.pitch / 90,
        (world.yaw - facing) / 45,
        off_right * 2,
        off_ahead * 2,
        _clipped(rise * 4),
        1.0 * (rise == 0),
        min(world.y - EYE_HEIGHT - landing[1], 2.0),
        1.0 * (world.y - EYE_HEIGHT - landing[1] < 0.01),
    )
    for n in range(_NUMBERS):
        out[n] = numbers[n]


@inner_kernel
def _describe_blocks(world: VoxelState, out: Floats) -> None:
    """Mark the blocks, drops and border around the builder, turned to the side it faces most."""
    x, eye, z = cell_of(world.x), cell_of(world.y), cell_of(world.z)
    ahead_x, ahead_z = SIDES[(2 - cell_of(world.yaw / 90)) % 4]
    n = _NUMBERS
    for layer in range(len(_RADII)):
        radius = _RADII[layer]
        for ahead in range(-radius, radius + 1):
            for right in range(-radius, radius + 1):
                u, v = x + ahead * ahead_x - right * ahead_z, z + ahead * ahead_z + right * ahead_x
                out[n] = max(abs(u), abs(v)) > BORDER or is_solid(world, u, eye - 2 + layer, v)
                if layer == 0 and out[n] == 0:
                    out[n] = -_drop(world, u, eye - 2, v) / _DEEPEST
                n += 1


@small_kernel
def _drop(world: VoxelState, x: int, y: int, z: int) -> int:
    """Count the cells of air from this one down."""
    depth = 0
    while depth < _DEEPEST and not is_solid(world, x, y - depth, z):
        depth += 1
    return depth


@small_kernel
def _is_on_target(world: VoxelState, subtask: SubtaskRow, eye: Point) -> bool:
    """Tell whether the wanted cell is under the crosshair, however the position was rounded."""
    cell = subtask.cell[0], subtask.cell[1], subtask.cell[2]
    for corner in range(8):
        moved = (
            eye[0] + (_ROUNDING if corner & 1 else -_ROUNDING),
            eye[1] + (_ROUNDING if corner & 2 else -_ROUNDING),
            eye[2] + (_ROUNDING if corner & 4 else -_ROUNDING),
        )
        if aimed_cell(world, moved, world.pitch, world.yaw, subtask.colour != REMOVE) != cell:
            return False
    return True


@small_kernel
def _seen_from(yaw: float, dx: float, dz: float) -> tuple[float, float]:
    """Return an offset's parts to the right and ahead."""
    cos, sin = math.cos(math.radians(yaw)), math.sin(math.radians(yaw))
    return dx * cos + dz * sin, dx * sin - dz * cos


@small_kernel
def _clipped(value: float) -> float:
    return max(-1.0, min(1.0, value))
