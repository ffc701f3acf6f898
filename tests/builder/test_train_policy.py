"""Asynchronous PPO: its arithmetic, its rewards, its networks and its command."""

import csv
import json
import signal
from collections import Counter
from contextlib import closing
from dataclasses import replace
from importlib.util import find_spec

import numpy as np
import pytest
from support import unavailable

if not find_spec("torch"):
    unavailable("PyTorch is not installed")

import torch

from tiltyard.builder import _commands
from tiltyard.builder._pipeline import load_builder
from tiltyard.builder._policy.appo import rewards
from tiltyard.builder._policy.appo.actors import Actor, PolicyUpdate, start_actors
from tiltyard.builder._policy.appo.config import PRESETS, AppoConfig, read_config
from tiltyard.builder._policy.appo.envs import AIM, ALL
from tiltyard.builder._policy.appo.learner import AppoLearner
from tiltyard.builder._policy.appo.networks import load_policy
from tiltyard.builder._policy.moves import MOVES
from tiltyard.builder._policy.observations import to_rows
from tiltyard.builder._policy.policy import POLICY_KIND, DensePolicy
from tiltyard.cli._main import main
from tiltyard.core._errors import InputError
from tiltyard.core._weights import load_arrays, save_arrays
from tiltyard.training._returns import v_trace
from tiltyard.training._tensors import to_arrays
from tiltyard.worlds.voxel._grid import to_grid
from tiltyard.worlds.voxel._rules import commands as do
from tiltyard.worlds.voxel._rules.navigation import ROUTES, find_routes
from tiltyard.worlds.voxel._rules.rules import step_worlds
from tiltyard.worlds.voxel._rules.state import new_world
from tiltyard.worlds.voxel._subtasks import REMOVE, Subtask

CPU = torch.device("cpu")
TINY = "width: 16\nenvironments: 8\nrollout: 8\nbatch: 64\n"


@pytest.fixture(autouse=True)
def one_thread():
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    yield
    torch.set_num_threads(threads)


def test_v_trace_equals_its_definition_as_a_sum():
    random, decay = np.random.default_rng(0), 0.9
    values, normalised = random.normal(size=(7, 3)), random.normal(size=(6, 3))
    discounts, ratios = 0.9 * (random.random((6, 3)) < 0.8), random.uniform(0.2, 2, (6, 3))
    cut = np.minimum(ratios, 1)
    errors = cut * (normalised + discounts * values[1:] - values[:-1])
    carried = discounts * decay * cut
    expected = [
        values[s] + sum(carried[s:t].prod(axis=0) * errors[t] for t in range(s, 6))
        for s in range(6)
    ]
    targets, advantages = v_trace(values, normalised, discounts, decay, ratios)
    np.testing.assert_allclose(targets, expected)
    np.testing.assert_allclose(cut * advantages, targets - values[:-1])


def judged(subtask, actions, *, is_shaped, start=(), pose=(0, -0.25, 0, -45, 0)):
    """Play from a pose that looks at the cell (0, -1, -1), and return the last step's verdict."""
    worlds, subtasks = new_world(to_grid(start), to_grid(start), pose=pose), to_rows([subtask])
    routes, attempts = np.zeros(1, ROUTES), np.zeros(1, rewards.ATTEMPT)
    find_routes(worlds[0], subtask.spot, True, routes[0])
    rewards.update_potential(worlds[0], subtasks[0], routes[0], attempts[0])
    for action in actions:
        step_worlds(worlds, do.WALKING.take([action]))
        rewards.compute_rewards(worlds, subtasks, routes, attempts, is_shaped)
    return attempts["outcome"][0], pytest.approx(attempts["reward"][0])


def floor_subtask(x, z, colour=1, spot=(0, -1, 0)):
    return Subtask(x, -1, z, colour, spot, (x, -1.5, z))


@pytest.mark.parametrize(
    ("z", "reward"),
    [(-1, 1), (0, 0.25), (1, 0.05), (2, 0.001), (3, -0.0001), (4, -0.001), (5, -0.01)],
)
def test_the_original_reward_falls_with_an_additions_distance(z, reward):
    outcome = rewards.DONE if z == -1 else rewards.WRONG
    assert judged(floor_subtask(0, z), [do.PLACE], is_shaped=False) == (outcome, reward)


