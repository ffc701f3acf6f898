"""Scoring files of plans on workers, and making a run of the scores."""

import logging
from collections.abc import Generator, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, closing, nullcontext
from dataclasses import dataclass, replace
from itertools import islice, tee
from os import fspath
from pathlib import Path
from typing import Annotated, Any

from tiltyard.api._execute import record_run
from tiltyard.core._errors import InputError, plural
from tiltyard.core._identity import hash_text
from tiltyard.core._options import Choice
from tiltyard.core._task import OUT_OF_TIME, Ending
from tiltyard.core._version import __version__
from tiltyard.evaluation._runs.recorded import MeasureTable, RecordedRequest, Recording
from tiltyard.evaluation._runs.request import PATH, Converted, PathLike, Request, as_sources
from tiltyard.evaluation._store.store import Store
from tiltyard.runtime._database import JobStore
from tiltyard.runtime._executor import Workers, shares_disk
from tiltyard.runtime._output import open_output
from tiltyard.runtime._progress import progress_bar
from tiltyard.virtualhome._execution import BAD_INPUT, INVALID_KINDS
from tiltyard.virtualhome._graph_writer import graph_hash
from tiltyard.virtualhome._plans.binding import BindingSettings
from tiltyard.virtualhome._plans.files import PlanResolver, PlanRow, read_plans
from tiltyard.virtualhome._plans.scoring import PlanScore, PlanScorer
from tiltyard.virtualhome._plans.summary import ScoreSummary
from tiltyard.worlds.household._catalogue import load_catalogue
from tiltyard.worlds.household._eai import EaiCheckout
from tiltyard.worlds.household._shipped import load_scene
from tiltyard.worlds.household._task import WORLD
from tiltyard.worlds.household._terms import DIALECT

BATCH_SIZE = 16  # plans in a job, since most take less time to score than to send and store

Scored = Generator[tuple[PlanRow, PlanScore], None, None]

_log = logging.getLogger("tiltyard")


@dataclass(frozen=True, kw_only=True)
class ScoreRequest(Request):
    plans: Annotated[Sequence[Path], Converted((), as_sources)]
    scene: Annotated[str | None, Converted(None, fspath)]
    eai: Annotated[Path | None, PATH]
    dialect: Annotated[str | None, Choice(None, DIALECT.words)]
    bind: Annotated[str | None, Choice(None, ("ids", "search", "prepare"))]
    resources: Annotated[Path | None, PATH]
    agent: Annotated[str | None, Converted()]


