"""Worlds as mappings from cells to colours, and the speaker's view of one."""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from itertools import product
from typing import NamedTuple, TypeAlias

from tiltyard.builder._language.text import COMPASS, turn_words
from tiltyard.worlds.voxel import _grid as zone
from tiltyard.worlds.voxel._grid import AIR, COLOURS, GROUND, RADIUS, WIDTH, Cell, Grid

Scene: TypeAlias = dict[Cell, int]
Edit: TypeAlias = tuple[Cell, int]  # AIR removes the block
Change: TypeAlias = frozenset[Edit]  # the cells that end differently, with their new colours

EAST, WEST, UP, DOWN = (1, 0, 0), (-1, 0, 0), (0, 1, 0), (0, -1, 0)
SOUTH, NORTH = (0, 0, 1), (0, 0, -1)
SIDES: tuple[Cell, ...] = (NORTH, EAST, SOUTH, WEST)
FACES: tuple[Cell, ...] = (*SIDES, UP, DOWN)
RING = [(x, 0, z) for x, z in product((-1, 0, 1), repeat=2) if x or z]
CENTRE: Cell = (0, GROUND, 0)
CORNERS = [(x, GROUND, z) for x, z in product((-RADIUS, RADIUS), repeat=2)]

_FACING = re.compile(
    r"(?:(?<!side )(?<!row )(?<!line )\b(?:facing|looking)"
    r"|(?:^|\. |and |then |you |to )(?:face|look))"
    r" (?:to |towards )?(?:the )?(north|east|south|west)\b"
)

ORANGE, YELLOW = zone.colour_number("orange"), zone.colour_number("yellow")

_NOUN = "(?:block|cube|tower|column|stack|row|line|wall|structure|one)s?"
# Words that lead to blocks that stand already, then at most a few that qualify them.
_STANDING = (
    r"(?<!build )(?<!put )(?<!place )(?<!add )(?<!stack )"
    r"\b(?:the|all|each|every|both|existing|remove|replace|on|under|above)"
    r"(?: (?!(?:an?|put|place|build|add|stack|with|make|into|middle of|grid|ground|corner|centre"
    rf"|{_NOUN} (?:\d+ |to |in )?(?:yellow|orange))\b)\w+){{0,3}}?"
)
# The colour that blocks are to get, as in "make them all yellow".
_PAINTED = re.compile(
    r"\b((?:paint|colour|make|turn|change) (?:\w+ ){1,12}?)(?<!the )(?<!is )(?<!are )"
    rf"yellow\b(?! {_NOUN})"
)


def to_world(grid: Grid) -> Scene:
    return {(x, y, z): colour for x, y, z, colour in zone.to_blocks(grid)}


def from_world(world: Scene) -> Grid:
    grid = zone.empty_grid()
    for cell, colour in world.items():
        grid[zone.grid_index(*cell)] = colour
    return grid


def change_between(before: Scene, after: Scene) -> Change:
    cells = before.keys() | after.keys()
    return frozenset((c, after.get(c, AIR)) for c in cells if before.get(c) != after.get(c))


def after_change(world: Scene, change: Change) -> Scene:
    return {cell: colour for cell, colour in (world | dict(change)).items() if colour != AIR}


def step(cell: Cell, way: Cell, times: int = 1) -> Cell:
    return cell[0] + way[0] * times, cell[1] + way[1] * times, cell[2] + way[2] * times


def line(first: Cell, way: Cell, count: int) -> list[Cell]:
    return [step(first, way, n) for n in range(count)]


def beyond(cell: Cell, way: Cell, count: int) -> list[Cell]:
    return line(step(cell, way), way, count)


