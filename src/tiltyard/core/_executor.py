"""The one way in which work is spread over processes."""

from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import closing, contextmanager
from typing import Protocol, TypeVar

from tiltyard.core._errors import InputError

MAX_WORKERS = 256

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


def check_workers(workers: int) -> None:
    if not 1 <= workers <= MAX_WORKERS:
        raise InputError(f"{workers} workers is outside the limit of 1 to {MAX_WORKERS}.")


def execute(
    worker: Worker[Job, Result], jobs: Iterable[Job], *, workers: int = 1
) -> Generator[Result, None, None]:
    """Yield a result per job, in any order, taking jobs only a little ahead of need.

    One worker runs in this process. Several are copies of `worker` in a local dask cluster.
    Close the generator to stop early.
    """
    with worker_pool(worker, workers) as do_all:
        yield from do_all(jobs)


@contextmanager
def worker_pool(
    worker: Worker[Job, Result], workers: int
) -> Iterator[Callable[[Iterable[Job]], Iterator[Result]]]:
    """Yield a function like `execute`, for rounds of jobs that depend on earlier results."""
    check_workers(workers)
    if workers == 1:
        with closing(worker):
            yield lambda jobs: map(worker.do, jobs)
    else:
        from tiltyard.core._cluster import local_pool

        worker.close()
        with local_pool(worker, workers) as do_all:
            yield do_all
