"""The teams of one evaluation: it has their rounds played, and keeps their points and ratings."""

import random
from bisect import bisect_left
from collections.abc import Callable, Sequence
from functools import partial
from itertools import product
from typing import TypeVar

import numpy as np

from tiltyard.contest._dotnet_sort import unstable_order
from tiltyard.contest._ratings import Rating, rate_match
from tiltyard.contest._rules import Rules
from tiltyard.contest._standings import Bout, Leg, Pairing, Play, Scores, Team
from tiltyard.core._identity import derive_seed

GIANT_COIN_SEED = 316227711
MIN_WEIGHT = 0.0001

Item = TypeVar("Item")


class Field:
    """Points and ratings belong to individuals, so they last when teams are rebuilt."""

    def __init__(self, count: int, rules: Rules, play: Play, ratings: Sequence[Rating]) -> None:
        """`ratings` is empty unless the evaluator rates."""
        size = rules.team_size
        self.rules = rules
        self.teams = [tuple(range(first, first + size)) for first in range(0, count, size)]
        self.points = [0.0] * count
        self.ratings = list(ratings)
        self.bouts: list[Bout] = []
        self.byes: list[tuple[Team, ...]] = []
        self._play = play
        self._draw = _coin(rules)
        self._rested: set[int] = set()

    def below(self, limit: int) -> int:
        """Draw a whole number from 0 up to the limit."""
        return int(self._draw() * limit)

    def shuffled(self, items: Sequence[Item]) -> list[Item]:
        mixed = list(items)
        for last in range(len(mixed) - 1, 0, -1):
            other = self.below(last + 1)
            mixed[last], mixed[other] = mixed[other], mixed[last]
        return mixed

    def best_first(self, merits: Sequence[float]) -> list[Team]:
        """Order the teams by their individuals' summed points or ratings."""
        keys = [-self._rounded(sum(merits[member] for member in team)) for team in self.teams]
        if self.rules.quirks:
            return [self.teams[place] for place in unstable_order(keys)]
        return [self.teams[place] for place in sorted(range(len(keys)), key=keys.__getitem__)]

    def award(self, team: Team, points: float) -> None:
        for member in team:
            self.points[member] += points

    def set_aside(
        self, order: Sequence[Team], per_match: int, points: float
    ) -> tuple[list[Team], list[Team]]:
        """Split teams into those that fill whole matches and those with a bye, worth `points`."""
        playing, resting = list(order), []
        for _ in range(len(order) % per_match):
            queue = playing if self.rules.quirks else reversed(playing)
            due = next((team for team in queue if not self._rested.issuperset(team)), None)
            team = due or playing[-1]
            if due or not self.rules.quirks:
                self.award(team, points)
            playing.remove(team)
            resting.append(team)
            self._rested.update(team)
            if len(self._rested) == len(self.points):
                self._rested.clear()
        return playing, resting

    def start_round(self) -> None:
        """Rebuild the teams, if the rules say so."""
        if self.rules.new_teams and self.ratings:
            self.teams = _balanced([own.mean for own in self.ratings], self.rules.team_size)
        if self.rules.new_teams and self.rules.quirks:
            self.points = [0.0] * len(self.points)

    def play_round(
        self, groups: Sequence[Sequence[Team]], resting: Sequence[Team] = ()
    ) -> list[Bout]:
        """Seat each group, have all their legs played at once, and rate them in order."""
        number = len(self.byes)
        seated = [tuple(self.shuffled(group)) for group in groups]
        pairings = self._pairings(number, seated)
        results = self._play(pairings) if pairings else ()
        legs = [Leg(pairing, scores) for pairing, scores in zip(pairings, results, strict=True)]
        bouts = [self._bout(legs[first :: len(seated)]) for first in range(len(seated))]
        if self.ratings:
            for bout in bouts:
                self._rate(bout)
        self.bouts += bouts
        self.byes.append(tuple(resting))
        return bouts

    def _pairings(self, number: int, seated: Sequence[tuple[Team, ...]]) -> list[Pairing]:
        rules = self.rules
        places = {team: place for place, team in enumerate(self.teams)}
        directions = (1, -1) if rules.swap_seats and rules.evaluator != "simple" else (1,)
        legs = product(directions, range(rules.seeds_per_match), seated)
        return [
            Pairing(
                round=number,
                id=match_id,
                teams=teams[::direction],
                team_ids=tuple(places[team] for team in teams[::direction]),
                seed=_seed(rules, number, teams, repeat),
            )
            for match_id, (direction, repeat, teams) in enumerate(legs)
        ]

    def _bout(self, legs: Sequence[Leg]) -> Bout:
        first = legs[0].pairing
        values = tuple(self._rounded(sum(team)) for team in _summed(legs))
        tolerance = self.rules.draw_tolerance * len(legs)
        ranks = tuple(1 + sum(own - other > tolerance for other in values) for own in values)
        return Bout(
            round=first.round, teams=first.teams, values=values, ranks=ranks, legs=tuple(legs)
        )

    def _rate(self, bout: Bout) -> None:
        rules, parts = self.rules, [bout]
        if rules.swap_seats and rules.system == "trueskill":  # it rates each seating
            half = len(bout.legs) // 2
            parts = [self._bout(bout.legs[:half]), self._bout(bout.legs[half:])]
        for part in parts:
            before = [[self.ratings[member] for member in team] for team in part.teams]
            weights = _weights(part) if rules.team_size > 1 else None
            after = rate_match(rules.system, before, part.ranks, weights, quirks=rules.quirks)
            for team, ratings in zip(part.teams, after, strict=True):
                for member, rating in zip(team, ratings, strict=True):
                    self.ratings[member] = rating

    def _rounded(self, value: float) -> float:
        """GIANT compares in single precision."""
        return float(np.float32(value)) if self.rules.quirks else value


