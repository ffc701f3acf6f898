"""What an evaluation asks to have played, and what it finds. Individuals are known by index."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, TypeAlias

from tiltyard.contest._ratings import Rating
from tiltyard.contest._rules import Rules

if TYPE_CHECKING:
    from tiltyard.contest._match import Score

Team: TypeAlias = tuple[int, ...]
Scores: TypeAlias = "tuple[tuple[Score, ...], ...]"  # [seat][member], summed over environments


@dataclass(frozen=True, slots=True, kw_only=True)
class Pairing:
    """A match to be played once in each included environment. Byes are never asked for."""

    round: int  # from 0
    id: int  # from 0 in each round
    teams: tuple[Team, ...]  # in seat order
    team_ids: tuple[int, ...]  # each seat's place in the field
    seed: int


# Plays one round's pairings, and returns their scores in the same order.
Play: TypeAlias = Callable[[Sequence[Pairing]], Sequence[Scores]]


@dataclass(frozen=True, slots=True)
class Leg:
    pairing: Pairing
    scores: Scores


@dataclass(frozen=True, slots=True, kw_only=True)
class Bout:
    """One meeting of teams, decided by the sum of its legs: one for each seed and seating."""

    round: int
    teams: tuple[Team, ...]  # as seated in the first leg
    values: tuple[float, ...]  # each team's fitness, summed over the legs
    ranks: tuple[int, ...]  # from 1; teams that drew share one
    legs: tuple[Leg, ...]


@dataclass(frozen=True, slots=True, kw_only=True)
class Appearance:
    """One individual's part in one leg."""

    pairing: Pairing
    opponents: tuple[int, ...]
    score: "Score"


@dataclass(frozen=True, slots=True, kw_only=True)
class Standing:
    """How one individual did. Wins, draws and losses count bouts: a draw is a shared first rank."""

    index: int
    value: float  # lower is better: the mean fitness, minus the points or minus the rating
    rating: Rating | None  # not negated; only from the rating evaluator
    points: float
    wins: int
    draws: int
    losses: int
    byes: int
    appearances: tuple[Appearance, ...]  # in the order of rounds and ids
    mean_terms: Mapping[str, float]  # over the appearances


@dataclass(frozen=True, slots=True, kw_only=True)
class Standings:
    rules: Rules
    individuals: tuple[Standing, ...]  # by index
    bouts: tuple[Bout, ...]  # in the order of rounds
    byes: tuple[tuple[Team, ...], ...]  # for each round

    def ranked(self) -> list[Standing]:
        """Return the individuals best first; equals keep their order."""
        return sorted(self.individuals, key=lambda standing: standing.value)
