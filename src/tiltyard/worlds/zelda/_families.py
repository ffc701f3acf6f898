"""Zelda's families. Each dungeon is laid out around a route, whose steps are counted as it is made.

None takes luck. The step limit leaves time to look into every dead end, and a key lies at the far
end of the rooms that lead to it, so the hero has seen every lock before it can open one. A false
door costs time that the limit may not allow, but the hero has already seen what lies behind it.
"""

from collections.abc import Mapping
from itertools import chain, combinations, islice, pairwise
from math import isqrt
from typing import Any, NamedTuple

import numpy as np

from tiltyard.core._family import Family, StableRandom
from tiltyard.core._task import Task
from tiltyard.worlds.zelda import _tiles as tile
from tiltyard.worlds.zelda._interiors import DOORSTEPS, VARIANTS, Interior, Place, lake, maze, moat
from tiltyard.worlds.zelda._task import ZeldaTask, make_task
from tiltyard.worlds.zelda._tiles import ROOM_SHAPE, SIDES, START_TILE, STEPS, Rooms, Slot

_TRIES = 12  # at a corridor, before the whole dungeon is begun again
_WIDE_DOORS_SLACK = 50  # with less, doors are one tile wide, so that the count of steps is exact
_DEAD_END_SHARE = 2 / 3  # of the slack, at most
_DEAD_END_DEPTH = 3


class _Visit(NamedTuple):
    """The route's way through a room that holds no item."""

    room: Slot
    entry: Place
    exit: Place
    has_raft: bool


