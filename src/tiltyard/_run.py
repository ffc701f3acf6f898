"""`tiltyard.run` and `tiltyard.check`: the commands of those names, from Python."""

import sys
import warnings
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from tiltyard.cli._progress import refutations, run_with_progress
from tiltyard.cli._run import DEFAULT_TIMEOUT_S
from tiltyard.core._store import Store
from tiltyard.evaluation._check import check_rows
from tiltyard.evaluation._export import episode_rows
from tiltyard.evaluation._request import CheckRequest, PathLike, RunRequest, as_paths


def run(
    sources: PathLike | Iterable[PathLike],
    agents: Any,
    output: PathLike,
    *,
    sample: int | None = None,
    episodes: int = 1,
    seed: int = 0,
    env: Mapping[str, Any] | None = None,
    labels: PathLike | None = None,
    world: str | None = None,
    prove: bool = True,
    budget: int | None = None,
    workers: int = 1,
    timeout: float = DEFAULT_TIMEOUT_S,
    progress: bool = False,
) -> list[dict[str, Any]]:
    """Expand, prove, play and report into the folder `output`. Return a row for each episode.

    `sources` are templates, task files or folders. `agents` is one agent, a list, or a mapping
    from names to agents; each is what `--agent` takes, or a class, function or object. The other
    arguments are the flags of `tiltyard run`. Repeating a call resumes it. Input that cannot be
    used raises an `InputError` before anything is written.
    """
    request = RunRequest(
        sources=as_paths(sources),
        agents=agents,
        folder=Path(output),
        sample=sample,
        episodes=episodes,
        seed=seed,
        env=env or {},
        labels=None if labels is None else Path(labels),
        world=world,
        prove=bool(prove),
        budget=budget,
        workers=workers,
        timeout_s=timeout,
        command=sys.orig_argv,
    )
    run_with_progress(request, quiet=not progress)
    with Store.open(request.folder) as store:
        for message in refutations(store):
            warnings.warn(message, RuntimeWarning, stacklevel=2)
        return list(episode_rows(store, request.folder))


def check(
    sources: PathLike | Iterable[PathLike],
    *,
    sample: int | None = None,
    seed: int = 0,
    env: Mapping[str, Any] | None = None,
    world: str | None = None,
    budget: int | None = None,
    workers: int = 1,
) -> list[dict[str, Any]]:
    """Lint and prove tasks. Return the rows of `tiltyard check --json`.

    A file that cannot be read gives a row with `path` and `error`.
    """
    request = CheckRequest(
        sources=as_paths(sources),
        sample=sample,
        seed=seed,
        env=env or {},
        world=world,
        budget=budget,
        workers=workers,
    )
    return list(check_rows(request))
