"""Ratings, the systems that update them, and their form in GIANT's protocol."""

from collections.abc import Mapping
from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class Rating:
    """Higher is better."""

    mean: float
    deviation: float | None = None  # Elo has none
    volatility: float | None = None  # only Glicko-2 has one


def rating_to_wire(rating: Rating, system: str) -> dict[str, float]:
    """Return the protocol's `AdditionalValues`, in which `Rating` is negated."""
    raise NotImplementedError


def rating_from_wire(values: Mapping[str, object] | None, system: str) -> Rating:
    """Read `AdditionalValues`. What is missing is as for a new player; bad numbers: InputError."""
    raise NotImplementedError
