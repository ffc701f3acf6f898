import json
import re
from contextlib import suppress
from pathlib import Path

import gymnasium
import numpy as np
import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

import tiltyard
import tiltyard.envs
from tiltyard.cli._demo import TEMPLATES
from tiltyard.cli._main import main
from tiltyard.core._errors import InputError
from tiltyard.core._picture import render
from tiltyard.core._registry import load_world
from tiltyard.core._source import Source
from tiltyard.worlds.zelda import _tiles as tile
from tiltyard.worlds.zelda._agents import HeuristicAgent
from tiltyard.worlds.zelda._drawing import SEARCHED, UNREACHABLE

WORLD = load_world("zelda")
OPTIONS = WORLD.read_options({})
TASK = """rooms: [[plain, plain]]
start_room: [0, 0]
goal_room: [1, 0]
doors:
- {room: [0, 0], side: right, kind: locked}
items:
- {room: [0, 0], kind: key, at: [6, 5]}
"""
WALLS, FLOORS = ["W" * 32] * 2, ["WWFFFFFFFFFFFFWW" * 2] * 2
UPRIGHT = [*WALLS, *FLOORS, *["WWFFFFFFFFFFFFDWWDFFFFFFFFFFFFWW"] * 3, *FLOORS, *WALLS]
VGLC = "\n".join(map("".join, zip(*UPRIGHT, strict=True)))


def read(text, name="task.yaml"):
    [task] = WORLD.read(Source(text, Path(name)))
    return task


def check(capsys, *arguments):
    main(["check", *map(str, arguments), "--json"])
    return [json.loads(line) for line in capsys.readouterr().out.splitlines()]


def drawn(change):
    """Return the task as YAML with every row of tiles on a line, after a change to its data."""
    data = json.loads(WORLD.write(read(TASK)))
    change(data)
    return yaml.safe_dump(data, sort_keys=False)


def set_row(room, number, row):
    return lambda data: data["rooms"][0][room].__setitem__(number, row)


@pytest.mark.parametrize(
    "text",
    [
        TASK.replace("start_room: [0, 0]", "Start Room: 0,0").replace("[1, 0]", "{x: 1, y: 0}"),
        TASK.upper().replace("[1, 0]", "[1.0, '0']"),
        TASK.replace("- {room: [0, 0], side", "  none: null\n  gate: {room: [0, 0], side"),
        TASK.replace("[0, 0], side: right", "[1, 0], side: left") + "fitness: 0.5\n",
        TASK.replace("goal_room: [1, 0]\n", "") + "- {room: [1, 0], kind: goal, at: [7, 5]}",
    ],
)
def test_other_spellings_give_the_same_task(text):
    assert read(text).id == read(TASK).id and not WORLD.lint(read(text), 0, OPTIONS)


def test_rooms_may_be_blocks_of_text_and_files_json_lines():
    blocks = drawn(lambda data: data.update(rooms=[["\n".join(r) for r in data["rooms"][0]]]))
    line = json.dumps(yaml.safe_load(TASK))
    tasks = WORLD.read(Source(f"{line}\n\n{line}\n", Path("many.jsonl")))
    assert [task.name for task in tasks] == ["many#1", "many#2"]
    assert {task.id for task in [*tasks, read(blocks)]} == {read(TASK).id}


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("rooms:", "room:", ":1: there is no key 'room'. Did you mean 'rooms'"),
        ("rooms:", "chambers:", ":1: this is not a dungeon"),
        ("plain]", "plane]", r":1: room \[1, 0\] names no layout.*'plain'"),
        ("plain]]", "plain], [plain]]", ":1: `rooms` must list equally long"),
        ("plain]", "plain" + ", null" * 40 + "]", "over the limit of 32 x 32"),
        ("[[plain, plain]]", "absent.txt", ":1: `rooms` names 'absent.txt', which is not a file"),
        ("start_room: [0, 0]", "", "has no start_room"),
        ("goal_room: [1, 0]", "", "has no goal_room"),
        ("[1, 0]", "[0, 1]", ":3: goal_room is 0,1, where there is no room. Use one of: 0,0 1,0"),
        ("[1, 0]", "[-1, 0]", ":3: goal_room is .* Give x and y"),
        ("[1, 0]", "[1, 0, 0]", ":3: goal_room is .* Give x and y"),
        ("right", "left", ":5: room 0,0 has no neighbour through its left side"),
        ("locked", "lockd", ":5: kind is 'lockd'. Did you mean 'locked'"),
        ("side:", "sid:", ":5: there is no key 'sid'. Did you mean 'side'"),
        (", at: [6, 5]", "", ":7: this has no `at`"),
        ("[6, 5]", "[14, 5]", ":7: at is 14,5, not inside the room"),
        ("key", "goal", "is in room 0,0 and not in goal_room"),
        ("items:", "items:\n- {room: [0, 0], kind: raft, at: [6, 5]}", ":8: another item"),
        ("doors:", "max_steps: 0\ndoors:", "max_steps is 0"),
    ],
)
def test_faults_are_named_with_their_line(old, new, message):
    with pytest.raises(InputError, match=message):
        read(TASK.replace(old, new, 1))


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (set_row(0, 2, "##...##"), r":11: row 3 of room \[0, 0\] must be a string of 16"),
        (set_row(0, 2, None), "In YAML, quote it"),
        (set_row(0, 2, "##....?.......##"), r":11: '\?' in row 3"),
        (set_row(0, 2, "#.............##"), r":11: tile 1,2 of room \[0, 0\] is out of place"),
        (set_row(0, 2, "##....D.......##"), ":11: tile 6,2 of room"),
        (set_row(0, 2, "##....T.......##"), "there are 2 goal tiles"),
    ],
)
def test_faults_in_drawn_rooms(change, message):
    with pytest.raises(InputError, match=message):
        read(drawn(change))


