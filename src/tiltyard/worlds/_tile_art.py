"""Turning grids of tiles into few shapes. One tile is one unit of the drawing."""

from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

from tiltyard.core._drawing import Line, Point, Polygon


def polygon(x: float, y: float, points: Sequence[Point], fill: str) -> Polygon:
    """Return a polygon whose points are measured from the tile at `x`, `y`."""
    return Polygon([(x + right, y + down) for right, down in points], fill)


def line(x: float, y: float, points: Sequence[Point], stroke: str, width: float) -> Line:
    return Line([(x + right, y + down) for right, down in points], stroke, width)


def places(mask: NDArray[np.bool_]) -> list[tuple[int, int]]:
    """Return the x and y of each true tile."""
    return [(x, y) for y, x in np.argwhere(mask).tolist()]


def runs(mask: NDArray[np.bool_]) -> Iterator[tuple[int, int, int]]:
    """Yield the x, y and length of each unbroken stretch of a row."""
    edges = np.argwhere(np.diff(mask, axis=1, prepend=False, append=False))
    for y, start, _, end in edges.reshape(-1, 4).tolist():
        yield start, y, end - start


def rectangles(mask: NDArray[np.bool_]) -> list[tuple[int, int, int, int]]:
    """Cover the true tiles, joining equal runs that lie on each other: x, y, width and height."""
    top_by_bottom: dict[tuple[int, int, int], int] = {}
    for x, y, width in runs(mask):
        top_by_bottom[x, y, width] = top_by_bottom.pop((x, y - 1, width), y)
    return [(x, top, width, y + 1 - top) for (x, y, width), top in top_by_bottom.items()]


def top_edges(mask: NDArray[np.bool_]) -> NDArray[np.bool_]:
    """Return the true tiles that have no true tile above them."""
    edges = mask.copy()
    edges[1:] &= ~mask[:-1]
    return edges
