"""Scoring files of plans on workers, and making a run of the scores."""

import logging
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, closing, nullcontext
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any

from tiltyard.api._progress import record_with_progress
from tiltyard.core._errors import InputError, plural
from tiltyard.core._identity import hash_text
from tiltyard.core._options import Choice, whole
from tiltyard.core._version import __version__
from tiltyard.evaluation._runs.recorded import RecordedRequest, Recording
from tiltyard.evaluation._store.store import Store
from tiltyard.runtime._database import JobStore
from tiltyard.runtime._executor import choose_workers, shares_disk
from tiltyard.runtime._output import open_output
from tiltyard.runtime._progress import progress_bar
from tiltyard.virtualhome._execution import BAD_INPUT, INVALID_KINDS
from tiltyard.virtualhome._graph_writer import graph_hash
from tiltyard.virtualhome._plans.binding import BindingSettings
from tiltyard.virtualhome._plans.files import EaiBenchmark, PlanResolver, PlanRow, read_plans
from tiltyard.virtualhome._plans.scoring import PlanScore, PlanScorer
from tiltyard.worlds.household._apartments import load_scene
from tiltyard.worlds.household._catalogue import load_catalogue
from tiltyard.worlds.household._options import DIALECT
from tiltyard.worlds.household._task import WORLD

BATCH_SIZE = 16  # plans in a job, since most take less time to score than to send and store
BIND = Choice(None, ("ids", "search", "prepare"))

_log = logging.getLogger("tiltyard")


def score_plans(
    plans: str | PathLike[str] | Iterable[str | PathLike[str]],
    output: str | PathLike[str] | None = None,
    *,
    scene: str | PathLike[str] | None = None,
    eai: str | PathLike[str] | None = None,
    dialect: str | None = None,
    bind: str | None = None,
    resources: str | PathLike[str] | None = None,
    seed: int = 0,
    budget: int | None = None,
    changes: bool = False,
    agent: str | None = None,
    prove: bool = True,
    workers: int = 1,
    scheduler: str | None = None,
    progress: bool = False,
    _on_score: Callable[[PlanRow, PlanScore], object] = lambda plan, score: None,
) -> list[dict[str, Any]]:
    """Score household plans, as `tiltyard household score` does.

    Args:
        plans: One or more files: JSON Lines, an output of Embodied Agent Interface (EAI), or text.
        output: A folder for a run with a report. Repeating the call resumes it.
        scene: A graph file or a shipped apartment, for the plans that name none.
        eai: A folder below which EAI's goals and scenes lie.
        dialect: "v1", "v2" or "strict". By default each row's or its task's, or else "v1".
        bind: "ids", "search" or "prepare". By default each program's numbers decide.
        resources: A folder of VirtualHome's resource files, in place of the built-in catalogue.
        seed: Picks the starting room of a prepared scene.
        budget: Search nodes for each binding and each proof.
        changes: Whether rows have their plan's net `change`.
        agent: The name of the plans' author in the run. By default the first file's.
        prove: Whether the run proves each goal.
        workers: The number of processes. The results do not depend on it.
        scheduler: The address of a dask scheduler whose workers are used instead.
        progress: Whether to show progress on stderr.

    Returns:
        The rows of `--json`, one for each plan, in order. A bad row is reported in its own.

    Raises:
        InputError: An argument or a whole file cannot be used, or `output` holds other results.
    """
    paths = [Path(path) for path in ([plans] if isinstance(plans, str | PathLike) else plans)]
    rows = [row for path in paths for row in read_plans(path)]
    pool = choose_workers(workers, scheduler)
    dialect = dialect and DIALECT.read("dialect", dialect)
    bind = BIND.read("bind", bind or "ids") if bind or eai else None
    seed, budget = whole("seed", seed, 0), None if budget is None else whole("budget", budget, 1)
    catalogue = load_catalogue(Path(resources) if resources else None)
    default = (
        None if scene is None else load_scene(Path(scene) if isinstance(scene, PathLike) else scene)
    )
    # With its text, a scene is part of a job's key, so that an edited one is scored again.
    carries = output is not None or not shares_disk(pool)
    resolver = PlanResolver(
        dialect, EaiBenchmark(Path(eai)) if eai else None, bool(default), carries
    )
    scorer = PlanScorer(BindingSettings(catalogue, bind, seed, budget), default)
    rules = {"dialect": dialect or "v1", "bind": bind}
    settings = {"command": "household score", "version": __version__, **rules, "seed": seed}
    settings |= {
        "budget": budget,
        "catalogue": catalogue.digest(),
        "scene": default and graph_hash(default),
    }

    def jobs() -> Iterator[tuple[str, list[PlanRow]]]:
        for first in range(0, len(rows), BATCH_SIZE):
            batch = slice(first, first + BATCH_SIZE)
            rows[batch] = map(resolver.resolve, rows[batch])
            yield hash_text(repr(rows[batch])), rows[batch]

    scores: list[PlanScore] = []
    with (
        JobStore.draft(settings=settings) as draft,
        _open_scores(output, draft) as store,
        closing(store.run(scorer, jobs(), workers=pool)) as results,
        progress_bar("Scoring", len(rows), quiet=not progress) as advance,
    ):
        for score in (PlanScore(**fields) for _, batch in results for fields in batch):
            for warning in score.warnings:
                _log.warning(warning)
            _on_score(rows[len(scores)], score)
            scores.append(score)
            advance(1)
    if output is not None:
        usable = [pair for pair in zip(rows, scores, strict=True) if pair[1].kind != BAD_INPUT]
        if not usable:
            Path(output, JobStore.file_name).unlink(missing_ok=True)
            raise InputError("every row is bad input, so there is nothing to make a run of.")
        if left_out := len(rows) - len(usable):
            _log.warning("The run leaves out %s of bad input.", plural(left_out, "row"))
        request = RecordedRequest(
            folder=Path(output),
            world=WORLD,
            agent=agent or paths[0].name.partition(".json")[0].removesuffix("_outputs"),
            target=f"plans from {paths[0].name}",
            env={"actions": "text"},
            settings=rules,
            seed=seed,
            budget=budget,
            prove=prove,
            workers=pool,
            command=sys.orig_argv,
        )
        record_with_progress(request, (_recording(*pair, scorer) for pair in usable))
    return [score.row(with_change=changes) for score in scores]


def _open_scores(
    output: str | PathLike[str] | None, draft: JobStore
) -> AbstractContextManager[JobStore]:
    """Keep no scores beside a run that has none: it may be another's, which is then refused."""
    if output is None or (
        Path(output, Store.file_name).exists() and not Path(output, draft.file_name).exists()
    ):
        return nullcontext(draft)
    return open_output(Path(output), draft, "run", writes=["tasks", "report.html"])


def _recording(plan: PlanRow, score: PlanScore, scorer: PlanScorer) -> Recording:
    task = scorer.task(plan, score)
    passed = score.executable and score.goal_met is not False
    labels = {
        "outcome.failure": score.kind or ("none" if passed else "goal missed"),
        "outcome.reason": score.reason,
        "activity": plan.title,
    }
    return Recording(
        task=replace(task, labels={**task.labels, **{k: v for k, v in labels.items() if v}}),
        origin=str(plan.path),
        actions=None if score.actions is None else tuple(score.actions),
        passed=passed,
        error=score.message if passed is None or score.kind in INVALID_KINDS else None,
    )
