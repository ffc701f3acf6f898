"""The default network's input: the subtask and the blocks nearby, as seen from the builder.

All of it follows from the subtask and from the observations `agentPos` and `grid`.
"""

import math

import numpy as np
from numpy.typing import NDArray

from tiltyard.builder._policy.jobs import Job, Jobs
from tiltyard.core._kernels import inner_kernel, kernel, small_kernel
from tiltyard.worlds.voxel._sim.motion import BORDER
from tiltyard.worlds.voxel._sim.routes import EYE_HEIGHT, SIDES, spot_below
from tiltyard.worlds.voxel._sim.space import (
    Point,
    aimed_cell,
    angles_to,
    cell_of,
    is_solid,
    turn_between,
)
from tiltyard.worlds.voxel._sim.state import World, Worlds
from tiltyard.worlds.voxel._subtasks import REMOVE

_NUMBERS = 32
_RADII = (2, 3, 3, 1)  # of the square of cells seen below the feet, at them, at the eye and above
FEATURES = _NUMBERS + sum((2 * radius + 1) ** 2 for radius in _RADII)
_DEEPEST = 4  # drop that is told apart from deeper ones
_ROUNDING = 1e-4  # more than `agentPos` loses by being float32


@kernel
def describe(
    worlds: Worlds, jobs: Jobs, rises: NDArray[np.float32], out: NDArray[np.float32]
) -> None:
    """Fill `out`, (n, FEATURES). `rises` holds the change of each builder's y in its last step."""
    for n in range(len(worlds)):
        _describe_subtask(worlds[n], jobs[n], rises[n], out[n])
        _describe_blocks(worlds[n], out[n])


@inner_kernel
def _describe_subtask(world: World, job: Job, rise: float, out: NDArray[np.float32]) -> None:
    eye = world.x, world.y, world.z
    cell, spot = (job.cell[0], job.cell[1], job.cell[2]), (job.spot[0], job.spot[1], job.spot[2])
    landing = spot_below(world)
    facing = 90 * np.rint(world.yaw / 90)
    right, ahead = _seen_from(world.yaw, spot[0] - world.x, spot[2] - world.z)
    distance = math.sqrt(right * right + ahead * ahead)
    grid_right, grid_ahead = _seen_from(facing, spot[0] - landing[0], spot[2] - landing[2])
    off_right, off_ahead = _seen_from(facing, world.x - landing[0], world.z - landing[2])
    cell_right, cell_ahead = _seen_from(world.yaw, cell[0] - world.x, cell[2] - world.z)
    pitch, yaw = angles_to(eye, (job.aim[0], job.aim[1], job.aim[2]))
    tilt, turn = pitch - world.pitch, turn_between(world.yaw, yaw)
    is_vertical = job.aim[0] == spot[0] and job.aim[2] == spot[2]
    if is_vertical:
        tilt, turn = math.copysign(90, job.aim[1] - spot[1] - EYE_HEIGHT) - world.pitch, 0.0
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
        1.0 * (job.colour == REMOVE),
        1.0 * (spot == cell),
        1.0 * is_vertical,
        _clipped(tilt / 8),
        _clipped(tilt / 30),
        tilt / 90,
        _clipped(turn / 8),
        _clipped(turn / 30),
        turn / 90,
        2.0 * _is_on_target(world, job, eye),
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
def _describe_blocks(world: World, out: NDArray[np.float32]) -> None:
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
def _drop(world: World, x: int, y: int, z: int) -> int:
    """Count the cells of air from this one down."""
    depth = 0
    while depth < _DEEPEST and not is_solid(world, x, y - depth, z):
        depth += 1
    return depth


@small_kernel
def _is_on_target(world: World, job: Job, eye: Point) -> bool:
    """Tell whether the wanted cell is under the crosshair, however the position was rounded."""
    cell = job.cell[0], job.cell[1], job.cell[2]
    for corner in range(8):
        moved = (
            eye[0] + (_ROUNDING if corner & 1 else -_ROUNDING),
            eye[1] + (_ROUNDING if corner & 2 else -_ROUNDING),
            eye[2] + (_ROUNDING if corner & 4 else -_ROUNDING),
        )
        if aimed_cell(world, moved, world.pitch, world.yaw, job.colour != REMOVE) != cell:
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
