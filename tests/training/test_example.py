import json
import re
import subprocess
import sys
from collections import Counter
from pathlib import Path

from tiltyard.cli._main import main

EXAMPLE = Path(__file__).parents[2] / "examples" / "train_ppo.py"


def task_ids(suite):
    return {json.loads(row)["id"] for row in (suite / "manifest.jsonl").read_text().splitlines()}


def test_the_example_scores_its_saved_model_on_unseen_tasks(sb3, tmp_path, capsys):
    folder = tmp_path / "my ppo"
    budget = ["--steps", "1", "--train-tasks", "8", "--test-tasks", "2"]
    command = [sys.executable, EXAMPLE, *budget, "-o", folder]
    subprocess.run(command, check=True, cwd=tmp_path)

    assert main(["export", str(folder / "scores"), "--format", "jsonl"]) == 0
    rows = [json.loads(line) for line in capsys.readouterr().out.splitlines()]
    assert Counter(row["agent"] for row in rows) == {"ppo": 2, "random": 2, "heuristic": 2}
    assert all(row["error"] is None and row["steps"] for row in rows)
    assert {row["task_id"] for row in rows} == task_ids(folder / "test")
    assert not task_ids(folder / "test") & task_ids(folder / "train")

    # A second model in the same folder would be shown the first one's scores.
    again = subprocess.run(command, capture_output=True, text=True, cwd=tmp_path)
    assert again.returncode == 1
    assert "Name a new folder" in again.stderr


def test_the_manuals_python_runs(sb3, monkeypatch):
    root = EXAMPLE.parents[1]
    monkeypatch.chdir(root)
    names = {}
    for block in re.findall(r"```python\n(.*?)```", (root / "docs/training.md").read_text(), re.S):
        exec(block, names)
    assert names["rewards"].shape == (64,)
    assert names["model"].num_timesteps == 512
