"""The tiles in view as words, and back: the ground's heights, and rectangles for all else.

Grids here hold the game's tiles with the bottom row first, so that y is a height. A range such as
`4-7` runs between edges, and covers three tiles.
"""

import re
from itertools import groupby
from typing import NamedTuple

import numpy as np

from tiltyard.worlds._tile_art import rectangles
from tiltyard.worlds.mario._game import level as lv
from tiltyard.worlds.mario._tiles import Tiles

MAX_TOKENS = 265  # of an observation, which leaves room for what a call reports
LEGEND = (
    "Only what is in view is listed. Ground gives the height of the solid ground for each range "
    "of x; where there is none, you fall. Other things are rectangles."
)

# The ground's heights cover the first four. Coins are no help, and hidden blocks cannot be seen.
_LOOSE = {
    "Blocks": (lv.SOLID, lv.CANNON_BASE),
    "Bricks": (lv.BRICK,),
    "? blocks": (lv.COIN_BLOCK, lv.POWER_BLOCK, lv.LIFE_BLOCK),
    "Ledges": (lv.LEDGE,),
}
_KINDS = _LOOSE | {"Pipes": (lv.PIPE,), "Cannons": (lv.CANNON,)}
_KIND_OF_TILE = np.zeros(lv.TILE_MASK + 1, np.uint8)
for _tiles in _KINDS.values():
    _KIND_OF_TILE[list(_tiles)] = _tiles[0]

_TOKEN = re.compile(r"[A-Za-z]{1,4}| (?=[\d-])|[^A-Za-z ]")
_WINDOW = re.compile(r"In view: x (\d+)-(\d+), y (\d+)-(\d+)")
_GROUND = re.compile(r"(\d+) at x (\d+)-(\d+)")
_RECTANGLE = re.compile(r"x (\d+)-(\d+) y (\d+)-(\d+)")


class Window(NamedTuple):
    left: int
    right: int
    bottom: int
    top: int

    @property
    def slices(self) -> tuple[slice, slice]:
        return slice(self.bottom, self.top), slice(self.left, self.right)

    def narrowed(self, x: float, y: float) -> "Window":
        """Give up the row or column that matters least to Mario, who is heading right."""
        distances = 3 * (x - self.left), self.right - x, y - self.bottom, self.top - y
        side = distances.index(max(distances))
        return self._replace(**{self._fields[side]: self[side] + (-1 if side % 2 else 1)})


def count_tokens(text: str) -> int:
    """Estimate the length, for a tokenizer that spends a token on each digit."""
    return len(_TOKEN.findall(text))


def describe_terrain(tiles: Tiles, window: Window, x: float, y: float, max_tokens: int) -> str:
    """Describe a window, or as much of it around Mario at `x`, `y` as the tokens allow."""
    y = min(max(y, window.bottom), window.top)  # he can jump above the level
    while True:
        text = _describe(_KIND_OF_TILE[tiles[window.slices] & lv.TILE_MASK], window)
        is_least = max(window.right - window.left, window.top - window.bottom) <= 3
        if is_least or count_tokens(text) <= max_tokens:
            return text
        window = window.narrowed(x, y)


def _describe(kinds: Tiles, window: Window) -> str:
    left, _, bottom, _ = window
    is_ground = np.logical_and.accumulate(kinds >= lv.SOLID)
    stretches, x = [], left
    for height, columns in groupby(is_ground.sum(axis=0).tolist()):
        end = x + len(list(columns))
        stretches.append(f"{bottom + height if height else 'none'} at x {x}-{end}")
        x = end
    lines = ["In view: x {}-{}, y {}-{}.".format(*window), f"Ground: {', '.join(stretches)}."]
    for name, (kind, *_) in _KINDS.items():
        mask = (kinds == kind) & ~is_ground if name in _LOOSE else kinds == kind
        if mask.any():
            areas = (
                f"x {left + x}-{left + x + width} y {bottom + y}-{bottom + y + height}"
                for x, y, width, height in sorted(rectangles(mask))
            )
            lines.append(f"{name}: {', '.join(areas)}.")
    return "\n".join(lines)


def read_terrain(text: str, tiles: Tiles) -> Window:
    """Write what a description says into a grid, and return the window that it covers."""
    *_, bounds = _WINDOW.finditer(text)
    window = Window(*map(int, bounds.groups()))
    tiles[window.slices] = lv.EMPTY
    for line in text[bounds.end() :].splitlines():
        name = line.partition(":")[0]
        for height, left, right in _GROUND.findall(line) if name == "Ground" else ():
            tiles[window.bottom : int(height), int(left) : int(right)] = lv.SOLID
        for area in _RECTANGLE.findall(line) if name in _KINDS else ():
            tiles[Window(*map(int, area)).slices] = _KINDS[name][0]
    return window
