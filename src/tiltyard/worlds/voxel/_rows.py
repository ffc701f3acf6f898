"""Voxel tasks as rows of JSON: an instruction or a dialogue, a start and a target."""

import re
import reprlib
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path
from typing import Any

from tiltyard.core._errors import InputError, Problem
from tiltyard.core._fields import LineOf, check_fields, match_name
from tiltyard.core._json import MAX_LINES_BYTES, parse_json, parse_json_lines
from tiltyard.core._source import read_text
from tiltyard.worlds.voxel._grid import Grid, empty_grid, to_blocks, to_grid

ARCHITECT, BUILDER = "<Architect> ", "<Builder> "
MAX_TEXT_CHARACTERS = 100_000
MAX_PROBLEMS = 20

_ALIASES = {"dialogue": "dialog", "blocks": "target"}
_FIELDS = ("id", "instruction", "dialog", "start", "target", "skills")
_KEYS = (*_FIELDS, *_ALIASES, "world", "invariant", "max_steps")
_UTTERANCE_KEYS = ("speaker", "role", "text", "content", "utterance")
_SPEAKERS = {"architect": ARCHITECT, "user": ARCHITECT, "builder": BUILDER, "assistant": BUILDER}
_NAMED_SPEAKER = re.compile(r"\s*(<(architect|builder)>|(architect|builder)\s*:)", re.IGNORECASE)


@dataclass(frozen=True, kw_only=True, eq=False)
class TaskRow:
    id: str | int
    instruction: str | None = None  # what is asked for now
    dialog: str | None = None  # all that was said, a line led by its speaker for each utterance
    start: Grid = field(default_factory=empty_grid)
    target: Grid | None = None
    skills: tuple[str, ...] = ()
    extras: Mapping[str, Any] = field(default_factory=dict)  # such as `structure` and `clear`

    @property
    def text(self) -> str:
        """What a builder is told."""
        return self.instruction or self.dialog or ""

    def to_json(self) -> dict[str, Any]:
        fields = {
            "id": self.id,
            "instruction": self.instruction,
            "dialog": self.dialog,
            "start": to_blocks(self.start),
            "target": None if self.target is None else to_blocks(self.target),
            "skills": list(self.skills) or None,
        }
        return {key: value for key, value in fields.items() if value is not None} | {**self.extras}


def read_rows(path: Path, *, needs_target: bool = False) -> list[TaskRow]:
    """Read a file whose rows must all be good, or else raise their problems together."""
    rows, problems = [], list[Problem]()
    for row in scan_rows(path, needs_target=needs_target):
        if isinstance(row, TaskRow):
            rows.append(row)
        elif len(problems := [*problems, *row.problems]) >= MAX_PROBLEMS:
            break
    if problems:
        raise InputError(*problems)
    return rows


class RowError(InputError):
    """One bad row among others. `id` is the row's own, if it could be read."""

    id: object = None


def scan_rows(path: Path, *, needs_target: bool = False) -> Iterator[TaskRow | RowError]:
    """Yield each row or its error, from JSON Lines, a JSON list or one JSON object."""
    for number, (line, record) in enumerate(_records(path), 1):
        try:
            if isinstance(record, InputError):
                raise record
            yield parse_row(record, number, needs_target=needs_target)
        except InputError as cause:
            place = "" if line else f"row {number}: "
            error = RowError(*(Problem(place + p.message, path, line) for p in cause.problems))
            if isinstance(record, dict):
                error.id = record.get(match_name("id", record))
            yield error


