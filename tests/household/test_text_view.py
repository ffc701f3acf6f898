"""The text view says what is in sight, briefly, and its expert needs nothing else."""

import json
import random
import re
from pathlib import Path

import numpy as np
import pytest

import tiltyard
from tiltyard.core._registry import load_world
from tiltyard.worlds.household._catalogue import DATA
from tiltyard.worlds.household._families import FAMILIES
from tiltyard.worlds.household._text import tools
from tiltyard.worlds.household._verbs import VERBS

WORLD = load_world("household")
HIDDEN = {"hide_enclosed": True, "hide_other_rooms": True}
BY_NAME = {family.name.partition(":")[2]: family for family in FAMILIES}


def node(number, name, *states, has=""):
    category = "Rooms" if name in ("kitchen", "bedroom") else None
    fields = {"category": category, "properties": has.split(), "states": states}
    return {"id": number, "class_name": name, **fields}


@pytest.fixture
def home(tmp_path):
    def make(goal=("milk ON table",), nodes=(), edges=(), title="Serve the milk", **options):
        every_node = [
            *(node(1, "kitchen"), node(2, "bedroom"), node(3, "character")),
            node(4, "door", "CLOSED", has="CAN_OPEN"),
            node(5, "fridge", "CLOSED", has="CAN_OPEN CONTAINERS"),
            *(node(6, "table", has="SURFACES"), node(7, "bed", has="SITTABLE")),
            *(node(8, "milk", has="GRABBABLE"), node(9, "pillow", has="GRABBABLE"), *nodes),
        ]
        every_edge = [
            *((n, "INSIDE", 1) for n in (3, 4, 5, 6, 8)),
            *((4, "BETWEEN", 1), (4, "BETWEEN", 2), (8, "INSIDE", 5)),
            *((7, "INSIDE", 2), (9, "INSIDE", 2), (9, "ON", 7), *edges),
        ]
        keys = "from_id", "relation_type", "to_id"
        scene = {
            "nodes": every_node,
            "edges": [dict(zip(keys, e, strict=True)) for e in every_edge],
        }
        task = {"world": "household", "title": title, "dialect": "strict", "goal": goal}
        (path := tmp_path / "task.json").write_text(json.dumps(task | {"scene": scene}))
        return tiltyard.TextEnv(path, **options)

    return make


def play(env):
    texts, calls, expert = [env.reset()], [], env.view.expert()
    while not env.done:
        calls.append(expert.act(texts[-1]))
        texts.append(env.call(*calls[-1]))
    return texts, calls


def replays_to_a_pass(env):
    other = WORLD.make_env(env.task, env.options)
    other.reset(seed=0)
    return [other.step(action) for action in env.actions][-1][4].get("passed")


def test_an_observation_has_only_what_is_in_sight_and_then_what_changed(home):
    env = home()
    assert env.reset().endswith(
        "Rooms: kitchen, bedroom.\nYou are in the kitchen. Your hands are empty.\n"
        "In the kitchen: fridge (closed), table.\n"
        "Between the kitchen and the bedroom: door (closed).\nGoal: 0 of 1 met. Steps left: 40."
    )
    assert env.call("open", {"thing": "The Fridge"}) == (
        "You walk to the fridge, then open the fridge.\n"
        "You are in the kitchen. Your hands are empty.\n"
        "In the kitchen: fridge (open).\nIn the fridge: milk.\nGoal: 0 of 1 met. Steps left: 38."
    )


@pytest.mark.parametrize("enclosed", [False, True])
@pytest.mark.parametrize("other_rooms", [False, True])
def test_describe_tells_just_what_other_agents_are_shown(home, enclosed, other_rooms):
    env = home(hide_enclosed=enclosed, hide_other_rooms=other_rooms)
    known = env.call("describe", {"things": "home"})
    assert ("In the fridge: milk." in known) != enclosed
    assert ("On the bed: pillow." in known) != other_rooms
    assert not env.actions


def test_hidden_things_change_no_reply(home):
    def replies(**more):
        env = home(**more, **HIDDEN)
        names = "cup", "table", "table 2", "tabel", "bedroom", "fridge", "home", "cup, goal"
        asked = ("describe", "things"), ("grab", "thing"), ("walk", "to")
        return [env.reset(), *(env.call(tool, {key: n}) for tool, key in asked for n in names)]

    nodes = node(10, "cup", has="GRABBABLE"), node(11, "table", has="SURFACES")
    edges = (10, "INSIDE", 5), (10, "INSIDE", 1), (11, "INSIDE", 2)
    assert replies() == replies(nodes=nodes, edges=edges)


@pytest.mark.parametrize(
    ("tool", "arguments", "cause"),
    [
        ("grab", {"thing": "milk"}, "The milk is inside the fridge, which is closed"),
        ("grab", {"thing": "pillow"}, "The door on the way to the pillow is closed"),
        ("grab", {"thing": "mlik"}, "Did you mean 'milk'?"),
        ("grab", {"thing": "table"}, "That does not work with the table"),
        ("pour", {"thing": "milk", "into": "milk"}, "That does not work"),
        ("put", {"thing": "milk", "where": "on", "place": "table"}, "You are not holding the milk"),
        ("do", {"verb": "cut"}, "Give a name as `thing`."),
        ("describe", {"things": "goal", "page": 2}, "The last page is 1."),
    ],
)
def test_a_failing_call_says_why_and_takes_no_step(home, tool, arguments, cause):
    env = home()
    reply = env.call(tool, arguments)
    assert reply.startswith("Error: ") and cause in reply
    assert (env.turns, env.actions) == (1, [])


