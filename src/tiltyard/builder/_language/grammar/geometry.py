"""Measures and parts of sets of cells."""

from collections.abc import Collection, Iterable
from itertools import product

from tiltyard.builder._language import scene
from tiltyard.builder._language.grammar import given
from tiltyard.builder._language.scene import EAST, FACES, SOUTH, UP, projection, step
from tiltyard.worlds.voxel._grid import WIDTH, Cell

AXES: tuple[Cell, ...] = (EAST, UP, SOUTH)
NOWHERE: Cell = (0, 0, 0)
TOUCHING: list[Cell] = [(x, y, z) for x, y, z in product((-1, 0, 1), repeat=3) if x or y or z]


def opposite(way: Cell) -> Cell:
    return step(NOWHERE, way, -1)


def axis_of(way: Cell) -> int:
    return max(range(3), key=lambda axis: abs(way[axis]))


def both_ways(axis: int) -> tuple[Cell, Cell]:
    return AXES[axis], opposite(AXES[axis])


def with_value(cell: Cell, axis: int, value: int) -> Cell:
    return step(cell, AXES[axis], value - cell[axis])


def bounds(cells: Iterable[Cell]) -> tuple[Cell, Cell]:
    xs, ys, zs = given(list(zip(*cells, strict=True)))
    return (min(xs), min(ys), min(zs)), (max(xs), max(ys), max(zs))


def extent(cells: Iterable[Cell]) -> Cell:
    low, high = bounds(cells)
    return step(step(high, low, -1), (1, 1, 1))


def twice_centre(cells: Iterable[Cell]) -> Cell:
    """Twice the centre of the bounding box, which is a whole number."""
    return step(*bounds(cells))


def reach(cells: Iterable[Cell], way: Cell) -> int:
    return max(given([projection(cell, way) for cell in cells]))


def distance(cells: Iterable[Cell], others: Iterable[Cell]) -> int:
    """The squared distance between the nearest two."""
    gaps = (step(one, other, -1) for one, other in product(cells, others))
    return min(projection(gap, gap) for gap in gaps)


def box(low: Cell, high: Cell) -> list[Cell]:
    """The cells from one corner to the other, a layer at a time."""
    xs, ys, zs = (range(a, b + 1) for a, b in zip(low, high, strict=True))
    return [(x, y, z) for y, z, x in product(ys, zs, xs)]


def is_box(cells: Collection[Cell]) -> bool:
    x, y, z = extent(cells)
    return x * y * z == len(cells)


def rim(cells: Collection[Cell], axes: Iterable[int] | None = None) -> list[Cell]:
    """The cells on the outside of the bounding box, along the axes on which it is thick."""
    low, high = bounds(cells)
    axes = scene.varying_axes(cells) if axes is None else list(axes)
    return [cell for cell in cells if any(cell[n] in (low[n], high[n]) for n in axes)]


def face(cells: Collection[Cell], way: Cell) -> list[Cell]:
    """The cells that are seen from that direction."""
    seen = {}
    for cell in sorted(cells, key=lambda cell: projection(cell, way)):
        seen[with_value(cell, axis_of(way), 0)] = cell
    return sorted(seen.values())


def long_axes(cells: Collection[Cell]) -> list[int]:
    """The horizontal axes along which the cells stretch furthest."""
    size = extent(cells)
    return [axis for axis in (0, 2) if size[axis] == max(size[0], size[2]) > 1]


def corners(cells: Collection[Cell]) -> list[Cell]:
    """The cells at which two or three straight runs end."""
    own = set(cells)

    def is_corner(cell: Cell) -> bool:
        counts = [sum(step(cell, way) in own for way in both_ways(axis)) for axis in range(3)]
        return 2 not in counts and sum(counts) > 1

    return [cell for cell in cells if is_corner(cell)]


def gaps(one: Iterable[Cell], other: Iterable[Cell], world: Collection[Cell]) -> list[list[Cell]]:
    """The straight runs of empty cells that lead from the one to the other, lowest first."""
    far_side, found = set(other), []
    for cell, way in product(one, FACES):
        if step(cell, way) not in world:
            ray = scene.beyond(cell, way, WIDTH)
            length = next((n for n, ahead in enumerate(ray) if ahead in world), 0)
            if length and ray[length] in far_side:
                found.append(ray[:length])
    return sorted(found, key=lambda run: (run[0][1], run))
