"""The household behind the World protocol."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from tiltyard.core._drawing import Drawing
from tiltyard.core._errors import InputError, Problem
from tiltyard.core._registry import top_keys
from tiltyard.core._source import Source
from tiltyard.core._task import Action, Task, Verdict
from tiltyard.core._world import Options
from tiltyard.worlds._base import BaseWorld
from tiltyard.worlds.household._terms import OPTIONS

if TYPE_CHECKING:
    from tiltyard.core._sim import Sim


class HouseholdWorld(BaseWorld):
    name = "household"
    version = 1
    options = OPTIONS
    telling_keys = ("scene",)

    def recognises(self, source: Source) -> bool:
        keys = top_keys(source)
        return "scene" in keys or keys >= {"nodes", "edges"}

    def read(self, source: Source) -> list[Task]:
        from tiltyard.worlds.household._task import read_task

        return [read_task(source)]

    def write(self, task: Task) -> str:
        return str(task.content.text)

    def scene_text(self, task: Task) -> str | None:
        from tiltyard.worlds.household._task import scene_text

        return scene_text(task.content.text)

    def read_options(self, given: Options) -> Options:
        options = super().read_options(given)
        is_hiding = options["hide_other_rooms"] or options["hide_enclosed"]
        if options["view"] == "compact" and is_hiding:
            raise InputError("the compact view shows where the goal's objects are. Hide nothing.")
        return options

    def instance_key(self, task: Task, seed: int, options: Options) -> str:
        dialect = options["dialect"] or task.content.dialect
        key = f"{task.id}-{dialect}-{options['max_steps'] or task.content.max_steps}"
        return key + "-compact" * (options.get("view") == "compact")  # it numbers steps differently

    def lint(self, task: Task, seed: int, options: Options) -> list[Problem]:
        from tiltyard.worlds.household._prover import lint

        return lint(task, options)

    def make_sim(self, size: int, options: Options) -> "Sim":
        from tiltyard.worlds.household._sim import HouseholdSim

        return HouseholdSim(size, options)

    def solve(self, task: Task, seed: int, options: Options, budget: int | None = None) -> Verdict:
        from tiltyard.worlds.household._prover import prove

        return prove(task, options, budget)

    def draw(
        self,
        task: Task,
        seed: int,
        options: Options,
        actions: Sequence[Action] = (),
        verdict: Verdict | None = None,
    ) -> Drawing:
        from tiltyard.worlds.household._drawing import draw

        return draw(task, options, actions, verdict)

    def features(self, task: Task, seed: int) -> dict[str, float]:
        from tiltyard.worlds.household._prover import measure

        return measure(task)
