"""The unaided policy's teacher, which marks every move that brings an edit nearer.

It goes by the world and the cell, never by the planner's spot or its own earlier choices, so a
student that sees the same can agree with it.
"""

import math
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from tiltyard.builder._policy.moves import (
    BACK,
    EDIT,
    FORWARD,
    JUMP,
    LEFT,
    LOOK_DOWN,
    LOOK_UP,
    RIGHT,
    TURN_LEFT,
    TURN_RIGHT,
    WAIT,
)
from tiltyard.builder._policy.observations import SubtaskRows
from tiltyard.builder._policy.stances import Costs, is_usable
from tiltyard.core._kernels import inner_kernel, kernel, small_kernel
from tiltyard.worlds.voxel._grid import FACES, GROUND, LEVELS, Cell
from tiltyard.worlds.voxel._rules import navigation, physics
from tiltyard.worlds.voxel._rules.commands import TURN_DEGREES
from tiltyard.worlds.voxel._rules.navigation import EYE_HEIGHT, SPAN, UNREACHABLE, Routes
from tiltyard.worlds.voxel._rules.physics import BORDER, aimed_cell, cell_of
from tiltyard.worlds.voxel._rules.state import VoxelState, VoxelStates
from tiltyard.worlds.voxel._subtasks import REMOVE

Marks: TypeAlias = NDArray[np.bool_]  # one for each move

_WALKS = (FORWARD, BACK, LEFT, RIGHT)
_HEADINGS = (0, -90, 90, 180, 0)  # from the yaw, by move
_STRIDE = physics.WALKING_SPEED * physics.STEP_S
_OUTERMOST = BORDER - _STRIDE  # the border runs through the middle of the last cells
_JUMP_HEIGHT = 1.25
_SLACK_STEPS = 18  # by which a spot may be worse than the best, and still do to work from
_MIN_GAIN_STEPS, _MIN_GAIN_CELLS = 0.4, 0.05  # of a stride along a route, and to a spot's middle
_NEAR_EDGE = 0.4
_FEW_MISSES, _TURNS_PER_MISS = 1, 4


@kernel
def mark_good_moves(
    worlds: VoxelStates, subtasks: SubtaskRows, costs: Any, routes: Any, good: Marks
) -> None:
    """Mark at least one move in each row of `good`, which is (n, MOVES) and starts all false."""
    for n in range(len(worlds)):
        cell = subtasks[n].cell[0], subtasks[n].cell[1], subtasks[n].cell[2]
        _mark(worlds[n], cell, subtasks[n].colour != REMOVE, costs[n], routes[n], good[n])


@inner_kernel
def _mark(
    world: VoxelState, cell: Cell, is_placing: bool, costs: Costs, routes: Routes, good: Marks
) -> None:
    spot = navigation.spot_below(world)
    staying = costs[spot[1] - GROUND, spot[0] + BORDER, spot[2] + BORDER]
    leaving, _ = _way_on(routes, spot, float(spot[0]), float(spot[2]))
    if is_placing and spot == cell and staying < UNREACHABLE:
        _mark_rising(world, cell, good)
    elif not is_placing and (cell_of(world.x), cell_of(world.y), cell_of(world.z)) == cell:
        good[EDIT] = True  # it started inside this block
    elif staying <= leaving and staying < UNREACHABLE:
        _mark_centring(world, spot, good)
        _mark_aiming(world, spot, cell, is_placing, True, good)
    else:
        if staying <= leaving + _SLACK_STEPS:
            _mark_aiming(world, spot, cell, is_placing, False, good)
        if world.y - EYE_HEIGHT - spot[1] > _JUMP_HEIGHT:
            good[WAIT] = True  # a stride could carry it back to the ledge that it left
        elif leaving < UNREACHABLE:
            _mark_walking(world, spot, routes, good)
    if not _has_any(good):
        for move in _WALKS:
            good[move] = True


@inner_kernel
def _way_on(routes: Routes, spot: Cell, x: float, z: float) -> tuple[float, bool]:
    """Return the steps left from a point in or next to a spot, and whether a climb comes first."""
    level, i, k = spot[1] - GROUND, spot[0] + BORDER, spot[2] + BORDER
    column = cell_of(x) + BORDER, cell_of(z) + BORDER
    fewest, climbs = float(UNREACHABLE), False
    for di, dk in navigation.SIDES:
        u, v = i + di, k + dk
        if not (0 <= u < SPAN and 0 <= v < SPAN and (column == (i, k) or column == (u, v))):
            continue
        away = math.hypot(x - _middle(u - BORDER), z - _middle(v - BORDER))
        here, there = int(routes.columns[i, k]), int(routes.columns[u, v])
        for other in range(min(level + 1, LEVELS) + 1):
            steps = routes.steps[other, u, v] + navigation.move_steps(here, level, there, other)
            if steps < UNREACHABLE and steps + navigation.WALK_STEPS * (away - 1) < fewest:
                fewest, climbs = steps + navigation.WALK_STEPS * (away - 1), other > level
    return fewest, climbs


