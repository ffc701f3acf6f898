"""Choosing tasks that leave no small combination of options untried for long."""

import math
from collections.abc import Iterator, Sequence
from itertools import combinations, islice
from operator import itemgetter
from random import Random

from tiltyard.evaluation._probe.space import Axis, Point

CANDIDATES = 8
_GROUPS = 150
_AXES_GROUPED = 24


def spread(
    draws: Iterator[Point], axes: Sequence[Axis], episodes: int, random: Random
) -> Iterator[Point]:
    """Yield, of every few draws, the one with most new combinations on two to four axes."""
    some = random.sample(range(len(axes)), min(len(axes), _AXES_GROUPED))
    groups = [
        group
        for length in (2, 3, 4)
        for group in combinations(some, length)
        if episodes / 20 < math.prod(axes[axis].size for axis in group) <= episodes
    ]
    views = [itemgetter(*group) for group in random.sample(groups, min(len(groups), _GROUPS))]
    tried: list[set[Point]] = [set() for _ in views]

    def novelty(point: Point) -> int:
        return sum(view(point) not in seen for view, seen in zip(views, tried, strict=True))

    while candidates := list(islice(draws, CANDIDATES if views else 1)):
        best = max(candidates, key=novelty)
        for view, seen in zip(views, tried, strict=True):
            seen.add(view(best))
        yield best
