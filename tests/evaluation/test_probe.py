"""`tiltyard probe` as a user meets it."""

import json
import re
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

import tiltyard
from tiltyard.agents._player import EpisodeResult
from tiltyard.agents._supervisor import SupervisedPlayer
from tiltyard.cli._main import main
from tiltyard.evaluation._probe.choices import read_choices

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
    assert "seed=0, not 1" in probe("--seed", "1", status=1).err


def test_other_folders_and_files_are_refused(lab, probe):
    lab.write("mine/pairs/notes.txt", "mine")
    assert "did not write this" in probe(folder="mine", status=1).err
    tiltyard.run(lab.task(), "walker", "run")
    assert "holds a run of agents" in probe(folder="run", status=1).err
    lab.task("walls.yaml")
    assert "not a template" in probe(status=1).err
    assert not Path("out").exists()


def rows_of(result):
    return [json.loads(line) for line in result.out.splitlines()]


def test_an_error_is_a_failure(lab, probe):
    lab.write("tired.py", "def act(seen):\n    return 1 // int(seen['cell'][0] < 3)\n")
    result = probe("--json")
    (row,) = rows_of(result)
    assert row["rule"] == RULE and row["errors"] == row["failures"] == row["episodes"]
    assert "ZeroDivisionError" in result.err


def test_an_agent_that_fails_everywhere_gets_a_row(lab, probe):
    lab.write("tired.py", "def act(seen):\n    return 0\n")
    summary = probe().out
    assert "It fails everywhere\n   100% of the tasks" in summary
    assert "Left out: 9 tasks proved impossible." in summary  # of 24, each drawn three times
    (row,) = tiltyard.probe("walls.yaml", "tired.py:act", "out", budget=200)
    assert rows_of(probe("--json")) == [row] and Path(row["fails"]).is_file()
    assert (row["conditions"], row["passes"], row["choice"], row["share"]) == ({}, None, None, 1)
    assert row["failures"] == row["episodes"] > 15
    assert row["low"] < 0.81  # 15 tasks, however often they are played
    page = Path("out/report.html").read_text()
    assert "fails everywhere" in page and "No weakness" not in page + summary


def test_failures_without_a_rule_get_a_row_and_keep_their_seeds(lab, probe):
    lab.write("walls.yaml", "world: corridor\nlength: !ProcList [8, 9, 10]\ngoal: random\nwall: 7")
    rows = rows_of(probe("--json"))
    assert rows[-1]["rule"].startswith("fails often")
    for seed in (0, 1):
        played = tiltyard.run("out/failures", "tired.py:act", f"again{seed}", seed=seed)
        assert [(row["passed"], row["verdict"]) for row in played] == [(False, "solvable")] * 3


def test_failures_on_unknown_tasks_count(probe):
    (row,) = rows_of(probe("--json", "--proof-budget", "1"))
    assert row["failures"] == row["unknown"] >= row["episodes"] / 2 and row["fails"] is None


def test_retried_errors_give_the_result_of_a_fresh_probe(lab, probe, monkeypatch):
    outage = "import os\ndef act(seen):\n    cell = seen['cell'][0]\n"
    outage += "    assert cell < 1 or 'DOWN' not in os.environ\n    return int(cell < 3)\n"
    lab.write("tired.py", outage)
    whole = probe(folder="whole").out.replace("whole/", "out/")
    with monkeypatch.context() as patch:
        patch.setenv("DOWN", "1")
        broken = probe().out
    assert probe().out == broken != whole
    assert probe("--retry-errors").out == whole
    assert sorted(export(lab, "out").splitlines()) == sorted(export(lab, "whole").splitlines())
    for part in ("tasks", "failures", "pairs"):
        files = [
            {f.name: sorted(f.read_text().splitlines()) for f in Path(x, part).iterdir()}
            for x in ("out", "whole")
        ]
        assert files[0] == files[1]


def test_an_agent_that_never_acts_fails_the_command_until_it_has_time(lab, probe):
    lab.write("walls.yaml", "world: corridor\nlength: !ProcList [8, 9]\ngoal: 1")
    lab.write("tired.py", "import time\ndef act(seen):\n    time.sleep(0.2)\n    return 1\n")
    result = probe("--budget", "2", "--timeout", "0.05", status=1)
    assert "fails everywhere" in result.out and "no valid action" in result.err
    assert "No weakness" in probe("--budget", "2", "--timeout", "30").out


def test_unplayed_episodes_fail_the_command_and_are_played_on_repeating(lab, probe, monkeypatch):
    play = SupervisedPlayer.play

    def lossy(self, task, seed, *rest):
        return (
            play(self, task, seed, *rest) if seed % 3 else EpisodeResult(error="Not played: lost.")
        )

    whole = probe(folder="whole").out.replace("whole/", "out/")
    with monkeypatch.context() as patch:
        patch.setattr(SupervisedPlayer, "play", lossy)
        result = probe(status=1)
    assert "could not be played" in result.err and re.search(r"failed \d+ to \d+ of", result.out)
    assert probe().out == whole


def test_changed_weights_are_not_resumed(lab, probe):
    lab.write("reach.txt", "3")
    lab.write("tired.py", "N = int(open('reach' + '.txt').read())\n" + TIRED.replace("3", "N"))
    probe()
    lab.write("reach.txt", "9")
    assert "reach.txt" in probe(status=1).err


def test_the_store_and_the_page_hold_no_keys_or_folders(lab):
    lab.write("walls.yaml", TEMPLATE)
    lab.write("walk.sh", "while read -r line; do case $line in *observation*) echo 1;; esac; done")
    agent = f"cmd:sh {Path.cwd()}/walk.sh --api-key hunter2hunter2"
    words = ["probe", f"{Path.cwd()}/walls.yaml", "-a", agent, "--budget", "4", "--timeout", "1"]
    main([*words, "-o", "out"])
    for name in ("report.html", "results.sqlite"):
        data = Path("out", name).read_bytes()
        assert b"hunter2" not in data and str(Path.cwd()).encode() not in data


def test_a_split_keeps_the_other_tasks_out(lab, probe):
    probe("--split", "train")
    held_out = {task.id for task in tiltyard.load_tasks("walls.yaml", split="test")}
    assert held_out and held_out.isdisjoint(task.id for task in tiltyard.load_tasks("out/tasks"))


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
    choices = read_choices(lab.write("words.yaml", text), None, 0)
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
        ["ledge", "stone", "brick"],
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


class Stretches:
    """Flat levels whose length is a relation between two choices."""

    parameters = dict.fromkeys(("first", "second"), tiltyard.Parameter(range(3, 15), True))

    def make(self, values, seed):
        ground = "X" * values["first"] + "#" * values["second"]
        return tiltyard.task({"rows": ["-" * len(ground)] * 4 + [ground]}, world="mario")


class Tiring:
    def __init__(self, observation_space, action_space):
        self.reset(0)

    def reset(self, seed):
        self.steps = 0

    def act(self, observation):
        self.steps += 1
        return 2 if self.steps <= 47 else 1


def test_a_relation_between_choices_is_one_rule_on_a_feature(tmp_path):
    env = {"physics": "tiles", "max_steps": 80}
    (row,) = tiltyard.probe(Stretches(), Tiring, tmp_path, budget=450, env=env)
    feature = "width (tiles)"
    assert row["rule"] == f"fails when {feature} is over 18"
    assert row["features"] == {feature: {"over": 18}}
    sides = tiltyard.check([row["fails"], row["passes"]], env=env)
    assert sides[0]["features"][feature] > 18 >= sides[1]["features"][feature]
    assert row["failures"] == row["episodes"]
