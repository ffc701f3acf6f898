import shutil

import numpy as np
import pytest

import tiltyard
from tiltyard import InputError
from tiltyard.core._registry import load_world
from tiltyard.core._weights import load_arrays, save_arrays

ZELDA = load_world("zelda").learned_agent


@pytest.mark.parametrize("family", ["arena:forage", "mario:climbs", "zelda:locks"])
def test_the_learned_agent_beats_the_heuristic(family, tmp_path):
    settings = {"sample": 8, "difficulty": "3-6", "prove": False, "env": {"mario.seconds": 60}}
    rows = tiltyard.run(family, ["learned", "heuristic"], tmp_path, **settings)
    passes = [
        sum(r["passed"] for r in rows if r["agent"] == name) for name in ("learned", "heuristic")
    ]
    assert passes[0] > passes[1]


def test_an_episode_does_not_depend_on_the_others_in_its_batch(tmp_path):
    few, many = (
        tiltyard.run(
            "zelda:maze", "learned", tmp_path / str(n), sample=n, difficulty=3, prove=False
        )
        for n in (2, 5)
    )
    assert [row["steps"] for row in few] == [row["steps"] for row in many[:2]]


def test_a_folder_that_is_named_like_a_built_in_agent_is_ambiguous(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copytree(ZELDA.parent, "learned")
    with pytest.raises(InputError, match=r"Write ./learned for the one, or zelda.learned"):
        tiltyard.run("zelda:maze", "learned", "run", sample=1)
    rows = tiltyard.run("zelda:maze", ["./learned", "zelda.learned"], "run", sample=1, difficulty=1)
    assert [row["passed"] for row in rows] == [True, True]


def test_a_run_does_not_resume_with_other_weights(tmp_path):
    shutil.copy(ZELDA, file := tmp_path / "lr=0.1.npz")
    tiltyard.run("zelda:maze", file, tmp_path / "run", sample=1)
    arrays, about = load_arrays(file, "trained agent")
    save_arrays(file, "trained agent", arrays | {"heads.bias": arrays["heads.bias"] + 1}, about)
    with pytest.raises(InputError, match="its weights"):
        tiltyard.run("zelda:maze", file, tmp_path / "run", sample=1)


@pytest.mark.parametrize(
    ("weights", "card", "message"),
    [
        ({"heads.bias": np.array([np.nan, 0])}, {}, "damaged"),
        ({"heads.bias": np.zeros(7)}, {}, "other observations or actions"),
        ({}, {"action_repeat": 0}, "damaged"),
        ({}, {"encoder": "newer"}, "no encoder named 'newer'"),
        ({}, {"world": "mario"}, "trained in the mario world"),
    ],
)
def test_a_file_that_cannot_play_is_refused(weights, card, message, tmp_path):
    arrays, about = load_arrays(ZELDA, "trained agent")
    save_arrays(tmp_path / "agent.npz", "trained agent", arrays | weights, about | card)
    with pytest.raises(InputError, match=message):
        tiltyard.run("zelda:maze", tmp_path, tmp_path / "run", sample=1)


def test_another_folder_is_no_agent(tmp_path):
    with pytest.raises(InputError, match=r"no agent\.npz here"):
        tiltyard.run("zelda:maze", tmp_path, tmp_path / "run", sample=1)
