"""A run with every setting settled. A plain run is a study of one suite, which has no name."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, NamedTuple

from tiltyard.core._errors import InputError, Problem
from tiltyard.core._task import Task
from tiltyard.core._world import Options
from tiltyard.runtime._executor import Workers

SUITE_LABEL = "suite"


class Place(NamedTuple):
    """Where in a study something was written. What a flag gave has no place."""

    path: Path | None = None
    line: int | None = None


NOWHERE = Place()


@dataclass(frozen=True, slots=True)
class Env:
    """Options as they were written in one place. They win over those of earlier places."""

    values: Options = field(default_factory=dict)
    places: Mapping[str, Place] = field(default_factory=dict)


@dataclass(frozen=True, slots=True, kw_only=True)
class Suite:
    name: str
    sources: Sequence[Path | Task]
    world: str | None
    sample: int | None
    split: str | None
    episodes: int  # for each of the study's seeds
    env: Sequence[Env]
    label_table: Path | None = None
    labels: Mapping[str, str] = field(default_factory=dict)
    place: Place = NOWHERE


@dataclass(frozen=True, slots=True, kw_only=True)
class Entrant:
    """An agent, and where it plays. None means everywhere."""

    name: str
    agent: Any  # as `--agent` takes it, or an object
    base: Path | None = None  # the folder in which its file is looked for
    worlds: Sequence[str] | None = None
    suites: Sequence[str] | None = None
    env: Env = field(default_factory=Env)
    place: Place = NOWHERE

    def plays(self, suite: str, world: str) -> bool:
        in_suite = self.suites is None or suite in self.suites
        return in_suite and (self.worlds is None or world in self.worlds)


@dataclass(frozen=True, slots=True, kw_only=True)
class Study:
    path: Path | None  # None for a plain run
    suites: Sequence[Suite]
    agents: Sequence[Entrant]
    seeds: Sequence[int]  # the first also draws the samples
    labels: Path | None
    prove: bool
    budget: int | None
    timeout_s: float
    retry_errors: bool
    skip_bad: bool
    folder: Path
    workers: Workers
    command: Sequence[str]
    problems: Sequence[Problem] = ()  # found so far, and kept to be told with the rest

    def in_order(self, problems: Iterable[Problem]) -> list[Problem]:
        """Return each problem once: the study's own by line, then those of other files."""

        def rank(problem: Problem) -> tuple[bool, int]:
            is_own = self.path is not None and problem.path == self.path
            return not is_own, (problem.line or 0) if is_own else 0

        return sorted(dict.fromkeys(problems), key=rank)


@contextmanager
def collecting(problems: list[Problem], place: Place = NOWHERE, fix: str = "") -> Iterator[None]:
    """Note an InputError and go on. What has no line of its own gets that of `place`."""
    try:
        yield
    except InputError as error:
        for problem in error.problems:
            if place.path is not None and problem.line is None:
                problem = Problem(str(problem), *place)
            if fix:
                stop = "" if problem.message.endswith((".", "?")) else "."
                problem = replace(problem, message=f"{problem.message}{stop} {fix}")
            problems.append(problem)
