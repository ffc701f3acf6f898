"""The search space: variations as points, rules as boxes among them, and the points played."""

import math
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations, islice
from operator import itemgetter
from random import Random
from typing import NamedTuple, Protocol, TypeAlias

Point: TypeAlias = tuple[int, ...]  # a position on each axis
Rule: TypeAlias = Mapping[int, frozenset[int]]  # for some axes, the positions that it allows
CANDIDATES = 8
_GROUPS = 150
_AXES_GROUPED = 24
_DRAWS_FOR_A_NEW_TASK = 20
_DRAWS_FOR_A_WANTED_ONE = 2000


@dataclass(frozen=True, slots=True)
class Axis:
    """One choice. Its options are in order of size if they are numbers."""

    name: str
    size: int
    is_numeric: bool = False
    is_feature: bool = False  # measured, not chosen
    is_layout: bool = False  # a family's seed, of which no rule speaks


def covers(rule: Rule, point: Point) -> bool:
    return all(point[axis] in allowed for axis, allowed in rule.items())


def union_of(one: Rule, other: Rule) -> Rule | None:
    """Return the union of two rules, if that is a rule too."""
    if one.keys() != other.keys() or sum(one[axis] != other[axis] for axis in one) > 1:
        return None
    return {axis: one[axis] | other[axis] for axis in one}


def moved(point: Point, changes: Mapping[int, int]) -> Point:
    return tuple(changes.get(axis, position) for axis, position in enumerate(point))


def fraction(rule: Rule, axes: Sequence[Axis]) -> float:
    """Return the probability that a variation drawn as `sample` draws them fits the rule."""
    return math.prod(len(allowed) / axes[axis].size for axis, allowed in rule.items())


def fraction_outside(rules: Sequence[Rule], axes: Sequence[Axis]) -> float:
    """Return the fraction that fits none of the rules, by inclusion and exclusion."""
    terms: list[tuple[int, Rule]] = [(1, {})]
    for rule in rules:
        terms += [
            (-sign, {**term, **{axis: own & term.get(axis, own) for axis, own in rule.items()}})
            for sign, term in terms
        ]
    return max(float(sum(sign * fraction(term, axes) for sign, term in terms)), 0.0)


class StratifiedSampler:
    """Draws points that fit a rule, each axis without replacement, so that options come evenly."""

    def __init__(self, axes: Sequence[Axis], rule: Rule, random: Random) -> None:
        self._random = random
        self._options: list[Sequence[int]] = [
            sorted(rule[number]) if number in rule else range(axis.size)
            for number, axis in enumerate(axes)
        ]
        self._unused: list[list[int]] = [[] for _ in axes]

    def sample(self) -> Point:
        for unused, options in zip(self._unused, self._options, strict=True):
            if not unused:
                unused += self._random.sample(options, min(len(options), 1000))
        return tuple(unused.pop() for unused in self._unused)


def covering_draws(
    draws: Iterator[Point], axes: Sequence[Axis], episodes: int, random: Random
) -> Iterator[Point]:
    """Yield, of every few draws, the one with most new combinations on two to four axes.

    This is the greedy construction of a covering array.
    """
    some = random.sample(range(len(axes)), min(len(axes), _AXES_GROUPED))
    groups = [
        group
        for length in (2, 3, 4)
        for group in combinations(some, length)
        if episodes / 20 < math.prod(axes[axis].size for axis in group) <= episodes
    ]
    views = [itemgetter(*group) for group in random.sample(groups, min(len(groups), _GROUPS))]
    tried: list[set[Point]] = [set() for _ in views]

    def novelty(point: Point) -> int:
        return sum(view(point) not in seen for view, seen in zip(views, tried, strict=True))

    while candidates := list(islice(draws, CANDIDATES if views else 1)):
        best = max(candidates, key=novelty)
        for view, seen in zip(views, tried, strict=True):
            seen.add(view(best))
        yield best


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


class SearchLog:
    """Plays points and remembers how each did."""

    def __init__(
        self, evaluator: Evaluator, random: Random, fits: Callable[[Rule, Point], bool]
    ) -> None:
        self._fits = fits
        self.evaluator, self.axes, self.random = evaluator, evaluator.axes, random
        self.history: dict[Point, set[bool | None]] = defaultdict(set)  # the outcomes
        self.tries = 0  # points handed to the evaluator so far
        self._seen: set[Hashable] = set()

    def play(self, points: Sequence[Point], *, is_paired: bool = False) -> list[bool | None]:
        outcomes = self.evaluator.play(points, is_paired=is_paired)
        self.tries += len(points)
        for point, outcome in zip(points, outcomes, strict=True):
            self._seen.add(self.evaluator.identify(point))
            self.history[point].add(outcome)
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
            fitting = (point for point in drawn if self._fits(rule, point) and wanted(point))
            for point in islice(fitting, _DRAWS_FOR_A_NEW_TASK):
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