def parse_row(
    record: object,
    default_id: str | int = 1,
    *,
    needs_target: bool = False,
    line_of: LineOf = lambda key: None,
) -> TaskRow:
    """Check one row. The caller adds the file and line to the problems of the InputError."""
    if not isinstance(record, Mapping):
        example = '{"id": 1, "instruction": "...", "start": []}'
        raise InputError(f"a row must be an object, not {reprlib.repr(record)}. Write {example}.")
    fields = check_fields(record, _KEYS, line_of=line_of, unknown="allow")
    has_text = not fields.written.keys().isdisjoint(("instruction", "dialog", "dialogue"))
    for alias, name in _ALIASES.items():
        if alias in fields and name not in fields:
            fields[name] = fields.pop(alias)
    row_id, instruction, dialog, start, target, skills = (fields.pop(key, None) for key in _FIELDS)
    if target is None and needs_target:
        raise InputError("the row has no target. Add the blocks that the world should end with.")
    if target is None and not has_text:
        raise InputError("the row has no instruction, dialog or target. Add one.")
    if not isinstance(row_id, str | int | None):
        raise InputError(f"id is {reprlib.repr(row_id)}. Write text or a whole number.")
    return TaskRow(
        id=default_id if row_id is None else row_id,
        instruction=_text(instruction, "instruction") or ("" if has_text and not dialog else None),
        dialog=_text(dialog, "dialog"),
        start=empty_grid() if start is None else to_grid(start, "start"),
        target=None if target is None else to_grid(target, "target"),
        skills=_skills(skills),
        extras=fields | {key.strip().casefold(): value for key, value in fields.others.items()},
    )


def join_dialog(utterances: list[Any] | tuple[Any, ...]) -> str:
    """Write texts, [speaker, text] pairs or objects with those two as one dialogue."""
    return "\n".join(map(_utterance, utterances))


def _records(path: Path) -> Iterator[tuple[int | None, Any]]:
    """Yield each value or its error, with its line if it has one to itself."""
    text = read_text(path, max_bytes=MAX_LINES_BYTES)
    first = text.lstrip().partition("\n")[0].strip()
    if not first:
        raise InputError(Problem("the file is empty. Write one JSON object a line.", path))
    if first.startswith("[") or not first.endswith("}"):
        try:
            whole = parse_json(text, path)
        except InputError:
            # It may be JSON Lines with a broken first line.
            following = islice(parse_json_lines(text, path), 1, 3)
            if first.startswith("[") or not any(isinstance(row, dict) for _, row in following):
                raise
        else:
            return ((None, row) for row in (whole if isinstance(whole, list) else [whole]))
    return parse_json_lines(text, path)


def _text(value: object, name: str) -> str | None:
    if isinstance(value, list):
        value = join_dialog(value)
    if not isinstance(value, str | None):
        raise InputError(f"{name} is {reprlib.repr(value)}. Write text, or a list of utterances.")
    if value and len(value) > MAX_TEXT_CHARACTERS:
        raise InputError(f"{name} is over {MAX_TEXT_CHARACTERS:,} characters. Shorten it.")
    return value


def _utterance(entry: object) -> str:
    if isinstance(entry, str):
        return entry if _NAMED_SPEAKER.match(entry) else ARCHITECT + entry
    speaker = text = None
    if isinstance(entry, Mapping):
        parts = check_fields(entry, _UTTERANCE_KEYS, unknown="allow")
        speaker = parts.get("speaker", parts.get("role", "architect"))
        text = parts.get("text", parts.get("content", parts.get("utterance")))
    elif isinstance(entry, list | tuple) and len(entry) == 2:
        speaker, text = entry
    lead = _SPEAKERS.get(str(speaker).strip("<>: ").casefold())
    if lead is None or not isinstance(text, str):
        form = 'text, or {"speaker": "architect" or "builder", "text": "..."}'
        raise InputError(f"the utterance {reprlib.repr(entry)} cannot be read. Write {form}.")
    return lead + text


def _skills(value: object) -> tuple[str, ...]:
    names = value.split(",") if isinstance(value, str) else [] if value is None else value
    if not isinstance(names, list) or not all(isinstance(name, str) for name in names):
        raise InputError(f"skills is {reprlib.repr(value)}. Write a list of names.")
    return tuple(dict.fromkeys(name.strip().casefold() for name in names if name.strip()))
