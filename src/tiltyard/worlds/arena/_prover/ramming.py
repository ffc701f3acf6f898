"""Knocks a goal out of a place that the agent cannot enter, by driving a block straight at it.

A search gets behind the block. From its best states the agent lines up, charges and brakes.
"""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from tiltyard.worlds.arena._batch import Batch
from tiltyard.worlds.arena._prover.fields import NO_WAY
from tiltyard.worlds.arena._prover.routes import Target
from tiltyard.worlds.arena._prover.search import GAVE_UP, SearchConfig, SearchTree
from tiltyard.worlds.arena._prover.searcher import (
    CAREFUL_SEARCH,
    Searcher,
    SearchResult,
    has_death_zones,
)
from tiltyard.worlds.arena._rules import constants as const
from tiltyard.worlds.arena._rules.constants import AGENT, FORWARD, LEFT, RIGHT, RUNNING, STRAIGHT
from tiltyard.worlds.arena._rules.records import Record, Table, Tables

APPROACH_NODES = 1000
NEAR, NODES_PER_UNIT = 2.5, 60  # a search that ends farther off is made again, carefully
HOLD_CHANGES = (0, -3, 3, -6)  # in ticks, at each attempt
RUN_UP = 2.0  # from the agent's centre to the block
IN_LINE = 0.3  # an agent this near the line through block and goal charges from where it is
MAX_CHARGES, MAX_CHASES = 12, 3
CHARGE_TICKS, BRAKE_TICKS = 150, 30
CHARGE_EFFORT = 50  # in nodes
KNOCKED = 0.3  # a goal that moves this far has been hit
BRAKING_S = const.TICK_S / (1 - const.BRAKE * const.AGENT_DRAG)  # times a speed, the distance


class _Place(NamedTuple):
    """Where a charge starts, and the direction from there through the block to the goal."""

    x: float
    z: float
    east: float
    north: float


class _Explored(NamedTuple):
    tree: SearchTree
    size: int
    config: SearchConfig
    penalties: Table = 0.0  # for each state, as a start of the charge


def ram(batch: Batch, searcher: Searcher, config: SearchConfig, attempt: int = 0) -> SearchResult:
    """Search for a pass that frees the route's first goal, if that is cut off and there is a block.

    `searcher` is that of the batch's present state, in which the batch is left. Each later
    `attempt` comes to the block by other states.
    """
    sim, planner = batch.slot_tables(), searcher.planner(config)
    bodies = range(sim.rules[0]["ball_end"], sim.rules[0]["body_count"])
    blocks = [body for body in bodies if sim.bodies[body]["is_present"]]
    if not (blocks and planner.routes) or planner.from_agent[planner.routes[0].stops[0]] < NO_WAY:
        return SearchResult(GAVE_UP, [], 0)
    goal, start = planner.targets[planner.routes[0].stops[0]].body, batch.snapshot()
    block = min(blocks, key=lambda body: _apart(sim.bodies[body], sim.bodies[goal]))
    if not _apart(sim.bodies[block], sim.bodies[goal]):
        return SearchResult(GAVE_UP, [], 0)
    place = _behind(sim, block, goal)
    found = _explore(sim, searcher, place, goal, config, attempt)
    effort, chases = found.config.nodes, 0
    for approach in _approaches(batch, searcher, block, place, found):
        effort += CHARGE_EFFORT
        if charge := _charge(batch, goal):
            chase = Searcher(batch).follow_route(config)
            effort, chases = effort + chase.effort, chases + 1
            if chase.result != GAVE_UP:
                batch.restore(start)
                return SearchResult(chase.result, approach + charge + chase.actions, effort)
        batch.restore(start)
        if chases == MAX_CHASES:
            break
    return SearchResult(GAVE_UP, [], effort)


def _apart(one: Record, other: Record) -> float:
    return math.sqrt((one["x"] - other["x"]) ** 2 + (one["z"] - other["z"]) ** 2)


def _half_length(sim: Tables, block: int, east: float, north: float) -> float:
    """Return how far a block's thinnest part reaches from its centre in a direction."""
    parts = sim.parts[sim.parts["body"] == block]
    across = np.abs(east * parts["cos"] - north * parts["sin"]) / parts["half_x"]
    along = np.abs(east * parts["sin"] + north * parts["cos"]) / parts["half_z"]
    return float(1 / np.maximum(across, along).max())


def _behind(sim: Tables, block: int, goal: int) -> _Place:
    x, z = float(sim.bodies[block]["x"]), float(sim.bodies[block]["z"])
    apart = _apart(sim.bodies[block], sim.bodies[goal])
    east, north = (sim.bodies[goal]["x"] - x) / apart, (sim.bodies[goal]["z"] - z) / apart
    behind = RUN_UP + _half_length(sim, block, east, north)
    return _Place(x - behind * east, z - behind * north, east, north)


