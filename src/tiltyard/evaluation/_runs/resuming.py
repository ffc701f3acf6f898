"""Checking that an agent is still the one that played a store's episodes.

Its code is compared by hash elsewhere. Its data cannot be: a hash misses what comes from a
variable or a server, and cannot tell new weights from a cache that has grown. So stored episodes
are played again, and their actions compared. Hashes decide how many.
"""

import logging
import os
from collections.abc import Callable, Iterable
from contextlib import suppress
from typing import NamedTuple, TypeAlias

from tiltyard.agents._supervisor import SupervisedPlayer
from tiltyard.core._errors import InputError
from tiltyard.evaluation._runs.jobs import Batch, BatchJob, RunWorker
from tiltyard.evaluation._runs.request import Request
from tiltyard.evaluation._store.records import EpisodeRecord
from tiltyard.evaluation._store.store import Store
from tiltyard.runtime._output import merge_data_files, refuse

SAMPLE_EPISODES = 4  # that are played again even if no file has changed
REPEATS = 2  # of an episode that went otherwise, to tell a changed agent from a random one
TRUST_VARIABLE = "TILTYARD_TRUST_AGENT"

Batches: TypeAlias = Callable[[], Iterable[Batch]]

_FIX = f"Restore the agent to resume it, set {TRUST_VARIABLE}=1 if it is in fact the same"

_log = logging.getLogger("tiltyard")


def resume_agent(
    agent: str, worker: RunWorker, store: Store, batches: Batches, request: Request
) -> None:
    """Discard the episodes that are to be retried. Raise an InputError unless the rest still stand.

    `batches` yields the agent's batches as the work was planned. Call this in a transaction, so
    that a refusal puts back what was discarded.
    """
    assert request.output is not None
    store.discard_for_retry(agent, errors=request.retry_errors, timeout_s=request.timeout)
    players = [
        player
        for (name, _), player in worker.players.items()
        if name == agent and isinstance(player, SupervisedPlayer)
    ]
    if not players or not (stored := store.count_episodes(agent)):
        return
    known, rerun = store.data_files(agent), _Rerun(agent, worker, store)
    is_trusted = os.environ.get(TRUST_VARIABLE) == "1"
    # The sample also shows which files the agent picks now.
    mismatch = None if is_trusted else rerun.first_mismatch(batches(), limit=SAMPLE_EPISODES)
    changed = list(dict.fromkeys(c for one in players for c in one.data_changes(agent, known)))
    is_unhashed = any(player.reads_its_own_files(known) for player in players)
    if (changed or is_unhashed) and not (mismatch or is_trusted):
        _log.warning("checking all stored episodes of %s, as its files may have changed.", agent)
        mismatch = rerun.first_mismatch(batches(), with_errors=bool(changed))
    if changed and not is_trusted and (mismatch or rerun.matched < stored):
        refuse(changed, request.output, _FIX)
    if mismatch and rerun.is_repeatable(mismatch):
        cause = f"now acts otherwise on {mismatch.batch[mismatch.row].task.name}"
        refuse([f"agent {agent}: it has changed, and {cause}"], request.output, _FIX)
    is_renewed = changed or (is_unhashed and rerun.matched == stored)
    store.set_data_files(agent, merge_data_files({} if is_renewed else known, rerun.files, agent))


class _Mismatch(NamedTuple):
    batch: Batch
    row: int
    played: list[EpisodeRecord | None]  # in its batch, and alone


class _Rerun:
    """Plays an agent's stored episodes again, in this process's own player."""

    def __init__(self, agent: str, worker: RunWorker, store: Store) -> None:
        self.files: dict[str, str] = {}  # the hashes of those that it has opened
        self.matched = 0  # episodes, in the last pass
        self._agent, self._worker, self._store = agent, worker, store

    def first_mismatch(
        self, batches: Iterable[Batch], *, limit: int | None = None, with_errors: bool = False
    ) -> _Mismatch | None:
        """Without `with_errors`, skip batches that had one: a time-out is slow to repeat."""
        self.matched = 0
        for batch in batches:
            stored = stored_episodes(self._store, batch)
            if not stored or (not with_errors and any(one.error for one in stored.values())):
                continue
            played = self._play(batch)
            for row, episode in stored.items():
                attempts = [played[row]]
                if len(batch) > 1 and not _is_alike(episode, played[row]):
                    attempts += self._play((batch[row],))  # as it was, if the batch went wrong
                if not _is_alike(episode, attempts[-1]):
                    return _Mismatch(batch, row, attempts)
                self.matched += 1
            if limit and self.matched >= limit:
                break
        return None

    def is_repeatable(self, mismatch: _Mismatch) -> bool:
        """An agent that fails now, or acts anew each time, shows nothing about its old episodes."""
        batch, row, attempts = mismatch
        if attempts[0] is None:  # it does not play in batches
            batch, row = (batch[row],), 0
        played = attempts[0] or attempts[-1]
        if played is None or played.error:
            return False
        return all(_is_alike(played, self._play(batch)[row]) for _ in range(REPEATS))

    def _play(self, batch: Batch) -> list[EpisodeRecord | None]:
        result = None
        with suppress(InputError):  # such as a server that is down, which finished work can bear
            result = self._worker.do(BatchJob(batch, range(len(batch))))
        if not isinstance(result, list):
            return [None] * len(batch)
        self.files = merge_data_files(self.files, result[0].data_files, self._agent)
        return [*result]


def stored_episodes(store: Store, batch: Batch) -> dict[int, EpisodeRecord]:
    """Return those that the store has, by row."""
    return {
        row: episode
        for row, job in enumerate(batch)
        for episode in store.episodes(entry=job.task.name, agent=job.agent, number=job.number)
        if episode.seed == job.seed
    }


def _is_alike(stored: EpisodeRecord, now: EpisodeRecord | None) -> bool:
    return now is not None and (stored.actions, stored.passed) == (now.actions, now.passed)
