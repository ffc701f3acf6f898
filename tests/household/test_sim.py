"""The household's batched simulator: masks, messages and the compact view."""

import json
from functools import cache
from itertools import product
from pathlib import Path

import gymnasium
import numpy as np
import pytest
from flat import flat_json
from gymnasium.utils.env_checker import data_equivalence
from hypothesis import given, settings
from hypothesis import strategies as st

import tiltyard
import tiltyard.envs
from tiltyard.core._drawing import Text
from tiltyard.core._registry import load_world
from tiltyard.testing import check_world
from tiltyard.worlds import Source
from tiltyard.worlds.household._explain import explain
from tiltyard.worlds.household._generator import generate_apartment
from tiltyard.worlds.household._scene import SceneState
from tiltyard.worlds.household._shipped import TASKS
from tiltyard.worlds.household._terms import DIALECTS
from tiltyard.worlds.household._verbs import SLOTS, VERBS, Act

ID = "tiltyard/Household-v0"
COMPACT = {"view": "compact"}
NEXT_PAGE = 450
WORLD = load_world("household")


def task_of(scene, goal, **fields):
    text = json.dumps({"scene": scene, "goal": goal, **fields})
    return WORLD.read(Source(text, Path("task.json")))[0]


@cache
def shipped():
    return tiltyard.load_tasks(TASKS)


@cache
def endless():
    return task_of(flat_json(door="CLOSED"), ["table ON", "GRAB knife", "plate ON bed"])


def meaning(scene, node, slot):
    """Return the step of a node and a slot as the manual gives it, or None."""
    verb, hand = SLOTS[slot]
    if hand:
        return next((Act(verb, (held, node)) for held in scene.targets(scene.agent, hand)), None)
    if VERBS[verb].arity:
        return Act(verb, (node,))
    return Act(verb) if node == scene.agent else None


def would_succeed(scene, act):
    mark = scene.mark()
    is_done = act is not None and scene.step(act) is None
    scene.undo(mark)
    return is_done


@settings(max_examples=15, deadline=None)
@given(st.sampled_from(DIALECTS), st.integers(0, 2**32), st.booleans())
def test_the_kept_mask_and_the_messages_are_those_worked_out_afresh(dialect, seed, is_large):
    task, rng = shipped()[seed % 36] if is_large else endless(), np.random.default_rng(seed)
    env = gymnasium.make(ID, task=task, dialect=dialect, text=False, max_steps=99).unwrapped
    scene, (_, info) = SceneState(task.content.graph, dialect), env.reset()
    for step in range(40):
        mask = info["action_mask"].reshape(-1, len(SLOTS))[: len(scene.ids)]
        if step % (39 if is_large else 3) == 0:
            acts = (meaning(scene, *pair) for pair in product(scene.ids, range(len(SLOTS))))
            assert mask.ravel().tolist() == [would_succeed(scene, act) for act in acts]
        slot = rng.choice(np.flatnonzero(mask.any(axis=0)))  # each verb as likely as another
        row = rng.choice(np.flatnonzero(mask[:, slot] | (rng.random() < 0.3)))
        *_, passed, _, info = env.step(row * len(SLOTS) + slot)
        act = meaning(scene, scene.ids[row], slot)
        reason = scene.step(act) if act else "no_step"
        assert info["reason"] == reason
        if act and reason:
            assert info["message"] == explain(scene, act, reason)
        assert passed == task.content.goal.is_met(scene)
        if passed:
            break


@pytest.mark.parametrize("options", [COMPACT, {"hide_enclosed": True, "hide_other_rooms": True}])
def test_slots_of_any_size_play_and_explain_as_single_environments_do(options):
    tasks = [endless(), *shipped()[:3]]
    given = {"task": tasks, "max_steps": 12, **options}
    ours, plain = (gymnasium.make_vec(ID, 3, mode, **given) for mode in (None, "sync"))
    seen, rng = ours.reset(seed=1)[0], np.random.default_rng(0)
    assert data_equivalence(seen, plain.reset(seed=1)[0], exact=True)
    for step in range(80):
        actions = [rng.choice(np.flatnonzero(mask | step % 2)) for mask in seen["action_mask"]]
        (seen, *_, info), (wanted, *_, theirs) = ours.step(actions), plain.step(actions)
        assert data_equivalence(seen, wanted, exact=True)
        assert (info["action_mask"] == seen["action_mask"]).all()
        for key in "reason", "message":
            assert info[key].tolist() == list(theirs.get(key, [None] * 3))


def test_a_vector_environment_takes_steps_as_text():
    envs = gymnasium.make_vec(ID, 2, task=endless(), actions="text")
    envs.reset(seed=0)
    seen, *_, info = envs.step(("[Walk] <table> (5)", "fly  away"))
    assert info["reason"].tolist() == [None, "syntax"]
    assert "Last step: [Walk] <table> (5) succeeded" in seen["text"][0]
    assert "Last step: fly away failed: a step starts" in seen["text"][1]