def _explore(
    sim: Tables, searcher: Searcher, place: _Place, goal: int, config: SearchConfig, attempt: int
) -> _Explored:
    target = Target(np.array([[place.x, const.AGENT_RADIUS, place.z, 0.1, 0]]), body=goal)

    def grow(config: SearchConfig, nodes: int) -> _Explored:
        hold_ticks = config.hold_ticks + HOLD_CHANGES[attempt]
        config = config._replace(nodes=nodes * (1 + attempt), hold_ticks=hold_ticks)
        return _Explored(*searcher.explore(target, config), config)

    found = grow(config._replace(momentum=0.1), APPROACH_NODES)
    agents = found.tree.states.bodies[: found.size, AGENT]
    if has_death_zones(sim) and np.hypot(agents["x"] - place.x, agents["z"] - place.z).min() > NEAR:
        planner = searcher.planner(config)
        if (way := planner.navigator.distances(planner.reach, target.places)[0]) < NO_WAY:
            careful = CAREFUL_SEARCH._replace(can_leap=config.can_leap)
            found = grow(careful, APPROACH_NODES + int(NODES_PER_UNIT * way))
            # A state may be near the place, and yet have a death zone in between.
            agents = found.tree.states.bodies[: found.size, AGENT]
            balls = np.column_stack([*(agents[axis] for axis in "xyz"), np.zeros((found.size, 2))])
            field = planner.navigator.field_to(target.places, goal)
            return found._replace(penalties=planner.navigator.distances(field, balls))
    return found


def _approaches(
    batch: Batch, searcher: Searcher, block: int, place: _Place, found: _Explored
) -> Iterator[list[int]]:
    """Play and yield ways to get behind the block. The caller restores the batch after each."""
    sim, (tree, count, config, penalties), (*_, east, north) = batch.slot_tables(), found, place
    x, z = float(sim.bodies[block]["x"]), float(sim.bodies[block]["z"])
    behind = RUN_UP + _half_length(sim, block, east, north)
    agents, blocks = tree.states.bodies[:count, AGENT], tree.states.bodies[:count, block]
    # From the block to where each agent would come to rest.
    to_x, to_z = (
        agents["x"] + BRAKING_S * agents["vx"] - x,
        agents["z"] + BRAKING_S * agents["vz"] - z,
    )
    ahead, aside = to_x * east + to_z * north, np.abs(to_x * north - to_z * east)
    shift = np.abs(blocks["x"] - x) + np.abs(blocks["z"] - z) + np.abs(blocks["spin"])
    haste = 0.02 * APPROACH_NODES / config.nodes  # or a long way would favour states far back on it
    costs = (
        aside + np.abs(ahead + behind) + 20 * shift + haste * tree.states.statuses["tick"][:count]
    )
    ranked = np.argsort(costs + penalties, kind="stable")[:MAX_CHARGES].tolist()
    # An agent that is pushing already carries on.
    for node in [0] * bool(ahead[0] < 0 and aside[0] < 2 * IN_LINE) + ranked:
        actions = searcher.actions_to(tree, node, config)
        batch.roll_out(actions)
        if aside[node] > IN_LINE * (1 if node else 2) or ahead[node] > 0:
            actions += _drive_to(batch, place.x, place.z)
        yield actions


def _drive_to(batch: Batch, x: float, z: float) -> list[int]:
    """Play and return actions that go straight to a point, and leave the agent able to stop."""
    actions, agent = _face(batch, x, z), batch.slot_tables().bodies[AGENT]
    for _ in range(CHARGE_TICKS // int(batch.slot_tables().rules[0]["period"])):
        to_x = x - agent["x"] - BRAKING_S * agent["vx"]
        to_z = z - agent["z"] - BRAKING_S * agent["vz"]
        if to_x * agent["sin"] + to_z * agent["cos"] < IN_LINE:
            break
        actions.append(3 * FORWARD)
        batch.roll_out(actions[-1:])
    return actions


def _face(batch: Batch, x: float, z: float) -> list[int]:
    """Play and return actions that brake and turn, until the agent heads for a point."""
    sim, actions = batch.slot_tables(), []
    period, agent = int(sim.rules[0]["period"]), sim.bodies[AGENT]
    for _ in range(CHARGE_TICKS // period):
        sin, cos, to_x, to_z = agent["sin"], agent["cos"], x - agent["x"], z - agent["z"]
        ahead, right = to_x * sin + to_z * cos, to_x * cos - to_z * sin
        is_facing = abs(right) < 0.6 * math.radians(const.TURN_DEGREES) * period * ahead
        if is_facing and abs(agent["vx"] * cos - agent["vz"] * sin) < 0.5:
            break
        actions.append(STRAIGHT if is_facing else RIGHT if right > 0 else LEFT)
        batch.roll_out(actions[-1:])
    return actions


def _charge(batch: Batch, goal: int) -> list[int]:
    """Play and return actions that set the goal rolling and leave the agent alive, or else none."""
    sim = batch.slot_tables()
    period, x, z = int(sim.rules[0]["period"]), sim.bodies[goal]["x"], sim.bodies[goal]["z"]
    turning, facing = _face(batch, x, z), batch.snapshot()

    def is_knocked(track: Table) -> Table:
        return np.abs(track["x"] - x) + np.abs(track["z"] - z) > KNOCKED

    track = batch.roll_out([3 * FORWARD] * (1 + CHARGE_TICKS // period)).bodies[:, goal]
    hit = np.flatnonzero(is_knocked(track))
    # A block slides on, so the agent may brake before the hit, and must if there is lava.
    latest = int(hit[0]) + 1 if len(hit) else len(track) * (batch.status()["outcome"] != RUNNING)
    for steps in range(latest, max(0, latest - BRAKE_TICKS // period), -2):
        batch.restore(facing)
        actions = [3 * FORWARD] * steps + [0] * (1 + BRAKE_TICKS // period)
        track = batch.roll_out(actions).bodies[:, goal]
        if batch.status()["outcome"] == RUNNING and is_knocked(track)[-1]:
            return turning + actions
    return []
