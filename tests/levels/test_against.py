"""Evolving levels that an agent loses."""

import json
import pickle
import shutil
import sys
from dataclasses import dataclass, replace

import pytest

import tiltyard
from tiltyard.agents._player import EpisodeResult
from tiltyard.cli._main import main
from tiltyard.core._registry import load_world
from tiltyard.levels._archive import LOST, UNBEATABLE, LevelEvaluation
from tiltyard.levels._evaluator import LevelEvaluator
from tiltyard.levels._generator import load_generator
from tiltyard.levels._opponent import Opponent
from tiltyard.levels._settings import EvolutionSettings
from tiltyard.levels._store import ArchiveStore

SMALL = ["--encoding", "direct", "--initial", "20", "--batch", "10"]
MARIO = ["mario", "--segments", "2", *SMALL]


def evolve(capsys, folder, *flags, evals=60, status=0):
    assert main(["levels", "evolve", *flags, "--evals", str(evals), "-o", str(folder)]) == status
    return " ".join("".join(capsys.readouterr()).split())


def suite(folder):
    return {file.name: file.read_text() for file in (folder / "suite").glob("cell-*")}


@pytest.mark.parametrize(
    ("flags", "agent"), [(MARIO, "heuristic"), (["zelda", "--rooms", "3x2", *SMALL], "random")]
)
def test_the_suite_is_what_is_beatable_and_lost(tmp_path, capsys, flags, agent):
    own = ["--against", agent, "--episodes", "3", "--env", "max_steps=100"]
    said = evolve(capsys, tmp_path / "a", *flags, *own)
    rows = tiltyard.run(tmp_path / "a" / "suite", agent, tmp_path / "run", env={"max_steps": 100})
    assert {(row["verdict"], row["passed"]) for row in rows} == {("solvable", False)}
    assert f": {len(rows)} beatable level" in said
    page = (tmp_path / "a" / "archive.html").read_text()
    assert f"<h1>{len(rows)} " in page and f" that {agent} loses</h1>" in page
    with ArchiveStore.open(tmp_path / "a") as store:
        assert store.curve()[-1].filled > store.curve()[-1].lost == len(rows)
    assert main(["levels", "export", str(tmp_path / "a"), "-o", str(tmp_path / "b/suite")]) == 0
    assert suite(tmp_path / "a") == suite(tmp_path / "b")


def test_workers_and_pauses_change_nothing_and_only_the_same_agent_resumes(tmp_path, capsys):
    flags = [*MARIO, "--against", "random", "--episodes", "2", "--env", "max_steps=150"]
    last = evolve(capsys, tmp_path / "a", *flags, "--json")
    evolve(capsys, tmp_path / "b", *flags, evals=25)
    resumed = evolve(capsys, tmp_path / "b", *flags, "--json", "--workers", "2")
    assert json.loads(resumed[: resumed.index("}") + 1]) == json.loads(last[: last.index("}") + 1])
    assert suite(tmp_path / "a") == suite(tmp_path / "b") != {}
    for other, message in [
        ([*flags, "--against", "heuristic"], "against=random, not heuristic"),
        ([*flags, "--against", "random=heuristic"], "the agent's target"),
        ([*flags, "--episodes", "3"], "episodes=2, not 3"),
        ([*flags, "--env", "max_steps=9"], "max_steps=150, not 9"),
        (MARIO, "against=random, not None"),
    ]:
        assert message in evolve(capsys, tmp_path / "a", *other, status=1)


def test_an_agent_that_never_acts_fails_the_command_and_changed_code_is_refused(tmp_path, capsys):
    (tmp_path / "mine.py").write_text("def act(observation):\n    return 1 / 0\n")
    flags = [*MARIO, "--against", f"{tmp_path / 'mine.py'}:act"]
    said = evolve(capsys, tmp_path / "a", *flags, evals=10, status=1)
    assert "no valid action" in said and "ZeroDivisionError" in said
    assert not (tmp_path / "a" / "suite").exists()
    assert "ZeroDivisionError" in (tmp_path / "a" / "archive.html").read_text()
    (tmp_path / "mine.py").write_text("def act(observation):\n    return 1\n")
    assert "the agent's code" in evolve(capsys, tmp_path / "a", *flags, status=1)


def test_an_error_is_a_loss(tmp_path, capsys, caplog):
    (tmp_path / "mine.py").write_text(
        "class Tires:\n"
        "    def reset(self, seed):\n        self.left = [1, 1, 1]\n"
        "    def act(self, observation):\n        return self.left.pop()\n"
    )
    flags = [*MARIO, "--against", f"{tmp_path / 'mine.py'}:Tires", "--episodes", "1"]
    said = evolve(capsys, tmp_path / "a", *flags, evals=10)
    assert suite(tmp_path / "a") and f": {len(suite(tmp_path / 'a'))} beatable level" in said
    assert "counts as lost" in caplog.text and "IndexError" in caplog.text


def test_a_longer_timeout_takes_back_the_losses_that_it_caused(tmp_path, capsys):
    (tmp_path / "mine.py").write_text(
        "import time\n"
        "class Slow:\n"
        "    def reset(self, seed):\n        self.waits = [0.3, 0]\n"
        "    def act(self, observation):\n"
        "        time.sleep(self.waits.pop() if self.waits else 0)\n        return 1\n"
    )
    flags = [*MARIO, "--against", f"{tmp_path / 'mine.py'}:Slow", "--episodes", "1"]
    flags += ["--env", "max_steps=300"]  # enough to win, or the agent would not be played
    for timeout_s, has_errors in ("0.1", True), ("60", False):
        evolve(capsys, tmp_path / "a", *flags, "--timeout", timeout_s, evals=2)
        assert ("timed out" in (tmp_path / "a/archive.html").read_text()) == has_errors


