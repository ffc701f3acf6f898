"""Worlds as mappings from cells to colours, and the speaker's view of one."""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from typing import NamedTuple, TypeAlias

from tiltyard.builder._language.words import COMPASS, turn_words
from tiltyard.worlds.voxel._grid import (
    AIR,
    COLOURS,
    Cell,
    Grid,
    empty_grid,
    grid_index,
    to_blocks,
)

World: TypeAlias = dict[Cell, int]
Edit: TypeAlias = tuple[Cell, int]  # AIR removes the block

EAST, WEST, UP, DOWN = (1, 0, 0), (-1, 0, 0), (0, 1, 0), (0, -1, 0)
SOUTH, NORTH = (0, 0, 1), (0, 0, -1)
SIDES: tuple[Cell, ...] = (NORTH, EAST, SOUTH, WEST)
FACES: tuple[Cell, ...] = (*SIDES, UP, DOWN)

_FACING = re.compile(
    r"(?:(?<!side )(?<!row )(?<!line )\b(?:facing|looking)"
    r"|(?:^|\. |and |then |you |to )(?:face|look))"
    r" (?:to |towards )?(?:the )?(north|east|south|west)\b"
)


def to_world(grid: Grid) -> World:
    return {(x, y, z): colour for x, y, z, colour in to_blocks(grid)}


def from_world(world: World) -> Grid:
    grid = empty_grid()
    for cell, colour in world.items():
        grid[grid_index(*cell)] = colour
    return grid


def step(cell: Cell, way: Cell, times: int = 1) -> Cell:
    return cell[0] + way[0] * times, cell[1] + way[1] * times, cell[2] + way[2] * times


def reach(cell: Cell, way: Cell) -> int:
    """How far the cell lies in that direction."""
    return cell[0] * way[0] + cell[1] * way[1] + cell[2] * way[2]


def neighbours(cell: Cell) -> tuple[Cell, ...]:
    """The six cells that share a face, in the order of FACES."""
    x, y, z = cell
    return (x, y, z - 1), (x + 1, y, z), (x, y, z + 1), (x - 1, y, z), (x, y + 1, z), (x, y - 1, z)


def furthest(cells: Collection[Cell], way: Cell) -> list[Cell]:
    most = max((reach(cell, way) for cell in cells), default=0)
    return [cell for cell in cells if reach(cell, way) == most]


def pieces(cells: Iterable[Cell], ways: Sequence[Cell] = FACES) -> list[list[Cell]]:
    """Group cells that are joined in these directions."""
    waiting, groups = dict.fromkeys(sorted(cells)), []
    while waiting:
        group = [waiting.popitem()[0]]
        for x, y, z in group:
            for dx, dy, dz in ways:
                if (other := (x + dx, y + dy, z + dz)) in waiting:
                    del waiting[other]
                    group.append(other)
        groups.append(sorted(group))
    return groups


def turn_world(world: World, turns: int) -> World:
    """Turn clockwise, seen from above, so that north becomes east."""
    for _ in range(turns % 4):
        world = {(-z, y, x): colour for (x, y, z), colour in world.items()}
    return world


def facings(words: Sequence[str]) -> list[int]:
    """The directions in which the speaker says to look, in quarter turns from north."""
    return [COMPASS.index(word) for word in _FACING.findall(" ".join(words))]


class View(NamedTuple):
    """A change of names that leaves the network less to learn.

    The speaker comes to face north, and colours are renumbered in the order of their mention.
    """

    turns: int
    colours: tuple[int, ...]  # the real colour behind each new number, AIR first

    @classmethod
    def of(cls, words: Sequence[str], world: World) -> "View":
        named = [COLOURS.index(word) + 1 for word in words if word in COLOURS]
        present = [colour for colour, _ in Counter(world.values()).most_common()]
        order = dict.fromkeys([AIR, *named, *present, *range(1, len(COLOURS) + 1)])
        return cls(-next(iter(facings(words)), 0), tuple(order))

    def words(self, words: Sequence[str]) -> list[str]:
        names = {
            COLOURS[real - 1]: new for real, new in zip(self.colours[1:], COLOURS, strict=True)
        }
        return [names.get(word, word) for word in turn_words(words, self.turns)]

    def world(self, world: World) -> World:
        turned = turn_world(world, self.turns)
        return {cell: self.colours.index(colour) for cell, colour in turned.items()}

    def undo(self, world: World) -> World:
        turned = turn_world(world, -self.turns)
        return {cell: self.colours[colour] for cell, colour in turned.items()}
