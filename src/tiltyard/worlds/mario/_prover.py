"""Verdicts on levels, what their authors may have missed, and measures for reports."""

from itertools import pairwise

import numpy as np

from tiltyard.core._errors import Problem
from tiltyard.core._task import Task, Verdict
from tiltyard.core._world import Options
from tiltyard.worlds._tile_art import runs
from tiltyard.worlds.mario._rules import MAX_RISE, Course, is_free
from tiltyard.worlds.mario._search import Search, search
from tiltyard.worlds.mario._task import course_of
from tiltyard.worlds.mario._tiles import GOOMBA, SPINY

STEP_ALLOWANCE = 3


def step_limit(course: Course, options: Options, found: Search | None = None) -> int:
    """Return `max_steps`. The default is long enough that it never makes a level impossible."""
    if options["max_steps"]:
        return int(options["max_steps"])
    return STEP_ALLOWANCE * max(course.tiles.shape[1], (found or search(course)).length)


def prove(task: Task, options: Options, budget: int | None) -> Verdict:
    course = course_of(task)
    found = search(course, budget)
    if found.is_exhausted:
        column = course.column(course.walk(found.actions())[-1][0])
        end = f"gets no farther than column {column}" if column > 0 else "cannot enter column 1"
        reason = f"Mario {end} in the tile model: all {found.state_count:,} states were searched"
        return Verdict(kind="impossible", reason=reason)
    if found.length < 0:
        return Verdict(kind="unknown", reason=f"the search used up its budget of {budget:,} states")
    limit = step_limit(course, options, found)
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


def measure(task: Task) -> dict[str, float]:
    course = course_of(task)
    gaps = [width for _, _, width in runs(course.free[-1:])]
    features: dict[str, float] = {
        "width (tiles)": task.content.level.tiles.shape[1],
        "gaps": len(gaps),
        "widest gap (tiles)": max(gaps, default=0),
        "enemies": int(np.count_nonzero((course.tiles >= GOOMBA) & (course.tiles <= SPINY))),
    }
    if (found := search(course)).length >= 0:
        states = course.walk(found.actions())
        features |= {
            "jumps on the way": sum(rise == MAX_RISE for _, _, rise in states),
            "steps back on the way": sum(
                after[0] < before[0] for before, after in pairwise(states)
            ),
        }
    return features
