"""The search's episodes, played for real and stored. A resumed search reads them back."""

from collections import Counter, defaultdict
from collections.abc import Callable, Container, Hashable, Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from tiltyard.agents._faults import WorldError, blaming_the_world
from tiltyard.core._errors import InputError
from tiltyard.core._identity import derive_seed
from tiltyard.core._redaction import redact
from tiltyard.core._registry import load_world
from tiltyard.core._task import Task, VerdictKind
from tiltyard.core._world import Options
from tiltyard.evaluation._probe.choices import Choices
from tiltyard.evaluation._probe.scores import EpisodeScore
from tiltyard.evaluation._probe.space import Axis, BudgetSpentError, Point
from tiltyard.evaluation._runs.entries import add_entry
from tiltyard.evaluation._runs.jobs import Batch, BatchJob, DoJobs, EpisodeJob, ProofJob, RunWorker
from tiltyard.evaluation._runs.recorded import add_given_episode
from tiltyard.evaluation._runs.request import Request
from tiltyard.evaluation._runs.resuming import resume_agent, stored_episodes
from tiltyard.evaluation._store.records import Entry, EpisodeRecord, Proof
from tiltyard.evaluation._store.store import Store
from tiltyard.tasks._split import is_in_split

_POSITION = "(SELECT position FROM entries WHERE name = ?)"
TRIES_PER_EPISODE = 10  # impossible tasks cost no episode, but must end the search too
_HOPELESS_TRIES = 100


class ProbeStore(Store):
    written_by = "tiltyard probe"
    own_key = "probe"

    def prover_kind(self, instance: str) -> VerdictKind:
        """Leave passes aside: on resuming, the store holds some that have yet to happen."""
        kind: VerdictKind = self._value("SELECT kind FROM proofs WHERE instance = ?", (instance,))
        return kind

    def discard_findings(self) -> None:
        self._db.execute("DELETE FROM about WHERE key = 'findings'")

    def discard_episode(self, entry: str, number: int) -> None:
        query = f"DELETE FROM episodes WHERE entry = {_POSITION} AND number = ?"
        self._db.execute(query, (entry, number))

    def discard_entry(self, entry: Entry, folder: Path) -> None:
        """Remove an entry with its episodes, and its file unless someone has edited that."""
        file = folder / entry.path
        if file.is_file() and file.read_bytes() == self.copy_text(entry).encode():
            file.unlink()
        self._db.execute(f"DELETE FROM episodes WHERE entry = {_POSITION}", (entry.name,))
        self._db.execute("DELETE FROM entries WHERE name = ?", (entry.name,))

    def keep_only(
        self, entries: Container[str], episodes: Container[tuple[str, int]], folder: Path
    ) -> None:
        """Remove what only an earlier search played."""
        with self.transaction():
            for entry in list(self.entries()):
                if entry.name not in entries:
                    self.discard_entry(entry, folder)
            for episode in list(self.episodes(with_actions=False)):
                if (episode.entry, episode.number) not in episodes:
                    self.discard_episode(episode.entry, episode.number)
            self._db.execute(
                "DELETE FROM proofs WHERE task_id NOT IN (SELECT task_id FROM entries)"
            )
            self._db.execute("DELETE FROM tasks WHERE id NOT IN (SELECT task_id FROM entries)")


