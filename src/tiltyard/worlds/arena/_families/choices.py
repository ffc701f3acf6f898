"""Forced choices: from a low stage the agent drops into one of several lanes, for good."""

from collections.abc import Mapping
from typing import Any

from tiltyard.core._family import Family, StableRandom
from tiltyard.core._task import Task
from tiltyard.worlds.arena._families.layout import (
    BAFFLE_PITCH,
    FROM_DIFFICULTY_2,
    GAP,
    NORTH,
    TIME_SLACK,
    WALL_THICKNESS,
    Layout,
    Point,
    Rect,
    cup,
    mark_for_all,
)
from tiltyard.worlds.arena._rules.constants import SIDE

# Too high to climb back onto, yet low enough for rays to meet the goals.
STAGE_HEIGHT = 0.6
STAGE_DEPTH = 8
LEAST_DIVIDER = 1.4
SHOW_S, SHOW_HEIGHT = 2.0, 12  # the agent is held while things fall from this height


def _add_lanes(
    layout: Layout, rng: StableRandom, count: int, width: float, *, has_lava: bool
) -> list[Rect]:
    """Add the stage, with the agent on it, and what divides the lanes. Return those."""
    pitch = SIDE / count
    width = min(width, pitch - 2 * LEAST_DIVIDER) if has_lava else pitch - WALL_THICKNESS
    layout.platform(Rect(0, 0, SIDE, STAGE_DEPTH), STAGE_HEIGHT)
    play = int(10 * max(0, (pitch - width) / 2 - LEAST_DIVIDER)) if has_lava else 0
    wests = [
        pitch * (lane + 0.5) - width / 2 + rng.between(-play, play) / 10 for lane in range(count)
    ]
    lanes = [Rect(west, STAGE_DEPTH, west + width, SIDE) for west in wests]
    for west, east in zip([0, *(lane.east for lane in lanes)], [*wests, SIDE], strict=True):
        if has_lava:
            layout.lava(Rect(west, STAGE_DEPTH, east, SIDE))
        elif west > 0 and east < SIDE:
            layout.glass(Rect(west, STAGE_DEPTH, east, SIDE))
    layout.start((SIDE / 2 + rng.between(-4, 4) / 2, 2), NORTH, y=STAGE_HEIGHT)
    return lanes


def _middle(lane: Rect) -> float:
    return (lane.west + lane.east) / 2


def _baffles_length(values: Mapping[str, Any]) -> float:
    return float(values["baffles"] * (values["gap"] + BAFFLE_PITCH))


def build_permanence(values: Mapping[str, Any], rng: StableRandom) -> Task:
    layout, size, count = Layout(rng), values["goal_size"], values["hiding_places"]
    inside = max(size + 0.6, 2.6)
    outside = inside + 2 * WALL_THICKNESS
    has_lava = values["lava_between"]
    lanes = _add_lanes(layout, rng, count, outside + values["gap"] + 0.4, has_lava=has_lava)
    baited, is_covered = rng.choice(lanes), values["hiding"] == "screens fall"
    baffles_end = min(11 + _baffles_length(values), 28.5)
    for lane in lanes:
        side = rng.choice((-1, 1))  # on which the way leads past the screen
        edge = lane.west if side > 0 else lane.east
        place = (
            round(edge + side * (outside / 2 + 0.1), 1),
            rng.between(max(int(baffles_end) + 4, 28) if values["baffles"] else 22, 33),
        )
        stretch = lane._replace(south=11, north=baffles_end)
        way = layout.baffles(stretch, values["baffles"], values["gap"])
        walls = cup(place, inside, inside + 0.4, NORTH)
        for rect in walls if values["has_sides"] else walls[:1]:
            layout.wall(rect, y=SHOW_HEIGHT * is_covered)
        if lane is baited:
            layout.ball("GoodGoal", place, size, SHOW_HEIGHT * (not is_covered))
            x, behind = _middle(lane) + side * outside / 2, place[1] + inside / 2 + 2
            layout.route += [(x, STAGE_DEPTH - 2), *way, (x, behind), (place[0], behind), place]
    layout.allow_bends(2 * values["baffles"] + 2, values["gap"])
    layout.allow(40 + 2 * values["blackout"])
    return layout.task(0, values["time_slack"], frozen_s=SHOW_S, blackout=values["blackout"])


