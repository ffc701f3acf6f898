"""Where a walking builder can get to, and where it must stand and look to make an edit."""

import math
from itertools import product
from typing import Any, TypeAlias

import numpy as np

from tiltyard.core._kernels import inner_kernel, kernel, small_kernel
from tiltyard.worlds.voxel._grid import AIR, FACES, GROUND, LEVELS, RADIUS, WIDTH, Cell
from tiltyard.worlds.voxel._rules import physics
from tiltyard.worlds.voxel._rules.commands import TURN_DEGREES
from tiltyard.worlds.voxel._rules.physics import BORDER, Point, aimed_cell, angles_to, is_solid
from tiltyard.worlds.voxel._rules.state import VoxelState

Routes: TypeAlias = Any  # one row of ROUTES

SPAN = 2 * BORDER + 1
EYE_HEIGHT = 0.75  # above the centre of its spot
WALK_STEPS, CLIMB_STEPS, DROP_STEPS = 4, 24, 2  # roughly, for a cell, a block up and a block down
UNREACHABLE = 10_000
SIDES = ((0, 1), (1, 0), (0, -1), (-1, 0))  # x and z: south, east, north, west

_QUEUE_SIZE = 2048  # a spot is in the queue once at most, and there are fewer spots
ROUTES = np.dtype(
    [
        ("steps", "i2", (LEVELS + 1, SPAN, SPAN)),  # between each spot and the one asked about
        ("columns", "i2", (SPAN, SPAN)),  # a bit for each level that holds a block
        ("waiting", "i2", (SPAN, SPAN)),  # a bit for each level that is in the queue
        ("queue", "i1", (_QUEUE_SIZE, 3)),
    ],
    align=True,
)


@kernel
def find_routes(world: VoxelState, spot: Cell, is_towards: bool, routes: Routes) -> None:
    """Fill a row of ROUTES with the steps from `spot` to each other one, or else towards it."""
    _clear(world, routes)
    level, i, k = spot[1] - GROUND, spot[0] + BORDER, spot[2] + BORDER
    routes.steps[level, i, k] = 0
    routes.queue[0, 0], routes.queue[0, 1], routes.queue[0, 2] = level, i, k
    spread_routes(routes, 1, is_towards)


@inner_kernel
def spread_routes(routes: Routes, n_queued: int, is_towards: bool) -> None:
    """Lower the steps of every spot by way of the first ones in the queue."""
    steps, queue, columns = routes.steps, routes.queue, routes.columns
    head, tail = 0, n_queued
    while head != tail:
        level, i, k = int(queue[head, 0]), int(queue[head, 1]), int(queue[head, 2])
        head = (head + 1) % _QUEUE_SIZE
        routes.waiting[i, k] &= ~(1 << level)
        for di, dk in SIDES:
            u, v = i + di, k + dk
            if not (0 <= u < SPAN and 0 <= v < SPAN):
                continue
            here, there = int(columns[i, k]), int(columns[u, v])
            standing = (there << 1 | 1) & ~there & ~(there >> 1)
            other = -1
            while standing >> (other := other + 1):
                if not standing >> other & 1:
                    continue
                total = steps[level, i, k] + (
                    move_steps(there, other, here, level)
                    if is_towards
                    else move_steps(here, level, there, other)
                )
                if total < steps[other, u, v]:
                    steps[other, u, v] = total
                    if not routes.waiting[u, v] >> other & 1:
                        routes.waiting[u, v] |= 1 << other
                        queue[tail, 0], queue[tail, 1], queue[tail, 2] = other, u, v
                        tail = (tail + 1) % _QUEUE_SIZE


@small_kernel
def move_steps(column: int, level: int, next_column: int, next_level: int) -> int:
    """Return the steps from a spot to one in the next column, given the columns' bits."""
    if next_level > level:
        can_climb = next_level == level + 1 and not column >> (level + 2) & 1
        return CLIMB_STEPS if can_climb else UNREACHABLE
    is_open = (next_column & ((4 << level) - 1)) >> next_level == 0
    return WALK_STEPS + DROP_STEPS * (level - next_level) if is_open else UNREACHABLE


@kernel
def spot_below(world: VoxelState) -> Cell:
    """Return the spot where the builder stands, or will land."""
    x, z = physics.cell_of(world.x), physics.cell_of(world.z)
    y = min(max(math.floor(world.y - EYE_HEIGHT + 0.01), GROUND), GROUND + LEVELS)
    while not (is_solid(world, x, y - 1, z) or is_solid(world, x, y, z)):
        y -= 1
    return x, y, z


@kernel
def is_cut_off(world: VoxelState, routes: Routes) -> bool:
    """Tell whether no route leads from the builder to the spot that `routes` lead towards."""
    x, y, z = spot_below(world)
    if is_solid(world, x, y, z) or is_solid(world, x, y + 1, z):
        return False  # one that starts inside a block is on no spot, yet can walk out
    return bool(routes.steps[y - GROUND, x + BORDER, z + BORDER] == UNREACHABLE)


