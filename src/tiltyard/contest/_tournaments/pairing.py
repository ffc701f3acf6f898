"""Who meets whom: a tournament's state, and the seven types that each play one to its end."""

import math
import random
from bisect import bisect_left
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import combinations, product
from typing import NamedTuple, TypeAlias, TypeVar

import numpy as np

from tiltyard.contest._controllers.dotnet_random import draw, new_stream
from tiltyard.contest._matches.match import Pairing, Scores, Team
from tiltyard.contest._ratings.online import Rating, rate_match
from tiltyard.contest._tournaments.rules import Rules
from tiltyard.core._identity import derive_seed

GIANT_PAIRING_SEED = 316227711
MIN_WEIGHT = 0.0001
WIN = 2  # points

Item = TypeVar("Item")
_MAX_INSERTION_SORT = 16  # .NET's introsort is stable up to this size

# Plays one round's pairings, and returns their scores in the same order.
Play: TypeAlias = Callable[[Sequence[Pairing]], Sequence[Scores]]


class Leg(NamedTuple):
    pairing: Pairing
    scores: Scores


class Meeting(NamedTuple):
    """One meeting of teams, decided by the sum of its legs: one for each seed and seating."""

    teams: tuple[Team, ...]  # as seated in the first leg
    ranks: tuple[int, ...]  # from 1; teams that drew share one
    legs: tuple[Leg, ...]


class TournamentState:
    """The teams and results so far. Points and ratings are individuals', so they outlast teams."""

    def __init__(self, count: int, rules: Rules, play: Play, ratings: Sequence[Rating]) -> None:
        """`ratings` is empty unless the evaluator rates."""
        size = rules.team_size
        self.rules = rules
        self.teams = [tuple(range(first, first + size)) for first in range(0, count, size)]
        self.points = [0.0] * count
        self.ratings = list(ratings)
        self.meetings: list[Meeting] = []
        self.byes: list[tuple[Team, ...]] = []
        self._play = play
        self._draw: Callable[[], float] = random.Random(derive_seed(rules.seed, "pairings")).random
        if rules.quirks:
            self._draw = partial(draw, new_stream(GIANT_PAIRING_SEED))
        self._rested: set[int] = set()

    def draw_below(self, limit: int) -> int:
        """Draw a whole number from 0 up to the limit."""
        return int(self._draw() * limit)

    def shuffled(self, items: Sequence[Item]) -> list[Item]:
        mixed = list(items)
        for last in range(len(mixed) - 1, 0, -1):
            other = self.draw_below(last + 1)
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

    def give_byes(
        self, order: Sequence[Team], per_match: int, points: float | None = None
    ) -> tuple[list[Team], list[Team]]:
        """Split teams into those that fill whole matches and those with a bye, worth `points`."""
        if points is None:  # as much as a match in which all drew
            points = per_match if self.rules.quirks else per_match - 1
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
    ) -> list[Meeting]:
        """Seat each group, have all their legs played at once, and rate them in order."""
        number = len(self.byes)
        seated = [tuple(self.shuffled(group)) for group in groups]
        pairings = self._pairings(number, seated)
        results = self._play(pairings) if pairings else ()
        legs = [Leg(pairing, scores) for pairing, scores in zip(pairings, results, strict=True)]
        meetings = [self._meeting(legs[first :: len(seated)]) for first in range(len(seated))]
        if self.ratings:
            for meeting in meetings:
                self._rate(meeting)
        self.meetings += meetings
        self.byes.append(tuple(resting))
        return meetings

    def _pairings(self, number: int, seated: Sequence[tuple[Team, ...]]) -> list[Pairing]:
        rules = self.rules
        places = {team: place for place, team in enumerate(self.teams)}
        directions = (1, -1) if rules.swap_seats and rules.evaluator != "simple" else (1,)
        pairings: list[Pairing] = []
        for direction, repeat, group in product(directions, range(rules.seeds_per_match), seated):
            teams, seed = group[::direction], _seed(rules, number, group, repeat)
            team_ids = tuple(places[team] for team in teams)
            pairings.append(Pairing(number, len(pairings), teams, team_ids, seed))
        return pairings

    def _meeting(self, legs: Sequence[Leg]) -> Meeting:
        values = tuple(self._rounded(sum(team)) for team in _summed(legs))
        tolerance = self.rules.draw_tolerance * len(legs)
        ranks = tuple(1 + sum(own - other > tolerance for other in values) for own in values)
        return Meeting(legs[0].pairing.teams, ranks, tuple(legs))

    def _rate(self, meeting: Meeting) -> None:
        rules, parts = self.rules, [meeting]
        if rules.swap_seats and rules.system == "trueskill":  # it rates each seating
            half = len(meeting.legs) // 2
            parts = [self._meeting(meeting.legs[:half]), self._meeting(meeting.legs[half:])]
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


