"""Zelda behind the World protocol."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from tiltyard.core._drawing import Drawing
from tiltyard.core._errors import Problem
from tiltyard.core._registry import STRUCTURED_SUFFIXES, top_keys
from tiltyard.core._source import Source
from tiltyard.core._task import Action, Task, Verdict
from tiltyard.core._world import Options
from tiltyard.worlds._base import BaseWorld
from tiltyard.worlds._lines import record_keys
from tiltyard.worlds.zelda._options import OPTIONS

if TYPE_CHECKING:
    from tiltyard.core._sim import Sim


class ZeldaWorld(BaseWorld):
    name = "zelda"
    version = 1
    options = OPTIONS
    telling_keys = ("rooms", "start_room", "goal_room")
    suffixes = (".json", ".yaml", ".yml", ".txt")

    def recognises(self, source: Source) -> bool:
        if source.path.suffix.lower() in STRUCTURED_SUFFIXES:
            return not top_keys(source).isdisjoint(self.telling_keys)
        if source.text.lstrip().startswith("{"):
            return "rooms" in record_keys(source)
        from tiltyard.worlds.zelda._text import looks_like_vglc

        return looks_like_vglc(source.text)

    def read(self, source: Source) -> list[Task]:
        from tiltyard.worlds.zelda._reader import read_tasks

        return read_tasks(source)

    def write(self, task: Task) -> str:
        from tiltyard.worlds.zelda._task import write_task

        return write_task(task.content)

    def instance_key(self, task: Task, seed: int, options: Options) -> str:
        from tiltyard.worlds.zelda._task import ends_of, step_limit

        ends = ("{}.{}".format(*end) if end else "none" for end in ends_of(task, options))
        return "-".join([task.id, *ends, str(step_limit(task, options))])

    def lint(self, task: Task, seed: int, options: Options) -> list[Problem]:
        from tiltyard.worlds.zelda._prover import lint

        return lint(task, options)

    def make_sim(self, size: int, options: Options) -> "Sim":
        from tiltyard.worlds.zelda._sim import ZeldaSim

        return ZeldaSim(size, options)

    def solve(self, task: Task, seed: int, options: Options, budget: int | None = None) -> Verdict:
        from tiltyard.worlds.zelda._prover import prove

        return prove(task, options, budget)

    def draw(
        self,
        task: Task,
        seed: int,
        options: Options,
        actions: Sequence[Action] = (),
        verdict: Verdict | None = None,
    ) -> Drawing:
        from tiltyard.worlds.zelda._drawing import draw

        return draw(task, options, actions, verdict)

    def features(self, task: Task, seed: int) -> dict[str, float]:
        from tiltyard.worlds.zelda._prover import features

        return features(task)
