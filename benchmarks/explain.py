"""The share of a run's CPU time that explaining takes, and how closely `explain` finds the step.

python benchmarks/explain.py [SOURCE...] [--sample N]
"""

import argparse
import statistics
import tempfile
import time
from pathlib import Path
from typing import Any
from unittest.mock import patch

import tiltyard
from tiltyard.api import _execute

SOURCES = [f"{world}:all" for world in ("arena", "household", "mario", "voxel", "zelda")]
AGENTS = ["heuristic", "random"]


def timed_run(source: str, folder: Path, sample: int) -> tuple[float, float]:
    """Return the CPU seconds of a run, and those that it spent explaining."""
    spent, explain = [], _execute.explain_within_share

    def timed(*arguments: Any) -> None:
        began = time.process_time()
        explain(*arguments)
        spent.append(time.process_time() - began)

    with patch.object(_execute, "explain_within_share", timed):
        began = time.process_time()
        tiltyard.run(source, AGENTS, folder, sample=sample)
    return time.process_time() - began, spent[0]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sources", nargs="*", default=SOURCES)
    parser.add_argument("--sample", type=int, default=200)
    arguments = parser.parse_args()
    print("source | run, CPU s | explaining | failures | exact | median gap | CPU ms each")
    for source in arguments.sources:
        with tempfile.TemporaryDirectory() as scratch:
            timed_run(source, Path(scratch, "warm-up"), 2)
            whole, part = timed_run(source, Path(scratch, "run"), arguments.sample)
            with patch.object(_execute, "explain_within_share"):
                tiltyard.run(source, AGENTS, Path(scratch, "few"), sample=arguments.sample // 8)
            with patch("tiltyard.api._explain.write_report"):
                began = time.process_time()
                rows = tiltyard.explain(Path(scratch, "few"))
                each_ms = 1000 * (time.process_time() - began) / len(rows)
        gaps = [row["lost_at"] - row["winnable_until"] - 1 for row in rows]
        exact = f"{gaps.count(0) / len(gaps):.0%} | {statistics.median(gaps):g}"
        share = f"{whole:.1f} | {part / whole:.0%}"
        print(f"{source} | {share} | {len(rows)} | {exact} | {each_ms:.0f}", flush=True)


if __name__ == "__main__":
    main()
