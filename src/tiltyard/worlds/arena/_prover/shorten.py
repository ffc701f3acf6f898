"""Shortens a solution by hill climbing: a steering controller retraces it and cuts its corners.

Each trial keeps the first steps and steers the rest by pure pursuit, with random settings. It
replaces the solution if it ends the same way, no later and with no less reward.
"""

import math

import numpy as np

from tiltyard.core._kernels import inner_kernel, kernel, record, small_kernel
from tiltyard.worlds.arena._batch import Batch
from tiltyard.worlds.arena._rules import constants as const
from tiltyard.worlds.arena._rules.constants import AGENT, BACK, FORWARD, LEFT, RIGHT, STAY, STRAIGHT
from tiltyard.worlds.arena._rules.records import NONE, Record, States, Table, Tables
from tiltyard.worlds.arena._rules.rules import step
from tiltyard.worlds.arena._rules.stepping import restore_state, save_state, tables_at
from tiltyard.worlds.arena._rules.vectors import Vec, along, dot, length, minus, position, velocity

MAX_TRIALS = 400
MAX_TICKS = 40_000  # of all trials together, in an arena that is not crowded
TYPICAL_SPEED = 20.0

# `start` and `switch` are fractions of the solution. Before `switch` the controller looks
# `first_lookahead` ahead and aims off by (`east`, `north`). It steers against sideways speed by
# `damping`, leads a moving goal by `lead`, and thrusts once the cosine of its error is `alignment`.
TRIAL = record(
    real="start switch first_lookahead lookahead east north damping lead alignment",
    flag="can_reverse",
)


def shorten(batch: Batch, actions: list[int], node_cost: int, *, can_leap: bool) -> list[int]:
    """Return actions that end slot 0's arena as well as these do, in no more steps.

    The batch is left as it was found.
    """
    now = batch.snapshot()
    ticks = len(actions) * int(batch.slot_tables().rules[0]["period"])
    trials = _draw_trials(min(MAX_TRIALS, 2 * MAX_TICKS // (ticks * node_cost)))
    if not len(trials):
        return actions
    best, states = np.array(actions, np.int64), batch.empty_states(len(actions) + 1)
    with batch.allowing_leaps(can_leap):
        count = _climb(batch.tables, best, np.empty_like(best), states, trials)
    batch.restore(now)
    return list(best[:count].tolist())


def _draw_trials(count: int) -> Table:
    draws = np.random.default_rng(0).random((10, count))
    trials = np.empty(count, TRIAL)
    trials["start"] = np.maximum(0, 1.3 * draws[0] - 0.3) ** 1.5
    trials["switch"] = trials["start"] + draws[1] * (1 - trials["start"])
    trials["first_lookahead"], trials["lookahead"] = 2 * 25 ** draws[2:4]
    trials["east"], trials["north"] = 3 * (2 * draws[4:6] - 1) ** 3
    trials["damping"] = 0.2 * draws[6] ** 2
    trials["lead"] = 1.5 * draws[7]
    trials["alignment"] = draws[8]
    trials["can_reverse"] = draws[9] < 0.5
    return trials


@kernel
def _climb(batch: Tables, best: Table, tried: Table, states: States, trials: Table) -> int:
    """Improve `best` in place. Return its length. `states` follow it, one before each action."""
    sim, count = tables_at(batch, 0), len(best)
    _record(sim, best, states, 0, count)
    for trial in trials:
        start = int(trial.start * count)
        restore_state(sim, states, start)
        end = _pursue(sim, tried, states, start, count, trial)
        status, rival = sim.status[0], states.statuses[count]
        if status.outcome == rival.outcome and status.reward >= rival.reward and end != NONE:
            for index in range(start, end):
                best[index] = tried[index]
            count = end
            restore_state(sim, states, start)
            _record(sim, best, states, start, count)
    return count


@inner_kernel
def _record(sim: Tables, actions: Table, states: States, start: int, end: int) -> None:
    for index in range(start, end):
        save_state(sim, states, index)
        step(sim, actions[index])
    save_state(sim, states, end)


@inner_kernel
def _pursue(
    sim: Tables, actions: Table, path: States, start: int, count: int, trial: Record
) -> int:
    """Steer along a path, taking the goals that it takes. Return the steps in all, or NONE."""
    agent, ahead = sim.bodies[AGENT], start
    for index in range(start, count):
        is_early = index < trial.switch * count
        lookahead = trial.first_lookahead if is_early else trial.lookahead
        goal = _goal_due(sim, path, ahead)
        while goal == NONE and ahead < count - 1:
            if length(minus(position(path.bodies[ahead, AGENT]), position(agent))) > lookahead:
                break
            ahead += 1
            goal = _goal_due(sim, path, ahead)
        aim = position(path.bodies[ahead + 1, AGENT])
        if goal != NONE:
            ball = sim.bodies[goal]
            seconds = trial.lead * length(minus(position(ball), position(agent))) / TYPICAL_SPEED
            aim = along(position(ball), velocity(ball), seconds)
        if is_early:
            aim = Vec(aim.x + trial.east, aim.y, aim.z + trial.north)
        actions[index] = _steer(agent, aim, trial, sim.rules[0].period)
        step(sim, actions[index])
        if sim.status[0].outcome != const.RUNNING:
            return index + 1
    return NONE


@small_kernel
def _goal_due(sim: Tables, path: States, index: int) -> int:
    """Return a good goal that the path takes at this step and that is still there, or NONE."""
    if path.statuses[index + 1].reward > path.statuses[index].reward:
        for body in range(AGENT + 1, sim.rules[0].ball_end):
            was_there = path.bodies[index, body].is_present and sim.bodies[body].is_present
            if was_there and not path.bodies[index + 1, body].is_present:
                return body
    return NONE


@small_kernel
def _steer(agent: Record, aim: Vec, trial: Record, period: int) -> int:
    way = _level_unit(minus(aim, position(agent)))
    sideways = along(velocity(agent), way, -dot(velocity(agent), way))
    thrust = _level_unit(along(way, sideways, -trial.damping))
    facing = thrust.x * agent.sin + thrust.z * agent.cos
    to_the_right = thrust.x * agent.cos - thrust.z * agent.sin
    move, turn = FORWARD, STRAIGHT
    if trial.can_reverse and facing < 0:
        move, facing, to_the_right = BACK, -facing, -to_the_right
    if facing < 0 or abs(to_the_right) > math.radians(const.TURN_DEGREES) * period / 2:
        turn = RIGHT if to_the_right > 0 else LEFT
    return 3 * (move if facing >= trial.alignment else STAY) + turn


@small_kernel
def _level_unit(direction: Vec) -> Vec:
    size = max(math.sqrt(direction.x**2 + direction.z**2), 1e-9)
    return Vec(direction.x / size, 0.0, direction.z / size)
