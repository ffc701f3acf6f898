"""The dataset pipeline on VirtualHome's programs and seven scenes: what executes, and how fast.

    python benchmarks/household_dataset.py [rates] [speed] [graphs] [--data DIR] [--every N]

DIR holds `programs.jsonl.gz`, `scenes` and `resources`. Times are CPU seconds after compiling, the
system's share included. `--every N` takes each Nth program only.
"""

import argparse
import gzip
import json
import statistics
import tempfile
from collections import Counter
from collections.abc import Sequence
from itertools import pairwise
from pathlib import Path
from time import process_time
from typing import Any

from tiltyard import build_dataset
from tiltyard.virtualhome._graph_writer import write_graph
from tiltyard.virtualhome._plans.binding import BindingSettings, ProgramRunner
from tiltyard.worlds.household._catalogue import load_catalogue
from tiltyard.worlds.household._program import parse_program
from tiltyard.worlds.household._shipped import load_scene

# VirtualHome 1.0: a sample of 537 programs, and 20 programs on the same machine.
ORIGINAL_RATE, ORIGINAL_PER_S = 0.70, 1.9
RATE_FLOOR, REPAIRED_FLOOR, PER_S_FLOOR = 0.66, 0.85, 40
BATCH = 100  # programs in one throwaway dataset, so that the disk does not fill
REPEATS = 5

Row = dict[str, Any]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=["rates", "speed", "graphs"])
    parser.add_argument("--data", type=Path, default=Path(__file__).parents[2] / "shared/household")
    parser.add_argument("--every", type=int, default=1)
    arguments = parser.parse_args()
    scenes, theirs = sorted(arguments.data.glob("scenes/Trimmed*")), arguments.data / "resources"
    with gzip.open(arguments.data / "programs.jsonl.gz", "rt", encoding="utf-8") as lines:
        rows = sorted(map(json.loads, lines), key=lambda row: row["id"])
        programs = [row for row in rows if row["parses"]][:: arguments.every]
    if "rates" in arguments.parts:
        print(f"\nPercent of {len(programs):,} programs that execute, by scene")
        print(
            f"  floors {RATE_FLOOR:.0%} and, repaired, {REPAIRED_FLOOR:.0%}; "
            f"the original about {ORIGINAL_RATE:.0%}"
        )
        measure_rates("VirtualHome's resources", programs, scenes, theirs)
        measure_rates("our catalogue", programs, scenes, None)
    if "speed" in arguments.parts:
        measure_speed(programs, scenes, theirs)
    if "graphs" in arguments.parts:
        measure_graphs(scenes)


def build(programs: Sequence[Row], **options: Any) -> tuple[list[Row], float, list[int]]:
    """Build a throwaway dataset. Return its rows, its CPU seconds and its state lists' sizes."""
    with tempfile.TemporaryDirectory() as scratch:
        source, output = Path(scratch, "withoutconds"), Path(scratch, "out")
        for program in programs:
            path = source / f"{program['id']}.txt"
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(program["text"], encoding="utf-8")
        start = process_time()
        rows = build_dataset(source, output, **options)
        seconds = process_time() - start
        return rows, seconds, [path.stat().st_size for path in output.glob("state_list/**/*.json")]


def measure_rates(
    name: str, programs: Sequence[Row], scenes: Sequence[Path], resources: Path | None
) -> None:
    # Repair leaves alone what runs as written, so one build gives both figures.
    options = {"scene": scenes, "resources": resources, "repair": True, "state_lists": False}
    rows: list[Row] = []
    for first in range(0, len(programs), BATCH):
        rows += build(programs[first : first + BATCH], **options)[0]
    repaired = [row for row in rows if row["executable"]]
    as_written = [row for row in repaired if not row["inserted"]]
    print(f"  {name}")
    for label, executed in (("as written", as_written), ("repaired", repaired)):
        counts = Counter(row["scene"] for row in executed)
        print(
            f"    {label:<12}", *(f"{100 * counts[s] / len(programs):5.1f}" for s in sorted(counts))
        )
    inserted = statistics.median(len(row["inserted"]) for row in repaired if row["inserted"])
    left = Counter(row["reason"] for row in rows if row["reason"])
    print(f"    a median of {inserted:g} steps inserted; still failing: {dict(left.most_common())}")


def measure_speed(programs: Sequence[Row], scenes: Sequence[Path], resources: Path) -> None:
    """Time whole builds, from files to five folders, each program on one scene."""

    def timed(batch: Sequence[Row]) -> tuple[float, list[Row], list[int]]:
        rows, seconds, sizes = build(batch, scene=scenes, resources=resources, scenes_per_program=1)
        executable = [p for p, row in zip(batch, rows, strict=True) if row["executable"]]
        return len(rows) / seconds, executable, sizes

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


def measure_graphs(scenes: Sequence[Path]) -> None:
    """Time the parts of going from JSON to JSON, on scenes that this process has not written."""
    program = parse_program("[Walk] <freezer> (1)\n[Open] <freezer> (1)")
    settings = BindingSettings(load_catalogue(), None, 0, None)
    parts: dict[str, list[float]] = {"reading": [], "running": [], "writing": []}
    with tempfile.TemporaryDirectory() as scratch:
        for number, scene in enumerate([*scenes] * REPEATS):
            data = json.loads(gzip.decompress(scene.read_bytes()))
            for node in data["nodes"]:
                node["prefab_name"] = f"{node['class_name']}_{number}"  # so that no cache helps
            path = Path(scratch, f"{number}.json")
            path.write_text(json.dumps(data))
            times = [process_time()]
            graph = load_scene(path)
            times.append(process_time())
            execution = ProgramRunner(graph, "v1", settings).run(program, "search")
            final = execution.scene.graph()
            times.append(process_time())
            write_graph(path.with_suffix(".out.json"), final)
            for seconds, pair in zip(
                parts.values(), pairwise([*times, process_time()]), strict=True
            ):
                seconds.append(pair[1] - pair[0])
    print("\nFrom JSON to JSON, in median CPU ms")
    for label, seconds in parts.items():
        print(f"  {label}: {1000 * statistics.median(seconds):.1f}")


if __name__ == "__main__":
    main()
