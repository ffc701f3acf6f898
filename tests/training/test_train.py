import json
import signal
import subprocess
import sys
import warnings
from pathlib import Path

import numpy as np
import pytest

import tiltyard
from tiltyard import InputError
from tiltyard.cli._main import main
from tiltyard.worlds.mario._encoders import GameEncoder

pytestmark = pytest.mark.usefixtures("torch")

QUICK = {"held_out": 0, "steps": 200, "method": "uniform", "config": {"steps_per_task": 10**6}}
DETOUR = Path(tiltyard.__file__).parent / "demo" / "detour.yaml"


def rate(rows, agent=None):
    return np.mean([row["passed"] for row in rows if agent in (None, row["agent"])])


def first_task(family):
    return next(iter(tiltyard.load_tasks(family, sample=1, difficulty=1)))


@pytest.fixture(scope="module")
def trained(torch, tmp_path_factory):
    folder = tmp_path_factory.mktemp("trained") / "agent"
    rows = tiltyard.train(
        "mario:gaps", folder, steps=100_000, difficulty="1-3", held_out=40, config={"batch": 256}
    )
    return folder, rows


def test_it_learns_and_the_agent_passes_held_out_tasks(trained, tmp_path):
    folder, rows = trained
    assert [row["steps"] for row in rows[::10]] == [0, pytest.approx(100_000, abs=64)]
    assert rows[0]["held_out_rate"] < 0.2 and rows[-1]["held_out_rate"] > 0.6
    with warnings.catch_warnings(action="error", category=RuntimeWarning):
        played = tiltyard.run("mario:gaps", folder, tmp_path, difficulty="1-3", env={"seconds": 30})
    assert rate(played) == pytest.approx(rows[-1]["held_out_rate"], abs=0.25)


def test_the_page_and_the_table_give_each_difficulty(trained):
    folder, rows = trained
    page = (folder / "report.html").read_text()
    assert "mario:gaps" in page and f"{rows[-1]['held_out']} held-out tasks" in page
    table = [line.split(",") for line in (folder / "curves.csv").read_text().splitlines()]
    last = {row[3]: row[4:] for row in table if row[0] == str(rows[-1]["steps"])}
    assert sorted(last) == ["", "1", "2", "3"]
    assert np.array([last[d] for d in "123"], int).sum(axis=0).tolist() == [*map(int, last[""])]


def test_the_agent_plays_without_pytorch(trained, tmp_path):
    code = "import sys; sys.modules['torch'] = None; from tiltyard.cli._main import main; main()"
    command = ["run", "mario:gaps", "--sample", "2", "--no-prove", "--env", "seconds=5", "--json"]
    command += ["--agent", trained[0], "-o", tmp_path]
    done = subprocess.run([sys.executable, "-c", code, *command], capture_output=True, text=True)
    assert [json.loads(line)["error"] for line in done.stdout.splitlines()] == [None] * 2


def test_a_run_says_which_tasks_could_have_been_trained_on(trained, tmp_path, capsys):
    command = ["run", "mario:gaps", "--split", "train", "--sample", "10", "--no-prove"]
    assert main([*command, "--env=seconds=5", f"--agent=a={trained[0]}", f"-o={tmp_path}"]) == 0
    notice = "a could have been trained on 3 tasks of this run"  # those of difficulties 1 to 3
    assert notice in capsys.readouterr().err and notice in (tmp_path / "report.html").read_text()


def test_a_templates_test_split_is_held_out_also_after_further_training(tmp_path):
    tiltyard.train(DETOUR, tmp_path / "first", **QUICK)
    other = first_task("arena:forage")
    tiltyard.train(other, tmp_path / "second", init=tmp_path / "first", **QUICK)
    seen = len(tiltyard.load_tasks(DETOUR, split="train")) + 1
    with pytest.warns(RuntimeWarning, match=f"trained on {seen} tasks"):
        tiltyard.run([DETOUR, other], tmp_path / "second", tmp_path / "all", prove=False)
    with warnings.catch_warnings(action="error", category=RuntimeWarning):
        tiltyard.run(DETOUR, tmp_path / "second", tmp_path / "test", split="test", prove=False)


def test_further_training_starts_from_the_agent(trained, tmp_path):
    settings = {"difficulty": "1-3", "held_out": 40, "steps": 1, "init": trained[0]}
    rows = tiltyard.train("mario:gaps", tmp_path, **settings)
    assert rows[0]["held_out_rate"] == trained[1][-1]["held_out_rate"]


