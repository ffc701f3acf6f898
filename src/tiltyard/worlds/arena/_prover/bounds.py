"""Sound arguments that an arena cannot be passed."""

import math
from dataclasses import dataclass

import numpy as np

from tiltyard.core._task import Task
from tiltyard.core._world import Options
from tiltyard.worlds.arena._batch import Batch, Snapshot
from tiltyard.worlds.arena._prover import rewards
from tiltyard.worlds.arena._prover.ceiling import EASING_HEIGHT, LONGEST_TICK
from tiltyard.worlds.arena._prover.footing import is_near
from tiltyard.worlds.arena._prover.forecast import Forecast, forecast
from tiltyard.worlds.arena._prover.pushing import find_regions, places_of
from tiltyard.worlds.arena._prover.reach import Reach, find_reach, is_hurled, is_on_floor
from tiltyard.worlds.arena._rules import constants as const
from tiltyard.worlds.arena._rules.constants import AGENT, AGENT_RADIUS, GRAVITY, TICK_S
from tiltyard.worlds.arena._rules.records import NONE, Record, Table, Tables

MAX_LANDING_TICKS = 2000


@dataclass(frozen=True, slots=True)
class Bound:
    """The most that an arena can add to the total, and why."""

    reward: float
    reason: str
    reach: Reach | None = None
    missed: tuple[int, ...] = ()  # the bodies of the goals that the reason is about
    horizon: float = math.inf  # the tick after which arriving is too late


@dataclass(frozen=True, slots=True)
class Shortfall:
    arena: int  # its place in the chain
    bound: Bound
    total: float  # the most with which that arena can end, rounded up; minus infinity if it cannot


def find_shortfall(
    task: Task,
    seed: int,
    options: Options,
    *,
    by_reach: bool = True,
    now: Snapshot | None = None,
) -> Shortfall | None:
    """Return the first arena of a chain whose pass mark is surely out of reach.

    `now` is a state of the running episode, by default its start.
    """
    now = now or Batch.playing(task, seed, options).snapshot()
    status, by_tick = now.state.statuses[0], {**options, "decisionPeriod": 1}
    total, collected = float(status["reward"]), int(status["collected"])
    for number in range(now.link.number, len(task.content.arenas)):
        needed = task.content.arenas[number].least_total - total - 2 * const.REWARD_TOLERANCE
        if is_present := number == now.link.number:
            batch, health = Batch.resuming(now, by_tick), status["health"] / const.FULL_HEALTH
        else:  # a later arena of a chain may start with next to no health
            batch, health = Batch.playing(task, seed, by_tick, number), 0.0
        sim = batch.slot_tables()
        sim.status[0]["collected"] = collected
        bound, collected = _bound_by_rewards(sim, health), rewards.fewest_collected(sim)
        if by_reach and bound.reward >= needed:
            by_fall = _bound_by_fall(batch) if is_present else None
            bound = by_fall or _bound_by_reach(batch, health, needed) or bound
        if bound.reward == -math.inf:
            return Shortfall(number, bound, bound.reward)
        total += bound.reward
        if bound.reward < needed:
            return Shortfall(number, bound, math.ceil(total * 1e4) / 1e4 + 0.0)
    return None


def _bound_by_rewards(sim: Tables, least_health: float) -> Bound:
    reward = rewards.most_reward(sim, least_health)
    if reward == -math.inf:
        return Bound(reward, "Nothing ends this arena and leaves some health")
    goals = sim.things[sim.things["is_placed"] & (sim.things["role"] == const.GOAL)]
    if not any(rewards.best_value(goal) > 0 for goal in goals):
        return Bound(reward, "There is no goal with a reward")
    if sim.status[0]["tick"]:
        return Bound(reward, "Even with every goal that is left, there is too little reward")
    return Bound(reward, "Even with every goal collected, there is too little reward")


def _landing(batch: Batch) -> tuple[Record, Table]:
    """Return the status and the bodies once the agent has landed, or the arena has ended.

    Until then, nothing that the agent does changes where it goes. The batch steps by ticks.
    """
    start = batch.snapshot()
    states, frame = start.state, 0
    if not batch.status()["is_supported"]:
        states = batch.roll_out(np.zeros(MAX_LANDING_TICKS, np.int64))
        batch.restore(start)
        landed = np.flatnonzero(states.statuses["is_supported"])
        frame = int(landed[0]) if len(landed) else -1
    return states.statuses[frame], states.bodies[frame]


def _bound_by_fall(batch: Batch) -> Bound | None:
    """Return the exact reward of an episode that ends before the agent has landed."""
    status, _ = _landing(batch)
    if status["outcome"] == const.RUNNING or batch.links[0].arena.merges_next:
        return None
    reward = float(status["reward"] - batch.status()["reward"])
    reason = "The agent is in the air, where it cannot steer, and the episode ends before it lands"
    return Bound(-math.inf if status["outcome"] == const.LEAPT else reward, reason)


