"""Levels as grids of numbered sprites, so that a page can hold thousands and paint them itself."""

from importlib import import_module
from typing import NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from tiltyard.core._drawing import Shape


class Sketch(NamedTuple):
    sprites: NDArray[np.uint8]  # (rows, columns)
    path: NDArray[np.int64]  # (steps + 1, 2): x and y, from the start


class Painter(Protocol):
    """A game's art, cut into sprites. One tile is one unit."""

    backdrop: str
    trail: str
    hero: list[Shape]  # around the middle of his tile
    sprites: list[list[Shape]]  # may overflow their tile; higher numbers cover lower
    fold_columns: int  # a long level may be folded at multiples of this

    def sketch(self, text: str, *, is_beatable: bool) -> Sketch:
        """Take a stored level. If it is beatable, the path is the solution it was judged by."""


def load_painter(game: str) -> Painter:
    module = import_module(f"tiltyard.levels._{game}_sprites")
    painter: Painter = getattr(module, f"{game.title()}Painter")()
    return painter
