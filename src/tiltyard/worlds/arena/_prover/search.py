"""Weighted A* over held actions, in the real simulation, along one route.

The heuristic is in units of distance at top speed.
"""

import math
from typing import NamedTuple

import numpy as np

from tiltyard.core._kernels import inner_kernel, kernel, record, small_kernel
from tiltyard.worlds._heap import pop_min, push
from tiltyard.worlds.arena._prover.fields import NO_WAY, UNREACHED, locate
from tiltyard.worlds.arena._prover.terrain import Terrain, centre_at
from tiltyard.worlds.arena._rules import constants as const
from tiltyard.worlds.arena._rules.constants import ACTION_COUNT, AGENT, AGENT_RADIUS, GRAVITY, SIDE
from tiltyard.worlds.arena._rules.geometry import distance_to
from tiltyard.worlds.arena._rules.records import NONE, Record, States, Table, Tables
from tiltyard.worlds.arena._rules.rules import has_passed, step
from tiltyard.worlds.arena._rules.stepping import restore_state, save_state, tables_at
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
    splitmix64,
    velocity,
)

UNITS_PER_TICK = 0.53
AIM_CELLS = 6
CHASE_SPEED = 15.0

# One target of a route: a body to collect, or else a trigger's latch to set off. It is not to
# be had before the tick `due` or after `last`. `rest` estimates the legs after it.
LEG = record(real="rest", whole="body latch count due last", flag="is_moving needs_tool")


@inner_kernel
def heuristic(
    sim: Tables, terrain: Terrain, field: Table, leg: Record, momentum: float, can_leap: bool
) -> float:
    """`momentum` is for how many seconds the present velocity is trusted to carry on."""
    agent, tick = sim.bodies[AGENT], sim.status[0].tick
    distance, index = locate(terrain, field, position(agent))
    if can_leap and not sim.status[0].is_supported:
        distance, index = _best_landing(terrain, field, agent, distance, index)
    if index == NONE:
        return UNREACHED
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
def heuristic_with_tools(sim: Tables, terrain: Terrain, reach: Table, leg: Record) -> float:
    """For a ball out of reach: bring a block to it, it to where the agent can go, then chase.

    `reach` is a field of how far each place is from any where the agent can go.
    """
    agent, ball = sim.bodies[AGENT], sim.bodies[leg.body]
    out_of_reach = min(locate(terrain, reach, position(ball))[0], NO_WAY)
    if out_of_reach < ball.radius + 0.3:
        chase = length(minus(position(ball), position(agent)))
        return float(chase + _steering(agent, position(ball), 0.2) + leg.rest)
    best = UNREACHED
    for part in sim.parts[: sim.rules[0].solid_count]:
        if part.body != NONE and part.is_present:
            best = min(best, 0.5 * _gap(part, agent) + _gap(part, ball))
    return float(60 + 4 * min(out_of_reach, 20.0) + best + leg.rest)


@small_kernel
def _gap(part: Record, sphere: Record) -> float:
    return float(max(0.0, distance_to(part, position(sphere))[0] - sphere.radius))


GAVE_UP, PASSED, ARRIVED = range(3)  # a pass may need waiting for the end

NODE = record(whole="parent action leg")
TRANSPOSITION = np.dtype([("key", "u8"), ("cost", "f4"), ("visits", "f4")])


class SearchConfig(NamedTuple):
    """The settings of one search. None suits every arena, so the prover takes several in turn."""

    nodes: int
    hold_ticks: int = 12  # for which each action is held
    heuristic_weight: float = 4.0  # against the time spent
    momentum: float = 0.3
    resolution: float = 0.5  # states closer than this count as one
    revisit_penalty: float = 0.0  # the charge for each earlier visit to a place
    route: int = 0  # its rank among the routes
    squeeze: float = 20.0
    can_push: bool = True
    can_leap: bool = True
    uses_tools: bool = False
    is_patient: bool = False  # lets goals stop or ripen first
    stops_on_arrival: bool = False  # at the last target, whether or not that passes


class SearchTree(NamedTuple):
    """The expanded states, and the search's other memory."""

    nodes: Table
    states: States
    heap: Table  # values are parent x ACTION_COUNT + action: such a child is simulated again
    seen: Table  # a hash table that forgets on collision


@kernel
def a_star(
    batch: Tables,
    terrain: Terrain,
    legs: Table,
    fields: Table,
    config: SearchConfig,
    hold: int,
    tree: SearchTree,
) -> tuple[int, int, int]:
    """Search from slot 0's state until the tree is full. Return result, last node and effort.

    `hold` is the config's `hold_ticks` in steps.
    """
    sim = tables_at(batch, 0)
    size, effort = 0, 0
    # Where waiting passes from the start, a solution that does something is still more use.
    next_wait = len(tree.nodes) * ACTION_COUNT // 2 if _is_ahead_for_good(sim) else 0
    leg = _advance(sim, legs, 0)
    for node in range(len(tree.nodes) - 1):
        if node:
            if size == 0:
                break
            parent, action = divmod(tree.heap[0].value, ACTION_COUNT)
            size = pop_min(tree.heap, size)
            leg = _play(sim, tree, legs, parent, action, hold)
            tree.nodes[node].parent, tree.nodes[node].action = parent, action
        tree.nodes[node].leg = leg
        save_state(sim, tree.states, node)
        if leg == len(legs) and config.stops_on_arrival:
            return ARRIVED, node, effort
        if effort >= next_wait and _is_ahead_for_good(sim):
            tick = sim.status[0].tick
            while sim.status[0].outcome == const.RUNNING:
                step(sim, 0)
            if has_passed(sim):
                return PASSED, node, effort
            next_wait = effort + (sim.status[0].tick - tick) // 4
        for action in range(ACTION_COUNT if leg < len(legs) else 0):
            effort += 1
            reached = _play(sim, tree, legs, node, action, hold)
            if has_passed(sim):
                tree.nodes[node + 1].parent, tree.nodes[node + 1].action = node, action
                return PASSED, node + 1, effort
            priority = _priority(sim, terrain, legs, fields, reached, config, tree.seen)
            if priority < math.inf:
                size = push(tree.heap, size, priority, node * ACTION_COUNT + action)
    return GAVE_UP, 0, effort


