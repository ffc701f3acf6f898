"""A world's options, given as values or as typed text."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from numbers import Real
from typing import Any, Protocol

from tiltyard.core._errors import InputError, suggest
from tiltyard.core._registry import world_names
from tiltyard.core._world import Options

_TRUTH = {"true": True, "yes": True, "on": True, "1": True}
_TRUTH |= {"false": False, "no": False, "off": False, "0": False}


class Option(Protocol):
    @property
    def default(self) -> Any: ...

    def read(self, name: str, value: Any) -> Any:
        """Return the value as plain JSON data, or raise an InputError."""


@dataclass(frozen=True, slots=True)
class Switch:
    default: bool

    def read(self, name: str, value: Any) -> bool:
        truth = _TRUTH.get(str(value).strip().lower())
        if truth is None:
            raise InputError(f"{name} is {value!r}. Give true or false.")
        return truth


@dataclass(frozen=True, slots=True)
class Number:
    """A whole number unless `lowest` is a float. A default of None leaves it to the task."""

    default: float | None
    lowest: float
    highest: float

    def read(self, name: str, value: Any) -> float:
        try:
            number = float(value) if isinstance(value, str | Real) else math.nan
        except (ValueError, OverflowError):
            number = math.nan
        is_whole = isinstance(self.lowest, int)
        if not self.lowest <= number <= self.highest or (is_whole and not number.is_integer()):
            what = "a whole number" if is_whole else "a number"
            span = f"from {self.lowest:.12g} to {self.highest:.12g}"
            raise InputError(f"{name} is {value!r}. Give {what} {span}.")
        return int(number) if is_whole else number


@dataclass(frozen=True, slots=True)
class Choice:
    """One of some lower-case words. A default of None leaves it to the task."""

    default: str | None
    words: tuple[str, ...]

    def read(self, name: str, value: Any) -> str:
        word = str(value).strip().lower()
        if word not in self.words:
            raise InputError(f"{name} is {value!r}. {suggest(word, self.words)}")
        return word


def read_options(world: str, table: Mapping[str, Option], given: Options) -> Options:
    """Check options and fill in the defaults. A key written `WORLD.KEY` is for that world only."""
    names = {_folded(name): name for name in table}
    options = {name: option.default for name, option in table.items()}
    for written, value in given.items():
        owner, dot, key = written.rpartition(".")
        if dot and owner.lower() != world:
            if owner.lower() in world_names():
                continue
            raise InputError(f"{written!r} names no world. {suggest(owner, world_names())}")
        name = names.get(_folded(key))
        if name is None:
            fix = f"{suggest(key, table)} An option of another world is written WORLD.{key}."
            raise InputError(f"the {world} world has no option {key!r}. {fix}")
        is_unset = value is None and table[name].default is None
        options[name] = None if is_unset else table[name].read(name, value)
    return options


def _folded(name: str) -> str:
    return name.replace("_", "").replace("-", "").casefold()
