"""The rooms and furniture of a floor plan, as shapes."""

from collections.abc import Collection, Iterable, Iterator

from tiltyard.core._drawing import Circle, Point, Polygon, Shape, Text
from tiltyard.worlds.household._explain import name_of
from tiltyard.worlds.household._floor_plan import WIDTH, Box, FloorPlan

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
    taken: list[Box] = []
    for room in plan.rooms:
        at = _clear_spot(plan, plan.boxes[room.id], name_of(room))
        taken.append(_extent(at, name_of(room), 2.0))
        yield Text(at, name_of(room), 2.0, WANTED if room.id in wanted else WALL)
    for node in sorted(plan.fixtures, key=lambda node: node.id not in wanted):
        box, name = plan.boxes[node.id], name_of(node)
        extent = _extent(box.centre, name, 1.3)
        at = (
            min(max(box.centre[0], extent.width / 2), WIDTH - extent.width / 2),
            box.centre[1],
        )
        if node.id in wanted:
            yield rectangle(box, None, WANTED, 0.3)
            yield from tag(at, name, WANTED)
        elif not any(_overlap(extent, other) for other in taken):
            yield Text(at, name, 1.3, FAINT)
        else:
            continue
        taken.append(extent)


def _clear_spot(plan: FloorPlan, room: Box, name: str) -> Point:
    """Return a place for a room's name: as near the middle as the furniture allows."""
    x, y = room.centre
    if not plan.is_to_scale:
        return x, room.top + 2
    furniture = [plan.boxes[node.id] for node in plan.fixtures]
    spots = [(x, y + offset * room.height / 14) for offset in (-2, 2, -3, 3, -4, 4, -5, 5)]
    return min(spots, key=lambda at: sum(_overlap(_extent(at, name, 2), b) for b in furniture))


def rectangle(box: Box, fill: str | None, stroke: str | None = None, width: float = 0) -> Polygon:
    left, top, right, bottom = box.left, box.top, box.left + box.width, box.top + box.height
    return Polygon(
        [(left, top), (right, top), (right, bottom), (left, bottom)], fill, stroke, width
    )


def tag(at: Point, text: str, colour: str) -> list[Shape]:
    """Return a label that can be read over anything."""
    return [rectangle(_extent(at, text, 1.5), PAPER + "d0"), Text(at, text, 1.5, colour)]


def _extent(at: Point, text: str, size: float) -> Box:
    width = size * len(text) * (0.68 if text.isupper() else 0.54)
    return Box(at[0] - width / 2, at[1] - size * 0.55, width, size * 1.1)


def _overlap(a: Box, b: Box) -> bool:
    is_across = a.left < b.left + b.width and b.left < a.left + a.width
    return is_across and a.top < b.top + b.height and b.top < a.top + a.height
