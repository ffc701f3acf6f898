"""What `contest evolve` finds with its defaults, beside the best of its first, random generation.

    python benchmarks/contest_evolve.py [GAME ...] [--seeds N ...]

The win rate is that of the best tree against the first generation's best, on seeds that played
no part in selection. Lower fitness is better. CPU time covers the whole command on one worker,
after a tiny evolution has loaded the game's kernels.
"""

import argparse
import contextlib
import io
import json
import sys
import tempfile
import time
from typing import Any

from tiltyard.cli._main import main as tiltyard

WARM_UP = ("--population", "4", "--generations", "1", "--env", "SimulationSteps=10")


def evolve(game: str, *flags: str) -> Any:
    """Run an evolution in a scratch folder, and return its trial."""
    with tempfile.TemporaryDirectory() as folder, contextlib.redirect_stdout(io.StringIO()) as out:
        if tiltyard(["contest", "evolve", "--config", game, "-o", folder, "--json", *flags]):
            sys.exit(f"The evolution for {game} failed.")
    return json.loads(out.getvalue().splitlines()[-1])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("games", nargs="*", default=["robostrike", "soccer", "collector"])
    parser.add_argument("--seeds", nargs="+", default=["1", "2", "3"])
    arguments = parser.parse_args()

    print(f"{'game':<12}{'seed':>5}{'CPU s':>7}{'win rate':>22}{'fitness':>9}{'first best':>12}")
    for game in arguments.games:
        evolve(game, *WARM_UP)
        for seed in arguments.seeds:
            start = time.process_time()
            trial = evolve(game, "--seed", seed)
            cpu_s = time.process_time() - start
            rate = f"{trial['win_rate']:.1%} ({trial['low']:.0%} to {trial['high']:.0%})"
            print(
                f"{game:<12}{seed:>5}{cpu_s:>7.0f}{rate:>22}"
                f"{trial['fitness']:>9.1f}{trial['first_best_fitness']:>12.1f}",
                flush=True,
            )


if __name__ == "__main__":
    main()
