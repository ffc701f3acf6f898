"""The game's simulator."""

from collections.abc import Collection
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tiltyard.core._kernels import kernel
from tiltyard.core._picture import render
from tiltyard.core._sim import Columns, Flags
from tiltyard.core._task import Action, Ending, Task
from tiltyard.core._world import Options
from tiltyard.worlds._tile_sim import Grids, SlotState, TileSim
from tiltyard.worlds.mario._game import state as st
from tiltyard.worlds.mario._game.drawing import draw_screen
from tiltyard.worlds.mario._game.endings import ending
from tiltyard.worlds.mario._game.observation import observation_space, observe
from tiltyard.worlds.mario._game.state import Game, Records
from tiltyard.worlds.mario._game.ticks import GameState, start_game, step_limit, tick

_BUTTONS = {"left": st.LEFT, "right": st.RIGHT, "down": st.DOWN, "run": st.RUN, "jump": st.JUMP}
_KEYS = {"left": st.LEFT, "right": st.RIGHT, "down": st.DOWN, "x": st.RUN, "shift": st.RUN}
_KEYS |= {"space": st.JUMP, "up": st.JUMP}


@kernel
def _step_slots(
    headers: Records,
    grids: Grids,
    bodies: Records,
    actions: NDArray[np.int64],
    reward: NDArray[np.float64],
    terminated: Flags,
    truncated: Flags,
    passed: Flags,
) -> None:
    for slot in range(len(headers)):
        header, mario = headers[slot], bodies[slot, 0]
        if not header.steps_left:
            continue
        tick(Game(header, bodies[slot], grids[slot], actions[:0]), actions[slot])
        if mario.x > header.best_x and header.status != st.LOSE:
            way = 16 * header.exit_x - float(header.start_x)
            reward[slot], header.best_x = (float(mario.x) - float(header.best_x)) / way, mario.x
        passed[slot] = header.status == st.WIN
        terminated[slot] = passed[slot] or header.status == st.LOSE
        is_late = header.status == st.TIME_OUT or header.steps_left == 1
        truncated[slot] = is_late and not terminated[slot]
        header.steps_left = 0 if terminated[slot] or is_late else header.steps_left - 1


class GameSim(TileSim):
    """An action is a bit mask of buttons, held for one tick of 30 ms.

    Each pixel reached for the first time earns its fraction of a total reward of 1. An episode
    ends at the exit, with Mario's death, or when the clock runs out.
    """

    record_type, table_types = st.HEADER, (np.dtype(np.uint8), st.BODY)
    action_names = tuple(
        "+".join(name for name, bit in _BUTTONS.items() if action & bit) or "nothing"
        for action in range(st.ACTION_COUNT)
    )
    idle_action = 0
    step_kernel = _step_slots
    steps_per_s = round(1000 / st.TICK_MS)

    def __init__(self, size: int, options: Options) -> None:
        super().__init__(size)
        self._options, self.observation_space = options, observation_space()

    def first_state(self, task: Task) -> SlotState:
        (header,), bodies, cells = start_game(task.content.game_level, self._options)
        header["start_x"] = header["best_x"] = bodies[0]["x"]
        header["start_y"], header["steps_left"] = bodies[0]["y"], step_limit(self._options)
        return header, cells, bodies

    def observe_batch(self, records: Records, *tables: NDArray[Any]) -> Columns:
        grids, bodies = tables
        return observe(records, bodies, grids, self._options["seconds"])

    def infos(self) -> Columns:
        marios = self.tables[1][:, 0]
        x, y = marios["x"].copy(), marios["y"].copy()
        column = (x // 16).astype(np.int64) + 1
        return {"x": x, "y": y, "column": column, "coins": self.records["coins"].copy()}

    def ending(self, slot: int) -> Ending:
        _, cells, bodies = self.get_state(slot)
        return ending(GameState(self.records[slot : slot + 1], bodies, cells))

    def view(self, slot: int, pixels: int) -> NDArray[np.uint8]:
        header, cells, bodies = self.get_state(slot)
        return np.array(render(draw_screen(header, cells, bodies), size=pixels))

    def action_for(self, keys: Collection[str]) -> Action:
        return sum({_KEYS.get(key, 0) for key in keys})

    def controls(self) -> str:
        return "Left and Right move, Space jumps, Shift or X runs and fires, Down ducks."
