"""The expert's search: best first over whole calls, in the game's own physics.

It runs on a model of the level that the expert has built from the text, in which no tile changes.
"""

import heapq
from collections import Counter
from collections.abc import Sequence
from itertools import product
from math import inf
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from tiltyard.core._kernels import inner_kernel, kernel, record, small_kernel
from tiltyard.core._text import ToolCall
from tiltyard.worlds.mario._game import level as lv
from tiltyard.worlds.mario._game import state as st
from tiltyard.worlds.mario._game.commands import (
    DONE,
    SETTLED_TICK,
    Command,
    command_of,
    next_buttons,
)
from tiltyard.worlds.mario._game.contacts import reach_of
from tiltyard.worlds.mario._game.moves import WALKER_SPEED
from tiltyard.worlds.mario._game.state import Game, Records
from tiltyard.worlds.mario._game.ticks import GameState, tick
from tiltyard.worlds.mario._tiles import Tiles

# In pixels of progress.
CALL_COST, JUMP_COST, TICK_COST, REVISIT_PENALTY, HEIGHT_VALUE = 24, 16, 0.3, 24, 0.5
DRIFT_TICKS = 36  # after which Mario will have seen what is coming
RESOLUTION = 4  # pixels within which states are merged
WAITING_RANGE = 80  # pixels within which a moving body makes waiting worth a try

STOP = ToolCall("stop")
_PAUSE = ToolCall("move", {"direction": "none", "ticks": 6})  # in which a jump could be made


def _calls() -> list[ToolCall]:
    """Return what the expert chooses from, the jumps last."""
    walk, back, still = (dict[str, Any](direction=way) for way in ("right", "left", "none"))
    run = walk | {"run": True}
    ways = [*product([walk, run], (2, 4, 6, 9, 12, 16)), *product([back], (3, 7, 12))]
    ways += [({**back, "run": True}, 12), *product([still], (4, 12, 30))]
    jumps = [*product([walk, run], ({}, {"hold": 5}, {"hold": 3}, {"hold": 2}, {"hold": 1}))]
    jumps += product([walk, run, back, still], ({"ticks": 8}, {"hold": 3, "ticks": 5}))
    jumps += [(run, {"ticks": 12}), (run, {"hold": 30}), (back, {}), (back, {"hold": 4})]
    return [
        *(ToolCall("move", {**way, "ticks": ticks}) for way, ticks in ways),
        STOP,
        *(ToolCall("jump", {**way, **rest}) for way, rest in jumps),
    ]


CALLS = _calls()
_COMMANDS = np.concatenate([command_of(call) for call in CALLS])
_ESCAPE = np.concatenate([command_of(STOP), command_of(_PAUSE)])
_OUTCOME = record(flag="is_unhurt is_goal")


class Goal(NamedTuple):
    """To win, or to stand beyond `x` where Mario can stop unhurt. Distances are in pixels.

    Mario stays within `max_x` and `max_y`. Each call ends short of `walker_x`, where he could meet
    an unseen walker. From the plan's first `tick`, that comes nearer, as far as `safe_x`.
    """

    x: float = inf
    max_x: float = inf
    max_y: float = inf
    walker_x: float = inf
    safe_x: float = inf
    tick: int = 0
    margin: float = 0.0  # to keep from enemies


class Outcomes(NamedTuple):
    """The states that each of some commands leads to."""

    headers: Records
    bodies: Records  # (commands, capacity)
    flags: Records

    def state(self, number: int, cells: Tiles) -> GameState:
        return GameState(self.headers[number : number + 1], self.bodies[number], cells)


def try_commands(state: GameState, commands: Records, goal: Goal) -> Outcomes:
    size = len(commands) + 1  # the last row is the kernel's scratch space
    bodies = np.empty((size, len(state.bodies)), st.BODY)
    outcomes = Outcomes(np.empty(size, st.HEADER), bodies, np.zeros(size, _OUTCOME))
    _try_commands(*state, np.empty(0, np.int64), commands, _ESCAPE.copy(), goal, *outcomes)
    return outcomes


def predict(state: GameState, call: ToolCall) -> GameState:
    return try_commands(state, command_of(call), Goal()).state(0, state.cells)


def reaches(state: GameState, plan: Sequence[ToolCall], goal: Goal) -> bool:
    is_goal = False
    for call in plan:
        outcomes = try_commands(state, command_of(call), goal)
        state, (is_unhurt, is_goal) = outcomes.state(0, state.cells), outcomes.flags[0].item()
        if not is_unhurt:
            return False
    return is_goal


