"""Mazes: a random spanning tree of a grid, with walls and strips of lava between its cells."""

from collections.abc import Iterator, Mapping
from itertools import product
from typing import Any, TypeAlias

from tiltyard.core._family import Family, StableRandom
from tiltyard.core._task import Task
from tiltyard.worlds.arena._families.layout import (
    EAST,
    NORTH,
    TICKS_PER_TURN,
    TICKS_PER_UNIT,
    TIME_SLACK,
    WALL_THICKNESS,
    Layout,
    Point,
    Rect,
    bearing,
)
from tiltyard.worlds.arena._rules.constants import SIDE

Cell: TypeAlias = tuple[int, int]  # column, row
Edge: TypeAlias = tuple[Cell, Cell]  # between a cell and its neighbour to the east or north

# The probability of growing the tree from any cell, and not the newest. A long route has less.
BRANCHING, BRANCHES_PER_ROUTE = 0.25, 2.25


def build(values: Mapping[str, Any], rng: StableRandom) -> Task:
    layout, count = Layout(rng), values["cells_per_side"]
    pitch = SIDE / count
    corridor = min(values["corridor"], pitch - 2)
    play = int(corridor)  # of a grid line, in tenths
    xs, zs = (
        [0, *(round(pitch * i + rng.between(-play, play) / 10, 1) for i in range(1, count)), SIDE]
        for _ in "xz"
    )

    def centre(cell: Cell) -> Point:
        return (xs[cell[0]] + xs[cell[0] + 1]) / 2, (zs[cell[1]] + zs[cell[1] + 1]) / 2

    start = rng.below(count), rng.below(count)
    ways = _grow_tree(start, count, min(BRANCHING, BRANCHES_PER_ROUTE / values["route"]), rng)
    way = min(rng.shuffled([*ways.values()][1:]), key=lambda w: abs(len(w) - 1 - values["route"]))
    doors = {(min(way[-2:]), max(way[-2:])) for way in ways.values()}
    inner = [
        (cell, other)
        for cell in product(range(count), range(count))
        for other in ((cell[0] + 1, cell[1]), (cell[0], cell[1] + 1))
        if max(other) < count and (cell, other) not in doors
    ]
    lava: list[Edge] = []
    if values["lava_fraction"]:
        # The start has lava ahead and behind, for the reason that `start_between_lava` gives.
        east, north = (1, 0) if way[1][0] == start[0] else (0, 1)
        before, after = (start[0] - east, start[1] - north), (start[0] + east, start[1] + north)
        lava = [(before, start), (start, after)]
        heading = (EAST if east else NORTH) + rng.choice((0, 180)) + rng.between(-8, 8)
    else:
        heading = bearing(centre(start), centre(way[1])) + rng.between(-30, 30)
    others = rng.shuffled(edge for edge in inner if edge not in lava)
    if values["lava_at_fence"]:
        lava += [edge for edge in _rim(count) if edge not in lava]
    wall_count = round((1 - values["lava_fraction"]) * len(others))
    for rect in _strips(others[:wall_count], xs, zs, WALL_THICKNESS):
        layout.wall(rect)
    for rect in _strips(lava + others[wall_count:], xs, zs, pitch - corridor):
        layout.lava(rect)
    layout.start(centre(start), heading)
    layout.route += map(centre, way[1:])
    layout.ball("GoodGoal", centre(way[-1]), min(values["goal_size"], pitch // 2))
    layout.allow((len(ways) - len(way)) * (TICKS_PER_UNIT * pitch + TICKS_PER_TURN))  # to explore
    layout.allow_bends(len(way), corridor)
    return layout.task(0, values["time_slack"])


def _grow_tree(
    start: Cell, count: int, branching: float, rng: StableRandom
) -> dict[Cell, tuple[Cell, ...]]:
    """Return the way from `start` to each cell, by the growing tree algorithm. It has one exit."""
    ways: dict[Cell, tuple[Cell, ...]] = {start: (start,)}
    active = [start]
    while active:
        x, z = cell = rng.choice(active) if rng.random() < branching else active[-1]
        around = ((x + 1, z), (x - 1, z), (x, z + 1), (x, z - 1))
        free = [c for c in around if c not in ways and 0 <= c[0] < count and 0 <= c[1] < count]
        if not free or cell == start:
            active.remove(cell)
        if free:
            active.append(rng.choice(free))
            ways[active[-1]] = (*ways[cell], active[-1])
    return ways


def _rim(count: int) -> Iterator[Edge]:
    for along, outer in product(range(count), (-1, count - 1)):
        yield (outer, along), (outer + 1, along)
        yield (along, outer), (along, outer + 1)


def _strips(edges: list[Edge], xs: list[float], zs: list[float], width: float) -> Iterator[Rect]:
    """Cover edges with few rectangles. None overlap: one that runs north stops at a joint."""
    half = width / 2
    # Each edge by the grid point at its west or south end.
    eastward = [north for south, north in edges if south[0] == north[0]]
    northward = [east for west, east in edges if west[1] == east[1]]
    joints = {(column + end, row) for column, row in eastward for end in (0, 1)}
    for column, row in eastward:
        if (column - 1, row) not in eastward:
            end = column + 1
            while (end, row) in eastward:
                end += 1
            yield Rect(xs[column] - half, zs[row] - half, xs[end] + half, zs[row] + half)
    for column, row in northward:
        if (column, row - 1) not in northward or (column, row) in joints:
            end = row + 1
            while (column, end) in northward and (column, end) not in joints:
                end += 1
            low, high = (half if (column, at) in joints else -half for at in (row, end))
            yield Rect(xs[column] - half, zs[row] + low, xs[column] + half, zs[end] - high)


MAZE = Family(
    name="arena:maze",
    skill="navigation",
    summary="Find the goal in a maze of walls and lava.",
    schedule={
        "cells_per_side": (3, 4, 4, 4, 4, 5, 6, 6, 7, 7),
        "route": ([1, 2], 6, 7, 8, 9, 16, 21, 26, 29, 36),
        "lava_fraction": (0.0, 0.5, 0.5, 0.55, 0.55, 0.7, 0.75, 0.8, 0.8, 0.85),
        "lava_at_fence": (*(False,) * 5, *(True,) * 5),
        "corridor": (11.0, 7.5, 6.5, 5.5, 4.5, 2.4, 2.1, 1.9, 1.9, 1.8),
        "goal_size": (5.0, 2.0, 2.0, 2.0, 2.0, 1.5, 1.5, 1.5, 1.0, 1.0),
        "time_slack": TIME_SLACK,
    },
    build=build,
)
