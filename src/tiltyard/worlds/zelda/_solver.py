"""Shortest paths through a dungeon, and proofs that the keys cannot suffice."""

from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from tiltyard.core._task import VerdictKind
from tiltyard.worlds.zelda import _search as search
from tiltyard.worlds.zelda._rules import NONE, Board, Numbers, count_visits, make_board
from tiltyard.worlds.zelda._search import FAR, Scratch, SearchTables, flood_fill
from tiltyard.worlds.zelda._tiles import GOAL, KEY, RAFT, Dungeon

DEFAULT_BUDGET = 2_000_000
EVOLUTION_BUDGET = 30_000

_FIRST_SIZE = 1_000  # states; most dungeons need no more
_GROWTH = 32


@dataclass(frozen=True, slots=True, kw_only=True)
class AStarResult:
    """What a search found. Without a win there are no actions, and both counts are 0."""

    kind: VerdictKind
    actions: tuple[int, ...] = ()  # 0 up, 1 down, 2 left, 3 right
    rooms_traversed: int = 0  # different rooms on the way, the first included
    backtracked: int = 0  # entries into a room that was left before
    is_cut_off: bool = False  # impossible even with every lock open
    searched: NDArray[np.bool_] = field(repr=False, compare=False)  # by cell


def solve(dungeon: Dungeon, budget: int | None = None) -> AStarResult:
    """Find a shortest win, show that there is none, or give up at `budget` states.

    EVOLUTION_BUDGET suits evolution. A larger budget never changes a route that was found.

    Among equally short wins it is the first that A* finishes, taking the newest of equally
    promising states. Between items and locks it prefers up, then down, left and right.
    """
    return solve_board(make_board(dungeon), budget)


def solve_board(board: Board, budget: int | None = None) -> AStarResult:
    """Do as `solve` does, from any state that is not yet won."""
    budget = DEFAULT_BUDGET if budget is None else budget
    scratch = Scratch(*np.full((3, len(board.tiles)), FAR, np.int32))
    to_goal = _steps_to_goal(board, scratch)
    firsts = board.successors[board.raft, board.start]
    if all(cell == NONE or to_goal[board.raft, cell] >= FAR for cell in firsts):
        searched = _within_reach(board, scratch)
        return AStarResult(kind="impossible", is_cut_off=True, searched=searched)
    size = min(budget, _FIRST_SIZE)
    while True:
        tables = search.make_tables(board, to_goal, size)
        last = search.a_star(board, tables, scratch)
        if last == search.EXHAUSTED:
            return AStarResult(kind="impossible", searched=tables.is_searched)
        if last != search.OUT_OF_MEMORY:
            return _route(board, tables, scratch, last)
        if size == _FIRST_SIZE:
            within_reach = refute(board, budget)
            if within_reach is not None:
                return AStarResult(kind="impossible", searched=within_reach)
        if size == budget:
            return AStarResult(kind="unknown", searched=tables.is_searched)
        size = min(budget, size * _GROWTH)
        scratch.distance.fill(FAR)


def _distances(board: Board, raft: int, source: int, scratch: Scratch) -> Numbers:
    distance = np.full(len(board.tiles), FAR, np.int32)
    flood_fill(board, raft, source, True, distance, scratch.queue)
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
    reached = _distances(board, board.raft, board.start, scratch) < FAR
    for cell in np.flatnonzero(reached & (board.tiles == RAFT)).tolist():
        if cell != board.start or reached.sum() > 1:
            reached |= _distances(board, 1, cell, scratch) < FAR
    return reached


def _route(board: Board, tables: SearchTables, scratch: Scratch, last: int) -> AStarResult:
    chain = [last]
    while (parent := int(tables.states["parent"][chain[-1]])) != NONE:
        chain.append(parent)
    chain.reverse()
    stops = tables.states[chain]
    cells = np.empty(stops["steps"][-1] + 1, np.int32)
    cells[0], cells[stops["steps"]] = board.start, stops["cell"]
    rafts = tables.taken[chain[:-1], 0] >> search.RAFT_BIT & 1
    doorsteps = tables.macros["doorstep"][stops["macro"][1:]]
    for raft, first, end in np.transpose([rafts, stops["steps"][:-1], doorsteps]).tolist():
        search.walk(board, raft, cells, first, end, scratch)
    actions = (board.successors[1, cells[:-1]] == cells[1:, None]).argmax(axis=1)
    rooms_traversed, backtracked = count_visits(board, cells)
    return AStarResult(
        kind="solvable",
        actions=tuple(actions.tolist()),
        rooms_traversed=rooms_traversed,
        backtracked=backtracked,
        searched=tables.is_searched,
    )


