"""Playing matches on workers.

Those with scripts are played in a child process, so that a hang or a crash is a forfeit too.
"""

import atexit
import math
import os
import sys
import threading
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterator, Mapping, MutableSequence, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from itertools import product
from pathlib import Path
from time import monotonic
from typing import Any, Generic, TypeAlias, TypeVar

from tiltyard.agents._faults import AgentError
from tiltyard.agents._link import ALLOWANCE, DEADLINE, TURN, SupervisedProcess
from tiltyard.agents._watch import DataWatch
from tiltyard.contest._controllers.individual import Compiled, Individual, Script
from tiltyard.contest._games.game import GameConfig
from tiltyard.contest._matches.match import (
    Match,
    MatchResult,
    MatchSpec,
    Pairing,
    Scores,
    add_scores,
)
from tiltyard.core._errors import InputError
from tiltyard.runtime._executor import Workers, width, worker_pool

MAX_BATCH = 32  # sending a job to a worker costs about as much as a match of trees
ALLOWANCE_S = 120.0  # of one agent's own time in one match

Key = TypeVar("Key", bound=Hashable)
PlayPairings: TypeAlias = Callable[[Sequence[Individual], Sequence[Pairing]], list[Scores]]

_lock = threading.Lock()
_children: dict[object, "_ScriptProcess"] = {}  # at most one, by its code and its module path


def play_match(
    config: GameConfig, spec: MatchSpec, record: bool = False, code: tuple[Path, ...] = ()
) -> MatchResult:
    """`code` has the files of all scripts in the contest, whose data is then watched."""
    if not spec.has(Script):
        return Match(config, spec, record).finish()
    # After a hang or a crash, the match is played again with that agent out from the start.
    failed: dict[int, str] = {}
    with _lock:
        child = _child(code)
        while True:
            try:
                result: MatchResult = child.ask("play", config, spec, record, failed)
                return replace(result, data_files=child.watch.take_new())
            except AgentError as error:
                agent = int(child.process.clock[TURN])
                if agent < 0:
                    raise InputError(f"the match {error}. Check the free memory.") from None
                failed[agent] = f"The script {error}"
            except BaseException:
                release_scripts()
                raise


@dataclass(frozen=True)
class MatchWorker(Generic[Key]):
    """Plays batches of matches for the executor. The results come back with their job's key."""

    config: GameConfig
    record: bool = False
    code: tuple[Path, ...] = ()

    def do(self, job: tuple[Key, Sequence[MatchSpec]]) -> tuple[Key, list[MatchResult]]:
        key, specs = job
        return key, [play_match(self.config, spec, self.record, self.code) for spec in specs]

    def close(self) -> None:
        release_scripts()


@contextmanager
def match_pool(config: GameConfig, workers: Workers = 1) -> Iterator[PlayPairings]:
    """Yield a `play` that first takes the individuals, so that one pool serves many populations."""
    with worker_pool(MatchWorker[int](config), workers) as do_all:

        def play(individuals: Sequence[Individual], pairings: Sequence[Pairing]) -> list[Scores]:
            places = product(pairings, config.environments)
            specs = [pairing.spec(environment, individuals) for pairing, environment in places]
            size = min(1 + len(specs) // (4 * width(workers)), MAX_BATCH)
            starts = range(0, len(specs), size)
            done = dict(do_all((start, specs[start : start + size]) for start in starts))
            scores = (result.scores for start in starts for result in done[start])
            return [add_scores([next(scores) for _ in config.environments]) for _ in pairings]

        yield play


class _ScriptProcess:
    """The process that runs the scripts, started anew if it dies, and the files that they open."""

    def __init__(self, code: tuple[Path, ...]) -> None:
        self.watch = DataWatch(home=Path.cwd(), folder=Path.cwd(), code=code)
        self.process = SupervisedProcess(_ScriptHost, ALLOWANCE_S, start=self.watch.start)

    def ask(self, method: str, *arguments: Any) -> Any:
        if not self.process.is_alive():
            self.process.close()
            self.process = SupervisedProcess(_ScriptHost, ALLOWANCE_S, start=self.watch.start)
        return self.process.ask(method, *arguments)

    def close(self) -> None:
        self.process.close()
        self.watch.close()


def script_files(individuals: Sequence[Individual]) -> tuple[Path, ...]:
    scripts = (c for one in individuals for c in one.controllers if isinstance(c, Script))
    return tuple(sorted({path for script in scripts for path, _ in script.bundle.files}))


@contextmanager
def seated(config: GameConfig, individuals: Sequence[Individual]) -> Iterator[DataWatch | None]:
    """Seat each individual once, so that one that cannot play is refused before any is stored.

    Yield what has watched the scripts, if there are any.
    """
    watch, code = None, script_files(individuals)
    try:
        for individual, environment in product(individuals, config.environments):
            teams = ((individual,) * config.team_size,) * config.teams_per_match
            spec, (first, *others) = MatchSpec(environment, teams, 0), individual.controllers
            if spec.has(Script):
                with _lock, suppress(AgentError):  # its matches will be forfeits
                    _child(code).ask("seat", config, spec)
                watch = _child(code).watch
            elif others or not isinstance(first, Compiled):
                Match(config, spec)
        yield watch
    finally:
        release_scripts()


def _child(code: tuple[Path, ...]) -> _ScriptProcess:
    key = (code, os.getcwd(), *sys.path)  # noqa: PTH109
    if key not in _children:
        release_scripts()
        _children[key] = _ScriptProcess(code)
    return _children[key]


@atexit.register
def release_scripts() -> None:
    """End the child, which is otherwise kept for the next match."""
    while _children:
        _children.popitem()[1].close()


class _ScriptHost:
    """The child's side, which keeps the clock."""

    def __init__(self, allowance_s: float, clock: MutableSequence[float]) -> None:
        self._clock = clock
        clock[ALLOWANCE] = allowance_s

    def seat(self, config: GameConfig, spec: MatchSpec) -> None:
        self._used_s: dict[int, float] = defaultdict(float)
        Match(config, spec, turn=self._turn)

    def play(
        self, config: GameConfig, spec: MatchSpec, record: bool, failed: Mapping[int, str]
    ) -> MatchResult:
        self._used_s = defaultdict(float)
        return Match(config, spec, record, failed=failed, turn=self._turn).finish()

    @contextmanager
    def _turn(self, agent: int) -> Iterator[None]:
        clock, started = self._clock, monotonic()
        clock[TURN], clock[DEADLINE] = agent, started + clock[ALLOWANCE] - self._used_s[agent]
        try:
            yield
        finally:
            clock[DEADLINE], clock[TURN] = math.inf, -1
            self._used_s[agent] += monotonic() - started