@inner_kernel
def _mark_walking(world: VoxelState, spot: Cell, routes: Routes, good: Marks) -> None:
    before, climbs = _way_on(routes, spot, world.x, world.z)
    if climbs and world.vertical_speed == 0:
        good[JUMP] = True
        return
    best, fewest = FORWARD, np.inf
    for move in _WALKS:
        after, _ = _way_on(routes, spot, *_stride_end(world, move))
        good[move] = after <= before - _MIN_GAIN_STEPS
        if after < fewest and after != before:
            best, fewest = move, after
    good[best] = True


@inner_kernel
def _mark_centring(world: VoxelState, spot: Cell, good: Marks) -> None:
    middle_x, middle_z = _middle(spot[0]), _middle(spot[2])
    before = math.hypot(world.x - middle_x, world.z - middle_z)
    for move in _WALKS:
        x, z = _stride_end(world, move)
        good[move] = math.hypot(x - middle_x, z - middle_z) <= before - _MIN_GAIN_CELLS


@inner_kernel
def _mark_rising(world: VoxelState, cell: Cell, good: Marks) -> None:
    """Look down, jump, and place the block underfoot."""
    if max(abs(world.x - cell[0]), abs(world.z - cell[2])) > _NEAR_EDGE:
        _mark_centring(world, cell, good)
    elif world.pitch > -90:
        good[LOOK_DOWN] = True
    elif world.vertical_speed == 0:
        good[JUMP] = True
    else:
        good[WAIT] = not _is_aimed(world, cell, True)
        good[EDIT] = True  # which does nothing until the block fits


@inner_kernel
def _mark_aiming(
    world: VoxelState, spot: Cell, cell: Cell, is_placing: bool, takes_any: bool, good: Marks
) -> None:
    """Turn to the middle of a face that is in plain sight or, with `takes_any`, in sight at all."""
    eye = world.x, spot[1] + EYE_HEIGHT, world.z
    least, ups, rights = np.inf, 0.0, 0.0
    for face in FACES:
        if not is_usable(world, cell, face, is_placing):
            continue
        aim = cell[0] + face[0] / 2, cell[1] + face[1] / 2, cell[2] + face[2] / 2
        pitch, yaw = physics.angles_to(eye, aim)
        if aim[0] == spot[0] and aim[2] == spot[2]:
            pitch, yaw = math.copysign(90, pitch), world.yaw
        tilts = np.rint((pitch - world.pitch) / TURN_DEGREES)
        turns = np.rint(physics.turn_between(world.yaw, yaw) / TURN_DEGREES)
        pitch, yaw = world.pitch + tilts * TURN_DEGREES, world.yaw + turns * TURN_DEGREES
        cost = abs(tilts) + abs(turns)
        if cost < least and aimed_cell(world, eye, pitch, yaw, is_placing) == cell:
            misses = navigation.count_misses(world, eye, aim, cell, is_placing)
            if (takes_any or misses <= _FEW_MISSES) and cost + _TURNS_PER_MISS * misses < least:
                least, ups, rights = cost + _TURNS_PER_MISS * misses, tilts, turns
    if least < np.inf:
        good[LOOK_DOWN], good[LOOK_UP] = ups < 0, ups > 0
        good[TURN_LEFT], good[TURN_RIGHT] = rights < 0, rights > 0
        good[EDIT] = _is_aimed(world, cell, is_placing)
        good[WAIT] = ups == 0 and rights == 0 and not good[EDIT]  # until it has landed


@small_kernel
def _is_aimed(world: VoxelState, cell: Cell, is_placing: bool) -> bool:
    eye = world.x, world.y, world.z
    return aimed_cell(world, eye, world.pitch, world.yaw, is_placing) == cell


@small_kernel
def _stride_end(world: VoxelState, move: int) -> tuple[float, float]:
    """Return where a move would end, were no block in the way."""
    heading = math.radians(world.yaw + _HEADINGS[move])
    x, z = world.x + _STRIDE * math.cos(heading), world.z + _STRIDE * math.sin(heading)
    return (x, z) if max(abs(x), abs(z)) <= BORDER else (world.x, world.z)


@small_kernel
def _middle(coordinate: int) -> float:
    return max(-_OUTERMOST, min(_OUTERMOST, coordinate))


@small_kernel
def _has_any(good: Marks) -> bool:
    count = 0
    for is_good in good:
        count += is_good
    return count > 0
