"""Evaluated levels, and the axes along which an archive sorts them."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from numbers import Real
from typing import Any, TypeAlias

from tiltyard.core._errors import InputError
from tiltyard.core._options import whole
from tiltyard.core._task import Task, VerdictKind
from tiltyard.levels._settings import MAX_BINS


@dataclass(frozen=True, kw_only=True)
class Level:
    """What a score or a descriptor is given."""

    tiles: Any  # Mario: classes (14, columns). Zelda: classes (rooms down, across, 11, 16)
    verdict: VerdictKind
    measures: Mapping[str, float]
    make_task: Callable[[], Task] = field(repr=False)

    @cached_property
    def task(self) -> Task:
        return self.make_task()

    def measure(self, how: "Measure") -> float:
        if not callable(how):
            if how not in self.measures:
                fix = f"Use a function, or one of: {', '.join(self.measures)}."
                raise InputError(f"a level has no measure {how!r}. {fix}")
            return self.measures[how]
        value = how(self)
        try:
            return float(value)
        except (TypeError, ValueError):
            name = getattr(how, "__name__", "the function")
            raise InputError(f"{name} returned {value!r:.60}. Return one number.") from None


Measure: TypeAlias = Callable[[Level], float] | str  # a function, or a key of `measures`


@dataclass(frozen=True)
class Descriptor:
    """An axis of the archive: equal ranges from `low` to `high`. The outer ones take outliers."""

    name: str
    measure: Measure
    low: float = 0.0
    high: float = 1.0
    bins: int = 10

    def __post_init__(self) -> None:
        object.__setattr__(self, "bins", whole(f"bins of {self.name}", self.bins, 1, MAX_BINS))
        ends = self.low, self.high
        if (
            not all(isinstance(end, Real) and math.isfinite(end) for end in ends)
            or ends[0] >= ends[1]
        ):
            raise InputError(f"{self.name} runs from {ends[0]} to {ends[1]}. Give low < high.")
        for name in "low", "high":
            object.__setattr__(self, name, float(getattr(self, name)))

    def value(self, level: Level) -> float:
        return level.measure(self.measure)

    def bin_of(self, level: Level) -> int:
        return self.clamp((self.value(level) - self.low) * self.bins / (self.high - self.low))

    def clamp(self, position: float) -> int:
        """Return the bin at a position. NaN goes to the first."""
        return int(min(position, self.bins - 1)) if position > 0 else 0

    def to_json(self) -> dict[str, Any]:
        return {"name": self.name, "low": self.low, "high": self.high, "bins": self.bins}


@dataclass(frozen=True, kw_only=True)
class Scaled(Descriptor):
    """An axis whose `share` of the range is computed as CPPN2GAN does, to agree at bins' edges."""

    share: Callable[[float], float]

    def bin_of(self, level: Level) -> int:
        return self.clamp(self.share(self.value(level)) * self.bins)


def count_of(measure: str, most: int) -> Descriptor:
    """Return an axis with a bin for each whole number from 0 to `most`."""
    return Descriptor(measure, measure, 0, most + 1, most + 1)
