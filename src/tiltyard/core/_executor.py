"""The one way in which work is spread over processes."""

from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import closing, contextmanager
from numbers import Integral
from typing import Protocol, TypeAlias, TypeVar

from tiltyard.core._errors import InputError

MAX_WORKERS = 256
CLUSTER_WIDTH = 16  # the size for which rounds of work are cut, since a cluster's own can change

Workers: TypeAlias = int | str  # a number of local processes, or the address of a dask scheduler

Job_contra = TypeVar("Job_contra", contravariant=True)
Result_co = TypeVar("Result_co", covariant=True)
Job = TypeVar("Job")
Result = TypeVar("Result")


class Worker(Protocol[Job_contra, Result_co]):
    """Does jobs one after another, and may keep what is costly to start between them."""

    def do(self, job: Job_contra) -> Result_co:
        """Return a result that depends on the job alone. After a crash it may be asked again."""

    def close(self) -> None:
        """Release what was started. The worker can then be pickled, and used again."""


def choose_workers(workers: int, scheduler: str | None = None) -> Workers:
    """Check what a user gave. A scheduler's workers are used in place of local ones."""
    if not isinstance(workers, Integral) or not 1 <= workers <= MAX_WORKERS:
        raise InputError(f"workers is {workers!r}. Give a whole number from 1 to {MAX_WORKERS}.")
    return int(workers) if scheduler is None else str(scheduler).strip()


def width(workers: Workers) -> int:
    """Return how many jobs can be expected to run at once."""
    return workers if isinstance(workers, int) else CLUSTER_WIDTH


def execute(
    worker: Worker[Job, Result], jobs: Iterable[Job], *, workers: Workers = 1
) -> Generator[Result, None, None]:
    """Yield a result per job, in any order, taking jobs only a little ahead of need.

    One worker runs in this process. Several are copies of `worker` in a local dask cluster.
    Close the generator to stop early.
    """
    with worker_pool(worker, workers) as do_all:
        yield from do_all(jobs)


@contextmanager
def worker_pool(
    worker: Worker[Job, Result], workers: Workers
) -> Iterator[Callable[[Iterable[Job]], Iterator[Result]]]:
    """Yield a function like `execute`, for rounds of jobs that depend on earlier results."""
    if workers == 1:
        with closing(worker):
            yield lambda jobs: map(worker.do, jobs)
    else:
        from tiltyard.core._cluster import local_pool

        worker.close()
        with local_pool(worker, workers) as do_all:
            yield do_all
