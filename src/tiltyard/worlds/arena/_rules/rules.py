"""One step of an episode: time, rewards, steering, motion and the ending."""

import math

from tiltyard.core._kernels import inner_kernel, small_kernel
from tiltyard.worlds.arena._rules import constants as const
from tiltyard.worlds.arena._rules.blocks import move_block
from tiltyard.worlds.arena._rules.bodies import goal_value, wake_above
from tiltyard.worlds.arena._rules.constants import AGENT, AGENT_RADIUS
from tiltyard.worlds.arena._rules.falling import lower_walls
from tiltyard.worlds.arena._rules.geometry import touches
from tiltyard.worlds.arena._rules.leaps import is_leap
from tiltyard.worlds.arena._rules.records import Record, Tables
from tiltyard.worlds.arena._rules.spheres import move_agent, move_ball
from tiltyard.worlds.arena._rules.triggers import add_reward, run_triggers
from tiltyard.worlds.arena._rules.vectors import Vec, dot, minus, position, scaled, turned, velocity

_TURN_COS = math.cos(math.radians(const.TURN_DEGREES))
_TURN_SIN = math.sin(math.radians(const.TURN_DEGREES))


@inner_kernel
def step(sim: Tables, action: int) -> None:
    """Repeat an action for one decision period, or until the episode ends."""
    rules, status = sim.rules[0], sim.status[0]
    for _ in range(rules.period):
        if status.outcome != const.RUNNING:
            return
        status.tick += 1
        is_held = status.tick <= rules.hold_ticks
        if not is_held:
            status.paid_ticks += 1
            add_reward(status, -rules.tick_cost)
        # As in Unity, what the agent touches is judged before anything moves.
        _apply_zones(sim)
        if rules.trigger_count and status.outcome == const.RUNNING:
            run_triggers(sim)
        _collect_goals(sim)
        _steer(sim.bodies[AGENT], status, action, is_held or status.tick < status.frozen_until)
        start = position(sim.bodies[AGENT])
        move_agent(sim)
        _judge_move(sim, start)
        move_others(sim)
        _check_ending(rules, status)


@small_kernel
def has_passed(sim: Tables) -> bool:
    """Tell whether this arena is passed. One that leads on must be left by an exit, alive."""
    rules, status = sim.rules[0], sim.status[0]
    if rules.merges_next and (status.outcome != const.FINISHED or status.health <= 0):
        return False
    is_enough = status.reward >= rules.pass_mark - const.REWARD_TOLERANCE
    return bool(status.outcome != const.RUNNING and status.outcome != const.LEAPT and is_enough)


@small_kernel
def move_others(sim: Tables) -> None:
    """Advance everything but the agent by one tick."""
    rules = sim.rules[0]
    if sim.status[0].fallen < rules.longest_drop:
        lower_walls(sim)
    for index in range(AGENT + 1, rules.body_count):
        if sim.bodies[index].is_awake and sim.bodies[index].is_present:
            if index < rules.ball_end:
                move_ball(sim, index)
            else:
                move_block(sim, index)


@small_kernel
def _apply_zones(sim: Tables) -> None:
    rules, status = sim.rules[0], sim.status[0]
    for zone in sim.parts[rules.solid_count : rules.part_count]:
        if touches(sim.bodies[AGENT], zone, AGENT_RADIUS):
            role = sim.things[zone.thing].role
            if role == const.HOT_ZONE:
                cost = max(const.HOT_ZONE_FACTOR * rules.tick_cost, const.LEAST_HOT_COST)
                add_reward(status, -cost)
                status.heat += cost
            elif role == const.DEATH_ZONE:
                add_reward(status, -1.0)
                status.outcome, status.last_thing = const.FINISHED, zone.thing
                return


@small_kernel
def _collect_goals(sim: Tables) -> None:
    agent, status = sim.bodies[AGENT], sim.status[0]
    for ball in sim.bodies[AGENT + 1 : sim.rules[0].ball_end]:
        offset = minus(position(ball), position(agent))
        is_touching = dot(offset, offset) < (ball.radius + AGENT_RADIUS + const.TOUCH_GAP) ** 2
        if is_touching and ball.is_present and status.outcome == const.RUNNING:
            _collect(sim, ball)


@inner_kernel
def _collect(sim: Tables, ball: Record) -> None:
    thing, status = sim.things[ball.thing], sim.status[0]
    reward = thing.sign * goal_value(thing, status.tick - ball.birth_tick)
    add_reward(status, reward)
    ball.is_present, status.last_thing = False, ball.thing
    status.collected += reward > 0
    if status.collected >= ball.goal_count:
        status.outcome = const.FINISHED
    wake_above(sim.bodies[: sim.rules[0].body_count], ball)


@small_kernel
def _steer(agent: Record, status: Record, action: int, is_frozen: bool) -> None:
    if is_frozen:
        agent.vx = agent.vz = 0.0
        return
    move, turn = action // 3, action % 3
    if status.is_supported and move == const.STAY:
        agent.vx, agent.vy, agent.vz = scaled(velocity(agent), const.BRAKE)
    elif status.is_supported:
        thrust = const.THRUST if move == const.FORWARD else -const.THRUST
        agent.vx += thrust * agent.sin
        agent.vz += thrust * agent.cos
    if turn != const.STRAIGHT:
        sin = _TURN_SIN if turn == const.RIGHT else -_TURN_SIN
        agent.sin, _, agent.cos = turned(Vec(agent.sin, 0.0, agent.cos), _TURN_COS, sin)


@small_kernel
def _judge_move(sim: Tables, start: Vec) -> None:
    status, end = sim.status[0], position(sim.bodies[AGENT])
    if end.y > status.summit and status.is_supported:
        status.summit = end.y
    if sim.rules[0].forbids_leaps and status.outcome == const.RUNNING and is_leap(sim, start, end):
        status.outcome = const.LEAPT


@small_kernel
def _check_ending(rules: Record, status: Record) -> None:
    if status.health < 1e-7:
        status.health = 0.0
    if status.outcome != const.RUNNING:
        return
    if status.health == 0 and not rules.has_hard_limit:
        status.outcome = const.EXHAUSTED
    elif status.tick >= rules.last_tick or (
        rules.has_hard_limit and status.paid_ticks == rules.limit_ticks > 0
    ):
        status.outcome = const.CUT_OFF
