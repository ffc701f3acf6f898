"""Files that hold plans without rows: a JSON list or table of them, or texts one after another."""

import json
import re
from itertools import pairwise
from pathlib import Path
from typing import Any, NamedTuple

from tiltyard.core._errors import InputError, Problem
from tiltyard.core._json import item_lines, parse_json
from tiltyard.virtualhome._plans.calls import DEF_LINE
from tiltyard.virtualhome._plans.english import TASK_LINE
from tiltyard.virtualhome._plans.parsing import is_eai_output
from tiltyard.worlds.household._program import verb_name
from tiltyard.worlds.household._verbs import VERBS

_JSON_START = re.compile(r'\s*+[\[{][\s\[]*+"')
_ONE_LIST = re.compile(r'\s*+\[\s*+"(?!.*\]\s*\n\s*+[\[{"])')  # and not the first of JSON Lines
REMARK = re.compile(r"^(?:```\w*+[ \t]*+|(?:#|//).*)$", re.MULTILINE)  # a fence or a comment


class ListedPlan(NamedTuple):
    id: str | int | None  # None if it is the file's only plan
    line: int | None
    program: Any


def is_plan(value: Any) -> bool:
    """Tell whether a JSON value is a text or a list of steps."""
    items = value if isinstance(value, list) else [value]
    return all(isinstance(item, str) for item in items)


def json_plans(text: str, path: Path) -> list[ListedPlan]:
    """Return the plans of a list of them, of a table by name, or of one list of steps; or none."""
    text = REMARK.sub("", text)
    try:
        data = (
            json.loads(text, strict=False, object_pairs_hook=tuple)
            if _JSON_START.match(text)
            else ()
        )
    except (ValueError, RecursionError):
        if _ONE_LIST.match(text) and "\\n" in text:  # whole plans, which as text would be one
            parse_json(text, path)  # which says what is wrong
        return []
    if isinstance(data, tuple):  # a table, unless it is one output of EAI
        is_table = all(_is_whole(plan) and verb_name(key) not in VERBS for key, plan in data)
        return [ListedPlan(key, None, plan) for key, plan in data] if is_table else []
    if not all(item is None or is_plan(item) for item in data):
        return []
    if not any(map(_is_whole, data)):
        return [ListedPlan(None, None, data)]
    placed = enumerate(zip(item_lines(text), data, strict=True), 1)
    return [ListedPlan(position, line, plan) for position, (line, plan) in placed]


def _is_whole(value: Any) -> bool:
    """Tell a plan from one step of a plan."""
    if isinstance(value, list):
        return is_plan(value) and not any(item.isdecimal() for item in value)
    return isinstance(value, str) and ("\n" in value.strip() or is_eai_output(value))


def text_plans(text: str) -> list[ListedPlan]:
    """Return the text as one plan, or one for each function or `Task:` line if it has several."""
    lines = text.split("\n")
    for heading in DEF_LINE, TASK_LINE:
        found = {n: match[1] for n, line in enumerate(lines) if (match := heading.match(line))}
        if len(found) > 1:
            return [
                ListedPlan(found[start].strip("* \r"), start + 1, "\n".join(lines[start:end]))
                for start, end in pairwise([*found, len(lines)])
            ]
    return [ListedPlan(None, None, text)]


def only_plan(text: str, path: Path) -> Any:
    """Return the program of a file that is meant to have one."""
    plans = json_plans(text, path) or text_plans(text)
    if plans[1:]:
        fix = "Keep one, or judge them all with `tiltyard household score`."
        raise InputError(Problem(f"this file has {len(plans):,} plans. {fix}", path))
    return plans[0].program
