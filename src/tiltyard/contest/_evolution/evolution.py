"""`tiltyard.evolve_trees`: generations, their checkpoint, and a test of the best on new seeds."""

import json
from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from itertools import product
from pathlib import Path
from statistics import fmean
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tiltyard.contest._controllers.individual import BehaviourTree, Individual
from tiltyard.contest._controllers.tree import TreeNode, from_rows, looped
from tiltyard.contest._controllers.tree_writer import refuse_foreign, trees_to_json
from tiltyard.contest._evolution.breeding import Breeder, terminals_for
from tiltyard.contest._games.config import load_config
from tiltyard.contest._games.game import GameConfig, load_game
from tiltyard.contest._matches.match import Pairing
from tiltyard.contest._matches.pool import PlayPairings, match_pool
from tiltyard.contest._ratings.online import SYSTEMS
from tiltyard.contest._tournaments.evaluation import Standing, check_count, evaluate
from tiltyard.contest._tournaments.rules import Rules, rules_from
from tiltyard.core._errors import InputError, Problem
from tiltyard.core._files import write_text
from tiltyard.core._identity import derive_seed
from tiltyard.core._json import read_json
from tiltyard.core._options import Choice, whole
from tiltyard.core._weights import Checkpoint
from tiltyard.evaluation._analysis.statistics import pass_rate
from tiltyard.runtime._executor import choose_workers
from tiltyard.runtime._output import in_the_way, open_output
from tiltyard.runtime._progress import console, progress_bar, resumable

MAX_POPULATION = 10_000
FINALIST_TEAMS = 12
PLAYOFF_SEEDS = 8
TRIAL_SEEDS = 100
FORMAT = "tiltyard contest evolution"
FORMAT_VERSION = 1
TREE_FILES = ("best", "first_best", "population")

_MAX_CHECKPOINT_BYTES = 256 * 2**20


@dataclass(frozen=True, kw_only=True)
class TreeGeneration:
    """An evaluated population. Trees are bodies, without RootNode and Repeat."""

    number: int  # from 1
    ranked: tuple[TreeNode, ...]  # best first
    first_best: TreeNode  # of generation 1
    best_fitness: float  # the leader's mean for one match
    mean_fitness: float


def as_individual(body: TreeNode, name: str = "tree") -> Individual:
    return Individual(name, (BehaviourTree(looped(body)),))


def evolve_trees(
    output: str | Path,
    *,
    config: str | Path,
    env: Mapping[str, Any] | None = None,
    giant_quirks: bool = False,
    population: int = 100,
    generations: int | None = None,
    workers: int = 1,
    scheduler: str | None = None,
    progress: bool = False,
    on_row: Callable[[dict[str, Any]], object] | None = None,
    **rules: Any,
) -> list[dict[str, Any]]:
    """Evolve behaviour trees into a folder. Repeating a call resumes it.

    Args:
        output: The folder for the trees and the checkpoint.
        config: A game's name, or a configuration file of GIANT or EARS.
        env: Changes to the configuration's keys.
        giant_quirks: Whether to keep the faults of GIANT that change results.
        population: Trees in a generation.
        generations: How many in all. By default, about three CPU minutes' worth.
        workers: Processes that play at once.
        scheduler: The address of a Dask scheduler, whose workers then play.
        progress: Whether to show a bar and notes on stderr.
        on_row: Called with each row as soon as it is known.
        **rules: As for `tournament`, but without the system `bradley-terry`.

    Returns:
        The rows of `tiltyard contest evolve --json`: one for each new generation, and then the
        result of the best tree against the first generation's best.

    Raises:
        InputError: If an input cannot be used, or the folder holds other work.
    """
    folder, pool = Path(output), choose_workers(workers, scheduler)
    loaded = load_config(config, env or {}, quirks=giant_quirks)
    if system := rules.get("system"):
        Choice(None, SYSTEMS).read("system", system)
    settings = rules_from(loaded, **rules)
    fewest = max(settings.seats * settings.team_size, 2)
    size = whole("population", population, fewest, MAX_POPULATION)
    check_count(size, settings)
    wanted = None if generations is None else whole("generations", generations, 1)
    notes, rows = console(stderr=True, quiet=not progress), []
    paths = {name: folder / f"{name}.json" for name in TREE_FILES}

    def add_row(**row: Any) -> None:
        rows.append(row)
        if on_row:
            on_row(row)

    new, writes = _JsonCheckpoint(loaded, settings, size), [path.name for path in paths.values()]
    with open_output(folder, new, "evolution", writes=writes) as checkpoint:
        for path in paths.values():
            refuse_foreign(path)
        last = checkpoint.load_generation()
        done = last.number if last else 0
        total = wanted or max(_usual_generations(loaded), done)
        if done > total:
            cause = f"this folder holds {done:,} generations, more than {total:,}."
            raise InputError(Problem(f"{cause} Ask for as many, or name another.", folder))
        if done:
            notes.print(f"Resuming after generation {done:,}.")
        with resumable(notes), match_pool(loaded, pool) as play:
            evolution = TreeEvolution(loaded, settings, size, play)
            with progress_bar("Evolving", total, done, quiet=not progress) as advance:
                while last is None or last.number < total:
                    last = evolution.after(last)
                    checkpoint.save_generation(last)
                    add_row(
                        generation=last.number,
                        best_fitness=last.best_fitness,
                        mean_fitness=last.mean_fitness,
                        mean_nodes=fmean(2 + tree.size for tree in last.ranked),
                    )
                    advance(1, description=f"Evolving, mean fitness {last.mean_fitness:.1f}")
            best = evolution.best_of(last.ranked, last.first_best)
            groups = [best], [last.first_best], last.ranked
            for path, trees in zip(paths.values(), groups, strict=True):
                write_text(path, json.dumps(trees_to_json(list(map(as_individual, trees)))) + "\n")
            result = evolution.compare(best, last.first_best)
    add_row(**result, **{name: str(path) for name, path in paths.items()})
    return rows


