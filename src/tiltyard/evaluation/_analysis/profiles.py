"""How a pass rate follows a measure of the tasks, and where it falls below half."""

import math
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from tiltyard.evaluation._analysis.statistics import ALPHA, Codes, Flags, effective_size, pass_rate

Numbers: TypeAlias = NDArray[np.float64]

MAX_BINS = 6
TASKS_PER_BIN = 10  # at least, on average, when values have to share a bin

_MAX_GROUPS = 200  # of neighbouring values, in the fit
_MIN_TASKS_BEYOND = 3  # a crossing needs this many on each side
# The 95% point of the likelihood ratio is near 2.3 for a dense feature and up to 3.8 for one
# with few values. This one serves both in benchmarks/intervals.py.
_RATIO_LIMIT = 2.7
_MAX_SHAPE_GROUPS = 24
_TASKS_PER_VALUE = 4  # at least, on average, for each value to be tested by itself
_BOOTSTRAP_DRAWS = 400


@dataclass(frozen=True, slots=True, kw_only=True)
class Trend:
    correlation: float  # between passing and the feature's rank
    p_value: float


@dataclass(frozen=True, slots=True, kw_only=True)
class HalfPoint:
    """Where a falling rate crosses half, with a 95% interval.

    Nothing is extrapolated: minus infinity stands for "before the least value that was played",
    and infinity for "not up to the greatest".
    """

    value: float
    low: float
    high: float


@dataclass(frozen=True, slots=True, kw_only=True)
class Shape:
    """Which descriptions of a curve the data do not reject, each at the 5% level."""

    may_fall: bool  # it never rises
    may_rise: bool  # it never falls
    may_stay_above: bool  # half
    may_stay_below: bool


