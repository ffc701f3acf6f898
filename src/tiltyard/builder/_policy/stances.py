"""Every spot from which an edit can be made, and the routes to the best of them.

The unaided policy sees none of this. Its teacher does, and the builder counts a subtask as lost
once no route is left.
"""

import math
from typing import Any, TypeAlias

import numpy as np

from tiltyard.core._kernels import inner_kernel, kernel, small_kernel
from tiltyard.worlds.voxel._grid import FACES, GROUND, LEVELS, Cell
from tiltyard.worlds.voxel._rules import navigation
from tiltyard.worlds.voxel._rules.navigation import EYE_HEIGHT, RANGE, SPAN, UNREACHABLE, Routes
from tiltyard.worlds.voxel._rules.physics import BORDER, aimed_cell, angles_to, is_solid
from tiltyard.worlds.voxel._rules.state import VoxelState

Costs: TypeAlias = Any  # of working from each spot, in steps, indexed as the routes' are
COSTS = np.dtype(("i2", (LEVELS + 1, SPAN, SPAN)))

# The policy is not told whether later edits need height, so it gains and keeps what it can.
_NOT_UNDERFOOT, _PER_LEVEL_BELOW = 60, 4
_PER_CELL_AWAY, _PER_MISS, _WALLED_IN = 6, 6, 100
_STEEP_DEGREES = 45  # each one more costs a step, as a side seen from below is narrow


@kernel
def find_stances(
    world: VoxelState, cell: Cell, is_placing: bool, costs: Costs, routes: Routes
) -> None:
    """Fill a row of COSTS, and one of ROUTES with the least sum of walk and cost from each spot."""
    navigation.find_routes(world, (BORDER, GROUND, BORDER), True, routes)
    n_queued = 0
    for level in range(LEVELS + 1):
        for i in range(SPAN):
            for k in range(SPAN):
                column, cost = int(routes.columns[i, k]), UNREACHABLE
                if (column << 1 | 1) >> level & 7 == 1:  # something to stand on, and room to
                    cost = _cost(world, (i - BORDER, level + GROUND, k - BORDER), cell, is_placing)
                if cost < UNREACHABLE:
                    if cost and routes.steps[level, i, k] == UNREACHABLE:
                        cost += _WALLED_IN
                    entry = routes.queue[n_queued]
                    entry[0], entry[1], entry[2] = level, i, k
                    routes.waiting[i, k] |= 1 << level
                    n_queued += 1
                costs[level, i, k] = routes.steps[level, i, k] = cost
    navigation.spread_routes(routes, n_queued, True)


@inner_kernel
def _cost(world: VoxelState, spot: Cell, cell: Cell, is_placing: bool) -> int:
    x, y, z = cell
    if max(abs(spot[0] - x), abs(spot[2] - z)) > RANGE:
        return UNREACHABLE
    if is_placing and spot == cell:
        return UNREACHABLE if is_solid(world, x, y + 2, z) else 0
    eye, aiming = (float(spot[0]), spot[1] + EYE_HEIGHT, float(spot[2])), UNREACHABLE
    for face in FACES:
        if aiming and is_usable(world, cell, face, is_placing):
            aim = x + face[0] / 2, y + face[1] / 2, z + face[2] / 2
            pitch, yaw = angles_to(eye, aim)
            if aimed_cell(world, eye, pitch, yaw, is_placing) == cell:
                misses = navigation.count_misses(world, eye, aim, cell, is_placing)
                steepness = int(max(pitch - _STEEP_DEGREES, 0)) if pitch < 90 else 0
                aiming = min(aiming, _PER_MISS * misses + steepness)
    if aiming == UNREACHABLE:
        return UNREACHABLE
    away, below = math.hypot(spot[0] - x, spot[2] - z), max(y + 1 - spot[1], 0)
    return _NOT_UNDERFOOT + aiming + _PER_LEVEL_BELOW * below + int(_PER_CELL_AWAY * away)


@small_kernel
def is_usable(world: VoxelState, cell: Cell, face: Cell, is_placing: bool) -> bool:
    """A block is placed against a neighbour, and broken through an open face."""
    return is_solid(world, cell[0] + face[0], cell[1] + face[1], cell[2] + face[2]) == is_placing
