"""Shortest ways through a dungeon."""

from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from tiltyard.core._task import VerdictKind
from tiltyard.worlds.zelda._dungeon import Dungeon
from tiltyard.worlds.zelda._legs import FAR, Scratch, flood, make_scratch, walk
from tiltyard.worlds.zelda._regions import refute
from tiltyard.worlds.zelda._rules import NONE, Board, Numbers, count_visits, make_board
from tiltyard.worlds.zelda._search import EXHAUSTED, OUT_OF_ROOM, RAFT_BIT, Search, make_search, run
from tiltyard.worlds.zelda._tiles import GOAL, RAFT

DEFAULT_BUDGET = 2_000_000
EVOLUTION_BUDGET = 30_000

_FIRST_TRY = 1_000  # states; most dungeons need no more
_GROWTH = 32


@dataclass(frozen=True, slots=True, kw_only=True)
class Route:
    """What a search found. Without a win there are no actions, and both counts are 0."""

    kind: VerdictKind
    actions: tuple[int, ...] = ()  # 0 up, 1 down, 2 left, 3 right
    rooms_traversed: int = 0  # different rooms on the way, the first included
    backtracked: int = 0  # entries into a room that was left before
    is_cut_off: bool = False  # impossible even with every lock open
    states: int = 0
    searched: NDArray[np.bool_] = field(repr=False, compare=False)  # by cell


def solve(dungeon: Dungeon, budget: int | None = None) -> Route:
    """Find a shortest win, show that there is none, or give up at `budget` states.

    EVOLUTION_BUDGET suits evolution. A larger budget never changes a route that was found.

    Among equally short wins it is the first that A* finishes, taking the newest of equally
    promising states. Between items and locks it prefers up, then down, left and right.
    """
    budget = DEFAULT_BUDGET if budget is None else budget
    board = make_board(dungeon)
    scratch = make_scratch(board)
    to_goal = _steps_to_goal(board, scratch)
    if all(cell == NONE or to_goal[0, cell] >= FAR for cell in board.leads[0, board.start]):
        return Route(kind="impossible", is_cut_off=True, searched=_within_reach(board, scratch))
    size = min(budget, _FIRST_TRY)
    while True:
        search = make_search(board, to_goal, size)
        last, states = run(board, search, scratch)
        if last == EXHAUSTED:
            return Route(kind="impossible", states=states, searched=search.is_searched)
        if last != OUT_OF_ROOM:
            return _route(board, search, scratch, last, states)
        if size == _FIRST_TRY:
            within_reach = refute(board, budget)
            if within_reach is not None:
                return Route(kind="impossible", states=states, searched=within_reach)
        if size == budget:
            return Route(kind="unknown", states=states, searched=search.is_searched)
        size = min(budget, size * _GROWTH)
        scratch.distance.fill(FAR)


def _distances(board: Board, raft: int, source: int, scratch: Scratch) -> Numbers:
    distance = np.full(len(board.tiles), FAR, np.int32)
    flood(board, raft, source, True, distance, scratch.queue)
    return distance


def _steps_to_goal(board: Board, scratch: Scratch) -> Numbers:
    """Return the steps left from each cell, without and with the raft, were every lock open."""
    goal = int((board.tiles == GOAL).argmax())
    on_foot, afloat = (_distances(board, raft, goal, scratch) for raft in (0, 1))
    for cell in np.flatnonzero(board.tiles == RAFT).tolist():
        on_foot = np.minimum(on_foot, _distances(board, 0, cell, scratch) + afloat[cell])
    return np.stack([on_foot, afloat])


def _within_reach(board: Board, scratch: Scratch) -> NDArray[np.bool_]:
    """Return the cells that the hero could get to, were every lock open."""
    reached = _distances(board, 0, board.start, scratch) < FAR
    for cell in np.flatnonzero(reached & (board.tiles == RAFT)).tolist():
        if cell != board.start or reached.sum() > 1:
            reached |= _distances(board, 1, cell, scratch) < FAR
    return reached


def _route(board: Board, search: Search, scratch: Scratch, last: int, states: int) -> Route:
    chain = [last]
    while (parent := int(search.states["parent"][chain[-1]])) != NONE:
        chain.append(parent)
    chain.reverse()
    stops = search.states[chain]
    cells = np.empty(stops["steps"][-1] + 1, np.int32)
    cells[0], cells[stops["steps"]] = board.start, stops["cell"]
    rafts = search.taken[chain[:-1], 0] >> RAFT_BIT & 1
    doorsteps = search.legs["doorstep"][stops["leg"][1:]]
    for raft, first, end in np.transpose([rafts, stops["steps"][:-1], doorsteps]).tolist():
        walk(board, raft, cells, first, end, scratch)
    actions = (board.leads[1, cells[:-1]] == cells[1:, None]).argmax(axis=1)
    visits = count_visits(board, cells)
    return Route(
        kind="solvable",
        actions=tuple(actions.tolist()),
        rooms_traversed=visits.rooms_traversed,
        backtracked=visits.backtracked,
        states=states,
        searched=search.is_searched,
    )