def refute(board: Board, budget: int) -> NDArray[np.bool_] | None:
    """Return the cells within reach if no order of opening locks wins, or else None.

    Every move can be walked back, so only that order matters, and no steps are counted. This errs
    only in the hero's favour, and also gives None after the work of searching `budget` states.
    """
    regions = _Regions(board)
    first = regions.spread(regions.first_steps)
    fewest_spent = {first: 0}
    frontier = [first]
    cost = 1 + board.lock_count // 4  # of one choice, in states
    while frontier:
        reached = frontier.pop()
        if reached & regions.goal or budget < 0:
            return None
        spent = fewest_spent[reached] + 1
        found = (reached & regions.keys).bit_count()
        if spent > found + board.keys:
            continue
        choices = []
        for lock in regions.locks:
            if lock & reached and lock & ~reached:
                budget -= cost
                choices.append(regions.spread(reached | lock))
                if (choices[-1] & regions.keys).bit_count() > found:
                    choices = choices[-1:]  # a lock that pays its key back is never a mistake
                    break
        for choice in choices:
            if spent < fewest_spent.get(choice, FAR):
                fewest_spent[choice] = spent
                frontier.append(choice)
    ever = 0
    for reached in fewest_spent:
        ever |= reached
    return regions.cells(ever)


class _Regions:
    """What can be walked with every lock shut, each as an int with a bit for each landmark."""

    def __init__(self, board: Board) -> None:
        doorsteps, actions = np.nonzero(board.locks != NONE)
        moves = zip(
            board.successors[board.raft, board.start], board.locks[board.start], strict=True
        )
        firsts = [int(to) if lock == NONE else board.start for to, lock in moves if to != NONE]
        items = np.flatnonzero((board.tiles >= KEY) & (board.tiles <= GOAL)).tolist()
        # A wall has moves too, for a hero who starts on it, but none leads there.
        landings = board.successors[1, doorsteps, actions].tolist()
        bits = {cell: 1 << n for n, cell in enumerate(dict.fromkeys(firsts + items + landings))}
        self.first_steps = sum(bits[cell] for cell in firsts)
        self.keys, self.rafts, self.goal = (
            sum(bits[cell] for cell in items if board.tiles[cell] == kind)
            for kind in (KEY, RAFT, GOAL)
        )
        self.rafts |= self.first_steps * board.raft
        self.locks = [0] * board.lock_count
        for lock, cell in zip(board.locks[doorsteps, actions].tolist(), landings, strict=True):
            self.locks[lock] |= bits[cell]
        self._labels = np.full((2, len(board.tiles)), NONE, np.int32)
        self._regions = [self._label(board, raft, bits) for raft in (0, 1)]

    def spread(self, reached: int) -> int:
        """Add all that can be walked to from these landmarks."""
        for regions in self._regions:
            for region in regions:
                if region & reached:
                    reached |= region
            if not reached & self.rafts:
                break
        return reached

    def cells(self, reached: int) -> NDArray[np.bool_]:
        raft = int(bool(reached & self.rafts))
        labels = [label for label, region in enumerate(self._regions[raft]) if region & reached]
        return np.isin(self._labels[raft], labels)

    def _label(self, board: Board, raft: int, bits: dict[int, int]) -> list[int]:
        labels = self._labels[raft]
        distance, queue = np.full((2, len(labels)), FAR, np.int32)
        regions: list[int] = []
        for cell, bit in bits.items():
            if labels[cell] == NONE:
                count = flood_fill(board, raft, cell, False, distance, queue)
                labels[queue[:count]] = len(regions)
                regions.append(0)
            regions[labels[cell]] |= bit
        return regions
