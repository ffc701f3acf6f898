"""Voxel tasks: reading, lint, verdicts and pictures."""

import gzip
import json
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import tiltyard
from tiltyard.builder._figures import random_alteration, random_figure, random_frame
from tiltyard.cli._main import main
from tiltyard.core._errors import InputError
from tiltyard.core._registry import load_world
from tiltyard.core._source import Source
from tiltyard.worlds.voxel._grid import empty_grid, to_blocks
from tiltyard.worlds.voxel._task import VoxelTask

WORLD = load_world("voxel")
TOWER = {"instruction": "a red tower", "target": [[1, -1, 1, 3], [1, 0, 1, 3], [1, 1, 1, 3]]}


def read(content, name="task.yaml"):
    text = content if isinstance(content, str) else json.dumps(content)
    return WORLD.read(Source(text, Path(name)))


def solve(task, budget=None, **options):
    return WORLD.solve(task, 0, WORLD.read_options(options), budget)


def assert_solved(task, **options):
    verdict = solve(task, **options)
    assert verdict.kind == "solvable", (task.name, verdict.reason)
    env = WORLD.make_env(task, WORLD.read_options(options))
    env.reset(seed=0)
    for action in json.loads(json.dumps(verdict.solution)):
        *_, info = env.step(action)
    assert info["passed"]


def test_ranges_parts_and_names_give_the_plain_task():
    text = "Instruction: a red tower\nTarget:\n  foot: [[1, -1, 1, Red]]\n  top: [[1, 1..0, 1, 3]]"
    assert read(text)[0].id == read(TOWER)[0].id


@pytest.mark.parametrize("name", ["rows.jsonl", "rows.jsonl.gz", "rows.json"])
def test_a_file_of_rows_is_detected_and_labelled_by_skill(tmp_path, name):
    rows = [TOWER | {"id": "a", "skills": ["tall"]}, {"blocks": [[0, -1, 0, 1]], "name": "dot"}]
    text = json.dumps(rows) if name.endswith("json") else "\r\n\r\n".join(map(json.dumps, rows))
    data = text.encode("utf-16")
    (tmp_path / name).write_bytes(gzip.compress(data) if name.endswith("gz") else data)
    tasks = tiltyard.load_tasks(tmp_path / name)
    assert [(task.name.partition("#")[2], task.labels["tall"]) for task in tasks] == [
        ("a", "yes"),
        ("2", "no"),
    ]


@given(st.text(st.characters(), max_size=30))
def test_any_instruction_survives_writing(instruction):
    (task,) = read(TOWER | {"instruction": instruction, "invariant": False}, "task.jsonl")
    (copy,) = read(WORLD.write(task), "copy.json")
    assert (copy.id, copy.content.dialog) == (task.id, task.content.dialog)
    assert not copy.content.is_invariant


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("target: [[6, 0, 0, 1]]", "task.yaml:1: target: .* outside the build zone"),
        ("target: [[0, -999..999, -999..999, 1]]", "outside the build zone"),
        ("target: [[0, 0, 0, rde]]", "unknown colour. Did you mean 'red'"),
        ("target: [[0, 0..2, 0, 1], [0, 1, 0, 2]]", "same cell"),
        ("instruction: build", "has no target"),
        ("- target: []\n- target: 3", "task.yaml:2: target is 3"),
        ("target: []\nmax_steps: 0", "max_steps is 0"),
        ("[]", "there is no task"),
    ],
)
def test_bad_tasks_say_where_and_why(text, message):
    with pytest.raises(InputError, match=message):
        read(text)


def test_every_bad_line_is_named():
    with pytest.raises(
        InputError, match=r"(?s)rows.jsonl:1: this is not valid JSON.*rows.jsonl:4:"
    ):
        read('{"target": [\n{"target": []}\n\n{"target": [[0, 0, 0, 7]]}', "rows.jsonl")


@pytest.mark.parametrize(
    ("text", "warning"),
    [
        ("target: []", "equals the start"),
        ("start: [[0, -1, 2, 1]]\ntarget: [[0, 0, 2, 1]]", "keeps no block of the start"),
        ("start: [[-5..5, -1..0, 5, 1]]\ntarget: []", "22 blue blocks"),
    ],
)
def test_lint(text, warning):
    (problem,) = WORLD.lint(read(text)[0], 0, {})
    assert warning in problem.message
    assert not WORLD.lint(read(TOWER)[0], 0, {})


