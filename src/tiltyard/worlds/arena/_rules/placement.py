"""Drawing each thing's random values and finding it room, in Unity's order."""

import math

from tiltyard.core._kernels import inner_kernel
from tiltyard.worlds.arena._rules.constants import (
    AGENT,
    AGENT_RADIUS,
    DEATH_ZONE,
    GOAL,
    HOT_ZONE,
    PLAYER,
    SIDE,
    SIZE_FACTOR,
    SPHERE,
    TREE,
    ZONE_CENTRE_Y,
)
from tiltyard.worlds.arena._rules.geometry import distance_to, overlaps, update_bounds
from tiltyard.worlds.arena._rules.records import NONE, Record, Table, Tables
from tiltyard.worlds.arena._rules.shapes import CANOPY_SHARE, cast_box, cast_parts
from tiltyard.worlds.arena._rules.vectors import Vec, clamp, uniform

TRIES, AGENT_TRIES = 20, 100
FREE = -2


@inner_kernel
def place_things(sim: Tables, wanted: Table) -> None:
    """Fill `sim.things` from a blueprint's, and give those that find room their parts."""
    rules = sim.rules[0]
    for index in range(rules.thing_count):
        sim.things[index] = wanted[index]
    for index in range(rules.part_count):
        sim.parts[index].is_present = False
        update_bounds(sim.parts[index])
    agent = wanted[int(uniform(sim.status[0], 0.0, float(rules.agent_choices)))]
    if not rules.places_agent_last:
        _place(sim, AGENT, agent, TRIES)
    for index in range(rules.agent_choices, rules.thing_count):
        _place(sim, index, wanted[index], TRIES)
    if rules.places_agent_last:
        _place(sim, AGENT, agent, AGENT_TRIES)
    sim.things[AGENT].is_placed = True  # if it has no room, it is lifted clear later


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
        cast_box(thing, 0, box)
        if thing.shape == SPHERE and wanted.rotation < 0:
            # Published agents ate goals that lie flush against a wall, so chance does not
            # turn a ball's box into one.
            box.cos, box.sin = 1.0, 0.0
            update_bounds(box)
        thing.blocker = _find_blocker(sim, thing, box)
        if thing.blocker == FREE:
            thing.is_placed = True
            cast_parts(thing, sim.parts)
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
        if thing.shape == SPHERE and axis > 0:
            thing.size[axis] = thing.size[0]
        elif thing.size[axis] < 0:
            thing.size[axis] = SIZE_FACTOR * uniform(
                status, thing.smallest[axis], thing.largest[axis]
            )
            is_random = True
    if thing.rotation < 0:
        thing.rotation = uniform(status, 0.0, 360.0)
    if thing.role == DEATH_ZONE or thing.role == HOT_ZONE:
        thing.y = ZONE_CENTRE_Y - thing.size[1] / 2
    cast_box(thing, 0, box)
    if thing.x < 0:
        thing.x = uniform(status, thing.x - box.min_x, SIDE - (box.max_x - thing.x))
    if thing.z < 0:
        thing.z = uniform(status, thing.z - box.min_z, SIDE - (box.max_z - thing.z))
    if thing.role == PLAYER:
        thing.x = clamp(thing.x, AGENT_RADIUS, SIDE - AGENT_RADIUS)
        thing.z = clamp(thing.z, AGENT_RADIUS, SIDE - AGENT_RADIUS)
    return bool(is_random)


@inner_kernel
def _draw_outlet(status: Record, goal: Record, spawner: Record, attempt: int) -> None:
    """Hang a goal under a tree's crown, or put it before a dispenser or else beside it."""
    is_fruit = spawner.shape == TREE
    spread = 180.0 if is_fruit or attempt > 0 else 20.0
    radians = math.radians(spawner.rotation + uniform(status, -spread, spread))
    clear = 0.6 if is_fruit else 1.2
    distance = clear + goal.size[0] / 2 + uniform(status, 0.0, 1.0 if is_fruit else 0.3)
    goal.x = spawner.x + distance * math.sin(radians)
    goal.z = spawner.z + distance * math.cos(radians)
    goal.y = spawner.y
    if is_fruit:
        goal.y += max(0.0, CANOPY_SHARE * spawner.size[1] - goal.size[0] - 0.01)


@inner_kernel
def _find_blocker(sim: Tables, thing: Record, box: Record) -> int:
    """Return the earlier thing that the bounding box touches, NONE for the fence, or FREE."""
    is_outside = min(box.min_x, box.min_z) < 0 or max(box.max_x, box.max_z) > SIDE
    if is_outside and thing.role != PLAYER:
        return NONE
    if thing.role > GOAL:
        return FREE  # a zone
    rules = sim.rules[0]
    for index in range(rules.solid_count):
        part = sim.parts[index]
        if overlaps(box, part) and not sim.things[part.thing].is_dormant:
            return int(part.thing)
    if thing.is_dormant:
        return FREE  # by the time it appears, the agent and the goals may have gone
    for index in range(rules.ball_end):
        other = sim.things[sim.bodies[index].thing]
        if other.is_placed and not other.is_dormant:
            radius = other.size[0] / 2
            if distance_to(box, Vec(other.x, other.y + radius, other.z))[0] < radius - 1e-9:
                return int(sim.bodies[index].thing)
    return FREE
