"""What a level's author may have missed, and its features for reports."""

import numpy as np
from numpy.typing import NDArray

from tiltyard.core._errors import Problem
from tiltyard.core._task import Task
from tiltyard.core._world import Options
from tiltyard.worlds._tile_art import runs
from tiltyard.worlds.mario._game import level as lv
from tiltyard.worlds.mario._options import GAME


def lint(task: Task, options: Options) -> list[Problem]:
    content, is_game = task.content, options["physics"] == GAME
    (x, y), is_floor = content.game_level.start, _is_floor(content.game_level)
    messages = []
    if not is_floor[-1].any():
        messages.append("the bottom row has no ground. Check that it is the last row written.")
    elif content.level.start and not is_floor[y:, x].any():
        messages.append("the start, 'M', is above a pit. Move it, or add ground beneath it.")
    elif is_game and y < 0:
        cause = "the first column has no ground to start on, so Mario drops in from the top."
        messages.append(f"{cause} Mark a start with 'M'.")
    own = [*content.warnings, *(() if is_game else content.approximations)]
    return [*own, *(Problem(message, task.path) for message in messages)]


def features(task: Task) -> dict[str, float]:
    level = task.content.game_level
    is_floor, spawns = _is_floor(level), level.spawns
    gaps = [width for _, _, width in runs(~is_floor[-1:])]
    has_footing = np.asarray(is_floor.any(axis=0, keepdims=True))  # a platform splits a gap
    # The ground's height in each column that has any, so that a step across a gap counts too.
    heights = np.cumprod(level.tiles[::-1] >= lv.SOLID, axis=0).sum(axis=0)
    return {
        "width (tiles)": level.cells.shape[1],
        "gaps": len(gaps),
        "widest gap (tiles)": max(gaps, default=0),
        "widest jump (tiles)": max((width for _, _, width in runs(~has_footing)), default=0),
        "narrowest platform (tiles)": min((width for _, _, width in runs(has_footing)), default=0),
        "climb (tiles)": level.start[1] - level.exit[1]
        if min(level.start[1], level.exit[1]) >= 0
        else 0,
        "highest step (tiles)": int(np.diff(heights[heights > 0]).max(initial=0)),
        "enemies": int(np.count_nonzero((spawns > 0) & (spawns < lv.PLANT))),
        "spinies": int(np.count_nonzero(spawns // 2 * 2 == lv.SPINY)),
        "plants": int(np.count_nonzero(spawns == lv.PLANT)),
        "cannons": int(np.count_nonzero(level.tiles == lv.CANNON)),
        "power-ups": int(np.count_nonzero(level.tiles == lv.POWER_BLOCK)),
    }


def _is_floor(level: lv.GameLevel) -> NDArray[np.bool_]:
    return np.asarray((level.tiles >= lv.SOLID) | (level.tiles == lv.LEDGE))
