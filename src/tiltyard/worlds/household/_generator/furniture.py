"""Finding space in a room for the arrangements of `data/furniture.yaml`."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from random import Random
from typing import Any, TypeAlias

from tiltyard.worlds.household._generator.boxes import Box, Vector, X, Y, Z
from tiltyard.worlds.household._generator.floor_plan import CEILING_M, Room

Arrangement: TypeAlias = Mapping[str, Any]

_HEADINGS = ((1, 0, 0), (-1, 0, 0), (0, 0, 1), (0, 0, -1))
_TRIES, _FRESH_STARTS = 40, 10  # for an arrangement, and for a room
_AISLE_M = 0.5  # kept free in front of each arrangement


@dataclass(frozen=True, slots=True, eq=False)
class Thing:
    class_name: str
    room: Room
    box: Box
    heading: Vector | None = None  # the way its front points
    host: "Thing | None" = None
    relation: str = "ON"  # to its host


def furnish(
    room: Room,
    arrangements: Sequence[Arrangement],
    *,
    keep_clear: Sequence[Box],
    neighbours: Sequence[Room],
    random: Random,
) -> list[Thing] | None:
    """Return the room's furniture, or None if a piece that it must have finds no space."""
    for _ in range(_FRESH_STARTS):
        space = _Space(room, neighbours, list(keep_clear), list(keep_clear), random)
        things: list[Thing] = []
        for arrangement in arrangements:
            chance = float(arrangement.get("chance", 1))
            placed = space.place(arrangement) if random.random() < chance else []
            if not placed and chance == 1:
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

    def place(self, arrangement: Arrangement) -> list[Thing]:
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
) -> list[Thing]:
    """Turn the pieces' own measures into boxes, for a wall at `origin` that faces `heading`."""
    things: list[Thing] = []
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
        things.append(Thing(piece["is"], room, box, front, host))
    return things


def _moved(box: Box, heading: Vector, distance_m: float) -> Box:
    center = tuple(c + distance_m * h for c, h in zip(box.center, heading, strict=True))
    return Box.around(center, box.size)