def _usual_generations(config: GameConfig) -> int:
    """Return as many as take about three CPU minutes with 100 trees, and at most 60."""
    agent_steps = config.steps * config.lineup(config.environments[0]).agents
    return min(max(160_000 // agent_steps, 10), 60)


class TreeEvolution:
    """Each generation depends on the one before, its number and the rules' seed alone."""

    def __init__(self, config: GameConfig, rules: Rules, size: int, play: PlayPairings) -> None:
        game = load_game(config.game)
        rays = 2 * config.parameters["RaysPerDirection"] + 1
        targets = max(len(config.compile_options.targets), 1)
        self._terminals = terminals_for(game.slots, game.gauges, targets=targets, rays=rays)
        self._rules, self._size, self._play = rules, size, play

    def after(self, parents: TreeGeneration | None) -> TreeGeneration:
        """Breed and evaluate the next generation, or the first."""
        number = parents.number + 1 if parents else 1
        breeder = Breeder(self._terminals, derive_seed(self._rules.seed, "breeding", number))
        if parents:
            trees = breeder.next_generation(parents.ranked)
        else:
            trees = breeder.first_generation(self._size)
        standings = self._rank(trees, self._rules_for("generation", number))
        # Wins alone favour small, safe gains. A new skill first shows as a few very good matches.
        orders = [sorted(standings, key=lambda own: _mean_fitness([own])), standings]
        if parents and self._rules.seats > 1:
            # Trees that meet only each other can drift, and lose to their own ancestors.
            own, rival = self._duel(trees, parents.first_best, 1, "yardstick", number)
            leads = (rival - own).min(axis=1)
            orders.append(sorted(standings, key=lambda own: -leads[own.index]))
        turns = {own.index: own for row in zip(*orders, strict=True) for own in row}
        standings = list(turns.values())
        ranked = tuple(trees[standing.index] for standing in standings)
        return TreeGeneration(
            number=number,
            ranked=ranked,
            first_best=parents.first_best if parents else self.best_of(ranked),
            best_fitness=_mean_fitness(standings[:1]),
            mean_fitness=_mean_fitness(standings),
        )

    def best_of(self, ranked: Sequence[TreeNode], baseline: TreeNode | None = None) -> TreeNode:
        """Return the winner of a longer playoff among the leaders, who were partly lucky.

        Those that beat the baseline most often go first.
        """
        finalists = ranked[: FINALIST_TEAMS * self._rules.team_size]
        rules = replace(self._rules_for("playoff"), seeds_per_match=PLAYOFF_SEEDS, swap_seats=True)
        if rules.seats == 2:
            rules = replace(rules, evaluator="tournament", organisation="round-robin", rounds=1)
        order = [standing.index for standing in self._rank(finalists, rules)]
        if baseline is not None and rules.seats > 1:
            own, rival = self._duel(finalists, baseline, 2 * PLAYOFF_SEEDS, "final")
            wins = (rival - own > rules.draw_tolerance).sum(axis=1)
            order.sort(key=lambda index: -wins[index])
        return finalists[order[0]]

    def compare(self, tree: TreeNode, rival: TreeNode) -> dict[str, Any]:
        """Play two trees on held-out seeds, which selection never draws. A draw is not a win."""
        (own,), (other,) = self._duel([tree], rival, TRIAL_SEEDS, "trial")
        leads, tolerance = other - own, self._rules.draw_tolerance
        seeds = np.repeat(np.arange(TRIAL_SEEDS), len(leads) // TRIAL_SEEDS)
        wins = pass_rate(leads > tolerance, seeds)
        assert wins is not None
        return {
            "win_rate": wins.value,
            "low": wins.low,
            "high": wins.high,
            "wins": wins.passes,
            "draws": int(np.sum(abs(leads) <= tolerance)),
            "matches": wins.episodes,
            "fitness": fmean(own),
            "first_best_fitness": fmean(other),
        }

    def _duel(
        self, trees: Sequence[TreeNode], rival: TreeNode, seeds: int, *purpose: str | int
    ) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
        """Return each tree's fitness and the rival's, by tree and match, in both seatings.

        Each fills half of the seats with copies. In a solo game each plays alone on every seed.
        """
        rules, rival_index = self._rules, len(trees)
        pairings: list[Pairing] = []
        for tree, number, first in product(range(len(trees)), range(seeds), range(2)):
            sides = tuple((tree, rival_index)[(first + seat) % 2] for seat in range(rules.seats))
            teams = tuple((side,) * rules.team_size for side in sides)
            seed = derive_seed(rules.seed, *purpose, number)
            pairings.append(Pairing(0, len(pairings), teams, sides, seed))
        results = self._play([*map(as_individual, trees), as_individual(rival)], pairings)
        values: tuple[list[float], list[float]] = ([], [])
        for pairing, scores in zip(pairings, results, strict=True):
            seats = list(zip(pairing.team_ids, scores, strict=True))
            for side in set(pairing.team_ids):
                own = (score.value for owner, team in seats if owner == side for score in team)
                values[side == rival_index].append(fmean(own))
        return np.reshape(values[0], (len(trees), -1)), np.reshape(values[1], (len(trees), -1))

    def _rules_for(self, *purpose: str | int) -> Rules:
        rules = self._rules
        if rules.same_starts:
            return rules
        # Trees that play alone can only be compared on the same starts.
        return replace(rules, seed=derive_seed(rules.seed, *purpose), same_starts=rules.seats == 1)

    def _rank(self, trees: Sequence[TreeNode], rules: Rules) -> list[Standing]:
        individuals = [as_individual(tree) for tree in trees]
        standings = evaluate(len(trees), rules, lambda pairings: self._play(individuals, pairings))
        return standings.ranked()


def _mean_fitness(standings: Sequence[Standing]) -> float:
    return fmean([seen.score.value for own in standings for seen in own.appearances] or [0.0])


class _JsonCheckpoint(Checkpoint):
    """The last finished generation. Trees are no arrays, so the file is plain JSON."""

    def __init__(self, config: GameConfig, rules: Rules, population: int) -> None:
        settings = {**config.data, **{k.replace("_", " "): v for k, v in asdict(rules).items()}}
        settings |= {"population": population, "game version": load_game(config.game).version}
        super().__init__("checkpoint.json", FORMAT, settings)

    def _load(self) -> dict[str, Any]:
        data = read_json(self.path, max_bytes=_MAX_CHECKPOINT_BYTES)
        if not isinstance(data, dict) or data.get("format") != FORMAT:
            raise in_the_way(self.path, "the evolution")
        if data.get("version") != FORMAT_VERSION:
            fix = "Use that one, or name another folder with -o."
            raise InputError(Problem(f"another version of Tiltyard wrote this. {fix}", self.path))
        return data

    def load_generation(self) -> TreeGeneration | None:
        if (stored := self.about().get("generation")) is None:
            return None
        with self.restoring():
            return TreeGeneration(
                number=int(stored["number"]),
                ranked=tuple(map(from_rows, stored["ranked"])),
                first_best=from_rows(stored["first_best"]),
                best_fitness=float(stored["best_fitness"]),
                mean_fitness=float(stored["mean_fitness"]),
            )

    def save_generation(self, generation: TreeGeneration) -> None:
        data = {"format": FORMAT, "version": FORMAT_VERSION, "settings": self.settings}
        text = json.dumps({**data, "generation": vars(generation)}, default=TreeNode.rows)
        write_text(self.path, text)
