"""A program in any language as an agent: a line goes to its stdin, and a line comes back.

docs/agents.md describes the lines.
"""

import json
from collections.abc import Mapping
from contextlib import closing
from time import monotonic
from typing import Any

import numpy as np
from gymnasium import Space, spaces

from tiltyard.agents._adapters import read_action
from tiltyard.agents._command import Command
from tiltyard.agents._faults import AgentError, SetupError, left_behind, out_of_time, tidy
from tiltyard.agents._link import EXIT_S
from tiltyard.agents._pipes import Pipes
from tiltyard.agents._watch import DataWatch
from tiltyard.core._task import Action
from tiltyard.runtime._process import POLL_S

VERSION = 1  # new fields may come without raising it
MAX_SHOWN = 80  # bytes of a line that cannot be read
MAX_LINE_BYTES = 2**20
EX_TEMPFAIL = 75  # the exit status by which a program says that the fault is not its own

_FLUSH = "It must end each reply with a newline and flush its output."


def write_line(fields: Mapping[str, Any]) -> bytes:
    """Return one line of strict JSON, in ASCII."""
    return json.dumps(_plain(fields), separators=(",", ":"), allow_nan=False).encode() + b"\n"


def describe_space(space: Space[Any]) -> dict[str, Any]:
    match space:
        case spaces.Discrete():
            facts: dict[str, Any] = {"n": space.n, "start": space.start}
        case spaces.Box():
            low, high = _brief(space.low), _brief(space.high)
            facts = {"shape": space.shape, "dtype": str(space.dtype), "low": low, "high": high}
        case spaces.MultiBinary():
            facts = {"shape": space.shape}
        case spaces.MultiDiscrete():
            facts = {"nvec": space.nvec, "start": space.start}
        case spaces.Text():
            facts = {"max_length": space.max_length}
        case spaces.Dict():
            facts = {"spaces": {key: describe_space(part) for key, part in space.items()}}
        case spaces.Tuple():
            facts = {"spaces": [describe_space(part) for part in space.spaces]}
        case _:
            facts = {}
    return {"type": type(space).__name__, **facts}


def read_reply(printed: bytes, space: Space[Any]) -> Action:
    """Return the action in a line, which holds it bare or as `{"action": ...}`."""
    line, _, rest = printed.strip().partition(b"\n")
    try:
        reply = json.loads(line, parse_float=_number)
    except (ValueError, RecursionError):
        shown = tidy(line[:MAX_SHOWN].decode(errors="replace"))
        form = "in double quotes" if isinstance(space, spaces.Text) else "on one line"
        fix = f"Print the action {form}, and all else to stderr."
        raise AgentError(f"printed {shown!r}, which is not JSON. {fix}") from None
    if rest:
        raise AgentError("printed several lines for one observation. Print the others to stderr.")
    if isinstance(reply, dict) and "action" in reply:
        is_bare = isinstance(space, spaces.Dict) and reply.keys() == space.keys()
        reply = reply if is_bare else reply["action"]
    return read_action(reply, space)


def _number(text: str) -> float:
    """Some languages print every number with a point."""
    number = float(text)
    return int(number) if number.is_integer() else number


def _brief(bounds: np.ndarray[Any, Any]) -> Any:
    return bounds.flat[0] if bounds.size and (bounds == bounds.flat[0]).all() else bounds


def _plain(value: Any) -> Any:
    if isinstance(value, Mapping):
        return {key: _plain(part) for key, part in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(part) for part in value]
    if isinstance(value, np.ndarray | np.generic | float):
        array = np.asarray(value)
        if array.dtype.kind == "f" and not np.isfinite(array).all():
            array = np.where(np.isfinite(array), array.astype(object), np.array(None))
        return array.tolist()
    return value


class _EndedError(AgentError):
    """The program has left."""


