"""The protocol through which everything that serves all worlds reaches one."""

import json
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple, Protocol, TypeAlias, runtime_checkable

from tiltyard.core._agent import Agent
from tiltyard.core._drawing import Drawing
from tiltyard.core._errors import Problem
from tiltyard.core._family import Family
from tiltyard.core._identity import hash_text
from tiltyard.core._source import Source
from tiltyard.core._task import Action, Task, Verdict

if TYPE_CHECKING:
    import gymnasium

    from tiltyard.core._sim import Sim

Options: TypeAlias = Mapping[str, Any]


def default_instance_key(task_id: str, seed: int, options: Options) -> str:
    """Return the key of a world that does not say which seeds and options matter."""
    return f"{task_id}-{hash_text(json.dumps([seed, dict(options)], sort_keys=True))}"


class World(Protocol):
    """Rules for one agent.

    Throughout, `source` is a file, `task` is one that `read` gave, `options` are a result of
    `read_options`, and `seed` settles the task's random parts as `reset(seed=seed)` does.

    Attributes:
        name: Under which it is registered.
        version: Changes whenever stored actions could replay differently.
        suffixes: Of task files, in lower case. `write` gives the first.
    """

    name: str
    version: int
    suffixes: tuple[str, ...]

    def recognises(self, source: Source) -> bool:
        """Return whether the file looks like this world's, valid or not."""

    def read(self, source: Source) -> list[Task]:
        """Return the file's tasks, or raise an InputError with all its problems."""

    def write(self, task: Task) -> str:
        """Return a file that `read` turns into this task alone, with the same id."""

    def read_options(self, given: Options) -> Options:
        """Return the `given` options, which may be typed text, checked and with their defaults."""

    def instance_key(self, task: Task, seed: int, options: Options) -> str:
        """Return a key shared only by episodes in which the same actions give the same result."""

    def lint(self, task: Task, seed: int, options: Options) -> list[Problem]:
        """Return what the task's author probably did not intend."""

    def make_env(self, task: Task, options: Options) -> "gymnasium.Env[Any, Any]":
        """Return an environment whose episodes all end, with `passed` in the last `info`.

        `reset(seed=seed, options={"task": other})` moves it on to another task.
        """

    def solve(self, task: Task, seed: int, options: Options, budget: int | None = None) -> Verdict:
        """Return the verdict on the episode that `seed` starts, within `budget` search nodes."""

    def draw(
        self,
        task: Task,
        seed: int,
        options: Options,
        actions: Sequence[Action] = (),
        verdict: Verdict | None = None,
    ) -> Drawing:
        """Return a frame for each of the `actions`, and an impossible `verdict`'s argument."""

    def features(self, task: Task, seed: int) -> dict[str, float]:
        """Return cheap measures of the task, named as plots show them: `distance (cells)`."""


@runtime_checkable
class Batched(Protocol):
    """A world with a simulator of its own. Any other gets one that loops over its environments."""

    def make_sim(self, size: int, options: Options) -> "Sim":
        """Return a simulator with this many slots."""


@runtime_checkable
class HasFamilies(Protocol):
    """A world with endless generators of graded tasks."""

    def families(self) -> Sequence[Family]:
        """Return them, the most basic first."""


@runtime_checkable
class SolvesFromStates(Protocol):
    """A world whose prover can start in the middle of an episode."""

    def solve_from(
        self,
        task: Task,
        seed: int,
        options: Options,
        actions: Sequence[Action],
        budget: int | None = None,
    ) -> Verdict:
        """Return the verdict on the state that `actions` lead to. Its solution follows them.

        After an episode's last action that is `impossible`, or `solvable` by no more actions.
        """


@runtime_checkable
class SolvesExactly(Protocol):
    """A world whose prover may be an exhaustive search, which `explain` then does not cut short."""

    def is_exact(self, options: Options) -> bool:
        """Return whether it decides nearly every state, and quickly, within its default budget."""


class Ablation(NamedTuple):
    """A task without one thing that could matter.

    Attributes:
        what: The thing, in words that follow "without": `the raft`, `running`.
        task: The task, changed if the thing was a part of it.
        options: The options, changed if the simulation enforces a restriction.
        is_expected_to_matter: Whether the task's author presumably meant it to be needed, so that
            a pass without it is a shortcut.
    """

    what: str
    task: Task
    options: Options
    is_expected_to_matter: bool = True


@runtime_checkable
class Auditable(Protocol):
    """A world that can tell an audit what may matter in a task."""

    def ablations(self, task: Task, seed: int, options: Options) -> list[Ablation]:
        """Return the task without each such thing that it has, and otherwise laid out alike."""

    def touched(
        self, task: Task, seed: int, options: Options, actions: Sequence[Action]
    ) -> list[str]:
        """Return the things that `actions` use or touch, each once and in order: `a ramp`."""

    def trivial_agents(self, task: Task, options: Options) -> Mapping[str, Callable[..., Agent]]:
        """Return the classes of its `blind` and `memoryless` agents, where they apply."""


@runtime_checkable
class Marked(Protocol):
    """A world in which an episode's total reward decides whether it passed."""

    def pass_mark(self, task: Task) -> float:
        """Return the least total reward that passes."""


@runtime_checkable
class SharesScenes(Protocol):
    """A world whose tasks often repeat one large scene, which a run then stores once."""

    def scene_text(self, task: Task) -> str | None:
        """Return the JSON value in `write(task)` in whose place `read` also takes a file's path."""


class BenchmarkTask(NamedTuple):
    name: str
    path: Path  # the file that holds most of it
    load: Callable[[], Task]


class Benchmark(NamedTuple):
    folder: Path  # no other file below it is a task
    tasks: list[BenchmarkTask]


@runtime_checkable
class ReadsBenchmarks(Protocol):
    """A world that reads another system's benchmark, in which a task is spread over files."""

    def find_benchmarks(self, path: Path) -> list[Benchmark]:
        """Return those below a folder, or the part of one that a JSON file stands for."""


class Pack(NamedTuple):
    text: str  # YAML
    arenas: list[int]  # how many of the file's numbered arenas each task takes up
    warnings: list[Problem]


@runtime_checkable
class Packable(Protocol):
    """A world whose original engine can play many tasks from one file."""

    def pack(self, tasks: Sequence[Task]) -> Pack:
        """Return a file that the engine plays in this order, one task per episode."""
