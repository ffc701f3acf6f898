"""Elo, Glicko-2, TrueSkill and Weng-Lin, which update after each match, and their form on the wire.

Glicko-2 is in the symbols of Mark Glickman's "Example of the Glicko-2 system".
"""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

from tiltyard.contest._ratings import trueskill
from tiltyard.core._errors import InputError

# One match: teams of players, and their ranks. A lower rank is better, and equal ranks drew.
RankedTeams = tuple[Sequence[Sequence[int]], Sequence[int]]

SYSTEMS = ("trueskill", "glicko2", "elo", "weng-lin")  # in the order of RatingSystemType
BRADLEY_TERRY = "bradley-terry"  # fitted to all results, where SYSTEMS update match by match
MAX_CARRIED = 1e6
GLICKO_SCALE = 173.7178
GLICKO_TAU = 0.5  # how fast volatility may change
_MAX_WENG_LIN_GAP = 400.0
_WIRE_KEYS = {
    "trueskill": ("Rating", "StdDeviation"),
    "glicko2": ("Rating", "RatingDeviation", "Volatility"),
    "elo": ("Rating",),
    "weng-lin": ("Rating", "StdDeviation"),
}

_MAX_LOG_ODDS = 30.0  # beyond this an expected score rounds to 0 or 1
_MAX_STEPS = 200
_TOLERANCE = 1e-9


@dataclass(frozen=True, slots=True)
class Rating:
    """Higher is better."""

    mean: float
    deviation: float | None = None  # Elo has none
    volatility: float | None = None  # only Glicko-2 has one


NEW_PLAYER = {
    "trueskill": Rating(trueskill.MU, trueskill.SIGMA),
    "glicko2": Rating(1500.0, 350.0, 0.06),
    "elo": Rating(1000.0),
    "weng-lin": Rating(trueskill.MU, trueskill.SIGMA),
}


def rate_match(
    system: str,
    teams: Sequence[Sequence[Rating]],
    ranks: Sequence[int],
    weights: Sequence[Sequence[float]] | None = None,
    *,
    quirks: bool = False,
) -> list[list[Rating]]:
    """Return the ratings after a match in which a lower rank is better and equal ranks drew.

    Only TrueSkill heeds `weights`, each player's partial-play weight, and `quirks`.
    """
    if system == "trueskill":
        skills: list[list[trueskill.Skill]] = [[] for _ in teams]
        for seat, team in enumerate(teams):
            for place, own in enumerate(team):
                weight = weights[seat][place] if weights else 1
                skills[seat].append(trueskill.Skill(own.mean, own.deviation or 0.0, weight))
        updated = trueskill.update(skills, ranks, margin_players=2 if quirks else None)
        return [[Rating(skill.mean, skill.deviation) for skill in team] for team in updated]
    if system == "weng-lin":
        return _after_weng_lin(teams, ranks)
    (first,), (second,) = teams
    score = 0.5 if ranks[0] == ranks[1] else float(ranks[0] < ranks[1])
    sides = (first, second, score), (second, first, 1 - score)
    if system == "elo":
        return [[_after_elo(*side)] for side in sides]
    return [[update_glicko(own, [(other, earned)])] for own, other, earned in sides]


def rate_in_order(system: str, count: int, games: Iterable[RankedTeams]) -> list[Rating]:
    """Rate `count` new players through games of one against one."""
    ratings = [NEW_PLAYER[system]] * count
    for ((first,), (second,)), ranks in games:
        after = rate_match(system, [[ratings[first]], [ratings[second]]], ranks)
        (ratings[first],), (ratings[second],) = after
    return ratings


def _after_elo(own: Rating, other: Rating, score: float) -> Rating:
    expected = 1 / (1 + 10 ** min((other.mean - own.mean) / 400, 300))
    return Rating(own.mean + _k_factor(own) * (score - expected))


def _k_factor(rating: Rating) -> float:
    return 40.0 if rating.mean < 2100 else 20.0 if rating.mean < 2400 else 10.0


def _numbers(rating: Rating) -> list[float]:
    return [n for n in (rating.mean, rating.deviation, rating.volatility) if n is not None]


