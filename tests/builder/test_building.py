"""The agents, `tiltyard voxel build` and `score`."""

import json
import re
import shlex
import sys
from pathlib import Path

import pytest
from PIL import Image

import tiltyard
from tiltyard.cli._main import main

CORNER_TOWER = "build a tower of 3 blue blocks in the north-west corner"
ROWS = [
    {"instruction": CORNER_TOWER, "target": [[-5, y, -5, 1] for y in (-1, 0, 1)], "skills": "tall"},
    # The instruction is right about the shape, but the target stands elsewhere.
    {"instruction": CORNER_TOWER, "target": [[3, y, 3, 1] for y in (-1, 0, 1)], "skills": "odd"},
    {"instruction": "remove the red blocks", "start": [[0, -1, 0, 3], [0, 0, 0, 3]], "target": []},
]


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("rows.jsonl").write_text("\n".join(map(json.dumps, ROWS)))


def voxel(capsys, *words):
    status = main(["voxel", *words])
    return status, *capsys.readouterr()


def test_only_the_whole_builder_is_misled_by_a_wrong_instruction():
    rows = tiltyard.run("rows.jsonl", ["scripted", "appo", "unaided", "builder"], "run")
    assert len(rows) == 12 and not any(row["error"] for row in rows)
    assert [(r["agent"], r["task"]) for r in rows if not r["passed"]] == [("builder", "rows#2")]


def test_one_build_starts_from_another(capsys):
    status, out, _ = voxel(capsys, "build", CORNER_TOWER, "--json", "--size", "120")
    assert status == 0 and json.loads(out)["blocks"] == ROWS[0]["target"]
    with Image.open("build.gif") as animation:
        assert animation.n_frames > 20
    Path("first.json").write_text(out)
    more = "two more on the tallest tower", "--start", "first.json", "--builder", "scripted"
    status, out, _ = voxel(capsys, "build", *more, "-o", "more.png", "--json")
    assert status == 0 and len(json.loads(out)["blocks"]) == 5 and Path("more.png").exists()


@pytest.mark.parametrize("instruction", ["", "qwzx vbnm", "remove the green blocks"])
def test_a_question_is_printed_and_nothing_is_built(capsys, instruction):
    status, out, err = voxel(capsys, "build", instruction, "--guess")
    assert status == 1 and out.endswith("?\n") and "Nothing was built" in err
    assert not Path("build.gif").exists()


def test_a_guess_is_built_only_on_request_and_a_lack_of_blocks_is_named(capsys):
    row = "[[x, -1, z, 'red'] for x in range(-5, 6) for z in (4, 5)]"
    Path("model.py").write_text(f"def predict(text, blocks):\n    return {row}, 'So many?'")
    command = "build", "a wall", "--model", "model.py:predict", "-o", "wall.png"
    status, out, err = voxel(capsys, *command)
    assert (status, out) == (1, "So many?\n") and "--guess" in err
    status, _, err = voxel(capsys, *command, "--guess", "--builder", "scripted")
    assert status == 1 and "22 red blocks" in err and Path("wall.png").exists()


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (("build", CORNER_TOWER, "--start", "bad.yaml"), "bad.yaml: start: .* outside the build"),
        (("build", CORNER_TOWER, "--builder", "apo"), "no builder is named"),
        (("build", CORNER_TOWER, "-o", "rows.jsonl"), "must end in .gif"),
        (("score", "goals.json"), "no row has an instruction"),
    ],
)
def test_bad_input(capsys, words, message):
    Path("bad.yaml").write_text("- [0, 9, 0, red]")
    Path("goals.json").write_text('[{"blocks": [[0, -1, 0, 1]]}]')
    status, _, err = voxel(capsys, *words)
    assert status == 1 and re.search(message, err)


def test_scores_by_skill(capsys):
    status, out, _ = voxel(capsys, "score", "rows.jsonl", "--json")
    rows = {(row["system"], row["skill"]): row for row in map(json.loads, out.splitlines())}
    assert status == 0 and len(rows) == 9
    for system in ("language", "pipeline"):
        figures = [rows[system, skill] for skill in ("tall", "odd", "all")]
        assert [row["f1_strict"] for row in figures] == pytest.approx([1, 0, 2 / 3])
        assert [(row["tasks"], row["f1"]) for row in figures] == [(1, 1), (1, 1), (3, 1)]
    assert rows["random", "all"]["f1_strict"] < 0.3
    table = voxel(capsys, "score", "rows.jsonl")[1]
    assert re.search(r"pipeline +1.000 +0.000 +0.667", table)


