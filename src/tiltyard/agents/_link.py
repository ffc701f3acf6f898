"""A worker process that runs users' code, and is ended when that passes its deadline."""

import math
import mmap
import struct
import tempfile
from collections.abc import Callable, MutableSequence
from contextlib import suppress
from pathlib import Path
from time import monotonic
from typing import Any, cast

from tiltyard.agents._faults import AgentError, WorldError, out_of_time
from tiltyard.core._errors import InputError
from tiltyard.runtime._process import Child, WorkerCrashError, WorkerProcess, WorkerSpec

# The clock that the child keeps in shared memory: the `monotonic` time at which an agent's
# allowance ends, that allowance in seconds, in a match whose turn it is, and in an episode its
# valid actions so far. The world's turn has no deadline.
DEADLINE, ALLOWANCE, TURN, STEPS = range(4)
IDLE_CLOCK = (math.inf, math.inf, -1.0, 0.0)

EXIT_S = 3.0  # for the agent to flush its own files, within the time that its worker has


class SupervisedProcess(WorkerProcess):
    """An object in a child process, built as `kind(*arguments, clock)`, and that clock."""

    def __init__(self, kind: type, *arguments: Any, start: Callable[..., Child]) -> None:
        with tempfile.NamedTemporaryFile(prefix="tiltyard-", delete=False) as file:
            file.write(struct.pack("4d", *IDLE_CLOCK))
        self._clock_file = Path(file.name)
        self.clock = _map_clock(file.name)
        spec = WorkerSpec.of(_build, kind, arguments, file.name)
        super().__init__(spec._replace(errors=(AgentError, InputError, WorldError)), start=start)

    def ask(self, method: str, *arguments: Any) -> Any:
        """Call a method of the child's object. If that hangs or dies, raise an AgentError."""
        self.send(method, *arguments)
        try:
            return self.receive(self._check_deadline)
        except WorkerCrashError as crash:
            raise AgentError(f"crashed: its process {crash}") from None
        finally:
            with suppress(OSError):  # both sides have mapped it, and a kill should leave nothing
                self._clock_file.unlink()

    def close(self) -> None:
        self.stop(EXIT_S)
        self._clock_file.unlink(missing_ok=True)

    def _check_deadline(self) -> None:
        if monotonic() > self.clock[DEADLINE]:
            self.stop()
            raise out_of_time(self.clock[ALLOWANCE])


def _build(kind: type, arguments: tuple[Any, ...], clock_file: str) -> Any:
    return kind(*arguments, _map_clock(clock_file))


def _map_clock(path: str) -> MutableSequence[float]:
    with Path(path).open("r+b") as file:
        return cast(MutableSequence[float], memoryview(mmap.mmap(file.fileno(), 0)).cast("d"))
