"""Detours: the goal is in plain view, but glass and lava bar the straight way to it."""

from collections.abc import Mapping
from typing import Any

from tiltyard.core._family import Family, StableRandom
from tiltyard.core._task import Task
from tiltyard.worlds.arena._families.layout import (
    EAST,
    FROM_DIFFICULTY_2,
    GAP,
    NORTH,
    TIME_SLACK,
    WALL_THICKNESS,
    WEST,
    Layout,
    Point,
    Rect,
    cup,
)
from tiltyard.worlds.arena._rules.constants import SIDE

FIRST_ROW_Z, LAST_ROW_Z = 12, 24.5
CUP_SIDE = 5


def build(values: Mapping[str, Any], rng: StableRandom) -> Task:
    layout, size, rows = Layout(rng), values["goal_size"], values["barriers"]
    x = rng.between(12, 28)
    if values["lava_at_start"]:
        layout.start_between_lava((x, 5.5), NORTH, values["gap"])
    else:
        layout.start((x, 5.5 if rows else rng.between(12, 20)), rng.between(-30, 30))
    side = rng.choice((-1, 1))
    layout.route.append((x + 5 * side, layout.route[0][1]))
    pitch = (LAST_ROW_Z - FIRST_ROW_Z) / max(rows - 1, 1)
    gap, depth = values["gap"], min(values["lava_width"], pitch - 1.7)
    for row in range(rows):
        z = FIRST_ROW_Z + pitch * row
        z += rng.between(0, 10 if rows == 1 else 3) * (-1) ** row if rows < 3 else 0
        door = x + side * (values["door_offset"] + rng.between(-2, 2))
        _add_barrier(layout, rng, Rect.around((min(max(door, 6), SIDE - 6), z), gap, depth), side)
        side = -side
    goal = x + rng.between(-3, 3), rng.between(64, 66) / 2 if rows else layout.route[0][1] + 11
    layout.ball("GoodGoal", goal, size)
    _enclose(layout, rng, goal, values["enclosure"])
    layout.allow_bends(2 * rows, gap)
    return layout.task(0, values["time_slack"])


def _add_barrier(layout: Layout, rng: StableRandom, door: Rect, side: int) -> None:
    """Cross the arena with glass and lava, but for a door. The inside of the bend is lava."""
    x, z = (door.west + door.east) / 2, (door.south + door.north) / 2
    for direction, edge, fence in ((-1, door.west, 0), (1, door.east, SIDE)):
        room = abs(fence - edge)
        lava = rng.choice((6, 10, 16, SIDE) if direction != side else (3, 6, SIDE))
        lava = room if lava > room - 2 else lava
        joint = edge + direction * lava
        if lava:
            layout.lava(Rect(min(edge, joint), door.south, max(edge, joint), door.north))
        if lava < room:
            half = WALL_THICKNESS / 2
            layout.glass(Rect(min(joint, fence), z - half, max(joint, fence), z + half))
    layout.route += [(x, z - 1.5), (x, z + 1.5)]


def _enclose(layout: Layout, rng: StableRandom, goal: Point, enclosure: str) -> None:
    """Put glass before the goal or around it, and lead the route in."""
    x, z = goal
    near = 1 if layout.route[-1][0] > x else -1
    beside = x + near * (CUP_SIDE / 2 + 2)
    if enclosure == "pane":
        centre = x + rng.between(-4, 4) / 2, z - 4
        layout.glass(Rect.around(centre, rng.between(3, 7), WALL_THICKNESS))
        layout.route += [(beside, z - 4), goal]
        return
    opening = NORTH if enclosure == "open behind" else EAST if near > 0 else WEST
    for rect in cup(goal, CUP_SIDE, CUP_SIDE, opening):
        layout.glass(rect)
    behind = z + CUP_SIDE / 2 + 1.5
    way_round = [(beside, z - 3), (beside, behind), (x, behind)]
    layout.route += [*(way_round if opening == NORTH else [(beside, z)]), goal]


_SIDE, _BEHIND = "open at the side", "open behind"

DETOUR = Family(
    name="arena:detour",
    skill="detours",
    summary="Reach a goal that is in plain view, by going round glass and lava.",
    schedule={
        "barriers": (0, 1, 2, 2, 2, 3, 3, 3, 4, 4),
        "door_offset": (4, 10, 5, 6, 8, 6, 7, 9, 7, 9),
        "lava_width": (1.4, 1.4, 1.6, 2.0, 2.6, 3.0, 3.4, 3.8, 2.2, 2.4),
        "enclosure": ("pane", _SIDE, *([_SIDE, _BEHIND],) * 6, _BEHIND, _BEHIND),
        "goal_size": (4.0, 2.0, 2.0, 2.0, 2.0, 1.5, 1.5, 1.5, 1.0, 1.0),
        "gap": GAP,
        "lava_at_start": FROM_DIFFICULTY_2,
        "time_slack": TIME_SLACK,
    },
    build=build,
)
