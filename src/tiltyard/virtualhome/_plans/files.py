"""Files of plans: JSON Lines, a JSON list such as EAI's outputs, or plain text."""

import math
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import pairwise
from pathlib import Path
from typing import Any

from tiltyard.core._errors import InputError, Problem, check_keys
from tiltyard.core._json import MAX_LINES_BYTES, item_lines, parse_json
from tiltyard.core._source import read_text
from tiltyard.virtualhome._plans.forms import TASK_LINE
from tiltyard.worlds.household._graph_reader import lower_keys
from tiltyard.worlds.household._program import split_lines

_TASK_FIELDS = ("scene", "setup", "goal", "task", "dialect", "max_steps")
_KEYS = ("id", "identifier", "program", "llm_output", "references", *_TASK_FIELDS)
_LINES_SUFFIXES = {".jsonl", ".ndjson"}
_LIST_OF_ROWS = re.compile(r"\s*+\[\s*+[{\]]")
_SPREAD_ROW = re.compile(r"\s*+\{[ \t]*+\n")
_REMARK = re.compile(r"^(?:```\w*+[ \t]*+|(?:#|//).*)$", re.MULTILINE)  # a fence or a comment
_ROW_KEY = re.compile(r'"(?:programs?|llm_output|goal|identifier)"\s*+:', re.IGNORECASE)


@dataclass(frozen=True, slots=True, kw_only=True)
class Plan:
    """A row as it was given. What it holds is checked when it is scored."""

    id: Any
    path: Path
    line: int | None = None  # where the row starts, if that is known
    program: Any = None
    scene: Any = None
    setup: Any = None
    goal: Any = None
    task: Any = None  # names a task that gives the scene, the setup and the goal
    dialect: Any = None
    max_steps: Any = None
    references: Any = None
    title: str = ""
    is_whole_file: bool = False  # so the program's lines are the file's
    error: InputError | None = None  # why the row could not be read at all
    is_unanswered: bool = False  # it names a task and has no program, nor a near miss of one


def read_plans(path: Path) -> list[Plan]:
    """Return a plan for each row, even an unreadable one."""
    text = read_text(path, max_bytes=MAX_LINES_BYTES)
    suffixes = {suffix.lower() for suffix in path.suffixes}
    is_lines = bool(_LINES_SUFFIXES & suffixes)
    if not text.strip():
        plans = []
    elif is_lines or _ROW_KEY.search(text) or (".json" in suffixes and _LIST_OF_ROWS.match(text)):
        plans = list(_json_plans(text, path, is_lines))
        # Beside rows that have a program, one without is a failure and not a misnamed column.
        if any(plan.error is None for plan in plans):
            plans = [replace(plan, error=None) if plan.is_unanswered else plan for plan in plans]
    else:
        plans = list(_text_plans(text, path))
    if not plans:
        fix = 'Write one on each line, as {"id": "a", "program": ["[Walk] <fridge> (1)"]}.'
        raise InputError(Problem(f"there are no plans here. {fix}", path))
    return plans


def _json_plans(text: str, path: Path, is_lines: bool) -> Iterator[Plan]:
    text = _REMARK.sub("", text)
    if _LIST_OF_ROWS.match(text) or _SPREAD_ROW.match(text):
        try:
            whole = parse_json(text, path)
        except InputError:
            if not is_lines:
                raise
        else:
            rows = zip(whole, item_lines(text), strict=True) if isinstance(whole, list) else None
            for position, (row, line) in enumerate(rows or [(whole, 1)], 1):
                yield _plan(row, path, line, position)
            return
    for line, content in split_lines(text):
        if content:
            try:
                yield _plan(
                    parse_json(content.removesuffix(","), path, line=line), path, line, line
                )
            except InputError as error:
                yield Plan(id=line, path=path, line=line, error=error)


def _plan(row: Any, path: Path, line: int | None, position: int) -> Plan:
    """A row without an id is known by its position."""
    fields = lower_keys(row) if isinstance(row, dict) else {}
    given = fields.get("id", fields.get("identifier"))
    has_id = isinstance(given, str | int | float) and _is_json(given)
    error, is_unanswered = None, False
    try:
        check_keys(row if fields else (), _KEYS, path, lambda key: line)
    except InputError as misspelt:
        error = misspelt
    if not (error or fields.keys() & {"program", "llm_output"} or fields.get("error")):
        fix = 'Write it as {"id": "a", "program": ["[Walk] <fridge> (1)"]}.'
        error = InputError(Problem(f'this row has no "program". {fix}', path, line))
        is_unanswered = has_id or any(key in fields for key in _TASK_FIELDS)
    own: dict[str, Any] = {key: fields.get(key) for key in _TASK_FIELDS}
    return Plan(
        id=given if has_id else position,
        path=path,
        line=line,
        program=fields.get("program", fields.get("llm_output")),
        references=fields.get("references"),
        error=error,
        is_unanswered=is_unanswered,
        **own,
    )


def _is_json(value: str | float) -> bool:
    return not isinstance(value, float) or math.isfinite(value)


def _text_plans(text: str, path: Path) -> Iterator[Plan]:
    """Yield the file as one plan, or a plan for each `Task:` line if it has several."""
    lines = text.split("\n")
    starts = [number for number, line in enumerate(lines) if TASK_LINE.match(line)]
    if len(starts) < 2:
        yield Plan(id=path.stem, path=path, program=text, is_whole_file=True)
        return
    for start, end in pairwise([*starts, len(lines)]):
        title = lines[start].partition(":")[2].strip("* ")
        yield Plan(id=title, path=path, line=start + 1, program="\n".join(lines[start:end]))
