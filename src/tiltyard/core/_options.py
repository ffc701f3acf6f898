"""The kinds of values that fields, options and parameters have, given as data or as typed text."""

import math
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from numbers import Real
from typing import Any, Protocol

from tiltyard.core._errors import InputError, suggest

_TRUTH = {"true": True, "yes": True, "on": True, "1": True}
_TRUTH |= {"false": False, "no": False, "off": False, "0": False}


class Option(Protocol):
    @property
    def default(self) -> Any: ...

    def read(self, name: str, value: Any) -> Any:
        """Return the checked value, or raise an InputError. A world's options are JSON data."""


@dataclass(frozen=True, slots=True)
class Switch:
    """A field or option that is true or false, also written as yes, no, on, off, 1 or 0.

    Attributes:
        default: The value when none is given.
    """

    default: bool

    def read(self, name: str, value: Any) -> bool:
        truth = _TRUTH.get(str(value).strip().lower())
        if truth is None:
            raise InputError(f"{name} is {value!r:.80}. Give true or false.")
        return truth


@dataclass(frozen=True, slots=True)
class Number:
    """A field or option that is a number in a closed range.

    Attributes:
        default: The value when none is given. None leaves it to the task.
        lowest: The lowest value. The number must be whole unless this is a float.
        highest: The highest value.
    """

    default: float | None
    lowest: float
    highest: float = math.inf

    def read(self, name: str, value: Any) -> Any:
        if isinstance(self.lowest, int):
            return whole(name, value, self.lowest, self.highest)
        if not self.lowest <= (number := _as_float(value)) <= self.highest:
            span = f"from {self.lowest:.12g} to {self.highest:.12g}"
            raise InputError(f"{name} is {value!r:.80}. Give a number {span}.")
        return number


@dataclass(frozen=True, slots=True)
class Seconds:
    default: float | None

    def read(self, name: str, value: Any) -> float:
        return seconds(name, value)


@dataclass(frozen=True, slots=True)
class Choice:
    """A field or option that is one of some words, in any letter case.

    Attributes:
        default: The value when none is given. None leaves it to the task.
        words: The words, in lower case.
    """

    default: str | None
    words: tuple[str, ...]

    def read(self, name: str, value: Any) -> str:
        word = str(value).strip().lower()
        if word not in self.words:
            raise InputError(f"{name} is {value!r:.80}. {suggest(word, self.words)}")
        return word


@dataclass(frozen=True, slots=True)
class String:
    """Text that is not blank. `convert` gets it stripped, and may raise an InputError."""

    default: Any = None
    convert: Callable[[str], Any] = str

    def read(self, name: str, value: Any) -> Any:
        if not isinstance(value, str) or not value.strip() or "\0" in value:
            raise InputError(f"{name} is {value!r:.80}. Give some plain text.")
        return self.convert(value.strip())


def whole(name: str, value: Any, lowest: int, highest: float = math.inf) -> int:
    """Return a whole number, which may be given as `3`, `3.0` or `"3"`."""
    if isinstance(value, str | Real) and not isinstance(value, bool):
        with suppress(ValueError, OverflowError):
            exact: Any = value
            if isinstance(value, str):
                exact = int(value) if value.strip().isdecimal() else float(value)
            if exact == int(exact) and lowest <= exact <= highest:
                return int(exact)
    span = f", {lowest} or more" if highest == math.inf else f" from {lowest} to {highest:.0f}"
    raise InputError(f"{name} is {value!r:.80}. Give a whole number{span}.")


def seconds(name: str, value: Any) -> float:
    if not (number := _as_float(value)) > 0:
        raise InputError(f"{name} is {value!r:.80}. Give a number of seconds above 0.")
    return number


def _as_float(value: Any) -> float:
    with suppress(ValueError, OverflowError):
        if isinstance(value, str | Real) and not isinstance(value, bool):
            return float(value)
    return math.nan
