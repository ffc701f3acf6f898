import json
from dataclasses import replace
from pathlib import Path

import gymnasium
import numpy as np
import pytest
import toy_world
from gymnasium import spaces

import tiltyard
import tiltyard.envs
from tiltyard.evaluation._audit.held import MAX_HELD, held_actions
from tiltyard.worlds import Ablation


def by_name(rows):
    return {row["task"]: row for row in rows}


@pytest.fixture
def bridges(lab, monkeypatch):
    """Give the toy world a bridge, whose place is walled up without it. Return what is proved."""
    proved, solve = [], toy_world.CorridorWorld.solve

    def ablations(world, task, seed, options):
        values = task.content.values
        walled = tiltyard.task({"world": "corridor", **values, "wall": values["bridge"]})
        hurried = Ablation("spare time", task, options | {"max_steps": 6}, False)
        return [Ablation("the bridge", walled, options), hurried]

    def counted(world, task, *rest):
        proved.append(task.content.values)
        return solve(world, task, *rest)

    parts = {
        "ablations": ablations,
        "solve": counted,
        "touched": lambda world, task, seed, options, actions: [f"{len(actions)} cells"],
        "trivial_agents": lambda world, task, options: {"blind": toy_world.Walker},
    }
    for name, part in parts.items():
        monkeypatch.setattr(toy_world.CorridorWorld, name, part, raising=False)
    return proved


def test_a_world_without_optional_parts_gets_held_actions_and_random_play(lab):
    lab.task("near.yaml", goal=1)
    lab.task("far.yaml", goal=12, length=20)
    lab.task("walled.yaml", goal=5, wall=3)
    rows = by_name(lab.rows("audit . --json"))
    assert rows["near"]["trivial"] == ["hold 1", "random"]
    assert rows["far"]["findings"] == ["Holding 1 passes."]
    assert rows["far"]["shortcuts"] == [{"agent": "hold 1", "without": None, "actions": [1] * 12}]
    assert rows["walled"]["findings"] == ["It is impossible. The goal is out of reach."]
    assert all(row["without"] == row["touched"] == [] for row in rows.values())
    assert by_name(tiltyard.audit(".")) == rows == by_name(lab.rows("audit . --json --workers 2"))


def test_a_thing_is_needed_only_if_the_task_is_impossible_without_it(lab, bridges):
    lab.task("crossed.yaml", goal=7, bridge=3)
    lab.task("unused.yaml", goal=4, bridge=6)
    rows = by_name(tiltyard.audit("."))
    assert rows["crossed"]["needs"] == ["the bridge", "spare time"]
    assert rows["crossed"]["touched"] == ["7 cells"] and "blind" in rows["crossed"]["trivial"]
    assert [each["verdict"] for each in rows["unused"]["without"]] == ["solvable"] * 2
    assert [f for f in rows["unused"]["flags"] if "without" in f] == ["without: the bridge"]
    assert [values["goal"] for values in bridges] == [7, 7, 7, 4]  # a replay saves two searches


def test_unknown_stays_unknown_and_any_pass_proves_a_task(lab, bridges):
    [row] = tiltyard.audit(lab.task(goal=7, bridge=3), budget=2)
    assert (row["verdict"], row["solution"], row["needs"]) == ("solvable", [1] * 7, [])
    assert [each["verdict"] for each in row["without"]] == ["unknown"] * 2
    [row] = tiltyard.audit(lab.task(goal=7, bridge=3, wall=5), budget=2)
    assert (row["verdict"], row["findings"], row["needs"]) == ("unknown", [], [])
    [row] = tiltyard.audit(lab.task(bridge=1, flaw="unsound"))
    assert row["verdict"] == "solvable" and "The prover called it impossible" in row["findings"][-1]


def test_an_audit_resumes_and_examines_only_what_has_changed(lab, bridges):
    lab.task("suite/a.yaml", goal=2, bridge=6)
    lab.task("suite/b.yaml", goal=3, bridge=6)
    first = lab.rows("audit suite -o out --json")
    page = Path("out/report.html").read_text()
    assert lab.rows("audit suite -o out --json") == first and len(bridges) == 2
    assert lab.command("report out")[0] == 0 and Path("out/report.html").read_text() == page
    lab.task("suite/b.yaml", goal=4, bridge=6)
    assert len(lab.rows("audit suite -o out --json")[1]["solution"]) == 4 and len(bridges) == 3
    for flag, said in ("--seed 1", "seed=0, not 1"), ("--env max_steps=5", "max_steps=12, not 5"):
        status, _, message = lab.command(f"audit suite -o out {flag}")
        assert status == 1 and said in message


def test_bad_input_is_named_and_a_fault_is_not_kept(lab, monkeypatch):
    lab.task("suite/good.yaml")
    lab.task("suite/broken.yaml", flaw="broken")
    lab.write("suite/typo.yaml", "world: corridor\nlength: 3")
    rows = lab.rows("audit suite -o out --json", expected=1)
    assert [set(row) == {"path", "error"} for row in rows] == [True, False, True]
    assert "the prover tripped" in Path("out/report.html").read_text()
    unknown = tiltyard.Verdict(kind="unknown", reason="Mended.")
    monkeypatch.setattr(toy_world.CorridorWorld, "solve", lambda *_: unknown)
    assert "error" not in lab.rows("audit suite -o out --json", expected=1)[0]
    lab.write("mine/report.html", "my own")
    for line, said in {
        "audit absent.yaml -o new": "absent.yaml",
        "audit suite -o new --by colour": "no task has the label 'colour'",
        "audit suite -o new --env max_step=3": "Did you mean 'max_steps'?",
        "audit suite -o mine": "did not write this",
    }.items():
        status, _, message = lab.command(line)
        assert status == 1 and said in message and not Path("new").exists()


