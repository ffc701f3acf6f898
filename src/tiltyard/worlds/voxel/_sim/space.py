"""Cells, and the line of sight through them. Coordinates here are the world's, not indices."""

import math
from typing import TypeAlias

import numpy as np

from tiltyard.core._kernels import inner_kernel, small_kernel
from tiltyard.worlds.voxel._grid import AIR, GROUND, RADIUS, TOP, Cell
from tiltyard.worlds.voxel._sim.state import World

Point: TypeAlias = tuple[float, float, float]

FLOOR, FLOOR_RADIUS = GROUND - 1, 18
SAMPLES, SAMPLES_PER_CELL = 40, 5  # of the line of sight
NOWHERE = (0, FLOOR, 0)  # stands for no cell, since no edit can be made in the floor


@small_kernel
def cell_of(coordinate: float) -> int:
    return int(np.rint(coordinate))  # halves go to the even side


@small_kernel
def is_in_zone(x: int, y: int, z: int) -> bool:
    return (abs(x) <= RADIUS) & (abs(z) <= RADIUS) & (y >= GROUND) & (y <= TOP)


@small_kernel
def is_solid(world: World, x: int, y: int, z: int) -> bool:
    if is_in_zone(x, y, z):
        return bool(world.grid[y - GROUND, x + RADIUS, z + RADIUS] != AIR)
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
def aimed_cell(world: World, eye: Point, pitch: float, yaw: float, is_placing: bool) -> Cell:
    """Return the cell that a place or a break would change, whatever the stock, or NOWHERE."""
    hit, before = trace(world, eye, pitch, yaw)
    if not is_placing:
        return hit if is_in_zone(*hit) else NOWHERE
    return before if is_in_zone(*before) and not _overlaps_body(eye, before) else NOWHERE


@inner_kernel
def trace(world: World, eye: Point, pitch: float, yaw: float) -> tuple[Cell, Cell]:
    """Return the first solid cell along the line of sight and the one sampled before it."""
    x, y, z = eye
    dx, dy, dz = sight(pitch, yaw)
    before = NOWHERE
    for _ in range(SAMPLES):
        cell = cell_of(x), cell_of(y), cell_of(z)
        if is_solid(world, *cell):
            return cell, before
        before = cell
        x, y, z = x + dx / SAMPLES_PER_CELL, y + dy / SAMPLES_PER_CELL, z + dz / SAMPLES_PER_CELL
    return NOWHERE, NOWHERE


@small_kernel
def _overlaps_body(eye: Point, cell: Cell) -> bool:
    x, y, z = cell
    feet = eye[1] - 1 + 0.25
    is_in_column = (x - 0.5 <= eye[0] <= x + 0.5) & (z - 0.5 <= eye[2] <= z + 0.5)
    return is_in_column & ((y <= feet <= y + 1) | (y <= feet + 1 <= y + 1))
