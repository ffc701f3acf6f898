"""Ratings, the systems that update them, and their form in GIANT's protocol."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from tiltyard.contest import _glicko, _trueskill
from tiltyard.core._errors import InputError

MAX_CARRIED = 1e6

_MAX_WENG_LIN_GAP = 400.0


@dataclass(frozen=True, slots=True)
class Rating:
    """Higher is better."""

    mean: float
    deviation: float | None = None  # Elo has none
    volatility: float | None = None  # only Glicko-2 has one


NEW_PLAYER = {
    "trueskill": Rating(_trueskill.MU, _trueskill.SIGMA),
    "glicko2": Rating(*_glicko.Player()),
    "elo": Rating(1000.0),
    "weng-lin": Rating(_trueskill.MU, _trueskill.SIGMA),
}
_WIRE_KEYS = {
    "trueskill": ("Rating", "StdDeviation"),
    "glicko2": ("Rating", "RatingDeviation", "Volatility"),
    "elo": ("Rating",),
    "weng-lin": ("Rating", "StdDeviation"),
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

    Only TrueSkill heeds `weights`, each player's share of the play, and `quirks`.
    """
    if system == "trueskill":
        players = [
            [
                _trueskill.Player(
                    own.mean, own.deviation or 0.0, weights[seat][n] if weights else 1
                )
                for n, own in enumerate(team)
            ]
            for seat, team in enumerate(teams)
        ]
        updated = _trueskill.update(players, ranks, margin_players=2 if quirks else None)
        return [[Rating(player.mean, player.deviation) for player in team] for team in updated]
    if system == "weng-lin":
        return _after_weng_lin(teams, ranks)
    (first,), (second,) = teams
    score = 0.5 if ranks[0] == ranks[1] else float(ranks[0] < ranks[1])
    after = _after_elo if system == "elo" else _after_glicko
    return [[after(first, second, score)], [after(second, first, 1 - score)]]


def _after_elo(own: Rating, other: Rating, score: float) -> Rating:
    expected = 1 / (1 + 10 ** min((other.mean - own.mean) / 400, 300))
    return Rating(own.mean + _k_factor(own) * (score - expected))


def _k_factor(rating: Rating) -> float:
    return 40.0 if rating.mean < 2100 else 20.0 if rating.mean < 2400 else 10.0


def _after_glicko(own: Rating, other: Rating, score: float) -> Rating:
    player, opponent = _glicko.Player(*_numbers(own)), _glicko.Player(*_numbers(other))
    return Rating(*_glicko.update(player, [(opponent, score)]))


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
