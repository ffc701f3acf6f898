"""The single and vector environments, which all worlds share."""

from pathlib import Path

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import data_equivalence
from gymnasium.vector import AutoresetMode

import tiltyard
import tiltyard.envs

DEMO = Path(tiltyard.__file__).with_name("demo")
TEMPLATES = {
    "Arena": "danger",
    "Household": "toast",
    "Mario": "gaps",
    "Voxel": "towers",
    "Zelda": "locks",
}


@pytest.fixture(params=TEMPLATES)
def world(request):
    """An environment's id, and three of its tasks."""
    tasks = tiltyard.load_tasks(DEMO / f"{TEMPLATES[request.param]}.yaml", sample=3)
    return f"tiltyard/{request.param}-v{int(request.param == 'Mario')}", tasks


class Recorder:
    """Hands out the task at `turn`, and moves on with each finished episode."""

    def __init__(self, tasks):
        self.tasks, self.turn, self.episodes = tasks, 0, []

    def sample(self, rng):
        return self.tasks[self.turn % len(self.tasks)]

    def update(self, episodes):
        self.episodes += episodes
        self.turn += 1


@pytest.mark.parametrize("mode", list(AutoresetMode))
def test_a_vector_env_plays_as_single_ones_do(world, mode):
    env_id, tasks = world
    settings = {"task": tasks, "max_episode_steps": 25}
    ours = gymnasium.make_vec(env_id, 3, threads=2, autoreset_mode=mode, **settings)
    plain = gymnasium.make_vec(env_id, 3, "sync", {"autoreset_mode": mode}, **settings)
    assert data_equivalence(ours.reset(seed=5)[0], plain.reset(seed=5)[0], exact=True)
    ours.action_space.seed(0)
    endings = 0
    for _ in range(60):
        actions = ours.action_space.sample()
        (*got, info), (*wanted, their_info) = ours.step(actions), plain.step(actions)
        assert data_equivalence(got, wanted, exact=True)
        assert got[0] in ours.observation_space
        assert info["task"].tolist() == their_info["task"].tolist()
        if (ended := got[2] | got[3]).any():
            endings += ended.sum()
            if mode == AutoresetMode.SAME_STEP:
                finals = (list(each["final_obs"][ended]) for each in (info, their_info))
                assert data_equivalence(*finals, exact=True)
                info = info["final_info"]
            assert info["_passed"].tolist() == ended.tolist()
            if mode == AutoresetMode.DISABLED:
                for envs in ours, plain:
                    envs.reset(options={"reset_mask": ended})
    assert endings >= 6
    ours.close()


def test_each_slot_can_be_given_its_own_task(world):
    env_id, tasks = world
    names = [task.name for task in tasks]
    envs = gymnasium.make_vec(env_id, 3, max_episode_steps=1)
    assert envs.reset(options={"tasks": tasks})[1]["task"].tolist() == names
    for _ in range(3):
        assert envs.step(envs.action_space.sample())[4]["task"].tolist() == names
    with pytest.raises(tiltyard.InputError, match="tasks must be a list of 3"):
        envs.reset(options={"tasks": tasks[:2]})


def test_a_sampler_hears_of_each_episode_before_it_chooses_the_next(world):
    env_id, tasks = world
    sampler = Recorder(tasks)
    envs = gymnasium.make_vec(
        env_id, 2, task=sampler, max_episode_steps=2, autoreset_mode=AutoresetMode.SAME_STEP
    )
    envs.action_space.seed(0)
    envs.reset(seed=7)
    rewards = envs.step(envs.action_space.sample())[1]
    _, more, _, truncated, info = envs.step(envs.action_space.sample())
    assert truncated.all() and info["task"].tolist() == [tasks[1].name] * 2
    assert sampler.episodes == [
        tiltyard.Episode(task=tasks[0], seed=7 + slot, passed=False, reward=total, steps=2)
        for slot, total in enumerate(rewards + more)
    ]


def test_a_single_env_reports_a_pass_to_its_sampler(world):
    env_id, tasks = world
    task, row = next(
        pair for pair in zip(tasks, tiltyard.check(tasks), strict=True) if pair[1]["solution"]
    )
    sampler = Recorder([task])
    env = gymnasium.make(env_id, task=sampler)
    env.reset(seed=row["seed"])
    for action in row["solution"]:
        env.step(action)
    assert [(each.passed, each.steps) for each in sampler.episodes] == [(True, row["steps"])]


def test_without_autoreset_an_ended_slot_repeats_its_ending(world):
    env_id, tasks = world
    envs = gymnasium.make_vec(env_id, 2, task=tasks, max_episode_steps=1, autoreset_mode="Disabled")
    envs.reset(seed=0)
    for _ in range(3):
        _, rewards, _, truncated, _ = envs.step(envs.action_space.sample())
        assert truncated.all()
    assert not rewards.any()


def test_every_slot_is_rendered(world):
    env_id, tasks = world
    envs = gymnasium.make_vec(env_id, 2, task=tasks, render_mode="rgb_array")
    envs.reset(seed=0)
    envs.step(envs.action_space.sample())
    frames = envs.render()
    assert len(frames) == 2 and all(frame.shape[2] == 3 and np.ptp(frame) for frame in frames)


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ({"threads": 0}, "threads"),
        ({"max_episode_steps": 0}, "max_episode_steps"),
        ({"task": Recorder([]), "split": "train"}, "chooses its own"),
        ({"task": Recorder(["gaps.yaml"])}, "Return a Task"),
        ({"task": None}, "no task"),
    ],
)
def test_bad_settings_are_explained(settings, words):
    with pytest.raises(tiltyard.InputError, match=words):
        settings = {"task": DEMO / "gaps.yaml"} | settings
        gymnasium.make_vec("tiltyard/Mario-v0", 2, **settings).reset()