def score_plans(
    plans: PathLike | Iterable[PathLike],
    output: PathLike | None = None,
    *,
    scene: PathLike | None = None,
    eai: PathLike | None = None,
    dialect: str | None = None,
    bind: str | None = None,
    resources: PathLike | None = None,
    seed: int = 0,
    budget: int | None = None,
    changes: bool = False,
    agent: str | None = None,
    prove: bool = True,
    workers: int = 1,
    scheduler: str | None = None,
    progress: bool = False,
) -> list[dict[str, Any]]:
    """Score household plans, as `tiltyard household score` does.

    Args:
        plans: One or more files: JSON Lines, an output of Embodied Agent Interface (EAI), or text.
        output: A folder for a run with a report. Repeating the call resumes it.
        scene: A graph file or a shipped apartment, for the plans that name none.
        eai: A checkout of EAI, for the goals and scenes. Rows gain EAI's own verdict in `eai`.
        dialect: "v1", "v2" or "strict". By default each row's or its task's; else "strict" for our
            apartments, "v2" with `eai`, and for other graphs that of their VirtualHome release.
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
    scored = execute_scoring(ScoreRequest.read(locals()), quiet=not progress)
    return [score.row(with_change=changes) for _, score in scored]


def execute_scoring(request: ScoreRequest, *, quiet: bool = False) -> Scored:
    """Yield each plan with its score. After the last, make the run if there is an output."""
    given = [plan for path in request.plans for plan in read_plans(path)]
    folder, pool, seed, budget = request.output, request.workers, request.seed, request.budget
    bind = request.bind or ("ids" if request.eai else None)
    catalogue = load_catalogue(request.resources)
    default = None if request.scene is None else load_scene(request.scene)
    benchmark = EaiCheckout(request.eai) if request.eai else None
    # With its text, a scene is part of a job's key, so that an edited one is scored again.
    carries_files = bool(folder) or not shares_disk(pool)
    resolver = PlanResolver(request.dialect, benchmark, bool(default), carries_files)
    scorer = PlanScorer(BindingSettings(catalogue, bind, seed, budget), default)
    rules = {"dialect": request.dialect, "bind": bind}
    settings = {"command": "household score", **rules, "seed": seed, "budget": budget}
    inputs = {"catalogue": catalogue.digest(), "scene": default and graph_hash(default)}
    usable, summary = [], ScoreSummary()
    with (
        JobStore.draft(settings=settings | inputs | {"version": __version__}) as draft,
        _open_scores(folder, draft) as store,
        closing(_scored(map(resolver.resolve, given), scorer, store, pool)) as scored,
        progress_bar("Scoring", len(given), quiet=quiet) as advance,
    ):
        for plan, score in scored:
            for warning in score.warnings:
                _log.warning(warning)
            yield plan, score
            if folder:
                summary.add(plan, score)
                usable += [(plan, score)] * (score.kind != BAD_INPUT)
            advance(1)
    if not folder:
        return
    if not usable:
        (folder / JobStore.file_name).unlink(missing_ok=True)
        raise InputError("every row is bad input, so there is nothing to make a run of.")
    if skipped := summary.bad_rows:
        _log.warning("The run leaves out %s of bad input.", plural(len(skipped), "row"))
    name = request.plans[0].name
    recorded = RecordedRequest(
        folder=folder,
        world=WORLD,
        agent=request.agent or name.partition(".json")[0].removesuffix("_outputs"),
        target=f"plans from {name}",
        env={"actions": "text"},
        settings=rules | {"dialect": ", ".join(sorted(summary.dialects))},
        seed=seed,
        budget=budget,
        prove=request.prove,
        workers=pool,
        skipped=skipped,
        tables=[
            MeasureTable("Plans", list(summary.measures()), summary.rules()),
            *summary.eai_tables(),
        ],
    )
    record_run(recorded, (_recording(*pair, scorer) for pair in usable), quiet=quiet)


def _open_scores(folder: Path | None, draft: JobStore) -> AbstractContextManager[JobStore]:
    """Keep no scores beside a run that has none: it may be another's, which is then refused."""
    if folder and ((folder / draft.file_name).exists() or not (folder / Store.file_name).exists()):
        return open_output(folder, draft, "run", writes=["tasks", "report.html"])
    return nullcontext(draft)


def _scored(
    plans: Iterator[PlanRow], scorer: PlanScorer, store: JobStore, workers: Workers
) -> Scored:
    batches, sent = tee(iter(lambda: list(islice(plans, BATCH_SIZE)), []))
    jobs = ((hash_text(repr(batch)), batch) for batch in sent)
    with closing(store.run(scorer, jobs, workers=workers)) as results:
        for (_, scores), batch in zip(results, batches, strict=True):
            yield from zip(batch, (PlanScore(**fields) for fields in scores), strict=True)


def _failure(score: PlanScore) -> Ending:
    if score.reason == "max_steps":
        return OUT_OF_TIME
    if score.executable:
        return Ending("the plan misses the goal", is_fatal=True)
    cause = f"the plan cannot be executed ({score.kind})"
    return Ending(cause, is_fatal=True, detail=(score.message or "").partition("\n")[0])


def _recording(plan: PlanRow, score: PlanScore, scorer: PlanScorer) -> Recording:
    task = scorer.task(plan, score)
    passed = score.executable and score.goal_met is not False
    labels = {
        "outcome.failure": score.kind or ("none" if passed else "goal missed"),
        "outcome.reason": score.reason,
        "outcome.sensible": {True: "yes", False: "no", None: None}[score.sensible],
        "activity": plan.title,
    }
    return Recording(
        task=replace(task, labels={**task.labels, **{k: v for k, v in labels.items() if v}}),
        origin=str(plan.path),
        actions=None if score.actions is None else tuple(score.actions),
        passed=passed,
        ending=_failure(score) if passed is False else None,
        error=score.message if passed is None or score.kind in INVALID_KINDS else None,
    )
