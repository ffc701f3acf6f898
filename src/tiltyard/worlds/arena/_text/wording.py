"""Things in words. The expert reads these phrases back."""

import math
import re
from typing import NamedTuple

from tiltyard.worlds.arena._config import Item
from tiltyard.worlds.arena._rules import constants as const
from tiltyard.worlds.arena._rules.constants import SIDE, Tag
from tiltyard.worlds.arena._rules.records import Record, Table
from tiltyard.worlds.arena._things import change_of

LEAST_SPEED = 0.15  # that is told as motion
FLAT = 0.15  # a zone no higher than this has no height told
PLANK_SLOPES = (0.02, 0.87)  # the sines between which a leaning wall is told as a ramp
LONGEST_SYMBOL = 30

_NAMES = {
    Tag.IMMOVABLE: "wall",
    Tag.MOVABLE: "block",
    Tag.HOLLOW_BOX: "hollow block",
    Tag.GOOD_GOAL: "green goal",
    Tag.GOOD_GOAL_MULTI: "yellow goal",
    Tag.BAD_GOAL: "red goal",
    Tag.BAD_GOAL_MULTI: "orange goal",
    Tag.DECOY_GOAL: "grey goal",
    Tag.DECOY_GOAL_BOUNCE: "grey goal",
    Tag.DEATH_ZONE: "lava",
    Tag.HOT_ZONE: "hot zone",
    Tag.DATA_ZONE: "blue zone",
    Tag.GOAL_SPAWNER: "spawner",
    Tag.PILLAR_BUTTON: "button",
    Tag.SIGN: "sign",
}
_TOKEN = re.compile(r"[A-Za-z]{1,7}| (?=\d)|[^ ]")


class Sighting(NamedTuple):
    name: str
    details: str


def count_tokens(text: str) -> int:
    """Estimate from above what a tokenizer spends that has a token for each digit."""
    return len(_TOKEN.findall(text))


def number(value: float) -> str:
    return f"{round(float(value), 1) + 0.0:g}"  # adding zero drops the sign of -0


def point(x: float, z: float) -> str:
    return f"({number(x)}, {number(z)})"


def ball_sighting(thing: Record, ball: Record, origin: tuple[Item, int], tick: int) -> Sighting:
    name, radius = _NAMES[thing["tag"]], ball["radius"]
    details = f"{point(ball['x'], ball['z'])} size {number(2 * radius)}{_base(ball['y'] - radius)}"
    if thing["change"] == const.CHANGES_VALUE:
        name = "purple goal"
        details += f" worth {number(change_of(*origin).value_at(tick - ball['birth_tick']))}"
    if math.hypot(ball["vx"], ball["vz"]) >= LEAST_SPEED:
        details += f" moving {point(ball['vx'], ball['vz'])}"
    return Sighting(name, details + " falling" * bool(ball["vy"] < -1))


def solid_sighting(thing: Record, parts: Table, origin: tuple[Item, int]) -> Sighting:
    """Describe anything but a ball, given its own `parts`."""
    name, first = _NAMES[thing["tag"]], parts[0]
    width, height, length = thing["size"]
    if thing["shape"] == const.ARCH:
        crown = parts[len(parts) // 2]
        details = f"{_centre_line(crown, 0, length / 2, width)} top {number(crown['max_y'])}"
        return Sighting("glass tunnel" if thing["is_transparent"] else "tunnel", details)
    if thing["shape"] == const.OPEN_BOX:
        heights = f" top {number(first['min_y'] + height)}{_base(first['min_y'])}"
        return Sighting(name, _footprint(first, width / 2, length / 2) + heights)
    if thing["role"] == const.SOLID and (slope := _slope(first)):
        return Sighting("glass ramp" if thing["is_transparent"] else "ramp", slope)
    details = "; ".join(map(_box, parts))
    if thing["tag"] == Tag.SIGN:
        symbol = origin[0].entry("symbolNames", origin[1], "default").lower()
        is_plain = re.fullmatch(rf"[a-z-]+|[01/]{{1,{LONGEST_SYMBOL}}}", symbol)
        is_blank = thing["cell_rows"] * thing["cell_columns"] == 1 or symbol == "default"
        details += "" if is_blank else f" showing {symbol if is_plain else 'a pattern'}"
    is_glass = thing["is_transparent"] and thing["role"] == const.SOLID
    return Sighting("glass" if is_glass else name, details)


def _box(part: Record) -> str:
    half_x = part["half_x"] * abs(part["roll_cos"]) + part["half_y"] * abs(part["roll_sin"])
    is_flat = part["min_y"] < -FLAT and part["max_y"] < FLAT
    top = "" if is_flat else f" top {number(part['max_y'])}"
    return _footprint(part, half_x, part["half_z"]) + top + _base(part["min_y"])


def _slope(part: Record) -> str | None:
    """Describe a ramp or a leaning wall, from its low end to its high end."""
    cos, sin, low, high = abs(part["roll_cos"]), abs(part["roll_sin"]), part["min_y"], part["max_y"]
    if part["is_wedge"] and not sin:
        line = _centre_line(part, 0, -part["half_z"], 2 * part["half_x"])
        return f"{line} top {number(low)} to {number(high)}"
    rises_along_x = math.copysign(1, part["roll_cos"] * part["roll_sin"])
    half = part["half_x"]
    if part["half_y"] > half:
        half, cos, sin, rises_along_x = part["half_y"], sin, cos, -rises_along_x
    if not PLANK_SLOPES[0] < sin < PLANK_SLOPES[1]:
        return None
    line = _centre_line(part, rises_along_x * half * cos, 0, 2 * part["half_z"])
    return f"{line} top {number(high - 2 * half * sin)} to {number(high)}"


def _footprint(part: Record, half_x: float, half_z: float) -> str:
    cos, sin = abs(part["cos"]), abs(part["sin"])
    if min(cos, sin) * max(half_x, half_z) > 0.05:
        if half_x > half_z:
            return _centre_line(part, half_x, 0, 2 * half_z)
        return _centre_line(part, 0, half_z, 2 * half_x)
    halves = {"x": half_x * cos + half_z * sin, "z": half_x * sin + half_z * cos}
    return " ".join(
        f"{axis} {number(max(part[axis] - half, 0))}-{number(min(part[axis] + half, SIDE))}"
        for axis, half in halves.items()
    )


def _centre_line(part: Record, right: float, ahead: float, width: float) -> str:
    """Describe a rectangle by the line through a part's centre to this offset in its frame."""
    x, z = right * part["cos"] + ahead * part["sin"], ahead * part["cos"] - right * part["sin"]
    start, end = point(part["x"] - x, part["z"] - z), point(part["x"] + x, part["z"] + z)
    return f"{start} to {end} width {number(width)}"


def _base(height: float) -> str:
    return f" base {number(height)}" if height >= 0.05 else ""
