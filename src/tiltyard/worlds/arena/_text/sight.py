"""What is in the camera's sight, and the lie of the ground ahead."""

import math

from tiltyard.core._kernels import inner_kernel, kernel, small_kernel
from tiltyard.worlds.arena._rules.camera import HALF_VIEW, is_blackout
from tiltyard.worlds.arena._rules.constants import AGENT, AGENT_RADIUS
from tiltyard.worlds.arena._rules.geometry import clip, gap_to_bounds, to_local, to_world
from tiltyard.worlds.arena._rules.records import NONE, Record, Table, Tables
from tiltyard.worlds.arena._rules.stepping import tables_at
from tiltyard.worlds.arena._rules.vectors import Vec, along, clamp, dot, minus, position, turned

UNSEEN, GLIMPSED, IN_SIGHT = range(3)
SEAM = 0.025  # solids hide this much more, or the hairline between neighbours would be a window
FINEST_SAMPLING, SAMPLING_ANGLE = 0.25, 0.02  # of a part's surface: in units, and in radians
BALL_RINGS, RING_POINTS = 4, 12
PROFILE_STEP, HIGHEST_KERB = 0.1, 0.35


@kernel
def look(batch: Tables, slot: int, marks: Table, parts: Table, bodies: Table) -> bool:
    """Mark the things of which any point is in sight, and copy their `parts` and `bodies`.

    Those that were in sight at the last look become GLIMPSED. Tell whether it is dark.
    """
    sim = tables_at(batch, slot)
    rules, is_dark = sim.rules[0], is_blackout(sim)
    for index in range(rules.thing_count):
        marks[index] = min(marks[index], GLIMPSED)
    if is_dark:
        return True
    for index in range(AGENT + 1, rules.ball_end):
        ball = sim.bodies[index]
        if ball.is_present and _sees_ball(sim, ball):
            marks[ball.thing], bodies[index] = IN_SIGHT, ball
    for part in sim.parts[: rules.part_count]:
        thing = sim.things[part.thing]
        is_shown = thing.is_placed and part.is_present and not thing.is_hidden
        if is_shown and marks[part.thing] != IN_SIGHT and _sees_part(sim, part):
            marks[part.thing] = IN_SIGHT
            for index in range(thing.first_part, thing.part_end):
                parts[index] = sim.parts[index]
    return False


@kernel
def trace_ground(
    batch: Tables, slot: int, x: float, z: float, east: float, north: float, heights: Table
) -> None:
    """Fill in the height of the agent's ground at every PROFILE_STEP along a line from a point."""
    sim = tables_at(batch, slot)
    height = sim.bodies[AGENT].y - AGENT_RADIUS
    for index in range(len(heights)):
        way, top = index * PROFILE_STEP, height + HIGHEST_KERB
        above, height = Vec(x + east * way, top, z + north * way), 0.0
        for part in sim.parts[: sim.rules[0].solid_count]:
            if gap_to_bounds(part, above) <= top:
                height = max(height, top * (1 - _entry(part, above, Vec(0.0, -top, 0.0))) - SEAM)
        heights[index] = height


@inner_kernel
def _sees_ball(sim: Tables, ball: Record) -> bool:
    """Try points on rings of the disc that faces the eye."""
    offset = minus(position(ball), position(sim.bodies[AGENT]))
    bearing = math.atan2(offset.x, offset.z)
    for ring in range(BALL_RINGS + 1):
        radius = 0.95 * ball.radius * ring / BALL_RINGS
        for number in range(RING_POINTS if ring else 1):
            angle = 2 * math.pi * number / RING_POINTS
            on_disc = Vec(math.cos(angle), math.sin(angle), 0.0)
            spoke = turned(on_disc, math.cos(bearing), math.sin(bearing))
            point = along(position(ball), spoke, radius)
            if _is_in_view(sim, point) and _occluder(sim, point, ball.thing, NONE) == NONE:
                return True
    return False


@inner_kernel
def _sees_part(sim: Tables, part: Record) -> bool:
    """Try a lattice of points on its surface."""
    distance = gap_to_bounds(part, position(sim.bodies[AGENT]))
    spacing = max(FINEST_SAMPLING, SAMPLING_ANGLE * distance, max(part.half_x, part.half_z) / 20)
    across, up = 1 + int(2 * part.half_x / spacing), 1 + int(2 * part.half_y / spacing)
    deep, occluder = 1 + int(2 * part.half_z / spacing), NONE
    for j in range(up, -1, -1):
        for i in range(across + 1):
            is_on_face = j in (0, up) or i in (0, across)
            for k in range(0, deep + 1, 1 if is_on_face else deep):
                height = j / up * (1 - k / deep if part.is_wedge else 1.0)
                x, z = (2 * i / across - 1) * part.half_x, (2 * k / deep - 1) * part.half_z
                local = Vec(x, (2 * height - 1) * part.half_y, z)
                point = along(position(part), to_world(part, local), 1.0)
                if _is_in_view(sim, point):
                    occluder = _occluder(sim, point, part.thing, occluder)
                    if occluder == NONE:
                        return True
    return False


@small_kernel
def _is_in_view(sim: Tables, point: Vec) -> bool:
    agent = sim.bodies[AGENT]
    x, y, ahead = turned(minus(point, position(agent)), agent.cos, -agent.sin)
    return point.y >= 0 and max(abs(x), abs(y)) <= HALF_VIEW * ahead


@inner_kernel
def _occluder(sim: Tables, point: Vec, owner: int, suspect: int) -> int:
    """Return a thing that hides a point of the thing `owner`, or NONE. `suspect` is tried first."""
    eye, rules = position(sim.bodies[AGENT]), sim.rules[0]
    ray = minus(point, eye)
    if suspect != NONE:
        for part in sim.parts[sim.things[suspect].first_part : sim.things[suspect].part_end]:
            if _entry(part, eye, ray) < 1:
                return suspect
    for part in sim.parts[: rules.solid_count]:
        thing = sim.things[part.thing]
        is_opaque = thing.is_placed and part.is_present and not thing.is_transparent
        if is_opaque and part.thing != owner and _entry(part, eye, ray) < 1:
            return int(part.thing)
    for ball in sim.bodies[AGENT + 1 : rules.ball_end]:
        if ball.is_present and ball.thing != owner:
            offset = minus(position(ball), eye)
            miss = along(offset, ray, -clamp(dot(offset, ray) / dot(ray, ray), 0.0, 1.0))
            if dot(miss, miss) < ball.radius**2:
                return int(ball.thing)
    return NONE


@inner_kernel
def _entry(part: Record, start: Vec, ray: Vec) -> float:
    """Return the fraction of a ray that lies before a part, which is 1 if it misses."""
    origin, pace = to_local(part, minus(start, position(part))), to_local(part, ray)
    first, last = clip(origin.x, pace.x, part.half_x + SEAM, 0.0, 1.0)
    first, last = clip(origin.y, pace.y, part.half_y + SEAM, first, last)
    first, last = clip(origin.z, pace.z, part.half_z + SEAM, first, last)
    if part.is_wedge:
        # All of it lies in a slab under its slope, as thick as its box's diagonal.
        diagonal = math.hypot(part.half_y, part.half_z)
        normal = Vec(0.0, part.half_z / diagonal, part.half_y / diagonal)
        height = dot(origin, normal) + diagonal
        first, last = clip(height, dot(pace, normal), diagonal + SEAM, first, last)
    return first if first <= last else 1.0
