"""The kernels through which Python loads, steps and reads a batch."""

from typing import Any

import numpy as np

from tiltyard.core._kernels import inner_kernel, kernel, small_kernel
from tiltyard.worlds.arena._rules import constants as const
from tiltyard.worlds.arena._rules.bodies import balance_block, pose_parts, start_body
from tiltyard.worlds.arena._rules.placement import place_things, settle_things
from tiltyard.worlds.arena._rules.records import NONE, Blueprint, States, Table, Tables, copy_rows
from tiltyard.worlds.arena._rules.rules import has_passed, step
from tiltyard.worlds.arena._rules.triggers import first_goal_count
from tiltyard.worlds.arena._rules.vectors import splitmix64, turned, velocity


@small_kernel
def tables_at(batch: Tables, slot: int) -> Tables:
    return Tables(
        batch.rules[slot],
        batch.status[slot],
        batch.bodies[slot],
        batch.parts[slot],
        batch.nearby[slot],
        batch.things[slot],
        batch.latches[slot],
        batch.triggers[slot],
        batch.operations[slot],
        batch.blackouts[slot],
        batch.cells[slot],
        batch.poses[slot],
    )


@kernel
def load(batch: Tables, slot: int, plan: Blueprint, seed: int, period: int, is_hard: bool) -> bool:
    """Start an episode in one slot of a batch with room for it. Tell whether a wall topples."""
    sim = tables_at(batch, slot)
    sim.rules[0] = plan.rules[0]
    rules, status = sim.rules[0], sim.status[0]
    rules.period, rules.has_hard_limit = period, is_hard
    copy_rows(plan.triggers, sim.triggers)
    copy_rows(plan.operations, sim.operations)
    copy_rows(plan.blackouts, sim.blackouts)
    copy_rows(plan.cells, sim.cells)
    for latch in sim.latches[: rules.latch_count]:
        latch.reward_per_tick, latch.is_on = 0.0, False
        latch.count = latch.ready_tick = latch.due_tick = 0
    status.reward, status.health, status.fallen = 0.0, const.FULL_HEALTH, 0.0
    status.tick = status.paid_ticks = status.fall_ticks = 0
    status.earlier_ticks = status.frozen_until = 0
    status.outcome, status.is_supported = const.RUNNING, False
    status.heat, status.summit, status.last_thing = 0.0, 0.0, NONE
    status.random = rules.pattern_bits = splitmix64(np.uint64(seed))
    _link(sim, plan.things)
    place_things(sim, plan.things)
    has_toppling = settle_things(sim)
    _start_bodies(sim)
    _count_goals(sim)
    return has_toppling


@inner_kernel
def _link(sim: Tables, things: Table) -> None:
    """Tell each body and part which thing it belongs to."""
    sim.bodies[const.AGENT].thing = const.AGENT
    for index in range(sim.rules[0].agent_choices, sim.rules[0].thing_count):
        thing = things[index]
        if thing.body != NONE:
            sim.bodies[thing.body].thing = index
        for part in sim.parts[thing.first_part : thing.part_end]:
            part.thing, part.body, part.latch, part.drop = index, thing.body, thing.latch, 0.0
            part.topples = False


@inner_kernel
def _start_bodies(sim: Tables) -> None:
    """Set up what is there at the start, with raised things back in the air."""
    rules = sim.rules[0]
    rules.hold_ticks = sim.things[const.AGENT].delay_ticks
    for index in range(rules.thing_count):
        thing = sim.things[index]
        is_there = thing.is_placed and not thing.is_dormant
        if thing.latch != NONE:
            sim.latches[thing.latch].is_on = is_there
        if thing.body != NONE and (index == const.AGENT or thing.body != const.AGENT):
            sim.bodies[thing.body].is_present = is_there
        if thing.role == const.BLOCK and thing.is_placed and thing.body != NONE:
            balance_block(thing, sim.parts)
            start_body(sim, thing.body)
    for part in sim.parts[: rules.part_count]:
        if part.body == NONE:
            part.home_y = part.y
            rules.longest_drop = max(rules.longest_drop, part.drop)
        rules.has_moving_parts |= part.body != NONE or part.latch != NONE or part.drop > 0
    pose_parts(sim)
    for index in range(rules.ball_end):
        start_body(sim, index)


@inner_kernel
def _count_goals(sim: Tables) -> None:
    """Give each goal its count, from the goals that found a place."""
    status, balls = sim.status[0], sim.bodies[const.AGENT + 1 : sim.rules[0].ball_end]
    status.collected = status.goal_count = status.uncounted = bad_multis = 0
    for ball in balls:
        goal = sim.things[ball.thing]
        if ball.is_present and goal.is_from_operation:
            status.uncounted += goal.is_counted
        elif ball.is_present:
            status.goal_count += goal.is_counted
            bad_multis += goal.count_rule == const.ALL_BAD_MULTIS
    for ball in balls:
        ball.goal_count = first_goal_count(status, sim.things[ball.thing], bad_multis)


@kernel
def step_all(batch: Tables, start: int, stop: int, actions: Table, steps: tuple[Any, ...]) -> None:
    """Step a range of slots, and fill in a `Steps`."""
    rewards, terminated, truncated, passed = steps
    for slot in range(start, stop):
        sim, status = tables_at(batch, slot), batch.status[slot, 0]
        before = status.reward
        step(sim, actions[slot])
        rewards[slot], passed[slot] = status.reward - before, has_passed(sim)
        truncated[slot] = status.outcome == const.CUT_OFF
        terminated[slot] = status.outcome not in (const.RUNNING, const.CUT_OFF)


@kernel
def read_vectors(
    statuses: Table, bodies: Table, health: Table, velocities: Table, positions: Table
) -> None:
    """Fill in each agent's health, its velocity in its own frame, and its position."""
    for slot in range(len(health)):
        agent = bodies[slot, const.AGENT]
        health[slot, 0] = statuses[slot, 0].health
        own = turned(velocity(agent), agent.cos, -agent.sin)
        velocities[slot, 0], velocities[slot, 1], velocities[slot, 2] = own
        positions[slot, 0], positions[slot, 2] = agent.x, agent.z
        positions[slot, 1] = agent.y - const.FLOOR_SINK


@kernel
def roll_out(batch: Tables, actions: Table, states: States) -> int:
    """Play actions in slot 0 and keep the state after each. Return how many were played."""
    sim = tables_at(batch, 0)
    for frame in range(len(actions)):
        if sim.status[0].outcome != const.RUNNING:
            return frame
        step(sim, actions[frame])
        save_state(sim, states, frame)
    return len(actions)


@small_kernel
def save_state(sim: Tables, states: States, row: int) -> None:
    states.statuses[row] = sim.status[0]
    copy_rows(sim.bodies, states.bodies[row])
    copy_rows(sim.latches, states.latches[row])


@kernel
def restore_state(sim: Tables, states: States, row: int) -> None:
    sim.status[0] = states.statuses[row]
    copy_rows(states.bodies[row], sim.bodies)
    copy_rows(states.latches[row], sim.latches)
    if sim.rules[0].has_moving_parts:
        pose_parts(sim)
