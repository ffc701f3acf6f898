"""What `tiltyard demos` costs: the whole command, with start-up, in one process.

python benchmarks/demos.py [SOURCE...] [--sample 1000]
"""

import argparse
import os
import subprocess
import sys
import tempfile
from pathlib import Path


def cpu_seconds(source: str, sample: int, output: Path) -> float:
    command = ["-m", "tiltyard", "demos", source, "--sample", str(sample), "-o", str(output)]
    before = os.times()
    subprocess.run([sys.executable, *command], check=True, stdout=subprocess.DEVNULL)
    after = os.times()
    return sum(after[2:4]) - sum(before[2:4])  # the children's user and system time


def main() -> None:
    parser = argparse.ArgumentParser()
    parser.add_argument("sources", nargs="*", default=["household:all"])
    parser.add_argument("--sample", type=int, default=1000)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        output = Path(folder, "demos.jsonl")
        for source in arguments.sources:
            cpu_seconds(source, 10, output)  # compiles
            cost = cpu_seconds(source, arguments.sample, output)
            rows = len(output.read_bytes().splitlines())
            print(f"{source}: {rows:,} of {arguments.sample:,} written in {cost:.1f} CPU s")


if __name__ == "__main__":
    main()
