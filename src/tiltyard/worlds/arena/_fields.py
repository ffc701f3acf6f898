"""Typed values out of YAML nodes, with every problem of a file collected on the way."""

import math
import re
from collections.abc import Callable, Collection, Iterable
from pathlib import Path
from typing import TypeVar

from tiltyard.core._errors import Problem, folded, near_miss, suggest
from tiltyard.core._yaml import Mapping, Node, Scalar, Sequence, is_null
from tiltyard.worlds.arena._items import Triple

T = TypeVar("T")

MAX_NUMBER = 1e9
_YES, _NO = ("true", "yes", "on", "y", "1"), ("false", "no", "off", "n", "0")


class FieldReader:
    """Reads on after a fault, with a harmless stand-in, so that all faults are told at once."""

    def __init__(self, path: Path, *, is_stored: bool = False) -> None:
        self.errors: list[Problem] = []
        self.warnings: list[Problem] = []
        self._path = path
        # What was only a warning when a run stored its task must not keep the run from opening.
        self.refuse = self.warn if is_stored else self.fail

    def fail(self, node: Node, message: str) -> None:
        self.errors.append(Problem(message, self._path, node.line))

    def warn(self, node: Node, message: str) -> None:
        self.warnings.append(Problem(message, self._path, node.line))

    def spelling(self, word: Scalar, known: Collection[str], what: str) -> str | None:
        """Return the known name that `word` means, whatever its case, or else None.

        A near miss is an error, since what is left would be another task than the one meant.
        """
        if word.text in known:
            return word.text
        for name in known:
            if folded(name) == folded(word.text):
                self.warn(word, f"{word.text!r} is read as {name!r}. Unity needs that spelling.")
                return name
        cause, fix = f"no {what} is named {word.text!r}", suggest(word.text, known)
        if near_miss(word.text, known):
            self.refuse(word, f"{cause}. {fix}")
        else:
            self.warn(word, f"{cause}, so it is left out. {fix}")
        return None

    def fields(self, node: Node, known: Collection[str], what: str) -> dict[str, Node]:
        """Return a mapping's known, non-empty fields."""
        if not isinstance(node, Mapping):
            self.fail(node, f"{what} must be a mapping, with keys such as {next(iter(known))!r}.")
            return {}
        found: dict[str, Node] = {}
        for key, value in node.pairs:
            if key.text == "id":
                continue  # templates name things with it
            name = self.spelling(key, known, f"key of {what}")
            if name in found:
                self.fail(key, f"{name!r} is given twice. Keep one.")
            elif name is not None and not is_null(value):
                found[name] = value
        return found

    def number(self, node: Node) -> float:
        value = Scalar(node.text.strip()).value if isinstance(node, Scalar) else None
        if isinstance(value, bool) or not isinstance(value, int | float):
            self.fail(node, f"{_describe(node)} is not a number. Write one, such as 2.5.")
        elif abs(value) > MAX_NUMBER or math.isnan(value):
            self.fail(node, f"{_describe(node)} is not a finite number within {MAX_NUMBER:,.0f}.")
        else:
            return float(value)
        return 0.0

    def whole_number(self, node: Node) -> int:
        value = self.number(node)
        if not value.is_integer():
            self.fail(node, f"{value:g} is not a whole number. Round it.")
        return int(value)

    def flag(self, node: Node) -> bool:
        word = node.text.strip().lower() if isinstance(node, Scalar) else ""
        if word not in _YES + _NO:
            self.fail(node, f"{_describe(node)} is not a truth value. Write true or false.")
        return word in _YES

    def text(self, node: Node) -> str:
        if isinstance(node, Scalar):
            return node.text.strip()
        self.fail(node, f"{_describe(node)} stands where a name should. Write a single name.")
        return ""

    def vector(self, node: Node) -> Triple:
        return self._triple(node, "xyz", "a !Vector3")

    def size(self, node: Node) -> Triple:
        if isinstance(node, Scalar) and isinstance(node.value, int | float):
            self.warn(node, "a bare number is read as x, y and z alike. Unity needs a !Vector3.")
            side = self.number(node)
            return (side, side, side)
        return self.vector(node)

    def colour(self, node: Node) -> Triple:
        return self._triple(node, "rgb", "an !RGB")

    def each(self, node: Node, read: Callable[[Node], T]) -> tuple[T, ...]:
        if not isinstance(node, Sequence):
            self.warn(node, "this is read as a list of one. Unity needs a dash or brackets here.")
        return tuple(map(read, entries(node)))

    def _triple(self, node: Node, axes: Iterable[str], what: str) -> Triple:
        pairs = node.pairs if isinstance(node, Mapping) else []
        written = {folded(key.text) for key, _ in pairs}
        for key, value in pairs:
            # Inside braces, `x: 1,5` and `x:1` both parse as a key without a value.
            cause = f"{key.text!r} is not a component of {what}."
            if is_null(value) and re.search(r"\d", key.text):
                fix = "Put a space after each colon, and write decimals with a point."
                self.fail(key, f"{cause} {fix}")
            elif folded(key.text) not in (*axes, "id") and not written.issuperset(axes):
                missing = [axis for axis in axes if axis not in written]
                meant = next((axis for axis in missing if axis == key.text[:1]), missing[0])
                self.refuse(key, f"{cause} Did you mean {meant!r}?")
        given = self.fields(node, tuple(axes), what)
        first, second, third = (self.number(given[a]) if a in given else 0.0 for a in axes)
        return (first, second, third)


def entries(node: Node) -> list[Node]:
    return node.items if isinstance(node, Sequence) else [node]


def _describe(node: Node) -> str:
    if isinstance(node, Scalar):
        return repr(node.text[:40])
    return "a list" if isinstance(node, Sequence) else "a mapping"
