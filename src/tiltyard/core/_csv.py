"""Reading tables as people and spreadsheets save them, and writing cells that stay text."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterable
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from tiltyard.core._errors import InputError, Problem
from tiltyard.core._source import read_text

SEPARATORS = ("\t", ";", "|", ",")  # the first wins a tie, as cells so often hold commas

_ROWS_TO_JUDGE = 200
_SEPARATOR_LINE = re.compile(r'\s*"?sep=(.)"?[,;\t ]*(?=\n|$)', re.IGNORECASE)
_PLAIN_NUMBER = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?", re.ASCII)
_FORMULA_STARTS = ("=", "+", "-", "@", "\uff1d", "\uff0b", "\uff0d", "\uff20")


class Row(NamedTuple):
    line: int
    cells: tuple[str, ...]


class Table(NamedTuple):
    """Stripped cells. Every row is as long as the header, whose names differ.

    Only the first name may be empty, as it is above the index of a data frame.
    """

    header: tuple[str, ...]
    header_line: int
    rows: tuple[Row, ...]


def safe_cell(text: str) -> str:
    """Return the text such that no spreadsheet takes it for a formula."""
    is_risky = text.startswith(("\t", "\r", "\n")) or text.lstrip().startswith(_FORMULA_STARTS)
    return f"'{text}" if is_risky and not _PLAIN_NUMBER.fullmatch(text) else text


def plain_cell(text: str) -> str:
    """Undo `safe_cell`."""
    return text[1:] if safe_cell(text[1:]) == text else text


def csv_text(rows: Iterable[Iterable[object]]) -> str:
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(rows)
    return text.getvalue()


def column_key(heading: str) -> str:
    """Return a column's name without its letter case and punctuation."""
    return re.sub(r"[\W_]", "", heading).casefold()


def read_table(path: Path) -> Table:
    """Read a table with a header, leaving out titles above it and empty rows and columns."""
    rows = read_rows(path)
    if not rows:
        raise InputError(Problem("the table is empty. Give it a header and rows.", path, 1))
    # A title or a comment fills one cell, and a header of several columns fills more.
    start = next((n for n, row in enumerate(rows) if _is_wide(row.cells)), 0)
    header, body = rows[start], rows[start + 1 :]
    columns = sorted({n for row in rows[start:] for n, cell in enumerate(row.cells) if cell})
    names = _pick(header, columns)
    _check_names(names, header.line, path)
    if "" in names[1:]:
        column = columns[names.index("", 1)]
        row = next(row for row in body if _pick(row, [column])[0])
        raise InputError(
            Problem(
                f"{row.cells[column]!r} is in column {column + 1}, which has no name on line "
                f"{header.line}. Name the column, or quote a cell that holds the separator.",
                path,
                row.line,
            )
        )
    picked = (Row(row.line, _pick(row, columns)) for row in body)
    # Tables that were joined end to end repeat their header.
    return Table(names, header.line, tuple(row for row in picked if row.cells != names))


def read_rows(path: Path) -> list[Row]:
    """Read every row that is not blank, with its cells stripped."""
    text = read_text(path).replace("\xa0", " ")
    if declared := _SEPARATOR_LINE.match(text):
        separator = declared[1]
        text = "\n" * declared[0].count("\n") + text[declared.end() :]
    else:
        separator = max(SEPARATORS, key=lambda candidate: _fit(text, candidate))
    lines = io.StringIO(text + "\n\n")
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    rows, line, cells = [], 1, list[str]()
    try:
        for cells in reader:
            if any(stripped := tuple(cell.strip() for cell in cells)):
                rows.append(Row(line, stripped))
            line = reader.line_num + 1
    except csv.Error:
        raise _open_quote(path, line) from None
    if cells:  # the blank line added above was swallowed by a quoted cell
        raise _open_quote(path, rows[-1].line if rows else 1)
    return rows


def _fit(text: str, separator: str) -> tuple[float, float]:
    """Score a separator by the shares of rows that it splits at all, and splits alike."""
    reader = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True)
    try:
        widths = [len(cells) for cells in islice(reader, _ROWS_TO_JUDGE) if "".join(cells).strip()]
    except csv.Error:
        return 0, 0
    split = Counter(width for width in widths if width > 1)
    return (split.total() / len(widths), max(split.values()) / len(widths)) if split else (0, 0)


def _is_wide(cells: tuple[str, ...]) -> bool:
    filled = [cell for cell in cells if cell]
    return len(filled) > 1 or (len(cells) > 1 and not cells[0])


def _pick(row: Row, columns: list[int]) -> tuple[str, ...]:
    return tuple(row.cells[n] if n < len(row.cells) else "" for n in columns)


def _check_names(names: tuple[str, ...], line: int, path: Path) -> None:
    for name, times in Counter(names).items():
        if name and times > 1:
            raise InputError(Problem(f"two columns are named {name!r}. Rename one.", path, line))


def _open_quote(path: Path, line: int) -> InputError:
    limit = f"{csv.field_size_limit():,} characters"
    message = f"a quote in this row is not closed, or a cell is over {limit}. Close the quote."
    return InputError(Problem(message, path, line))
