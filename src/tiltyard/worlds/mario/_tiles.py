"""Mario's tiles, and the two ways of storing pipes and cannons.

Generators and descriptors use 13 classes, in which a pipe or cannon is one *marker* at its top
left. A *drawn* level has the marker and the rest of the shape too, as four further kinds of tile.
"""

from dataclasses import dataclass
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from tiltyard.core._kernels import kernel

Tiles: TypeAlias = NDArray[np.uint8]  # (rows, columns), top row first
Position: TypeAlias = tuple[int, int]  # x and y

SOLID, BREAKABLE, EMPTY, COIN_BLOCK, POWER_BLOCK, COIN = range(6)
PIPE, PLANT_PIPE, CANNON = range(6, 9)
GOOMBA, GREEN_KOOPA, RED_KOOPA, SPINY = range(9, 13)
CLASS_COUNT = 13
PIPE_TOP_RIGHT, PIPE_LEFT, PIPE_RIGHT, CANNON_BASE = range(CLASS_COUNT, CLASS_COUNT + 4)
OUTSIDE = CANNON_BASE + 1  # what an agent sees beyond the level's edges

CLASS_NAMES = (
    *("solid", "breakable", "empty", "coin block", "power-up block", "coin"),
    *("pipe", "plant pipe", "cannon", "goomba", "green koopa", "red koopa", "spiny"),
)
SEGMENT_SHAPE = (14, 28)


@dataclass(frozen=True, slots=True, eq=False)
class MarioLevel:
    """A level as its file gives it. One that is drawn is solved as it stands: nothing grows."""

    tiles: Tiles
    is_drawn: bool = False
    start: Position | None = None  # the empty tile marked `M`
    flag: Position | None = None  # and the one marked `F`
    lines: tuple[str, ...] = ()  # the rows as they were spelt, if it was read

    def drawn(self) -> Tiles:
        """Return the tiles with whole pipes and cannons."""
        return self.tiles if self.is_drawn else extend_markers(self.tiles)

    def classes(self) -> Tiles:
        """Return the tiles in the 13 classes."""
        return np.where(self.tiles < CLASS_COUNT, self.tiles, np.uint8(EMPTY))


def extend_markers(classes: Tiles) -> Tiles:
    """Grow each marker down through the empty tiles beneath it, and a pipe one column right too.

    A marker with no empty tile beneath stays one tile. A pipe in the last column has no right
    half, so pad a level first if that should reach into the padding.
    """
    drawn = classes.copy()
    _grow(classes.copy(), drawn)  # copies have one memory layout, so the kernel compiles once
    return drawn


@kernel
def _grow(classes: Tiles, drawn: Tiles) -> None:
    rows, columns = classes.shape
    for top in range(rows - 1):
        for x in range(columns):
            marker = classes[top, x]
            if not PIPE <= marker <= CANNON or classes[top + 1, x] != EMPTY:
                continue
            y = top
            while y == top or (y < rows and classes[y, x] == EMPTY):
                stem = CANNON_BASE if marker == CANNON else PIPE_LEFT
                drawn[y, x] = marker if y == top else stem
                if marker != CANNON and x + 1 < columns:
                    drawn[y, x + 1] = PIPE_TOP_RIGHT if y == top else PIPE_RIGHT
                y += 1
