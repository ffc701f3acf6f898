"""What `tiltyard train` learns in a given CPU time, and what a curriculum costs.

    python benchmarks/training.py [maze] [zelda] [mario] [household] [voxel] [loop] [learned] [cost]

The baselines are `--method uniform`, `heuristic`, and an environment without a curriculum. Arms
take turns, and a budget covers the whole command: start-up, tasks, proofs and learning curves.
Settings were chosen on test tasks of seed 777, and these are of seed 0.
"""

import json
import resource
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from statistics import mean, median, stdev
from typing import Any

import numpy as np

import tiltyard
from tiltyard.envs import make_sb3_vec

MAZE = Path(__file__).resolve().parents[2] / "shared" / "arena" / "templates" / "maze.yaml"
SEEDS = range(5)
METHODS = ("adaptive", "uniform")

Row = dict[str, Any]


def train(*arguments: object) -> tuple[int, float]:
    """Run the command, and return its steps and the CPU seconds of all its processes."""
    command = [sys.executable, "-m", "tiltyard", "train", *map(str, arguments), "--json"]
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    printed = subprocess.run(command, capture_output=True, check=True, text=True).stdout
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    cpu_s = after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime
    return json.loads(printed.splitlines()[-1])["steps"], cpu_s


def report(name: str, rows: Sequence[Row], arms: Sequence[str]) -> None:
    """Print each arm's rate by seed, and its paired difference from the last arm."""
    passes = defaultdict(list)
    for row in rows:
        if row["verdict"] != "impossible":
            passes[row["agent"]].append(row["passed"])
    rates = {arm: [mean(passes[f"{arm}-{seed}"]) for seed in SEEDS] for arm in arms}
    for arm, own in rates.items():
        line = f"{name}, {arm}: {mean(own):.3f} ({', '.join(f'{rate:.2f}' for rate in own)})"
        if arm != arms[-1]:
            gains = [a - b for a, b in zip(own, rates[arms[-1]], strict=True)]
            half_width = 2.776 * stdev(gains) / len(gains) ** 0.5  # Student's t, for five seeds
            line += f"; {mean(gains):+.3f} ± {half_width:.3f} on {arms[-1]}"
        print(line, flush=True)


def compare(
    folder: Path,
    source: object,
    budget_s: int,
    tasks: int,
    difficulty: str | None = None,
    methods: Sequence[str] = METHODS,
) -> list[Row]:
    common = [source, "--held-out", 50, *["--difficulty", difficulty] * bool(difficulty)]
    start_s, spent = {}, defaultdict(list)
    for number, method in enumerate((methods[0], *methods)):  # the first compiles
        output = folder / f"start-{number}"
        start_s[method] = train(*common, "--method", method, "--steps", 1, "-o", output)[1]
    for seed in SEEDS:
        for method in methods:
            flags = "--method", method, "--seed", seed, "--seconds", budget_s - start_s[method]
            spent[method].append(train(*common, *flags, "-o", folder / f"{method}-{seed}"))
    name = Path(str(source)).name
    for method, runs in spent.items():
        steps, cpu_s = map(mean, zip(*runs, strict=True))
        speed = f"{steps / cpu_s:,.0f} in each"
        print(f"{name}, {method}: {steps:,.0f} decisions in {cpu_s:.1f} CPU s, {speed}")
    agents = {f"{m}-{seed}": folder / f"{m}-{seed}" for m in methods for seed in SEEDS}
    choice = {"sample": tasks, "split": "test", "difficulty": difficulty}
    rows = tiltyard.run(source, agents, folder / "run", **choice)
    report(name, rows, methods)
    return rows


def maze(folder: Path) -> None:
    rows = compare(folder, MAZE, 60, 600)
    behind = [row for row in rows if float(row["labels"]["food.positions.0.z"]) > 31]
    report("behind three barriers", behind, METHODS)


