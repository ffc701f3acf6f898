"""The geometry of a generated apartment: rooms in two rows, doorways, and space for furniture.

Boxes are upright and in metres. As in VirtualHome, y points up.
"""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations
from random import Random
from typing import Any, NamedTuple, TypeAlias

Vector: TypeAlias = tuple[float, ...]  # x, y, z
X, Y, Z = range(3)

_TOUCHING_M = 1e-6


class Box(NamedTuple):
    low: Vector
    high: Vector

    @classmethod
    def around(cls, center: Vector, size: Vector) -> "Box":
        halves = list(zip(center, (length / 2 for length in size), strict=True))
        return cls(tuple(c - half for c, half in halves), tuple(c + half for c, half in halves))

    @classmethod
    def bounding(cls, boxes: Iterable["Box"]) -> "Box":
        lows, highs = zip(*boxes, strict=True)
        return cls(tuple(map(min, *lows, lows[0])), tuple(map(max, *highs, highs[0])))

    @property
    def center(self) -> Vector:
        return tuple((low + high) / 2 for low, high in zip(*self, strict=True))

    @property
    def size(self) -> Vector:
        return tuple(high - low for low, high in zip(*self, strict=True))

    def shared(self, other: "Box", axis: int) -> float:
        """Return the length that both cover along an axis, or minus the gap between them."""
        return min(self.high[axis], other.high[axis]) - max(self.low[axis], other.low[axis])

    def distance(self, other: "Box") -> float:
        return math.hypot(*(min(0, self.shared(other, axis)) for axis in (X, Y, Z)))

    def overlaps(self, other: "Box") -> bool:
        return all(self.shared(other, axis) > _TOUCHING_M for axis in (X, Z, Y))

    def covers(self, other: "Box") -> bool:
        """Say whether all of `other` lies within this box, seen from above."""
        return all(self.shared(other, axis) > other.size[axis] - _TOUCHING_M for axis in (X, Z))

    def between(self, bottom: float, top: float) -> "Box":
        """Return the same footprint at other heights."""
        return Box((self.low[X], bottom, self.low[Z]), (self.high[X], top, self.high[Z]))

    def random_spot(self, size: Vector, random: Random) -> "Box":
        """Return a box of `size` somewhere within this one."""
        spans = zip(self.low, self.high, size, strict=True)
        center = tuple(random.uniform(low + s / 2, high - s / 2) for low, high, s in spans)
        return Box.around(center, size)

    def to_json(self) -> dict[str, list[float]]:
        parts = {"center": self.center, "size": self.size}
        return {name: [round(value, 3) for value in part] for name, part in parts.items()}


CEILING_M = 2.6
DOOR_WIDTH_M, DOOR_HEIGHT_M, DOOR_THICKNESS_M = 0.9, 2.1, 0.1
SECOND_BEDROOM_PROBABILITY = 0.35

_SIDES_M = {
    "bathroom": (3.4, 4.0),
    "bedroom": (4.0, 5.0),
    "dining_room": (5.0, 6.2),
    "home_office": (5.0, 6.4),
}
_DOOR_WALL_M = 1.4  # the shortest wall that takes a door


class Room(NamedTuple):
    class_name: str
    box: Box


class Doorway(NamedTuple):
    rooms: tuple[Room, Room]
    box: Box

    @property
    def clearance(self) -> Box:
        """The space to keep free on both sides."""
        size = [2 * DOOR_WIDTH_M if side < DOOR_WIDTH_M / 2 else side for side in self.box.size]
        return Box.around(self.box.center, tuple(size)).between(0, CEILING_M)


def lay_out_rooms(random: Random) -> list[Room]:
    names = list(_SIDES_M)
    if random.random() < SECOND_BEDROOM_PROBABILITY:
        names.append("bedroom")
    random.shuffle(names)
    sized = [(name, _side(name, random), _side(name, random)) for name in names]
    rows = sized[:2], sized[2:]
    lengths = [sum(width for _, width, _ in row) for row in rows]
    middle = max(depth for _, _, depth in rows[0])
    rooms = []
    for row, length, direction in zip(rows, lengths, (-1, 1), strict=True):
        x = random.choice((0, max(lengths) - length))
        for name, width, depth in row:
            near, far = sorted((middle, middle + direction * depth))
            rooms.append(Room(name, Box((x, 0, near), (x + width, CEILING_M, far))))
            x += width
    return rooms


def join_rooms(rooms: list[Room], random: Random) -> list[Doorway]:
    """Return one way between any two rooms, through the bathroom only if there is no other."""
    possible = [way for pair in combinations(rooms, 2) if (way := _doorway(*pair, random))]
    random.shuffle(possible)
    possible.sort(key=lambda way: any(room.class_name == "bathroom" for room in way.rooms))
    reachable = {room: {room} for room in rooms}
    doorways = []
    for way in possible:
        first, second = way.rooms
        if second not in reachable[first]:
            joined = reachable[first] | reachable[second]
            reachable.update(dict.fromkeys(joined, joined))
            doorways.append(way)
    return doorways


def _side(name: str, random: Random) -> float:
    return round(random.uniform(*_SIDES_M[name]), 1)


