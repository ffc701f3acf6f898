"""An upper bound on the reward of an arena's goals, however the agent gets to them."""

import math
from collections.abc import Mapping

from tiltyard.worlds.arena._rules.constants import AGENT, END, GRANT, GRANT_PER_TICK, SPAWN, TOGGLE
from tiltyard.worlds.arena._rules.records import Record, Tables

_REWARDING = (END, GRANT, GRANT_PER_TICK)


def best_value(goal: Record) -> float:
    """Return the most that collecting a goal can give."""
    values = (goal["initial"], goal["final"]) if goal["change"] else (goal["size"][0],)
    return float(max(goal["sign"] * value for value in values))


def goals_of(sim: Tables) -> dict[int, Record]:
    """Return the goals that are there now, by body."""
    bodies = range(AGENT + 1, sim.rules[0]["ball_end"])
    return {i: sim.things[sim.bodies[i]["thing"]] for i in bodies if sim.bodies[i]["is_present"]}


def has_other_rewards(sim: Tables) -> bool:
    return any(code in (*_REWARDING, SPAWN, TOGGLE) for code in sim.operations["code"])


def longest_life(sim: Tables) -> int:
    """Return a tick by which any episode has ended. Each unit of food buys a time limit."""
    rules = sim.rules[0]
    if not rules["tick_cost"] or (has_other_rewards(sim) and not rules["has_hard_limit"]):
        return int(rules["last_tick"])
    food = sum(max(0.0, best_value(g)) for g in goals_of(sim).values() if not g["ends_episode"])
    limits = 1 if rules["has_hard_limit"] else 1 + food
    return int(min(rules["hold_ticks"] + limits / rules["tick_cost"] + 1, rules["last_tick"]))


def most_reward(sim: Tables, health: float, earliest: Mapping[int, float] | None = None) -> float:
    """Bound what an arena that starts now adds to the total, with this fraction of health or more.

    `earliest` bounds the tick at which each goal can be touched, and leaves out those that
    cannot be.
    """
    codes, amounts = sim.operations["code"], sim.operations["amount"]
    grants = amounts[(codes == GRANT) | (codes == GRANT_PER_TICK)]
    if (grants > 0).any() or ((codes == SPAWN) | (codes == TOGGLE)).any():
        return math.inf
    # Several zones may end the episode in the same tick.
    exits = amounts[codes == END]
    exit_reward = exits[exits > 0].sum() or exits.max(initial=-math.inf)
    rules, goals, life = sim.rules[0], goals_of(sim), longest_life(sim)
    if earliest is None:
        earliest = dict.fromkeys(goals, 0)
    cost = {
        body: max(0.0, tick - rules["hold_ticks"]) * rules["tick_cost"]
        for body, tick in earliest.items()
        if tick <= life
    }
    value = {body: best_value(goals[body]) for body in cost}
    endings = [body for body in cost if goals[body]["ends_episode"]]
    food = [body for body in cost if body not in endings and goals[body]["sign"] > 0]
    food.sort(key=cost.__getitem__)
    # Running out of time or health costs 1 in all, and so does a death zone. Without a time
    # limit, or with one beyond the longest episode, waiting costs less.
    running_out = 1.0 if rules["has_hard_limit"] else health
    waiting = min(running_out, (rules["last_tick"] - rules["hold_ticks"]) * rules["tick_cost"])
    best, eaten = -math.inf, 0.0
    for count in range(len(food) + 1):
        spent = cost[food[count - 1]] if count else 0.0
        eaten += value[food[count - 1]] if count else 0.0
        best = max(best, eaten - max(waiting, spent), eaten - spent + exit_reward)
        if 0 < rules["goal_count"] <= count:
            best = max(best, eaten - spent)
        for body in endings:
            best = max(best, eaten + value[body] - max(spent, cost[body]))
    return float(best)
