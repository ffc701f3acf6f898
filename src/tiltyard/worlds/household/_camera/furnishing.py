"""A graph's first placement. A node keeps its own box unless that contradicts its edges."""

import math
from collections import defaultdict
from collections.abc import Collection
from random import Random

import numpy as np

from tiltyard.worlds.household._camera.placement import FLAT_M, Placement, turned
from tiltyard.worlds.household._camera.render import NOTHING, PART, Array
from tiltyard.worlds.household._camera.rooms import DIRECTIONS, Room, lay_out, room_at
from tiltyard.worlds.household._catalogue import load_catalogue
from tiltyard.worlds.household._graph import Graph, Node
from tiltyard.worlds.household._layout import CEILING_M, X, Y, Z
from tiltyard.worlds.household._rules.tables import STATE_BITS
from tiltyard.worlds.household._terms import AGENT_CLASS, HANDS

MAX_EXTENT_M = 1e4
_THINNEST_M, _TOLERANCE_M = 0.012, 0.35
_MIN_SIDE_M, _WALL_USE = 4.5, 0.62  # of a room that is laid out: how much of its walls is furnished
_MAX_COUCH_DEPTH_M = 1.1
PASSAGES = ("door", "doorjamb")
_TABLE_REACH_M = 1.5
_STAND_IN_SIZES = ((0.12,) * 3, (0.35,) * 3)  # which our apartments give to all small things


