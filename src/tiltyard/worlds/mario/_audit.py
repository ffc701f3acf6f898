"""What may matter in a level, and what a run through it uses."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from tiltyard.core._task import Task
from tiltyard.core._world import Ablation, Options
from tiltyard.worlds.mario._game import level as lv
from tiltyard.worlds.mario._game import state as st
from tiltyard.worlds.mario._game.moves import BOUNCE_BOOST
from tiltyard.worlds.mario._game.ticks import start_game
from tiltyard.worlds.mario._options import GAME, MODES, allows

RUNNING, JUMPING, POWER_UPS = "running", "jumping", "power-ups"


def ablations(task: Task, options: Options) -> list[Ablation]:
    """Only jumping is expected to matter: most levels merely offer speed and power-ups."""
    is_game, found = options["physics"] == GAME, []
    if allows(options, "jumping"):
        found.append(Ablation(JUMPING, task, {**options, "jumping": False}))
    if is_game and allows(options, "running"):
        without = {**options, "running": False}
        found.append(Ablation(RUNNING, task, without, is_expected_to_matter=False))
    has_blocks = (task.content.game_level.tiles == lv.POWER_BLOCK).any()
    if is_game and (options["mode"] != MODES[0] or (has_blocks and allows(options, "power_ups"))):
        without = {**options, "mode": MODES[0], "power_ups": False}
        found.append(Ablation(POWER_UPS, task, without, is_expected_to_matter=False))
    return found


def touched(task: Task, options: Options, actions: Sequence[int]) -> list[str]:
    if options["physics"] != GAME:
        rises = task.content.tile_map_under(options).walk(actions)[:, 2]
        return [JUMPING] if rises.any() else []
    uses = _uses_in_game(task, options, actions)
    used = (thing for thing, steps in uses.items() if steps.any())
    return sorted(used, key=lambda thing: int(uses[thing].argmax()))


def _uses_in_game(
    task: Task, options: Options, actions: Sequence[int]
) -> dict[str, NDArray[np.bool_]]:
    """Return, for each thing, whether each step uses it."""
    headers = start_game(task.content.game_level, options).play(actions).headers
    before, after, buttons = headers[:-1], headers[1:], np.array(actions, np.int64)
    is_played = after["tick"] > before["tick"]
    is_moving = (buttons & st.LEFT > 0) != (buttons & st.RIGHT > 0)
    is_bounce = (after["boost"] == BOUNCE_BOOST) & is_played
    return {
        RUNNING: is_played & after["can_run"] & is_moving & (buttons & st.RUN > 0),
        JUMPING: is_played & after["can_jump"] & before["jump_ready"] & (buttons & st.JUMP > 0),
        "a power-up": after["mode"] > before["mode"],
        "an enemy": is_bounce | (after["mode"] < before["mode"]) | (after["killer"] > 0),
        "a coin": after["coins"] > before["coins"],
    }
