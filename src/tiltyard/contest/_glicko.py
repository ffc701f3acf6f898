"""Glicko-2, in the symbols of Mark Glickman's "Example of the Glicko-2 system"."""

import math
from collections.abc import Sequence
from typing import NamedTuple

SCALE = 173.7178
TAU = 0.5  # how fast volatility may change

_MAX_LOG_ODDS = 30.0  # beyond this an expected score rounds to 0 or 1
_MAX_STEPS = 200
_SETTLED = 1e-9


class Player(NamedTuple):
    mean: float = 1500.0
    deviation: float = 350.0
    volatility: float = 0.06


def update(player: Player, games: Sequence[tuple[Player, float]]) -> Player:
    """Return a player after one rating period. A game is an opponent and the player's score."""
    phi = player.deviation / SCALE
    if not games:
        return player._replace(deviation=SCALE * math.hypot(phi, player.volatility))
    information = surprise = 0.0
    for opponent, score in games:
        g = 1 / math.sqrt(1 + 3 * (opponent.deviation / SCALE / math.pi) ** 2)
        log_odds = g * (player.mean - opponent.mean) / SCALE
        expected = 1 / (1 + math.exp(-min(max(log_odds, -_MAX_LOG_ODDS), _MAX_LOG_ODDS)))
        information += g**2 * expected * (1 - expected)
        surprise += g * (score - expected)
    sigma = _volatility(player.volatility, phi**2 + 1 / information, surprise / information)
    variance = 1 / (1 / (phi**2 + sigma**2) + information)
    return Player(player.mean + SCALE * variance * surprise, SCALE * math.sqrt(variance), sigma)


def _volatility(sigma: float, variance: float, delta: float) -> float:
    """Solve for the new volatility by the Illinois method. `variance` is phi squared plus v."""
    start = 2 * math.log(sigma)

    def f(x: float) -> float:
        total = variance + math.exp(x)
        return math.exp(x) * (delta**2 - total) / (2 * total**2) - (x - start) / TAU**2

    a = start
    if delta**2 > variance:
        b = math.log(delta**2 - variance)
    else:
        b = start - TAU
        while f(b) < 0:
            b -= TAU
    f_a, f_b = f(a), f(b)
    for _ in range(_MAX_STEPS):
        if abs(b - a) <= _SETTLED or f_a == f_b:
            break
        c = a + (a - b) * f_a / (f_b - f_a)
        f_c = f(c)
        a, f_a = (b, f_b) if f_c * f_b <= 0 else (a, f_a / 2)
        b, f_b = c, f_c
    return math.exp(b / 2)
