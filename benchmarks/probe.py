"""How surely `tiltyard probe` finds planted weaknesses, and how rarely it invents any.

    python benchmarks/probe.py

The baseline is the truth: the rules that were planted in the agent of examples/probe.
"""

import runpy
import tempfile
import time
from pathlib import Path

import tiltyard

EXAMPLE = Path(__file__).resolve().parents[1] / "examples" / "probe"
SEEDS, BUDGET = range(10), 1500
PLACES = ("first", "second", "third", "fourth", "fifth", "sixth", "seventh")
TILES = ("stone", "brick", "sky", "prize", "ledge", "coin")


def probe(agent: str, seed: int) -> list[dict[str, list[str]]]:
    with tempfile.TemporaryDirectory() as folder:
        walker = f"{EXAMPLE / 'walkers.py'}:{agent}"
        rows = tiltyard.probe(EXAMPLE / "signs.yaml", walker, folder, budget=BUDGET, seed=seed)
    return [row["conditions"] for row in rows if row["conditions"]]


def main() -> None:
    planted = [
        {f"segments.{PLACES[place]}": [TILES[tile]] for place, tile in omen.items()}
        for omen in runpy.run_path(str(EXAMPLE / "walkers.py"))["OMENS"]
    ]
    started = time.monotonic()
    found = [probe("Superstitious", seed) for seed in SEEDS]
    each_s = (time.monotonic() - started) / len(SEEDS)
    whole = sum(all(rule in rules for rule in planted) for rules in found)
    false = sum(rule not in planted for rules in found for rule in rules)
    print(
        f"All three rules, exactly: {whole} of {len(SEEDS)} seeds, with {false} false rules in all"
    )
    print(f"A probe takes {each_s:.0f} s")
    clean = sum(not probe("Careless", seed) for seed in SEEDS)
    print(f"No rule for an agent that fails 5% at random: {clean} of {len(SEEDS)} seeds")


if __name__ == "__main__":
    main()
