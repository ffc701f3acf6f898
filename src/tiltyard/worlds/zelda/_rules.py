"""How the hero moves. The simulator follows `_destination`, and the solver a table of it.

A grid is the whole map as (rows, columns), and a cell is a tile's number on it, row by row.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from tiltyard.core._kernels import inner_kernel, kernel, record, small_kernel
from tiltyard.worlds.zelda import _tiles as tile
from tiltyard.worlds.zelda._tiles import ROOM_SHAPE, STEPS, WATER, Dungeon, Tiles

Numbers: TypeAlias = NDArray[np.int32]

NONE = -1
ROOM_HEIGHT, ROOM_WIDTH = ROOM_SHAPE
DOOR_STRIDE = 5  # tiles from the doorstep of one room to that of the next
DOOR_WIDTH = 3  # at most

# With its grid, on which taken items are floor and opened locks plain doors, an episode's state.
HERO = record(
    whole="rows columns goal_room_x goal_room_y start_x start_y x y keys has_raft steps_left"
)


class Board(NamedTuple):
    """A dungeon as tables of moves. Any move between two tiles that can be entered is two-way."""

    tiles: Tiles  # (cells,)
    successors: Numbers  # (without and with the raft, cells, actions): the next cell, or NONE
    locks: Numbers  # (cells, actions): the number of the lock in the way, or NONE
    lock_count: int
    width: int
    start: int
    keys: int  # that the hero holds there
    raft: int  # 1 if it holds the raft


def as_map(tiles: Tiles) -> Tiles:
    """Lay (slots down, slots across, 11, 16) rooms out as one grid."""
    return tiles.swapaxes(1, 2).reshape(len(tiles) * ROOM_HEIGHT, -1).copy()


def initial_state(dungeon: Dungeon) -> tuple[Any, Tiles]:
    """Return a HERO record, whose `steps_left` is the caller's to set, and a grid of its own."""
    hero, grid = np.zeros(1, HERO)[0], as_map(dungeon.rooms.tiles)
    hero["rows"], hero["columns"] = grid.shape
    hero["goal_room_x"], hero["goal_room_y"] = dungeon.goal_room
    hero["x"], hero["y"] = hero["start_x"], hero["start_y"] = _start_tile(dungeon)
    return hero, grid


def make_board(dungeon: Dungeon) -> Board:
    return board_at(*initial_state(dungeon))


