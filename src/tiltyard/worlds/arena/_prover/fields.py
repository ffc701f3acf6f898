"""Distance fields over a terrain, by Dijkstra's algorithm: how far a target is, and which way."""

import math
from typing import NamedTuple

import numpy as np

from tiltyard.core._kernels import inner_kernel, kernel, small_kernel
from tiltyard.worlds.arena._prover import terrain as grid
from tiltyard.worlds.arena._prover.terrain import CELL, CELLS, Terrain, centre_at
from tiltyard.worlds.arena._rules.constants import AGENT_RADIUS
from tiltyard.worlds.arena._rules.geometry import is_within, sweep
from tiltyard.worlds.arena._rules.records import NONE, Table, Tables
from tiltyard.worlds.arena._rules.stepping import tables_at
from tiltyard.worlds.arena._rules.vectors import Vec, length, minus, scaled

FIELD_ROW = np.dtype([("distance", "f4"), ("toward", "i4")])
NO_WAY = 1000.0  # a field goes on past this, toward the nearest miss
UNREACHED = 1e6
MISS_COST = 10.0  # per unit by which a spot falls short of a target

BUCKETS = 4096  # they span more than any move or start costs
ENTRY = np.dtype([("distance", "f4"), ("spot", "i4"), ("next", "i4")])


class BucketQueue(NamedTuple):
    """Dial's priority queue. No move costs less than CELL, so a bucket that wide needs no order."""

    heads: Table  # of a circle of linked lists
    entries: Table

    @classmethod
    def empty(cls) -> "BucketQueue":
        return cls(np.full(BUCKETS, NONE), np.empty(grid.MAX_MOVES + grid.SPOT_COUNT, ENTRY))


@kernel
def touch(batch: Tables, terrain: Terrain, balls: Table, leeway: float, field: Table) -> None:
    """Start a field from the spots that touch any of `balls`: rows of x, y, z, radius and cost.

    Spots that miss by up to `leeway` start at NO_WAY and more.
    """
    sim = tables_at(batch, 0)
    for number in range(len(balls)):
        ball, reach = _centre(balls, number), balls[number, 3] + AGENT_RADIUS
        for column in grid.cell_range(ball.x - reach - leeway, ball.x + reach + leeway):
            for row in grid.cell_range(ball.z - reach - leeway, ball.z + reach + leeway):
                for index in grid.spots_of(terrain, column * CELLS + row):
                    if terrain.spots[index].cost_factor:
                        gap = _gap(sim, centre_at(terrain.spots, index), ball, reach)
                        cost = balls[number, 4] + (NO_WAY + MISS_COST * gap if gap else 0.0)
                        if gap <= leeway and cost < field[index].distance:
                            field[index].distance = cost


@kernel
def approach(batch: Tables, terrain: Terrain, field: Table, balls: Table, distances: Table) -> None:
    """For each of `balls`, find the least value of a field among the spots that touch it."""
    sim = tables_at(batch, 0)
    for number in range(len(balls)):
        ball, reach = _centre(balls, number), balls[number, 3] + AGENT_RADIUS
        distances[number] = UNREACHED
        for column in grid.cell_range(ball.x - reach, ball.x + reach):
            for row in grid.cell_range(ball.z - reach, ball.z + reach):
                for index in grid.spots_of(terrain, column * CELLS + row):
                    is_nearer = field[index].distance < distances[number]
                    if is_nearer and _gap(sim, centre_at(terrain.spots, index), ball, reach) == 0:
                        distances[number] = field[index].distance


@small_kernel
def _centre(balls: Table, number: int) -> Vec:
    return Vec(balls[number, 0], balls[number, 1], balls[number, 2])


@inner_kernel
def _gap(sim: Tables, agent: Vec, ball: Vec, reach: float) -> float:
    """Return how far the agent is from touching a ball. Through a wall, it is a little off."""
    offset = minus(ball, agent)
    distance = length(offset)
    if distance > reach:
        return distance - reach
    for part in sim.parts[: sim.rules[0].solid_count]:
        is_near = part.body == NONE and distance > 0 and is_within(part, agent, distance)
        if is_near and sweep(part, agent, scaled(offset, 1 / distance), 0.0, distance) < distance:
            return 0.5
    return 0.0


@kernel
def run_dijkstra(
    terrain: Terrain, field: Table, queue: BucketQueue, target: int, is_outward: bool
) -> None:
    """Finish a field by Dijkstra's method: distances from its start, or else to it.

    Ways to a target pass through no other hazard. Ways outward may end at any.
    """
    pushed = popped = bucket = 0
    for index in range(len(field)):
        if field[index].distance < UNREACHED:
            pushed = _push(queue, pushed, field[index].distance, index)
    while popped < pushed:
        while queue.heads[bucket] == NONE:
            bucket = (bucket + 1) % BUCKETS
        entry = queue.entries[queue.heads[bucket]]
        queue.heads[bucket] = entry.next
        popped += 1
        distance, index = entry.distance, entry.spot
        spot = terrain.spots[index]
        if distance > field[index].distance or (spot.hazard != NONE and spot.hazard != target):
            continue
        number = spot.first_out if is_outward else spot.first_in
        while number != NONE:
            move = terrain.moves[number]
            other = move.end if is_outward else move.start
            if distance + move.cost < field[other].distance - 1e-3:
                field[other].distance, field[other].toward = distance + move.cost, index
                pushed = _push(queue, pushed, field[other].distance, other)
            number = move.next_out if is_outward else move.next_in


@small_kernel
def _push(queue: BucketQueue, pushed: int, distance: float, spot: int) -> int:
    if pushed == len(queue.entries):
        return pushed
    entry, bucket = queue.entries[pushed], int(distance / CELL) % BUCKETS
    entry.distance, entry.spot, entry.next = distance, spot, queue.heads[bucket]
    queue.heads[bucket] = pushed
    return pushed + 1


@inner_kernel
def locate(terrain: Terrain, field: Table, agent: Vec) -> tuple[float, int]:
    """Return the field's value under the agent, and the spot that gives it, or NONE."""
    best, best_index = UNREACHED, NONE
    first_column, first_row = int(agent.x / CELL - 0.5), int(agent.z / CELL - 0.5)
    for corner in range(4):
        column = min(first_column + corner // 2, CELLS - 1)
        row = min(first_row + corner % 2, CELLS - 1)
        cell, ground = column * CELLS + row, NONE
        for index in grid.spots_of(terrain, cell):
            spot = terrain.spots[index]
            is_below = spot.height < agent.y - 0.2 + CELL * (abs(spot.slope_x) + abs(spot.slope_z))
            if is_below and (ground == NONE or spot.height > terrain.spots[ground].height):
                ground = index
        if ground != NONE:
            east, north = (column + 0.5) * CELL - agent.x, (row + 0.5) * CELL - agent.z
            aside = math.sqrt(east**2 + north**2)
            if field[ground].distance + aside < best:
                best, best_index = field[ground].distance + aside, ground
    return best, best_index
