"""Mario in words. Each physics has its own view, and only that one's kernels are imported."""

from collections.abc import Sequence

from tiltyard.core._sim import Sim
from tiltyard.core._task import Task
from tiltyard.core._text import Actions, Expert, TextView, Tool, ToolCall
from tiltyard.core._world import Options
from tiltyard.worlds.mario._options import GAME


class MarioView(TextView):
    def __init__(self, task: Task, options: Options) -> None:
        super().__init__(task, options)
        self._view: TextView
        if options["physics"] == GAME:
            from tiltyard.worlds.mario._game.text_view import GameView

            self._view = GameView(task, options)
        else:
            from tiltyard.worlds.mario._tile_model.text_view import TileModelView

            self._view = TileModelView(task, options)
        self.max_turns = self._view.max_turns

    def rules(self) -> str:
        return self._view.rules()

    def tools(self) -> Sequence[Tool]:
        return self._view.tools()

    def describe(self, sim: Sim, slot: int) -> str:
        return self._view.describe(sim, slot)

    def actions(self, sim: Sim, slot: int, call: ToolCall) -> Actions:
        return self._view.actions(sim, slot, call)

    def expert(self) -> Expert | None:
        return self._view.expert()