def _doorway(first: Room, second: Room, random: Random) -> Doorway | None:
    a, b = first.box, second.box
    for along, across in ((X, Z), (Z, X)):
        length = a.shared(b, along)
        if length < _DOOR_WALL_M or a.shared(b, across) < -DOOR_THICKNESS_M / 2:
            continue
        center, size = [DOOR_HEIGHT_M / 2] * 3, [DOOR_HEIGHT_M] * 3
        start = max(a.low[along], b.low[along]) + _DOOR_WALL_M / 2
        center[along] = start + random.uniform(0, length - _DOOR_WALL_M)
        center[across] = max(a.low[across], b.low[across])
        size[along], size[across] = DOOR_WIDTH_M, DOOR_THICKNESS_M
        return Doorway((first, second), Box.around(tuple(center), tuple(size)))
    return None


Arrangement: TypeAlias = Mapping[str, Any]

_HEADINGS = ((1, 0, 0), (-1, 0, 0), (0, 0, 1), (0, 0, -1))
_TRIES, _FRESH_STARTS = 40, 10  # for an arrangement, and for a room
_AISLE_M = 0.5  # kept free in front of each arrangement


@dataclass(frozen=True, slots=True, eq=False)
class PlacedObject:
    class_name: str
    room: Room
    box: Box
    heading: Vector | None = None  # the way its front points
    host: "PlacedObject | None" = None
    relation: str = "ON"  # to its host


def furnish(
    room: Room,
    arrangements: Sequence[Arrangement],
    *,
    keep_clear: Sequence[Box],
    neighbours: Sequence[Room],
    random: Random,
) -> list[PlacedObject] | None:
    """Return the room's furniture, or None if a piece that it must have finds no space."""
    for _ in range(_FRESH_STARTS):
        space = _Space(room, neighbours, list(keep_clear), list(keep_clear), random)
        things: list[PlacedObject] = []
        for arrangement in arrangements:
            probability = float(arrangement.get("chance", 1))
            placed = space.place(arrangement) if random.random() < probability else []
            if not placed and probability == 1:
                break
            things += placed
        else:
            return things
    return None


@dataclass(slots=True)
class _Space:
    room: Room
    neighbours: Sequence[Room]
    footprints: list[Box]
    aisles: list[Box]  # which may overlap each other, but no footprint
    random: Random

    def place(self, arrangement: Arrangement) -> list[PlacedObject]:
        """Take space for the pieces and return them, or return none."""
        where = arrangement.get("where", "wall")
        for _ in range(_TRIES):
            heading = self.random.choice(_HEADINGS)
            origin = self._origin(where, heading)
            things = _arranged(arrangement["pieces"], self.room, origin, heading)
            if where == "ceiling":
                return things
            footprint = Box.bounding(thing.box for thing in things).between(0, CEILING_M)
            aisle = Box.bounding([footprint, _moved(footprint, heading, _AISLE_M)])
            if where == "outer_wall" and self._has_room_behind(footprint, heading):
                continue
            if self._is_free(footprint, aisle):
                self.footprints.append(footprint)
                self.aisles.append(aisle)
                return things
        return []

    def _origin(self, where: str, heading: Vector) -> Vector:
        box = self.room.box
        if where == "ceiling":
            return box.center
        origin = list(box.random_spot((0, 0, 0), self.random).center)
        if where != "middle":
            axis = X if heading[X] else Z
            origin[axis] = box.low[axis] if heading[axis] > 0 else box.high[axis]
        return tuple(origin)

    def _has_room_behind(self, footprint: Box, heading: Vector) -> bool:
        behind = _moved(footprint, heading, -_AISLE_M)
        return any(room.box.overlaps(behind) for room in self.neighbours)

    def _is_free(self, footprint: Box, aisle: Box) -> bool:
        return (
            self.room.box.covers(aisle)
            and not any(map(footprint.overlaps, self.aisles))
            and not any(map(aisle.overlaps, self.footprints))
        )


def _arranged(
    pieces: Sequence[Mapping[str, str]], room: Room, origin: Vector, heading: Vector
) -> list[PlacedObject]:
    """Turn the pieces' own measures into boxes, for a wall at `origin` that faces `heading`."""
    things: list[PlacedObject] = []
    for piece in pieces:
        width, height, depth = map(float, piece["size"].split())
        along, away = map(float, piece["at"].split()) if "at" in piece else (0, depth / 2)
        host = next((thing for thing in things if thing.class_name == piece.get("on")), None)
        bottom = host.box.high[Y] if host else float(piece.get("lift", 0))
        center = (
            origin[X] + away * heading[X] + along * heading[Z],
            bottom + height / 2,
            origin[Z] + away * heading[Z] - along * heading[X],
        )
        box = Box.around(center, (depth, height, width) if heading[X] else (width, height, depth))
        front = tuple(-part for part in heading) if piece.get("turned") == "true" else heading
        things.append(PlacedObject(piece["is"], room, box, front, host))
    return things


def _moved(box: Box, heading: Vector, distance_m: float) -> Box:
    center = tuple(c + distance_m * h for c, h in zip(box.center, heading, strict=True))
    return Box.around(center, box.size)