class ProgramAgent:
    """Keeps one process from episode to episode, and starts another after any error."""

    def __init__(
        self,
        command: Command,
        watch: DataWatch,
        world: str,
        seen: Space[Any],
        actions: Space[Any],
        timeout_s: float,
    ) -> None:
        self._command, self._watch = command, watch
        self._world, self._actions, self._timeout_s = world, actions, timeout_s
        self._spaces = {
            "observation_space": describe_space(seen),
            "action_space": describe_space(actions),
        }
        self._program: _Program | None = _Program(command, watch)
        self._can_start = command.bundle.is_here() and command.folder.is_dir()  # or else not known

    def reset(self, seed: int) -> None:
        self._seed, self._step, self._left_s = seed, 0, self._timeout_s
        self._program = self._program or _Program(self._command, self._watch)

    def act(self, observation: Any) -> Action:
        assert self._program is not None
        fields: dict[str, Any] = {"step": self._step}
        if self._step == 0:
            fields |= {"protocol": VERSION, "world": self._world, "seed": self._seed} | self._spaces
        line = write_line(fields | {"observation": observation})
        self._step += 1
        deadline = monotonic() + self._left_s
        try:
            reply = self._program.exchange(line, deadline)
            if reply is None:
                raise out_of_time(self._timeout_s, _FLUSH)
            self._left_s, self._can_start = deadline - monotonic(), True
            return read_reply(reply, self._actions)
        except BaseException as error:
            lasted_s = monotonic() - self._program.started
            self.close(patience_s=0.0)
            if isinstance(error, _EndedError) and not self._can_start:
                self._check_start(wait_s=2 * lasted_s + 1)
            raise

    def _check_start(self, wait_s: float) -> None:
        """Tell a copy that dies unasked, for want of a file, from one that a task has crashed."""
        with closing(_Program(self._command, self._watch)) as program:
            try:
                program.exchange(b"", monotonic() + wait_s)
            except AgentError:
                fault = "ends before it is asked anything, and its stderr is in the worker's log"
                raise left_behind(str(self._command), fault) from None
        self._can_start = True

    def close(self, patience_s: float = EXIT_S) -> None:
        program, self._program = self._program, None
        if program is not None:
            program.close(patience_s)


class _Program:
    """A running program. Neither reading nor writing can block past a deadline."""

    def __init__(self, command: Command, watch: DataWatch) -> None:
        words = command.words_here()
        folder = command.folder if command.folder.is_dir() else None
        try:
            self._child = watch.start(words, folder=folder)
        except OSError as error:
            raise SetupError(
                f"the program {command.words[0]} cannot start: {error.strerror}. "
                "Interpreters and compiled programs do not travel: put them on every worker."
            ) from None
        self._pipes, self.started = Pipes(self._child), monotonic()
        self._has_ended = False  # its output has

    def exchange(self, line: bytes, deadline: float) -> bytes | None:
        """Send a line and return all that came back, or None if the deadline passes first."""
        self._pipes.send(line)
        received = b""
        while b"\n" not in received:
            if self._has_ended:
                raise self._ended()
            if monotonic() > deadline:
                return None
            received = self._receive(received)
        while not self._pipes.wait_until_sent(POLL_S):  # it has replied before reading everything
            if monotonic() > deadline:
                return None
            if not self._child.is_alive():
                raise self._ended()
            received = self._take_unread(received)
        return self._take_unread(received)

    def close(self, patience_s: float = 0.0) -> None:
        self._pipes.stop(patience_s)

    def _receive(self, received: bytes) -> bytes:
        chunk = self._pipes.receive(POLL_S)
        if chunk is None and not self._child.is_alive():
            self._pipes.stop()  # what it started may hold the pipes open
            chunk = self._pipes.receive(EXIT_S) or b""
        self._has_ended |= chunk == b""
        received = (received + (chunk or b"")).lstrip()  # blank lines mean nothing
        if len(received) > MAX_LINE_BYTES:
            limit = f"{MAX_LINE_BYTES // 2**20} MiB"
            raise AgentError(f"printed more than {limit} for one action. Print the rest to stderr.")
        return received

    def _take_unread(self, received: bytes) -> bytes:
        """Add what has come already, so that a second line is not taken for the next reply."""
        for _ in range(self._pipes.count_unread()):
            received = self._receive(received)
        return received

    def _ended(self) -> Exception:
        how = self._pipes.stop(EXIT_S)
        if how == f"exited with status {EX_TEMPFAIL}":
            return SetupError(
                f"the agent {how}: something that it needs, such as a server, failed."
            )
        return _EndedError(f"{how} instead of replying. It must answer until its input ends.")