def _weights(meeting: Meeting) -> list[list[float]]:
    """Return partial-play weights: a member's fraction of the fitness, or in a loss the rest."""
    played, weights = _as_first_seated(meeting.legs), []
    for seat, values in enumerate(_summed(meeting.legs)):
        total = abs(sum(values))
        fractions = [abs(value) / total if total else 1.0 for value in values]
        if meeting.ranks[seat] > 1:
            fractions = [1 - fraction for fraction in fractions]
        forfeits = [any(leg[seat][n].error for leg in played) for n in range(len(values))]
        if any(forfeits):  # who forfeits takes all of a loss, and none of a win
            fractions = [float(forfeited == (meeting.ranks[seat] > 1)) for forfeited in forfeits]
        weights.append([min(max(fraction, MIN_WEIGHT), 1.0) for fraction in fractions])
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


def unstable_order(keys: Sequence[float]) -> list[int]:
    """Return the keys' indexes, lowest first, with ties as .NET's sort leaves them for GIANT."""
    order = list(range(len(keys)))

    def swap(left: int, right: int) -> None:
        order[left], order[right] = order[right], order[left]

    spans = [(0, len(keys) - 1)]
    while spans:
        low, high = spans.pop()
        size, middle = high - low + 1, (low + high) // 2
        if size == 3 or size > _MAX_INSERTION_SORT:
            for left, right in (low, middle), (low, high), (middle, high):  # the median of three
                if keys[order[left]] > keys[order[right]]:
                    swap(left, right)
        if size <= _MAX_INSERTION_SORT:
            order[low : high + 1] = sorted(order[low : high + 1], key=keys.__getitem__)
            continue
        pivot = keys[order[middle]]
        swap(middle, high - 1)
        left, right = low + 1, high - 2
        while True:
            while keys[order[left]] < pivot:
                left += 1
            while keys[order[right]] > pivot:
                right -= 1
            if left >= right:
                break
            swap(left, right)
            left, right = left + 1, right - 1
        swap(left, high - 1)
        spans += [(low, left - 1), (left + 1, high)]
    return order


def count_rounds(teams: int, rules: Rules) -> int:
    """Return the number of rounds of a type in which every team stays to the end."""
    return rules.rounds if rules.rounds >= 1 else math.ceil(math.log2(teams))


def count_opponents(teams: int, rules: Rules) -> int:
    """Return the K of k-random."""
    return min(rules.rounds, teams - 1) if rules.rounds >= 1 else teams - 1


def round_robin(state: TournamentState) -> None:
    for _ in _rounds(state):
        _play_for_points(state, state.shuffled(list(combinations(state.teams, 2))))


def swiss(state: TournamentState) -> None:
    met: set[frozenset[Team]] = set()
    for _ in _rounds(state):
        order = state.best_first(state.points)
        playing, resting = state.give_byes(order, 2)
        waiting, pairs = deque(playing), []
        while waiting:
            top = waiting.popleft()
            unmet = (team for team in waiting if frozenset((top, team)) not in met)
            pairs.append((top, next(unmet, waiting[0])))
            waiting.remove(pairs[-1][1])
        met.update(map(frozenset, pairs))
        _play_for_points(state, pairs, resting)


