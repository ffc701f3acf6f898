"""How the agent and the goals move: in short steps, each pushed back out of what it hit."""

import math
from typing import NamedTuple

from tiltyard.core._kernels import inner_kernel, small_kernel
from tiltyard.worlds.arena._rules import constants as const
from tiltyard.worlds.arena._rules import geometry
from tiltyard.worlds.arena._rules.bodies import Contact, collide, goal_value, wake_above
from tiltyard.worlds.arena._rules.constants import AGENT, GRAVITY, SIDE, TICK_S
from tiltyard.worlds.arena._rules.records import NONE, Record, Table, Tables
from tiltyard.worlds.arena._rules.vectors import (
    UP,
    Vec,
    along,
    dot,
    larger,
    length,
    minus,
    move_to,
    position,
    scaled,
    turned,
    velocity,
)

CONTACT_PASSES = 6
MAX_SHOVE = 0.1  # by a block, in each of at most four substeps
RESTING = 1e-3  # a speed


class Surroundings(NamedTuple):
    """What one sphere can meet in one tick. The agent collects a ball before it could push it."""

    part_count: int  # of the parts listed as nearby
    ball_end: int
    ground: float  # a height
    friction: float
    bounce: float


@small_kernel
def move_agent(sim: Tables) -> None:
    drag, friction = const.AGENT_DRAG, const.AGENT_FRICTION
    sim.status[0].is_supported = _move(sim, AGENT, drag, friction, 0.0, False)


@small_kernel
def move_ball(sim: Tables, index: int) -> None:
    ball = sim.bodies[index]
    is_changing = False
    if ball.changes_size:
        thing, age = sim.things[ball.thing], sim.status[0].tick - ball.birth_tick
        ball.radius = max(const.LEAST_RADIUS, goal_value(thing, age) / 2)
        is_changing = goal_value(thing, age) != thing.final
        if age < thing.hang_ticks:
            return
    start, is_crowded = position(ball), _is_crowded(sim, index)
    drag, bounce = (1.0, 1.0) if ball.bounces else (const.BALL_DRAG, 0.0)
    _move(sim, index, drag, 0.0, bounce, is_crowded)
    if is_changing or _length_bound(minus(position(ball), start)) > 1e-6:
        if is_crowded:
            wake_above(sim.bodies[: sim.rules[0].body_count], ball)
    elif ball.vy <= 0 and abs(ball.vx) + abs(ball.vz) < RESTING:
        ball.vx = ball.vy = ball.vz = 0.0
        ball.is_awake = False


@small_kernel
def _is_crowded(sim: Tables, index: int) -> bool:
    """Tell whether a ball may meet another in this tick."""
    ball, count = sim.bodies[index], 0
    reach = _reach(ball)
    for other in sim.bodies[AGENT + 1 : sim.rules[0].ball_end]:
        apart = larger(abs(other.x - ball.x), abs(other.z - ball.z))
        count += (apart < reach + other.radius) & other.is_present
    return count > 1


@small_kernel
def _length_bound(offset: Vec) -> float:
    """Return at least the length, without a square root."""
    return abs(offset.x) + abs(offset.y) + abs(offset.z)


@small_kernel
def _reach(body: Record) -> float:
    """Return how far from its centre a sphere can touch anything in this tick."""
    travel = const.MAX_STRETCH * TICK_S * _length_bound(velocity(body))
    return float(body.radius + travel + 4 * const.MAX_OVERLAP)


@small_kernel
def _move(
    sim: Tables, index: int, drag: float, friction: float, bounce: float, is_crowded: bool
) -> bool:
    """Advance a sphere by one tick. Tell whether a surface held it up."""
    body, rules = sim.bodies[index], sim.rules[0]
    body.vx, body.vy, body.vz = scaled(along(velocity(body), UP, -GRAVITY * TICK_S), drag)
    reach, count = _reach(body), 0
    if body.clear < reach or rules.has_moving_parts:
        count = _broad_phase(sim, body, reach + 4 * MAX_SHOVE * rules.has_moving_parts)
    gap = body.y - body.radius - body.ground
    is_supported = _land(body, gap, friction)
    body.clear -= reach - body.radius
    if (count == 0) & (gap > -1e-9) & (not is_crowded):
        _move_in_the_open(body, friction, bounce)
        return is_supported
    around = Surroundings(count, rules.ball_end if is_crowded else 0, body.ground, friction, bounce)
    return _move_among(sim.bodies, sim.parts, sim.nearby, index, around) or is_supported


@small_kernel
def _move_in_the_open(body: Record, friction: float, bounce: float) -> None:
    """Move where only the fence can be met. Nothing can skip through it: it has no far side."""
    move_to(body, along(position(body), velocity(body), TICK_S))
    while larger(abs(body.x - SIDE / 2), abs(body.z - SIDE / 2)) > SIDE / 2 - body.radius + 1e-9:
        gap, normal = nearest_boundary(Vec(body.x, SIDE, body.z), position(body))
        slowing = _rebound(body, normal, bounce, friction)
        move_to(body, along(along(position(body), normal, body.radius - gap), slowing, TICK_S))


