"""The three evaluators: solo matches, tournament points and ratings.

Individuals are known by index.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import chain
from statistics import fmean
from typing import NamedTuple

from tiltyard.contest._matches.match import MatchScore, Pairing, Team, sum_terms
from tiltyard.contest._ratings.online import NEW_PLAYER, Rating
from tiltyard.contest._tournaments import pairing
from tiltyard.contest._tournaments.rules import Rules
from tiltyard.core._errors import InputError

MAX_MATCHES = 5_000_000


class Appearance(NamedTuple):
    """One individual's part in one leg."""

    pairing: Pairing
    opponents: tuple[int, ...]
    score: MatchScore


@dataclass(slots=True)
class Standing:
    """How one individual did. Wins, draws and losses count meetings; a draw shares first rank."""

    index: int
    points: float
    rating: Rating | None  # not negated; only from the rating evaluator
    value: float = 0.0  # lower is better: the mean fitness, minus the points or minus the rating
    wins: int = 0
    draws: int = 0
    losses: int = 0
    byes: int = 0
    appearances: list[Appearance] = field(default_factory=list)  # in the order of rounds and ids

    @property
    def mean_terms(self) -> dict[str, float]:
        totals = sum_terms(appearance.score for appearance in self.appearances)
        return {term: total / len(self.appearances) for term, total in totals.items()}


class Standings(NamedTuple):
    rules: Rules
    individuals: tuple[Standing, ...]  # by index
    meetings: tuple[pairing.Meeting, ...]  # in the order of rounds
    byes: tuple[tuple[Team, ...], ...]  # for each round

    def ranked(self) -> list[Standing]:
        """Return the individuals best first; equals keep their order."""
        return sorted(self.individuals, key=lambda standing: standing.value)


def evaluate(
    count: int, rules: Rules, play: pairing.Play, carried: Sequence[Rating] | None = None
) -> Standings:
    """Rank individuals 0 to `count` - 1, calling `play` once for each round that has matches.

    `carried` has a starting rating for each individual, and counts only for the rating evaluator.
    """
    check_count(count, rules)
    ratings: Sequence[Rating] = ()
    if rules.evaluator == "rating":
        ratings = [NEW_PLAYER[rules.system]] * count if carried is None else carried
        if len(ratings) != count:
            raise InputError(
                f"there are {len(ratings):,} carried-over ratings for {count:,} individuals. "
                "Give one for each, or none."
            )
    state = pairing.TournamentState(count, rules, play, ratings)
    if rules.evaluator == "simple":
        state.play_round([[team] for team in state.teams])
    else:
        pairing.TOURNAMENTS[rules.organisation](state)
    return _standings(state)


def check_count(count: int, rules: Rules) -> None:
    """Refuse a number of individuals that cannot be evaluated, before anything is played."""
    if count < 1:
        raise InputError("there are no individuals to evaluate. Give at least one.")
    if count % rules.team_size:
        raise InputError(
            f"teams of {rules.team_size} cannot be made from a field of {count:,}. "
            f"Give a multiple of {rules.team_size} individuals."
        )
    if (matches := most_matches(count, rules)) > MAX_MATCHES:
        raise InputError(
            f"this takes up to {matches:,} matches, over the limit of {MAX_MATCHES:,}. "
            "Use fewer rounds or seeds, or the type swiss or similar-strength."
        )


def most_matches(count: int, rules: Rules) -> int:
    """Return how many pairings `play` will get. For k-random it may get fewer."""
    teams = count // rules.team_size
    if rules.evaluator == "simple":
        return teams * rules.seeds_per_match
    rounds, pairs = pairing.count_rounds(teams, rules), teams * (teams - 1) // 2
    meetings = {
        "round-robin": rounds * pairs,
        "swiss": rounds * (teams // 2),
        "last-vs-all": rounds * (teams - 1),
        "single-elimination": teams - 1,
        "double-elimination": 2 * (teams - 1),
        "k-random": min(teams * pairing.count_opponents(teams, rules), pairs),
        "similar-strength": rounds * (teams // rules.teams_per_match),
    }[rules.organisation]
    return meetings * rules.seeds_per_match * (2 if rules.swap_seats else 1)


def _standings(state: pairing.TournamentState) -> Standings:
    individuals = tuple(
        Standing(index, points, state.ratings[index] if state.ratings else None)
        for index, points in enumerate(state.points)
    )
    is_solo = state.rules.evaluator == "simple"
    for meeting in () if is_solo else state.meetings:
        is_draw = meeting.ranks.count(1) > 1
        for team, rank in zip(meeting.teams, meeting.ranks, strict=True):
            for member in team:
                individuals[member].wins += rank == 1 and not is_draw
                individuals[member].draws += rank == 1 and is_draw
                individuals[member].losses += rank > 1
    legs = (leg for meeting in state.meetings for leg in meeting.legs)
    for played, seats in sorted(legs, key=lambda leg: (leg.pairing.round, leg.pairing.id)):
        for team, scores in zip(played.teams, seats, strict=True):
            opponents = tuple(member for other in played.teams if other != team for member in other)
            for member, score in zip(team, scores, strict=True):
                individuals[member].appearances.append(Appearance(played, opponents, score))
    for team in chain(*state.byes):
        for member in team:
            individuals[member].byes += 1
    for own in individuals:
        if is_solo:
            own.value = fmean(appearance.score.value for appearance in own.appearances)
        else:
            own.value = 0.0 - (own.rating.mean if own.rating else own.points)
    return Standings(state.rules, individuals, tuple(state.meetings), tuple(state.byes))