class _Draft:
    """A dungeon in the making, in a square of slots that has space for about twice its rooms."""

    def __init__(self, room_count: int, values: Mapping[str, Any], rng: StableRandom) -> None:
        self._values, self._rng = values, rng
        self._size = isqrt(2 * room_count) + 1
        self.route: list[Slot] = [(rng.below(self._size), rng.below(self._size))]
        self.rooms: dict[Slot, Interior | None] = {self.route[0]: None}  # None for a maze
        self.doors: dict[tuple[Slot, Slot], int] = {}
        self.items: dict[Slot, int] = {}
        self.material = tile.WALL  # of the mazes

    def free_beside(self, room: Slot) -> list[Slot]:
        size, (x, y) = self._size, room
        around = ((x + right, y + down) for right, down in STEPS)
        return [s for s in around if 0 <= s[0] < size and 0 <= s[1] < size and s not in self.rooms]

    def join(self, room: Slot, other: Slot, door: int = tile.PLAIN_DOOR) -> None:
        self.rooms.setdefault(other, None)
        self.doors[room, other] = door

    def add_corridor(self, length: int, *, curls: bool = False) -> list[Slot]:
        """Extend the route's last room to a row of this many. Return them, or none if none fit."""
        for _ in range(_TRIES):
            rooms = self.route[-1:]
            while len(rooms) < length:
                if not (free := [s for s in self.free_beside(rooms[-1]) if s not in rooms]):
                    break
                rooms.append(self._rng.choice(free))
            if len(rooms) == length and (not curls or _shortcuts(rooms)):
                for room, other in pairwise(rooms):
                    self.join(room, other)
                self.route += rooms[1:]
                return rooms
        return []

    def add_gate(self, corridor: list[Slot], choices: list[Slot], door: int) -> Slot | None:
        """Lead the route back along a corridor and out of one of the `choices`, and return that."""
        gates = [(room, beyond) for room in choices for beyond in self.free_beside(room)]
        if not gates:
            return None
        room, beyond = self._rng.choice(gates)
        self.join(room, beyond, door)
        self.route += [*reversed(corridor[corridor.index(room) : -1]), beyond]
        return room

    def has_detour(self) -> bool:
        """Tell whether the route leads away from the goal into a room with nothing in it."""
        goal = self.route[-1]
        return any(
            _distance(to, goal) > _distance(room, goal) and to not in self.items
            for room, to in pairwise(self.route)
        )

    def finish(self) -> Task:
        """Furnish the rooms, put the goal at the route's end, and add the dead ends that fit."""
        self.items[self.route[-1]] = tile.GOAL
        self._add_false_doors()
        interiors = {slot: given or self._maze() for slot, given in self.rooms.items()}
        steps, visits, places = self._walk(interiors)
        slack = steps * self._values["slack_percent"] // 100
        self._add_dead_ends(interiors, visits, int(slack * _DEAD_END_SHARE))

        xs, ys = zip(*interiors, strict=True)
        left, top = min(xs), min(ys)
        is_present = np.zeros((max(ys) - top + 1, max(xs) - left + 1), bool)
        tiles = np.full((*is_present.shape, *ROOM_SHAPE), tile.WALL, np.uint8)
        rooms = {(x, y): tiles[y - top, x - left] for x, y in interiors}
        for (x, y), interior in interiors.items():
            rooms[x, y][:], is_present[y - top, x - left] = interior.tiles, True
        for slot, (x, y) in places.items():
            rooms[slot][y, x] = self.items[slot]
        is_wide = self._values["slack_percent"] >= _WIDE_DOORS_SLACK
        for (room, other), door in self.doors.items():
            side = _side(room, other)
            rooms[room][_doorway(side, is_wide)] = rooms[other][_doorway(side ^ 1, is_wide)] = door
        start, goal = ((x - left, y - top) for x, y in (self.route[0], self.route[-1]))
        return make_task(ZeldaTask(Rooms(tiles, is_present), start, goal, steps + slack), "")

    def _maze(self, alcove: int | None = None) -> Interior:
        return maze(self._rng.below(VARIANTS), self._values["walls"], self.material, alcove)

    def _add_false_doors(self) -> None:
        """Add doors that lead from the route into a walled-off alcove of a room earlier on it."""
        if not (count := self._values["false_doors"]):
            return
        rooms = list(dict.fromkeys(self.route))[:-1]
        pairs = (pair for pair in combinations(rooms, 2) if _distance(*pair) == 1)
        for earlier, later in self._rng.shuffled(pair for pair in pairs if pair not in self.doors):
            if count and self.rooms[earlier] is None:
                self.rooms[earlier] = self._maze(alcove=_side(earlier, later))
                self.join(earlier, later)
                count -= 1

    def _walk(self, interiors: dict[Slot, Interior]) -> tuple[int, list[_Visit], dict[Slot, Place]]:
        """Follow the route, placing each item as it comes to it. Count the steps."""
        steps, entry, has_raft = len(self.route) - 1, START_TILE, False
        visits, places = [], {}
        for room, to in zip(self.route, [*self.route[1:], None], strict=True):
            interior = interiors[room]
            if room in self.items:
                places[room] = interior.draw_place(self._rng, has_raft)
                steps += interior.steps(entry, places[room], has_raft)
                entry, has_raft = places[room], has_raft or self.items[room] == tile.RAFT
            if to:
                side = _side(room, to)
                steps += interior.steps(DOORSTEPS[side], entry, has_raft)
                if room not in self.items:
                    visits.append(_Visit(room, entry, DOORSTEPS[side], has_raft))
                entry = DOORSTEPS[side ^ 1]
        return steps, visits, places

    def _add_dead_ends(
        self, interiors: dict[Slot, Interior], visits: list[_Visit], spare: int
    ) -> None:
        """Give some rooms one each, while a look into all of them takes at most `spare` steps."""
        branches, branched, most_rooms = [], set(), len(self.rooms) + self._values["dead_end_rooms"]
        for room in dict.fromkeys(visit.room for visit in visits):
            own = [visit for visit in visits if visit.room == room]
            for beyond in self.free_beside(room):
                door = DOORSTEPS[_side(room, beyond)]
                cost = 2 + max(_extra_steps(interiors[room], visit, door) for visit in own)
                branches.append((room, beyond, cost))
        for room, beyond, cost in self._rng.shuffled(branches):
            if room in branched or beyond in self.rooms or cost > spare:
                continue
            branched.add(room)
            depth = self._rng.between(1, _DEAD_END_DEPTH)
            for _ in range(min(depth, most_rooms - len(self.rooms))):
                spare -= cost
                self.join(room, beyond)
                interiors[beyond], entry = self._maze(), DOORSTEPS[_side(beyond, room)]
                if not (free := self.free_beside(beyond)):
                    break
                room, beyond = beyond, self._rng.choice(free)
                cost = 2 + 2 * interiors[room].steps(entry, DOORSTEPS[_side(room, beyond)], False)
                if cost > spare:
                    break


def _extra_steps(interior: Interior, visit: _Visit, by: Place) -> int:
    _, entry, end, has_raft = visit
    around = interior.steps(by, entry, has_raft) + interior.steps(by, end, has_raft)
    return around - interior.steps(end, entry, has_raft)


def _side(room: Slot, neighbour: Slot) -> int:
    return STEPS.index((neighbour[0] - room[0], neighbour[1] - room[1]))


def _distance(room: Slot, other: Slot) -> int:
    return abs(room[0] - other[0]) + abs(room[1] - other[1])


def _doorway(side: int, is_wide: bool) -> Any:
    (x, y), (right, down) = DOORSTEPS[side], STEPS[side]
    return tile.DOORWAYS[SIDES[side]] if is_wide else (y + down, x + right)


