"""The episodes of a search, as far as its reasoning needs them."""

from collections.abc import Callable, Hashable, Iterator, Sequence
from itertools import islice
from math import comb
from random import Random
from typing import NamedTuple, Protocol

from tiltyard.evaluation._probe.space import Axis, Dealer, Point, Rule

_DRAWS_FOR_A_NEW_TASK = 20
_DRAWS_FOR_A_WANTED_ONE = 2000


class BudgetSpentError(Exception):
    """No episode is left."""


class Subject(Protocol):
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


class Tally(NamedTuple):
    failures: int = 0
    episodes: int = 0

    @classmethod
    def of(cls, outcomes: Sequence[bool | None]) -> "Tally":
        return cls(outcomes.count(True), len(outcomes) - outcomes.count(None))

    @property
    def rate(self) -> float:
        return self.failures / self.episodes if self.episodes else 0.0

    def plus(self, other: "Tally") -> "Tally":
        return Tally(self.failures + other.failures, self.episodes + other.episodes)

    def chance_of_lead(self, other: "Tally") -> float:
        """Return the p-value of Fisher's exact test that this rate is above the other."""
        failures, episodes = self.plus(other)
        counts = range(self.failures, min(failures, self.episodes) + 1)
        ways = sum(comb(failures, n) * comb(episodes - failures, self.episodes - n) for n in counts)
        return ways / comb(episodes, self.episodes)


class Evidence:
    """Plays points and remembers how each did."""

    def __init__(self, subject: Subject, random: Random) -> None:
        self.subject, self.axes, self.random = subject, subject.axes, random
        self.history: dict[Point, Tally] = {}
        self.tries = 0  # points handed to the subject so far
        self._seen: set[Hashable] = set()

    def play(self, points: Sequence[Point], *, is_paired: bool = False) -> list[bool | None]:
        outcomes = self.subject.play(points, is_paired=is_paired)
        self.tries += len(points)
        for point, outcome in zip(points, outcomes, strict=True):
            self._seen.add(self.subject.identify(point))
            self.history[point] = self.history.get(point, Tally()).plus(Tally.of([outcome]))
        return outcomes

    def fails(self, point: Point) -> bool | None:
        return self.play([point])[0]

    def is_new(self, point: Point) -> bool:
        return self.subject.identify(point) not in self._seen

    def draws(
        self, rule: Rule, wanted: Callable[[Point], bool] = lambda point: True
    ) -> Iterator[Point]:
        """Yield random points that fit the rule, unplayed ones while they are easy to find."""
        dealer, given = Dealer(self.axes, rule, self.random), set[Point]()
        while True:
            dealt = (dealer.deal() for _ in range(_DRAWS_FOR_A_WANTED_ONE))
            point = None
            for point in islice(filter(wanted, dealt), _DRAWS_FOR_A_NEW_TASK):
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
