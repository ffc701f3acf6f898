"""The arena's text view: its rules, its tools, and what the agent is told."""

import math
from collections.abc import Sequence
from typing import cast

from tiltyard.core._errors import plural
from tiltyard.core._sim import Sim
from tiltyard.core._task import Task
from tiltyard.core._text import Actions, Expert, TextView, Tool, ToolCall
from tiltyard.core._world import Options
from tiltyard.worlds.arena._batch import Batch
from tiltyard.worlds.arena._rules import constants as const
from tiltyard.worlds.arena._rules.constants import SIDE, TICK_S
from tiltyard.worlds.arena._sim import ArenaSim
from tiltyard.worlds.arena._text.driving import TOLERANCE, Driver, wrapped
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
glass stop you. You can drive up ramps, through tunnels and off edges, but not up a step over 0.2. \
You can push blocks, which push goals. Raised things fall. Spawners emit goals. Buttons and blue \
zones may set something off.
You see 100 degrees ahead, also while you turn, and through glass. Look before you drive. \
Boxes are given by their ranges, or their centre line and width. Top and base are heights."""
TIME = " Time passes only as you act, and costs 1 in {seconds:g} s. A half turn takes 1.8 s."

_DASH = {
    "type": "boolean",
    "default": False,
    "description": "Keep full speed until you are there, to leap or ram. You will overshoot.",
}
TOOLS = (
    Tool(
        "move",
        "Turn on the spot, then drive straight and stop. It avoids nothing.",
        {
            "turn": {
                "type": "number",
                "minimum": -360,
                "maximum": 360,
                "default": 0,
                "description": "Degrees to the right, or to the left if negative.",
            },
            "distance": {
                "type": "number",
                "minimum": -60,
                "maximum": 60,
                "default": 0,
                "description": "Units forward, or backward if negative.",
            },
            "dash": _DASH,
        },
    ),
    Tool(
        "go_to",
        "Turn to face a point, then drive straight to it and stop. It avoids nothing.",
        {
            "x": {"type": "number", "minimum": 0, "maximum": SIDE, "description": "The point's x."},
            "z": {"type": "number", "minimum": 0, "maximum": SIDE, "description": "The point's z."},
            "dash": _DASH,
        },
    ),
    Tool(
        "wait",
        "Stay where you are and watch.",
        {
            "seconds": {
                "type": "number",
                "minimum": 0,
                "maximum": LONGEST_CALL_S,
                "default": 1,
                "description": "How long.",
            }
        },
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
        time = TIME.format(seconds=seconds) if seconds else ""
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
        yield from driver.wait(given["seconds"])
        return None
    if call.name == "move":
        heading, distance = driver.heading + given["turn"], given["distance"]
        yield from driver.turn(given["turn"])
    else:
        heading, distance = _way_to(driver, given["x"], given["z"])
        if distance > TOLERANCE:
            yield from driver.turn(wrapped(heading - driver.heading))
            heading, distance = _way_to(driver, given["x"], given["z"])  # it may have coasted
    if abs(distance) <= TOLERANCE:
        return None
    has_arrived = yield from driver.drive(heading, distance, given["dash"])
    yield from driver.stop()
    return None if has_arrived else BLOCKED


def _way_to(driver: Driver, x: float, z: float) -> tuple[float, float]:
    east, north = x - driver.place[0], z - driver.place[1]
    return math.degrees(math.atan2(east, north)), math.hypot(east, north)


def _state(batch: Batch, slot: int) -> str:
    driver, status, rules = Driver(batch, slot), batch.status(slot), batch.tables.rules[slot, 0]
    height = number(batch.tables.bodies[slot, const.AGENT]["y"] - const.AGENT_RADIUS)
    text = f"You are at {point(*driver.place)}" + f" base {height}" * (height != "0")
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