def build_numerosity(values: Mapping[str, Any], rng: StableRandom) -> Task:
    layout, size, most = Layout(rng), values["goal_size"], values["most_goals"]
    has_lava = values["lava_between"]
    lanes = _add_lanes(layout, rng, values["lanes"], values["lane_width"], has_lava=has_lava)
    rival = max(most - values["difference"], 0)
    counts = [most, rival, *(rng.between(rival // 2, rival) for _ in lanes[2:])]
    baffles_start = max(min(37 - _baffles_length(values), 26), 22.5)
    rows, first_z = max(most, 5), 13 if baffles_start == 26 else 11
    food_depth = baffles_start - 1 - first_z if values["baffles"] else 21
    pitch = food_depth / rows
    size = min(size, int(10 * pitch) / 10 - 0.2)
    for lane, count in zip(rng.shuffled(lanes), counts, strict=True):
        play = int(lane.east - lane.west - size - 1.5) if has_lava else 3
        food: list[Point] = [
            (round(_middle(lane) + rng.between(-play, play) / 2, 1), first_z + pitch * row)
            for row in sorted(rng.shuffled(range(rows))[:count])
        ]
        for point in food:
            layout.ball("GoodGoalMulti", point, size)
        stretch = lane._replace(south=baffles_start, north=37)
        way = layout.baffles(stretch, values["baffles"], values["gap"])
        # Every lane ends in the same green goal, or the episode would last until time ran out.
        end = round(_middle(lane), 1), SIDE - size / 2 - 0.6
        layout.ball("GoodGoal", end, size)
        if count == most:
            layout.route += [(_middle(lane), STAGE_DEPTH - 2), *food, *way, end]
    layout.allow_bends(2 * values["baffles"], values["gap"])
    layout.allow(60)  # to count
    return layout.task(mark_for_all([size] * (most + 1)), values["time_slack"])


PERMANENCE = Family(
    name="arena:permanence",
    skill="object permanence",
    summary="Watch which screen hides the goal, and choose its lane, even when the lights go out.",
    schedule={
        "hiding_places": (2, 2, 2, 3, 3, 3, 3, 4, 4, 4),
        "hiding": (["screens fall", "goal falls"],) * 10,
        "has_sides": FROM_DIFFICULTY_2,
        "baffles": (0, 0, 0, 0, 1, 3, 3, 4, 5, 6),
        "blackout": (0, 0, 0, 3, 5, 8, 11, 14, 17, 20),
        "goal_size": (3.0, 2.0, 2.0, 2.0, 2.0, 1.5, 1.5, 1.5, 1.5, 1.5),
        "gap": GAP,
        "lava_between": FROM_DIFFICULTY_2,
        "time_slack": TIME_SLACK,
    },
    build=build_permanence,
)

NUMEROSITY = Family(
    name="arena:numerosity",
    skill="numerosity",
    summary="Choose the lane with the most yellow goals, and collect them and then the green one.",
    schedule={
        "most_goals": ([1, 2], 3, 4, 4, 4, 5, 5, 6, 6, 7),
        "difference": (2, 2, [2, 3], 2, [1, 2], [1, 2], 1, 1, 1, 1),
        "lanes": (2, 2, 2, 2, 2, [2, 3], [2, 3], 3, 3, 3),
        "lane_width": (19.0, 10.0, 9.5, 9.0, 8.5, 8.0, 7.5, 7.0, 6.5, 6.0),
        "baffles": (0, 0, 0, 0, 1, 3, 3, 4, 4, 5),
        "gap": GAP,
        "goal_size": (3.5, 1.5, 1.5, 1.5, 1.5, 1.5, 1.2, 1.2, 1.2, 1.2),
        "lava_between": FROM_DIFFICULTY_2,
        "time_slack": TIME_SLACK,
    },
    build=build_numerosity,
)
