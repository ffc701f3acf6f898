"""`tiltyard probe` as a user meets it."""

import json
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

import tiltyard
from tiltyard.cli._main import main
from tiltyard.evaluation._probe.choices import Choices
from tiltyard.templates._template import Template

EXAMPLE = Path(__file__).parents[2] / "examples" / "probe"
# The agent stops at cell 3, and a wall at 2 leaves the far goals impossible.
TEMPLATE = """
world: corridor
length: !ProcList [8, 9, 10]
goal: !ProcListLabelled
- {label: near, value: 1}
- {label: middling, value: 3}
- {label: far, value: 5}
- {label: "<b>farthest", value: 6}
wall: !ProcList [2, 7]
"""
TIRED = "def act(seen):\n    return int(seen['cell'][0] < 3)\n"
RULE = "fails when goal is far or <b>farthest"


@pytest.fixture
def probe(lab):
    lab.write("walls.yaml", TEMPLATE)
    lab.write("tired.py", TIRED)

    def run(*flags, folder="out", status=0):
        command = ["probe", "walls.yaml", "-a", "tired.py:act", "--budget", "200", "-o", folder]
        assert main([*command, *flags]) == status
        return lab.capfd.readouterr()

    return run


def export(lab, folder):
    assert main(["export", folder]) == 0
    return lab.capfd.readouterr().out.replace(f"{folder}/", "")


def test_a_rule_comes_with_a_pair_and_a_suite_that_hold_up(probe):
    (row,) = map(json.loads, probe("--json").out.splitlines())
    assert (row["rule"], row["choice"]) == (RULE, "goal")
    fails, passes = (Path(row[side]).read_text().splitlines() for side in ("fails", "passes"))
    assert [line.split(":")[0] for line in set(fails) - set(passes)] == ["goal"]
    played = tiltyard.run([row["fails"], row["passes"], "out/failures"], "tired.py:act", "again")
    assert [episode["passed"] for episode in played] == [False, True] + [False] * 6
    assert {episode["verdict"] for episode in played} == {"solvable"}
    page = Path("out/report.html").read_text()
    assert "&lt;b&gt;farthest" in page and "<b>farthest" not in page
    assert main(["report", "out"]) == 0
    assert Path("out/report.html").read_text() == page


def test_a_probe_that_was_cut_short_resumes_to_the_same_result(lab, probe):
    whole = probe().out
    rows = export(lab, "out")
    assert len(rows.splitlines()) <= 200
    with closing(sqlite3.connect("out/results.sqlite")) as db, db:
        db.execute("DELETE FROM episodes WHERE rowid > 25")
        db.execute("DELETE FROM about WHERE key = 'findings'")
    assert main(["report", "out"]) == 1
    assert "has not finished" in lab.capfd.readouterr().err
    assert (probe().out, export(lab, "out")) == (whole, rows)
    assert "seed: 0 there, 1 now" in probe("--seed", "1", status=1).err


def test_other_folders_and_files_are_refused(lab, probe):
    lab.write("mine/pairs/notes.txt", "mine")
    assert "does not belong to one" in probe(folder="mine", status=1).err
    tiltyard.run(lab.task(), "walker", "run")
    assert "holds a run of agents" in probe(folder="run", status=1).err
    lab.task("walls.yaml")
    assert "not a template" in probe(status=1).err
    assert not Path("out").exists()


def test_errors_are_no_weakness_and_the_summary_says_so(lab, probe):
    lab.write("tired.py", "def act(seen):\n    return 1 // int(seen['cell'][0] < 3)\n")
    summary = probe().out
    assert "No weakness" in summary and "errors of the agent" in summary
    assert "ZeroDivisionError" in summary


def test_an_agent_that_cannot_move_is_refused(lab, probe):
    lab.write("tired.py", "def act(seen):\n    return seen['pixels']\n")
    assert "does not fit the corridor world" in probe(status=1).err
    assert not Path("out").exists()


def test_rules_use_the_templates_words(lab):
    text = """
    world: corridor
    length: 30
    goal: !ProcList [9, 1, 2, 3, 4, 5, 6, 7, 8]
    wall: !ProcRestrictCombinations {amount: 2, item: !ProcList [20, 21]}
    trip: {id: trip, far: !ProcList [0, 1]}
    proc_meta:
      proc_labels: [!ProcIfLabels {value: trip.far, cases: [0, 1], labels: [short, long]}]
    """
    choices = Choices(Template.read(lab.write("words.yaml", text)), None)
    for rule, words in (
        ({0: range(4, 9)}, "goal is 5 or more"),
        ({0: range(1, 7)}, "goal is from 2 to 7"),
        ({0: {0, 1, 2, 3, 5, 6, 7, 8}}, "goal is anything but 5"),
        ({0: {0, 8}, 1: {1}}, "goal is 1 or 9 and wall.combination is (wall 21)"),
        ({2: {1}}, "trip.far is 1 (such tasks are labelled long)"),
    ):
        assert choices.spell({a: frozenset(o) for a, o in rule.items()}) == f"fails when {words}"


def test_the_example_gives_up_its_three_omens(tmp_path):
    agent = f"{EXAMPLE / 'walkers.py'}:Superstitious"
    rows = tiltyard.probe(EXAMPLE / "signs.yaml", agent, tmp_path, budget=800)
    assert sorted([tile for (tile,) in row["conditions"].values()] for row in rows) == [
        ["brick", "prize", "coin"],
        ["coin", "stone", "sky"],
        ["mushroom", "stone", "brick"],
    ]


def test_runs_and_imports_keep_out_of_a_probes_folder(lab, probe):
    probe()
    rows = export(lab, "out")
    task = json.loads(rows.splitlines()[0])["task"]
    lab.write("results.csv", f"Agent,Task,Reward,passMark\nmine,{task},1,0\n")
    for command in (["run", "walls.yaml", "-a", "tired.py:act"], ["import", "results.csv"]):
        assert main([*command, "-o", "out"]) == 1
        assert "out: this folder holds a probe" in lab.capfd.readouterr().err
    assert export(lab, "out") == rows
