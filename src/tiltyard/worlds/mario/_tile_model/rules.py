"""The tile model: where Mario starts, what one step does, and the search for a shortest path."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from tiltyard.core._kernels import kernel, small_kernel
from tiltyard.worlds.mario._tiles import COIN, EMPTY, SOLID, MarioLevel, Tiles, extend_markers

JUMP, LEFT, RIGHT = range(3)
MAX_RISE = 3  # rows that a jump climbs after its first
PAD_COLUMNS = 15

State: TypeAlias = tuple[int, int, int]  # x, y and the rise that is left

_PREFERENCE = (RIGHT, JUMP, LEFT)  # among equally short paths
_EXHAUSTED, _OUT_OF_BUDGET = -1, -2

# A node is a state that the search has met, as a row of numbers.
_X, _Y, _RISE, _PARENT, _ACTION, _DEPTH = _FIELDS = range(6)


class TileMap(NamedTuple):
    """A level as it is played: pipes and cannons are whole, and the ends are padded."""

    tiles: Tiles
    start: State
    goal_x: int
    margin: int  # columns of padding on the left
    can_jump: bool = True

    def column(self, x: int) -> int:
        """Return a column's number in the level's file, from 1."""
        return x - self.margin + 1

    def walk(self, actions: Sequence[int]) -> NDArray[np.int64]:
        """Return the start and the state after each action, as (steps + 1, 3)."""
        states = np.empty((len(actions) + 1, 3), np.int64)
        _walk(
            self.tiles, self.start, self.goal_x, self.can_jump, np.array(actions, np.int64), states
        )
        return states


def make_tile_map(level: MarioLevel, *, can_jump: bool = True) -> TileMap:
    """Add flat ground at each end, unless the level marks its own start or flag there."""
    rows, columns = level.tiles.shape
    left, right = (0 if mark else PAD_COLUMNS for mark in (level.start, level.flag))
    tiles = np.full((rows, left + columns + right), EMPTY, np.uint8)
    tiles[-1] = SOLID
    tiles[:, left : left + columns] = level.tiles
    if not level.is_drawn:
        tiles = extend_markers(tiles)
    x, y = level.start or (0, rows - 2)
    goal_x = left + level.flag[0] if level.flag else tiles.shape[1] - 1
    return TileMap(tiles, (x, y, 0), goal_x, left, can_jump)


def is_free(tiles: Tiles) -> NDArray[np.bool_]:
    """Return where Mario can be. Enemies are blocks, and nothing breaks."""
    free: NDArray[np.bool_] = (tiles == EMPTY) | (tiles == COIN)
    return free


@small_kernel
def _can_enter(tiles: Tiles, x: int, y: int) -> bool:
    return bool((tiles[y, x] == EMPTY) | (tiles[y, x] == COIN))


@small_kernel
def advance(tiles: Tiles, state: State, action: int, can_jump: bool) -> State:
    """Return the state after one step from above the bottom row. An illegal step changes nothing.

    Mario first rises, falls or takes off, and then moves sideways in his new row.
    """
    x, y, rise = state
    has_headroom = y > 0 and _can_enter(tiles, x, y - 1)
    if rise > 0:
        if action == JUMP:
            return state
        new_y, rise = (y - 1, rise - 1) if has_headroom else (y, 0)
    elif _can_enter(tiles, x, y + 1):
        new_y = y + 1
    elif action == JUMP and has_headroom and can_jump:
        new_y, rise = y - 1, MAX_RISE
    else:
        new_y = y
    if action != JUMP:
        new_x = x + 1 if action == RIGHT else x - 1
        if 0 <= new_x < tiles.shape[1] and _can_enter(tiles, new_x, new_y):
            return new_x, new_y, rise
        if new_y == y:
            return state
    return x, new_y, rise


@kernel
def step(tiles: Tiles, state: State, action: int, can_jump: bool = True) -> State:
    """`advance`, for callers in Python."""
    return advance(tiles, state, action, can_jump)


@kernel
def _walk(
    tiles: Tiles,
    state: State,
    goal_x: int,
    can_jump: bool,
    actions: NDArray[np.int64],
    states: NDArray[np.int64],
) -> None:
    states[0, 0], states[0, 1], states[0, 2] = state
    for frame in range(1, len(states)):
        if state[0] != goal_x and state[1] != len(tiles) - 1:  # winning or falling is final
            state = advance(tiles, state, actions[frame - 1], can_jump)
        states[frame, 0], states[frame, 1], states[frame, 2] = state


@dataclass(frozen=True, slots=True)
class BfsResult:
    nodes: NDArray[np.int32]
    seen: NDArray[np.bool_]  # (rows, columns, rises)
    end: int  # the node that wins, or why none does

    @property
    def length(self) -> int:
        """The steps of a shortest path, or -1 if none was found."""
        return int(self.nodes[self.end, _DEPTH]) if self.end >= 0 else -1

    @property
    def is_exhausted(self) -> bool:
        return self.end == _EXHAUSTED

    @property
    def state_count(self) -> int:
        return int(np.count_nonzero(self.seen))

    def states(self) -> NDArray[np.int32]:
        """Return the x, y and rise of each node that was met."""
        return self.nodes[: self.state_count, _X : _RISE + 1]

    def actions(self) -> tuple[int, ...]:
        """Return the path that was found, or else the shortest to the farthest column reached."""
        met = self.nodes[: self.state_count]
        node = self.end if self.end >= 0 else int(met[:, _X].argmax())
        backwards = []
        while node:
            node, action = met[node, _PARENT : _ACTION + 1].tolist()
            backwards.append(action)
        return tuple(reversed(backwards))

    def reached(self) -> NDArray[np.bool_]:
        """Return the tiles that the search found Mario can be in, alive."""
        return np.asarray(self.seen.any(axis=2))


def search(tile_map: TileMap, budget: int | None = None) -> BfsResult:
    """Search breadth first, expanding at most `budget` states. By default there is no limit."""
    seen = np.zeros((*tile_map.tiles.shape, MAX_RISE + 1), np.bool_)
    nodes = np.empty((seen.size, len(_FIELDS)), np.int32)
    limit = seen.size if budget is None else min(budget, seen.size)
    tiles, start, goal_x, _, can_jump = tile_map
    end = _breadth_first(tiles, start, goal_x, can_jump, limit, nodes, seen)
    return BfsResult(nodes, seen, end)


@kernel
def _breadth_first(
    tiles: Tiles,
    start: State,
    goal_x: int,
    can_jump: bool,
    budget: int,
    nodes: NDArray[np.int32],
    seen: NDArray[np.bool_],
) -> int:
    nodes[0, _X], nodes[0, _Y], nodes[0, _RISE] = start
    nodes[0, _DEPTH] = 0
    seen[start[1], start[0], start[2]] = True
    count = 1
    for node in range(budget):
        state = (nodes[node, _X] + 0, nodes[node, _Y] + 0, nodes[node, _RISE] + 0)  # as int64
        for action in _PREFERENCE:
            x, y, rise = advance(tiles, state, action, can_jump)
            if y == len(tiles) - 1 or seen[y, x, rise]:
                continue
            seen[y, x, rise] = True
            nodes[count, _X], nodes[count, _Y], nodes[count, _RISE] = x, y, rise
            nodes[count, _PARENT], nodes[count, _ACTION] = node, action
            nodes[count, _DEPTH] = nodes[node, _DEPTH] + 1
            if x == goal_x:
                return count
            count += 1
        if node + 1 == count:
            return _EXHAUSTED
    return _OUT_OF_BUDGET
