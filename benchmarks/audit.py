"""An audit of the 600 competition arenas: its findings by category, and its CPU time.

    python benchmarks/audit.py [--every N] [--env KEY=VALUE] [-o DIR] [--data DIR]

The baseline is `check`, which proves the same tasks once. Times are CPU seconds after compiling.
"""

import argparse
import gzip
import json
import tempfile
from pathlib import Path
from time import process_time

import tiltyard
from tiltyard.evaluation._audit.findings import Row, Tally, describe_flag

WARM_UP = ("02-10-01", "07-13-01", "10-22-01")  # between them, they call nearly every kernel
COLUMNS = {  # each with how its flags start
    "Flagged": ("",),
    "Nothing": ("trivial: nothing",),
    "Held action": ("trivial: one action held",),
    "Random": ("trivial: random",),
    "Blind or memoryless": ("trivial: blind", "trivial: memoryless"),
    "Without a thing": ("without",),
    "Duplicate": ("duplicate",),
    "Impossible": ("impossible",),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--every", type=int, default=1, help="take only every Nth arena")
    parser.add_argument("--env", action="append", default=[], help="an option of the arena")
    parser.add_argument("--no-baseline", action="store_true")
    parser.add_argument("-o", "--output", type=Path, help="a new folder, to keep the page")
    parser.add_argument("--data", type=Path, default=Path(__file__).parents[2] / "shared/arena")
    arguments = parser.parse_args()
    env = dict(pair.split("=") for pair in arguments.env)
    with tempfile.TemporaryDirectory() as scratch:
        tasks = tiltyard.load_tasks(write_suite(arguments.data, Path(scratch, "competition")))
        tiltyard.audit([t for t in tasks if t.name.endswith(WARM_UP)], Path(scratch, "warm-up"))
        tasks, start = tasks[:: arguments.every], process_time()
        rows = tiltyard.audit(tasks, arguments.output or Path(scratch, "audit"), env=env)
        print(f"audit, with its page: {len(rows)} arenas in {process_time() - start:.0f} CPU s")
    print_findings(rows)
    if not arguments.no_baseline:
        start = process_time()
        tiltyard.check(tasks, env=env)
        print(f"baseline, check: {process_time() - start:.0f} CPU s")


def write_suite(data: Path, suite: Path) -> Path:
    """Write the arenas into a folder for each category."""
    with gzip.open(data / "configs.jsonl.gz", "rt", encoding="utf-8") as lines:
        for row in map(json.loads, lines):
            source, _, name = row["id"].partition("/")
            if source == "competition":
                (suite / name[:2]).mkdir(parents=True, exist_ok=True)
                (suite / name[:2] / f"{name}.yaml").write_text(row["yaml"], encoding="utf-8")
    return suite


def print_findings(rows: list[Row]) -> None:
    print("Category", "Tasks", *COLUMNS, "Unknown", sep=" | ")
    for category in (*sorted({row["labels"]["folder2"] for row in rows}), "All"):
        own = [row for row in rows if category in (row["labels"]["folder2"], "All")]
        counts = (
            sum(any(flag.startswith(starts) for flag in row["flags"]) for row in own)
            for starts in COLUMNS.values()
        )
        print(category, len(own), *counts, Tally.of(own).verdicts["unknown"], sep=" | ")
    whole = Tally.of(rows)
    for flag in whole.flags():
        print(f"{describe_flag(flag)}: {len(whole.names[flag])}")
    for what, verdicts in whole.without.items():
        print(f"solvable tasks without {what}: {dict(verdicts)}")
    for row in rows:
        if row["task"].endswith("10-22-01"):
            print(row["task"], row["findings"], "The proof touches", row["touched"])


if __name__ == "__main__":
    main()