def last_vs_all(state: TournamentState) -> None:
    for _ in _rounds(state):
        *others, last = state.teams
        _play_for_points(state, [(last, other) for other in others])


def single_elimination(state: TournamentState) -> None:
    survivors = state.teams
    while len(survivors) > 1:
        survivors, _ = _knock_out(state, survivors, points=WIN)


def double_elimination(state: TournamentState) -> None:
    """A team scores the number of losers' rounds that it outlasted."""
    winners, losers, outlasted = state.teams, list[Team](), 0
    while len(winners) > 1 or len(losers) > 1:
        if len(winners) > 1:
            winners, dropped = _knock_out(state, winners)
            for place, team in enumerate(dropped):
                losers.insert(2 * place, team)
        if len(losers) > 1:
            losers, out = _knock_out(state, losers)
            for team in out:
                state.award(team, outlasted)
            outlasted += 1
    if losers:
        (champion,), (runner_up,) = _knock_out(state, winners + losers)
        state.award(runner_up, outlasted)
        state.award(champion, outlasted + 1)


def k_random(state: TournamentState) -> None:
    state.start_round()
    teams = state.teams
    wanted = count_opponents(len(teams), state.rules)
    opponents: list[set[int]] = [set() for _ in teams]
    pairs = []
    for own, met in enumerate(opponents):
        # Drawing from all teams and rejecting is quick, as long as most have not met.
        is_crowded = 2 * wanted > len(teams)
        pool = [other for other in range(len(teams)) if other not in met] if is_crowded else []
        while len(met) < wanted:
            other = pool.pop(state.draw_below(len(pool))) if pool else state.draw_below(len(teams))
            if other != own and other not in met:
                met.add(other)
                opponents[other].add(own)
                pairs.append((teams[own], teams[other]))
    _play_for_points(state, pairs)


def similar_strength(state: TournamentState) -> None:
    size = state.rules.teams_per_match
    for number in _rounds(state):
        is_rated = state.ratings and number > 0
        order = state.best_first([own.mean for own in state.ratings] if is_rated else state.points)
        playing, resting = state.give_byes(order, size)
        _play_for_points(state, _groups(playing, size), resting)


TOURNAMENTS: dict[str, Callable[[TournamentState], None]] = {
    "round-robin": round_robin,
    "swiss": swiss,
    "last-vs-all": last_vs_all,
    "single-elimination": single_elimination,
    "double-elimination": double_elimination,
    "k-random": k_random,
    "similar-strength": similar_strength,
}


def _rounds(state: TournamentState) -> Iterator[int]:
    for number in range(count_rounds(len(state.teams), state.rules)):
        state.start_round()
        yield number


def _groups(teams: Sequence[Team], size: int) -> list[Sequence[Team]]:
    return [teams[first : first + size] for first in range(0, len(teams), size)]


def _play_for_points(
    state: TournamentState, groups: Sequence[Sequence[Team]], resting: Sequence[Team] = ()
) -> None:
    """A team earns 2 for each team that it beat, and 1 for each that it drew with."""
    draw = WIN if state.rules.quirks else 1
    for meeting in state.play_round(groups, resting):
        for team, rank in zip(meeting.teams, meeting.ranks, strict=True):
            beaten = sum(other > rank for other in meeting.ranks)
            state.award(team, WIN * beaten + draw * (meeting.ranks.count(rank) - 1))


def _knock_out(
    state: TournamentState, bracket: Sequence[Team], points: int = 0
) -> tuple[list[Team], list[Team]]:
    """Pair neighbours. Return who goes on, each with `points` more, and who lost."""
    playing, resting = state.give_byes(bracket, 2, points)
    beaten = []
    for meeting in state.play_round(_groups(playing, 2), resting):
        is_draw = meeting.ranks[0] == meeting.ranks[1]
        winner = state.draw_below(2) if is_draw else meeting.ranks.index(1)
        state.award(meeting.teams[winner], points)
        beaten.append(meeting.teams[1 - winner])
    out = set(beaten)
    return [team for team in bracket if team not in out], beaten
