"""Families as sources. What each world's families promise is tested with that world."""

import json
from collections import Counter
from dataclasses import replace
from itertools import pairwise

import gymnasium
import pytest
from gymnasium.vector import AutoresetMode

import tiltyard
import tiltyard.envs
from tiltyard.cli._main import main
from tiltyard.core._family import Family, StableRandom
from tiltyard.core._registry import load_world
from tiltyard.core._task import Ending
from tiltyard.tasks._split import is_in_split


def pit(values, rng):
    ground = "X" * rng.between(4, 60) + "-" * values["gap"] + "X" * rng.between(4, 60)
    return tiltyard.task({"rows": ["-" * len(ground)] * 6 + [ground]}, world="mario")


PITS = Family(
    name="mario:pits",
    skill="jumping",
    summary="Jump a pit.",
    schedule={"gap": (0, 1, 1, [1, 2], 2, 2, 2, 3, 3, 3)},
    build=pit,
)


def ids(source, **settings):
    return [task.id for task in tiltyard.load_tasks(source, **settings)]


def test_every_family_is_listed_with_a_skill_and_parameters(capsys):
    assert main(["families", "--json"]) == 0
    rows = [json.loads(line) for line in capsys.readouterr().out.splitlines()]
    assert rows == json.loads(json.dumps(tiltyard.families()))
    counts = Counter(row["world"] for row in rows)
    assert counts == {"arena": 8, "household": 6, "mario": 4, "voxel": 4, "zelda": 3}
    assert all(row["skill"] and row["parameters"] for row in rows)


def test_random_draws_are_pinned():
    rng = StableRandom(7)
    assert [rng.below(100), rng.between(1, 6), *rng.shuffled("abc")] == [32, 1, "b", "c", "a"]


@pytest.mark.parametrize("written", ["3-5", " 3 - 5 ", "3\u20135", "3..5", "3,4-5", [5, 4, 3]])
def test_a_difficulty_as_people_write_it(written):
    tasks = tiltyard.load_tasks(PITS, sample=6, difficulty=written)
    assert [task.labels["difficulty"] for task in tasks] == list("345345")


@pytest.mark.parametrize("written", [0, 11, "hard", "6-3", 2.5, "", [], True, "-1"])
def test_a_bad_difficulty_gets_the_valid_ones(written):
    with pytest.raises(tiltyard.InputError, match="from 1 to 10"):
        tiltyard.load_tasks(PITS, difficulty=written)


def test_bad_names_get_the_valid_ones():
    with pytest.raises(tiltyard.InputError, match=r"Did you mean zelda:locks\?.*zelda:raft"):
        tiltyard.load_tasks("zelda:lokcs")
    with pytest.raises(tiltyard.InputError, match=r"no world is named 'zleda'.*zelda:all"):
        tiltyard.load_tasks("zleda:locks")
    with pytest.raises(tiltyard.InputError, match="makes tasks of zelda, not of mario"):
        gymnasium.make("tiltyard/Mario-v0", task="zelda:locks")
    assert ids("Zelda: Locks", sample=2) == ids("zelda:locks", sample=2)


def test_a_difficulty_without_a_family_is_refused():
    task = PITS.draw(1, 0)
    with pytest.raises(tiltyard.InputError, match="is for families"):
        tiltyard.check(task, difficulty=3)
    with pytest.raises(tiltyard.InputError, match="is for families"):
        gymnasium.make("tiltyard/Mario-v0", task=task, difficulty=3)


def test_a_sample_is_even_distinct_and_grows_without_changing():
    tasks = tiltyard.load_tasks("zelda:all", sample=60)
    cells = Counter((task.labels["family"], task.labels["difficulty"]) for task in tasks)
    assert len(cells) == 30 and set(cells.values()) == {2}
    assert len({task.id for task in tasks}) == 60
    assert set(ids("zelda:raft", sample=2, difficulty=4)) < {task.id for task in tasks}
    assert set(ids("zelda:all", sample=9, seed=1)).isdisjoint(task.id for task in tasks)


@pytest.mark.parametrize("written", ["zelda", "zelda-locks", "zelda/all", "Zelda.maze"])
def test_a_name_without_its_colon_gets_the_valid_ones(written):
    with pytest.raises(tiltyard.InputError, match=r"no such file.*zelda:raft, zelda:all"):
        tiltyard.load_tasks(written)
    with pytest.raises(tiltyard.InputError, match="zelda:raft"):
        gymnasium.make("tiltyard/Zelda-v0", task=written)


@pytest.mark.parametrize("difficulty", [None, "3-6", "2,5,9"])
def test_every_sample_holds_the_smaller_ones(difficulty):
    samples = [set(ids(PITS, sample=size, difficulty=difficulty)) for size in range(1, 13)]
    assert all(smaller < larger for smaller, larger in pairwise(samples))


def test_a_small_sample_spans_the_difficulties():
    tasks = tiltyard.load_tasks(PITS, sample=5)
    assert [int(task.labels["difficulty"]) for task in tasks] == [2, 4, 6, 8, 10]


