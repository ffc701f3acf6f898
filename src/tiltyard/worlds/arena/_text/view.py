"""The arena's text view: its rules, its tools, and what the agent is told."""

import math
from collections.abc import Sequence
from typing import cast

from tiltyard.core._errors import plural
from tiltyard.core._sim import Sim
from tiltyard.core._task import Task
from tiltyard.core._text import Actions, Expert, Schema, TextView, Tool, ToolCall
from tiltyard.core._world import Options
from tiltyard.worlds.arena._batch import Batch
from tiltyard.worlds.arena._rules import constants as const
from tiltyard.worlds.arena._rules.constants import SIDE, TICK_S
from tiltyard.worlds.arena._sim import ArenaSim
from tiltyard.worlds.arena._text.driving import (
    AT_REST,
    IDLE,
    OFF_LINE,
    TOLERANCE,
    Driver,
    Point,
    bearing,
    direction,
    wrapped,
)
from tiltyard.worlds.arena._text.observer import BLOCKED, HELD, NEXT_ARENA, WAS_DARK, Observer
from tiltyard.worlds.arena._text.wording import count_tokens, number, point

LONGEST_CALL_S = 30
GLANCE_TICKS = 9  # between looks during a call, in which the agent turns 18 degrees at most
FIRST_TOKENS, LATER_TOKENS = 750, 280  # of the rules and first observation, and of a reply

RULES = """\
You are a ball, 1 wide, in a fenced arena. Points are (x, z), each from 0 to 40. \
Heading 0 faces +z, and 90, to its right, faces +x.
You pass if the episode ends with a reward of at least {mark:.6g}.{time}
Touch a goal to take it. Green adds its size to your reward, purple its changing worth, grey \
nothing, and red subtracts its size: each ends the episode. Yellow adds its size, and ends it only \
if no green or yellow is left. Orange subtracts its size.
Lava costs 1 and ends the episode: keep your centre 0.6 away. Hot zones drain reward. Walls and \
glass stop you. You can drive up ramps, along the tops of walls, through tunnels and off edges, \
but not up a step over 0.2. You can push blocks, which push goals. Raised things fall. \
Spawners emit goals. Buttons and blue zones may set something off.
You see 100 degrees ahead, also while you turn, and through glass. Look before you drive. \
Boxes are given by their ranges, or their centre line and width. Top and base are heights, \
and moving is a velocity."""
TIME = """ Time passes only as you act, and {seconds:g} s cost 1 of reward. \
The episode ends when none is left{refill}. A half turn takes 1.8 s."""

MOST_VIA_POINTS = 8
THRUSTS, TURNS = ("brake", "forward", "back"), ("none", "right", "left")  # in the actions' order


def _number(description: str, low: float, high: float, **more: float) -> Schema:
    return {"type": "number", "minimum": low, "maximum": high, "description": description} | more


def _word(description: str, words: Sequence[str]) -> Schema:
    return {"type": "string", "enum": list(words), "default": words[0], "description": description}


_COORDINATE = {"type": "number", "minimum": 0, "maximum": SIDE}
TOOLS = (
    Tool(
        "move",
        "Turn on the spot, then drive straight and stop. It avoids nothing.",
        {
            "turn": _number("Degrees to the right, or left if negative.", -360, 360, default=0),
            "distance": _number("Units forward, or backward if negative.", -60, 60, default=0),
        },
    ),
    Tool(
        "go_to",
        "Turn to a point, drive straight to it and stop. It avoids nothing.",
        {
            "x": _number("The point's x.", 0, SIDE),
            "z": _number("The point's z.", 0, SIDE),
            "via": {
                "type": "array",
                "items": {"type": "array", "items": _COORDINATE, "minItems": 2, "maxItems": 2},
                "maxItems": MOST_VIA_POINTS,
                "default": [],
                "description": "Points [x, z] to drive to first. It is quicker than a call each.",
            },
            "may_reverse": {
                "type": "boolean",
                "default": False,
                "description": "Drive backward wherever that saves turning.",
            },
        },
    ),
    Tool(
        "steer",
        "Hold the raw controls, and do not stop afterwards: to leap, ram or race.",
        {
            "thrust": _word("It accelerates you, up to 26 units a second.", THRUSTS),
            "turn": _word("At 100 degrees a second.", TURNS),
            "seconds": _number("How long.", 0, LONGEST_CALL_S),
        },
    ),
    Tool(
        "wait",
        "Brake, stay and watch.",
        {"seconds": _number("How long.", 0, LONGEST_CALL_S, default=1)},
    ),
)


