"""What a worker does: proving an instance, or playing a batch of episodes."""

import logging
from collections import defaultdict, deque
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, NamedTuple, TypeAlias

from tiltyard.agents._faults import AgentError, WorldError, blaming_the_world
from tiltyard.agents._player import EpisodeResult, EpisodeStart
from tiltyard.agents._supervisor import AnyPlayer
from tiltyard.core._errors import InputError, Problem
from tiltyard.core._registry import load_world
from tiltyard.core._task import Task, Verdict
from tiltyard.core._world import Options
from tiltyard.evaluation._store.records import NOT_PROVED, EpisodeRecord, Proof
from tiltyard.runtime._executor import Workers, worker_pool

REFUSED = "-refused"  # ends the instance key of a task that its world cannot play

_log = logging.getLogger("tiltyard")


@dataclass(frozen=True, slots=True)
class ProofJob:
    task: Task  # named and labelled as its entry
    instance: str
    seed: int
    options: Options

    def blank(self) -> Proof:
        task_id = self.task.id
        return Proof(instance=self.instance, task_id=task_id, seed=self.seed, options=self.options)


@dataclass(frozen=True, slots=True)
class EpisodeJob:
    task: Task
    instance: str
    seed: int
    options: Options
    agent: str
    setup: str  # the world, or what stands for it if the agent plays it under several options
    number: int
    agent_seed: int

    @property
    def player(self) -> tuple[str, str]:
        return self.agent, self.setup

    @property
    def key(self) -> tuple[str, str, int]:
        """Its entry, agent and number, by which a store knows it."""
        return self.task.name, self.agent, self.number

    @property
    def start(self) -> EpisodeStart:
        return EpisodeStart(self.task, self.seed, self.agent_seed)

    def record(self, result: EpisodeResult) -> EpisodeRecord:
        fields = {name: getattr(result, name) for name in EpisodeResult.__slots__}
        fields["steps"] = None if result.passed is None else result.steps
        return EpisodeRecord(
            entry=self.task.name,
            agent=self.agent,
            number=self.number,
            seed=self.seed,
            instance=self.instance,
            options=self.options,
            **fields,
        )


Batch: TypeAlias = tuple[EpisodeJob, ...]


class BatchJob(NamedTuple):
    """Episodes of one player that are played together. Most agents' batches hold one.

    A network's rounding and an agent's random draws can depend on the whole batch. So the plan of
    the work fixes its episodes, and it is played whole even if only some are wanted.
    """

    episodes: Batch
    wanted: Sequence[int] = (0,)  # indexes


class BatchFault(NamedTuple):
    """A batch went wrong. Playing its episodes one at a time shows which is to blame."""

    job: BatchJob
    cause: str


Result: TypeAlias = Proof | list[EpisodeRecord] | WorldError
DoJobs: TypeAlias = Callable[[Iterable[ProofJob | BatchJob]], Iterator[Result]]


def _retrying_singly(
    do_all: Callable[[Any], Iterator[Any]], warned: set[str], jobs: Iterable[ProofJob | BatchJob]
) -> Iterator[Result]:
    """Do jobs, and then the episodes of each faulty batch. Warn once for each agent."""
    singles: deque[BatchJob] = deque()

    def queue() -> Iterator[ProofJob | BatchJob]:
        for job in jobs:
            yield job
            while singles:
                yield singles.popleft()

    for result in do_all(queue()):
        if not isinstance(result, BatchFault):
            yield result
            continue
        episodes, wanted = result.job
        singles += (BatchJob((episodes[index],)) for index in wanted)
        if (agent := episodes[0].agent) not in warned:
            warned.add(agent)
            note = "batches of %s that go wrong are played again, an episode at a time. One did: %s"
            _log.warning(note, agent, result.cause)
    if singles:
        yield from do_all(singles)


@dataclass(frozen=True, slots=True, kw_only=True)
class RunWorker:
    players: Mapping[tuple[str, str], AnyPlayer]  # by agent and setup
    prove: bool
    budget: int | None

    def in_batches(self, jobs: Iterable[ProofJob | EpisodeJob]) -> Iterator[ProofJob | Batch]:
        """Group each player's episodes, in their order. Proofs pass through."""
        waiting: dict[tuple[str, str], list[EpisodeJob]] = defaultdict(list)
        for job in jobs:
            if isinstance(job, ProofJob):
                yield job
            elif job.instance.endswith(REFUSED):  # it would spoil a batch
                yield (job,)
            else:
                waiting[job.player].append(job)
                if len(waiting[job.player]) == self.players[job.player].batch_size:
                    yield tuple(waiting.pop(job.player))
        yield from map(tuple, waiting.values())

    @contextmanager
    def pool(self, workers: Workers) -> Iterator[DoJobs]:
        with worker_pool(self, workers) as do_all:
            yield partial(_retrying_singly, do_all, set())

    def do(self, job: ProofJob | BatchJob) -> Result | BatchFault:
        # A machine that lacks the world must stop the work, not store errors.
        load_world((job if isinstance(job, ProofJob) else job.episodes[0]).task.world)
        try:
            return self._prove(job) if isinstance(job, ProofJob) else self._play(job)
        except WorldError as error:
            return error

    def close(self) -> None:
        for player in self.players.values():
            player.close()

    def _prove(self, job: ProofJob) -> Proof:
        task, seed, options = job.task, job.seed, job.options
        verdict, problems = lint_and_prove(task, seed, options, self.budget, prove=self.prove)
        features = features_of(task, seed)
        # Without the path, since several entries may share the proof.
        warnings = tuple(str(replace(problem, path=None)) for problem in problems)
        return replace(job.blank(), verdict=verdict, warnings=warnings, features=features)

    def _play(self, job: BatchJob) -> list[EpisodeRecord] | BatchFault:
        first, *others = job.episodes
        player = self.players[first.player]
        if not others:
            result = player.play(first.task, first.seed, first.options, first.agent_seed)
            return [first.record(result)]
        starts = [each.start for each in job.episodes]
        try:
            results = player.play_batch(starts, first.options)
        except AgentError as error:
            return BatchFault(job, f"The agent {error}")
        except (InputError, WorldError) as error:
            return BatchFault(job, str(error))
        return [job.episodes[index].record(results[index]) for index in job.wanted]


def features_of(task: Task, seed: int) -> dict[str, float]:
    """Measure a task. One that its world refuses has no features."""
    with suppress(InputError), blaming_the_world(task):
        return load_world(task.world).features(task, seed)
    return {}


def lint_and_prove(
    task: Task, seed: int, options: Options, budget: int | None, *, prove: bool = True
) -> tuple[Verdict, list[Problem]]:
    """Lint and prove a task. One that its world refuses is `unknown`, and the reason says why."""
    world = load_world(task.world)
    problems: list[Problem] = []
    try:
        with blaming_the_world(task):
            problems = world.lint(task, seed, options)
            verdict = world.solve(task, seed, options, budget) if prove else NOT_PROVED
    except InputError as error:
        verdict = Verdict(kind="unknown", reason=" ".join(p.message for p in error.problems))
    return verdict, problems
