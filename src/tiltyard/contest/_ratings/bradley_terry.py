"""The Bradley-Terry model, fitted to all results at once so that their order cannot matter.

A team's strength is the sum of its members', and a draw is half a win for each side. A normal prior
keeps the undefeated and the winless finite. Deviations come from the Laplace approximation.
"""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import combinations
from statistics import NormalDist
from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from tiltyard.contest._ratings.online import RankedTeams

MEAN_RATING = 1000.0
POINTS_PER_LOGIT = 400 / math.log(10)  # Elo's scale
LEAST_PRIOR_DEVIATION = 350.0  # that of a new player in Glicko
MAX_INVERTED = 3000  # players; the deviations of a larger group are estimated from samples

_Z = NormalDist().inv_cdf(0.975)
_SAMPLES = 200
_MAX_ITERATIONS, _BISECTIONS = 200, 30

Vector: TypeAlias = NDArray[np.float64]
Team: TypeAlias = tuple[int, ...]
_Pair: TypeAlias = tuple[Team, Team]


class Estimate(NamedTuple):
    """A value with its 95% interval.

    All is None without a match, and the interval where nothing shows the spread. A fitted rating
    compares only within its `group`: no chain of matches joins two. Group 1 is the largest.
    """

    value: float | None = None
    deviation: float | None = None
    low: float | None = None
    high: float | None = None
    group: int | None = None


@dataclass(frozen=True)
class _Pairs:
    """A row for each pair of teams that met, in a group of `count` players."""

    count: int
    members: NDArray[np.int64]  # (pairs, 2 * team size), the first team's and then the second's
    signs: Vector  # (2 * team size,), 1 for the first team
    games: Vector
    wins: Vector  # of the first team

    def leads(self, strengths: Vector) -> Vector:
        return strengths[self.members] @ self.signs

    def by_player(self, values: Vector, power: int = 1) -> Vector:
        """Sum a value of each pair for its players, signed by their side unless `power` is 2."""
        spread = np.outer(values, self.signs**power)
        return np.bincount(self.members.ravel(), spread.ravel(), self.count).astype(np.float64)

    def probabilities(self, strengths: Vector) -> Vector:
        return np.asarray((1 + np.tanh(self.leads(strengths) / 2)) / 2, np.float64)

    def information(self, strengths: Vector) -> Vector:
        probability = self.probabilities(strengths)
        return self.games * probability * (1 - probability)


def fit_ratings(matches: Iterable[RankedTeams]) -> dict[int, Estimate]:
    """Rate each player that took part, against the mean of its group. Teams are of one size."""
    games, wins = _tally(matches)
    groups = _connected_groups(first + second for first, second in games)
    numbers = {player: number for number, group in enumerate(groups) for player in group}
    meetings: list[list[_Pair]] = [[] for _ in groups]
    for pair in sorted(games):
        meetings[numbers[pair[0][0]]].append(pair)
    ratings = {}
    for number, (group, met) in enumerate(zip(groups, meetings, strict=True), 1):
        pairs = _Pairs(
            count=len(group),
            members=np.searchsorted(group, [first + second for first, second in met]),
            signs=np.repeat([1.0, -1.0], len(met[0][0])),
            games=np.array([games[pair] for pair in met]),
            wins=np.array([wins[pair] for pair in met]),
        )
        # Rounded, so that equal records tie.
        figures = np.multiply(_fit(pairs), POINTS_PER_LOGIT).round(4).T.tolist()
        for player, (strength, deviation, below, above) in zip(group, figures, strict=True):
            value = MEAN_RATING + strength
            ratings[player] = Estimate(value, deviation, value - below, value + above, number)
    return ratings


def _tally(matches: Iterable[RankedTeams]) -> tuple[dict[_Pair, float], dict[_Pair, float]]:
    """Break matches into pairs of teams, and return each pair's games and its first team's wins."""
    counts: Counter[tuple[Team, Team, int, float]] = Counter()
    for teams, ranks in matches:
        seats = sorted(zip((tuple(sorted(team)) for team in teams), ranks, strict=True))
        for (first, own), (second, other) in combinations(seats, 2):
            counts[first, second, len(seats), 0.5 if own == other else float(own < other)] += 1
    games: dict[_Pair, float] = defaultdict(float)
    wins: dict[_Pair, float] = defaultdict(float)
    for (first, second, size, score), count in sorted(counts.items()):
        # The pairs of one match are correlated. Among equals, their design effect is (k + 1) / 3.
        weight = count * 3 / (size + 1)
        games[first, second] += weight
        wins[first, second] += weight * score
    return games, wins


def _connected_groups(meetings: Iterable[Team]) -> list[list[int]]:
    groups: dict[int, list[int]] = {}
    for first, *others in meetings:
        for other in others:
            ours, theirs = groups.setdefault(first, [first]), groups.setdefault(other, [other])
            if ours is not theirs:
                smaller, larger = sorted((ours, theirs), key=len)
                larger += smaller
                groups.update(dict.fromkeys(smaller, larger))
    distinct = [sorted(group) for player, group in groups.items() if player == group[0]]
    return sorted(distinct, key=lambda group: (-len(group), group[0]))


