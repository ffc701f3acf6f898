"""`Voxel-v0`, alone and in batches."""

import gzip
import json
from pathlib import Path

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env, data_equivalence
from gymnasium.vector import AutoresetMode

import tiltyard.envs  # noqa: F401
from tiltyard.core._errors import InputError
from tiltyard.core._registry import load_world
from tiltyard.core._source import Source
from tiltyard.worlds.voxel._grid import to_grid
from tiltyard.worlds.voxel._rules import commands as do

ENV_ID, MODES = "tiltyard/Voxel-v0", ["walking", "walking_dict", "flying"]
LOOKING_AT_THE_FLOOR = (0, -0.25, 0, -45, 0)  # at the cell (0, -1, -1)
FLYING = {"movement": [0, 0, 0], "camera": [0, 0], "inventory": 0, "placement": 0}


def task_of(target=((0, -1, -1, 1),), **fields):
    text = json.dumps({"target": target, **fields})
    return load_world("voxel").read(Source(text, Path("task.jsonl")))[0]


def started(task=None, **options):
    env = gymnasium.make(ENV_ID, task=task or task_of(), **options).unwrapped
    return env, env.reset(seed=0)[0]


def test_every_recorded_episode_replays_to_its_end(shared):
    with gzip.open(shared / "voxel/oracle/episodes.jsonl.gz") as lines:
        episodes = list(map(json.loads, lines))
    assert len(episodes) == 76
    for episode in episodes:
        names = ("mode", "select_and_place", "max_steps", "start_pose")
        task = task_of(episode["target"], start=episode["start"])
        env, _ = started(task, ending="iglu", **{name: episode[name] for name in names})
        count = [*episode["done"][:-1], 1].index(1) + 1
        seen, rewards, terminated, truncated, _ = zip(
            *map(env.step, episode["actions"][:count]), strict=True
        )
        name, poses = episode["name"], [each["agentPos"] for each in seen]
        np.testing.assert_allclose(poses, episode["pose"][:count], atol=1e-4, err_msg=name)
        np.testing.assert_allclose(rewards, episode["reward"][:count], atol=1e-9, err_msg=name)
        assert np.logical_or(terminated, truncated).tolist() == episode["done"][:count], name
        for edit in (edit for edit in episode["edits"] if edit["step"] < count):
            after, (x, y, z, colour) = seen[edit["step"]], edit["block"]
            assert after["grid"][y + 1, x + 5, z + 5] == colour, name
            assert after["inventory"].tolist() == edit["inventory"], name
        if count == len(episode["actions"]):
            assert np.array_equal(seen[-1]["grid"], to_grid(episode["final"])), name


@pytest.mark.filterwarnings("ignore:.*(normalized|unconventional shape)")
@pytest.mark.parametrize("mode", MODES)
def test_gymnasiums_checks_pass_with_every_observation(mode):
    env, _ = started(task_of(instruction="un bloc à gauche"), mode=mode, pov=True, target_grid=True)
    check_env(env, skip_render_check=True)


def test_the_first_observation_is_true_to_the_pose_and_the_start():
    task = task_of(start=[[1, -1, 1, "red"]], dialog=["a block", ["builder", "Colour?"], "blue"])
    _, seen = started(task, start_pose=(1, 2, 3, -10, 270))
    assert seen.keys() == {"agentPos", "grid", "inventory", "compass", "dialog"}
    assert seen["agentPos"].tolist() == [1, 2, 3, -10, 270] and seen["compass"].tolist() == [90]
    assert seen["inventory"].tolist() == [20, 20, 19, 20, 20, 20] and seen["grid"][0, 6, 6] == 3
    assert seen["dialog"] == "<Architect> a block\n<Builder> Colour?\n<Architect> blue"
    _, seen = started(vector=False, dialog=False, pov=True, pov_size=20)
    assert seen.keys() == {"inventory", "compass", "pov"} and seen["pov"].shape == (20, 20, 3)


@pytest.mark.parametrize(
    ("task", "ending", "reward", "is_over"),
    [
        (task_of([[3, -1, 3, 1]]), "exact", 1, False),
        (task_of([[3, -1, 3, 1]]), "iglu", 1, True),
        (task_of([[3, -1, 3, 1]], invariant=False), "iglu", -0.1, False),
        (task_of(), "exact", 1, True),
    ],
)
def test_only_the_exact_target_passes(task, ending, reward, is_over):
    env, _ = started(task, ending=ending, start_pose=LOOKING_AT_THE_FLOOR)
    _, earned, terminated, _, info = env.step(do.PLACE)
    assert (earned, terminated) == (reward, is_over)
    if is_over:
        is_exact = ending == "exact"
        assert (info["passed"], info["f1"], info["f1_strict"]) == (is_exact, 1, is_exact)


