"""The expert's map: the ground that the known boxes make, what it has seen of it, and routes."""

import math
from collections.abc import Iterator, Sequence
from itertools import product
from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from tiltyard.worlds.arena._rules.constants import AGENT_RADIUS, SIDE
from tiltyard.worlds.arena._rules.records import Table
from tiltyard.worlds.arena._text.driving import Point, direction
from tiltyard.worlds.arena._text.expert.kernels import (
    CELL,
    CELL_SIZE,
    KERB,
    LANDING,
    NODE,
    find_routes,
    mark_sight,
)
from tiltyard.worlds.arena._text.expert.reading import FLAT_TOP, Box, Goal, Reading

Grid: TypeAlias = NDArray[np.float64]
Window: TypeAlias = tuple[slice, slice]

LINES = np.arange(0, SIDE + CELL_SIZE / 2, CELL_SIZE)
ZONES = ("lava", "hot zone", "blue zone")
HEADROOM = 0.95
ROUNDING = 0.07  # by which boxes that touch may be told apart
BERTHS = (0.75, 1.2)  # of waypoints from corners
MARGIN = 1.1  # within which a hazard or a wall adds to a route's cost
EDGE_TICKS = (20.0, 6.0, 1.0)  # for a cell that lies 1, 2 and 3 cells from a drop
HEAT_TICKS, UNSEEN_TICKS = 6.0, 0.2
MOST_WAYPOINTS = 400


class Route(NamedTuple):
    cost: float
    points: list[Point]  # after the start
    has_drop: bool


def cell_of(point: Point) -> tuple[int, int]:
    column, row = (int(min(max(each, 0), SIDE) / CELL_SIZE + 0.5) for each in point)
    return column, row


