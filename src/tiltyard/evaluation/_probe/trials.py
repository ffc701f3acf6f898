"""The search's episodes, played for real and stored. A resumed search reads them back."""

from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from tiltyard.core._errors import InputError
from tiltyard.core._identity import derive_seed
from tiltyard.core._records import Episode, Proof
from tiltyard.core._registry import load_world
from tiltyard.core._store import Store
from tiltyard.core._task import Task
from tiltyard.core._world import Options
from tiltyard.evaluation._faults import WorldError, blaming_the_world
from tiltyard.evaluation._probe.choices import Choices
from tiltyard.evaluation._probe.evidence import BudgetSpentError
from tiltyard.evaluation._probe.space import Axis, Point
from tiltyard.evaluation._runs.entries import add_entry
from tiltyard.evaluation._runs.jobs import EpisodeJob, ProofJob
from tiltyard.evaluation._runs.proving import add_given_episode

TRIES_PER_EPISODE = 10  # tasks that are not solvable cost no episode, but must end the search too
_HOPELESS_TRIES = 100


class ProbeStore(Store):
    written_by = "tiltyard probe"
    own_key = "probe"

    def prover_solved(self, instance: str) -> bool:
        """Leave passes aside: on resuming, the store holds some that have yet to happen."""
        query = "SELECT count(*) FROM proofs WHERE instance = ? AND kind = 'solvable'"
        return bool(self._value(query, (instance,)))


class Trials:
    """The `Subject` of a search."""

    def __init__(
        self,
        choices: Choices,
        store: ProbeStore,
        do_all: Callable[[Iterable[Any]], Iterator[Any]],
        *,
        agent: str,
        options: Options,
        on_episodes: Callable[[int], object],
    ) -> None:
        settings = store.about()["settings"]
        self.axes: Sequence[Axis] = choices.axes
        self.count = choices.template.count * len(choices.first_tasks)
        self.budget: int = settings["episodes to spend"]
        self.spent = 0
        self.skipped: Counter[str] = Counter()  # tries that gave no evidence, by cause
        self.unreadable: str | None = None  # why, for the first such variation
        self.first_error: str | None = None  # of the agent, with the task's name
        self.failures: Counter[str] = Counter()  # by entry, less its passes
        self.paired: dict[tuple[str, ...], list[list[int]]] = {}  # episodes' numbers, by entries
        self._choices, self._store, self._do_all = choices, store, do_all
        self._agent, self._options, self._on_episodes = agent, options, on_episodes
        self._seed, self._tries, self._unsolved = settings["seed"], 0, 0
        self._tasks: dict[Hashable, Task | None] = {}
        self._numbers: Counter[str] = Counter()
        self._passed: set[str] = set()

    def identify(self, point: Point) -> Hashable:
        try:
            return self._choices.identify(point)
        except InputError:
            return point

    def task(self, point: Point) -> Task | None:
        """Return the point's task, entered in the store, or None if it cannot be read."""
        key = self.identify(point)
        if key not in self._tasks:
            try:
                task = self._choices.task(point, len(self._tasks))
            except InputError as error:
                self._tasks[key] = None
                self.skipped["unreadable"] += 1
                self.unreadable = self.unreadable or str(error.problems[0])
                return None
            if not self._store.entry(task.name):
                with self._store.transaction():
                    add_entry(self._store, task, str(self._choices.template.path))
            self._tasks[key] = replace(task, path=Path(task.name))
        return self._tasks[key]

    def play(self, points: Sequence[Point], *, is_paired: bool = False) -> list[bool | None]:
        limit = TRIES_PER_EPISODE * self.budget if self.spent else _HOPELESS_TRIES
        if self.spent + len(points) > self.budget or (points and self._tries > limit):
            raise BudgetSpentError
        seed = derive_seed(self._seed, "pair", self._tries) if is_paired else None
        self._tries += len(points)
        jobs = [self._job(point, seed) for point in points]
        # A pass is its own proof, so proving first pays only where many tasks cannot be solved.
        if not self.spent or self._unsolved > 0.02 * self._tries:
            self._prove(filter(None, jobs))
            jobs = [job if job and self._is_solvable(job) else None for job in jobs]
        episodes = self._episodes(list(filter(None, jobs)))
        self._passed |= {episode.instance for episode in episodes.values() if episode.passed}
        self._prove(job for job in jobs if job and episodes[_key(job)].passed is False)
        outcomes = [job and self._outcome(job, episodes[_key(job)]) for job in jobs]
        if is_paired and outcomes == [True, False]:
            played = list(filter(None, jobs))
            names = tuple(job.task.name for job in played)
            self.paired.setdefault(names, []).append([job.number for job in played])
        return [outcome if isinstance(outcome, bool) else None for outcome in outcomes]

    def _job(self, point: Point, seed: int | None) -> EpisodeJob | None:
        if (task := self.task(point)) is None:
            return None
        number = self._numbers[task.name]
        self._numbers[task.name] += 1
        seed = derive_seed(self._seed, task.name, task.id, number) if seed is None else seed
        try:
            with blaming_the_world(task):
                instance = load_world(task.world).instance_key(task, seed, self._options)
        except InputError:
            self.skipped["refused by their world"] += 1
            return None
        facts: dict[str, Any] = {"instance": instance, "seed": seed, "options": self._options}
        return EpisodeJob(task=task, agent=self._agent, number=number, **facts)

    def _is_solvable(self, job: EpisodeJob) -> bool:
        if job.instance in self._passed or self._store.prover_solved(job.instance):
            return True
        self._unsolved += 1
        self.skipped["not proved solvable"] += 1
        return False

    def _outcome(self, job: EpisodeJob, episode: Episode) -> bool | None:
        if episode.error:
            self.skipped["errors of the agent"] += 1
            self.first_error = self.first_error or f"{job.task.name}: {episode.error}"
            return None
        if not self._is_solvable(job):
            return None
        self.failures[job.task.name] += -1 if episode.passed else 1
        return not episode.passed

    def _prove(self, jobs: Iterable[EpisodeJob]) -> None:
        unproved = {
            job.instance: ProofJob(
                task=job.task, instance=job.instance, seed=job.seed, options=job.options
            )
            for job in jobs
            if job.instance not in self._passed and not self._store.has_final_proof(job.instance)
        }
        for proof in self._do(unproved.values()):
            assert isinstance(proof, Proof)
            self._store.add_proof(proof)

    def _episodes(self, jobs: list[EpisodeJob]) -> dict[tuple[str, int], Episode]:
        store = self._store
        episodes = {
            (episode.entry, episode.number): episode
            for name in {job.task.name for job in jobs}
            for episode in store.episodes(entry=name, with_actions=False)
        }
        missing = {_key(job): job for job in jobs if _key(job) not in episodes}
        for episode in self._do(missing.values()):
            assert isinstance(episode, Episode)
            task = missing[episode.entry, episode.number].task
            with store.transaction():
                add_given_episode(store, task.id, episode)
            episodes[episode.entry, episode.number] = episode
        self.spent += len(jobs)
        self._on_episodes(len(jobs))
        return episodes

    def _do(self, jobs: Iterable[ProofJob | EpisodeJob]) -> Iterator[Proof | Episode]:
        for result in self._do_all(list(jobs)):
            if isinstance(result, WorldError):
                raise InputError(str(result))
            yield result


def _key(job: EpisodeJob) -> tuple[str, int]:
    return job.task.name, job.number