def loop(folder: Path) -> None:
    """Take the tutorial's second training from three sources, for the same number of steps."""
    family, agents = "mario:gaps", {}
    for seed in SEEDS:
        first = agents[f"before-{seed}"] = folder / f"before-{seed}"
        tiltyard.train(family, first, steps=200_000, difficulty="1-2", seed=seed, held_out=0)
        probe = folder / f"weak-{seed}"
        tiltyard.probe(family, first, probe, budget=200, env={"seconds": 40}, seed=seed)
        arms = {"probe": (probe, "adaptive"), "uniform": (family, "uniform")}
        for arm, (source, method) in arms.items():
            output = agents[f"{arm}-{seed}"] = folder / f"{arm}-{seed}"
            settings = {"method": method, "init": first, "seed": seed, "held_out": 0}
            tiltyard.train(source, output, steps=400_000, **settings)
    rows = tiltyard.run(family, agents, folder / "run", sample=200, env={"seconds": 40})
    report(family, rows, ["before", "probe", "uniform"])


def learned(folder: Path) -> None:
    for world in ("arena", "mario", "zelda"):
        tasks = 50 * len(tiltyard.families(world))
        agents = ["learned", "heuristic"]
        rows = tiltyard.run(f"{world}:all", agents, folder / world, sample=tasks, prove=False)
        passes: dict[str, dict[str, list[bool]]] = defaultdict(lambda: defaultdict(list))
        for row in rows:
            for group in (row["labels"]["family"], f"{world}:all"):
                passes[group][row["agent"]].append(row["passed"])
        for group, own in sorted(passes.items()):
            print(group, ", ".join(f"{agent} {mean(own[agent]):.3f}" for agent in agents))


def cost(folder: Path) -> None:
    """Step Stable-Baselines3's environments at random, with and without a curriculum."""
    easy = Path(__file__).resolve().parents[1] / "examples" / "find_food.yaml"
    cases: list[tuple[str, Any, dict[str, Any]]] = [
        ("Arena-v0", easy, {"useRayCasts": True, "raysPerSide": 7}),
        ("Arena-v0", "arena:all", {"useRayCasts": True, "raysPerSide": 7}),
        ("Household-v0", "household:all", {"view": "compact"}),
        ("Mario-v1", "mario:all", {}),
        ("Voxel-v0", "voxel:all", {}),
        ("Zelda-v0", "zelda:all", {}),
    ]
    for name, source, options in cases:
        make = partial(make_sb3_vec, f"tiltyard/{name}", 64, threads=1, **options)
        pair = make(task=source, split="train"), make(task=tiltyard.Curriculum(source))
        for envs in pair:
            envs.seed(0)
            envs.reset()
        rounds = [[_stepping_s(envs, seed) for envs in pair] for seed in range(7)][2:]
        plain, guided = map(sum, zip(*rounds, strict=True))
        middle = median(own / other for other, own in rounds)
        print(f"{Path(source).name}: {guided / plain:.2f} times the CPU time (median {middle:.2f})")


def _stepping_s(envs: Any, seed: int) -> float:
    actions = np.random.default_rng(seed).integers(envs.action_space.n, size=(2000, envs.num_envs))
    started = time.process_time()
    for row in actions:
        envs.step(row)
    return time.process_time() - started


PARTS: dict[str, Callable[[Path], object]] = {
    "maze": maze,
    "zelda": lambda folder: compare(folder, "zelda:locks", 120, 300),
    "mario": lambda folder: compare(folder, "mario:climbs", 120, 300),
    "household": lambda folder: compare(folder, "household:all", 40, 300, "1-3", METHODS[:1]),
    "voxel": lambda folder: compare(folder, "voxel:all", 40, 300, "1-3", METHODS[:1]),
    "loop": loop,
    "learned": learned,
    "cost": cost,
}

if __name__ == "__main__":
    for part in sys.argv[1:] or PARTS:
        with tempfile.TemporaryDirectory() as scratch:
            PARTS[part](Path(scratch))
