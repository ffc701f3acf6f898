import csv
from dataclasses import replace

import gymnasium
import numpy as np
import pytest

import tiltyard
import tiltyard.envs
from tiltyard import Curriculum, InputError
from tiltyard.agents._trained import TrainedNetwork, TrainingSet
from tiltyard.core._weights import load_arrays, save_arrays
from tiltyard.training._plan import TrainRequest, plan_training
from tiltyard.training._supply import TaskSupply

QUICK = {"steps": 8, "method": "uniform", "env": {"physics": "tiles"}, "config": {"patience": 2}}


def level(run, **labels):
    task = tiltyard.task({"rows": ["-" * run] * 5 + ["X" * run]}, world="mario")
    return replace(task, labels=labels)


def test_labels_stay_text_and_a_smaller_budget_ends_with_a_point(torch, tmp_path):
    names = "=1+1", "<b>bold</b>"
    tasks = [level(3, family=names[0]), level(4, family=names[1])]
    settings = QUICK | {"steps": 400, "held_out": 0}
    tiltyard.train(tasks, tmp_path, **settings)
    with (tmp_path / "curves.csv").open() as table:
        values = {row["value"] for row in csv.DictReader(table) if row["group"] == "family"}
    assert values == {"'=1+1", names[1]}
    assert "&lt;b&gt;bold" in (page := (tmp_path / "report.html").read_text())
    assert names[1] not in page

    with pytest.raises(InputError, match="held_out=0, not 5"):
        tiltyard.train(tasks, tmp_path, **settings | {"held_out": 5})

    arrays, about = load_arrays(file := tmp_path / "checkpoint.npz", "training checkpoint")
    about["state"]["history"].pop()  # as when it was saved between two points
    save_arrays(file, "training checkpoint", arrays, about)
    assert tiltyard.train(tasks, tmp_path, **QUICK)[-1]["steps"] == about["state"]["steps"]


def test_what_the_initial_agent_trained_on_is_not_held_out(torch, tmp_path):
    tasks = [level(run) for run in range(3, 30)]
    tests = list(tiltyard.load_tasks(tasks, split="test"))
    tiltyard.train(tests[1:], tmp_path / "first", **QUICK)
    settings = QUICK | {"init": tmp_path / "first", "split": "train", "held_out": 100}
    assert tiltyard.train(tasks, tmp_path / "second", **settings)[0]["held_out"] == 1 < len(tests)
    network = TrainedNetwork.read(tmp_path / "second", "mario")
    assert [task.id for task in tasks if not network.could_have_seen(task.id, {})] == [tests[0].id]


def test_a_family_without_a_split_gives_training_tasks_only():
    trained_on = TrainingSet(None, {"mario:gaps": [1]})
    for split in "train", "test":
        (task,) = tiltyard.load_tasks("mario:gaps", sample=1, difficulty=1, split=split)
        assert trained_on.holds(task.id, task.labels) == (split == "train")


def test_a_difficulty_without_test_tasks_leaves_the_others_held_out(corridor):
    supply = TaskSupply("corridor:pits", world=None, split="train", difficulty=None)
    tasks = supply.held_out(30)
    assert tasks and "1" not in {task.labels["difficulty"] for task in tasks}


def test_an_option_that_changes_only_what_is_seen_is_a_sensor(tmp_path):
    env = {"useRayCasts": True, "rayMaxDegrees": 20, "decisionPeriod": 2}
    arguments = {"sources": "arena:forage", "output": tmp_path, "steps": 1, "env": env}
    plan = plan_training(TrainRequest.read(arguments | {"config": {"encoder": "flat"}}))
    assert plan.sensors == {"useRayCasts": True, "rayMaxDegrees": 20}


def test_a_probe_of_a_family_object_needs_that_family_again(corridor, tmp_path):
    family = replace(corridor.PITS, name="corridor:mine")
    tiltyard.probe(family, "random", tmp_path, budget=10, difficulty=9)
    with pytest.raises(InputError, match="Name that as a source too"):
        Curriculum(tmp_path)
    curriculum = Curriculum([tmp_path, family], difficulty=9, size=4)
    assert curriculum.sample(np.random.default_rng(0)).labels["family"] == "corridor:mine"


def test_a_difficulty_from_numpy_is_saved(tmp_path):
    Curriculum("mario:gaps", difficulty=np.arange(2, 4), size=8).save(path := tmp_path / "c.npz")
    curriculum = Curriculum.load(path)
    gymnasium.make("tiltyard/Mario-v1", task=curriculum)
    assert curriculum.sample(np.random.default_rng(0)).labels["difficulty"] in "23"
