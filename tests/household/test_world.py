import json

import gymnasium
import numpy as np
import pytest
from flat import ID, flat_json

import tiltyard
import tiltyard.envs
from tiltyard.cli._main import main
from tiltyard.core._drawing import Text
from tiltyard.core._registry import load_world

TASK = """\
scene: flat.json
title: Put the apple away
setup:
  - apple ON bed
  - door CLOSED
goal:
  - apple INSIDE fridge
  - fridge CLOSED
"""


@pytest.fixture
def write(tmp_path):
    (tmp_path / "flat.json").write_text(json.dumps(flat_json()))

    def write(text=TASK):
        (tmp_path / "task.yaml").write_text(text)
        return tmp_path / "task.yaml"

    return write


def make(path, **options):
    return gymnasium.make("tiltyard/Household-v0", task=path, **options).unwrapped


def test_text_steps_are_played_and_failures_are_explained(write):
    env = make(write(), actions="text", max_steps=3)
    observation, _ = env.reset(seed=0)
    assert "- apple INSIDE fridge (not met)" in observation["text"]
    assert "- <apple> (10): on <bed> (13)" in observation["text"]
    assert "[Walk] <door> (4)" in env.possible_steps()
    assert "[Walk] <bed> (13)" not in env.possible_steps()
    observation, _, _, _, info = env.step("[walk] <bed> (13)")
    assert info["reason"] == "door_closed" and "open it first" in observation["text"]
    assert env.step("go to bed \N{SLEEPING SYMBOL}")[0] in env.observation_space
    *_, truncated, info = env.step("[Walk] <bed> (3)")
    assert (truncated, info["passed"], info["reason"]) == (True, False, "class_mismatch")


@pytest.mark.parametrize("actions", ["numbers", "text"])
@pytest.mark.parametrize("dialect", ["v1", "v2", "strict"])
def test_a_solution_passes_and_earns_the_missing_share(write, dialect, actions):
    options = {"dialect": dialect, "actions": actions}
    (row,) = tiltyard.check(write(), env=options)
    env = make(write(), **options)
    env.reset(seed=0)
    steps = [env.step(action) for action in row["solution"]]
    assert steps[-1][4]["passed"] and sum(step[1] for step in steps) == 0.5


def test_hidden_things_are_in_neither_the_arrays_nor_the_text_nor_the_mask(write):
    env = make(write(), hide_other_rooms=True, hide_enclosed=True)
    observation, _ = env.reset(seed=0)
    visible = {name for name, node in ID.items() if node in observation["id"]}
    assert ID.keys() - visible == {"milk", "apple", "bed", "hat", "novel", "television", "child"}
    assert "<milk>" not in observation["text"] + "".join(env.possible_steps())
    env.step("[Walk] <fridge> (6)")
    assert "<milk> (8): in <fridge> (6)" in env.step("[Open] <fridge> (6)")[0]["text"]


def test_keys_choose_among_the_possible_steps(write):
    env = make(write())
    env.reset(seed=0)
    assert env.action_for({"down"}) is None and env.action_for({"right"}) is None
    assert "[Run] <character> (3)" in env.controls()
    assert env.action_masks()[env.action_for({"space"})]


def test_setup_creates_moves_and_hands_over(write):
    setup = "[plate IN bedroom, cup ON plate, cup.40 IN oven, character HOLDS knife, oven OPEN]"
    (task,) = tiltyard.load_tasks(write(f"scene: flat.json\nsetup: {setup}\ngoal: cup ON table"))
    graph = task.content.graph
    assert graph.nodes[1000].class_name == graph.nodes[40].class_name == "cup"
    assert {(n, "INSIDE", ID["bedroom"]) for n in (ID["plate"], ID["apple"], 1000)} <= graph.edges
    assert (ID["plate"], "ON", ID["table"]) not in graph.edges
    assert (ID["character"], "HOLDS_RH", ID["knife"]) in graph.edges
    assert graph.nodes[ID["oven"]].states == {"OPEN", "OFF", "PLUGGED_OUT"}


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("apple ON bed", "aple ON bed", ":4: the catalogue has no class 'aple'. Did you mean"),
        ("apple ON bed", "plate ON apple", ":4: <plate> (9) cannot go to <apple>"),
        ("fridge CLOSED", "fridge SHUT", ":8: in the goal"),
        ("title", "titel", "Did you mean 'title'"),
        ("flat.json", "apartment9", ":1: there is no scene"),
        ("title: Put the apple away", "dialect: v3", ":2: dialect is 'v3'"),
    ],
)
def test_a_faulty_task_gets_its_line(write, old, new, message):
    (row,) = tiltyard.check(write(TASK.replace(old, new)))
    assert message in row["error"]


