"""Standings in order, each with a 95% interval for what it was ranked by."""

import math
import random
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from statistics import NormalDist, fmean, stdev
from typing import Any

import numpy as np

from tiltyard.contest._ratings.bradley_terry import Estimate, fit_ratings
from tiltyard.contest._ratings.online import BRADLEY_TERRY, rate_in_order
from tiltyard.contest._tournaments.evaluation import Standing, Standings
from tiltyard.core._errors import plural
from tiltyard.evaluation._analysis.statistics import ALPHA, pass_rate, student_t

MAX_LISTED_FORFEITS = 3

_Z = NormalDist().inv_cdf(1 - ALPHA / 2)
_BOOTSTRAP_UPDATES = 100_000  # of ratings, which bounds the time
_FEWEST_RESAMPLES, _MOST_RESAMPLES = 20, 200


@dataclass(frozen=True, slots=True, kw_only=True)
class LeaderboardRow:
    rank: int  # from 1; equals share one
    name: str
    standing: Standing
    estimate: Estimate
    fitness: float | None  # the mean, without matches that only others forfeited
    forfeits: int


@dataclass(frozen=True, slots=True)
class Measure:
    """What a leaderboard's estimates are of."""

    key: str
    title: str
    style: str  # for `format`
    method: str
    estimate: Callable[[Standings], Iterator[Estimate]]

    def spell(self, value: float | None) -> str:
        return "" if value is None else format(value, self.style)

    def spell_interval(self, estimate: Estimate) -> str:
        if estimate.low is None:
            return ""
        return f"{self.spell(estimate.low)} to {self.spell(estimate.high)}"


@dataclass(frozen=True, slots=True)
class Ranking:
    measure: Measure
    rows: list[LeaderboardRow]  # best first

    def describe_groups(self) -> str | None:
        """Return a sentence if the order joins individuals whose ratings cannot be compared."""
        groups = len({row.estimate.group for row in self.rows} - {None})
        if groups < 2:
            return None
        cause = f"The individuals form {groups:,} groups that no matches connect"
        return f"{cause}, and ratings compare only within a group. Play more --rounds."

    def warnings(self) -> Iterator[str]:
        yield from filter(None, [self.describe_groups()])
        rows = [row for row in self.rows if row.forfeits]
        for row in rows[:MAX_LISTED_FORFEITS]:
            error = next(one.score.error for one in row.standing.appearances if one.score.error)
            yield f"{row.name}, {plural(row.forfeits, 'forfeit')}: {error}"
        if len(rows) > MAX_LISTED_FORFEITS:
            yield "The report lists the others that forfeited."

    def count_close_to_leader(self) -> int:
        """Return how many others' intervals overlap the leader's."""
        (low, high), *others = ((row.estimate.low, row.estimate.high) for row in self.rows)
        if low is None or high is None:
            return 0
        return sum(a is not None and b is not None and a <= high and b >= low for a, b in others)

    def json_rows(self) -> Iterator[dict[str, Any]]:
        for row in self.rows:
            standing = row.standing
            is_fitted = self.measure is _MEASURES[BRADLEY_TERRY]
            updated = standing.rating and standing.rating.mean
            yield {
                "rank": row.rank,
                "individual": row.name,
                "rating": row.estimate.value if is_fitted else updated,
                "points": standing.points,
                "fitness": row.fitness,
                "measure": self.measure.key,
                **row.estimate._asdict(),
                **{key: getattr(standing, key) for key in ("wins", "draws", "losses", "byes")},
                "forfeits": row.forfeits,
                "terms": dict(standing.mean_terms),
            }


def leaderboard(names: Sequence[str], standings: Standings, system: str | None) -> Ranking:
    """Under the rating evaluator, rank by `system`: Bradley-Terry, or else the rules' own."""
    rules = standings.rules
    method = (system or rules.system) if rules.evaluator == "rating" else rules.evaluator
    measure = _MEASURES[method]
    estimates = list(measure.estimate(standings))
    keys = [standing.value for standing in standings.individuals]
    if method == BRADLEY_TERRY:
        keys = [math.inf if own.value is None else -own.value for own in estimates]
    forfeits = [[a.pairing for a in s.appearances if a.score.error] for s in standings.individuals]
    cut_short = set().union(*forfeits)
    ranks: dict[float, int] = {}
    rows = []
    for place, standing in enumerate(sorted(standings.individuals, key=lambda s: keys[s.index]), 1):
        seen = standing.appearances
        counted = [a.score.value for a in seen if a.score.error or a.pairing not in cut_short]
        row = LeaderboardRow(
            rank=ranks.setdefault(keys[standing.index], place),
            name=names[standing.index],
            standing=standing,
            estimate=estimates[standing.index],
            fitness=fmean(counted) if counted else None,
            forfeits=len(forfeits[standing.index]),
        )
        rows.append(row)
    return Ranking(measure, rows)


