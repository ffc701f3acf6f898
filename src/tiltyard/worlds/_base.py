"""A base for worlds, with a default for each part that a world can do without."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, ClassVar

from tiltyard.core._drawing import Drawing
from tiltyard.core._errors import Problem
from tiltyard.core._options import Option
from tiltyard.core._registry import STRUCTURED_SUFFIXES, read_options
from tiltyard.core._source import Source
from tiltyard.core._task import Action, Task, Verdict
from tiltyard.core._world import Options, default_instance_key

if TYPE_CHECKING:
    import gymnasium


class BaseWorld(ABC):
    """A `tiltyard.World`, which says what each method promises, once it has a name and these five.

    `options` are those of `--env`, each a `Number`, `Switch` or `Choice`.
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
    def make_env(self, task: Task, options: Options) -> "gymnasium.Env[Any, Any]": ...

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