def test_a_scene_over_max_nodes_needs_the_compact_view():
    with pytest.raises(tiltyard.InputError, match="17 nodes, and max_nodes is 9"):
        gymnasium.make(ID, task=endless(), max_nodes=9).reset()
    seen, _ = gymnasium.make(ID, task=endless(), max_nodes=9, **COMPACT).reset()
    assert sum(part.nbytes for part in seen.values()) < 2000


def test_the_compact_view_starts_with_what_the_goal_needs_and_its_pages_show_all():
    task = task_of(flat_json(door="CLOSED"), ["door CLOSED", "milk ON bed"])
    env = gymnasium.make(ID, task=task, **COMPACT).unwrapped
    first, _ = env.reset()
    assert first["goal"][:2, 1:].tolist() == [[1, 3, 0], [4, -1, 1]] and first["inside"][1] == 2

    def rows():
        return [env.sim.describe_action(0, row * len(SLOTS))[7:] for row in range(10)]

    shown = rows()
    wanted = ["<character> (3)", "<milk> (8)", "<fridge> (6)", "<bed> (13)", "<door> (4)"]
    assert shown[:5] == wanted and env.possible_steps()[-1] == "next page"
    env.step(NEXT_PAGE)
    assert len({*shown, *rows()} - {""}) == 17
    assert data_equivalence(env.step(NEXT_PAGE)[0], first, exact=True)


def test_turning_pages_does_not_go_on_for_ever():
    env = gymnasium.make(ID, task=endless(), max_steps=2, **COMPACT)
    env.reset()
    assert [env.step(NEXT_PAGE)[3] for _ in range(4)] == [False, False, False, True]


def generated():
    """Yield goals about things drawn at random, in new apartments."""
    for seed in range(6):
        graph, rng = generate_apartment(seed), np.random.default_rng(seed)
        things, places = (
            [f"{node.id}" for node in graph.nodes.values() if wanted in node.properties]
            for wanted in ("GRABBABLE", "CONTAINERS")
        )
        for more in "SLEEP", "CUT", "WIPE floor", "character SITTING":
            goal = [f"{rng.choice(things)} INSIDE {rng.choice(places)}" for _ in range(3)]
            yield task_of(graph.to_json(), [*goal, more], dialect=DIALECTS[seed % 3])


def test_each_proof_can_be_taken_through_the_compact_view():
    demo = tiltyard.load_tasks(Path(tiltyard.__file__).with_name("demo") / "toast.yaml", sample=8)
    pages = []
    for task in *shipped(), *demo, *generated():
        as_text, as_numbers = (
            WORLD.solve(task, 0, WORLD.read_options(each))
            for each in ({"actions": "text"}, COMPACT)
        )
        assert as_numbers.kind == as_text.kind
        if as_text.solution:
            limit = len(as_text.solution)  # pages are free
            env = gymnasium.make(ID, task=task, max_steps=limit, **COMPACT).unwrapped
            _, info = env.reset()
            steps = []
            for action in as_numbers.solution:
                assert info["action_mask"][action]
                steps.append(env.sim.describe_action(0, action))
                info = env.step(action)[4]
            assert info["passed"]
            assert tuple(step for step in steps if step != "next page") == as_text.solution
            pages.append(steps.count("next page"))
    assert not any(pages[:36]) and any(pages) and len(pages) > 50


def test_the_compact_view_keeps_the_contract():
    check_world("household", [shipped()[0], endless(), shipped()[20]], env=COMPACT)


def test_runs_and_pictures_follow_the_compact_view(tmp_path):
    task = task_of("apartment1", ["fridge OPEN"])
    full, compact = (WORLD.read_options(each) for each in ({}, COMPACT))
    assert WORLD.instance_key(task, 0, full) != WORLD.instance_key(task, 0, compact)
    rows = tiltyard.run(task, ["random", "heuristic"], tmp_path / "run", env=COMPACT)
    assert not any(row["error"] for row in rows) and any(row["passed"] for row in rows)
    solution = WORLD.solve(task, 0, compact).solution
    drawing = WORLD.draw(task, 0, compact, [*[NEXT_PAGE] * 3, 0, *solution])
    shapes = (shape for figure in drawing.figures for shape in figure.shapes)
    words = {shape.text for shape in shapes if isinstance(shape, Text)}
    assert {"next page", "freezer OPEN (met)"} <= words


def test_ppo_trains_on_the_compact_view():
    ppo = pytest.importorskip("stable_baselines3").PPO
    envs = tiltyard.envs.make_sb3_vec(ID, 4, task=shipped()[:4], max_steps=9, **COMPACT)
    model = ppo("MultiInputPolicy", envs, n_steps=16, batch_size=64, n_epochs=1, seed=0)
    before = [weights.clone() for weights in model.policy.parameters()]
    model.learn(64)
    assert all(
        (old != new).any() for old, new in zip(before, model.policy.parameters(), strict=True)
    )