def _bound_by_reach(batch: Batch, health: float, needed: float) -> Bound | None:
    """Bound the reward by where the agent can get. Return None if too much can be moved."""
    sim = batch.slot_tables()
    life, now = rewards.longest_life(sim), int(batch.status()["tick"])
    if rewards.has_other_rewards(sim):
        return None
    future = forecast(batch.snapshot(), life - now)
    is_foreseen = future.ends_at_rest or len(future.bodies) > life - now
    if not is_foreseen or _goals_meet(sim, future):
        return None

    status, bodies = _landing(batch)
    agent, is_untouched = bodies[AGENT], (bodies["is_present"] == sim.bodies["is_present"]).all()
    if not (status["is_supported"] and is_untouched and status["outcome"] == const.RUNNING):
        return None
    if is_hurled(agent):
        return None

    tick, can_leap = int(status["tick"]), not sim.rules[0]["forbids_leaps"]
    if is_on_floor(agent):
        tick = max(tick, int(sim.rules[0]["hold_ticks"]))
    scenery, goals = future.scenery.slot_tables(), rewards.goals_of(sim)
    trap_bodies = [
        body
        for body, goal in goals.items()
        if _is_trap(goal) and _lies_still(future, body, tick + _ticks_apart(agent, future, body))
    ]
    traps = future.bodies[-1, trap_bodies]
    reach = find_reach(scenery, agent, tick, traps, can_leap=can_leap)
    if _is_unsettled(sim, future, reach):
        return None
    blocks = scenery.parts[scenery.parts["is_present"] & (scenery.parts["body"] != NONE)]
    earliest: dict[int, float]
    # A block that is not even touched can be the ground that makes a flight no leap.
    is_bridged = not can_leap and reach.can_climb and any(is_near(reach.steps, b) for b in blocks)
    if can_push := is_bridged or any(map(reach.touches, blocks)):
        # A swinging block can hurl the agent, so neither its speed nor its death is counted on.
        traps = traps[:0]
        reach = find_reach(scenery, agent, tick, traps, is_mortal=False, is_shoved=True)
        if (moved := find_regions(future, reach)) is None:
            return None
        earliest = {
            body: 0
            if body in moved or _earliest_touch(reach, future, body, traps) < math.inf
            else math.inf
            for body in goals
        }
    else:
        earliest = {
            body: tick if body in trap_bodies else _earliest_touch(reach, future, body, traps)
            for body in goals
        }
    reward = rewards.most_reward(sim, health, earliest)
    if reward >= needed:
        return Bound(reward, "")
    in_reach = [body for body in goals if earliest[body] < math.inf]
    wanted = [body for body, goal in goals.items() if rewards.best_value(goal) > 0] or list(goals)
    missed = [body for body in wanted if body not in in_reach]
    if_time_were_free = rewards.most_reward(sim, health, dict.fromkeys(in_reach, 0))
    spare = if_time_were_free - needed
    if spare < 0 or missed == wanted:
        if not (missed := missed or [body for body in goals if body not in in_reach]):
            return _bound_by_rewards(sim, health)
        reason = _why_unreachable(scenery, reach, future, missed, traps, can_leap=can_leap)
        reason += ", and no block can be pushed to it" * can_push
        return Bound(reward, reason, reach, tuple(missed))
    tick_cost = max(sim.rules[0]["tick_cost"], 1e-12)
    horizon = min(life, rewards.last_free_tick(sim) + spare / tick_cost)
    body = max(set(wanted) - set(missed), key=earliest.__getitem__)
    limit = f"a pass allows {(horizon - now) * TICK_S:.2f} s"
    if earliest[body] <= horizon:
        limit = "too little reward is left by then"
    reason = (
        f"The goal at {_place(future.bodies[-1, body])} is too far for the time: getting there "
        f"takes at least {(earliest[body] - now) * TICK_S:.2f} s, and {limit}"
    )
    return Bound(reward, reason, reach, (body,), horizon)


def _is_trap(goal: Record) -> bool:
    return bool(goal["ends_episode"] and goal["sign"] <= 0)


def _lies_still(future: Forecast, body: int, tick: int) -> bool:
    """Tell whether a body stays put from this tick on, a last hair of settling aside."""
    later = future.track_from(body, tick)
    return all(np.ptp(later[axis]) < 0.01 for axis in "xyz")


def _ticks_apart(agent: Record, future: Forecast, body: int) -> int:
    """Bound the ticks that the agent needs to get near where a ball comes to rest."""
    ball = future.bodies[-1, body]
    gap = math.hypot(ball["x"] - agent["x"], ball["z"] - agent["z"]) - ball["radius"] - 1
    return max(0, int(gap / LONGEST_TICK))


