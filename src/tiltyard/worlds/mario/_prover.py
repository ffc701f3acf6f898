"""Verdicts on levels, what their authors may have missed, and features for reports."""

import numpy as np

from tiltyard.core._errors import Problem
from tiltyard.core._task import Task, Verdict
from tiltyard.core._world import Options
from tiltyard.worlds._tile_art import runs
from tiltyard.worlds.mario._rules import MAX_RISE, BfsResult, TileMap, is_free, search
from tiltyard.worlds.mario._task import tile_map_of
from tiltyard.worlds.mario._tiles import GOOMBA, SPINY

STEP_ALLOWANCE = 3


def step_limit(tile_map: TileMap, options: Options, found: BfsResult | None = None) -> int:
    """Return `max_steps`. The default is long enough that it never makes a level impossible."""
    if options["max_steps"]:
        return int(options["max_steps"])
    return STEP_ALLOWANCE * max(tile_map.tiles.shape[1], (found or search(tile_map)).length)


def prove(task: Task, options: Options, budget: int | None) -> Verdict:
    tile_map = tile_map_of(task)
    found = search(tile_map, budget)
    if found.is_exhausted:
        column = tile_map.column(int(tile_map.walk(found.actions())[-1, 0]))
        end = f"gets no farther than column {column}" if column > 0 else "cannot enter column 1"
        reason = f"Mario {end} in the tile model: all {found.state_count:,} states were searched"
        return Verdict(kind="impossible", reason=reason)
    if found.length < 0:
        return Verdict(kind="unknown", reason=f"the search used up its budget of {budget:,} states")
    limit = step_limit(tile_map, options, found)
    shortest = f"the shortest path takes {found.length:,} steps"
    if found.length > limit:
        return Verdict(kind="impossible", reason=f"{shortest}, and max_steps is {limit:,}")
    return Verdict(
        kind="solvable",
        reason=f"beatable in the tile model: {shortest}",
        solution=found.actions(),
        spare={"steps": limit - found.length},
    )


def lint(task: Task, options: Options) -> list[Problem]:
    level = task.content.level
    free = is_free(level.drawn())
    messages = []
    if free[-1].all():
        messages.append("the bottom row has no ground. Check that it is the last row written.")
    elif level.start and free[level.start[1] :, level.start[0]].all():
        messages.append("the start, 'M', is above a pit. Move it, or add ground beneath it.")
    return [*task.content.warnings, *(Problem(message, task.path) for message in messages)]


def features(task: Task) -> dict[str, float]:
    tile_map = tile_map_of(task)
    gaps = [width for _, _, width in runs(is_free(tile_map.tiles[-1:]))]
    values: dict[str, float] = {
        "width (tiles)": task.content.level.tiles.shape[1],
        "gaps": len(gaps),
        "widest gap (tiles)": max(gaps, default=0),
        "enemies": int(np.count_nonzero((tile_map.tiles >= GOOMBA) & (tile_map.tiles <= SPINY))),
    }
    if (found := search(tile_map)).length >= 0:
        x, _, rise = tile_map.walk(found.actions()).T
        values["jumps on the way"] = int(np.count_nonzero(rise == MAX_RISE))
        values["steps back on the way"] = int(np.count_nonzero(np.diff(x) < 0))
    return values
