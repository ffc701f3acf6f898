"""Runs and imports, done with a progress bar and ended with their report."""

from collections.abc import Callable, Container, Iterable
from functools import partial
from pathlib import Path

from rich.progress import Progress

from tiltyard.cli._console import console, plural, progress_display, resumable
from tiltyard.cli._summary import Finished, shortfalls
from tiltyard.core._errors import InputError
from tiltyard.core._store import Store
from tiltyard.evaluation._analysis.outcomes import Outcomes, summarise
from tiltyard.evaluation._imports.importer import open_import
from tiltyard.evaluation._imports.recorded import RecordedRequest, Recording, open_recorded
from tiltyard.evaluation._runs.proving import proof_jobs, prove
from tiltyard.evaluation._runs.request import ImportRequest
from tiltyard.evaluation._runs.runner import MAX_LISTED_FAULTS, open_run
from tiltyard.evaluation._runs.study import Study
from tiltyard.report._report import write_report


def run_with_progress(study: Study, *, quiet: bool = False) -> Finished:
    """Do a run and write its report."""
    notes = console(stderr=True, quiet=quiet)
    with progress_display(notes) as progress:
        bar = progress.add_task("Loading tasks and agents", total=None)
        with open_run(study) as run:
            done, total = run.store.count_episodes(), run.store.count_planned()
            if done:
                notes.print(f"Resuming: {done:,} of {plural(total, 'episode')} are stored.")
            elif progress.disable:
                notes.print(f"Playing {plural(total, 'episode')}.")
            progress.update(bar, description="Proving and playing", completed=done, total=total)
            with resumable(notes, run.store.count_episodes, plural(total, "episode")):
                run.play(lambda episode: progress.advance(bar))
            progress.remove_task(bar)
            return _finish(study.folder, run.faults, progress)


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
            return _prove_and_finish(request, done.store, agents, progress)


def record_with_progress(request: RecordedRequest, recordings: Iterable[Recording]) -> Finished:
    """Make a run of recordings, prove their tasks and write the report."""
    with (
        open_recorded(request, recordings) as store,
        progress_display(console(stderr=True)) as progress,
    ):
        return _prove_and_finish(request, store, [request.agent], progress)


def _prove_and_finish(
    request: ImportRequest | RecordedRequest,
    store: Store,
    agents: Container[str],
    progress: Progress,
) -> Finished:
    bar = progress.add_task("Judging the tasks", total=None)
    jobs = proof_jobs(store, agents)
    progress.update(bar, total=len(jobs))
    with resumable(progress.console):
        advance = partial(progress.advance, bar)
        faults = prove(store, jobs, advance, proves=request.prove, workers=request.workers)
    progress.remove_task(bar)
    return raising_faults(_finish(request.folder, faults[:MAX_LISTED_FAULTS], progress))


def _finish(folder: Path, faults: list[str], progress: Progress) -> Finished:
    progress.add_task("Writing the report", total=None)
    with Store.open(folder) as store:
        outcomes = Outcomes.read(store)
    return Finished(folder, write_report(folder, outcomes=outcomes), outcomes, faults)


def raising_faults(run: Finished) -> Finished:
    if run.faults:
        rest = f"The rest of the run is stored, and its report is {run.report}"
        raise InputError(*run.faults, *shortfalls(summarise(run.outcomes)), rest)
    return run
