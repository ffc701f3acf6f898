"""The TrueSkill model (Herbrich, Minka and Graepel, 2006), by expectation propagation."""

import math
from collections.abc import Sequence
from itertools import pairwise
from statistics import NormalDist
from typing import NamedTuple

MU = 25.0
SIGMA = MU / 3
BETA = MU / 6  # the standard deviation of a player's performance in one match
TAU = MU / 300  # the drift of skill between matches
DRAW_PROBABILITY = 0.1

_MARGIN_PER_PLAYER = NormalDist().inv_cdf((1 + DRAW_PROBABILITY) / 2) * BETA
_MAX_SWEEPS = 50
_TOLERANCE = 1e-9


class Skill(NamedTuple):
    mean: float
    deviation: float
    weight: float = 1.0  # for partial play


class _Gaussian(NamedTuple):
    """A Gaussian by its natural parameters, which add in a product. The default is flat."""

    precision: float = 0.0
    precision_mean: float = 0.0


def update(
    teams: Sequence[Sequence[Skill]], ranks: Sequence[int], margin_players: int | None
) -> list[list[Skill]]:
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
    updated: list[list[Skill]] = [[] for _ in teams]
    for seat, prior, posterior in zip(order, priors, _propagate(priors, gaps), strict=True):
        updated[seat] = [_update_player(player, prior, posterior) for player in teams[seat]]
    return updated


def _performance(team: Sequence[Skill]) -> tuple[float, float]:
    """Return the mean and variance of a team's performance."""
    return (
        sum(player.weight * player.mean for player in team),
        sum(player.weight**2 * (player.deviation**2 + TAU**2 + BETA**2) for player in team),
    )


def _propagate(
    priors: list[tuple[float, float]], gaps: list[tuple[float, float]]
) -> list[tuple[float, float]]:
    """Return each team's performance, given bounds on its lead over the next."""
    from_above = [_Gaussian()] * len(priors)
    from_below = [_Gaussian()] * len(priors)
    posteriors = priors
    for _ in range(_MAX_SWEEPS):
        for upper in (*range(len(gaps)), *reversed(range(len(gaps) - 1))):
            lower = upper + 1
            upper_mean, upper_variance = _product(priors[upper], from_above[upper])
            lower_mean, lower_variance = _product(priors[lower], from_below[lower])
            lead, variance = upper_mean - lower_mean, upper_variance + lower_variance
            deviation = math.sqrt(variance)
            mean, kept = _truncated_moments(*((bound - lead) / deviation for bound in gaps[upper]))
            shift = mean * deviation
            from_below[upper] = _message(upper_mean, upper_variance, shift, kept, lower_variance)
            from_above[lower] = _message(lower_mean, lower_variance, -shift, kept, upper_variance)
        earlier = posteriors
        posteriors = list(map(_product, priors, from_above, from_below))
        if len(gaps) == 1 or max(map(math.dist, earlier, posteriors)) < _TOLERANCE:
            break
    return posteriors


def _message(mean: float, variance: float, shift: float, kept: float, other: float) -> _Gaussian:
    """Return the message to a team whose lead moves by `shift` and keeps `kept` of its variance."""
    scale = other + kept * variance
    return _Gaussian((1 - kept) / scale, ((1 - kept) * mean + shift) / scale)


def _product(prior: tuple[float, float], *messages: _Gaussian) -> tuple[float, float]:
    mean, variance = prior
    precision = 1 / variance + sum(message.precision for message in messages)
    precision_mean = mean / variance + sum(message.precision_mean for message in messages)
    return precision_mean / precision, 1 / precision


def _update_player(
    player: Skill, prior: tuple[float, float], posterior: tuple[float, float]
) -> Skill:
    variance = player.deviation**2 + TAU**2
    gain = player.weight * variance / prior[1]
    variance -= gain**2 * (prior[1] - posterior[1])
    mean = player.mean + gain * (posterior[0] - prior[0])
    return Skill(mean, math.sqrt(variance), player.weight)


def _truncated_moments(low: float, high: float) -> tuple[float, float]:
    """Return the mean and variance of a standard normal variable that lies between two bounds."""
    if high < -low:
        mean, variance = _truncated_moments(-high, -low)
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
