"""Verdicts on dungeons, what their authors may have missed, and features for reports."""

from collections.abc import Iterator, Sequence

import numpy as np

from tiltyard.core._errors import Problem, first_few
from tiltyard.core._task import Task, Verdict
from tiltyard.core._world import Options
from tiltyard.worlds._tile_art import places
from tiltyard.worlds.zelda import _tiles as tile
from tiltyard.worlds.zelda._rules import advance, board_at, initial_state, make_board
from tiltyard.worlds.zelda._solver import (
    DEFAULT_BUDGET,
    EVOLUTION_BUDGET,
    AStarResult,
    solve,
    solve_board,
)
from tiltyard.worlds.zelda._task import dungeon_of, step_limit
from tiltyard.worlds.zelda._tiles import SIDES, STEPS, Dungeon

_LISTED = 6


def prove(task: Task, options: Options, budget: int | None) -> Verdict:
    return prove_from(task, options, (), budget)


def prove_from(task: Task, options: Options, actions: Sequence[int], budget: int | None) -> Verdict:
    dungeon, limit = dungeon_of(task, options), step_limit(task, options)
    hero, grid = initial_state(dungeon)
    cells = advance(hero, grid, actions[:limit])
    left = max(limit - len(actions), 0)
    if (grid.ravel()[cells[1:]] == tile.GOAL)[cells[1:] != cells[:-1]].any():
        return Verdict(kind="solvable", reason="the goal is reached", solution=())
    if not left:
        return Verdict(kind="impossible", reason="no steps are left")
    route = solve_board(board_at(hero, grid), budget)
    if route.kind == "unknown":
        states = DEFAULT_BUDGET if budget is None else budget
        return Verdict(kind="unknown", reason=f"the search used up its budget of {states:,} states")
    if route.kind == "impossible":
        return Verdict(kind="impossible", reason=_obstacle(dungeon, route))
    steps = len(route.actions)
    shortest = f"the shortest path takes {steps:,} steps"
    if steps > left:
        time = f"the time left is {left:,}" if len(actions) else f"max_steps is {limit:,}"
        return Verdict(kind="impossible", reason=f"{shortest}, and {time}")
    return Verdict(
        kind="solvable", reason=shortest, solution=route.actions, spare={"steps": left - steps}
    )


def _obstacle(dungeon: Dungeon, route: AStarResult) -> str:
    x, y = dungeon.goal_room
    if not tile.reachable_rooms(dungeon.rooms, dungeon.start_room)[y, x]:
        return f"no doors lead from the start to the goal room, {x},{y}"
    if route.is_cut_off:
        return "walls, blocks or water cut the goal off, even with every lock open"
    return "the keys run out before the goal, in whichever order the locks are opened"


def lint(task: Task, options: Options) -> list[Problem]:
    return [Problem(message, task.path) for message in _warnings(dungeon_of(task, options))]


def _warnings(dungeon: Dungeon) -> Iterator[str]:
    tiles, is_present = dungeon.rooms.tiles, dungeon.rooms.is_present
    start = tiles[dungeon.start_room[::-1]][tile.START_TILE[::-1]]
    if not tile.is_free(start):
        where = "the hero starts on tile {},{}".format(*tile.START_TILE)
        if tile.KEY <= start <= tile.GOAL:
            yield f"{where}, whose item counts only once it is entered again. Move the item."
        else:
            yield f"{where} of the start room, which is not floor. Clear it, or start elsewhere."
    blind = []
    for side, (right, down) in enumerate(STEPS):
        facing = np.pad(tile.has_door(tiles, SIDES[side ^ 1]), 1)
        doors = places(tile.has_door(tiles, SIDES[side]))
        walled = [(x, y) for x, y in doors if not facing[y + down + 1, x + right + 1]]
        blind += [f"{x},{y} {SIDES[side]}" for x, y in walled]
    if blind:
        listed = first_few(blind, _LISTED, "; ")
        yield f"these doors face no door, so they are wall: {listed}. Add the facing ones."
    if lost := places(is_present & ~tile.reachable_rooms(dungeon.rooms, dungeon.start_room)):
        listed = first_few([f"{x},{y}" for x, y in lost], _LISTED, "; ")
        yield f"no doors lead from the start to these rooms: {listed}. Join or delete them."


def features(task: Task) -> dict[str, float]:
    """Measure the task as its file gives it. What needs a start and a goal may be missing."""
    content = task.content
    values: dict[str, float] = {
        "rooms": int(content.rooms.is_present.sum()),
        "keys": int(np.count_nonzero(content.rooms.tiles == tile.KEY)),
        "water tiles": int(np.count_nonzero(content.rooms.tiles == tile.WATER)),
    }
    if content.start_room and content.goal_room:
        dungeon = dungeon_of(task, {})
        values["locks"] = make_board(dungeon).lock_count
        reachable = tile.reachable_rooms(dungeon.rooms, dungeon.start_room)
        values["reachable rooms"] = int(reachable.sum())
        if (route := solve(dungeon, EVOLUTION_BUDGET)).actions:
            values["rooms on the way"] = route.rooms_traversed
            values["returns to a room"] = route.backtracked
            values["slack ratio"] = step_limit(task, {}) / len(route.actions) - 1
            apart = int(np.abs(np.subtract(dungeon.start_room, dungeon.goal_room)).sum())
            values["detour ratio"] = (route.rooms_traversed + route.backtracked) / (apart + 1)
    return values
