"""How often the Bradley-Terry fit's 95% intervals hold the true rating, in simulated contests."""

import sys
from typing import NamedTuple

import numpy as np

from tiltyard.contest._ratings.bradley_terry import MEAN_RATING, POINTS_PER_LOGIT, fit_ratings
from tiltyard.contest._ratings.online import RankedTeams


class Design(NamedTuple):
    players: int
    matches: int
    spread: float = 200  # of the true ratings; on a ladder, the gap between neighbours
    seats: int = 2
    team_size: int = 1
    draws: float = 0.0  # their probability between equals
    is_ladder: bool = False  # only neighbours meet


DESIGNS = {
    "2 players, 10 games": Design(2, 10),
    "8 players, 24 games": Design(8, 24),
    "8 players, 400 games": Design(8, 400),
    "far apart": Design(8, 100, spread=600),
    "100 players, 350 games": Design(100, 350),
    "30% draws": Design(8, 100, draws=0.3),
    "teams of two": Design(8, 100, team_size=2),
    "four-way matches": Design(8, 50, seats=4),
    "a ladder of 20": Design(20, 1000, spread=150, is_ladder=True),
}


def simulate(design: Design, truth: np.ndarray, rng: np.random.Generator) -> list[RankedTeams]:
    matches = []
    for number in range(design.matches):
        chosen = rng.permutation(design.players)[: design.seats * design.team_size]
        if design.is_ladder:
            chosen = number % (design.players - 1) + np.arange(2)
        teams = chosen.reshape(design.seats, -1)
        strengths = truth[teams].sum(axis=1) / POINTS_PER_LOGIT
        if design.seats > 2:  # Plackett-Luce
            ranks = (-strengths - rng.gumbel(size=design.seats)).argsort().argsort().tolist()
        else:
            score = 1 / (1 + np.exp(strengths[1] - strengths[0]))
            half, luck = design.draws * min(score, 1 - score), rng.random()
            ranks = [int(luck > score + half), int(luck < score - half)]
        matches.append(([tuple(team) for team in teams.tolist()], ranks))
    return matches


def coverage(design: Design, repeats: int) -> float:
    rng, held = np.random.default_rng(0), []
    for _ in range(repeats):
        truth = rng.normal(0, design.spread, design.players)
        if design.is_ladder:
            truth = design.spread * np.arange(design.players)
        ratings = fit_ratings(simulate(design, truth, rng))
        for player, own in ratings.items():
            group = [other for other, rating in ratings.items() if rating.group == own.group]
            held.append(own.low <= MEAN_RATING + truth[player] - truth[group].mean() <= own.high)
    return float(np.mean(held))


if __name__ == "__main__":
    for name, design in DESIGNS.items():
        repeats = int(sys.argv[1]) if sys.argv[1:] else 4000 // design.players
        print(f"{name:<24}{coverage(design, repeats):.1%}", flush=True)
