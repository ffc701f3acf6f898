"""The search: explore at random, and turn each new kind of failure into a confirmed weakness."""

import math
from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import cycle, islice, zip_longest
from random import Random
from typing import TypeAlias

from tiltyard.evaluation._analysis.statistics import fisher_p_value
from tiltyard.evaluation._probe import space
from tiltyard.evaluation._probe.features import RuleSpace
from tiltyard.evaluation._probe.rules import RuleRefiner, fit_rule
from tiltyard.evaluation._probe.space import FailureCount, Point, Rule, moved

MAX_WEAKNESSES = 10
BATCH = 32
COMMON = 0.1  # a failure rate
MISSES_BEFORE_FITTING = 2
MIN_FAILURE_RATE = 0.5  # of a rule's fresh tasks
MIN_FRACTION = 0.02  # of the failures that are still unexplained, for a rule in a large space
SIGNIFICANCE = 0.005
PAIR_SEEDS = 5
_PAIRS_TRIED = 8
_NEIGHBOURS_TRIED = 12  # on each axis, for one that leaves a feature's range
_NEARLY = 0.9
_ENOUGH_OTHERS = 6  # unexplained failures, to count as a second weakness

_Candidate: TypeAlias = tuple[Point, int, Point]


@dataclass(frozen=True, slots=True, kw_only=True)
class MinimalPair:
    """Two tasks that differ on one axis, with how each did on the same fresh seeds."""

    axis: int
    fails: Point
    passes: Point
    counts: tuple[FailureCount, FailureCount]


@dataclass(frozen=True, slots=True, kw_only=True)
class Weakness:
    rule: Rule
    fresh: tuple[int, ...]  # the numbers of the tries drawn after the rule was settled
    pair: MinimalPair


