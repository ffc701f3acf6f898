"""The arena on the 600 competition tasks: proofs, the two baselines and speed. Then PPO.

    python benchmarks/arena.py [proofs] [agents] [speed] [ppo] [--data DIR]

DIR holds `configs.jsonl.gz` and `published_results.csv`. Times are CPU seconds after compiling.
"""

import argparse
import csv
import gzip
import json
import os
import statistics
import subprocess
import sys
import tempfile
from collections import Counter, defaultdict
from collections.abc import Sequence
from importlib.util import find_spec
from pathlib import Path
from time import process_time
from typing import Any

import gymnasium
import numpy as np

import tiltyard
import tiltyard.envs
from tiltyard.core._registry import load_world
from tiltyard.worlds.arena._batch import Batch, ChainLink
from tiltyard.worlds.arena._rules.stepping import step_all

Row = dict[str, Any]

ENV_ID = "tiltyard/Arena-v0"
EPISODES = 3
HOLD_STEPS = 5
REPEATS = 5
# Options, steps for each arena, and the floor that the project has set itself.
SENSORS: dict[str, tuple[Row, int, int]] = {
    "no sensors": ({}, 5000, 1_500_000),
    "15 rays": ({"useRayCasts": True, "raysPerSide": 7, "rayMaxDegrees": 30}, 1500, 400_000),
    "camera, 84 x 84": ({"useCamera": True}, 100, 5_000),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=["proofs", "agents", "speed", "ppo"])
    parser.add_argument("--data", type=Path, default=Path(__file__).parents[2] / "shared/arena")
    arguments = parser.parse_args()
    with gzip.open(arguments.data / "configs.jsonl.gz", "rt", encoding="utf-8") as lines:
        configs = [row for row in map(json.loads, lines) if row["id"].startswith("competition/")]
    with tempfile.TemporaryDirectory() as scratch:
        suite = Path(scratch, "competition")
        suite.mkdir()
        for row in configs:
            Path(scratch, f"{row['id']}.yaml").write_text(row["yaml"], encoding="utf-8")
        tasks = tiltyard.load_tasks(suite)
        if "proofs" in arguments.parts:
            for is_hard in (False, True):
                measure_proofs(tasks, {Path(row["id"]).name: row for row in configs}, is_hard)
        if "agents" in arguments.parts:
            measure_agents(suite, arguments.data / "published_results.csv")
        if "speed" in arguments.parts:
            measure_speed(tasks)
        if "ppo" in arguments.parts:
            measure_ppo(Path(scratch, "ppo"))


def measure_ppo(folder: Path) -> None:
    if find_spec("stable_baselines3") is None:
        print('\nPPO is left out. It needs: pip install ".[train]"')
        return
    example = Path(__file__).parents[1] / "examples/train_ppo.py"
    before = os.times()
    subprocess.run([sys.executable, example, "-o", folder], check=True)
    after = os.times()
    cpu_s = after.children_user + after.children_system
    print(f"The PPO example took {cpu_s - before.children_user - before.children_system:.0f} s")


def measure_proofs(tasks: Sequence[tiltyard.Task], configs: dict[str, Row], is_hard: bool) -> None:
    world = load_world("arena")
    options = world.read_options({"hardTimeLimit": is_hard})
    world.solve(tasks[-1], 0, options, 20_000)  # compiles the search and the bounds
    seconds, kinds = [], {}
    for task in tasks:
        start = process_time()
        kinds[task.name] = world.solve(task, 0, options).kind
        seconds.append(process_time() - start)
    passed = [
        name
        for name, row in configs.items()
        if row["v3_agents_passed"] or (is_hard and row["olympics_teams_passed"])
    ]
    of_all, of_passed = Counter(kinds.values()), Counter(kinds[name] for name in passed)
    print(f"\nProofs, hardTimeLimit={is_hard}")
    print(f"  all {len(tasks)}: {dict(of_all)}, {1 - of_all['unknown'] / len(tasks):.1%} decided")
    print(
        f"  the {len(passed)} that published agents passed: {dict(of_passed)}, "
        f"{of_passed['solvable'] / len(passed):.1%} proved"
    )
    print(f"  median {statistics.median(seconds):.3f} s, in all {sum(seconds):.0f} s")
    print("  unknown:", *(name for name, kind in kinds.items() if kind == "unknown"))


