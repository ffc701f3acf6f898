"""Embodied Agent Interface: its verdicts, its summary, and its checkout as a source."""

import json
import re
import shutil
from pathlib import Path

import gymnasium
import pytest
from eai_checkout import GOALS, GRAPHS, PACKAGE, PROGRAMS, shared_tasks, write, write_checkout
from hypothesis import given, settings
from hypothesis import strategies as st

import tiltyard
import tiltyard.envs
from tiltyard.cli._main import main
from tiltyard.evaluation._filters import held_ids
from tiltyard.virtualhome._plans.eai import _scan

NODES = {
    "home_office": (1, "", ""),
    "character": (65, "", ""),
    "cabinet": (20, "CAN_OPEN CONTAINERS", "CLOSED"),
    "television": (21, "LOOKABLE HAS_SWITCH", "OFF"),
    "plate": (30, "GRABBABLE", ""),
    "shirt": (31, "GRABBABLE CLOTHES", ""),
    "apple": (32, "EATABLE CUTTABLE GRABBABLE", ""),
    "bed": (40, "SITTABLE LIEABLE", ""),
    "hair": (50, "BODY_PART", ""),
    "wall": (60, "", ""),  # the only node that no gold program changes
}
GOLD = "Tidy up\nA description.\n\n\n[WALK] <plate> (1.30)\n[GRAB] <plate> (1.30)\n"
OPEN = {"id": 20, "class_name": "cabinet", "state": "OPEN"}
HELD, NEAR = ({"from_id": 65, "relation_type": r, "to_id": 30} for r in ("HOLDS_RH", "CLOSE"))
TASKS = {
    "1_1": {"goal": [OPEN, HELD, OPEN | {"class_name": "cupboard"}, HELD], "actions": []},
    "2_1": {"goal": [], "actions": ["GRAB", "WASH|RINSE"]},
    "3_1": {"goal": [HELD, NEAR], "actions": []},
    "4_1": {"goal": [], "actions": []},
    "5_1": {"goal": [], "actions": ["LOOKAT|TOUCH", "GRAB"]},
}


def graph(*more_edges):
    nodes = [
        {
            "id": node,
            "class_name": name,
            "category": "Rooms" if node == 1 else None,
            "properties": properties.split(),
            "states": states.split(),
        }
        for name, (node, properties, states) in NODES.items()
    ]
    edges = [*((node["id"], "INSIDE", 1) for node in nodes[1:]), (21, "INSIDE", 20), *more_edges]
    keys = ("from_id", "relation_type", "to_id")
    return {"nodes": nodes, "edges": [dict(zip(keys, edge, strict=True)) for edge in edges]}


def output(plan):
    """Write `WALK plate, STANDUP` as a model does."""
    steps = []
    for verb, *names in map(str.split, plan.split(",")):
        words = ", ".join(f'"{name}", "{NODES[name][0]}"' for name in names)
        steps.append(f'"{verb}": [{words or " "}]')
    return f"{{{', '.join(steps)}}}"


def save(*plans, name="m_outputs.json"):
    write(Path(name), [{"identifier": task, "llm_output": text} for task, text in plans])
    return name


def score(text, task="1_1"):
    return tiltyard.score_plans(save((task, text)), eai="eai")[0]


