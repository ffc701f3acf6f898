"""Matches with scripts, played in a child process, so that a hang or a crash is a forfeit too."""

import atexit
import math
import os
import sys
import threading
from collections import defaultdict
from collections.abc import Iterator, Mapping, MutableSequence
from contextlib import contextmanager
from time import monotonic

from tiltyard.contest._match import Fixture, Match, MatchResult
from tiltyard.core._errors import InputError
from tiltyard.evaluation._agents.link import ALLOWANCE, DEADLINE, TURN, Link
from tiltyard.evaluation._faults import AgentError
from tiltyard.games._config import Config

ALLOWANCE_S = 120.0  # of one agent's own time in one match

_lock = threading.Lock()
_links: dict[tuple[str, ...], Link] = {}  # at most one, by where it looks for modules


def play_supervised(config: Config, fixture: Fixture, record: bool) -> MatchResult:
    """After a hang or a crash, play the match again with that agent out from the start."""
    failed: dict[int, str] = {}
    with _lock:
        while True:
            link = _link()
            try:
                result: MatchResult = link.ask("play", config, fixture, record, failed)
                return result
            except AgentError as error:
                agent = int(link.clock[TURN])
                if agent < 0:
                    raise InputError(f"the match {error}. Check the free memory.") from None
                failed[agent] = f"The script {error}"
            except BaseException:
                release()
                raise


def _link() -> Link:
    place = (os.getcwd(), *sys.path)  # noqa: PTH109
    if place not in _links or not _links[place].is_alive():
        release()
        _links[place] = Link(_Host, ALLOWANCE_S)
    return _links[place]


@atexit.register
def release() -> None:
    """End the child, which is otherwise kept for the next match."""
    while _links:
        _links.popitem()[1].close()


class _Host:
    """The child's side, which keeps the clock."""

    def __init__(self, allowance_s: float, clock: MutableSequence[float]) -> None:
        self._clock = clock
        clock[ALLOWANCE] = allowance_s

    def play(
        self, config: Config, fixture: Fixture, record: bool, failed: Mapping[int, str]
    ) -> MatchResult:
        self._used_s: dict[int, float] = defaultdict(float)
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
