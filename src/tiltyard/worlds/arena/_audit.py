"""What an audit asks of the arena: ablations, what a solution touches, and trivial agents."""

from collections.abc import Callable, Sequence

import numpy as np

from tiltyard.core._agent import Agent
from tiltyard.core._kernels import kernel
from tiltyard.core._task import Task
from tiltyard.core._world import Ablation, Options
from tiltyard.worlds.arena._agents import BlindAgent, MemorylessAgent
from tiltyard.worlds.arena._batch import Batch
from tiltyard.worlds.arena._prover.forecast import Forecast, forecast
from tiltyard.worlds.arena._prover.reach import can_leave_floor
from tiltyard.worlds.arena._prover.rewards import best_value, goals_of, longest_life
from tiltyard.worlds.arena._prover.stranded import goals_in_reach
from tiltyard.worlds.arena._restrictions import is_of_kind
from tiltyard.worlds.arena._rules import constants as const
from tiltyard.worlds.arena._rules.constants import AGENT, AGENT_RADIUS, Tag
from tiltyard.worlds.arena._rules.geometry import sweep, touches
from tiltyard.worlds.arena._rules.records import NONE, Record, Table, Tables
from tiltyard.worlds.arena._rules.rules import step
from tiltyard.worlds.arena._rules.stepping import tables_at
from tiltyard.worlds.arena._rules.vectors import length, minus, position, scaled, velocity

SAME_PLACE = 0.5  # a goal that stays this near to its track has not been guided
BRUSH = 0.05  # the agent may be this far past a solid when the tick of its touch ends

_REMOVALS = {"ramps": "ramps", "blocks": "pushable blocks", "buttons": "buttons"}
_NAMES_BY_SHAPE = {const.WEDGE: "a ramp", const.ARCH: "a tunnel"}
_NAMES_BY_TAG = {
    Tag.IMMOVABLE: "a wall",
    Tag.MOVABLE: "a pushable block",
    Tag.HOLLOW_BOX: "a pushable block",
    Tag.GOOD_GOAL: "a good goal",
    Tag.GOOD_GOAL_MULTI: "a good goal",
    Tag.BAD_GOAL: "a bad goal",
    Tag.BAD_GOAL_MULTI: "a bad goal",
    Tag.DECOY_GOAL: "a decoy",
    Tag.DECOY_GOAL_BOUNCE: "a decoy",
    Tag.GOAL_SPAWNER: "a spawner",
    Tag.PILLAR_BUTTON: "a button",
    Tag.SIGN: "a sign",
    Tag.DEATH_ZONE: "a death zone",
    Tag.HOT_ZONE: "a hot zone",
    Tag.DATA_ZONE: "a data zone",
}


def ablations(task: Task, seed: int, options: Options) -> list[Ablation]:
    """Each is the same task under another option, so that the seed places everything alike."""
    arenas = [batch.slot_tables() for batch in _starts(task, seed, options)]
    found = []
    for name, what in _REMOVALS.items():
        if any((is_of_kind(sim.things, name) & sim.things["is_placed"]).any() for sim in arenas):
            is_tool = _is_tool(task, seed, options, name)
            found.append(Ablation(what, task, {**options, name: False}, is_tool))
            if name == "blocks" and options["pushing"]:
                found.append(Ablation("pushing", task, {**options, "pushing": False}))
    if options["leaping"] and any(map(can_leave_floor, arenas)):
        restricted = {**options, "leaping": False}
        found.append(Ablation("leaping", task, restricted, is_expected_to_matter=False))
    return found


def _starts(task: Task, seed: int, options: Options) -> list[Batch]:
    return [Batch.playing(task, seed, options, n) for n in range(len(task.content.arenas))]


def _is_tool(task: Task, seed: int, options: Options, removal: str) -> bool:
    """Tell whether things are there to be used, and so a pass without them is a shortcut.

    Taking away what stands in the way, guides a goal or trips a wall makes another task.
    """
    fixed = _starts(task, seed, {**options, "pushing": False})
    for before, after in zip(fixed, _starts(task, seed, {**options, removal: False}), strict=True):
        things = before.slot_tables().things, after.slot_tables().things
        if (things[0]["topples"] != things[1]["topples"]).any():
            return False
        goals = list(goals_of(before.slot_tables()))
        tracks = [_future_of(batch).bodies[:, goals] for batch in (before, after)]
        ticks = np.arange(max(map(len, tracks)))
        one, other = (track.take(ticks, axis=0, mode="clip") for track in tracks)
        if any((np.abs(one[axis] - other[axis]) > SAME_PLACE).any() for axis in "xyz"):
            return False
        if goals_in_reach(after).keys() - goals_in_reach(before).keys():
            return False
    return True


