"""An upper bound on the reward of an arena's goals, however the agent gets to them."""

import math
from bisect import insort
from collections.abc import Mapping
from operator import neg
from typing import NamedTuple

import numpy as np

from tiltyard.worlds.arena._rules.constants import (
    AGENT,
    EMIT,
    END,
    FULL_HEALTH,
    GOAL,
    GRANT,
    GRANT_PER_TICK,
    SPAWN,
    TOGGLE,
)
from tiltyard.worlds.arena._rules.records import NONE, Record, Tables
from tiltyard.worlds.arena._things import Change

_REWARDING = (END, GRANT, GRANT_PER_TICK)


def best_value(goal: Record) -> float:
    """Return the most that collecting a goal can give."""
    return max(_values(goal))


def _values(goal: Record) -> list[float]:
    values = (goal["initial"], goal["final"]) if goal["change"] else (goal["size"][0],)
    return [float(goal["sign"] * value) for value in values]


def value_at(goal: Record, age_ticks: float) -> float:
    """Return what collecting a goal gives at this age."""
    if not goal["change"]:
        return best_value(goal)
    change = Change(goal["initial"], goal["final"], goal["rate"], goal["delay_ticks"])
    return float(goal["sign"] * change.value_at(int(age_ticks)))


def goals_of(sim: Tables) -> dict[int, Record]:
    """Return the goals that are there now, by body."""
    bodies = range(AGENT + 1, sim.rules[0]["ball_end"])
    return {i: sim.things[sim.bodies[i]["thing"]] for i in bodies if sim.bodies[i]["is_present"]}


def _spawnable_goals(sim: Tables) -> dict[int, Record]:
    """Return the goals that an operation or a spawner may bring in, by body."""
    if not any(code in (SPAWN, TOGGLE) for code in sim.operations["code"]):
        return {}
    things = sim.things[sim.bodies["thing"]]
    is_spawned = things["is_from_operation"] | (things["anchor"] != NONE)
    bodies = np.flatnonzero(is_spawned & things["is_placed"] & (things["role"] == GOAL))
    return {body: things[body] for body in bodies.tolist()}


def fewest_collected(sim: Tables) -> int:
    """Bound from below the positive goals collected by the time this arena leads to the next."""
    collected = int(sim.status[0]["collected"])
    if END in sim.operations["code"]:
        return collected
    afterwards = (
        max(collected + (min(_values(goal)) > 0), int(sim.bodies[body]["goal_count"]))
        for body, goal in (goals_of(sim) | _spawnable_goals(sim)).items()
    )
    return min(afterwards, default=collected)


def has_other_rewards(sim: Tables) -> bool:
    return any(code in (*_REWARDING, SPAWN, TOGGLE) for code in sim.operations["code"])


def longest_life(sim: Tables) -> int:
    """Return a tick by which any episode has ended. Each unit of food buys a time limit."""
    rules, status = sim.rules[0], sim.status[0]
    if not rules["tick_cost"] or (has_other_rewards(sim) and not rules["has_hard_limit"]):
        return int(rules["last_tick"])
    food = sum(max(0.0, best_value(g)) for g in goals_of(sim).values() if not g["ends_episode"])
    ticks = (status["health"] / FULL_HEALTH + food) / rules["tick_cost"]
    if rules["has_hard_limit"]:
        ticks = 1 / rules["tick_cost"] - status["paid_ticks"]
    return int(min(last_free_tick(sim) + ticks + 1, rules["last_tick"]))


def last_free_tick(sim: Tables) -> int:
    """Return the tick after which time has yet to be paid for: now, unless the agent is held."""
    return int(max(sim.rules[0]["hold_ticks"], sim.status[0]["tick"]))


def most_reward(sim: Tables, health: float, earliest: Mapping[int, float] | None = None) -> float:
    """Bound what the rest of an arena adds to the total, with this fraction of health or more.

    `earliest` bounds the tick at which each goal can be touched, and leaves out those that
    cannot be. In a later arena of a chain, `collected` may be a lower bound. Minus infinity means
    that an arena cannot lead on to the one that it is merged with.
    """
    codes, amounts = sim.operations["code"], sim.operations["amount"]
    grants = amounts[(codes == GRANT) | (codes == GRANT_PER_TICK)]
    spawnable = _spawnable_goals(sim)
    is_renewed = any(goal["sign"] > 0 and not goal["ends_episode"] for goal in spawnable.values())
    if (grants > 0).any() or is_renewed:
        return math.inf
    rules, status, life = sim.rules[0], sim.status[0], longest_life(sim)
    goals = goals_of(sim) | spawnable
    if earliest is None:
        earliest = dict.fromkeys(goals, 0)
    cost = {
        body: max(0.0, tick - last_free_tick(sim)) * rules["tick_cost"]
        for body, tick in {**earliest, **dict.fromkeys(spawnable, 0)}.items()
        if tick <= life
    }
    value = {body: best_value(goals[body]) for body in cost}
    for body in cost.keys() - spawnable.keys():  # a value only rises or only falls
        ticks, birth = (max(earliest[body], status["tick"]), life), sim.bodies[body]["birth_tick"]
        value[body] = max(value_at(goals[body], tick - birth) for tick in ticks)
    food = {body for body in cost if goals[body]["sign"] > 0 and not goals[body]["ends_episode"]}
    counts = np.where(sim.things["ends_episode"][sim.bodies["thing"]], 0, sim.bodies["goal_count"])
    exits = [_Exit(value[body], cost[body], counts[body]) for body in cost if body not in food]
    if len(ends := amounts[codes == END]):  # one trigger may run several
        exits.append(_Exit(ends[ends > 0].sum() or ends.max(), 0.0, 0))
    if rules["merges_next"]:
        exits = [way for way in exits if way.reward > -1]  # the others leave no health
    else:
        exits.append(_Exit(0.0, _cost_of_waiting(sim, health), 0))

    # Food ends the episode once the count is met, so only so much can be eaten before that.
    room = max(0, status["goal_count"] - status["collected"] - 1)
    if EMIT in codes:  # a spawner raises the count even if its goals found no place
        room = len(food)
    carried = math.inf if rules["follows_arena"] else status["collected"]
    best = -math.inf
    eaten: list[float] = []  # largest first
    for spent, reward in [(0.0, 0.0), *sorted((cost[body], value[body]) for body in food)]:
        if reward:
            insort(eaten, reward, key=neg)
        before_the_end = sum(eaten[:room])
        for way in exits:
            if carried + min(len(eaten), room) >= way.goal_count:
                best = max(best, before_the_end + way.reward - max(spent, way.cost))
        if eaten and carried + len(eaten) >= status["goal_count"]:
            best = max(best, sum(eaten[: room + 1]) - spent)
    return float(best)


class _Exit(NamedTuple):
    """A way to end the episode other than by eating the last of the food."""

    reward: float
    cost: float  # of the time until then
    goal_count: int  # that must have been collected


def _cost_of_waiting(sim: Tables, health: float) -> float:
    """Running out of time or health costs 1 in all, and so does a death zone.

    Without a time limit, or with one beyond the longest episode, waiting costs less.
    """
    rules, paid = sim.rules[0], sim.status[0]["paid_ticks"]
    ticks = rules["last_tick"] - last_free_tick(sim)
    if rules["has_hard_limit"] and rules["limit_ticks"]:
        ticks = min(ticks, rules["limit_ticks"] - paid)
    return float(min(1.0 if rules["has_hard_limit"] else health, ticks * rules["tick_cost"]))
