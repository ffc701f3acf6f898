"""What our worlds without random parts share. Only the arena has those."""

from collections.abc import Sequence
from importlib import import_module
from typing import TYPE_CHECKING, Any, cast

from tiltyard.core._drawing import Drawing
from tiltyard.core._errors import Problem
from tiltyard.core._task import Action, Task, Verdict
from tiltyard.core._world import Options
from tiltyard.worlds._base import BaseWorld

if TYPE_CHECKING:
    import gymnasium


class SeedlessWorld(BaseWorld):
    """Hands the work to `_prover`, `_drawing` and `_env` in the world's package.

    They are imported on first use, so that files of other worlds never wait for their kernels.
    """

    def lint(self, task: Task, seed: int, options: Options) -> list[Problem]:
        return cast(list[Problem], self._part("_prover").lint(task, options))

    def make_env(self, task: Task, options: Options) -> "gymnasium.Env[Any, Any]":
        kind = getattr(self._part("_env"), f"{self.name.title()}Env")
        return cast("gymnasium.Env[Any, Any]", kind(task, **options))

    def solve(self, task: Task, seed: int, options: Options, budget: int | None = None) -> Verdict:
        return cast(Verdict, self._part("_prover").prove(task, options, budget))

    def draw(
        self,
        task: Task,
        seed: int,
        options: Options,
        actions: Sequence[Action] = (),
        verdict: Verdict | None = None,
    ) -> Drawing:
        return cast(Drawing, self._part("_drawing").draw(task, options, actions, verdict))

    def _part(self, module: str) -> Any:
        return import_module(f"tiltyard.worlds.{self.name}.{module}")
