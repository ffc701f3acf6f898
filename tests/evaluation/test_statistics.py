import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import optimize, stats

from tiltyard.evaluation._analysis.profiles import isotonic_regression, trend
from tiltyard.evaluation._analysis.statistics import (
    fisher_p_value,
    holm,
    label_effect,
    paired_difference,
    pass_rate,
    sign_flip_test,
    student_t,
)

DRAWS = 1000
EPISODES = st.lists(st.tuples(st.booleans(), st.booleans(), st.integers(0, 8)), min_size=1)


def task_rates(rng, rate, correlation, tasks):
    """Draw tasks' own rates around `rate`, with this intraclass correlation."""
    if correlation in (0, 1):
        return np.full(tasks, rate) if correlation == 0 else (rng.random(tasks) < rate) * 1.0
    weight = 1 / correlation - 1
    return rng.beta(rate * weight, (1 - rate) * weight, tasks)


def layout(rng, tasks, episodes):
    counts = rng.integers(1, 9, tasks) if episodes == "uneven" else episodes
    return np.repeat(np.arange(tasks), counts)


# Few tasks allow few outcomes, so no interval covers every single rate alike. Each case
# therefore draws its true rates from a band.
@pytest.mark.parametrize("band", [(0.01, 0.1), (0.3, 0.7), (0.9, 0.99)])
@pytest.mark.parametrize(
    ("tasks", "episodes", "correlation"),
    [
        (5, 1, 0),
        (6, 4, 0.3),
        (10, 5, 0),
        (10, 5, 1),
        (20, "uneven", 0.5),
        (30, 10, 0.6),
        (200, 3, 0.3),
    ],
)
def test_rate_intervals_cover_the_truth(tasks, episodes, correlation, band):
    rng, covered = np.random.default_rng(0), 0
    for truth in rng.uniform(*band, DRAWS):
        task = layout(rng, tasks, episodes)
        passed = rng.random(len(task)) < task_rates(rng, truth, correlation, tasks)[task]
        rate = pass_rate(passed, task)
        covered += rate.low <= truth <= rate.high
    assert 0.92 <= covered / DRAWS <= 0.98


@pytest.mark.parametrize("bands", [((0.3, 0.7), (0.3, 0.7)), ((0.6, 0.99), (0.01, 0.3))])
@pytest.mark.parametrize(
    ("tasks", "episodes", "correlation"),
    [(10, 1, 0), (10, 5, 0.3), (15, 5, 1), (30, "uneven", 0.5), (200, 3, 0.3)],
)
def test_difference_intervals_cover_the_truth(tasks, episodes, correlation, bands):
    rng, covered = np.random.default_rng(0), 0
    for _ in range(DRAWS):
        task, truths = layout(rng, tasks, episodes), [rng.uniform(*band) for band in bands]
        luck = rng.random(len(task))  # shared, as a seed is
        first, second = (
            luck < task_rates(rng, truth, correlation, tasks)[task] for truth in truths
        )
        difference = paired_difference(first, second, task)
        covered += difference.low <= truths[0] - truths[1] <= difference.high
    assert 0.92 <= covered / DRAWS <= 0.98


def test_repeating_the_same_outcomes_does_not_narrow_an_interval():
    first, second, task = np.arange(20) < 15, np.arange(20) % 3 == 0, np.arange(20)
    for measure, columns in ((pass_rate, [first]), (paired_difference, [first, second])):
        once = measure(*columns, task)
        often = measure(*(np.repeat(column, 50) for column in (*columns, task)))
        assert (often.low, often.high) == pytest.approx((once.low, once.high))


@given(EPISODES)
def test_intervals_hold_their_estimate_and_mirror(episodes):
    first, second, task = map(np.array, zip(*episodes, strict=True))
    rate, failures = pass_rate(first, task), pass_rate(~first, task)
    assert 0 <= rate.low <= rate.value <= rate.high <= 1
    assert rate.low < rate.high
    assert rate.low == pytest.approx(1 - failures.high, abs=1e-9)
    ahead, behind = paired_difference(first, second, task), paired_difference(second, first, task)
    assert -1 <= ahead.low <= ahead.value <= ahead.high <= 1
    assert ahead.low == pytest.approx(-behind.high)
    assert (ahead.wins, ahead.wins + ahead.losses + ahead.ties) == (behind.losses, len(set(task)))