def test_features():
    (task,) = read("start: [[0, -1, 0, 1]]\ntarget: [[0, -1, 0, 2], [0, 2, 0, 3]]")
    expected = {"blocks in target": 2, "blocks to add": 2, "blocks to remove": 1}
    expected |= {"height (blocks)": 4, "overhanging blocks": 1}
    assert WORLD.features(task, 0) == expected | {"span (cells)": 1, "colours": 2}


@pytest.mark.parametrize(
    ("content", "options", "kind", "reason"),
    [
        ("target: [[-5..5, -1..0, 5, red]]", {}, "impossible", "22 red blocks"),
        (TOWER, {"max_steps": 2}, "impossible", "needs 3 edits"),
        (TOWER, {"max_steps": 3}, "unknown", "limit of 3 steps"),
        (TOWER, {"budget": 5}, "unknown", "budget of 5 steps"),
        ("target: [[2, 1, 2, 1]]", {"ending": "iglu"}, "unknown", "IGLU's ending"),
    ],
)
def test_verdicts_without_a_solution(content, options, kind, reason):
    verdict = solve(read(content)[0], **options)
    assert (verdict.kind, verdict.solution) == (kind, None) and reason in verdict.reason


@pytest.mark.parametrize(
    "text",
    [
        "target: []",
        "target: [[-5, 7, -5, 1], [5, 7, 5, 2], [5, -1, -5, 3], [-5, -1, 5, 3]]",
        "start: [[0, -1..4, 0, 1]]\ntarget: [[0, -1..5, 0, 1]]",  # the builder starts inside it
        "start: [[-1..1, -1..1, -1..1, 1]]\ntarget: [[1, -1, 1, 2]]",
    ],
)
@pytest.mark.parametrize("mode", ["walking", "flying"])
def test_awkward_tasks_are_solved(text, mode):
    assert_solved(read(text)[0], mode=mode)


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"select_and_place": False},
        {"mode": "walking_dict"},
        {"mode": "flying"},
        {"mode": "flying", "select_and_place": False, "start_pose": "-6.9,8,7,33.3,-12"},
        {"start_pose": "-6.9,8,7,33.3,-12"},
    ],
)
def test_random_builds_are_solved_under_any_options(options):
    random = np.random.default_rng(len(str(options)))
    figure = random_figure(random)
    for start, target in (
        (empty_grid(), figure),
        (empty_grid(), random_frame(random)),
        (figure, random_alteration(figure, random)),
    ):
        assert_solved(VoxelTask(start=start, target=target).as_task("random"), **options)


def test_a_sample_of_iglus_goals_is_solved(shared):
    goals = tiltyard.load_tasks(shared / "voxel/goals.json")
    assert len(goals) == 156
    assert [task.name for task in goals[::8] if solve(task).kind != "solvable"] == []


def test_a_drawing_shows_each_block_while_it_stands():
    (task,) = read("start: [[3, -1, 3, 2]]\ntarget: [[2, 1, 2, 1]]")
    options, solution = WORLD.read_options({}), solve(task).solution
    drawing, env = WORLD.draw(task, 0, options, solution), WORLD.make_env(task, options)
    grids = [env.reset()[0]["grid"], *(env.step(action)[0]["grid"] for action in solution)]
    *blocks, _, builder = drawing.figures
    for frame, grid in enumerate(grids):
        shown = sum(block.poses[min(frame, len(block.poses) - 1)].scale for block in blocks)
        assert shown == len(to_blocks(grid))
    assert len(builder.poses) == len(grids) == drawing.still_frame + 1


def test_check_prints_the_verdict(tmp_path, capsys):
    (tmp_path / "tower.json").write_text(json.dumps(TOWER))
    assert main(["check", str(tmp_path), "--json"]) == 0
    row = json.loads(capsys.readouterr().out)
    assert (row["world"], row["verdict"], row["warnings"]) == ("voxel", "solvable", [])
