"""Where a walking builder can get to, cell by cell.

A spot is the cell of a standing builder's feet. Tables of spots are indexed
`[y - GROUND, x + BORDER, z + BORDER]`: they take in the floor around the zone, and its top.
"""

import math

import numpy as np

from tiltyard.core._kernels import inner_kernel, kernel, small_kernel
from tiltyard.worlds.voxel._grid import AIR, GROUND, LEVELS, RADIUS, WIDTH, Cell
from tiltyard.worlds.voxel._rules.motion import BORDER
from tiltyard.worlds.voxel._rules.space import cell_of, is_solid
from tiltyard.worlds.voxel._rules.state import World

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
def find_routes(world: World, spot: Cell, is_towards: bool, routes: World) -> None:
    """Fill a row of ROUTES with the steps from `spot` to each other one, or else towards it."""
    _clear(world, routes)
    steps, queue, columns = routes.steps, routes.queue, routes.columns
    level, i, k = spot[1] - GROUND, spot[0] + BORDER, spot[2] + BORDER
    steps[level, i, k] = 0
    queue[0, 0], queue[0, 1], queue[0, 2] = level, i, k
    head, tail = 0, 1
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
def spot_below(world: World) -> Cell:
    """Return the spot where the builder stands, or will land."""
    x, z = cell_of(world.x), cell_of(world.z)
    y = min(max(math.floor(world.y - EYE_HEIGHT + 0.01), GROUND), GROUND + LEVELS)
    while not (is_solid(world, x, y - 1, z) or is_solid(world, x, y, z)):
        y -= 1
    return x, y, z


@kernel
def is_cut_off(world: World, routes: World) -> bool:
    """Tell whether no route leads from the builder to the spot that `routes` lead towards."""
    x, y, z = spot_below(world)
    if is_solid(world, x, y, z) or is_solid(world, x, y + 1, z):
        return False  # one that starts inside a block is on no spot, yet can walk out
    return bool(routes.steps[y - GROUND, x + BORDER, z + BORDER] == UNREACHABLE)


@inner_kernel
def _clear(world: World, routes: World) -> None:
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