def test_it_resumes_after_a_kill_also_with_more_workers(tmp_path, capsys):
    command = ["train", "mario:gaps", "--steps=30000", "--held-out=2", "--json", f"-o={tmp_path}"]
    program = [sys.executable, "-m", "tiltyard", *command]
    with subprocess.Popen(program, stdout=subprocess.PIPE, text=True) as process:
        before = [json.loads(process.stdout.readline())["steps"] for _ in range(3)]
        process.send_signal(signal.SIGKILL)
    assert main([*command, "--workers=2"]) == 0
    printed, notes = capsys.readouterr()
    after = [json.loads(line)["steps"] for line in printed.splitlines()]
    assert "Resuming after" in notes and after[0] > before[-1] and after[-1] >= 30_000
    assert main([*command, "--seed=1"]) == 1
    assert "seed=0, not 1" in capsys.readouterr().err


def test_a_seed_repeats_a_training(tmp_path):
    settings = QUICK | {"method": "adaptive", "steps": 2000}
    for name in "ab":
        tiltyard.train(first_task("mario:gaps"), tmp_path / name, **settings)
    with np.load(tmp_path / "a/agent.npz") as one, np.load(tmp_path / "b/agent.npz") as other:
        assert (one["heads.weight"] == other["heads.weight"]).all()


@pytest.mark.parametrize(
    ("content", "env", "steps"),
    [
        ("household:fetch", {}, 30_000),
        ("zelda:maze", {}, 30_000),
        (
            {"target": [[0, -1, -1, "red"], [1, -1, -1, "green"]]},
            {"start_pose": "0,0,0,-45,0"},
            40_000,
        ),
    ],
    ids=["household", "zelda", "voxel"],
)
def test_each_worlds_encoder_lets_a_task_be_learned(content, env, steps, tmp_path):
    task = first_task(content) if isinstance(content, str) else tiltyard.task(content)
    config = {"environments": 16, "rollout": 8, "batch": 128, "patience": 12}
    config |= {"proof_starts": 0 if env else 0.8}
    tiltyard.train(task, tmp_path / "agent", steps=steps, env=env, config=config)
    with pytest.warns(RuntimeWarning, match="trained on 1 task"):
        rows = tiltyard.run(task, {"a": tmp_path / "agent"}, tmp_path / "run", episodes=10, env=env)
    assert rate(rows) >= 0.8


@pytest.mark.parametrize(("encoder", "memory"), [("flat", True), ("tiles", False)])
def test_the_agent_computes_what_the_learner_did(encoder, memory, tmp_path):
    """With no learning, a ratio of probabilities is clipped unless NumPy and PyTorch agree."""
    config = {"encoder": encoder, "learning_rate": 0.01, "clip": 0.0001, "batch": 10**6}
    settings = {"steps": 2000, "memory": memory, "config": config, "env": {"physics": "tiles"}}
    rows = tiltyard.train(first_task("mario:gaps"), tmp_path / "agent", **settings)
    assert rows[-1]["entropy"] < 1.09 and {row["clipped"] for row in rows[1:]} == {0}
    with pytest.warns(RuntimeWarning):
        (row,) = tiltyard.run(first_task("mario:gaps"), tmp_path / "agent", tmp_path / "run")
    assert row["error"] is None


@pytest.mark.parametrize(
    ("keywords", "message"),
    [
        ({"steps": None}, "say how long to train"),
        ({"method": "adaptiv"}, "adaptive"),
        ({"config": {"widht": 3}}, "no setting named 'widht'.*width"),
        ({"env": {"mode": "flying"}}, "no encoder fits"),
        ({"init": "heuristic"}, "has no weights"),
        ({"config": {"environments": 60_000, "rollout": 1000}}, "over the limit"),
    ],
)
def test_bad_input_is_refused_before_anything_is_written(keywords, message, tmp_path):
    with pytest.raises(InputError, match=message):
        tiltyard.train("voxel:flat", tmp_path / "out", **{"steps": 100} | keywords)
    assert not (tmp_path / "out").exists()


def test_it_does_not_overwrite_anothers_file(tmp_path):
    (tmp_path / "curves.csv").write_text("mine")
    with pytest.raises(InputError, match="did not write this"):
        tiltyard.train("mario:gaps", tmp_path, steps=100)
    assert (tmp_path / "curves.csv").read_text() == "mine"


def test_it_resumes_under_the_defaults_that_it_began_with(tmp_path, monkeypatch):
    task, clip = first_task("mario:gaps"), {"clip": 0.1}
    tiltyard.train(task, tmp_path, steps=100, config=clip)
    monkeypatch.setitem(GameEncoder.config, "width", 8)
    assert tiltyard.train(task, tmp_path, steps=200, config=clip)[-1]["steps"] >= 200
    with pytest.raises(InputError, match=r"clip=0\.1, not 0\.2"):
        tiltyard.train(task, tmp_path, steps=300)


def test_further_training_refuses_other_sensors(tmp_path):
    with pytest.raises(InputError, match="other observations"):
        tiltyard.train(DETOUR, tmp_path, steps=1, init="learned", env={"rayMaxDegrees": 30})
