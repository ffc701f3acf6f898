"""Scored plans as a run: each plan is one episode, on a task made of its scene and goal."""

import argparse
import sys
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path

from tiltyard.api._progress import record_with_progress
from tiltyard.core._errors import plural
from tiltyard.evaluation._runs.recorded import RecordedRequest, Recording
from tiltyard.terminal._flags import workers_from
from tiltyard.virtualhome._plans.kinds import BAD_INPUT
from tiltyard.virtualhome._plans.scoring import Score
from tiltyard.virtualhome._plans.trial import Settings
from tiltyard.worlds.household._task import WORLD, default_steps, make_task


def record(scores: Iterable[Score], arguments: argparse.Namespace, settings: Settings) -> Path:
    """Store the scores, and return the path of the report."""
    first = arguments.plans[0]
    agent = arguments.agent or first.name.partition(".json")[0].removesuffix("_outputs")
    request = RecordedRequest(
        folder=arguments.output,
        world=WORLD,
        agent=agent,
        target=f"plans from {first.name}",
        env={"actions": "text"},
        settings={"dialect": settings.dialect, "bind": settings.bind},
        seed=settings.seed,
        budget=settings.budget,
        prove=not arguments.no_prove,
        workers=workers_from(arguments),
        command=arguments.command_line,
    )
    return record_with_progress(request, _recordings(scores, settings)).report


def _recordings(scores: Iterable[Score], settings: Settings) -> Iterator[Recording]:
    left_out = 0
    for score in scores:
        plan = score.plan
        if score.start is None or score.kind == BAD_INPUT:
            left_out += 1
            continue
        steps = len(score.actions or ())
        max_steps = plan.max_steps or max(steps, default_steps(len(score.conditions)))
        chore = score.task.content if score.task else None
        if score.task and chore and (chore.dialect, chore.max_steps) == (plan.dialect, max_steps):
            task = replace(score.task, name=str(plan.id), path=None)
        else:
            task = make_task(
                score.start,
                plan.goal,
                name=str(plan.id),
                dialect=plan.dialect,
                title=plan.title,
                max_steps=max_steps,
                catalogue=settings.catalogue,
            )
        passed = score.is_executable and score.is_goal_met is not False
        has_error = passed is None or score.is_invalid
        labels = {"outcome.failure": score.kind or ("none" if passed else "goal missed")}
        if score.fault:
            labels["outcome.reason"] = score.fault.reason
        if plan.title:
            labels["activity"] = plan.title
        yield Recording(
            task=replace(task, labels={**task.labels, **labels}),
            origin=str(plan.path),
            actions=score.actions,
            passed=passed,
            error=score.fault.message if score.fault and has_error else None,
        )
    if left_out:
        print(f"The run leaves out {plural(left_out, 'row')} of bad input.", file=sys.stderr)