def test_the_summary_lists_a_few_findings_and_counts_many_by_folder(lab):
    for goal in range(1, 13):
        lab.task(f"suite/{'near' if goal < 5 else 'far'}/{goal}.yaml", goal=goal, length=20)
    lines = [line.split() for line in lab.command("audit suite")[1].splitlines()]
    assert ["near", "4", "4", "4"] in lines and ["far", "8", "8", "8"] in lines
    out = lab.command("audit suite/far/12.yaml")[1]
    assert "12: Holding 1 passes.\n" in out and "Findings on 1 of 1 task (1 solvable)." in out


def test_copies_with_other_random_parts_are_no_duplicates(lab):
    [task] = tiltyard.load_tasks(lab.task(goal="random"))
    tasks = [replace(task, name=f"{n}", seed=seed) for n, seed in enumerate((0, 1, 0))]
    assert [row["duplicate_of"] for row in tiltyard.audit(tasks)] == [None, None, "0"]


AGENT = "- !Item {name: Agent, positions: [!Vector3 {x: 20, y: 0, z: 10}], rotations: [0]}"
ONE = "sizes: [!Vector3 {x: 1, y: 1, z: 1}], rotations: [0]"


def arena(name, *items, extra=""):
    listed = "".join(
        f"\n    - !Item {{name: {kind}, positions: [!Vector3 {{x: {x}, y: 0, z: {z}}}], {ONE}}}"
        for kind, x, z in items
    )
    head = f"!ArenaConfig\narenas:\n  0: !Arena\n    timeLimit: 100{extra}\n    items:\n    {AGENT}"
    return tiltyard.task(head + listed, name=name)


def test_arena_shortcuts_replay_and_duplicates_are_found_in_any_spelling():
    good, bad = ("GoodGoal", 20, 20), ("BadGoal", 5, 5)
    tasks = [
        arena("ahead", good, bad),
        arena("commented", good, bad, extra=".0  # the same"),
        arena("reordered", bad, good),
        arena("dark", good, bad, extra="\n    blackouts: [5, 50]"),
        arena("moved", good, ("BadGoal", 5, 6)),
    ]
    rows = tiltyard.audit(tasks)
    assert [row["duplicate_of"] for row in rows] == [None, "ahead", "ahead", None, None]
    assert rows[2]["findings"][-1].endswith("ahead, with its parts in another order.")
    assert set(rows[0]["shortcuts"][0]["actions"]) == {3}
    env = gymnasium.make("tiltyard/Arena-v0", task=tasks[0])
    for shortcut in rows[0]["shortcuts"]:
        env.reset(seed=rows[0]["seed"])
        assert [env.step(action) for action in shortcut["actions"]][-1][4]["passed"]


class Spaces:
    idle_action = None

    def __init__(self, space, legal=None):
        self.action_space, self.legal = space, legal

    def action_masks(self):
        return np.isin(np.arange(self.action_space.n), self.legal)[None]

    def describe_action(self, slot, action):
        return str(action)


def test_each_part_of_an_action_is_held_alone():
    parts = {"turn": spaces.Box(-2, np.inf, (1,)), "tool": spaces.Discrete(3)}
    assert held_actions(Spaces(spaces.Dict(parts))) == {
        "hold zero": {"tool": 0, "turn": [0.0]},
        "hold tool=1": {"tool": 1, "turn": [0.0]},
        "hold tool=2": {"tool": 2, "turn": [0.0]},
        "hold turn[0]=-2": {"tool": 0, "turn": [-2.0]},
    }
    space = spaces.Tuple([spaces.MultiBinary(2), spaces.MultiDiscrete([2], start=[4])])
    held = held_actions(Spaces(space))
    assert json.dumps(list(held.values())) == json.dumps(
        [[[0, 0], [4]], [[1, 0], [4]], [[0, 1], [4]], [[0, 0], [5]]]
    )
    assert held_actions(Spaces(spaces.Text(5))) == {}


def test_of_many_actions_the_legal_ones_are_held():
    assert list(held_actions(Spaces(spaces.Discrete(3, start=-1))).values()) == [-1, 0, 1]
    assert held_actions(Spaces(spaces.Discrete(900), [7, 800])) == {"hold 7": 7, "hold 800": 800}
    assert len(held_actions(Spaces(spaces.Discrete(900), range(900)))) == MAX_HELD


def test_the_tool_task_whose_block_is_needless_is_flagged(real_configs):
    names = "10-22-01", "01-01-01"
    tool, food = tiltyard.audit(
        [tiltyard.task(real_configs[f"competition/{name}"]["yaml"], name=name) for name in names],
        budget=100_000,
    )
    assert tool["flags"] == ["without: pushable blocks", "without: pushing"]
    assert tool["needs"] == ["ramps"] and "a pushable block" not in tool["touched"]
    assert "hold forward" in food["trivial"]
