"""A user's agent in a child process, where no hang or crash costs more than an episode.

The child plays whole episodes. Messages are pickles, between two processes of our own.
"""

import faulthandler
import mmap
import os
import pickle
import queue
import struct
import tempfile
import threading
from collections.abc import MutableSequence
from contextlib import suppress
from pathlib import Path
from time import monotonic
from typing import IO, Any, cast

from tiltyard.core._errors import InputError
from tiltyard.core._process import Child, take_standard_streams
from tiltyard.core._task import Task
from tiltyard.core._world import Options
from tiltyard.evaluation._agents import AgentCode
from tiltyard.evaluation._faults import AgentError, WorldError
from tiltyard.evaluation._player import (
    ALLOWANCE,
    DEADLINE,
    IDLE_CLOCK,
    Outcome,
    Player,
    Profile,
    failure,
    out_of_time,
)

POLL_S = 0.05
EXIT_S = 3.0  # for the agent to flush its own files

# Unless the user sets them. The order of a set and the rounding of a sum then do not vary with
# the process, and several workers do not fight over the cores.
_ENVIRONMENT = {"PYTHONHASHSEED": "0", "OMP_NUM_THREADS": "1"}
_ENDED = object()


class SupervisedPlayer:
    """A `Player` in a child process, which is started on demand and again after a crash."""

    def __init__(self, code: AgentCode, timeout_s: float) -> None:
        self._code = code
        self._timeout_s = timeout_s
        self._profile: Profile | None = None
        self._link: _Link | None = None

    def load(self) -> Profile:
        self._connect()
        assert self._profile is not None
        return self._profile

    def prepare(self, task: Task, options: Options) -> None:
        self._connect().ask("prepare", task, options)

    def play(self, task: Task, seed: int, options: Options) -> Outcome:
        try:
            return cast(Outcome, self._connect().ask("play", task, seed, options))
        except AgentError as error:
            return failure(error)

    def close(self) -> None:
        link, self._link = self._link, None
        if link is not None:
            link.close()

    def _connect(self) -> "_Link":
        if self._link is not None and self._link.is_alive():
            return self._link
        self.close()
        link = _Link()
        try:
            profile = link.start(self._code, self._timeout_s)
            if self._profile is not None and profile.code != self._profile.code:
                raise InputError("an agent's code changed during the run. Restore it to resume.")
        except BaseException:
            link.close()
            raise
        self._link, self._profile = link, profile
        return link


class _Link:
    """One child process, and the clock that it shares with us."""

    def __init__(self) -> None:
        with tempfile.NamedTemporaryFile(prefix="tiltyard-", delete=False) as file:
            file.write(struct.pack("dd", *IDLE_CLOCK))
        self._clock_file = Path(file.name)
        self._clock = _map_clock(file.name)
        self._child = Child(_serve, file.name, environment=_ENVIRONMENT)
        self._replies: queue.SimpleQueue[Any] = queue.SimpleQueue()
        self._is_busy = False
        threading.Thread(target=self._listen, daemon=True).start()

    def start(self, code: AgentCode, timeout_s: float) -> Profile:
        self._send((code, timeout_s))
        profile: Profile = self.ask("load")
        with suppress(OSError):  # both sides have mapped it, and a kill should leave nothing
            self._clock_file.unlink()
        return profile

    def ask(self, method: str, *arguments: Any) -> Any:
        """Call a method of the child's player. If that hangs or dies, raise an AgentError."""
        self._is_busy = True
        self._send((method, arguments))
        reply = self._await_reply()
        self._is_busy = False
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
                if monotonic() > self._clock[DEADLINE]:
                    self._child.stop()
                    raise out_of_time(self._clock[ALLOWANCE]) from None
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
        code, timeout_s = pickle.load(requests)
        player = Player(code, timeout_s, _map_clock(clock_file))
        while True:
            method, arguments = pickle.load(requests)
            try:
                reply = getattr(player, method)(*arguments)
            except (AgentError, InputError, WorldError) as error:
                reply = error
            _write(replies, reply)


def _write(pipe: IO[bytes], message: Any) -> None:
    pipe.write(pickle.dumps(message))
    pipe.flush()


def _map_clock(path: str) -> MutableSequence[float]:
    with Path(path).open("r+b") as file:
        return cast(MutableSequence[float], memoryview(mmap.mmap(file.fileno(), 0)).cast("d"))
