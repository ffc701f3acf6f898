"""Nothing that an agent is told depends on what is hidden from it."""

import json
from pathlib import Path

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import data_equivalence

import tiltyard
import tiltyard.envs
from tiltyard.worlds.household._shipped import TASKS, load_scene
from tiltyard.worlds.household._verbs import SLOTS

BOTH = {"hide_other_rooms": True, "hide_enclosed": True}
GOAL = ["900 INSIDE freezer", "television ON", "SLEEP"]


@pytest.fixture
def make(tmp_path):
    def make(setup, goal=GOAL, **options):
        path = tmp_path / "task.json"
        path.write_text(json.dumps({"scene": "apartment1", "setup": setup, "goal": goal}))
        return gymnasium.make("tiltyard/Household-v0", task=path, **options).unwrapped

    return make


def node(name):
    return next(n for n in load_scene("apartment1").nodes.values() if n.class_name == name)


def told(result):
    """Leave out what names the task for the researcher."""
    *seen, info = result
    return (*seen, {key: info[key] for key in ("action_mask", "reason", "message") if key in info})


@pytest.mark.parametrize("dialect", ["v1", "v2", "strict"])
def test_scenes_that_differ_in_hidden_things_cannot_be_told_apart(make, dialect):
    start = ["character INSIDE dining_room", "character HOLDS knife"]
    secrets = (
        ["apple.900 INSIDE freezer", "television ON", "egg.901 INSIDE microwave"],
        ["apple.900 INSIDE cupboard", "fork.902 INSIDE oven", "book.903 ON bed"],
    )
    envs = [make(start + own, dialect=dialect, max_steps=10_000, **BOTH) for own in secrets]
    first = [told(env.reset(seed=0)) for env in envs]
    assert data_equivalence(*first, exact=True)
    rows, ids = len(load_scene("apartment1").nodes), list(load_scene("apartment1").nodes)
    actions = [*range(rows * len(SLOTS), (rows + 4) * len(SLOTS))]
    names = ("apple", "egg", "fork", "book", "bok", "television")
    actions += [f"[Walk] <{name}> ({n})" for name in names for n in (4, 58, 900, 901, 902, 903)]
    for name in "freezer", "microwave", "cupboard", "oven":
        slots = [slot for slot, (verb, _) in enumerate(SLOTS) if verb != "OPEN"]
        actions += [ids.index(node(name).id) * len(SLOTS) + slot for slot in slots]
    for action in actions:
        assert data_equivalence(*(told(env.step(action)) for env in envs), exact=True), action


def test_a_right_guess_fails_like_a_wrong_one(make):
    env = make(["character INSIDE bedroom"], ["freezer OPEN"], actions="text", **BOTH)
    observation, _ = env.reset(seed=0)
    assert observation["goal"][0, 1] == -1
    right = node("freezer").id
    guessed, wrong = (env.step(f"[Walk] <freezer> ({n})")[4] for n in (right, 999))
    assert guessed["reason"] == wrong["reason"] == "unknown_node"
    assert guessed["message"].replace(str(right), "999") == wrong["message"]
    env.step(f"[Walk] {node('dining_room')}")
    assert f"Did you mean {node('freezer')}?" in env.step("[Walk] <freezer> (999)")[4]["message"]


def test_a_door_in_another_room_is_not_named(make):
    graph, messages = load_scene("apartment1"), []
    rooms = [each for each in graph.nodes.values() if each.is_room]
    for start in rooms:
        env = make(["door CLOSED", f"character INSIDE {start.id}"], ["SLEEP"], **BOTH)
        for room in rooms:
            hidden = graph.nodes.keys() - set(env.reset(seed=0)[0]["id"])
            messages.append(env.step(f"[Walk] {room}")[4]["message"] or "")
            assert not any(f"({each})" in messages[-1] for each in hidden)
    assert any("unseen thing" in message for message in messages)


def test_a_condition_shows_as_met_once_it_was_seen_to_hold(make):
    env = make(["character INSIDE dining_room", "apple.900 INSIDE freezer"], **BOTH)
    shown = [env.reset(seed=0)[0]]
    shown += [env.step(f"[{verb}] {node('freezer')}")[0] for verb in ("Walk", "Open", "Close")]
    assert [observation["goal"][0, 3] for observation in shown] == [0, 0, 1, 1]
    assert ["freezer (met)" in each["text"] for each in shown] == [False, False, True, True]


@pytest.mark.parametrize("options", [BOTH, {"hide_enclosed": True}, BOTH | {"dialect": "v2"}])
def test_proofs_take_only_steps_that_the_mask_allows(options):
    for row in tiltyard.check(TASKS, env=options):
        assert row["verdict"] == "solvable", row
        env = gymnasium.make("tiltyard/Household-v0", task=Path(row["path"]), text=False, **options)
        observation, info = env.reset(seed=0)
        for action in row["solution"]:
            assert action in np.flatnonzero(observation["action_mask"]), row
            observation, *_, info = env.step(action)
        assert info["passed"], row
