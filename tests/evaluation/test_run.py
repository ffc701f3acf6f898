import os
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest
import toy_world

import tiltyard
from tiltyard import load_tasks
from tiltyard.evaluation._store.store import Store

AGENT = "def act(observation):\n    return 1\n"


def contents(folder):
    return {path: path.read_bytes() for path in Path(folder).rglob("*") if path.is_file()}


def test_a_template_becomes_proofs_episodes_and_a_report(lab):
    status, out, _ = lab.command(f"run {lab.template()} -a walker -a random --episodes 2 -o out")
    assert status == 0
    assert "4 tasks (3 solvable, 1 impossible), 16 episodes." in out
    assert "100.0%" in out and "75.0%" in out and "out/report.html" in out
    written = {path.name for path in Path("out").iterdir() if not path.name.startswith(".")}
    assert written == {"report.html", "results.sqlite", "tasks"}

    rows = lab.rows("export out")
    assert all(load_tasks(row["path"])[0].id == row["task_id"] for row in rows)
    walker, random = ([row for row in rows if row["agent"] == a] for a in ("walker", "random"))
    assert all(row["passed"] == (row["verdict"] == "solvable") for row in walker)
    assert [row["seed"] for row in walker] == [row["seed"] for row in random]
    assert len({row["seed"] for row in walker}) == 8
    with Store.open("out") as store:
        about = store.about()
    assert about["command"][:3] == ["tiltyard", "run", "walls.yaml"]
    assert about["versions"].keys() >= {"tiltyard", "corridor", "python", "numpy", "numba"}
    with closing(sqlite3.connect("out/results.sqlite")) as db:
        assert db.execute("PRAGMA journal_mode").fetchone() == ("wal",)


def test_python_json_and_export_give_the_same_rows(lab):
    rows = tiltyard.run(lab.template(), "random", "out", episodes=2)
    assert rows == lab.rows("run walls.yaml -a random --episodes 2 -o out --json")
    assert rows == lab.rows("export out --format jsonl")


def test_results_do_not_depend_on_order_or_company(lab):
    a, b = lab.task("a.yaml", goal="random"), lab.task("b.yaml", goal="random")

    def results(sources, agents, folder, seed=0):
        rows = tiltyard.run(sources, agents, folder, episodes=3, seed=seed)
        chosen = (row for row in rows if (row["task"], row["agent"]) == ("b", "random"))
        return [(row["seed"], row["reward"]) for row in chosen]

    alone = results(b, "random", "alone")
    assert results([a, b], ["walker", "random"], "together") == alone
    assert results(b, "random", "reseeded", seed=1) != alone


def test_each_instance_is_proved_once_and_each_entry_played(lab, monkeypatch):
    proved, solve = [], toy_world.CorridorWorld.solve

    def counting(self, task, seed, *rest):
        proved.append(task.content.goal(seed))
        return solve(self, task, seed, *rest)

    monkeypatch.setattr(toy_world.CorridorWorld, "solve", counting)
    twins = [lab.task(name, goal="random", length=4) for name in ("a.yaml", "b.yaml")]
    for _ in range(2):
        assert len(tiltyard.run(twins, ["walker", "random"], "out", episodes=10)) == 40
    assert sorted(proved) == [1, 2, 3]


def test_proofs_keep_warnings_and_features(lab):
    tiltyard.run(lab.task(goal=9), "walker", "out", prove=False)
    with Store.open("out") as store:
        [proof] = store.proofs()
    assert proof.verdict.kind == "unknown"
    assert proof.warnings == ("line 3: the goal is past the end.",)
    assert proof.features == {"distance": 9}


@pytest.mark.parametrize("flag", ["--no-prove", "--budget 1"])
def test_a_pass_proves_a_task(lab, flag):
    rows = lab.rows(f"run {lab.template()} -a walker {flag} -o out --json")
    assert [row["verdict"] for row in rows] == ["solvable", "solvable", "unknown", "solvable"]


def test_a_pass_by_a_copy_is_named_beside_the_agents_failure(lab):
    lab.write("once.py", "moves = [1] * 3\ndef act(seen):\n    return moves.pop() if moves else 0")
    tiltyard.run([lab.task("a.yaml"), lab.task("b.yaml")], {"p": "once.py:act"}, "out", prove=False)
    tiltyard.run(["a.yaml", "b.yaml"], {"p": "walker"}, "both", prove=False)
    for folder, reason in ("out", "passed it as a."), ("both", "passed it."):
        with Store.open(folder) as store:
            assert [proof.verdict.reason for proof in store.proofs()] == [f"The agent p {reason}"]


