"""How fast `procgen` writes variations, beside a loop that only writes the same files.

    python benchmarks/templates.py [TEMPLATE]

The default template is procgen-companion's real_example1.yaml, from the reference data.
Each figure is the best of five, start-up included, with Python's bytecode cached as it is after
`pip install`. Files go to the temporary folder (TMPDIR), whose file system accounts for much of
the time.
"""

import argparse
import itertools
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

DEFAULT_TEMPLATE = Path(__file__).parents[2] / "shared/arena/templates/upstream/real_example1.yaml"
REPEATS = 5
LARGE_SAMPLE = 20_000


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

    with tempfile.TemporaryDirectory() as scratch:
        os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
        os.environ["PYTHONPYCACHEPREFIX"] = f"{scratch}/bytecode"
        for program in ("procgen", "tiltyard"):
            seconds = min(run(program, "--help").wall_s for _ in range(REPEATS))
            print(f"{program + ' --help':<34}{seconds:>8.2f} s")
        measure_writing(template, Path(scratch))


def measure_writing(template: Path, scratch: Path) -> None:
    folders = (scratch / str(number) for number in itertools.count())

    def procgen(*arguments: object) -> Cost:
        return run("procgen", *arguments, "-o", next(folders))

    run("procgen", "gen", template, "-o", suite := next(folders))
    files = sorted(suite.glob("[0-9]*.yaml"))
    data, count = files[0].read_bytes(), len(files)
    cases = {
        ("bare writes", count): lambda: bare_writes_s(data, count, next(folders)),
        ("gen", count): lambda: procgen("gen", template).cpu_s,
        ("gen over a suite", count): lambda: run("procgen", "gen", template, "-o", suite).cpu_s,
        ("sample", LARGE_SAMPLE): lambda: procgen("sample", template, LARGE_SAMPLE).cpu_s,
    }
    # In turns, so that a busy spell of the machine falls on all alike.
    rounds = [[measure() for measure in cases.values()] for _ in range(REPEATS)]
    for (name, size), seconds in zip(cases, zip(*rounds, strict=True), strict=True):
        print(f"{f'{name}, {size:,} files':<34}{size / min(seconds):>8,.0f} files per CPU s")
    for size in (LARGE_SAMPLE // 100, LARGE_SAMPLE):
        peak_mb = procgen("sample", template, size).peak_mb
        print(f"{f'peak memory, {size:,} files':<34}{peak_mb:>8.0f} MB")


if __name__ == "__main__":
    main()
