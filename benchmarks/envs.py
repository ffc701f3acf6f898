"""Steps per CPU second of every world's environments, beside MiniGrid's.

    python benchmarks/envs.py [WORD...]     # only the cases that have one of these in their name

Actions are random, and resets and infos are included. Everything runs on one thread. The peers
need `pip install envpool minigrid`.
"""

import gzip
import json
import statistics
import sys
import tempfile
from collections.abc import Callable, Iterator
from importlib.util import find_spec
from pathlib import Path
from time import process_time
from typing import Any, NamedTuple

import gymnasium
import numpy as np

import tiltyard
import tiltyard.envs
from tiltyard.animalai import ActionTuple, AnimalAIEnvironment
from tiltyard.worlds.household._shipped import TASKS as HOUSEHOLD_TASKS

DATA = Path(__file__).parents[2] / "shared"
DEMO = Path(tiltyard.__file__).with_name("demo")
PEER = "MiniGrid-DoorKey-8x8-v0"
REPEATS, REPEAT_S = 5, 0.5
PREPARED_ACTIONS = 500


class Case(NamedTuple):
    name: str
    world: str
    source: Any
    slots: int = 256
    options: dict[str, Any] = {}  # noqa: RUF012
    hold: int = 1  # steps for which each action is kept


def cases(scratch: Path) -> Iterator[Case]:
    with gzip.open(DATA / "arena/configs.jsonl.gz", "rt", encoding="utf-8") as lines:
        for row in map(json.loads, lines):
            if row["id"].startswith("competition/"):
                Path(scratch, f"{Path(row['id']).name}.yaml").write_text(row["yaml"], "utf-8")
    rays = {"useRayCasts": True, "raysPerSide": 7, "rayMaxDegrees": 30}
    yield Case("Arena", "Arena-v0", scratch, 600, hold=5)
    yield Case("Arena, 15 rays", "Arena-v0", scratch, 600, rays, hold=5)
    yield Case("Arena, camera", "Arena-v0", scratch, 600, {"useCamera": True}, hold=5)
    yield Case("Household", "Household-v0", HOUSEHOLD_TASKS, 64)
    yield Case("Household, text=False", "Household-v0", HOUSEHOLD_TASKS, 64, {"text": False})
    yield Case("Household, compact", "Household-v0", HOUSEHOLD_TASKS, options={"view": "compact"})
    levels = sorted(DATA.glob("levels/vglc/smb1/*.txt"))
    yield Case("Mario", "Mario-v1", levels, hold=5)
    yield Case("Mario, the tile model", "Mario-v0", levels)
    yield Case("Zelda", "Zelda-v0", DEMO / "locks.yaml")
    goals, short = DATA / "voxel/goals.json", {"max_steps": 250}
    yield Case("Voxel", "Voxel-v0", goals, 512, short)
    yield Case("Voxel, copy=False", "Voxel-v0", goals, 512, short | {"copy": False})
    yield Case("Voxel, flying", "Voxel-v0", goals, 512, short | {"mode": "flying"})
    yield Case("Voxel, pixels", "Voxel-v0", goals, 16, short | {"pov": True})


def rate(step: Callable[[int], float], slots: int) -> str:
    """`step(n)` takes the nth step, and returns the seconds that it spent on choosing actions."""
    rates, number = [], 0
    for _ in range(REPEATS + 1):  # the first compiles, and fills the caches
        first, start = number, process_time()
        while process_time() - start < REPEAT_S:
            for _ in range(10):
                start += step(number)
                number += 1
        rates.append((number - first) * slots / (process_time() - start))
    return f"{statistics.median(rates[1:]):>12,.0f}"


def legal_actions(masks: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    legal = map(np.flatnonzero, masks)
    return np.array([row[int(rng.random() * len(row))] for row in legal])


def vector_rate(envs: Any, hold: int = 1, *, is_masked: bool = False) -> str:
    envs.action_space.seed(0)
    actions = [envs.action_space.sample() for _ in range(PREPARED_ACTIONS)]
    rng = np.random.default_rng(0)
    envs.reset(seed=0)

    def step(number: int) -> float:
        chosen, choosing_s = actions[number // hold % len(actions)], 0.0
        if is_masked:
            start = process_time()
            chosen, choosing_s = legal_actions(envs.action_masks(), rng), process_time() - start
        envs.step(chosen)
        return choosing_s

    return rate(step, envs.num_envs)


def single_rate(env: Any, hold: int = 1) -> str:
    env.action_space.seed(0)
    actions = [env.action_space.sample() for _ in range(PREPARED_ACTIONS)]
    env.reset(seed=0)

    def step(number: int) -> float:
        if any(env.step(actions[number // hold % len(actions)])[2:4]):
            env.reset()
        return 0.0

    return rate(step, 1)


def animalai_rate(source: Path, options: dict[str, Any], hold: int) -> str:
    """The loop of a script for Animal-AI, which makes an action and a dict at every step."""
    sensors = {"useCamera": False, "resolution": 84} | options
    env = AnimalAIEnvironment(arenas_configurations=source, **sensors)
    (behavior,) = env.behavior_specs
    actions = np.random.default_rng(0).integers(3, size=(PREPARED_ACTIONS, 1, 2), dtype=np.int32)

    def step(number: int) -> float:
        env.set_actions(behavior, ActionTuple(discrete=actions[number // hold % len(actions)]))
        env.step()
        decision, terminal = env.get_steps(behavior)
        env.get_obs_dict((terminal if len(terminal) else decision).obs)
        return 0.0

    return rate(step, 1)


def measure_peers() -> None:
    if find_spec("envpool"):
        import envpool

        envs = envpool.make_gymnasium(PEER, num_envs=256, num_threads=1)
        actions = np.random.default_rng(0).integers(7, size=(PREPARED_ACTIONS, 256))
        envs.reset()

        def step(number: int) -> float:
            envs.step(actions[number % len(actions)])
            return 0.0

        print(f"{'envpool, ' + PEER:<36}{256:>6}{rate(step, 256)}")
    if find_spec("minigrid"):
        vector = vector_rate(gymnasium.make_vec(f"minigrid:{PEER}", 64))
        print(f"{'Minigrid':<36}{64:>6}{vector}{single_rate(gymnasium.make(PEER))}")


def main() -> None:
    words = sys.argv[1:] or [""]
    print(f"{'':<36}{'Slots':>6}{'make_vec':>12}{'make':>12}")
    with tempfile.TemporaryDirectory() as scratch:
        for name, world, source, slots, options, hold in cases(Path(scratch)):
            if any(word in name for word in words):
                env_id, settings = f"tiltyard/{world}", {"task": source, **options}
                envs = gymnasium.make_vec(env_id, slots, threads=1, **settings)
                vector = vector_rate(envs, hold, is_masked=world == "Household-v0")
                settings.pop("copy", None)
                single = single_rate(gymnasium.make(env_id, **settings), hold)
                print(f"{name:<36}{slots:>6}{vector}{single}", flush=True)
                if world == "Arena-v0":
                    print(f"{'  AnimalAIEnvironment':<54}{animalai_rate(source, options, hold)}")
    if any(word in "MiniGrid" for word in words):
        measure_peers()


if __name__ == "__main__":
    main()
