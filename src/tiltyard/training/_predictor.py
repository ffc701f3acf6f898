"""Predicting a pass from a task's labels and features, by ridge logistic regression.

Products go through `einsum` and not BLAS, whose idle threads would spin beside the user's trainer.
"""

import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from itertools import accumulate
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from tiltyard.core._encoder import Floats

Attributes: TypeAlias = Mapping[str, float]

MAX_COLUMNS = 256
_RIDGE = 1.0
_MAX_EPISODES = 8.0  # that one task counts as, since tasks differ in more than their attributes
_MAX_LOGIT_STEP = 3.0
_CG_ITERATIONS = 8


def as_number(text: str) -> float | None:
    try:
        number = float(text)
    except ValueError:
        return None
    return number if math.isfinite(number) else None


def attributes_of(labels: Mapping[str, str], features: Mapping[str, float]) -> dict[str, float]:
    """A label that is no number becomes a flag. Each family has a difficulty of its own too."""
    found = {name: float(value) for name, value in features.items() if math.isfinite(value)}
    for name, text in labels.items():
        number = as_number(text)
        found |= {f"{name}={text}": 1.0} if number is None else {f"{name}=": number}
    if "family" in labels and "difficulty=" in found:
        found[f"difficulty in {labels['family']}"] = found["difficulty="]
    return found


class PassPredictor:
    """Each column says whether an attribute reaches a threshold, so effects need not be linear."""

    def __init__(self, tasks: Sequence[Attributes]) -> None:
        self._thresholds = _choose_thresholds(tasks)
        starts = list(accumulate(map(len, self._thresholds.values()), initial=1))
        self._starts = dict(zip(self._thresholds, starts, strict=False))
        self._weights = np.zeros(starts[-1], np.float32)

    def columns(self, task: Attributes) -> Floats:
        row = np.zeros_like(self._weights)
        row[0] = 1
        for name, value in task.items():
            if thresholds := self._thresholds.get(name):
                start = self._starts[name]
                row[start : start + sum(value >= each for each in thresholds)] = 1
        return row

    def predict(self, rows: Floats) -> Floats:
        logits = np.einsum("ij,j->i", rows, self._weights)
        return np.asarray((1 + np.tanh(logits / 2)) / 2)

    def improve(
        self, rows: Floats, passes: NDArray[np.float64], plays: NDArray[np.float64]
    ) -> None:
        """Take one Newton step, found by conjugate gradients."""
        p, damping = self.predict(rows), _MAX_EPISODES / (_MAX_EPISODES + plays)
        errors = (damping * (passes - plays * p)).astype(np.float32)
        curvatures = (damping * plays * p * (1 - p)).astype(np.float32)
        residual = np.einsum("ij,i->j", rows, errors) - _RIDGE * self._weights
        step, direction = np.zeros_like(residual), residual
        for _ in range(_CG_ITERATIONS):
            if (norm := (residual**2).sum()) < 1e-6:
                break
            along = curvatures * np.einsum("ij,j->i", rows, direction)
            pull = np.einsum("ij,i->j", rows, along) + _RIDGE * direction
            length = norm / (direction * pull).sum()
            step, residual = step + length * direction, residual - length * pull
            direction = residual + (residual**2).sum() / norm * direction
        largest = abs(np.einsum("ij,j->i", rows, step)).max()
        self._weights += step / max(1, largest / _MAX_LOGIT_STEP)


def _choose_thresholds(tasks: Sequence[Attributes]) -> dict[str, list[float]]:
    """Cut each attribute at as many quantiles as there is room for, the commonest first."""
    values = defaultdict(list)
    for task in tasks:
        for name, value in task.items():
            values[name].append(value)
    shared = sorted(
        (name for name in values if len(values[name]) > 1), key=lambda n: -len(values[n])
    )
    ranked = {name: sorted(values[name]) for name in shared[:MAX_COLUMNS]}
    for parts in (20, 10, 6, 4, 2, 1):
        thresholds = {}
        for name, own in ranked.items():
            cuts = sorted({own[len(own) * n // parts] for n in range(parts)})
            thresholds[name] = cuts[len(own) == len(tasks) :]  # all tasks reach the lowest
        if sum(map(len, thresholds.values())) <= MAX_COLUMNS:
            break
    return thresholds