class WeaknessSearch:
    """What it does depends on its seed and on the outcomes alone."""

    def __init__(
        self, evaluator: space.Evaluator, seed: int, rules: RuleSpace | None = None
    ) -> None:
        self.weaknesses: list[Weakness] = []
        self._evaluator, self._axes = evaluator, evaluator.axes
        self._rules = rules or RuleSpace(self._axes)
        self._covers, self._fraction = self._rules.covers, self._rules.fraction
        self._log = space.SearchLog(evaluator, Random(seed), self._covers)
        self._has_layouts = any(axis.is_layout for axis in self._axes)
        self._explored: dict[int, tuple[Point, bool | None]] = {}  # by the number of the try
        # In a space this large, a failure that stands alone is one of very many, and no pattern.
        self._is_large = evaluator.count > 10 * evaluator.budget
        self._unexplained: deque[Point] = deque()
        self._draws = self._log.draws({}, lambda point: not self._is_explained(point))
        if self._is_large and not self._has_layouts:
            self._draws = space.covering_draws(
                self._draws, self._axes, evaluator.budget, self._log.random
            )

    def run(self) -> list[Weakness]:
        """Return the weaknesses, the commonest first."""
        with suppress(space.BudgetSpentError):
            (self._search_layouts if self._has_layouts else self._search)()
        return sorted(self.weaknesses, key=lambda weakness: -self._fraction(weakness.rule))

    def _search_layouts(self) -> None:
        """Two tasks of a family differ in their whole layout, so there is nothing to bisect."""
        while len(self.weaknesses) < MAX_WEAKNESSES and self._explore(BATCH):
            self._fit_rules()

    def _search(self) -> None:
        evaluator = self._evaluator
        # A rule rarer than this would hardly have been hit, unless there were very many like it.
        rarest = 1 / (20 * evaluator.budget)
        misses, size = 0, min(max(evaluator.budget // 10, BATCH // 2), 200)
        while len(self.weaknesses) < MAX_WEAKNESSES:
            rest = self.elsewhere()
            has_passed = any(failed is False for _, failed in self._explored.values())
            if not self._unexplained or not has_passed:
                if not self._explore(size):
                    return
                size = BATCH
            elif self._is_explained(self._unexplained[0]):
                self._unexplained.popleft()
            elif (
                rest.rate < COMMON
                or misses > MISSES_BEFORE_FITTING
                or evaluator.count <= evaluator.budget / 4
            ):
                self._investigate(self._unexplained.popleft(), rarest)
            elif misses < MISSES_BEFORE_FITTING:
                # While failures are common, a rule for very few of them is not worth its episodes.
                self._unexplained.rotate(-1)
                misses += not self._investigate(self._unexplained[-1], rest.rate / 10)
            else:
                self._fit_rules()
                misses += 1

    def elsewhere(self, rule: Rule | None = None) -> FailureCount:
        """Return how the random tasks did that fit neither a weakness nor this rule."""
        outcomes = [
            failed
            for point, failed in self._explored.values()
            if not self._is_explained(point) and not (rule and self._covers(rule, point))
        ]
        return FailureCount.of(outcomes)

    def tries_elsewhere(self) -> list[int]:
        """Return the numbers of the random tries that fit no weakness."""
        return [n for n, (point, _) in self._explored.items() if not self._is_explained(point)]

    def _is_explained(self, point: Point) -> bool:
        return any(self._covers(weakness.rule, point) for weakness in self.weaknesses)

    def _explore(self, episodes: int) -> bool:
        """Play random tasks outside the rules. Return whether any was left to play."""
        evaluator = self._evaluator
        unexplored = max(3 * evaluator.count, BATCH) - len(self._explored)
        left = min(unexplored, evaluator.budget - evaluator.spent)
        points = list(islice(self._draws, max(min(episodes, left), 0)))
        results = list(zip(points, self._log.play(points), strict=True))
        self._explored.update(enumerate(results, self._log.tries - len(points)))
        self._unexplained += (point for point, failed in results if failed)
        return bool(points)

    def _investigate(self, failure: Point, min_fraction: float) -> bool:
        log = self._log
        if not log.fails(failure) or (self._is_large and self._is_isolated(failure)):
            return False
        again = FailureCount.of(log.play([failure] * 4))
        if again.rate < 0.5:
            return False
        rule = RuleRefiner(log, failure, is_flaky=again.rate < 1, min_fraction=min_fraction).rule()
        # Where tasks fail at random, some small parts of a large space fail throughout by chance.
        smallest = MIN_FRACTION * self.elsewhere().rate * self._is_large
        if rule is None or self._fraction(rule) < smallest:
            return False
        if is_confirmed := self._confirm(rule, min_episodes=12):
            self._generalise()
        return is_confirmed

    def _generalise(self) -> None:
        """Put one rule with a feature in place of narrower ones, if it holds as well as they do."""
        is_alone = len(self.weaknesses) == 1 and self.elsewhere().rate < COMMON
        if is_alone or len(self._rules.axes) == len(self._axes):
            return
        results = [(point, failed) for point, seen in self._log.history.items() for failed in seen]
        left = known = [(point, failed) for point, failed in results if failed is not None]
        for _ in self.weaknesses:
            if (rule := self._fit(left)) is None:
                return
            inside = {point for point, _ in known if self._covers(rule, point)}
            parts = [[r for r in known if self._covers(w.rule, r[0])] for w in self.weaknesses]
            covered = [p for p in parts if sum(r[0] in inside for r in p) >= _NEARLY * len(p)]
            others = sum(f and p in inside and not self._is_explained(p) for p, f in known)
            says_more = len(covered) > 1 or (covered and others >= _ENOUGH_OTHERS)
            if says_more and self._rules.uses_features(rule):
                rate = FailureCount.of([failed for part in covered for _, failed in part]).rate
                self._confirm(rule, min_episodes=24, min_rate=max(_NEARLY * rate, MIN_FAILURE_RATE))
                return
            left = [result for result in left if result[0] not in inside]

    def _fit(self, results: list[tuple[Point, bool]]) -> Rule | None:
        if not any(failed for _, failed in results):
            return None
        extended = [(self._rules.extended(point), failed) for point, failed in results]
        return fit_rule(extended, self._rules.axes)

    def _fit_rules(self) -> None:
        """Spend half of what is left on exploring, and fit broad rules to the results."""
        self._explore((self._evaluator.budget - self._evaluator.spent) // 2)
        left = [(point, failed) for point, failed in self._explored.values() if failed is not None]
        refusals = 0
        while refusals < 3 and len(self.weaknesses) < MAX_WEAKNESSES:
            left = [(point, failed) for point, failed in left if not self._is_explained(point)]
            if (rule := self._fit(left)) is None:
                return
            refusals += not self._confirm(rule, min_episodes=24)
            left = [(point, failed) for point, failed in left if not self._covers(rule, point)]

    def _is_isolated(self, point: Point) -> bool:
        """Tell whether fewer than two of some neighbours fail, each one step away on an axis."""
        axes = self._log.random.sample(range(len(self._axes)), len(self._axes))
        failures = 0
        for turn, axis in enumerate(islice(cycle(axes), min(2 * len(axes), 12))):
            step = 1 if turn // len(axes) % 2 else -1
            neighbour = moved(point, {axis: (point[axis] + step) % self._axes[axis].size})
            failures += bool(self._log.fails(neighbour))
            if failures == 2:
                return False
        return True

    def _confirm(
        self, rule: Rule, *, min_episodes: int, min_rate: float = MIN_FAILURE_RATE
    ) -> bool:
        """Test a settled rule on new episodes, which it cannot have been fitted to."""
        log, elsewhere = self._log, self.elsewhere(rule)
        if self._is_large and not all(map(log.is_new, islice(log.draws(rule), 6))):
            return False
        usual = (elsewhere.failures + 1) / (elsewhere.episodes + 2)
        enough = math.ceil(-10 / math.log(usual))  # that many in a row would not be chance
        most = 60 if self._is_large else 20
        first = log.tries
        sample = log.sample(rule, max(min_episodes, min(enough, most)))
        fresh = tuple(range(first, log.tries))
        count = FailureCount.of([failed for _, failed in sample])
        is_significant = fisher_p_value(*count, *elsewhere) <= SIGNIFICANCE
        # A small template may have too little elsewhere. A flawless record is enough there.
        is_flawless = not self._is_large and count.failures == count.episodes >= min_episodes
        if count.rate < min_rate or not (is_significant or is_flawless):
            return False
        candidates = self._candidates(rule, [point for point, failed in sample if failed])
        for candidate in islice(candidates, _PAIRS_TRIED):
            pair = self._confirm_pair(*candidate)
            if pair and (is_significant or [side.rate for side in pair.counts] == [1, 0]):
                self._add(Weakness(rule=rule, fresh=fresh, pair=pair))
                return True
        return False

    def _candidates(self, rule: Rule, failing: list[Point]) -> Iterator[_Candidate]:
        """Yield a failing task, an axis and a neighbour outside the rule, on each axis in turn."""

        def across(axis: int) -> Iterator[_Candidate]:
            outside = [n for n in range(self._axes[axis].size) if n not in rule[axis]]
            for turn, point in enumerate(failing):
                nearest = sorted(outside, key=lambda option: abs(option - point[axis]))
                yield point, axis, moved(point, {axis: nearest[turn % len(nearest)]})

        lines = [across(axis) for axis in sorted(rule) if axis < len(self._axes)]
        if self._rules.uses_features(rule):
            lines.append(filter(None, (self._nearest_outside(rule, point) for point in failing)))
        for turn in zip_longest(*lines):
            yield from (found for found in turn if found and not self._is_explained(found[2]))

    def _nearest_outside(self, rule: Rule, point: Point) -> _Candidate | None:
        """Change one choice until the task leaves the rule. Another layout is the last resort."""
        numbers = self._log.random.sample(range(len(self._axes)), len(self._axes))
        for axis in sorted(numbers, key=lambda number: self._axes[number].is_layout):
            size, own = self._axes[axis].size, point[axis]
            options = self._log.random.sample(range(size), min(size, _NEIGHBOURS_TRIED))
            for option in sorted(options, key=lambda option: abs(option - own)):
                if not self._covers(rule, neighbour := moved(point, {axis: option})):
                    return point, axis, neighbour
        return None

    def _confirm_pair(self, fails: Point, axis: int, passes: Point) -> MinimalPair | None:
        log = self._log
        if log.fails(passes) is not False:
            return None
        rounds = [log.play([fails, passes], is_paired=True) for _ in range(PAIR_SEEDS)]
        complete = [outcomes for outcomes in rounds if None not in outcomes]
        failed, passed = (
            FailureCount.of([outcomes[side] for outcomes in complete]) for side in (0, 1)
        )
        if len(complete) < PAIR_SEEDS / 2 or failed.rate < 0.8 or passed.rate > 0.2:
            return None
        return MinimalPair(axis=axis, fails=fails, passes=passes, counts=(failed, passed))

    def _add(self, new: Weakness) -> None:
        """Keep the weaknesses distinct: join those that adjoin, and drop what others cover."""
        for old in list(self.weaknesses):
            union = (
                None if self._rules.uses_features(new.rule) else space.union_of(old.rule, new.rule)
            )
            pairs = [w.pair for w in (new, old) if union and not space.covers(union, w.pair.passes)]
            if union and pairs:
                new = replace(new, rule=union, fresh=new.fresh + old.fresh, pair=pairs[0])
                self.weaknesses.remove(old)
        self.weaknesses.append(new)
        for one in sorted(self.weaknesses, key=lambda one: self._fraction(one.rule)):
            others = [other.rule for other in self.weaknesses if other is not one]
            sampler = space.StratifiedSampler(self._axes, one.rule, self._log.random)
            points = [sampler.sample() for _ in range(200)]
            inside = [point for point in points if others and self._covers(one.rule, point)]
            covered = sum(any(self._covers(rule, point) for rule in others) for point in inside)
            # A feature's threshold is fitted, so it need not follow a choice's edge exactly.
            needed = _NEARLY if any(map(self._rules.uses_features, others)) else 1
            if inside and covered >= needed * len(inside):
                self.weaknesses.remove(one)
