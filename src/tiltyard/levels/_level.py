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
    """An evaluated level, as a score or a descriptor is given it.

    Attributes:
        tiles: Tile numbers. Mario's are (14, columns), Zelda's (rooms down, across, 11, 16).
        verdict: "solvable", "impossible" or "unknown".
        measures: By name, the axes of the game's schemes, `path_length` and Zelda's `room_ratio`.
        task: The level as a `Task`, to play an agent on. `make_task` makes it on first use,
            and `make_text` only the text of its file, which is far quicker.
    """

    tiles: Any
    verdict: VerdictKind
    measures: Mapping[str, float]
    make_task: Callable[[], Task] = field(repr=False)
    make_text: Callable[[], str] = field(repr=False)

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
    """An axis of the archive, in equal bins. The first and last also take values beyond it.

    Attributes:
        name: On the page, and as a label of exported levels.
        measure: A function from a `Level` to a number, or the name of one of its `measures`.
        low: The lower edge of the first bin.
        high: The upper edge of the last bin.
        bins: Their number, from 1 to 200.
    """

    name: str
    measure: Measure
    low: float = 0.0
    high: float = 1.0
    bins: int = 10

    def __post_init__(self) -> None:
        object.__setattr__(self, "bins", whole(f"bins of {self.name}", self.bins, 1, MAX_BINS))
        ends = self.low, self.high
        is_finite = all(isinstance(end, Real) and math.isfinite(end) for end in ends)
        if not is_finite or self.low >= self.high:
            raise InputError(f"{self.name} runs from {ends[0]} to {ends[1]}. Give low < high.")
        for name in "low", "high":
            object.__setattr__(self, name, float(getattr(self, name)))

    def bin_of(self, level: Level) -> int:
        """Return the level's bin, from 0. NaN goes to the first."""
        position = self._position(level.measure(self.measure))
        return int(min(position, self.bins - 1)) if position > 0 else 0

    def _position(self, value: float) -> float:
        return (value - self.low) * self.bins / (self.high - self.low)

    def to_json(self) -> dict[str, Any]:
        return {"name": self.name, "low": self.low, "high": self.high, "bins": self.bins}
