"""A level as the Mario AI Framework reads it: tiles, spawn points, the start and the exit."""

import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from tiltyard.worlds.mario._text import FRAMEWORK, write_rows
from tiltyard.worlds.mario._tiles import MarioLevel, Position, Tiles

# The low four bits of a cell. From SOLID on, a tile stops every probe.
EMPTY, COIN, LEDGE, HIDDEN_COIN, HIDDEN_LIFE, SOLID, PIPE, CANNON_BASE, CANNON = range(9)
BRICK, COIN_BLOCK, POWER_BLOCK, LIFE_BLOCK = range(9, 13)
TILE_BITS, TILE_MASK = 4, 15

# Kinds of body, numbered as in the framework. A cell's high bits hold the one that it spawns.
MARIO, GOOMBA, RED_KOOPA, GREEN_KOOPA, SPINY = 1, 2, 4, 6, 8
WINGED = 1  # added to a walker's kind
BULLET, PLANT, MUSHROOM, FLOWER, SHELL, EXTRA_LIFE, FIREBALL = range(10, 17)
KIND_COUNT = FIREBALL + 1

FLAGPOLE_ROWS = 11

_LETTERS = {
    **{"X#D": SOLID, "tT<>[]": PIPE, "b*": CANNON_BASE, "B": CANNON, "%": LEDGE, "o": COIN},
    **{"S": BRICK, "Q!C": COIN_BLOCK, "?@U": POWER_BLOCK, "L": LIFE_BLOCK},
    **{"1": HIDDEN_LIFE, "2": HIDDEN_COIN},
}
_WALKERS = {"gE": GOOMBA, "r": RED_KOOPA, "k": GREEN_KOOPA, "y": SPINY}
_WALKERS |= {letters[0].upper(): kind + WINGED for letters, kind in _WALKERS.items()}
_LETTERS |= {letters: kind << TILE_BITS for letters, kind in _WALKERS.items()}
_CELL_OF_BYTE = np.zeros(256, np.uint8)
for _letters, _cell in _LETTERS.items():
    _CELL_OF_BYTE[list(_letters.encode())] = _cell
_FLOOR = re.compile(r"[X#@!BCQ<>\[\]?SUD%tT]+")


class GameLevel(NamedTuple):
    cells: Tiles
    start: Position
    exit: Position

    @property
    def tiles(self) -> Tiles:
        return self.cells & np.uint8(TILE_MASK)

    @property
    def spawns(self) -> Tiles:
        """The kind of enemy that each cell spawns, or 0."""
        return self.cells >> np.uint8(TILE_BITS)

    def key(self) -> str:
        """Return text that levels share if and only if they are the same."""
        return f"{self.start}{self.exit}{self.cells.tobytes().hex()}"


def make_game_level(level: MarioLevel) -> GameLevel:
    """Nothing is padded: without marks, the start and exit are in the first and last columns."""
    is_spelt = level.is_drawn and level.lines  # in letters that the framework reads
    lines = level.lines if is_spelt else write_rows(level, FRAMEWORK)
    letters = np.frombuffer("".join(lines).encode(), np.uint8).reshape(len(lines), -1)
    cells, is_cannon = _CELL_OF_BYTE[letters], letters == ord("*")
    fires = is_cannon.copy()
    fires[1:] &= ~is_cannon[:-1]
    fires[2:] &= ~is_cannon[:-2]
    cells[fires] = CANNON
    for y in range(len(lines)):
        if "t" in lines[y].lower():
            _add_plants(cells[y], lines[y], lines[y - 1] if y else "")
    exit_x, exit_y = flag = level.flag or _above_floor(lines, cells.shape[1] - 1)
    top = max(1, exit_y - FLAGPOLE_ROWS)
    cells[top : max(top, exit_y) + 1, exit_x] &= 255 - TILE_MASK
    return GameLevel(cells, level.start or _above_floor(lines, 0), flag)


def _above_floor(lines: Sequence[str], x: int) -> Position:
    """Return the cell on a column's lowest floor. Its row is -1 if there is none."""
    floor = _FLOOR.search("".join(line[x] for line in reversed(lines)))
    return x, len(lines) - 1 - floor.end() if floor else -1


def _add_plants(cells: Tiles, line: str, above: str) -> None:
    """Put a plant in the top left tile of each pipe that is spelt `T`."""
    left_half = -2  # the column of the latest
    for match in re.finditer(r"[tT<\[]", line):
        x = match.start()
        if match[0] in "<[":
            left_half = x
            continue
        is_lone = 0 < x < len(line) - 1 and not {line[x - 1], line[x + 1]} & {"t", "T"}
        is_top = above[x : x + 1] not in ("t", "T")
        if is_lone and left_half == x - 1 and not is_top:
            cells[x] = EMPTY  # an oddity of the framework
        elif not is_lone and left_half != x - 1:
            left_half = x
            if match[0] == "T" and is_top:
                cells[x] |= PLANT << TILE_BITS