def test_things_of_a_kind_are_numbered_and_the_goal_tells_which(home):
    nodes, edges = [node(10, "table", has="SURFACES")], [(10, "INSIDE", 1)]
    env = home(["milk ON table.10"], nodes, edges)
    assert "Goal: milk on table 1." in env.reset()
    assert 'such as "table 1" or "table 2"' in env.call("walk", {"to": "table"})
    play(env)
    assert env.passed


def test_no_call_walks_to_what_is_hidden(home):
    env = home(**HIDDEN)
    env.call("open", {"thing": "door"})
    env.call("walk", {"to": "bedroom"})
    env.call("grab", {"thing": "pillow"})
    env.call("walk", {"to": "kitchen"})
    reply = env.call("do", {"verb": "put_back", "thing": "pillow"})
    assert reply.startswith("Error: ") and "bed" not in reply and len(env.actions) == 6


def test_every_verb_has_a_call(home):
    env = home()
    for name, verb in VERBS.items():
        call = tools.call_for(name, ["milk", "table"][: verb.arity])
        assert tools.meaning_of(call)[0] == name and "Call " not in env.call(*call)


def test_a_forbidden_verb_is_refused(home):
    assert "forbidden" in home(forbid="open").call("open", {"thing": "fridge"})


@pytest.mark.parametrize("name", ["cup", "x_9", "ÿ漢字" * 9, "a,b_(c):" * 9])
def test_a_huge_task_is_summarised_and_all_of_it_can_be_found(home, name):
    nodes = [node(n, name, "DIRTY", has="GRABBABLE") for n in range(10, 210)]
    edges = [edge for n in range(10, 210) for edge in ((n, "INSIDE", 1), (n, "ON", 6))]
    env = home([f"{n} CLEAN" for n in range(10, 200)], nodes, edges, title="Wash up. " * 500)
    first = env.reset()
    assert len(first.encode()) < 3000 and 'For the rest, describe "kitchen".' in first
    pages = [env.call("describe", {"things": "kitchen"})]
    while "There is more" in pages[-1]:
        pages.append(env.call("describe", {"things": "kitchen", "page": len(pages) + 1}))
    assert max(len(page.encode()) for page in pages) < 900
    assert "".join(pages).count("(dirty)") == 200


@pytest.mark.parametrize("name", BY_NAME)
def test_the_expert_passes_naming_only_what_it_was_told(name):
    for difficulty in 1, 3, 5, 8, 10:
        env = tiltyard.TextEnv(BY_NAME[name].draw(difficulty, difficulty))
        texts, calls = play(env)
        assert env.passed and replays_to_a_pass(env)
        assert env.task.content.title in texts[0]
        assert len(texts[0]) < 2600 and max(map(len, texts[1:])) < 900
        assert not any(text.startswith("Error") for text in texts)
        for turn, call in enumerate(calls):
            names = [] if call.name == "describe" else tools.meaning_of(call)[1]
            observed = "\n".join([texts[0].partition("\n\n")[2], *texts[1 : turn + 1]])
            assert all(re.search(rf"\b{each}\b", observed) for each in names)


@pytest.mark.parametrize("options", [{}, HIDDEN, {"hide_other_rooms": True}])
def test_the_expert_passes_shipped_tasks(options):
    for path in sorted(Path(DATA, "tasks").glob("*/*.yaml"))[len(options) :: 4]:
        env = tiltyard.TextEnv(path, **options)
        play(env)
        assert env.passed, path.name


@pytest.mark.parametrize(
    "options", [{"view": "compact"}, {"actions": "text"}, {"dialect": "v1"}, {"dialect": "v2"}]
)
def test_actions_replay_under_other_options(home, options):
    env = home(["milk ON table", "pillow ON table"], **options)
    play(env)
    assert env.passed and replays_to_a_pass(env)


def test_the_expert_ends_an_episode_that_is_won_already_or_cannot_be(home):
    for goal, passes in ("anything", True), (["fridge CLOSED"], True), (["table ON bed"], False):
        env = home(goal)
        play(env)
        assert env.passed == passes


@pytest.mark.parametrize("options", [{}, HIDDEN, {"dialect": "v1", **HIDDEN}])
def test_whatever_a_call_does_succeeds_in_the_ordinary_environment(options):
    rng, task = random.Random(0), BY_NAME["chains"].draw(5, 0)
    env = tiltyard.TextEnv(task, max_steps=500, max_turns=400, **options)
    names = [each.class_name for each in task.content.graph.nodes.values()] + ["door 1", "door 2"]
    verbs = [*VERBS, *["GRAB", "OPEN", "WALK", "PUTBACK", "DROP"] * 5]
    while not env.done:
        verb = rng.choice(verbs)
        assert len(env.call(*tools.call_for(verb, rng.choices(names, k=VERBS[verb].arity)))) < 900
    other = WORLD.make_env(task, env.options)
    other.reset(seed=0)
    assert len(env.actions) > 10
    assert not any(other.step(action)[4]["reason"] for action in env.actions)


def test_the_picture_is_the_cameras_with_all_else_hidden():
    env = tiltyard.TextEnv(BY_NAME["search"].draw(5, 0))
    expert = env.view.expert()
    text = env.reset()
    for _ in range(3):
        text = env.call(*expert.act(text))
    other = WORLD.make_env(env.task, WORLD.read_options({"camera": True, "resolution": 64}))
    other.reset(seed=0)
    observation = [other.step(action) for action in env.actions][-1][0]
    assert np.array_equal(env.picture(64), observation["camera"])