def _fit(pairs: _Pairs) -> list[Vector]:
    """Return in logits the strengths, their deviations, and their intervals' two widths."""
    variance = (LEAST_PRIOR_DEVIATION / POINTS_PER_LOGIT) ** 2
    strengths = _posterior_mode(pairs, variance, np.zeros(pairs.count))
    for _ in range(2):  # a narrower prior would shrink a wide field far beyond its intervals
        variance = max(variance, (2 * float(strengths.std())) ** 2)
        strengths = _posterior_mode(pairs, variance, strengths)
    deviations = np.sqrt(_variances(pairs, pairs.information(strengths), variance))
    widths = (deviations * _critical_values(pairs, strengths, variance, side) for side in (-1, 1))
    return [strengths, deviations, *widths]


def _critical_values(pairs: _Pairs, strengths: Vector, variance: float, side: int) -> Vector:
    """Return how many deviations an interval spans to one side: 1.96 for a normal posterior.

    That of an undefeated player is far from normal. So each bound is where the likelihood ratio
    reaches its critical value with the others held fixed, in deviations under that condition.
    """
    leads, players = pairs.leads(strengths)[:, None], pairs.members.ravel()
    unit = (pairs.by_player(pairs.information(strengths), power=2) + 1 / variance) ** -0.5

    def losses(shifts: Vector) -> Vector:
        moved = leads + shifts[pairs.members] * pairs.signs
        misfit = pairs.games[:, None] * np.logaddexp(0, moved) - pairs.wins[:, None] * moved
        return np.bincount(players, misfit.ravel()) + (strengths + shifts) ** 2 / (2 * variance)

    limit = losses(np.zeros(pairs.count)) + _Z**2 / 2
    inside, step = np.zeros(pairs.count), _Z * variance**0.5 / unit  # the prior's own bound
    for _ in range(_BISECTIONS):
        step = step / 2
        inside += step * (losses(side * (inside + step) * unit) < limit)
    return inside


def _posterior_mode(pairs: _Pairs, variance: float, strengths: Vector) -> Vector:
    """Newton's method, with steps halved until they gain."""

    def loss(values: Vector) -> float:
        leads = pairs.leads(values)
        misfit = pairs.games @ np.logaddexp(0, leads) - pairs.wins @ leads
        return float(misfit + values @ values / (2 * variance))

    for _ in range(_MAX_ITERATIONS):
        surplus = pairs.wins - pairs.games * pairs.probabilities(strengths)
        gradient = pairs.by_player(surplus) - strengths / variance
        step = _solve(pairs, pairs.information(strengths), variance, gradient)
        before = loss(strengths)
        while np.abs(step).max() > 1e-3 and loss(strengths + step) > before:
            step /= 2
        strengths = strengths + step
        if np.abs(step).max() < 1e-7:
            break
    return strengths - float(strengths.mean())


def _solve(pairs: _Pairs, information: Vector, variance: float, target: Vector) -> Vector:
    """Multiply by the inverse Hessian, by conjugate gradients with Jacobi's preconditioner."""
    diagonal = pairs.by_player(information, power=2) + 1 / variance
    solution, residual, direction = np.zeros(pairs.count), target.copy(), target / diagonal
    first = size = float(residual @ direction)
    for _ in range(10 * pairs.count):
        if size <= 1e-12 * first:
            break
        product = pairs.by_player(information * pairs.leads(direction)) + direction / variance
        length = size / (direction @ product)
        solution += length * direction
        residual -= length * product
        last, size = size, float(residual @ (residual / diagonal))
        direction = residual / diagonal + size / last * direction
    return solution


def _variances(pairs: _Pairs, information: Vector, variance: float) -> Vector:
    """Return the posterior variance of each strength less the group's mean."""
    if pairs.count <= MAX_INVERTED:
        hessian = np.eye(pairs.count) / variance
        places = pairs.members[:, :, None], pairs.members[:, None, :]
        np.add.at(hessian, places, information[:, None, None] * np.outer(pairs.signs, pairs.signs))
        # Results say nothing of the mean, so it is independent and keeps the prior's variance.
        return np.asarray(np.linalg.inv(hessian).diagonal() - variance / pairs.count, np.float64)
    random, total = np.random.default_rng(0), np.zeros(pairs.count)
    for _ in range(_SAMPLES):  # noise whose covariance is the Hessian solves to a posterior draw
        noise = pairs.by_player(random.normal(0, np.sqrt(information)))
        noise += random.normal(0, variance**-0.5, pairs.count)
        total += _solve(pairs, information, variance, noise - noise.mean()) ** 2
    return total / _SAMPLES
