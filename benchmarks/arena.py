"""The arena on the 600 competition tasks: proofs and the two baselines. Then PPO.

    python benchmarks/arena.py [proofs] [agents] [ppo] [--data DIR]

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

import numpy as np

import tiltyard
from tiltyard.core._registry import load_world

Row = dict[str, Any]

EPISODES = 3


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=["proofs", "agents", "ppo"])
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


if __name__ == "__main__":
    main()
