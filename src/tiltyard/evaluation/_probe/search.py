"""The search: explore at random, and turn each new kind of failure into a confirmed weakness."""

import math
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import cycle, islice, zip_longest
from random import Random

from tiltyard.evaluation._probe.evidence import BudgetSpentError, Evidence, Subject, Tally
from tiltyard.evaluation._probe.narrowing import Narrowing
from tiltyard.evaluation._probe.space import Dealer, Point, Rule, covers, joined, moved, share
from tiltyard.evaluation._probe.spread import CANDIDATES, spread

MAX_WEAKNESSES = 10
BATCH = 32
LEAST_FAILURE_RATE = 0.7  # of a rule's fresh tasks
SIGNIFICANCE = 0.005
PAIR_SEEDS = 5
_PAIRS_TRIED = 8


@dataclass(frozen=True, slots=True, kw_only=True)
class Pair:
    """Two tasks that differ on one axis, with how each did on the same fresh seeds."""

    axis: int
    fails: Point
    passes: Point
    tallies: tuple[Tally, Tally]


@dataclass(frozen=True, slots=True, kw_only=True)
class Weakness:
    rule: Rule
    tally: Tally  # on tasks drawn after the rule was settled
    pair: Pair


class Search:
    """What it does depends on its seed and on the outcomes alone."""

    def __init__(self, subject: Subject, seed: int) -> None:
        self.weaknesses: list[Weakness] = []
        self._subject, self._axes = subject, subject.axes
        self._evidence = Evidence(subject, Random(seed))
        self._explored: list[tuple[Point, bool | None]] = []
        # In a space this large, a failure that stands alone is one of very many, and no pattern.
        self._is_vast = subject.count > 10 * subject.budget

    def run(self) -> list[Weakness]:
        """Return the weaknesses, the commonest first."""
        with suppress(BudgetSpentError):
            for suspect in self._suspects():
                if not self._is_explained(suspect):
                    self._investigate(suspect)
                if len(self.weaknesses) >= MAX_WEAKNESSES:
                    break
        return sorted(self.weaknesses, key=lambda weakness: -share(weakness.rule, self._axes))

    def elsewhere(self, rule: Rule | None = None) -> Tally:
        """Return how the random tasks did that fit neither a weakness nor this rule."""
        outcomes = [
            failed
            for point, failed in self._explored
            if not self._is_explained(point) and not (rule and covers(rule, point))
        ]
        return Tally.of(outcomes)

    def _is_explained(self, point: Point) -> bool:
        return any(covers(weakness.rule, point) for weakness in self.weaknesses)

    def _suspects(self) -> Iterator[Point]:
        """Explore, and yield the failures once there is a pass to compare them with."""
        subject, waiting, has_passed = self._subject, list[Point](), False
        draws = self._evidence.draws({}, lambda point: not self._is_explained(point))
        if subject.count > CANDIDATES * subject.budget:
            draws = spread(draws, self._axes, subject.budget, self._evidence.random)
        enough = max(3 * subject.count, BATCH)
        size = min(max(subject.budget // 10, BATCH // 2), 200, enough)
        while len(self._explored) < enough:
            points = list(islice(draws, min(size, subject.budget - subject.spent)))
            if not points:
                return
            results = list(zip(points, self._evidence.play(points), strict=True))
            self._explored += results
            waiting += [point for point, failed in results if failed]
            has_passed |= any(failed is False for _, failed in results)
            if has_passed:
                yield from waiting
                waiting.clear()
            size = BATCH

    def _investigate(self, suspect: Point) -> None:
        evidence = self._evidence
        if not evidence.fails(suspect) or (self._is_vast and self._stands_alone(suspect)):
            return
        again = Tally.of(evidence.play([suspect] * 4))
        if again.rate < 0.5:
            return
        rule = Narrowing(evidence, suspect, is_flaky=again.rate < 1).rule()
        if rule and (weakness := self._confirm(rule)):
            self._add(weakness)

    def _stands_alone(self, point: Point) -> bool:
        """Tell whether fewer than two of some neighbours fail, each one step away on an axis."""
        axes = self._evidence.random.sample(range(len(self._axes)), len(self._axes))
        failures = 0
        for turn, axis in enumerate(islice(cycle(axes), min(2 * len(axes), 12))):
            step = 1 if turn // len(axes) % 2 else -1
            neighbour = moved(point, {axis: (point[axis] + step) % self._axes[axis].size})
            failures += bool(self._evidence.fails(neighbour))
            if failures == 2:
                return False
        return True

    def _confirm(self, rule: Rule) -> Weakness | None:
        """Test a settled rule on new episodes, which its narrowing cannot have fitted."""
        evidence, elsewhere = self._evidence, self.elsewhere(rule)
        if self._is_vast and not all(map(evidence.is_new, islice(evidence.draws(rule), 6))):
            return None
        usual = (elsewhere.failures + 1) / (elsewhere.episodes + 2)
        sample = evidence.sample(rule, min(max(12, math.ceil(-10 / math.log(usual))), 60))
        tally = Tally.of([failed for _, failed in sample])
        if tally.rate < LEAST_FAILURE_RATE or tally.chance_of_lead(elsewhere) > SIGNIFICANCE:
            return None
        candidates = self._candidates(rule, [point for point, failed in sample if failed])
        pairs = (self._confirm_pair(*candidate) for candidate in islice(candidates, _PAIRS_TRIED))
        pair = next(filter(None, pairs), None)
        return pair and Weakness(rule=rule, tally=tally, pair=pair)

    def _candidates(self, rule: Rule, failing: list[Point]) -> Iterator[tuple[Point, int, Point]]:
        """Yield a failing task, an axis and a neighbour outside the rule, on each axis in turn."""

        def across(axis: int) -> Iterator[tuple[Point, int, Point]]:
            outside = [n for n in range(self._axes[axis].size) if n not in rule[axis]]
            for turn, point in enumerate(failing):
                nearest = sorted(outside, key=lambda option: abs(option - point[axis]))
                yield point, axis, moved(point, {axis: nearest[turn % len(nearest)]})

        for turn in zip_longest(*map(across, sorted(rule))):
            yield from (found for found in turn if not self._is_explained(found[2]))

    def _confirm_pair(self, fails: Point, axis: int, passes: Point) -> Pair | None:
        evidence = self._evidence
        if evidence.fails(passes) is not False:
            return None
        rounds = [evidence.play([fails, passes], is_paired=True) for _ in range(PAIR_SEEDS)]
        judged = [outcomes for outcomes in rounds if None not in outcomes]
        failed, passed = (Tally.of([outcomes[side] for outcomes in judged]) for side in (0, 1))
        if len(judged) < PAIR_SEEDS / 2 or failed.rate < 0.8 or passed.rate > 0.2:
            return None
        return Pair(axis=axis, fails=fails, passes=passes, tallies=(failed, passed))

    def _add(self, new: Weakness) -> None:
        """Keep the weaknesses distinct: join those that adjoin, and drop what others cover."""
        for old in list(self.weaknesses):
            union = joined(old.rule, new.rule)
            pairs = [one.pair for one in (new, old) if union and not covers(union, one.pair.passes)]
            if union and pairs:
                new = replace(new, rule=union, tally=new.tally.plus(old.tally), pair=pairs[0])
                self.weaknesses.remove(old)
        self.weaknesses.append(new)
        for one in sorted(self.weaknesses, key=lambda one: share(one.rule, self._axes)):
            others = [other.rule for other in self.weaknesses if other is not one]
            dealer = Dealer(self._axes, one.rule, self._evidence.random)
            points = [dealer.deal() for _ in range(200)]
            if all(any(covers(rule, point) for rule in others) for point in points):
                self.weaknesses.remove(one)
