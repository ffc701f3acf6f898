"""A child process with its own copy of a worker, which does one job at a time.

Local workers are hosts, and so is what a command keeps on a dask worker. Jobs and results pass
through as pickles, which only the command and the host's process open.
"""

import gc
import os
import pickle
import threading
import time
import traceback
from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from typing import IO, Any, NamedTuple

from tiltyard.core._errors import InputError
from tiltyard.runtime._plugins import check_plugins
from tiltyard.runtime._process import Child, take_standard_streams

PIECE_S = 0.3  # long enough to hide the cost of sending, short enough to share the work evenly
EXIT_S = 5.0  # for agents to flush their own files

# These can change a result, so a host takes them from the command and not from its own machine.
# Dask sets all four for its workers.
_VARIABLES = ("PYTHONHASHSEED", "OMP_NUM_THREADS", "MKL_NUM_THREADS", "OPENBLAS_NUM_THREADS")


class Resident(NamedTuple):
    """What a host starts from."""

    pickled: bytes
    environment: dict[str, str]
    plugins: tuple[tuple[str, str], ...] = ()  # the command's versions, for another machine

    @classmethod
    def of(cls, worker: Any) -> "Resident":
        given = {name: os.environ[name] for name in _VARIABLES if name in os.environ}
        return cls(pickle.dumps(worker), {"OMP_NUM_THREADS": "1"} | given)


class Ending(NamedTuple):
    """How a piece of work ended. One that runs long ends before its last job, with no fault."""

    elapsed_s: float = 0.0
    error: bytes | None = None  # what a job raised
    crash: str | None = None  # finishes the sentence "its process ..."


class News(NamedTuple):
    results: list[bytes]  # in the order of the jobs
    ending: Ending | None = None


class Host:
    def __init__(self, resident: Resident) -> None:
        self._child = Child(_serve)
        self._messages: deque[bytes | Ending] = deque()
        self._is_at_rest = threading.Event()
        self._is_at_rest.set()
        self._stopping = threading.Lock()
        self._is_used = False
        # In a thread, since sending can wait for the child to start.
        self._moving_in = threading.Thread(target=self._send, args=[resident], daemon=True)
        self._moving_in.start()
        threading.Thread(target=self._listen, daemon=True).start()

    def give(self, piece: bytes) -> None:
        """Start on a pickled list of jobs."""
        self._is_at_rest.clear()
        self._is_used = True
        self._moving_in.join()
        self._send(piece)

    def news(self, wait_s: float) -> News:
        """Wait at most so long for the piece to end, and return what has come since last asked."""
        self._is_at_rest.wait(wait_s)
        has_left = self._is_at_rest.is_set() or not self._child.is_alive()
        results: list[bytes] = []
        while self._messages:
            message = self._messages.popleft()
            if isinstance(message, Ending):
                self._is_at_rest.wait()
                return News(results, message)
            results.append(message)
        return News(results, Ending(crash=self.stop()) if has_left else None)

    def is_alive(self) -> bool:
        return self._child.is_alive()

    def hang_up(self) -> None:
        """Let it start to leave, so that many can do so at once."""
        if self._is_used and self._is_at_rest.is_set():
            with suppress(OSError):
                self._child.input.close()

    def stop(self) -> str:
        """End it, at once if it is at work or has had none. Return how it ended."""
        with self._stopping:
            may_tidy = self._is_used and self._is_at_rest.is_set()
            return self._child.stop(patience_s=EXIT_S if may_tidy else 0.0)

    def _send(self, message: Resident | bytes) -> None:
        with suppress(OSError, ValueError):  # a dead child is found out by asking for news
            _write(self._child.input, message)

    def _listen(self) -> None:
        with self._child.output as pipe, suppress(Exception):
            while True:
                self._messages.append(message := pickle.load(pipe))
                if isinstance(message, Ending):
                    self._is_at_rest.set()
        self._is_at_rest.set()


def _serve() -> None:
    """Do pieces of work until our input is closed."""
    reading, writing = take_standard_streams()
    requests, replies = os.fdopen(reading, "rb"), os.fdopen(writing, "wb")
    worker = None
    with suppress(EOFError, BrokenPipeError, pickle.UnpicklingError):
        resident = pickle.load(requests)
        for name in _VARIABLES:
            os.environ.pop(name, None)
        os.environ.update(resident.environment)
        with suppress(Exception):  # the first piece tries again, and reports it
            worker = _move_in(resident)
        while True:
            piece = pickle.load(requests)
            try:
                worker = _move_in(resident) if worker is None else worker
                started = time.monotonic()
                for result in _results(worker, _unpickle(piece), started + 2 * PIECE_S):
                    _write(replies, result)
                ending = Ending(time.monotonic() - started)
            except Exception as error:
                ending = Ending(error=_pickle_error(error))
            _write(replies, ending)
    if worker is not None:
        worker.close()
    gc.freeze()  # or the command waits while we collect Numba's many objects


def _move_in(resident: Resident) -> Any:
    check_plugins(dict(resident.plugins))
    return _unpickle(resident.pickled)


def _results(worker: Any, jobs: list[Any], deadline: float) -> Iterator[bytes]:
    for job in jobs:
        yield pickle.dumps(worker.do(job))
        if time.monotonic() > deadline:
            break


def _unpickle(data: bytes) -> Any:
    try:
        return pickle.loads(data)
    except ImportError as error:
        fix = "Install there the packages that are installed here."
        raise InputError(f"a worker cannot load its work: {error}. {fix}") from None


def _pickle_error(error: Exception) -> bytes:
    account = "".join(traceback.format_exception(error))
    if not isinstance(error, InputError):
        error.add_note(f"In the worker:\n{account}")
    try:
        pickle.loads(pickled := pickle.dumps(error))
    except Exception:
        return pickle.dumps(RuntimeError(account))
    return pickled


def _write(pipe: IO[bytes], message: Any) -> None:
    pipe.write(pickle.dumps(message))
    pipe.flush()
