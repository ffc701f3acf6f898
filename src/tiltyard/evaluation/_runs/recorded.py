"""A run of episodes that were played before: their actions are stored, so they can be replayed."""

import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from tiltyard.core._errors import InputError
from tiltyard.core._identity import hash_text
from tiltyard.core._redaction import redact_command
from tiltyard.core._registry import load_world
from tiltyard.core._task import Action, Task
from tiltyard.core._world import Options
from tiltyard.evaluation._runs.entries import add_entry, seed_and_instance
from tiltyard.evaluation._runs.folder import claim
from tiltyard.evaluation._runs.proving import add_given_episode
from tiltyard.evaluation._runs.versions import versions
from tiltyard.evaluation._store.records import EpisodeRecord
from tiltyard.evaluation._store.store import Store
from tiltyard.runtime._executor import Workers
from tiltyard.tasks._files import safe_name
from tiltyard.tasks._templates.names import Namer

MAX_NAME_BYTES = 120


@dataclass(frozen=True, slots=True, kw_only=True)
class Recording:
    """What one agent did on one task, which carries the entry's name and labels."""

    task: Task
    origin: str
    actions: tuple[Action, ...] | None  # None if they cannot be replayed
    passed: bool | None  # None if it was not decided
    error: str | None = None  # why not


@dataclass(frozen=True, slots=True, kw_only=True)
class RecordedRequest:
    folder: Path
    world: str
    agent: str
    target: str  # where the recordings came from, in words
    env: Options  # under which the actions replay
    settings: Mapping[str, Any]  # what decided the results, besides the seed and the budget
    seed: int = 0
    budget: int | None = None
    prove: bool = True
    workers: Workers = 1
    command: Sequence[str] = ()


@contextmanager
def open_recorded(request: RecordedRequest, recordings: Iterable[Recording]) -> Iterator[Store]:
    """Yield a store with an entry and an episode for each recording, its proofs still to make.

    A folder that holds the same run is taken up again, and one with another run is refused.
    """
    options = load_world(request.world).read_options(request.env)
    with Store.draft() as draft:
        episodes = list(_enter(draft, recordings, request, options))
        if not episodes:
            raise InputError("there is nothing to make a run of, so no folder was written.")
        results = json.dumps([(episode.actions, episode.passed) for episode in episodes])
        code = {"its results": hash_text(results)}
        player = {"target": request.target, "code": code, "options": options}
        shared = {name: getattr(request, name) for name in ("seed", "prove", "budget")}
        draft.add_agent(request.agent)
        draft.describe(
            versions=versions([request.world]),
            command=redact_command(request.command),
            settings={"episodes": 1, "sample": None, **shared, **request.settings},
            env={request.world: options},
            players={request.agent: {request.world: player}},
        )
        with claim(request.folder, draft) as store:
            with store.transaction():
                for entry, episode in zip(store.entries(), episodes, strict=True):
                    if not store.has_episode(entry.name, episode.agent, episode.number):
                        add_given_episode(store, entry.task_id, episode)
            yield store


def _enter(
    draft: Store, recordings: Iterable[Recording], request: RecordedRequest, options: Options
) -> Iterator[EpisodeRecord]:
    """Add each recording's task to the draft, under a name that is safe as a file's."""
    names = Namer("~")
    for recording in recordings:
        short = safe_name(recording.task.name).encode()[:MAX_NAME_BYTES].decode(errors="ignore")
        task = replace(recording.task, name=names.claim(safe_name(short)))
        add_entry(draft, task, recording.origin)
        seed, instance = seed_and_instance(task, 0, request.seed, options)
        yield EpisodeRecord(
            entry=task.name,
            agent=request.agent,
            number=0,
            seed=seed,
            instance=instance,
            options=options,
            passed=recording.passed,
            reward=None,
            steps=None if recording.actions is None else len(recording.actions),
            actions=recording.actions,
            error=recording.error,
        )