def test_the_original_reward_of_removals_and_of_building_underfoot():
    block, down = [[0, -1, -1, 1]], (0, -0.25, 0, -90, 0)
    removal = floor_subtask(0, -1, REMOVE)
    assert judged(removal, [do.BREAK], is_shaped=False, start=block) == (rewards.DONE, 1)
    assert judged(removal, [do.PLACE], is_shaped=False) == (rewards.WRONG, -0.001)
    rise = [do.JUMP, *[do.NOTHING] * 5, do.PLACE]
    assert judged(floor_subtask(0, 0), rise, is_shaped=False, pose=down) == (rewards.DONE, 1.5)


def test_the_shaped_reward_pays_for_progress_and_for_working_from_the_spot():
    ahead = floor_subtask(0, -4, spot=(0, -1, -3))
    assert judged(ahead, [do.FORWARD], is_shaped=True) == (rewards.RUNNING, 0.03)
    assert judged(ahead, [do.BACK], is_shaped=True) == (rewards.RUNNING, -0.03)
    assert judged(ahead, [do.PLACE], is_shaped=True) == (rewards.WRONG, -0.3)
    assert judged(ahead, [do.NOTHING] * 150, is_shaped=True) == (rewards.LATE, 0)
    assert judged(floor_subtask(0, -1), [do.PLACE], is_shaped=True) == (rewards.DONE, 1)
    elsewhere = floor_subtask(0, -1, spot=(1, -1, -1))
    assert judged(elsewhere, [do.PLACE], is_shaped=True) == (rewards.DONE, 0.2)
    tower, on_top = [[3, y, 3, 1] for y in (-1, 0)], floor_subtask(0, -4, spot=(3, 1, 3))
    assert judged(on_top, [do.NOTHING], is_shaped=True, start=tower) == (rewards.LOST, -0.3)


def test_the_default_network_learns_from_rollouts_of_older_weights():
    config = AppoConfig(width=64, environments=128, batch=512, learning_rate=0.003)
    learner, actor = AppoLearner(config, 0, CPU), Actor(config, [], 0, AIM)
    update, rates = PolicyUpdate(learner.weights(), 0, AIM), []
    for _ in range(24):
        report, update = actor.play(update), PolicyUpdate(learner.weights(), 0, AIM)
        learner.learn([report.rollout], progress=0)
        counts = Counter(report.counts)
        rates.append(
            (counts["floor_done"] + counts["raised_done"]) / (counts["floor"] + counts["raised"])
        )
    assert rates[0] < 0.6 and rates[-1] > 0.8

    observation = {"features": report.rollout.obs["features"][0, :1]}
    tensors = {"features": torch.from_numpy(observation["features"])[None]}
    logits, _, _ = learner.network(tensors, torch.zeros(1, 0), torch.ones(1, 1, dtype=torch.bool))
    without_torch = DensePolicy("local", learner.parameters()).logits(observation, is_first=True)
    np.testing.assert_allclose(without_torch, logits[0, 0].detach(), atol=1e-4)


def test_the_unaided_network_learns_the_teachers_moves():
    config = replace(PRESETS["unaided"], width=64, environments=256, batch=256, learning_rate=0.003)
    tasks = [(to_grid([]), to_grid([[x, y, 2, 1] for x in (0, 1) for y in (-1, 0)]))]
    learner, actor, agreements = AppoLearner(config, 0, CPU), Actor(config, tasks, 0, ALL), []
    for _ in range(30):
        rollout = actor.play(PolicyUpdate(learner.weights(), 0, ALL)).rollout
        learner.learn([rollout], progress=0)
        agreements.append(rollout.rewards.mean())
    assert agreements[0] < 0.25 and agreements[-1] > 0.5

    tensors = {name: torch.from_numpy(each) for name, each in rollout.obs.items()}
    logits, _, _ = learner.network(tensors, torch.zeros(1, 0), torch.from_numpy(rollout.is_first))
    without_torch = DensePolicy("unaided", learner.parameters())
    for n in range(16):
        observation = {name: each[0, n:] for name, each in rollout.obs.items()}
        scores = without_torch.logits(observation, is_first=True)
        np.testing.assert_allclose(scores, logits[0, n].detach(), atol=1e-4)


