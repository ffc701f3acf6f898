import json
from pathlib import Path

import pytest

import tiltyard
from tiltyard import load_tasks
from tiltyard.core._registry import load_world


def test_a_row_has_the_documented_fields(lab):
    [row] = lab.rows(f"check {lab.task()} --json")
    assert row.items() >= {
        "path": "task.yaml",
        "task": "task",
        "world": "corridor",
        "verdict": "solvable",
        "steps": 3,
        "solution": [1, 1, 1],
        "reason": "Walk right.",
        "spare": {"steps": 9},
    }.items()  # fmt: skip
    assert row["warnings"] == []


@pytest.mark.parametrize("seed", [0, 1, 5])
def test_the_solution_replays_after_a_reset_with_the_same_seed(lab, seed):
    path = lab.task(goal="random", length=12)
    [row] = lab.rows(f"check {path} --json --seed {seed}")
    world = load_world("corridor")
    env = world.make_env(load_tasks(path)[0], world.read_options({}))
    env.reset(seed=seed)
    assert [env.step(action) for action in row["solution"]][-1][-1]["passed"]


def test_options_and_budget_reach_the_prover(lab):
    path = lab.task()
    assert lab.rows(f"check {path} --json --env max_steps=2")[0]["verdict"] == "impossible"
    [row] = lab.rows(f"check {path} --json --budget 1")
    assert (row["verdict"], row["steps"], row["solution"]) == ("unknown", None, None)


def test_people_get_verdicts_warnings_and_a_count(lab):
    status, out, _ = lab.command(f"check {lab.task('a.yaml')} {lab.task('b.yaml', goal=9)}")
    assert status == 0
    assert out.splitlines() == [
        "a.yaml: solvable in 3 steps, with 9 steps to spare.",
        "b.yaml: impossible. The goal is out of reach.",
        "  warning: b.yaml:3: the goal is past the end.",
        "2 tasks: 1 solvable, 1 impossible, 0 unknown; 1 warning.",
    ]


def test_require_solvable_sets_the_status(lab):
    assert lab.command(f"check {lab.task()} --require solvable")[0] == 0
    assert lab.command(f"check {lab.task(wall=1)} --require solvable")[0] == 1
    assert lab.command(f"check {lab.task()} --require solvable --budget 1")[0] == 1


def test_bad_files_get_rows_and_the_others_still_run(lab):
    lab.write("suite/a.yaml", "length: [")
    lab.task("suite/b.yaml", flaw="broken")
    lab.task("suite/c.yaml")
    Path("empty").mkdir()
    status, out, err = lab.command("check missing.yaml empty suite --json")
    rows = [json.loads(line) for line in out.splitlines()]
    assert status == 1
    assert [(row["path"], "error" in row) for row in rows] == [
        ("missing.yaml", True),
        ("empty", True),
        ("suite/a.yaml", True),
        ("suite/b.yaml", True),
        ("suite/c.yaml", False),
    ]
    assert "suite/a.yaml:1:" in err
    assert "ZeroDivisionError: the prover tripped" in err


def test_a_misspelt_option_is_refused_once(lab):
    status, out, err = lab.command(f"check {lab.template()} --env max_step=3")
    assert (status, out) == (1, "")
    assert err.count("Did you mean 'max_steps'?") == 1


def test_a_template_is_expanded_or_sampled(lab):
    rows = tiltyard.check(lab.template())
    assert [row["verdict"] for row in rows] == ["solvable", "solvable", "impossible", "solvable"]
    assert len(lab.rows("check walls.yaml --sample 2 --json")) == 2


def test_workers_keep_the_order(lab):
    paths = [lab.task(f"{goal}.yaml", goal=goal) for goal in range(1, 40)] + ["missing.yaml"]
    assert tiltyard.check(paths, workers=2) == tiltyard.check(paths)


def test_loaded_tasks_have_the_rows_names_and_replay_their_solutions(lab):
    lab.task("suite/x/a.yaml", goal="random")
    lab.task("suite/y/a.yaml", goal=2)
    given = {"sources": ["suite", lab.template()], "sample": 3, "seed": 5}
    rows, tasks = tiltyard.check(**given), tiltyard.load_tasks(**given)
    assert [(r["task"], r["task_id"], r["labels"]) for r in rows] == [
        (task.name, task.id, task.labels) for task in tasks
    ]
    assert [task.name for task in tasks[:2]] == ["x/a", "y/a"]
    world = load_world("corridor")
    env = world.make_env(tasks[0], world.read_options({}))
    for row, task in zip(rows, tasks, strict=True):
        env.reset(seed=row["seed"], options={"task": task})
        ends = [env.step(action)[-1].get("passed") for action in row["solution"] or ()]
        assert any(ends) == (row["verdict"] == "solvable")


def test_loading_raises_for_every_bad_file(lab):
    with pytest.raises(tiltyard.InputError, match=r"(?s)missing\.yaml.*bad\.yaml:1"):
        tiltyard.load_tasks(["missing.yaml", lab.task(), lab.write("bad.yaml", "length: [")])
