"""Proofs under the game's physics, on the original levels of the Video Game Level Corpus.

    python benchmarks/mario.py

Times are CPU seconds of `tiltyard.check` on one file, with the kernels already compiled. The
baseline is the tile model.
"""

import gzip
import json
import statistics
import time
from pathlib import Path

import tiltyard

LEVELS = Path(__file__).resolve().parents[2] / "shared" / "levels"
KINDS = "solvable", "impossible", "unknown"


def main() -> None:
    with gzip.open(LEVELS / "physics" / "wins.jsonl.gz") as lines:
        rows = [json.loads(line) for line in lines]
    print("| Levels | Physics | Solvable | Impossible | Unknown | Median CPU s | Longest |")
    print("|---" * 7 + "|")
    for is_won, name in (True, "won in the framework"), (False, "with no known win"):
        files = [LEVELS / row["file"] for row in rows if bool(row["actions"]) == is_won]
        for physics in "game", "tiles":
            for file in files:  # compiles whatever these levels need
                tiltyard.check(file, env={"physics": physics}, budget=100)
            kinds, times = zip(*(timed_check(file, physics) for file in files), strict=True)
            counts = " | ".join(str(kinds.count(kind)) for kind in KINDS)
            seconds = f"{statistics.median(times):.3f} | {max(times):.2f}"
            print(f"| {len(files)} {name} | `{physics}` | {counts} | {seconds} |")


def timed_check(file: Path, physics: str) -> tuple[str, float]:
    start = time.process_time()
    [row] = tiltyard.check(file, env={"physics": physics})
    return row["verdict"], time.process_time() - start


if __name__ == "__main__":
    main()
