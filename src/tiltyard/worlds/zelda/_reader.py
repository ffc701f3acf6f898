"""Task files: JSON, JSON Lines, YAML and the Video Game Level Corpus's text."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from tiltyard.core._errors import InputError, Problem, check_keys
from tiltyard.core._json import parse_json
from tiltyard.core._registry import STRUCTURED_SUFFIXES
from tiltyard.core._source import Source
from tiltyard.core._task import Task
from tiltyard.core._yaml import PlainData
from tiltyard.worlds._lines import filled_lines, is_named_as_lines
from tiltyard.worlds._tile_text import MAX_PROBLEMS
from tiltyard.worlds.zelda import _tiles as tile
from tiltyard.worlds.zelda._dungeon import Slot
from tiltyard.worlds.zelda._edits import add_door, add_item, key_spelling, listed, plain_keys
from tiltyard.worlds.zelda._options import MAX_KEYS, MAX_RAFTS, MAX_STEPS, PLACE
from tiltyard.worlds.zelda._task import ENDS, ZeldaTask, check_room, quest_task, with_goal
from tiltyard.worlds.zelda._text import LineOf, check_size, read_rooms, read_vglc
from tiltyard.worlds.zelda._tiles import DOORWAYS, IS_INTERIOR, Rooms

KEYS = ("world", "rooms", *ENDS, "doors", "items", "max_steps")


def read_tasks(source: Source) -> list[Task]:
    path = source.path
    if is_named_as_lines(source):
        return list(_read_lines(source))
    if path.suffix.lower() in STRUCTURED_SUFFIXES or source.text.lstrip().startswith("{"):
        plain = PlainData(source.yaml)
        quest = _Reader(path, plain.line_of).read(plain.value)
    else:
        quest = ZeldaTask(_read_text(source))
    return [quest_task(quest, path.stem, path)]


def _read_lines(source: Source) -> Iterator[Task]:
    path = source.path
    rows = list(filled_lines(source))
    if not rows:
        raise InputError(Problem("the file is empty. Write a dungeon on each line.", path))
    for number, (line, text) in enumerate(rows, 1):
        data = parse_json(text, path, line=line)
        quest = _Reader(path, lambda item: line).read(data)  # noqa: B023 (used at once)
        yield quest_task(quest, f"{path.stem}#{number}", path)


def _read_text(source: Source) -> Rooms:
    rooms = read_vglc(source)
    check_size(len(rooms.is_present), rooms.is_present.shape[1], source.path)
    _check_walls(rooms, source.path, lambda x, y, row: None)
    return rooms


class _Reader:
    def __init__(self, path: Path, line_of: LineOf) -> None:
        self._path, self._line_of = path, line_of
        self._problems: list[Problem] = []

    def read(self, data: Any) -> ZeldaTask:
        written = data if isinstance(data, dict) else {}
        check_keys(written, KEYS, self._path, self._line_of, spelling=key_spelling)
        fields = plain_keys(written)
        if fields.get("rooms") is None:
            message = "this is not a dungeon. Write a mapping with rooms, start_room and goal_room."
            raise InputError(Problem(message, self._path, self._line_of(data)))
        rooms = self._rooms(fields["rooms"])
        for key, add in ("doors", add_door), ("items", add_item):
            for edit in listed(fields.get(key)):
                with self._noting(edit, fields[key], data):
                    add(rooms, edit)
        start = goal = max_steps = None
        with self._noting(fields.get("start_room"), data):
            start = _end("start_room", fields, rooms)
        with self._noting(fields.get("goal_room"), data):
            rooms, goal = _with_one_goal(fields, rooms)
        if fields.get("max_steps") is not None:
            with self._noting(fields["max_steps"], data):
                max_steps = int(MAX_STEPS.read("max_steps", fields["max_steps"]))
        with self._noting(fields["rooms"], data):
            _check_counts(rooms)
        if self._problems:
            raise InputError(*self._problems)
        return ZeldaTask(rooms, start, goal, max_steps)

    def _rooms(self, value: Any) -> Rooms:
        if isinstance(value, str):
            file = self._path.parent / value.strip().replace("\\", "/")
            if "\0" in value or len(value) > 250 or not file.is_file():
                cause = f"`rooms` names {value!r:.80}, which is not a file beside this one."
                fix = "Name a VGLC dungeon, or list rows of slots."
                raise InputError(Problem(f"{cause} {fix}", self._path, self._line_of(value)))
            return _read_text(Source.read(file))
        rooms = read_rooms(value, self._path, self._line_of)

        def line_of_row(x: int, y: int, row: int) -> int | None:
            room = value[y][x]
            return self._line_of(room[row] if isinstance(room, list) else room)

        _check_walls(rooms, self._path, line_of_row)
        return rooms

    @contextmanager
    def _noting(self, *items: Any) -> Iterator[None]:
        """Keep a problem for later, with the line of the first of these items that has one."""
        try:
            yield
        except InputError as error:
            line = next(filter(None, map(self._line_of, items)), None)
            self._problems.append(Problem(str(error), self._path, line))
            if len(self._problems) == MAX_PROBLEMS:
                raise InputError(*self._problems) from None


def _end(name: str, fields: dict[str, Any], rooms: Rooms) -> Slot | None:
    if name not in fields:
        raise InputError(f"the dungeon has no {name}. Add it as x and y, such as `{name}: [0, 0]`.")
    if fields[name] is None:
        return None
    x, y = PLACE.read(name, fields[name])
    check_room(name, (x, y), rooms)
    return x, y


def _with_one_goal(fields: dict[str, Any], rooms: Rooms) -> tuple[Rooms, Slot | None]:
    """Make the goal room and the goal tile agree. Either one gives the other."""
    marked = [(x, y) for y, x, _, _ in np.argwhere(rooms.tiles == tile.GOAL).tolist()]
    if len(marked) > 1:
        raise InputError(f"there are {len(marked):,} goal tiles, 'T'. Keep one.")
    if marked and fields.get("goal_room") is None:
        return rooms, marked[0]
    goal = _end("goal_room", fields, rooms)
    if marked and goal != marked[0]:
        cause = "the goal tile, 'T', is in room {},{} and not in goal_room.".format(*marked[0])
        raise InputError(f"{cause} Change goal_room, or move or delete the tile.")
    return rooms if marked or goal is None else with_goal(rooms, goal), goal


def _check_counts(rooms: Rooms) -> None:
    for kind, name, limit in (tile.KEY, "keys", MAX_KEYS), (tile.RAFT, "rafts", MAX_RAFTS):
        if (count := np.count_nonzero(rooms.tiles == kind)) > limit:
            raise InputError(f"{count:,} {name} are over the limit of {limit:,}. Use fewer.")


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