@pytest.fixture
def checkout(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("COLUMNS", "120")
    last = graph(*((65, "CLOSE", node) for node, _, _ in NODES.values() if node != 60))
    write_checkout(Path("eai"), [(name, GOLD, goal, graph(), last) for name, goal in TASKS.items()])
    others = {
        "README.md": "# EAI",
        "environment.yml": "name: eai",
        "requirements.txt": "numpy",
        "src/behavior_eval/data/demo.json": "[1, 2]",
        f"build/lib/virtualhome_eval/resources/virtualhome/{GOALS.name}": "an older copy",
        f"{GRAPHS}/file9_9.json": "a program that is no task",
        f"{GRAPHS}/../../TrimmedTestScene0_graph/{GRAPHS.name}/file1_1.json": "another scene",
        f"{GRAPHS}/../results_a_march-1/file1_1.json": "another group",
        f"{PACKAGE}/dataset/a/withoutconds/{GRAPHS.name}/file1_1.txt": "[Walk] <wall> (1)",
        "output/file1_1.json": "{}",
    }
    for name, text in others.items():
        write(Path("eai", name), text)
    return Path("eai")


def test_all_recorded_verdicts_agree(reference, tmp_path, capsys):
    recorded = reference.rows("eai_verdicts")
    plans = save(*((r["identifier"], r["llm_output"]) for r in recorded), name=tmp_path / "m.json")
    folder = write_checkout(tmp_path / "eai", shared_tasks(reference))
    assert main(["household", "score", str(plans), "--eai", str(folder), "--json"]) == 0
    shutil.rmtree(folder)  # 150 MB
    rows = list(map(json.loads, capsys.readouterr().out.splitlines()))
    assert sum(row["eai"] is not None for row in rows) == 867
    for row, wanted in zip(rows, recorded, strict=True):
        found = (row["eai"] or {}) | row["eai_details"]
        assert found == {key: wanted[key] for key in found}, wanted
    # One gold program grabs a glass twice, which v2 refuses.
    gold = [row for row, r in zip(rows, recorded, strict=True) if r["kind"] == "gold"]
    assert [row["reason"] for row in gold if not row["goal_met"]] == ["already_grabbed"]


PARSING, UNKNOWN, ARITY = "parsing error", "hallucination error", "parameter error"
ORDER, MISSING, AFFORDANCE = "wrong_temporal_order", "missing_step", "affordance_error"


@pytest.mark.usefixtures("checkout")
def test_outputs_are_read_as_eai_reads_them():
    cases = {
        "": PARSING,
        '{"STANDUP": []}': PARSING,
        '{"STANDUP": [\n]}': PARSING,
        '{"STANDUP": [\r\n]}': None,
        '{WALK: ["plate", "30"]}': PARSING,
        '{"WALK": ["plate"]}': PARSING,
        '{"FLY": ["plate", "30"], "WALK": ["plate", "30",]}': PARSING,
        '{"WALK": [["plate", "30"]]}': PARSING,
        f'{{"WALK": {"[" * 9999}]}}': PARSING,
        "So: 'WA\nLK'\t :['plate', 30] and 'FLY': ['pla": None,
        '{"PUTBACK": ["plate", "bed"]}': UNKNOWN,
        '{"WALK": ["plate", "030"]}': UNKNOWN,
        '{"WALK": ["plate", 30.0]}': UNKNOWN,
        '{"WALK": [null, {}]}': UNKNOWN,
        output("WALK, WALK wall"): UNKNOWN,
        output("PUT plate bed"): UNKNOWN,
        output("RELEASE plate"): UNKNOWN,
        output("walk plate, PLUGIN television"): UNKNOWN,
        output("GRAB plate, WALK plate bed"): ARITY,
        output("LOOKAT_LONG"): ARITY,
    }
    rows = tiltyard.score_plans(save(*(("1_1", text) for text in cases)), eai="eai")
    assert {text: row["eai"]["error"] for text, row in zip(cases, rows, strict=True)} == cases


@settings(deadline=None, derandomize=True)
@given(st.lists(st.sampled_from(['"A"', '"A":', ":", " ", "[", "]", '"', "1", ",", "[1]", "\t"])))
def test_the_scan_finds_what_the_plain_pattern_does(parts):
    text = "".join(parts)
    try:
        found = re.findall(r'"(\w+)"\s*:\s*(\[[^\]]+\])', re.sub(r"\s+", " ", text))
        wanted = [(verb, tuple(map(str, json.loads(words)))) for verb, words in found]
    except ValueError:
        with pytest.raises(ValueError, match="char"):
            list(_scan(text))
    else:
        assert list(_scan(text)) == wanted


@pytest.mark.usefixtures("checkout")
def test_failing_steps_are_skipped_or_sorted_as_eai_does():
    look = "TURNTO television, WATCH television"
    cases = {
        "STANDUP, WALK bed, LIE bed, LIE bed, SIT bed, SIT bed": (None, [1, 4, 6]),
        "WALK plate, GRAB plate, GRAB plate, WALK cabinet, CLOSE cabinet": (None, [3, 5]),
        "WALK plate, GRAB plate, PUTON plate": (AFFORDANCE, []),
        "WALK plate, GRAB plate, WALK cabinet, PUTIN plate cabinet": (AFFORDANCE, []),
        "STANDUP, GRAB plate": (MISSING, [1]),
        "WALK plate, WALK bed, GRAB plate": (ORDER, []),
        "WALK plate, GRAB plate, PUTBACK plate bed": (MISSING, []),
        "WALK bed, WALK plate, GRAB plate, PUTBACK plate bed": (ORDER, []),
        "WALK shirt, GRAB shirt, PUTON shirt, PUTOBJBACK shirt, PUTOFF shirt": (None, []),
        "WALK shirt, GRAB shirt, PUTON shirt, PUTOFF shirt, PUTOFF shirt": (ORDER, []),
        "WALK shirt, GRAB shirt, DROP shirt, DROP shirt": (ORDER, []),
        "PUTOFF shirt": (MISSING, []),
        "WALK plate, WIPE plate": (MISSING, []),
        "WALK apple, CUT apple": (MISSING, []),
        "WALK bed, SIT bed, FIND plate": (ORDER, []),
        "FIND hair": (MISSING, []),
        look: (MISSING, []),
        f"WALK cabinet, OPEN cabinet, {look}": (None, []),
        f"WALK cabinet, OPEN cabinet, CLOSE cabinet, {look}": (MISSING, []),
        "GRAB plate, LOOKAT_SHORT plate": (MISSING, []),
    }
    rows = tiltyard.score_plans(save(*(("1_1", output(plan)) for plan in cases)), eai="eai")
    found = [(row["eai"]["error"], row["eai_details"]["skipped"]) for row in rows]
    assert dict(zip(cases, found, strict=True)) == cases


@pytest.mark.usefixtures("checkout")
@pytest.mark.parametrize(
    ("task", "plan", "ours", "theirs", "met"),
    [
        ("1_1", "WALK cabinet, OPEN cabinet, FIND plate, GRAB plate", True, True, [1, 1, 0]),
        (
            "1_1",
            "WALK cabinet, OPEN cabinet, FIND plate, GRAB plate, SLEEP",
            False,
            True,
            [1, 1, 0],
        ),
        ("2_1", "WALK plate, GRAB plate, RINSE plate", True, True, [0, 0, 2]),
        ("2_1", "WALK plate, WASH plate, GRAB plate", False, False, [0, 0, 1]),
        ("4_1", "TURNTO plate, LOOKAT plate", True, True, [0, 0, 0]),  # v1 would need a Find
        ("4_1", "WALK plate, GRAB plate", True, False, [0, 0, 0]),  # the gold program
        ("4_1", "WALK wall", True, False, [0, 0, 0]),
        ("5_1", "TURNTO bed, LOOKAT_MEDIUM bed, WALK plate, GRAB plate", True, True, [0, 0, 2]),
        (
            "5_1",
            "WALK plate, TOUCH plate, GRAB plate, TURNTO bed, LOOKAT bed",
            True,
            False,
            [0, 0, 1],
        ),
    ],
)
def test_goals_are_judged_both_ways(task, plan, ours, theirs, met):
    row = score(output(plan), task)
    assert (row["goal_met"], row["eai"]["goal_met"]) == (ours, theirs)
    assert row["eai_details"]["goals_met"] == met


def test_where_eai_gives_no_verdict_ours_stands(checkout, caplog):
    (checkout / PROGRAMS / "file2_1.txt").unlink()
    write(checkout / GRAPHS / "file5_1.json", {"init_graph": graph()})
    cases = [
        ("3_1", output("WALK plate"), "task_dropped", True),
        ("1_1", output("walk plate"), "crash", True),
        ("1_1", output("TURNTO bed, LOOKAT_LONG bed"), "crash", True),
        ("1_1", output("PUTOBJBACK plate"), "crash", False),
        ("1_1", None, "no_output", False),
        ("2_1", output("WALK plate"), "no_task", True),
        ("5_1", output("WALK plate"), "no_task", True),
        ("7_7", output("WALK plate"), "no_task", False),
    ]
    rows = tiltyard.score_plans(save(*(case[:2] for case in cases)), eai="eai")
    assert all(row["eai"] is None for row in rows)
    assert [(r["eai_details"]["status"], r["executable"]) for r in rows] == [c[2:] for c in cases]
    assert "file5_1.json: there is no final_graph" in caplog.text


@pytest.mark.usefixtures("checkout")
def test_each_file_gets_eais_summary_also_when_resumed(capsys):
    save(
        ("1_1", output("STANDUP, STANDUP, STANDUP, STANDUP, WALK cabinet, OPEN cabinet")),
        ("1_1", '{"WALK": [plate]}'),
        ("2_1", output("WALK plate, GRAB plate, WASH plate, SLEEP")),
        ("3_1", output("WALK plate")),
    )
    save(("4_1", output("WALK plate")), name="n_outputs.json")
    line = "household score m_outputs.json n_outputs.json --eai eai -o run"
    for _ in range(2):
        assert main(line.split()) == 0
        ours, first, second = capsys.readouterr().out.split("EAI on ")
        assert "Whole goal met" in ours and "leave out 1 plan for tasks" in first
        assert dict(re.findall(r"(?m)^ (\w+) +([\d.]+) ", first)) == {
            "task_success_rate": "33.3333",
            "state_goal": "50.0",
            "relation_goal": "0.0",
            "action_goal": "100.0",
            "total_goal": "50.0",
            "execution_success_rate": "33.3",
            "parsing": "66.6667",
            "hallucination": "0.0",
            "predicate_argument_number": "0.0",
            "wrong_order": "0.0",
            "missing_step": "33.3333",
            "affordance_error": "0.0",
            "additional_step": "133.3333",
        }
        assert re.search(r"task_success_rate +100.0 .*\n state_goal +- ", second)
    assert Path("run/report.html").read_text("utf-8").count("additional_step") == 2


def test_a_checkout_is_a_source_of_its_tasks_alone(checkout, caplog):
    rows = tiltyard.check(checkout)
    assert [(row["task"], row["verdict"]) for row in rows] == [(name, "solvable") for name in TASKS]
    assert rows[0]["labels"]["activity"] == "Tidy up" and "v2" in rows[0]["reason"]
    assert caplog.messages == ["EAI gives task 4_1 no goal, so any episode passes it."]
    episodes = tiltyard.run(checkout, "random", "eai/run", episodes=1)
    assert sorted(row["task"] for row in episodes) == list(TASKS)
    ids = [row["task_id"] for row in rows]
    assert [task.id for task in tiltyard.load_tasks("eai/run/tasks")] == ids
    for source in "eai", "eai/src", checkout / PACKAGE, checkout / GOALS, ["eai", "eai"]:
        assert [task.id for task in tiltyard.load_tasks(source)] == ids
    assert [task.id for task in tiltyard.load_tasks(rows[1]["path"])] == ids[1:2]
    assert held_ids([checkout / PACKAGE], None, 0) == set(ids)  # as for --exclude
    write(Path("own.yaml"), "scene: apartment1\ngoal: [fridge OPEN]")
    assert [task.name for task in tiltyard.load_tasks(".")] == ["own", *TASKS]
    with gymnasium.make("tiltyard/Household-v0", task="eai") as env:
        assert env.reset(seed=0)[1]["labels"]["activity"] == "Tidy up"


def test_a_damaged_checkout_is_reported_by_task(checkout):
    for name in "1_1", "2_1":
        (checkout / GRAPHS / f"file{name}.json").unlink()
    (checkout / "output/file1_1.json").unlink()
    write(checkout / GRAPHS / "file3_1.json", '{"init_graph": ')
    errors = [row.get("error", "") for row in tiltyard.check(checkout)]
    assert "no file1_1.json" in errors[0] and "no file2_1.json" in errors[1]
    assert "file3_1.json:1: this is not valid JSON" in errors[2] and errors[3:] == ["", ""]
    write(checkout / GOALS, {"scene_1": []})
    with pytest.raises(tiltyard.InputError, match="the goals must lie under"):
        tiltyard.load_tasks(checkout)


@pytest.mark.parametrize(
    ("goal", "verbs", "passed"),
    [
        (["Grab", "then Wash"], "Wash Grab Wash", [False, False, True]),
        (["Grab", "Wash"], "Wash Grab", [False, True]),
        (["Wash", "Then Wash plate", ["then", "Grab"]], "Wash Grab Wash Drop", [False] * 4),
        (["Wash", "then Wash"], "Wash Wash", [False, True]),
    ],
)
def test_actions_in_order_pass_alike_in_episodes_and_scores(goal, verbs, passed, tmp_path):
    content = {"scene": graph((65, "CLOSE", 30)), "dialect": "v2", "goal": goal}
    task, steps = tiltyard.task(content), [f"[{verb}] <plate> (30)" for verb in verbs.split()]
    with gymnasium.make("tiltyard/Household-v0", task=task, actions="text") as env:
        env.reset(seed=0)
        assert [env.step(step)[2] for step in steps] == passed
    write(tmp_path / "task.json", content)
    write(tmp_path / "plans.json", [{"task": "task.json", "program": steps}])
    assert tiltyard.score_plans(tmp_path / "plans.json")[0]["goal_met"] == passed[-1]
    assert tiltyard.check(task)[0]["verdict"] == "solvable"


@pytest.mark.parametrize(
    "goal", [["then Grab"], ["cabinet OPEN", "then Grab"], ["Grab", "then 20 OPEN"]]
)
def test_only_an_action_can_follow_an_action(goal):
    with pytest.raises(tiltyard.InputError, match="Leave out `then`"):
        tiltyard.task({"scene": graph(), "goal": goal})