def test_building_from_python_gives_the_commands_row(capsys):
    row = tiltyard.build_structure(CORNER_TOWER)
    assert list(Path().iterdir()) == [Path("rows.jsonl")]
    printed = voxel(capsys, "build", CORNER_TOWER, "--json", "-o", "a.png", "--size", "64")[1]
    assert json.loads(printed) == row | {"path": "a.png"} and row["complete"]

    more = tiltyard.build_structure("two more on the tallest tower", start=row["blocks"])
    assert len(more["blocks"]) == 5
    asked = tiltyard.build_structure("a", model=lambda text, blocks: ([[0, -1, 0, 1]], "Why?"))
    assert asked == {
        "question": "Why?",
        "confidence": None,
        "blocks": [],
        "complete": False,
        "steps": 0,
        "path": None,
    }
    with pytest.raises(tiltyard.InputError, match="seed is -1"):
        tiltyard.build_structure(CORNER_TOWER, seed=-1)


def test_scoring_resumes_and_refuses_another_model(capsys, monkeypatch):
    monkeypatch.setattr(sys, "path", list(sys.path))
    Path("logged.py").write_text(
        "import os\n"
        "def predict(text, blocks):\n"
        "    assert 'remove' not in text or os.path.exists('ready')\n"
        "    with open('calls', 'a') as log:\n"
        "        log.write('x')\n"
        "    return [[-5, -1, -5, 1]]\n"
    )
    options = {"model": "logged.py:predict", "builder": "scripted"}
    with pytest.raises(tiltyard.InputError, match="3: the model"):
        tiltyard.score_builder("rows.jsonl", "scores", **options)
    Path("ready").touch()
    flags = "-o", "scores", "--model=logged.py:predict", "--builder=scripted", "--json"
    resumed = voxel(capsys, "score", "rows.jsonl", *flags)[1]
    assert Path("calls").read_text() == "xx" + "xxx"  # the two stored rows are checked
    in_parallel = tiltyard.score_builder(["rows.jsonl"], workers=2, **options)
    assert list(map(json.loads, resumed.splitlines())) == in_parallel

    with pytest.raises(tiltyard.InputError, match="seed=0, not 1"):
        tiltyard.score_builder("rows.jsonl", "scores", seed=1, **options)
    Path("logged.py").write_text("def predict(text, blocks):\n    return []\n")
    with pytest.raises(tiltyard.InputError, match=r"model=logged\.py:predict with hash"):
        tiltyard.score_builder("rows.jsonl", "scores", **options)


@pytest.mark.parametrize("workers", [1, 2])
def test_scoring_does_not_resume_after_the_models_data_has_changed(workers, monkeypatch):
    monkeypatch.setattr(sys, "path", list(sys.path))
    Path("reads.py").write_text(
        "import json, pathlib\n"
        "def predict(text, blocks):\n"
        "    return json.loads(pathlib.Path('data.json').read_text())\n"
    )

    def score_with(x):
        Path("data.json").write_text(json.dumps([[x, -1, 4, "purple"]]))
        options = {"model": "reads.py:predict", "builder": "scripted", "workers": workers}
        return tiltyard.score_builder("rows.jsonl", "scores", **options)

    first = score_with(x=3)
    with pytest.raises(tiltyard.InputError, match="now predicts other blocks"):
        score_with(x=4)
    assert score_with(x=3) == first


def test_a_function_is_scored_but_not_stored():
    def clear(text, blocks):
        return []

    assert tiltyard.score_builder("rows.jsonl", model=clear)[2]["f1"] == pytest.approx(1 / 3)
    with pytest.raises(tiltyard.InputError, match="cannot be stored"):
        tiltyard.score_builder("rows.jsonl", "scores", model=clear)


def test_the_manuals_examples_run():
    page = (Path(__file__).parents[2] / "docs/voxel.md").read_text("utf-8")
    examples = re.findall(r"```(\w+)\n(.*?)```", page, re.DOTALL)
    assert {"yaml", "sh", "python"} <= {language for language, _ in examples}
    for language, text in examples:
        if language == "yaml":
            Path("arch.yaml").write_text(text)
        elif language == "python":
            exec(text, {})
        for line in text.splitlines() if language == "sh" else ():
            command = shlex.split(line, comments=True)[1:]
            small = ["--size=100"] if command[-1].endswith(".gif") else []
            assert command[0] == "play" or main(command + small) == 0, line
