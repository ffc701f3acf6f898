"""Voxel tasks from files: one mapping, a list of them, or JSON Lines."""

import re
from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import islice, product
from math import prod
from pathlib import Path
from typing import Any

from tiltyard.core._errors import InputError, Problem, check_keys
from tiltyard.core._json import parse_json
from tiltyard.core._options import Switch
from tiltyard.core._registry import STRUCTURED_SUFFIXES
from tiltyard.core._source import Source
from tiltyard.core._task import Task
from tiltyard.core._yaml import PlainData
from tiltyard.worlds._lines import filled_lines, is_named_as_lines
from tiltyard.worlds.voxel._grid import SHAPE, Grid, to_grid
from tiltyard.worlds.voxel._options import MAX_STEPS
from tiltyard.worlds.voxel._rows import Row, parse_row
from tiltyard.worlds.voxel._task import VoxelTask, dialog_of

_MAX_PROBLEMS = 20
_BLOCK_KEYS = ("start", "blocks", "target")
_RANGE = re.compile(r"\s*([-+]?\d{1,3})\s*\.\.\s*([-+]?\d{1,3})\s*")


def read_tasks(source: Source) -> list[Task]:
    """Read a file's tasks. Each skill that any of them has becomes a label of all: yes or no."""
    path, found, problems = source.path, [], list[Problem]()
    for number, (line, record, line_of) in enumerate(_records(source), 1):
        try:
            if isinstance(record, InputError):
                raise record
            row = parse_row(
                _expanded(record), default_id=number, needs_target=True, line_of=line_of
            )
            found.append((row, _commission(row)))
        except InputError as error:
            problems += (replace(p, path=path, line=p.line or line) for p in error.problems)
            if len(problems) >= _MAX_PROBLEMS:
                break
    if problems:
        raise InputError(*problems)
    if not found:
        raise InputError(Problem("there is no task here. Write one with a `target`.", path, 1))
    skills = sorted({skill for row, _ in found for skill in row.skills})
    return [
        commission.as_task(
            path.stem if len(found) == 1 else f"{path.stem}#{row.id}",
            path,
            {skill: "yes" if skill in row.skills else "no" for skill in skills},
        )
        for row, commission in found
    ]


def read_start(path: Path) -> Grid:
    """Read a list of blocks, or else a mapping's `start`, `blocks` or `target`, in that order."""
    source = Source.read(path)
    try:
        value = parse_json(source.text, path)
    except InputError:
        value = PlainData(source.yaml).value
    name = "start"
    if isinstance(value, dict):
        check_keys(value, _BLOCK_KEYS, path)
        fields = {key.strip().lower(): blocks for key, blocks in value.items()}
        name = next((key for key in _BLOCK_KEYS if fields.get(key) is not None), "")
        if not name:
            fix = "Write a list of [x, y, z, colour], alone or as `start`."
            raise InputError(Problem(f"there are no blocks here. {fix}", path))
        value = fields[name]
    try:
        return to_grid(_listed(value), name)
    except InputError as error:
        raise InputError(*(replace(problem, path=path) for problem in error.problems)) from None


def _records(source: Source) -> Iterator[tuple[int | None, Any, Callable[[str], int | None]]]:
    """Yield the line of each task, its plain data or its error, and the lines of its keys."""
    lines = list(filled_lines(source))
    first = lines[0][1] if lines else ""
    if is_named_as_lines(source):  # so that a broken first line hides no other
        is_json_lines = first != "{" and not first.startswith("[")
    else:
        is_json_lines = first.startswith("{") and first.endswith("}")
    if source.path.suffix.lower() in STRUCTURED_SUFFIXES or not is_json_lines:
        data = PlainData(source.yaml)
        for record in data.value if isinstance(data.value, list) else [data.value]:
            yield data.line_of(record), record, data.line_of
        return
    for number, line in lines:
        try:
            yield number, parse_json(line, source.path, line=number), lambda key: None
        except InputError as error:
            yield number, error, lambda key: None


def _commission(row: Row) -> VoxelTask:
    assert row.target is not None
    invariant, max_steps = row.extras.get("invariant"), row.extras.get("max_steps")
    return VoxelTask(
        start=row.start,
        target=row.target,
        dialog=dialog_of(row),
        is_invariant=invariant is None or Switch(True).read("invariant", invariant),
        max_steps=None if max_steps is None else int(MAX_STEPS.read("max_steps", max_steps)),
    )


def _expanded(record: Any) -> Any:
    if not isinstance(record, dict):
        return record
    return {
        key: _listed(value) if key.strip().lower() in _BLOCK_KEYS else value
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
