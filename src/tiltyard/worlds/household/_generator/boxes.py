"""Upright boxes in metres. As in VirtualHome, y points up."""

import math
from collections.abc import Iterable
from random import Random
from typing import NamedTuple, TypeAlias

Vector: TypeAlias = tuple[float, ...]  # x, y, z
X, Y, Z = range(3)

_TOUCHING_M = 1e-6


class Box(NamedTuple):
    low: Vector
    high: Vector

    @classmethod
    def around(cls, center: Vector, size: Vector) -> "Box":
        halves = list(zip(center, (length / 2 for length in size), strict=True))
        return cls(tuple(c - half for c, half in halves), tuple(c + half for c, half in halves))

    @classmethod
    def bounding(cls, boxes: Iterable["Box"]) -> "Box":
        lows, highs = zip(*boxes, strict=True)
        return cls(tuple(map(min, *lows, lows[0])), tuple(map(max, *highs, highs[0])))

    @property
    def center(self) -> Vector:
        return tuple((low + high) / 2 for low, high in zip(*self, strict=True))

    @property
    def size(self) -> Vector:
        return tuple(high - low for low, high in zip(*self, strict=True))

    def shared(self, other: "Box", axis: int) -> float:
        """Return the length that both cover along an axis, or minus the gap between them."""
        return min(self.high[axis], other.high[axis]) - max(self.low[axis], other.low[axis])

    def distance(self, other: "Box") -> float:
        return math.hypot(*(min(0, self.shared(other, axis)) for axis in (X, Y, Z)))

    def overlaps(self, other: "Box") -> bool:
        return all(self.shared(other, axis) > _TOUCHING_M for axis in (X, Z, Y))

    def covers(self, other: "Box") -> bool:
        """Say whether all of `other` lies within this box, seen from above."""
        return all(self.shared(other, axis) > other.size[axis] - _TOUCHING_M for axis in (X, Z))

    def between(self, bottom: float, top: float) -> "Box":
        """Return the same footprint at other heights."""
        return Box((self.low[X], bottom, self.low[Z]), (self.high[X], top, self.high[Z]))

    def random_spot(self, size: Vector, random: Random) -> "Box":
        """Return a box of `size` somewhere within this one."""
        spans = zip(self.low, self.high, size, strict=True)
        center = tuple(random.uniform(low + s / 2, high - s / 2) for low, high, s in spans)
        return Box.around(center, size)

    def to_json(self) -> dict[str, list[float]]:
        parts = {"center": self.center, "size": self.size}
        return {name: [round(value, 3) for value in part] for name, part in parts.items()}
