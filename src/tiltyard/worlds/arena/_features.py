"""Named measures of an arena, for reports."""

import math

from tiltyard.core._task import Task
from tiltyard.core._world import Options
from tiltyard.worlds.arena._batch import Batch
from tiltyard.worlds.arena._prover.fields import NO_WAY
from tiltyard.worlds.arena._prover.rewards import best_value, goals_of
from tiltyard.worlds.arena._prover.routes import standing_place
from tiltyard.worlds.arena._prover.search import SearchConfig
from tiltyard.worlds.arena._prover.searcher import Searcher
from tiltyard.worlds.arena._rules.constants import AGENT_RADIUS, BLOCK, DEATH_ZONE, HOT_ZONE, SOLID


def measure(task: Task, seed: int, options: Options) -> dict[str, float]:
    """Measure the first arena. Distances are to the most valuable goal, the nearest of equals."""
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
    return {name: round(float(value), 2) + 0.0 for name, value in features.items()}
