"""The ray sensor: level spheres of the agent's own size, swept until they touch something."""

import math

from tiltyard.core._kernels import kernel, record, small_kernel
from tiltyard.worlds.arena._rules.constants import AGENT, AGENT_RADIUS, SIDE, Tag
from tiltyard.worlds.arena._rules.geometry import is_level_box, sweep
from tiltyard.worlds.arena._rules.records import NONE, Record, Table, Tables
from tiltyard.worlds.arena._rules.stepping import tables_at
from tiltyard.worlds.arena._rules.vectors import Vec, dot, minus, position, turned

RAY_LENGTH = 200.0
TAG_COUNT = len(Tag)
READING_SIZE = TAG_COUNT + 2  # one-hot tag, miss flag, distance
FLUSH = 0.015  # a surface this little above the agent's feet is ground, not an obstacle

# The cosine and sine of its angle from the heading, then its direction and what it has met:
# a thing, or NONE for the fence. That is always in range, so no ray misses.
RAY = record(real="cos sin x z distance", whole="thing")

_FENCE = int(Tag.ARENA)


@kernel
def cast_rays(batch: Tables, start: int, fan: Table, readings: Table) -> None:
    """Fill a row of `readings` for each slot from `start` on. `fan` has angles, and is scratch."""
    for slot in range(start, start + len(readings)):
        sim = tables_at(batch, slot)
        _cast(sim, fan)
        row = readings[slot - start]
        for index in range(len(row)):
            row[index] = 0.0
        for number, ray in enumerate(fan):
            tag = _FENCE if ray.thing == NONE else sim.things[ray.thing].tag
            row[number * READING_SIZE + tag] = 1.0
            row[(number + 1) * READING_SIZE - 1] = ray.distance * (1 / RAY_LENGTH)


@kernel
def cast_retagged_rays(batch: Tables, fan: Table, tags: Table, readings: Table) -> None:
    """Fill slot 0's zeroed `readings`, a row for each ray, given each thing's tag or NONE."""
    _cast(tables_at(batch, 0), fan)
    for number, ray in enumerate(fan):
        tag = _FENCE if ray.thing == NONE else tags[ray.thing]
        if tag != NONE:
            readings[number, tag] = 1.0
        readings[number, -1] = ray.distance * (1 / RAY_LENGTH)


@small_kernel
def _cast(sim: Tables, fan: Table) -> None:
    agent, rules = sim.bodies[AGENT], sim.rules[0]
    origin = position(agent)
    for ray in fan:
        ray.x, _, ray.z = turned(Vec(agent.sin, 0.0, agent.cos), ray.cos, ray.sin)
        ray.distance = min(_to_fence(origin.x, ray.x), _to_fence(origin.z, ray.z))
        ray.thing = NONE
    for index in range(rules.part_count):
        part = sim.parts[index]
        gap = max(part.min_y - origin.y, origin.y - part.max_y + FLUSH, 0.0)
        if gap < AGENT_RADIUS:
            _meet_part(part, origin, index < rules.solid_count, fan)
    for ball in sim.bodies[AGENT + 1 : rules.ball_end]:
        if ball.is_present:
            _meet_ball(ball, origin, fan)


@small_kernel
def _to_fence(coordinate: float, pace: float) -> float:
    room = SIDE - AGENT_RADIUS - coordinate if pace > 0 else coordinate - AGENT_RADIUS
    return max(room, 0.0) / abs(pace) if abs(pace) > 1e-9 else RAY_LENGTH


@small_kernel
def _meet_ball(ball: Record, origin: Vec, fan: Table) -> None:
    offset = minus(position(ball), origin)
    outside = dot(offset, offset) - (ball.radius + AGENT_RADIUS) ** 2
    if outside > 0:
        for ray in fan:
            _shorten(ray, _to_circle(offset.x * ray.x + offset.z * ray.z, outside), ball.thing)


@small_kernel
def _meet_part(part: Record, origin: Vec, is_solid: bool, fan: Table) -> None:
    """Work in the part's frame, where its outline from above is a rectangle."""
    x, _, z = turned(minus(origin, position(part)), part.cos, -part.sin)
    half_x = part.half_x * abs(part.roll_cos) + part.half_y * abs(part.roll_sin)
    half_z = part.half_z
    # A level box meets the sphere's cross-section at the nearest height, which is a circle.
    radius = math.sqrt(AGENT_RADIUS**2 - max(part.min_y - origin.y, origin.y - part.max_y, 0) ** 2)
    gap = math.sqrt(max(abs(x) - half_x, 0.0) ** 2 + max(abs(z) - half_z, 0.0) ** 2) - radius
    if gap < 0 and not is_solid:
        return  # the agent is in this zone already
    is_simple = gap > 1e-6 and is_level_box(part)
    for ray in fan:
        east, _, north = turned(Vec(ray.x, 0.0, ray.z), part.cos, -part.sin)
        is_aside = abs(x * north - z * east) > half_x * abs(north) + half_z * abs(east) + radius
        is_behind = x * east + z * north > half_x * abs(east) + half_z * abs(north) + radius
        if is_aside | is_behind | (gap >= ray.distance):
            continue
        if is_simple:
            distance = _to_outline(Vec(x, 0.0, z), Vec(east, 0.0, north), part, radius)
        else:
            distance = sweep(part, origin, Vec(ray.x, 0.0, ray.z), AGENT_RADIUS, ray.distance)
        _shorten(ray, distance, part.thing)


@small_kernel
def _to_outline(start: Vec, way: Vec, box: Record, radius: float) -> float:
    """Return how far a circle goes before it meets a rectangle that lies in its path."""
    x, z = start.x * math.copysign(1.0, way.x), start.z * math.copysign(1.0, way.z)
    east, north = abs(way.x) + 1e-12, abs(way.z) + 1e-12
    entry = max((-box.half_x - radius - x) / east, (-box.half_z - radius - z) / north, 0.0)
    hit_x, hit_z = x + east * entry, z + north * entry
    if abs(hit_x) <= box.half_x or abs(hit_z) <= box.half_z:
        return float(entry) if entry > 0 else math.inf
    to_x, to_z = math.copysign(box.half_x, hit_x) - x, math.copysign(box.half_z, hit_z) - z
    return _to_circle(to_x * east + to_z * north, to_x**2 + to_z**2 - radius**2)


@small_kernel
def _to_circle(ahead: float, outside: float) -> float:
    """`ahead` is how far along its centre lies; `outside` the squared length of a tangent."""
    return ahead - math.sqrt(ahead**2 - outside) if ahead > 0 and ahead**2 > outside else math.inf


@small_kernel
def _shorten(ray: Record, distance: float, thing: int) -> None:
    if distance < ray.distance:
        ray.distance, ray.thing = distance, thing
