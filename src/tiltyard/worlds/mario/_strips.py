"""A long level cut into strips that lie below each other, like lines of text."""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tiltyard.core._drawing import Figure, Point, Pose, Shape, Text, box, without_still_end
from tiltyard.worlds._tile_art import rectangles
from tiltyard.worlds.mario._art import CAP, IRON, SKY, hero_shapes

SEARCHED, TRAIL, TRAIL_WIDTH = "#fdf0bd", "#2166c9", 0.22
STRIP_COLUMNS = 64  # more only where the picture would otherwise be far taller than wide
RULER_ROWS, RULER_SPACING = 2, 10
HIDDEN = Pose(0, 0, scale=0)


class Strips:
    """Places are measured in tiles. The file's first column is the one after `margin`."""

    def __init__(self, rows: int, columns: int, margin: int = 0) -> None:
        self.rows, self.columns, self._margin = rows, columns, margin
        self.pitch = rows + RULER_ROWS
        square = math.sqrt(columns / self.pitch)
        self.width = math.ceil(columns / math.ceil(min(columns / STRIP_COLUMNS, square)))
        self.count = math.ceil(columns / self.width)
        self.height = self.count * self.pitch

    def wrap(self, grid: NDArray[Any], fill: int) -> NDArray[Any]:
        spare = self.count * self.width - self.columns
        padded = np.pad(grid, ((0, RULER_ROWS), (0, spare)), constant_values=fill)
        return np.vstack(np.hsplit(padded, self.count))

    def place(self, x: float, y: float) -> Point:
        strip, left = divmod(x, self.width)
        return left, strip * self.pitch + y

    def backdrop(self) -> Iterator[Shape]:
        """Yield the sky, and the columns' numbers beneath it."""
        for x in range(0, self.columns, self.width):
            yield box(*self.place(x, 0), min(self.width, self.columns - x), self.rows, SKY)
        for x in range(self._margin + RULER_SPACING - 1, self.columns, RULER_SPACING):
            left, top = self.place(x + 0.5, self.rows + 0.8)
            if 1 < left < self.width - 1:
                yield Text((left, top), str(x - self._margin + 1), 1.2, IRON)

    def tint(self, reached: NDArray[np.bool_], is_filled: NDArray[np.bool_]) -> list[Shape]:
        behind = np.zeros_like(reached)  # or sky would show around whatever Mario can stand on
        behind[1:] = reached[:-1] & is_filled[1:]
        return [box(*area, SEARCHED) for area in rectangles(self.wrap(reached | behind, False))]

    def bar(self, x: int) -> Shape:
        """Return a mark at the right of the farthest column that can be reached."""
        return box(*self.place(x + 0.7, 0), 0.3, self.rows, CAP)

    def poses(self, xs: Any, ys: Any, scales: Any) -> list[Pose]:
        """Return a figure's poses, given arrays with a value for each frame."""
        is_shown = (scales > 0) & (xs >= 0) & (xs < self.columns)
        lefts, tops = self.place(xs, ys)
        poses = np.column_stack([lefts, tops, 0 * xs, scales]) * is_shown[:, None]
        return without_still_end(list(map(Pose._make, poses.tolist())))

    def players(self, xs: Any, ys: Any, scales: Any) -> list[Figure]:
        """Let two figures take the strips in turns, so that no trail runs from one to the next."""
        turns = (xs // self.width % 2 == own for own in range(min(self.count, 2)))
        poses = (self.poses(xs, ys, scales * is_own) for is_own in turns)
        return [Figure(hero_shapes(), own, TRAIL, is_player=True) for own in poses]
