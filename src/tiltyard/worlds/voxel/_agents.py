"""The scripted builder, which walks, jumps and aims its way through the planner's subtasks."""

import math
from collections.abc import Generator, Iterator, Mapping, Sequence
from itertools import repeat
from random import Random
from typing import Any, ClassVar, Protocol, TypeAlias

import numpy as np
from gymnasium import Space

from tiltyard.core._kernels import kernel
from tiltyard.worlds.voxel._grid import GROUND, LEVELS, Cell, Grid
from tiltyard.worlds.voxel._rules import commands as do
from tiltyard.worlds.voxel._rules import navigation, physics
from tiltyard.worlds.voxel._rules.commands import TURN_DEGREES
from tiltyard.worlds.voxel._rules.navigation import SPAN, Routes, move_steps, spot_below
from tiltyard.worlds.voxel._rules.physics import BORDER, STEP_S, aimed_cell
from tiltyard.worlds.voxel._rules.rules import step_worlds
from tiltyard.worlds.voxel._rules.state import POSE, VoxelState, VoxelStates, new_world, poses
from tiltyard.worlds.voxel._subtasks import REMOVE, SWEEPS, Subtask, Sweep, plan_subtasks

Move: TypeAlias = int | tuple[float, float, float]  # a discrete action, or a flyer's movement
Attempt: TypeAlias = Generator[Move, None, bool]  # returns whether it worked

# The orders of columns to try, where the number of steps matters.
ATTEMPTS = (SWEEPS, [SWEEPS[0]._replace(is_in_line=True)], *([sweep] for sweep in SWEEPS[1:]))
MAX_PLANS = 12
_STRIDE = physics.WALKING_SPEED * STEP_S
_OUTERMOST = BORDER - _STRIDE  # the border runs through the middle of the last cells
_WALKS = (do.NOTHING, do.FORWARD, do.RIGHT, do.BACK, do.LEFT)  # the first wins a tie
_HEADINGS = (0, -90, 90, 180, 0)  # from the yaw, by action
_JUMP_HEIGHT, _JUMP_STEPS = 1.2, 14
_MAX_TURNS = 72  # enough to look anywhere
_MAX_SHUFFLES = 40


def build(world: VoxelState, target: Grid, sweeps: Sequence[Sweep] = SWEEPS) -> Iterator[Move]:
    """Yield the actions that build a target, or as much of it as can be planned."""
    routes, random = np.zeros(1, navigation.ROUTES)[0], Random(0)
    for _ in range(MAX_PLANS):
        plan = plan_subtasks(
            world["grid"].copy(), target, [world[name] for name in POSE], sweeps=sweeps
        )
        for subtask in plan.subtasks:
            has_arrived = yield from _go_to(world, subtask.spot, routes)
            if not has_arrived or not (yield from _edit(world, subtask, random)):
                yield _shuffle(world, random)  # so that the next plan starts a little differently
                break
        else:
            return


class ScriptedBuilder:
    """Builds from the observations `agentPos` and `grid`, with `select_and_place`.

    Observations hide the vertical speed, so it steps a world of its own beside the real one, and
    starts afresh if the two part.
    """

    def reset(self, goal: Grid, seed: int = 0) -> None:
        self.is_done = False  # once it has nothing more to do, or has given up
        self._target = goal.astype(np.int8)
        self._worlds: VoxelStates = None

    def act(self, observation: Mapping[str, Any]) -> int:
        if self.is_done:
            return do.NOTHING
        worlds, grid, pose = self._worlds, observation["grid"], observation["agentPos"]
        is_lost = worlds is None or np.abs(poses(worlds)[0] - pose).max() > 1e-3
        if is_lost or (worlds["grid"] != grid).any():
            self._worlds = new_world(grid, self._target, pose=pose)
            self._actions = build(self._worlds[0], self._target)
        action = next(self._actions, None)
        if not isinstance(action, int):
            self.is_done = True
            return do.NOTHING
        step_worlds(self._worlds, do.WALKING.take([action]))
        return action


