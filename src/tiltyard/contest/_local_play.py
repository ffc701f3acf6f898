"""Playing an evaluation's rounds on this machine."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from itertools import zip_longest
from typing import TypeAlias

from tiltyard.contest._controllers.individual import Individual
from tiltyard.contest._games.config import Config
from tiltyard.contest._match import Fixture, Referee, Score
from tiltyard.contest._standings import Pairing, Scores
from tiltyard.runtime._executor import Workers, width, worker_pool

MAX_BATCH = 32  # sending a job to a worker costs about as much as a match of trees

PlayAmong: TypeAlias = Callable[[Sequence[Individual], Sequence[Pairing]], list[Scores]]


@contextmanager
def referees(config: Config, workers: Workers = 1) -> Iterator[PlayAmong]:
    """Yield a `play` that first takes the individuals, so that one pool serves many fields."""
    with worker_pool(Referee[int](config), workers) as do_all:

        def play_among(
            individuals: Sequence[Individual], pairings: Sequence[Pairing]
        ) -> list[Scores]:
            fixtures = [
                fixture_for(pairing, environment, individuals)
                for pairing in pairings
                for environment in config.environments
            ]
            size = min(1 + len(fixtures) // (4 * width(workers)), MAX_BATCH)
            starts = range(0, len(fixtures), size)
            done = dict(do_all((start, fixtures[start : start + size]) for start in starts))
            scores = (result.scores for start in starts for result in done[start])
            return [add_scores([next(scores) for _ in config.environments]) for _ in pairings]

        yield play_among


def fixture_for(pairing: Pairing, environment: str, individuals: Sequence[Individual]) -> Fixture:
    teams = tuple(tuple(individuals[index] for index in team) for team in pairing.teams)
    return Fixture(environment, teams, pairing.seed)


def add_scores(matches: Sequence[Scores]) -> Scores:
    """Sum the scores of one pairing's matches, one from each included environment."""
    return tuple(tuple(map(_add, zip(*seat, strict=True))) for seat in zip(*matches, strict=True))


def _add(scores: Sequence[Score]) -> Score:
    terms: defaultdict[str, float] = defaultdict(float)
    for score in scores:
        for term, value in score.terms.items():
            terms[term] += value
    node_counts = tuple(
        tuple(map(sum, zip_longest(*controller, fillvalue=0)))
        for controller in zip_longest(*(score.node_counts for score in scores), fillvalue=())
    )
    error = next((score.error for score in scores if score.error), None)
    return Score(dict(terms), sum(score.value for score in scores), error, node_counts)
