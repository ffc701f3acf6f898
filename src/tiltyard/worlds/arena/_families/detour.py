"""Detours: the goal is in plain view, but glass and lava bar the straight way to it."""

from collections.abc import Mapping
from itertools import pairwise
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
LEAST_PITCH, PLUG = 3.1, 1.4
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
    pitch = max((LAST_ROW_Z - FIRST_ROW_Z) / max(rows - 1, 1), LEAST_PITCH)
    first_z = (FIRST_ROW_Z + LAST_ROW_Z - pitch * (rows - 1)) / 2 if rows > 1 else FIRST_ROW_Z
    gap, depth = values["gap"], min(values["lava_width"], pitch - 1.7)
    doors = []
    for row in range(rows):
        z = first_z + pitch * row
        z += rng.between(0, 10 if rows == 1 else 3) * (-1) ** row if rows < 3 else 0
        door = x + side * (values["door_offset"] + rng.between(-2, 2))
        doors.append(Rect.around((min(max(door, 6), SIDE - 6), z), gap, depth))
        _add_barrier(layout, rng, doors[-1], side, values["least_lava"])
        side = -side
    for before, after in pairwise(doors if values["has_dead_ends"] else ()):
        # The way between two barriers ends in lava at each door, so an overshoot is fatal.
        west, east = min(before.west, after.west), max(before.east, after.east)
        layout.lava(Rect(west - PLUG, before.north, west, after.south))
        layout.lava(Rect(east, before.north, east + PLUG, after.south))
    goal = x + rng.between(-3, 3), rng.between(64, 66) / 2 if rows else layout.route[0][1] + 11
    layout.ball("GoodGoal", goal, size)
    _enclose(layout, rng, goal, values["enclosure"])
    layout.allow_bends(2 * rows, gap)
    return layout.task(0, values["time_slack"])


def _add_barrier(layout: Layout, rng: StableRandom, door: Rect, side: int, least_lava: int) -> None:
    """Cross the arena with glass and lava, but for a door. The inside of the bend is lava."""
    x, z = (door.west + door.east) / 2, (door.south + door.north) / 2
    for direction, edge, fence in ((-1, door.west, 0), (1, door.east, SIDE)):
        room = abs(fence - edge)
        lava = rng.choice((6, 10, 16, SIDE) if direction != side else (3, 6, SIDE))
        lava = max(lava, least_lava * (direction != side))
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
        "barriers": (0, 1, 2, 2, 2, 4, 4, 5, 5, 6),
        "door_offset": (4, 10, 5, 6, 8, 6, 7, 7, 9, 9),
        "lava_width": (1.4, 1.4, 1.6, 2.0, 2.6, 2.0, 2.4, 1.4, 1.4, 1.4),
        "least_lava": (0, 0, 0, 0, 0, 12, 14, 16, 20, 24),
        "has_dead_ends": (*(False,) * 5, *(True,) * 5),
        "enclosure": ("pane", _SIDE, *([_SIDE, _BEHIND],) * 6, _BEHIND, _BEHIND),
        "goal_size": (4.0, 2.0, 2.0, 2.0, 2.0, 1.5, 1.5, 1.5, 1.0, 1.0),
        "gap": GAP,
        "lava_at_start": FROM_DIFFICULTY_2,
        "time_slack": TIME_SLACK,
    },
    build=build,
)
