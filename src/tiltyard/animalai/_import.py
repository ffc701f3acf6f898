"""`tiltyard import` from Python."""

import warnings
from collections.abc import Callable, Mapping
from typing import Any

from tiltyard.animalai._importer import ImportRequest, open_import
from tiltyard.api._execute import RunResult, prove_and_report
from tiltyard.api._results import export
from tiltyard.core._errors import plural
from tiltyard.evaluation._runs.request import (
    PathLike,
    Sources,
)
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
    """Add results that were measured elsewhere to a run, or start one, as `tiltyard import` does.

    Args:
        table: A CSV file with a row for each episode, or Unity's log of steps. Rows that match no
            task are listed in a `UserWarning`.
        output: The run's folder. An existing run keeps its tasks, seed and budget.
        tasks: The sources that were played, in place of the run's tasks.
        agent: Who played, for rows that name no agent.
        order: The `.order.csv` file from `pack`, for rows that have numbers in place of names.
        sample, split, seed, env, labels, world, prove, budget, workers, scheduler, progress: As
            in `run`.

    Returns:
        A row for each of the run's episodes, as from `export`.

    Raises:
        InputError: For bad input. Nothing is added then.
    """
    request = ImportRequest.read(locals())
    messages: list[str] = []
    execute_import(request, messages.append, quiet=not progress)
    if messages:
        warnings.warn("\n".join(messages), UserWarning, stacklevel=2)
    return export(output)


def execute_import(
    request: ImportRequest, warn: Callable[[str], object], *, quiet: bool = False
) -> RunResult:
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
            return prove_and_report(request, request.output, done.store, agents, progress)
