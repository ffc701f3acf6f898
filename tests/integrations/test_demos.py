import json
import shlex
from pathlib import Path

import pytest

import tiltyard
from tiltyard.cli._main import main


def read(name="demos.jsonl"):
    return [json.loads(line) for line in Path(name).read_text("utf-8").splitlines()]


def test_the_manuals_examples_run_and_workers_change_nothing(example):
    command = shlex.split(example("Demonstrations", "sh"))[1:]
    assert main(command) == 0
    first = Path("locks.jsonl").read_bytes()
    assert main([*command, "--workers", "2"]) == 0
    assert Path("locks.jsonl").read_bytes() == first and len(read("locks.jsonl")) > 15
    exec(example("Demonstrations", "python"), names := {})
    assert names["env"].passed


def test_a_row_is_a_conversation_that_replays_and_failures_are_counted(corridors, capsys):
    assert main(["demos", corridors, "-o", "demos.jsonl"]) == 0
    said = capsys.readouterr()
    assert "Wrote 2 demonstrations" in said.out
    assert "Left out 1 task that the expert did not pass (1 out of time): far." in said.err
    assert [row["path"] for row in read()] == ["tasks/even.yaml", "tasks/odd.yaml"]
    for row in read():
        env = tiltyard.TextEnv(row["path"], seed=row["seed"])
        system, user, *turns = row["messages"]
        assert system["role"] == "system" and user == {"role": "user", "content": env.reset()}
        for asked, answered in zip(turns[::2], turns[1::2], strict=True):
            [call] = asked["tool_calls"]
            text = env.call(call["function"]["name"], json.loads(call["function"]["arguments"]))
            assert answered == {"role": "tool", "tool_call_id": call["id"], "content": text}
        assert env.passed and row["tools"] == env.tools
    assert tiltyard.demos(corridors) == read()


@pytest.mark.parametrize(("given", "split"), [(None, "train"), ("test", "test")])
def test_a_family_gives_training_tasks_unless_told_otherwise(corridor, given, split):
    choice = {"sample": 2, "difficulty": "9-10"}
    rows = tiltyard.demos("corridor:pits", split=given, env={"max_steps": 12}, **choice)
    tasks = tiltyard.load_tasks("corridor:pits", split=split, **choice)
    assert [(row["task_id"], row["path"]) for row in rows] == [(task.id, None) for task in tasks]


def test_each_task_of_a_file_replays_from_its_path_and_seed():
    tasks = [{"instruction": "One block.", "target": [[x, -1, 0, "red"]]} for x in range(3)]
    Path("three.jsonl").write_text("".join(f"{json.dumps(task)}\n" for task in tasks))
    rows = tiltyard.demos("three.jsonl")
    assert len(rows) == 3
    for row in rows:
        env = tiltyard.TextEnv(row["path"], seed=row["seed"])
        for message in row["messages"]:
            for call in message.get("tool_calls", []):
                env.call(**call["function"])
        assert env.passed and env.task.id == row["task_id"]


def test_a_templates_variation_has_no_file(corridor):
    Path("goals.yaml").write_text("world: corridor\ngoal: !ProcList [2, 3, 4, 5, 6, 7]")
    rows = tiltyard.demos("goals.yaml")
    assert [(row["path"], row["origin"]) for row in rows] == [(None, "goals.yaml")] * 6


@pytest.mark.parametrize(
    "change",
    [
        lambda lines: [b"notes\n"],
        lambda lines: [b'{"messages": []}\n'],
        lambda lines: [b"\xff\xfe[\n"],
        lambda lines: [*lines, b"[]\n"],
        lambda lines: lines[::-1],
        lambda lines: [lines[0], lines[1].replace(b"floor", b"ground")],
    ],
)
def test_a_file_that_is_not_as_we_wrote_it_is_kept(corridors, change):
    tiltyard.demos(corridors, "demos.jsonl")
    theirs = b"".join(change(Path("demos.jsonl").read_bytes().splitlines(keepends=True)))
    Path("demos.jsonl").write_bytes(theirs)
    with pytest.raises(tiltyard.InputError, match="did not write this file"):
        tiltyard.demos(corridors, "demos.jsonl")
    assert Path("demos.jsonl").read_bytes() == theirs


def test_an_interrupted_or_empty_attempt_leaves_the_old_file(corridors, corridor, monkeypatch):
    def interrupt(expert, text):
        raise KeyboardInterrupt

    rows = tiltyard.demos(corridors, "demos.jsonl")
    with pytest.raises(tiltyard.InputError, match="nothing was written"):
        tiltyard.demos("tasks/far.yaml", "demos.jsonl")
    monkeypatch.setattr(corridor.Jumper, "act", interrupt)
    assert main(["demos", corridors, "-o", "demos.jsonl"]) == 130
    assert read() == rows and {path.name for path in Path().iterdir()} == {"tasks", "demos.jsonl"}


def test_a_fault_on_one_task_costs_only_that_task(corridors, corridor, monkeypatch, capsys):
    monkeypatch.setattr(corridor.CorridorText, "rules", lambda view: "." * view.task.content["pit"])
    assert main(["demos", corridors, "-o", "demos.jsonl"]) == 1
    assert "failed on far with TypeError" in capsys.readouterr().err and len(read()) == 2


def test_bad_input_is_named(corridors, corridor, monkeypatch):
    with pytest.raises(tiltyard.InputError, match=r"Name it demos\.jsonl"):
        tiltyard.demos(corridors, "demos.csv")
    monkeypatch.setattr(corridor.CorridorText, "expert", lambda view: None)
    with pytest.raises(tiltyard.InputError, match="has no expert"):
        tiltyard.demos(corridors)