def test_the_step_limit_grows_with_the_target():
    def length(task, **options):
        env, _ = started(task, **options)
        return next(n for n in range(1, 9999) if env.step(do.NOTHING)[3])

    high = task_of([[0, -1, -1, 1], [0, 2, -1, 1]])
    assert [length(task_of()), length(high), length(high, ending="iglu")] == [330, 500, 250]
    assert [length(task_of(max_steps=7)), length(task_of(max_steps=7), max_steps=3)] == [7, 3]


@pytest.mark.parametrize(
    ("mode", "action", "message"),
    [
        *(
            ("walking", bad, "a whole number from 0 to 17")
            for bad in (18, -1, 1.5, "1", None, [1, 1])
        ),
        ("walking_dict", 3, "is not a dict"),
        ("flying", {"movement": [0, 0, 0]}, "Give a dict of .*placement"),
        ("flying", FLYING | {"camera": [6, 0]}, "camera is .* 2 numbers from -5 to 5"),
        ("flying", FLYING | {"movement": [0, np.nan, 0]}, "movement is"),
        ("flying", FLYING | {"movement": [0, [0], 0]}, "movement is"),
        ("flying", FLYING | {"inventory": 7}, "inventory is 7"),
    ],
)
def test_actions_outside_the_space_are_refused(mode, action, message):
    with pytest.raises(ValueError, match=message):
        started(mode=mode)[0].step(action)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"mode": "fly"}, "Did you mean 'flying'"),
        ({"start_pose": (0, 0, 0)}, "five numbers"),
        ({"start_pose": "9 0 0 0 0"}, "the x of start_pose"),
    ],
)
def test_bad_options_are_refused(options, message):
    with pytest.raises(InputError, match=message):
        started(**options)


@pytest.mark.parametrize("mode", MODES)
def test_keys_walk_look_and_place_once_for_each_press(mode):
    env, _ = started(task_of([[5, 7, 5, 1]]), mode=mode)
    for keys in [{"up"}, *[{"k"}] * 6, *[{"3"}] * 4, set(), {"l"}]:
        seen, *_ = env.step(env.action_for(keys))
    assert seen["agentPos"][2] < 0 and seen["agentPos"][3:].tolist() == [-30, 5]
    assert seen["inventory"].tolist() == [20, 20, 19, 20, 20, 20]
    assert env.view(90).shape == (90, 90, 3)


@pytest.mark.parametrize("autoreset", [AutoresetMode.NEXT_STEP, AutoresetMode.SAME_STEP])
@pytest.mark.parametrize(("mode", "copy"), [*((mode, True) for mode in MODES), ("walking", False)])
def test_a_batch_plays_as_single_environments_do(mode, copy, autoreset):
    tasks = [task_of(instruction="one"), task_of([], start=[[0, -1, -1, 2]])]
    options = {"task": tasks, "mode": mode, "max_steps": 9, "start_pose": LOOKING_AT_THE_FLOOR}
    options |= {"pov": True, "pov_size": 4, "target_grid": True}
    batch = gymnasium.make_vec(ENV_ID, 3, autoreset_mode=autoreset, copy=copy, **options)
    singles = gymnasium.make_vec(ENV_ID, 3, "sync", {"autoreset_mode": autoreset}, **options)
    assert data_equivalence(batch.reset(seed=4)[0], singles.reset(seed=4)[0], exact=True)
    batch.action_space.seed(0)
    for _ in range(40):
        actions = batch.action_space.sample()
        (*ours, info), (*theirs, expected) = batch.step(actions), singles.step(actions)
        assert data_equivalence(tuple(ours), tuple(theirs), exact=True)
        if "final_obs" in expected:
            assert data_equivalence(info["final_obs"], expected["final_obs"], exact=True)
        info, expected = (each.get("final_info", each) for each in (info, expected))
        for name in ("passed", "_passed", "f1"):
            assert np.array_equal(info.get(name), expected.get(name))


def test_a_batch_refuses_bad_actions():
    batch = gymnasium.make_vec(ENV_ID, 2, task=task_of(), max_steps=1, autoreset_mode="Disabled")
    batch.reset()
    with pytest.raises(ValueError, match="2 whole numbers from 0 to 17"):
        batch.step([0, 18])
