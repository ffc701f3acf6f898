"""Data zones, buttons and spawners: what sets them off, and the operations they run."""

from tiltyard.core._kernels import inner_kernel, small_kernel
from tiltyard.worlds.arena._rules import constants as const
from tiltyard.worlds.arena._rules.bodies import pose_parts, start_body, wake_all
from tiltyard.worlds.arena._rules.constants import AGENT, AGENT_RADIUS
from tiltyard.worlds.arena._rules.geometry import overlaps, touches, update_bounds
from tiltyard.worlds.arena._rules.records import NONE, Record, Tables
from tiltyard.worlds.arena._rules.shapes import build_box
from tiltyard.worlds.arena._rules.vectors import uniform


@small_kernel
def add_reward(status: Record, reward: float) -> None:
    status.reward += reward
    status.health = min(const.FULL_HEALTH, status.health + const.FULL_HEALTH * reward)


@inner_kernel
def run_triggers(sim: Tables) -> None:
    status = sim.status[0]
    for trigger in sim.triggers[: sim.rules[0].trigger_count]:
        latch, part = sim.latches[trigger.latch], sim.parts[sim.things[trigger.thing].first_part]
        if trigger.cause == const.ON_TIMER:
            is_due = part.is_present and latch.count != trigger.limit
        else:
            reach = AGENT_RADIUS + (0.0 if trigger.cause == const.ON_ENTRY else const.TOUCH_GAP)
            was_touching, latch.is_on = latch.is_on, touches(sim.bodies[AGENT], part, reach)
            is_due = latch.is_on and not was_touching
        if is_due and status.tick >= max(trigger.start, latch.ready_tick):
            latch.due_tick = status.tick + trigger.delay
            latch.ready_tick = latch.due_tick + trigger.period
            latch.count += trigger.cause != const.ON_TIMER
        if status.tick == latch.due_tick and part.is_present:
            latch.reward_per_tick = 0.0
            has_room = True
            for number in range(trigger.operation_count):
                has_room &= _run(sim, trigger.first_operation + number, latch)
            latch.count += has_room and trigger.cause == const.ON_TIMER
        if latch.is_on:
            add_reward(status, latch.reward_per_tick)
        if status.outcome != const.RUNNING:
            status.last_thing = trigger.thing
            return


@inner_kernel
def _run(sim: Tables, index: int, trigger_latch: Record) -> bool:
    """Run an operation. Return False if what it should spawn found no room."""
    status, operation = sim.status[0], sim.operations[index]
    while operation.code == const.PICK_ONE or operation.code == const.LIMIT:
        index = operation.first
        if operation.code == const.PICK_ONE:
            draw = uniform(status, 0.0, 1.0)  # the weights are running totals up to 1
            while sim.operations[index].weight <= draw:
                index += 1
        elif 0 <= operation.amount <= sim.latches[operation.latch].count:
            return True
        else:
            sim.latches[operation.latch].count += 1
        operation = sim.operations[index]
    if operation.code == const.END or operation.code == const.GRANT:
        add_reward(status, operation.amount)
    if operation.code == const.END:
        status.outcome = const.FINISHED
    elif operation.code == const.GRANT_PER_TICK:
        trigger_latch.reward_per_tick += operation.amount
    elif operation.code == const.FREEZE:
        status.frozen_until = max(status.frozen_until, status.tick + int(operation.amount))
    elif operation.code == const.TOGGLE:
        for thing in range(operation.first, operation.first + operation.count):
            _set_presence(sim, thing, not is_present(sim, thing))
    elif operation.code == const.SPAWN:
        return _spawn(sim, operation)
    elif operation.code == const.EMIT:
        _count_emitted_goal(sim)
    return True


@inner_kernel
def _count_emitted_goal(sim: Tables) -> None:
    """Raise the multi goals' count. Good goals that operations have spawned now join them."""
    status = sim.status[0]
    status.goal_count += 1 + status.uncounted
    status.uncounted = 0
    for ball in sim.bodies[AGENT + 1 : sim.rules[0].ball_end]:
        if sim.things[ball.thing].count_rule == const.ALL_GOOD_GOALS:
            ball.goal_count = status.goal_count


@small_kernel
def first_goal_count(status: Record, goal: Record, bad_multis: int) -> int:
    """Return the count with which a goal appears."""
    if goal.count_rule == const.NO_GOALS:
        return 0
    if goal.count_rule == const.ONE_GOAL or goal.is_from_operation:
        return 1
    return int(status.goal_count) if goal.count_rule == const.ALL_GOOD_GOALS else bad_multis


@inner_kernel
def _spawn(sim: Tables, operation: Record) -> bool:
    """Bring in the next absent copy of each thing. Copies that were collected are used again."""
    latch = sim.latches[operation.latch]
    has_spawned = False
    for number in range(operation.count):
        for turn in range(latch.count, latch.count + operation.copies):
            thing = operation.first + turn % operation.copies * operation.count + number
            if not is_present(sim, thing) and _set_presence(sim, thing, True):
                has_spawned = True
                break
    latch.count += 1
    return has_spawned


@small_kernel
def is_present(sim: Tables, index: int) -> bool:
    thing = sim.things[index]
    if thing.body != NONE:
        return bool(sim.bodies[thing.body].is_present)
    return bool(sim.latches[thing.latch].is_on)


@inner_kernel
def _set_presence(sim: Tables, index: int, present: bool) -> bool:
    """Remove a thing, or show it unless its place is taken. Tell whether that was done."""
    thing, status = sim.things[index], sim.status[0]
    if not thing.is_placed or (present and thing.is_from_operation and _is_taken(sim, thing)):
        return False
    if present and thing.body != NONE:
        start_body(sim, thing.body)
        sim.bodies[thing.body].goal_count = first_goal_count(status, thing, 0)
        status.uncounted += thing.is_counted and thing.is_from_operation
    if thing.body != NONE:
        sim.bodies[thing.body].is_present = present
    else:
        sim.latches[thing.latch].is_on = present
    pose_parts(sim)
    wake_all(sim)
    return True


@inner_kernel
def _is_taken(sim: Tables, thing: Record) -> bool:
    """Tell whether what can move or vanish is in a thing's place. Placement saw to the rest."""
    if thing.role > const.GOAL:
        return False  # a zone
    rules = sim.rules[0]
    box = sim.parts[rules.part_count]
    build_box(thing, 0, box)
    if thing.shape == const.SPHERE:
        box.cos, box.sin = 1.0, 0.0
    elif thing.topples:  # it appears where it has fallen to
        sim.parts[rules.part_count] = sim.parts[thing.first_part]
        box.is_present = True
    # It has settled flush against what it stands on.
    box.half_y -= const.MAX_OVERLAP
    update_bounds(box)
    for part in sim.parts[: rules.solid_count]:
        if (part.body != NONE or part.latch != NONE) and overlaps(box, part):
            return True
    for sphere in sim.bodies[: rules.ball_end]:
        if sphere.is_present and touches(sphere, box, sphere.radius - 1e-9):
            return True
    return False
