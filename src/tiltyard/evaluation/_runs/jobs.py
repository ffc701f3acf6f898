"""What a worker does: proving an instance, or playing a batch of episodes."""

import logging
from collections import defaultdict, deque
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, TypeAlias

from tiltyard.agents._faults import AgentError, WorldError, blaming_the_world
from tiltyard.agents._player import EpisodeResult, EpisodeStart, Player
from tiltyard.agents._supervisor import SupervisedPlayer
from tiltyard.core._errors import InputError, Problem
from tiltyard.core._registry import load_world
from tiltyard.core._task import Task, Verdict
from tiltyard.core._world import Options
from tiltyard.evaluation._store.records import EpisodeRecord, Proof

NOT_PROVED = Verdict(kind="unknown", reason="The prover has not been run on it.")
REFUSED = "-refused"  # ends the instance key of a task that its world cannot play

_log = logging.getLogger("tiltyard")


@dataclass(frozen=True, slots=True, kw_only=True)
class ProofJob:
    task: Task
    instance: str
    seed: int
    options: Options

    def blank(self) -> Proof:
        return blank_proof(self.task.id, self.instance, self.seed, self.options)


def blank_proof(task_id: str, instance: str, seed: int, options: Options) -> Proof:
    return Proof(
        instance=instance,
        task_id=task_id,
        seed=seed,
        options=options,
        verdict=NOT_PROVED,
        warnings=(),
        features={},
    )


@dataclass(frozen=True, slots=True, kw_only=True)
class EpisodeJob:
    task: Task  # named and labelled as its entry
    instance: str
    seed: int
    options: Options
    agent: str
    number: int
    setup: str | None = None  # stands for the world, if the agent plays it under several options
    agent_seed: int | None = None  # if it is not `seed`

    @property
    def start(self) -> EpisodeStart:
        return EpisodeStart(self.task, self.seed, self.agent_seed)

    @property
    def player(self) -> tuple[str, str]:
        return self.agent, self.setup or self.task.world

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


class BatchJob(NamedTuple):
    """Episodes of one player that are played together. Most agents' batches hold one.

    A network's rounding and an agent's random draws can depend on the whole batch. So the plan of
    the work fixes its episodes, and it is played whole even if only some are wanted.
    """

    episodes: tuple[EpisodeJob, ...]
    wanted: tuple[int, ...] = (0,)  # indexes


class BatchFault(NamedTuple):
    """A batch went wrong. Playing its episodes one at a time shows which is to blame."""

    job: BatchJob
    cause: str


Result: TypeAlias = Proof | list[EpisodeRecord] | WorldError


def in_batches(
    jobs: Iterable[ProofJob | EpisodeJob], worker: "RunWorker"
) -> Iterator[ProofJob | tuple[EpisodeJob, ...]]:
    """Group each player's episodes, in their order. Proofs pass through."""
    waiting: dict[tuple[str, str], list[EpisodeJob]] = defaultdict(list)
    for job in jobs:
        if isinstance(job, ProofJob):
            yield job
        elif job.instance.endswith(REFUSED):  # it would spoil a batch
            yield (job,)
        else:
            waiting[job.player].append(job)
            if len(waiting[job.player]) == worker.players[job.player].batch_size:
                yield tuple(waiting.pop(job.player))
    yield from map(tuple, waiting.values())


def results_of(
    jobs: Iterable[ProofJob | BatchJob],
    do_all: Callable[[Iterable[Any]], Iterator[Any]],
    warned: set[str],
) -> Iterator[Result]:
    """Do jobs with a `worker_pool`'s function, and then the episodes of each faulty batch.

    `warned` gains the agents whose first such batch has been reported.
    """
    singles: deque[BatchJob] = deque()

    def queue(fresh: Iterable[ProofJob | BatchJob]) -> Iterator[ProofJob | BatchJob]:
        for job in fresh:
            yield job
            while singles:
                yield singles.popleft()

    for result in do_all(queue(jobs)):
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
    players: Mapping[tuple[str, str], Player | SupervisedPlayer]  # by agent and setup
    prove: bool
    budget: int | None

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
        verdict, problems = lint_and_prove(
            job.task, job.seed, job.options, self.budget, prove=self.prove
        )
        try:
            with blaming_the_world(job.task):
                features = load_world(job.task.world).features(job.task, job.seed)
        except InputError:
            features = {}
        # Without the path, since several entries may share the proof.
        warnings = tuple(str(replace(problem, path=None)) for problem in problems)
        return replace(job.blank(), verdict=verdict, warnings=warnings, features=features)

    def _play(self, job: BatchJob) -> list[EpisodeRecord] | BatchFault:
        first, *others = job.episodes
        player = self.players[first.player]
        if not others:
            result = player.play(first.task, first.seed, first.options, first.agent_seed)
            return [first.record(result)]
        try:
            results = player.play_batch([each.start for each in job.episodes], first.options)
        except AgentError as error:
            return BatchFault(job, f"The agent {error}")
        except (InputError, WorldError) as error:
            return BatchFault(job, str(error))
        return [job.episodes[index].record(results[index]) for index in job.wanted]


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
