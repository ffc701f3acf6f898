"""`tiltyard import` from Python."""

import sys
import warnings
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from tiltyard.animalai._importer import open_import
from tiltyard.api._progress import Finished, prove_and_finish
from tiltyard.core._errors import plural
from tiltyard.evaluation._runs.export import episode_rows
from tiltyard.evaluation._runs.request import (
    ImportRequest,
    PathLike,
    Sources,
    as_sources,
)
from tiltyard.evaluation._store.store import Store
from tiltyard.runtime._executor import choose_workers
from tiltyard.runtime._progress import console, progress_display


def import_results(
    table: PathLike,
    output: PathLike,
    *,
    tasks: Sources = (),
    agent: str | None = None,
    order: PathLike | None = None,
    sample: int | None = None,
    split: str | None = None,
    seed: int | None = None,
    env: Mapping[str, Any] | None = None,
    labels: PathLike | None = None,
    world: str | None = None,
    prove: bool = True,
    budget: int | None = None,
    workers: int = 1,
    scheduler: str | None = None,
    progress: bool = False,
) -> list[dict[str, Any]]:
    """Add a CSV file of results to the run in `output`, or start one. Return all the run's rows.

    The arguments are the flags of `tiltyard import`. Rows that match no task are listed in a
    `UserWarning`. Input that cannot be used raises an `InputError`, and nothing is added.
    """
    request = ImportRequest(
        table=Path(table),
        folder=Path(output),
        sources=as_sources(tasks),
        agent=agent,
        order=None if order is None else Path(order),
        sample=sample,
        split=split,
        seed=seed,
        env=env or {},
        labels=None if labels is None else Path(labels),
        world=world,
        prove=bool(prove),
        budget=budget,
        workers=choose_workers(workers, scheduler),
        command=sys.orig_argv,
    )
    messages: list[str] = []
    import_with_progress(request, messages.append, quiet=not progress)
    if messages:
        warnings.warn("\n".join(messages), UserWarning, stacklevel=2)
    with Store.open(request.folder) as store:
        return list(episode_rows(store, request.folder))


def import_with_progress(
    request: ImportRequest, warn: Callable[[str], object], *, quiet: bool = False
) -> Finished:
    """Import results, prove their tasks and write the report."""
    notes = console(stderr=True, quiet=quiet)
    with progress_display(notes) as progress:
        bar = progress.add_task("Matching rows to tasks", total=None)
        with open_import(request) as done:
            for warning in done.warnings:
                warn(str(warning))
            counts = {
                "left out as listed above": done.rows - done.matched,
                "there already": done.matched - done.added,
            }
            others = "".join(f"; {count:,} {fate}" for fate, count in counts.items() if count)
            notes.print(f"Imported {done.added:,} of {plural(done.rows, 'row')}{others}.")
            progress.remove_task(bar)
            agents = done.store.about()["imports"]
            return prove_and_finish(request, done.store, agents, progress)
