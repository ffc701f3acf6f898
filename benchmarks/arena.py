"""The arena on the 600 competition tasks: proofs and the two baselines. Then PPO.

    python benchmarks/arena.py [proofs] [tools] [agents] [ppo] [--data DIR]

DIR holds `configs.jsonl.gz` and `published_results.csv`. Times are CPU seconds after compiling.
"""

import argparse
import csv
import gzip
import json
import os
import re
import statistics
import subprocess
import sys
import tempfile
from collections import Counter, defaultdict
from collections.abc import Sequence
from importlib.util import find_spec
from itertools import count
from pathlib import Path
from time import process_time
from typing import Any

import gymnasium
import numpy as np

import tiltyard
import tiltyard.envs
from tiltyard.core._registry import load_world
from tiltyard.worlds.arena._agents import HeuristicAgent

Row = dict[str, Any]

EPISODES = 3
BLOCK_ITEM = re.compile(r"- !Item\s+name: (Cardbox|[LU]Object).*?(?=- !Item|\Z)", re.DOTALL)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=["proofs", "tools", "agents", "ppo"])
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
        if "tools" in arguments.parts:
            measure_without_tools(configs, Path(scratch, "without-tools"))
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
    seconds, verdicts = [], {}
    for task in tasks:
        start = process_time()
        verdicts[task.name] = world.solve(task, 0, options)
        seconds.append(process_time() - start)
    kinds = {name: verdict.kind for name, verdict in verdicts.items()}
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
    print("  passed but unproved:", *(name for name in passed if kinds[name] != "solvable"))
    print("  need a leap:", *(name for name, each in verdicts.items() if "a leap" in each.reason))
    ratios = {
        task.name: steps / len(solution)
        for task in tasks
        if (solution := verdicts[task.name].solution) and (steps := heuristic_steps(task, is_hard))
    }
    shorter = {name: f"{1 - ratio:.0%}" for name, ratio in ratios.items() if ratio < 1}
    print(f"  heuristic takes fewer steps in {len(shorter)} of its {len(ratios)} passes: {shorter}")


def heuristic_steps(task: tiltyard.Task, is_hard: bool) -> int | None:
    """Return the steps in which the heuristic agent passes under seed 0, or None if it fails."""
    options = {**HeuristicAgent.env_options, "hardTimeLimit": is_hard}
    env = gymnasium.make("tiltyard/Arena-v0", task=task, **options).unwrapped
    agent = HeuristicAgent(env.observation_space, env.action_space)
    observation, _ = env.reset(seed=0)
    for steps in count(1):
        observation, _, terminated, truncated, info = env.step(agent.act(observation))
        if terminated or truncated:
            return steps if info["passed"] else None
    return None


def measure_without_tools(configs: Sequence[Row], folder: Path) -> None:
    """Prove the tool-use tasks, category 10, with every pushable block taken out."""
    folder.mkdir()
    for row in configs:
        if (name := Path(row["id"]).name).startswith("10-"):
            (folder / f"{name}.yaml").write_text(BLOCK_ITEM.sub("", row["yaml"]), encoding="utf-8")
    world = load_world("arena")
    options = world.read_options({})
    verdicts = {task.name: world.solve(task, 0, options) for task in tiltyard.load_tasks(folder)}
    print(f"\nCategory 10 without tools: {dict(Counter(each.kind for each in verdicts.values()))}")
    print("  unknown:", *(name for name, each in verdicts.items() if each.kind == "unknown"))
    print("  need a leap:", *(name for name, each in verdicts.items() if "a leap" in each.reason))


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
