"""Files of plans: JSON Lines, a JSON list such as EAI's outputs, or plain text."""

import math
import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path
from typing import Any

from tiltyard.core._errors import InputError, Problem
from tiltyard.core._json import MAX_LINES_BYTES, parse_json
from tiltyard.core._source import read_text
from tiltyard.worlds.household._graph_reader import lower_keys
from tiltyard.worlds.household._plans.forms import TASK_LINE
from tiltyard.worlds.household._program import split_lines

_LINES_SUFFIXES = {".jsonl", ".ndjson"}
_LIST_OF_ROWS = re.compile(r"\s*+\[\s*+[{\]]")
_SPREAD_ROW = re.compile(r"\s*+\{[ \t]*+\n")
_REMARK = re.compile(r"^(?:```\w*+[ \t]*+|(?:#|//).*)$", re.MULTILINE)  # a fence or a comment
_ROW_KEY = re.compile(r'"(?:program|llm_output)"\s*+:', re.IGNORECASE)


@dataclass(frozen=True, slots=True, kw_only=True)
class Plan:
    """A row as it was given. What it holds is checked when it is scored."""

    id: Any
    path: Path
    line: int | None = None  # where the row starts, if that is known
    program: Any = None
    scene: Any = None
    goal: Any = None
    references: Any = None
    title: str = ""
    is_whole_file: bool = False  # so the program's lines are the file's
    error: InputError | None = None  # why the row could not be read at all


def read_plans(path: Path) -> list[Plan]:
    """Return a plan for each row, even an unreadable one."""
    text = read_text(path, max_bytes=MAX_LINES_BYTES)
    suffixes = {suffix.lower() for suffix in path.suffixes}
    is_lines = bool(_LINES_SUFFIXES & suffixes)
    if not text.strip():
        plans = []
    elif is_lines or _ROW_KEY.search(text) or (".json" in suffixes and _LIST_OF_ROWS.match(text)):
        plans = list(_json_plans(text, path, is_lines))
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
            for position, row in enumerate(whole if isinstance(whole, list) else [whole], 1):
                yield _plan(row, path, None, position)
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
    error = None
    if not fields.keys() & {"program", "llm_output"}:
        fix = 'Write it as {"id": "a", "program": ["[Walk] <fridge> (1)"]}.'
        error = InputError(Problem(f'this row has no "program". {fix}', path, line))
    given = fields.get("id", fields.get("identifier"))
    return Plan(
        id=given if isinstance(given, str | int | float) and _is_json(given) else position,
        path=path,
        line=line,
        program=fields.get("program", fields.get("llm_output")),
        scene=fields.get("scene"),
        goal=fields.get("goal"),
        references=fields.get("references"),
        error=error,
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
