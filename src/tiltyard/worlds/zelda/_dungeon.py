"""A dungeon, and what can be told from its rooms and doors without walking in it."""

from dataclasses import dataclass
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from tiltyard.worlds.zelda import _tiles as tile
from tiltyard.worlds.zelda._tiles import DOORSTEPS, DOORWAYS, Rooms, Tiles

Slot: TypeAlias = tuple[int, int]  # x, y

START_TILE = (5, 5)  # x, y in the start room
GOAL_TILE = (7, 5)  # where the goal lies unless something is in the way


@dataclass(frozen=True, slots=True, eq=False)
class Dungeon:
    """Rooms with exactly one goal tile, which lies in the goal room."""

    rooms: Rooms
    start_room: Slot
    goal_room: Slot


def is_free(tiles: Tiles) -> NDArray[np.bool_]:
    """Return the tiles that can be walked on and hold no item."""
    return np.asarray((tiles == tile.FLOOR) | (tiles == tile.ENEMY))


def place_goal(room: Tiles) -> bool:
    """Put the goal on the first free tile from the middle upwards, or else on the first of all.

    Return False, and change nothing, if no tile is free.
    """
    free = is_free(room)
    x, middle = GOAL_TILE
    for y in range(middle, 1, -1):
        if free[y, x]:
            room[y, x] = tile.GOAL
            return True
    if not free.any():
        return False
    room.flat[free.argmax()] = tile.GOAL
    return True


def cut_doors(tiles: Tiles, side: str, kinds: NDArray[np.int64]) -> None:
    """Give each slot whose kind is not 0 that door, and clear the tiles just inside it."""
    is_cut = (kinds > 0)[..., None, None]
    np.copyto(tiles[DOORWAYS[side]], kinds[..., None, None], "unsafe", where=is_cut)
    doorsteps = tiles[DOORSTEPS[side]]
    doorsteps[is_cut & (doorsteps < tile.CLASS_COUNT)] = tile.FLOOR


def has_door(tiles: Tiles, side: str) -> NDArray[np.bool_]:
    return np.asarray((tiles[DOORWAYS[side]] >= tile.PLAIN_DOOR).any(axis=(-2, -1)))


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
    waiting = [start_room]
    while waiting:
        x, y = waiting.pop()
        if not is_reached[y, x]:
            is_reached[y, x] = True
            waiting += neighbours.get((x, y), ())
    return is_reached
