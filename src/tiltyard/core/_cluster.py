"""The executor's dask.distributed side: a cluster on 127.0.0.1, fed in pieces."""

import asyncio
import logging
import os
import pickle
import queue
import threading
import time
import uuid
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import cache
from itertools import chain, islice
from typing import Any

import dask
import distributed

from tiltyard.core._errors import InputError
from tiltyard.core._process import Child, take_standard_streams

PIECE_S = 0.3  # long enough to hide dask's overhead, short enough to lose little to a kill
MAX_PIECE_JOBS = 1000
PIECES_PER_WORKER = 2
RESTARTS_PER_WORKER = 5

_EARLY_RESULTS = "tiltyard-early-results"
# Left to itself, dask listens on every interface and looks up a route to the outside.
_LOCAL: dict[str, Any] = {
    "host": "127.0.0.1",
    "protocol": "tcp://",
    "dashboard_address": "127.0.0.1:0",
}
_SETTINGS = {
    "distributed.scheduler.worker-ttl": None,  # compiling may keep a worker silent for long
    "distributed.worker.profile.enabled": False,
}


@contextmanager
def local_pool(worker: Any, workers: int) -> Iterator[Callable[[Iterable[Any]], Iterator[Any]]]:
    """Yield a function from jobs to results. The cluster starts when the first job comes."""
    with ExitStack() as stack:

        @cache
        def start() -> tuple[Any, Callable[[], None]]:
            client, tend = stack.enter_context(_local_cluster(workers))
            client.register_plugin(_Resident(pickle.dumps(worker)))
            return client, tend

        def do_all(given: Iterable[Any]) -> Iterator[Any]:
            jobs = iter(given)
            if first := list(islice(jobs, 1)):
                client, tend = start()
                yield from _feed(client, chain(first, jobs), workers * PIECES_PER_WORKER, tend)

        yield do_all


@dataclass(slots=True)
class _Piece:
    jobs: list[Any]
    future: Any
    handed_in: int = 0

    def news(self, results: list[Any]) -> list[Any]:
        """Return those of its first results that have not been seen yet."""
        fresh = results[self.handed_in :]
        self.handed_in += len(fresh)
        return fresh


def _feed(
    client: Any, jobs: Iterator[Any], max_pieces: int, tend: Callable[[], None]
) -> Iterator[Any]:
    """Keep some pieces of work in flight, sized by how long the last one took."""
    in_flight: dict[str, _Piece] = {}
    put_back: deque[Any] = deque()
    # A piece's key, with its results so far if they come early and None if it has ended.
    heard: queue.SimpleQueue[tuple[str, bytes | None]] = queue.SimpleQueue()
    client.subscribe_topic(_EARLY_RESULTS, lambda event: heard.put(event[1]))
    size = 1
    while True:
        while len(in_flight) < max_pieces:
            taken = [put_back.popleft() for _ in range(min(size, len(put_back)))]
            taken += islice(jobs, size - len(taken))
            if not taken:
                break
            key = uuid.uuid4().hex
            # As bytes, or dask would search the jobs for its own collections.
            future = client.submit(_do_piece, key.encode(), pickle.dumps(taken), key=key)
            future.add_done_callback(lambda done: heard.put((done.key, None)))
            in_flight[key] = _Piece(taken, future)
        if not in_flight:
            return
        tend()
        try:
            key, early = heard.get(timeout=1)
        except queue.Empty:
            continue
        if early is not None:
            yield from in_flight[key].news(pickle.loads(early)) if key in in_flight else ()
            continue
        piece = in_flight.pop(key)
        results, elapsed_s = _fetch(piece.future, tend)
        fitting = int(PIECE_S * len(results) / max(elapsed_s, 1e-6)) + 1
        size = min(fitting, 4 * size, MAX_PIECE_JOBS)
        yield from piece.news(results)
        put_back += piece.jobs[piece.handed_in :]


def _fetch(future: Any, tend: Callable[[], None]) -> Any:
    """Fetch a finished piece. If its worker has died meanwhile, a new one must do it again."""
    while True:
        try:
            return future.result(timeout=1)
        except TimeoutError:
            tend()
        except distributed.KilledWorker:
            raise _workers_keep_dying() from None


def _do_piece(key: bytes, piece: bytes) -> tuple[list[Any], float]:
    """Do jobs until they or the time run out. A slow one does not hold earlier results back."""
    host = distributed.get_worker()
    worker = host.plugins[_Resident.name].worker
    started = time.monotonic()
    results: list[Any] = []

    def hand_in_early() -> None:
        if results:
            host.log_event(_EARLY_RESULTS, (key.decode(), pickle.dumps(results[:])))

    timer = threading.Timer(2.5 * PIECE_S, hand_in_early)
    timer.start()
    try:
        for job in pickle.loads(piece):
            results.append(worker.do(job))
            if time.monotonic() - started > 2 * PIECE_S:
                break
    finally:
        timer.cancel()
    return results, time.monotonic() - started


class _Resident(distributed.WorkerPlugin):  # type: ignore[misc]
    """Gives each dask worker, present or future, a lasting copy of ours."""

    name = "tiltyard"

    def __init__(self, pickled: bytes) -> None:
        self._pickled = pickled

    def setup(self, worker: Any) -> None:
        self.worker = pickle.loads(self._pickled)

    def teardown(self, worker: Any) -> None:
        self.worker.close()


@contextmanager
def _local_cluster(workers: int) -> Iterator[tuple[Any, Callable[[], None]]]:
    """Yield a client, and a function to call now and then that replaces dead workers."""
    children: list[Child] = []
    restarts = iter(range(RESTARTS_PER_WORKER * workers))

    def start() -> Child:
        child = Child(_serve, cluster.scheduler_address)
        child.output.close()  # it answers through the scheduler
        return child

    def tend() -> None:
        for index, child in enumerate(children):
            if not child.is_alive():
                child.stop()
                if next(restarts, None) is None:
                    raise _workers_keep_dying()
                children[index] = start()

    with ExitStack() as stack:
        stack.enter_context(dask.config.set(_SETTINGS))
        cluster = stack.enter_context(
            distributed.LocalCluster(
                n_workers=0,
                scheduler_port=0,
                scheduler_kwargs={"dashboard": False},
                silence_logs=logging.CRITICAL,
                **_LOCAL,
            )
        )
        client = stack.enter_context(distributed.Client(cluster, set_as_default=False))
        patience_s = 0.0
        try:
            children += (start() for _ in range(workers))
            yield client, tend
            patience_s = 5.0  # all is done: let agents flush their own files
            for child in children:
                child.input.close()
        finally:
            for child in children:
                child.stop(patience_s=patience_s)


def _serve(scheduler: str) -> None:
    """Be a dask worker until our input is closed."""
    lifeline, _ = take_standard_streams()
    logging.getLogger("distributed").setLevel(logging.CRITICAL)
    dask.config.set(_SETTINGS)

    async def work() -> None:
        async with distributed.Worker(scheduler, nthreads=1, memory_limit=0, **_LOCAL):
            await asyncio.to_thread(os.read, lifeline, 1)

    asyncio.run(work())


def _workers_keep_dying() -> InputError:
    return InputError("the workers keep dying, perhaps for lack of memory. Use fewer --workers.")