@small_kernel
def _broad_phase(sim: Tables, body: Record, reach: float) -> int:
    """List the parts in reach, but for a level top that stays underneath and acts as the floor."""
    centre, count, ground, clear = position(body), 0, 0.0, SIDE
    for number in range(sim.rules[0].solid_count):
        part = sim.parts[number]
        gap = geometry.gap_to_bounds(part, centre)
        if gap <= reach:
            x, _, z = turned(minus(centre, position(part)), part.cos, -part.sin)
            to_edge = min(part.half_x - abs(x), part.half_z - abs(z))
            is_over = (to_edge > reach - body.radius) & (centre.y > part.max_y)
            if is_over and part.body == NONE and geometry.is_level_box(part):
                ground, gap = max(ground, part.max_y), to_edge
            else:
                sim.nearby[count] = number
                count += 1
        clear = gap if gap < clear else clear
    body.ground, body.clear = ground, 0.0 if count else clear
    return count


@small_kernel
def _land(body: Record, gap: float, friction: float) -> bool:
    """Ease onto the ground as Unity's traces show, with friction in step with the impulse."""
    lift = -const.LANDING_RATE / TICK_S * larger(gap, 0.0) - body.vy
    if lift <= 0:
        return False
    body.vy += lift
    if friction:
        speed = math.sqrt(body.vx**2 + body.vz**2)
        kept = 1 - friction * lift / speed if speed > friction * lift else 0.0
        body.vx *= kept
        body.vz *= kept
    return True


@inner_kernel
def _move_among(
    bodies: Table, parts: Table, nearby: Table, index: int, around: Surroundings
) -> bool:
    """Move in steps too short to skip through anything. Tell whether a surface held it up."""
    body = bodies[index]
    substeps, duration = 1, TICK_S
    safe_speed = 2 * const.MAX_SUBSTEP / TICK_S * body.radius
    if dot(velocity(body), velocity(body)) > safe_speed**2:
        substeps += int(length(velocity(body)) / safe_speed)
        duration /= substeps
    is_supported = False
    for _ in range(substeps):
        start, pace = position(body), velocity(body)
        move_to(body, along(start, pace, duration))
        attempt, depth, is_shoved = 0, 0.0, False
        while True:
            contact = _deepest_contact(bodies, parts, nearby, index, around)
            depth = contact.depth
            if depth < 1e-9 or attempt == CONTACT_PASSES:
                break
            attempt += 1
            is_support = contact.normal.y > const.SUPPORT_NORMAL_Y
            is_supported |= is_support
            is_shoved |= contact.other != NONE
            bounce = 0.0 if is_support else around.bounce
            if contact.other == NONE:
                slowing = _rebound(body, contact.normal, bounce, around.friction)
            else:
                slowing = collide(bodies, index, contact, bounce, around.friction)
            # Friction acted all through the step, so it takes back part of the move too.
            move_to(body, along(along(position(body), contact.normal, depth), slowing, duration))
            body.vy = min(body.vy, const.MAX_RISE_SPEED)
        if depth > const.MAX_OVERLAP:
            move_to(body, start)  # wedged
            body.vx = body.vy = body.vz = 0.0
        elif attempt and index == AGENT:
            farthest = const.MAX_STRETCH * length(pace) * duration + const.MAX_OVERLAP
            farthest += is_shoved * MAX_SHOVE
            moved = minus(position(body), start)
            if dot(moved, moved) > farthest**2:
                move_to(body, start)
    return is_supported


@small_kernel
def _rebound(body: Record, normal: Vec, bounce: float, friction: float) -> Vec:
    """Do what `collide` does, for the common case of a sphere and something fixed."""
    closing = larger(-dot(velocity(body), normal), 0.0)
    slip = along(velocity(body), normal, closing)
    slowing = Vec(0.0, 0.0, 0.0)
    if friction * closing > 0:
        slowing = scaled(slip, -min(1.0, friction * (1 + bounce) * closing / length(slip)))
    body.vx, body.vy, body.vz = along(along(slip, normal, bounce * closing), slowing, 1.0)
    return slowing


@small_kernel
def _deepest_contact(
    bodies: Table, parts: Table, nearby: Table, index: int, around: Surroundings
) -> Contact:
    body = bodies[index]
    centre = position(body)
    gap, normal = nearest_boundary(along(centre, UP, -around.ground), centre)
    other = NONE
    for number in range(around.part_count):
        part = parts[nearby[number]]
        if geometry.is_within(part, centre, body.radius):
            distance, away = geometry.distance_inline(part, centre)
            if distance < gap:
                gap, normal, other = distance, away, part.body
    for number in range(AGENT + 1, around.ball_end):
        ball = bodies[number]
        offset = minus(centre, position(ball))
        if dot(offset, offset) < (ball.radius + body.radius) ** 2 and number != index:
            distance = length(offset)
            if ball.is_present and distance - ball.radius < gap:
                gap, other = distance - ball.radius, number
                normal = scaled(offset, 1 / distance) if distance > 0 else UP
    return Contact(body.radius - gap, normal, along(centre, normal, -body.radius), other)


@small_kernel
def nearest_boundary(low: Vec, high: Vec) -> tuple[float, Vec]:
    """Return the gap from these bounds to the nearest of floor and fences, and its normal."""
    gap, normal = low.y, UP
    if low.x < gap:
        gap, normal = low.x, Vec(1.0, 0.0, 0.0)
    if SIDE - high.x < gap:
        gap, normal = SIDE - high.x, Vec(-1.0, 0.0, 0.0)
    if low.z < gap:
        gap, normal = low.z, Vec(0.0, 0.0, 1.0)
    if SIDE - high.z < gap:
        gap, normal = SIDE - high.z, Vec(0.0, 0.0, -1.0)
    return gap, normal
