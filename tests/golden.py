"""Record what Tiltyard prints and plays, to compare two checkouts in a refactoring.

    python tests/golden.py DIR [GROUP...]     # then: diff -r before after

It uses only commands and public names, and the stored samples' inputs.
"""

import hashlib
import json
import os
import shlex
import shutil
import sys
import tempfile
from contextlib import redirect_stdout
from pathlib import Path

import gymnasium
import numpy as np

import tiltyard.envs
import tiltyard.games
from tiltyard.cli._main import main

INPUTS = Path(__file__).parent / "formats" / "samples" / "0.1.0" / "inputs"
DEMO = Path(tiltyard.__file__).parent / "demo"

SOURCES = {
    "arena": "demo/detour.yaml demo/danger.yaml demo/ramp.yaml demo/preference.yaml",
    "household": "demo/toast.yaml inputs/milk.yaml",
    "mario": "demo/gaps.yaml inputs/pits.yaml",
    "voxel": "demo/towers.yaml inputs/pair.yaml",
    "zelda": "demo/locks.yaml inputs/lock.yaml",
}
OPTIONS = {
    "arena": [{}, {"useRayCasts": True, "useCamera": True, "resolution": 8, "hardTimeLimit": True}],
    "household": [{}, {"text": False, "hide_other_rooms": True, "hide_enclosed": True}],
    "mario": [{}, {"mode": "fire", "seconds": 3}, {"physics": "tiles", "max_steps": 20}],
    "voxel": [{"max_steps": 40}, {"mode": "flying", "target_grid": True, "max_steps": 30}],
    "zelda": [{}, {"max_steps": 25}],
}
SHORT = "--env SimulationSteps=400 --json"
WALKER = "-a 'walker=cmd:sh inputs/walk.sh' --env physics=tiles"
COMMANDS = {
    **{
        world: [
            f"check {sources} --sample 6 --json",
            f"run {sources} --sample 4 -a heuristic -a random --episodes 2 -o {world} --json",
            f"export {world} --steps",
            f"export {world} --format csv",
            f"diff {world} {world} -a heuristic=random --json",
            f"draw {sources} --sample 1 --solution -o {world}.png",
            f"replay {world} --size 64 -o {world}.gif",
        ]
        for world, sources in SOURCES.items()
    },
    "runs": [
        "run inputs/study.yaml -o study --json",
        f"run inputs/pits.yaml {WALKER} -o program --json",
        "run demo/detour.yaml --sample 5 -a mine.py:wander --episodes 2 --workers 2 -o own --json",
        f"probe inputs/signs.yaml {WALKER} --budget 100 -o probe --json",
        "export probe",
    ],
    "animalai": [
        "gen inputs/reach.yaml -o suite",
        "sample demo/detour.yaml 2 --unique --split train --only-solvable -o sampled",
        "pack suite -o packed.yaml",
        "import inputs/unity.csv --tasks suite --order packed.order.csv -a unity -o unity --json",
    ],
    "virtualhome": [
        "household tasks -o chores",
        "run chores -a heuristic -o chores-run --json",
        "household run inputs/programs/drink.txt --scene inputs/kitchen.json --json",
        "household score plans.jsonl --changes --json",
        "household score plans.jsonl -o scored --json",
        "export scored",
        "household dataset inputs/programs --scene inputs/kitchen.json apartment1 -o data --json",
    ],
    "levels": [
        "levels evolve mario --encoding hybrid --segments 3 --evals 200 -o castles --json",
        "levels evolve zelda --rooms 3x3 --evals 200 --no-corrected -o dungeons --json",
        "levels export dungeons -o exported",
        "levels evolve mario --segments 2 --evals 120 --against heuristic -o against --json",
        "levels compare --scheme sum-dsl --segments 2 --seeds 2 --evals 20 -o compared --json",
    ],
    "builder": [
        "voxel predict inputs/rows.jsonl --json",
        "voxel build 'a tower of three red blocks' --json -o built.gif --size 64",
        "voxel score inputs/rows.jsonl --json",
        "run demo/towers.yaml --sample 3 -a appo -a builder -o builders --json",
    ],
    "contest": [
        *(
            command
            for game in ("robostrike", "soccer", "collector")
            for command in (f"contest tournament --game {game} {SHORT} -o {game}", f"export {game}")
        ),
        f"contest evolve --config collector {SHORT} --population 8 --generations 2 -o trees",
        "contest rate games.csv --json",
    ],
}
FILES = {
    "mine.py": "import random\ndef wander(seen):\n    return random.choice([3, 3, 4, 5])\n",
    "games.csv": "first,second,score\na,b,1\nb,c,0.5\nc,a,0\na,b,0\n",
    "plans.jsonl": "\n".join(
        json.dumps({"id": number, "scene": "apartment1", "goal": ["freezer OPEN"], "program": plan})
        for number, plan in enumerate(
            [["[Walk] <freezer> (1)", "[Open] <freezer> (1)"], ["[Open] <freezer> (1)"], ["Fly"]]
        )
    ),
}
WRITTEN = (".png", ".gif", ".yaml", ".txt", ".json", ".csv")  # pages and stores hold versions


