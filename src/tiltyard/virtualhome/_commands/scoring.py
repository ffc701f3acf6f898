"""Many plans' scores, as they are printed and made into a run."""

import argparse
import json
import sys
from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import replace

from tiltyard.core._errors import plural
from tiltyard.runtime._progress import progress_bar
from tiltyard.terminal._console import print_row, print_table, warn
from tiltyard.virtualhome._plans.eai import Benchmark
from tiltyard.virtualhome._plans.files import read_plans
from tiltyard.virtualhome._plans.kinds import BAD_INPUT, UNDECIDED
from tiltyard.virtualhome._plans.scoring import Score, Scorer
from tiltyard.virtualhome._plans.summary import Summary
from tiltyard.virtualhome._plans.trial import Settings

MAX_LISTED = 10  # failed plans; --json has them all


def score_plans(arguments: argparse.Namespace, settings: Settings) -> int:
    plans = [plan for path in arguments.plans for plan in read_plans(path)]
    benchmark = arguments.eai and Benchmark(arguments.eai)
    if benchmark:
        settings = replace(settings, bind=settings.bind or "ids")
    scorer = Scorer(settings, arguments.scene, benchmark, warn)
    summary = Summary()
    scores = _shown(map(scorer.score, plans), len(plans), summary, arguments)
    if arguments.output:
        from tiltyard.virtualhome._commands.recording import record

        report = record(scores, arguments, settings)
        print(f"Report: {report}", file=sys.stderr if arguments.json else sys.stdout)
    else:
        deque(scores, maxlen=0)
    if not summary.has_valid_step:
        _note("No plan has a valid step.")
    return 0 if summary.has_valid_step else 1


def _shown(
    scores: Iterable[Score], total: int, summary: Summary, arguments: argparse.Namespace
) -> Iterator[Score]:
    """Pass the scores on, printing each as it comes and then the summary."""
    lines: list[str] = []
    bad: list[str] = []
    with progress_bar("Scoring", total) as advance:
        for score in scores:
            summary.add(score)
            has_failed = score.fault or score.is_goal_met is False
            if score.fault and score.kind == BAD_INPUT:
                bad.append(score.fault.message)
                has_failed = False
            if arguments.json:
                print_row(score.row(with_change=arguments.changes))
            elif arguments.changes:
                lines.append(f"{_outcome(score)}\n  {json.dumps(score.change.to_json())}")
            elif has_failed and len(lines) <= MAX_LISTED:
                lines.append(
                    _outcome(score) if len(lines) < MAX_LISTED else "--json gives the rest."
                )
            yield score
            advance(1)
    if bad[MAX_LISTED:]:
        bad[MAX_LISTED:] = [f"And {plural(len(bad) - MAX_LISTED, 'more bad row')}."]
    for listed in filter(None, (lines, bad)):
        print(*listed, sep="\n", end="\n\n", file=sys.stderr if arguments.json else sys.stdout)
    _print_summary(summary, arguments)


def _note(message: str) -> None:
    print(message, file=sys.stderr)


def _outcome(score: Score) -> str:
    if score.fault is None:
        goal = {True: " and meets its goal", False: ", but misses its goal", None: ""}
        return f"{score.plan.id}: executable{goal[score.is_goal_met]}"
    reason, step, message = score.fault
    place = "" if step is None else f"step {step}, "
    return f"{score.plan.id}: {place}{reason}: {message.partition(chr(10))[0]}"


def _print_summary(summary: Summary, arguments: argparse.Namespace) -> None:
    headings = (plural(summary.plans, "plan"), "Score", "Counted")
    print_table(headings, summary.measures(), stderr=arguments.json)
    if summary.failures:
        print(file=sys.stderr if arguments.json else sys.stdout)
        rows = summary.failure_rows()
        print_table(("Failure", "Reasons", "Plans"), rows, text_columns=2, stderr=arguments.json)
    if summary.bindings and not (arguments.bind or arguments.eai):
        counts = " and ".join(
            f"{plural(n, 'plan')} by {way}" for way, n in summary.bindings.items()
        )
        _note(f"Bound {counts}, going by their numbers. Choose with --bind.")
    if undecided := summary.count(UNDECIDED):
        _note(f"Unscored: {plural(undecided, 'plan')} out of budget. Raise --budget.")
    if unusable := summary.count(BAD_INPUT):
        warn(f"{plural(unusable, 'row')} of bad input could not be scored. Fix and score again.")
