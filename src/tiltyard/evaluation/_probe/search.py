"""The search: explore at random, and turn each new kind of failure into a confirmed weakness."""

import math
from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import cycle, islice, zip_longest
from random import Random

from tiltyard.evaluation._probe.evidence import BudgetSpentError, Evidence, Subject, Tally
from tiltyard.evaluation._probe.mining import mine
from tiltyard.evaluation._probe.narrowing import Narrowing
from tiltyard.evaluation._probe.space import Dealer, Point, Rule, covers, joined, moved, share
from tiltyard.evaluation._probe.spread import spread

MAX_WEAKNESSES = 10
BATCH = 32
COMMON = 0.1  # a failure rate
MISSES_BEFORE_MINING = 2
LEAST_FAILURE_RATE = 0.5  # of a rule's fresh tasks
LEAST_PART = 0.02  # of the failures that are still unexplained, for a rule in a vast space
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
    fresh: tuple[int, ...]  # the numbers of the tries drawn after the rule was settled
    pair: Pair


class Search:
    """What it does depends on its seed and on the outcomes alone."""

    def __init__(self, subject: Subject, seed: int) -> None:
        self.weaknesses: list[Weakness] = []
        self._subject, self._axes = subject, subject.axes
        self._evidence = Evidence(subject, Random(seed))
        self._explored: list[tuple[Point, bool | None]] = []
        self._explored_tries: list[int] = []
        # In a space this large, a failure that stands alone is one of very many, and no pattern.
        self._is_vast = subject.count > 10 * subject.budget
        self._suspects: deque[Point] = deque()
        self._draws = self._evidence.draws({}, lambda point: not self._is_explained(point))
        if self._is_vast:
            self._draws = spread(self._draws, self._axes, subject.budget, self._evidence.random)

    def run(self) -> list[Weakness]:
        """Return the weaknesses, the commonest first."""
        with suppress(BudgetSpentError):
            self._search()
        return sorted(self.weaknesses, key=lambda weakness: -share(weakness.rule, self._axes))

    def _search(self) -> None:
        subject = self._subject
        # A rule rarer than this would hardly have been hit, unless there were very many like it.
        rarest = 1 / (20 * subject.budget)
        misses, size = 0, min(max(subject.budget // 10, BATCH // 2), 200)
        while len(self.weaknesses) < MAX_WEAKNESSES:
            rest = self.elsewhere()
            has_passed = any(failed is False for _, failed in self._explored)
            if not self._suspects or not has_passed:
                if not self._explore(size):
                    return
                size = BATCH
            elif self._is_explained(self._suspects[0]):
                self._suspects.popleft()
            elif (
                rest.rate < COMMON
                or misses > MISSES_BEFORE_MINING
                or subject.count <= subject.budget / 4
            ):
                self._investigate(self._suspects.popleft(), rarest)
            elif misses < MISSES_BEFORE_MINING:
                # While failures are common, a rule for a sliver of them is not worth its episodes.
                self._suspects.rotate(-1)
                misses += not self._investigate(self._suspects[-1], rest.rate / 10)
            else:
                self._mine()
                misses += 1

    def elsewhere(self, rule: Rule | None = None) -> Tally:
        """Return how the random tasks did that fit neither a weakness nor this rule."""
        outcomes = [
            failed
            for point, failed in self._explored
            if not self._is_explained(point) and not (rule and covers(rule, point))
        ]
        return Tally.of(outcomes)

    def tries_elsewhere(self) -> list[int]:
        """Return the numbers of the random tries that fit no weakness."""
        tries = zip(self._explored_tries, self._explored, strict=True)
        return [number for number, (point, _) in tries if not self._is_explained(point)]

    def _is_explained(self, point: Point) -> bool:
        return any(covers(weakness.rule, point) for weakness in self.weaknesses)

    def _explore(self, episodes: int) -> bool:
        """Play random tasks outside the rules. Return whether any was left to play."""
        subject = self._subject
        left = min(
            max(3 * subject.count, BATCH) - len(self._explored), subject.budget - subject.spent
        )
        points = list(islice(self._draws, max(min(episodes, left), 0)))
        results = list(zip(points, self._evidence.play(points), strict=True))
        self._explored += results
        self._explored_tries += range(self._evidence.tries - len(points), self._evidence.tries)
        self._suspects += (point for point, failed in results if failed)
        return bool(points)

    def _investigate(self, suspect: Point, least_share: float) -> bool:
        evidence = self._evidence
        if not evidence.fails(suspect) or (self._is_vast and self._stands_alone(suspect)):
            return False
        again = Tally.of(evidence.play([suspect] * 4))
        if again.rate < 0.5:
            return False
        rule = Narrowing(evidence, suspect, is_flaky=again.rate < 1, least_share=least_share).rule()
        # Where tasks fail at random, some slivers of a vast space fail throughout by chance.
        sliver = LEAST_PART * self.elsewhere().rate * self._is_vast
        if rule is None or share(rule, self._axes) < sliver:
            return False
        return self._admit(rule, least_episodes=12)

    def _mine(self) -> None:
        """Spend half of what is left on exploring, and fit broad rules to the results."""
        self._explore((self._subject.budget - self._subject.spent) // 2)
        left = [(point, failed) for point, failed in self._explored if failed is not None]
        refusals = 0
        while refusals < 3 and len(self.weaknesses) < MAX_WEAKNESSES:
            left = [(point, failed) for point, failed in left if not self._is_explained(point)]
            if not left or (rule := mine(left, self._axes)) is None:
                return
            refusals += not self._admit(rule, least_episodes=24)
            left = [(point, failed) for point, failed in left if not covers(rule, point)]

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

    def _admit(self, rule: Rule, *, least_episodes: int) -> bool:
        """Test a settled rule on new episodes, which it cannot have been fitted to."""
        evidence, elsewhere = self._evidence, self.elsewhere(rule)
        if self._is_vast and not all(map(evidence.is_new, islice(evidence.draws(rule), 6))):
            return False
        usual = (elsewhere.failures + 1) / (elsewhere.episodes + 2)
        telling = math.ceil(-10 / math.log(usual))  # that many in a row would not be chance
        most = 60 if self._is_vast else 20
        first = evidence.tries
        sample = evidence.sample(rule, max(least_episodes, min(telling, most)))
        fresh = tuple(range(first, evidence.tries))
        tally = Tally.of([failed for _, failed in sample])
        is_significant = tally.chance_of_lead(elsewhere) <= SIGNIFICANCE
        # A small template may have too little elsewhere. No chance gives a flawless record either.
        is_flawless = not self._is_vast and tally.failures == tally.episodes >= least_episodes
        if tally.rate < LEAST_FAILURE_RATE or not (is_significant or is_flawless):
            return False
        candidates = self._candidates(rule, [point for point, failed in sample if failed])
        for candidate in islice(candidates, _PAIRS_TRIED):
            pair = self._confirm_pair(*candidate)
            if pair and (is_significant or [side.rate for side in pair.tallies] == [1, 0]):
                self._add(Weakness(rule=rule, fresh=fresh, pair=pair))
                return True
        return False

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
                new = replace(new, rule=union, fresh=new.fresh + old.fresh, pair=pairs[0])
                self.weaknesses.remove(old)
        self.weaknesses.append(new)
        for one in sorted(self.weaknesses, key=lambda one: share(one.rule, self._axes)):
            others = [other.rule for other in self.weaknesses if other is not one]
            dealer = Dealer(self._axes, one.rule, self._evidence.random)
            points = [dealer.deal() for _ in range(200)]
            if all(any(covers(rule, point) for rule in others) for point in points):
                self.weaknesses.remove(one)
