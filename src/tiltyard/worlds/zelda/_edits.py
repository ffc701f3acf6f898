"""The `doors` and `items` of a task, which spare its author from drawing every room."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from tiltyard.core._errors import InputError, check_keys
from tiltyard.core._options import Choice
from tiltyard.worlds.zelda import _tiles as tile
from tiltyard.worlds.zelda._dungeon import Slot, cut_doors
from tiltyard.worlds.zelda._options import PLACE
from tiltyard.worlds.zelda._task import check_room
from tiltyard.worlds.zelda._tiles import IS_INTERIOR, SIDES, STEPS, Rooms

_DOORS = {
    "plain": tile.PLAIN_DOOR,
    "locked": tile.LOCKED_DOOR,
    "bombable": tile.BOMBABLE_DOOR,
    "soft-locked": tile.SOFT_LOCKED_DOOR,
    "puzzle": tile.PUZZLE_DOOR,
}
_ITEMS = {
    "key": tile.KEY,
    "raft": tile.RAFT,
    "goal": tile.GOAL,
    "enemy": tile.ENEMY,
    "floor": tile.FLOOR,
    "wall": tile.WALL,
    "water": tile.WATER,
}


def key_spelling(key: str) -> str:
    """Read `Start Room` and `start-room` as `start_room`."""
    return "_".join(key.lower().replace("-", " ").split())


def plain_keys(data: Mapping[Any, Any]) -> dict[str, Any]:
    return {key_spelling(str(key)): data[key] for key in data}


def listed(edits: Any) -> list[Any]:
    """Return a list's edits, or a mapping's: its keys give a template's choices their names."""
    # One edit on its own has a value that is not a mapping, whatever its keys are.
    if isinstance(edits, dict) and all(isinstance(e, dict | None) for e in edits.values()):
        edits = list(edits.values())
    return [edit for edit in (edits if isinstance(edits, list) else [edits]) if edit is not None]


def add_door(rooms: Rooms, written: Any) -> None:
    """Cut a door, and the one that faces it."""
    example = "{room: [0, 0], side: right, kind: locked}"
    fields = _fields(written, ("room", "side", "kind"), {"kind": "plain"}, example)
    x, y = _room(fields, rooms)
    side = SIDES.index(Choice(None, SIDES).read("side", fields["side"]))
    kind = np.array(_kind(fields, _DOORS))
    right, down = STEPS[side]
    if not np.pad(rooms.is_present, 1)[y + down + 1, x + right + 1]:
        cause = f"room {x},{y} has no neighbour through its {SIDES[side]} side."
        raise InputError(f"{cause} Add a room there, or choose another side.")
    cut_doors(rooms.tiles[y, x], SIDES[side], kind)
    cut_doors(rooms.tiles[y + down, x + right], SIDES[side ^ 1], kind)


def add_item(rooms: Rooms, written: Any) -> None:
    fields = _fields(written, ("room", "kind", "at"), {}, "{room: [0, 0], kind: key, at: [3, 2]}")
    x, y = _room(fields, rooms)
    room, kind = rooms.tiles[y, x], _kind(fields, _ITEMS)
    x, y = PLACE.read("at", fields["at"])
    if not IS_INTERIOR[y : y + 1, x : x + 1].any():
        raise InputError(f"at is {x},{y}, not inside the room. Use x 2 to 13 and y 2 to 8.")
    if tile.KEY <= room[y, x] <= tile.GOAL and kind != tile.FLOOR:
        raise InputError(f"another item already lies at {x},{y}. Move one of them.")
    room[y, x] = kind


def _fields(
    written: Any, keys: tuple[str, ...], defaults: dict[str, Any], example: str
) -> dict[str, Any]:
    written = written if isinstance(written, dict) else {}
    check_keys(written, keys, spelling=key_spelling, allows_others=False)
    fields = defaults | plain_keys(written)
    for key in keys:
        if fields.get(key) is None:
            raise InputError(f"this has no `{key}`. Write it like {example}.")
    return fields


def _room(fields: dict[str, Any], rooms: Rooms) -> Slot:
    x, y = PLACE.read("room", fields["room"])
    check_room("room", (x, y), rooms)
    return x, y


def _kind(fields: dict[str, Any], kinds: dict[str, int]) -> int:
    return kinds[Choice(None, tuple(kinds)).read("kind", str(fields["kind"]).replace("_", "-"))]
