"""The probe's reasoning, on made-up agents whose weaknesses are known."""

import math
from random import Random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tiltyard.evaluation._probe.search import WeaknessSearch
from tiltyard.evaluation._probe.space import Axis, BudgetSpentError, covers


class Planted:
    def __init__(self, sizes, rules=(), *, budget=1500, slips=0, quirks=0, unsolvable=None):
        """It fails `slips` of its episodes, and `quirks` of its tasks every time."""
        self.axes = [Axis(f"axis{number}", size) for number, size in enumerate(sizes)]
        self.count, self.budget, self.spent = math.prod(sizes), budget, 0
        self.rules = [{axis: frozenset(options) for axis, options in r.items()} for r in rules]
        self.slips, self.quirks, self.unsolvable = slips, quirks, unsolvable
        self.random = Random(1)

    def identify(self, point):
        return point

    def play(self, points, *, is_paired=False):
        if self.spent + len(points) > self.budget:
            raise BudgetSpentError
        self.spent += len(points)
        return [self.fails(point) for point in points]

    def fails(self, point):
        if self.unsolvable and self.unsolvable(point):
            return None
        is_unlucky = self.random.random() < self.slips or Random(hash(point)).random() < self.quirks
        return is_unlucky or any(covers(rule, point) for rule in self.rules)


def found(subject, seed=0):
    weaknesses = WeaknessSearch(subject, seed).run()
    for weakness in weaknesses:
        pair = weakness.pair
        assert [a for a, option in enumerate(pair.fails) if option != pair.passes[a]] == [pair.axis]
        assert covers(weakness.rule, pair.fails) and not covers(weakness.rule, pair.passes)
    return [weakness.rule for weakness in weaknesses]


RARE = {
    "values": ((10, 10, 10, 20, 5), [{0: [1], 3: [4]}, {1: [9], 3: [0]}, {2: [3], 3: [19]}]),
    "ranges": (
        (100, 100, 10),
        [{0: range(7), 1: range(93, 100)}, {0: range(40, 45), 2: [3]}, {1: [50], 2: range(5)}],
    ),
    "switches": (
        (2,) * 18,
        [{axis: [(axis + shift) % 2] for axis in range(shift, shift + 8)} for shift in (0, 5, 10)],
    ),
}


@pytest.mark.parametrize("slips", [0, 0.05])
@pytest.mark.parametrize("kind", RARE)
def test_three_rare_weaknesses_are_named_exactly(kind, slips):
    subject = Planted(*RARE[kind], slips=slips)
    rules = found(subject)
    assert len(rules) == 3
    assert all(rule in rules for rule in subject.rules)


@pytest.mark.parametrize("noise", [{"slips": 0.05}, {"slips": 0.5}, {"quirks": 0.05}, {"slips": 1}])
def test_failures_without_a_pattern_give_no_weakness(noise):
    assert found(Planted((2,) * 18, **noise)) == []


@pytest.mark.parametrize("seed", range(5))
def test_choices_that_change_nothing_make_no_rule_of_chance_failures(seed):
    class Blind(Planted):
        def fails(self, point):
            return super().fails(point[:5])

    assert found(Blind((12, 2, 12, 2, 12, 3, 12), quirks=0.05), seed) == []


def test_unsolvable_tasks_do_not_distort_a_rule():
    subject = Planted((4,) * 6, [{0: [1, 2, 3], 1: [0]}], unsolvable=lambda p: p[0] == p[2])
    assert found(subject) == subject.rules


def test_common_ragged_failures_get_a_broad_rule():
    class Ragged(Planted):
        def fails(self, point):
            return Random(hash(point)).random() < (0.8 if point[2] == 0 else 0.05)

    assert found(Ragged((4,) * 9, budget=1000))[0] == {2: {0}}


@pytest.mark.parametrize("seed", range(5))
def test_an_agent_that_fails_most_of_a_tiny_template(seed):
    subject = Planted((3, 3), [{0: [1]}, {1: [1]}], budget=300, unsolvable=lambda p: p[1] == 2)
    rules = found(subject, seed)
    assert len(rules) == 2
    assert all(rule in rules for rule in subject.rules)


@settings(max_examples=25)
@given(st.data())
def test_one_broad_weakness_is_found_in_any_small_template(data):
    sizes = data.draw(st.lists(st.integers(2, 4), min_size=2, max_size=4))
    rule = {
        axis: data.draw(st.sets(st.integers(0, size - 1), min_size=1, max_size=size - 1))
        for axis, size in enumerate(sizes[: data.draw(st.integers(1, 2))])
    }
    subject = Planted(sizes, [rule], budget=300)
    assert found(subject, data.draw(st.integers(0, 99))) == subject.rules
