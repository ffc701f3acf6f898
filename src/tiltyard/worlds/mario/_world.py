"""Mario behind the World protocol."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from tiltyard.core._drawing import Drawing
from tiltyard.core._errors import Problem
from tiltyard.core._options import Number
from tiltyard.core._registry import STRUCTURED_SUFFIXES, top_keys
from tiltyard.core._source import Source
from tiltyard.core._task import Action, Task, Verdict
from tiltyard.core._world import Options
from tiltyard.worlds._base import BaseWorld
from tiltyard.worlds._lines import record_keys

if TYPE_CHECKING:
    from tiltyard.core._sim import Sim

OPTIONS = {"max_steps": Number(None, 1, 10_000_000), "view_radius": Number(12, 1, 64)}


class MarioWorld(BaseWorld):
    name = "mario"
    version = 1
    options = OPTIONS
    telling_keys = ("rows", "segments")
    suffixes = (".txt", *STRUCTURED_SUFFIXES)

    def recognises(self, source: Source) -> bool:
        if source.path.suffix.lower() in STRUCTURED_SUFFIXES:
            return _is_level(top_keys(source))
        if source.text.lstrip().startswith("{"):
            return _is_level(record_keys(source))
        from tiltyard.worlds.mario._text import looks_like_level

        return looks_like_level(source.text)

    def read(self, source: Source) -> list[Task]:
        from tiltyard.worlds.mario._task import read_tasks

        return read_tasks(source)

    def write(self, task: Task) -> str:
        return str(task.content.text)

    def instance_key(self, task: Task, seed: int, options: Options) -> str:
        return f"{task.id}-{options['max_steps'] or 'default'}"

    def lint(self, task: Task, seed: int, options: Options) -> list[Problem]:
        from tiltyard.worlds.mario._prover import lint

        return lint(task, options)

    def make_sim(self, size: int, options: Options) -> "Sim":
        from tiltyard.worlds.mario._sim import MarioSim

        return MarioSim(size, options)

    def solve(self, task: Task, seed: int, options: Options, budget: int | None = None) -> Verdict:
        from tiltyard.worlds.mario._prover import prove

        return prove(task, options, budget)

    def draw(
        self,
        task: Task,
        seed: int,
        options: Options,
        actions: Sequence[Action] = (),
        verdict: Verdict | None = None,
    ) -> Drawing:
        from tiltyard.worlds.mario._drawing import draw

        return draw(task, options, actions, verdict)

    def features(self, task: Task, seed: int) -> dict[str, float]:
        from tiltyard.worlds.mario._prover import features

        return features(task)


def _is_level(keys: set[str]) -> bool:
    return bool(keys & {"rows", "segments"}) and "rooms" not in keys
