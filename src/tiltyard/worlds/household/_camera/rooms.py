"""The rooms in space: their floors, where they lie if the graph does not say, and their walls."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import product
from typing import Any

import numpy as np

from tiltyard.worlds.household._camera.looks import rgb
from tiltyard.worlds.household._camera.render import PART, Array
from tiltyard.worlds.household._layout import CEILING_M, X, Y, Z

DIRECTIONS = np.array([(0, 0, 1), (1, 0, 0), (0, 0, -1), (-1, 0, 0)], float)  # by heading

_TILE_OVERLAP_M = 0.03  # by which Unity's floors reach into the next room
_WALL_M, _SKIRTING_M, _JOINT_M = 0.004, 0.09, 0.2
_CEILING_COLOUR = _SKIRTING_COLOUR = "fbfaf6"
_COLOURS = {  # of the walls and the floor
    "bathroom": ("cfe5ea", "aeb8be"),
    "bedroom": ("dcd6ea", "b8946a"),
    "dining_room": ("f4e8c8", "c4b49c"),
    "home_office": ("d9e4d0", "a87c52"),
}


class Room:
    """A room's floor, as boxes that reach its ceiling. Several make an L or another shape."""

    def __init__(self, kind: str, tiles: Array) -> None:
        self.kind, self.tiles = kind, np.unique(tiles.round(3), axis=0)
        self.low, self.high = tiles[:, 0].min(axis=0), tiles[:, 1].max(axis=0)
        self.centre = (self.low + self.high) / 2
        self.walls = [
            (heading, wall)
            for tile in self.tiles
            for heading, wall in enumerate(
                _sides(tile, _TILE_OVERLAP_M if len(tiles) > 1 else _WALL_M)
            )
            if not self.contains(wall.mean(axis=0) - _JOINT_M * DIRECTIONS[heading])
        ]
        self._wall_boxes = np.array([wall for _, wall in self.walls])

    def contains(self, points: Array, margin: float = 0.05) -> Any:
        """Tell for each point whether it is above the floor."""
        flat, tiles = points[..., None, ::2], self.tiles[..., ::2]
        return ((tiles[:, 0] - margin <= flat) & (flat <= tiles[:, 1] + margin)).all(-1).any(-1)

    def wall_distances(self, low: Array, high: Array) -> Array:
        """Return how far boxes are from each wall, seen from above."""
        walls = self._wall_boxes[..., ::2]
        gaps = np.maximum(walls[:, 0] - high[..., None, ::2], low[..., None, ::2] - walls[:, 1])
        return np.asarray(np.linalg.norm(np.maximum(gaps, 0), axis=-1))

    def shell(self, openings: Sequence[Array]) -> Iterator[tuple[str, Any]]:
        """Yield the parts of the floor, ceiling and walls, each after its class."""
        wall_colour, floor_colour = _COLOURS.get(self.kind, _COLOURS["home_office"])
        floor, ceiling = self.low[Y], self.high[Y]
        for tile in self.tiles + np.array([[-_WALL_M], [_WALL_M]]):  # so that no seam is open
            yield "floor", _part(_between(tile, Y, floor - 0.02, floor), floor_colour)
            above = _between(tile, Y, ceiling, ceiling + 0.02)
            yield "ceiling", _part(above, _CEILING_COLOUR, is_ceiling=True)
        for heading, wall in self.walls:
            along = Z if heading % 2 else X
            pieces = [wall + np.array([[-_WALL_M], [_WALL_M]])]
            for opening in openings:
                pieces = [rest for piece in pieces for rest in _without(piece, opening, along)]
            for piece in pieces:
                if piece[0, Y] < floor:
                    skirting = _between(piece, Y, floor, floor + _SKIRTING_M)
                    yield "wall", _part(skirting, _SKIRTING_COLOUR)
                    piece[0, Y] = floor + _SKIRTING_M
                yield "wall", _part(piece, wall_colour)


def lay_out(sides: Mapping[int, float], joined: Sequence[Sequence[int]]) -> dict[int, Array]:
    """Return a square box for each room, beside one that a door joins it to if there is space."""
    boxes: dict[int, Array] = {}

    def options() -> Iterator[tuple[int, Array]]:
        for room, other in (way for pair in joined for way in (pair, pair[::-1])):
            if room not in boxes and other in boxes:
                side, (low, high) = sides[room], boxes[other]
                for direction, flush in product(DIRECTIONS, (low, high - side)):
                    beside = np.where(direction > 0, high, low - side)
                    yield room, np.where(direction, beside, flush)
        room = next(room for room in sides if room not in boxes)
        yield room, np.array([max((box[1, X] for box in boxes.values()), default=0.0), 0, 0])

    while len(boxes) < len(sides):
        for room, low in options():
            box = _between(np.array([low, low + sides[room]]), Y, 0, CEILING_M)
            if not any(
                ((box[0] < b[1] - 0.01) & (b[0] < box[1] - 0.01)).all() for b in boxes.values()
            ):
                boxes[room] = box
                break
    return boxes


def room_at(rooms: Mapping[int, Room], point: Array) -> int | None:
    return next((row for row, room in rooms.items() if room.contains(point)), None)


def _sides(tile: Array, inset: float) -> Iterator[Array]:
    """Yield a tile's sides, by the heading in which they face into it."""
    for axis, end in (Z, 0), (X, 0), (Z, 1), (X, 1):
        inside = tile[end, axis] + (-inset if end else inset)
        yield _between(tile, axis, inside, inside)


def _between(box: Array, axis: int, low: float, high: float) -> Array:
    box = box.copy()
    box[:, axis] = low, high
    return box


def _without(wall: Array, opening: Array, along: int) -> list[Array]:
    reach = _JOINT_M * (np.arange(3) == 2 - along)
    if not ((opening[0] - reach < wall[1]) & (wall[0] < opening[1] + reach)).all():
        return [wall]
    start, end = np.clip(opening[:, along], *wall[:, along])
    pieces = (
        _between(wall, along, wall[0, along], start),
        _between(wall, along, end, wall[1, along]),
        _between(_between(wall, along, start, end), Y, opening[1, Y], wall[1, Y]),
    )
    return [piece for piece in pieces if (piece[0] < piece[1]).all()]


def _part(box: Array, colour: str, *, is_ceiling: bool = False) -> Any:
    part = np.zeros(1, PART)[0]
    part["low"], part["high"], part["colour"] = *box, rgb(colour)
    part["is_shell"], part["is_ceiling"] = True, is_ceiling
    return part
