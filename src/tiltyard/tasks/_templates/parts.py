"""A compiled template: plain YAML nodes where nothing varies, and these parts where it does.

Its variations are numbered, and never listed. Choices that stand side by side are the digits of a
mixed-radix number, the last one varying fastest. A choice whose options hold further choices has
as many positions as those options have variations.
"""

import math
import random
from bisect import bisect_right
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from itertools import accumulate, islice
from typing import NamedTuple, TypeAlias

from tiltyard.core._yaml import Mapping, Node, Scalar, Sequence
from tiltyard.core._yaml_writer import BlockSequence

RELATIVE_TOLERANCE = 1e-9
AXES = ("x", "y", "z")


@dataclass(slots=True, eq=False)
class Group:
    """A list or mapping with something in it that varies."""

    children: list["Part"]
    keys: list[Scalar] | None  # None for a list
    tag: str | None
    line: int

    def assemble(self, children: list[Node]) -> Node:
        """Return the node that has these values in place of the parts."""
        if self.keys is not None:
            return Mapping(list(zip(self.keys, children, strict=True)), self.tag, self.line)
        # The format that users know has dashes before the results of conditions.
        is_block = any(isinstance(child, Condition) for child in self.children)
        return (BlockSequence if is_block else Sequence)(children, self.tag, self.line)


@dataclass(slots=True, eq=False)
class ScaledVector:
    """A vector times a number, where either holds choices of its own."""

    base: "Part"
    factor: "Part"
    line: int


@dataclass(slots=True, eq=False, kw_only=True)
class Fork:
    """A place that takes one of several options: by choice, or by a condition."""

    number: int  # its position among the template's forks, outer before inner
    name: str
    line: int
    within: "Branch | None"  # it exists only in the variations that take this branch
    options: list["Part"] = field(default_factory=list)
    labels: list[str | None] = field(default_factory=list)  # one per option


class Branch(NamedTuple):
    fork: Fork
    option: int


class Reference(NamedTuple):
    """An id, and the keys and indexes that lead down from it."""

    id: str
    steps: tuple[str, ...]
    line: int

    def __str__(self) -> str:
        return ".".join((self.id, *self.steps))


class Range(NamedTuple):
    """The numbers that an entry of a case matches, ends included."""

    low: float
    high: float

    @classmethod
    def around(cls, low: float, high: float) -> "Range":
        return cls(low - _slack(low), high + _slack(high))


Pattern: TypeAlias = Range | str  # what is not a number is matched by its canonical form


@dataclass(slots=True, eq=False, kw_only=True)
class Condition(Fork):
    """Takes the option of the first case that matches. An option past the cases is the default."""

    references: list[Reference] = field(default_factory=list)
    cases: list[list[Pattern]] = field(default_factory=list)
    missing: str = "default"  # the key to add, if no case matches and there is no default


class Referent(NamedTuple):
    """A part that carries an id."""

    part: "Part"
    within: Branch | None


Part: TypeAlias = Node | Group | ScaledVector | Fork


def forks_in(part: Part) -> slice:
    """Return the numbers of the forks in a part, which follow each other."""
    numbers = _fork_numbers(part)
    return slice(min(numbers), max(numbers) + 1) if numbers else slice(0)


def _fork_numbers(part: Part) -> set[int]:
    match part:
        case Fork():
            return {part.number}.union(*map(_fork_numbers, part.options))
        case Group():
            distinct = {id(child): child for child in part.children}.values()
            return set().union(*map(_fork_numbers, distinct))
        case ScaledVector():
            return _fork_numbers(part.base) | _fork_numbers(part.factor)
    return set()


def number_in(node: Part | None) -> float | None:
    """Return the number that a scalar holds, if it holds one."""
    value = node.value if isinstance(node, Scalar) else None
    if isinstance(value, bool) or not isinstance(value, int | float):
        return None
    try:
        return float(value)
    except OverflowError:
        return None


def scale_vector(base: Node, factor: Node, line: int) -> Node | None:
    """Return the product as a vector of floats, or None if these are not a vector and a number."""
    times = number_in(factor)
    if times is None or not isinstance(base, Mapping):
        return None
    if any(key.text not in AXES for key, _ in base.pairs):
        return None
    pairs: list[tuple[Scalar, Node]] = []
    for axis in AXES:
        length = number_in(base.get(axis) or Scalar("0"))
        if length is None or not math.isfinite(length * times):
            return None
        pairs.append((Scalar(axis, line=line), Scalar(_spell(length * times), line=line)))
    return Mapping(pairs, "!Vector3", line)


def _spell(number: float) -> str:
    # Twelve digits make 0.1 x 3 come out as 0.3. YAML 1.1 readers need the point in 1.0e-05.
    text = repr(float(f"{number:.12g}") + 0.0)
    return text if "." in text else text.replace("e", ".0e")


def _slack(number: float) -> float:
    return abs(number) * RELATIVE_TOLERANCE if math.isfinite(number) else 0.0


Pick: TypeAlias = Callable[["TemplateChoice"], int]  # gives an option's number, below its `size`


class ChoiceSpace:
    """Digits that vary independently."""

    def __init__(self, digits: list["TemplateChoice"]) -> None:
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

    def choices(self) -> Iterator["TemplateChoice"]:
        for digit in self.digits:
            yield digit
            if isinstance(digit, Alternatives):
                for inner in digit.inner:
                    yield from inner.choices()


class Alternatives:
    """A choice among listed options, each with the space of the choices inside it."""

    def __init__(self, fork: Fork, inner: list[ChoiceSpace]) -> None:
        self.fork = fork
        self.name = fork.name
        self.size = len(inner)
        self.inner = inner
        self._is_nested = any(space.digits for space in inner)
        *self._starts, self.count = accumulate((space.count for space in inner), initial=0)

    def decode(self, position: int, taken: list[int]) -> None:
        option = position
        if self._is_nested:
            option = bisect_right(self._starts, position) - 1
            self.inner[option].decode(position - self._starts[option], taken)
        taken[self.fork.number] = option

    def encode(self, pick: Pick) -> int:
        option = pick(self)
        return self._starts[option] + self.inner[option].encode(pick)


@dataclass(eq=False)
class Restriction:
    """A choice among a fixed random subset of the combinations of other choices."""

    name: str
    size: int
    inner: ChoiceSpace
    seed: int

    @property
    def count(self) -> int:
        return self.size

    def decode(self, position: int, taken: list[int]) -> None:
        self.inner.decode(self._combinations[position], taken)

    def encode(self, pick: Pick) -> int:
        return pick(self)

    @cached_property
    def _combinations(self) -> list[int]:
        return sorted(islice(shuffled(self.inner.count, random.Random(self.seed)), self.size))


# One decision that a variation makes. Its `name`, such as `agent.positions.0.x`, is unique within
# the template, and its `size` is the number of its options.
TemplateChoice: TypeAlias = Alternatives | Restriction


def shuffled(count: int, rng: random.Random) -> Iterator[int]:
    """Yield `range(count)` in random order: a Fisher-Yates shuffle that stores only its swaps."""
    moved: dict[int, int] = {}
    for position in range(count):
        other = rng.randrange(position, count)
        yield moved.get(other, other)
        moved[other] = moved.pop(position, position)
