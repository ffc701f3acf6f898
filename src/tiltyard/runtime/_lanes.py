"""Feeding jobs to hosts in pieces, and doing again what a crash took with it."""

import pickle
import queue
import threading
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import islice
from typing import Any, Protocol

from tiltyard.core._errors import InputError
from tiltyard.runtime._host import PIECE_S, Host, News, Resident

MAX_PIECE_JOBS = 1000
PIECES_PER_LANE = 2  # one at work and one waiting
MAX_CRASHES = 4  # of one job
POLL_S = 0.05


class Lane(Protocol):
    """The way to one host, which is started on demand and again after a crash."""

    place: str  # for messages: empty, or " on the worker NAME"
    is_lost: bool

    def do(self, piece: bytes) -> Iterator[News]:
        """Yield news of a pickled list of jobs. The last has an ending."""


@dataclass(slots=True)
class _Piece:
    jobs: list[Any]  # those without a result so far
    crashes: int = 0  # of the first job
    done: int = 0


class Lanes:
    """The lanes that a command has. `tend` is called often, and may add some or raise an error."""

    def __init__(self, tend: Callable[[], None] = lambda: None) -> None:
        self._tend = tend
        self._all: list[Lane] = []
        # Last in, first out, so that small rounds go to a host that has started already.
        self._idle: queue.LifoQueue[Lane | None] = queue.LifoQueue()
        self._is_closed = False

    def add(self, lane: Lane) -> None:
        self._all = [*(other for other in self._all if not other.is_lost), lane]
        self._idle.put(lane)

    def close(self) -> None:
        self._is_closed = True
        self._idle.put(None)

    def feed(self, jobs: Iterator[Any]) -> Iterator[Any]:
        """Keep some pieces of work in flight, sized by how long the last one took."""
        heard: queue.SimpleQueue[tuple[_Piece, str, News | Exception]] = queue.SimpleQueue()
        suspects: deque[_Piece] = deque()
        put_back: deque[Any] = deque()
        in_flight, size = 0, 1

        def take() -> _Piece:
            taken = [put_back.popleft() for _ in range(min(size, len(put_back)))]
            return _Piece([*taken, *islice(jobs, size - len(taken))])

        while True:
            if heard.empty():  # what is finished is handed in before any fault is raised
                self._tend()
            while in_flight < PIECES_PER_LANE * max(len(self._all), 1):
                piece = suspects.popleft() if suspects else take()
                if not piece.jobs:
                    break
                arguments = (piece, pickle.dumps(piece.jobs), heard)
                threading.Thread(target=self._carry, args=arguments, daemon=True).start()
                in_flight += 1
            if not in_flight:
                return
            try:
                piece, place, news = heard.get(timeout=0.25)
            except queue.Empty:
                continue
            if isinstance(news, Exception):
                raise news
            yield from map(pickle.loads, news.results)
            del piece.jobs[: len(news.results)]
            piece.done += len(news.results)
            if (ending := news.ending) is None:
                continue
            in_flight -= 1
            if ending.error is not None:
                raise _placed(pickle.loads(ending.error), place)
            if ending.crash is not None:
                suspects += _after_crash(piece, f"{place} {ending.crash}")
            else:
                put_back += piece.jobs
                fitting = int(PIECE_S * piece.done / max(ending.elapsed_s, 1e-6)) + 1
                size = min(fitting, 4 * size, MAX_PIECE_JOBS)

    def _carry(self, piece: _Piece, pickled: bytes, heard: queue.SimpleQueue[Any]) -> None:
        while (lane := self._idle.get()) and lane.is_lost:
            pass
        last: News | Exception | None = None
        try:
            for news in lane.do(pickled) if lane and not self._is_closed else ():
                if news.ending:
                    last = news
                elif news.results:
                    heard.put((piece, "", news))
        except Exception as error:
            last = error
        self._idle.put(lane)  # before the round can end, so that the next one finds it on top
        if lane and last:
            heard.put((piece, lane.place, last))


def _after_crash(piece: _Piece, how: str) -> list[_Piece]:
    """Split what is left, so that a job that is to blame is soon alone."""
    crashes = 1 + (0 if piece.done else piece.crashes)
    if crashes >= MAX_CRASHES:
        raise InputError(
            f"the workers keep dying: one job ended {crashes} of them, and the last process{how}. "
            "If memory ran out, use fewer workers on each machine. What was finished is kept."
        )
    first, rest = piece.jobs[:1], piece.jobs[1:]
    parts = [_Piece(first, crashes), _Piece(rest[::2]), _Piece(rest[1::2])]
    return [part for part in parts if part.jobs]


def _placed(error: Exception, place: str) -> Exception:
    if place and isinstance(error, InputError | OSError):
        return InputError(str(error), f"That happened{place}.")
    return error


class _LocalLane:
    place, is_lost = "", False

    def __init__(self, resident: Resident) -> None:
        self._resident = resident
        self.starting = threading.Lock()
        self.host = Host(resident)

    def do(self, piece: bytes) -> Iterator[News]:
        with self.starting:
            if not self.is_lost and not self.host.is_alive():
                self.host.stop()
                self.host = Host(self._resident)
        self.host.give(piece)
        while (news := self.host.news(POLL_S)).ending is None:
            yield news
        yield news


@contextmanager
def local_lanes(resident: Resident, count: int) -> Iterator[Lanes]:
    lanes, own = Lanes(), []
    try:
        for _ in range(count):
            own.append(_LocalLane(resident))
            lanes.add(own[-1])
        yield lanes
    finally:
        lanes.close()
        for lane in own:
            with lane.starting:
                lane.is_lost = True
            lane.host.hang_up()
        for lane in own:
            lane.host.stop()
