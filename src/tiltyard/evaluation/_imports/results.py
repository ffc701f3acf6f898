"""Reading a table of results that were measured elsewhere, as labs write them."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from tiltyard.core._csv import Table, read_table
from tiltyard.core._errors import InputError, Problem

MAX_ERRORS = 20

# Each in order of preference, without case or punctuation.
_TASK_COLUMNS = ("arenaname", "episode", "task", "taskname", "arena", "config", "file", "filename")
_COUNTER_COLUMNS = ("arena", "episode")  # these hold names in some labs, and counts in others
_REWARD_COLUMNS = (("finalreward", "episodereward"), ("totalreward",), ("reward",))
_AGENT_COLUMNS = (("agent",), ("agentname",))
_MARK_COLUMNS = (("passmark",),)

_MISSING = ("", "na", "n/a", "#n/a", "nan", "none", "null")
_WHOLE = re.compile(r"(\d{1,18})([.,]0+)?", re.ASCII)
_NUMBER = re.compile(r"[-+]?(\d+[.,]?\d*|[.,]\d+)(e[-+]?\d+)?", re.ASCII)
_MAYBE_THOUSANDS = re.compile(r"[-+]?[1-9]\d{0,2}[.,]\d{3}", re.ASCII)
_GROUPED = re.compile(r"[-+]?\d{1,3}([., '])\d{3}(\1\d{3})*(?!\1)[.,]\d+", re.ASCII)  # 1,234.5
# How Python prints one number in a list, an array or a tensor.
_WRAPPED = re.compile(r"\[(.*)\]|[a-z][\w.]*\((.*?)(?:, *[a-z]+=[^()]*)?\)")
_MAX_NUMBER_LENGTH = 200


class Result(NamedTuple):
    line: int
    task: str  # as written: a name, a path or a number
    agent: str
    reward: float | None  # None if it was not recorded
    pass_mark: float | None  # None for the task's own


@dataclass(frozen=True, slots=True)
class Results:
    path: Path
    rows: Sequence[Result]
    counter: str | None  # `episode` or `arena`, if that column has numbers in place of names


def read_results(path: Path, agent: str | None) -> Results:
    """Read a row per episode. `agent` is for the rows that name none."""
    table = read_table(path)
    columns = _Columns(table, path)
    rewards, marks = columns.numbers(_REWARD_COLUMNS), columns.numbers(_MARK_COLUMNS)
    naming = columns.naming()
    if rewards is None or naming is None:
        lacking = "holds the reward" if rewards is None else "names the task"
        found = ", ".join(repr(name[:40]) for name in table.header[:12])
        fix = "Start the table with `episode,finalReward` or `arena_name,episode_reward`."
        message = f"none of the columns ({found}) {lacking}. {fix}"
        raise InputError(Problem(message, path, table.header_line))
    if not table.rows:
        raise InputError(Problem("the table has no rows. Add one for each episode.", path))
    lines = [row.line for row in table.rows]
    fields = (lines, columns.cells(naming), columns.agents(agent), rewards)
    rows = list(map(Result, *fields, marks or [None] * len(lines)))
    if columns.errors:
        more = len(columns.errors) - MAX_ERRORS
        rest = [Problem(f"{more:,} more cells have such faults.", path)] * (more > 0)
        raise InputError(*sorted(columns.errors, key=lambda p: p.line or 0)[:MAX_ERRORS], *rest)
    return Results(path, rows, naming if columns.is_counter(naming) else None)


def whole_number(cell: str) -> int | None:
    """Read a count, which a data frame may have written as `3.0`."""
    match = _WHOLE.fullmatch(cell)
    return int(match[1]) if match else None


def _fold(heading: str) -> str:
    return re.sub(r"[\W_]", "", heading).casefold()


class _Columns:
    def __init__(self, table: Table, path: Path) -> None:
        self.errors: list[Problem] = []
        self._table, self._path = table, path
        self._folded = list(map(_fold, table.header))

    def cells(self, name: str) -> list[str]:
        column = self._folded.index(name)
        return [row.cells[column] for row in self._table.rows]

    def is_counter(self, name: str) -> bool:
        if name not in _COUNTER_COLUMNS:
            return False
        # Most, not all: a row of totals must not turn counts into names.
        counts = [whole_number(cell) is not None for cell in self.cells(name) if cell]
        return 2 * sum(counts) > len(counts)

    def naming(self) -> str | None:
        """Return the column that says which task a row is about. Names are better than counts."""
        present = [name for name in _TASK_COLUMNS if name in self._folded]
        named = [name for name in present if not self.is_counter(name)]
        return self._choose([(name,) for name in named or _COUNTER_COLUMNS])

    def agents(self, default: str | None) -> list[str]:
        column = self._choose(_AGENT_COLUMNS)
        if column is None and default is None:
            message = "the table has no Agent column. Say whose results these are with --agent."
            raise InputError(Problem(message, self._path))
        cells = self.cells(column) if column else [""] * len(self._table.rows)
        names = [" ".join(cell.split()) or default or "" for cell in cells]
        for row, name in zip(self._table.rows, names, strict=True):
            if not name:
                self._fail(row.line, "this row names no agent. Fill that in, or give --agent.")
            elif not name.isprintable():
                self._fail(row.line, f"{name!r} cannot be an agent's name. Use plain text.")
        return names

    def numbers(self, choices: Sequence[Sequence[str]]) -> list[float | None] | None:
        """Read a column of numbers with decimal points or commas, if the table has it."""
        column = self._choose(choices)
        if column is None:
            return None
        texts = list(map(_bare, self.cells(column)))
        telling = (t for t in texts if _NUMBER.fullmatch(t) and not _MAYBE_THOUSANDS.fullmatch(t))
        marks = {mark for text in telling for mark in ".," if mark in text} or {"."}
        rows = zip(self._table.rows, texts, strict=True)
        return [self._number(text, marks, row.line) for row, text in rows]

    def _number(self, text: str, decimal_marks: set[str], line: int) -> float | None:
        if text in _MISSING:
            return None
        value = float(text.replace(",", ".")) if _NUMBER.fullmatch(text) else math.nan
        if not math.isfinite(value):
            self._fail(line, f"{text[:40]!r} is not one finite number. Write it as 0.98 or [0.98].")
        elif _MAYBE_THOUSANDS.fullmatch(text) and decimal_marks != {text[-4]}:
            readings = f"{value:g} or {value * 1000:.0f}"
            self._fail(line, f"{text} could be {readings}. Use decimal points throughout.")
        return value

    def _choose(self, choices: Sequence[Sequence[str]]) -> str | None:
        """Return the column of the first choice that the table has. It must have only one."""
        for names in choices:
            found = [n for n, name in enumerate(self._folded) if name in names]
            if len(found) > 1:
                both = " and ".join(repr(self._table.header[n]) for n in found)
                message = f"the columns {both} mean the same. Keep one."
                raise InputError(Problem(message, self._path, self._table.header_line))
            if found:
                return self._folded[found[0]]
        return None

    def _fail(self, line: int, message: str) -> None:
        self.errors.append(Problem(message, self._path, line))


def _bare(cell: str) -> str:
    if len(cell) > _MAX_NUMBER_LENGTH:
        return cell[:_MAX_NUMBER_LENGTH] + "..."
    text = cell.casefold().replace("\N{MINUS SIGN}", "-").replace("\N{EN DASH}", "-")
    if grouped := _GROUPED.fullmatch(text):
        return text.replace(grouped[1], "")
    while wrapped := _WRAPPED.fullmatch(text):
        text = (wrapped[1] or wrapped[2] or "").strip()
    return text
