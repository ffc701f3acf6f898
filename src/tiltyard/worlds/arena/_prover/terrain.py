"""A layered grid of the places where the agent can stand, and the moves between them.

It guides the search and proves nothing: it may miss ways that exist and show some that do not.
"""

import math
from typing import NamedTuple

import numpy as np

from tiltyard.core._kernels import inner_kernel, kernel, small_kernel
from tiltyard.worlds.arena._rules import constants as const
from tiltyard.worlds.arena._rules.constants import AGENT, AGENT_RADIUS, GRAVITY, SIDE
from tiltyard.worlds.arena._rules.geometry import distance_to, is_within
from tiltyard.worlds.arena._rules.records import NONE, Record, Table, Tables
from tiltyard.worlds.arena._rules.stepping import tables_at
from tiltyard.worlds.arena._rules.vectors import Vec, clamp, length, minus, position, turned

CELL = 0.5
CELLS = int(SIDE / CELL)
LAYERS = 4
SPOT_COUNT = CELLS * CELLS * LAYERS
MAX_MOVES = 24 * CELLS * CELLS

CLEARANCE = 0.32  # less than the agent needs, lest the grid miss a narrow door
KERB, FAST_KERB = 0.17, 0.3  # steps that can be climbed slowly, and at speed
LEAP_SPEED, LEAP_CELLS, DROP_CELLS = 16.0, 17, 2

# `cost_factor` is the cost per unit of length, and zero where the agent cannot stand. `hazard` is a
# goal that must not be touched in passing. The last two start the lists of the spot's moves.
SPOT = np.dtype(
    [(name, "f4") for name in ("height", "slope_x", "slope_z", "cost_factor")]
    + [(name, "i4") for name in ("hazard", "first_out", "first_in")]
)
MOVE = np.dtype([("cost", "f4")] + [(n, "i4") for n in ("start", "end", "next_out", "next_in")])


class Terrain(NamedTuple):
    spots: Table  # LAYERS for each cell
    layer_counts: Table  # of each cell
    moves: Table


