"""What an evaluation asks to have played, and what it finds. Individuals are known by index."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import TypeAlias

from tiltyard.contest._matches.match import MatchScore, Pairing, Scores, Team
from tiltyard.contest._ratings.online import Rating
from tiltyard.contest._tournaments.rules import Rules

# Plays one round's pairings, and returns their scores in the same order.
Play: TypeAlias = Callable[[Sequence[Pairing]], Sequence[Scores]]


@dataclass(frozen=True, slots=True)
class Leg:
    pairing: Pairing
    scores: Scores


@dataclass(frozen=True, slots=True, kw_only=True)
class Meeting:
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
    score: MatchScore


@dataclass(frozen=True, slots=True, kw_only=True)
class Standing:
    """How one individual did. Wins, draws and losses count meetings; a draw shares first rank."""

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
    meetings: tuple[Meeting, ...]  # in the order of rounds
    byes: tuple[tuple[Team, ...], ...]  # for each round

    def ranked(self) -> list[Standing]:
        """Return the individuals best first; equals keep their order."""
        return sorted(self.individuals, key=lambda standing: standing.value)