def _coin(rules: Rules) -> Callable[[], float]:
    if not rules.quirks:
        return random.Random(derive_seed(rules.seed, "pairings")).random
    from tiltyard.contest._dotnet_random import draw, new_stream

    return partial(draw, new_stream(GIANT_COIN_SEED))


def _seed(rules: Rules, number: int, teams: Sequence[Team], repeat: int) -> int:
    """Return a match's seed, which both of its seatings share."""
    if rules.same_starts:
        return derive_seed(rules.seed, repeat) if repeat else rules.seed
    members = (member for team in sorted(teams) for member in team)
    return derive_seed(rules.seed, number, repeat, *members)


def _as_first_seated(legs: Sequence[Leg]) -> list[Scores]:
    seats = legs[0].pairing.teams
    return [leg.scores if leg.pairing.teams == seats else leg.scores[::-1] for leg in legs]


def _summed(legs: Sequence[Leg]) -> list[list[float]]:
    """Return each individual's fitness over the legs, as [seat][member] of the first."""
    return [
        [sum(score.value for score in member) for member in zip(*seat, strict=True)]
        for seat in zip(*_as_first_seated(legs), strict=True)
    ]


def _weights(bout: Bout) -> list[list[float]]:
    """Share out a win by what each member earned, and a loss by what each did not."""
    played, weights = _as_first_seated(bout.legs), []
    for seat, values in enumerate(_summed(bout.legs)):
        total = abs(sum(values))
        shares = [abs(value) / total if total else 1.0 for value in values]
        if bout.ranks[seat] > 1:
            shares = [1 - share for share in shares]
        forfeits = [any(leg[seat][n].error for leg in played) for n in range(len(values))]
        if any(forfeits):  # who forfeits takes all of a loss, and none of a win
            shares = [float(forfeited == (bout.ranks[seat] > 1)) for forfeited in forfeits]
        weights.append([min(max(share, MIN_WEIGHT), 1.0) for share in shares])
    return weights


def _balanced(ratings: Sequence[float], size: int) -> list[Team]:
    """Give each free individual in turn the partners that bring its team nearest the average."""
    average = sum(ratings) / len(ratings) * size
    free = sorted((rating, index) for index, rating in enumerate(ratings))
    taken: set[int] = set()
    teams = []
    for first, rating in enumerate(ratings):
        if first in taken:
            continue
        del free[bisect_left(free, (rating, first))]
        team, total = [first], rating
        while len(team) < size:
            wanted = (average - total) / (size - len(team))
            above = bisect_left(free, (wanted, -1))
            near = [(abs(own - wanted), own) for own, _ in free[max(above - 1, 0) : above + 1]]
            partner_rating, partner = free.pop(bisect_left(free, (min(near)[1], -1)))
            team.append(partner)
            total += partner_rating
        taken.update(team)
        teams.append(tuple(team))
    return teams
