import math
import re
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tiltyard.evaluation._analysis.profiles import bin_values, half_point, shape, trend
from tiltyard.evaluation._analysis.statistics import Rank, pass_rate, rank_agents

VALUES, TASKS = np.arange(40.0), np.arange(40)


def gentle(past):
    return 1 / (1 + np.exp(4 * past))


def plateau(past):
    return 0.75 / (1 + np.exp(20 * past) / 2)


def play(rng, rates, episodes):
    """Tasks differ in difficulty beyond their feature. Return the passes and their tasks."""
    task = np.repeat(np.arange(len(rates)), episodes)
    return rng.random(len(task)) < rng.beta(rates + 1e-9, 1 - rates)[task], task


def test_a_cliff_is_placed_between_its_neighbours():
    point = half_point(VALUES < 25, VALUES, TASKS)
    assert point.value == 24.5
    assert 22 <= point.low <= 24 and 25 <= point.high <= 27


def test_a_plateau_does_not_move_the_point():
    values = np.repeat(VALUES, 10)
    passed = (np.arange(400) % 10 < 7) & (values < 30)
    assert half_point(passed, values, np.arange(400)).value == 29.5


def test_nothing_is_extrapolated():
    assert half_point(VALUES < 39, VALUES, TASKS).value == math.inf  # one stray failure
    assert half_point(VALUES < 0, VALUES, TASKS).value == -math.inf


def test_repeats_of_the_same_outcomes_add_no_certainty():
    columns = (VALUES < 20) ^ (TASKS % 7 == 3), VALUES, TASKS
    repeated = [np.repeat(column, 30) for column in columns]
    assert half_point(*repeated) == half_point(*columns)
    assert trend(*repeated).p_value == pytest.approx(trend(*columns).p_value)


@given(st.lists(st.tuples(st.booleans(), st.integers(-3, 30), st.integers(0, 20)), min_size=1))
def test_the_point_lies_in_its_interval_and_bins_keep_order(episodes):
    passed, values, task = map(np.array, zip(*episodes, strict=True))
    point = half_point(passed, values * 1.0, task)
    assert point.low <= point.value <= point.high
    assert math.isinf(point.value) or values.min() <= point.value <= values.max()
    bins = bin_values(values * 1.0, task)[np.argsort(values)]
    assert bins[0] == 0 and set(np.diff(bins)) <= {0, 1}


@pytest.mark.parametrize(
    ("tasks", "episodes", "shape"), [(30, 1, gentle), (60, 4, gentle), (200, 1, plateau)]
)
def test_bins_and_half_points_cover_the_truth(tasks, episodes, shape):
    rng, points, rates = np.random.default_rng(0), [], []
    for truth in rng.uniform(0.25, 0.75, 400):
        values = rng.random(tasks)
        passed, task = play(rng, shape(values - truth), episodes)
        point, bins = half_point(passed, values[task], task), bin_values(values[task], task)
        points.append(point.low <= truth <= point.high)
        for part in (bins == each for each in np.unique(bins)):
            rate = pass_rate(passed[part], task[part])
            rates.append(rate.low <= shape(values[task[part]] - truth).mean() <= rate.high)
    assert 0.92 <= np.mean(points) <= 0.99  # it reaches out to the next value that was played
    assert 0.92 <= np.mean(rates) <= 0.98


def test_a_rate_that_recovers_fits_no_monotone_curve():
    counts = [(81, 101), (15, 15), (1, 24), (15, 20)]
    passed = np.concatenate([np.arange(tasks) < passes for passes, tasks in counts])
    values = np.repeat(np.arange(4.0), [tasks for _, tasks in counts])
    found = shape(passed, values, np.arange(len(passed)))
    assert not (found.may_fall or found.may_rise or found.may_stay_above)


@pytest.mark.parametrize(
    ("curve", "least", "most"),
    [
        (lambda x: gentle(x - 0.5), 0.93, 1),
        (lambda x: plateau(x - 0.7), 0.93, 1),
        (lambda x: 0.7 + 0 * x, 0.88, 1),
        (lambda x: 0.05 + 3.6 * (x - 0.5) ** 2, 0, 0.05),  # a U
        (lambda x: 0.95 - 3.6 * (x - 0.5) ** 2, 0, 0.05),  # a hump
        (lambda x: 0.5 + 0.45 * np.cos(7 * np.pi * x), 0, 0.05),  # a zigzag
    ],
)
def test_only_falling_curves_are_taken_as_falling(curve, least, most):
    rng, values, fits = np.random.default_rng(0), np.arange(96) % 8 / 7, []
    for _ in range(100):
        passed, task = play(rng, curve(values), 5)
        fits.append(shape(passed, values[task], task).may_fall)
    assert least <= np.mean(fits) <= most


@pytest.mark.parametrize(
    ("passes", "reading"),
    [
        ("9 9 9 9 0 0 0 0", "falls below half at 4.5"),
        ("9 9 9 0 0 0 9 0", "not monotone"),
        ("0 9 0 0 0 9 9 9", "not monotone"),
        ("9 9 9 9 9 9 2 9 9 9 9", "not monotone"),  # within a bin, whose dot is above half
    ],
)
def test_the_report_claims_only_what_a_monotone_curve_supports(lab, passes, reading):
    rows = ["task,reward,passMark"]
    for goal, count in enumerate(map(int, passes.split()), 1):
        for number in range(9):
            lab.task(f"suite/{goal}-{number}.yaml", goal=goal, length=20 + number)
            rows.append(f"{goal}-{number},{int(number < count)},1")
    lab.write("r.csv", "\n".join(rows))
    assert lab.command("import r.csv --tasks suite --agent me -o out")[0] == 0
    page = re.sub("</?strong>", "", Path("out/report.html").read_text())
    [figure] = re.findall(r'against distance".*?</figure>', page, re.DOTALL)
    assert reading in figure


def test_an_irrelevant_feature_seldom_shows_a_trend():
    rng, alarms = np.random.default_rng(0), 0
    for _ in range(500):
        passed, task = play(rng, np.full(30, 0.6), 8)
        alarms += trend(passed, rng.random(30)[task], task).p_value < 0.05
    assert 0.02 <= alarms / 500 <= 0.08


def test_ranks_part_only_agents_that_clearly_differ():
    passed = np.column_stack([TASKS < 20, TASKS < 38, TASKS < 21, TASKS < 20, TASKS < 1])
    ranks = [(rank.value, rank.best, rank.worst) for rank in rank_agents(passed, TASKS)]
    assert ranks == [(3, 2, 4), (1, 1, 1), (2, 2, 4), (3, 2, 4), (5, 5, 5)]


def test_one_task_settles_no_rank_however_often_it_is_played():
    ranks = rank_agents(np.tile([True, False], (100, 1)), np.zeros(100, int))
    assert ranks == [Rank(value=1, best=1, worst=2), Rank(value=2, best=1, worst=2)]


def test_rank_intervals_cover_the_truth_among_near_equals():
    rng, covered = np.random.default_rng(0), []
    for _ in range(60):
        plays = [play(rng, np.full(30, rate), 3) for rate in (0.52, 0.51, 0.5, 0.49)]
        ranks = rank_agents(np.column_stack([passed for passed, _ in plays]), plays[0][1])
        covered += [rank.best <= place <= rank.worst for place, rank in enumerate(ranks, 1)]
    assert np.mean(covered) >= 0.95
