"""Linting and proving tasks without playing them: a row for each task, or unreadable file."""

from collections.abc import Generator, Iterator
from contextlib import closing
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import Any, TypeAlias

from tiltyard.agents._faults import WorldError
from tiltyard.core._errors import InputError, Problem
from tiltyard.core._registry import load_world
from tiltyard.core._task import Task
from tiltyard.core._world import Options
from tiltyard.evaluation._runs.jobs import features_of, lint_and_prove
from tiltyard.evaluation._runs.request import Request
from tiltyard.runtime._database import JobStore
from tiltyard.tasks._sources import scan

_Job: TypeAlias = tuple[Path, tuple[Task, Options] | InputError]


def check_rows(request: Request) -> Generator[dict[str, Any], None, None]:
    """Yield rows in the order of the sources, with any number of workers."""
    worker = _Checker(request.seed, request.budget)
    jobs = ((str(position), job) for position, job in enumerate(_jobs(request)))
    with JobStore.draft() as kept, closing(kept.run(worker, jobs, workers=request.workers)) as rows:
        yield from (row for _, row in rows)


def _jobs(request: Request) -> Iterator[_Job]:
    options_of = cache(lambda world: load_world(world).read_options(request.env))
    for path, found in scan(request.sources, **request.selection):
        # A bad option is no file's fault, so it ends the command.
        yield path, found if isinstance(found, InputError) else (found, options_of(found.world))


@dataclass(frozen=True, slots=True)
class _Checker:
    seed: int
    budget: int | None

    def do(self, job: _Job) -> dict[str, Any]:
        path, found = job
        if isinstance(found, InputError):
            return {"path": str(path), "error": str(found)}
        try:
            return self._row(path, *found)
        except WorldError as error:
            return {"path": str(path), "error": str(Problem(str(error), path))}

    def close(self) -> None:
        """Nothing is kept between jobs."""

    def _row(self, path: Path, task: Task, options: Options) -> dict[str, Any]:
        seed = task.seed_or(self.seed)
        verdict, problems = lint_and_prove(task, seed, options, self.budget)
        solution = None if verdict.solution is None else list(verdict.solution)
        return {
            "path": str(path),
            "task": task.name,
            "world": task.world,
            "verdict": verdict.kind,
            "steps": None if solution is None else len(solution),
            "solution": solution,
            "reason": verdict.reason,
            "warnings": [str(replace(problem, path=path)) for problem in problems],
            "spare": dict(verdict.spare),
            "task_id": task.id,
            "seed": seed,
            "labels": dict(task.labels),
            "features": features_of(task, seed),
        }
