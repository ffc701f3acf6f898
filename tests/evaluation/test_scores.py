"""What counts towards a pass rate, and what a gate or a resumed run may conclude."""

import json
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

import tiltyard

pytestmark = pytest.mark.usefixtures("unsupervised_walker")

AGENTS = """
import os, time

def idle(observation):
    return 0

class Quitter:
    "Walks right, and raises once it is lost."
    def reset(self, seed):
        self.steps = 0
    def act(self, observation):
        self.steps += 1
        if self.steps > 3 and not os.environ.get("MENDED"):
            raise RuntimeError("context overflow")
        return 1

def broken(observation):
    return 99

def slow(observation):
    time.sleep(0.3)
    return 1
"""


def line_of(agent, out):
    return next(line for line in out.splitlines() if line.strip().startswith(agent))


def test_an_error_is_a_failure_until_it_is_retried(lab, monkeypatch):
    lab.write("mine.py", AGENTS)
    words = f"run {lab.template()} --agent quitter=mine.py:Quitter -o out"
    status, out, _ = lab.command(words)
    assert status == 0 and "66.7%" in line_of("quitter", out)
    failed = [row for row in lab.rows("export out") if row["error"]]
    assert [row["passed"] for row in failed] == [False, False]
    assert "66.7%" in Path("out/report.html").read_text()
    monkeypatch.setenv("MENDED", "1")
    assert "66.7%" in lab.command(words)[1]
    assert "100.0%" in lab.command(f"{words} --retry-errors")[1]


def test_a_longer_timeout_plays_again_what_timed_out(lab):
    lab.write("mine.py", AGENTS)
    words = f"run {lab.task()} --agent mine.py:slow -o out --json --timeout"
    assert "time" in json.loads(lab.command(f"{words} 0.5")[1])["error"]
    assert [row["passed"] for row in lab.rows(f"{words} 60")] == [True]


def test_an_agent_without_a_valid_action_fails_the_command(lab):
    lab.write("mine.py", AGENTS)
    status, _, err = lab.command(f"run {lab.task()} --agent walker --agent mine.py:broken -o out")
    assert status == 1 and "no valid action" in err
    with pytest.warns(RuntimeWarning, match="no valid action"):
        rows = tiltyard.run("task.yaml", "mine.py:broken", "again")
    assert [row["passed"] for row in rows] == [False]


def test_unplayed_episodes_give_a_range(lab):
    sources = f"{lab.task()} {lab.task('trap.yaml', flaw='unplayable')}"
    status, out, err = lab.command(f"run {sources} --agent walker -o out")
    assert status == 1 and "1 episode unplayed" in err
    assert "50.0% to 100.0%" in line_of("walker", out)


def test_a_rate_does_not_depend_on_the_rivals(lab):
    """With this budget the far goal is `unknown`, until the walker passes it."""
    lab.write("mine.py", AGENTS)
    words = f"run {lab.template()} --budget 3 --agent quitter=mine.py:Quitter"
    alone = lab.command(f"{words} -o alone")[1]
    beside = lab.command(f"{words} --agent walker -o beside")[1]
    assert line_of("quitter", alone).split() == line_of("quitter", beside).split()
    assert "50.0%" in line_of("quitter", alone)


@pytest.mark.parametrize(("goal", "interval"), [("random", "(84% to 100%)"), (3, "(21% to 100%)")])
def test_distinct_instances_are_the_units(lab, goal, interval):
    task = lab.task(length=3000, goal=goal)
    out = lab.command(f"run {task} --agent walker --episodes 20 --env max_steps=3000 -o out")[1]
    assert interval in line_of("walker", out)


GATE = "diff a b --fail-on-any-regression"


def test_a_gate_fails_on_an_agent_that_it_could_not_compare(lab):
    lab.write("mine.py", AGENTS)
    lab.command(f"run {lab.template()} --agent walker --agent good=walker -o a")
    lab.command("run walls.yaml --agent walker --agent mine.py:idle -o b")
    status, _, err = lab.command(GATE)
    assert status == 1 and "good" in err
    assert lab.command(f"{GATE} --agent walker")[0] == 0


def test_a_gate_fails_on_tasks_that_it_could_not_compare(lab):
    lab.command(f"run {lab.template()} --agent walker -o a")
    Path("walls.yaml").write_text(Path("walls.yaml").read_text().replace("[4, 7]", "[5, 7]"))
    lab.command("run walls.yaml --agent walker -o b")
    for gate in GATE, "diff a b --fail-on-regression":
        status, _, err = lab.command(gate)
        assert status == 1 and "2 of the 4 episodes" in err
    assert lab.command("diff a b")[0] == 0