class Terrain:
    def __init__(self) -> None:
        self._cells = np.zeros((len(LINES), len(LINES)), CELL)
        self.ground: Grid = self._cells["ground"]
        self.lowest: Grid = self._cells["lowest"]
        self.lowest[:] = math.inf
        self._boxes: Sequence[Box] | None = None
        self._waypoints: list[Point] = []
        self._danger = np.zeros(self.ground.shape)  # of the boxes alone
        self._wall_gap = np.zeros(self.ground.shape)
        self._opaque = np.zeros(self.ground.shape)  # the height that sight cannot pass

    def lay_out(self, boxes: Sequence[Box]) -> None:
        if boxes == self._boxes:
            return
        self._boxes, cells = boxes, self._cells
        pieces = sorted((p for box in boxes for p in _pieces(box)), key=lambda box: box.base)
        shapes = [(box, *_rasterise(box)) for box in pieces]
        cells["ground"] = cells["slope"] = self._opaque[:] = 0
        for box, window, gap, top in shapes:
            if box.name not in ZONES:
                part = cells[window]
                is_on = (gap <= ROUNDING) & (box.base < part["ground"] + HEADROOM)
                is_on &= top > part["ground"]
                part["ground"][is_on], part["slope"][is_on] = top[is_on], _slope(box)
                if not box.name.startswith("glass"):
                    self._opaque[window][is_on] = top[is_on]
        to_fence = np.minimum(LINES, SIDE - LINES)
        self._wall_gap, self._danger = np.minimum.outer(to_fence, to_fence), self._edge_ticks()
        for shape in shapes:
            self._add_obstacle(*shape)
        cells["crowding"] = _toll(self._wall_gap + 0.1) / 8
        points = dict.fromkeys(_rounded(point) for box in pieces for point in _waypoints(box))
        self._waypoints = list(points)

    def sight(self, eye: Reading, first: float, last: float, goals: Sequence[Goal] = ()) -> Grid:
        """Return the least height in sight at each cell, between two headings and past `goals`."""
        lowest, (x, z) = np.full(self.ground.shape, math.inf), eye.place
        y, opaque = eye.base + AGENT_RADIUS, self._opaque.copy()
        for goal in goals:
            window, gap = _around(goal.place, goal.size / 2)
            hidden = (goal.base + goal.size) * (gap < goal.size / 2 - 0.1)
            opaque[window] = np.maximum(opaque[window], hidden)
        mark_sight(opaque, lowest, x, y, z, math.radians(first), math.radians(last))
        return lowest

    def is_in_lava(self, point: Point) -> bool:
        return math.isinf(self._danger[cell_of(point)])

    def routes(
        self,
        start: Point,
        heading: float,
        ends: Sequence[Point],
        hazards: Sequence[Goal],
        *,
        may_drop: bool = True,
    ) -> list[Route | None]:
        """Return the best route to each end, if it has one. What is unseen is taken to be clear."""
        danger, waypoints = self._cells["danger"], list(self._waypoints)
        danger[:] = self._danger + UNSEEN_TICKS * ~self._is_seen()
        for goal in hazards:
            reach = math.sqrt(goal.size)  # at which a ball on the same ground is touched
            window, gap = _around(goal.place, reach + MARGIN)
            is_level = abs(self.ground[window] - goal.base) < goal.size
            danger[window] += np.where(is_level, _toll(gap - reach + 0.25), 0)
            waypoints += ring(goal.place, reach + 1, 6)
        waypoints = [point for point in waypoints if self._can_stand(point)]
        waypoints = sorted(waypoints, key=lambda point: math.dist(point, start))[:MOST_WAYPOINTS]
        nodes = np.zeros(1 + len(waypoints) + len(ends), NODE)
        nodes["x"], nodes["z"] = np.clip([start, *waypoints, *ends], 0, SIDE).T
        nodes["is_waypoint"][: 1 + len(waypoints)] = True
        nodes["east"], nodes["north"] = direction(heading)
        find_routes(self._cells, nodes, may_drop)
        return list(_trace_routes(nodes, len(ends)))

    def seen_length(self, start: Point, end: Point) -> float:
        """Return how far along a leg the agent can go and stop, on ground that it has seen."""
        length = math.dist(start, end)
        ways = np.linspace(0, length, 2 + int(length / CELL_SIZE))
        (east, north), is_seen = np.subtract(end, start) / length, self._is_seen()

        def cells(aside: float) -> tuple[NDArray[np.int64], ...]:
            places = start[0] + east * ways + north * aside, start[1] + north * ways - east * aside
            return tuple((np.clip(each, 0, SIDE) / CELL_SIZE + 0.5).astype(int) for each in places)

        is_known = (is_seen[cells(-0.4)] & is_seen[cells(0.4)]) | (ways < 1)
        if is_known.all():
            return length
        safe = float(ways[np.argmin(is_known)]) - 0.7
        for edge in ways[:-1][np.diff(self.ground[cells(0)]) < -KERB - CELL_SIZE][::-1]:
            if edge - 0.8 < safe < edge + LANDING + 0.3:
                safe = float(edge) - 0.8
        return safe

    def unexplored(self, height: float, lowest: Grid) -> NDArray[np.bool_]:
        """Return the cells, clear of lava, on which a thing of this height may be hidden."""
        return (lowest > self.ground + height) & np.isfinite(self._danger) & (self._wall_gap > 0.4)

    def near(self, points: Sequence[Point], radius: float) -> NDArray[np.bool_]:
        cells = np.zeros(self.ground.shape, np.bool_)
        for point in points:
            window, gap = _around(point, radius)
            cells[window] |= gap < radius
        return cells

    def _is_seen(self) -> NDArray[np.bool_]:
        """Lava is too wide to hide at a wall's foot, and is not expected on a platform."""
        return (self.lowest <= FLAT_TOP) | (self.ground > FLAT_TOP) | (self._wall_gap < 0.5)

    def _can_stand(self, point: Point) -> bool:
        cell = self._cells[cell_of(point)]
        return bool(cell["danger"] + cell["crowding"] < 50)

    def _edge_ticks(self) -> Grid:
        ticks, lowest = np.zeros(self.ground.shape), np.array(self.ground)
        for cells, toll in enumerate(EDGE_TICKS, 1):
            padded = np.pad(lowest, 1, "edge")
            rows = np.minimum(np.minimum(padded[:-2], padded[2:]), padded[1:-1])
            lowest = np.minimum(np.minimum(rows[:, :-2], rows[:, 2:]), rows[:, 1:-1])
            level = KERB + 0.1 + 1.5 * cells * CELL_SIZE * self._cells["slope"]
            ticks += toll * (self.ground - lowest > level)
        return ticks

    def _add_obstacle(self, box: Box, window: Window, gap: Grid, top: Grid) -> None:
        ground = self.ground[window]
        is_low_enough = box.base < ground + HEADROOM
        if box.name == "lava":
            toll = _toll(gap - 0.15 * (box.end_top > FLAT_TOP))
            self._danger[window] += np.where(is_low_enough & (ground < top + 0.05), toll, 0)
        elif box.name == "hot zone":
            self._danger[window] += HEAT_TICKS * ((gap < AGENT_RADIUS) & (ground < top))
        elif box.name not in ZONES:
            slope = np.maximum(self._cells["slope"][window], _slope(box))
            is_wall = is_low_enough & (top - ground - slope * gap > KERB)
            self._wall_gap[window] = np.minimum(
                self._wall_gap[window], np.where(is_wall, gap, SIDE)
            )


