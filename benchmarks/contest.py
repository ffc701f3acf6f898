"""The games against Unity's recorded results, and their speed.

    python benchmarks/contest.py [fidelity] [speed] [generation]

Times are CPU seconds, with the kernels already compiled.
"""

import json
import resource
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from itertools import permutations
from pathlib import Path

from tiltyard.contest._controllers.reading import read_individuals
from tiltyard.contest._games.config import load_config
from tiltyard.contest._matches.match import MatchSpec
from tiltyard.contest._matches.pool import play_match

DATA = Path(__file__).resolve().parents[2] / "shared" / "contest"
GAMES = ("robostrike", "soccer2D", "collector")
# A match is lively if, in Unity, someone fired, passed or took a target.
LIVELY = {"MissilesFired", "PassesToOponentGoal", "Passes", "PassesToOwnGoal", "TargetsAcquired"}


def fidelity() -> None:
    print("| Game | Values within 0.01 | In quiet matches | In lively ones |\n|---|---|---|---|")
    for game in GAMES:
        values = list(compared(game))
        groups = [[same for same, is_lively in values if is_lively in kinds] for kinds in
                  ((False, True), (False,), (True,))]  # fmt: skip
        print(f"| {game} | {' | '.join(f'{sum(group)} of {len(group)}' for group in groups)} |")


def compared(game: str) -> Iterator[tuple[bool, bool]]:
    """Yield, for each recorded value, whether ours agrees and whether its match was lively."""
    config = load_config(DATA / "configs" / f"conf_{game}.json", quirks=True)
    trees = read_individuals([DATA / "trees" / f"{game}.json"])
    recorded = read(f"recorded/expected_result_{game}.json")["IndividualFitnesses"]
    rounds = read("recorded/seats.json").get(game, [[[index] for index in range(len(trees))]])
    for number, matches in enumerate(rounds):
        for seats in matches:
            teams = tuple((trees[index],) for index in seats)
            result = play_match(
                config, MatchSpec(config.environments[0], teams, config.initial_seed)
            )
            theirs = [recorded[index]["IndividualMatchResults"][number] for index in seats]
            is_lively = any(LIVELY & set(their["IndividualValues"]) for their in theirs)
            for (ours,), their in zip(result.scores, theirs, strict=True):
                yield abs(ours.value - their["Value"]) < 0.01, is_lively


def speed() -> None:
    print("| Game | Agent-steps per CPU second |\n|---|---|")
    for game in GAMES:
        agent_steps_per_s(game)  # compiles
        print(f"| {game} | {statistics.median(agent_steps_per_s(game) for _ in range(3)):,.0f} |")
    for peer, (_, median, _) in read("reference/baselines.json")[
        "agent_steps_per_cpu_second"
    ].items():
        print(f"| Baseline: {peer} | {median:,} |")


def agent_steps_per_s(game: str) -> float:
    config = load_config(DATA / "configs" / f"conf_{game}.json")
    environment, trees = config.environments[0], read_individuals([DATA / "trees" / f"{game}.json"])
    lineup = config.lineup(environment)
    started, steps = time.process_time(), 0
    for seed, seats in enumerate(permutations(trees, lineup.teams)):
        fixture = MatchSpec(environment, tuple((tree,) for tree in seats), seed)
        steps += play_match(config, fixture).steps * lineup.agents
    return steps / (time.process_time() - started)


def generation() -> None:
    """One whole command: 100 trees, seven rounds of 50 matches, the store and the report."""
    with tempfile.TemporaryDirectory() as folder:
        trees = Path(folder, "trees.json")
        trees.write_text(json.dumps(read("trees/robostrike.json") * 5))
        command = [sys.executable, "-m", "tiltyard", "contest", "tournament", str(trees)]
        command += ["--config", str(DATA / "configs" / "conf_robostrike.json")]
        times = []
        for run in range(4):  # the first compiles
            before = children_cpu_s()
            subprocess.run([*command, "-o", f"{folder}/{run}"], capture_output=True, check=True)
            times.append(children_cpu_s() - before)
    print(f"One generation of 100: {statistics.median(times[1:]):.1f} CPU s")


def children_cpu_s() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def read(name: str) -> dict:
    return json.loads((DATA / name).read_text(encoding="utf-8-sig"))


if __name__ == "__main__":
    for part in (fidelity, speed, generation):
        if part.__name__ in sys.argv[1:] or len(sys.argv) == 1:
            part()
