"""Agents with `act_batch` or `predict`, which play many episodes at once."""

import sqlite3
from contextlib import closing
from dataclasses import replace
from pathlib import Path

import gymnasium
import pytest

import tiltyard
from tiltyard.agents._naming import AgentCode
from tiltyard.cli._demo import TEMPLATES
from tiltyard.evaluation._store.store import Store
from tiltyard.worlds._env import SimEnv
from tiltyard.worlds.zelda._world import ZeldaWorld

AGENTS = """
import copy, os, re, zlib
import numpy as np

def note(rows):
    with open("sizes.log", "a") as log:
        print(rows, file=log)

class Single:
    def reset(self, seed):
        self.rng = np.random.default_rng(seed)
    def act(self, observation):
        return self.rng.choice([0, 1, 1])

class Batched:
    episodes_per_batch = 4
    def reset_batch(self, seeds):
        note(len(seeds))
        self.rngs = [np.random.default_rng(seed) for seed in seeds]
    def act_batch(self, observations, running):
        assert observations["view"].shape == (len(self.rngs), 8, 8)
        return [rng.choice([0, 1, 1]) if on else None for rng, on in zip(self.rngs, running)]

class Recurrent:
    "Waits for two steps, which it counts in its state."
    def predict(self, observation, state=None, episode_start=None, deterministic=False):
        assert episode_start.all() == (state is None)
        if state is None:
            note(len(episode_start))
            state = np.zeros(len(episode_start), int)
        return (state >= 2) * 1, state + 1

class Unbatched:
    def predict(self, observation):
        return int(observation["cell"].item() < 9)

class Stateful(Unbatched):
    def reset(self):
        note(1)

class Sensitive:
    "Its actions depend on the batch's size, the row and the global generator."
    episodes_per_batch = 4
    def act_batch(self, observations):
        rows = len(observations["cell"])
        return (np.random.randint(3, size=rows) + np.arange(rows) + rows) % 3

class Sampler:
    "Draws a legal action from each row's seed and observation."
    def __init__(self, observation_space, action_space):
        self.space = action_space
    def reset_batch(self, seeds):
        self.spaces = [copy.deepcopy(self.space) for _ in seeds]
        self.seeds = seeds
    def act_batch(self, observations, action_masks):
        actions = []
        for row, space in enumerate(self.spaces):
            seen = b"".join(np.asarray(rows[row]).tobytes() for rows in observations.values())
            self.seeds[row] = zlib.crc32(seen, self.seeds[row])
            space.seed(self.seeds[row])
            is_masked = hasattr(space, "n")
            actions.append(space.sample(action_masks[row].astype("i1") if is_masked else None))
        return actions

class LoneSampler(Sampler):
    episodes_per_batch = 1

class Masked:
    def predict(self, observation, action_masks, state=None, deterministic=False):
        assert deterministic
        note(len(action_masks))
        return action_masks.argmax(axis=1), None

class Faulty:
    env_options = {"compass": 1}
    def act_batch(self, observations):
        is_hit = (observations["compass"] == [2, 1]).all(axis=1)
        if is_hit.any():
            exec(os.environ["FAULT"])
        return np.where(is_hit, 7, 1)
"""


@pytest.fixture(autouse=True)
def _agents(lab):
    lab.write("mine.py", AGENTS)


def played(agent, folder, **settings):
    tiltyard.run("task.yaml", f"mine.py:{agent}", folder, prove=False, **settings)
    with Store.open(folder) as store:
        return [(e.passed, e.reward, e.steps, e.actions, e.error) for e in store.episodes()]


def sizes():
    return [int(line) for line in Path("sizes.log").read_text().split()]


def test_a_batch_plays_as_its_episodes_would_alone(lab):
    lab.task(goal="random")
    batched = played("Batched", "batched", episodes=9)
    assert sizes() == [4, 4, 1]
    assert batched == played("Single", "single", episodes=9)
    assert len({steps for _, _, steps, _, _ in batched}) > 2


@pytest.mark.parametrize("template", sorted(TEMPLATES.glob("*.yaml")), ids=lambda path: path.stem)
def test_every_world_plays_a_batch_as_it_plays_single_episodes(template, caplog):
    agents = {"together": "mine.py:Sampler", "alone": "mine.py:LoneSampler"}
    tiltyard.run(template, agents, "out", sample=3, prove=False)
    with Store.open("out") as store:
        together, alone = (
            [(e.ending, e.reward, e.actions, e.error) for e in store.episodes(agent=agent)]
            for agent in agents
        )
    assert together == alone and not any(error for *_, error in alone)
    assert "go wrong" not in caplog.text


def test_predict_gets_a_mask_for_each_row():
    rows = tiltyard.run(TEMPLATES / "locks.yaml", "mine.py:Masked", "out", sample=3, prove=False)
    assert set(sizes()) == {3} and not any(row["error"] for row in rows)