def bin_values(values: Numbers, task: Codes) -> Codes:
    """Give each episode a bin, from 0: one for each value, or else ranges of about equal size."""
    most = MAX_BINS
    if len(np.unique(values)) > MAX_BINS:
        most = min(max(len(np.unique(task)) // TASKS_PER_BIN, 2), MAX_BINS)
    return _groups(values, most)


def trend(passed: Flags, values: Numbers, task: Codes) -> Trend:
    """Return the rank correlation of passing with a feature, and a cluster-robust score test."""
    _, index, counts = np.unique(values, return_inverse=True, return_counts=True)
    ranks = (np.cumsum(counts) - counts / 2)[index]
    across, up = ranks - ranks.mean(), passed - passed.mean()
    scores = np.bincount(task, across * up)
    if not scores.any():
        return Trend(correlation=0.0, p_value=1.0)
    z = scores.sum() / math.sqrt(np.sum(scores**2))
    correlation = scores.sum() / math.sqrt(np.sum(across**2) * np.sum(up**2))
    return Trend(correlation=float(correlation), p_value=math.erfc(abs(z) / math.sqrt(2)))


def shape(passed: Flags, values: Numbers, task: Codes) -> Shape:
    """Test the shapes on groups finer than the plot's bins, within which a dip could hide."""
    tasks = len(np.unique(task))
    most = tasks // _TASKS_PER_VALUE
    if len(np.unique(values)) > min(most, _MAX_SHAPE_GROUPS):
        most = min(tasks // TASKS_PER_BIN, _MAX_SHAPE_GROUPS // 2)  # more would cost power
    group = _groups(values, min(max(most, MAX_BINS), _MAX_SHAPE_GROUPS))
    parts = [(passed[group == each], task[group == each]) for each in range(group.max() + 1)]
    rates = [rate for part in parts if (rate := pass_rate(*part))]
    observed = np.array([rate.value for rate in rates])
    sizes = np.array([round(effective_size(*part)) for part in parts])
    return Shape(
        may_fall=_fits_falling(observed, sizes),
        may_rise=_fits_falling(observed[::-1], sizes[::-1]),
        may_stay_above=all(rate.high > 0.5 for rate in rates),
        may_stay_below=all(rate.low <= 0.5 for rate in rates),
    )


def half_point(passed: Flags, values: Numbers, task: Codes) -> HalfPoint:
    """Return where the falling isotonic regression crosses half.

    No other shape is assumed: agents often hold a plateau and then fall off a cliff, which a
    logistic curve misplaces. The interval holds every place at which a crossing fits nearly as
    well as at the best one (Banerjee and Wellner's likelihood ratio).
    """
    group, bins = _groups(values, _MAX_GROUPS), bin_values(values, task)
    sizes = (effective_size(passed[bins == b], task[bins == b]) for b in range(bins.max() + 1))
    weight = sum(sizes) / len(passed)  # the inverse of the design effect
    passes: Numbers = weight * np.bincount(group, passed).astype(np.float64)
    failures: Numbers = weight * np.bincount(group, ~passed).astype(np.float64)
    # Cut k lies before group k: the rate is at least half before it, and at most half after.
    fits = _fits_above_half(passes, failures) + _fits_above_half(failures[::-1], passes[::-1])[::-1]
    best = np.flatnonzero(fits >= fits.max() - 1e-9)
    plausible = np.flatnonzero(2 * (fits.max() - fits) <= _RATIO_LIMIT)

    ends, in_order = np.cumsum(np.bincount(group)), np.sort(values)
    before = [-math.inf, *in_order[ends - 1].tolist()]
    after = [*in_order[np.append(0, ends[:-1])].tolist(), math.inf]
    low, high = before[plausible[0]], after[plausible[-1]]
    cut = best[len(best) // 2]
    # A stray result at either end of the range is no crossing, unless it is beyond doubt.
    if math.isinf(high) and len(np.unique(task[group >= cut])) < _MIN_TASKS_BEYOND:
        return HalfPoint(value=math.inf, low=low, high=high)
    if math.isinf(low) and len(np.unique(task[group < cut])) < _MIN_TASKS_BEYOND:
        return HalfPoint(value=-math.inf, low=low, high=high)
    return HalfPoint(value=(before[cut] + after[cut]) / 2, low=low, high=high)


def _groups(values: Numbers, most: int) -> Codes:
    """Split the values into at most so many ranges. Equal values stay together."""
    _, index, counts = np.unique(values, return_inverse=True, return_counts=True)
    if len(counts) <= most:
        return index
    middles = (np.cumsum(counts) - counts / 2) / len(values)
    return np.unique((middles * most).astype(np.int64), return_inverse=True)[1][index]


def _fits_falling(rates: Numbers, sizes: Codes) -> bool:
    """Test the isotonic regression against the saturated model by their likelihood ratio.

    `sizes` are effective sample sizes, which allow for clustering. The ratio's distribution
    depends on the true curve, so it comes from a parametric bootstrap, with a fixed seed.
    """
    observed = _deviance(rates[None], sizes)[0]
    if observed <= _RATIO_LIMIT:  # not significant even for two groups
        return True
    # Half a pass and half a failure in each level set keep a fitted 0 or 1 from being certain.
    fit = isotonic_regression(rates[None], sizes)[0]
    pooled = np.isclose(fit[:, None], fit) @ sizes
    truth = (fit * pooled + 0.5) / (pooled + 1)
    draws = np.random.default_rng(0).binomial(sizes, truth, (_BOOTSTRAP_DRAWS, len(sizes)))
    return bool(np.mean(_deviance(draws / sizes, sizes) >= observed - 1e-9) >= ALPHA)


def isotonic_regression(rates: Numbers, sizes: Codes) -> Numbers:
    """Return the falling isotonic regression of each row, by the min-max formula."""
    fit = np.ones_like(rates)
    for first in range(len(sizes)):
        means = np.cumsum((rates * sizes)[:, first:], axis=1) / np.cumsum(sizes[first:])
        highest = np.maximum.accumulate(means[:, ::-1], axis=1)[:, ::-1]
        fit[:, first:] = np.minimum(fit[:, first:], highest)
    return fit


def _deviance(rates: Numbers, sizes: Codes) -> Numbers:
    """Return each row's binomial deviance from its falling isotonic regression."""

    def log_likelihood(fit: Numbers) -> Numbers:
        fit = np.clip(fit, 1e-12, 1 - 1e-12)
        return (rates * np.log(fit) + (1 - rates) * np.log1p(-fit)) @ sizes

    return 2 * (log_likelihood(rates) - log_likelihood(isotonic_regression(rates, sizes)))


def _fits_above_half(passes: Numbers, failures: Numbers) -> Numbers:
    """Return, for each number of leading groups, the log likelihood of their isotonic regression.

    It falls, is bounded below by half, and is found by pooling adjacent violators.
    """
    pools: list[tuple[float, float, float]] = []  # passes, total, and the fit up to its end
    fits = [0.0]
    for hits, total in zip(passes.tolist(), (passes + failures).tolist(), strict=True):
        pooled_hits, pooled = hits, total
        while pools and pools[-1][0] / pools[-1][1] <= pooled_hits / pooled:
            more_hits, more, _ = pools.pop()
            pooled_hits, pooled = pooled_hits + more_hits, pooled + more
        rate = min(max(pooled_hits / pooled, 0.5), 1 - 1e-12)
        fit = pooled_hits * math.log(rate) + (pooled - pooled_hits) * math.log(1 - rate)
        fits.append(fit + (pools[-1][2] if pools else 0.0))
        pools.append((pooled_hits, pooled, fits[-1]))
    return np.array(fits)
