"""A child process that runs users' code, and is ended when that hangs.

Messages are pickles, between two processes of our own.
"""

import faulthandler
import math
import mmap
import os
import pickle
import queue
import struct
import tempfile
import threading
from collections.abc import Callable, MutableSequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from time import monotonic
from typing import IO, Any, cast

from tiltyard.agents._faults import AgentError, WorldError, out_of_time
from tiltyard.core._errors import InputError
from tiltyard.runtime._process import Child, take_standard_streams

# The clock that the child keeps: the `monotonic` time at which an agent's allowance ends, that
# allowance in seconds, in a match whose turn it is, and in an episode its valid actions so far.
# The world's turn has no deadline.
DEADLINE, ALLOWANCE, TURN, STEPS = range(4)
IDLE_CLOCK = (math.inf, math.inf, -1.0, 0.0)

POLL_S = 0.05
EXIT_S = 3.0  # for the agent to flush its own files

# Unless the user sets them. The order of a set and the rounding of a sum then do not vary with
# the process, and several workers do not fight over the cores.
AGENT_ENVIRONMENT = {"PYTHONHASHSEED": "0", "OMP_NUM_THREADS": "1"}
_ENDED = object()
_START = partial(Child, environment=AGENT_ENVIRONMENT)


class Link:
    """An object in a child process, built as `kind(*arguments, clock)`, and that clock."""

    def __init__(self, kind: type, *arguments: Any, start: Callable[..., Child] = _START) -> None:
        with tempfile.NamedTemporaryFile(prefix="tiltyard-", delete=False) as file:
            file.write(struct.pack("4d", *IDLE_CLOCK))
        self._clock_file = Path(file.name)
        self.clock = _map_clock(file.name)
        self._child = start(_serve, file.name)
        self._replies: queue.SimpleQueue[Any] = queue.SimpleQueue()
        self._is_busy = False
        threading.Thread(target=self._listen, daemon=True).start()
        self._send((kind, arguments))

    def ask(self, method: str, *arguments: Any) -> Any:
        """Call a method of the child's object. If that hangs or dies, raise an AgentError."""
        self._is_busy = True
        self._send((method, arguments))
        reply = self._await_reply()
        self._is_busy = False
        with suppress(OSError):  # both sides have mapped it, and a kill should leave nothing
            self._clock_file.unlink()
        if isinstance(reply, Exception):
            raise reply
        return reply

    def is_alive(self) -> bool:
        return self._child.is_alive()

    def close(self) -> None:
        self._child.stop(patience_s=0.0 if self._is_busy else EXIT_S)
        self._clock_file.unlink(missing_ok=True)

    def _send(self, message: Any) -> None:
        with suppress(OSError):  # a dead child is found out by waiting for its reply
            _write(self._child.input, message)

    def _await_reply(self) -> Any:
        while True:
            try:
                reply = self._replies.get(timeout=POLL_S)
            except queue.Empty:
                if monotonic() > self.clock[DEADLINE]:
                    self._child.stop()
                    raise out_of_time(self.clock[ALLOWANCE]) from None
                if self.is_alive():
                    continue
                reply = _ENDED  # something that it forked still holds the pipe open
            if reply is _ENDED:
                raise AgentError(f"crashed: its process {self._child.stop(patience_s=EXIT_S)}")
            return reply

    def _listen(self) -> None:
        with self._child.output as pipe, suppress(Exception):
            while True:
                self._replies.put(pickle.load(pipe))
        self._replies.put(_ENDED)


def _serve(clock_file: str) -> None:
    """Answer the supervisor until it hangs up."""
    reading, writing = take_standard_streams()
    requests, replies = os.fdopen(reading, "rb"), os.fdopen(writing, "wb")
    faulthandler.enable()  # a segmentation fault prints the agent's stack
    with suppress(EOFError, BrokenPipeError):
        kind, arguments = pickle.load(requests)
        host = kind(*arguments, _map_clock(clock_file))
        while True:
            method, arguments = pickle.load(requests)
            try:
                reply = getattr(host, method)(*arguments)
            except (AgentError, InputError, WorldError) as error:
                reply = error
            _write(replies, reply)


def _write(pipe: IO[bytes], message: Any) -> None:
    pipe.write(pickle.dumps(message))
    pipe.flush()


def _map_clock(path: str) -> MutableSequence[float]:
    with Path(path).open("r+b") as file:
        return cast(MutableSequence[float], memoryview(mmap.mmap(file.fileno(), 0)).cast("d"))
