"""The agents, `tiltyard voxel build` and `score`."""

import json
import re
import shlex
from pathlib import Path

import pytest
from PIL import Image

from tiltyard.cli._main import main
from tiltyard.evaluation._runs.export import episode_rows
from tiltyard.evaluation._store.store import Store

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


def test_only_the_whole_builder_is_misled_by_a_wrong_instruction(tmp_path):
    agents = ["--agent=scripted", "--agent=appo", "--agent=builder"]
    assert main(["run", "rows.jsonl", *agents, "-o", "run"]) == 0
    with Store.open(tmp_path / "run") as store:
        rows = list(episode_rows(store, tmp_path / "run"))
    assert len(rows) == 9 and not any(row["error"] for row in rows)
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
