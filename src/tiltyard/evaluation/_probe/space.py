"""A template's variations as points, and rules as boxes among them."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from random import Random
from typing import TypeAlias

Point: TypeAlias = tuple[int, ...]  # a position on each axis
Rule: TypeAlias = Mapping[int, frozenset[int]]  # for some axes, the positions that it allows


@dataclass(frozen=True, slots=True)
class Axis:
    """One choice. Its options are in order of size if they are numbers."""

    name: str
    size: int
    is_numeric: bool = False


def covers(rule: Rule, point: Point) -> bool:
    return all(point[axis] in allowed for axis, allowed in rule.items())


def joined(one: Rule, other: Rule) -> Rule | None:
    """Return the union of two rules, if that is a rule too."""
    if one.keys() != other.keys() or sum(one[axis] != other[axis] for axis in one) > 1:
        return None
    return {axis: one[axis] | other[axis] for axis in one}


def moved(point: Point, changes: Mapping[int, int]) -> Point:
    return tuple(changes.get(axis, position) for axis, position in enumerate(point))


def share(rule: Rule, axes: Sequence[Axis]) -> float:
    """Return the chance that a variation drawn as `sample` draws them fits the rule."""
    return math.prod(len(allowed) / axes[axis].size for axis, allowed in rule.items())


def share_outside(rules: Sequence[Rule], axes: Sequence[Axis]) -> float:
    """Return the share that fits none of the rules, by inclusion and exclusion."""
    terms: list[tuple[int, Rule]] = [(1, {})]
    for rule in rules:
        terms += [
            (-sign, {**term, **{axis: own & term.get(axis, own) for axis, own in rule.items()}})
            for sign, term in terms
        ]
    return max(float(sum(sign * share(term, axes) for sign, term in terms)), 0.0)


class Dealer:
    """Draws points that fit a rule, each axis from a shuffled deck, so that options come evenly."""

    def __init__(self, axes: Sequence[Axis], rule: Rule, random: Random) -> None:
        self._random = random
        self._options: list[Sequence[int]] = [
            sorted(rule[number]) if number in rule else range(axis.size)
            for number, axis in enumerate(axes)
        ]
        self._decks: list[list[int]] = [[] for _ in axes]

    def deal(self) -> Point:
        for deck, options in zip(self._decks, self._options, strict=True):
            if not deck:
                deck += self._random.sample(options, min(len(options), 1000))
        return tuple(deck.pop() for deck in self._decks)
