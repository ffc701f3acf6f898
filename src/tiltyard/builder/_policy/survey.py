"""Measuring a policy: whole builds, played through observations alone."""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from tiltyard.builder._policy.player import PolicyBuilder, Result
from tiltyard.builder._policy.policy import Policy
from tiltyard.worlds.voxel._grid import GROUND, Grid
from tiltyard.worlds.voxel._score import score
from tiltyard.worlds.voxel._sim.commands import WALKING
from tiltyard.worlds.voxel._sim.rules import step_worlds
from tiltyard.worlds.voxel._sim.state import START_POSE, begin, new_worlds, poses


class Build(NamedTuple):
    results: list[Result]
    is_exact: bool
    f1_strict: float


def play_build(
    policy: Policy, start: Grid, target: Grid, seed: int, pose: Sequence[float] = START_POSE
) -> Build:
    """Let the builder work until it is done, or gives up."""
    builder, worlds = PolicyBuilder(policy), new_worlds(1)
    builder.reset(target, seed)
    begin(world := worlds[0], start, target, pose=pose)
    while not builder.is_done:
        seen = {
            "agentPos": poses(worlds)[0],
            "grid": world["grid"],
            "inventory": world["inventory"],
        }
        step_worlds(worlds, WALKING.take([builder.act(seen)]))
    built = world["grid"].copy()
    return Build(
        builder.results, np.array_equal(built, target), score(start, target, built).f1_strict
    )


def summarise(builds: Iterable[Build]) -> dict[str, float]:
    """Count subtasks by height and outcome, and builds that were exact, or even flawless."""
    counts, f1s = Counter[str](), []
    for build in builds:
        for subtask, outcome, steps in build.results:
            kind = "floor" if subtask.y == GROUND else "raised"
            counts.update(
                {kind: 1, f"{kind}_done": int(outcome == "done"), outcome: 1, "steps": steps}
            )
        is_flawless = build.is_exact and all(each.outcome == "done" for each in build.results)
        counts.update(builds=1, exact=int(build.is_exact), flawless=int(is_flawless))
        f1s.append(build.f1_strict)
    names = "builds flawless exact floor floor_done raised raised_done wrong late lost steps"
    return {name: counts[name] for name in names.split()} | {"f1_strict": float(np.mean(f1s))}