def test_the_unaided_preset_trains_resumes_and_is_a_builder(tmp_path, capsys, monkeypatch):
    monkeypatch.setattr("tiltyard.builder._policy.appo.trainer.start_actors", PoolInProcess)
    monkeypatch.chdir(tmp_path)
    (tmp_path / "tiny.yaml").write_text(TINY)
    (tmp_path / "one.json").write_text('{"target": [[0, -1, 2, "red"]]}')
    command = "voxel train-policy --preset unaided --config tiny.yaml --figures one.json --trial 0"
    for steps in (64, 128):
        assert main(f"{command} -o unaided --steps {steps}".split()) == 0
    assert "resuming after step 64" in capsys.readouterr().err
    arrays, about = load_arrays(tmp_path / "unaided/policy.npz", POLICY_KIND)
    assert (about["network"], about["rewards"]) == ("unaided", "teacher")
    # The user's own training, not the shipped policy of that name.
    assert np.array_equal(load_builder("unaided")._policy._layers[-1][0], arrays["head.weight"])


@pytest.mark.parametrize("network", ["vector", "pixel"])
def test_the_original_networks_remember_learn_and_play(network, tmp_path):
    sizes = {"width": 16, "channels": 2, "environments": 2, "rollout": 4, "learning_rate": 0.01}
    config = replace(PRESETS["original"], network=network, **sizes)
    learner, actor = AppoLearner(config, 0, CPU), Actor(config, [], 0, ALL)
    first, second = (actor.play(PolicyUpdate(learner.weights(), 0, ALL)).rollout for _ in range(2))
    assert not first.hidden_state.any() and second.hidden_state.any()

    # With the actor's weights and its hidden state, the learner sees what the actor saw.
    observation = {name: torch.from_numpy(each) for name, each in second.obs.items()}
    _, values, _ = learner.network(
        observation, *map(torch.tensor, (second.hidden_state, second.is_first))
    )
    np.testing.assert_allclose(values[:-1].detach(), second.values, atol=1e-6)

    before = {name: each.copy() for name, each in learner.parameters().items()}
    learner.learn([first, second], progress=0)
    assert all((each != before[name]).any() for name, each in learner.parameters().items())

    about = {"network": network, "rewards": "original"}
    save_arrays(tmp_path / "policy.npz", POLICY_KIND, learner.parameters(), about)
    policy, seen = (
        load_policy(tmp_path / "policy.npz"),
        {n: s[0, :1] for n, s in first.obs.items()},
    )
    once, twice = (policy.logits(seen, is_first=False) for _ in range(2))
    assert once.shape == (MOVES,) and (once != twice).any()


def test_a_restored_learner_goes_on_as_the_first_does():
    config = AppoConfig(width=8, environments=4, rollout=4)
    learner, restored = AppoLearner(config, 0, CPU), AppoLearner(config, 1, CPU)
    rollout = Actor(config, [], 0, ALL).play(PolicyUpdate(learner.weights(), 0, ALL)).rollout
    learner.learn([rollout], 0)
    # As release 0.1.0 stored it, without Adam's steps.
    state = {n: each for n, each in to_arrays(learner.tensors()).items() if not n.endswith(".step")}
    restored.restore(state, learner.updates)
    assert learner.learn([rollout], 0) == restored.learn([rollout], 0)
    assert np.array_equal(learner.weights(), restored.weights())


class PoolInProcess:
    """Spares a test the seconds that a process takes to import PyTorch."""

    def __init__(self, config, tasks, seeds, update):
        self._actor = Actor(config, tasks, seeds[0], update.stage)

    def exchange(self, method, update):
        return getattr(self._actor, method)(update)

    def close(self):
        pass