class ArenaText(TextView):
    """The agent's own state, and the things in its camera's sight, in the arena's coordinates."""

    max_turns = 150

    def __init__(self, task: Task, options: Options) -> None:
        super().__init__(task, options)
        self._observer: Observer | None = None
        self._tokens = FIRST_TOKENS - count_tokens(self.rules())  # left for the next observation

    def rules(self) -> str:
        first, *later = self.task.content.arenas
        seconds = first.time_limit * const.TICKS_PER_TIME_UNIT * TICK_S
        refill = "" if self.options["hardTimeLimit"] else ", but rewards refill it at that rate"
        time = TIME.format(seconds=seconds, refill=refill) if seconds else ""
        rules = RULES.format(mark=[first, *later][-1].pass_mark, time=time)
        if not self.options["pushing"]:
            rules = rules.replace("You can push blocks, which push goals.", "Blocks are fixed.")
        return rules + " A leap over a gap fails." * (not self.options["leaping"])

    def tools(self) -> Sequence[Tool]:
        return TOOLS

    def describe(self, sim: Sim, slot: int) -> str:
        batch = cast(ArenaSim, sim).batch
        state = _state(batch, slot)
        lines = self._observer_of(batch, slot).report(self._tokens - count_tokens(state))
        self._tokens = LATER_TOKENS
        return "\n".join([state, *lines])

    def actions(self, sim: Sim, slot: int, call: ToolCall) -> Actions:
        batch = cast(ArenaSim, sim).batch
        observer, period = self._observer_of(batch, slot), self.options["decisionPeriod"]
        # A look costs as the square of the things, so a crowded arena gets fewer.
        crowding = int(batch.tables.rules[slot, 0]["thing_count"]) // 300
        glance_steps = max(1, GLANCE_TICKS // period) + crowding**2
        actions, was_dark = _carry_out(Driver(batch, slot), call), False
        collected = batch.status(slot)["collected"]
        outcome: str | None = f"You gave up after {LONGEST_CALL_S} s."
        for step in range(1 + math.ceil(LONGEST_CALL_S / TICK_S / period)):
            try:
                action = next(actions)
            except StopIteration as stop:
                outcome = stop.value
                break
            if step % glance_steps == 0:
                was_dark |= observer.glance()
            yield action
            if batch.links[slot] is not observer.link:
                outcome, was_dark = NEXT_ARENA, False
                break
        taken = int(batch.status(slot)["collected"] - collected)
        meal = f"You took {plural(taken, 'goal')}." * (taken > 0)
        reply = " ".join(filter(None, [meal, outcome, WAS_DARK * was_dark]))
        self._tokens -= count_tokens(reply)
        return reply

    def expert(self) -> Expert:
        from tiltyard.worlds.arena._text.expert.policy import ArenaExpert  # has kernels of its own

        return ArenaExpert()

    def _observer_of(self, batch: Batch, slot: int) -> Observer:
        if self._observer is None or self._observer.link is not batch.links[slot]:
            self._observer = Observer(batch, slot)
        return self._observer


def _carry_out(driver: Driver, call: ToolCall) -> Actions:
    given = call.arguments
    if call.name == "wait":
        yield from driver.hold(IDLE, given["seconds"])
    elif call.name == "steer":
        action = 3 * THRUSTS.index(given["thrust"]) + TURNS.index(given["turn"])
        yield from driver.hold(action, given["seconds"])
    elif call.name == "go_to":
        points = [*map(tuple, given["via"]), (given["x"], given["z"])]
        return (yield from _travel(driver, points, may_reverse=given["may_reverse"]))
    else:
        (east, north), distance = direction(driver.heading + given["turn"]), given["distance"]
        yield from driver.turn(given["turn"])
        x, z = driver.motion.stopping_point
        end = x + distance * east, z + distance * north
        return (yield from _travel(driver, [end], may_reverse=distance < 0))
    return None


def _travel(driver: Driver, points: Sequence[Point], *, may_reverse: bool) -> Actions:
    start, heading, has_arrived = driver.motion.stopping_point, driver.heading, True
    for end in points:
        if has_arrived and math.dist(start, end) > TOLERANCE:
            heading = bearing(start, end)
            is_backward = may_reverse and abs(wrapped(heading - driver.heading)) > 90
            has_arrived = yield from driver.drive(start, end, is_backward=is_backward)
            heading += 180 * is_backward
            is_there = math.dist(driver.motion.stopping_point, end) < OFF_LINE / 2
            start = end if is_there else driver.motion.stopping_point
    yield from driver.stop(heading)
    return None if has_arrived else BLOCKED


def _state(batch: Batch, slot: int) -> str:
    driver, status, rules = Driver(batch, slot), batch.status(slot), batch.tables.rules[slot, 0]
    height = number(batch.tables.bodies[slot, const.AGENT]["y"] - const.AGENT_RADIUS)
    motion = driver.motion
    text = f"You are at {point(motion.x, motion.z)}" + f" base {height}" * (height != "0")
    text += f" moving {point(motion.vx, motion.vz)}" * (motion.speed >= AT_REST)
    text += f", heading {round(driver.heading) % 360}. Reward {round(status['reward'], 2) + 0.0:g}"
    if rules["tick_cost"]:
        ticks = status["health"] / const.FULL_HEALTH / rules["tick_cost"]
        if rules["has_hard_limit"]:
            ticks = rules["limit_ticks"] - status["paid_ticks"]
        text += f", {number(ticks * TICK_S)} s left"
    text += f". {HELD}" if driver.is_held else "."
    arena = batch.links[slot].arena
    if arena.merges_next:
        needs = f" with at least {arena.pass_mark:.6g}" * bool(arena.pass_mark)
        text += f" Ending this arena at a goal{needs} leads on to another."
    return text
