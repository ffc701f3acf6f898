"""What the families promise, measured on fresh draws.

    python benchmarks/families.py [FAMILY...] [--only PART...] [--scale 0.2] [--noise 0.1]

speed       Test tasks with their proofs per CPU second at difficulty 5, by `tiltyard.check`
distinct    The fraction of 10,000 draws at difficulty 5 that differ
env         Steps per CPU second at difficulty 5, as a fraction of those on 200 of its tasks made
            ahead; for `make_vec` and for `make`
noise       The pass rate at each difficulty of an agent that follows the prover, takes a random
            action with the probability `--noise`, and plans again; and its rank correlation
audit       From difficulty 2: tasks that are not proved solvable, that a trivial agent passes, or
            that are not proved impossible without what the family needs
"""

import argparse
from collections import Counter
from collections.abc import Callable, Sequence
from time import process_time
from typing import Any

import gymnasium
import numpy as np
from envs import single_rate, vector_rate
from scipy.stats import spearmanr

import tiltyard
import tiltyard.envs
from tiltyard.core._family import DIFFICULTIES, Family
from tiltyard.core._registry import load_world
from tiltyard.tasks._families import all_families, named_families

REPLAN_BUDGET = 20_000


def speed(family: Family, settings: argparse.Namespace) -> str:
    tiltyard.check(family, sample=3, difficulty=5)  # compiles
    start = process_time()
    rows = tiltyard.check(
        family, sample=round(200 * settings.scale), difficulty=5, seed=settings.seed
    )
    proved = sum(row["verdict"] == "solvable" for row in rows)
    return f"{proved / (process_time() - start):,.0f} a second ({proved} of {len(rows)} proved)"


def distinct(family: Family, settings: argparse.Namespace) -> str:
    count = round(10_000 * settings.scale)
    return f"{len({family.draw(5, seed).id for seed in range(count)}) / count:.2%}"


def env(family: Family, settings: argparse.Namespace) -> str:
    env_id = f"tiltyard/{family.world.title()}-v{int(family.world == 'mario')}"
    is_masked, hold = family.world == "household", 5 if family.world in ("arena", "mario") else 1
    ready = tiltyard.load_tasks(family, sample=200, difficulty=5, split="train")

    def rates(**source: Any) -> np.ndarray:
        envs = gymnasium.make_vec(env_id, 64 if is_masked else 256, threads=1, **source)
        single = single_rate(gymnasium.make(env_id, **source), hold)
        both = vector_rate(envs, hold, is_masked=is_masked), single
        return np.array([float(text.replace(",", "")) for text in both])

    return "{:.2f} and {:.2f}".format(*rates(task=family, difficulty=5) / rates(task=ready))


def noisy_episode(task: tiltyard.Task, probability: float, rng: np.random.Generator) -> bool:
    world: Any = load_world(task.world)
    options = world.read_options({})
    game = world.make_env(task, options)
    game.reset(seed=0)
    game.action_space.seed(int(rng.integers(2**31)))
    plan, taken = list(world.solve(task, 0, options).solution or ()), []
    while plan:
        if slips := rng.random() < probability:
            is_discrete = isinstance(game.action_space, gymnasium.spaces.Discrete)
            mask = game.action_masks().astype(np.int8) if is_discrete else None
            taken.append(game.plain_action(game.action_space.sample(mask)))
        else:
            taken.append(plan.pop(0))
        *_, terminated, truncated, info = game.step(taken[-1])
        if terminated or truncated:
            return bool(info["passed"])
        if slips:
            plan = list(world.solve_from(task, 0, options, taken, REPLAN_BUDGET).solution or ())
    return False


def noise(family: Family, settings: argparse.Namespace) -> str:
    rng, size, rates = np.random.default_rng(settings.seed), round(40 * settings.scale), []
    for difficulty in DIFFICULTIES:
        tasks = tiltyard.load_tasks(family, sample=size, difficulty=difficulty, seed=settings.seed)
        rates.append(np.mean([noisy_episode(task, settings.noise, rng) for task in tasks]))
    correlation = spearmanr(DIFFICULTIES, rates).statistic
    return f"{correlation:.2f} ({' '.join(f'{rate:.2f}' for rate in rates)})"


def audit(family: Family, settings: argparse.Namespace) -> str:
    rows = tiltyard.audit(
        family, sample=round(180 * settings.scale), difficulty="2-10", seed=settings.seed
    )
    faults: Counter[str] = Counter()
    for row in rows:
        without = {each["what"]: each["verdict"] for each in row["without"]}
        faults[row["verdict"]] += row["verdict"] != "solvable"
        faults.update(f"passed by {name}" for name in row["trivial"])
        faults.update(f"no need of {w}" for w in family.needs if without.get(w) != "impossible")
        faults["with findings"] += bool(row["findings"])
    return f"{dict(+faults) or 'no fault'} in {len(rows)} tasks"


PARTS: dict[str, Callable[[Family, argparse.Namespace], str]] = {
    part.__name__: part for part in (speed, distinct, env, noise, audit)
}


def main() -> None:
    parser = argparse.ArgumentParser()
    parser.add_argument("families", nargs="*")
    parser.add_argument("--only", nargs="+", choices=PARTS, default=list(PARTS))
    parser.add_argument("--scale", type=float, default=1.0, help="of the numbers of tasks")
    parser.add_argument("--noise", type=float, default=0.1)
    parser.add_argument("--seed", type=int, default=18)
    settings = parser.parse_args()
    chosen: Sequence[Family] = [f for name in settings.families for f in named_families(name)]
    for family in chosen or all_families():
        for part in settings.only:
            print(f"{family.name:<22}{part:<10}{PARTS[part](family, settings)}", flush=True)


if __name__ == "__main__":
    main()