class ProbeEvaluator:
    """The `Evaluator` of a search."""

    def __init__(
        self,
        choices: Choices,
        store: ProbeStore,
        worker: RunWorker,
        do_all: DoJobs,
        request: Request,
        options: Options,
        on_episodes: Callable[[int], object],
    ) -> None:
        assert request.output is not None and request.budget is not None
        self.axes: Sequence[Axis] = choices.axes
        self.count = choices.variations * len(choices.first_tasks)
        self.budget: int = request.budget
        self.spent = 0
        self.scores: list[EpisodeScore | None] = []  # for each try; None if its task is left out
        self.played: dict[tuple[str, int], EpisodeRecord] = {}  # by entry and number
        self.unreadable: str | None = None  # why, for the first such variation
        self.paired: dict[tuple[str, ...], list[list[int]]] = {}  # episodes' numbers, by entries
        self._choices, self._store, self._worker, self._do_all = choices, store, worker, do_all
        self._request, self._options, self._on_episodes = request, options, on_episodes
        self._folder, self._seed = request.output, request.seed
        [(self._agent, self._world)] = worker.players
        self._read_back: list[Batch] | None = []  # until the first episode has to be played
        self._tries = self._impossible = 0
        self._tasks: dict[Hashable, Task | None] = {}
        self._numbers: Counter[str] = Counter()
        self._passed: set[str] = set()
        self._left_out: dict[str, set[Hashable]] = defaultdict(set)  # tasks, by cause
        self._counted: set[str] = set()  # ids of the tasks that have a score

    def resume(self) -> None:
        """Check the agent against the batches that were read back, unless that has been done."""
        batches, self._read_back = self._read_back, None
        if batches is not None:
            with self._store.transaction():
                self._store.discard_findings()
                resume_agent(self._agent, self._worker, self._store, lambda: batches, self._request)

    def entries(self) -> dict[str, Task]:
        return {task.name: task for task in self._tasks.values() if task}

    def left_out(self) -> dict[str, int]:
        """Count the distinct tasks that were drawn and left out, by cause."""
        counts: Counter[str] = Counter()
        for cause, tasks in self._left_out.items():
            counts[cause] += len(tasks - self._counted)
            counts[f"{cause} under some seeds"] += len(tasks & self._counted)
        return dict(+counts)

    def failing_seeds(self) -> dict[str, int]:
        """Return a failed seed for each task with a solvable instance that mostly fails."""
        solvable = {score.instance for score in self.scores if score and score.is_solvable}
        episodes = [e for e in self.played.values() if e.instance in solvable]
        leads: Counter[str] = Counter()
        for episode in episodes:
            leads[episode.instance] += (episode.passed is False) - (episode.passed is True)
        tasks, first = self.entries(), dict[str, EpisodeRecord]()
        for episode in episodes:
            if episode.passed is False and leads[episode.instance] > 0:
                first.setdefault(tasks[episode.entry].id, episode)
        return {episode.entry: episode.seed for episode in first.values()}

    def identify(self, point: Point) -> Hashable:
        try:
            return self._choices.identify(point)
        except InputError:
            return point

    def task(self, point: Point) -> Task | None:
        """Return the point's task, entered in the store, or None if it is not to be played."""
        key = self.identify(point)
        if key not in self._tasks:
            try:
                task = self._choices.task(point, len(self._tasks))
            except InputError as error:
                self._tasks[key] = None
                self._left_out["unreadable"].add(key)
                self.unreadable = self.unreadable or redact(str(error.problems[0]))
                return None
            if not is_in_split(task.id, self._request.split):
                self._tasks[key] = None
                return None
            self._enter(task)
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
        if not self.spent or self._impossible > 0.02 * self._tries:
            self._prove(filter(None, jobs))
            jobs = [job if job and self._is_possible(job) else None for job in jobs]
        self._play(list(filter(None, jobs)))
        self._prove(filter(None, jobs))
        scores = [self._score(job) if job and self._is_possible(job) else None for job in jobs]
        self.scores += scores
        # A failure on an `unknown` task counts in the rates, but is no evidence for a rule.
        outcomes = [score.failed if score and score.is_solvable else None for score in scores]
        if is_paired and outcomes == [True, False]:
            played = list(filter(None, jobs))
            names = tuple(job.task.name for job in played)
            self.paired.setdefault(names, []).append([job.number for job in played])
        return outcomes

    def _enter(self, task: Task) -> None:
        stored = self._store.entry(task.name)
        if stored and (stored.task_id, stored.labels) == (task.id, task.labels):
            return
        if stored:
            self.resume()
        with self._store.transaction():
            if stored:
                self._store.discard_entry(stored, self._folder)
            add_entry(self._store, task, self._choices.name)

    def _job(self, point: Point, paired: int | None) -> EpisodeJob | None:
        if (task := self.task(point)) is None:
            return None
        number = self._numbers[task.name]
        self._numbers[task.name] += 1
        drawn = derive_seed(self._seed, task.name, task.id, number) if paired is None else paired
        seed, options = task.seed_or(drawn), self._options
        try:
            with blaming_the_world(task):
                instance = load_world(task.world).instance_key(task, seed, options)
        except InputError:
            self._left_out["refused by their world"].add(task.id)
            return None
        return EpisodeJob(task, instance, seed, options, self._agent, self._world, number, drawn)

    def _verdict(self, job: EpisodeJob) -> VerdictKind:
        return "solvable" if job.instance in self._passed else self._store.prover_kind(job.instance)

    def _is_possible(self, job: EpisodeJob) -> bool:
        if self._verdict(job) != "impossible":
            return True
        self._impossible += 1
        self._left_out["proved impossible"].add(job.task.id)
        return False

    def _score(self, job: EpisodeJob) -> EpisodeScore:
        episode = self.played[_key(job)]
        self._counted.add(job.task.id)
        return EpisodeScore(
            entry=job.task.name,
            instance=job.instance,
            failed=None if episode.passed is None else not episode.passed,
            is_error=episode.passed is False and episode.error is not None,
            is_solvable=self._verdict(job) == "solvable",
        )

    def _prove(self, jobs: Iterable[EpisodeJob]) -> None:
        unproved = {
            job.instance: ProofJob(job.task, job.instance, job.seed, job.options)
            for job in jobs
            if job.instance not in self._passed and not self._store.has_final_proof(job.instance)
        }
        for proof in self._do(list(unproved.values())):
            assert isinstance(proof, Proof)
            self._store.add_proof(proof)

    def _play(self, jobs: list[EpisodeJob]) -> None:
        batches = [each for each in self._worker.in_batches(jobs) if not isinstance(each, ProofJob)]
        episodes = self._stored(jobs)
        if self._read_back is not None:
            self._read_back += batches
            if len(episodes) < len(jobs) or any(each.error for each in episodes.values()):
                self.resume()  # which may discard errors
                episodes = self._stored(jobs)
        missing = [
            BatchJob(batch, wanted)
            for batch in batches
            if (wanted := tuple(n for n, job in enumerate(batch) if _key(job) not in episodes))
        ]
        task_ids = {job.task.name: job.task.id for job in jobs}
        for played in self._do(missing):
            assert isinstance(played, list)
            with self._store.transaction():
                for episode in played:
                    self._store.discard_episode(episode.entry, episode.number)
                    add_given_episode(self._store, task_ids[episode.entry], episode)
                    episodes[episode.entry, episode.number] = replace(episode, actions=None)
        self.played |= {_key(job): episodes[_key(job)] for job in jobs}
        self._passed |= {job.instance for job in jobs if episodes[_key(job)].passed}
        self.spent += len(jobs)
        self._on_episodes(len(jobs))

    def _stored(self, jobs: list[EpisodeJob]) -> dict[tuple[str, int], EpisodeRecord]:
        found = stored_episodes(self._store, tuple(jobs))
        return {_key(jobs[row]): replace(episode, actions=None) for row, episode in found.items()}

    def _do(self, jobs: Sequence[ProofJob | BatchJob]) -> Iterator[Proof | list[EpisodeRecord]]:
        for result in self._do_all(jobs):
            if isinstance(result, WorldError):
                raise InputError(str(result))
            yield result


def _key(job: EpisodeJob) -> tuple[str, int]:
    return job.task.name, job.number
