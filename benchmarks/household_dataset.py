"""The dataset pipeline on VirtualHome's programs and seven scenes: what executes, and how fast.

    python benchmarks/household_dataset.py [rates] [speed] [--data DIR] [--every N]

DIR holds `programs.jsonl.gz`, `scenes` and `resources`. Times are CPU seconds after compiling, the
system's share included. `--every N` takes each Nth program only.
"""

import argparse
import gzip
import json
import statistics
import tempfile
from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import Path
from time import process_time
from typing import Any

from tiltyard.virtualhome._dataset.builder import Settings
from tiltyard.virtualhome._dataset.layout import ProgramFile, find_programs, find_scenes
from tiltyard.virtualhome._dataset.pipeline import build_dataset
from tiltyard.worlds.household._catalogue import Catalogue, load_catalogue
from tiltyard.worlds.household._graph import Graph

# VirtualHome 1.0: a sample of 537 programs, and 20 programs on the same machine.
ORIGINAL_RATE, ORIGINAL_PER_S = 0.70, 1.9
RATE_FLOOR, REPAIRED_FLOOR, PER_S_FLOOR = 0.66, 0.85, 40
BATCH = 100  # programs in one throwaway dataset, so that the disk does not fill
REPEATS = 5


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=["rates", "speed"])
    parser.add_argument("--data", type=Path, default=Path(__file__).parents[2] / "shared/household")
    parser.add_argument("--every", type=int, default=1)
    arguments = parser.parse_args()
    scenes = find_scenes([str(path) for path in arguments.data.glob("scenes/Trimmed*")])
    theirs = load_catalogue(arguments.data / "resources")
    with tempfile.TemporaryDirectory() as scratch:
        programs = unpack(arguments.data, Path(scratch))[:: arguments.every]
        if "rates" in arguments.parts:
            print(f"\nPercent of {len(programs):,} programs that execute, by scene")
            print(
                f"  floors {RATE_FLOOR:.0%} and, repaired, {REPAIRED_FLOOR:.0%}; "
                f"the original about {ORIGINAL_RATE:.0%}"
            )
            measure_rates("VirtualHome's resources", programs, scenes, theirs)
            measure_rates("our catalogue", programs, scenes, load_catalogue())
        if "speed" in arguments.parts:
            measure_speed(programs, scenes, theirs)


def unpack(data: Path, folder: Path) -> list[ProgramFile]:
    """Write the programs that parse as files."""
    with gzip.open(data / "programs.jsonl.gz", "rt", encoding="utf-8") as lines:
        for row in map(json.loads, lines):
            if row["parses"]:
                path = folder / "withoutconds" / f"{row['id']}.txt"
                path.parent.mkdir(parents=True, exist_ok=True)
                path.write_text(row["text"], encoding="utf-8")
    return find_programs(folder, folder)


def measure_rates(
    name: str, programs: Sequence[ProgramFile], scenes: Mapping[str, Graph], catalogue: Catalogue
) -> None:
    # Repair leaves alone what runs as written, so one build gives both figures.
    settings = Settings(repair=True, state_lists=False)
    rows: list[dict[str, Any]] = []
    for first in range(0, len(programs), BATCH):
        with tempfile.TemporaryDirectory() as root:
            batch = programs[first : first + BATCH]
            rows += build_dataset(batch, scenes, catalogue, Path(root), settings)
    repaired = [row for row in rows if row["executable"]]
    as_written = [row for row in repaired if not row["inserted"]]
    print(f"  {name}")
    for label, executed in (("as written", as_written), ("repaired", repaired)):
        counts = Counter(row["scene"] for row in executed)
        print(f"    {label:<12}", *(f"{100 * counts[s] / len(programs):5.1f}" for s in scenes))
    inserted = statistics.median(len(row["inserted"]) for row in repaired if row["inserted"])
    left = Counter(row["reason"] for row in rows if row["reason"])
    print(f"    a median of {inserted:g} steps inserted; still failing: {dict(left.most_common())}")


def measure_speed(
    programs: Sequence[ProgramFile], scenes: Mapping[str, Graph], catalogue: Catalogue
) -> None:
    """Time whole builds, from program files to five folders, each program on one scene."""

    def timed(batch: Sequence[ProgramFile]) -> tuple[float, list[ProgramFile], list[int]]:
        with tempfile.TemporaryDirectory() as root:
            start = process_time()
            rows = build_dataset(
                batch, scenes, catalogue, Path(root), Settings(), scenes_per_program=1
            )
            rate = len(rows) / (process_time() - start)
            sizes = [path.stat().st_size for path in Path(root).glob("state_list/**/*.json")]
        return rate, [p for p, row in zip(batch, rows, strict=True) if row["executable"]], sizes

    timed(programs[:5])  # compiles the rules
    mixed, executing, sizes = [], [], []
    for repeat in range(REPEATS):
        rate, executable, written = timed(programs[repeat :: max(len(programs) // BATCH // 2, 1)])
        mixed.append(rate)
        executing.append(timed(executable)[0])
        sizes += written
    print(f"\nPrograms per CPU second (floor {PER_S_FLOOR}, the original {ORIGINAL_PER_S})")
    for label, rates in (("programs that parse", mixed), ("programs that execute", executing)):
        print(
            f"  {label}: median {statistics.median(rates):.0f}, "
            f"from {min(rates):.0f} to {max(rates):.0f}"
        )
    print(f"  a state list has {statistics.mean(sizes) / 1e6:.1f} MB on average")


if __name__ == "__main__":
    main()
