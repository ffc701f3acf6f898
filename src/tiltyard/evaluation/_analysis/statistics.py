"""Pass rates, paired differences and effects, all with the task as the unit.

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

_Z = NormalDist().inv_cdf(1 - ALPHA / 2)
# How many tasks' worth of belief to put in "a task's episodes all end alike". Chosen by the
# coverage simulation in the tests: less undercovers when tasks are few, more overcovers.
_CAUTION = 1 / 3


@dataclass(frozen=True, slots=True, kw_only=True)
class Rate:
    """The share of episodes that passed, with a 95% interval."""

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
class Effect:
    """How much of the variation between tasks a label accounts for."""

    size: float  # epsilon squared: near 0 for an irrelevant label, however many values it has
    p_value: float


def pass_rate(passed: Flags, task: Codes) -> Rate | None:
    """Return Wilson's interval at an effective sample size, or None for no episodes.

    That size lies between the number of tasks, if a task's episodes always end alike, and the
    number of episodes, if they are independent.
    """
    if not len(passed):
        return None
    passes, episodes = _tally(passed, task)
    value = float(passes.sum() / episodes.sum())
    size = _effective_size(passes, episodes)
    centre = value + _Z**2 / (2 * size)
    reach = _Z * math.sqrt(value * (1 - value) / size + (_Z / (2 * size)) ** 2)
    scale = 1 + _Z**2 / size
    return Rate(
        value=value,
        low=min(max((centre - reach) / scale, 0.0), value),
        high=max(min((centre + reach) / scale, 1.0), value),
        passes=int(passes.sum()),
        episodes=len(passed),
        tasks=len(episodes),
    )


def effective_size(passed: Flags, task: Codes) -> float:
    """Return how many independent episodes these are worth."""
    return _effective_size(*_tally(passed, task))


def paired_difference(first: Flags, second: Flags, task: Codes) -> Difference | None:
    """Compare two agents' outcomes, given pair by pair. Return None for no pairs.

    The interval is a normal one on the tasks' differences, after adding half a win and half a
    loss, so that agents who never differ on a few tasks are not declared equal.
    """
    if not len(task):
        return None
    gains, pairs = _tally(first.astype(np.int64) - second, task)
    value = float(gains.sum() / pairs.sum())
    # The made-up win and loss are each as large as a typical task's disagreement.
    typical = float(np.sum(pairs**2) / pairs.sum())
    decided = np.abs(gains[gains != 0])
    made_up = float((decided.sum() + typical) / (len(decided) + 1))
    total = pairs.sum() + made_up
    centre = float(gains.sum() / total)
    spread = np.sum((gains - centre * pairs) ** 2) + made_up**2 * (1 + centre**2)
    reach = float(_Z * math.sqrt(spread) / total)
    return Difference(
        value=value,
        low=min(max(centre - reach, -1.0), value),
        high=max(min(centre + reach, 1.0), value),
        wins=int(np.sum(gains > 0)),
        losses=int(np.sum(gains < 0)),
        ties=int(np.sum(gains == 0)),
    )


def label_effect(outcome: Flags, task: Codes, level: Codes, shuffles: int) -> Effect | None:
    """Measure how far tasks' rates follow a label, and test that by shuffling its values.

    Return None where nothing can be learnt: one value, a value per task, or equal rates.
    """
    if not len(task):
        return None
    # A task that appears under several values counts once under each.
    span = int(level.max()) + 1
    units = task * span + level
    hits, episodes = _tally(outcome, units)
    rates = hits / episodes
    _, groups, sizes = np.unique(np.unique(units) % span, return_inverse=True, return_counts=True)
    if not 1 < len(sizes) < len(rates) or np.ptp(rates) == 0:
        return None
    means = np.bincount(groups, rates) / sizes
    within = np.sum((rates - means[groups]) ** 2) / (len(rates) - len(sizes))
    size = max(float(1 - within / rates.var(ddof=1)), 0.0)
    # Without any effect there is nothing to test, and that spares half the shuffling.
    p_value = _shuffle_test(rates, groups, sizes, shuffles) if size else 1.0
    return Effect(size=size, p_value=p_value)


def holm(p_values: Sequence[float]) -> list[float]:
    """Adjust p-values so that the chance of any false finding among them stays below alpha."""
    adjusted = [1.0] * len(p_values)
    highest = 0.0
    for rank, index in enumerate(sorted(range(len(p_values)), key=p_values.__getitem__)):
        highest = max(highest, p_values[index] * (len(p_values) - rank))
        adjusted[index] = min(highest, 1.0)
    return adjusted


def _tally(values: Flags | Codes, task: Codes) -> tuple[NDArray[np.float64], Codes]:
    """Return each task's sum and count."""
    _, index, counts = np.unique(task, return_inverse=True, return_counts=True)
    return np.bincount(index, values).astype(np.float64), counts


def _effective_size(passes: NDArray[np.float64], episodes: Codes) -> float:
    total, tasks = float(episodes.sum()), len(episodes)
    if_alike = total**2 / float(np.sum(episodes**2))
    # Only tasks with the rarer outcome say anything about how alike episodes are.
    evidence = int(min(np.sum(passes > 0), np.sum(passes < episodes)))
    if tasks == 1 or evidence == 0:
        return if_alike
    rate = passes.sum() / total
    variance = np.sum((passes - rate * episodes) ** 2) / total**2 * tasks / (tasks - 1)
    measured = float(variance / (rate * (1 - rate)))
    size = (evidence + _CAUTION) / (evidence * measured + _CAUTION / if_alike)
    return min(max(size, if_alike), total)


def _shuffle_test(rates: NDArray[np.float64], groups: Codes, sizes: Codes, shuffles: int) -> float:
    """Return the share of shuffles that part the groups at least as well as the label does.

    Shuffles are dealt as counts of each rate, rounded to tenths of their range, so that their
    cost does not grow with the number of tasks. A fixed seed keeps reports reproducible.
    """
    scores = np.round((rates - rates.min()) / np.ptp(rates) * 10)
    observed = np.sum(np.bincount(groups, scores) ** 2 / sizes)
    values, counts = np.unique(scores, return_counts=True)
    rng = np.random.default_rng(0)
    as_good = dealt = 0
    # After twenty shuffles as good, the label is plainly within chance.
    while as_good < 20 and dealt < shuffles:
        batch = min(max(200, 3 * dealt), shuffles - dealt)
        deck = np.repeat(counts[:, None], batch, axis=1)
        parting = np.zeros(batch)
        for size in sizes:
            wanted, others, hand = np.full(batch, size), deck.sum(axis=0), np.zeros(batch)
            for value, cards in zip(values, deck, strict=True):
                others -= cards
                taken = rng.hypergeometric(cards, others, wanted)
                cards -= taken
                wanted -= taken
                hand += value * taken
            parting += hand**2 / size
        as_good += int(np.sum(parting >= observed * (1 - 1e-12)))
        dealt += batch
    return (as_good + 1) / (dealt + 1)


@cache
def student_t(freedom: int) -> float:
    """Return the size of t that is exceeded with probability ALPHA."""
    # With t = sqrt(freedom) tan(angle), the angle's density is cos(angle) ** (freedom - 1).
    edges = np.linspace(0, math.pi / 2, 20_001)
    mass = np.cumsum(np.cos((edges[:-1] + edges[1:]) / 2) ** (freedom - 1))
    return math.sqrt(freedom) * math.tan(np.interp((1 - ALPHA) * mass[-1], mass, edges[1:]))
