"""Task files: JSON, JSON Lines, YAML and the Video Game Level Corpus's text.

A task's `doors` and `items` are edits, which spare its author from drawing every room.
"""

from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np

from tiltyard.core._errors import InputError, Problem
from tiltyard.core._fields import FieldReader, Fields, LineOf, check_fields
from tiltyard.core._json import filled_lines, parse_json
from tiltyard.core._options import Choice
from tiltyard.core._registry import STRUCTURED_SUFFIXES
from tiltyard.core._source import Source
from tiltyard.core._task import Task
from tiltyard.core._yaml import PlainData
from tiltyard.worlds._lines import is_named_as_lines
from tiltyard.worlds._tile_text import MAX_PROBLEMS
from tiltyard.worlds.zelda import _tiles as tile
from tiltyard.worlds.zelda._options import COORDINATES, MAX_KEYS, MAX_RAFTS, MAX_STEPS
from tiltyard.worlds.zelda._task import ENDS, ZeldaTask, check_room, make_task, with_goal
from tiltyard.worlds.zelda._text import check_size, read_rooms, read_vglc
from tiltyard.worlds.zelda._tiles import DOORWAYS, IS_INTERIOR, SIDES, STEPS, Rooms, Slot, cut_doors

KEYS = ("world", "rooms", *ENDS, "doors", "items", "max_steps")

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


def read_tasks(source: Source) -> list[Task]:
    path = source.path
    if is_named_as_lines(source):
        return list(_read_lines(source))
    if path.suffix.lower() in STRUCTURED_SUFFIXES or source.text.lstrip().startswith("{"):
        plain = PlainData(source.yaml)
        content = _read_mapping(plain.value, source, plain.line_of)
    else:
        content = ZeldaTask(_read_text(source))
    return [make_task(content, path.stem, path)]


def _read_lines(source: Source) -> Iterator[Task]:
    path = source.path
    rows = list(filled_lines(source.text))
    if not rows:
        raise InputError(Problem("the file is empty. Write a dungeon on each line.", path))
    for number, (line, text) in enumerate(rows, 1):
        data = parse_json(text, path, line=line)
        content = _read_mapping(data, source, lambda item: line)  # noqa: B023 (used at once)
        yield make_task(content, f"{path.stem}#{number}", path)


def _read_text(source: Source) -> Rooms:
    rooms = read_vglc(source)
    check_size(len(rooms.is_present), rooms.is_present.shape[1], source.path)
    _check_walls(rooms, source.path, lambda x, y, row: None)
    return rooms


def _read_mapping(data: Any, source: Source, line_of: LineOf) -> ZeldaTask:
    path = source.path
    reader = FieldReader(path, line_of, is_stored=source.is_stored, max_problems=MAX_PROBLEMS)
    fields = reader.fields(data if isinstance(data, dict) else {}, KEYS, unknown="allow")
    reader.finish()
    if "rooms" not in fields:
        message = "this is not a dungeon. Write a mapping with rooms, start_room and goal_room."
        raise InputError(Problem(message, path, line_of(data)))
    rooms = _rooms(fields["rooms"], path, line_of)
    for key, add in ("doors", _add_door), ("items", _add_item):
        for edit in _listed(fields.get(key)):
            with reader.at(edit, fields.place(key)):
                add(rooms, edit)
    start = goal = None
    with reader.at(fields.place("start_room")):
        start = _end("start_room", fields, rooms)
    with reader.at(fields.place("goal_room")):
        rooms, goal = _with_one_goal(fields, rooms)
    max_steps = fields.read("max_steps", MAX_STEPS)
    for kind, name, limit in (tile.KEY, "keys", MAX_KEYS), (tile.RAFT, "rafts", MAX_RAFTS):
        if (count := np.count_nonzero(rooms.tiles == kind)) > limit:
            fields.fail("rooms", f"{count:,} {name} are over the limit of {limit:,}. Use fewer.")
    reader.finish()
    return ZeldaTask(rooms, start, goal, max_steps)


def _rooms(value: Any, path: Path, line_of: LineOf) -> Rooms:
    if isinstance(value, str):
        file = path.parent / value.strip().replace("\\", "/")
        if "\0" in value or len(value) > 250 or not file.is_file():
            cause = f"`rooms` names {value!r:.80}, which is not a file beside this one."
            fix = "Name a VGLC dungeon, or list rows of slots."
            raise InputError(Problem(f"{cause} {fix}", path, line_of(value)))
        return _read_text(Source.read(file))

    def line_of_row(x: int, y: int, row: int) -> int | None:
        room = value[y][x]
        return line_of(room[row] if isinstance(room, list) else room)

    rooms = read_rooms(value, path, line_of)
    _check_walls(rooms, path, line_of_row)
    return rooms


