import json
import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

import tiltyard
from tiltyard.builder._language.grammar.reading import analyse
from tiltyard.builder._language.grammar.tokens import tokenise
from tiltyard.builder._language.network import KIND
from tiltyard.builder._language.predictors import SHIPPED_MODEL, load_predictor
from tiltyard.cli._main import main
from tiltyard.core._errors import InputError
from tiltyard.core._weights import load_arrays, save_arrays

BLUE, GREEN, RED, ORANGE, PURPLE, YELLOW = range(1, 7)
TOWER = {(2, y, 1): RED for y in (-1, 0, 1)}
WORLD = TOWER | {(-2, -1, 1): GREEN, (-4, -1, -3): GREEN}


@pytest.mark.parametrize(
    "text",
    [
        "",
        "  \n",
        "???",
        "asdf qwer zxcv",
        "What is the weather like?",
        "the sky is blue",
        "build",
        "построй башню",
        "do not remove the red blocks",
        "remove the purple blocks",
        "remove the pink blocks",
        "<Builder> Hello?",
    ],
)
def test_without_a_usable_instruction_it_asks_and_changes_nothing(predict, text):
    world, question = predict(text, WORLD)
    assert world == WORLD and question.endswith("?")


@pytest.mark.parametrize(
    ("text", "asks", "added"),
    [
        ("put a blue block on the green block", "Which one", None),
        ("put a block in the north east corner", "Which colour", 1),
        ("build a tower of 3 blue blocks", "Where", 3),
        ("put nine blue blocks on the red tower", "does not fit", 6),
    ],
)
def test_a_doubtful_instruction_gets_a_guess_and_a_question(predict, text, asks, added):
    world, question = predict(text, WORLD)
    assert asks in question and world.items() > WORLD.items()
    assert added in (None, len(world) - len(WORLD))


def test_the_network_reads_what_the_grammar_does_not(predict):
    text = "Place two blue blocks on top of the red column so as to make the top part of it blue."
    assert not analyse(tokenise(text), WORLD).readings
    assert predict(text, WORLD)[0] == WORLD | {(2, 2, 1): BLUE, (2, 3, 1): BLUE}


def test_typos_are_corrected(predict):
    assert predict("DESTORY the gren blokcs", WORLD) == (TOWER, None)


def test_yellow_means_orange_only_where_nothing_is_yellow(predict):
    orange = {(0, -1, 0): ORANGE}
    world, question = predict("remove the yellow block", orange | TOWER)
    assert world == TOWER and "orange" in question
    assert predict("remove the yellow blocks", orange | {(3, -1, 3): YELLOW}) == (orange, None)


def test_answers_complete_the_last_instruction(predict):
    said = [
        "Build a red tower.",
        ["builder", "Done."],
        "Put two blocks on the red tower.",
        ["builder", "Which colour?"],
        "Blue, please.",
    ]
    assert predict(said, WORLD) == (WORLD | {(2, 2, 1): BLUE, (2, 3, 1): BLUE}, None)
    text = "<Architect> Add one more on top.\n<Builder> On which?\n<Architect> The eastern one."
    pair = {(0, -1, 0): BLUE, (1, -1, 0): BLUE}
    assert predict(text, pair) == (pair | {(1, 0, 0): BLUE}, None)


def test_a_dialogue_on_an_empty_world_is_played_from_its_start(predict):
    said = ["Hello!", "Put a red block in the middle.", "Put a blue block on the red one."]
    assert predict(said, {}) == ({(0, -1, 0): RED, (0, 0, 0): BLUE}, None)


def run(capsys, *arguments):
    status = main(["voxel", "predict", *map(str, arguments)])
    captured = capsys.readouterr()
    return status, captured.out, captured.err


@pytest.fixture
def tasks(tmp_path):
    rows = [
        {
            "id": "a",
            "instruction": "remove the red blocks",
            "start": [[0, -1, 0, 3], [1, -1, 0, 1]],
        },
        {"id": 7, "instruction": ""},
    ]
    path = tmp_path / "tasks.jsonl"
    path.write_text("".join(f"{json.dumps(row)}\n" for row in rows))
    return path