def along_edge(side: Cell, count: int = WIDTH) -> list[Cell]:
    way = SOUTH if side[0] else EAST
    return line(step(step(CENTRE, side, RADIUS), way, -(count // 2)), way, count)


def varying_axes(cells: Iterable[Cell]) -> list[int]:
    """The axes along which the cells differ."""
    return [axis for axis, values in enumerate(zip(*cells, strict=True)) if len(set(values)) > 1]


def is_column(cells: Iterable[Cell]) -> bool:
    return varying_axes(cells) == [1]


def is_line(cells: Collection[Cell]) -> bool:
    """Whether several cells form one straight run without gaps."""
    return len(varying_axes(cells)) == 1 and len(components(cells)) == 1


def is_free(cell: Cell, world: Scene) -> bool:
    return cell not in world and zone.in_zone(*cell)


def projection(cell: Cell, way: Cell) -> int:
    """How far the cell lies in that direction."""
    return cell[0] * way[0] + cell[1] * way[1] + cell[2] * way[2]


def neighbours(cell: Cell) -> tuple[Cell, ...]:
    """The six cells that share a face, in the order of FACES."""
    x, y, z = cell
    return (x, y, z - 1), (x + 1, y, z), (x, y, z + 1), (x - 1, y, z), (x, y + 1, z), (x, y - 1, z)


def furthest(cells: Collection[Cell], way: Cell) -> list[Cell]:
    most = max((projection(cell, way) for cell in cells), default=0)
    return [cell for cell in cells if projection(cell, way) == most]


def components(cells: Iterable[Cell], ways: Sequence[Cell] = FACES) -> list[list[Cell]]:
    """The connected components, where cells are adjacent in these directions."""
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


def floating(world: Scene) -> set[Cell]:
    """The blocks that are not connected to the ground."""
    return {c for piece in components(world) if min(y for _, y, _ in piece) > GROUND for c in piece}


def turn_world(world: Scene, turns: int) -> Scene:
    """Turn clockwise, seen from above, so that north becomes east."""
    for _ in range(turns % 4):
        world = {(-z, y, x): colour for (x, y, z), colour in world.items()}
    return world


def facings(words: Sequence[str]) -> list[int]:
    """The directions in which the speaker says to look, in quarter turns from north."""
    return [COMPASS.index(word) for word in _FACING.findall(" ".join(words))]


def turns_to_north(words: Sequence[str]) -> int:
    """The quarter turns after which the speaker faces north."""
    return -next(iter(facings(words)), 0)


class CanonicalView(NamedTuple):
    """A canonical orientation and colour numbering, which leaves the network less to learn.

    The speaker comes to face north, and colours are renumbered in the order of their mention.
    """

    turns: int
    colours: tuple[int, ...]  # the real colour behind each new number, AIR first

    @classmethod
    def of(cls, words: Sequence[str], world: Scene) -> "CanonicalView":
        named = [zone.colour_number(word) for word in words if word in COLOURS]
        present = [colour for colour, _ in Counter(world.values()).most_common()]
        order = dict.fromkeys([AIR, *named, *present, *range(1, len(COLOURS) + 1)])
        return cls(turns_to_north(words), tuple(order))

    def words(self, words: Sequence[str]) -> list[str]:
        names = {COLOURS[real - 1]: COLOURS[n] for n, real in enumerate(self.colours[1:])}
        return [names.get(word, word) for word in turn_words(words, self.turns)]

    def world(self, world: Scene) -> Scene:
        turned = turn_world(world, self.turns)
        return {cell: self.colours.index(colour) for cell, colour in turned.items()}

    def undo(self, world: Scene) -> Scene:
        turned = turn_world(world, -self.turns)
        return {cell: self.colours[colour] for cell, colour in turned.items()}


def as_seen(words: Sequence[str], world: Scene) -> Scene:
    """Show orange blocks as yellow, if the words speak of yellow ones that are not there.

    Most people in the IGLU data call them so. Where some blocks are yellow, only a number that the
    orange ones make up shows that they are meant.
    """
    sizes, text = Counter(world.values()), _PAINTED.sub(r"\1anew", " ".join(words))
    named = _as_standing("yellow", text)
    if not (sizes[ORANGE] and named) or _as_standing("orange", text):
        return world
    number = re.search(r"\b\d{1,3}\b", named[1])
    needed = int(number[0]) if number else 1
    if sizes[YELLOW] and not sizes[YELLOW] < needed <= sizes[YELLOW] + sizes[ORANGE]:
        return world
    return {cell: YELLOW if colour == ORANGE else colour for cell, colour in world.items()}


def _as_standing(colour: str, text: str) -> re.Match[str] | None:
    """Look no further than the colour's first sentence, which may itself place such blocks."""
    so_far = re.match(rf".*?\b{colour}\b.*?(?=\.|\bthen\b|$)", text)
    return re.search(rf"({_STANDING}) {colour}\b", so_far[0]) if so_far else None


def carry_over(before: Scene, after: Scene, onto: Scene) -> Scene:
    """Make the changes from `before` to `after` in a world that differs only in its colours."""
    return {cell: onto[cell] if before.get(cell) == new else new for cell, new in after.items()}
