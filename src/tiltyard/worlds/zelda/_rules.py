"""How the hero moves. The environment and the solver both read these tables.

A cell is a tile's number on the whole map, counted row by row.
"""

from dataclasses import dataclass
from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from tiltyard.core._kernels import kernel
from tiltyard.worlds.zelda._dungeon import START_TILE, Dungeon
from tiltyard.worlds.zelda._tiles import (
    BLOCK_UP,
    GOAL,
    KEY,
    LOCKED_DOOR,
    PLAIN_DOOR,
    RAFT,
    ROOM_SHAPE,
    STEPS,
    WALL,
    WATER,
    Tiles,
)

Numbers: TypeAlias = NDArray[np.int32]

NONE = -1
ROOM_HEIGHT, ROOM_WIDTH = ROOM_SHAPE
DOOR_STRIDE = 5  # tiles from the doorstep of one room to that of the next


class Board(NamedTuple):
    """A dungeon as tables of moves. Any move between two tiles that can be entered is two-way."""

    tiles: Tiles  # (cells,)
    leads: Numbers  # (without and with the raft, cells, actions): the next cell, or NONE
    locks: Numbers  # (cells, actions): the number of the lock in the way, or NONE
    lock_count: int
    width: int
    start: int


class Hero(NamedTuple):
    """All that changes in an episode."""

    cell: int
    taken: frozenset[int] = frozenset()  # the cells of the keys and rafts picked up
    opened: frozenset[int] = frozenset()  # locks
    keys: int = 0
    has_raft: bool = False
    has_won: bool = False


@dataclass(frozen=True, slots=True)
class Visits:
    rooms_traversed: int  # different rooms, the first included
    backtracked: int  # entries into a room that was left before


def as_map(tiles: Tiles) -> Tiles:
    """Lay (slots down, slots across, 11, 16) rooms out as one grid."""
    return tiles.swapaxes(1, 2).reshape(len(tiles) * ROOM_HEIGHT, -1).copy()


def make_board(dungeon: Dungeon) -> Board:
    grid = as_map(dungeon.rooms.tiles)
    leads = np.full((2, grid.size, len(STEPS)), NONE, np.int32)
    locks = np.full((grid.size, len(STEPS)), NONE, np.int32)
    lock_numbers = np.full((*dungeon.rooms.is_present.shape, 2), NONE, np.int32)
    lock_count = _link(grid, leads, locks, lock_numbers)
    x, y = dungeon.start_room
    width = grid.shape[1]
    start = (y * ROOM_HEIGHT + START_TILE[1]) * width + x * ROOM_WIDTH + START_TILE[0]
    return Board(grid.ravel(), leads, locks, lock_count, width, start)


def move(board: Board, hero: Hero, action: int) -> Hero:
    """Return the hero after a step. A blocked step changes nothing, and spends no key."""
    cell = board.leads.item(int(hero.has_raft), hero.cell, action)
    lock = board.locks.item(hero.cell, action)
    _, taken, opened, keys, has_raft, _ = hero
    if cell == NONE:
        return hero
    if lock != NONE and lock not in opened:
        if not keys:
            return hero
        opened, keys = opened | {lock}, keys - 1
    kind = board.tiles.item(cell)
    if kind in (KEY, RAFT) and cell not in taken:
        taken, keys, has_raft = taken | {cell}, keys + (kind == KEY), has_raft or kind == RAFT
    return Hero(cell, taken, opened, keys, has_raft, kind == GOAL)


def lock_doorways(board: Board) -> list[list[int]]:
    """Return the cells of each lock's door tiles, on both sides."""
    doorways: list[list[int]] = [[] for _ in range(board.lock_count)]
    for cell, action in np.argwhere(board.locks != NONE).tolist():
        right, down = STEPS[action]
        stride = down * board.width + right
        doorways[board.locks[cell, action]] += cell + stride, cell + (DOOR_STRIDE - 1) * stride
    return doorways


def count_visits(board: Board, cells: Numbers) -> Visits:
    """Count the rooms of a path, given with its first cell."""
    y, x = np.divmod(cells, board.width)
    rooms = y // ROOM_HEIGHT * board.width + x // ROOM_WIDTH
    different = len(set(rooms.tolist()))
    entries = int(np.count_nonzero(rooms[1:] != rooms[:-1]))
    return Visits(different, entries + 1 - different)


@kernel
def _link(grid: Tiles, leads: Numbers, locks: Numbers, lock_numbers: Numbers) -> int:
    """Fill in the moves from the tiles inside rooms, and return the number of locks."""
    height, width = grid.shape
    lock_count = 0
    for y in range(height):
        for x in range(width):
            if not (
                2 <= y % ROOM_HEIGHT < ROOM_HEIGHT - 2 and 2 <= x % ROOM_WIDTH < ROOM_WIDTH - 2
            ):
                continue
            for action in range(len(STEPS)):
                right, down = STEPS[action]
                to_x, to_y = x + right, y + down
                door = facing = grid[to_y, to_x]
                if door >= PLAIN_DOOR:
                    to_x, to_y = x + DOOR_STRIDE * right, y + DOOR_STRIDE * down
                    if not (0 <= to_x < width and 0 <= to_y < height):
                        continue
                    facing = grid[to_y - down, to_x - right]
                    if facing < PLAIN_DOOR:
                        continue
                kind = grid[to_y, to_x]
                if kind == WALL or kind >= BLOCK_UP or (kind == WATER and grid[y, x] == WATER):
                    continue
                leads[1, y * width + x, action] = to_y * width + to_x
                if kind != WATER:
                    leads[0, y * width + x, action] = to_y * width + to_x
                if door == LOCKED_DOOR or facing == LOCKED_DOOR:
                    passage = min(y, to_y) // ROOM_HEIGHT, min(x, to_x) // ROOM_WIDTH, action // 2
                    if lock_numbers[passage] == NONE:
                        lock_numbers[passage] = lock_count
                        lock_count += 1
                    locks[y * width + x, action] = lock_numbers[passage]
    return lock_count
