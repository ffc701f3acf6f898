"""Pass rates, paired differences, effects and ranks, all with the task as the unit.

Episodes of one task tend to end alike, and so do entries that share a task id. Every function
here therefore takes, beside the outcomes, the task that each belongs to.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from statistics import NormalDist
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

Flags: TypeAlias = NDArray[np.bool_]
Codes: TypeAlias = NDArray[np.int64]

ALPHA = 0.05
MAX_EXACT_TASKS = 1000  # that changed; past this the normal approximation is as good

_Z = NormalDist().inv_cdf(1 - ALPHA / 2)
# The weight, in tasks, of the prior that the intraclass correlation is 1. Chosen by the
# coverage simulation in the tests: less undercovers when tasks are few, more overcovers.
_PRIOR_WEIGHT = 1 / 3
RESAMPLES = 1000

_BATCH = 50  # resamples held in memory at once


@dataclass(frozen=True, slots=True, kw_only=True)
class Rate:
    """The fraction of episodes that passed, with a 95% interval."""

    value: float
    low: float
    high: float
    passes: int
    episodes: int
    tasks: int  # distinct ids


@dataclass(frozen=True, slots=True, kw_only=True)
class Difference:
    """One agent's pass rate less another's on the same tasks and seeds, with a 95% interval."""

    value: float
    low: float
    high: float
    wins: int  # tasks on which the first agent passed more often
    losses: int
    ties: int


@dataclass(frozen=True, slots=True, kw_only=True)
class LabelEffect:
    """How much of the variation between tasks a label accounts for."""

    size: float  # epsilon squared: near 0 for an irrelevant label, however many values it has
    p_value: float


def pass_rate(passed: Flags, task: Codes) -> Rate | None:
    """Return the rate with its Wilson interval, corrected by the design effect; None if empty."""
    if not len(passed):
        return None
    passes, episodes = _sums_by_task(passed, task)
    value = float(passes.sum() / episodes.sum())
    size = _effective_size(passes, episodes)
    centre = value + _Z**2 / (2 * size)
    half_width = _Z * math.sqrt(value * (1 - value) / size + (_Z / (2 * size)) ** 2)
    scale = 1 + _Z**2 / size
    return Rate(
        value=value,
        low=min(max((centre - half_width) / scale, 0.0), value),
        high=max(min((centre + half_width) / scale, 1.0), value),
        passes=int(passes.sum()),
        episodes=len(passed),
        tasks=len(episodes),
    )


def effective_size(passed: Flags, task: Codes) -> float:
    """Return the number of episodes divided by the design effect of clustering by task.

    It lies between the number of tasks, if a task's episodes always end alike, and the number of
    episodes, if they are independent.
    """
    return _effective_size(*_sums_by_task(passed, task))


def paired_difference(first: Flags, second: Flags, task: Codes) -> Difference | None:
    """Compare two agents' outcomes, given pair by pair. Return None for no pairs.

    The interval is Wald's on the tasks' differences, with a pseudo-count of half a win and half a
    loss, so that agents who never differ on a few tasks are not declared equal.
    """
    if not len(task):
        return None
    gains, pairs = _sums_by_task(first.astype(np.int64) - second, task)
    value = float(gains.sum() / pairs.sum())
    # The pseudo-win and loss are each as large as a typical task's disagreement.
    typical = float(np.sum(pairs**2) / pairs.sum())
    decided = np.abs(gains[gains != 0])
    pseudo = float((decided.sum() + typical) / (len(decided) + 1))
    total = pairs.sum() + pseudo
    centre = float(gains.sum() / total)
    squares = np.sum((gains - centre * pairs) ** 2) + pseudo**2 * (1 + centre**2)
    half_width = float(_Z * math.sqrt(squares) / total)
    return Difference(
        value=value,
        low=min(max(centre - half_width, -1.0), value),
        high=max(min(centre + half_width, 1.0), value),
        wins=int(np.sum(gains > 0)),
        losses=int(np.sum(gains < 0)),
        ties=int(np.sum(gains == 0)),
    )


def label_effect(
    outcome: Flags, task: Codes, level: Codes, permutations: int
) -> LabelEffect | None:
    """Measure how far tasks' rates follow a label, with a permutation test.

    Return None where nothing can be learnt: one value, a value per task, or equal rates.
    """
    if not len(task):
        return None
    # A task that appears under several values counts once under each.
    span = int(level.max()) + 1
    units = task * span + level
    hits, episodes = _sums_by_task(outcome, units)
    rates = hits / episodes
    _, groups, sizes = np.unique(np.unique(units) % span, return_inverse=True, return_counts=True)
    if not 1 < len(sizes) < len(rates) or np.ptp(rates) == 0:
        return None
    means = np.bincount(groups, rates) / sizes
    within = np.sum((rates - means[groups]) ** 2) / (len(rates) - len(sizes))
    size = max(float(1 - within / rates.var(ddof=1)), 0.0)
    # Without any effect there is nothing to test, and that spares half the permutations.
    p_value = permutation_test(rates, groups, permutations) if size else 1.0
    return LabelEffect(size=size, p_value=p_value)


def holm(p_values: Sequence[float]) -> list[float]:
    """Return p-values adjusted by Holm's method, which controls the family-wise error rate."""
    adjusted = [1.0] * len(p_values)
    highest = 0.0
    for rank, index in enumerate(sorted(range(len(p_values)), key=p_values.__getitem__)):
        highest = max(highest, p_values[index] * (len(p_values) - rank))
        adjusted[index] = min(highest, 1.0)
    return adjusted


