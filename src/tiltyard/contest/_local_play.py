"""Playing an evaluation's rounds on this machine."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from itertools import zip_longest
from typing import TypeAlias

from tiltyard.contest._match import Fixture, Score, play_match, release_scripts
from tiltyard.contest._standings import Pairing, Play, Scores
from tiltyard.controllers._individual import Individual
from tiltyard.core._executor import Workers, width, worker_pool
from tiltyard.games._config import Config

MAX_BATCH = 32  # sending a job to a worker costs about as much as a match of trees

Teams: TypeAlias = tuple[tuple[Individual, ...], ...]
PlayAmong: TypeAlias = Callable[[Sequence[Individual], Sequence[Pairing]], list[Scores]]


@contextmanager
def local_play(
    config: Config, individuals: Sequence[Individual], workers: Workers = 1
) -> Iterator[Play]:
    """Yield a `play` for `evaluate`."""
    with referees(config, workers) as play_among:
        yield partial(play_among, individuals)


@contextmanager
def referees(config: Config, workers: Workers = 1) -> Iterator[PlayAmong]:
    """Yield a `play` that first takes the individuals, so that one pool serves many fields."""
    with worker_pool(_BatchReferee(config), workers) as do_all:

        def play_among(
            individuals: Sequence[Individual], pairings: Sequence[Pairing]
        ) -> list[Scores]:
            matches = [
                (tuple(tuple(individuals[n] for n in team) for team in own.teams), own.seed)
                for own in pairings
            ]
            size = min(1 + len(matches) // (4 * width(workers)), MAX_BATCH)
            starts = range(0, len(matches), size)
            done = dict(do_all((start, matches[start : start + size]) for start in starts))
            return [scores for start in starts for scores in done[start]]

        yield play_among


@dataclass(frozen=True, slots=True)
class _BatchReferee:
    config: Config

    def do(self, job: tuple[int, list[tuple[Teams, int]]]) -> tuple[int, list[Scores]]:
        key, matches = job
        return key, [self._play(teams, seed) for teams, seed in matches]

    def _play(self, teams: Teams, seed: int) -> Scores:
        fixtures = (Fixture(environment, teams, seed) for environment in self.config.environments)
        return add_scores([play_match(self.config, fixture).scores for fixture in fixtures])

    def close(self) -> None:
        release_scripts()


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
