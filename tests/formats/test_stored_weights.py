"""Trained models, which open without PyTorch, and checkpoints, which need it."""

import json
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import pytest
from support import unavailable

import tiltyard
from tiltyard.builder._language import t5
from tiltyard.builder._language.network import Architecture, EditNetwork
from tiltyard.builder._language.predictors import load_predictor
from tiltyard.builder._policy.observations import FEATURES
from tiltyard.builder._policy.policy import load_dense_policy
from tiltyard.levels._generator import load_generator
from tiltyard.worlds.voxel._rows import parse_row


@pytest.fixture
def torch():
    if not find_spec("torch"):
        unavailable("the train extra is not installed")
    import torch

    return torch


def arrays(path):
    with np.load(path) as file:
        return {name: file[name].tolist() for name in file if not name.endswith(".json")}


def test_a_generator_decodes_the_same_room(stored):
    stored("gan")
    (room,) = load_generator("zelda", Path("gan")).decode([[0.6, -0.8]])
    assert "".join(map(str, room[5])) == "1121112212201202"
    assert np.bincount(room.ravel()).tolist() == [43, 65, 68]


def test_a_policy_gives_the_same_scores(stored):
    stored("policy")
    observation = {"features": np.linspace(-1, 1, FEATURES, dtype=np.float32)[None]}
    scores = load_dense_policy(Path("policy/policy.npz")).logits(observation, is_first=True)
    assert scores[:3] == pytest.approx([0.00094687, -0.00094055, 0.00071226], rel=1e-3)


def test_a_language_model_gives_the_same_scores(stored):
    stored("language.npz")
    network = EditNetwork.load(Path("language.npz"))
    logits = network.logits(network.read(["a", "red", "tower"], {(0, -1, 0): 1}))
    assert [logits.stop, *logits.far[:2]] == pytest.approx([3.428, -1.0515, 0.43403], rel=1e-3)


def test_a_marker_lets_its_t5_be_loaded(stored, monkeypatch):
    stored("t5")
    loaded = []
    monkeypatch.setattr(t5, "load_pretrained", lambda folder: (loaded.append(folder.name), None))
    load_predictor(Path("t5"))
    assert loaded == ["t5"]


def test_a_gans_checkpoint_gives_back_its_generator(torch, stored, command):
    stored("gan")
    old = arrays(Path("gan/generator.npz").rename("old.npz"))
    sizes = "--channels 1 --critic-channels 1 --latent-size 2 --batch-size 4"
    command(f"levels train zelda inputs/rooms.json {sizes} --steps 2 --device cpu -o gan")
    new = arrays("gan/generator.npz")
    assert old and new.keys() == old.keys()
    for name in old:
        np.testing.assert_allclose(new[name], old[name], rtol=1e-4, atol=1e-6)


def test_a_policys_checkpoint_gives_back_its_weights_and_curves(torch, stored, command):
    stored("policy")
    old = arrays(Path("policy/policy.npz").rename("old.npz"))
    curves = Path("policy/curves.csv").rename("old.csv").read_text()
    words = "voxel train-policy --config inputs/policy.yaml --steps 64 --trial 0 --device cpu"
    command(f"{words} -o policy")
    assert old and arrays("policy/policy.npz") == old
    assert Path("policy/curves.csv").read_text() == curves


def test_a_language_checkpoint_is_taken_up_at_its_step(torch, stored):
    from tiltyard.builder._language.training.trainer import LanguageJob, train_network

    stored("language.checkpoint.npz")
    rows = [parse_row(json.loads(Path("inputs/rows.jsonl").read_text()))]
    began, settings = [], {"steps": 4, "hold_out": 0, "shape": Architecture(4, 1, 1, 2, 2)}
    output, cpu = Path("language.npz"), torch.device("cpu")
    train_network(LanguageJob(rows, output, cpu, began.append, lambda *_: None, **settings))
    assert began == [3] and output.exists()


def test_a_trained_agent_plays(stored, command):
    stored("trained", release="0.2.0")
    (row,) = command("run inputs/gap.yaml --agent trained -o run --json")
    assert (row["error"], row["steps"]) == (None, 120)


def test_a_trainings_checkpoint_resumes(torch, stored, command):
    stored("trained", release="0.2.0")
    words = "train inputs/gap.yaml --env physics=tiles --config inputs/ppo.yaml --memory"
    rows = command(f"{words} --steps 300 -o trained --json")
    assert 256 < rows[0]["steps"] <= rows[-1]["steps"] < 310


def test_a_curriculum_remembers_what_was_passed(stored):
    stored("curriculum.npz", release="0.2.0")
    curriculum = tiltyard.Curriculum.load("curriculum.npz")
    assert curriculum.pass_probability(curriculum.sample(np.random.default_rng(0))) > 0.55
