"""Many evolutions in one folder: each scheme with each encoding and seed."""

import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from tiltyard.core._version import __version__
from tiltyard.levels._archive import Progress
from tiltyard.levels._judge import Judge
from tiltyard.levels._map_elites import check_resumable, open_evolution
from tiltyard.levels._plan import PlanStore, Trial
from tiltyard.levels._store import ArchiveStore
from tiltyard.runtime._executor import Workers, shares_disk, worker_pool
from tiltyard.runtime._output import lock_output

LEG_EVALUATIONS = 10_000  # after which an archive comes back from a cluster, to be kept


class _Job(NamedTuple):
    trial: Trial
    judge: Judge
    evaluations: int  # to stop at
    archive: bytes | None = None  # as it is so far, if it is carried


@dataclass(frozen=True)
class _Evolver:
    folder: Path | None  # None where it cannot be reached: archives then go back and forth
    command: Sequence[str]

    def do(self, job: _Job) -> tuple[Trial, Progress, bytes | None]:
        if self.folder is not None:
            return job.trial, self._evolve(job, job.trial.folder_in(self.folder)), None
        with tempfile.TemporaryDirectory(prefix="tiltyard-") as scratch:
            if job.archive is not None:
                ArchiveStore.unpack(job.archive, Path(scratch))
            return job.trial, self._evolve(job, Path(scratch)), ArchiveStore.pack(Path(scratch))

    def close(self) -> None:
        """Nothing needs releasing."""

    def _evolve(self, job: _Job, folder: Path) -> Progress:
        judge = Judge(job.judge.settings, job.judge.generator)  # whose caches end with the job
        with open_evolution(folder, judge, job.evaluations, self.command) as evolution:
            for _ in evolution.advance():
                pass
            return evolution.archive.progress(evolution.done)


@dataclass(frozen=True)
class Comparison:
    folder: Path
    evaluations: int
    command: Sequence[str]
    judges: dict[Trial, Judge]
    waiting: dict[Trial, int]  # with the evaluations done so far

    def advance(self, workers: Workers = 1) -> Iterator[tuple[Trial, Progress]]:
        """Do the unfinished evolutions, one to a worker. Yield each as it ends."""
        if isinstance(workers, int):
            workers = min(workers, len(self.waiting)) or 1
        evolver = _Evolver(self.folder if shares_disk(workers) else None, self.command)
        with worker_pool(evolver, workers) as do_all:
            while self.waiting:
                jobs = (self._job(trial, workers) for trial in list(self.waiting))
                for trial, progress, archive in do_all(jobs):
                    if archive is not None:
                        with lock_output(trial.folder_in(self.folder)):
                            ArchiveStore.unpack(archive, trial.folder_in(self.folder))
                    self.waiting[trial] = progress.evaluations
                    if progress.evaluations == self.evaluations:
                        del self.waiting[trial]
                        yield trial, progress

    def _job(self, trial: Trial, workers: Workers) -> _Job:
        if shares_disk(workers):
            return _Job(trial, self.judges[trial], self.evaluations)
        done = self.waiting[trial]
        archive = ArchiveStore.pack(trial.folder_in(self.folder)) if done else None
        stop = min(done + LEG_EVALUATIONS, self.evaluations)
        return _Job(trial, self.judges[trial], stop, archive)


@contextmanager
def open_comparison(
    folder: Path, judges: Sequence[Judge], evaluations: int, command: Sequence[str] = ()
) -> Iterator[Comparison]:
    """Plan an evolution for each judge. Those that the folder holds already are taken up."""
    trials = [Trial.of(judge.settings) for judge in judges]
    identities = [judge.identity() for judge in judges]  # faults show before anything is written
    with lock_output(folder):
        waiting = {
            trial: done
            for trial, identity in zip(trials, identities, strict=True)
            if (done := _done(trial.folder_in(folder), identity, evaluations)) < evaluations
        }
        with PlanStore.draft() as draft:
            draft.describe(trials=[], evaluations=0)
            plan = draft.open_in(folder)
        with plan, plan.transaction():
            plan.describe(
                trials=trials, evaluations=evaluations, command=command, version=__version__
            )
        yield Comparison(
            folder, evaluations, command, dict(zip(trials, judges, strict=True)), waiting
        )


def _done(folder: Path, identity: dict[str, object], evaluations: int) -> int:
    """Return an evolution's evaluations so far. Refuse it now, not hours on, if it does not fit."""
    if not (folder / ArchiveStore.file_name).exists():
        return 0
    with ArchiveStore.open(folder) as store:
        return check_resumable(store, identity, evaluations, folder)
