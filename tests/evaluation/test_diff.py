import sqlite3
from contextlib import closing

import pytest

import tiltyard

pytestmark = pytest.mark.usefixtures("unsupervised_walker")


def play(lab, folder, reach, goals=range(1, 9), agents="walker", **settings):
    """The walker passes the goals within its reach."""
    tasks = [lab.task(f"g{goal}.yaml", length=12, goal=goal) for goal in goals]
    tiltyard.run(tasks, agents, folder, env={"max_steps": reach}, **settings)


def of_kind(rows, kind):
    return [row for row in rows if row["kind"] == kind]


def notes(rows):
    return " ".join(row["note"] for row in of_kind(rows, "note"))


def test_a_significant_drop_fails_only_on_request(lab):
    play(lab, "a", 8)
    play(lab, "b", 1)
    rows = lab.rows("diff a b --json")
    assert rows == tiltyard.diff("a", "b")
    assert [row["task"] for row in of_kind(rows, "regression")] == [f"g{n}" for n in range(2, 9)]
    [agent] = of_kind(rows, "agent")
    assert (agent["difference"], agent["p_value"], agent["significant"]) == (-7 / 8, 2 / 2**7, True)
    assert agent["low"] <= agent["difference"] < agent["high"] < 0
    assert "max_steps 8 to 1" in notes(rows)
    status, out, err = lab.command("diff a b --fail-on-regression")
    assert status == 1 and "g2: passed 1 of 1, now 0" in out and "significantly less" in err
    status, out, _ = lab.command("diff b a --fail-on-any-regression")
    assert status == 0 and "Gains of walker: 7 tasks" in out


def test_many_episodes_of_one_task_are_one_piece_of_evidence(lab):
    play(lab, "a", 8, episodes=10)
    play(lab, "b", 7, episodes=10)
    assert of_kind(tiltyard.diff("a", "b"), "agent")[0]["p_value"] == 1
    assert lab.command("diff a b --fail-on-regression")[0] == 0
    assert lab.command("diff a b --fail-on-any-regression")[0] == 1


def test_several_agents_are_corrected_for_and_can_be_chosen(lab):
    play(lab, "a", 8, agents={"x": "walker", "y=1": "walker", "old": "walker"})
    play(lab, "b", 2, agents={"x": "walker", "y=1": "walker", "new": "walker"})
    rows = tiltyard.diff("a", "b")
    assert [(r["p_adjusted"], r["significant"]) for r in of_kind(rows, "agent")] == [
        (4 / 2**6, False)
    ] * 2
    assert "not compared: old" in notes(rows) and "not compared: new" in notes(rows)
    for chosen in ("old=new", "y=1", "y=1=x"):
        assert of_kind(tiltyard.diff("a", "b", agents=chosen), "agent")[0]["significant"]
    assert "second run has no agent named 'nwe'" in lab.command("diff a b -a old=nwe")[2]


def test_runs_that_only_partly_agree(lab):
    play(lab, "a", 8, goals=[1, 2, 3], episodes=2)
    tasks = [lab.task("renamed.yaml", length=12, goal=2), lab.task("g3.yaml"), "g1.yaml"]
    tiltyard.run(tasks, {"other": "walker"}, "b", seed=1, env={"max_steps": 1})
    rows = tiltyard.diff("a", "b")
    [lost] = of_kind(rows, "regression")
    assert (lost["task_before"], lost["task"], lost["agent"]) == ("g2", "renamed", "other")
    assert of_kind(rows, "agent")[0]["episodes"] == 2
    for words in ("other content are left out: 1", "other seeds", "could not be compared"):
        assert words in notes(rows)


def test_new_errors_and_unfinished_runs_fail_ci(lab):
    play(lab, "a", 8, goals=[1, 2])
    play(lab, "b", 8, goals=[1, 2], agents=lambda seen: 1 // int(1 - seen["cell"][0]))
    status, out, err = lab.command("diff a b --fail-on-regression")
    assert status == 1 and "g2: The agent raised ZeroDivisionError" in out and "1 new error" in err
    assert lab.command("diff a b")[0] == lab.command("diff b b --fail-on-regression")[0] == 0
    assert of_kind(tiltyard.diff("b", "a"), "agent")[0]["fixed_errors"] == 1
    with closing(sqlite3.connect("b/results.sqlite")) as db, db:
        db.execute("DELETE FROM episodes WHERE error IS NOT NULL")
    status, _, err = lab.command("diff a b --fail-on-regression")
    assert status == 1 and "unfinished" in err


def test_an_agent_with_only_errors_has_failed(lab):
    play(lab, "a", 8, goals=[1, 2])
    play(lab, "b", 8, goals=[1, 2], agents=lambda seen: 99)
    [agent] = of_kind(lab.rows("diff a b --json"), "agent")
    assert (agent["difference"], agent["new_errors"]) == (-1, 2)


def test_imported_results_are_compared_and_noted(lab):
    play(lab, "a", 8, goals=[1])
    table = lab.write("r.csv", "task,reward,passMark\ng1,0,1\n")
    tiltyard.import_results(table, "b", tasks="g1.yaml", agent="people")
    rows = tiltyard.diff("a", "b")
    assert len(of_kind(rows, "regression")) == 1 and "imported into the second" in notes(rows)


def test_nothing_in_common_is_an_error_with_a_fix(lab):
    play(lab, "a", 8, goals=[1])
    play(lab, "b", 8, goals=[2])
    play(lab, "c", 8, goals=[1], agents={"x": "walker", "y": "walker"})
    for other, fix in [("b", "same tasks"), ("c", "--agent walker=x"), ("d", "Name a folder")]:
        status, _, err = lab.command(f"diff a {other}")
        assert status == 1 and fix in err


def test_an_interval_that_disagrees_with_the_test_is_explained(lab):
    play(lab, "a", 8)
    play(lab, "b", 4)
    assert "leaves out zero" in notes(tiltyard.diff("a", "b"))
    assert "leaves out zero" not in notes(tiltyard.diff("a", "a"))
