"""The time, memory and size of a report, at 10,000 episodes and at ten times that.

    python benchmarks/report.py [--episodes N] [--keep DIR]

The stores are synthetic: the episodes of a real run on the demo's arenas are dealt out again under
new names, seeds and features. The time to open a page is measured if Chromium is installed.
"""

import argparse
import shutil
import subprocess
import sys
import tempfile
import time
from dataclasses import replace
from pathlib import Path

import numpy as np
from templates import run

import tiltyard
from tiltyard.evaluation._store.store import Store

TEMPLATES = [Path(tiltyard.__file__).parent / "demo" / f"{n}.yaml" for n in ("detour", "ramp")]
# Each gives the agents, and the tasks as a share of the episodes.
LAYOUTS = {"a task each": (1, 1.0), "many tasks": (4, 0.25), "few tasks": (4, 0.001)}


def inflate(seed_run: Path, folder: Path, episodes: int, agents: int, tasks: int) -> None:
    rng, repeats = np.random.default_rng(0), episodes // (agents * tasks)
    with Store.open(seed_run) as real, Store.draft() as store:
        about = real.about()
        store.describe(versions=about["versions"], settings={"episodes": repeats, "prove": True})
        models = [
            (entry, real.task_text(entry.task_id), episode, real.proof(episode.instance))
            for entry in real.entries()
            for episode in real.episodes(entry=entry.name)
        ]
        for agent in range(agents):
            store.add_agent(f"agent-{agent}")
        for index in range(tasks):
            entry, text, episode, proof = models[index % len(models)]
            labels = {**entry.labels, "roll": f"{rng.random():.6f}"}
            entry = replace(entry, name=f"task/{index:06}", task_id=rng.bytes(8).hex())
            store.add_entry(replace(entry, labels=labels), text)
            for number in range(repeats):
                ease, instance, seed = rng.random(), rng.bytes(12).hex(), int(rng.integers(2**31))
                features = {**proof.features, "distance to goal (units)": round(40 - 38 * ease, 2)}
                reason = f"{proof.verdict.reason} ({instance})"
                verdict = replace(proof.verdict, reason=reason)
                changes = {"task_id": entry.task_id, "verdict": verdict, "features": features}
                store.add_proof(replace(proof, instance=instance, **changes))
                trial = replace(episode, entry=entry.name, number=number, instance=instance)
                for agent in range(agents):
                    is_able = ease + rng.normal(0, 0.15) > 0.35 + 0.1 * agent
                    passed = bool(is_able and verdict.kind == "solvable")
                    own = replace(trial, agent=f"agent-{agent}", seed=seed, passed=passed)
                    store.add_episode(replace(own, reward=rng.normal()))
        store.save(folder)


def opening_s(page: Path) -> float:
    """Return the time until the task table is filled, or NaN without Chromium."""
    if not (chromium := shutil.which("chromium")):
        return float("nan")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        tab = playwright.chromium.launch(executable_path=chromium).new_page()
        start = time.perf_counter()
        tab.goto(page.resolve().as_uri())
        tab.wait_for_selector("#task-table tbody tr")
        return time.perf_counter() - start


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--episodes", type=int, default=10_000, help="the smaller size (10000)")
    parser.add_argument("--keep", type=Path, metavar="DIR", help="leave the runs in this folder")
    parser.add_argument("--inflate", nargs=5, help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if arguments.inflate:
        seed_run, folder, *sizes = arguments.inflate
        return inflate(Path(seed_run), Path(folder), *map(int, sizes))
    with tempfile.TemporaryDirectory() as scratch:
        root = arguments.keep or Path(scratch)
        run("tiltyard", "run", *TEMPLATES, "--agent", "heuristic", "-o", root / "real")
        print("layout       episodes  CPU s  peak MB  page MB  opens in s")
        for name, (agents, share) in LAYOUTS.items():
            for episodes in (arguments.episodes, 10 * arguments.episodes):
                folder = root / f"{name.replace(' ', '-')}-{episodes}"
                job = (root / "real", folder, episodes, agents, max(round(episodes * share), 1))
                # In a process of its own, since a child's peak memory starts at its parent's.
                subprocess.run([sys.executable, __file__, "--inflate", *map(str, job)], check=True)
                cost, page = run("tiltyard", "report", folder), folder / "report.html"
                figures = f"{cost.cpu_s:6.1f} {cost.peak_mb:8.0f} {page.stat().st_size / 1e6:8.1f}"
                print(f"{name:12} {episodes:8} {figures} {opening_s(page):11.1f}", flush=True)
    return None


if __name__ == "__main__":
    main()
