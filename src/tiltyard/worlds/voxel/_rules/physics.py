"""Cells, the line of sight through them, and moving among them.

Coordinates here are the world's, not indices.
"""

import math
from typing import TypeAlias

import numpy as np

from tiltyard.core._kernels import inner_kernel, small_kernel
from tiltyard.worlds.voxel._grid import AIR, GROUND, RADIUS, TOP, Cell, in_zone
from tiltyard.worlds.voxel._rules.state import VoxelState

Point: TypeAlias = tuple[float, float, float]

FLOOR, FLOOR_RADIUS = GROUND - 1, 18
SAMPLES, SAMPLES_PER_CELL = 40, 5  # of the line of sight
NOWHERE = (0, FLOOR, 0)  # stands for no cell, since no edit can be made in the floor
_LEVELS, _WIDTH = np.uint64(TOP - GROUND + 1), np.uint64(2 * RADIUS + 1)
is_in_zone = small_kernel(in_zone)


@small_kernel
def cell_of(coordinate: float) -> int:
    return int(np.rint(coordinate))  # halves go to the even side


@small_kernel
def is_solid(world: VoxelState, x: int, y: int, z: int) -> bool:
    # Unsigned, so that one comparison tests both ends and Numba tests no index for being negative.
    level, i, k = np.uint64(y - GROUND), np.uint64(x + RADIUS), np.uint64(z + RADIUS)
    if (level < _LEVELS) & (i < _WIDTH) & (k < _WIDTH):
        return bool(world.grid[level, i, k] != AIR)
    return (y == FLOOR) & (abs(x) <= FLOOR_RADIUS) & (abs(z) <= FLOOR_RADIUS)


@small_kernel
def sight(pitch: float, yaw: float) -> Point:
    """Return the unit vector. Yaw 0 looks north (-z), 90 east (+x); positive pitch looks up."""
    level, heading = math.cos(math.radians(pitch)), math.radians(yaw - 90)
    return math.cos(heading) * level, math.sin(math.radians(pitch)), math.sin(heading) * level


@small_kernel
def angles_to(eye: Point, point: Point) -> tuple[float, float]:
    """Return the pitch and the yaw, within ±180, that look at a point."""
    dx, dy, dz = point[0] - eye[0], point[1] - eye[1], point[2] - eye[2]
    pitch = math.atan2(dy, math.sqrt(dx * dx + dz * dz))
    return math.degrees(pitch), math.degrees(math.atan2(dx, -dz))


@small_kernel
def turn_between(yaw: float, wanted: float) -> float:
    """Return the shorter turn in degrees, positive to the right."""
    return float(wanted - yaw - 360 * np.rint((wanted - yaw) / 360))


@inner_kernel
def aimed_cell(world: VoxelState, eye: Point, pitch: float, yaw: float, is_placing: bool) -> Cell:
    """Return the cell that a place or a break would change, whatever the stock, or NOWHERE."""
    hit, before = trace(world, eye, pitch, yaw)
    if not is_placing:
        return hit if is_in_zone(*hit) else NOWHERE
    return before if is_in_zone(*before) and not _overlaps_body(eye, before) else NOWHERE


@inner_kernel
def trace(world: VoxelState, eye: Point, pitch: float, yaw: float) -> tuple[Cell, Cell]:
    """Return the first solid cell along the line of sight and the one sampled before it.

    A line that has left the zone for good is followed no further.
    """
    x, y, z = eye
    dx, dy, dz = sight(pitch, yaw)
    before = NOWHERE
    inside = min(_way_out(x, dx, -RADIUS, RADIUS), _way_out(z, dz, -RADIUS, RADIUS))
    inside = min(inside, _way_out(y, dy, FLOOR, TOP), SAMPLES)
    for _ in range(min(SAMPLES, int(max(inside, 0) * SAMPLES_PER_CELL) + 3)):
        cell = cell_of(x), cell_of(y), cell_of(z)
        if is_solid(world, *cell):
            return cell, before
        before = cell
        x, y, z = x + dx / SAMPLES_PER_CELL, y + dy / SAMPLES_PER_CELL, z + dz / SAMPLES_PER_CELL
    return NOWHERE, NOWHERE


