"""How a run grows with its workers and with its size, and what a network costs to play.

    python benchmarks/scale.py [--only workers|size|model] [--seconds N] [--episodes N]

Each figure covers a whole command, from the interpreter's start to the report, after a tiny run
has compiled the kernels. `workers` proves and plays an example's arenas for about a minute. Its
baselines are one worker, and two separate commands with half the tasks each, which show what the
machine's two cores can give. `size` plays Mario's tile model for 60 steps, ten times a level,
with a run of a tenth of the size as the baseline. Opening the report needs Playwright and Chromium.
`model` plays an untrained Stable-Baselines3 network with rays on 2,000 arenas, without proofs.
"""

import argparse
import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from importlib.util import find_spec
from pathlib import Path
from typing import NamedTuple

ARENAS = Path(__file__).resolve().parents[1] / "examples" / "find_food.yaml"
TARGET_S = 60
ROUNDS = 3
EPISODES_PER_TASK = 10
WIDTHS = list(range(1, 11))
LEVELS = f"""
world: mario
segments:
  start: {{rows: ["-", "-", "-", "-", "-", "-", X], repeat: !ProcList {WIDTHS}}}
  step: {{rows: [X, X], repeat: !ProcList {WIDTHS}}}
  middle: {{rows: [X], repeat: !ProcList {WIDTHS}}}
  pit: {{rows: ["-"], repeat: !ProcList {WIDTHS}}}
  end: {{rows: [X], repeat: !ProcList {WIDTHS}}}
"""
# It waits as if for a model on another machine, so it does not compete for the cores.
WAITER = """
import time

class Waiter:
    def act(self, observation):
        time.sleep(0.001)
        return 0
"""
MODEL = """
from pathlib import Path

from stable_baselines3 import PPO

model = PPO.load(Path(__file__).with_name("model.zip"), device="cpu")
model.env_options = {"useRayCasts": True}
"""


class Cost(NamedTuple):
    wall_s: float
    cpu_s: float
    peak_mb: float  # of the largest process


def run(folder: Path, *words: object) -> Cost:
    command = [sys.executable, "-m", "tiltyard", "run", *map(str, words), "-o", str(folder)]
    start = time.perf_counter()
    with tempfile.TemporaryFile("w+") as log:
        process = subprocess.Popen(command, stdout=log, stderr=log)
        _, status, usage = os.wait4(process.pid, 0)
        process.returncode = status
        if status:
            log.seek(0)
            sys.exit(log.read())
    peak_mb = usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e6 / 1024)
    return Cost(time.perf_counter() - start, usage.ru_utime + usage.ru_stime, peak_mb)


def export(folder: Path) -> bytes:
    command = [sys.executable, "-m", "tiltyard", "export", "."]
    return subprocess.run(command, cwd=folder, capture_output=True, check=True).stdout


def compare_workers(scratch: Path, target_s: float, agents: Sequence[str]) -> None:
    def play(tasks: int, workers: int = 1) -> tuple[float, Path]:
        folder = Path(tempfile.mkdtemp(dir=scratch))
        flags = ("--sample", tasks, "--episodes", 5, "--workers", workers)
        return run(folder, ARENAS, *(f"--agent={agent}" for agent in agents), *flags).wall_s, folder

    def play_apart(tasks: int) -> float:
        with ThreadPoolExecutor(2) as threads:
            return max(wall_s for wall_s, _ in threads.map(play, [tasks // 2] * 2))

    play(1)
    tasks = 10
    for _ in range(3):  # start-up makes the first guesses too small
        tasks = max(round(tasks * target_s / play(tasks)[0]), 2)
    print(
        f"{' and '.join(Path(agent).name for agent in agents)} on {tasks:,} tasks, five times each"
    )
    print(f"{'one worker s':>12}{'speed of two':>14}{'of two commands':>17}  exports")
    for _ in range(ROUNDS):
        (one_s, one), (two_s, two), apart_s = play(tasks), play(tasks, 2), play_apart(tasks)
        sameness = "identical" if export(one) == export(two) else "DIFFER"
        print(
            f"{one_s:>12.1f}{one_s / two_s:>14.2f}{one_s / apart_s:>17.2f}  {sameness}", flush=True
        )


def compare_sizes(scratch: Path, episodes: int) -> None:
    template = scratch / "levels.yaml"
    template.write_text(LEVELS)

    def play(count: int) -> Cost:
        flags = ("--sample", count // EPISODES_PER_TASK, "--episodes", EPISODES_PER_TASK)
        env = "--env", "physics=tiles", "--env", "max_steps=60"
        return run(scratch / str(count), template, "-a", "random", *env, *flags)

    play(EPISODES_PER_TASK)
    print(f"{'episodes':<10}{'wall s':>8}{'CPU s':>8}{'peak MB':>9}{'report MB':>11}{'opens s':>9}")
    costs = []
    for count in (episodes // 10, episodes):
        costs.append(cost := play(count))
        report = scratch / str(count) / "report.html"
        print(
            f"{count:<10,}{cost.wall_s:>8.1f}{cost.cpu_s:>8.1f}{cost.peak_mb:>9.0f}"
            f"{report.stat().st_size / 1e6:>11.1f}{time_to_open(report):>9}",
            flush=True,
        )
    wall, cpu, peak = (large / small for small, large in zip(*costs, strict=True))
    print(f"{'ratio':<10}{wall:>8.2f}{cpu:>8.2f}{peak:>9.2f}")


def time_model(scratch: Path) -> None:
    import gymnasium
    from stable_baselines3 import PPO

    import tiltyard.envs  # noqa: F401

    env = gymnasium.make("tiltyard/Arena-v0", task=ARENAS, useRayCasts=True)
    PPO("MultiInputPolicy", env, seed=0, device="cpu").save(scratch / "model.zip")
    (scratch / "agent.py").write_text(MODEL)
    suite, flags = scratch / "suite", ("--agent", f"{scratch / 'agent.py'}:model", "--no-prove")
    sample = ["sample", str(ARENAS), "2000", "--unique", "-o", str(suite)]
    subprocess.run([sys.executable, "-m", "tiltyard", *sample], check=True, capture_output=True)
    run(scratch / "first", ARENAS, "--sample", 2, *flags)
    print(f"PPO on 2,000 arenas: {run(scratch / 'model', suite, *flags).cpu_s:.1f} CPU s")


def time_to_open(page: Path) -> str:
    """Return the seconds until the page has loaded and drawn a frame, or a dash without tools."""
    program = shutil.which("chromium") or shutil.which("chromium-browser")
    if not (program and find_spec("playwright")):
        return "-"
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        tab = playwright.chromium.launch(executable_path=program).new_page()
        start = time.perf_counter()
        tab.goto(page.as_uri())
        tab.evaluate("new Promise(done => requestAnimationFrame(() => setTimeout(done)))")
        return f"{time.perf_counter() - start:.1f}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=["workers", "size", "model"])
    parser.add_argument("--seconds", type=float, default=TARGET_S, help="for one worker")
    parser.add_argument("--episodes", type=int, default=100_000, help="of the larger run")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        if arguments.only in (None, "workers"):
            waiter = Path(scratch, "waiter.py")
            waiter.write_text(WAITER)
            for agents in (["heuristic", "random"], [f"{waiter}:Waiter"]):
                compare_workers(Path(scratch), arguments.seconds, agents)
        if arguments.only in (None, "size"):
            compare_sizes(Path(scratch), arguments.episodes)
        if arguments.only in (None, "model") and find_spec("stable_baselines3"):
            time_model(Path(scratch))


if __name__ == "__main__":
    main()
