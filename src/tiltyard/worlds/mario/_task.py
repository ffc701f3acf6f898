"""Levels as tasks, and as text for the Mario AI Framework."""

from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from tiltyard.core._errors import InputError, Problem
from tiltyard.core._identity import hash_text
from tiltyard.core._registry import STRUCTURED_SUFFIXES
from tiltyard.core._source import Source
from tiltyard.core._task import Task
from tiltyard.worlds._lines import filled_lines, is_named_as_lines
from tiltyard.worlds.mario._mapping import read_mapping
from tiltyard.worlds.mario._rules import Course, lay_out
from tiltyard.worlds.mario._text import (
    CLASSES,
    FRAMEWORK,
    Reading,
    approximated,
    join_rows,
    read_level,
    write_level,
)
from tiltyard.worlds.mario._tiles import EMPTY, Level, Tiles

WORLD = "mario"
FRAMEWORK_ROWS = 16


@dataclass(frozen=True, slots=True, eq=False)
class MarioTask:
    """The content of a Mario task."""

    level: Level
    text: str  # a file that stands alone
    warnings: tuple[Problem, ...]


def read_tasks(source: Source) -> list[Task]:
    path = source.path
    if not is_named_as_lines(source):
        return [read_task(source)]
    tasks: list[Task] = []
    for line, text in filled_lines(source):
        try:
            reading = read_mapping(Source(text, path))._replace(warnings=[])
            tasks.append(_task(reading, f"{path.stem}#{len(tasks) + 1}", path))
        except InputError as error:
            raise InputError(*(replace(p, line=line) for p in error.problems)) from None
    return tasks or [read_task(source)]  # which says that the file is empty


def read_task(source: Source) -> Task:
    is_mapping = source.path.suffix.lower() in STRUCTURED_SUFFIXES
    reading = read_mapping(source) if is_mapping else read_level(source)
    return _task(reading, source.path.stem, source.path)


def level_task(tiles: Tiles, name: str) -> Task:
    """Return the task of a level in the 13 classes, unextended."""
    return _task(Reading(Level(np.array(tiles, np.uint8)), CLASSES, []), name, None)


def course_of(task: Task) -> Course:
    return lay_out(task.content.level)


def framework_text(task: Task) -> str:
    """Return the level as it is solved, with its start and flag, under sky up to 16 rows."""
    level, course = task.content.level, course_of(task)
    rows = len(course.tiles)
    sky = max(FRAMEWORK_ROWS - rows, 0)
    tiles = np.pad(course.tiles, ((sky, 0), (0, 0)), constant_values=EMPTY)
    x, y, _ = course.start
    flag_y = level.flag[1] if level.flag else rows - 2
    drawn = Level(tiles, is_drawn=True, start=(x, y + sky), flag=(course.goal_x, flag_y + sky))
    return write_level(drawn, FRAMEWORK)


def _task(reading: Reading, name: str, path: Path | None) -> Task:
    level, alphabet, warnings = reading
    text = join_rows(level.lines, alphabet) if level.lines else write_level(level, alphabet)
    stage = MarioTask(level, text, tuple(warnings))
    return Task(world=WORLD, id=_level_id(level), content=stage, name=name, path=path)


def _level_id(level: Level) -> str:
    """Hash the level as it is played, spelt in the 13 classes unless it has a start or a flag."""
    course = lay_out(level)
    tiles = course.tiles[:, course.margin : course.margin + level.tiles.shape[1]]
    alphabet = FRAMEWORK if level.start or level.flag else CLASSES
    text = write_level(replace(level, tiles=tiles.copy(), is_drawn=True), alphabet)
    is_faithful = False  # an alphabet may not be able to spell a pipe of an odd shape
    with suppress(InputError):
        copy = read_level(Source(text, Path()), alphabet).level
        is_faithful = np.array_equal(lay_out(copy).tiles, course.tiles)
    lost = "" if is_faithful else course.tiles.tobytes().hex()
    return hash_text(text + lost + "".join(map(str, approximated(level))))