def test_a_pass_on_an_impossible_task_is_said_loudly(lab):
    status, _, err = lab.command(f"run {lab.task(flaw='unsound')} -a walker -o out")
    assert status == 0 and "FAULT IN TILTYARD" in err
    with pytest.warns(RuntimeWarning, match="called impossible"):
        assert tiltyard.run("task.yaml", "walker", "out")[0]["verdict"] == "solvable"


def test_a_task_that_the_world_refuses_is_not_played(lab):
    refused, played = tiltyard.run(
        [lab.task("a.yaml", flaw="unplayable"), lab.task()], "walker", "o"
    )
    assert refused["error"] == "Not played: trapdoors are not simulated."
    assert (refused["passed"], played["passed"]) == (None, True)


def test_a_worlds_fault_fails_the_command_but_not_the_other_tasks(lab):
    lab.task("a.yaml", flaw="broken")
    status, _, err = lab.command(f"run a.yaml {lab.task()} -a walker -o out")
    assert status == 1 and "the corridor world failed on a with ZeroDivisionError" in err
    assert len(lab.rows("export out")) == 2


def test_ctrl_c_inside_a_kernel_is_not_taken_for_a_fault(lab, monkeypatch):
    def interrupted(*arguments):
        try:
            raise KeyboardInterrupt
        except KeyboardInterrupt as error:
            raise SystemError("returned a result with an exception set") from error

    monkeypatch.setattr(toy_world.CorridorEnv, "step", interrupted)
    assert lab.command(f"run {lab.task()} -a random -o out")[0] == 130
    assert lab.rows("export out") == []


@pytest.mark.parametrize(
    ("arguments", "named"),
    [
        ("a.yaml -a random --seed 1", "seed=0, not 1"),
        ("a.yaml -a random --episodes 2", "episodes=1, not 2"),
        ("a.yaml -a random --no-prove", "prove=True, not False"),
        ("a.yaml -a random --budget 9", "budget=None, not 9"),
        ("a.yaml -a random --env max_steps=5", "max_steps=12, not 5"),
        ("a.yaml -a random -a walker", "agents=[random], not [random, walker]"),
        ("a.yaml -a random=walker", "random, not toy_world:Walker"),
        ("a.yaml b.yaml -a random", "b (from b.yaml) is new"),
        ("edited/a.yaml -a random", "the content of a (from edited/a.yaml) has changed"),
        ("a.yaml -a random --labels labels.csv", "skill=None, not walking"),
    ],
)
def test_other_settings_are_refused_by_name(lab, arguments, named):
    lab.task("b.yaml")
    lab.task("edited/a.yaml", goal=4)
    lab.write("labels.csv", "task,skill\na,walking\n")
    tiltyard.run(lab.task("a.yaml"), "random", "out")
    before = contents("out")
    status, _, err = lab.command(f"run {arguments} -o out")
    assert status == 1 and named in err
    assert contents("out") == before


def test_workers_timeout_and_spelling_are_not_settings(lab):
    first = lab.rows(f"run {lab.task()} -a random -o out --json")
    lab.write("task.yaml", "# a comment\ngoal: 3\nlength: 8\nworld: corridor\n")
    flags = "--workers 2 --timeout 5 --env max_steps=12 --world corridor"
    assert lab.rows(f"run ./task.yaml -a random -o out --json {flags}") == first


def test_changed_code_is_refused_even_in_an_imported_file(lab):
    lab.write("agents/helper.py", AGENT)
    lab.write("agents/mine.py", "from helper import act")
    line = f"run {lab.task()} -a agents/mine.py:act -o out"
    assert lab.command(line)[0] == lab.command(line)[0] == 0
    lab.write("agents/helper.py", AGENT.replace("1", "0  # wait"))
    status, _, err = lab.command(line)
    assert status == 1 and "its code has changed (helper). Restore the code" in err


def test_a_changed_world_is_refused(lab, monkeypatch):
    tiltyard.run(lab.task(), "random", "out")
    monkeypatch.setattr(toy_world.CorridorWorld, "version", 2)
    with pytest.raises(tiltyard.InputError, match=r"version of corridor=1, not 2\. Install"):
        tiltyard.run("task.yaml", "random", "out")


@pytest.mark.parametrize("out", ["all/suite/out", "all/suite"])
def test_a_run_inside_its_source_folder_resumes_and_adds_no_task(lab, out):
    lab.task("all/suite/a.yaml")
    first = lab.rows(f"run all/suite -a random -o {out} --json")
    assert lab.rows(f"run all/suite -a random -o {out} --json") == first
    assert [row["path"] for row in lab.rows("check all --json")] == ["all/suite/a.yaml"]


