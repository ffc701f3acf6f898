"""Explaining a run's failures: all of them, or as many as the run itself can afford."""

import logging
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import closing
from pathlib import Path
from typing import Any

from tiltyard.agents._faults import WorldError
from tiltyard.core._endings import ending_fields
from tiltyard.core._errors import InputError
from tiltyard.core._registry import load_world
from tiltyard.core._world import SolvesFromStates
from tiltyard.evaluation._analysis.outcomes import Outcomes
from tiltyard.evaluation._explain.bisection import Explained, Explainer, Failure, default_budget
from tiltyard.evaluation._explain.work import allowances
from tiltyard.evaluation._runs.entries import entry_task
from tiltyard.evaluation._runs.export import identify
from tiltyard.evaluation._runs.replay import has_same_rules
from tiltyard.evaluation._store.records import Entry, EpisodeRecord, Explanation
from tiltyard.evaluation._store.store import Store
from tiltyard.runtime._executor import Workers, execute

_log = logging.getLogger("tiltyard")


def explain_within_share(store: Store, outcomes: Outcomes, rows: Iterable[int]) -> None:
    """Explain the failures among these rows, in order, until each world's allowance is spent.

    Stored explanations count as spent, so a resumed run ends with the same ones.
    """
    left = {
        world: work
        for world, work in allowances(outcomes).items()
        if isinstance(load_world(world), SolvesFromStates)
    }
    is_wanted = outcomes.solvable_failures() & (outcomes.steps > 0)
    versions = store.about().get("versions", {})
    with closing(Explainer()) as explainer:
        for row in rows:
            if not left:
                break
            if not is_wanted[row] or (world := outcomes.worlds[outcomes.world[row]]) not in left:
                continue
            entry, episode = outcomes.records(store, row)
            if not episode.actions:
                continue
            found = store.explanation(episode) or _keep(
                store, explainer.do(_failure(store, versions, entry, episode, None))
            )
            if isinstance(found, WorldError):  # the run's results stand without it
                _log.warning("failures are left unexplained, since %s", found)
                del left[world]
                continue
            left[world] -= found.work if isinstance(found, Explanation) else len(episode.actions)
            if left[world] <= 0:
                del left[world]


class RunExplainer:
    """Explains every chosen failure of a store, and gives the rows of `tiltyard explain`."""

    def __init__(self, store: Store, outcomes: Outcomes, rows: list[int], *, keeps: bool) -> None:
        self.faults: list[str] = []  # of worlds
        self._store, self._outcomes, self._rows, self._keeps = store, outcomes, rows, keeps
        self._unkept: dict[tuple[str, str, int], Explained] = {}

    def search(self, budget: int | None, workers: Workers, advance: Callable[[], None]) -> None:
        """Explain what the store lacks, keeping each result as it comes."""
        with closing(execute(Explainer(), self._jobs(budget, advance), workers=workers)) as results:
            for result in results:
                episode, found = result
                if self._keeps and isinstance(found, Explanation):
                    _keep(self._store, result)
                else:
                    self._unkept[episode.entry, episode.agent, episode.number] = result
                if isinstance(found, WorldError) and str(found) not in self.faults:
                    self.faults.append(str(found))
                advance()

    def rows(self, folder: Path) -> Iterator[dict[str, Any]]:
        for row in self._rows:
            entry, stored = self._outcomes.records(self._store, row)
            unkept = self._unkept.get((stored.entry, stored.agent, stored.number))
            episode, found = unkept or (stored, self._store.explanation(stored))
            actions = None if episode.actions is None else list(episode.actions)
            yield (
                identify(entry, episode, folder)
                | ending_fields(episode.ending)
                | {"actions": actions}
                | _findings(entry, episode, found)
            )

    def _jobs(self, budget: int | None, advance: Callable[[], None]) -> Iterator[Failure]:
        versions = self._store.about().get("versions", {})
        for row in self._rows:
            job = _failure(self._store, versions, *self._outcomes.records(self._store, row), budget)
            if (stored := self._store.explanation(job.episode)) and job.is_settled_by(stored):
                advance()
            else:
                yield job


def _failure(
    store: Store,
    versions: Mapping[str, Any],
    entry: Entry,
    episode: EpisodeRecord,
    budget: int | None,
) -> Failure:
    task, solution = entry_task(store, entry), store.proof(episode.instance).verdict.solution
    budget = budget or default_budget(task, episode)
    return Failure(task, episode, solution or (), budget, has_same_rules(versions, task))


def _keep(store: Store, result: Explained) -> Explanation | InputError | WorldError:
    if isinstance(result.found, Explanation):
        store.add_explanation(result.episode, result.found)
    return result.found


def _findings(entry: Entry, episode: EpisodeRecord, found: object) -> dict[str, Any]:
    if not isinstance(found, Explanation):
        return dict.fromkeys(("winnable_until", "rescue", "lost_at", "reason")) | {
            "note": str(found)
        }
    note = None
    if episode.steps and not episode.actions:
        note = "its actions were lost with the agent's process, so the rescue is from the start."
    elif not isinstance(load_world(entry.world), SolvesFromStates):
        note = f"the {entry.world} world has no `solve_from`, so the rescue is part of the proof."
    return {
        "winnable_until": found.winnable_until,
        "rescue": list(found.rescue),
        "lost_at": found.lost_at,
        "reason": found.reason or None,
        "note": note,
    }
