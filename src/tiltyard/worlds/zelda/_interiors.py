"""The insides of the families' rooms. Each has a number, and is made and measured only once.

Mazes and lakes lie on a lattice of 5 x 4 cells, one tile apart. Any doors may be cut later.
"""

from collections.abc import Iterator
from functools import cache
from itertools import product
from typing import TypeAlias

import numpy as np

from tiltyard.core._family import StableRandom
from tiltyard.worlds.zelda import _tiles as tile
from tiltyard.worlds.zelda._tiles import FLOOR, ROOM_SHAPE, START_TILE, STEPS, WALL, WATER, Tiles

Place: TypeAlias = tuple[int, int]  # x, y of a tile in a room
Cell: TypeAlias = tuple[int, int]  # column, row of the lattice
Edge: TypeAlias = tuple[Cell, Cell]  # the lesser first

VARIANTS = 128  # of each kind of room
DOORSTEPS = ((7, 2), (7, 8), (2, 5), (13, 5))  # of the narrowest doors, by side
_FAR = 255
_COLUMNS, _ROWS = ((2, 2), (4, 5), (7, 8), (10, 11), (13, 13)), (2, 4, 6, 8)
_CELLS: list[Cell] = list(product(range(len(_COLUMNS)), range(len(_ROWS))))
_EDGES = [(a, b) for a in _CELLS for b in ((a[0] + 1, a[1]), (a[0], a[1] + 1)) if b in _CELLS]
_OPEN_EDGES = [((column, 1), (column, 2)) for column in (0, 1, 4)]  # side doors and the start
_KEPT_CELLS = [(2, 0), (2, 3), *(cell for edge in _OPEN_EDGES for cell in edge)]
_DOOR_CELLS = ([(2, 0)], [(2, 3)], [(0, 1), (0, 2)], [(4, 1), (4, 2)])  # by side


class Interior:
    """A room without doors or items, and the lengths of the walks through it."""

    def __init__(self, inside: Tiles) -> None:
        self.tiles = np.where(tile.IS_INTERIOR, inside, np.uint8(WALL))
        self._flat = self.tiles.tobytes()
        self._distances: dict[tuple[Place, bool], bytearray] = {}

    def steps(self, source: Place, end: Place, has_raft: bool) -> int:
        if (distances := self._distances.get((source, has_raft))) is None:
            distances = self._distances[source, has_raft] = self._flood_fill(source, has_raft)
        return distances[end[1] * ROOM_SHAPE[1] + end[0]]

    def draw_place(self, rng: StableRandom, has_raft: bool) -> Place:
        """Return a place for an item: on land, within reach, and not at a door."""
        while True:
            x, y = place = rng.between(3, 12), rng.between(2, 8)
            is_free = self.tiles[y, x] == FLOOR and not (x in (7, 8) and y in (2, 8))
            if is_free and 1 < self.steps(START_TILE, place, has_raft) < _FAR:
                return place

    def _flood_fill(self, source: Place, has_raft: bool) -> bytearray:
        flat, width = self._flat, ROOM_SHAPE[1]
        distances, queue = bytearray([_FAR]) * len(flat), [source[1] * width + source[0]]
        distances[queue[0]] = 0
        for here in queue:
            may_sail = has_raft and flat[here] != WATER
            for to in (here - width, here + width, here - 1, here + 1):
                is_open = flat[to] == FLOOR or (may_sail and flat[to] == WATER)
                if is_open and distances[to] == _FAR:
                    distances[to] = distances[here] + 1
                    queue.append(to)
        return distances


@cache
def maze(number: int, walls: int, material: int = WALL, alcove: int | None = None) -> Interior:
    """Return a depth-first maze of which only `walls` segments stand. A perfect one has 12.

    The tiles at the door on the side `alcove` are walled off from the others.
    """
    rng = StableRandom(number)
    apart = [] if alcove is None else _DOOR_CELLS[alcove]
    tree = set(_spanning_tree([cell for cell in _CELLS if cell not in apart], rng))
    others = [edge for edge in sorted(_EDGES) if edge not in tree]
    inside = np.full(ROOM_SHAPE, FLOOR, np.uint8)
    for edge in rng.shuffled(e for e in others if e[0] not in apart and e[1] not in apart)[:walls]:
        inside[_between(edge, margin=1)] = material
    for edge in others:
        if (edge[0] in apart) != (edge[1] in apart):
            inside[_between(edge, margin=1)] = WALL
    return Interior(inside)


@cache
def lake(number: int, sunk: int) -> Interior:
    """Return islands that the raft can join, less up to `sunk` of them. Some have causeways."""
    rng = StableRandom(number)
    cells = list(_CELLS)
    for cell in rng.shuffled(cell for cell in _CELLS if cell not in _KEPT_CELLS):
        others = [other for other in cells if other != cell]
        if len(_CELLS) - len(cells) < sunk and _is_connected(others):
            cells = others
    inside = np.full(ROOM_SHAPE, WATER, np.uint8)
    for column, row in cells:
        inside[_ROWS[row], _COLUMNS[column][0] : _COLUMNS[column][1] + 1] = FLOOR
    for edge in _EDGES:
        if edge in _OPEN_EDGES or (edge[0] in cells and edge[1] in cells and rng.random() < 0.5):
            inside[_between(edge, margin=0)] = FLOOR
    return Interior(inside)


@cache
def moat(side: int, depth: int, length: int) -> Interior:
    """Return an open room in which water surrounds the door on one side. Both sizes are 1 or 2."""
    inside = np.full(ROOM_SHAPE, FLOOR, np.uint8)
    rows, columns = tile.DOORSTEPS[tile.SIDES[side]][1:]
    up, across = (depth - 1, length) if STEPS[side][1] else (0, depth - 1)
    for margin, kind in (1, WATER), (0, FLOOR):
        inside[_widened(rows, up + margin), _widened(columns, across + margin)] = kind
    return Interior(inside)


def _widened(span: slice, by: int) -> slice:
    return slice(span.start - by, span.stop + by)


def _between(edge: Edge, margin: int) -> tuple[slice, slice]:
    """Return the tiles that part two cells, and `margin` more at both ends."""
    (column, row), other = edge
    (left, right), y = _COLUMNS[column], _ROWS[row]
    if other[0] > column:
        return _widened(slice(y, y + 1), margin), slice(right + 1, right + 2)
    return slice(y + 1, y + 2), _widened(slice(left, right + 1), margin)


def _neighbours(cell: Cell, among: list[Cell]) -> list[Cell]:
    return [to for right, down in STEPS if (to := (cell[0] + right, cell[1] + down)) in among]


def _spanning_tree(cells: list[Cell], rng: StableRandom) -> Iterator[Edge]:
    stack = [rng.choice(cells)]
    unvisited = [cell for cell in cells if cell != stack[0]]
    while stack:
        cell = stack[-1]
        if edges := [(min(cell, to), max(cell, to)) for to in _neighbours(cell, unvisited)]:
            edge = rng.choice([edge for edge in edges if edge in _OPEN_EDGES] or edges)
            stack.append(edge[edge[0] == cell])
            unvisited.remove(stack[-1])
            yield edge
        else:
            stack.pop()


def _is_connected(cells: list[Cell]) -> bool:
    reached = cells[:1]
    for cell in reached:
        reached += [to for to in _neighbours(cell, cells) if to not in reached]
    return len(reached) == len(cells)