def _around(value: float, deviation: float | None, critical_value: float = _Z) -> Estimate:
    if deviation is None:
        return Estimate(value)
    half_width = critical_value * deviation
    return Estimate(value, deviation, value - half_width, value + half_width)


def _fitted(standings: Standings) -> Iterator[Estimate]:
    ratings = fit_ratings((one.teams, one.ranks) for one in standings.meetings)
    for standing in standings.individuals:
        yield ratings.get(standing.index, Estimate())


def _own_deviations(standings: Standings) -> Iterator[Estimate]:
    for standing in standings.individuals:
        assert standing.rating is not None
        yield _around(standing.rating.mean, standing.rating.deviation)


def _bootstrapped_elo(standings: Standings) -> Iterator[Estimate]:
    meetings = [(one.teams, one.ranks) for one in standings.meetings]
    count, draw = len(standings.individuals), random.Random(standings.rules.seed)
    affordable = _BOOTSTRAP_UPDATES // max(len(meetings), 1)
    samples = []
    for _ in range(min(max(affordable, _FEWEST_RESAMPLES), _MOST_RESAMPLES)):
        ratings = rate_in_order("elo", count, draw.choices(meetings, k=len(meetings)))
        samples.append([rating.mean for rating in ratings])
    deviations = np.std(samples, axis=0, ddof=1).tolist()
    for standing, deviation in zip(standings.individuals, deviations, strict=True):
        yield _around(-standing.value, deviation if len(meetings) > 1 and deviation else None)


def _win_rates(standings: Standings) -> Iterator[Estimate]:
    # Each opponent counts as two trials: a win passes both, and a draw one.
    trials: list[list[tuple[bool, int]]] = [[] for _ in standings.individuals]
    for number, meeting in enumerate(standings.meetings):
        for seat, (team, rank) in enumerate(zip(meeting.teams, meeting.ranks, strict=True)):
            for other in (*meeting.ranks[:seat], *meeting.ranks[seat + 1 :]):
                for member in team:
                    trials[member] += (rank < other, number), (rank <= other, number)
    for own in trials:
        passed, clusters = np.array(own, dtype=np.int64).reshape(-1, 2).T
        rate = pass_rate(passed.astype(np.bool_), clusters)
        yield Estimate(rate.value, None, rate.low, rate.high) if rate else Estimate()


def _mean_fitnesses(standings: Standings) -> Iterator[Estimate]:
    for standing in standings.individuals:
        values = [appearance.score.value for appearance in standing.appearances]
        if len(values) < 2:
            yield Estimate(standing.value)
        else:
            error = stdev(values) / math.sqrt(len(values))
            yield _around(standing.value, error, student_t(len(values) - 1))


def _rating(system: str, style: str) -> Measure:
    method = f"Higher is better. An interval is 1.96 of {system}'s deviations to each side."
    return Measure("rating", f"{system} rating", style, method, _own_deviations)


_MEASURES = {
    BRADLEY_TERRY: Measure(
        "bradley_terry",
        "Bradley-Terry rating",
        "z.0f",
        "Higher is better. Ratings are fitted to all meetings at once, with a draw as half a win. "
        "Their mean is 1000, and a lead of 400 means odds of ten to one.",
        _fitted,
    ),
    "trueskill": _rating("TrueSkill", "z.1f"),
    "weng-lin": _rating("Weng-Lin", "z.1f"),
    "glicko2": _rating("Glicko-2", "z.0f"),
    "elo": Measure(
        "rating",
        "Elo rating",
        "z.0f",
        "Higher is better. Elo has no deviation of its own, so the intervals are a bootstrap's: "
        "the meetings are resampled with replacement, and rated afresh.",
        _bootstrapped_elo,
    ),
    "tournament": Measure(
        "win_share",
        "Opponents beaten",
        ".0%",
        "The order is by points. The fraction of opponents beaten counts a draw as half and leaves "
        "out byes. Its interval is Wilson's, with the meeting as the unit.",
        _win_rates,
    ),
    "simple": Measure(
        "fitness",
        "Mean fitness",
        "z.1f",
        "Lower is better. Intervals are Student's, over random starts, and so need "
        "--seeds-per-match 2 or more.",
        _mean_fitnesses,
    ),
}