READS_WEIGHTS = """
from pathlib import Path

def act(observation):
    return int(Path("weights.txt").read_text())
"""
PROGRAM = """
import sys
for line in sys.stdin:
    print(open("weights.txt").read(), flush=True)
"""


@pytest.mark.parametrize(
    ("agent", "edited", "text"),
    [
        ("agent.py:act", "weights.txt", "1"),
        ("cmd:python3 -m myagent", "weights.txt", "1"),
        ("cmd:python3 -m myagent", "myagent.py", PROGRAM.replace("print(", "print(1 or ")),
        ("cmd:sh agent.sh", "weights.txt", "1"),
    ],
)
def test_a_run_does_not_resume_with_other_data(lab, agent, edited, text):
    lab.write("agent.py", READS_WEIGHTS)
    lab.write("myagent.py", PROGRAM)
    lab.write("agent.sh", "while read -r line; do cat weights.txt; echo; done\n")
    lab.write("weights.txt", "0")
    first = tiltyard.run(lab.task(), {"mine": agent}, "out")
    assert tiltyard.run("task.yaml", {"mine": agent}, "out") == first
    lab.write(edited, text)
    with pytest.raises(tiltyard.InputError, match=f"has changed .*{edited}"):
        tiltyard.run("task.yaml", {"mine": agent}, "out")


def test_a_log_that_an_agent_writes_does_not_stop_a_resume(lab):
    body = "    with open('log.txt', 'a+') as log:\n        log.write('x')\n    return 1\n"
    lab.write("agent.py", f"def act(observation):\n{body}")
    first = tiltyard.run(lab.task(), "agent.py:act", "out", episodes=2)
    assert tiltyard.run("task.yaml", "agent.py:act", "out", episodes=2) == first


SECRET = "hunter2hunter2"


def test_a_store_and_its_report_hold_no_key_or_absolute_path(lab, tmp_path):
    script = tmp_path / "lab" / lab.write("walk.sh", 'echo 1; read -r a; read -r b; echo "$2"\n')
    agent = f"cmd:sh {script} --password {SECRET}"
    rows = tiltyard.run(tmp_path / "lab" / lab.task(), agent, "out")
    assert rows[0]["error"] and SECRET not in json.dumps(rows)
    assert SECRET.encode() not in Path("out/results.sqlite").read_bytes()
    page = Path("out/report.html").read_text()
    assert "walk.sh" in page and SECRET not in page and str(tmp_path) not in page
    with pytest.raises(tiltyard.InputError, match="agent"):
        tiltyard.run(tmp_path / "lab" / "task.yaml", agent.replace(SECRET, "another_key"), "out")


@pytest.mark.parametrize("name", ["meta-llama/Llama-3", "llama3:8b"])
def test_a_models_name_is_an_agents_name(lab, name):
    assert lab.rows(f"run {lab.task()} --agent {name}=walker -o out --json")[0]["agent"] == name
    status, path, _ = lab.command(f"replay out --agent {name} --size 64")
    assert status == 0 and Path(path.strip()).parent == Path("out/replays")


def test_run_takes_task_objects(lab):
    tasks = tiltyard.load_tasks(lab.template())
    rows = tiltyard.run(tasks[:2], "walker", "out")
    assert [row["task_id"] for row in rows] == [task.id for task in tasks[:2]]


def test_skip_bad_goes_on_past_a_malformed_file(lab):
    lab.task("battery/good.yaml")
    lab.write("battery/bad.yaml", "world: corridor\nlength: [\n")
    status, _, err = lab.command("run battery --agent walker -o out")
    assert status == 1 and "--skip-bad" in err and not Path("out").exists()
    assert len(lab.rows("run battery --agent walker -o out --skip-bad --json")) == 1
    assert "bad.yaml" in Path("out/report.html").read_text()


@pytest.mark.parametrize("has_changed", [False, True])
def test_actions_stored_under_other_rules_are_shown_if_they_end_alike(lab, has_changed):
    lab.command(f"run {lab.task()} --agent walker -o out")
    with closing(sqlite3.connect("out/results.sqlite")) as store, store:
        store.execute("UPDATE about SET value = '{\"corridor\": 0}' WHERE key = 'versions'")
        if has_changed:
            store.execute("UPDATE episodes SET actions = '[1, 1]', steps = 2")
    status, _, err = lab.command("replay out --size 64")
    assert (status, "rules of the corridor world have changed" in err) == (has_changed, has_changed)
    assert lab.command("report out")[0] == 0
    assert ("have changed" in Path("out/report.html").read_text()) == has_changed
    assert lab.rows("export out")[0]["passed"]