@small_kernel
def _way_out(start: float, slope: float, lowest: int, highest: int) -> float:
    """Return how far a line goes before one coordinate is past some cells."""
    edge = highest + 0.5 if slope > 0 else lowest - 0.5
    return (edge - start) / slope if slope != 0 else np.inf


@small_kernel
def _overlaps_body(eye: Point, cell: Cell) -> bool:
    x, y, z = cell
    feet = eye[1] - 1 + 0.25
    is_in_column = (x - 0.5 <= eye[0] <= x + 0.5) & (z - 0.5 <= eye[2] <= z + 0.5)
    return is_in_column & ((y <= feet <= y + 1) | (y <= feet + 1 <= y + 1))


STEP_S = 0.05
WALKING_SPEED, FLYING_SPEED = 5.0, 15.0  # cells per second
GRAVITY, JUMP_SPEED, FASTEST_FALL = 20.0, math.sqrt(48), 50.0
BORDER, LOWEST, CEILING = 7, -3, 10  # of the eye
LEEWAY = 0.25  # how far the eye may go from its cell's centre towards a block


@inner_kernel
def move(world: VoxelState, back: float, right: float) -> None:
    """Move for one step. Only the direction of (back, right) counts, not its size."""
    dx, dy, dz = _direction(world, back, right)
    substeps = world.substeps
    dt = STEP_S / substeps
    stride = dt * (FLYING_SPEED if world.is_flying else WALKING_SPEED)
    for _ in range(substeps):
        if not world.is_flying:
            speed = world.vertical_speed - dt * GRAVITY
            world.substeps = 12 if speed < -14 else 8 if speed < -10 else 4 if speed < -5 else 2
            world.vertical_speed = max(speed, -FASTEST_FALL)
        x, z = world.x + dx * stride, world.z + dz * stride
        y = world.y + (dy * stride + world.vertical_speed * dt)
        if abs(x) > BORDER or abs(z) > BORDER or not LOWEST <= y < CEILING:
            if world.is_flying:
                continue
            x, z = world.x, world.z
        _go_to(world, x, y, z)
    if world.is_flying:
        world.vertical_speed = 0.0


@small_kernel
def _direction(world: VoxelState, back: float, right: float) -> Point:
    if back == 0 and right == 0:
        return 0.0, 0.0, 0.0
    heading = math.radians(world.yaw + math.degrees(math.atan2(back, right)))
    level, rise = 1.0, 0.0
    if world.is_flying and right == 0:
        pitch = math.radians(world.pitch)
        level, rise = math.cos(pitch), math.sin(pitch) * (-1 if back > 0 else 1)
    return math.cos(heading) * level, rise, math.sin(heading) * level


@small_kernel
def _go_to(world: VoxelState, x: float, y: float, z: float) -> None:
    """Go to a point, or as near as the blocks beside its cell allow. Corners do not count."""
    i, j, k = cell_of(x), cell_of(y), cell_of(z)
    side = 1 if y > j else -1
    if (y - j) * side >= LEEWAY and _blocks_body(world, i, j + side, k):
        y -= ((y - j) * side - LEEWAY) * side
        world.vertical_speed = 0.0
    side = 1 if x > i else -1
    if (x - i) * side >= LEEWAY and _blocks_body(world, i + side, j, k):
        x -= ((x - i) * side - LEEWAY) * side
    side = 1 if z > k else -1
    if (z - k) * side >= LEEWAY and _blocks_body(world, i, j, k + side):
        z -= ((z - k) * side - LEEWAY) * side
    world.x, world.y, world.z = x, y, z


@small_kernel
def _blocks_body(world: VoxelState, x: int, eye_y: int, z: int) -> bool:
    return is_solid(world, x, eye_y, z) | is_solid(world, x, eye_y - 1, z)
