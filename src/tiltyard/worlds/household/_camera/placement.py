"""Boxes for a scene's nodes, and the search for a free spot for one of them."""

from collections.abc import Iterable, Sequence
from copy import copy
from typing import Self

import numpy as np

from tiltyard.worlds.household._camera.looks import look_of
from tiltyard.worlds.household._camera.render import NOTHING, THING, Array
from tiltyard.worlds.household._camera.rooms import DIRECTIONS, Room
from tiltyard.worlds.household._graph import Graph
from tiltyard.worlds.household._layout import Y
from tiltyard.worlds.household._terms import STRUCTURE_CLASSES

FLAT_M = 0.05  # what is lower, such as a rug, is in nobody's way

_GRID_M, _MAX_GRID = 0.2, 60
_AISLE_M = 0.6  # kept free in front of furniture
_OVERLAP_COST_M = 100.0
_SURFACE = np.stack(np.meshgrid(np.linspace(0, 1, 11), np.linspace(0, 1, 5)), -1).reshape(-1, 2)


class Placement:
    """Nodes by their rows in the graph's order. Only `things` changes once all are placed."""

    def __init__(self, graph: Graph) -> None:
        self.nodes = list(graph.nodes.values())
        self.index = {node: row for row, node in enumerate(graph.nodes)}
        self.looks = list(map(look_of, self.nodes))
        self.sizes = np.array([look.size for look in self.looks]).reshape(-1, 3)  # as at heading 0
        self.rooms: dict[int, Room] = {}
        self.is_solid = np.zeros(len(self.nodes), bool)  # placed, and in the way of others
        self.aisles: list[Array] = []
        self.things = np.zeros(len(self.nodes), THING)
        self.things["host"] = NOTHING

    def copy(self) -> Self:
        other = copy(self)
        other.things = self.things.copy()
        return other

    def box(self, row: int) -> Array:
        return np.array([self.things["low"][row], self.things["high"][row]])

    def centre(self, row: int) -> Array:
        return np.asarray((self.things["low"][row] + self.things["high"][row]) / 2)

    def chain(self, row: int) -> list[int]:
        """Return a row, its host, that one's host and so on."""
        rows, hosts = [row], self.things["host"]
        while hosts[rows[-1]] != NOTHING:
            rows.append(int(hosts[rows[-1]]))
        return rows

    def load(self, row: int) -> list[int]:
        """Return a row and all that it bears, however indirectly."""
        rows = [row]
        for each in rows:
            rows += np.flatnonzero(self.things["host"] == each).tolist()
        return rows

    def choose_host(self, row: int, on: Iterable[int], inside: Iterable[int]) -> tuple[int, bool]:
        """Return which of its edges' ends bears a node, and whether that has it inside."""
        node, look = self.nodes[row], self.looks[row]
        if look.form == "none":
            return NOTHING, False
        if look.where and "GRABBABLE" not in node.properties:
            # Unity says that a table is INSIDE the couch around it.
            on, inside = (), [host for host in inside if self.looks[host].form == "cabinet"]
        options = [
            (host, is_inside and look.form not in ("basin", "faucet"))
            for hosts, is_inside in ((inside, True), (on, False))
            for host in sorted(hosts, key=lambda host: self.sizes[host].prod())
            if not (self.nodes[host].is_room or self.nodes[host].class_name in STRUCTURE_CLASSES)
            and row not in self.chain(host)
        ]
        closing = (o for o in options if o[1] and "CAN_OPEN" in self.nodes[o[0]].properties)
        bearing = (option for option in options if not option[1])
        return next(iter((*closing, *bearing, *options)), (NOTHING, False))

    def move(self, row: int, low: Array, size: Array, heading: int) -> None:
        """Give a node a new box, and take along what it bears."""
        things, old, borne = self.things, self.box(row), self.load(row)[1:]
        if borne:
            shift = low + size * (0.5, 0, 0.5) - old[0] - (old[1] - old[0]) * (0.5, 0, 0.5)
            things["low"][borne] += shift
            things["high"][borne] += shift
        things["low"][row], things["high"][row], things["heading"][row] = low, low + size, heading

    def put_at(self, row: int, host: int, near: Array, *, is_inside: bool) -> None:
        """Put a node on or in another, at the free spot that is nearest to a point."""
        look, (low, high) = self.looks[host], self.box(host)
        heading = int(self.things["heading"][host])
        size, space = turned(self.sizes[row], heading), high - low
        levels = look.shelves if is_inside and look.shelves else look.tops
        is_shelved = levels == look.shelves
        if look.is_vessel or (is_inside and not is_shelved):
            size = np.minimum(size, space * 0.8 + (0, 0.1, 0))
        elif is_shelved:
            clear = space * (0.85, 0.9 * min(np.diff([*levels, 0.95])), 0.8)
            size = size * min(1, *clear / size)
        bottoms = low[Y] + space[Y] * np.array(levels)
        if look.is_vessel:  # it shows above the rim
            bottoms = np.maximum(bottoms + 0.02 - size[Y], low[Y] + 0.13 * space[Y])
        front, aside = DIRECTIONS[heading], DIRECTIONS[(heading + 1) % 4]
        play = np.maximum(space * 0.86 - size, 0)
        forward = look.back + (1 - look.back) * _SURFACE[:, 1:]
        flat = (low + high - size) / 2 + play * (aside * (_SURFACE[:, :1] - 0.5))
        spots = np.tile(flat + play * front * (forward - 0.5), (len(bottoms), 1))
        spots[:, Y] = np.repeat(bottoms, len(flat))
        costs = np.linalg.norm(spots + size / 2 - near, axis=1)
        costs -= 10 * is_shelved * spots @ front  # so that nothing stands behind another thing
        costs += _OVERLAP_COST_M * overlaps(spots, size, self._obstacles(row, self.chain(host)))
        self.move(row, spots[costs.argmin()], size, heading)

    def put_on_floor(self, row: int, room: Room, near: Array, lift: float = 0) -> None:
        """Stand a node clear of the walls, at the free spot that is nearest to a point."""
        size, spots = self.sizes[row], floor_grid(room)
        spots = spots + np.array([0, lift, 0]) - size * (0.5, 0, 0.5)
        costs = np.linalg.norm((spots + size / 2 - near)[:, ::2], axis=1)
        costs += _OVERLAP_COST_M * (room.wall_distances(spots, spots + size).min(axis=1) < 0.05)
        obstacles = self._obstacles(row, aisles=self.aisles * (self.looks[row].form != "chair"))
        costs += _OVERLAP_COST_M * overlaps(spots, size, obstacles) * (size[Y] > FLAT_M)
        self.move(row, spots[costs.argmin()], size, 0)

    def put_at_wall(self, row: int, room: Room, near: Array) -> None:
        """Stand or hang a node with its back to a wall, and keep the space before it free."""
        obstacles, options = self._obstacles(row, aisles=self.aisles), []
        for heading, wall in room.walls:
            size, front = turned(self.sizes[row], heading), DIRECTIONS[heading]
            play = np.maximum(wall[1] - wall[0] - size, 0) * (1 - abs(front))
            spots = wall[0] + np.linspace(0, 1, _MAX_GRID)[:, None] * play
            spots += np.minimum(front, 0) * size + 0.011 * front
            spots[:, Y] = room.low[Y] + self.looks[row].lift
            costs = np.linalg.norm((spots + size / 2 - near)[:, ::2], axis=1)
            costs += _OVERLAP_COST_M * overlaps(spots, size, obstacles)
            before = spots + _AISLE_M * front
            costs += _OVERLAP_COST_M * overlaps(before, size, self._obstacles(row))
            options.append((costs.min(), heading, spots[costs.argmin()], size))
        _, heading, low, size = min(options, key=lambda option: option[0])
        self.move(row, low, size, heading)
        before = self.box(row) + _AISLE_M * DIRECTIONS[heading]
        self.aisles.append(
            np.array([np.minimum(low, before[0]), np.maximum(low + size, before[1])])
        )

    def _obstacles(self, row: int, but: Sequence[int] = (), aisles: Sequence[Array] = ()) -> Array:
        is_solid = self.is_solid.copy()
        is_solid[[*self.load(row), *but]] = False
        boxes = np.stack([self.things["low"][is_solid], self.things["high"][is_solid]], axis=1)
        return np.concatenate([boxes, np.reshape(aisles, (-1, 2, 3))])


def turned(size: Array, heading: int) -> Array:
    return size[::-1] if heading % 2 else size


def floor_grid(room: Room) -> Array:
    counts = np.clip((room.high - room.low) / _GRID_M, 2, _MAX_GRID).astype(int) | 1
    counts[Y] = 1
    axes = map(np.linspace, room.low, room.high, counts)
    points = np.stack(np.meshgrid(*axes), -1).reshape(-1, 3)
    return np.asarray(points[room.contains(points)])


def overlaps(lows: Array, size: Array, boxes: Array) -> Array:
    """Count the `boxes` that a box of this size would cut into, for each of its corners `lows`."""
    lows, highs = lows + 1e-3, lows + size - 1e-3
    boxes = boxes[
        ((boxes[:, 0] < highs.max(axis=0)) & (lows.min(axis=0) < boxes[:, 1])).all(axis=1)
    ]
    is_cut = (boxes[:, 0] < highs[:, None]) & (lows[:, None] < boxes[:, 1])
    return np.asarray(is_cut.all(axis=2).sum(axis=1))