def board_at(hero: Any, grid: Tiles) -> Board:
    """Return the board that starts in a state of an episode."""
    successors = np.full((2, grid.size, len(STEPS)), NONE, np.int32)
    locks = np.full((grid.size, len(STEPS)), NONE, np.int32)
    height, width = grid.shape
    lock_numbers = np.full((height // ROOM_HEIGHT, width // ROOM_WIDTH, 2), NONE, np.int32)
    lock_count = _tabulate(grid, successors, locks, lock_numbers)
    start, keys, raft = int(hero["y"] * width + hero["x"]), int(hero["keys"]), int(hero["has_raft"])
    return Board(grid.ravel(), successors, locks, lock_count, width, start, keys, raft)


def _start_tile(dungeon: Dungeon) -> tuple[int, int]:
    x, y = dungeon.start_room
    return x * ROOM_WIDTH + tile.START_TILE[0], y * ROOM_HEIGHT + tile.START_TILE[1]


def replay(dungeon: Dungeon, actions: Sequence[int]) -> Numbers:
    """Return the hero's first cell, and the one after each action."""
    return advance(*initial_state(dungeon), actions)


def advance(hero: Any, grid: Tiles, actions: Sequence[int]) -> Numbers:
    """Take the actions in place, and return the cells as `replay` does."""
    cells = np.empty(len(actions) + 1, np.int32)
    _replay(hero, grid, np.array(actions, np.int64), cells)
    return cells


def count_visits(board: Board, cells: Numbers) -> tuple[int, int]:
    """Count a path's different rooms, and its entries into a room that it had left."""
    y, x = np.divmod(cells, board.width)
    rooms = y // ROOM_HEIGHT * board.width + x // ROOM_WIDTH
    different = len(set(rooms.tolist()))
    entries = int(np.count_nonzero(rooms[1:] != rooms[:-1]))
    return different, entries + 1 - different


@small_kernel
def _destination(grid: Tiles, x: int, y: int, action: int) -> tuple[int, int, bool]:
    """Return where a step inside a room leads with the raft, or NONE, and if it passes a lock."""
    right, down = STEPS[action]
    to_x, to_y = x + right, y + down
    door = facing = grid[to_y, to_x]
    if door >= tile.PLAIN_DOOR:
        to_x, to_y = x + DOOR_STRIDE * right, y + DOOR_STRIDE * down
        if not (0 <= to_x < grid.shape[1] and 0 <= to_y < grid.shape[0]):
            return NONE, NONE, False
        facing = grid[to_y - down, to_x - right]
        if facing < tile.PLAIN_DOOR:
            return NONE, NONE, False
    kind = grid[to_y, to_x]
    is_solid = kind == tile.WALL or kind >= tile.BLOCK_UP
    if is_solid or (kind == WATER and grid[y, x] == WATER):
        return NONE, NONE, False
    return to_x, to_y, door == tile.LOCKED_DOOR or facing == tile.LOCKED_DOOR


@small_kernel
def move(hero: Any, grid: Tiles, action: int) -> bool:
    """Take a step in place, and tell whether it wins. A blocked step changes nothing."""
    x, y, is_locked = _destination(grid, hero.x, hero.y, action)
    if x == NONE or (grid[y, x] == WATER and not hero.has_raft) or (is_locked and not hero.keys):
        return False
    if is_locked:
        hero.keys -= 1
        _unlock(grid, hero.x, hero.y, action)
    hero.x, hero.y, kind = x, y, grid[y, x]
    if tile.KEY <= kind <= tile.RAFT:
        hero.keys += kind == tile.KEY
        hero.has_raft |= kind == tile.RAFT
        grid[y, x] = tile.FLOOR
    return bool(kind == tile.GOAL)


@inner_kernel
def _unlock(grid: Tiles, x: int, y: int, action: int) -> None:
    """Make plain each pair of locked tiles of this door that can be passed, in either direction."""
    right, down = STEPS[action]
    for aside in range(1 - DOOR_WIDTH, DOOR_WIDTH):
        near_x, near_y = x + aside * down, y + aside * right
        far_x, far_y = near_x + DOOR_STRIDE * right, near_y + DOOR_STRIDE * down
        there = _destination(grid, near_x, near_y, action)
        back = _destination(grid, far_x, far_y, action ^ 1)
        if there[2] or back[2]:
            grid[near_y + down, near_x + right] = tile.PLAIN_DOOR
            grid[far_y - down, far_x - right] = tile.PLAIN_DOOR


@kernel
def _replay(hero: Any, grid: Tiles, actions: NDArray[np.int64], cells: Numbers) -> None:
    for frame in range(len(cells)):
        if frame:
            move(hero, grid, actions[frame - 1])
        cells[frame] = hero.y * hero.columns + hero.x


@kernel
def _tabulate(grid: Tiles, successors: Numbers, locks: Numbers, lock_numbers: Numbers) -> int:
    """Fill in the moves from the tiles inside rooms, and return the number of locks."""
    height, width = grid.shape
    lock_count = 0
    for y in range(height):
        for x in range(width):
            row, column = y % ROOM_HEIGHT, x % ROOM_WIDTH
            if not (2 <= row < ROOM_HEIGHT - 2 and 2 <= column < ROOM_WIDTH - 2):
                continue
            for action in range(len(STEPS)):
                to_x, to_y, is_locked = _destination(grid, x, y, action)
                if to_x == NONE:
                    continue
                successors[1, y * width + x, action] = to_y * width + to_x
                if grid[to_y, to_x] != WATER:
                    successors[0, y * width + x, action] = to_y * width + to_x
                if is_locked:
                    passage = min(y, to_y) // ROOM_HEIGHT, min(x, to_x) // ROOM_WIDTH, action // 2
                    if lock_numbers[passage] == NONE:
                        lock_numbers[passage] = lock_count
                        lock_count += 1
                    locks[y * width + x, action] = lock_numbers[passage]
    return lock_count
