"""Where to draw each node: by its bounding box if the scene has them, or else in rows."""

import math
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from tiltyard.core._drawing import Point
from tiltyard.worlds.household._graph import Node
from tiltyard.worlds.household._simulation import Simulation
from tiltyard.worlds.household._terms import STRUCTURE_CLASSES

WIDTH = 100.0
MAX_HEIGHT = 85.0
MARGIN = 1.5
HEADING = 3.5  # of a room that is laid out in rows
DOT_SPACING = 0.9


class Box(NamedTuple):
    left: float
    top: float
    width: float
    height: float

    @property
    def centre(self) -> Point:
        return self.left + self.width / 2, self.top + self.height / 2

    def inset(self, margin: float) -> "Box":
        margin = min(margin, self.width / 3, self.height / 3)
        size = (self.width - 2 * margin, self.height - 2 * margin)
        return Box(self.left + margin, self.top + margin, *size)

    def cells(self, count: int, aspect: float) -> Iterator["Box"]:
        """Cut the box into at least `count` cells, about `aspect` times as wide as high."""
        columns = max(1, round(math.sqrt(count * self.width / self.height / aspect)))
        width, height = self.width / columns, self.height / max(1, math.ceil(count / columns))
        for number in range(count):
            row, column = divmod(number, columns)
            yield Box(self.left + column * width, self.top + row * height, width, height)


class FloorPlan:
    """Rooms and fixtures have boxes. All else gets a spot on what it rests on."""

    def __init__(self, simulation: Simulation) -> None:
        self._simulation = simulation
        nodes = simulation.start.nodes.values()
        self.rooms = [node for node in nodes if node.is_room]
        self.fixtures = [node for node in nodes if self._is_fixture(node)]
        self.boxes: dict[int, Box] = {}
        self.height = 70.0
        self.is_to_scale = bool(self.rooms) and all(_footprint(room) for room in self.rooms)
        if self.is_to_scale:
            self._lay_out_to_scale()
        else:
            self._lay_out_in_rows()
        self.fixtures = [node for node in self.fixtures if node.id in self.boxes]
        self._spots: dict[int | None, dict[int, Point]] = defaultdict(dict)

    def place(self, node: int) -> Point:
        """Return where a node is, in the simulation's present state."""
        if node in self.boxes:
            return self.boxes[node].centre
        bearer: int | None = node
        for _ in range(4):
            bearer = None if bearer is None else self._simulation.support(bearer)
            if bearer in self.boxes:
                return self._spot(node, bearer)
        return self._spot(node, self._simulation.room(node))

    def _spot(self, node: int, bearer: int | None) -> Point:
        """Give the node a spot of its own along the bearer's lower edge."""
        spots = self._spots[bearer]
        if node not in spots:
            box = self.boxes.get(bearer or -1) or Box(0, 0, WIDTH, self.height)
            box = box.inset(0.6)
            row, column = divmod(len(spots), int(box.width / DOT_SPACING) + 1)
            spots[node] = box.left + column * DOT_SPACING, box.top + box.height - row * DOT_SPACING
        return spots[node]

    def _is_fixture(self, node: Node) -> bool:
        simulation = self._simulation
        if node.is_room or node.id == simulation.agent or node.class_name in STRUCTURE_CLASSES:
            return False
        if "GRABBABLE" in node.properties or "BODY_PART" in node.properties:
            return False
        support = simulation.support(node.id)
        return support is None or simulation.start.nodes[support].class_name in STRUCTURE_CLASSES

    def _lay_out_to_scale(self) -> None:
        prints = {n.id: box for n in (*self.rooms, *self.fixtures) if (box := _footprint(n))}
        rooms = [prints[room.id] for room in self.rooms]
        left, top = min(box.left for box in rooms), min(box.top for box in rooms)
        width = max(box.left + box.width for box in rooms) - left
        height = max(box.top + box.height for box in rooms) - top
        scale = min((WIDTH - 2 * MARGIN) / width, MAX_HEIGHT / height)
        self.height = height * scale + 2 * MARGIN
        for node, box in prints.items():
            corner = (
                (box.left - left - width / 2) * scale + WIDTH / 2,
                (box.top - top) * scale + MARGIN,
            )
            size = (max(min(side * scale, WIDTH), 0.5) for side in (box.width, box.height))
            if min(corner) > -WIDTH and max(corner) < WIDTH:
                self.boxes[node] = Box(*corner, *size)

    def _lay_out_in_rows(self) -> None:
        by_room = defaultdict(list)
        for node in self.fixtures:
            by_room[self._simulation.room(node.id)].append(node.id)
        whole = Box(0, 0, WIDTH, self.height).inset(MARGIN)
        for room, box in zip(self.rooms, whole.cells(len(self.rooms), 1.4), strict=True):
            self.boxes[room.id] = box
            heading = min(HEADING, box.height / 4)
            inner = Box(box.left, box.top + heading, box.width, box.height - 1.5 * heading)
            cells = inner.inset(0.5).cells(max(len(by_room[room.id]), 12), 2.4)
            self.boxes |= {
                n: cell.inset(0.3) for n, cell in zip(by_room[room.id], cells, strict=False)
            }


def _footprint(node: Node) -> Box | None:
    """Return the bounding box from above, with z pointing up the page."""
    if not node.bounding_box:
        return None
    (x, _, z), (width, _, depth) = node.bounding_box["center"], node.bounding_box["size"]
    is_sound = min(width, depth) > 1e-6 and max(abs(x), abs(z), width, depth) < 1e6
    return Box(x - width / 2, -z - depth / 2, width, depth) if is_sound else None
