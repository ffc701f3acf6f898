"""How fast `procgen` writes variations, beside a loop that only writes the same files.

    python benchmarks/templates.py [TEMPLATE]

The default template is procgen-companion's real_example1.yaml, from the reference data.
"""

import argparse
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

DEFAULT_TEMPLATE = Path(__file__).parents[2] / "shared/arena/templates/upstream/real_example1.yaml"
REPEATS = 5
SAMPLE_SIZES = (3_000, 30_000)


class Cost(NamedTuple):
    cpu_s: float
    wall_s: float
    peak_mb: float


def run(program: str, *arguments: object) -> Cost:
    """Run an installed program to its end. Its start-up is counted."""
    command = [str(Path(sys.executable).with_name(program)), *map(str, arguments)]
    start = time.perf_counter()
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"This failed: {' '.join(command)}")
    peak_mb = usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)
    return Cost(usage.ru_utime + usage.ru_stime, time.perf_counter() - start, peak_mb)


def median_of(measure: Callable[[], float]) -> float:
    return statistics.median(measure() for _ in range(REPEATS))


def bare_writes_s(data: bytes, files: int, folder: Path) -> float:
    folder.mkdir()
    start = time.process_time()
    for number in range(files):
        with open(f"{folder}/{number:05d}.yaml", "xb") as file:  # noqa: PTH123
            file.write(data)
    return time.process_time() - start


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("template", type=Path, nargs="?", default=DEFAULT_TEMPLATE)
    template = parser.parse_args().template
    if not template.is_file():
        sys.exit(f"{template} is absent. Name a template.")

    for program in ("procgen", "tiltyard"):
        seconds = median_of(lambda program=program: run(program, "--help").wall_s)
        print(f"{program + ' --help':<34}{seconds:>8.2f} s")

    scratch = Path(tempfile.mkdtemp())
    folders = (scratch / str(number) for number in range(sys.maxsize))
    try:
        run("procgen", "gen", template, "-o", suite := next(folders))
        files = sorted(suite.glob("[0-9]*.yaml"))
        data, count = files[0].read_bytes(), len(files)
        for name, measure in {
            "bare writes": lambda: bare_writes_s(data, count, next(folders)),
            "gen": lambda: run("procgen", "gen", template, "-o", next(folders)).cpu_s,
            "gen, over a suite": lambda: run("procgen", "gen", template, "-o", suite).cpu_s,
        }.items():
            label = f"{name}, {count:,} files"
            print(f"{label:<34}{count / median_of(measure):>8,.0f} files per CPU s")
        for size in SAMPLE_SIZES:
            cost = run("procgen", "sample", template, size, "-o", next(folders))
            label = f"sample, {size:,} files"
            print(f"{label:<34}{size / cost.cpu_s:>8,.0f} files per CPU s, {cost.peak_mb:.0f} MB")
    finally:
        shutil.rmtree(scratch)


if __name__ == "__main__":
    main()