def digest(value):
    def plain(part):
        if isinstance(part, np.ndarray) and part.dtype != object:
            return [str(part.dtype), part.shape, hashlib.md5(part.tobytes()).hexdigest()]
        return part.tolist()

    return hashlib.md5(json.dumps(value, default=plain, sort_keys=True).encode()).hexdigest()[:12]


def choose(rng, space, observation):
    if "action_mask" in observation and rng.random() < 0.9:
        return int(rng.choice(np.flatnonzero(observation["action_mask"])))
    return space.sample()


def print_trajectories(world):
    for options in OPTIONS[world]:
        is_game = world == "mario" and "physics" not in options
        name = f"tiltyard/{world.title()}-v{int(is_game)}"
        settings = {"task": SOURCES[world].split(), **options}
        env, rng = gymnasium.make(name, **settings), np.random.default_rng(0)
        env.action_space.seed(0)
        seen, info = env.reset(seed=0)
        for _ in range(600):
            seen, reward, ended, cut, info = env.step(choose(rng, env.action_space, seen))
            print(digest(seen), reward, ended, cut, digest(info))
            if ended or cut:
                seen, info = env.reset()
                print(digest(seen), digest(info))
        envs = gymnasium.make_vec(name, 3, **settings)
        envs.action_space.seed(0)
        envs.reset(seed=0)
        for _ in range(300):
            seen, *results, info = envs.step(envs.action_space.sample())
            print(digest(seen), *results, info["task"], info.get("passed"))


def print_matches():
    for game in "robostrike", "soccer", "collector":
        env = tiltyard.games.parallel_env(game, env={"SimulationSteps": 300})
        env.reset(seed=0)
        for agent in env.agents:
            env.action_space(agent).seed(0)
        while env.agents:
            print(digest(env.step({a: env.action_space(a).sample() for a in env.agents})[:4]))


def record(group, output):
    shutil.copytree(INPUTS, "inputs")
    shutil.copytree(DEMO, "demo")
    for name, text in FILES.items():
        Path(name).write_text(text)
    given = set(Path().rglob("*"))
    with output.open("w") as file, redirect_stdout(file):
        for command in COMMANDS[group]:
            print(f"$ {command}")
            print("status", main(shlex.split(command)))
        for path in sorted(set(Path().rglob("*")) - given):
            if path.suffix in WRITTEN and "checkpoint" not in path.name:
                print(path, hashlib.md5(path.read_bytes()).hexdigest())
        if group in SOURCES:
            print_trajectories(group)
        if group == "contest":
            print_matches()


if __name__ == "__main__":
    folder = Path(sys.argv[1]).resolve()
    folder.mkdir(parents=True, exist_ok=True)
    for group in sys.argv[2:] or COMMANDS:
        with tempfile.TemporaryDirectory() as scratch:
            Path(scratch, "lab").mkdir()  # its name becomes a label
            os.chdir(Path(scratch, "lab"))
            record(group, folder / f"{group}.txt")
            os.chdir(folder)