_WORDS = st.sampled_from(["room", "side", "kind", "at", "plain", "up", "key", "0,0", "x", "y"])
_VALUES = st.recursive(
    st.none() | st.integers(-1, 3) | st.floats() | _WORDS | st.text(max_size=4),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(_WORDS, inner, max_size=3),
    max_leaves=8,
)


@given(st.sampled_from([*yaml.safe_load(TASK), "max_steps"]), _VALUES)
def test_any_value_is_read_or_refused(key, value):
    with suppress(InputError):
        task = read(yaml.safe_dump(yaml.safe_load(TASK) | {key: value}))
        assert read(WORLD.write(task), "copy.json").id == task.id


def test_vglc_text_asks_for_its_start_and_goal(tmp_path, capsys):
    text, task = tmp_path / "two.txt", tmp_path / "two.yaml"
    text.write_text(VGLC)
    task.write_text("rooms: two.txt\nstart_room: [1, 0]\ngoal_room: [0, 0]")
    [asked] = check(capsys, text)
    assert asked["verdict"] == "unknown"
    assert "--env start_room=X,Y --env goal_room=X,Y" in asked["reason"]
    ends = "--env", "start_room=1,0", "--env", "goal_room=0,0"
    assert [row["steps"] for row in check(capsys, text, *ends) + check(capsys, task)] == [10, 10]
    assert check(capsys, task, "--env", "goal_room=1,0")[0]["steps"] == 2
    assert "no room" in check(capsys, task, "--env", "start_room=5,0")[0]["reason"]
    bare = read(VGLC, "two.txt")
    assert read(WORLD.write(bare), "copy.json").id == bare.id
    labels = [getattr(shape, "text", "") for shape in WORLD.draw(bare, 0, OPTIONS).background]
    assert list(filter(None, labels)) == ["0,0", "1,0"]
    with pytest.raises(InputError, match="start_room=X,Y"):
        WORLD.make_env(bare, OPTIONS).reset()


@pytest.mark.parametrize(
    ("text", "options", "budget", "kind", "reason"),
    [
        (TASK, {"max_steps": 14}, None, "solvable", "takes 14 steps"),
        (TASK, {"max_steps": 13}, None, "impossible", "max_steps is 13"),
        (TASK, {}, 1, "unknown", "budget"),
        (TASK.replace("key", "raft"), {}, None, "impossible", "keys run out"),
        (TASK.replace("plain]", "moat]"), {}, None, "impossible", "water cut the goal off"),
        (TASK.split("doors")[0], {}, None, "impossible", "no doors lead"),
    ],
)
def test_verdicts_give_their_reason(text, options, budget, kind, reason):
    verdict = WORLD.solve(read(text), 0, WORLD.read_options(options), budget)
    assert verdict.kind == kind and reason in verdict.reason


@pytest.mark.parametrize(
    ("text", "warning"),
    [
        (TASK.replace("[6, 5]", "[5, 5]"), "entered again"),
        (TASK.replace("key, at: [6", "wall, at: [5"), "not floor"),
        (TASK.replace("plain]", "plain, moat]"), "to these rooms: 2,0"),
        (drawn(set_row(1, 1, "#######DD#######")), "face no door.*1,0 up"),
    ],
)
def test_lint(text, warning):
    [problem] = WORLD.lint(read(text), 0, OPTIONS)
    assert re.search(warning, problem.message)


