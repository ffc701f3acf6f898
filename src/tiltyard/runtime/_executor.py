"""The one way in which work is spread over processes."""

import re
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import AbstractContextManager, ExitStack, closing, contextmanager
from functools import cache
from itertools import chain, islice
from numbers import Integral
from typing import TYPE_CHECKING, Protocol, TypeAlias, TypeVar

from tiltyard.core._errors import InputError

if TYPE_CHECKING:
    from tiltyard.runtime._pool import Pool

MAX_WORKERS = 256
DEFAULT_PORT = 8786
CLUSTER_WIDTH = 16  # the size for which rounds of work are cut, since a cluster's own can change

Workers: TypeAlias = int | str  # a number of local processes, or the address of a dask scheduler

_ADDRESS = re.compile(r"(?:(tcp|tls)://)?([\w.-]+|\[[\da-f:.]+\])(?::(\d{1,5}))?/?", re.IGNORECASE)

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
    return int(workers) if scheduler is None else _address(str(scheduler).strip())


def _address(text: str) -> str:
    found = _ADDRESS.fullmatch(text)
    port = int(found[3] or DEFAULT_PORT) if found else 0
    if not found or found[2].isdigit() or not 0 < port < 2**16:
        raise InputError(f"{text!r} is not a scheduler's address. Write it as tcp://HOST:PORT.")
    return f"{(found[1] or 'tcp').lower()}://{found[2]}:{port}"


def shares_disk(workers: Workers) -> bool:
    """Tell whether workers can open our paths. If not, files must go with jobs and results."""
    return isinstance(workers, int)


def check_reachable(workers: Workers) -> None:
    """Refuse now a cluster that could take no work, for a command whose first job comes later."""
    if isinstance(workers, str):
        with _open_pool(None, workers):
            pass


def width(workers: Workers) -> int:
    """Return how many jobs can be expected to run at once."""
    return workers if isinstance(workers, int) else CLUSTER_WIDTH


def execute(
    worker: Worker[Job, Result], jobs: Iterable[Job], *, workers: Workers = 1
) -> Generator[Result, None, None]:
    """Yield a result per job, in any order, taking jobs only a little ahead of need.

    One worker runs in this process. Otherwise each is a copy of `worker` in a process of its own.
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
        return
    worker.close()
    with ExitStack() as stack:
        start = cache(lambda: stack.enter_context(_open_pool(worker, workers)))

        def do_all(given: Iterable[Job]) -> Iterator[Result]:
            if isinstance(workers, int):
                start()  # they load their libraries while we make the first job
            jobs = iter(given)
            if first := list(islice(jobs, 1)):  # finished work needs no cluster
                yield from start().run(chain(first, jobs))

        yield do_all


def _open_pool(worker: object, workers: Workers) -> "AbstractContextManager[Pool]":
    from tiltyard.runtime._pool import JobRunner, local_pool
    from tiltyard.runtime._process import WorkerSpec

    spec = WorkerSpec.of(JobRunner, worker)
    if isinstance(workers, int):
        return local_pool(spec, workers)
    from tiltyard.runtime._cluster import cluster_pool

    return cluster_pool(spec, workers)
