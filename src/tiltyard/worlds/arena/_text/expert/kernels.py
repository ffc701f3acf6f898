"""Lines of sight and routes of straight legs, over a grid of heights. Costs are in ticks."""

import math

from tiltyard.core._kernels import inner_kernel, kernel, record, small_kernel
from tiltyard.worlds.arena._rules.constants import SIDE
from tiltyard.worlds.arena._rules.records import NONE, Record, Table

CELL_SIZE = 0.25
# `lowest` is the least height that has been in sight.
# A leg pays `danger` and `crowding` in each cell, but no `crowding` while it drops off an edge.
CELL = record(real="ground slope lowest danger crowding")
# A route's legs pass only through a node that `is_waypoint`.
NODE = record(real="x z cost east north", whole="parent", flag="is_waypoint is_done has_dropped")

KERB = 0.25  # the highest step that counts as level ground
TICKS_PER_UNIT, TICKS_PER_LEG, TICKS_PER_RADIAN = 2.2, 35.0, 28.6
DROP_TICKS = 600.0  # since there may be no way back
LANDING = 1.5  # how far a leg must go on after a drop
STOP_CELLS = 4  # a leg's last cell counts as so many more, since a stop is inexact
RAY_SPACING = 0.006  # in radians, as bearings are


@kernel
def mark_sight(
    opaque: Table, lowest: Table, x: float, y: float, z: float, first: float, last: float
) -> None:
    """Lower each cell of `lowest` to what an eye sees over `opaque`, between two bearings."""
    for ray in range(1 + int((last - first) / RAY_SPACING)):
        east, north = math.sin(first + ray * RAY_SPACING), math.cos(first + ray * RAY_SPACING)
        horizon, way = -10.0, 0.2
        while 0 <= x + east * way <= SIDE and 0 <= z + north * way <= SIDE and horizon < 5:
            column, row = _index(x + east * way), _index(z + north * way)
            lowest[column, row] = min(lowest[column, row], y + horizon * way)
            horizon = max(horizon, (opaque[column, row] - y) / way)
            way += 0.8 * CELL_SIZE


@kernel
def find_routes(cells: Table, nodes: Table, may_drop: bool) -> None:
    """Run Dijkstra's algorithm from node 0, which faces `east` and `north`, on clear legs."""
    for node in nodes:
        node.cost, node.parent, node.is_done, node.has_dropped = math.inf, NONE, False, False
    nodes[0].cost, nearest = 0.0, 0
    while nearest != NONE:
        start, parent, nearest = nodes[nearest], nearest, NONE
        start.is_done = True
        for index, node in enumerate(nodes):
            if node.is_done:
                continue
            _relax(cells, start, node, parent, may_drop)
            least = math.inf if nearest == NONE else nodes[nearest].cost
            if node.is_waypoint and node.cost < least:
                nearest = index


@inner_kernel
def _relax(cells: Table, start: Record, end: Record, parent: int, may_drop: bool) -> None:
    length = math.sqrt((end.x - start.x) ** 2 + (end.z - start.z) ** 2)
    if length < 0.4 or start.cost + TICKS_PER_LEG + TICKS_PER_UNIT * length >= end.cost:
        return
    east, north = (end.x - start.x) / length, (end.z - start.z) / length
    turn = math.acos(min(max(east * start.east + north * start.north, -1.0), 1.0))
    cost = start.cost + TICKS_PER_LEG + TICKS_PER_UNIT * length + TICKS_PER_RADIAN * turn
    before, dropped_at = cells[_index(start.x), _index(start.z)], -math.inf
    steps = 1 + int(length / CELL_SIZE)
    for step in range(1, steps + 1):
        way = length * step / steps
        cell = cells[_index(start.x + east * way), _index(start.z + north * way)]
        level = KERB + 1.5 * CELL_SIZE * max(cell.slope, before.slope)
        rise, before = cell.ground - before.ground, cell
        if rise > level or (rise < -level and not may_drop):
            return
        if rise < -level:
            cost, dropped_at = cost + DROP_TICKS, way
        toll = cell.danger + (cell.crowding if way > dropped_at + 1 else 0.0)
        # The agent may already stand where no route should lead.
        cost += min(toll, DROP_TICKS) if parent == 0 and step <= 2 else toll
        if cost >= end.cost:
            return
    cost += STOP_CELLS * before.danger
    if length >= dropped_at + LANDING and cost < end.cost:
        end.cost, end.parent, end.east, end.north = cost, parent, east, north
        end.has_dropped = start.has_dropped or dropped_at >= 0


@small_kernel
def _index(coordinate: float) -> int:
    return int(coordinate / CELL_SIZE + 0.5)