def _go_to(world: VoxelState, goal: Cell, routes: Routes) -> Attempt:
    """Go to a spot, and stand there."""
    navigation.find_routes(world, goal, True, routes)
    last = spot_below(world)
    x, y, z = ahead = _next_spot(routes, last)  # no route leads to a start inside a block
    estimate = int(routes["steps"][y - GROUND, x + BORDER, z + BORDER])
    for _ in range(3 * estimate + 100):
        spot = spot_below(world)
        height = float(world["y"]) - navigation.EYE_HEIGHT - spot[1]
        is_standing = height < 1e-6 and world["vertical_speed"] == 0
        if spot == goal and is_standing:
            return True
        if spot != last:
            ahead, last = _next_spot(routes, spot), spot
        ahead = goal if spot == goal else ahead
        if ahead == spot != goal and is_standing:
            break
        if world["is_flying"]:
            yield _flight(world, max(spot[1], ahead[1]) + navigation.EYE_HEIGHT, ahead)
        elif height > _JUMP_HEIGHT:
            yield _stride(world, spot, spot)
        elif ahead[1] > spot[1] and is_standing:
            yield do.JUMP
        else:
            yield _stride(world, spot, ahead)
    return False


def _edit(world: VoxelState, subtask: Subtask, random: Random) -> Attempt:
    cell, is_placing = subtask[:3], subtask.colour != REMOVE
    action = do.SELECT + subtask.colour - 1 if is_placing else do.BREAK
    if is_placing and not world["select_and_place"]:
        if world["colour"] != subtask.colour:
            yield action
        action = do.PLACE
    if is_placing and subtask.spot == cell:
        is_aimed = yield from _jump_over(world, cell)
    else:
        is_aimed = yield from _aim(world, cell, is_placing, random)
    if is_aimed:
        yield action
    return is_aimed and bool(world["has_edited"])


def _jump_over(world: VoxelState, cell: Cell) -> Attempt:
    """Look down and jump, until a block fits underfoot."""
    while world["pitch"] > -90:
        yield do.LOOK_DOWN
    while (centring := _stride(world, cell, cell)) != do.NOTHING and _is_near_edge(world):
        yield centring
    yield do.JUMP
    for _ in range(_JUMP_STEPS):
        if _nearest_aim(world, cell, True, 0)[0]:
            return True
        yield do.JUMP if world["is_flying"] else do.NOTHING
    return False


def _aim(world: VoxelState, cell: Cell, is_placing: bool, random: Random) -> Attempt:
    """Turn until an edit would change the cell. Without a line of sight, move about the spot."""
    spot, is_centred = spot_below(world), False
    for _ in range(_MAX_SHUFFLES):
        is_found, ups, rights = _nearest_aim(world, cell, is_placing, _MAX_TURNS)
        if is_found and ups == rights == 0:
            return True
        if is_found:
            yield from repeat(do.LOOK_UP if ups > 0 else do.LOOK_DOWN, abs(ups))
            yield from repeat(do.TURN_RIGHT if rights > 0 else do.TURN_LEFT, abs(rights))
        else:
            centring = _stride(world, spot, spot)
            is_centred |= centring == do.NOTHING
            yield _shuffle(world, random) if is_centred else centring
    return False


@kernel
def _stride(world: VoxelState, spot: Cell, ahead: Cell) -> int:
    """Return the move that best nears the middle of `ahead`, within its column and `spot`'s."""
    middle_x = max(-_OUTERMOST, min(_OUTERMOST, ahead[0]))
    middle_z = max(-_OUTERMOST, min(_OUTERMOST, ahead[2]))
    best, least = do.NOTHING, np.inf
    for move in _WALKS:
        x, z = _stride_end(world, move)
        column = physics.cell_of(x), physics.cell_of(z)
        is_safe = column == (spot[0], spot[2]) or column == (ahead[0], ahead[2])
        distance = math.hypot(x - middle_x, z - middle_z)
        if is_safe and distance < least - 1e-9:
            best, least = move, distance
    return best


def _shuffle(world: VoxelState, random: Random) -> int:
    """Return an action that changes the view a little, within the builder's column."""
    moves = _WALKS[:1] if world["is_flying"] else _WALKS
    columns = {move: tuple(map(round, _stride_end(world, move))) for move in moves}
    safe = [move for move, column in columns.items() if column == columns[do.NOTHING]]
    return random.choice([*safe, do.JUMP if world["is_flying"] else do.TURN_RIGHT])


