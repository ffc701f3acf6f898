"""Checking the counts and times that a command, a call or a study is given."""

import math
from contextlib import suppress
from numbers import Real
from typing import Any

from tiltyard.core._errors import InputError


def whole(name: str, value: Any, lowest: int, highest: float = math.inf) -> int:
    """Return a whole number, which may be given as `3`, `3.0` or `"3"`."""
    if isinstance(value, str | Real):
        with suppress(ValueError, OverflowError):
            exact: Any = value
            if isinstance(value, str):
                exact = int(value) if value.strip().isdecimal() else float(value)
            if exact == int(exact) and lowest <= exact <= highest:
                return int(exact)
    span = f", {lowest} or more" if highest == math.inf else f" from {lowest} to {highest}"
    raise InputError(f"{name} is {value!r}. Give a whole number{span}.")


def seconds(name: str, value: Any) -> float:
    if not isinstance(value, Real) or not float(value) > 0:
        raise InputError(f"{name} is {value!r}. Give a number of seconds above 0.")
    return float(value)
