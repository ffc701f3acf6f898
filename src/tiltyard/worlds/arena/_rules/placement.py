"""Placing things as Unity does: random values, room for each, and where it comes to rest.

Planks on uneven posts tilt, once. Walls that will topple are marked, and left upright.
"""

import math

from tiltyard.core._kernels import inner_kernel
from tiltyard.worlds.arena._rules import constants as const
from tiltyard.worlds.arena._rules import geometry
from tiltyard.worlds.arena._rules.constants import AGENT, AGENT_RADIUS, SIDE
from tiltyard.worlds.arena._rules.records import NONE, Record, Table, Tables, copy_rows
from tiltyard.worlds.arena._rules.shapes import CANOPY_FRACTION, build_box, build_parts
from tiltyard.worlds.arena._rules.stability import BEARING_GAP, is_slope, topples
from tiltyard.worlds.arena._rules.vectors import Vec, clamp, dot, minus, position, uniform

TRIES, AGENT_TRIES = 20, 100
FREE = -2


@inner_kernel
def place_things(sim: Tables, wanted: Table) -> None:
    """Fill `sim.things` from a blueprint's, and give those that find room their parts."""
    rules = sim.rules[0]
    copy_rows(wanted, sim.things)
    _hide(sim.parts[: rules.part_count])
    agent = wanted[int(uniform(sim.status[0], 0.0, float(rules.agent_choices)))]
    if not rules.places_agent_last:
        _place(sim, AGENT, agent, TRIES)
    for index in range(rules.agent_choices, rules.thing_count):
        _place(sim, index, wanted[index], TRIES)
    if rules.places_agent_last:
        _place(sim, AGENT, agent, AGENT_TRIES)
    sim.things[AGENT].is_placed = True  # if it has no room, it is lifted clear later
    for thing in sim.things[: rules.thing_count]:
        if thing.is_removed:
            thing.is_placed = False
            _hide(sim.parts[thing.first_part : thing.part_end])


@inner_kernel
def _hide(parts: Table) -> None:
    for part in parts:
        part.is_present = False
        geometry.update_bounds(part)


@inner_kernel
def _place(sim: Tables, index: int, wanted: Record, tries: int) -> None:
    thing, box = sim.things[index], sim.parts[sim.rules[0].part_count]
    if wanted.anchor != NONE and not sim.things[wanted.anchor].is_placed:
        return
    for attempt in range(tries):
        sim.things[index] = wanted
        is_random = _draw_values(sim.status[0], thing, box)
        if thing.anchor != NONE:
            _draw_outlet(sim.status[0], thing, sim.things[thing.anchor], attempt)
        build_box(thing, 0, box)
        if thing.shape == const.SPHERE and wanted.rotation < 0:
            # Published agents ate goals that lie flush against a wall, so randomness does not
            # turn a ball's box into one.
            box.cos, box.sin = 1.0, 0.0
            geometry.update_bounds(box)
        # What appears later at a given place may by then have that place to itself.
        can_wait = thing.is_dormant and (min(wanted.x, wanted.z) >= 0 or thing.anchor != NONE)
        thing.blocker = _find_blocker(sim, thing, box, can_wait)
        if thing.blocker == FREE:
            thing.is_placed = True
            build_parts(thing, sim.parts)
            break
        if not is_random:
            break
    for channel in range(3):
        if thing.colour[channel] < 0:
            thing.colour[channel] = math.floor(uniform(sim.status[0], 0.0, 256.0))


@inner_kernel
def _draw_values(status: Record, thing: Record, box: Record) -> bool:
    """Replace negative values by random ones. Tell whether there were any."""
    is_random = thing.x < 0 or thing.z < 0 or thing.rotation < 0
    for axis in range(3):
        if thing.shape == const.SPHERE and axis > 0:
            thing.size[axis] = thing.size[0]
        elif thing.size[axis] < 0:
            side = uniform(status, thing.smallest[axis], thing.largest[axis])
            thing.size[axis] = const.SIZE_FACTOR * side
            is_random = True
    if thing.rotation < 0:
        thing.rotation = uniform(status, 0.0, 360.0)
    if thing.role == const.DEATH_ZONE or thing.role == const.HOT_ZONE:
        thing.y = const.ZONE_CENTRE_Y - thing.size[1] / 2
    build_box(thing, 0, box)
    if thing.x < 0:
        thing.x = uniform(status, thing.x - box.min_x, SIDE - (box.max_x - thing.x))
    if thing.z < 0:
        thing.z = uniform(status, thing.z - box.min_z, SIDE - (box.max_z - thing.z))
    if thing.role == const.PLAYER:
        thing.x = clamp(thing.x, AGENT_RADIUS, SIDE - AGENT_RADIUS)
        thing.z = clamp(thing.z, AGENT_RADIUS, SIDE - AGENT_RADIUS)
    return bool(is_random)


