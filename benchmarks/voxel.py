"""How well the scripted builder builds.

python benchmarks/voxel.py [--figures N]
"""

import argparse
import time
from collections.abc import Sequence
from pathlib import Path
from statistics import fmean

import numpy as np

import tiltyard
from tiltyard.builder._figures import random_figure
from tiltyard.builder._pipeline import play_builder
from tiltyard.worlds.voxel._agents import ScriptedBuilder
from tiltyard.worlds.voxel._grid import Grid, empty_grid
from tiltyard.worlds.voxel._score import score

DATA = Path(__file__).parents[2] / "shared/voxel"
FIGURE_SEED = 20_000


def print_builds(name: str, targets: Sequence[Grid]) -> None:
    began, empty = time.process_time(), empty_grid()
    builds = [play_builder(ScriptedBuilder(), empty, target, 0) for target in targets]
    cpu_s = (time.process_time() - began) / len(targets)
    pairs = [(target, grid) for target, (grid, _) in zip(targets, builds, strict=True)]
    print(
        f"{name}: {sum(np.array_equal(*pair) for pair in pairs)} of {len(pairs)} exact, "
        f"strict F1 {fmean(score(empty, *pair).f1_strict for pair in pairs):.4f}, "
        f"{fmean(len(actions) for _, actions in builds):.0f} steps and {cpu_s:.2f} CPU s each"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--figures", type=int, default=200)
    count = parser.parse_args().figures
    goals = tiltyard.load_tasks(DATA / "goals.json")
    random = np.random.default_rng(FIGURE_SEED)
    print_builds("IGLU's goals", [task.content.target for task in goals])
    print_builds("Random figures", [random_figure(random) for _ in range(count)])


if __name__ == "__main__":
    main()
