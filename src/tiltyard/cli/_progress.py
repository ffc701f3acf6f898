"""A run as it looks in a terminal: a progress bar, then a short table."""

from collections import Counter, defaultdict
from collections.abc import Callable, Container, Iterable, Iterator
from functools import partial
from pathlib import Path

from rich.progress import Progress

from tiltyard.cli._console import console, plural, print_table, progress_display
from tiltyard.core._errors import InputError
from tiltyard.core._store import Store
from tiltyard.evaluation._analysis.statistics import Rate, Summary, summarise
from tiltyard.evaluation._imports.importer import open_import
from tiltyard.evaluation._imports.recorded import RecordedRequest, Recording, open_recorded
from tiltyard.evaluation._runs.proving import proof_jobs, prove
from tiltyard.evaluation._runs.request import ImportRequest, RunRequest
from tiltyard.evaluation._runs.runner import MAX_LISTED_FAULTS, open_run
from tiltyard.evaluation._runs.study import Study
from tiltyard.evaluation._runs.study_file import plan
from tiltyard.report._report import write_report

MAX_LISTED = 3  # warnings, causes of errors, and refuted verdicts


def run_and_show(request: RunRequest, *, stderr: bool = False) -> Path:
    """Do a run with a progress bar, print its table and its report's path, return its folder."""
    study = plan(request)
    show(study.folder, run_with_progress(study), stderr=stderr)
    return study.folder


def show(folder: Path, report: Path, *, stderr: bool = False) -> None:
    out, notes = console(stderr=stderr), console(stderr=True)
    with Store.open(folder) as store:
        summary = summarise(store)
        is_proved = store.about()["settings"]["prove"]
        _print_rates(summary, is_proved=is_proved, stderr=stderr)
        counts = ", ".join(f"{n:,} {kind}" for kind, n in summary.verdicts.items() if n)
        tasks, episodes = plural(store.count_entries(), "task"), plural(summary.episodes, "episode")
        out.print(f"{tasks} ({counts}), {episodes}.")
        out.print(f"Report: {report}")
        for message in (*_warnings(store), *_errors(store)):
            notes.print(message, style="yellow")
        for message in refutations(store):
            notes.print(message, style="bold red")


def run_with_progress(study: Study, *, quiet: bool = False) -> Path:
    """Do a run, write its report and return that file's path."""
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
            try:
                run.play(lambda episode: progress.advance(bar))
            except KeyboardInterrupt:
                stored = f"{run.store.count_episodes():,} of {plural(total, 'episode')} are stored"
                notes.print(f"{stored}. Repeat the command to resume.")
                raise
            progress.remove_task(bar)
            return _finish(study.folder, run.faults, progress)


def import_with_progress(
    request: ImportRequest, warn: Callable[[str], object], *, quiet: bool = False
) -> Path:
    """Import results, prove their tasks, write the report and return that file's path."""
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


def record_with_progress(request: RecordedRequest, recordings: Iterable[Recording]) -> Path:
    """Make a run of recordings, prove their tasks, write the report and return its path."""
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
) -> Path:
    bar = progress.add_task("Judging the tasks", total=None)
    jobs = proof_jobs(store, agents)
    progress.update(bar, total=len(jobs))
    try:
        advance = partial(progress.advance, bar)
        faults = prove(store, jobs, advance, proves=request.prove, workers=request.workers)
    except KeyboardInterrupt:
        progress.console.print("The rows are stored. Repeat the command to finish their proofs.")
        raise
    progress.remove_task(bar)
    return _finish(request.folder, faults[:MAX_LISTED_FAULTS], progress)


def _finish(folder: Path, faults: list[str], progress: Progress) -> Path:
    progress.add_task("Writing the report", total=None)
    report = write_report(folder)
    if faults:
        raise InputError(*faults, f"The rest of the run is stored, and its report is {report}")
    return report


def refutations(store: Store) -> Iterator[str]:
    """Yield a warning for the tasks that were called impossible and yet passed."""
    refuted = {proof.task_id for proof in store.proofs() if proof.is_refuted}
    if names := [entry.name for entry in store.entries() if entry.task_id in refuted]:
        listed = ", ".join(names[:MAX_LISTED]) + (", ..." if len(names) > MAX_LISTED else "")
        yield (
            f"FAULT IN TILTYARD: an agent passed {plural(len(names), 'task')} that the prover "
            f"called impossible ({listed}). The verdict is now solvable, and other impossible "
            "verdicts are in doubt. Please report this, with the task."
        )


def _print_rates(summary: Summary, *, is_proved: bool, stderr: bool) -> None:
    # Without the prover, only tasks that an agent passed are known to be solvable.
    headings = ["Agent", *["On solvable tasks"] * is_proved, "On all tasks", "Errors"]
    rows = []
    for agent in summary.agents:
        rates = [agent.on_solvable] * is_proved + [agent.on_all]
        rows.append([agent.name, *map(_spell_rate, rates), f"{agent.errors:,}"])
    print_table(headings, rows, caption="Pass rates, with 95% intervals", stderr=stderr)


def _spell_rate(rate: Rate | None) -> str:
    return "-" if rate is None else f"{rate.value:.1%} ({rate.low:.0%} to {rate.high:.0%})"


def _warnings(store: Store) -> Iterator[str]:
    """Yield the commonest lint warnings, since a typo can change an experiment unnoticed."""
    tasks: dict[str, set[str]] = defaultdict(set)
    for proof in store.proofs():
        for warning in proof.warnings:
            tasks[warning].add(proof.task_id)
    for warning in sorted(tasks, key=lambda warning: -len(tasks[warning]))[:MAX_LISTED]:
        first, more = store.task(min(tasks[warning])).name, len(tasks[warning]) - 1
        yield f"Warning in {first}{f' and {more:,} more' if more else ''}, {warning}"
    if len(tasks) > MAX_LISTED:
        yield f"The report lists {plural(len(tasks) - MAX_LISTED, 'more warning')}."


def _errors(store: Store) -> Iterator[str]:
    episodes = store.episodes(with_actions=False)
    causes = Counter((episode.agent, episode.error) for episode in episodes if episode.error)
    for (agent, error), count in causes.most_common(MAX_LISTED):
        yield f"{agent}, {plural(count, 'episode')}: {error}"
    if len(causes) > MAX_LISTED:
        yield f"The export and the report list {plural(len(causes) - MAX_LISTED, 'more cause')}."
