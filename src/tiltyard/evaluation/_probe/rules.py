"""Rules for failures: refined from one failing task, or fitted to the tasks explored.

A refined rule starts by covering everything. Each pass inside it is a counterexample: bisecting the
difference between that task and the failing one finds a choice that matters, and the rule is then
limited to the options of that choice which fail.
"""

from collections.abc import Iterator, Sequence
from functools import partial
from itertools import combinations_with_replacement, takewhile

import numpy as np
from numpy.typing import NDArray

from tiltyard.evaluation._probe.space import Axis, Point, Rule, SearchLog, covers, fraction, moved

MAX_ROUNDS = 14
MAX_SCANNED_OPTIONS = 24  # of a larger choice, only the stretch around the failure is found
_MAX_STRAYS = 2
_SAMPLE_SIZES = (2, 4, 8)  # episodes in which to look for a counterexample
MAX_CONDITIONS = 4
MIN_TASKS = 12
WANTED_RATE = 0.7  # above what is then asked of new tasks, since a fitted rate flatters
_BREADTH = 0.4  # how much a rule's size counts against its lead in failure rate
_MAX_CUTS = 24


class RuleRefiner:
    def __init__(
        self, log: SearchLog, anchor: Point, *, is_flaky: bool, min_fraction: float
    ) -> None:
        """`anchor` fails. If it `is_flaky` it sometimes passes, so one pass then shows little."""
        self._log, self._anchor = log, anchor
        self._axes = log.axes
        self._is_flaky = is_flaky
        self._tried: set[Point] = set()
        self._min_fraction = min_fraction

    def rule(self) -> Rule | None:
        rule = self._narrowed({})
        for _ in range(3):
            if not rule or (wider := self._widened(rule)) == rule:
                break
            if (rule := self._narrowed(wider)) == wider:
                break
        return rule or None

    def _narrowed(self, start: Rule) -> Rule | None:
        rule, strays = dict(start), 0
        for _ in range(MAX_ROUNDS + len(self._axes) // 2):
            passing = next(self._counterexamples(rule), None)
            if passing is None:
                break
            if edge := self._edge(passing):
                failing, axis, option = edge
                if axis not in rule and failing != self._anchor:
                    # The way from the anchor may have crossed another weakness. Keep them apart.
                    if self._fails(moved(self._anchor, {axis: option})) is False:
                        failing = self._anchor
                    elif (strays := strays + 1) <= _MAX_STRAYS:
                        continue
                rule[axis] = (rule.get(axis) or self._failing_options(failing, axis)) - {option}
            if fraction(rule, self._axes) < self._min_fraction:
                return None
        return rule

    def _counterexamples(self, rule: Rule) -> Iterator[Point]:
        """Yield tasks of the rule that pass reliably: first known ones, then new ones."""
        log = self._log
        known = [point for point, outcomes in log.history.items() if outcomes - {None} == {False}]
        yield from self._reliable([point for point in known if covers(rule, point)][:6])
        for episodes in _SAMPLE_SIZES:
            sample = log.sample(rule, episodes)
            yield from self._reliable([point for point, failed in sample if not failed])

    def _reliable(self, passed: list[Point]) -> Iterator[Point]:
        for point in passed:
            if point not in self._tried and self._passes_again(point):
                yield point

    def _passes_again(self, point: Point) -> bool:
        for _ in range(3 if self._is_flaky else 1):
            failed = self._log.fails(point)
            if failed is not False:
                self._is_flaky |= bool(failed)
                return False
        return True

    def _edge(self, passing: Point) -> tuple[Point, int, int] | None:
        """Return a failing task, and an axis and option that turn it into a passing one."""
        log, failing, start = self._log, self._anchor, passing
        while len(apart := [a for a, option in enumerate(failing) if option != passing[a]]) > 1:
            for part in self._parts(apart):
                middle = moved(failing, {axis: passing[axis] for axis in part})
                if (failed := self._fails(middle)) is not None:
                    failing, passing = (middle, passing) if failed else (failing, middle)
                    break
            else:
                break
        if (
            len(apart) == 1
            and log.evaluator.identify(failing) != log.evaluator.identify(passing)
            and self._fails(failing)
            and self._passes_again(passing)
        ):
            return failing, apart[0], passing[apart[0]]
        self._tried.add(start)
        return None

    def _parts(self, axes: list[int]) -> Iterator[list[int]]:
        """Yield ways to go part of the way. The first may be a task that cannot be solved."""
        for _ in range(3):
            self._log.random.shuffle(axes)
            yield axes[: len(axes) // 2]
            yield axes[len(axes) // 2 :]

    def _fails(self, point: Point) -> bool | None:
        failed = self._log.fails(point)
        if failed is False and self._is_flaky:
            return self._log.fails(point)
        return failed

    def _failing_options(self, failing: Point, axis: int) -> frozenset[int]:
        size, own = self._axes[axis].size, failing[axis]

        def joins(option: int) -> bool:
            point = moved(failing, {axis: option})
            return bool(self._fails(point) and self._fails(point))

        if size <= MAX_SCANNED_OPTIONS:
            return frozenset(option for option in range(size) if option == own or joins(option))
        ends = []
        for sign, room in ((-1, own), (1, size - 1 - own)):
            inside, outside = 0, room + 1
            while outside - inside > 1:  # double the stride until an option passes, then halve it
                stride = min(2 * inside or 1, room) if outside > room else (inside + outside) // 2
                inside, outside = (
                    (stride, outside) if joins(own + sign * stride) else (inside, stride)
                )
            ends.append(own + sign * inside)
        return frozenset(range(ends[0], ends[1] + 1))

    def _widened(self, rule: Rule) -> Rule:
        """Try each condition's other options again, now amid random choices that fit the rest.

        The first scan used one task, on which an option may have been unsolvable or lucky.
        """
        wider = dict(rule)
        for axis, allowed in rule.items():
            size = self._axes[axis].size
            if size <= MAX_SCANNED_OPTIONS:
                others = (option for option in range(size) if option not in allowed)
                allowed |= {option for option in others if self._joins(wider, axis, option)}
            else:
                for end, step in ((min(allowed), -1), (max(allowed), 1)):
                    further = range(end + step, size if step > 0 else -1, step)
                    allowed |= set(takewhile(partial(self._joins, wider, axis), further))
            wider[axis] = allowed
            if len(allowed) == size:
                del wider[axis]
        return wider

    def _joins(self, rule: Rule, axis: int, option: int) -> bool:
        failures = passes = 0
        while failures < 3 and passes <= self._is_flaky:
            sample = self._log.sample({**rule, axis: frozenset({option})}, 1)
            if not sample:
                return False
            failures, passes = failures + sample[0][1], passes + (not sample[0][1])
        return failures == 3


def fit_rule(results: Sequence[tuple[Point, bool]], axes: Sequence[Axis]) -> Rule | None:
    """Fit a broad rule by greedy subgroup discovery.

    The best condition is added while that helps, or while the rule still fails too rarely. On a
    tie a choice wins over a feature, and a feature over those that its world lists later.
    """
    points = np.array([point for point, _ in results])
    failed = np.array([failed for _, failed in results])
    usual, best = failed.mean(), 0.0
    rule: dict[int, frozenset[int]] = {}
    while len(rule) < MAX_CONDITIONS:
        scored = [
            (
                (failed[inside].mean() - usual) * inside.sum() ** _BREADTH,
                -number if axis.is_feature else number,
                options,
            )
            for number, axis in enumerate(axes)
            if number not in rule and not axis.is_layout
            for options in _subsets(axis, points[:, number], failed)
            if MIN_TASKS <= (inside := np.isin(points[:, number], options)).sum() < len(failed)
        ]
        if not scored or (max(scored)[0] <= best and failed.mean() >= WANTED_RATE):
            break
        best, signed, options = max(scored)
        number = abs(signed)
        rule[number] = frozenset(options)
        inside = np.isin(points[:, number], options)
        points, failed = points[inside], failed[inside]
    return rule if rule and failed.mean() >= WANTED_RATE else None


def _subsets(
    axis: Axis, options: NDArray[np.int64], failed: NDArray[np.bool_]
) -> Iterator[list[int]]:
    """Yield either end of a feature, stretches of a numeric axis, or else the worst few options."""
    if axis.is_feature:
        for cut in range(1, axis.size):
            yield from (list(range(cut)), list(range(cut, axis.size)))
        return
    if axis.is_numeric:
        cuts = np.unique(np.linspace(0, axis.size, _MAX_CUTS + 1).astype(int)).tolist()
        for first, last in combinations_with_replacement(range(len(cuts) - 1), 2):
            yield list(range(cuts[first], cuts[last + 1]))
        return
    worst = sorted(np.unique(options).tolist(), key=lambda own: -failed[options == own].mean())
    for count in range(1, min(len(worst), _MAX_CUTS) + 1):
        yield worst[:count]