def _after_weng_lin(teams: Sequence[Sequence[Rating]], ranks: Sequence[int]) -> list[list[Rating]]:
    """Rate teams of one size. Only gaps count, so means are moved to where none overflows."""
    from openskill.models import PlackettLuce

    model = PlackettLuce()
    top = max(own.mean for team in teams for own in team)

    def moved(own: Rating) -> float:
        return max(own.mean - top, -_MAX_WENG_LIN_GAP)

    before = [[model.rating(moved(own), own.deviation) for own in team] for team in teams]
    return [
        [
            Rating(own.mean + new.mu - moved(own), new.sigma)
            for own, new in zip(team, after, strict=True)
        ]
        for team, after in zip(teams, model.rate(before, ranks=list(ranks)), strict=True)
    ]


def rating_to_wire(rating: Rating, system: str) -> dict[str, float]:
    """Return the protocol's `AdditionalValues`, in which `Rating` is negated."""
    values = dict(zip(_WIRE_KEYS[system], _numbers(rating), strict=True))
    values["Rating"] = 0.0 - rating.mean
    return {**values, "KFactor": _k_factor(rating)} if system == "elo" else values


def rating_from_wire(values: Mapping[str, object] | None, system: str) -> Rating:
    """Read `AdditionalValues`. What is missing is as for a new player; bad numbers: InputError."""
    given = {key.casefold(): value for key, value in (values or {}).items()}
    numbers = _numbers(NEW_PLAYER[system])
    for place, key in enumerate(_WIRE_KEYS[system]):
        value = given.get(key.casefold())
        if value is None:
            continue
        lowest = -MAX_CARRIED if key == "Rating" else 0
        if not (isinstance(value, int | float) and lowest <= value <= MAX_CARRIED):
            raise InputError(
                f"a carried-over {key} is {str(value)[:40]!r}. "
                f"Give a number from {lowest:,.0f} to {MAX_CARRIED:,.0f}, or leave it out."
            )
        if key == "Rating":
            numbers[place] = 0.0 - value
        elif value > 0:  # no system gives a spread of 0, so that is a field that was never set
            numbers[place] = float(value)
    return Rating(*numbers)


def update_glicko(player: Rating, games: Sequence[tuple[Rating, float]]) -> Rating:
    """Return a player after one rating period. A game is an opponent and the player's score."""
    _, deviation, volatility = _numbers(player)
    phi = deviation / GLICKO_SCALE
    if not games:
        return Rating(player.mean, GLICKO_SCALE * math.hypot(phi, volatility), volatility)
    information = surprise = 0.0
    for opponent, score in games:
        g = 1 / math.sqrt(1 + 3 * (_numbers(opponent)[1] / GLICKO_SCALE / math.pi) ** 2)
        log_odds = g * (player.mean - opponent.mean) / GLICKO_SCALE
        expected = 1 / (1 + math.exp(-min(max(log_odds, -_MAX_LOG_ODDS), _MAX_LOG_ODDS)))
        information += g**2 * expected * (1 - expected)
        surprise += g * (score - expected)
    sigma = _volatility(volatility, phi**2 + 1 / information, surprise / information)
    variance = 1 / (1 / (phi**2 + sigma**2) + information)
    mean = player.mean + GLICKO_SCALE * variance * surprise
    return Rating(mean, GLICKO_SCALE * math.sqrt(variance), sigma)


def _volatility(sigma: float, variance: float, delta: float) -> float:
    """Solve for the new volatility by the Illinois method. `variance` is phi squared plus v."""
    start = 2 * math.log(sigma)

    def f(x: float) -> float:
        total = variance + math.exp(x)
        return math.exp(x) * (delta**2 - total) / (2 * total**2) - (x - start) / GLICKO_TAU**2

    a = start
    if delta**2 > variance:
        b = math.log(delta**2 - variance)
    else:
        b = start - GLICKO_TAU
        while f(b) < 0:
            b -= GLICKO_TAU
    f_a, f_b = f(a), f(b)
    for _ in range(_MAX_STEPS):
        if abs(b - a) <= _TOLERANCE or f_a == f_b:
            break
        c = a + (a - b) * f_a / (f_b - f_a)
        f_c = f(c)
        a, f_a = (b, f_b) if f_c * f_b <= 0 else (a, f_a / 2)
        b, f_b = c, f_c
    return math.exp(b / 2)
