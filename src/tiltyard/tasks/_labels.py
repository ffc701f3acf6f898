"""Labels that come from outside a task: its suite, its folders and a user's table."""

import re
from collections.abc import Iterable
from functools import lru_cache
from pathlib import Path, PurePosixPath

from tiltyard.core._csv import Row, read_rows, read_table
from tiltyard.core._errors import InputError, Problem, first_few
from tiltyard.tasks._templates.suite import MANIFEST, META, ManifestEntry, read_manifest

MAX_ROWS_NAMED = 10

_SUFFIX = re.compile(r"\.(ya?ml|jsonl?|txt)(?=$|#)", re.IGNORECASE)


def numbered(word: str, values: Iterable[str]) -> dict[str, str]:
    """Name values `word`, `word2`, `word3` and so on."""
    return {word if n == 1 else f"{word}{n}": value for n, value in enumerate(values, 1) if value}


def suite_listing(path: Path) -> ManifestEntry | None:
    """Return what the manifest beside a task file says about it, or else what `meta.csv` does."""
    for name in (MANIFEST, META):
        listing = path.with_name(name).absolute()
        if listing.is_file():
            status = listing.stat()
            return _read_listing(listing, status.st_mtime_ns, status.st_size).get(path.name)
    return None


@lru_cache(maxsize=4)
def _read_listing(path: Path, *_version: int) -> dict[str, ManifestEntry]:
    if path.name == MANIFEST:
        return read_manifest(path.parent)
    rows = (row.cells for row in read_rows(path))
    return {name: ManifestEntry("", numbered("label", labels)) for name, *labels in rows}


class LabelTable:
    """A CSV file with a header. Its first column names tasks, and each other is a label."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._table = table = read_table(path)
        if len(table.header) < 2:
            cause = "the table has one column. Put the tasks' names first, then a column per label."
            raise InputError(Problem(cause, path, table.header_line))
        self._rows: dict[str, Row] = {}
        self._by_folded: dict[str, str] = {}
        for row in table.rows:
            key = task_key(row.cells[0])
            other = self._rows.setdefault(key, row) if key else row
            if other.cells[1:] != row.cells[1:]:
                message = f"{row.cells[0]!r} has other labels on line {other.line}. Keep one row."
                raise InputError(Problem(message, path, row.line))
            self._by_folded.setdefault(key.casefold(), key)
        self._used: set[str] = set()

    def labels_for(self, name: str, file: Path) -> dict[str, str]:
        """Return the labels of rows that name the task or its file. The more exact row wins."""
        aliases = [*_endings(task_key(file.absolute().as_posix())), *_endings(name)]
        if task_key(self._table.header[0]) in aliases and self._has_no_header():
            cause = f"this row names a task, {self._table.header[0]!r}, where the header should be."
            fix = "Add a first row such as `task,category`."
            raise InputError(Problem(f"{cause} {fix}", self._path, self._table.header_line))
        labels: dict[str, str] = {}
        for alias in aliases:
            key = alias if alias in self._rows else self._by_folded.get(alias.casefold())
            if key:
                self._used.add(key)
                cells = zip(self._table.header[1:], self._rows[key].cells[1:], strict=True)
                labels |= {column: value for column, value in cells if value}
        return labels

    def unmatched(self) -> list[Problem]:
        """Return a warning about the rows that no task has asked for, if there are any."""
        rows = [row for row in self._table.rows if task_key(row.cells[0]) not in self._used]
        if not rows:
            return []
        named = [f"{row.cells[0]!r} (line {row.line})" for row in rows]
        cause = f"no task matches {first_few(named, MAX_ROWS_NAMED)}."
        return [Problem(f"{cause} Check the first column against the tasks' names.", self._path)]

    def _has_no_header(self) -> bool:
        # A task may well be called `task`, as the first column of a proper header is.
        return task_key(self._table.header[0]).casefold() not in ("task", "name", "file", "arena")


def task_key(name: str) -> str:
    """Return a task's name or path as a user typed it, with forward slashes and no suffix."""
    plain = _SUFFIX.sub("", name.replace("\\", "/"))
    return PurePosixPath(plain).as_posix().lstrip("/") if plain else ""


def _endings(path: str) -> list[str]:
    """Return `c`, `b/c` and `a/b/c` for `a/b/c`."""
    parts = path.split("/")
    return ["/".join(parts[start:]) for start in reversed(range(len(parts)))]
