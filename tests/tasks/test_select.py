import random
from collections import Counter
from pathlib import Path

import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from tiltyard.core._errors import InputError
from tiltyard.core._source import Source
from tiltyard.tasks._templates.parts import shuffled
from tiltyard.tasks._templates.select import Filters, distinct_sample, first, sample
from tiltyard.tasks._templates.template import Template


def grid(*sizes, seed=1):
    lists = ", ".join(f"!ProcList {list(range(size))}" for size in sizes)
    return Template(Source(f"[{lists}]", Path("grid.yaml")), seed=seed)


def points(variations):
    return [tuple(yaml.safe_load(variation.text)) for variation in variations]


def test_a_sample_is_one_randrange_per_choice_from_one_stream():
    rng = random.Random(0)
    expected = [tuple(rng.randrange(size) for size in (3, 1, 7)) for _ in range(20)]
    assert points(sample(grid(3, 1, 7, seed=0), 20)) == expected


def test_unique_can_take_every_variation_and_no_more():
    assert len(set(points(sample(grid(30, 30), 900, Filters(unique=True))))) == 900
    with pytest.raises(InputError, match="901 different variations were asked for, of 900"):
        list(sample(grid(30, 30), 901, Filters(unique=True)))


def test_unique_goes_by_content():
    twice = Template(Source("!ProcList [1, 1.0, 2]", Path("twice.yaml")))
    assert [variation.index for variation in first(twice, 3, Filters(unique=True))] == [0, 2]
    assert len(list(distinct_sample(twice, 50))) == 2
    with pytest.raises(InputError, match="all except 2 are repeats"):
        list(sample(twice, 3, Filters(unique=True)))


@given(st.integers(0, 1000), st.integers(1, 40))
def test_balanced_options_differ_by_one_use_at_most(seed, amount):
    drawn = points(sample(grid(2, 3, 7, seed=seed), amount, balanced=True))
    for column, size in zip(zip(*drawn, strict=True), (2, 3, 7), strict=True):
        uses = [column.count(option) for option in range(size)]
        assert max(uses) - min(uses) <= 1


def test_balanced_choices_do_not_move_in_step():
    assert len(set(points(sample(grid(3, 3), 90, balanced=True)))) == 9


def test_balance_survives_filters_that_rule_an_option_out():
    filters = Filters(unique=True, keep=lambda variation: variation.choices["0"] != "0")
    drawn = points(sample(grid(4, 10, 10), 120, filters, balanced=True))
    uses = Counter(point[0] for point in drawn)
    assert len(set(drawn)) == 120 and set(uses) == {1, 2, 3}
    assert max(uses.values()) - min(uses.values()) <= 6


def test_the_last_variation_left_is_found():
    filters = Filters(narrow=lambda variation: variation if variation.index == 41 else None)
    assert points(sample(grid(40, 40), 5, filters)) == [(1, 1)] * 5


def test_keep_is_asked_once_for_each_variation():
    asked = []
    with pytest.raises(InputError, match="every variation is filtered out"):
        list(sample(grid(2, 3), 1, Filters(keep=lambda variation: asked.append(variation.index))))
    assert sorted(asked) == list(range(6))


@pytest.mark.parametrize("select", [first, sample])
def test_a_filter_that_keeps_nothing_ends_in_a_huge_space(select):
    with pytest.raises(InputError, match="were all filtered out"):
        list(select(grid(*[10] * 12), 1, Filters(keep=lambda variation: False)))


@given(st.integers(0, 50), st.integers(0, 1000))
def test_a_shuffle_gives_each_number_once(count, seed):
    assert sorted(shuffled(count, random.Random(seed))) == list(range(count))
