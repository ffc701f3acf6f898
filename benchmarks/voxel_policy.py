"""How many subtasks the planner needs, and how well a policy makes them.

    python benchmarks/voxel_policy.py [appo|unaided|POLICY.npz] [--figures N]

The default is `appo`. A policy plays through observations alone, each subtask starting where the
last one ended. A subtask fails by a wrong edit, after 150 steps, or by a fall that cuts the builder
off from its spot (from every spot that would do, if the policy is unaided). The builder then plans
afresh, so a build that is not flawless can still end exact. IGLU's goals and instructions come from
the reference data, and no training sees them.
"""

import argparse
import gzip
import json
import time
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from statistics import fmean
from typing import NamedTuple

import numpy as np

from tiltyard.builder._figures import random_figure
from tiltyard.builder._policy.policy import (
    SHIPPED_POLICIES,
    SubtaskPolicy,
    play_build,
    shipped_policy,
    summarise,
)
from tiltyard.builder._scoring import ALL, SKILLS
from tiltyard.core._identity import derive_seed
from tiltyard.worlds.voxel._grid import AIR, Grid, empty_grid, grid_index, to_grid
from tiltyard.worlds.voxel._rows import read_rows
from tiltyard.worlds.voxel._rules.state import START_POSE
from tiltyard.worlds.voxel._subtasks import plan_subtasks, shortfall

REFERENCE = Path(__file__).parents[2] / "shared/voxel"


class Task(NamedTuple):
    start: Grid
    target: Grid
    pose: Sequence[float] = START_POSE
    skills: Sequence[str] = ()


def figures(count: int) -> Iterator[Task]:
    random = np.random.default_rng(derive_seed("benchmark", "figures"))
    for _ in range(count):
        yield Task(empty_grid(), random_figure(random))


def half_built(count: int) -> Iterator[Task]:
    """Figures whose plan was broken off anywhere, with the builder on the floor beside them."""
    random = np.random.default_rng(derive_seed("benchmark", "half-built"))
    for _ in range(count):
        start, target = empty_grid(), random_figure(random)
        subtasks = plan_subtasks(start, target).subtasks
        for x, y, z, colour, *_ in subtasks[: random.integers(len(subtasks))]:
            start[grid_index(x, y, z)] = max(colour, AIR)
        x, z = random.permutation([random.choice([-6, 6]), random.uniform(-6, 6)])
        yield Task(start, target, (x, -0.25, z, 0, 5 * random.integers(72)))


def goals() -> list[Task]:
    rows = json.loads((REFERENCE / "goals.json").read_text("utf-8"))
    return [Task(empty_grid(), to_grid(row["blocks"]), skills=row["skills"]) for row in rows]


def instructions() -> Iterator[Task]:
    for row in read_rows(REFERENCE / "singleturn_dev.jsonl.gz"):
        if row.target is not None and not shortfall(row.start, row.target):
            yield Task(row.start, row.target, skills=row.skills)


def report_planner() -> None:
    began = time.process_time()
    plans = [plan_subtasks(task.start, task.target) for task in goals()]
    cpu_s = time.process_time() - began
    with gzip.open(REFERENCE / "oracle/mhb_subtasks.jsonl.gz") as lines:
        baseline = sum(len(json.loads(line)["subtasks"]) for line in lines)
    exact, edits = sum(p.is_complete for p in plans), sum(len(p.subtasks) for p in plans)
    print(f"Planner: {exact} of {len(plans)} goals exact, in {edits:,} subtasks", end=" ")
    print(f"(the IGLU baseline: {baseline:,}) and {cpu_s:.1f} CPU s")


def report_policy(name: str, policy: SubtaskPolicy, tasks: Iterable[Task]) -> None:
    tasks = list(tasks)
    builds = [play_build(policy, t.start, t.target, n, t.pose) for n, t in enumerate(tasks)]
    total = summarise(builds)
    high = [result for build in builds for result in build.results if result.subtask.y >= 2]
    tried = total["floor"] + total["raised"]
    print(f"\n{name}")
    for label, done, cases in (
        ("subtasks", total["floor_done"] + total["raised_done"], tried),
        ("  on the floor", total["floor_done"], total["floor"]),
        ("  raised", total["raised_done"], total["raised"]),
        ("  at level 3 and up", sum(result.outcome == "done" for result in high), len(high)),
        ("flawless builds", total["flawless"], total["builds"]),
        ("exact builds", total["exact"], total["builds"]),
    ):
        print(f"  {label:20}{done / max(cases, 1):8.2%}  {done:,} of {cases:,}")
    print("  failures:", ", ".join(f"{total[kind]} {kind}" for kind in ("wrong", "late", "lost")))
    print(f"  strict F1 {total['f1_strict']:.4f}; {total['steps'] / tried:.1f} steps a subtask")
    for skill in (*SKILLS, ALL):
        chosen = [b for task, b in zip(tasks, builds, strict=True) if skill in (ALL, *task.skills)]
        if chosen:
            f1, strict = fmean(b.f1 for b in chosen), fmean(b.f1_strict for b in chosen)
            print(f"  {skill:10}F1 {f1:.4f}, strict {strict:.4f}, on {len(chosen)} tasks")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("policy", nargs="?", default="appo")
    parser.add_argument("--figures", type=int, default=500)
    arguments = parser.parse_args()
    if arguments.policy in SHIPPED_POLICIES:
        policy = shipped_policy(arguments.policy)
    else:
        from tiltyard.builder._policy.appo.networks import load_policy

        policy = load_policy(Path(arguments.policy))
    report_policy("Unseen random figures", policy, figures(arguments.figures))
    report_policy("Half-built figures, from the floor", policy, half_built(arguments.figures // 2))
    if REFERENCE.is_dir():
        report_policy("IGLU's 156 goals", policy, goals())
        report_policy("The true targets of IGLU's dev instructions", policy, instructions())
        print()
        report_planner()


if __name__ == "__main__":
    main()
