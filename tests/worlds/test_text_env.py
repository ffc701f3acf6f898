"""TextEnv itself, on the example world: bad calls, limits and replays."""

import json

import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

import tiltyard
from tiltyard.worlds import BadCallError, BaseWorld, Tool

pytestmark = pytest.mark.usefixtures("corridor")
shares_fixtures = settings(suppress_health_check=[HealthCheck.function_scoped_fixture])

JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(st.characters()),
    lambda inner: st.lists(inner) | st.dictionaries(st.just("cells") | st.text(), inner),
    max_leaves=4,
)
GOOD_CALLS = st.just(("jump", {})) | st.integers(1, 3).map(lambda n: ("walk", {"cells": n}))
ANY_CALLS = st.tuples(st.sampled_from(["walk", "jump", None]) | JSON, JSON | JSON.map(json.dumps))


def make_env(goal=6, pit=3, **settings):
    task = tiltyard.task({"world": "corridor", "goal": goal, "pit": pit})
    return tiltyard.TextEnv(task, **settings)


def test_a_pass_is_worth_exactly_one_and_later_calls_change_nothing():
    env = make_env()
    assert env.reset().endswith("20 turns. Call one tool in each.\n\nAhead is floor, then floor.")
    assert env.call("walk", {"cells": 2}) == "You walk.\nAhead is a pit, then floor."
    assert (env.done, env.passed, env.reward) == (False, False, 0)
    env.call("jump")
    assert (
        env.call("walk", '{"cells": 9}') == env.call("jump") == "The episode is over. You passed."
    )
    assert (env.done, env.passed, env.reward, env.turns) == (True, True, 1, 3)
    assert env.actions == [0, 0, 1, 0, 0]
    env.reset()
    assert (env.done, env.reward, env.turns, env.actions) == (False, 0, 0, [])


def test_each_way_of_failing_is_named():
    assert make_env().call("walk", {"cells": 5}).endswith("You failed: fell in the pit.")
    assert make_env(max_steps=2).call("walk", {"cells": 5}).endswith("You failed: out of time.")
    env = make_env(max_turns=2)
    env.call(None)
    assert env.call("jump").endswith("You failed: out of turns.") and env.done and not env.reward


def test_a_pass_on_the_last_turn_counts():
    env = make_env(pit=None, max_turns=1)
    env.call("walk", {"cells": 6})
    assert env.passed


@pytest.mark.parametrize(
    ("name", "arguments", "said"),
    [
        (None, None, "You called no tool. The tools are walk(cells), jump()."),
        ("run", {}, "There is no tool 'run'. The tools are"),
        (7, {}, "There is no tool 7."),
        ("look", {}, "There is no tool 'look'."),
        ("walk", '{"cells": ', "not valid JSON"),
        ("walk", '{"cells": NaN}', "not valid JSON"),
        ("walk", {"cells": object()}, "not valid JSON"),
        pytest.param("walk", "[" * 50_000, "not valid JSON", id="nested"),
        ("walk", {"cells": "x" * 200_000}, "at most 100,000 characters"),
        ("walk", {"cells": "x" * 5_000}, "is not of type 'integer'. Call walk(cells)."),
        ("walk", [2], "is not of type 'object'"),
        ("walk", {"cells": 10}, "In cells: 10 is greater than the maximum of 9."),
        ("walk", {"cells": 1.5}, "is not of type 'integer'"),
        ("walk", {"cells": True}, "is not of type 'integer'"),
        ("walk", {"steps": 1}, "'steps' was unexpected"),
    ],
)
def test_a_bad_call_is_told_why_and_costs_only_a_turn(name, arguments, said):
    env = make_env()
    reply = env.call(name, arguments)
    assert reply.startswith("Error: ") and said in reply and len(reply) < 500
    assert (env.turns, env.actions, env.done) == (1, [], False)


@pytest.mark.parametrize(
    ("name", "arguments", "cells"),
    [
        ("Walk", {"cells": "2"}, 2),
        ("walk", {"cells": 2.0}, 2),
        ("walk", {"cells": np.int64(2)}, 2),
        ("walk", {"cells": None}, 1),
        ("walk", " ", 1),
    ],
)
def test_a_call_with_one_meaning_is_carried_out(name, arguments, cells):
    env = make_env()
    env.call(name, arguments)
    assert env.actions == [0] * cells


def test_a_view_gets_normalised_arguments_and_may_refuse_them(corridor, monkeypatch):
    def refuse(view, sim, slot, call):
        raise BadCallError(" ".join(map(str, call.arguments.values())))

    kinds = {"side": {"enum": ["left"]}, "fast": {"type": "boolean"}, "to": {"type": "string"}}
    monkeypatch.setattr(corridor.CorridorText, "tools", lambda _: [Tool("go", "Go.", kinds)])
    monkeypatch.setattr(corridor.CorridorText, "actions", refuse)
    env = make_env()
    assert env.call("go", {"side": "Left", "fast": "True", "to": "\ud83d"}) == "Error: left True ?"
    assert "'fast' is a required property" in env.call("go", {"side": "left", "to": ""})


@shares_fixtures
@given(st.lists(GOOD_CALLS | ANY_CALLS, min_size=6, max_size=6))
def test_any_calls_end_the_episode_and_their_actions_replay(corridor, calls):
    env = make_env(max_turns=6)
    texts = [env.call(*call) for call in calls]
    assert env.done and all(0 < len(text.encode()) < 1500 for text in texts)
    plain, info = corridor.CorridorEnv(env.task), {}
    plain.reset(seed=env.seed)
    for action in env.actions:
        assert "passed" not in info
        *_, info = plain.step(action)
    assert info.get("passed", False) == env.passed
    env.reset()
    assert [env.call(*call) for call in calls] == texts


def test_a_picture_comes_on_request_and_takes_a_turn(corridor, monkeypatch):
    env = make_env(pictures=True)
    assert env.tools[-1]["function"]["name"] == "look"
    assert env.call("look") == "This world has no picture." and env.attachment is None
    blank = np.zeros((8, 8, 3), np.uint8)
    monkeypatch.setattr(corridor.CorridorText, "picture", lambda *_: blank)
    env.call("look")
    assert env.attachment is blank and (env.turns, env.actions) == (2, [])
    env.call("jump")
    assert env.attachment is None


def test_the_seed_draws_a_task_of_a_source():
    env, drawn = tiltyard.TextEnv("corridor:pits", difficulty="8-10"), []
    for seed in (*range(10), 0):
        env.reset(seed)
        drawn.append(env.task)
    assert len(set(drawn)) > 3 and drawn[0] == drawn[-1]
    assert {task.labels["difficulty"] for task in drawn} <= {"8", "9", "10"}
    env.reset(task=drawn[1])
    env.reset(5)
    assert env.task == drawn[1]


@pytest.mark.parametrize(
    ("settings", "said"),
    [
        ({"max_turns": 0}, "max_turns is 0"),
        ({"seed": -1}, "seed is -1"),
        ({"max_step": 3}, "Did you mean 'max_steps'"),
        ({"difficulty": 3}, "a difficulty is for families"),
    ],
)
def test_a_bad_setting_is_refused(settings, said):
    with pytest.raises(tiltyard.InputError, match=said):
        make_env(**settings)


def test_a_world_without_a_view_is_refused(corridor, monkeypatch):
    members = {k: v for k, v in vars(corridor.CorridorWorld).items() if k != "text_view"}
    monkeypatch.setattr(corridor, "CorridorWorld", type("Plain", (BaseWorld,), members))
    with pytest.raises(tiltyard.InputError, match="has no text view"):
        make_env()
