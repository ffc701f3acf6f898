"""The ray sensor: level spheres of the agent's own size, swept until they touch something."""

import math

from tiltyard.core._kernels import kernel, small_kernel
from tiltyard.worlds.arena._items import Tag
from tiltyard.worlds.arena._sim.constants import AGENT, AGENT_RADIUS, SIDE
from tiltyard.worlds.arena._sim.geometry import distance_to, sweep
from tiltyard.worlds.arena._sim.loading import sim_at
from tiltyard.worlds.arena._sim.records import Record, Sim, Table
from tiltyard.worlds.arena._sim.vectors import Vec, dot, minus, position, turned

RAY_LENGTH = 200.0
TAG_COUNT = len(Tag)
READING_SIZE = TAG_COUNT + 2  # one-hot tag, miss flag, distance
FLUSH = 0.015  # a surface this little above the agent's feet is ground, not an obstacle

_FENCE = int(Tag.ARENA)


@kernel
def cast_rays(batch: Sim, start: int, stop: int, fan: Table, readings: Table) -> None:
    """Fill `readings[slot]`, ray after ray. `fan` holds each ray's cosine and sine."""
    for slot in range(start, stop):
        sim = sim_at(batch, slot)
        agent = sim.bodies[AGENT]
        count = _gather_in_view(sim, position(agent))
        readings[slot] = 0
        for ray in range(len(fan)):
            direction = turned(Vec(agent.sin, 0.0, agent.cos), fan[ray, 0], fan[ray, 1])
            distance, tag = _cast(sim, count, position(agent), direction)
            # The fence is in range, so no ray misses.
            readings[slot, ray * READING_SIZE + tag] = 1.0
            readings[slot, (ray + 1) * READING_SIZE - 1] = distance / RAY_LENGTH


@small_kernel
def _gather_in_view(sim: Sim, origin: Vec) -> int:
    """List the parts at the rays' height, without zones that the agent is already in."""
    rules, count = sim.rules[0], 0
    for index in range(rules.part_count):
        part = sim.parts[index]
        is_level = part.max_y > origin.y - AGENT_RADIUS + FLUSH
        if is_level and part.min_y < origin.y + AGENT_RADIUS:
            sim.nearby[count] = index
            count += index < rules.solid_count or distance_to(part, origin)[0] > AGENT_RADIUS
    return count


@small_kernel
def _cast(sim: Sim, count: int, origin: Vec, direction: Vec) -> tuple[float, int]:
    nearest = min(_to_fence(origin.x, direction.x), _to_fence(origin.z, direction.z))
    tag = _FENCE
    for number in range(count):
        part = sim.parts[sim.nearby[number]]
        if _lies_along(part, origin, direction, nearest):
            distance = sweep(part, origin, direction, AGENT_RADIUS, nearest)
            if distance < nearest:
                nearest, tag = distance, sim.things[part.thing].tag
    for index in range(AGENT + 1, sim.rules[0].ball_end):
        ball = sim.bodies[index]
        offset = minus(position(ball), origin)
        ahead = dot(offset, direction)
        depth_squared = (ball.radius + AGENT_RADIUS) ** 2 - dot(offset, offset) + ahead**2
        if ball.is_present and depth_squared > 0:
            distance = ahead - math.sqrt(depth_squared)
            if 0 <= distance < nearest:
                nearest, tag = distance, sim.things[ball.thing].tag
    return nearest, tag


@small_kernel
def _to_fence(coordinate: float, pace: float) -> float:
    if abs(pace) < 1e-9:
        return RAY_LENGTH
    return max(0.0, ((SIDE - AGENT_RADIUS if pace > 0 else AGENT_RADIUS) - coordinate) / pace)


@small_kernel
def _lies_along(part: Record, origin: Vec, direction: Vec, limit: float) -> bool:
    """Tell quickly whether the part's bounds reach into the strip that the ray sweeps."""
    half_x, half_z = (part.max_x - part.min_x) / 2, (part.max_z - part.min_z) / 2
    x, z = part.x - origin.x, part.z - origin.z
    aside = abs(x * direction.z - z * direction.x) - AGENT_RADIUS
    if aside > half_x * abs(direction.z) + half_z * abs(direction.x):
        return False
    ahead = x * direction.x + z * direction.z
    depth = half_x * abs(direction.x) + half_z * abs(direction.z) + AGENT_RADIUS
    return bool(-depth < ahead < limit + depth)