def _goals_meet(sim: Tables, future: Forecast) -> bool:
    """Tell whether collecting one goal could change where another goes."""
    tracks = future.bodies[:, list(rewards.goals_of(sim))]
    rolls = np.ptp(tracks["x"], axis=0) + np.ptp(tracks["z"], axis=0) > 0
    is_raised = (tracks["y"] > tracks["radius"] + 0.03).any(axis=0)
    for one in np.flatnonzero(rolls | is_raised):
        own = tracks[:, one, None]
        reach = own["radius"] + tracks["radius"]
        apart = np.hypot(own["x"] - tracks["x"], own["z"] - tracks["z"])
        is_close = np.hypot(apart, own["y"] - tracks["y"]) < reach + 0.5
        meets = (is_close & ((apart < reach) | rolls | rolls[one])).any(axis=0)
        if meets.sum() > 1:  # it meets itself
            return True
    return False


def _is_unsettled(sim: Tables, future: Forecast, reach: Reach) -> bool:
    """Tell whether a block moves or rests on a goal, or the agent can get to a falling wall."""
    scenery, status = future.scenery.slot_tables(), sim.status[0]
    longest_drop = scenery.rules[0]["longest_drop"]
    fall_ticks = math.sqrt(2 * longest_drop / GRAVITY) / TICK_S + 1
    landing_tick = status["tick"] + fall_ticks - status["fall_ticks"]
    balls = scenery.bodies[AGENT + 1 : scenery.rules[0]["ball_end"]]
    for part in scenery.parts[scenery.parts["is_present"]]:
        if part["body"] != NONE:
            gaps = [
                np.maximum(part[f"min_{k}"] - balls[k], balls[k] - part[f"max_{k}"]) for k in "xyz"
            ]
            is_by_ball = (np.max(gaps, axis=0) < balls["radius"] + 0.1).any()
            is_propped = part["min_y"] > 0.01 and is_by_ball
            is_moving = not _lies_still(future, part["body"], reach.tick)
            if is_propped or is_moving:
                return True
        elif part["drop"] and status["fallen"] < longest_drop:
            x, z = reach.start["x"], reach.start["z"]
            gap_x = max(part["min_x"] - x, x - part["max_x"], 0)
            gap_z = max(part["min_z"] - z, z - part["max_z"], 0)
            gap = math.hypot(gap_x, gap_z) - AGENT_RADIUS
            if gap <= 0 or reach.earliest_tick(gap) <= landing_tick:
                return True
    return False


def _earliest_touch(reach: Reach, future: Forecast, body: int, traps: Table) -> float:
    track, touch = future.bodies[:, body], AGENT_RADIUS + const.TOUCH_GAP
    is_low = track["y"] - reach.highest - EASING_HEIGHT < track["radius"] + touch
    if not is_low.any():
        return math.inf
    distance = math.inf
    for x, y, z, radius in places_of(track[is_low]):
        # The step that ends on a trap could touch a goal beside it at the same time.
        gaps = np.hypot(traps["x"] - x, traps["z"] - z) - traps["radius"] - AGENT_RADIUS
        margin = LONGEST_TICK if (gaps < radius + touch).any() else 0
        distance = min(distance, reach.least_distance(x, y, z, radius + touch + margin))
    return max(reach.earliest_tick(distance), future.first_tick + int(np.argmax(is_low)))


def _why_unreachable(
    scenery: Tables,
    reach: Reach,
    future: Forecast,
    missed: list[int],
    traps: Table,
    *,
    can_leap: bool,
) -> str:
    ball = future.bodies[-1, missed[0]]
    others = f", like {len(missed) - 1} more," if len(missed) > 1 else ""
    goal = f"The goal at {_place(ball)}{others}"
    if not can_leap:
        leaping = find_reach(scenery, reach.start, reach.tick, traps)
        if _earliest_touch(leaping, future, missed[0], traps) < math.inf:
            return f"{goal} is cut off: no way leads to it without a leap"
    if len(traps) or reach.is_fatal.any():
        unharmed = find_reach(scenery, reach.start, reach.tick, traps[:0], is_mortal=False)
        if _earliest_touch(unharmed, future, missed[0], traps[:0]) < math.inf:
            return f"{goal} is cut off: every way to it crosses a death zone or a bad goal"
    height = ball["y"] - ball["radius"]
    if height > AGENT_RADIUS / 2:
        climb = "no ramp or ledge is in reach"
        if reach.can_climb:
            climb = "no ramp or ledge in reach is high and near enough"
        return f"{goal} stands at a height of {height:.1f} with no way up: {climb}"
    return f"{goal} is walled off: no gap toward it is wide enough for the agent"


def _place(ball: Record) -> str:
    return f"({ball['x']:.3g}, {ball['z']:.3g})"
