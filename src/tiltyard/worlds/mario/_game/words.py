"""Mario and the other bodies in words, and back. The unit is a tile, and y is a height."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from tiltyard.worlds.mario._game import level as lv
from tiltyard.worlds.mario._game import state as st
from tiltyard.worlds.mario._game.state import Record

NAMES = {
    **{lv.GOOMBA: "goomba", lv.RED_KOOPA: "red koopa", lv.GREEN_KOOPA: "green koopa"},
    **{lv.SPINY: "spiny", lv.BULLET: "bullet", lv.PLANT: "plant", lv.SHELL: "shell"},
    **{lv.MUSHROOM: "mushroom", lv.FLOWER: "flower", lv.EXTRA_LIFE: "extra life"},
}
_KINDS = {name: kind for kind, name in NAMES.items()}
_FACINGS = {"left": -1, "right": 1}
_BODY = re.compile(
    rf"(winged )?({'|'.join(_KINDS)}) at (-?[\d.]*\d),(-?[\d.]*\d)"
    r"(?: going (left|right))?(?: vy (-?[\d.]*\d))?"
)


class Sighting(NamedTuple):
    """A body as the text gives it. `vy` is None unless it is in the air."""

    kind: int
    has_wings: bool
    x: float
    y: float
    facing: int
    vy: float | None


def number(value: float) -> str:
    return f"{round(float(value), 2) + 0.0:.10g}"


def height_of(y: float, rows: int) -> float:
    """Return the height in tiles of feet at pixel row `y`, which is one above their floor."""
    return rows - (float(y) + 1) / 16


def pixel_row(height: float, rows: int) -> float:
    return 16 * (rows - height) - 1


def describe_body(body: Record, rows: int) -> str:
    kind = int(body["kind"])
    name = "winged " * bool(body["has_wings"]) + NAMES.get(kind, NAMES.get(kind - lv.WINGED, ""))
    text = f"{name} at {number(body['x'] / 16)},{number(height_of(body['y'], rows))}"
    if kind in (lv.PLANT, lv.FLOWER):
        return text
    if body["facing"]:
        text += f" going {'right' if body['facing'] > 0 else 'left'}"
    is_flying = kind != lv.BULLET and (body["has_wings"] or not body["grounded"])
    return f"{text} vy {number(-body['vy'] / st.TILE)}" if is_flying else text


def read_bodies(text: str) -> Iterator[Sighting]:
    for wings, name, x, y, facing, vy in _BODY.findall(text):
        place, speed = (float(x), float(y)), float(vy) if vy else None
        yield Sighting(_KINDS[name], bool(wings), *place, _FACINGS.get(facing, 0), speed)
