"""Scoring files of plans on workers, and making a run of the scores."""

import logging
import sys
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, closing, nullcontext
from dataclasses import replace
from itertools import islice, tee
from os import PathLike, fspath
from pathlib import Path
from typing import Any

from tiltyard.api._execute import record_run
from tiltyard.core._errors import InputError, plural
from tiltyard.core._identity import hash_text
from tiltyard.core._options import Choice, whole
from tiltyard.core._version import __version__
from tiltyard.evaluation._runs.recorded import RecordedRequest, Recording
from tiltyard.evaluation._store.store import Store
from tiltyard.runtime._database import JobStore
from tiltyard.runtime._executor import Workers, choose_workers, shares_disk
from tiltyard.runtime._output import open_output
from tiltyard.runtime._progress import progress_bar
from tiltyard.virtualhome._execution import BAD_INPUT, INVALID_KINDS
from tiltyard.virtualhome._graph_writer import graph_hash
from tiltyard.virtualhome._plans.binding import BindingSettings
from tiltyard.virtualhome._plans.files import EaiBenchmark, PlanResolver, PlanRow, read_plans
from tiltyard.virtualhome._plans.scoring import PlanScore, PlanScorer
from tiltyard.worlds.household._catalogue import load_catalogue
from tiltyard.worlds.household._shipped import load_scene
from tiltyard.worlds.household._task import WORLD
from tiltyard.worlds.household._terms import DIALECT

BATCH_SIZE = 16  # plans in a job, since most take less time to score than to send and store
_BIND = Choice(None, ("ids", "search", "prepare"))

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
    _command: Sequence[str] = (),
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
    given = [plan for path in paths for plan in read_plans(path)]
    folder, pool = None if output is None else Path(output), choose_workers(workers, scheduler)
    dialect = dialect and DIALECT.read("dialect", dialect)
    bind = _BIND.read("bind", bind or "ids") if bind or eai else None
    seed, budget = whole("seed", seed, 0), None if budget is None else whole("budget", budget, 1)
    catalogue = load_catalogue(Path(resources) if resources else None)
    default = None if scene is None else load_scene(fspath(scene))
    benchmark = EaiBenchmark(Path(eai)) if eai else None
    # With its text, a scene is part of a job's key, so that an edited one is scored again.
    resolver = PlanResolver(
        dialect, benchmark, bool(default), bool(folder) or not shares_disk(pool)
    )
    scorer = PlanScorer(BindingSettings(catalogue, bind, seed, budget), default)
    rules = {"dialect": dialect or "v1", "bind": bind}
    settings = {"command": "household score", **rules, "seed": seed, "budget": budget}
    inputs = {"catalogue": catalogue.digest(), "scene": default and graph_hash(default)}
    rows, usable = [], []
    with (
        JobStore.draft(settings=settings | inputs | {"version": __version__}) as draft,
        _open_scores(folder, draft) as store,
        closing(_scored(map(resolver.resolve, given), scorer, store, pool)) as scored,
        progress_bar("Scoring", len(given), quiet=not progress) as advance,
    ):
        for plan, score in scored:
            for warning in score.warnings:
                _log.warning(warning)
            _on_score(plan, score)
            rows.append(score.row(with_change=changes))
            if folder and score.kind != BAD_INPUT:
                usable.append((plan, score))
            advance(1)
    if folder:
        if not usable:
            (folder / JobStore.file_name).unlink(missing_ok=True)
            raise InputError("every row is bad input, so there is nothing to make a run of.")
        if left_out := len(rows) - len(usable):
            _log.warning("The run leaves out %s of bad input.", plural(left_out, "row"))
        request = RecordedRequest(
            folder=folder,
            world=WORLD,
            agent=agent or paths[0].name.partition(".json")[0].removesuffix("_outputs"),
            target=f"plans from {paths[0].name}",
            env={"actions": "text"},
            settings=rules,
            seed=seed,
            budget=budget,
            prove=prove,
            workers=pool,
            command=_command or sys.orig_argv,
        )
        record_run(request, (_recording(*pair, scorer) for pair in usable), quiet=not progress)
    return rows


def _open_scores(folder: Path | None, draft: JobStore) -> AbstractContextManager[JobStore]:
    """Keep no scores beside a run that has none: it may be another's, which is then refused."""
    if folder and ((folder / draft.file_name).exists() or not (folder / Store.file_name).exists()):
        return open_output(folder, draft, "run", writes=["tasks", "report.html"])
    return nullcontext(draft)


def _scored(
    plans: Iterator[PlanRow], scorer: PlanScorer, store: JobStore, workers: Workers
) -> Generator[tuple[PlanRow, PlanScore], None, None]:
    batches, sent = tee(iter(lambda: list(islice(plans, BATCH_SIZE)), []))
    jobs = ((hash_text(repr(batch)), batch) for batch in sent)
    with closing(store.run(scorer, jobs, workers=workers)) as results:
        for (_, scores), batch in zip(results, batches, strict=True):
            yield from zip(batch, (PlanScore(**fields) for fields in scores), strict=True)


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
