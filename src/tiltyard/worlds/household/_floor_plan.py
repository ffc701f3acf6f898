"""Rooms and furniture as shapes: by their bounding boxes if the scene has them, or else in rows."""

import math
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from typing import NamedTuple

from tiltyard.core._drawing import Circle, Point, Polygon, Shape, Text
from tiltyard.worlds.household._explain import name_of
from tiltyard.worlds.household._graph import Node
from tiltyard.worlds.household._scene import SceneState
from tiltyard.worlds.household._terms import STRUCTURE_CLASSES

WIDTH = 100.0
MAX_HEIGHT = 85.0
MARGIN = 1.5
HEADING = 3.5  # of a room that is laid out in rows
DOT_SPACING = 0.9


class Rectangle(NamedTuple):
    left: float
    top: float
    width: float
    height: float

    @property
    def centre(self) -> Point:
        return self.left + self.width / 2, self.top + self.height / 2

    def inset(self, margin: float) -> "Rectangle":
        margin = min(margin, self.width / 3, self.height / 3)
        size = (self.width - 2 * margin, self.height - 2 * margin)
        return Rectangle(self.left + margin, self.top + margin, *size)

    def cells(self, count: int, aspect: float) -> Iterator["Rectangle"]:
        """Cut the box into at least `count` cells, about `aspect` times as wide as high."""
        columns = max(1, round(math.sqrt(count * self.width / self.height / aspect)))
        width, height = self.width / columns, self.height / max(1, math.ceil(count / columns))
        for number in range(count):
            row, column = divmod(number, columns)
            yield Rectangle(self.left + column * width, self.top + row * height, width, height)


class FloorPlan:
    """Rooms and fixtures have boxes. All else gets a spot on what it rests on."""

    def __init__(self, scene: SceneState) -> None:
        self._scene = scene
        nodes = scene.start.nodes.values()
        self.rooms = [node for node in nodes if node.is_room]
        self.fixtures = [node for node in nodes if self._is_fixture(node)]
        self.boxes: dict[int, Rectangle] = {}
        self.height = 70.0
        self.is_to_scale = bool(self.rooms) and all(_footprint(room) for room in self.rooms)
        if self.is_to_scale:
            self._lay_out_to_scale()
        else:
            self._lay_out_in_rows()
        self.fixtures = [node for node in self.fixtures if node.id in self.boxes]
        self._spots: dict[int | None, dict[int, Point]] = defaultdict(dict)

    def place(self, node: int) -> Point:
        """Return where a node is, in the scene's present state."""
        if node in self.boxes:
            return self.boxes[node].centre
        bearer: int | None = node
        for _ in range(4):
            bearer = None if bearer is None else self._scene.support(bearer)
            if bearer in self.boxes:
                return self._spot(node, bearer)
        return self._spot(node, self._scene.room(node))

    def _spot(self, node: int, bearer: int | None) -> Point:
        """Give the node a spot of its own along the bearer's lower edge."""
        spots = self._spots[bearer]
        if node not in spots:
            box = self.boxes.get(bearer or -1) or Rectangle(0, 0, WIDTH, self.height)
            box = box.inset(0.6)
            row, column = divmod(len(spots), int(box.width / DOT_SPACING) + 1)
            spots[node] = box.left + column * DOT_SPACING, box.top + box.height - row * DOT_SPACING
        return spots[node]

    def _is_fixture(self, node: Node) -> bool:
        scene = self._scene
        if node.is_room or node.id == scene.agent or node.class_name in STRUCTURE_CLASSES:
            return False
        if "GRABBABLE" in node.properties or "BODY_PART" in node.properties:
            return False
        support = scene.support(node.id)
        return support is None or scene.start.nodes[support].class_name in STRUCTURE_CLASSES

    def _lay_out_to_scale(self) -> None:
        prints = {n.id: box for n in (*self.rooms, *self.fixtures) if (box := _footprint(n))}
        rooms = [prints[room.id] for room in self.rooms]
        left, top = min(box.left for box in rooms), min(box.top for box in rooms)
        width = max(box.left + box.width for box in rooms) - left
        height = max(box.top + box.height for box in rooms) - top
        scale = min((WIDTH - 2 * MARGIN) / width, MAX_HEIGHT / height)
        self.height = height * scale + 2 * MARGIN
        for node, box in prints.items():
            x = (box.left - left - width / 2) * scale + WIDTH / 2
            corner = x, (box.top - top) * scale + MARGIN
            size = (max(min(side * scale, WIDTH), 0.5) for side in (box.width, box.height))
            if min(corner) > -WIDTH and max(corner) < WIDTH:
                self.boxes[node] = Rectangle(*corner, *size)

    def _lay_out_in_rows(self) -> None:
        by_room = defaultdict(list)
        for node in self.fixtures:
            by_room[self._scene.room(node.id)].append(node.id)
        whole = Rectangle(0, 0, WIDTH, self.height).inset(MARGIN)
        for room, box in zip(self.rooms, whole.cells(len(self.rooms), 1.4), strict=True):
            self.boxes[room.id] = box
            heading = min(HEADING, box.height / 4)
            inner = Rectangle(box.left, box.top + heading, box.width, box.height - 1.5 * heading)
            cells = inner.inset(0.5).cells(max(len(by_room[room.id]), 12), 2.4)
            for fixture, cell in zip(by_room[room.id], cells, strict=False):
                self.boxes[fixture] = cell.inset(0.3)


