"""What is printed of a finished run: a short table, its report, and what went wrong."""

from collections import Counter, defaultdict
from collections.abc import Iterator

from tiltyard.api._execute import MAX_LISTED, RunResult
from tiltyard.core._endings import AGENT_ERROR
from tiltyard.core._errors import plural
from tiltyard.evaluation._analysis.endings import ERROR, FATAL, LATE, count_endings
from tiltyard.evaluation._analysis.families import FamilyRates, rates_by_family
from tiltyard.evaluation._analysis.outcomes import BoundedRate, Outcomes, RunSummary
from tiltyard.evaluation._store.store import Store
from tiltyard.runtime._progress import console
from tiltyard.terminal._console import print_export, print_table


def print_summary(run: RunResult, *, as_json: bool = False) -> int:
    """Return the exit status. With `as_json`, the rows go to stdout and the rest to stderr."""
    out, notes = console(stderr=as_json), console(stderr=True)
    outcomes, summary = run.outcomes, run.summary
    with Store.open(run.folder) as store:
        if families := rates_by_family(store.entries(), outcomes):
            _print_families(families, outcomes.agents, stderr=as_json)
        _print_rates(summary, is_proved=store.about()["settings"]["prove"], stderr=as_json)
        for line in _endings(outcomes):
            out.print(line)
        for usage in store.usage():
            out.print(f"Tokens of {usage.agent}: {usage}.")
        counts = ", ".join(f"{n:,} {kind}" for kind, n in summary.verdicts.items() if n)
        tasks, episodes = plural(len(outcomes.entries), "task"), plural(summary.episodes, "episode")
        out.print(f"{tasks} ({counts}), {episodes}.")
        out.print(f"Report: {run.report}")
        for message in (*_warnings(store), *_errors(outcomes), *run.leaks()):
            notes.print(message, style="yellow")
    failures = [*run.faults, *run.shortfalls()]
    for message in (*run.refutations(), *failures):
        notes.print(message, style="bold red")
    if as_json:
        print_export(run.folder)
    return 1 if failures else 0


def _print_rates(summary: RunSummary, *, is_proved: bool, stderr: bool) -> None:
    headings = ["Agent", *["Pass rate"] * is_proved, "On all tasks", "Errors"]
    rows = []
    for agent in summary.agents:
        scores = [agent.headline] * is_proved + [agent.on_all]
        rows.append([agent.name, *map(_spell_score, scores), f"{agent.errors:,}"])
    scope = "The pass rate leaves out impossible tasks. " * is_proved
    caption = f"{scope}Errors are failures. Intervals are 95%."
    print_table(headings, rows, caption=caption, stderr=stderr)


def _print_families(families: list[FamilyRates], agents: list[str], *, stderr: bool) -> None:
    """Give each agent's rate on the easy, middle and hard difficulties."""
    rows = (
        [row.family, row.skill, *(" ".join(map(_spell_band, bands)) for bands in row.by_band)]
        for row in families
    )
    caption = "Percent passed at difficulties 1-3, 4-7 and 8-10."
    print_table(["Family", "Skill", *agents], rows, text_columns=2, caption=caption, stderr=stderr)
    console(stderr=stderr).print()


def _spell_band(rate: float | None) -> str:
    """Rounding must not turn a rare failure into 100, nor a rare pass into 0."""
    if rate is None:
        return "  -"
    return f"{min(max(100 * rate, 1), 99) if 0 < rate < 1 else 100 * rate:3.0f}"


def _spell_score(score: BoundedRate) -> str:
    if score.unplayed:
        return "{:.1%} to {:.1%}".format(*score.bounds) + f" ({score.unplayed:,} unplayed)"
    rate = score.rate
    return "-" if rate is None else f"{rate.value:.1%} ({rate.low:.0%} to {rate.high:.0%})"


def _endings(outcomes: Outcomes) -> Iterator[str]:
    """Yield a line for each agent's failures, by kind and commonest causes."""
    counts = count_endings(outcomes)
    for agent, name in enumerate(outcomes.agents):
        parts = []
        for kind in FATAL, LATE, ERROR:
            causes = +Counter({c.cause: c.failures[agent] for c in counts if c.kind == kind})
            if not causes:
                continue
            number = causes.total()
            total = f"{number:,} out of time" if kind == LATE else plural(number, kind.lower())
            del causes[kind.lower()], causes[AGENT_ERROR.cause]  # which only repeat their kind
            named = Counter(dict(causes.most_common(MAX_LISTED)))
            named["other"] += number - named.total()
            listed = ", ".join(f"{cause}: {n:,}" for cause, n in named.items() if n)
            parts.append(f"{total} ({listed})" if causes else total)
        if parts:
            yield f"Failures of {name}: {'; '.join(parts)}."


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
