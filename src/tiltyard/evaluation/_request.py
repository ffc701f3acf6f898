"""What a user asks of `check`, `run` or `import`, checked alike for the shell and Python."""

import math
import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from numbers import Integral, Real
from pathlib import Path
from typing import Any, TypeAlias

from tiltyard.core._errors import InputError
from tiltyard.core._executor import Workers
from tiltyard.core._registry import load_world
from tiltyard.core._world import Options

PathLike: TypeAlias = str | os.PathLike[str]


@dataclass(kw_only=True)
class CheckRequest:
    sources: Sequence[Path]
    world: str | None = None
    sample: int | None = None
    seed: int = 0
    env: Options = field(default_factory=dict)
    budget: int | None = None
    workers: Workers = 1

    def __post_init__(self) -> None:
        if not self.sources:
            raise InputError("no source was given. Name a template, a task file or a folder.")
        self.world = None if self.world is None else load_world(self.world).name
        self.sample = None if self.sample is None else _whole("sample", self.sample, 1)
        self.budget = None if self.budget is None else _whole("budget", self.budget, 1)
        self.seed = _whole("seed", self.seed, 0)


@dataclass(kw_only=True)
class RunRequest(CheckRequest):
    agents: Any  # one, a list, or a mapping from names
    folder: Path
    episodes: int = 1
    labels: Path | None = None
    prove: bool = True
    timeout_s: float
    command: Sequence[str] = ()

    def __post_init__(self) -> None:
        super().__post_init__()
        self.episodes = _whole("episodes", self.episodes, 1)
        if not isinstance(self.timeout_s, Real) or not 0 < self.timeout_s <= math.inf:
            raise InputError(f"timeout is {self.timeout_s!r}. Give a number of seconds above 0.")


@dataclass(kw_only=True)
class ImportRequest:
    """A setting that is None is taken from the run, if there is one already."""

    table: Path
    folder: Path
    sources: Sequence[Path] = ()
    agent: str | None = None
    order: Path | None = None
    labels: Path | None = None
    world: str | None = None
    sample: int | None = None
    seed: int | None = None
    budget: int | None = None
    env: Options = field(default_factory=dict)
    prove: bool = True
    workers: Workers = 1
    command: Sequence[str] = ()

    def __post_init__(self) -> None:
        self.agent = None if self.agent is None else str(self.agent).strip()
        self.sample = None if self.sample is None else _whole("sample", self.sample, 1)
        self.budget = None if self.budget is None else _whole("budget", self.budget, 1)
        self.seed = None if self.seed is None else _whole("seed", self.seed, 0)

    @property
    def settings(self) -> dict[str, int]:
        """Those of a run's settings that were given."""
        given = {"seed": self.seed, "sample": self.sample, "budget": self.budget}
        return {name: value for name, value in given.items() if value is not None}


def as_paths(given: PathLike | Iterable[PathLike]) -> list[Path]:
    return [Path(path) for path in ([given] if isinstance(given, str | os.PathLike) else given)]


def _whole(name: str, value: Any, lowest: int) -> int:
    if not isinstance(value, Integral) or int(value) < lowest:
        raise InputError(f"{name} is {value!r}. Give a whole number, {lowest} or more.")
    return int(value)