class Furnishing(Placement):
    """`parts` is what the camera draws, and `has_own_box` tells which nodes kept their boxes.

    The nodes whose ids are `kept` stay as they are in an `earlier` placement of the same rooms.
    """

    def __init__(
        self, graph: Graph, earlier: "Furnishing | None" = None, kept: Collection[int] = ()
    ) -> None:
        super().__init__(graph)
        self._ends: dict[tuple[int, str], list[int]] = defaultdict(list)
        for start, relation, end in graph.edges:
            if relation in HANDS:
                start, relation, end = end, "HELD_BY", start
            self._ends[self.index[start], relation].append(self.index[end])
        for rows in self._ends.values():
            rows.sort()
        self._given = list(map(_given_box, self.nodes))
        self.has_own_box = np.zeros(len(self.nodes), bool)
        # The ids of the doors and doorjambs that lead from one room to another.
        self.passages: set[int] = set()
        for row, node in enumerate(self.nodes):
            self.things["states"][row] = sum(STATE_BITS[state] for state in node.states)
            host = self.choose_host(row, self._ends[row, "ON"], self._ends[row, "INSIDE"])
            if holders := [n for n in self._ends[row, "HELD_BY"] if row not in self.chain(n)]:
                host = holders[0], False
            self.things["host"][row], self.things["is_inside"][row] = host
        self._kept: dict[int, tuple[int, Array]] = {}  # each one's heading and size
        if earlier:
            self._inherit(earlier, kept)
        if not self.rooms:
            self._find_rooms()
        order = sorted((r for r in range(len(self.nodes)) if r not in self.rooms), key=self._rank)
        for row in order:
            self._place(row)
        self.parts = self._parts()
        del self._ends

    def room_of(self, row: int) -> int:
        """Return the room in which a node now is, or else the nearest."""
        at = self.centre(row)
        room = room_at(self.rooms, at)
        return (
            min(self.rooms, key=lambda r: math.dist(self.rooms[r].centre, at))
            if room is None
            else room
        )

    def sides_of(self, row: int) -> Array:
        """Return a point on either side of a door."""
        return np.asarray(self.centre(row) + np.outer((-0.3, 0.3), DIRECTIONS[self._heading(row)]))

    def _named_room(self, row: int) -> int | None:
        rows = (n for each in self.chain(row)[::-1] for n in self._ends[each, "INSIDE"])
        return next((n for n in rows if self.nodes[n].is_room), None)

    def _inherit(self, earlier: "Furnishing", kept: Collection[int]) -> None:
        for node in kept:
            row, old = self.index[node], earlier.index[node]
            self._given[row] = earlier.box(old)
            self._kept[row] = earlier.things["heading"][old], earlier.sizes[old]
        self.passages = earlier.passages & set(kept)
        rooms = {row: node.id for row, node in enumerate(self.nodes) if node.is_room}
        if self._kept.keys() >= rooms.keys():
            self.aisles, self.has_own_box[[*rooms]] = [*earlier.aisles], True
            for row, node in rooms.items():
                self.rooms[row] = room = earlier.rooms[earlier.index[node]]
                self.move(row, room.low, room.high - room.low, 0)

    def _find_rooms(self) -> None:
        rows = [row for row, node in enumerate(self.nodes) if node.is_room]
        boxes = {row: box for row in rows if (box := self._given[row]) is not None}
        self.has_own_box[rows] = len(boxes) == len(rows)
        if len(boxes) < len(rows) or not rows:
            self._given = [None] * len(self.nodes)
            widths: dict[int | None, float] = defaultdict(float)
            for row, look in enumerate(self.looks):
                widths[self._named_room(row)] += look.size[X] * (
                    look.where == "wall" and look.lift < 0.5
                )
            sides = {
                row: round(max(_MIN_SIDE_M, widths[row] / 4 / _WALL_USE), 1)
                for row in rows or [NOTHING]
            }
            pairs = [self._ends[row, "BETWEEN"] for row in range(len(self.nodes))]
            pairs = [pair for pair in pairs if len(pair) == 2 and set(pair) <= set(rows)]
            boxes = lay_out(sides, pairs)
        floors = defaultdict(list)  # Unity's boxes of rooms overlap, but their floors do not
        for row, box in enumerate(self._given):
            if box is not None and self.nodes[row].class_name == "floor":
                floors[self._named_room(row)].append(box)
        for row, box in boxes.items():
            tiles = np.array(floors[row] or [box])
            bottom = tiles[:, 1, Y].max() if floors[row] else box[0, Y]
            tiles[:, 1] = np.maximum(tiles[:, 1], tiles[:, 0] + 1)
            tiles[:, :, Y] = bottom, max(box[1, Y], bottom + 0.8 * CEILING_M)
            name = self.nodes[row].class_name if rows else ""
            self.rooms[row] = room = Room(load_catalogue().canonical(name), tiles)
            if rows:
                self.move(row, room.low, room.high - room.low, 0)

    def _rank(self, row: int) -> tuple[float, ...]:
        """Hosts come before what they bear, given boxes before others, and large before small."""
        look = self.looks[row]
        kind = PASSAGES.index(look.form) if look.form in PASSAGES else 2 if look.where else 4
        kind += look.where == "middle" or (kind == 2 and look.lift > 0)
        is_joining = bool(self._ends[row, "BETWEEN"])
        is_loose = not look.where and self._given[row] is None  # it may need a surface
        depth = len(self.chain(row)) + is_loose
        return depth, self._given[row] is None, not is_joining, kind, -math.prod(look.size)

    def _place(self, row: int) -> None:
        look, box, named = self.looks[row], self._given[row], self._named_room(row)
        if named is None and box is not None:
            named = room_at(self.rooms, box.mean(axis=0))
        room = self.rooms[next(iter(self.rooms)) if named is None else named]
        if box is not None and self._is_plausible(row, box, room):
            self.has_own_box[row] = True
            self._adopt(row, box, room)
        elif look.form == "none":
            self.move(row, room.low, (room.high - room.low) * (1, 0, 1), 0)
        elif look.form in PASSAGES and self._join_rooms(row):
            self.passages.add(self.nodes[row].id)
        else:
            self._find_spot(row, room)
        is_person = self.nodes[row].class_name == AGENT_CLASS
        is_rug = bool(look.where) and self.sizes[row, Y] < FLAT_M and not look.lift
        self.is_solid[row] = not (look.form == "none" or is_person or is_rug)
        if look.form in PASSAGES:
            sides = {room_at(self.rooms, point) for point in self.sides_of(row)} - {None}
            if len(sides) == 2 and self.has_own_box[row] and row not in self._kept:
                self.passages.add(self.nodes[row].id)
            self.aisles.append(self.box(row) + [[-1], [1]] * abs(DIRECTIONS[self._heading(row)]))

    def _heading(self, row: int) -> int:
        return int(self.things["heading"][row])

    def _is_plausible(self, row: int, box: Array, room: Room) -> bool:
        """Edits to a graph move a node by its edges, and leave its box behind."""
        host, centre = int(self.things["host"][row]), box.mean(axis=0)
        if self.looks[row].form == "none":
            return True
        if host == NOTHING:
            return bool(room.contains(centre, _TOLERANCE_M))
        low, high = self.box(host) if (own := self._given[host]) is None else own
        is_touching = ((low - _TOLERANCE_M < box[1]) & (box[0] < high + _TOLERANCE_M)).all()
        if self.looks[host].form in ("cabinet", "fridge", "appliance"):
            is_within = ((low < centre) & (centre < high)).all()
            is_touching &= is_within == self.things["is_inside"][row]
        return bool(is_touching and self.has_own_box[host])

    def _adopt(self, row: int, box: Array, room: Room) -> None:
        form, host = self.looks[row].form, int(self.things["host"][row])
        low, size, centre = box[0].copy(), box[1] - box[0], box.mean(axis=0)
        if row in self._kept:
            heading, self.sizes[row] = self._kept[row]
            return self.move(row, low, size, heading)
        heading = self._facing(row, box, room)
        if form in PASSAGES:  # Unity gives a door the box in which it swings, and half its height
            size = turned(np.array([max(size[X], size[Z]), *self.sizes[row, 1:]]), heading)
            low = np.array([centre[X] - size[X] / 2, room.low[Y], centre[Z] - size[Z] / 2])
        elif form == "basin" and host != NOTHING:  # which has no hole for it
            low[Y], size[Y] = max(low[Y], self.box(host)[1, Y]), max(size[Y], 0.03)
        elif form == "couch":  # the box of an L takes in the table before it
            cut = np.maximum(size - _MAX_COUCH_DEPTH_M, 0) * DIRECTIONS[heading]
            low, size = low - np.minimum(cut, 0), size - abs(cut)
        self.sizes[row] = turned(size, heading)
        return self.move(row, low, size, heading)

    def _facing(self, row: int, box: Array, room: Room) -> int:
        """Guess a box's heading: towards its table, as its host's, or away from a wall."""
        look, host, size = self.looks[row], int(self.things["host"][row]), box[1] - box[0]
        if look.form == "chair" and (table := self._table_near(box.mean(axis=0))) is not None:
            return int((DIRECTIONS @ (self.centre(table) - box.mean(axis=0))).argmax())
        if look.form in PASSAGES:
            box = box.mean(axis=0)[None].repeat(2, axis=0)
        costs = np.full(4, 1e3)
        np.minimum.at(costs, [wall[0] for wall in room.walls], room.wall_distances(*box))
        if host != NOTHING:
            costs[self._heading(host)] = 0
        elif seen := self._ends[row, "FACING"] * (look.form == "couch"):
            screens = (self._given[n] for n in seen if self.looks[n].form == "screen")
            if (screen := next(screens, None)) is not None:
                costs[(DIRECTIONS @ (screen - box).mean(axis=0)).argmax()] = -1
        # Of the two ways to lie, the one that matches the class's proportions is likelier.
        usual = math.log(look.size[X] / look.size[Z]) * math.log(size[X] / size[Z])
        costs[int(usual > 0) :: 2] += min(abs(usual), 1) * 3 + 0.01
        return int(costs.argmin())

    def _table_near(self, point: Array) -> int | None:
        rows = np.flatnonzero(self.is_solid).tolist()
        tables = [n for n in rows if self.looks[n].form == "table"]
        distances = {n: math.dist(self.centre(n), point) for n in tables}
        table = min(tables, key=distances.__getitem__, default=None)
        return table if table is not None and distances[table] < _TABLE_REACH_M else None

    def _join_rooms(self, row: int) -> bool:
        """Put a door in the wall between its rooms, or a doorjamb around its door."""
        doors = (n for n in self._ends[row, "CLOSE"] if self.looks[n].form == "door")
        ends = self._ends[row, "BETWEEN"] or self._ends[next(doors, row), "BETWEEN"]
        if len(rooms := [self.rooms[n] for n in ends if n in self.rooms]) != 2:
            return False
        low, high = np.maximum(rooms[0].low, rooms[1].low), np.minimum(rooms[0].high, rooms[1].high)
        shared = (high - low)[::2]
        if shared.min() < -_TOLERANCE_M or shared.max() < self.sizes[row, X]:
            return False
        heading = int(shared[0] < shared[1])
        size = turned(self.sizes[row], heading)
        self.move(row, np.where((1, 0, 1), (low + high - size) / 2, low), size, heading)
        return True

    def _find_spot(self, row: int, room: Room) -> None:
        look, host = self.looks[row], int(self.things["host"][row])
        random = Random(self.nodes[row].id)
        close = [n for n in self._ends[row, "CLOSE"] if self.is_solid[n]]
        close = [n for n in close if room.contains(self.centre(n), -0.01 * (len(room.tiles) == 1))]
        tables = [n for n in close if self.looks[n].form == "table"]
        if (
            host == NOTHING
            and not look.where
            and self._given[row] is None
            and not self._ends[row, "ON"]
        ):
            counters = (n for n in close if self.looks[n].form == "counter")
            host = next(iter((*tables, *counters)), NOTHING)
        low, high = (room.low, room.high) if host == NOTHING else self.box(host)
        near = np.array(list(map(random.uniform, low, high)))
        if host != NOTHING:
            self.put_at(row, host, near, is_inside=bool(self.things["is_inside"][row]))
        elif look.where == "middle":
            is_seat = "SITTABLE" in self.nodes[row].properties and tables
            near = self.centre(tables[0]) if is_seat else (2 * room.centre + near) / 3
            self.put_on_floor(row, room, near, min(look.lift, room.high[Y] - look.size[Y]))
            self.things["heading"][row] = self._facing(row, self.box(row), room)
        else:
            self.put_at_wall(row, room, self.centre(close[-1]) if close else near)

    def _parts(self) -> Array:
        counts = [len(look.parts) for look in self.looks]
        parts = np.concatenate(
            [np.zeros(0, PART), *(look.parts for look in self.looks)], dtype=PART
        )
        parts["owner"] = np.repeat(np.arange(len(counts)), counts)
        built = defaultdict(list)
        for row, node in enumerate(self.nodes):
            built[self._named_room(row), node.class_name].append(row)
        shell, openings = [], [self.box(self.index[node]) for node in sorted(self.passages)]
        for row, room in self.rooms.items():
            for name, part in room.shell(openings):
                owners, at = built[row, name] or [row], (part["low"] + part["high"]) / 2
                if row != NOTHING:
                    owners.sort(key=lambda owner: math.dist(self.centre(owner), at))
                part["owner"] = owners[0]
                shell.append(part)
        return np.concatenate([parts, np.array(shell, PART)], dtype=PART)


def _given_box(node: Node) -> Array | None:
    if not node.bounding_box:
        return None
    centre, size = (np.array(node.bounding_box[key], float) for key in ("center", "size"))
    is_stand_in = tuple(size) in _STAND_IN_SIZES
    if is_stand_in or not 0 < abs(size).max() < MAX_EXTENT_M or abs(centre).max() > MAX_EXTENT_M:
        return None
    size = np.maximum(abs(size), 1e-6 if node.class_name == "floor" else _THINNEST_M)
    return np.asarray(centre + size * [[-0.5], [0.5]])
