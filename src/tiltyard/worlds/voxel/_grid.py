"""The build zone, and its two forms: a list of blocks and a dense grid.

A block is `[x, y, z, colour]`. North is -z, east is +x, and y = -1 lies on the floor.
A grid is indexed `[y + 1, x + 5, z + 5]` and holds colours, with 0 for air.
"""

import reprlib
from collections.abc import Collection, Iterable, Mapping
from numbers import Real
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from tiltyard.core._errors import InputError, suggest

RADIUS = 5
GROUND, TOP = -1, 7
WIDTH, LEVELS = 2 * RADIUS + 1, TOP - GROUND + 1
SHAPE = (LEVELS, WIDTH, WIDTH)

AIR = 0
COLOURS = ("blue", "green", "red", "orange", "purple", "yellow")  # numbered from 1
STOCK = 20  # blocks of each colour

Grid: TypeAlias = NDArray[np.int8]
Cell: TypeAlias = tuple[int, int, int]
Block: TypeAlias = tuple[int, int, int, int]
Blocks: TypeAlias = Mapping[Cell, int]  # colours

FACES = ((0, -1, 0), (0, 1, 0), (1, 0, 0), (-1, 0, 0), (0, 0, 1), (0, 0, -1))

_MAX_PROBLEMS = 10


def empty_grid() -> Grid:
    return np.zeros(SHAPE, np.int8)


def in_zone(x: int, y: int, z: int) -> bool:
    return abs(x) <= RADIUS and abs(z) <= RADIUS and GROUND <= y <= TOP


def grid_index(x: int, y: int, z: int) -> tuple[int, int, int]:
    return y - GROUND, x + RADIUS, z + RADIUS


def colour_number(name: str) -> int:
    return COLOURS.index(name) + 1


def to_blocks(grid: Grid) -> list[Block]:
    """List the cells that are not air, by ascending x, y and z."""
    by_x = grid.transpose(1, 0, 2)
    return [
        (x - RADIUS, y + GROUND, z - RADIUS, int(by_x[x, y, z]))
        for x, y, z in np.argwhere(by_x).tolist()
    ]


def by_cell(grid: Grid) -> dict[Cell, int]:
    return {(x, y, z): colour for x, y, z, colour in to_blocks(grid)}


def from_cells(blocks: Blocks) -> Grid:
    grid = empty_grid()
    for cell, colour in blocks.items():
        grid[grid_index(*cell)] = colour
    return grid


def unsupported(standing: Collection[Cell], new: Iterable[Cell]) -> set[Cell]:
    """Return the new cells that no chain of faces joins to the floor or to a standing block."""
    floating = set(new)
    held = [*standing, *((x, GROUND - 1, z) for x, _, z in floating)]
    while held and floating:
        x, y, z = held.pop()
        touching = floating.intersection((x + dx, y + dy, z + dz) for dx, dy, dz in FACES)
        floating -= touching
        held += touching
    return floating


def to_grid(blocks: object, name: str = "blocks") -> Grid:
    """Check a user's blocks, whose colours may be numbers or names, and return their grid.

    The problems of the InputError start with `name`. The caller adds the file and line.
    """
    if isinstance(blocks, np.ndarray):
        blocks = blocks.tolist()
    if not isinstance(blocks, list | tuple):
        raise InputError(f"{name} is {reprlib.repr(blocks)}. Write a list of [x, y, z, colour].")
    grid = empty_grid()
    problems = []
    for entry in blocks:
        try:
            _place(grid, entry)
        except InputError as error:
            problems.append(f"{name}: the block {reprlib.repr(entry)} {error}")
            if len(problems) == _MAX_PROBLEMS:
                break
    if problems:
        raise InputError(*problems)
    return grid


def _place(grid: Grid, entry: object) -> None:
    if not isinstance(entry, list | tuple) or len(entry) != 4:
        raise InputError("does not have four parts. Write [x, y, z, colour].")
    x, y, z = map(_whole, entry[:3])
    if x is None or y is None or z is None:
        raise InputError("is not on a cell. Give x, y and z as whole numbers.")
    if not in_zone(x, y, z):
        limits = f"x and z within -{RADIUS}..{RADIUS} and y within {GROUND}..{TOP}"
        raise InputError(f"is outside the build zone. Keep {limits}.")
    colour = _colour(entry[3])
    if grid[grid_index(x, y, z)] != AIR:
        raise InputError("is in the same cell as an earlier one. Keep one of the two.")
    grid[grid_index(x, y, z)] = colour


def _colour(value: object) -> int:
    if isinstance(value, str) and not value.strip().isdecimal():
        if (word := value.strip().casefold()) in COLOURS:
            return colour_number(word)
        raise InputError(f"has an unknown colour. {suggest(word, COLOURS)}")
    number = _whole(value)
    if number is None or not 1 <= number <= len(COLOURS):
        legend = ", ".join(f"{n} ({colour})" for n, colour in enumerate(COLOURS, 1))
        raise InputError(f"has an unknown colour. Use {legend}.")
    return number


def _whole(value: object) -> int | None:
    """Read 3, 3.0 or "3"."""
    if isinstance(value, bool) or not isinstance(value, Real | str):
        return None
    try:
        number = float(value)
    except (ValueError, OverflowError):
        return None
    return int(number) if number.is_integer() else None