def measure_agents(suite: Path, published_file: Path) -> None:
    with published_file.open(encoding="utf-8") as file:
        published = {row[0].lower(): row[1:] for row in csv.reader(file)}
    agents = ["heuristic", "random"]
    rows = tiltyard.run(suite, agents, suite.with_name("run"), episodes=EPISODES, prove=False)
    print(f"\nAgents, {EPISODES} episodes a task: percent passed, by category and in all")
    for agent in agents:
        by_category = defaultdict(list)
        for row in rows:
            if row["agent"] == agent:
                by_category[row["task"][:2]].append(row["passed"])
        ours = [statistics.mean(by_category[category]) for category in sorted(by_category)]
        theirs = [float(rate) for rate in published[agent]]
        for name, rates in ((agent, [*ours, statistics.mean(ours)]), ("published", theirs)):
            print(f"  {name:<10}", *(f"{100 * rate:5.1f}" for rate in rates))
        print(f"  rank correlation {np.corrcoef(ranks(ours), ranks(theirs[:-1]))[0, 1]:.2f}")


def ranks(values: Sequence[float]) -> list[float]:
    return [sum(v < value for v in values) + (values.count(value) - 1) / 2 for value in values]


def measure_speed(tasks: Sequence[tiltyard.Task]) -> None:
    print(f"\nSteps per CPU second: random actions held for {HOLD_STEPS} steps, resets included")
    for name, (options, steps, floor) in SENSORS.items():
        together = sorted(vector_rate(tasks, options, len(tasks), steps) for _ in range(REPEATS))
        alone = {
            task.name: vector_rate(task, options, 32, min(steps // 10 + 5, 400)) for task in tasks
        }
        slowest = min(alone, key=alone.__getitem__)
        print(
            f"  {name}: median {statistics.median(together):,.0f}, from {together[0]:,.0f} to "
            f"{together[-1]:,.0f} (floor {floor:,}); slowest arena {slowest}, "
            f"{alone[slowest]:,.0f}; single environment {single_rate(tasks, options):,.0f}"
        )
    kernel = statistics.median(kernel_rate(tasks) for _ in range(REPEATS))
    print(f"  the stepping kernel alone, without Gymnasium or resets: median {kernel:,.0f}")


def kernel_rate(tasks: Sequence[tiltyard.Task], steps: int = 400) -> float:
    """Play each task once, counting only the steps of episodes that are still running."""
    batch = Batch(len(tasks), load_world("arena").read_options({}))
    for slot, task in enumerate(tasks):
        batch.start(slot, ChainLink(task, slot, 0))
    actions = np.random.default_rng(0).integers(9, size=(steps // HOLD_STEPS, len(tasks)))
    rewards, outcomes = np.zeros(len(tasks)), np.zeros(len(tasks), np.int64)
    played, start = 0, process_time()
    for held in actions.repeat(HOLD_STEPS, axis=0):
        played += len(tasks) - np.count_nonzero(outcomes)
        step_all(batch.tables, 0, len(tasks), held, rewards, outcomes)
    return played / (process_time() - start)


def vector_rate(tasks: Any, options: Row, size: int, steps: int) -> float:
    envs = gymnasium.make_vec(ENV_ID, size, task=tasks, threads=1, **options)
    actions = np.random.default_rng(0).integers(9, size=(steps // HOLD_STEPS, size))
    envs.reset(seed=0)
    envs.step(actions[0])
    start = process_time()
    for held in actions:
        for _ in range(HOLD_STEPS):
            envs.step(held)
    return actions.size * HOLD_STEPS / (process_time() - start)


def single_rate(tasks: Sequence[tiltyard.Task], options: Row, steps: int = 30_000) -> float:
    env = gymnasium.make(ENV_ID, task=tasks, **options)
    actions = np.random.default_rng(0).integers(9, size=steps // HOLD_STEPS).repeat(HOLD_STEPS)
    env.reset(seed=0)
    start = process_time()
    for action in actions.tolist():
        if any(env.step(action)[2:4]):
            env.reset()
    return steps / (process_time() - start)


if __name__ == "__main__":
    main()
