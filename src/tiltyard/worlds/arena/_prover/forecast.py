"""What everything else does while the agent keeps out of the way."""

from typing import NamedTuple

import numpy as np

from tiltyard.worlds.arena._batch import Batch, Snapshot
from tiltyard.worlds.arena._rules.constants import AGENT, ON_TIMER
from tiltyard.worlds.arena._rules.records import Table

MAX_FORECAST_TICKS = 6000
MAX_FORECAST_PAIRS = 2e8  # of bodies, summed over ticks: crowds are foreseen less far
_OUT_OF_THE_WAY = 1e6  # a height


class Forecast(NamedTuple):
    bodies: Table  # (ticks, bodies), from the present state on
    first_tick: int
    ends_at_rest: bool
    scenery: Batch  # with walls and blocks where they end up

    def track_from(self, body: int, tick: int) -> Table:
        """Return a body's states from a tick of the episode on: at least the last."""
        return self.bodies[min(max(tick - self.first_tick, 0), len(self.bodies) - 1) :, body]


def forecast(now: Snapshot, tick_count: int) -> Forecast:
    scenery = Batch.resuming(now, {"decisionPeriod": 1, "hardTimeLimit": False})
    sim = scenery.slot_tables()
    sim.rules[0]["forbids_leaps"] = False
    sim.bodies[AGENT]["y"], sim.rules[0]["tick_cost"] = _OUT_OF_THE_WAY, 0
    timers = sim.triggers[sim.triggers["cause"] == ON_TIMER]
    tracks = [now.state.bodies]
    affordable = max(100, int(MAX_FORECAST_PAIRS / len(sim.bodies) ** 2))
    left, stretch, is_at_rest = min(tick_count, MAX_FORECAST_TICKS, affordable), 16, False
    while left > 0 and not is_at_rest:
        tracks.append(scenery.roll_out(np.zeros(min(left, stretch), np.int64)).bodies)
        left, stretch = left - stretch, 2 * stretch
        is_active = (sim.bodies["is_awake"] & sim.bodies["is_present"])[AGENT + 1 :].any()
        is_falling = sim.status[0]["fallen"] < sim.rules[0]["longest_drop"]
        is_emitting = (sim.latches["count"][timers["latch"]] != timers["limit"]).any()
        is_pressed = (sim.latches["due_tick"] > sim.status[0]["tick"]).any()
        is_at_rest = not (is_active or is_falling or is_emitting or is_pressed)
    bodies = np.concatenate(tracks, dtype=sim.bodies.dtype)
    return Forecast(bodies, int(now.state.statuses[0]["tick"]), is_at_rest, scenery)
