"""What a step was worth, by either of two schemes, and whether it ended the subtask."""

import math
from typing import Any

from tiltyard.builder._policy.observations import STEPS_PER_SUBTASK, SubtaskRow, SubtaskRows
from tiltyard.core._kernels import inner_kernel, kernel, record, small_kernel
from tiltyard.worlds.voxel._grid import AIR, GROUND, LEVELS, RADIUS
from tiltyard.worlds.voxel._rules import navigation
from tiltyard.worlds.voxel._rules.commands import TURN_DEGREES
from tiltyard.worlds.voxel._rules.navigation import EYE_HEIGHT, SPAN, UNREACHABLE, WALK_STEPS
from tiltyard.worlds.voxel._rules.physics import BORDER, angles_to, turn_between
from tiltyard.worlds.voxel._rules.state import VoxelState, VoxelStates
from tiltyard.worlds.voxel._subtasks import REMOVE

RUNNING, DONE, WRONG, LATE, LOST = range(5)

# `steps_left` is the last estimate; `closest` is to a wanted cell, in this episode.
ATTEMPT = record(real="reward steps_left closest", whole="steps outcome", flag="is_on_spot")

_PER_STEP_SAVED = 0.03
_ON_SPOT, _OFF_SPOT, _PENALTY = 1.0, 0.2, -0.3
_LOST_STEPS = 30.0  # how much further off a builder counts as, once no route leads to its spot
# The original's rewards for an edit 0 to 5 cells from the wanted one.
_ADDED, _REMOVED = (1.0, 0.25, 0.05, 1e-3, -1e-4, -1e-3), (1.0, 1e-4, 0.0, 0.0, -1e-4, -1e-3)


@kernel
def compute_rewards(
    worlds: VoxelStates, subtasks: SubtaskRows, routes: Any, attempts: Any, is_shaped: bool
) -> None:
    """Update each attempt after a step. `routes` lead towards the subtasks' spots."""
    for n in range(len(worlds)):
        world, subtask, attempt = worlds[n], subtasks[n], attempts[n]
        attempt.steps += 1
        attempt.outcome = LATE if attempt.steps >= STEPS_PER_SUBTASK else RUNNING
        if world.has_edited:
            is_right = _miss(world, subtask) == 0 and _is_kind(world, subtask)
            attempt.outcome = DONE if is_right else WRONG
        if not is_shaped:
            attempt.reward = _original_reward(world, subtask, attempt)
        elif attempt.outcome == DONE:
            attempt.reward = _ON_SPOT if attempt.is_on_spot else _OFF_SPOT
        elif attempt.outcome == WRONG:
            attempt.reward = _PENALTY
        elif world.vertical_speed == 0 and navigation.is_cut_off(world, routes[n]):
            attempt.outcome, attempt.reward = LOST, _PENALTY
        else:
            before = attempt.steps_left
            update_potential(world, subtask, routes[n], attempt)
            attempt.reward = _PER_STEP_SAVED * (before - attempt.steps_left)


@kernel
def update_potential(world: VoxelState, subtask: SubtaskRow, routes: Any, attempt: Any) -> None:
    """Set the shaping potential: the steps left to walk and climb to the spot, and to aim."""
    x, y, z = navigation.spot_below(world)
    level, i, k = y - GROUND, x + BORDER, z + BORDER
    walk = float(routes.steps[level, i, k])
    attempt.is_on_spot = walk == 0
    if walk == 0:
        walk = WALK_STEPS * max(math.hypot(world.x - x, world.z - z) - 0.1, 0.0)
    elif walk == UNREACHABLE:
        distance = math.hypot(world.x - subtask.spot[0], world.z - subtask.spot[2])
        walk = _LOST_STEPS + WALK_STEPS * distance
    else:
        walk = _steps_by_best_neighbour(world, routes, level, i, k)
    eye = float(subtask.spot[0]), subtask.spot[1] + EYE_HEIGHT, float(subtask.spot[2])
    pitch, yaw = angles_to(eye, (subtask.aim[0], subtask.aim[1], subtask.aim[2]))
    turn = 0.0 if abs(pitch) == 90 else abs(turn_between(world.yaw, yaw))
    attempt.steps_left = walk + (abs(pitch - world.pitch) + turn) / TURN_DEGREES


@inner_kernel
def _steps_by_best_neighbour(world: VoxelState, routes: Any, level: int, i: int, k: int) -> float:
    best = float(UNREACHABLE)
    for di, dk in navigation.SIDES:
        u, v = i + di, k + dk
        if 0 <= u < SPAN and 0 <= v < SPAN:
            extra = WALK_STEPS * (math.hypot(world.x + BORDER - u, world.z + BORDER - v) - 1)
            here, there = int(routes.columns[i, k]), int(routes.columns[u, v])
            for other in range(min(level + 1, LEVELS) + 1):
                move = navigation.move_steps(here, level, there, other)
                best = min(best, routes.steps[other, u, v] + move + extra)
    return best


@inner_kernel
def _original_reward(world: VoxelState, subtask: SubtaskRow, attempt: Any) -> float:
    x, y, z = subtask.cell[0], subtask.cell[1], subtask.cell[2]
    distance = math.sqrt((world.x - x) ** 2 + (world.y - y) ** 2 + (world.z - z) ** 2)
    reward = 1e-3 if distance < attempt.closest else 0.0
    attempt.closest = min(distance, attempt.closest)
    if not world.has_edited:
        return reward
    if not _is_kind(world, subtask):
        return reward - 1e-3
    miss, table = int(_miss(world, subtask)), _REMOVED if subtask.colour == REMOVE else _ADDED
    reward += table[miss] if miss < len(table) else -0.01 * (miss - 5)
    if attempt.outcome == DONE:
        if abs(world.x - x) <= 0.5 and abs(world.z - z) <= 0.5 and world.y <= y - GROUND + 2:
            reward += 0.5
        if subtask.colour == REMOVE and world.x <= x and world.z <= z and world.y >= y - GROUND:
            reward += 0.5
    return reward


@small_kernel
def _miss(world: VoxelState, subtask: SubtaskRow) -> float:
    """Return the distance from the last edit to the wanted cell."""
    dx, dz = world.edited[1] - RADIUS - subtask.cell[0], world.edited[2] - RADIUS - subtask.cell[2]
    dy = world.edited[0] + GROUND - subtask.cell[1]
    return math.sqrt(dx * dx + dy * dy + dz * dz)


@small_kernel
def _is_kind(world: VoxelState, subtask: SubtaskRow) -> bool:
    """Tell whether the last edit was of the wanted kind: an addition or a removal."""
    is_air = world.grid[world.edited[0], world.edited[1], world.edited[2]] == AIR
    return bool(is_air == (subtask.colour == REMOVE))
