"""What is printed of a finished run: a short table, its report, and what went wrong."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from tiltyard.cli._console import console, plural, print_table
from tiltyard.core._store import Store
from tiltyard.evaluation._analysis.outcomes import Outcomes, Summary, summarise_outcomes
from tiltyard.evaluation._analysis.statistics import Rate

MAX_LISTED = 3  # warnings, causes of errors, and refuted verdicts


class Finished(NamedTuple):
    folder: Path
    report: Path
    outcomes: Outcomes


def print_summary(run: Finished, *, stderr: bool = False) -> None:
    out, notes, outcomes = console(stderr=stderr), console(stderr=True), run.outcomes
    summary = summarise_outcomes(outcomes)
    with Store.open(run.folder) as store:
        _print_rates(summary, is_proved=store.about()["settings"]["prove"], stderr=stderr)
        counts = ", ".join(f"{n:,} {kind}" for kind, n in summary.verdicts.items() if n)
        tasks, episodes = plural(len(outcomes.entries), "task"), plural(summary.episodes, "episode")
        out.print(f"{tasks} ({counts}), {episodes}.")
        out.print(f"Report: {run.report}")
        for message in (*_warnings(store), *_errors(outcomes)):
            notes.print(message, style="yellow")
        for message in refutations(store, outcomes):
            notes.print(message, style="bold red")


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


def _errors(outcomes: Outcomes) -> Iterator[str]:
    causes = Counter(
        (outcomes.agents[outcomes.agent[row]], error)
        for row, error in outcomes.errors.items()
        if error
    )
    for (agent, error), count in causes.most_common(MAX_LISTED):
        yield f"{agent}, {plural(count, 'episode')}: {error}"
    if len(causes) > MAX_LISTED:
        yield f"The export and the report list {plural(len(causes) - MAX_LISTED, 'more cause')}."
