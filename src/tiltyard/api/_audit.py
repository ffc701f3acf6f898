"""Finding the tasks that do not test what they seem to: `audit`."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from tiltyard.core._errors import plural
from tiltyard.evaluation._audit.auditing import open_audit
from tiltyard.evaluation._audit.findings import Row
from tiltyard.evaluation._runs.request import PathLike, Request, Sources
from tiltyard.report._audit import write_audit_page
from tiltyard.runtime._progress import console, progress_display, resumable


def audit(
    sources: Sources,
    output: PathLike | None = None,
    *,
    sample: int | None = None,
    split: str | None = None,
    difficulty: int | str | Sequence[int] | None = None,
    seed: int = 0,
    env: Mapping[str, Any] | None = None,
    labels: PathLike | None = None,
    by: str | None = None,
    world: str | None = None,
    budget: int | None = None,
    workers: int = 1,
    scheduler: str | None = None,
    progress: bool = False,
) -> list[dict[str, Any]]:
    """Play trivial agents on tasks, prove each without what could matter, and find duplicates.

    Args:
        sources, sample, split, difficulty, seed, env, world, budget, workers, scheduler: As in
            `check`.
        output: A folder for the page. Repeating a call with it resumes the audit.
        labels: A CSV file of more labels, whose first column names tasks.
        by: The label by which the page counts findings.
        progress: Show a progress bar on stderr.

    Returns:
        A row for each task, as from `tiltyard audit --json`. A file that cannot be read, or a task
        that cannot be played, gives a row with only `path` and `error`.

    Raises:
        InputError: For a bad argument or option, or if no task can be read.
    """
    return execute_audit(Request.read(locals()), by, quiet=not progress)[0]


def execute_audit(
    request: Request, by: str | None, *, quiet: bool = False
) -> tuple[list[Row], Path | None]:
    """Return the rows, and the page if the request has a folder."""
    notes = console(stderr=True, quiet=quiet)
    with progress_display(notes) as progress:
        bar = progress.add_task("Loading tasks", total=None)
        with open_audit(request, by) as work:
            total = len(work.jobs)
            if done := total - len(work.missing()):
                notes.print(f"Resuming: {done:,} of {plural(total, 'task')} are stored.")
            progress.update(bar, description="Auditing", completed=done, total=total)
            with resumable(notes if request.output else console(quiet=True)):
                work.run(lambda: progress.advance(bar))
            progress.update(bar, description="Writing the page")
            rows = [row for row, _ in work.store.rows()]
            return rows, write_audit_page(request.output) if request.output else None