def test_an_episode_shows_the_key_taken_and_the_lock_opened():
    env = gymnasium.make("tiltyard/Zelda-v0", task=read(TASK)).unwrapped
    first, _ = env.reset(seed=0)
    seen, rewards, ends, _, infos = zip(*(env.step(3) for _ in range(14)), strict=True)
    assert all(observation in env.observation_space for observation in seen)
    assert (first["tiles"][5, 6], seen[0]["tiles"][5, 6]) == (tile.KEY, tile.FLOOR)
    assert (seen[7]["tiles"][5, 14], seen[8]["tiles"][5, 1]) == (tile.LOCKED_DOOR, tile.PLAIN_DOOR)
    assert [seen[8][name].tolist() for name in ("position", "room")] == [[2, 5], [1, 0]]
    assert [observation["key_count"][0] for observation in seen] == [1] * 8 + [0] * 6
    assert rewards == (0,) * 13 + (1,) and ends[-1] and infos[-1]["passed"]


def test_the_step_limit_bad_actions_keys_and_the_view():
    env = gymnasium.make("tiltyard/Zelda-v0", task=read(TASK), max_steps=2).unwrapped
    env.reset(seed=0)
    with pytest.raises(ValueError, match="from 0 to 3"):
        env.step(4)
    assert [env.action_for(keys) for keys in (["up"], ["right", "space"], [])] == [0, 3, None]
    before = env.view(64)
    assert not env.step(0)[3] and not np.array_equal(before, env.view(64))
    _, _, terminated, truncated, info = env.step(0)
    assert truncated and not terminated and not info["passed"]


def test_the_scripted_agent_passes_some_of_the_solvable_demo_tasks():
    results = set()
    for task in tiltyard.load_tasks(TEMPLATES / "locks.yaml"):
        env = WORLD.make_env(task, WORLD.read_options({"max_steps": 200}))
        agent = HeuristicAgent(env.observation_space, env.action_space)
        observation, info = env.reset(seed=0)
        while "passed" not in info:
            observation, *_, info = env.step(agent.act(observation))
        results.add((WORLD.solve(task, 0, OPTIONS).kind, info["passed"]))
    assert results == {("solvable", True), ("solvable", False), ("impossible", False)}


def test_the_drawing_marks_the_path_the_search_and_lost_rooms():
    task = read(TASK.replace("plain]", "plain, moat]"))
    verdict = WORLD.solve(task, 0, OPTIONS)
    drawing = WORLD.draw(task, 0, OPTIONS, verdict.solution, verdict)

    def left_edges(colour):
        return [s.points[0][0] for s in drawing.background if getattr(s, "fill", "") == colour]

    assert left_edges(SEARCHED) == [2, 18] and left_edges(UNREACHABLE) == [32]
    opening, key, hero = drawing.figures
    assert [pose.scale for pose in opening.poses] == [0] * 9 + [1]
    assert [pose.scale for pose in key.poses] == [1, 0]
    assert hero.trail and hero.poses[-1][:2] == (23.5, 5.5)
    assert render(drawing, size=96).size == (96, 22)
    features = WORLD.features(task, 0)
    assert [features[name] for name in ("rooms", "reachable rooms", "locks", "keys")] == [
        3,
        2,
        1,
        1,
    ]


def test_the_manuals_task_is_solvable():
    page = (Path(__file__).parents[2] / "docs/zelda.md").read_text("utf-8")
    task = read(re.search(r"```yaml\n(.*?)```", page, re.DOTALL)[1])
    assert WORLD.solve(task, 0, OPTIONS).kind == "solvable" and not WORLD.lint(task, 0, OPTIONS)


def test_the_reference_file_and_the_corpus_are_read_as_they_are(shared, capsys):
    rows = check(capsys, shared / "levels/reference/zelda_generated.jsonl.gz")
    assert len(rows) == 141 and {row["verdict"] for row in rows} == {"solvable", "impossible"}
    assert not [warning for row in rows for warning in row["warnings"] if "ignored" in warning]
    rows = check(capsys, *shared.glob("levels/vglc/zelda/tloz*"))
    assert len(rows) == 18 and all("start_room=X,Y" in row["reason"] for row in rows)