@inner_kernel
def _clear(world: VoxelState, routes: Routes) -> None:
    for level in range(LEVELS + 1):
        for i in range(SPAN):
            for k in range(SPAN):
                routes.steps[level, i, k] = UNREACHABLE
    margin = BORDER - RADIUS
    for i in range(WIDTH):
        for k in range(WIDTH):
            bits = 0
            for level in range(LEVELS):
                bits |= int(world.grid[level, i, k] != AIR) << level
            routes.columns[i + margin, k + margin] = bits


RANGE = 4  # columns from the builder to its edit, at most
JUMP_STEPS = 9  # from a jump to standing on the block placed underfoot
# Discrete actions leave a builder about this far off. Each such error that would spoil the edit
# counts as extra steps, so that a narrow line of sight is a last resort.
_POSITION_ERROR, _ANGLE_ERROR, _MISS_STEPS = 0.15, 3.0, 20
_SIGNS = tuple(product((-1, 1), repeat=3))
_DETOUR_SURCHARGE, _BEHIND_STEPS, _BESIDE_STEPS = 2, 60, 15


@kernel
def best_stance(
    world: VoxelState,
    routes: Routes,
    cell: Cell,
    is_placing: bool,
    wants_height: bool,
    open_side: tuple[int, int],
) -> tuple[float, Cell, Point, float, float]:
    """Find the quickest way to edit a cell, given the routes from the builder's spot.

    Returns its steps (UNREACHABLE if there is none), the spot, the point to look at, and the pitch
    and yaw that do so. If the spot is the cell itself, the builder jumps and places underfoot:
    with `wants_height`, that is chosen whenever it can be done. The steps include surcharges for
    what may go wrong, and for standing on any side of the cell but `open_side`.
    """
    x, y, z = cell
    best = float(UNREACHABLE), cell, (float(x), y - 0.5, float(z)), -90.0, world.yaw
    here = spot_below(world)
    walk = _walk(routes, here, cell)
    has_headroom = not (is_solid(world, x, y + 1, z) or is_solid(world, x, y + 2, z))
    if is_placing and walk < UNREACHABLE and has_headroom:
        steps = walk + (world.pitch + 90) / TURN_DEGREES + JUMP_STEPS
        best = steps, cell, best[2], -90.0, world.yaw
        if wants_height:
            return best
    for u in range(max(x - RANGE, -BORDER), min(x + RANGE, BORDER) + 1):
        for v in range(max(z - RANGE, -BORDER), min(z + RANGE, BORDER) + 1):
            ahead = (u - x) * open_side[0] + (v - z) * open_side[1]
            is_beside = ahead == 0 and open_side != (0, 0) and (u, v) != (x, z)
            surcharge = _BEHIND_STEPS if ahead < 0 else _BESIDE_STEPS * is_beside
            for level in range(LEVELS + 1):
                walk = _walk(routes, here, (u, level + GROUND, v)) + surcharge
                if walk >= best[0]:
                    continue
                eye = float(u), level + GROUND + EYE_HEIGHT, float(v)
                is_inside = not is_placing and (u, level + GROUND + 1, v) == cell
                for dx, dy, dz in FACES:
                    # A block is placed against a neighbour, and broken through an open face.
                    if is_solid(world, x + dx, y + dy, z + dz) != is_placing and not is_inside:
                        continue
                    aim = x + dx / 2, y + dy / 2, z + dz / 2
                    pitch, yaw = angles_to(eye, aim)
                    if abs(pitch) == 90:
                        yaw = world.yaw
                    turns = abs(pitch - world.pitch) + abs(physics.turn_between(world.yaw, yaw))
                    steps = walk + turns / TURN_DEGREES + 1
                    if steps < best[0] and aimed_cell(world, eye, pitch, yaw, is_placing) == cell:
                        steps += _MISS_STEPS * count_misses(world, eye, aim, cell, is_placing)
                        if steps < best[0]:
                            best = steps, (u, level + GROUND, v), aim, pitch, yaw
    return best


@small_kernel
def _walk(routes: Routes, here: Cell, spot: Cell) -> int:
    """Return the steps to a spot, with a surcharge on those that a straight way would not need."""
    steps = int(routes.steps[spot[1] - GROUND, spot[0] + BORDER, spot[2] + BORDER])
    straight = WALK_STEPS * (abs(spot[0] - here[0]) + abs(spot[2] - here[2]))
    straight += DROP_STEPS * max(here[1] - spot[1], 0)
    return steps + _DETOUR_SURCHARGE * (steps - straight)


@inner_kernel
def count_misses(world: VoxelState, eye: Point, aim: Point, cell: Cell, is_placing: bool) -> int:
    """Count how many of eight slightly wrong poses fail to edit the cell."""
    misses = 0
    for east, south, up in _SIGNS:
        moved = eye[0] + east * _POSITION_ERROR, eye[1], eye[2] + south * _POSITION_ERROR
        pitch, yaw = angles_to(moved, aim)
        pitch, yaw = pitch + up * _ANGLE_ERROR, yaw + east * south * up * _ANGLE_ERROR
        misses += aimed_cell(world, moved, pitch, yaw, is_placing) != cell
    return misses
