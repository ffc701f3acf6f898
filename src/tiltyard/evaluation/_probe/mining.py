"""A broad rule for failures that are common but ragged, fitted to the tasks explored."""

from collections.abc import Iterator, Sequence
from itertools import combinations_with_replacement

import numpy as np
from numpy.typing import NDArray

from tiltyard.evaluation._probe.space import Axis, Point, Rule

MAX_CONDITIONS = 4
LEAST_TASKS = 12
WANTED_RATE = 0.7  # above what is then asked of new tasks, since a fitted rate flatters
_BREADTH = 0.4  # how much a rule's size counts against its lead in failure rate
_MAX_CUTS = 24


def mine(results: Sequence[tuple[Point, bool]], axes: Sequence[Axis]) -> Rule | None:
    """Add the best condition while that helps, or the rule still fails too rarely."""
    points = np.array([point for point, _ in results])
    failed = np.array([failed for _, failed in results])
    usual, best = failed.mean(), 0.0
    rule: dict[int, frozenset[int]] = {}
    while len(rule) < MAX_CONDITIONS:
        scored = [
            ((failed[inside].mean() - usual) * inside.sum() ** _BREADTH, number, options)
            for number, axis in enumerate(axes)
            if number not in rule
            for options in _subsets(axis, points[:, number], failed)
            if LEAST_TASKS <= (inside := np.isin(points[:, number], options)).sum() < len(failed)
        ]
        if not scored or (max(scored)[0] <= best and failed.mean() >= WANTED_RATE):
            break
        best, number, options = max(scored)
        rule[number] = frozenset(options)
        inside = np.isin(points[:, number], options)
        points, failed = points[inside], failed[inside]
    return rule if rule and failed.mean() >= WANTED_RATE else None


def _subsets(
    axis: Axis, options: NDArray[np.int64], failed: NDArray[np.bool_]
) -> Iterator[list[int]]:
    """Yield stretches of a numeric axis, or else the worst few options."""
    if axis.is_numeric:
        cuts = np.unique(np.linspace(0, axis.size, _MAX_CUTS + 1).astype(int)).tolist()
        for first, last in combinations_with_replacement(range(len(cuts) - 1), 2):
            yield list(range(cuts[first], cuts[last + 1]))
        return
    worst = sorted(np.unique(options).tolist(), key=lambda own: -failed[options == own].mean())
    for count in range(1, min(len(worst), _MAX_CUTS) + 1):
        yield worst[:count]