class FirstLegal:
    def act_batch(self, observations, action_masks):
        return action_masks.argmax(axis=1)


@pytest.fixture
def play_here(monkeypatch):
    """Play dungeons in this process, where their world can be patched."""
    monkeypatch.setattr(AgentCode, "is_built_in", True)
    source = TEMPLATES / "locks.yaml"
    return lambda sample: tiltyard.run(source, FirstLegal, "out", sample=sample, prove=False)


def test_a_batch_is_played_in_the_wrappers_of_its_world(monkeypatch, play_here):
    make_env = ZeldaWorld.make_env

    def wrapped(*arguments):
        env = make_env(*arguments)
        return gymnasium.wrappers.TransformReward(env, lambda reward: 1.0)

    monkeypatch.setattr(ZeldaWorld, "make_env", wrapped)
    rows = play_here(2)
    assert [row["reward"] for row in rows] == [row["steps"] for row in rows]


def test_a_fault_in_the_masks_is_the_worlds(monkeypatch, play_here):
    monkeypatch.setattr(SimEnv, "action_masks", lambda env: 1 / 0)
    with pytest.raises(tiltyard.InputError, match="the zelda world failed"):
        play_here(1)


def test_predict_keeps_its_state_through_a_batch(lab):
    lab.task()
    assert {row[3] for row in played("Recurrent", "out", episodes=134)} == {(0, 0, 1, 1, 1)}
    assert sizes() == [128, 6]


@pytest.mark.parametrize(("agent", "warns"), [("Unbatched", True), ("Stateful", False)])
def test_a_predict_for_single_observations_still_plays(lab, caplog, agent, warns):
    _, out, _ = lab.command(f"run {lab.task()} -a mine.py:{agent} --episodes 3 -o out --json")
    assert out.count('"passed": true') == 3
    assert ("an episode at a time" in caplog.text) == warns


@pytest.mark.parametrize(
    ("fault", "error"),
    [
        ("1 / 0", "raised ZeroDivisionError"),
        ("os._exit(3)", "exited with status 3"),
        ("re.match('(a+)+b', 'a' * 99)", "timed out after 1 s"),
        ("pass", "returned 7, which is not an action"),
    ],
)
def test_a_fault_in_a_batch_costs_exactly_one_episode(lab, monkeypatch, fault, error):
    monkeypatch.setenv("FAULT", fault)
    tasks = [lab.task(f"{goal}.yaml", goal=goal) for goal in (1, 2, 3)]
    rows = tiltyard.run(
        [*tasks, lab.task("4.yaml", goal=4)], "mine.py:Faulty", "out", timeout=1, prove=False
    )
    assert [row["passed"] for row in rows] == [True, False, True, True]
    assert error in rows[1]["error"]


def test_a_refused_task_stays_out_of_the_batch(lab):
    tasks = [lab.task("a.yaml"), lab.task("b.yaml", flaw="unplayable"), lab.task("c.yaml")]
    with pytest.warns(RuntimeWarning, match="1 episode unplayed"):
        rows = tiltyard.run(tasks, "mine.py:Recurrent", "out")
    assert [row["passed"] for row in rows] == [True, None, True] and sizes() == [2]


def test_results_depend_on_neither_workers_nor_resumes(lab):
    lab.task(goal=7)
    whole = played("Sensitive", "out", episodes=11)
    assert len({row[3] for row in whole}) == 11
    assert played("Sensitive", "two", episodes=11, workers=2) == whole
    with closing(sqlite3.connect("out/results.sqlite")) as store, store:
        store.execute("DELETE FROM episodes WHERE number IN (1, 4, 5, 6, 7, 10)")
    assert played("Sensitive", "out", episodes=11) == whole


def test_a_probe_plays_batches_and_resumes_alike(lab):
    def probe():
        rows = tiltyard.probe(lab.template(), "mine.py:Sensitive", "out", budget=40)
        return rows, lab.rows("export out --steps")

    whole = probe()
    with closing(sqlite3.connect("out/results.sqlite")) as store, store:
        store.execute("DELETE FROM episodes WHERE number % 2")
    assert probe() == whole
    tiltyard.probe("walls.yaml", "mine.py:Batched", "other", budget=40)
    assert 4 in sizes()


def test_a_probe_plays_a_task_with_the_seed_that_it_records(lab):
    [task] = tiltyard.load_tasks(lab.task(goal="random"))

    class Seeded:
        def __init__(self):
            self.parameters = {"copy": tiltyard.Parameter(range(2))}

        def make(self, values, seed):
            return replace(task, seed=5)

    tiltyard.probe(Seeded(), "mine.py:Recurrent", "out", budget=20)
    assert {row["seed"] for row in tiltyard.export("out")} == {5}
