"""What a worker does: judging an instance, or playing an episode."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

from tiltyard.agents._faults import WorldError, blaming_the_world
from tiltyard.agents._player import Player
from tiltyard.agents._supervisor import SupervisedPlayer
from tiltyard.core._errors import InputError, Problem
from tiltyard.core._registry import load_world
from tiltyard.core._task import Task, Verdict
from tiltyard.core._world import Options
from tiltyard.evaluation._store.records import EpisodeRecord, Proof

NOT_PROVED = Verdict(kind="unknown", reason="The prover has not been run on it.")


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


@dataclass(frozen=True, slots=True, kw_only=True)
class RunWorker:
    players: Mapping[tuple[str, str], Player | SupervisedPlayer]  # by agent and world
    prove: bool
    budget: int | None

    def do(self, job: ProofJob | EpisodeJob) -> Proof | EpisodeRecord | WorldError:
        load_world(job.task.world)  # a machine that lacks it must stop the work, not store errors
        try:
            return self._prove(job) if isinstance(job, ProofJob) else self._play(job)
        except WorldError as error:
            return error

    def close(self) -> None:
        for player in self.players.values():
            player.close()

    def _prove(self, job: ProofJob) -> Proof:
        verdict, problems = judge(job.task, job.seed, job.options, self.budget, prove=self.prove)
        try:
            with blaming_the_world(job.task):
                features = load_world(job.task.world).features(job.task, job.seed)
        except InputError:
            features = {}
        # Without the path, since several entries may share the proof.
        warnings = tuple(str(replace(problem, path=None)) for problem in problems)
        return replace(job.blank(), verdict=verdict, warnings=warnings, features=features)

    def _play(self, job: EpisodeJob) -> EpisodeRecord:
        player = self.players[job.agent, job.setup or job.task.world]
        outcome = player.play(job.task, job.seed, job.options, job.agent_seed)
        return EpisodeRecord(
            entry=job.task.name,
            agent=job.agent,
            number=job.number,
            seed=job.seed,
            instance=job.instance,
            options=job.options,
            passed=outcome.passed,
            reward=outcome.reward,
            steps=None if outcome.passed is None else outcome.steps,
            actions=outcome.actions,
            error=outcome.error,
            timeout_s=outcome.timeout_s,
            data_files=outcome.data_files,
        )


def judge(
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
