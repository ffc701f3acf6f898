"""Zelda's tiles, rooms and dungeons. Generators use the first three tiles only."""

from dataclasses import dataclass
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

Tiles: TypeAlias = NDArray[np.uint8]  # (..., rows, columns), top row first
Slot: TypeAlias = tuple[int, int]  # x, y

FLOOR, WALL, WATER = range(3)
ENEMY, KEY, RAFT, GOAL = range(3, 7)
BLOCK_UP, BLOCK_DOWN, BLOCK_LEFT, BLOCK_RIGHT = range(7, 11)  # by the way it is pushed
PLAIN_DOOR, LOCKED_DOOR, BOMBABLE_DOOR, SOFT_LOCKED_DOOR, PUZZLE_DOOR = range(11, 16)
CHARACTERS = ".#~ekrT^v<>DLBSZ"

CLASS_COUNT = 3
CLASS_NAMES = ("floor", "wall", "water")

ROOM_SHAPE = (11, 16)
INTERIOR = np.s_[..., 2:9, 2:14]
IS_INTERIOR = np.pad(np.ones((7, 12), bool), 2)
DOORWAYS = {
    "up": np.s_[..., 1:2, 7:9],
    "down": np.s_[..., 9:10, 7:9],
    "left": np.s_[..., 4:7, 1:2],
    "right": np.s_[..., 4:7, 14:15],
}
DOORSTEPS = {  # the tiles just inside each doorway
    "up": np.s_[..., 2:3, 7:9],
    "down": np.s_[..., 8:9, 7:9],
    "left": np.s_[..., 4:7, 2:3],
    "right": np.s_[..., 4:7, 13:14],
}
SIDES = tuple(DOORWAYS)  # in the order of the actions
STEPS = ((0, -1), (0, 1), (-1, 0), (1, 0))  # x and y, by action
START_TILE = (5, 5)  # x, y in the start room
GOAL_TILE = (7, 5)  # where the goal lies unless something is in the way


@dataclass(frozen=True, slots=True, eq=False)
class Rooms:
    """A grid of slots, some of which hold a room."""

    tiles: Tiles  # (slots down, slots across, 11, 16); an empty slot is all wall
    is_present: NDArray[np.bool_]  # (slots down, slots across)


def classes_of(tiles: Tiles) -> Tiles:
    """Reduce rooms to floor, wall and water: doors and blocks are wall, and the rest is floor."""
    classes = np.where(tiles < CLASS_COUNT, tiles, np.uint8(FLOOR))
    classes[tiles >= BLOCK_UP] = WALL
    return classes


@dataclass(frozen=True, slots=True, eq=False)
class Dungeon:
    """Rooms with exactly one goal tile, which lies in the goal room."""

    rooms: Rooms
    start_room: Slot
    goal_room: Slot


def is_free(tiles: Tiles) -> NDArray[np.bool_]:
    """Return the tiles that can be walked on and hold no item."""
    return np.asarray((tiles == FLOOR) | (tiles == ENEMY))


def place_goal(room: Tiles) -> bool:
    """Put the goal on the first free tile from the middle upwards, or else on the first of all.

    Return False, and change nothing, if no tile is free.
    """
    free = is_free(room)
    x, middle = GOAL_TILE
    for y in range(middle, 1, -1):
        if free[y, x]:
            room[y, x] = GOAL
            return True
    if not free.any():
        return False
    room.flat[free.argmax()] = GOAL
    return True


def cut_doors(tiles: Tiles, side: str, kinds: NDArray[np.int64]) -> None:
    """Give each slot whose kind is not 0 that door, and clear the tiles just inside it."""
    is_cut = (kinds > 0)[..., None, None]
    np.copyto(tiles[DOORWAYS[side]], kinds[..., None, None], "unsafe", where=is_cut)
    doorsteps = tiles[DOORSTEPS[side]]
    doorsteps[is_cut & (doorsteps < CLASS_COUNT)] = FLOOR


def has_door(tiles: Tiles, side: str) -> NDArray[np.bool_]:
    return np.asarray((tiles[DOORWAYS[side]] >= PLAIN_DOOR).any(axis=(-2, -1)))


def reachable_rooms(rooms: Rooms, start_room: Slot) -> NDArray[np.bool_]:
    """Return the rooms that doors of any kind join to the start, whatever stands in the way."""
    tiles = rooms.tiles
    down = has_door(tiles[:-1], "down") & has_door(tiles[1:], "up")
    right = has_door(tiles[:, :-1], "right") & has_door(tiles[:, 1:], "left")
    neighbours: dict[Slot, list[Slot]] = {}
    for joined, (across, below) in ((down, (0, 1)), (right, (1, 0))):
        for y, x in np.argwhere(joined).tolist():
            neighbours.setdefault((x, y), []).append((x + across, y + below))
            neighbours.setdefault((x + across, y + below), []).append((x, y))
    is_reached = np.zeros_like(rooms.is_present)
    frontier = [start_room]
    while frontier:
        x, y = frontier.pop()
        if not is_reached[y, x]:
            is_reached[y, x] = True
            frontier += neighbours.get((x, y), ())
    return is_reached
