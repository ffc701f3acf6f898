"""What a user asks of `check`, `run` or `import`, checked alike for the shell and Python."""

import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TypeAlias, cast

from tiltyard.core._errors import InputError
from tiltyard.core._options import seconds, whole
from tiltyard.core._registry import load_world
from tiltyard.core._task import Task
from tiltyard.core._world import Options
from tiltyard.runtime._executor import Workers, choose_workers

PathLike: TypeAlias = str | os.PathLike[str]
Sources: TypeAlias = PathLike | Task | Iterable[PathLike | Task]


@dataclass(kw_only=True)
class CheckRequest:
    sources: Sequence[Path | Task]
    world: str | None = None
    sample: int | None = None
    split: str | None = None
    seed: int = 0
    env: Options = field(default_factory=dict)
    budget: int | None = None
    workers: Workers = 1

    def __post_init__(self) -> None:
        if not self.sources:
            raise InputError("no source was given. Name a template, a task file or a folder.")
        self.world = None if self.world is None else load_world(self.world).name
        self.sample = None if self.sample is None else whole("sample", self.sample, 1)
        self.budget = None if self.budget is None else whole("budget", self.budget, 1)
        self.seed = whole("seed", self.seed, 0)


@dataclass(kw_only=True)
class RunRequest:
    """A setting that is None is taken from the study, if the source is one, or has its default."""

    sources: Sequence[Path | Task]
    agents: Any = None  # one, a list, or a mapping from names
    folder: Path | None = None
    world: str | None = None
    sample: int | None = None
    split: str | None = None
    episodes: int | None = None
    seed: int | None = None
    env: Options = field(default_factory=dict)
    labels: Path | None = None
    prove: bool | None = None
    budget: int | None = None
    timeout_s: float | None = None
    retry_errors: bool = False
    skip_bad: bool = False
    workers: Workers | None = None
    command: Sequence[str] = ()

    def __post_init__(self) -> None:
        if not self.sources:
            raise InputError("no source was given. Name a template, task file, folder or study.")
        self.world = None if self.world is None else load_world(self.world).name
        for name, lowest in (("sample", 1), ("episodes", 1), ("seed", 0), ("budget", 1)):
            if getattr(self, name) is not None:
                setattr(self, name, whole(name, getattr(self, name), lowest))
        self.timeout_s = None if self.timeout_s is None else seconds("timeout", self.timeout_s)


@dataclass(kw_only=True)
class ImportRequest:
    """A setting that is None is taken from the run, if there is one already."""

    table: Path
    folder: Path
    sources: Sequence[Path | Task] = ()
    agent: str | None = None
    order: Path | None = None
    labels: Path | None = None
    world: str | None = None
    sample: int | None = None
    split: str | None = None
    seed: int | None = None
    budget: int | None = None
    env: Options = field(default_factory=dict)
    prove: bool = True
    workers: Workers = 1
    command: Sequence[str] = ()

    def __post_init__(self) -> None:
        self.agent = None if self.agent is None else str(self.agent).strip()
        self.sample = None if self.sample is None else whole("sample", self.sample, 1)
        self.budget = None if self.budget is None else whole("budget", self.budget, 1)
        self.seed = None if self.seed is None else whole("seed", self.seed, 0)

    @property
    def settings(self) -> dict[str, Any]:
        """Those of a run's settings that were given."""
        given = {
            "seed": self.seed,
            "sample": self.sample,
            "split": self.split,
            "budget": self.budget,
        }
        return {name: value for name, value in given.items() if value is not None}


def as_sources(given: Sources) -> list[Path | Task]:
    is_several = isinstance(given, Iterable) and not isinstance(given, str | bytes | Mapping)
    sources: list[Any] = [*cast(Iterable[Any], given)] if is_several else [given]
    for source in sources:
        if not isinstance(source, Task | str | os.PathLike):
            raise InputError(f"{source!r:.80} is not a source. Give a Task, a path or a list.")
    return [source if isinstance(source, Task) else Path(source) for source in sources]


def given_workers(workers: int | None, scheduler: str | None) -> Workers | None:
    if workers is None and scheduler is None:
        return None
    return choose_workers(1 if workers is None else workers, scheduler)
