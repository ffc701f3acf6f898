"""The TrueSkill model (Herbrich, Minka and Graepel, 2006), by expectation propagation."""

import math
from collections.abc import Sequence
from itertools import pairwise
from statistics import NormalDist
from typing import NamedTuple

MU = 25.0
SIGMA = MU / 3
BETA = MU / 6  # the spread of a player's performance in one match
TAU = MU / 300  # the drift of skill between matches
DRAW_PROBABILITY = 0.1

_MARGIN_PER_PLAYER = NormalDist().inv_cdf((1 + DRAW_PROBABILITY) / 2) * BETA
_MAX_SWEEPS = 50
_SETTLED = 1e-9


class Player(NamedTuple):
    mean: float
    deviation: float
    weight: float = 1.0  # the share of the match that was played


class _Belief(NamedTuple):
    """A Gaussian in the form in which multiplying is adding. The default knows nothing."""

    precision: float = 0.0
    pull: float = 0.0  # precision times mean


def update(
    teams: Sequence[Sequence[Player]], ranks: Sequence[int], *, margin_players: int | None = None
) -> list[list[Player]]:
    """Return the players after a match in which a lower rank is better and equal ranks drew.

    The draw margin grows with the players of two teams, unless `margin_players` fixes that number.
    """
    order = sorted(range(len(teams)), key=ranks.__getitem__)
    priors = [_performance(teams[seat]) for seat in order]
    gaps = []
    for upper, lower in pairwise(order):
        players = margin_players or len(teams[upper]) + len(teams[lower])
        margin = _MARGIN_PER_PLAYER * math.sqrt(players)
        gaps.append((-margin, margin) if ranks[upper] == ranks[lower] else (margin, math.inf))
    updated: list[list[Player]] = [[] for _ in teams]
    for seat, prior, posterior in zip(order, priors, _propagate(priors, gaps), strict=True):
        updated[seat] = [_share(player, prior, posterior) for player in teams[seat]]
    return updated


def _performance(team: Sequence[Player]) -> tuple[float, float]:
    """Return the mean and variance of a team's performance."""
    return (
        sum(player.weight * player.mean for player in team),
        sum(player.weight**2 * (player.deviation**2 + TAU**2 + BETA**2) for player in team),
    )


def _propagate(
    priors: list[tuple[float, float]], gaps: list[tuple[float, float]]
) -> list[tuple[float, float]]:
    """Return each team's performance, given bounds on its lead over the next."""
    from_above = [_Belief()] * len(priors)
    from_below = [_Belief()] * len(priors)
    posteriors = priors
    for _ in range(_MAX_SWEEPS):
        for upper in (*range(len(gaps)), *reversed(range(len(gaps) - 1))):
            lower = upper + 1
            upper_mean, upper_variance = _combine(priors[upper], from_above[upper])
            lower_mean, lower_variance = _combine(priors[lower], from_below[lower])
            lead, variance = upper_mean - lower_mean, upper_variance + lower_variance
            spread = math.sqrt(variance)
            shift, kept = _truncate(*((bound - lead) / spread for bound in gaps[upper]))
            push = shift * spread
            from_below[upper] = _message(upper_mean, upper_variance, push, kept, lower_variance)
            from_above[lower] = _message(lower_mean, lower_variance, -push, kept, upper_variance)
        earlier = posteriors
        posteriors = list(map(_combine, priors, from_above, from_below))
        if len(gaps) == 1 or max(map(math.dist, earlier, posteriors)) < _SETTLED:
            break
    return posteriors


def _message(mean: float, variance: float, push: float, kept: float, other: float) -> _Belief:
    """Return what a team learns when its lead moves by `push` and keeps a share of its variance."""
    scale = other + kept * variance
    return _Belief((1 - kept) / scale, ((1 - kept) * mean + push) / scale)


def _combine(prior: tuple[float, float], *messages: _Belief) -> tuple[float, float]:
    mean, variance = prior
    precision = 1 / variance + sum(message.precision for message in messages)
    return (mean / variance + sum(message.pull for message in messages)) / precision, 1 / precision


def _share(player: Player, prior: tuple[float, float], posterior: tuple[float, float]) -> Player:
    variance = player.deviation**2 + TAU**2
    gain = player.weight * variance / prior[1]
    variance -= gain**2 * (prior[1] - posterior[1])
    mean = player.mean + gain * (posterior[0] - prior[0])
    return Player(mean, math.sqrt(variance), player.weight)


def _truncate(low: float, high: float) -> tuple[float, float]:
    """Return the mean and variance of a standard normal variable that lies between two bounds."""
    if high < -low:
        mean, variance = _truncate(-high, -low)
        return -mean, variance
    if low < -30:
        return 0.0, 1.0
    # All is divided by the density at `low`, which itself underflows in a great upset.
    fall = math.exp((low - high) * (low + high) / 2)
    mass = _mills_ratio(low) - fall * _mills_ratio(high)
    mean = (1 - fall) / mass
    variance = 1 + (low - (high * fall if fall else 0)) / mass - mean**2
    return mean, min(max(variance, 0.0), 1 / max(low, 1) ** 2)  # bounds that rounding can break


def _mills_ratio(x: float) -> float:
    """Return the normal tail beyond x over the density at x."""
    if x < 20:
        return math.erfc(x / math.sqrt(2)) * math.exp(x * x / 2) * math.sqrt(math.pi / 2)
    fraction = x  # Laplace's continued fraction
    for depth in range(12, 0, -1):
        fraction = x + depth / fraction
    return 1 / fraction
