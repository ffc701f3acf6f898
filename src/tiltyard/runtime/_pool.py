"""Sending jobs to worker processes in chunks, and retrying those that a crash took with it."""

import gc
import pickle
import queue
import threading
import time
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import islice
from typing import Any, Protocol

from tiltyard.core._errors import InputError
from tiltyard.runtime._process import POLL_S, Reply, WorkerProcess, WorkerSpec, pickle_call

CHUNK_S = 0.3  # long enough to hide the cost of sending, short enough to share the work evenly
MAX_CHUNK_JOBS = 1000
CHUNKS_PER_CONNECTION = 2  # one running and one waiting
MAX_CRASHES = 4  # of one job


class Connection(Protocol):
    """The way to one worker process, which is started on demand and again after a crash."""

    place: str  # for messages: empty, or " on the worker NAME"
    is_lost: bool

    def replies(self, call: bytes) -> Iterator[Reply]:
        """Send a pickled call, and yield its replies up to the last."""


class JobRunner:
    """What a pool's worker process holds."""

    def __init__(self, worker: Any) -> None:
        self._worker = worker

    def run(self, jobs: list[Any]) -> Iterator[tuple[Any, float]]:
        """Yield each result with the seconds so far. A chunk that runs long is left unfinished."""
        started = time.monotonic()
        for job in jobs:
            yield self._worker.do(job), (elapsed_s := time.monotonic() - started)
            if elapsed_s > 2 * CHUNK_S:
                break

    def close(self) -> None:
        self._worker.close()
        gc.freeze()  # or the command waits while we collect Numba's many objects


@dataclass(slots=True)
class _Chunk:
    jobs: list[Any]  # those without a result so far
    crashes: int = 0  # of the first job
    done: int = 0
    elapsed_s: float = 0.0


class Pool:
    """Connections to workers. `refresh` is called often, and may add some or raise an error."""

    def __init__(self, refresh: Callable[[], None] = lambda: None) -> None:
        self._refresh = refresh
        self._connections: list[Connection] = []
        # Last in, first out, so that small rounds go to a process that has started already.
        self._idle: queue.LifoQueue[Connection | None] = queue.LifoQueue()
        self._is_closed = False

    def add(self, connection: Connection) -> None:
        self._connections = [*(each for each in self._connections if not each.is_lost), connection]
        self._idle.put(connection)

    def close(self) -> None:
        self._is_closed = True
        self._idle.put(None)

    def run(self, jobs: Iterator[Any]) -> Iterator[Any]:
        """Yield results in any order. Each chunk is sized by how long the last one took."""
        inbox: queue.SimpleQueue[tuple[_Chunk, str, Reply | Exception]] = queue.SimpleQueue()
        retries: deque[_Chunk] = deque()
        put_back: deque[Any] = deque()
        in_flight, size = 0, 1

        def next_chunk() -> _Chunk:
            taken = [put_back.popleft() for _ in range(min(size, len(put_back)))]
            return _Chunk([*taken, *islice(jobs, size - len(taken))])

        while True:
            if inbox.empty():  # finished results are yielded before any error is raised
                self._refresh()
            while in_flight < CHUNKS_PER_CONNECTION * max(len(self._connections), 1):
                chunk = retries.popleft() if retries else next_chunk()
                if not chunk.jobs:
                    break
                arguments = (chunk, pickle_call("run", chunk.jobs), inbox)
                threading.Thread(target=self._dispatch, args=arguments, daemon=True).start()
                in_flight += 1
            if not in_flight:
                return
            try:
                chunk, place, reply = inbox.get(timeout=0.25)
            except queue.Empty:
                continue
            if isinstance(reply, Exception):
                raise reply
            for pickled in reply.results:
                result, chunk.elapsed_s = pickle.loads(pickled)
                yield result
            del chunk.jobs[: len(reply.results)]
            chunk.done += len(reply.results)
            if not reply.is_last:
                continue
            in_flight -= 1
            if reply.error is not None:
                raise _with_place(pickle.loads(reply.error), place)
            if reply.crash is not None:
                retries += _split_after_crash(chunk, f"{place} {reply.crash}")
            else:
                put_back += chunk.jobs
                fitting = int(CHUNK_S * chunk.done / max(chunk.elapsed_s, 1e-6)) + 1
                size = min(fitting, 4 * size, MAX_CHUNK_JOBS)

    def _dispatch(self, chunk: _Chunk, call: bytes, inbox: queue.SimpleQueue[Any]) -> None:
        while (connection := self._idle.get()) and connection.is_lost:
            pass
        last: Reply | Exception | None = None
        try:
            for reply in connection.replies(call) if connection and not self._is_closed else ():
                if reply.is_last:
                    last = reply
                elif reply.results:
                    inbox.put((chunk, "", reply))
        except Exception as error:
            last = error
        self._idle.put(connection)  # before the round can end, so that the next finds it on top
        if connection and last:
            inbox.put((chunk, connection.place, last))


def _split_after_crash(chunk: _Chunk, how: str) -> list[_Chunk]:
    """Bisect what is left, so that a job that is to blame is soon alone."""
    crashes = 1 + (0 if chunk.done else chunk.crashes)
    if crashes >= MAX_CRASHES:
        raise InputError(
            f"the workers keep dying: one job ended {crashes} of them, and the last process{how}. "
            "If memory ran out, use fewer workers on each machine. What was finished is kept."
        )
    first, rest = chunk.jobs[:1], chunk.jobs[1:]
    parts = [_Chunk(first, crashes), _Chunk(rest[::2]), _Chunk(rest[1::2])]
    return [part for part in parts if part.jobs]


def _with_place(error: Exception, place: str) -> Exception:
    if place and isinstance(error, InputError | OSError):
        return InputError(str(error), f"That happened{place}.")
    return error


class _LocalConnection:
    place, is_lost = "", False

    def __init__(self, spec: WorkerSpec) -> None:
        self._spec = spec
        self.starting = threading.Lock()
        self.process = WorkerProcess(spec)

    def replies(self, call: bytes) -> Iterator[Reply]:
        with self.starting:
            if not self.is_lost and not self.process.is_alive():
                self.process.stop()
                self.process = WorkerProcess(self._spec)
        self.process.send_pickled(call)
        while not (reply := self.process.poll(POLL_S)).is_last:
            yield reply
        yield reply


@contextmanager
def local_pool(spec: WorkerSpec, count: int) -> Iterator[Pool]:
    pool, connections = Pool(), []
    try:
        for _ in range(count):
            connections.append(_LocalConnection(spec))
            pool.add(connections[-1])
        yield pool
    finally:
        pool.close()
        for connection in connections:
            with connection.starting:
                connection.is_lost = True
            connection.process.request_stop()
        for connection in connections:
            connection.process.stop()