def _end(name: str, fields: Fields, rooms: Rooms) -> Slot | None:
    if name not in fields.written:
        raise InputError(f"the dungeon has no {name}. Add it as x and y, such as `{name}: [0, 0]`.")
    return _room(name, fields, rooms) if name in fields else None


def _with_one_goal(fields: Fields, rooms: Rooms) -> tuple[Rooms, Slot | None]:
    """Make the goal room and the goal tile agree. Either one gives the other."""
    marked = [(x, y) for y, x, _, _ in np.argwhere(rooms.tiles == tile.GOAL).tolist()]
    if len(marked) > 1:
        raise InputError(f"there are {len(marked):,} goal tiles, 'T'. Keep one.")
    if marked and "goal_room" not in fields:
        return rooms, marked[0]
    goal = _end("goal_room", fields, rooms)
    if marked and goal != marked[0]:
        cause = "the goal tile, 'T', is in room {},{} and not in goal_room.".format(*marked[0])
        raise InputError(f"{cause} Change goal_room, or move or delete the tile.")
    return rooms if marked or goal is None else with_goal(rooms, goal), goal


def _check_walls(rooms: Rooms, path: Path, line_of: Callable[[int, int, int], int | None]) -> None:
    is_door = rooms.tiles >= tile.PLAIN_DOOR
    is_wrong = np.where(IS_INTERIOR, is_door, rooms.tiles != tile.WALL)
    for doorway in DOORWAYS.values():
        is_wrong[doorway] &= ~is_door[doorway]
    if is_wrong.any():
        y, x, row, column = np.argwhere(is_wrong)[0].tolist()
        cause = f"tile {column},{row} of room [{x}, {y}] is out of place."
        fix = "Give it a wall two tiles thick, with doors only in the middle of the inner ring."
        raise InputError(Problem(f"{cause} {fix}", path, line_of(x, y, row)))


def _listed(edits: Any) -> list[Any]:
    """Return a list's edits, or a mapping's: its keys give a template's choices their names."""
    # One edit on its own has a value that is not a mapping, whatever its keys are.
    if isinstance(edits, dict) and all(isinstance(e, dict | None) for e in edits.values()):
        edits = list(edits.values())
    return [edit for edit in (edits if isinstance(edits, list) else [edits]) if edit is not None]


def _add_door(rooms: Rooms, written: Any) -> None:
    """Cut a door, and the one that faces it."""
    example = "{room: [0, 0], side: right, kind: locked}"
    fields = _edit_fields(written, ("room", "side", "kind"), example, kind="plain")
    x, y = _room("room", fields, rooms)
    side = SIDES.index(Choice(None, SIDES).read("side", fields["side"]))
    kind = np.array(_kind(fields, _DOORS))
    right, down = STEPS[side]
    if not np.pad(rooms.is_present, 1)[y + down + 1, x + right + 1]:
        cause = f"room {x},{y} has no neighbour through its {SIDES[side]} side."
        raise InputError(f"{cause} Add a room there, or choose another side.")
    cut_doors(rooms.tiles[y, x], SIDES[side], kind)
    cut_doors(rooms.tiles[y + down, x + right], SIDES[side ^ 1], kind)


def _add_item(rooms: Rooms, written: Any) -> None:
    fields = _edit_fields(written, ("room", "kind", "at"), "{room: [0, 0], kind: key, at: [3, 2]}")
    x, y = _room("room", fields, rooms)
    room, kind = rooms.tiles[y, x], _kind(fields, _ITEMS)
    x, y = COORDINATES.read("at", fields["at"])
    if not IS_INTERIOR[y : y + 1, x : x + 1].any():
        raise InputError(f"at is {x},{y}, not inside the room. Use x 2 to 13 and y 2 to 8.")
    if tile.KEY <= room[y, x] <= tile.GOAL and kind != tile.FLOOR:
        raise InputError(f"another item already lies at {x},{y}. Move one of them.")
    room[y, x] = kind


def _edit_fields(
    written: Any, keys: tuple[str, ...], example: str, **defaults: Any
) -> dict[str, Any]:
    fields = defaults | check_fields(written if isinstance(written, dict) else {}, keys)
    for key in keys:
        if key not in fields:
            raise InputError(f"this has no `{key}`. Write it like {example}.")
    return fields


def _room(name: str, fields: dict[str, Any], rooms: Rooms) -> Slot:
    x, y = COORDINATES.read(name, fields[name])
    check_room(name, (x, y), rooms)
    return x, y


def _kind(fields: dict[str, Any], kinds: dict[str, int]) -> int:
    return kinds[Choice(None, tuple(kinds)).read("kind", str(fields["kind"]).replace("_", "-"))]
