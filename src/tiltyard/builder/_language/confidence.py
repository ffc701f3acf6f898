"""The probability that a guess is exactly right, by logistic regression on its evidence."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

ASK_BELOW = 0.8
_PRIOR_PRECISION = 0.5
_NEWTON_STEPS = 25


class Evidence(NamedTuple):
    """What is known about a guess. Each field is 0 where it does not apply."""

    parsed: float = 0  # 1 if the guess is the grammar's
    rivals: float = 0  # minus the log of its probability among the grammar's readings
    cost: float = 0  # of what it assumed, mended or skipped
    doubted: float = 0  # 1 if it had to make something up
    skipped: float = 0  # 1 if it left out an unknown word
    agreed: float = 0  # the fraction of the network's samples that are the same, if it was asked
    disagreed: float = 0  # the fraction that are not
    guessed: float = 0  # 1 if the guess is the network's
    log_odds: float = 0  # of the guess among the network's samples
    expected_f1: float = 0  # against those samples
    unclear: float = 0  # the network's log odds that people would call the instruction unclear
    unknown_words: float = 0  # that the network has not seen, at most 3
    log_edits: float = 0
    log_words: float = 0
    flagged: float = 0  # 1 if the words are vague, or do not fit the world
    contested: float = 0  # 1 if the grammar has a reading too


# From `benchmarks/voxel_language.py --fit`. The model card says on which rows.
WEIGHTS = Evidence(
    parsed=3.76,
    rivals=-1.65,
    cost=0.04,
    doubted=-2.03,
    skipped=-1.62,
    agreed=-0.05,
    disagreed=-2.71,
    guessed=-1.65,
    log_odds=0.8,
    expected_f1=-0.88,
    unclear=0.03,
    unknown_words=0.27,
    log_edits=0.04,
    log_words=0.45,
    flagged=0.23,
    contested=-0.57,
)


def confidence(evidence: Evidence, weights: Evidence = WEIGHTS) -> float:
    return 1 / (1 + math.exp(min(-float(np.dot(evidence, weights)), 50)))


def fit(
    evidence: Sequence[Evidence], is_right: Sequence[bool], prior: Evidence = WEIGHTS
) -> Evidence:
    """Return the most probable weights, under a Gaussian prior around `prior`."""
    x, y, weights = np.array(evidence, float), np.array(is_right, float), np.zeros(len(prior))
    for _ in range(_NEWTON_STEPS):
        probs = 1 / (1 + np.exp(-(x @ weights).clip(-30, 30)))
        gradient = x.T @ (probs - y) + _PRIOR_PRECISION * (weights - prior)
        hessian = (x.T * probs * (1 - probs)) @ x + _PRIOR_PRECISION * np.eye(len(prior))
        weights -= np.linalg.solve(hessian, gradient)
    return Evidence(*weights.round(2).tolist())
