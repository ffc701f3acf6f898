"""The environment's options, under the names that the `animalai` package gave them."""

import math
from numbers import Real
from typing import Any, NamedTuple

from tiltyard.core._errors import InputError, suggest
from tiltyard.core._world import Options


class _Option(NamedTuple):
    default: bool | int | float
    lowest: float = 0
    highest: float = 1


_OPTIONS = {
    "decisionPeriod": _Option(3, 1, 100),
    "hardTimeLimit": _Option(False),
    "useRayCasts": _Option(False),
    "raysPerSide": _Option(2, 0, 180),
    "rayMaxDegrees": _Option(60.0, 0, 180),
    "useCamera": _Option(False),
    "resolution": _Option(84, 4, 512),
    "grayscale": _Option(False),
}
_TRUTH = {"true": True, "yes": True, "on": True, "1": True}
_TRUTH |= {"false": False, "no": False, "off": False, "0": False}


def read_options(given: Options) -> Options:
    names = {name.casefold(): name for name in _OPTIONS}
    options = {name: option.default for name, option in _OPTIONS.items()}
    for key, value in given.items():
        name = names.get(key.replace("_", "").casefold())
        if name is None:
            raise InputError(f"the arena has no option {key!r}. {suggest(key, _OPTIONS)}")
        options[name] = _read_value(name, value)
    return options


def _read_value(name: str, value: Any) -> bool | int | float:
    default, lowest, highest = _OPTIONS[name]
    if isinstance(default, bool):
        truth = _TRUTH.get(str(value).strip().lower())
        if truth is None:
            raise InputError(f"{name} is {value!r}. Give true or false.")
        return truth
    try:
        number = float(value) if isinstance(value, str | Real) else math.nan
    except ValueError:
        number = math.nan
    is_whole = isinstance(default, int)
    if not lowest <= number <= highest or (is_whole and not number.is_integer()):
        what = "a whole number" if is_whole else "a number"
        raise InputError(f"{name} is {value!r}. Give {what} from {lowest} to {highest}.")
    return int(number) if is_whole else number