def find_plan(start: GameState, goal: Goal, budget: int) -> list[ToolCall] | None:
    """Return calls that reach the goal, expanding at most `budget` states."""
    all_commands, state, first_tick = _COMMANDS.copy(), start, int(start.headers["tick"][0])
    heap: list[tuple[float, tuple[int, ...], Outcomes]] = []
    seen, visits, path = set(), Counter[tuple[int, int]](), tuple[int, ...]()
    for _ in range(budget):
        can_jump = state.bodies["grounded"][0] or state.headers["tick"][0] < SETTLED_TICK
        commands = all_commands if can_jump else all_commands[: CALLS.index(STOP) + 1]
        outcomes = try_commands(state, commands, goal)
        marios, ticks = outcomes.bodies[:-1, 0], outcomes.headers["tick"][:-1] - first_tick
        values = marios["x"] - HEIGHT_VALUE * marios["y"] - TICK_COST * ticks
        values -= JUMP_COST * (commands["hold"] > 0)
        if (reached := np.flatnonzero(outcomes.flags["is_goal"])).size:
            has_won = outcomes.headers["status"][reached] == st.WIN
            best = reached[has_won.argmax() if has_won.any() else values[reached].argmax()]
            return [CALLS[choice] for choice in (*path, best)]
        others = state.bodies[1 : state.headers["count"][0]]
        is_near = np.abs(others["x"] - state.bodies["x"][0]) < WAITING_RANGE
        times = ticks // 8 * (is_near & (others["kind"] != lv.PLANT)).any()
        motions = marios[["x", "y", "vx", "vy", "grounded"]].tolist()
        for choice in np.flatnonzero(outcomes.flags["is_unhurt"]).tolist():
            x, y, vx, vy, is_grounded = motions[choice]
            vertical = None if is_grounded else vy // RESOLUTION
            key = x // RESOLUTION, y // RESOLUTION, round(vx / 2), vertical, times.item(choice)
            if key not in seen:
                seen.add(key)
                visits[cell := (x // 16, y // 16)] += 1
                cost = CALL_COST * (len(path) + (not is_grounded)) + REVISIT_PENALTY * visits[cell]
                heapq.heappush(heap, (cost - x + HEIGHT_VALUE * y, (*path, choice), outcomes))
        if not heap:
            break
        _, path, outcomes = heapq.heappop(heap)
        state = outcomes.state(path[-1], start.cells)
    return None


@kernel
def _try_commands(
    first_headers: Records,
    first_bodies: Records,
    cells: Tiles,
    no_edits: NDArray[np.int64],
    commands: Records,
    escape: Records,
    goal: Goal,
    headers: Records,
    bodies: Records,
    flags: Records,
) -> None:
    for number in range(len(commands)):
        headers[number] = first_headers[0]
        for index in range(first_headers[0].count):
            bodies[number, index] = first_bodies[index]
        game, flag = Game(headers[number], bodies[number], cells, no_edits), flags[number]
        flag.is_unhurt = _perform(game, commands[number], goal) and not _may_meet_walker(game, goal)
        flag.is_goal = flag.is_unhurt and game.header.status == st.WIN
        if flag.is_unhurt and game.bodies[0].grounded and game.bodies[0].x > goal.x:
            headers[-1] = headers[number]
            for index in range(game.header.count):
                bodies[-1, index] = game.bodies[index]
            game = Game(headers[-1], bodies[-1], cells, no_edits)
            flag.is_goal = True
            for command in escape:
                flag.is_goal = flag.is_goal and _perform(game, command, goal)


@inner_kernel
def _perform(game: Game, command: Command, goal: Goal) -> bool:
    """Play a command in place. Stop and return False once Mario is hurt, or runs a risk."""
    header, mario, mode = game.header, game.bodies[0], game.header.mode
    command.elapsed = 0
    while True:
        action = next_buttons(header, mario, command)
        if action == DONE:
            return True
        tick(game, action)
        if not mario.alive or header.mode < mode or mario.y > goal.max_y:
            return False
        if mario.x > goal.max_x or (goal.margin and _is_close_call(game, goal.margin)):
            return False


@small_kernel
def _may_meet_walker(game: Game, goal: Goal) -> bool:
    drift = WALKER_SPEED * min(game.header.tick - goal.tick, DRIFT_TICKS)
    return bool(game.bodies[0].x > max(goal.walker_x - drift, goal.safe_x))


@small_kernel
def _is_close_call(game: Game, margin: float) -> bool:
    """Tell whether an enemy would hurt Mario if it were a little nearer."""
    mario = game.bodies[0]
    for body in game.bodies[1 : game.header.count]:
        is_level = -body.height - margin < mario.y - body.y < mario.height + margin
        if is_level and abs(mario.x - body.x) < reach_of(body.kind) + margin:
            # A shell that is set sliding may come back from a wall that has not been seen.
            is_risky = st.is_spiny(body.kind) or body.kind in (lv.PLANT, lv.SHELL)
            is_stomp = mario.vy > 0 and not mario.grounded and mario.y < body.y - margin
            if is_risky or not (is_stomp or game.header.shield):
                return True
    return False
