"""Runs and imports, done with a progress bar and ended with their report."""

from collections.abc import Container, Iterable, Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

from rich.progress import Progress

from tiltyard.core._errors import InputError, plural
from tiltyard.evaluation._analysis.outcomes import Outcomes, RunSummary, summarise
from tiltyard.evaluation._runs.recorded import (
    RecordedRequest,
    Recording,
    open_recorded,
    proof_jobs,
    prove,
)
from tiltyard.evaluation._runs.request import ImportRequest
from tiltyard.evaluation._runs.runner import MAX_LISTED_FAULTS, open_run
from tiltyard.evaluation._runs.study import Study
from tiltyard.evaluation._store.store import Store
from tiltyard.report._report import write_report
from tiltyard.runtime._progress import console, progress_display, resumable

MAX_LISTED = 3  # warnings, causes of errors, and refuted verdicts


class Finished(NamedTuple):
    folder: Path
    report: Path
    outcomes: Outcomes
    faults: Sequence[str] = ()  # why work was left undone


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


def record_with_progress(request: RecordedRequest, recordings: Iterable[Recording]) -> Finished:
    """Make a run of recordings, prove their tasks and write the report."""
    with (
        open_recorded(request, recordings) as store,
        progress_display(console(stderr=True)) as progress,
    ):
        return prove_and_finish(request, store, [request.agent], progress)


def prove_and_finish(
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


def shortfalls(summary: RunSummary) -> Iterator[str]:
    """Yield what keeps a run's rates from being results."""
    if unplayed := sum(agent.on_all.unplayed for agent in summary.agents):
        yield (
            f"{plural(unplayed, 'episode')} unplayed, so rates are given as ranges. "
            "Mend the cause, and repeat the command to play them."
        )
    for agent in summary.agents:
        if agent.never_acted:
            yield f"{agent.name} gave no valid action in any episode, so its rate says nothing."


def refutations(store: Store, outcomes: Outcomes) -> Iterator[str]:
    """Yield a warning for the tasks that were called impossible and yet passed."""
    if not outcomes.refuted:
        return
    refuted = {proof.task_id for proof in store.proofs() if proof.is_refuted}
    if names := [entry.name for entry in store.entries() if entry.task_id in refuted]:
        listed = ", ".join(names[:MAX_LISTED]) + (", ..." if len(names) > MAX_LISTED else "")
        yield (
            f"FAULT IN TILTYARD: an agent passed {plural(len(names), 'task')} that the prover "
            f"called impossible ({listed}). The verdict is now solvable, and other impossible "
            "verdicts are in doubt. Please report this, with the task."
        )
