"""A task's features as further axes, so that a rule can speak of a relation between choices.

They are numbered after the choices. A search cannot move along one, only draw tasks until one fits.
"""

import math
from bisect import bisect_left
from collections.abc import Callable, Mapping, Sequence
from functools import cache, cached_property
from itertools import pairwise
from random import Random

from tiltyard.evaluation._probe import space
from tiltyard.evaluation._probe.space import Axis, Point, Rule

SURVEYED = 500  # tasks, which are measured but not played
MAX_THRESHOLDS = 40
MISSING = -1


class RuleSpace:
    """The axes that rules may use. No task is measured until a feature is asked for."""

    def __init__(
        self,
        choices: Sequence[Axis],
        measure: Callable[[Point], Mapping[str, float]] = lambda _: {},
    ) -> None:
        self.choices, self._measure = choices, cache(measure)

    @cached_property
    def axes(self) -> list[Axis]:
        features = (Axis(name, len(cuts) + 1, is_feature=True) for name, cuts in self._cuts.items())
        return [*self.choices, *features]

    def uses_features(self, rule: Rule) -> bool:
        return any(axis >= len(self.choices) for axis in rule)

    def extended(self, point: Point) -> Point:
        """Return the point with its position on each feature."""
        values = self._measure(point) if self._cuts else {}
        positions = (
            bisect_left(cuts, values[name]) if name in values else MISSING
            for name, cuts in self._cuts.items()
        )
        return (*point, *positions)

    def covers(self, rule: Rule, point: Point) -> bool:
        return space.covers(rule, self.extended(point) if self.uses_features(rule) else point)

    def fraction(self, rule: Rule) -> float:
        """Return the probability that a random task fits: exact, or estimated if features count."""
        if self.uses_features(rule):
            return 1 - self.fraction_outside([rule])
        return space.fraction(rule, self.choices)

    def fraction_outside(self, rules: Sequence[Rule]) -> float:
        if not any(map(self.uses_features, rules)):
            return space.fraction_outside(rules, self.choices)
        return (
            sum(not any(self.covers(r, point) for r in rules) for point in self._survey) / SURVEYED
        )

    def bounds(self, rule: Rule) -> dict[str, dict[str, float]]:
        """Return each feature's condition, as a value that it is `over` or `at_most`."""
        found = {}
        for axis in sorted(axis for axis in rule if axis >= len(self.choices)):
            name, low = self.axes[axis].name, min(rule[axis])
            cuts = self._cuts[name]
            found[name] = {"over": cuts[low - 1]} if low else {"at_most": cuts[max(rule[axis])]}
        return found

    @cached_property
    def _survey(self) -> list[Point]:
        sampler = space.StratifiedSampler(self.choices, {}, Random(0))
        return [sampler.sample() for _ in range(SURVEYED)]

    @cached_property
    def _cuts(self) -> dict[str, list[float]]:
        values: dict[str, list[float]] = {}
        for point in self._survey:
            for name, value in self._measure(point).items():
                values.setdefault(name, []).append(value)
        taken = {axis.name for axis in self.choices}
        return {
            name: cuts
            for name in values
            if name not in taken and (cuts := _thresholds(values[name]))
        }


def _thresholds(values: list[float]) -> list[float]:
    """Return a round number between each two values, or between each two quantiles of many."""
    steps = sorted(set(values))
    if len(steps) > MAX_THRESHOLDS:
        ranked, last = sorted(values), len(values) - 1
        steps = sorted({ranked[last * n // MAX_THRESHOLDS] for n in range(MAX_THRESHOLDS + 1)})
    return [_roundest(low, high) for low, high in pairwise(steps)]


def _roundest(low: float, high: float) -> float:
    """Return the number with the fewest digits that is at least `low` and under `high`."""
    for decimals in range(-6, 12):
        if low <= (number := round(math.ceil(low * 10**decimals) / 10**decimals, decimals)) < high:
            return float(number)
    return low
