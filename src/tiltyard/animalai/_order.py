"""The table beside a packed config, which says what task each of its arenas is."""

import csv
import io
import re
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from tiltyard.core._csv import read_table, safe_cell
from tiltyard.core._errors import InputError, Problem
from tiltyard.core._source import read_text
from tiltyard.core._task import Task

_HEADER = ("arena", "episode", "task", "task_id")
_AS_WRITTEN = re.compile(",".join(_HEADER) + r'\n(\d+,\d+,(".+"|[^,"\n]+),\w+\n)+')


class Place(NamedTuple):
    """One arena of a packed config. Those of a merged chain share their episode and task."""

    arena: int
    episode: int
    task: str
    task_id: str


def order_path(config: Path) -> Path:
    return config.with_suffix(".order.csv")


def write_order(tasks: Iterable[Task], arenas: Iterable[int]) -> str:
    """Return the table for tasks that take up so many arenas each."""
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow(_HEADER)
    first = 0
    for episode, (task, count) in enumerate(zip(tasks, arenas, strict=True)):
        writer.writerows([first + n, episode, safe_cell(task.name), task.id] for n in range(count))
        first += count
    return text.getvalue()


def is_order(path: Path) -> bool:
    """Tell whether a file has exactly the form that `write_order` gives."""
    return _AS_WRITTEN.fullmatch(read_text(path)) is not None


def read_order(path: Path) -> list[Place]:
    table = read_table(path)
    header = [name.casefold() for name in table.header]
    fix = "Name the .order.csv file that `tiltyard pack` wrote."
    if not set(_HEADER) <= set(header) or not table.rows:
        cause = f"an order has rows under the columns {', '.join(_HEADER)}."
        raise InputError(Problem(f"{cause} {fix}", path, table.header_line))
    places = []
    for line, cells in table.rows:
        arena, episode, task, task_id = (cells[header.index(name)] for name in _HEADER)
        if not re.fullmatch(r"\d{1,9} \d{1,9}", f"{arena} {episode}"):
            raise InputError(Problem(f"arena and episode must be numbers. {fix}", path, line))
        places.append(Place(int(arena), int(episode), task, task_id))
    places.sort()
    episodes = list(dict.fromkeys(place.episode for place in places))
    for numbers in ([place.arena for place in places], episodes):
        if numbers != list(range(len(numbers))):
            raise InputError(Problem(f"rows are missing or repeated. {fix}", path))
    return places
