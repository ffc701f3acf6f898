"""Agents' ranks on the tasks that they all played, with intervals."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from tiltyard.evaluation._analysis.statistics import ALPHA, Codes, Flags

RESAMPLES = 1000

_BATCH = 50  # resamples held in memory at once


@dataclass(frozen=True, slots=True, kw_only=True)
class Rank:
    """From 1, with a 95% interval. Agents with equal rates share the better rank."""

    value: int
    best: int
    worst: int


def rank_agents(passed: Flags, task: Codes) -> list[Rank]:
    """Rank the columns of `passed`, shaped (trials, agents), by their pass rates.

    An agent's interval leaves out only the places of those clearly ahead of it or behind it. What
    is clear comes from a bootstrap of its largest error against any rival. Percentiles of
    resampled ranks would be too narrow among near equals.
    """
    rates = _resampled_rates(passed, task)
    totals = passed.sum(axis=0)
    ranks = []
    for agent, total in enumerate(totals):
        gaps = np.delete(rates, agent, axis=1) - rates[:, [agent]]
        lead, spread = gaps.mean(axis=0), gaps.std(axis=0)
        limit = np.quantile((np.abs(gaps - lead) / spread).max(axis=1, initial=0), 1 - ALPHA)
        ranks.append(
            Rank(
                value=1 + int(np.sum(totals > total)),
                best=1 + int(np.sum(lead > limit * spread)),
                worst=len(totals) - int(np.sum(lead < -limit * spread)),
            )
        )
    return ranks


def _resampled_rates(passed: Flags, task: Codes) -> NDArray[np.float64]:
    """Return (resamples, agents). Tasks are drawn whole and for all agents at once."""
    _, index, trials = np.unique(task, return_inverse=True, return_counts=True)
    tallies = np.column_stack([trials, *(np.bincount(index, own) for own in passed.T)])
    # Tasks that ended alike are drawn as one kind, so that many cost no more than few.
    kinds, counts = np.unique(tallies, axis=0, return_counts=True)
    # Each agent gets half a made-up task that it alone passes, as in `paired_difference`.
    agents = passed.shape[1]
    made_up = trials.mean() * np.column_stack([np.ones(agents), np.eye(agents)])
    kinds, shares = np.vstack([kinds, made_up]), np.append(counts, np.full(agents, 0.5))
    rng, size = np.random.default_rng(0), round(shares.sum())
    sums = np.vstack([
        rng.multinomial(size, shares / shares.sum(), _BATCH) @ kinds
        for _ in range(RESAMPLES // _BATCH)
    ])  # fmt: skip
    return np.asarray(sums[:, 1:] / sums[:, :1])