def ring(centre: Point, radius: float, count: int) -> list[Point]:
    spokes = (direction(360 * number / count) for number in range(count))
    return [_rounded((centre[0] + radius * x, centre[1] + radius * z)) for x, z in spokes]


def _rounded(point: Point) -> Point:
    return round(point[0], 1), round(point[1], 1)


def _toll(gap: Grid) -> Grid:
    return np.where(gap < 0.4, math.inf, 200 * np.maximum(MARGIN - gap, 0) ** 3)


def _slope(box: Box) -> float:
    return (box.end_top - box.start_top) / max(box.length, 0.1)


def _pieces(box: Box) -> list[Box]:
    """Return the box itself or, for a tunnel, its two sides."""
    if not box.name.endswith("tunnel"):
        return [box]
    half, sides = box.length / 2, (-0.42 * box.width, 0.42 * box.width)
    return [
        box._replace(start=box.at(-half, side), end=box.at(half, side), width=0.16 * box.width)
        for side in sides
    ]


def _rasterise(box: Box, margin: float = MARGIN + 0.2) -> tuple[Window, Grid, Grid]:
    """Return the cells about a box, their distances to it, and its top where it is nearest."""
    (x, z), (east, north), half = box.centre, box.axis, box.length / 2
    half_width = max(box.width / 2, 0.08)  # or a thin wall could fall between cells
    reach_x = half * abs(east) + half_width * abs(north) + margin
    reach_z = half * abs(north) + half_width * abs(east) + margin
    low, high = cell_of((x - reach_x, z - reach_z)), cell_of((x + reach_x, z + reach_z))
    window = slice(low[0], high[0] + 1), slice(low[1], high[1] + 1)
    to_x, to_z = LINES[window[0], None] - x, LINES[window[1]] - z
    ahead, right = to_x * east + to_z * north, to_x * north - to_z * east
    beyond, beside = abs(ahead) - max(half, 0.08), abs(right) - half_width
    gap = np.sqrt(np.maximum(beyond, 0) ** 2 + np.maximum(beside, 0) ** 2)
    return window, gap, box.start_top + _slope(box) * np.clip(ahead + half, 0, 2 * half)


def _around(centre: Point, radius: float) -> tuple[Window, Grid]:
    return _rasterise(Box("", centre, centre, 0, 0, 0, 0), radius)[:2]


def _waypoints(box: Box) -> Iterator[Point]:
    """Yield points off its corners and, if the agent might stand on it, along its middle."""
    half, half_width = box.length / 2, box.width / 2
    for berth, ahead, right in product(BERTHS, (-1, 1), (-1, 1)):
        yield box.at(ahead * (half + berth), right * (half_width + berth))
    if box.name.endswith("ramp"):
        yield from (box.at(ahead, 0) for ahead in (-half - 1, half + 0.8))
    elif box.name not in ZONES and min(half, half_width) > 0.3:
        yield box.centre
        inset = min(half, half_width, 1.2)
        for ahead, right in product((-1, 1), (-1, 1)):
            yield box.at(ahead * (half - inset), right * (half_width - inset))


def _trace_routes(nodes: Table, count: int) -> Iterator[Route | None]:
    points = list(zip(nodes["x"].tolist(), nodes["z"].tolist(), strict=True))
    parents, costs, drops = (nodes[name].tolist() for name in ("parent", "cost", "has_dropped"))
    for end in range(len(nodes) - count, len(nodes)):
        way, node = [], end
        while node > 0:
            way.append(points[node])
            node = parents[node]
        yield Route(costs[end], way[::-1], drops[end]) if math.isfinite(costs[end]) else None