def test_a_run_records_its_families_versions(tmp_path):
    settings = {"sample": 1, "env": {"physics": "tiles"}, "prove": False}
    tiltyard.run(PITS, "random", tmp_path / "old", **settings)
    newer = replace(PITS, version=2)
    with pytest.raises(tiltyard.InputError, match="the version of mario:pits=1, not 2"):
        tiltyard.run(newer, "random", tmp_path / "old", **settings)
    tiltyard.run(newer, "random", tmp_path / "new", seed=1, **settings)
    with pytest.raises(tiltyard.InputError, match=r"no episode in common.*mario:pits 1 and 2"):
        tiltyard.diff(tmp_path / "old", tmp_path / "new")


def test_the_terminal_names_each_cause_of_failure_once(tmp_path, capsys, monkeypatch):
    endings = iter([Ending("stuck", True), Ending("out of time"), Ending("blocks missing")])
    sim = type(load_world("zelda").make_sim(1, load_world("zelda").read_options({})))
    monkeypatch.setattr(sim, "ending", lambda *_: next(endings))
    command = f"run zelda:maze --sample 3 --difficulty 9 --agent random --no-prove -o {tmp_path}"
    assert main(command.split()) == 0
    expected = "1 fatal mistake (stuck: 1); 2 out of time (blocks missing: 1, other: 1)."
    assert expected in " ".join(capsys.readouterr().out.split())


@pytest.mark.parametrize("mode", AutoresetMode)
def test_a_vector_environment_gives_endings_on_request(mode):
    tasks = [PITS.make({"gap": gap}, 0) for gap in (0, 3, 0)]
    envs = gymnasium.make_vec(
        "tiltyard/Mario-v0", 3, endings=True, autoreset_mode=mode, max_episode_steps=150
    )
    envs.reset(seed=0, options={"tasks": tasks})
    found = {}
    for _ in range(150):
        info = envs.step([2, 2, 0])[-1]
        info = info.get("final_info", info)
        for slot in range(3):
            if "ending" in info and info["_ending"][slot]:
                found.setdefault(slot, set()).add((info["ending"][slot], info["is_fatal"][slot]))
    assert found[0] == {("passed", False)} and found[1] == {("fell in a pit", True)}
    assert found[2] == {("out of time", False)}


def test_commands_take_test_tasks_and_environments_training_tasks():
    assert all(is_in_split(each, "test") for each in ids(PITS))
    assert all(is_in_split(each, "train") for each in ids(PITS, split="train"))
    for split in (None, "test"):
        env = gymnasium.make("tiltyard/Mario-v0", task=PITS, difficulty=8, split=split).unwrapped
        for _ in range(20):
            assert env.reset()[1]["labels"]["difficulty"] == "8"
            assert is_in_split(env.task.id, split or "train")


def test_a_family_with_few_tasks_gives_those_that_it_has(caplog):
    one = replace(PITS, build=lambda values, rng: pit(values, StableRandom(0)))
    assert len(ids(one, difficulty=2, split="train")) == 1
    assert "only 1 of 50 tasks were drawn" in caplog.text


def test_an_environment_keeps_making_tasks_but_not_for_every_episode():
    def names(seed):
        seen = [*envs.reset(seed=seed)[1]["task"]]
        for _ in range(600):
            seen += [*envs.step([0] * 32)[-1]["task"]]
        return seen

    envs = gymnasium.make_vec("tiltyard/Zelda-v0", 32, task="zelda:maze", max_episode_steps=1)
    first = names(0)
    assert 129 < len(set(first)) < 200
    assert names(0) == first


def test_a_suite_and_a_study_keep_a_familys_tasks_and_labels(tmp_path):
    suite, study = tmp_path / "suite", tmp_path / "study.yaml"
    assert main(["sample", "zelda:maze", "3", "--difficulty=2", "--seed=0", f"-o={suite}"]) == 0
    drawn = tiltyard.load_tasks("zelda:maze", sample=3, difficulty=2)
    assert [(task.id, task.labels) for task in tiltyard.load_tasks(suite)] == [
        (task.id, {"folder": "suite", **task.labels}) for task in drawn
    ]
    study.write_text("suites: [zelda:maze]\nsample: 3\ndifficulty: 2\nagents: [heuristic]\n")
    rows = tiltyard.run(study)
    assert [(row["task"], row["task_id"]) for row in rows] == [(t.name, t.id) for t in drawn]
    assert "By skill and difficulty" in (tmp_path / "study-run/report.html").read_text("utf-8")


def walker(observation):
    """Walks right, and never jumps."""
    return 2


def test_a_probe_of_a_family_names_the_parameter_that_matters(tmp_path):
    flat = replace(PITS, schedule={"gap": (0,) * 5 + (2,) * 5, "mood": (["a", "b"],) * 10})
    rows = tiltyard.probe(flat, walker, tmp_path, budget=150, env={"physics": "tiles"})
    assert [row["rule"] for row in rows] == ["fails when gap is 2"]
    assert all(is_in_split(each, "test") for each in ids(tmp_path / "failures"))
    with pytest.raises(tiltyard.InputError, match="settings: difficulty=None, not 4, 5, 6"):
        tiltyard.probe(
            flat, walker, tmp_path, budget=150, env={"physics": "tiles"}, difficulty="4-6"
        )
