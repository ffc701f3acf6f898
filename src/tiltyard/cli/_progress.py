"""A run as it looks in a terminal: a progress bar, then a short table."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from pathlib import Path

from rich import box
from rich.console import Console
from rich.progress import (
    BarColumn,
    Progress,
    TaskProgressColumn,
    TimeElapsedColumn,
    TimeRemainingColumn,
)
from rich.table import Table
from rich.text import Text

from tiltyard.cli._check import plural
from tiltyard.core._errors import InputError
from tiltyard.core._store import Store
from tiltyard.evaluation._importer import open_import
from tiltyard.evaluation._request import ImportRequest, RunRequest
from tiltyard.evaluation._runner import MAX_LISTED_FAULTS, open_run
from tiltyard.evaluation._statistics import Rate, Summary, summarise
from tiltyard.report._report import write_report

MAX_LISTED = 3  # warnings, causes of errors, and refuted verdicts


def run_and_show(request: RunRequest, *, stderr: bool = False) -> None:
    """Do a run with a progress bar, then print its table and the path of its report."""
    show(request.folder, run_with_progress(request), stderr=stderr)


def show(folder: Path, report: Path, *, stderr: bool = False) -> None:
    console, notes = _console(stderr=stderr), _console(stderr=True)
    with Store.open(folder) as store:
        summary = summarise(store)
        is_proved = store.about()["settings"]["prove"]
        console.print(_table(summary, is_proved=is_proved), soft_wrap=False)
        counts = ", ".join(f"{n:,} {kind}" for kind, n in summary.verdicts.items() if n)
        tasks, episodes = plural(store.count_entries(), "task"), plural(summary.episodes, "episode")
        console.print(f"{tasks} ({counts}), {episodes}.")
        console.print(f"Report: {report}")
        for message in (*_warnings(store), *_errors(store)):
            notes.print(message, style="yellow")
        for message in refutations(store):
            notes.print(message, style="bold red")


def run_with_progress(request: RunRequest, *, quiet: bool = False) -> Path:
    """Do a run, write its report and return that file's path."""
    console = _console(stderr=True, quiet=quiet)
    with _progress(console) as progress:
        bar = progress.add_task("Loading tasks and agents", total=None)
        with open_run(request) as run:
            done, total = run.store.count_episodes(), run.store.count_planned()
            if done:
                console.print(f"Resuming: {done:,} of {plural(total, 'episode')} are stored.")
            elif progress.disable:
                console.print(f"Playing {plural(total, 'episode')}.")
            progress.update(bar, description="Proving and playing", completed=done, total=total)
            try:
                run.play(lambda episode: progress.advance(bar))
            except KeyboardInterrupt:
                stored = f"{run.store.count_episodes():,} of {plural(total, 'episode')} are stored"
                console.print(f"{stored}. Repeat the command to resume.")
                raise
            progress.remove_task(bar)
            return _finish(request.folder, run.faults, progress)


def import_with_progress(
    request: ImportRequest, warn: Callable[[str], object], *, quiet: bool = False
) -> Path:
    """Import results, prove their tasks, write the report and return that file's path."""
    console = _console(stderr=True, quiet=quiet)
    with _progress(console) as progress:
        bar = progress.add_task("Matching rows to tasks", total=None)
        with open_import(request) as done:
            for warning in done.warnings:
                warn(str(warning))
            counts = {
                "left out as listed above": done.rows - done.matched,
                "there already": done.matched - done.added,
            }
            others = "".join(f"; {count:,} {fate}" for fate, count in counts.items() if count)
            console.print(f"Imported {done.added:,} of {plural(done.rows, 'row')}{others}.")
            jobs = done.proof_jobs()
            progress.update(bar, description="Judging the tasks", total=len(jobs))
            try:
                faults = done.prove(jobs, lambda: progress.advance(bar))
            except KeyboardInterrupt:
                console.print("The rows are stored. Repeat the command to finish their proofs.")
                raise
            progress.remove_task(bar)
            return _finish(request.folder, faults[:MAX_LISTED_FAULTS], progress)


def _finish(folder: Path, faults: list[str], progress: Progress) -> Path:
    progress.add_task("Writing the report", total=None)
    report = write_report(folder)
    if faults:
        raise InputError(*faults, f"The rest of the run is stored, and its report is {report}")
    return report


def _progress(console: Console) -> Progress:
    return Progress(
        "{task.description}",
        BarColumn(),
        TaskProgressColumn("{task.completed:,}/{task.total:,}"),
        TimeElapsedColumn(),
        TimeRemainingColumn(),
        console=console,
        transient=True,
        refresh_per_second=4,
        redirect_stdout=False,
        disable=console.quiet or not (console.is_terminal or console.is_jupyter),
    )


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


def _console(*, stderr: bool = False, quiet: bool = False) -> Console:
    """Return a console that prints users' text as it is, and never breaks a path."""
    return Console(
        stderr=stderr, quiet=quiet, markup=False, emoji=False, highlight=False, soft_wrap=True
    )


def _table(summary: Summary, *, is_proved: bool) -> Table:
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, caption="Pass rates, with 95% intervals")
    table.add_column("Agent", overflow="fold")
    # Without the prover, only tasks that an agent passed are known to be solvable.
    for heading in ["On solvable tasks"] * is_proved + ["On all tasks", "Errors"]:
        table.add_column(heading, justify="right", no_wrap=True)
    for agent in summary.agents:
        rates = [agent.on_solvable] * is_proved + [agent.on_all]
        table.add_row(Text(agent.name), *map(_spell_rate, rates), f"{agent.errors:,}")
    return table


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
