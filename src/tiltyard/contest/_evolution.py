"""Evolving behaviour trees for a game, and a trial of whether that got anywhere."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import product
from statistics import fmean

import numpy as np
from numpy.typing import NDArray

from tiltyard.contest._breeding import Breeder, terminals_for
from tiltyard.contest._controllers.individual import Individual, Tree
from tiltyard.contest._controllers.tree import Node, looped
from tiltyard.contest._evaluation import check_field, evaluate
from tiltyard.contest._games.config import Config
from tiltyard.contest._games.registry import load_game
from tiltyard.contest._local_play import PlayAmong
from tiltyard.contest._rules import Rules
from tiltyard.contest._standings import Pairing, Standing
from tiltyard.core._errors import InputError
from tiltyard.core._identity import derive_seed
from tiltyard.evaluation._analysis.statistics import Rate, pass_rate

MAX_POPULATION = 10_000
FINALIST_TEAMS = 12
PLAYOFF_SEEDS = 8
TRIAL_SEEDS = 100


@dataclass(frozen=True, slots=True, kw_only=True)
class Generation:
    """An evaluated population. Trees are bodies, without RootNode and Repeat."""

    number: int  # from 1
    ranked: tuple[Node, ...]  # best first
    first_best: Node  # of generation 1
    best_fitness: float  # the leader's mean for one match
    mean_fitness: float


@dataclass(frozen=True, slots=True, kw_only=True)
class Trial:
    """How one tree did against another. A draw is not a win."""

    wins: Rate
    draws: int
    fitness: float  # the mean for one individual in one match
    rival_fitness: float


def as_individual(body: Node, name: str = "tree") -> Individual:
    return Individual(name, (Tree(looped(body)),))


def usual_generations(config: Config) -> int:
    """Return as many as take about three CPU minutes with 100 trees, and at most 60."""
    agent_steps = config.steps * config.lineup(config.environments[0]).agents
    return min(max(160_000 // agent_steps, 10), 60)


def check_population(size: int, rules: Rules) -> None:
    least = max(rules.seats * rules.team_size, 2)
    if not least <= size <= MAX_POPULATION:
        raise InputError(
            f"a population of {size:,} is outside the limit of {least} to {MAX_POPULATION:,}."
        )
    check_field(size, rules)


class Evolution:
    """Each generation depends on the one before, its number and the rules' seed alone."""

    def __init__(self, config: Config, rules: Rules, size: int, play: PlayAmong) -> None:
        game = load_game(config.game)
        rays = 2 * config.parameters["RaysPerDirection"] + 1
        targets = max(len(config.targets), 1)
        self._terminals = terminals_for(game.slots, game.gauges, targets=targets, rays=rays)
        self._rules = rules
        self._size = size
        self._play = play

    def after(self, parents: Generation | None) -> Generation:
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
        return Generation(
            number=number,
            ranked=ranked,
            first_best=parents.first_best if parents else self.best_of(ranked),
            best_fitness=_mean_fitness(standings[:1]),
            mean_fitness=_mean_fitness(standings),
        )

    def best_of(self, ranked: Sequence[Node], yardstick: Node | None = None) -> Node:
        """Return the winner of a longer playoff among the leaders, who were partly lucky.

        Those that beat the yardstick most often go first.
        """
        finalists = ranked[: FINALIST_TEAMS * self._rules.team_size]
        rules = replace(self._rules_for("playoff"), seeds_per_match=PLAYOFF_SEEDS, swap_seats=True)
        if rules.seats == 2:
            rules = replace(rules, evaluator="tournament", organisation="round-robin", rounds=1)
        order = [standing.index for standing in self._rank(finalists, rules)]
        if yardstick is not None and rules.seats > 1:
            own, rival = self._duel(finalists, yardstick, 2 * PLAYOFF_SEEDS, "final")
            wins = (rival - own > rules.draw_tolerance).sum(axis=1)
            order.sort(key=lambda index: -wins[index])
        return finalists[order[0]]

    def trial(self, tree: Node, rival: Node) -> Trial:
        """Compare two trees on seeds that selection never draws on."""
        (own,), (other,) = self._duel([tree], rival, TRIAL_SEEDS, "trial")
        leads, tolerance = other - own, self._rules.draw_tolerance
        seeds = np.repeat(np.arange(TRIAL_SEEDS), len(leads) // TRIAL_SEEDS)
        wins = pass_rate(leads > tolerance, seeds)
        assert wins is not None
        draws = int(np.sum(abs(leads) <= tolerance))
        return Trial(wins=wins, draws=draws, fitness=fmean(own), rival_fitness=fmean(other))

    def _duel(
        self, trees: Sequence[Node], rival: Node, seeds: int, *purpose: str | int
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
            pairings.append(
                Pairing(round=0, id=len(pairings), teams=teams, team_ids=sides, seed=seed)
            )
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

    def _rank(self, trees: Sequence[Node], rules: Rules) -> list[Standing]:
        individuals = [as_individual(tree) for tree in trees]
        standings = evaluate(len(trees), rules, lambda pairings: self._play(individuals, pairings))
        return standings.ranked()


def _mean_fitness(standings: Sequence[Standing]) -> float:
    return fmean([seen.score.value for own in standings for seen in own.appearances] or [0.0])