def test_no_episodes_give_no_figure():
    none, task = np.array([], bool), np.array([], int)
    assert pass_rate(none, task) is None
    assert paired_difference(none, none, task) is None
    assert label_effect(none, task, task, 100) is None


def test_many_values_earn_a_label_no_effect():
    rng, task = np.random.default_rng(0), np.arange(120)
    sizes = [label_effect(rng.random(120) < 0.5, task, task % 40, 200).size for _ in range(40)]
    assert np.mean(sizes) < 0.06  # the uncorrected fraction would be a third


def test_holm_steps_down():
    assert holm([0.04, 0.01, 0.03, 0.5]) == pytest.approx([0.09, 0.04, 0.09, 0.5])


@pytest.mark.parametrize("passes", [0, 1, 15, 20])
def test_the_wilson_interval_is_scipys(passes):
    rate = pass_rate(np.arange(20) < passes, np.arange(20))
    assert (rate.passes, rate.episodes, rate.tasks) == (passes, 20, 20)
    expected = stats.binomtest(passes, 20).proportion_ci(method="wilson")
    assert (rate.low, rate.high) == pytest.approx(tuple(expected))


def test_the_permutation_test_is_scipys():
    passed, level = np.array([1, 1, 1, 0, 1, 0, 0, 0], bool), np.array([0, 0, 0, 1, 1, 2, 2, 2])

    def between_groups(*groups):
        return sum(np.sum(group) ** 2 / len(group) for group in groups)

    groups = [passed[level == each] * 1.0 for each in range(3)]
    exact = stats.permutation_test(groups, between_groups, alternative="greater")
    effect = label_effect(passed, np.arange(8), level, 5000)
    assert effect.p_value == pytest.approx(exact.pvalue, abs=0.02)
    assert effect.size == pytest.approx(1 - (0.5 / 5) / (2 / 7))


@pytest.mark.parametrize("gains", [[0, 0], [1, 1, 1], [3, -1, 0, 2, 2], [-4, -2, 1, -1, -3, 0, -2]])
def test_the_sign_flip_test_is_scipys(gains):
    exact = stats.permutation_test([gains], np.sum, permutation_type="samples")
    assert sign_flip_test(np.array(gains)) == pytest.approx(exact.pvalue)


@pytest.mark.parametrize(("wins", "losses"), [(9, 2), (640, 560)])  # exact, and approximate
def test_mcnemars_test_is_scipys_binomial_test(wins, losses):
    gains = np.repeat([1, -1, 0], [wins, losses, 5])
    exact = stats.binomtest(wins, wins + losses).pvalue
    assert sign_flip_test(gains) == pytest.approx(exact, rel=0.01)


@pytest.mark.parametrize("table", [[[4, 0], [0, 4]], [[3, 1], [1, 3]], [[11, 1], [20, 180]]])
def test_fishers_exact_test_is_scipys(table):
    (a, b), (c, d) = table
    expected = stats.fisher_exact(table, alternative="greater").pvalue
    assert fisher_p_value(a, a + b, c, c + d) == pytest.approx(expected)


@pytest.mark.parametrize("freedom", [1, 2, 9, 200])
def test_students_t_is_scipys(freedom):
    assert student_t(freedom) == pytest.approx(stats.t.ppf(0.975, freedom), rel=1e-4)


def test_the_isotonic_regression_is_scipys():
    rng = np.random.default_rng(0)
    rates, sizes = rng.random((20, 9)), rng.integers(1, 30, 9)
    expected = [optimize.isotonic_regression(r, weights=sizes, increasing=False).x for r in rates]
    assert isotonic_regression(rates, sizes) == pytest.approx(np.array(expected))


def test_a_trends_correlation_is_scipys_spearman():
    rng = np.random.default_rng(0)
    values = rng.integers(0, 9, 80) * 1.0
    passed = rng.random(80) * 9 > values
    expected = stats.spearmanr(values, passed).statistic
    assert trend(passed, values, np.arange(80)).correlation == pytest.approx(expected)
