"""The household's graph reader, rules and planner, on VirtualHome's data and EAI's goals.

    python benchmarks/household.py [--data DIR]

Times are CPU seconds after compiling.
"""

import argparse
import gzip
import statistics
import sys
import tempfile
from collections import Counter
from pathlib import Path
from time import process_time
from typing import Any

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))

from household_data import Reference, acts_of

from tiltyard.core._registry import load_world
from tiltyard.worlds.household._graph import Graph, read_graph
from tiltyard.worlds.household._prover import prove
from tiltyard.worlds.household._scene import SceneState
from tiltyard.worlds.household._task import make_task

PROGRAMS, ROUNDS, REPEATS = 40, 200, 5
VIRTUALHOME_STEPS_PER_S = 2000


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, default=Path(__file__).parents[2] / "shared/household")
    data = parser.parse_args().data
    measure_reading(sorted(data.glob("scenes/*.json.gz")))
    released = list(Reference(data).released())
    measure_steps(released[:PROGRAMS])
    for dialect in "v1", "strict":
        measure_plans(released, dialect)


def measure_reading(scenes: list[Path]) -> None:
    """Read each scene from a plain JSON file."""
    with tempfile.TemporaryDirectory() as scratch:
        paths, means = [Path(scratch, scene.stem) for scene in scenes], []
        for scene, path in zip(scenes, paths, strict=True):
            path.write_bytes(gzip.decompress(scene.read_bytes()))
        for _ in range(4 * REPEATS):
            start = process_time()
            for path in paths:
                read_graph(path)
            means.append((process_time() - start) / len(paths))
    print(f"Reading a graph: {1000 * statistics.median(means):.1f} CPU ms.")


def measure_steps(released: list[tuple[Any, Graph]]) -> None:
    """Run each program on its own loaded scene, and take it back."""
    loaded = [(SceneState(graph), acts_of(row["text"].splitlines())) for row, graph in released]
    rates = []
    for _ in range(REPEATS + 1):
        start = process_time()
        for scene, acts in loaded:
            for _ in range(ROUNDS):
                assert scene.run(acts) is None
                scene.undo()
        rates.append(ROUNDS * sum(len(acts) for _, acts in loaded) / (process_time() - start))
    low, *_, high = rates = sorted(rates[1:])
    rate = f"{statistics.median(rates):,.0f} ({low:,.0f} to {high:,.0f})"
    print(f"Steps per CPU second: {rate}. VirtualHome: {VIRTUALHOME_STEPS_PER_S:,}.")


def measure_plans(released: list[tuple[Any, Graph]], dialect: str) -> None:
    """Judge each goal, loading its scene included."""
    options = load_world("household").read_options({"dialect": dialect})
    kinds, seconds = Counter[str](), []
    for row, graph in released:
        if any((row.get("goal") or {}).values()):
            task = make_task(graph, row["goal"], name=row["id"])
            start = process_time()
            kinds[prove(task, options, None).kind] += 1
            seconds.append(process_time() - start)
    print(f"Goals under {dialect}: {dict(kinds)}, median {statistics.median(seconds):.4f} CPU s.")


if __name__ == "__main__":
    main()
