"""Suites, packs, studies, runs and probes, and the lines that a program is sent."""

import json
import shutil
import sqlite3
from collections import defaultdict
from contextlib import closing
from pathlib import Path

import pytest
from PIL import Image

import tiltyard
from tiltyard.cli._main import main
from tiltyard.evaluation._store.store import Store


def json_lines(path):
    return [json.loads(line) for line in Path(path).read_text("utf-8").splitlines()]


def episode_key(row):
    return row["task"], row["agent"], row["episode"]


def test_a_suite_keeps_its_ids_and_labels(stored):
    stored("suite")
    tasks = tiltyard.load_tasks("suite")
    rows = json_lines("suite/manifest.jsonl")
    assert [task.id for task in tasks] == [row["id"] for row in rows]
    assert tasks[0].id == "1ca8c7f655d53188"
    for task, row in zip(tasks, rows, strict=True):
        assert task.labels["template"] == "reach"
        assert row["labels"] and row["labels"].items() <= task.labels.items()
    assert [task.id for task in tiltyard.load_tasks("inputs/reach.yaml")] == [t.id for t in tasks]


def test_a_ledger_tells_our_files_from_edited_ones(stored, command, capsys):
    stored("suite")
    shutil.copytree("suite", "edited")
    command("sample inputs/reach.yaml 1 -o suite")
    assert len(list(Path("suite").glob("0*.yaml"))) == 1
    Path("edited/00003_far.yaml").write_text("mine")
    assert main(["sample", "inputs/reach.yaml", "1", "-o", "edited"]) == 1
    assert "was edited" in capsys.readouterr().err


def test_a_pack_and_its_order_name_the_same_tasks(stored, command):
    stored("suite", "packed.yaml", "packed.order.csv")
    ids = [row["id"] for row in json_lines("suite/manifest.jsonl")]
    assert [task.id for task in tiltyard.load_tasks("packed.yaml")] == ids
    settings = {"tasks": "suite", "agent": "a", "order": "packed.order.csv", "prove": False}
    with pytest.warns(UserWarning, match="no reward"):
        rows = tiltyard.import_results("inputs/unity.csv", "new", **settings)
    rewards = [1.75, -1.0, None, 0.5]
    assert {row["task_id"]: row["reward"] for row in rows} == dict(zip(ids, rewards, strict=True))
    command("pack suite --sample 1 -o packed.yaml")  # which refuses files that are not its own


@pytest.mark.parametrize("name", ["run", "imported"])
def test_a_run_exports_what_it_stored(name, stored, command, printed, assert_kept):
    stored(name)
    old = [row | {"passed": False} if row["error"] else row for row in printed(name)]
    assert_kept(command(f"export {name}"), old)


def test_the_actions_of_every_world_replay_to_their_results(stored, command, printed):
    stored("run")
    rewards = defaultdict(list)
    for step in command("export run --steps"):
        rewards[episode_key(step)].append(step["reward"])
    for row in printed("run"):
        replayed = rewards[episode_key(row)]
        assert (len(replayed), sum(replayed)) == (row["steps"], pytest.approx(row["reward"])), row
    won = {row["world"] for row in printed("run") if row["passed"]}
    assert won == {"arena", "household", "mario", "voxel", "zelda"}


def test_a_runs_tasks_keep_their_ids(stored, printed):
    stored("run")
    ids = {row["task_id"] for row in printed("run")}
    assert {task.id for task in tiltyard.load_tasks("run/tasks")} == ids


def test_a_stopped_study_resumes_with_the_same_tasks_and_seeds(
    stored, command, printed, assert_kept, make_resumable
):
    stored("run")
    make_resumable("run", then="DELETE FROM episodes WHERE agent = 1")  # all of random's
    rows = command("run inputs/study.yaml --env mario.physics=tiles -o run --json")
    keys = "task", "task_id", "agent", "episode", "seed", "labels"
    assert_kept(rows, [{key: row[key] for key in keys} for row in printed("run")])
    assert [row["seed"] for row in rows[:2]] == [2126047743, 1985157390]


def test_a_run_is_reported_and_replayed(stored, command):
    stored("run", "imported")
    for name, words in ("run", ("mason", "hurried", "too_wide")), ("imported", ("unity",)):
        command(f"report {name}")
        page = Path(name, "report.html").read_text("utf-8")
        assert all(word in page for word in words)
    command("replay run --task narrow --agent able --size 64 -o walk.gif")
    with Image.open("walk.gif") as animation:
        assert animation.n_frames >= 8  # its steps


def test_an_older_run_is_explained_and_gains_its_endings(stored, command):
    stored("run")
    before = command("export run")
    assert {row["ending"] for row in before} == {"passed", None}
    failed = [row for row in before if row["verdict"] == "solvable" and not row["passed"]]
    rows = command("explain run --budget 2000 --json")
    assert rows and list(map(episode_key, rows)) == list(map(episode_key, failed))
    assert all(row["rescue"] and row["lost_at"] > row["winnable_until"] for row in rows)
    endings = {episode_key(row): row["ending"] for row in command("export run")}
    assert all(row["ending"] and endings[episode_key(row)] == row["ending"] for row in rows)


