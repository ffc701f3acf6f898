"""Matches with scripts, played in a child process, so that a hang or a crash is a forfeit too."""

import atexit
import math
import os
import sys
import threading
from collections import defaultdict
from collections.abc import Iterator, Mapping, MutableSequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from time import monotonic

from tiltyard.agents._faults import AgentError
from tiltyard.agents._link import ALLOWANCE, DEADLINE, TURN, SupervisedProcess
from tiltyard.agents._watch import DataWatch
from tiltyard.contest._games.config import Config
from tiltyard.contest._match import Fixture, Match, MatchResult
from tiltyard.core._errors import InputError

ALLOWANCE_S = 120.0  # of one agent's own time in one match

_lock = threading.Lock()
_children: dict[object, "_Child"] = {}  # at most one, by its code and where it looks for modules


class _Child:
    """The process that runs the scripts, started anew if it dies, and the files that they open."""

    def __init__(self, code: tuple[Path, ...]) -> None:
        self.watch = DataWatch(home=Path.cwd(), folder=Path.cwd(), code=code)
        self._link: SupervisedProcess | None = None

    def link(self) -> SupervisedProcess:
        if self._link is None or not self._link.is_alive():
            self._stop()
            self._link = SupervisedProcess(_Host, ALLOWANCE_S, start=self.watch.start)
        return self._link

    def close(self) -> None:
        self._stop()
        self.watch.close()

    def _stop(self) -> None:
        if self._link is not None:
            self._link.close()


def seat_supervised(config: Config, fixture: Fixture, code: tuple[Path, ...]) -> DataWatch:
    """Start a match's scripts and no more. Raise an InputError for one that cannot play."""
    with _lock, suppress(AgentError):  # its matches will be forfeits
        _link(code).ask("seat", config, fixture)
    return _child(code).watch


def play_supervised(
    config: Config, fixture: Fixture, record: bool, code: tuple[Path, ...]
) -> MatchResult:
    """After a hang or a crash, play the match again with that agent out from the start."""
    failed: dict[int, str] = {}
    with _lock:
        while True:
            link = _link(code)
            try:
                result: MatchResult = link.ask("play", config, fixture, record, failed)
                return replace(result, data_files=_child(code).watch.take_new())
            except AgentError as error:
                agent = int(link.clock[TURN])
                if agent < 0:
                    raise InputError(f"the match {error}. Check the free memory.") from None
                failed[agent] = f"The script {error}"
            except BaseException:
                release()
                raise


def _link(code: tuple[Path, ...] = ()) -> SupervisedProcess:
    return _child(code).link()


def _child(code: tuple[Path, ...]) -> _Child:
    key = (code, os.getcwd(), *sys.path)  # noqa: PTH109
    if key not in _children:
        release()
        _children[key] = _Child(code)
    return _children[key]


@atexit.register
def release() -> None:
    """End the child, which is otherwise kept for the next match."""
    while _children:
        _children.popitem()[1].close()


class _Host:
    """The child's side, which keeps the clock."""

    def __init__(self, allowance_s: float, clock: MutableSequence[float]) -> None:
        self._clock = clock
        clock[ALLOWANCE] = allowance_s

    def seat(self, config: Config, fixture: Fixture) -> None:
        self._used_s: dict[int, float] = defaultdict(float)
        Match(config, fixture, turn=self._turn)

    def play(
        self, config: Config, fixture: Fixture, record: bool, failed: Mapping[int, str]
    ) -> MatchResult:
        self._used_s = defaultdict(float)
        return Match(config, fixture, record, failed=failed, turn=self._turn).finish()

    @contextmanager
    def _turn(self, agent: int) -> Iterator[None]:
        clock, started = self._clock, monotonic()
        clock[TURN], clock[DEADLINE] = agent, started + clock[ALLOWANCE] - self._used_s[agent]
        try:
            yield
        finally:
            clock[DEADLINE], clock[TURN] = math.inf, -1
            self._used_s[agent] += monotonic() - started