@inner_kernel
def _play(sim: Tables, tree: SearchTree, legs: Table, node: int, action: int, hold: int) -> int:
    """Hold an action from a stored state. Return the leg then come to."""
    restore_state(sim, tree.states, node)
    for _ in range(hold):
        step(sim, action)
    return _advance(sim, legs, tree.nodes[node].leg)


@inner_kernel
def _advance(sim: Tables, legs: Table, leg: int) -> int:
    while leg < len(legs):
        if legs[leg].body == NONE:
            is_done = sim.latches[legs[leg].latch].count > legs[leg].count
        else:
            ball = sim.bodies[legs[leg].body]
            is_done = not ball.is_present and ball.birth_tick >= legs[leg].count
        if not is_done:
            break
        leg += 1
    return leg


@small_kernel
def _is_ahead_for_good(sim: Tables) -> bool:
    """Tell whether the pass mark would still be met after waiting for the time to run out."""
    rules, status = sim.rules[0], sim.status[0]
    cost = status.health / const.FULL_HEALTH if rules.tick_cost else 0.0
    if rules.has_hard_limit:
        cost = (rules.limit_ticks - status.paid_ticks) * rules.tick_cost
    return bool(status.reward - cost >= rules.pass_mark - 1e-6)


@inner_kernel
def _priority(
    sim: Tables,
    terrain: Terrain,
    legs: Table,
    fields: Table,
    leg: int,
    config: SearchConfig,
    seen: Table,
) -> float:
    """Return the state's place in the queue: infinite if it is hopeless or nothing new."""
    status = sim.status[0]
    if status.outcome != const.RUNNING or _falls_short(sim):
        return math.inf
    if leg == len(legs):
        return -math.inf
    target = legs[leg]
    if status.tick > target.last:
        return math.inf
    spent = UNITS_PER_TICK * status.tick
    place, key = _keys(sim, target, leg, config.resolution)
    entry = seen[key % np.uint64(len(seen))]
    if entry.key == key and entry.cost <= spent + 0.01:
        return math.inf
    entry.key, entry.cost = key, spent
    counter = seen[place % np.uint64(len(seen))]
    counter.visits += 1
    if target.needs_tool:
        ahead = heuristic_with_tools(sim, terrain, fields[leg], target)
    else:
        ahead = heuristic(sim, terrain, fields[leg], target, config.momentum, config.can_leap)
    return float(spent + config.heuristic_weight * ahead + config.revisit_penalty * counter.visits)


@small_kernel
def _falls_short(sim: Tables) -> bool:
    rules = sim.rules[0]
    best = sim.status[0].reward
    for ball in sim.bodies[AGENT + 1 : rules.ball_end]:
        thing = sim.things[ball.thing]
        if ball.is_present and thing.sign > 0:
            best += max(thing.size[0], thing.initial, thing.final)
    return bool(best < rules.pass_mark - 1e-6 and rules.operation_count == 0)


@small_kernel
def _keys(sim: Tables, target: Record, leg: int, resolution: float) -> tuple[np.uint64, np.uint64]:
    """Hash the state roughly, to count visits, and finely, to tell repeats."""
    rules, status, agent = sim.rules[0], sim.status[0], sim.bodies[AGENT]
    place = _mix(np.uint64(leg), float(status.collected), 1.0)
    for block in sim.bodies[rules.ball_end : rules.body_count]:
        place = _mix(_mix(_mix(place, block.x, resolution), block.z, resolution), block.y, 0.3)
        place = _mix(place, (block.cos + 2 * block.sin) * block.radius, 2 * resolution)
    if target.needs_tool:
        ball = sim.bodies[target.body]
        place = _mix(_mix(place, ball.x, resolution), ball.z, resolution)
    key = place
    for value in (agent.x, agent.y, agent.z):
        place = _mix(place, value, 4.0 if target.needs_tool else 1.0)
        key = _mix(key, value, resolution)
    for value in (agent.vx, agent.vy, agent.vz, 14 * agent.cos, 14 * agent.sin):
        key = _mix(key, value + 3 * resolution, 6 * resolution)
    is_frozen = status.tick <= max(rules.hold_ticks, status.frozen_until)
    is_changing = target.is_moving or status.fall_ticks < rules.topple_ticks
    if is_changing or is_frozen or status.tick <= target.due or not status.is_supported:
        key = _mix(key, float(status.tick), 1.0)
        place = _mix(place, float(status.tick), 25.0)
    return place, key


@small_kernel
def _mix(key: np.uint64, value: float, resolution: float) -> np.uint64:
    return splitmix64(key + np.uint64(math.floor(value / resolution) + 2**31))