def _sums_by_task(values: Flags | Codes, task: Codes) -> tuple[NDArray[np.float64], Codes]:
    """Return each task's sum and count."""
    _, index, counts = np.unique(task, return_inverse=True, return_counts=True)
    return np.bincount(index, values).astype(np.float64), counts


def _effective_size(passes: NDArray[np.float64], episodes: Codes) -> float:
    total, tasks = float(episodes.sum()), len(episodes)
    if_correlated = total**2 / float(np.sum(episodes**2))
    # Only tasks with the rarer outcome say anything about how alike episodes are.
    evidence = int(min(np.sum(passes > 0), np.sum(passes < episodes)))
    if tasks == 1 or evidence == 0:
        return if_correlated
    rate = passes.sum() / total
    variance = np.sum((passes - rate * episodes) ** 2) / total**2 * tasks / (tasks - 1)
    measured = float(variance / (rate * (1 - rate)))
    size = (evidence + _PRIOR_WEIGHT) / (evidence * measured + _PRIOR_WEIGHT / if_correlated)
    return min(max(size, if_correlated), total)


def permutation_test(rates: NDArray[np.float64], groups: Codes, permutations: int) -> float:
    """Return the p-value of the between-group sum of squares, by a Monte Carlo permutation test.

    Rates are rounded to tenths of their range, and each permutation is drawn as a table of counts,
    so that its cost does not grow with the number of tasks. A fixed seed keeps reports alike.
    """
    scores, sizes = np.round((rates - rates.min()) / np.ptp(rates) * 10), np.bincount(groups)
    observed = np.sum(np.bincount(groups, scores) ** 2 / sizes)
    values, counts = np.unique(scores, return_counts=True)
    rng = np.random.default_rng(0)
    as_extreme = drawn = 0
    while as_extreme < 20 and drawn < permutations:  # Besag and Clifford's early stopping
        batch = min(max(200, 3 * drawn), permutations - drawn)
        remaining = np.repeat(counts[:, None], batch, axis=1)
        statistic = np.zeros(batch)
        for size in sizes:
            wanted, others, total = np.full(batch, size), remaining.sum(axis=0), np.zeros(batch)
            for value, left in zip(values, remaining, strict=True):
                others -= left
                taken = rng.hypergeometric(left, others, wanted)
                left -= taken
                wanted -= taken
                total += value * taken
            statistic += total**2 / size
        as_extreme += int(np.sum(statistic >= observed * (1 - 1e-12)))
        drawn += batch
    return (as_extreme + 1) / (drawn + 1)


