"""Finding where a run's failed episodes were lost: `explain`."""

import logging
import os
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from tiltyard.core._errors import InputError, Problem, suggest
from tiltyard.core._version import __version__
from tiltyard.evaluation._analysis.outcomes import Outcomes
from tiltyard.evaluation._explain.failures import RunExplainer
from tiltyard.evaluation._runs.request import PathLike, Request
from tiltyard.evaluation._store.kinds import Kind, find_folder
from tiltyard.evaluation._store.store import Store
from tiltyard.report._report import write_report
from tiltyard.runtime._output import lock_output
from tiltyard.runtime._progress import console, progress_bar, resumable

_log = logging.getLogger("tiltyard")


def explain(
    folder: PathLike,
    *,
    agents: str | Iterable[str] = (),
    budget: int | None = None,
    workers: int = 1,
    scheduler: str | None = None,
    progress: bool = False,
) -> list[dict[str, Any]]:
    """Find where each failed episode of a solvable task was lost, and a way to have won it.

    A run keeps the results and its report is rebuilt, so repeating a call resumes it.

    Args:
        folder: That of a run or a probe.
        agents: The names of those whose episodes to explain (all).
        budget: Nodes for each search: 20,000, or an exact prover's own default.
        workers, scheduler: As in `check`.
        progress: Show a progress bar on stderr.

    Returns:
        The rows of `tiltyard explain --json`. After the first `winnable_until` of a row's `actions`
        its `rescue` passes, and after the first `lost_at` nothing does.

    Raises:
        InputError: For bad input, or if a world failed.
    """
    rows, _, faults = execute_explain(Path(folder), Request.read(locals()), quiet=not progress)
    if faults:
        raise InputError(*faults)
    return rows


def execute_explain(
    given: Path, request: Request, *, quiet: bool = False
) -> tuple[list[dict[str, Any]], Path | None, list[str]]:
    """Return the rows, the report if it was rebuilt, and the faults of worlds."""
    folder, kind = find_folder(given, Kind.RUN, Kind.PROBE)
    with _open(folder, kind) as (store, keeps):
        outcomes = Outcomes.read(store)
        chosen = _chosen_rows(outcomes, request.agents, folder)
        if not store.about().get("settings", {}).get("prove", True):
            _log.warning("this run made no proofs: only tasks that an agent passed are solvable.")
        explainer = RunExplainer(store, outcomes, chosen, keeps=keeps)
        with (
            resumable(console(stderr=True, quiet=quiet or not keeps)),
            progress_bar("Explaining", len(chosen), quiet=quiet) as advance,
        ):
            explainer.search(request.budget, request.workers, lambda: advance(1))
        report = write_report(folder) if keeps and chosen else None
        return list(explainer.rows(folder)), report, explainer.faults


@contextmanager
def _open(folder: Path, kind: Kind) -> Iterator[tuple[Store, bool]]:
    """Yield the store, and whether results can be kept in it."""
    with ExitStack() as stack:
        obstacle = _lock(folder, stack) if kind is Kind.RUN else None
        if obstacle:
            _log.warning("%s, so the explanations are not kept in it.", obstacle)
        keeps = kind is Kind.RUN and not obstacle
        yield stack.enter_context(Store.open(folder, writable=keeps)), keeps


def _lock(folder: Path, stack: ExitStack) -> str | None:
    """Take a run for writing, or say why not."""
    if not all(os.access(path, os.W_OK) for path in (folder, folder / Store.file_name)):
        return "the run is read-only"
    with Store.open(folder) as store:
        is_ours = store.about().get("versions", {}).get("tiltyard") == __version__
        # Writing would migrate it, and only the version that began it can finish it.
        if not is_ours and store.count_episodes() < store.count_planned():
            return "another version of Tiltyard has yet to finish the run"
    try:
        stack.enter_context(lock_output(folder))
    except InputError:
        return "another command is writing to the run"
    return None


def _chosen_rows(outcomes: Outcomes, agents: Any, folder: Path) -> list[int]:
    names = [agents] if isinstance(agents, str) else list(agents or ()) or outcomes.agents
    for name in names:
        if name not in outcomes.agents:
            cause = f"no agent here is named {name!r}. {suggest(str(name), outcomes.agents)}"
            raise InputError(Problem(cause, folder))
    is_chosen = np.isin(outcomes.agent, [outcomes.agents.index(name) for name in names])
    return np.flatnonzero(outcomes.solvable_failures() & is_chosen).tolist()