def test_a_bad_row_is_reported_and_the_others_still_run(tasks, capsys):
    tasks.write_text(
        '{"id": "bad", "instruction": "x", "start": [[0, 9, 0, 1]]}\n' + tasks.read_text()
    )
    status, out, err = run(capsys, tasks, "--json")
    bad, first, second = map(json.loads, out.splitlines())
    assert status == 1 and bad["id"] == "bad" and f"{tasks}:1: start" in err
    sure = pytest.approx(0.95, abs=0.05)
    assert first == {"id": "a", "blocks": [[1, -1, 0, 1]], "question": None, "confidence": sure}
    assert (second["id"], second["blocks"]) == (7, []) and second["question"]
    assert second["confidence"] == 0
    assert tiltyard.predict_blocks(str(tasks)) == [bad, first, second]


def test_the_shipped_model_is_small_and_needs_no_torch(tasks):
    code = f"""import sys
from tiltyard.cli._main import main
main(["voxel", "predict", {str(tasks)!r}])
print(sorted({{"torch", "numba", "transformers"}} & sys.modules.keys()))"""
    out = subprocess.check_output([sys.executable, "-c", code], text=True)
    assert "remove 1 red: (0, -1, 0)" in out and out.endswith("[]\n")
    assert SHIPPED_MODEL.stat().st_size < 5_000_000


def test_a_users_function_is_a_model(tasks, tmp_path, capsys, monkeypatch):
    monkeypatch.setattr(sys, "path", list(sys.path))
    code = tmp_path / "own_model.py"
    code.write_text(
        "def good(text, blocks):\n    print('chatter')\n"
        "    return {'blocks': [*blocks, [5, 7, 5, 'green']], 'question': text or None}\n"
        "def sure(text, blocks):\n    return {'blocks': blocks, 'confidence': 2 if text else 0.5}\n"
        "def outside(text, blocks):\n    return [[6, 0, 0, 1]]\n"
        "def crashes(text, blocks):\n    return 1 / 0\n"
    )
    status, out, _ = run(capsys, tasks, "--json", "--model", f"{code}:good")
    assert status == 0
    assert json.loads(out.splitlines()[1]) == {
        "id": 7,
        "blocks": [[5, 7, 5, 2]],
        "question": None,
        "confidence": None,
    }
    first, second = tiltyard.predict_blocks(tasks, model=f"{code}:sure")
    assert "outside 0 to 1" in first["error"] and second["confidence"] == 0.5
    causes = {"outside": "outside the build zone", "crashes": "own_model.py:9", "god": "'good'?"}
    for name, cause in causes.items():
        status, _, err = run(capsys, tasks, "--model", f"{code}:{name}")
        assert status == 1 and cause in err


def test_what_is_no_model_is_refused(tmp_path):
    weights, about = load_arrays(SHIPPED_MODEL, KIND)
    save_arrays(tmp_path / "cut.npz", KIND, weights | {"facts": weights["facts"][:5]}, about)
    causes = {
        "cut.npz": "do not fit",
        "none.npz": "no such file",
        ".": "no T5",
        "a.py": "which function",
    }
    for name, cause in causes.items():
        with pytest.raises(InputError, match=cause):
            load_predictor(tmp_path / name)


def test_the_manuals_examples_run(tmp_path, monkeypatch, capsys):
    page = (Path(__file__).parents[2] / "docs/voxel-language.md").read_text("utf-8")
    block = dict(reversed(re.findall(r"```(\w+)\n(.*?)```", page, re.S)))  # the first of each kind
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))
    Path("tasks.jsonl").write_text(block["json"])
    Path("my_model.py").write_text(block["python"])
    commands = [
        shlex.split(line)[1:] for line in re.findall("^tiltyard voxel predict.*", page, re.M)
    ]
    assert main(commands[0]) == 0 and capsys.readouterr().out == block["text"]
    assert [main(command) for command in commands[1:]] == [0]
