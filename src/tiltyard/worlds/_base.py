"""A base for worlds, with a default for each part that a world can do without."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from importlib import import_module
from types import ModuleType
from typing import TYPE_CHECKING, Any, ClassVar

from tiltyard.core._agent import Agent
from tiltyard.core._drawing import Drawing
from tiltyard.core._errors import Problem
from tiltyard.core._family import Family
from tiltyard.core._options import Option
from tiltyard.core._registry import STRUCTURED_SUFFIXES, read_options
from tiltyard.core._source import Source
from tiltyard.core._task import Action, Task, Verdict
from tiltyard.core._world import Ablation, Batched, Options, default_instance_key

if TYPE_CHECKING:
    import gymnasium

    from tiltyard.core._sim import Sim


class BaseWorld(ABC):
    """A `tiltyard.World`, which says what each method promises, with a default where there is one.

    A subclass writes the abstract methods, and either `make_sim` or `make_env`.

    Attributes:
        name: That of its entry point, and the key `world` of its files.
        version: Raise it whenever stored actions could replay differently.
        suffixes: Those of its task files, in lower case. `write` gives the first.
        options: The kind of each option of `--env`: a `Number`, `Switch` or `Choice`.
    """

    name: str
    version = 1
    suffixes: tuple[str, ...] = STRUCTURED_SUFFIXES
    telling_keys: tuple[str, ...] = ()  # by which `recognises` goes, to name a near miss of one
    options: ClassVar[Mapping[str, Option]] = {}

    @abstractmethod
    def read(self, source: Source) -> list[Task]: ...

    @abstractmethod
    def write(self, task: Task) -> str: ...

    @abstractmethod
    def solve(
        self, task: Task, seed: int, options: Options, budget: int | None = None
    ) -> Verdict: ...

    @abstractmethod
    def draw(
        self,
        task: Task,
        seed: int,
        options: Options,
        actions: Sequence[Action] = (),
        verdict: Verdict | None = None,
    ) -> Drawing: ...

    def make_env(self, task: Task, options: Options) -> "gymnasium.Env[Any, Any]":
        """By default the environment on the world's `make_sim`."""
        from tiltyard.worlds._env import SimEnv

        if not isinstance(self, Batched):
            raise NotImplementedError(f"the {self.name} world needs make_sim or make_env.")
        return SimEnv(task, world=self.name, **options)

    def recognises(self, source: Source) -> bool:
        """By default none, so a file has to name its world in the key `world`."""
        return False

    def read_options(self, given: Options) -> Options:
        return read_options(self.name, self.options, given)

    def instance_key(self, task: Task, seed: int, options: Options) -> str:
        """By default every seed and option matters, so each episode is proved anew."""
        return default_instance_key(task.id, seed, options)

    def lint(self, task: Task, seed: int, options: Options) -> list[Problem]:
        return []

    def features(self, task: Task, seed: int) -> dict[str, float]:
        return {}

    def families(self) -> Sequence[Family]:
        return ()

    def ablations(self, task: Task, seed: int, options: Options) -> list[Ablation]:
        return []

    def touched(
        self, task: Task, seed: int, options: Options, actions: Sequence[Action]
    ) -> list[str]:
        return []

    def trivial_agents(self, task: Task, options: Options) -> Mapping[str, Callable[..., Agent]]:
        return {}


class DeterministicWorld(BaseWorld):
    """A built-in world in which nothing is random, so that its functions take no seed.

    Its `package` has `_prover` (`prove`, `prove_from`, `lint` and `features`), `_drawing` (`draw`),
    `_sim`, `_families` (`FAMILIES`) and `_audit` (`ablations`, `touched` and `trivial_agents`).
    Most need Numba, so they are imported on first use and reading a file stays quick.
    """

    package: str
    sim_class: str  # its name in `_sim`

    def lint(self, task: Task, seed: int, options: Options) -> list[Problem]:
        problems: list[Problem] = self._module("_prover").lint(task, options)
        return problems

    def make_sim(self, size: int, options: Options) -> "Sim":
        sim: Sim = getattr(self._module("_sim"), self.sim_class)(size, options)
        return sim

    def solve(self, task: Task, seed: int, options: Options, budget: int | None = None) -> Verdict:
        verdict: Verdict = self._module("_prover").prove(task, options, budget)
        return verdict

    def draw(
        self,
        task: Task,
        seed: int,
        options: Options,
        actions: Sequence[Action] = (),
        verdict: Verdict | None = None,
    ) -> Drawing:
        drawing: Drawing = self._module("_drawing").draw(task, options, actions, verdict)
        return drawing

    def features(self, task: Task, seed: int) -> dict[str, float]:
        return dict(self._module("_prover").features(task))

    def solve_from(
        self,
        task: Task,
        seed: int,
        options: Options,
        actions: Sequence[Action],
        budget: int | None = None,
    ) -> Verdict:
        verdict: Verdict = self._module("_prover").prove_from(task, options, actions, budget)
        return verdict

    def families(self) -> Sequence[Family]:
        return tuple(self._module("_families").FAMILIES)

    def ablations(self, task: Task, seed: int, options: Options) -> list[Ablation]:
        return list(self._module("_audit").ablations(task, options))

    def touched(
        self, task: Task, seed: int, options: Options, actions: Sequence[Action]
    ) -> list[str]:
        return list(self._module("_audit").touched(task, options, actions))

    def trivial_agents(self, task: Task, options: Options) -> Mapping[str, Callable[..., Agent]]:
        return dict(self._module("_audit").trivial_agents(task, options))

    def _module(self, name: str) -> ModuleType:
        return import_module(f"{self.package}.{name}")
