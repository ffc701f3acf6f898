"""How promising a state looks to the search, in units of distance at top speed."""

import math

from tiltyard.core._kernels import inner_kernel, small_kernel
from tiltyard.worlds.arena._prover.fields import NO_WAY, UNSEEN, locate
from tiltyard.worlds.arena._prover.terrain import Terrain, centre_at
from tiltyard.worlds.arena._rules.constants import AGENT, AGENT_RADIUS, GRAVITY, SIDE
from tiltyard.worlds.arena._rules.geometry import distance_to
from tiltyard.worlds.arena._rules.records import NONE, Record, Table, Tables, record
from tiltyard.worlds.arena._rules.vectors import (
    UP,
    Vec,
    along,
    clamp,
    dot,
    length,
    minus,
    position,
    scaled,
    velocity,
)

UNITS_PER_TICK = 0.53
AIM_CELLS = 6
CHASE_SPEED = 15.0

# One target of a route: a body to collect, or else a trigger's latch to set off. It is not to
# be had before the tick `due` or after `last`. `rest` estimates the legs after it.
LEG = record(real="rest", whole="body latch count due last", flag="is_moving needs_tool")


@inner_kernel
def estimate(sim: Tables, terrain: Terrain, field: Table, leg: Record, momentum: float) -> float:
    """`momentum` is for how many seconds the present velocity is trusted to carry on."""
    agent, tick = sim.bodies[AGENT], sim.status[0].tick
    distance, index = locate(terrain, field, position(agent))
    if not sim.status[0].is_supported:
        distance, index = _best_landing(terrain, field, agent, distance, index)
    if index == NONE:
        return UNSEEN
    for _ in range(AIM_CELLS):
        if field[index].toward != NONE:
            index = field[index].toward
    aim = centre_at(terrain.spots, index)
    wait = UNITS_PER_TICK * max(0, leg.due - tick)
    if leg.body != NONE and field[index].toward == NONE:
        aim = position(sim.bodies[leg.body])
    if leg.is_moving:
        ball = sim.bodies[leg.body]
        lead = length(minus(position(ball), position(agent))) / CHASE_SPEED
        ahead = along(position(ball), velocity(ball), min(lead, 1.0))
        ahead = Vec(clamp(ahead.x, 0.0, SIDE), agent.y, clamp(ahead.z, 0.0, SIDE))
        if field[index].toward == NONE and wait == 0:
            aim = ahead
        distance += length(minus(ahead, position(agent))) * (0.7 if wait == 0 else 0.1)
    if wait > 2 * distance + 10:
        momentum = 0.0  # there is no hurry
    return float(distance + wait + leg.rest + _steering(agent, aim, momentum))


@inner_kernel
def _best_landing(
    terrain: Terrain, field: Table, agent: Record, distance: float, index: int
) -> tuple[float, int]:
    """In the air, the ground ahead counts as much as the gap or the lava below."""
    for tenths in range(1, 7):
        seconds = tenths / 10
        point = along(position(agent), velocity(agent), seconds / (1 + 0.8 * seconds))
        point = along(point, UP, -GRAVITY / 2 * seconds**2)
        if point.y < AGENT_RADIUS / 2 or min(point.x, point.z) < 0 or max(point.x, point.z) > SIDE:
            break
        onward, spot = locate(terrain, field, point)
        onward += 1 + length(minus(point, position(agent)))
        if spot != NONE and onward < distance:
            distance, index = onward, spot
    return distance, index


@inner_kernel
def _steering(agent: Record, aim: Vec, momentum: float) -> float:
    """Charge for facing and moving the wrong way. Reversing is as fast as driving forward."""
    way = Vec(aim.x - agent.x, 0.0, aim.z - agent.z)
    way = scaled(way, 1 / max(length(way), 1e-9))
    facing = way.x * agent.sin + way.z * agent.cos
    onward, aside = dot(velocity(agent), way), abs(agent.vx * way.z - agent.vz * way.x)
    turning = 3 * math.sqrt(max(0.0, 1 - facing**2)) + 4 * (1 - abs(facing)) + (facing < 0)
    return float(turning - momentum * onward + 0.15 * aside)


@inner_kernel
def estimate_with_tools(sim: Tables, terrain: Terrain, reach: Table, leg: Record) -> float:
    """For a ball out of reach: bring a block to it, it to where the agent can go, then chase.

    `reach` is a field of how far each place is from any where the agent can go.
    """
    agent, ball = sim.bodies[AGENT], sim.bodies[leg.body]
    out_of_reach = min(locate(terrain, reach, position(ball))[0], NO_WAY)
    if out_of_reach < ball.radius + 0.3:
        chase = length(minus(position(ball), position(agent)))
        return float(chase + _steering(agent, position(ball), 0.2) + leg.rest)
    best = UNSEEN
    for index in range(sim.rules[0].solid_count):
        part = sim.parts[index]
        if part.body != NONE and part.is_present:
            best = min(best, 0.5 * _gap(part, agent) + _gap(part, ball))
    return float(60 + 4 * min(out_of_reach, 20.0) + best + leg.rest)


@small_kernel
def _gap(part: Record, sphere: Record) -> float:
    return float(max(0.0, distance_to(part, position(sphere))[0] - sphere.radius))
