import json
import re
import statistics
from pathlib import Path

import pytest

from tiltyard.cli._main import main
from tiltyard.virtualhome._commands.content import TOPICS
from tiltyard.virtualhome._preconditions import facts_from_json
from tiltyard.worlds.household._generator import generate_apartment
from tiltyard.worlds.household._listings import LISTINGS
from tiltyard.worlds.household._shipped import APARTMENTS, load_scene

ROOT = Path(__file__).parents[2]


@pytest.fixture
def rows(capsys):
    def run(*arguments):
        capsys.readouterr()
        assert main([*map(str, arguments), "--json"]) == 0
        return list(map(json.loads, capsys.readouterr().out.splitlines()))

    return run


@pytest.mark.parametrize("topic", sorted({*TOPICS, *LISTINGS}))
def test_a_topic_lists_the_same_names_in_text_and_json(topic, rows, capsys):
    names = [next(iter(row.values())) for row in rows("household", "list", topic)]
    assert main(["household", "list", topic.upper()]) == 0
    assert re.findall(r"^\S+$", capsys.readouterr().out, re.MULTILINE) == names != []


def test_objects_are_listed_from_either_catalogue(rows, reference):
    def mug(*flags):
        return next(r for r in rows("household", "list", "objects", *flags) if r["class"] == "mug")

    ours, theirs = mug(), mug("--resources", reference.folder / "resources")
    assert ours["scene_name"] == theirs["scene_name"] == "cup"
    assert {"destination": "cupboard", "relation": "INSIDE", "room": None} in ours["places"]
    assert theirs["equivalents"] == ["waterglass", "wineglass"] != ours["equivalents"]


def test_actions_are_listed_in_the_dialect(rows):
    def walk(dialect):
        listed = rows("household", "list", "actions", "--dialect", dialect)
        assert len(listed) == 42
        return " ".join(next(row for row in listed if row["action"] == "Walk")["conditions"])

    assert "door_closed" in walk("v1") and "door_closed" not in walk("v2")


def test_each_listed_precondition_is_one_that_datasets_read(rows):
    for row in rows("household", "list", "preconditions"):
        things = [["cup", "1"]] * len(row["arguments"])
        (fact,) = facts_from_json([{row["precondition"]: things if things[1:] else things[0]}])
        assert fact.kind == row["precondition"]


def test_an_apartment_is_written_or_printed(tmp_path, capsys):
    assert main(["household", "apartment", "apartment3"]) == 0
    assert json.loads(capsys.readouterr().out) == load_scene("apartment3").to_json()
    assert main(["household", "apartment", "--seed", "42", "-o", str(tmp_path / "a.json")]) == 0
    assert load_scene(tmp_path / "a.json").to_json() == generate_apartment(42).to_json()
    assert main(["household", "apartment", "-o", str(tmp_path)]) == 1
    assert "this is a folder" in capsys.readouterr().err


def test_copying_the_tasks_never_replaces_an_edited_one(tmp_path, rows, capsys):
    first, second, *_ = (Path(row["path"]) for row in rows("household", "tasks", "-o", tmp_path))
    assert main(["household", "tasks", "-o", str(tmp_path)]) == 0
    first.unlink()
    second.write_text("mine")
    assert main(["household", "tasks", "-o", str(tmp_path)]) == 1
    assert f"{second}: this differs" in capsys.readouterr().err
    assert second.read_text() == "mine" and not first.exists()


def test_the_shipped_tasks_are_proved_under_strict_and_take_planning(tmp_path, rows):
    listed = rows("household", "tasks", "-o", tmp_path)
    assert {row["scene"] for row in listed} == set(APARTMENTS)
    assert not any("dialect" in Path(row["path"]).read_text() for row in listed)
    checked = rows("check", tmp_path)
    assert len({row["task"] for row in checked}) == len(listed) >= 30
    assert [row for row in checked if row["verdict"] != "solvable" or row["warnings"]] == []
    steps = [row["steps"] for row in checked]
    assert min(steps) >= 4 and statistics.median(steps) >= 8


def test_the_page_runs_as_written(tmp_path, monkeypatch, rows):
    monkeypatch.chdir(tmp_path)
    page = (ROOT / "docs/household-content.md").read_text("utf-8")
    blocks = dict(re.findall(r"```(\w+)\n(.*?)```", page, re.DOTALL))
    for command in blocks["sh"].splitlines():
        assert main(command.split()[1:]) == 0, command
    assert Path("tasks/cooking/toast.yaml").read_text() == blocks["yaml"]
    assert f"{len(rows('household', 'tasks'))} goal tasks" in page


def test_each_obstacle_of_the_demo_costs_steps_and_one_goal_is_impossible(tmp_path, rows):
    assert main(["gen", str(ROOT / "src/tiltyard/demo/toast.yaml"), "-o", str(tmp_path)]) == 0
    checked = {Path(row["path"]).stem.partition("_")[2]: row for row in rows("check", tmp_path)}
    assert len(checked) == 24
    for name, row in checked.items():
        assert row["verdict"] == ("impossible" if name.endswith("by_the_bed") else "solvable")
    plain = "door_open_bread_out_plugged_toast"
    for easy, hard in ("_open", "_closed"), ("_out", "_shut_in"), ("_plugged", "_unplugged"):
        assert checked[plain.replace(easy, hard)]["steps"] > checked[plain]["steps"]