def test_an_unfinished_older_run_is_explained_without_a_change(stored, command):
    stored("imported")
    with closing(sqlite3.connect("imported/results.sqlite")) as store, store:
        store.execute("INSERT OR REPLACE INTO about VALUES ('planned', '99')")
    before = Path("imported/results.sqlite").read_bytes()
    rows = command("explain imported --agent unity --json")
    assert rows and all(row["rescue"] is None and row["note"] for row in rows)
    assert Path("imported/results.sqlite").read_bytes() == before


def test_a_run_keeps_its_endings_and_explanations(stored, command, printed, assert_kept):
    stored("explained", release="0.2.0")
    assert_kept(command("explain explained --json"), printed("explained"))


def test_a_run_keeps_its_transcripts_and_replies(stored, command, printed, assert_kept):
    stored("conversation", release="0.2.0")
    assert_kept(command("export conversation --transcripts"), printed("conversation"))
    with Store.open("conversation") as store:
        assert store.tokens_spent() == 330


def test_built_in_agents_go_by_their_registered_names(stored, command):
    stored("run")
    command("report run")
    page = Path("run/report.html").read_text("utf-8")
    assert "<code>heuristic</code>; options" in page and "HeuristicAgent" not in page


def test_a_stored_run_is_the_baseline_of_a_diff(stored, command):
    stored("imported")
    rows = command("diff imported imported --agent heuristic=unity --json")
    changes = {(row["kind"], row["task"]) for row in rows if "task" in row}
    assert changes == {("regression", "00001_far"), ("error", "00002_near"), ("gain", "00003_far")}


def test_a_probe_keeps_its_findings(stored, command, printed, assert_kept, make_resumable):
    stored("probe")
    rows = command("export probe")
    assert len(rows) == 80
    assert all(row["passed"] == (row["labels"]["segments.floor"] == "whole") for row in rows)
    command("report probe")
    assert "segments.floor" in Path("probe/report.html").read_text("utf-8")
    assert [row["verdict"] for row in tiltyard.check("probe/failures")] == ["solvable"] * 2
    make_resumable("probe")
    words = "probe inputs/signs.yaml --budget 100 --env physics=tiles -o probe --json --agent"
    assert_kept(command(words, "walker=cmd:sh inputs/walk.sh"), printed("probe"))


def test_an_older_probe_says_that_its_suite_lacks_the_errors(stored, command):
    stored("probe")
    with closing(sqlite3.connect("probe/results.sqlite")) as store, store:
        store.execute("UPDATE episodes SET passed = NULL, error = 'It exited.' WHERE NOT passed")
    command("report probe")
    assert "failed without an error" in Path("probe/report.html").read_text("utf-8")


def test_a_program_is_sent_the_same_lines(stored, command, assert_kept):
    stored("lines.jsonl", "program")
    old = json_lines(Path("lines.jsonl").rename("old.jsonl"))
    words = "run inputs/pits.yaml --sample 1 --env max_steps=2 --env physics=tiles -o new --agent"
    command(words, "echo=cmd:sh inputs/echo.sh")
    assert_kept(json_lines("lines.jsonl"), old)
    for name in "program", "new":
        assert [step["action"] for step in command(f"export {name} --steps")] == [2, 2]


def test_a_run_keeps_its_suites_seeds_its_errors_and_its_agents_data(
    stored, command, printed, assert_kept, make_resumable
):
    stored("suite", "run", release="0.2.0")
    rows = printed("run")
    assert_kept(command("export run"), rows)
    assert {row["seed"] for row in rows} == {task.seed for task in tiltyard.load_tasks("suite")}
    make_resumable("run")
    agents = {"steady": "cmd:sh inputs/repeat.sh", "quitter": "cmd:sh inputs/quit.sh"}
    assert_kept(tiltyard.run("suite", agents, "run"), rows)
    Path("inputs/action.txt").write_text("1\n")
    with pytest.raises(tiltyard.InputError, match=r"action\.txt"):
        tiltyard.run("suite", agents, "run")


def test_an_older_runs_errors_are_failures_and_its_keys_are_hidden(stored, command):
    stored("program")
    with closing(sqlite3.connect("program/results.sqlite")) as store, store:
        store.execute("UPDATE episodes SET passed = NULL, error = 'The agent exited.'")
        commands = "sh inputs/echo.sh", "sh inputs/echo.sh /home/a/b hunter22"
        store.execute("UPDATE about SET value = replace(value, ?, ?)", commands)
    before = Path("program/results.sqlite").read_bytes()
    assert [row["passed"] for row in command("export program")] == [False]
    command("report program")
    page = Path("program/report.html").read_text("utf-8")
    assert "echo.sh" in page and "hunter22" not in page and "/home/a" not in page
    assert Path("program/results.sqlite").read_bytes() == before


def test_household_actions_under_common_sense_replay_to_their_results(stored, command, printed):
    stored("household", release="0.2.0")
    steps, rows = command("export household --steps"), printed("household")
    for row in rows:
        rewards = [step["reward"] for step in steps if step["agent"] == row["agent"]]
        assert (len(rewards), sum(rewards)) == (row["steps"], pytest.approx(row["reward"]))
    assert [row["passed"] for row in rows] == [True, False]


def test_arena_actions_under_unitys_rules_replay_to_their_results(stored, command, printed):
    stored("arena", release="0.2.0")
    (row,), steps = printed("arena"), command("export arena --steps")
    assert row["passed"] and len(steps) == row["steps"]
    assert sum(step["reward"] for step in steps) == pytest.approx(row["reward"])