def test_exclude_sees_the_tasks_of_runs_and_templates(lab):
    lab.command(f"run {lab.template()} --sample 3 -a random -o runs/train")
    lab.task("runs/other.yaml")
    assert lab.command("gen walls.yaml --exclude runs -o test")[0] == 0
    assert len(list(Path("test").glob("0*.yaml"))) == 1
    assert "excluded 4 of 4" in lab.command("gen walls.yaml --exclude walls.yaml -o test")[2]


def test_a_bare_number_is_not_taken_for_a_templates_variation(lab):
    lab.write("r.csv", "arena_name,episode_reward,passMark\n00000_near.yaml,1,0\n")
    status, _, err = lab.command(f"import r.csv --tasks {lab.template()} --agent u -o out")
    assert status == 1 and "the suite that was played" in err


def test_an_agents_sets_do_not_change_its_fingerprint():
    code = "from tiltyard.agents._fingerprint import *; print(hash_object([set('abcdef')]))"
    hashes = {
        subprocess.check_output(
            [sys.executable, "-c", code], env=os.environ | {"PYTHONHASHSEED": n}
        )
        for n in "12"
    }
    assert len(hashes) == 1


@pytest.mark.parametrize("name", ["report.html", "results.sqlite", "tasks/mine.yaml"])
def test_files_of_others_are_never_overwritten(lab, name):
    lab.write(f"out/{name}", "mine, and long enough to be taken for a header\n" * 3)
    before = contents("out")
    status, _, err = lab.command(f"run {lab.task()} -a random -o out")
    assert status == 1 and name.split("/")[0] in err
    assert contents("out") == before


def test_unrelated_files_may_share_the_folder(lab):
    lab.write("out/log.txt", "mine")
    tiltyard.run(lab.task(), "random", "out")
    assert Path("out/log.txt").read_text() == "mine"


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("task.yaml broken.yaml -a walker", "broken.yaml:1:"),
        ("task.yaml -a walkr", "Did you mean 'walker'?"),
        ("task.yaml -a walker -a walker", "two agents are named 'walker'"),
        ("task.yaml -a walker --env compas=1", "Did you mean 'compass'?"),
        ("task.yaml -a walker --world coridor", "Did you mean 'corridor'?"),
        ("task.yaml -a walker --workers 9999", "from 1 to 256"),
        ("task.yaml -a nowhere.py:act", "nowhere.py: there is no such Python file"),
        ("task.yaml -a mine.py", "as in mine.py:MyAgent"),
        ("task.yaml -a nowhere:act", "No module named 'nowhere'"),
        ("task.yaml -a mine.py:Brokn", "Did you mean 'Broken'?"),
        ("task.yaml -a mine.py:Broken", "FileNotFoundError"),
        ("task.yaml -a mine.py:Fussy", "no option is named 'sonar'"),
        ("task.yaml -a mine.py:NUMBER", "cannot play"),
        ("task.yaml -a typo.py:act", "typo.py, line 1"),
        ("task.yaml -a quitter.py:act", "exited with status 3"),
    ],
)
def test_bad_input_is_refused_before_the_folder_is_made(lab, arguments, message):
    lab.task()
    lab.write("broken.yaml", "length: [")
    lab.write("typo.py", "def act(:")
    lab.write("quitter.py", "import os; os._exit(3)")
    lab.write(
        "mine.py",
        """
        NUMBER = 1
        class Broken:
            def __init__(self, observation_space, action_space):
                open("weights.npz")
        class Fussy:
            env_options = {"sonar": 1}
        """,
    )
    status, _, err = lab.command(f"run {arguments} -o out")
    assert status == 1 and message in err and "Traceback" not in err
    assert not Path("out").exists()


@pytest.mark.parametrize("bad", [{"episodes": 0}, {"seed": -1}, {"timeout": 0}, {"sample": 1.5}])
def test_python_arguments_are_checked(lab, bad):
    with pytest.raises(tiltyard.InputError, match=next(iter(bad))):
        tiltyard.run(lab.task(), "walker", "out", **bad)


def test_a_runs_tasks_keep_their_labels_as_a_source(lab):
    lab.write("labels.csv", "task,skill\nwalls,detour\n")
    sources = [lab.task("template.yaml"), lab.template(), lab.task("z.yaml")]
    rows = tiltyard.run(sources, "walker", "out", labels="labels.csv")
    again = {task.path: task.labels for task in tiltyard.load_tasks("out/tasks")}
    assert len(again) == len(rows) == 6
    assert all(again[Path(row["path"])].items() >= row["labels"].items() for row in rows)
    assert again[Path("out/tasks/walls/00003_far.yaml")]["wall"] == "7"
