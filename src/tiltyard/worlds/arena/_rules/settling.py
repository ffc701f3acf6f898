"""Where walls, ramps and blocks come to rest. Planks on uneven posts tilt, once."""

import math

from tiltyard.core._kernels import inner_kernel
from tiltyard.worlds.arena._rules.constants import BLOCK, BOX, SOLID, SPAWN_LIFT
from tiltyard.worlds.arena._rules.geometry import (
    extent,
    is_level_box,
    overlaps,
    update_bounds,
)
from tiltyard.worlds.arena._rules.records import NONE, Record, Tables
from tiltyard.worlds.arena._rules.vectors import Vec, dot, minus, position

LEAST_DROP = 0.06  # shorter falls happen at once
LEAST_SLOPE = 0.002


@inner_kernel
def settle_things(sim: Tables) -> None:
    """Move parts to their resting places, lowest first, and note how far each has to fall."""
    while True:
        lowest = NONE
        for index in range(sim.rules[0].thing_count):
            thing = sim.things[index]
            if thing.is_settled or not thing.is_placed:
                continue
            if thing.role != SOLID and thing.role != BLOCK:
                thing.is_settled = True
            elif thing.y <= SPAWN_LIFT:
                _lower(sim, thing, thing.y)
            elif lowest == NONE or thing.y < sim.things[lowest].y:
                lowest = index
        if lowest == NONE:
            return
        _settle(sim, sim.things[lowest])


@inner_kernel
def _settle(sim: Tables, thing: Record) -> None:
    rules = sim.rules[0]
    column = sim.parts[rules.part_count]
    height, support_count = 0.0, 0
    can_tilt = thing.role == SOLID and thing.shape == BOX
    for own in range(thing.first_part, thing.first_part + thing.part_count):
        sim.parts[rules.part_count] = sim.parts[own]
        column.is_wedge = False
        for index in range(rules.solid_count):
            part = sim.parts[index]
            other = sim.things[part.thing]
            if other.is_settled and not other.is_dormant and _meets(column, part, 0.0, thing.y):
                height = max(height, _height_under(column, part, thing.y))
                can_tilt = can_tilt and is_level_box(part)
                if can_tilt:
                    sim.nearby[support_count] = index
                    support_count += 1
    _lower(sim, thing, thing.y - height)
    if can_tilt and support_count > 1:
        _tilt(sim, sim.parts[thing.first_part], support_count)


@inner_kernel
def _meets(column: Record, part: Record, bottom: float, top: float) -> bool:
    column.y, column.half_y = (bottom + top) / 2, (top - bottom) / 2
    update_bounds(column)
    return overlaps(column, part)


@inner_kernel
def _height_under(column: Record, part: Record, top: float) -> float:
    """Return the highest point of a part within the column's footprint."""
    if is_level_box(part):
        return float(min(part.max_y, top))
    low, high = 0.0, top
    for _ in range(24):
        middle = (low + high) / 2
        if _meets(column, part, middle, top):
            low = middle
        else:
            high = middle
    return high


@inner_kernel
def _lower(sim: Tables, thing: Record, distance: float) -> None:
    thing.is_settled = True
    thing.y -= distance
    for index in range(thing.first_part, thing.first_part + thing.part_count):
        part = sim.parts[index]
        part.y -= distance
        part.drop = distance if distance > LEAST_DROP and not thing.is_dormant else 0.0
        update_bounds(part)


@inner_kernel
def _tilt(sim: Tables, plank: Record, support_count: int) -> None:
    """Give the plank the slope, along its length, that brings its middle lowest."""
    is_long_in_z = plank.half_z > plank.half_x
    cos, sin = (-plank.sin, plank.cos) if is_long_in_z else (plank.cos, plank.sin)
    axis = Vec(cos, 0.0, -sin)
    half_length = max(plank.half_x, plank.half_z)
    low, high, slope, height = -1.0, 1.0, 0.0, 0.0
    for _ in range(40):
        slope = (low + high) / 2
        # The plank rests on whatever holds its middle highest: to begin with, the floor.
        pivot, height = -math.copysign(half_length, slope), abs(slope) * half_length
        first, last = math.inf, -math.inf
        for number in range(support_count):
            post = sim.parts[sim.nearby[number]]
            middle, reach = dot(minus(position(post), position(plank)), axis), extent(post, axis)
            first, last = min(first, middle - reach), max(last, middle + reach)
            edge = max(-half_length, min(middle - math.copysign(reach, slope), half_length))
            if post.max_y - slope * edge > height:
                pivot, height = edge, post.max_y - slope * edge
        if first > 0 or last < 0:
            return  # an overhang, which is left as it was built
        if pivot > 0:
            low = slope
        else:
            high = slope
    if abs(slope) < LEAST_SLOPE:
        return
    plank.half_x, plank.half_z = half_length, min(plank.half_x, plank.half_z)
    plank.cos, plank.sin = cos, sin
    plank.roll_cos = 1 / math.hypot(1.0, slope)
    plank.roll_sin = slope * plank.roll_cos
    plank.y = height + plank.half_y / plank.roll_cos
    plank.drop = 0.0
    update_bounds(plank)
