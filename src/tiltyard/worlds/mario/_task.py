"""Levels as tasks, and as text for the Mario AI Framework."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from tiltyard.core._errors import Problem
from tiltyard.core._identity import hash_text
from tiltyard.core._task import Task
from tiltyard.worlds.mario._rules import Course, lay_out
from tiltyard.worlds.mario._text import CLASSES, FRAMEWORK, write_level
from tiltyard.worlds.mario._tiles import EMPTY, Level, Tiles

WORLD = "mario"
FRAMEWORK_ROWS = 16


@dataclass(frozen=True, slots=True, eq=False)
class Stage:
    """The content of a Mario task."""

    level: Level
    text: str  # a file that stands alone
    warnings: tuple[Problem, ...]


def make_task(
    level: Level,
    alphabet: str,
    name: str,
    path: Path | None = None,
    warnings: Sequence[Problem] = (),
) -> Task:
    stage = Stage(level, write_level(level, alphabet), tuple(warnings))
    return Task(world=WORLD, id=hash_text(stage.text), content=stage, name=name, path=path)


def level_task(tiles: Tiles, name: str) -> Task:
    """Return the task of a level in the 13 classes, unextended."""
    return make_task(Level(np.array(tiles, np.uint8)), CLASSES, name)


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
