"""The episodes of a search, as far as its reasoning needs them."""

from collections.abc import Callable, Hashable, Iterator, Sequence
from itertools import islice
from random import Random
from typing import NamedTuple, Protocol

from tiltyard.evaluation._probe.space import Axis, Point, Rule, StratifiedSampler

_DRAWS_FOR_A_NEW_TASK = 20
_DRAWS_FOR_A_WANTED_ONE = 2000


class BudgetSpentError(Exception):
    """No episode is left."""


class Evaluator(Protocol):
    """An agent on a template."""

    axes: Sequence[Axis]
    count: int  # of variations
    budget: int
    spent: int

    def identify(self, point: Point) -> Hashable:
        """Return what points share if they are the same task."""

    def play(self, points: Sequence[Point], *, is_paired: bool = False) -> list[bool | None]:
        """Tell whether the agent fails each point on a fresh seed, the same for all if paired.

        None is no evidence: a task that is not known to be solvable, or an unplayed episode.
        """


class FailureCount(NamedTuple):
    failures: int = 0
    episodes: int = 0

    @classmethod
    def of(cls, outcomes: Sequence[bool | None]) -> "FailureCount":
        return cls(outcomes.count(True), len(outcomes) - outcomes.count(None))

    @property
    def rate(self) -> float:
        return self.failures / self.episodes if self.episodes else 0.0

    def plus(self, other: "FailureCount") -> "FailureCount":
        return FailureCount(self.failures + other.failures, self.episodes + other.episodes)


class Evidence:
    """Plays points and remembers how each did."""

    def __init__(self, evaluator: Evaluator, random: Random) -> None:
        self.evaluator, self.axes, self.random = evaluator, evaluator.axes, random
        self.history: dict[Point, FailureCount] = {}
        self.tries = 0  # points handed to the evaluator so far
        self._seen: set[Hashable] = set()

    def play(self, points: Sequence[Point], *, is_paired: bool = False) -> list[bool | None]:
        outcomes = self.evaluator.play(points, is_paired=is_paired)
        self.tries += len(points)
        for point, outcome in zip(points, outcomes, strict=True):
            self._seen.add(self.evaluator.identify(point))
            self.history[point] = self.history.get(point, FailureCount()).plus(
                FailureCount.of([outcome])
            )
        return outcomes

    def fails(self, point: Point) -> bool | None:
        return self.play([point])[0]

    def is_new(self, point: Point) -> bool:
        return self.evaluator.identify(point) not in self._seen

    def draws(
        self, rule: Rule, wanted: Callable[[Point], bool] = lambda point: True
    ) -> Iterator[Point]:
        """Yield random points that fit the rule, unplayed ones while they are easy to find."""
        sampler, given = StratifiedSampler(self.axes, rule, self.random), set[Point]()
        while True:
            drawn = (sampler.sample() for _ in range(_DRAWS_FOR_A_WANTED_ONE))
            point = None
            for point in islice(filter(wanted, drawn), _DRAWS_FOR_A_NEW_TASK):
                if point not in given and self.is_new(point):
                    break
            if point is None:
                return
            given.add(point)
            yield point

    def sample(self, rule: Rule, episodes: int) -> list[tuple[Point, bool]]:
        """Play random points of a rule until this many have counted, or too few do."""
        draws, found = self.draws(rule), list[tuple[Point, bool]]()
        for _ in range(6):
            points = list(islice(draws, episodes - len(found)))
            results = zip(points, self.play(points), strict=True)
            found += [(point, failed) for point, failed in results if failed is not None]
        return found
