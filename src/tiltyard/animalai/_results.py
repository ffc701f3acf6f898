"""Reading a table of results that were measured elsewhere, as labs write them."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

from tiltyard.animalai._unity_log import COLUMNS, LoggedEpisode, LoggedTick, split_episodes
from tiltyard.core._csv import Table, column_key, read_table
from tiltyard.core._errors import InputError, Problem

MAX_ERRORS = 20

# Each in order of preference, without case or punctuation.
_TASK_COLUMNS = ("arenaname", "episode", "task", "taskname", "arena", "config", "file", "filename")
_COUNTER_COLUMNS = ("arena", "episode")  # these hold names in some labs, and counts in others
_REWARD_COLUMNS = (("finalreward", "episodereward"), ("totalreward",), ("reward",))
_AGENT_COLUMNS = (("agent",), ("agentname",))
_MARK_COLUMNS = (("passmark",),)
_ERROR_COLUMNS = (("error",), ("errormessage",), ("exception",))
_STEP_COLUMNS = (("step",), ("timestep",), ("tick",), ("frame",))
_COUNT_ALIASES = {"episodenumber": "episode", "arenaid": "arena"}

_MISSING = ("", "na", "n/a", "#n/a", "nan", "none", "null")
_NO_ERROR = (*_MISSING, "-", "false", "no", "ok")
_WHOLE = re.compile(r"(\d{1,18})([.,]0+)?", re.ASCII)
_NUMBER = re.compile(r"[-+]?(\d+[.,]?\d*|[.,]\d+)(e[-+]?\d+)?", re.ASCII)
_MAYBE_THOUSANDS = re.compile(r"[-+]?[1-9]\d{0,2}[.,]\d{3}", re.ASCII)
_GROUPED = re.compile(r"[-+]?\d{1,3}([., '])\d{3}(\1\d{3})*(?!\1)[.,]\d+", re.ASCII)  # 1,234.5
# How Python prints one number in a list, an array or a tensor.
_WRAPPED = re.compile(r"\[(.*)\]|[a-z][\w.]*\((.*?)(?:, *[a-z]+=[^()]*)?\)")
_FILE = re.compile(r"\.ya?ml(#\d+)?$", re.IGNORECASE)
_MAX_NUMBER_LENGTH = 200


class ResultRow(NamedTuple):
    line: int
    task: str  # as written: a name, a path or a number
    agent: str
    reward: float | None  # None if it was not recorded
    pass_mark: float | None  # None for the task's own
    error: str | None = None  # of the agent
    logged: LoggedEpisode | None = None  # in Unity's log, which does not hold the total reward


@dataclass(frozen=True, slots=True)
class ResultTable:
    path: Path
    rows: Sequence[ResultRow]
    counter: str | None  # `episode` or `arena`, if that column has numbers in place of names
    naming_fault: Problem | None = None  # if no column names the task, which suits one task only
    unfinished: Sequence[int] = ()  # the first lines of a log's episodes that are not in `rows`

    @property
    def is_log(self) -> bool:
        return self.rows[0].logged is not None


def read_results(path: Path, agent: str | None) -> ResultTable:
    """Read a row per episode. `agent` is for the rows that name none."""
    table = read_table(path)
    if set(COLUMNS) <= set(map(column_key, table.header)):
        return _read_unity_log(table, path, agent)
    columns = _Columns(table, path)
    rewards, marks = columns.numbers(_REWARD_COLUMNS), columns.numbers(_MARK_COLUMNS)
    if rewards is None:
        raise InputError(columns.lack("holds the reward"))
    if not table.rows:
        raise InputError(Problem("the table has no rows. Add one for each episode.", path))
    columns.refuse_steps()
    naming = columns.naming()
    lines = [row.line for row in table.rows]
    fields = (lines, columns.cells(naming), columns.agents(agent), rewards)
    rows = list(map(ResultRow, *fields, marks or [None] * len(lines), columns.agent_errors()))
    columns.raise_errors()
    if naming is None:
        return ResultTable(path, rows, None, columns.lack("names the task"))
    return ResultTable(path, rows, naming if columns.is_counter(naming) else None)


def _read_unity_log(table: Table, path: Path, agent: str | None) -> ResultTable:
    # A line of one cell follows each episode, and a killed Unity leaves its last line cut short.
    rows = [row for row in table.rows if any(row.cells[1:])]
    if len(rows) > 1 and rows[-2].cells[-1] and not rows[-1].cells[-1]:
        rows.pop()
    columns = _Columns(table._replace(rows=tuple(rows)), path)
    x, z = (columns.numbers([[name]]) or [None] * len(rows) for name in ("xposition", "zposition"))
    has_arenas = columns.has("arena")
    lines = [row.line for row in rows]
    counts = [map(int, columns.required(name)) for name in ("episode", "step")]
    amounts = [columns.required(name) for name in ("health", "reward")]
    items = ("" if cell.casefold() in _MISSING else cell for cell in columns.cells(COLUMNS[-1]))
    arenas = map(int, columns.required("arena")) if has_arenas else [None] * len(rows)
    ticks = list(map(LoggedTick, lines, *counts, *amounts, items, arenas, x, z))
    agents = dict(zip(lines, columns.agents(agent), strict=True))
    columns.raise_errors()
    episodes, unfinished = split_episodes(ticks) if ticks else ([], [])
    if not episodes:
        cause = "this is Unity's log of steps, and no episode ends in it."
        raise InputError(Problem(f"{cause} Import the whole log of a longer session.", path))
    results = [
        ResultRow(first.line, str(first.arena or 0), agents[first.line], None, None, logged=episode)
        for episode in episodes
        for first in [episode.first]
    ]
    if has_arenas:
        return ResultTable(path, results, "arena", unfinished=unfinished)
    fault = Problem("this log of steps has no arenaID column to tell tasks apart.", path)
    return ResultTable(path, results, None, fault, unfinished)


def whole_number(cell: str) -> int | None:
    """Read a count, which a data frame may have written as `3.0`."""
    match = _WHOLE.fullmatch(cell)
    return int(match[1]) if match else None


class _Columns:
    def __init__(self, table: Table, path: Path) -> None:
        self.errors: list[Problem] = []
        self._table, self._path = table, path
        folded = list(map(column_key, table.header))
        aliases = {alias: name for alias, name in _COUNT_ALIASES.items() if name not in folded}
        self._folded = [aliases.get(name, name) for name in folded]

    def has(self, name: str) -> bool:
        return name in self._folded

    def lack(self, purpose: str) -> Problem:
        found = ", ".join(repr(name[:40]) for name in self._table.header[:12])
        fix = "Start the table with `episode,finalReward` or `arena_name,episode_reward`."
        message = f"none of the columns ({found}) {purpose}. {fix}"
        return Problem(message, self._path, self._table.header_line)

    def raise_errors(self) -> None:
        if self.errors:
            more = len(self.errors) - MAX_ERRORS
            rest = [Problem(f"{more:,} more cells have such faults.", self._path)] * (more > 0)
            raise InputError(*sorted(self.errors, key=lambda p: p.line or 0)[:MAX_ERRORS], *rest)

    def refuse_steps(self) -> None:
        """Refuse a table in which most rows are the next step of the episode above."""
        steps = list(map(whole_number, self.cells(self._choose(_STEP_COLUMNS))))
        episodes = self.cells("episode" if self.has("episode") else self.naming())
        follows = [
            step is not None and following == (episode, step + 1)
            for (episode, step), following in pairwise(zip(episodes, steps, strict=True))
        ]
        if sum(follows) > max(len(follows) / 2, 1):
            fix = (
                "Give a row for each episode, or Unity's own log with its Episode, Step, Health, "
                "Reward and CollectedRewardType columns."
            )
            raise InputError(Problem(f"this is a log of steps. {fix}", self._path))

    def cells(self, name: str | None) -> list[str]:
        if name is None:
            return [""] * len(self._table.rows)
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
        if not named:  # under any heading, file names say which task was played
            named = [name for name in self._folded if _FILE.search(self.cells(name)[0])]
        return self._choose([(name,) for name in named or _COUNTER_COLUMNS])

    def agent_errors(self) -> list[str | None]:
        """Read messages, or flags. Other numbers are some measure, such as a standard error."""
        cells = self.cells(self._choose(_ERROR_COLUMNS))
        numbers = {cell: whole_number(cell) for cell in cells if _NUMBER.fullmatch(cell)}
        are_flags = set(numbers.values()) <= {0, 1}
        errors: list[str | None] = []
        for cell in cells:
            if cell.casefold() in ("true", "yes") or (are_flags and numbers.get(cell)):
                errors.append("The table records an error.")
            else:
                errors.append(None if cell in numbers or cell.casefold() in _NO_ERROR else cell)
        return errors

    def agents(self, default: str | None) -> list[str]:
        column = self._choose(_AGENT_COLUMNS)
        if column is None and default is None:
            message = "the table has no Agent column. Say whose results these are with --agent."
            raise InputError(Problem(message, self._path))
        names = [" ".join(cell.split()) or default or "" for cell in self.cells(column)]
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

    def required(self, name: str) -> list[float]:
        values = self.numbers([[name]]) or []
        for row, value in zip(self._table.rows, values, strict=True):
            if value is None:
                self._fail(row.line, f"this step has no {name}. Import the log as Unity wrote it.")
        return [value if value and math.isfinite(value) else 0.0 for value in values]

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
