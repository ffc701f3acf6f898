"""The commands `run`, `diff`, `check` and `import` from Python, and the tasks that they work on."""

import sys
import warnings
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from tiltyard.api._progress import raising_faults, refutations, run_with_progress, shortfalls
from tiltyard.core._task import Task
from tiltyard.evaluation._analysis.diff import diff_rows
from tiltyard.evaluation._analysis.outcomes import summarise
from tiltyard.evaluation._runs.check import check_rows
from tiltyard.evaluation._runs.export import episode_rows
from tiltyard.evaluation._runs.request import (
    CheckRequest,
    PathLike,
    RunRequest,
    Sources,
    as_sources,
    given_workers,
)
from tiltyard.evaluation._runs.study_file import plan
from tiltyard.evaluation._store.kinds import Kind, find_folder
from tiltyard.evaluation._store.store import Store
from tiltyard.runtime._executor import choose_workers
from tiltyard.tasks._sources import expand


def run(
    sources: Sources,
    agents: Any = None,
    output: PathLike | None = None,
    *,
    sample: int | None = None,
    split: str | None = None,
    episodes: int | None = None,
    seed: int | None = None,
    env: Mapping[str, Any] | None = None,
    labels: PathLike | None = None,
    world: str | None = None,
    prove: bool | None = None,
    budget: int | None = None,
    workers: int | None = None,
    scheduler: str | None = None,
    timeout: float | None = None,
    retry_errors: bool = False,
    skip_bad: bool = False,
    progress: bool = False,
) -> list[dict[str, Any]]:
    """Expand, prove, play and report into the folder `output`. Return a row for each episode.

    `sources` are templates, task files, folders or Tasks. `agents` is one agent, a list, or a
    mapping from names to agents; each is what `--agent` takes, or a class, function or object. The
    other arguments are the flags of `tiltyard run`. Repeating a call resumes it. Input that cannot
    be used raises an `InputError` before anything is written.

    The one source may be a study, which needs no `agents` or `output`. Arguments that are given
    override its settings, and `agents` add to its own.
    """
    request = RunRequest(
        sources=as_sources(sources),
        agents=agents,
        folder=None if output is None else Path(output),
        sample=sample,
        split=split,
        episodes=episodes,
        seed=seed,
        env=env or {},
        labels=None if labels is None else Path(labels),
        world=world,
        prove=None if prove is None else bool(prove),
        budget=budget,
        workers=given_workers(workers, scheduler),
        timeout_s=timeout,
        retry_errors=retry_errors,
        skip_bad=skip_bad,
        command=sys.orig_argv,
    )
    done = raising_faults(run_with_progress(plan(request), quiet=not progress))
    with Store.open(done.folder) as store:
        for message in (*refutations(store, done.outcomes), *shortfalls(summarise(done.outcomes))):
            warnings.warn(message, RuntimeWarning, stacklevel=2)
        return list(episode_rows(store, done.folder))


def diff(
    before: PathLike, after: PathLike, *, agents: str | Iterable[str] = ()
) -> list[dict[str, Any]]:
    """Compare two runs' folders. Return the rows of `tiltyard diff --json`.

    `agents` are written `A` or `A=B`, as for `--agent`. Runs with nothing in common raise an
    `InputError`.
    """
    old, new = (find_folder(Path(given), Kind.RUN)[0] for given in (before, after))
    return diff_rows(old, new, [agents] if isinstance(agents, str) else [*agents])


def check(
    sources: Sources,
    *,
    sample: int | None = None,
    split: str | None = None,
    seed: int = 0,
    env: Mapping[str, Any] | None = None,
    world: str | None = None,
    budget: int | None = None,
    workers: int = 1,
    scheduler: str | None = None,
) -> list[dict[str, Any]]:
    """Lint and prove tasks. Return the rows of `tiltyard check --json`.

    A file that cannot be read gives a row with `path` and `error`.
    """
    request = CheckRequest(
        sources=as_sources(sources),
        sample=sample,
        split=split,
        seed=seed,
        env=env or {},
        world=world,
        budget=budget,
        workers=choose_workers(workers, scheduler),
    )
    return list(check_rows(request))


def load_tasks(
    sources: Sources,
    *,
    sample: int | None = None,
    split: str | None = None,
    seed: int = 0,
    world: str | None = None,
) -> list[Task]:
    """Return the tasks that `check` and `run` take from these sources, in order and by name.

    The `solution` of a row of `check` passes after `reset(seed=seed, options={"task": task})`.
    Files that cannot be read raise one `InputError` together.
    """
    given = CheckRequest(sources=as_sources(sources), sample=sample, seed=seed, world=world)
    found = expand(
        given.sources, world=given.world, sample=given.sample, seed=given.seed, split=split
    )
    return [task for _, task in found]