@pytest.mark.parametrize("goal", ["[]", "{goal: [], actions: []}"])
def test_an_empty_goal_is_bad_input(write, goal):
    (row,) = tiltyard.check(write(f"scene: flat.json\ngoal: {goal}"))
    assert ":2: the goal is empty" in row["error"]


def test_a_plan_needs_no_goal_but_may_not_have_an_empty_one(tmp_path, capsys):
    plan = {"scene": "apartment1", "program": ["[Walk] <freezer> (1)", "[Open] <freezer> (1)"]}
    rows = [plan | {"id": "none"}, plan | {"id": "empty", "goal": []}]
    (tmp_path / "plans.jsonl").write_text("\n".join(map(json.dumps, rows)))
    command = ["household", "score", str(tmp_path / "plans.jsonl"), "-o", str(tmp_path / "run")]
    assert main(command) == 1 and "2: the goal is empty" in capsys.readouterr().out
    assert (
        main(["replay", str(tmp_path / "run"), "--size", "64", "-o", str(tmp_path / "a.gif")]) == 0
    )
    (row,) = tiltyard.export(tmp_path / "run")
    assert row["passed"] and row["steps"] == 2


def test_verdicts_tell_impossible_from_unknown(write):
    (row,) = tiltyard.check(write(TASK + "  - table ON\n"))
    assert row["verdict"] == "impossible" and "table ON cannot be met" in row["reason"]
    assert tiltyard.check(write(), budget=3)[0]["verdict"] == "unknown"
    assert tiltyard.check(write(), env={"max_steps": 2})[0]["verdict"] == "unknown"
    (row,) = tiltyard.check(write("scene: flat.json\ngoal: fridge CLOSED"))
    assert (row["verdict"], row["steps"]) == ("solvable", 1) and "met before" in row["warnings"][0]


def test_a_run_stands_without_the_scene_file(write, tmp_path):
    path = write(TASK.replace("door CLOSED", "door OPEN"))
    (row,) = tiltyard.run(path, "heuristic", tmp_path / "run", env={"arena.decisionPeriod": 2})
    (tmp_path / "flat.json").unlink()
    assert row["passed"] and tiltyard.load_tasks(row["path"])[0].id == row["task_id"]


def test_the_heuristic_uses_a_thing_before_it_shuts_it_away(tmp_path):
    goal = "[fridge CLOSED, milk INSIDE fridge, DRINK milk]"
    text = f"scene: apartment1\nsetup: [milk ON kitchen_counter]\ngoal: {goal}\n"
    (tmp_path / "milk.yaml").write_text(text)
    (row,) = tiltyard.run(tmp_path / "milk.yaml", "heuristic", tmp_path / "run")
    assert row["passed"]


def test_the_picture_shows_what_changed(write):
    (task,), world = tiltyard.load_tasks(write()), load_world("household")
    options = world.read_options({})
    drawing = world.draw(task, 0, options, world.solve(task, 0, options).solution)

    def words(frame):
        shown = (f for f in drawing.figures if f.poses[min(frame, len(f.poses) - 1)].scale)
        return {shape.text for f in shown for shape in f.shapes if isinstance(shape, Text)}

    assert "apple INSIDE fridge (not met)" in words(0) and "OPEN" not in words(0)
    assert {"apple INSIDE fridge (met)", "OPEN", "apple"} <= words(drawing.still_frame)
    apple = next(figure for figure in drawing.figures if figure.trail and not figure.is_player)
    assert not np.allclose(apple.poses[0], apple.poses[-1])
