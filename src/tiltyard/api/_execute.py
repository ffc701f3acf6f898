"""Carrying out a request: with a progress bar and, at the end, a report.

The public functions and the commands both call these, and differ in what they do with the result.
"""

from collections.abc import Container, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path
from typing import Any, Self

from rich.progress import Progress

from tiltyard.core._errors import InputError, first_few, plural
from tiltyard.evaluation._analysis.outcomes import Outcomes, RunSummary, summarise
from tiltyard.evaluation._explain.failures import explain_within_share
from tiltyard.evaluation._probe.probing import ProbeRequest, probe
from tiltyard.evaluation._runs import recorded
from tiltyard.evaluation._runs.recorded import RecordedRequest, Recording
from tiltyard.evaluation._runs.request import Request
from tiltyard.evaluation._runs.runner import MAX_LISTED_FAULTS, open_run
from tiltyard.evaluation._runs.study import plan
from tiltyard.evaluation._store.store import Store
from tiltyard.report._replays import rows_by_priority
from tiltyard.report._report import write_probe_page, write_report
from tiltyard.runtime._progress import console, progress_bar, progress_display, resumable

MAX_LISTED = 3  # warnings, causes of errors, and refuted verdicts


@dataclass(frozen=True)
class RunResult:
    folder: Path
    report: Path
    outcomes: Outcomes
    faults: Sequence[str]  # why work was left undone

    @cached_property
    def summary(self) -> RunSummary:
        return summarise(self.outcomes)

    def raise_faults(self) -> Self:
        if self.faults:
            rest = f"The rest of the run is stored, and its report is {self.report}"
            raise InputError(*self.faults, *self.shortfalls(), rest)
        return self

    def shortfalls(self) -> Iterator[str]:
        """Yield what keeps a run's rates from being results."""
        if unplayed := sum(agent.on_all.unplayed for agent in self.summary.agents):
            yield (
                f"{plural(unplayed, 'episode')} unplayed, so rates are given as ranges. "
                "Mend the cause, and repeat the command to play them."
            )
        for agent in self.summary.agents:
            if agent.never_acted:
                yield f"{agent.name} gave no valid action in any episode, so its rate says nothing."

    def leaks(self) -> Iterator[str]:
        """Yield a warning for each agent that is scored on tasks of its own training."""
        with Store.open(self.folder) as store:
            counts = store.about().get("could_have_trained_on", {})
        for agent, count in counts.items():
            yield (
                f"{agent} could have been trained on {plural(count, 'task')} of this run, so its "
                "rate is not a held-out result. Score it on the split that it did not train on, "
                "usually --split test."
            )

    def refutations(self) -> Iterator[str]:
        """Yield a warning for the tasks that were called impossible and yet passed."""
        if not self.outcomes.refuted:
            return
        with Store.open(self.folder) as store:
            refuted = {proof.task_id for proof in store.proofs() if proof.is_refuted}
            names = [entry.name for entry in store.entries() if entry.task_id in refuted]
        if names:
            listed = first_few(names, MAX_LISTED)
            yield (
                f"FAULT IN TILTYARD: an agent passed {plural(len(names), 'task')} that the prover "
                f"called impossible ({listed}). The verdict is now solvable, and other impossible "
                "verdicts are in doubt. Please report this, with the task."
            )


def execute_run(request: Request, *, quiet: bool = False) -> RunResult:
    study, notes = plan(request), console(stderr=True, quiet=quiet)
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
            return _report(study.folder, run.store, run.faults, progress)


def execute_probe(request: ProbeRequest, *, quiet: bool = False) -> tuple[dict[str, Any], Path]:
    """Return the probe's findings and its page."""
    notes = console(stderr=True, quiet=quiet)
    with resumable(notes), progress_bar("Probing", request.budget, quiet=quiet) as advance:
        findings = probe(request, advance)
    return findings, write_probe_page(request.output)


def record_run(
    request: RecordedRequest, recordings: Iterable[Recording], *, quiet: bool = False
) -> RunResult:
    """Make a run of episodes that were played before."""
    with (
        recorded.open_recorded(request, recordings) as store,
        progress_display(console(stderr=True, quiet=quiet)) as progress,
    ):
        return prove_and_report(request, request.folder, store, [request.agent], progress)


def prove_and_report(
    request: Request | RecordedRequest,
    folder: Path,
    store: Store,
    agents: Container[str],
    progress: Progress,
) -> RunResult:
    """Finish a run that was given these agents' episodes."""
    bar = progress.add_task("Proving the tasks", total=None)
    jobs = recorded.proof_jobs(store, agents)
    progress.update(bar, total=len(jobs))
    with resumable(progress.console):
        advance = partial(progress.advance, bar)
        faults = recorded.prove(store, jobs, advance, proves=request.prove, workers=request.workers)
    progress.remove_task(bar)
    return _report(folder, store, faults[:MAX_LISTED_FAULTS], progress).raise_faults()


def _report(folder: Path, store: Store, faults: list[str], progress: Progress) -> RunResult:
    bar, outcomes = progress.add_task("Explaining failures", total=None), Outcomes.read(store)
    # Only once it is whole, or the explained episodes would depend on where it had stopped.
    if not faults and store.about()["settings"]["prove"]:
        with resumable(progress.console):
            explain_within_share(store, outcomes, rows_by_priority(store, outcomes))
    progress.update(bar, description="Writing the report")
    return RunResult(folder, write_report(folder, outcomes=outcomes), outcomes, faults)