@inner_kernel
def _draw_outlet(status: Record, goal: Record, spawner: Record, attempt: int) -> None:
    """Hang a goal under a tree's crown, or put it before a dispenser or else beside it."""
    is_fruit = spawner.shape == const.TREE
    spread = 180.0 if is_fruit or attempt > 0 else 20.0
    radians = math.radians(spawner.rotation + uniform(status, -spread, spread))
    clear = 0.6 if is_fruit else 1.2
    distance = clear + goal.size[0] / 2 + uniform(status, 0.0, 1.0 if is_fruit else 0.3)
    goal.x = spawner.x + distance * math.sin(radians)
    goal.z = spawner.z + distance * math.cos(radians)
    goal.y = spawner.y
    if is_fruit:
        goal.y += max(0.0, CANOPY_FRACTION * spawner.size[1] - goal.size[0] - 0.01)


@inner_kernel
def _find_blocker(sim: Tables, thing: Record, box: Record, can_wait: bool) -> int:
    """Return the earlier thing that the bounding box touches, NONE for the fence, or FREE."""
    is_outside = min(box.min_x, box.min_z) < 0 or max(box.max_x, box.max_z) > SIDE
    if is_outside and thing.role != const.PLAYER:
        return NONE
    if thing.role > const.GOAL:
        return FREE  # a zone
    rules = sim.rules[0]
    for part in sim.parts[: rules.solid_count]:
        may_go = thing.is_from_operation and (part.body != NONE or part.latch != NONE)
        is_there = not (sim.things[part.thing].is_dormant or (can_wait and may_go))
        if is_there and geometry.overlaps(box, part):
            return int(part.thing)
    if can_wait:
        return FREE
    for ball in sim.bodies[: rules.ball_end]:
        other = sim.things[ball.thing]
        if other.is_placed and not other.is_dormant:
            radius = other.size[0] / 2
            centre = Vec(other.x, other.y + radius, other.z)
            if geometry.distance_to(box, centre)[0] < radius - 1e-9:
                return int(ball.thing)
    return FREE


LEAST_DROP = 0.06  # shorter falls happen at once
LEAST_SLOPE = 0.002


@inner_kernel
def settle_things(sim: Tables) -> bool:
    """Move parts to where they land, lowest first, and note how far each has to fall.

    Tell whether any wall will then topple.
    """
    has_toppling = False
    while True:
        lowest = NONE
        for index in range(sim.rules[0].thing_count):
            thing = sim.things[index]
            if thing.is_settled or not thing.is_placed:
                continue
            if thing.role != const.SOLID and thing.role != const.BLOCK:
                thing.is_settled = True
            elif thing.y <= const.SPAWN_LIFT:
                _lower(sim, thing, thing.y)
            elif lowest == NONE or thing.y < sim.things[lowest].y:
                lowest = index
        if lowest == NONE:
            return has_toppling
        thing = sim.things[lowest]
        _settle(sim, thing)
        has_toppling |= thing.topples and thing.shape == const.BOX


@inner_kernel
def _settle(sim: Tables, thing: Record) -> None:
    rules = sim.rules[0]
    column = sim.parts[rules.part_count]
    height, on_slope, on_toppling, support_count = 0.0, 0.0, 0.0, 0
    can_tilt = thing.role == const.SOLID and thing.shape == const.BOX
    for own in range(thing.first_part, thing.part_end):
        sim.parts[rules.part_count] = sim.parts[own]
        column.is_wedge = False
        for index in range(rules.solid_count):
            part = sim.parts[index]
            other = sim.things[part.thing]
            if other.is_settled and not other.is_dormant and _meets(column, part, 0.0, thing.y):
                top = _height_under(column, part, thing.y)
                height, on_slope = max(height, top), max(on_slope, top * is_slope(other))
                if other.topples and top > on_toppling:
                    thing.bearer, on_toppling = part.thing, top
                can_tilt = can_tilt and geometry.is_level_box(part)
                if own == thing.first_part:
                    sim.nearby[support_count] = index
                    support_count += 1
    _lower(sim, thing, thing.y - height)
    if on_toppling < height - BEARING_GAP:
        thing.bearer = NONE
    if thing.role == const.SOLID:
        part = sim.parts[thing.first_part]
        thing.topples = thing.bearer != NONE or topples(sim, part, support_count, height, on_slope)
        if can_tilt and support_count > 1 and not thing.topples:
            _tilt(sim, part, support_count)


@inner_kernel
def _meets(column: Record, part: Record, bottom: float, top: float) -> bool:
    column.y, column.half_y = (bottom + top) / 2, (top - bottom) / 2
    geometry.update_bounds(column)
    return geometry.overlaps(column, part)


@inner_kernel
def _height_under(column: Record, part: Record, top: float) -> float:
    """Return the highest point of a part within the column's footprint."""
    if geometry.is_level_box(part):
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
    for part in sim.parts[thing.first_part : thing.part_end]:
        part.y -= distance
        part.drop = distance if distance > LEAST_DROP and not thing.is_dormant else 0.0
        geometry.update_bounds(part)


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
            middle = dot(minus(position(post), position(plank)), axis)
            reach = geometry.extent(post, axis)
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
    geometry.update_bounds(plank)
