"""Pass rates by family and difficulty, from the labels that a family gives its tasks."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from tiltyard.core._family import DIFFICULTIES
from tiltyard.evaluation._analysis.outcomes import Outcomes
from tiltyard.evaluation._analysis.statistics import Flags, Rate, pass_rate
from tiltyard.evaluation._store.records import Entry

_LEVELS = {str(difficulty): difficulty for difficulty in DIFFICULTIES}


class FamilyRates(NamedTuple):
    family: str
    skill: str
    overall: list[Rate | None]  # by agent
    by_difficulty: list[list[Rate | None]]  # by agent, then from 1 to 10

    @property
    def by_band(self) -> list[list[float | None]]:
        """By agent, the fraction passed at difficulties 1 to 3, 4 to 7 and 8 to 10."""
        return [
            [_pooled(own[:3]), _pooled(own[3:7]), _pooled(own[7:])] for own in self.by_difficulty
        ]


def _pooled(rates: list[Rate | None]) -> float | None:
    episodes = sum(rate.episodes for rate in rates if rate)
    return sum(rate.passes for rate in rates if rate) / episodes if episodes else None


def rates_by_family(entries: Iterable[Entry], outcomes: Outcomes) -> list[FamilyRates]:
    """`entries` are those of the outcomes, in their order. Impossible tasks are left out."""
    codes: dict[tuple[str, str], int] = {}
    family, level = (np.full(len(outcomes.entries), -1) for _ in range(2))
    for index, entry in enumerate(entries):
        if {"family", "skill"} <= entry.labels.keys():
            key = entry.labels["family"], entry.labels["skill"]
            family[index] = codes.setdefault(key, len(codes))
            level[index] = _LEVELS.get(entry.labels.get("difficulty", ""), -1)
    family, level = family[outcomes.entry], level[outcomes.entry]

    def rate(part: Flags) -> Rate | None:
        return pass_rate(outcomes.passed[part], outcomes.unit[part])

    rows, counted = [], outcomes.counted() & (level > 0)
    for code in np.unique(family[counted]).tolist():
        inside = counted & (family == code)
        parts = [inside & (outcomes.agent == agent) for agent in range(len(outcomes.agents))]
        graded = [[rate(part & (level == each)) for each in DIFFICULTIES] for part in parts]
        name, skill = list(codes)[code]
        rows.append(FamilyRates(name, skill, list(map(rate, parts)), graded))
    return rows
