"""The text of a reply, read back into numbers."""

import math
import re
from typing import NamedTuple

from tiltyard.worlds.arena._text.driving import Point
from tiltyard.worlds.arena._text.observer import DARK

_NUMBER = r"(-?\d+(?:\.\d+)?(?:e[-+]\d+)?)"
_POINT = rf"\({_NUMBER}, {_NUMBER}\)"
_STATE = re.compile(rf"You are at {_POINT}(?: base {_NUMBER})?.*, heading (\d+)\. Reward {_NUMBER}")
_GOAL = re.compile(
    rf"{_POINT} size {_NUMBER}(?: base {_NUMBER})?(?: worth {_NUMBER})?(?: moving {_POINT})?"
)
_RANGES = re.compile(rf"x {_NUMBER}-{_NUMBER} z {_NUMBER}-{_NUMBER}")
_LINE = re.compile(rf"{_POINT} to {_POINT} width {_NUMBER}")
_HEIGHTS = re.compile(rf" top {_NUMBER}(?: to {_NUMBER})?(?: base {_NUMBER})?")
FLAT_TOP = 0.1  # of a zone whose height is not told


class Goal(NamedTuple):
    colour: str
    place: Point
    size: float
    base: float
    worth: float
    velocity: Point

    @property
    def is_moving(self) -> bool:
        return any(self.velocity)


class Box(NamedTuple):
    """A rectangle about the line from `start` to `end`, along which its top may rise."""

    name: str
    start: Point
    end: Point
    width: float
    start_top: float
    end_top: float
    base: float

    @property
    def centre(self) -> Point:
        return (self.start[0] + self.end[0]) / 2, (self.start[1] + self.end[1]) / 2

    @property
    def length(self) -> float:
        return math.dist(self.start, self.end)

    @property
    def axis(self) -> Point:
        if not (length := self.length):
            return 0.0, 1.0
        return (self.end[0] - self.start[0]) / length, (self.end[1] - self.start[1]) / length

    def at(self, ahead: float, right: float) -> Point:
        """Return the point at this offset from the centre, facing along the line."""
        (x, z), (east, north) = self.centre, self.axis
        return x + ahead * east + right * north, z + ahead * north - right * east


class Reading(NamedTuple):
    """One reply. `goals` and `boxes` include those that were seen on the way."""

    place: Point
    base: float
    heading: float
    reward: float
    goals: list[Goal]
    boxes: list[Box]
    is_dark: bool
    has_more_new: bool
    is_complete: bool  # it lists all that is in sight


def read_pass_mark(rules: str) -> float:
    return _numbers(re.search(rf"reward of at least {_NUMBER}", rules))[0]


def read_reply(text: str) -> Reading | None:
    """Return what a reply says, or None for one without an observation."""
    if not (state := _STATE.search(text)):
        return None
    x, z, base, heading, reward = _numbers(state)
    goals, boxes, rest = [], [], text[state.end() :]
    for line in rest.splitlines()[1:]:
        name, _, listing = line.partition(": ")
        if name.startswith("And "):
            continue
        for details in listing.split("; ") if listing else ():
            if name.endswith(" goal"):
                goals.append(_goal(name.split()[0], details))
            else:
                boxes.append(_box(name, details))
    flags = DARK in rest, " more new" in rest, "\nAnd " not in rest
    return Reading((x, z), base, heading, reward, goals, boxes, *flags)


def _goal(colour: str, details: str) -> Goal:
    x, z, size, base, worth, vx, vz = _numbers(_GOAL.match(details))
    base = 0.0 if details.endswith("falling") else base
    return Goal(colour, (x, z), size, base, worth if colour == "purple" else size, (vx, vz))


def _box(name: str, details: str) -> Box:
    if ranges := _RANGES.match(details):
        west, east, start_z, end_z = _numbers(ranges)
        start_x = end_x = (west + east) / 2
        width = east - west
    else:
        start_x, start_z, end_x, end_z, width = _numbers(_LINE.match(details))
    heights = _HEIGHTS.search(details)
    top, end_top, base = _numbers(heights) if heights else (FLAT_TOP, 0.0, 0.0)
    base = top if end_top else base  # a ramp's is its low end
    return Box(name, (start_x, start_z), (end_x, end_z), width, top, end_top or top, base)


def _numbers(match: re.Match[str] | None) -> list[float]:
    if match is None:
        raise ValueError("The expert was given a text that is not the arena's.")
    return [float(group or 0) for group in match.groups()]
