"""The tile model: where Mario starts, what one step does, and where he wins or dies."""

from collections.abc import Iterable
from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from tiltyard.core._kernels import kernel, small_kernel
from tiltyard.worlds.mario._tiles import COIN, EMPTY, SOLID, Level, Tiles, extend_markers

JUMP, LEFT, RIGHT = ACTIONS = range(3)
MAX_RISE = 3  # rows that a jump climbs after its first
PAD_COLUMNS = 15

State: TypeAlias = tuple[int, int, int]  # x, y and the rise that is left


class Course(NamedTuple):
    """A level as it is played: pipes and cannons are whole, and the ends are padded."""

    tiles: Tiles
    free: NDArray[np.bool_]  # the tiles that Mario can be in
    start: State
    goal_x: int
    margin: int  # columns of padding on the left

    def column(self, x: int) -> int:
        """Return a column's number in the level's file, from 1."""
        return x - self.margin + 1

    def walk(self, actions: Iterable[int]) -> list[State]:
        """Return the start and the state after each action. Winning or falling is final."""
        states = [state := self.start]
        for action in actions:
            if not (self.has_fallen(state) or self.has_won(state)):
                state = step(self.free, state, int(action))
            states.append(state)
        return states

    def has_fallen(self, state: State) -> bool:
        return state[1] == len(self.tiles) - 1

    def has_won(self, state: State) -> bool:
        return state[0] == self.goal_x and not self.has_fallen(state)


def lay_out(level: Level) -> Course:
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
    return Course(tiles, is_free(tiles), (x, y, 0), goal_x, left)


def is_free(tiles: Tiles) -> NDArray[np.bool_]:
    """Return where Mario can be. Enemies are blocks, and nothing breaks."""
    free: NDArray[np.bool_] = (tiles == EMPTY) | (tiles == COIN)
    return free


@small_kernel
def advance(free: NDArray[np.bool_], state: State, action: int) -> State:
    """Return the state after one step from above the bottom row. An illegal step changes nothing.

    Mario first rises, falls or takes off, and then moves sideways in his new row.
    """
    x, y, rise = state
    has_headroom = y > 0 and free[y - 1, x]
    if rise > 0:
        if action == JUMP:
            return state
        new_y, rise = (y - 1, rise - 1) if has_headroom else (y, 0)
    elif free[y + 1, x]:
        new_y = y + 1
    elif action == JUMP and has_headroom:
        new_y, rise = y - 1, MAX_RISE
    else:
        new_y = y
    if action != JUMP:
        new_x = x + 1 if action == RIGHT else x - 1
        if 0 <= new_x < free.shape[1] and free[new_y, new_x]:
            return new_x, new_y, rise
        if new_y == y:
            return state
    return x, new_y, rise


@kernel
def step(free: NDArray[np.bool_], state: State, action: int) -> State:
    """`advance`, for callers in Python."""
    return advance(free, state, action)
