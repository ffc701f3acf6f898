"""The variations of a template as a numbered space, which is counted and never listed.

Choices that stand side by side are the digits of an odometer, the last turning fastest. A choice
whose options hold further choices has as many positions as those options have variations.
"""

import math
import random
from bisect import bisect_right
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate, islice
from typing import Protocol, TypeAlias


class Choice(Protocol):
    """One decision that a variation makes."""

    @property
    def name(self) -> str:
        """Unique within the template, and in its own words, such as `agent.positions.0.x`."""

    @property
    def size(self) -> int:
        """The number of its options."""

    @property
    def line(self) -> int: ...


Pick: TypeAlias = Callable[[Choice], int]  # gives an option's number, from 0 to size - 1


class Space:
    """Digits that turn independently."""

    def __init__(self, digits: list["Digit"]) -> None:
        self.digits = digits
        self.count: int = math.prod(digit.count for digit in digits)

    def decode(self, index: int, taken: list[int]) -> None:
        """Note in `taken`, by fork number, the options of the variation at this index."""
        for digit in reversed(self.digits):
            index, position = divmod(index, digit.count)
            digit.decode(position, taken)

    def encode(self, pick: Pick) -> int:
        """Return the index of the variation that `pick` decides, asking in file order."""
        index = 0
        for digit in self.digits:
            index = index * digit.count + digit.encode(pick)
        return index

    def choices(self) -> Iterator[Choice]:
        for digit in self.digits:
            yield digit
            if isinstance(digit, Alternatives):
                for inner in digit.inner:
                    yield from inner.choices()


class Alternatives:
    """A choice among listed options, each with the space of the choices inside it."""

    def __init__(self, name: str, line: int, fork_number: int, inner: list[Space]) -> None:
        self.name = name
        self.line = line
        self.size = len(inner)
        self.inner = inner
        self._fork_number = fork_number
        self._is_nested = any(space.digits for space in inner)
        *self._starts, self.count = accumulate((space.count for space in inner), initial=0)

    def __repr__(self) -> str:
        return f"<Choice {self.name} of {self.size}>"

    def decode(self, position: int, taken: list[int]) -> None:
        option = position
        if self._is_nested:
            option = bisect_right(self._starts, position) - 1
            self.inner[option].decode(position - self._starts[option], taken)
        taken[self._fork_number] = option

    def encode(self, pick: Pick) -> int:
        option = _checked(pick, self)
        return self._starts[option] + self.inner[option].encode(pick)


@dataclass(eq=False)
class Restriction:
    """A choice among a fixed random subset of the combinations of other choices."""

    name: str
    line: int
    size: int
    inner: Space
    seed: int

    def __repr__(self) -> str:
        return f"<Choice {self.name} of {self.size}>"

    @property
    def count(self) -> int:
        return self.size

    def decode(self, position: int, taken: list[int]) -> None:
        self.inner.decode(self._combinations[position], taken)

    def encode(self, pick: Pick) -> int:
        return _checked(pick, self)

    @cached_property
    def _combinations(self) -> list[int]:
        return sorted(islice(shuffled(self.inner.count, random.Random(self.seed)), self.size))


Digit: TypeAlias = Alternatives | Restriction


def shuffled(count: int, rng: random.Random) -> Iterator[int]:
    """Yield `range(count)` in random order: a Fisher-Yates shuffle that stores only its swaps."""
    moved: dict[int, int] = {}
    for position in range(count):
        other = rng.randrange(position, count)
        yield moved.get(other, other)
        moved[other] = moved.pop(position, position)


def _checked(pick: Pick, choice: Choice) -> int:
    option = pick(choice)
    if not 0 <= option < choice.size:
        raise IndexError(f"{choice.name} has options 0 to {choice.size - 1}, not {option}")
    return option