def _future_of(batch: Batch) -> Forecast:
    return forecast(batch.snapshot(), longest_life(batch.slot_tables()))


def touched(task: Task, seed: int, options: Options, actions: Sequence[int]) -> list[str]:
    batch, names = Batch.playing(task, seed, {**options, "decisionPeriod": 1}), []
    left, period = np.array(actions, np.int64), options["decisionPeriod"]
    while True:
        things = batch.slot_tables().things
        first_ticks = np.zeros((len(things), 2), np.int64)
        left = left[_note_touches(batch.tables, left, period, first_ticks) :]
        for index, is_on_top in sorted(np.argwhere(first_ticks), key=lambda at: first_ticks[*at]):
            names.append(_name_of(things[index], is_on_top=bool(is_on_top)))
        if not batch.continue_chain(0):
            return list(dict.fromkeys(names))


def _name_of(thing: Record, *, is_on_top: bool) -> str:
    if is_on_top and thing["tag"] == Tag.IMMOVABLE and thing["shape"] == const.BOX:
        return "a platform"
    return _NAMES_BY_SHAPE.get(thing["shape"]) or _NAMES_BY_TAG[Tag(thing["tag"])]


@kernel
def _note_touches(batch: Tables, actions: Table, period: int, first_ticks: Table) -> int:
    """Play slot 0 by ticks. Return how many actions were played.

    `first_ticks[thing]` gets the ticks of its first touch from the side, and from above.
    """
    sim = tables_at(batch, 0)
    rules, status, agent = sim.rules[0], sim.status[0], sim.bodies[AGENT]
    for tick in range(len(actions) * period):
        if status.outcome != const.RUNNING:
            return (tick + period - 1) // period
        for ball in sim.bodies[AGENT + 1 : rules.ball_end]:
            reach = ball.radius + AGENT_RADIUS + const.TOUCH_GAP
            is_met = ball.is_present and length(minus(position(ball), position(agent))) < reach
            if is_met and first_ticks[ball.thing, 0] == 0:
                first_ticks[ball.thing, 0] = tick + 1
        for index, part in enumerate(sim.parts[: rules.part_count]):
            reach = AGENT_RADIUS + BRUSH * (index < rules.solid_count)
            if part.body != NONE:  # a block moves on after the agent has hit it
                block = sim.bodies[part.body]
                reach += const.TICK_S * (length(velocity(block)) + abs(block.spin) * block.radius)
            side = int(agent.y > part.max_y)
            if first_ticks[part.thing, side] == 0 and touches(agent, part, reach):
                first_ticks[part.thing, side] = tick + 1
        step(sim, actions[tick // period])
    return len(actions)


def trivial_agents(task: Task, options: Options) -> dict[str, Callable[..., Agent]]:
    agents: dict[str, Callable[..., Agent]] = {"blind": BlindAgent}
    has_blackouts = any(arena.blackouts for arena in task.content.arenas)
    if has_blackouts or any(map(_hides_a_goal, _starts(task, task.seed_or(0), options))):
        agents["memoryless"] = MemorylessAgent
    return agents


def _hides_a_goal(batch: Batch) -> bool:
    """Tell whether a good goal can be seen from the start for a while, and then no longer."""
    sim, future = batch.slot_tables(), _future_of(batch)
    eye = sim.bodies[AGENT]
    for body, goal in goals_of(sim).items():
        track = future.bodies[:, body].copy()
        is_rolling_on = track[-1]["is_awake"] and goal["bounces"]  # so it may well come back
        if best_value(goal) <= 0 or is_rolling_on:
            continue
        is_seen_last = _is_ever_seen(future.scenery.tables, eye, track[-1:])
        if not is_seen_last and _is_ever_seen(batch.tables, eye, track):
            return True
    return False


@kernel
def _is_ever_seen(batch: Tables, eye: Record, track: Table) -> bool:
    """Tell whether no opaque solid of slot 0 hides the centre of a ball, somewhere on its track."""
    sim = tables_at(batch, 0)
    for ball in track:
        offset = minus(position(ball), position(eye))
        distance, is_hidden = length(offset), False
        for part in sim.parts[: sim.rules[0].solid_count]:
            if part.is_present and not sim.things[part.thing].is_transparent:
                way = scaled(offset, 1 / distance)
                is_hidden |= sweep(part, position(eye), way, 0.0, distance) < distance
        if not is_hidden:
            return True
    return False
