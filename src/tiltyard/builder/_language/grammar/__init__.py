"""A compositional grammar of instructions. It accounts for every word, or abstains.

Each rule pairs a pattern with a function that gives its meaning in the present world, so readings
that make no sense there drop out while parsing. The readings that remain are all kept: if they
end in different worlds, the instruction is ambiguous.
"""

from typing import TypeVar

Value = TypeVar("Value")


class NoParseError(Exception):
    """The words are outside the grammar, or this reading of them makes no sense."""


class MismatchError(Exception):
    """The words are understood, but do not fit the world. The argument is the question to ask."""


class NoReferentError(MismatchError):
    """The words name a colour or a cell that is not there, so no guess would be right."""


def require(condition: object) -> None:
    if not condition:
        raise NoParseError


def given(value: Value | None) -> Value:
    """Require a value, and return it."""
    if not value:
        raise NoParseError
    return value
