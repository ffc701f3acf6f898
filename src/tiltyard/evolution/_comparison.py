"""Many evolutions in one folder: each scheme with each encoding and seed."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from tiltyard.core._claims import compare, exclusive, refuse
from tiltyard.core._errors import InputError, Problem
from tiltyard.core._executor import Workers, execute
from tiltyard.core._version import __version__
from tiltyard.evolution._archive import Progress
from tiltyard.evolution._judge import Judge
from tiltyard.evolution._map_elites import open_evolution
from tiltyard.evolution._plan import PlanStore, Trial
from tiltyard.evolution._store import ArchiveStore


class _Job(NamedTuple):
    trial: Trial
    judge: Judge


@dataclass(frozen=True)
class _Evolver:
    folder: Path
    evaluations: int
    command: Sequence[str]

    def do(self, job: _Job) -> tuple[Trial, Progress]:
        folder = job.trial.folder_in(self.folder)
        judge = Judge(job.judge.settings, job.judge.generator)  # whose caches end with the job
        with open_evolution(folder, judge, self.evaluations, self.command) as evolution:
            for _ in evolution.advance():
                pass
            return job.trial, evolution.archive.progress(evolution.done)

    def close(self) -> None:
        """Nothing needs releasing."""


@dataclass(frozen=True)
class Comparison:
    evolver: _Evolver
    waiting: list[_Job]

    def advance(self, workers: Workers = 1) -> Iterator[tuple[Trial, Progress]]:
        """Do the unfinished evolutions, one to a worker. Yield each as it ends."""
        if isinstance(workers, int):
            workers = min(workers, len(self.waiting)) or 1
        return execute(self.evolver, self.waiting, workers=workers)


@contextmanager
def open_comparison(
    folder: Path, judges: Sequence[Judge], evaluations: int, command: Sequence[str] = ()
) -> Iterator[Comparison]:
    """Plan an evolution for each judge. Those that the folder holds already are taken up."""
    jobs = [_Job(Trial.of(judge.settings), judge) for judge in judges]
    identities = [judge.identity() for judge in judges]  # faults show before anything is written
    with exclusive(folder):
        waiting = [
            job
            for job, identity in zip(jobs, identities, strict=True)
            if _done(job.trial.folder_in(folder), identity, evaluations) < evaluations
        ]
        if not (folder / PlanStore.file_name).exists():
            with PlanStore.draft() as draft:
                draft.describe(trials=[], evaluations=0)
                draft.save(folder)
        with PlanStore.open(folder, writable=True) as plan, plan.transaction():
            trials = [job.trial for job in jobs]
            plan.describe(
                trials=trials, evaluations=evaluations, command=command, version=__version__
            )
        yield Comparison(_Evolver(folder, evaluations, command), waiting)


def _done(folder: Path, identity: dict[str, object], evaluations: int) -> int:
    """Return an evolution's evaluations so far. Refuse it now, not hours on, if it does not fit."""
    if not (folder / ArchiveStore.file_name).exists():
        return 0
    with ArchiveStore.open(folder) as store:
        about = store.about()
    for part in identity:
        refuse([*compare(about[part], identity[part])], folder, "Repeat its command to resume it")
    done: int = about["evaluations"]
    if done > evaluations:
        cause = f"this folder holds {done:,} evaluations, more than {evaluations:,}."
        raise InputError(Problem(f"{cause} Ask for as many, or name another with -o.", folder))
    return done
