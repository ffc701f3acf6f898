"""Best-first search over held actions, in the real simulation, along one route."""

import math
from typing import NamedTuple

import numpy as np

from tiltyard.core._kernels import inner_kernel, kernel, small_kernel
from tiltyard.worlds.arena._prover.estimate import UNITS_PER_TICK, estimate, estimate_with_tools
from tiltyard.worlds.arena._prover.heap import drop_least, push
from tiltyard.worlds.arena._prover.terrain import Terrain
from tiltyard.worlds.arena._rules.bodies import pose_parts
from tiltyard.worlds.arena._rules.constants import AGENT, FULL_HEALTH, RUNNING
from tiltyard.worlds.arena._rules.loading import tables_at
from tiltyard.worlds.arena._rules.records import NONE, Record, Table, Tables, record
from tiltyard.worlds.arena._rules.rules import ACTION_COUNT, has_passed, step
from tiltyard.worlds.arena._rules.vectors import scramble

GAVE_UP, PASSED, PASSES_BY_WAITING, ARRIVED = range(4)

NODE = record(whole="parent action leg")
SEEN = np.dtype([("key", "u8"), ("cost", "f4"), ("visits", "f4")])


class Style(NamedTuple):
    """How one search behaves."""

    hold: int  # steps for which each action is held
    greed: float  # the weight of the estimate against the time spent
    momentum: float
    grain: float  # states closer than this count as one
    restlessness: float  # the charge for each earlier visit to a place
    stops_on_arrival: bool


class Tree(NamedTuple):
    """The expanded states, and the search's other memory."""

    nodes: Table
    statuses: Table
    bodies: Table
    latches: Table
    heap: Table  # values are parent x ACTION_COUNT + action: such a child is simulated again
    seen: Table  # a hash table that forgets on collision


@kernel
def search(
    batch: Tables, terrain: Terrain, legs: Table, fields: Table, style: Style, tree: Tree
) -> tuple[int, int, int]:
    """Search from slot 0's state until the tree is full. Return result, last node and effort."""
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
            size = drop_least(tree.heap, size)
            leg = _play(sim, tree, legs, parent, action, style.hold)
            tree.nodes[node].parent, tree.nodes[node].action = parent, action
        _keep(sim, tree, node, leg)
        if leg == len(legs) and style.stops_on_arrival:
            return ARRIVED, node, effort
        if effort >= next_wait and _is_ahead_for_good(sim):
            tick = sim.status[0].tick
            while sim.status[0].outcome == RUNNING:
                step(sim, 0)
            if has_passed(sim):
                return PASSES_BY_WAITING, node, effort
            next_wait = effort + (sim.status[0].tick - tick) // 4
        for action in range(ACTION_COUNT if leg < len(legs) else 0):
            effort += 1
            reached = _play(sim, tree, legs, node, action, style.hold)
            if has_passed(sim):
                tree.nodes[node + 1].parent, tree.nodes[node + 1].action = node, action
                return PASSED, node + 1, effort
            priority = _priority(sim, terrain, legs, fields, reached, style, tree.seen)
            if priority < math.inf:
                size = push(tree.heap, size, priority, node * ACTION_COUNT + action)
    return GAVE_UP, 0, effort


@inner_kernel
def _play(sim: Tables, tree: Tree, legs: Table, node: int, action: int, hold: int) -> int:
    """Hold an action from a stored state. Return the leg that the route has then come to."""
    sim.status[0] = tree.statuses[node]
    for index in range(tree.bodies.shape[1]):
        sim.bodies[index] = tree.bodies[node, index]
    for index in range(tree.latches.shape[1]):
        sim.latches[index] = tree.latches[node, index]
    if sim.rules[0].has_moving_parts:
        pose_parts(sim)
    for _ in range(hold):
        step(sim, action)
    return _advance(sim, legs, tree.nodes[node].leg)


@small_kernel
def _keep(sim: Tables, tree: Tree, node: int, leg: int) -> None:
    tree.nodes[node].leg = leg
    tree.statuses[node] = sim.status[0]
    for index in range(tree.bodies.shape[1]):
        tree.bodies[node, index] = sim.bodies[index]
    for index in range(tree.latches.shape[1]):
        tree.latches[node, index] = sim.latches[index]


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
    cost = status.health / FULL_HEALTH if rules.tick_cost else 0.0
    if rules.has_hard_limit:
        cost = (rules.limit_ticks - status.paid_ticks) * rules.tick_cost
    return bool(status.reward - cost >= rules.pass_mark - 1e-6)


@inner_kernel
def _priority(
    sim: Tables, terrain: Terrain, legs: Table, fields: Table, leg: int, style: Style, seen: Table
) -> float:
    """Return the state's place in the queue: infinite if it is hopeless or nothing new."""
    status = sim.status[0]
    if status.outcome != RUNNING or _falls_short(sim):
        return math.inf
    if leg == len(legs):
        return -math.inf
    target = legs[leg]
    if status.tick > target.last:
        return math.inf
    spent = UNITS_PER_TICK * status.tick
    place, key = _keys(sim, target, leg, style.grain)
    entry = seen[key % np.uint64(len(seen))]
    if entry.key == key and entry.cost <= spent + 0.01:
        return math.inf
    entry.key, entry.cost = key, spent
    counter = seen[place % np.uint64(len(seen))]
    counter.visits += 1
    if target.needs_tool:
        ahead = estimate_with_tools(sim, terrain, fields[leg], target)
    else:
        ahead = estimate(sim, terrain, fields[leg], target, style.momentum)
    return float(spent + style.greed * ahead + style.restlessness * counter.visits)


@small_kernel
def _falls_short(sim: Tables) -> bool:
    rules = sim.rules[0]
    best = sim.status[0].reward
    for index in range(AGENT + 1, rules.ball_end):
        thing = sim.things[sim.bodies[index].thing]
        if sim.bodies[index].is_present and thing.sign > 0:
            best += max(thing.size[0], thing.initial, thing.final)
    return bool(best < rules.pass_mark - 1e-6 and rules.operation_count == 0)


@small_kernel
def _keys(sim: Tables, target: Record, leg: int, grain: float) -> tuple[np.uint64, np.uint64]:
    """Hash the state roughly, to count visits, and finely, to tell repeats."""
    rules, status, agent = sim.rules[0], sim.status[0], sim.bodies[AGENT]
    place = _mix(np.uint64(leg), float(status.collected), 1.0)
    for index in range(rules.ball_end, rules.body_count):
        block = sim.bodies[index]
        place = _mix(_mix(_mix(place, block.x, grain), block.z, grain), block.y, 0.3)
        place = _mix(place, (block.cos + 2 * block.sin) * block.radius, 2 * grain)
    if target.needs_tool:
        ball = sim.bodies[target.body]
        place = _mix(_mix(place, ball.x, grain), ball.z, grain)
    key = place
    for value in (agent.x, agent.y, agent.z):
        place, key = _mix(place, value, 4.0 if target.needs_tool else 1.0), _mix(key, value, grain)
    for value in (agent.vx, agent.vy, agent.vz, 14 * agent.cos, 14 * agent.sin):
        key = _mix(key, value + 3 * grain, 6 * grain)
    is_frozen = status.tick <= max(rules.hold_ticks, status.frozen_until)
    if target.is_moving or is_frozen or status.tick <= target.due or not status.is_supported:
        key = _mix(key, float(status.tick), 1.0)
        place = _mix(place, float(status.tick), 25.0)
    return place, key


@small_kernel
def _mix(key: np.uint64, value: float, grain: float) -> np.uint64:
    return scramble(key + np.uint64(math.floor(value / grain) + 2**31))
