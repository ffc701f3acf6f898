"""How a failed episode ended, in words."""

from tiltyard.core._task import OUT_OF_TIME, Ending
from tiltyard.worlds.arena._batch import Batch
from tiltyard.worlds.arena._prover.rewards import best_value, goals_of, value_at
from tiltyard.worlds.arena._rules import constants as const
from tiltyard.worlds.arena._rules.records import NONE, Record, Tables

LEAST_FALL = 0.3  # a step that the agent may be unable to climb again

_BAD_GOAL = Ending("ate a bad goal", is_fatal=True)
_HEAT = Ending("stayed too long in a hot zone", is_fatal=True)


def ending_of(batch: Batch, slot: int) -> Ending | None:
    status, sim = batch.status(slot), batch.slot_tables(slot)
    if status["outcome"] == const.RUNNING or batch.has_passed(slot):
        return None
    if status["outcome"] == const.LEAPT:
        return Ending("leapt where leaps are forbidden", is_fatal=True)
    if status["outcome"] != const.FINISHED:
        return _timeout(batch, slot)
    thing = sim.things[status["last_thing"]]
    if thing["role"] == const.DEATH_ZONE:
        return Ending("entered a death zone", is_fatal=True)
    if thing["role"] != const.GOAL:
        device = "zone" if thing["role"] == const.DATA_ZONE else "button"
        return Ending(f"set off a {device} that ends the episode", is_fatal=True)
    if thing["sign"] <= 0:
        return _BAD_GOAL if thing["sign"] else Ending("took a decoy", is_fatal=True)
    return _too_little_reward(sim, thing)


def _too_little_reward(sim: Tables, goal: Record) -> Ending:
    """Say why the good goal that ended the episode was not enough."""
    rules, status = sim.rules[0], sim.status[0]
    missing = rules["pass_mark"] - status["reward"]
    time_cost = _time_cost(sim)
    value = value_at(goal, status["tick"] - sim.bodies[goal["body"]]["birth_tick"])
    left = list(goals_of(sim).values())

    def ending(cause: str, *, is_fatal: bool = True) -> Ending:
        return Ending(cause, is_fatal, f"{cause}, {missing:.3g} short of the pass mark")

    if goal["final"] > goal["initial"] and best_value(goal) - value >= missing:
        return ending("took a goal too early")
    if any(best_value(other) - value >= missing for other in left):
        return ending("took a lesser goal")
    if any(best_value(other) > 0 and not other["ends_episode"] for other in left):
        return ending("left goals behind")
    if _bad_goals_eaten(sim) >= missing:
        return _BAD_GOAL
    if status["heat"] >= max(missing, time_cost):
        return _HEAT
    if time_cost + status["heat"] + best_value(goal) - value >= missing:
        return ending("reached a goal too late", is_fatal=False)
    return _BAD_GOAL if _bad_goals_eaten(sim) else ending("earned too little reward")


def _timeout(batch: Batch, slot: int) -> Ending:
    """Name the mistake that drained the health or cut off the goals, if there was one."""
    sim = batch.slot_tables(slot)
    rules, status = sim.rules[0], sim.status[0]
    if status["last_thing"] != NONE and (eaten := _bad_goals_eaten(sim)):
        on_offer = sum(max(best_value(goal), 0) for goal in goals_of(sim).values())
        is_short = status["reward"] + _time_cost(sim) + on_offer < rules["pass_mark"]
        if is_short or (status["outcome"] == const.EXHAUSTED and eaten > _time_cost(sim)):
            return _BAD_GOAL
    if status["outcome"] == const.EXHAUSTED and status["heat"] > _time_cost(sim):
        return _HEAT
    if status["summit"] > sim.bodies[const.AGENT]["y"] + LEAST_FALL:
        from tiltyard.worlds.arena._prover.stranded import is_stranded  # slow to compile

        if is_stranded(batch.snapshot(slot)):
            return Ending("dropped to where the goals are out of reach", is_fatal=True)
    return OUT_OF_TIME


def _time_cost(sim: Tables) -> float:
    status = sim.status[0]
    return float((status["earlier_ticks"] + status["paid_ticks"]) * sim.rules[0]["tick_cost"])


def _bad_goals_eaten(sim: Tables) -> float:
    """Return what the listed bad goals that are gone have cost."""
    goals = sim.things[sim.things["is_placed"] & (sim.things["sign"] < 0)]
    is_eaten = ~sim.bodies["is_present"][goals["body"]] & ~goals["is_from_operation"]
    return float(goals["size"][is_eaten, 0].sum())