def _footprint(node: Node) -> Rectangle | None:
    """Return the bounding box from above, with z pointing up the page."""
    if not node.bounding_box:
        return None
    (x, _, z), (width, _, depth) = node.bounding_box["center"], node.bounding_box["size"]
    is_sound = min(width, depth) > 1e-6 and max(abs(x), abs(z), width, depth) < 1e6
    return Rectangle(x - width / 2, -z - depth / 2, width, depth) if is_sound else None


PAPER, FLOOR, WALL, FIXTURE, THING = "#ffffff", "#f6f1e7", "#57606a", "#ddd3c0", "#9a8f7a"
INK, FAINT, PLAYER, WANTED = "#22272e", "#6e6a60", "#0072b2", "#7b3fb3"
CHANGED, MET, FAILED = "#d55e00", "#1a7f37", "#c1121f"


def scenery(plan: FloorPlan, things: Iterable[Point], wanted: Collection[int]) -> Iterator[Shape]:
    """Yield the rooms, their fixtures, a dot for each small thing, and names."""
    for room in plan.rooms:
        yield rectangle(plan.boxes[room.id], FLOOR, WALL, 0.4)
    fixtures = [(node, plan.boxes[node.id]) for node in plan.fixtures]
    for node, box in sorted(fixtures, key=lambda pair: -pair[1].width * pair[1].height):
        is_shut = "CLOSED" in node.states and plan.is_to_scale
        fill = FIXTURE if node.class_name != "door" else WALL if is_shut else PAPER
        yield rectangle(box, fill, THING, 0.1)
    yield from (Circle(at, 0.3, THING) for at in things)
    yield from _labels(plan, wanted)


def _labels(plan: FloorPlan, wanted: Collection[int]) -> Iterator[Shape]:
    """Name the rooms, the goal's fixtures, and then the other fixtures where there is space."""
    taken: list[Rectangle] = []
    for room in plan.rooms:
        at = _clear_spot(plan, plan.boxes[room.id], name_of(room))
        taken.append(_extent(at, name_of(room), 2.0))
        yield Text(at, name_of(room), 2.0, WANTED if room.id in wanted else WALL)
    for node in sorted(plan.fixtures, key=lambda node: node.id not in wanted):
        box, name = plan.boxes[node.id], name_of(node)
        extent = _extent(box.centre, name, 1.3)
        at = min(max(box.centre[0], extent.width / 2), WIDTH - extent.width / 2), box.centre[1]
        if node.id in wanted:
            yield rectangle(box, None, WANTED, 0.3)
            yield from tag(at, name, WANTED)
        elif not any(_overlap(extent, other) for other in taken):
            yield Text(at, name, 1.3, FAINT)
        else:
            continue
        taken.append(extent)


def _clear_spot(plan: FloorPlan, room: Rectangle, name: str) -> Point:
    """Return a place for a room's name: as near the middle as the furniture allows."""
    x, y = room.centre
    if not plan.is_to_scale:
        return x, room.top + 2
    furniture = [plan.boxes[node.id] for node in plan.fixtures]
    spots = [(x, y + offset * room.height / 14) for offset in (-2, 2, -3, 3, -4, 4, -5, 5)]
    return min(spots, key=lambda at: sum(_overlap(_extent(at, name, 2), b) for b in furniture))


def rectangle(
    box: Rectangle, fill: str | None, stroke: str | None = None, width: float = 0
) -> Polygon:
    left, top, right, bottom = box.left, box.top, box.left + box.width, box.top + box.height
    corners = [(left, top), (right, top), (right, bottom), (left, bottom)]
    return Polygon(corners, fill, stroke, width)


def tag(at: Point, text: str, colour: str) -> list[Shape]:
    """Return a label that can be read over anything."""
    return [rectangle(_extent(at, text, 1.5), PAPER + "d0"), Text(at, text, 1.5, colour)]


def _extent(at: Point, text: str, size: float) -> Rectangle:
    width = size * len(text) * (0.68 if text.isupper() else 0.54)
    return Rectangle(at[0] - width / 2, at[1] - size * 0.55, width, size * 1.1)


def _overlap(a: Rectangle, b: Rectangle) -> bool:
    is_across = a.left < b.left + b.width and b.left < a.left + a.width
    return is_across and a.top < b.top + b.height and b.top < a.top + a.height
