"""One step of the world: the builder's action, then the reward and the ending."""

from typing import Any

from tiltyard.core._kernels import inner_kernel, kernel, small_kernel
from tiltyard.worlds.voxel._grid import AIR, GROUND, RADIUS, WIDTH
from tiltyard.worlds.voxel._rules.commands import Command, Commands
from tiltyard.worlds.voxel._rules.physics import FLOOR, JUMP_SPEED, aimed_cell, move
from tiltyard.worlds.voxel._rules.state import VoxelState, VoxelStates

STRAY_COST = 0.1  # of a change that brings the target no nearer


@kernel
def step_worlds(worlds: VoxelStates, commands: Commands) -> None:
    """Step each world by its command, and set `reward`, `is_finished` and `is_out_of_time`.

    A world that has ended steps on like any other: restarting it is the caller's job.
    """
    for n in range(len(worlds)):
        _step(worlds[n], commands[n])


@kernel
def step_running(
    worlds: VoxelStates, commands: Commands, start: int, stop: int, steps: tuple[Any, ...]
) -> None:
    """Step those of a range of worlds that have not ended, and fill in a `Steps`."""
    rewards, terminated, truncated, passed = steps
    for n in range(start, stop):
        world = worlds[n]
        if not (world.is_finished or world.is_out_of_time):
            _step(world, commands[n])
        rewards[n], passed[n] = world.reward, world.n_wrong == 0
        terminated[n], truncated[n] = world.is_finished, world.is_out_of_time


@inner_kernel
def _step(world: VoxelState, command: Command) -> None:
    replaced = act(world, command)
    world.steps += 1
    world.reward = _score_edit(world, replaced) if world.has_edited else 0.0
    is_built = _fit(world) == world.n_target if world.has_iglu_ending else world.n_wrong == 0
    world.is_finished = is_built and world.n_target > 0
    world.is_out_of_time = world.steps >= world.max_steps and not world.is_finished


@inner_kernel
def act(world: VoxelState, command: Command) -> int:
    """Jump, select, turn, edit and move, in that order. Return what an edit replaced."""
    if command.up != 0 and world.vertical_speed == 0:
        world.vertical_speed = command.up * JUMP_SPEED
    places, breaks = command.places, command.breaks
    if command.colour != 0:
        world.colour = command.colour
        if world.select_and_place:
            places, breaks = True, False
    world.yaw += command.yaw
    world.pitch = max(-90.0, min(90.0, world.pitch + command.pitch))
    world.has_edited = False
    replaced = _edit(world, places) if places != breaks else AIR
    move(world, command.back, command.right)
    while world.yaw > 360:
        world.yaw -= 360
    while world.yaw < 0:
        world.yaw += 360
    return replaced


@small_kernel
def _edit(world: VoxelState, is_placing: bool) -> int:
    if is_placing and world.inventory[world.colour - 1] <= 0:
        return AIR
    x, y, z = aimed_cell(world, (world.x, world.y, world.z), world.pitch, world.yaw, is_placing)
    if y == FLOOR:
        return AIR
    level, i, k = y - GROUND, x + RADIUS, z + RADIUS
    replaced = int(world.grid[level, i, k])
    if is_placing:
        world.grid[level, i, k] = world.colour
        world.inventory[world.colour - 1] -= 1
    else:
        world.grid[level, i, k] = AIR
        world.inventory[replaced - 1] += 1
    world.edited[0], world.edited[1], world.edited[2] = level, i, k
    world.has_edited = True
    return replaced


@small_kernel
def _fit(world: VoxelState) -> int:
    return int(world.intersection if world.is_invariant else world.strict_intersection)


@inner_kernel
def _score_edit(world: VoxelState, replaced: int) -> float:
    """Bring the counts up to date with the last edit, and return its reward."""
    cell = world.edited[0], world.edited[1], world.edited[2]
    start = world.start[cell]
    before, after, wanted = replaced - start, world.grid[cell] - start, world.target[cell] - start
    fit = _fit(world)
    growth = int(after != 0) - int(before != 0)
    progress = int(after == wanted) - int(before == wanted)
    world.n_built += growth
    world.n_wrong -= progress
    if wanted != 0:
        world.strict_intersection += progress
    _count_matches(world, before, after)
    return float(_fit(world) - fit) if _fit(world) != fit else STRAY_COST * -growth


@small_kernel
def _count_matches(world: VoxelState, before: int, after: int) -> None:
    """Update each turn and shift that lays a wanted change on the edited cell."""
    level, i, k = world.edited[0], world.edited[1], world.edited[2]
    has_lost = False
    for row in range(world.size[0]):
        for column in range(world.size[1]):
            cell = level, world.corner[0] + row, world.corner[1] + column
            wanted = world.target[cell] - world.start[cell]
            gain = int(wanted == after) - int(wanted == before)
            if wanted == 0 or gain == 0:
                continue
            has_lost |= gain < 0
            u, v, rows, columns = row, column, world.size[0], world.size[1]
            for turns in range(4):
                if 0 <= i - u <= WIDTH - rows and 0 <= k - v <= WIDTH - columns:
                    world.matches[turns, i - u, k - v] += gain
                    world.intersection = max(world.intersection, world.matches[turns, i - u, k - v])
                u, v, rows, columns = v, rows - 1 - u, columns, rows
    if has_lost:
        best = 0
        for turns in range(4):
            for row in range(WIDTH):
                for column in range(WIDTH):
                    best = max(best, world.matches[turns, row, column])
        world.intersection = best
