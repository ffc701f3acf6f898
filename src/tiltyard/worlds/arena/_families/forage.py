"""Foraging: food all over an open arena, with hazards on the ways between."""

from collections.abc import Mapping
from functools import partial
from typing import Any

from tiltyard.core._family import Family, StableRandom
from tiltyard.core._task import Task
from tiltyard.worlds.arena._families.layout import (
    EAST,
    FROM_DIFFICULTY_2,
    GAP,
    NORTH,
    SOUTH,
    TICKS_PER_TURN,
    TIME_SLACK,
    TRIES,
    WEST,
    Layout,
    Point,
    Rect,
    bearing,
    cup,
    distance,
    mark_for_all,
)

FOOD_GAP = 3  # around each goal
POCKET_DEPTH, POCKET_RIM = 3.6, 1.2
HAZARDS = ("BadGoal", "DeathZone")


def build(values: Mapping[str, Any], rng: StableRandom) -> Task | None:
    layout, spread = Layout(rng), values["spread"]
    start = x, z = rng.between(10, 30), rng.between(10, 20)
    if values["lava_at_start"]:
        layout.start_between_lava(start, rng.choice((NORTH, EAST)), values["gap"])
    else:
        layout.reserve(Rect.around(start, 3, 3))
    food: list[Point] = []
    sizes = [values["goal_size"] + rng.below(2) / 2 for _ in range(values["goals"])]
    for index, size in enumerate(sizes):
        is_in_pocket = index < values["pockets"]
        footprint = POCKET_DEPTH + 2 * POCKET_RIM if is_in_pocket else size
        for attempt in range(5 * TRIES):
            reach = 2 * min(spread + attempt // 4, 30)
            point = x + rng.between(-reach, reach) / 2, z + rng.between(-reach, reach) / 2
            if layout.has_room(Rect.around(point, footprint, footprint), FOOD_GAP):
                break
        else:
            return None
        layout.ball("GoodGoalMulti", point, size)
        food.append(point)
        if is_in_pocket:
            _add_pocket(layout, point, rng.choice((NORTH, EAST, SOUTH, WEST)), values["gap"])
    here: Point = start
    while food:
        here = min(food, key=partial(distance, here))
        food.remove(here)
        layout.route.append(here)
    if not values["lava_at_start"]:
        layout.start(start, bearing(start, layout.route[0]) + rng.between(-40, 40))
    layout.allow(20 * len(sizes))  # to look for the next
    layout.scatter(HAZARDS, values["hazards"], values["gap"])
    return layout.task(mark_for_all(sizes), values["time_slack"])


def _add_pocket(layout: Layout, point: Point, opening: int, gap: float) -> None:
    """Put lava on three sides of a goal."""
    width = min(gap, POCKET_DEPTH)
    extent = (width, POCKET_DEPTH) if opening in (NORTH, SOUTH) else (POCKET_DEPTH, width)
    for rect in cup(point, *extent, opening, POCKET_RIM):
        layout.lava(rect)
    layout.allow(3 * TICKS_PER_TURN)  # to get round to the opening
    layout.allow_bends(1, gap)


FORAGE = Family(
    name="arena:forage",
    skill="foraging",
    summary="Collect every yellow goal in time, and touch no red goal or lava.",
    schedule={
        "goals": ([1, 2], 4, 4, 4, 4, 5, 6, 6, 7, 8),
        "goal_size": (3.0, 2.0, 2.0, 1.5, 1.5, 1.5, 1.0, 1.0, 1.0, 1.0),
        "spread": (9, 20, 22, 24, 26, 28, 30, 30, 30, 30),
        "hazards": (0, 2, 3, 4, 5, 6, 8, 10, 12, 14),
        "pockets": (0, 0, 0, 0, 1, 3, 5, 6, 7, 8),
        "gap": GAP,
        "lava_at_start": FROM_DIFFICULTY_2,
        "time_slack": TIME_SLACK,
    },
    build=build,
)