def sign_flip_test(gains: Codes) -> float:
    """Return the two-sided p-value of the paired permutation test on each unit's gain in passes.

    With one episode for each unit this is McNemar's exact test.
    """
    sizes, total = np.abs(gains[gains != 0]), abs(int(gains.sum()))
    if len(sizes) > MAX_EXACT_TASKS:
        step = int(np.gcd.reduce(sizes))  # the continuity correction: totals lie two of these apart
        return min(2 * NormalDist().cdf((step - total) / math.sqrt(np.sum(sizes**2))), 1.0)
    mass = np.zeros(int(sizes.sum()) + 1)  # of each sum of the sizes that count against
    mass[0] = 1
    for size in sizes:
        mass[size:] += mass[:-size].copy()
        mass /= 2
    return min(2 * float(mass[: (int(sizes.sum()) - total) // 2 + 1].sum()), 1.0)


def fisher_p_value(hits: int, size: int, other_hits: int, other_size: int) -> float:
    """Return the p-value of Fisher's exact test that the first rate is above the other."""
    all_hits, total = hits + other_hits, size + other_size
    counts = range(hits, min(all_hits, size) + 1)
    ways = sum(math.comb(all_hits, n) * math.comb(total - all_hits, size - n) for n in counts)
    return ways / math.comb(total, size)


@cache
def student_t(freedom: int) -> float:
    """Return the two-sided critical value of Student's t at ALPHA, for these degrees of freedom."""
    # With t = sqrt(freedom) tan(angle), the angle's density is cos(angle) ** (freedom - 1).
    edges = np.linspace(0, math.pi / 2, 20_001)
    mass = np.cumsum(np.cos((edges[:-1] + edges[1:]) / 2) ** (freedom - 1))
    return math.sqrt(freedom) * math.tan(np.interp((1 - ALPHA) * mass[-1], mass, edges[1:]))


@dataclass(frozen=True, slots=True, kw_only=True)
class Rank:
    """From 1, with a 95% interval. Agents with equal rates share the better rank."""

    value: int
    best: int
    worst: int


def rank_agents(passed: Flags, task: Codes) -> list[Rank]:
    """Rank the columns of `passed`, shaped (episodes, agents), by their pass rates.

    An agent's interval leaves out the places of those significantly ahead of it or behind it, by a
    max-t cluster bootstrap of its differences from all others. Percentiles of resampled ranks would
    be too narrow among near equals.
    """
    rates = _resampled_rates(passed, task)
    totals = passed.sum(axis=0)
    ranks = []
    for agent, total in enumerate(totals):
        gaps = np.delete(rates, agent, axis=1) - rates[:, [agent]]
        mean, error = gaps.mean(axis=0), gaps.std(axis=0)
        limit = np.quantile((np.abs(gaps - mean) / error).max(axis=1, initial=0), 1 - ALPHA)
        ranks.append(
            Rank(
                value=1 + int(np.sum(totals > total)),
                best=1 + int(np.sum(mean > limit * error)),
                worst=len(totals) - int(np.sum(mean < -limit * error)),
            )
        )
    return ranks


def _resampled_rates(passed: Flags, task: Codes) -> NDArray[np.float64]:
    """Return (resamples, agents). Tasks are drawn whole and for all agents at once."""
    _, index, episodes = np.unique(task, return_inverse=True, return_counts=True)
    tallies = np.column_stack([episodes, *(np.bincount(index, own) for own in passed.T)])
    # Tasks that ended alike are drawn as one kind, so that many cost no more than few.
    kinds, counts = np.unique(tallies, axis=0, return_counts=True)
    # Each agent gets a pseudo-count of half a task that it alone passes, as in `paired_difference`.
    agents = passed.shape[1]
    pseudo = episodes.mean() * np.column_stack([np.ones(agents), np.eye(agents)])
    kinds, weights = np.vstack([kinds, pseudo]), np.append(counts, np.full(agents, 0.5))
    rng, size = np.random.default_rng(0), round(weights.sum())
    sums = np.vstack([
        rng.multinomial(size, weights / weights.sum(), _BATCH) @ kinds
        for _ in range(RESAMPLES // _BATCH)
    ])  # fmt: skip
    return np.asarray(sums[:, 1:] / sums[:, :1])
