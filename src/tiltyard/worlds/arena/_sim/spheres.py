"""How the agent and the goals move: in short steps, each pushed back out of what it hit."""

import math

from tiltyard.core._kernels import inner_kernel, small_kernel
from tiltyard.worlds.arena._sim.bodies import LEAST_RADIUS, Contact, collide, goal_value
from tiltyard.worlds.arena._sim.constants import (
    AGENT,
    AGENT_DRAG,
    AGENT_FRICTION,
    BALL_DRAG,
    CHANGES_SIZE,
    GRAVITY,
    LANDING_RATE,
    MAX_OVERLAP,
    MAX_RISE_SPEED,
    MAX_STRETCH,
    MAX_SUBSTEP,
    SIDE,
    SUPPORT_NORMAL_Y,
    TICK_S,
)
from tiltyard.worlds.arena._sim.geometry import distance_to, is_within
from tiltyard.worlds.arena._sim.records import NONE, Record, Sim
from tiltyard.worlds.arena._sim.vectors import (
    UP,
    Vec,
    along,
    length,
    minus,
    move_to,
    position,
    scaled,
    velocity,
)

CONTACT_PASSES = 6
RESTING = 1e-3  # a speed


@small_kernel
def move_agent(sim: Sim) -> None:
    sim.status[0].is_supported = _move(sim, AGENT, AGENT_DRAG, AGENT_FRICTION, 0.0)


@inner_kernel
def move_ball(sim: Sim, index: int) -> None:
    ball = sim.bodies[index]
    thing = sim.things[ball.thing]
    age = sim.status[0].tick - ball.birth_tick
    is_changing = False
    if thing.change == CHANGES_SIZE:
        ball.radius = max(LEAST_RADIUS, goal_value(thing, age) / 2)
        is_changing = goal_value(thing, age) != thing.final
    if age < thing.hang_ticks:
        return
    start = position(ball)
    drag, bounce = (1.0, 1.0) if thing.bounces else (BALL_DRAG, 0.0)
    _move(sim, index, drag, 0.0, bounce)
    has_moved = length(minus(position(ball), start)) > 1e-6
    if not (has_moved or is_changing) and ball.vy <= 0 and abs(ball.vx) + abs(ball.vz) < RESTING:
        ball.vx = ball.vy = ball.vz = 0.0
        ball.is_awake = False
    elif has_moved:
        _wake_balls_above(sim, ball)


@small_kernel
def _wake_balls_above(sim: Sim, ball: Record) -> None:
    for index in range(AGENT + 1, sim.rules[0].ball_end):
        other = sim.bodies[index]
        if other.y > ball.y and abs(other.x - ball.x) < other.radius + ball.radius:
            other.is_awake |= abs(other.z - ball.z) < other.radius + ball.radius


@small_kernel
def _move(sim: Sim, index: int, drag: float, friction: float, bounce: float) -> bool:
    """Advance a sphere by one tick. Tell whether a surface held it up."""
    body = sim.bodies[index]
    body.vx, body.vy, body.vz = scaled(along(velocity(body), UP, -GRAVITY * TICK_S), drag)
    is_supported = _land(body, friction)
    distance = length(velocity(body)) * TICK_S
    reach = body.radius + 2 * distance + 0.05
    count = 0
    for number in range(sim.rules[0].solid_count):
        if is_within(sim.parts[number], position(body), reach):
            sim.nearby[count] = number
            count += 1
    is_by_fence = min(body.x, body.z) < reach or max(body.x, body.z) > SIDE - reach
    if count == 0 and index == AGENT and not is_by_fence:
        move_to(body, along(position(body), velocity(body), TICK_S))
        return is_supported
    return _move_among(sim, index, count, friction, bounce) or is_supported


@small_kernel
def _land(body: Record, friction: float) -> bool:
    """Ease onto the floor as Unity's traces show, with friction in step with the impulse."""
    lift = -LANDING_RATE * max(0.0, body.y - body.radius) / TICK_S - body.vy
    if lift <= 0:
        return False
    body.vy += lift
    speed = math.sqrt(body.vx**2 + body.vz**2)
    kept = 1 - friction * lift / speed if speed > friction * lift else 0.0
    body.vx *= kept
    body.vz *= kept
    return True


@inner_kernel
def _move_among(sim: Sim, index: int, count: int, friction: float, bounce: float) -> bool:
    """Move past the first `count` nearby parts, in steps too short to skip through one."""
    body, rules = sim.bodies[index], sim.rules[0]
    substeps = 1 + int(length(velocity(body)) * TICK_S / (2 * MAX_SUBSTEP * body.radius))
    duration = TICK_S / substeps
    is_supported = False
    for _ in range(substeps):
        start, intended = position(body), length(velocity(body)) * duration
        move_to(body, along(start, velocity(body), duration))
        depth = 0.0
        for attempt in range(CONTACT_PASSES + 1):
            contact = _deepest_contact(sim, index, count)
            depth = contact.depth
            if depth < 1e-9 or attempt == CONTACT_PASSES:
                break
            is_support = contact.normal.y > SUPPORT_NORMAL_Y
            is_supported |= is_support
            slowing = collide(sim.bodies, index, contact, 0.0 if is_support else bounce, friction)
            # Friction acted all through the step, so it takes back part of the move too.
            move_to(body, along(along(position(body), contact.normal, depth), slowing, duration))
            body.vy = min(body.vy, MAX_RISE_SPEED)
        # A block can shove the agent, but never by as much as the agent's radius.
        farthest = MAX_STRETCH * intended + MAX_OVERLAP
        if rules.body_count > rules.ball_end:
            farthest = 2 * MAX_SUBSTEP
        if depth > MAX_OVERLAP:
            move_to(body, start)  # wedged
            body.vx = body.vy = body.vz = 0.0
        elif index == AGENT and length(minus(position(body), start)) > farthest:
            move_to(body, start)
    return is_supported


@small_kernel
def _deepest_contact(sim: Sim, index: int, count: int) -> Contact:
    body = sim.bodies[index]
    centre = position(body)
    gap, normal = nearest_boundary(centre, centre)
    other = NONE
    for number in range(count):
        part = sim.parts[sim.nearby[number]]
        if is_within(part, centre, body.radius):
            distance, away = distance_to(part, centre)
            if distance < gap:
                gap, normal, other = distance, away, part.body
    # The agent collects a goal before it could push it.
    for number in range(AGENT + 1, 0 if index == AGENT else sim.rules[0].ball_end):
        ball = sim.bodies[number]
        if ball.is_present and number != index and abs(ball.x - body.x) < ball.radius + gap:
            offset = minus(centre, position(ball))
            distance = length(offset)
            if distance - ball.radius < gap:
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