def _shortcuts(corridor: list[Slot]) -> list[tuple[Slot, Slot]]:
    """Return the pairs of its rooms that share a wall but no door."""
    pairs = ((room, other) for n, room in enumerate(corridor) for other in corridor[n + 3 :: 2])
    return [pair for pair in pairs if _distance(*pair) == 1]


def _maze(values: Mapping[str, Any], rng: StableRandom) -> Task | None:
    length = values["rooms"]
    draft = _Draft(length, values, rng)
    if not draft.add_corridor(length) or (length >= 4 and not draft.has_detour()):
        return None
    return draft.finish()


def _locks(values: Mapping[str, Any], rng: StableRandom) -> Task | None:
    """There is a key for each lock on the route, so opening any other loses.

    A decoy joins two rooms that the hero has been in. Or else it leads to an empty room, but only
    where the right lock is plain to see, since that one leads into the goal room.
    """
    length, locks, decoys = values["rooms_per_key"], values["locks"], values["decoy_locks"]
    draft, shortcuts = _Draft(length * locks + 2, values, rng), []
    for _ in range(locks):
        if not (corridor := draft.add_corridor(length, curls=length >= 4 and decoys > 0)):
            return None
        draft.items[corridor[-1]] = tile.KEY
        if not draft.add_gate(corridor, corridor, tile.LOCKED_DOOR):
            return None
        shortcuts += _shortcuts(corridor)
    if length >= 3 and not draft.has_detour():
        return None
    closets = (
        (r, rng.choice(free)) for r in rng.shuffled(corridor) if (free := draft.free_beside(r))
    )
    for room, other in islice(chain(rng.shuffled(shortcuts), closets), decoys):
        draft.join(room, other, tile.LOCKED_DOOR)
    if decoys and list(draft.doors.values()).count(tile.LOCKED_DOOR) == locks:
        return None
    return draft.finish()


def _raft(values: Mapping[str, Any], rng: StableRandom) -> Task | None:
    length = values["rooms_to_raft"]
    draft = _Draft(length + values["lakes"], values, rng)
    draft.material = tile.WATER
    if not (corridor := draft.add_corridor(length)):
        return None
    draft.items[corridor[-1]] = tile.RAFT
    gate = draft.add_gate(corridor, corridor[:-1] or corridor, tile.PLAIN_DOOR)
    if not gate or not (lakes := draft.add_corridor(values["lakes"])):
        return None
    if length >= 3 and not draft.has_detour():
        return None
    draft.rooms[gate] = moat(_side(gate, lakes[0]), rng.between(1, 2), rng.between(1, 2))
    for room in lakes:
        draft.rooms[room] = lake(rng.below(VARIANTS), values["walls"] // 2)
    return draft.finish()


_SHARED = {
    "dead_end_rooms": (0, 1, 2, 2, 3, 3, 4, 4, 5, 6),  # at most
    "walls": (2, 4, 5, 6, 8, 9, 10, 11, 12, 12),
    "false_doors": (0, 0, 0, 0, 0, 1, 1, 2, 3, 4),  # at most
    "slack_percent": (
        *(900, 200, 140, 100, [8, 60, 70, 80]),
        *([5, 10, 30, 50], [4, 7, 12, 25], [3, 5, 8, 12], [3, 4, 6], [2, 3]),
    ),
}

FAMILIES = (
    Family(
        name="zelda:maze",
        skill="exploration",
        summary="Find the goal through winding rooms and dead ends, seeing one room at a time.",
        schedule={"rooms": (2, 4, 5, 6, 7, 8, 10, 12, 14, 16), **_SHARED},
        build=_maze,
    ),
    Family(
        name="zelda:locks",
        skill="planning",
        summary="Fetch each key, and spend none on a lock that leads nowhere new.",
        schedule={
            "locks": (1, 1, 1, 2, 2, 2, 3, 3, 4, 4),
            "rooms_per_key": (1, 3, 4, 3, 4, 5, 4, 5, 4, 5),
            "decoy_locks": (0, 1, 1, 2, 3, 3, 4, 5, 6, 7),
            **_SHARED,
        },
        build=_locks,
        needs=("the keys",),
    ),
    Family(
        name="zelda:raft",
        skill="tool use",
        summary="Fetch the raft, come back to the water, and cross from island to island.",
        schedule={
            "rooms_to_raft": (1, 3, 3, 4, 4, 5, 5, 6, 6, 7),
            "lakes": (1, 1, 2, 2, 3, 3, 4, 5, 6, 7),
            **_SHARED,
        },
        build=_raft,
        needs=("the raft",),
    ),
)