def test_the_command_trains_on_a_file_resumes_and_refuses_other_settings(
    tmp_path, capsys, monkeypatch
):
    (tmp_path / "tiny.yaml").write_text(TINY)
    rows = [{"target": [[0, -1, 2, "red"], [0, 0, 2, "blue"]]}, {"target": []}]
    (tmp_path / "figures.jsonl").write_text("\n".join(map(json.dumps, rows)))
    folder = tmp_path / "out"

    def train(*flags):
        files = "--config", tmp_path / "tiny.yaml", "--figures", tmp_path / "figures.jsonl"
        command = "voxel", "train-policy", "-o", folder, "--save-every", 128, "--json"
        status = main([*map(str, (*command, *files, "--trial", 0, *flags))])
        out, err = capsys.readouterr()
        return status, list(map(json.loads, out.splitlines())), err

    status, printed, err = train("--steps", 256)
    assert status == 0 and [row["steps"] for row in printed[:-1]] == [128, 256]
    assert printed[1]["lag"] == 1 and "Left out 1 task" in err
    weights = load_arrays(folder / "policy.npz", POLICY_KIND)[0]["head.weight"]

    monkeypatch.setattr("tiltyard.builder._policy.appo.trainer.start_actors", PoolInProcess)
    monkeypatch.setattr("tiltyard.builder._policy.policy.MAX_FAILURES", 2)
    status, printed, err = train("--steps", 384, "--trial", 1)
    assert status == 0 and "resuming after step 256" in err and printed[-1]["trial"]["builds"] == 1
    change = np.abs(load_arrays(folder / "policy.npz", POLICY_KIND)[0]["head.weight"] - weights)
    assert 0 < change.max() < 0.002
    with (folder / "curves.csv").open() as table:
        assert [row["steps"] for row in csv.DictReader(table)] == ["128", "256", "384"]
    assert (folder / "curves.png").exists()

    assert "has had its 384 steps" in train("--steps", 384)[2]
    status, _, err = train("--steps", 512, "--seed", 1)
    assert status == 1 and "seed=0, not 1" in err
    (folder / "checkpoint.npz").unlink()
    status, _, err = train()
    assert status == 1 and "did not write this" in err


def test_an_actor_that_dies_is_reported():
    update = PolicyUpdate(np.zeros(1, np.float32), 0, AIM)
    with closing(start_actors(AppoConfig(), [], [0], update)) as pool:
        pool._actors[0]._child._process.send_signal(signal.SIGTERM)
        with pytest.raises(InputError, match="an actor was ended"):
            pool.exchange("play", update)


def test_a_config_changes_its_preset_however_it_is_typed(tmp_path):
    text = "Preset: Original\r\nlearning-rate: 3e-4\r\nSteps: 1_000_000\r\ncurriculum: yes\r\n"
    (tmp_path / "c.yaml").write_bytes(text.encode("utf-16"))
    expected = replace(PRESETS["original"], learning_rate=3e-4, steps=10**6, curriculum=True)
    assert read_config(tmp_path / "c.yaml") == expected
    assert read_config(tmp_path / "c.yaml", "unaided").network == "unaided"
    assert tuple(PRESETS) == _commands.PRESETS
    (tmp_path / "c.yaml").write_text("# nothing yet\n")
    assert read_config(tmp_path / "c.yaml") == AppoConfig()


@pytest.mark.parametrize(
    ("flag", "text", "message"),
    [
        ("--config", "steps: 10\nnetwrk: pixel", ":2: there is no key 'netwrk'. Did you mean"),
        ("--config", "actors: 0", ":1: actors is 0. Give a whole number from 1 to 256."),
        ("--config", "- steps", ":1: this is not a mapping"),
        ("--figures", '{"target": []}', ": no task here has anything to build"),
        (
            "--figures",
            '{"target": [[9, 0, 0, 1]]}',
            ":1: target: the block [9, 0, 0, 1] is outside",
        ),
    ],
)
def test_bad_input_is_named_before_anything_is_written(tmp_path, capsys, flag, text, message):
    (tmp_path / "input").write_text(text)
    arguments = [flag, str(tmp_path / "input"), "-o", str(tmp_path / "out")]
    assert main(["voxel", "train-policy", *arguments]) == 1
    assert f"input{message}" in capsys.readouterr().err and not (tmp_path / "out").exists()
