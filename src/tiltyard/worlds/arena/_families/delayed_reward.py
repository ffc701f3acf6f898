"""Delayed reward: small goals are at hand, while a large one rolls slowly down from on high."""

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
    WEST,
    Layout,
    Rect,
    bearing,
    mark_for_all,
)
from tiltyard.worlds.arena._rules.constants import GRAVITY, SIDE, TICK_S

LARGE_GOAL = 3.5  # so that the pass mark is above any small goal
TRACK_HEIGHT, TRACK_WIDTH = 1.5, 3
LONGEST_ROLL, STEEPEST = 24, 0.25
LANDING_S = 1.5
LEAST_BAY_DISTANCE = 23  # which leaves room for the way in


def build(values: Mapping[str, Any], rng: StableRandom) -> Task | None:
    layout, delay_s = Layout(rng), values["delay_s"]
    away = max(values["distance"], LEAST_BAY_DISTANCE * values["has_lava"])
    # The track runs east, and the goal drops off its end and comes to rest against the fence.
    end, z = SIDE - rng.between(9, 11), away + rng.between(4, 8)
    roll = min(rng.between(12, LONGEST_ROLL), int(STEEPEST * GRAVITY * delay_s**2 / 2))
    slope = 2 * roll / (GRAVITY * delay_s**2)
    track = Rect(end - roll - 1, z - TRACK_WIDTH / 2, end, z + TRACK_WIDTH / 2)
    rise = round(slope * (roll + 1), 2)
    layout.platform(track, TRACK_HEIGHT)
    layout.ramp(track, rise, WEST, y=TRACK_HEIGHT)
    layout.ball("GoodGoal", (end - roll, z), LARGE_GOAL, TRACK_HEIGHT + rise)
    rest = SIDE - LARGE_GOAL / 2, z
    layout.reserve(Rect(end, track.south, SIDE, track.north))
    if values["has_lava"]:
        start = rng.between(7, 18), 5.5
        layout.start_between_lava(start, rng.choice((NORTH, EAST)), values["gap"])
        _add_bay(layout, track, values["baffles"], values["gap"])
    else:
        start = rng.between(22, 34), z - away
        layout.start(start, bearing(start, rest) + rng.between(-30, 30))
    layout.route.append(rest)
    if not layout.scatter(("GoodGoal",), values["small_goals"], values["gap"]):
        return None
    wait_ticks = (1.1 * delay_s + LANDING_S) / TICK_S
    return layout.task(mark_for_all([LARGE_GOAL]), values["time_slack"], wait_ticks=wait_ticks)


def _add_bay(layout: Layout, track: Rect, baffles: int, gap: float) -> None:
    """Enclose with lava where the goal lands, but for a winding way in from the south."""
    west, north = track.east - 1.4, track.north + 2
    way = Rect(
        track.east, max(track.south - 3 - baffles * (gap + 1.8), 6), SIDE - 1.4, track.south - 2
    )
    layout.lava(Rect(west, north, SIDE, north + 1.4))
    layout.lava(Rect(west, track.north, track.east, north))
    layout.lava(Rect(west, way.south, track.east, track.south))
    layout.lava(Rect(way.east, way.south, SIDE, way.north))
    gaps = layout.baffles(way, baffles, gap)
    layout.route += [(way.west + 2, way.south - 2), *gaps]
    layout.allow_bends(2 * baffles, gap)


DELAYED_REWARD = Family(
    name="arena:delayed-reward",
    skill="delayed gratification",
    summary="Leave the small green goals alone, and wait for the large one to roll down.",
    schedule={
        "delay_s": (2.0, 3.0, 3.5, 4.0, 5.0, 6.0, 7.0, 8.0, 9.0, 10.0),
        "small_goals": (1, 4, 4, 5, 6, 7, 8, 10, 12, 14),
        "distance": (10, 23, 23, 24, 24, 25, 25, 26, 26, 27),
        "baffles": (0, 1, 1, 1, 1, 3, 3, 4, 5, 6),
        "gap": GAP,
        "has_lava": FROM_DIFFICULTY_2,
        "time_slack": TIME_SLACK,
    },
    build=build,
    needs=("ramps",),
)
