"""Episodes that a run is given and does not play, recorded or imported, and their proofs."""

import json
from collections.abc import Callable, Container, Iterable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

from tiltyard.core._endings import AGENT_ERROR
from tiltyard.core._errors import InputError
from tiltyard.core._identity import hash_text
from tiltyard.core._redaction import redact
from tiltyard.core._registry import load_world
from tiltyard.core._task import PASSED, Action, Ending, Task
from tiltyard.core._world import Options
from tiltyard.evaluation._runs.entries import add_entry, entry_task, seed_and_instance
from tiltyard.evaluation._runs.folder import claim, describe_run
from tiltyard.evaluation._runs.jobs import ProofJob, RunWorker
from tiltyard.evaluation._store.records import EpisodeRecord, Proof
from tiltyard.evaluation._store.store import Store
from tiltyard.runtime._executor import Workers, execute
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
    ending: Ending | None = None  # of a failure without an error


@dataclass(frozen=True, slots=True)
class MeasureTable:
    """Figures besides the pass rate, which the report shows as they are."""

    title: str
    rows: Sequence[tuple[str, str, str]]  # a measure's name, its value, and what it counts
    note: str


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
    skipped: Sequence[str] = ()  # why some input is not among the recordings
    tables: Sequence[MeasureTable] = ()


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
        settings = {"episodes": 1, "sample": None, **shared, **request.settings}
        players = {request.agent: {request.world: player}}
        describe_run(draft, {request.world: options}, players, settings=settings)
        with claim(request.folder, draft) as store:
            with store.transaction():
                tables = list(map(asdict, request.tables))
                store.describe(skipped=[*map(redact, request.skipped)], tables=tables)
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
            ending=recording.ending,
            error=recording.error,
        )


def add_given_episode(store: Store, task_id: str, episode: EpisodeRecord) -> None:
    """Add an episode, with a blank proof until the prover has had its turn."""
    if not store.has_final_proof(episode.instance):
        seed, options = episode.seed, episode.options
        blank = Proof(instance=episode.instance, task_id=task_id, seed=seed, options=options)
        store.add_proof(blank, is_final=False)
    if episode.passed or (episode.error and episode.passed is not None):
        episode = replace(episode, ending=PASSED if episode.passed else AGENT_ERROR)
    store.add_episode(episode)


def proof_jobs(store: Store, agents: Container[str]) -> list[ProofJob]:
    """Return a job for each instance that has episodes of these agents and no final proof."""
    jobs: dict[str, ProofJob] = {}
    for entry in store.entries():
        task = None
        for episode in list(store.episodes(entry=entry.name, with_actions=False)):
            is_open = episode.agent in agents and episode.instance not in jobs
            if is_open and not store.has_final_proof(episode.instance):
                task = task or entry_task(store, entry)
                job = ProofJob(task, episode.instance, episode.seed, episode.options)
                jobs[episode.instance] = job
    return list(jobs.values())


def prove(
    store: Store,
    jobs: list[ProofJob],
    on_proof: Callable[[], None],
    *,
    proves: bool,
    workers: Workers,
) -> list[str]:
    """Store each proof as it comes. Return the faults of worlds, whose jobs are left undone."""
    settings = store.about()["settings"]
    proves = proves and settings["prove"]
    worker = RunWorker(players={}, prove=proves, budget=settings["budget"])
    faults = []
    with closing(execute(worker, jobs, workers=workers if jobs else 1)) as results:
        for result in results:
            if isinstance(result, Proof):
                # Without the prover it is not final, so that a later command can prove it.
                store.add_proof(result, is_final=proves)
            else:
                faults.append(str(result))
            on_proof()
    return faults