def test_an_agent_with_other_weights_does_not_resume(tmp_path, capsys, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "weights.txt").write_text("1")
    (tmp_path / "mine.py").write_text("def act(_):\n    return int(open('weights.txt').read())\n")
    flags = [*MARIO, "--against", "mine.py:act", "--episodes", "1", "--env", "max_steps=100"]
    evolve(capsys, "a", *flags, evals=10)
    assert "Resuming" in evolve(capsys, "a", *flags, evals=20)
    (tmp_path / "weights.txt").write_text("2")
    assert "weights.txt" in evolve(capsys, "a", *flags, evals=20, status=1)


def test_the_suite_repeats_the_losses_of_an_agent_that_acts_at_random(tmp_path, capsys):
    (tmp_path / "mine.py").write_text(
        "import random\n"
        "class Moody:\n"
        "    def reset(self, seed):\n        self.moves = [0, 2, 2] if seed % 2 else [1]\n"
        "    def act(self, observation):\n        return random.choice(self.moves)\n"
    )
    agent = f"{tmp_path / 'mine.py'}:Moody"
    flags = ["mario", "--segments", "1", *SMALL, "--against", agent, "--episodes", "1"]
    evolve(capsys, tmp_path / "a", *flags, "--env", "max_steps=150")
    rows = tiltyard.run(tmp_path / "a/suite", agent, tmp_path / "run", env={"max_steps": 150})
    assert len(rows) > 10 and not any(row["passed"] for row in rows)


def test_the_archive_and_its_page_hold_no_keys_or_absolute_paths(tmp_path, capsys):
    key = "sk-0123456789abcdefghijklmnop"
    (tmp_path / "mine.py").write_text("import sys\nfor _ in sys.stdin:\n    print(1, flush=True)\n")
    agent = f"cmd:{sys.executable} {tmp_path}/mine.py --api-key {key}"
    flags = [*MARIO, "--against", agent, "--episodes", "1", "--env", "max_steps=100"]
    evolve(capsys, tmp_path / "a", *flags, evals=10)
    assert "mine.py" in (tmp_path / "a/archive.html").read_text()
    for data in (file.read_bytes() for file in (tmp_path / "a").rglob("*.*")):
        assert key.encode() not in data and bytes(tmp_path) not in data
    other = [word.replace(key, f"{key} --greedy") for word in flags]
    assert "other settings" in evolve(capsys, tmp_path / "a", *other, status=1)


def test_the_evaluator_takes_the_agents_code_along(tmp_path):
    (tmp_path / "home").mkdir()
    (tmp_path / "home" / "left.py").write_text("def act(observation):\n    return 1\n")
    evaluator = LevelEvaluator(
        EvolutionSettings(game="mario", size=1), load_generator("mario", None)
    )
    opponent = Opponent(
        f"{tmp_path}/home/left.py:act", evaluator.sample(), env={}, episodes=1, timeout_s=60
    )
    sent = pickle.dumps(replace(evaluator, opponent=opponent))
    shutil.rmtree(tmp_path / "home")
    copy = pickle.loads(sent)
    attempt = copy.opponent.play(copy.sample(), 0)
    copy.close()
    assert attempt.error is None and not attempt.passed and attempt.steps > 0


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--against heuristc", "Did you mean 'heuristic'?"),
        ("--against heuristic --env max_step=3", "Did you mean 'max_steps'?"),
        ("--against heuristic --fitness path-length", "Leave --fitness out"),
        ("--episodes 3", "Add --against"),
    ],
)
def test_bad_input_is_refused_before_the_folder_is_made(tmp_path, capsys, flags, message):
    assert message in evolve(capsys, tmp_path / "a", *MARIO, *flags.split(), status=1)
    assert not (tmp_path / "a").exists()


def test_a_comparisons_folder_is_refused(tmp_path, capsys):
    flags = ["--scheme", "sum-dsl", "--seeds", "1", "--evals", "5", *MARIO[1:]]
    assert main(["levels", "compare", *flags, "-o", str(tmp_path)]) == 0
    assert "holds a comparison" in evolve(capsys, tmp_path, *MARIO, status=1)
    assert not (tmp_path / ArchiveStore.file_name).exists()


@dataclass
class Scripted(Opponent):
    attempts: list
    episodes: int = 3

    @property
    def options(self):
        return load_world("mario").read_options({})

    def play(self, task, seed):
        passed, reward, steps = self.attempts.pop(0)
        return EpisodeResult(passed=passed, reward=reward, steps=steps)

    def score_task(self, task):
        level = LevelEvaluation((0,), 0, "solvable", {}, lambda: task, str)
        return self.score(level, 0, UNBEATABLE)


def test_fitness_rises_with_the_agents_trouble_and_one_win_undoes_the_losses(tmp_path):
    (tmp_path / "flat.txt").write_text("------\n------\nXXXXXX\n")
    (tmp_path / "pit.txt").write_text(f"{'-' * 30}\n{'-' * 30}\nX{'-' * 28}X\n")
    flat, pit = tiltyard.load_tasks(tmp_path, world="mario")
    win, slow, late, early = (True, 1, 100), (True, 1, 200), (False, 0.9, 9), (False, 0.1, 9)
    plays = [[win], [slow], [early, early, win], [early, late, early], [early] * 3]
    scores = [Scripted(play).score_task(flat).fitness for play in plays]
    assert UNBEATABLE < scores[0] < scores[1] < scores[2] < LOST <= scores[3] < scores[4]
    assert Scripted([]).score_task(pit)[1:3] == (UNBEATABLE, "impossible")
