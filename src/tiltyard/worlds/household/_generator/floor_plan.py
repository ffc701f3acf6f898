"""Two rows of rooms, back to back, and the doorways that join them in a tree."""

from itertools import combinations
from random import Random
from typing import NamedTuple

from tiltyard.worlds.household._generator.boxes import Box, X, Z

CEILING_M = 2.6
DOOR_WIDTH_M, DOOR_HEIGHT_M, DOOR_THICKNESS_M = 0.9, 2.1, 0.1
SECOND_BEDROOM_CHANCE = 0.35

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
    if random.random() < SECOND_BEDROOM_CHANCE:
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
