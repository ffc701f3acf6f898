import csv
import io
from pathlib import Path

import pytest
import toy_world

import tiltyard

pytestmark = pytest.mark.usefixtures("unsupervised_walker")


def table(lab, line):
    status, out, err = lab.command(line)
    assert status == 0, err
    return list(csv.DictReader(io.StringIO(out)))


def test_csv_gives_each_label_a_column_and_no_formula(lab):
    lab.write("labels.csv", 'task,seed,=note\na,mine,"=1+1, é"\n')
    tasks = [lab.task("a.yaml"), lab.task("b.yaml", wall=1)]
    rows = tiltyard.run(tasks, {"@me": "walker"}, "out", labels="labels.csv")
    first, second = table(lab, "export out --format CSV")
    assert (first["seed"], first["label.seed"]) == (str(rows[0]["seed"]), "mine")
    assert (first["agent"], first["'=note"]) == ("'@me", "'=1+1, é")
    assert (second["passed"], second["reward"], second["error"]) == ("false", "-1.5", "")
    assert second["label.seed"] == ""


def test_steps_add_up_to_their_episodes(lab):
    episodes = tiltyard.run(lab.task(goal="random"), "random", "out", episodes=4)
    steps = lab.rows("export out --steps")
    for episode in episodes:
        own = [step for step in steps if step["episode"] == episode["episode"]]
        assert [step["step"] for step in own] == list(range(1, episode["steps"] + 1))
        assert sum(step["reward"] for step in own) == episode["reward"]


def test_steps_hold_the_small_observations_that_follow_them(lab):
    tiltyard.run(lab.task(goal=2), "walker", "out", env={"compass": 1})
    assert lab.rows("export out --steps")[0]["observation"] == {"cell": 1, "compass": [2, 1]}
    last = table(lab, "export out --steps --format csv")[-1]
    columns = ("step", "action", "reward", "cell", "compass_0", "compass_1")
    assert [last[name] for name in columns] == ["2", "1", "1.0", "2.0", "2.0", "2.0"]


def test_steps_that_replay_differently_are_refused(lab, monkeypatch):
    tiltyard.run(lab.task(), "walker", "out")
    monkeypatch.setattr(toy_world.Corridor, "move", lambda self, cell, action: cell)
    status, out, err = lab.command("export out --steps")
    assert (status, out) == (1, "")
    assert "no longer end as stored" in err


@pytest.mark.parametrize(("kept", "message"), [(0, "did not write"), (9000, "cannot be read")])
def test_a_missing_or_damaged_store_gets_a_message(lab, kept, message):
    assert "there is no results.sqlite" in lab.command("export out")[2]
    tiltyard.run(lab.task(), "walker", "out")
    path = Path("out/results.sqlite")
    path.write_bytes(path.read_bytes()[:kept])
    status, _, err = lab.command("export out")
    assert status == 1 and message in err