@small_kernel
def centre_at(spots: Table, index: int) -> Vec:
    """Return where the agent's centre is when it stands on a spot."""
    spot = spots[index]
    column, row = divmod(index // LAYERS, CELLS)
    lift = AGENT_RADIUS * math.sqrt(1 + spot.slope_x**2 + spot.slope_z**2)
    return Vec((column + 0.5) * CELL, spot.height + lift, (row + 0.5) * CELL)


@small_kernel
def spots_of(terrain: Terrain, cell: int) -> range:
    return range(cell * LAYERS, cell * LAYERS + terrain.layer_counts[cell])


@small_kernel
def cell_range(low: float, high: float) -> range:
    return range(int(clamp(low / CELL, 0.0, CELLS)), int(clamp(high / CELL + 1, 0.0, CELLS)))


@kernel
def build_terrain(
    batch: Tables, terrain: Terrain, hazards: Table, squeeze: float, can_push: bool, can_leap: bool
) -> None:
    """Fill in a terrain for slot 0. Gaps narrower than the agent cost `squeeze` times more."""
    sim = tables_at(batch, 0)
    rules = sim.rules[0]
    for cell in range(CELLS * CELLS):
        terrain.layer_counts[cell] = 0
        _add_spot(terrain, cell, Vec(0.0, 0.0, 0.0), 1.0)
    for part in sim.parts[: rules.solid_count]:
        if part.is_present and not (can_push and part.body != NONE):
            _add_top(terrain, part)
    for part in sim.parts[: rules.part_count]:
        if part.is_present:
            is_pushable = can_push and part.body != NONE
            _charge_near(terrain, part, sim.things[part.thing].role, squeeze, is_pushable)
    for index in range(AGENT + 1, rules.ball_end):
        if hazards[index]:
            _mark_hazard(terrain, sim.bodies[index], index)
    count, farthest = 0, LEAP_CELLS if can_leap else DROP_CELLS
    for cell in range(CELLS * CELLS):
        for start in spots_of(terrain, cell):
            for direction in range(9 if terrain.spots[start].cost_factor else 0):
                if direction != 4:
                    east, north = direction // 3 - 1, direction % 3 - 1
                    count = _link(sim, terrain, count, start, east, north, farthest)


@inner_kernel
def _add_spot(terrain: Terrain, cell: int, surface: Vec, cost_factor: float) -> None:
    """Add a surface, given as (slope in x, height, slope in z). Of close ones keep the higher."""
    column, row = divmod(cell, CELLS)
    count = terrain.layer_counts[cell]
    layer = 0
    while layer < count and abs(terrain.spots[cell * LAYERS + layer].height - surface.y) > KERB:
        layer += 1
    if layer == LAYERS:
        return
    spot = terrain.spots[cell * LAYERS + layer]
    if layer < count:
        cost_factor = min(cost_factor, spot.cost_factor)
        if spot.height > surface.y:
            spot.cost_factor = cost_factor
            return
    is_by_fence = min(column, row) == 0 or max(column, row) == CELLS - 1
    spot.slope_x, spot.height, spot.slope_z = surface
    spot.cost_factor = 0.0 if is_by_fence else cost_factor
    spot.hazard = spot.first_out = spot.first_in = NONE
    terrain.layer_counts[cell] = max(count, layer + 1)


@inner_kernel
def _add_top(terrain: Terrain, part: Record) -> None:
    if abs(part.roll_cos) < 0.6:
        return
    across = part.roll_sin / part.roll_cos
    forward = -part.half_y / part.half_z if part.is_wedge else 0.0
    middle = part.y + (0.0 if part.is_wedge else part.half_y / abs(part.roll_cos))
    slope = turned(Vec(across, 0.0, forward), part.cos, part.sin)
    half_x = part.half_x * abs(part.roll_cos)
    for column in cell_range(part.min_x - CLEARANCE, part.max_x + CLEARANCE):
        for row in cell_range(part.min_z - CLEARANCE, part.max_z + CLEARANCE):
            offset = Vec((column + 0.5) * CELL - part.x, 0.0, (row + 0.5) * CELL - part.z)
            local = turned(offset, part.cos, -part.sin)
            x, z = clamp(local.x, -half_x, half_x), clamp(local.z, -part.half_z, part.half_z)
            overhang = length(Vec(local.x - x, 0.0, local.z - z))
            if overhang <= CLEARANCE:
                surface = Vec(slope.x, middle + across * x + forward * z, slope.z)
                _add_spot(terrain, column * CELLS + row, surface, 1.0 + 8 * overhang)


@inner_kernel
def _charge_near(
    terrain: Terrain, part: Record, role: int, squeeze: float, is_pushable: bool
) -> None:
    for column in cell_range(part.min_x - 1, part.max_x + 1):
        for row in cell_range(part.min_z - 1, part.max_z + 1):
            for index in spots_of(terrain, column * CELLS + row):
                spot = terrain.spots[index]
                if spot.cost_factor == 0:
                    continue
                distance, away = distance_to(part, centre_at(terrain.spots, index))
                is_beside = away.y < 0.7 or distance < 0.4
                cost_factor = 1.0
                if role == const.HOT_ZONE or is_pushable:
                    cost_factor = (3.0 if is_pushable else 8.0) if distance < AGENT_RADIUS else 1.0
                elif role == const.DEATH_ZONE:
                    cost_factor = 0.0 if distance < AGENT_RADIUS else 2.0 if is_beside else 1.0
                elif role > const.HOT_ZONE or not is_beside:
                    continue
                elif distance < AGENT_RADIUS:
                    cost_factor = 0.0 if distance < CLEARANCE else 1.5 + squeeze * (0.5 - distance)
                else:
                    cost_factor = 1.3
                if distance < 1:
                    spot.cost_factor = max(spot.cost_factor, cost_factor) if cost_factor else 0.0


@inner_kernel
def _mark_hazard(terrain: Terrain, ball: Record, body: int) -> None:
    reach = ball.radius + AGENT_RADIUS
    for column in cell_range(ball.x - reach, ball.x + reach):
        for row in cell_range(ball.z - reach, ball.z + reach):
            for index in spots_of(terrain, column * CELLS + row):
                if length(minus(centre_at(terrain.spots, index), position(ball))) < reach:
                    terrain.spots[index].hazard = body


@small_kernel
def _link(
    sim: Tables, terrain: Terrain, count: int, start: int, east: int, north: int, farthest: int
) -> int:
    """Add the step, drop and leaps from a spot in one direction. Return the number of moves."""
    spot = terrain.spots[start]
    stride = CELL * math.sqrt(east**2 + north**2)
    slope = (spot.slope_x * east + spot.slope_z * north) * CELL / stride
    column, row = divmod(start // LAYERS, CELLS)
    for cells in range(1, farthest + 1):
        column, row, run = column + east, row + north, cells * stride
        if min(column, row) < 1 or max(column, row) > CELLS - 2 or count == MAX_MOVES:
            break
        feet = spot.height + slope * run - GRAVITY / 2 * (run / LEAP_SPEED) ** 2
        end = _ground(terrain, column * CELLS + row, feet, east, north)
        if end == NONE:
            break
        landing = terrain.spots[end]
        fall = feet - landing.height
        centre = Vec((column + 0.5) * CELL, feet + 0.5, (row + 0.5) * CELL)
        if fall > KERB and _is_taken(sim, centre):
            break
        if landing.cost_factor and (cells == 1 or fall < 1):
            step_cost = stride * (spot.cost_factor + landing.cost_factor) / 2
            cost = step_cost if cells == 1 else 6 + 2 * run
            if fall < -KERB - max(0.0, (landing.slope_x * east + landing.slope_z * north) * CELL):
                cost += 8
            move = terrain.moves[count]
            move.start, move.end, move.cost = start, end, cost + 2 * max(0.0, abs(fall) - KERB)
            move.next_out, move.next_in = spot.first_out, landing.first_in
            spot.first_out = landing.first_in = count
            count += 1
        if fall <= KERB:
            break
    return count


@small_kernel
def _ground(terrain: Terrain, cell: int, feet: float, east: int, north: int) -> int:
    """Return the cell's highest spot that an agent arriving at this height can get onto."""
    best = NONE
    for index in spots_of(terrain, cell):
        spot = terrain.spots[index]
        uphill = max(0.0, (spot.slope_x * east + spot.slope_z * north) * CELL)
        is_low_enough = spot.height <= feet + FAST_KERB + uphill
        if is_low_enough and (best == NONE or spot.height > terrain.spots[best].height):
            best = index
    return best


@inner_kernel
def _is_taken(sim: Tables, point: Vec) -> bool:
    for index in range(sim.rules[0].part_count):
        part = sim.parts[index]
        is_deadly = sim.things[part.thing].role == const.DEATH_ZONE
        if (index < sim.rules[0].solid_count or is_deadly) and is_within(part, point, CLEARANCE):
            distance, away = distance_to(part, point)
            if distance < CLEARANCE and (away.y < 0.7 or distance < 0.1):
                return True
    return False
