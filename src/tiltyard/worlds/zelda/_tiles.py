"""Zelda's tiles and the geometry of a room. Generators use the first three tiles only."""

from dataclasses import dataclass
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

Tiles: TypeAlias = NDArray[np.uint8]  # (..., rows, columns), top row first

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
