"""Proofs from the middle of an episode, endings, and ablations."""

import json

import numpy as np
import pytest
from flat import flat_json, wander
from gymnasium.utils.env_checker import data_equivalence
from hypothesis import given
from hypothesis import strategies as st

import tiltyard
from tiltyard.core._registry import load_world
from tiltyard.core._task import Ending
from tiltyard.worlds.household._bounds import refute
from tiltyard.worlds.household._catalogue import load_catalogue
from tiltyard.worlds.household._goal import read_goal
from tiltyard.worlds.household._landmarks import Landmarks
from tiltyard.worlds.household._rules.batch import NEXT_PAGE
from tiltyard.worlds.household._terms import DIALECTS

WORLD = load_world("household")
TEXT = WORLD.read_options({"actions": "text"})
TO_PLATE = "[Walk] <plate> (9)"


@pytest.fixture
def make(tmp_path):
    def make(*goal, **fields):
        path = tmp_path / "task.json"
        fields = {"scene": flat_json(), "dialect": "strict", "goal": goal} | fields
        path.write_text(json.dumps(fields))
        return tiltyard.load_tasks(path)[0]

    return make


def played(task, options, actions):
    sim = WORLD.make_sim(1, options)
    sim.load(0, task, 0)
    return sim, [sim.step([action]) for action in actions]


@pytest.mark.parametrize("options", [{}, {"view": "compact"}])
@pytest.mark.parametrize("family", WORLD.families(), ids=lambda family: family.skill)
def test_a_rescue_passes_after_random_steps(family, options):
    task, options = family.draw(4, 0), WORLD.read_options(options | {"max_steps": 100})
    actions, rng = list(WORLD.solve(task, 0, options).solution[:4]), np.random.default_rng(0)
    sim, _ = played(task, options, actions)
    for _ in range(20):
        actions.append(int(rng.choice(np.flatnonzero(sim.action_masks()[0]))))
        sim.step(actions[-1:])
    rescue = WORLD.solve_from(task, 0, options, actions).solution
    assert [sim.step([action]) for action in rescue][-1].passed[0]
    assert WORLD.solve_from(task, 0, options, [*actions, *rescue]).solution == ()


@given(st.sampled_from([*DIALECTS, "strict", "strict"]), st.integers(0, 2**32), st.integers(1, 15))
def test_no_bound_rules_out_what_a_random_walk_did(dialect, seed, length):
    *_, scene = wander(dialect, seed, 30)
    middle, steps = 30 - length, scene.history[-length:]
    change = scene.change(middle)
    facts = [[node, state] for node, states in change.states.items() for state in sorted(states)]
    facts += [*map(list, change.added), *([act.verb, *act.ids[:1]] for act in steps)]
    goal = read_goal(facts, scene.start, load_catalogue())
    scene.undo(middle)
    scene.history.clear()  # so that the actions count as still to be done
    landmarks = Landmarks(scene, goal)
    assert refute(scene, goal) is None and landmarks.refute(length) is None


def test_an_action_that_was_done_stays_done(make):
    task, done = make("TOUCH plate", "then GRAB knife"), [TO_PLATE, "[Touch] <plate> (9)"]
    assert WORLD.solve_from(task, 0, TEXT, done).solution == ("[Grab] <knife> (11)",)


def test_too_little_time_is_proved(make):
    # Open the door, enter, grab, return, open the fridge, put, close: and two more walks.
    task = make("hat INSIDE fridge", "fridge CLOSED", setup="door CLOSED", max_steps=10)
    verdicts = [WORLD.solve_from(task, 0, TEXT, [""] * wasted) for wasted in (2, 3, 4, 10)]
    assert [each.kind for each in verdicts] == ["solvable", "unknown", "impossible", "impossible"]
    assert "at least 7 steps" in verdicts[2].reason


def test_an_ending_names_the_unmet_goals_or_the_mistake(make):
    task = make(
        "plate DIRTY", "hat ON table", "television ON", setup="sponge ON table", max_steps=4
    )
    sim, _ = played(task, TEXT, [""] * 4)
    detail = "out of time with 2 of 3 goals unmet: hat ON table, television ON"
    assert sim.ending(0) == Ending("out of time", False, detail)
    wiping = [TO_PLATE, "[Grab] <sponge> (1000)", "[Wipe] <plate> (9)"]
    ending = played(task, TEXT, [*wiping, ""])[0].ending(0)
    assert ending.is_fatal and str(ending).startswith("undid plate DIRTY for good")
    assert WORLD.solve_from(task, 0, TEXT, wiping).kind == "impossible"
    assert not played(make("table DIRTY", max_steps=1), TEXT, [""])[0].ending(0).is_fatal


def test_what_does_not_fit_can_still_be_put_back(make):
    task = make("hat INSIDE oven", "TOUCH child", setup=["hat INSIDE oven", "oven OPEN"])
    taken = ["[Walk] <oven> (7)", "[Grab] <hat> (14)"]
    assert "[PutObjBack] <hat> (14)" in WORLD.solve_from(task, 0, TEXT, taken).solution
    assert WORLD.solve_from(task, 0, TEXT, [*taken, "[Drop] <hat> (14)"]).kind == "impossible"


def test_a_forbidden_verb_fails_and_proofs_do_without_it(make):
    options, task = WORLD.read_options({"actions": "text", "forbid": "Open"}), make("milk ON table")
    sim, _ = played(task, options, ["[Walk] <fridge> (6)", "[Open] <fridge> (6)"])
    legal = [sim.describe_action(0, action) for action in np.flatnonzero(sim.action_masks()[0])]
    assert sim.slot_info(0)["reason"] == "forbidden" and not any("[Open]" in s for s in legal)
    assert "needs Open" in WORLD.solve(task, 0, options).reason
    assert WORLD.solve(make("knife ON bed"), 0, options).kind == "solvable"
    assert WORLD.instance_key(task, 0, options) != WORLD.instance_key(task, 0, TEXT)
    assert "forbid" not in TEXT


def test_ablations_are_of_what_the_goal_may_need(make):
    task = make("CUT apple", "milk INSIDE oven", "oven ON")
    ablations = WORLD.ablations(task, 0, TEXT)
    assert {each.what: each.is_expected_to_matter for each in ablations} == {
        "grabbing": False,
        "opening": True,
        "switching on": False,
        "plugging in": True,
        "the knives": False,
    }
    assert {WORLD.solve(each.task, 0, each.options).kind for each in ablations} == {"impossible"}
    touched = WORLD.touched(task, 0, TEXT, WORLD.solve(task, 0, TEXT).solution)
    assert {"the knife", "the fridge"} < set(touched)


@pytest.mark.parametrize("view", ["full", "compact"])
def test_a_task_can_hide_things_itself(make, view):
    options, fields = WORLD.read_options({"view": view}), {"hide_enclosed": True}
    tasks = [
        make("milk ON table", setup=f"milk INSIDE {place}", hide_other_rooms="yes", **fields)
        for place in ("fridge", "oven", "bedroom")
    ]
    for actions in [], [NEXT_PAGE]:
        first, *others = (played(task, options, actions)[0].observe_slot(0) for task in tasks)
        assert all(data_equivalence(first, other, exact=True) for other in others)
    for task in tasks:
        assert played(task, options, WORLD.solve(task, 0, options).solution)[1][-1].passed[0]
    plain, hiding = (make("milk ON table", scene="apartment1", **each) for each in ({}, fields))
    assert plain.id != hiding.id and "hide_enclosed: true" in WORLD.write(hiding)