def _flight(world: VoxelState, eye_y: float, ahead: Cell) -> Move:
    """Return the movement that rises or sinks to a height, and from there heads for `ahead`."""
    if abs(rise := float(eye_y - world["y"])) >= 1e-6:
        return 0.0, 0.0, max(-1.0, min(1.0, rise / (physics.JUMP_SPEED * STEP_S)))
    bearing = math.atan2(ahead[2] - world["z"], ahead[0] - world["x"]) - math.radians(world["yaw"])
    return math.sin(bearing), math.cos(bearing), 0.0


@kernel
def _stride_end(world: VoxelState, move: int) -> tuple[float, float]:
    """Return where a walking move would end, were no block in the way."""
    heading = math.radians(world.yaw + _HEADINGS[move])
    x, z = world.x + _STRIDE * math.cos(heading), world.z + _STRIDE * math.sin(heading)
    if move == do.NOTHING or world.is_flying or max(abs(x), abs(z)) > BORDER:
        return world.x, world.z
    return x, z


def _is_near_edge(world: VoxelState) -> bool:
    return any(abs(world[axis] - round(world[axis])) > 0.49 for axis in "xz")


@kernel
def _next_spot(routes: Routes, spot: Cell) -> Cell:
    """Return the spot after this one on the routes towards a goal, or itself if there is none."""
    level, i, k = spot[1] - GROUND, spot[0] + BORDER, spot[2] + BORDER
    best, fewest = spot, navigation.UNREACHABLE
    for di, dk in navigation.SIDES:
        u, v = i + di, k + dk
        for other in range(LEVELS + 1 if 0 <= u < SPAN and 0 <= v < SPAN else 0):
            first = move_steps(int(routes.columns[i, k]), level, int(routes.columns[u, v]), other)
            if first + routes.steps[other, u, v] < fewest:
                best = u - BORDER, other + GROUND, v - BORDER
                fewest = first + routes.steps[other, u, v]
    return best


@kernel
def _nearest_aim(
    world: VoxelState, cell: Cell, is_placing: bool, max_turns: int
) -> tuple[bool, int, int]:
    """Find the fewest camera actions, up and to the right, after which an edit changes a cell."""
    eye = world.x, world.y, world.z
    for turns in range(max_turns + 1):
        for ups in range(-turns, turns + 1):
            pitch, sideways = world.pitch + ups * TURN_DEGREES, turns - abs(ups)
            if abs(pitch) >= 90 + TURN_DEGREES or sideways * TURN_DEGREES > 180:
                continue
            for rights in (sideways, -sideways):
                yaw = world.yaw + rights * TURN_DEGREES
                yaw += 360 * ((yaw < 0) - (yaw > 360))
                if aimed_cell(world, eye, max(-90.0, min(90.0, pitch)), yaw, is_placing) == cell:
                    return True, ups, rights
    return False, 0, 0


WALKING_OPTIONS = {"mode": "walking", "select_and_place": True, "vector": True}


class Builder(Protocol):
    """Turns a grid into discrete actions, in an environment with WALKING_OPTIONS."""

    is_done: bool

    def reset(self, goal: Grid, seed: int = 0) -> None: ...

    def act(self, observation: Mapping[str, Any]) -> int: ...


class BuildingAgent:
    """Lets a builder work on the goal that the first observation gives."""

    env_options: ClassVar[dict[str, Any]] = WALKING_OPTIONS | {"target_grid": True}

    def __init__(self, builder: Builder) -> None:
        self._builder = builder
        self.reset(0)

    def reset(self, seed: int) -> None:
        self._seed, self._has_goal = seed, False

    def act(self, observation: Mapping[str, Any]) -> int:
        if not self._has_goal:
            self._builder.reset(self._goal(observation), self._seed)
            self._has_goal = True
        return self._builder.act(observation)

    def _goal(self, observation: Mapping[str, Any]) -> Grid:
        return np.asarray(observation["target_grid"], np.int8)


class ScriptedAgent(BuildingAgent):
    """Is shown the target, plans its edits, and makes them by fixed routines."""

    def __init__(self, observation_space: Space[Any], action_space: Space[Any]) -> None:
        super().__init__(ScriptedBuilder())
