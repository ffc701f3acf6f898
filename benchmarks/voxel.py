"""The voxel environments' speed, and how well the scripted builder builds.

    python benchmarks/voxel.py [--figures N]

Speeds are per CPU second, with random actions and episodes of 250 steps. The baseline is IGLU's
gridworld under the same conditions, as recorded in the reference data.
"""

import argparse
import json
import time
from collections.abc import Sequence
from pathlib import Path
from statistics import fmean, median
from typing import Any

import gymnasium
import numpy as np

import tiltyard
import tiltyard.envs
from tiltyard.builder._figures import random_figure
from tiltyard.builder._pipeline import carry_out
from tiltyard.core._task import Task
from tiltyard.worlds._vector_env import SimVectorEnv
from tiltyard.worlds.voxel._grid import Grid, empty_grid
from tiltyard.worlds.voxel._rules.commands import WALKING
from tiltyard.worlds.voxel._rules.rules import step_worlds
from tiltyard.worlds.voxel._score import score
from tiltyard.worlds.voxel._scripted import ScriptedBuilder

DATA = Path(__file__).parents[2] / "shared/voxel"
ENV_ID, EPISODE_STEPS = "tiltyard/Voxel-v0", 250
FIGURE_SEED = 20_000


def steps_per_s(tasks: Sequence[Task], count: int | None, episodes: int, **options: Any) -> float:
    """Return the median rate of some episodes, resets included, of one world or `count` at once."""
    options |= {"task": tasks, "max_steps": EPISODE_STEPS}
    env: Any = (
        gymnasium.make_vec(ENV_ID, count, **options) if count else gymnasium.make(ENV_ID, **options)
    )
    env.action_space.seed(0)
    actions = [env.action_space.sample() for _ in range(EPISODE_STEPS)]
    rates = []
    for episode in range(episodes):
        began = time.process_time()
        env.reset(seed=None if episode else 0)
        for action in actions:
            env.step(action)
        rates.append(EPISODE_STEPS * (count or 1) / (time.process_time() - began))
    return median(rates)


def kernel_steps_per_s(tasks: Sequence[Task], count: int = 512, episodes: int = 15) -> float:
    env = SimVectorEnv(count, tasks, world="voxel")
    actions = np.random.default_rng(0).integers(len(WALKING), size=(EPISODE_STEPS, count))
    rates = []
    for episode in range(episodes):
        env.reset(seed=episode)
        began = time.process_time()
        for row in actions:
            step_worlds(env.sim.worlds, WALKING.take(row))
        rates.append(actions.size / (time.process_time() - began))
    return median(rates)


def print_builds(name: str, targets: Sequence[Grid]) -> None:
    began, empty = time.process_time(), empty_grid()
    builds = [carry_out(ScriptedBuilder(), empty, target, 0) for target in targets]
    cpu_s = (time.process_time() - began) / len(targets)
    pairs = [(target, build.grid) for target, build in zip(targets, builds, strict=True)]
    print(
        f"{name}: {sum(np.array_equal(*pair) for pair in pairs)} of {len(pairs)} exact, "
        f"strict F1 {fmean(score(empty, *pair).f1_strict for pair in pairs):.4f}, "
        f"{fmean(len(build.actions) for build in builds):.0f} steps and {cpu_s:.2f} CPU s each"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--figures", type=int, default=200, help="0 measures speed alone")
    count = parser.parse_args().figures
    goals = tiltyard.load_tasks(DATA / "goals.json")
    print("IGLU's gridworld:", json.loads((DATA / "oracle/speed.json").read_text()))
    for name, worlds, episodes, options in (
        ("make_vec, 512 worlds", 512, 15, {}),
        ("make_vec, 512 worlds, copy=False", 512, 15, {"copy": False}),
        ("make_vec, 512 worlds, flying", 512, 7, {"mode": "flying"}),
        ("make_vec, 16 worlds, 64 x 64 pixels", 16, 3, {"pov": True}),
        ("make", None, 40, {}),
    ):
        print(f"{name:<40}{steps_per_s(goals, worlds, episodes, **options):>12,.0f} steps")
    print(f"{'The stepping kernel alone, 512 worlds':<40}{kernel_steps_per_s(goals):>12,.0f} steps")
    if count:
        random = np.random.default_rng(FIGURE_SEED)
        print_builds("IGLU's goals", [task.content.target for task in goals])
        print_builds("Random figures", [random_figure(random) for _ in range(count)])


if __name__ == "__main__":
    main()
