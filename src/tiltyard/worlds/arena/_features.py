"""Named measures of an arena, for reports."""

import math

import numpy as np

from tiltyard.core._task import Task
from tiltyard.core._world import Options
from tiltyard.worlds.arena._batch import Batch
from tiltyard.worlds.arena._prover.fields import NO_WAY
from tiltyard.worlds.arena._prover.flood import distance_from_above
from tiltyard.worlds.arena._prover.rewards import best_value, goals_of
from tiltyard.worlds.arena._prover.routes import standing_place
from tiltyard.worlds.arena._prover.search import UNITS_PER_TICK, SearchConfig
from tiltyard.worlds.arena._prover.searcher import Searcher
from tiltyard.worlds.arena._rules.constants import (
    AGENT_RADIUS,
    BLOCK,
    DEATH_ZONE,
    HOT_ZONE,
    SIDE,
    SOLID,
    TICKS_PER_TIME_UNIT,
)
from tiltyard.worlds.arena._rules.records import Tables

_SAMPLES = np.arange(0.25, SIDE, 0.5)  # along each side of the floor


def measure(task: Task, seed: int, options: Options) -> dict[str, float]:
    """Measure the first arena. Distances are to the most valuable goal, the nearest of equals.

    The time slack is the time limit over what the way to a lone goal takes at top speed.
    """
    batch = Batch.playing(task, seed, options)
    sim = batch.slot_tables()
    roles = sim.things["role"][sim.things["is_placed"] & ~sim.things["is_dormant"]].tolist()
    values = [best_value(goal) for goal in goals_of(sim).values()]
    zones = roles.count(DEATH_ZONE) + roles.count(HOT_ZONE)
    features: dict[str, float] = {
        "goals": sum(value > 0 for value in values),
        "hazards": sum(value < 0 for value in values) + zones,
        "obstacles": roles.count(SOLID) + roles.count(BLOCK),
    }
    if time_limit := task.content.arenas[0].time_limit:  # zero is no limit, not the tightest
        features["time limit (steps)"] = time_limit
    features |= _dangers(sim)
    planner = Searcher(batch).planner(SearchConfig(nodes=0))
    goals = [index for index, target in enumerate(planner.targets) if target.value > 0]
    if goals:
        index = max(goals, key=lambda i: (planner.targets[i].value, -planner.from_agent[i]))
        x, y, z, radius, _ = planner.targets[index].places[0]
        start = standing_place(sim, planner.navigator)[0]
        distance = math.hypot(x - start[0], z - start[2])
        features["distance to goal (units)"] = distance
        features["climb to goal (units)"] = round(y - radius - (start[1] - AGENT_RADIUS), 1)
        if planner.from_agent[index] < NO_WAY:
            way = planner.navigator.way_length(planner.reach, (x, y, z), radius)
            detour = (way + radius + AGENT_RADIUS) / max(distance, 1)
            features["detour (ratio)"] = max(detour, 1.0)
            if time_limit and len(goals) == 1:
                least_ticks = max(detour * distance, 1) / UNITS_PER_TICK
                features["time slack (ratio)"] = time_limit * TICKS_PER_TIME_UNIT / least_ticks
    return {name: round(float(value), 2) + 0.0 for name, value in features.items()}


def _dangers(sim: Tables) -> dict[str, float]:
    """Measure how much of the floor is deadly, and how much of the time limit is dark."""
    is_lava = np.zeros((len(_SAMPLES),) * 2, np.bool_)
    is_zone = sim.things["role"][sim.parts["thing"]] == DEATH_ZONE
    for zone in sim.parts[is_zone & sim.parts["is_present"]]:
        is_lava |= distance_from_above(zone, _SAMPLES, _SAMPLES) == 0
    features = {"lava (fraction of floor)": float(is_lava.mean())}
    if limit_ticks := int(sim.rules[0]["limit_ticks"]):
        ticks = np.arange(0, limit_ticks, TICKS_PER_TIME_UNIT)
        is_periodic = len(sim.blackouts) and sim.blackouts[0] < 0
        flips = (
            ticks // -sim.blackouts[0]
            if is_periodic
            else sim.blackouts.searchsorted(ticks, "right")
        )
        features["darkness (fraction of time)"] = float((flips % 2).mean())
    return features
