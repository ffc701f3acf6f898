"""Voxel tasks from files: one mapping, a list of them, or JSON Lines."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import islice, product
from math import prod
from pathlib import Path
from typing import Any

from tiltyard.core._errors import InputError, Problem
from tiltyard.core._fields import FieldReader, LineOf, Place, check_fields, match_name
from tiltyard.core._json import parse_json, parse_json_lines
from tiltyard.core._options import Switch
from tiltyard.core._registry import STRUCTURED_SUFFIXES
from tiltyard.core._source import Source
from tiltyard.core._task import Task
from tiltyard.core._yaml import PlainData
from tiltyard.worlds._lines import is_named_as_lines
from tiltyard.worlds.voxel._grid import SHAPE, Grid, to_grid
from tiltyard.worlds.voxel._options import MAX_STEPS
from tiltyard.worlds.voxel._rows import MAX_PROBLEMS, TaskRow, parse_row
from tiltyard.worlds.voxel._task import VoxelTask, dialog_of

_BLOCK_KEYS = ("start", "blocks", "target")
_RANGE = re.compile(r"\s*([-+]?\d{1,3})\s*\.\.\s*([-+]?\d{1,3})\s*")


def read_tasks(source: Source) -> list[Task]:
    """Read a file's tasks. Each skill that any of them has becomes a label of all: yes or no."""
    path, found = source.path, []
    records, line_of = _records(source)
    reader = FieldReader(path, max_problems=MAX_PROBLEMS)
    for number, (line, record) in enumerate(records, 1):
        with reader.at(Place(path, line)):
            if isinstance(record, InputError):
                raise record
            row = parse_row(_expanded(record), number, needs_target=True, line_of=line_of)
            found.append((row, _voxel_task(row)))
    reader.finish()
    if not found:
        raise InputError(Problem("there is no task here. Write one with a `target`.", path, 1))
    skills = sorted({skill for row, _ in found for skill in row.skills})
    tasks = []
    for row, content in found:
        name = path.stem if len(found) == 1 else f"{path.stem}#{row.id}"
        labels = {skill: "yes" if skill in row.skills else "no" for skill in skills}
        tasks.append(content.as_task(name, path, labels))
    return tasks


def read_start(path: Path) -> Grid:
    """Read a list of blocks, or else a mapping's `start`, `blocks` or `target`, in that order."""
    source = Source.read(path)
    try:
        value = parse_json(source.text, path)
    except InputError:
        value = PlainData(source.yaml).value
    name = "start"
    if isinstance(value, dict):
        fields = check_fields(value, _BLOCK_KEYS, path, unknown="allow")
        name = next((key for key in _BLOCK_KEYS if key in fields), "")
        if not name:
            fix = "Write a list of [x, y, z, colour], alone or as `start`."
            raise InputError(Problem(f"there are no blocks here. {fix}", path))
        value = fields[name]
    try:
        return to_grid(_listed(value), name)
    except InputError as error:
        raise InputError(*(replace(problem, path=path) for problem in error.problems)) from None


def _records(source: Source) -> tuple[Iterable[tuple[int | None, Any]], LineOf]:
    """Return each task's line with its plain data or its error, and the lines of their keys."""
    first = source.text.lstrip().partition("\n")[0].strip()
    if is_named_as_lines(source):  # so that a broken first line hides no other
        is_json_lines = first != "{" and not first.startswith("[")
    else:
        is_json_lines = first.startswith("{") and first.endswith("}")
    if is_json_lines and source.path.suffix.lower() not in STRUCTURED_SUFFIXES:
        return parse_json_lines(source.text, source.path), lambda key: None
    data = PlainData(source.yaml)
    records = data.value if isinstance(data.value, list) else [data.value]
    return [(data.line_of(record), record) for record in records], data.line_of


def _voxel_task(row: TaskRow) -> VoxelTask:
    assert row.target is not None
    invariant, max_steps = row.extras.get("invariant"), row.extras.get("max_steps")
    return VoxelTask(
        start=row.start,
        target=row.target,
        dialog=dialog_of(row),
        is_invariant=invariant is None or Switch(True).read("invariant", invariant),
        max_steps=None if max_steps is None else MAX_STEPS.read("max_steps", max_steps),
    )


def _expanded(record: Any) -> Any:
    if not isinstance(record, dict):
        return record
    return {
        key: _listed(value) if match_name(key, _BLOCK_KEYS) else value
        for key, value in record.items()
    }


def _listed(blocks: Any) -> Any:
    """Join named parts, and write out ranges such as `[0, -1..2, 0, red]`."""
    if isinstance(blocks, dict) and all(isinstance(part, list) for part in blocks.values()):
        blocks = [entry for part in blocks.values() for entry in part]
    if not isinstance(blocks, list):
        return blocks
    each = (block for entry in blocks for block in _blocks_of(entry))
    return list(islice(each, prod(SHAPE) + 1))  # one more than fits, which is sure to be refused


def _blocks_of(entry: Any) -> Iterator[Any]:
    if isinstance(entry, list) and any(isinstance(part, str) for part in entry[:3]):
        for cell in product(*map(_span, entry[:3])):
            yield [*cell, *entry[3:]]
    else:
        yield entry


def _span(coordinate: Any) -> Any:
    if isinstance(coordinate, str) and (ends := _RANGE.fullmatch(coordinate)):
        low, high = sorted(map(int, ends.groups()))
        return range(low, high + 1)
    return [coordinate]
