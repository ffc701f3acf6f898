"""A run as it looks in a terminal: a progress bar, then a short table."""

from collections import Counter
from collections.abc import Iterator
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
from tiltyard.evaluation._request import RunRequest
from tiltyard.evaluation._runner import open_run
from tiltyard.evaluation._statistics import Rate, Summary, summarise
from tiltyard.report._report import write_report

MAX_LISTED = 3  # causes of errors, and refuted verdicts


def run_and_show(request: RunRequest, *, stderr: bool = False) -> None:
    """Do a run with a progress bar, then print its table and the path of its report."""
    report = run_with_progress(request)
    console, notes = _console(stderr=stderr), _console(stderr=True)
    with Store.open(request.folder) as store:
        summary = summarise(store)
        console.print(_table(summary, is_proved=request.prove), soft_wrap=False)
        counts = ", ".join(f"{n:,} {kind}" for kind, n in summary.verdicts.items() if n)
        tasks, episodes = plural(store.count_entries(), "task"), plural(summary.episodes, "episode")
        console.print(f"{tasks} ({counts}), {episodes}.")
        console.print(f"Report: {report}")
        for message in _errors(store):
            notes.print(message, style="yellow")
        for message in refutations(store):
            notes.print(message, style="bold red")


def run_with_progress(request: RunRequest, *, quiet: bool = False) -> Path:
    """Do a run, write its report and return that file's path."""
    console = _console(stderr=True, quiet=quiet)
    with Progress(
        "{task.description}",
        BarColumn(),
        TaskProgressColumn("{task.completed:,}/{task.total:,}"),
        TimeElapsedColumn(),
        TimeRemainingColumn(),
        console=console,
        transient=True,
        refresh_per_second=4,
        redirect_stdout=False,
        disable=quiet or not (console.is_terminal or console.is_jupyter),
    ) as progress:
        bar = progress.add_task("Loading tasks and agents", total=None)
        with open_run(request) as run:
            done, total = run.store.count_episodes(), run.planned_episodes()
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
            progress.add_task("Writing the report", total=None)
            report = write_report(request.folder)
    if run.faults:
        raise InputError(*run.faults, f"The rest of the run is stored, and its report is {report}")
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


def _errors(store: Store) -> Iterator[str]:
    episodes = store.episodes(with_actions=False)
    causes = Counter((episode.agent, episode.error) for episode in episodes if episode.error)
    for (agent, error), count in causes.most_common(MAX_LISTED):
        yield f"{agent}, {plural(count, 'episode')}: {error}"
    if len(causes) > MAX_LISTED:
        yield f"The export and the report list {plural(len(causes) - MAX_LISTED, 'more cause')}."
