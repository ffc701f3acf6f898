"""Grids of tiles as users save them: a character for each tile, or JSON lists of class numbers."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from tiltyard.core._errors import InputError, Problem
from tiltyard.core._source import Source

MAX_TILES = 2_000_000
MAX_PROBLEMS = 10
_MOSTLY = 0.9

_COMMENT = re.compile(r"(#|//)\s.*\w\w")  # `#` is a tile too, but not before a word
_SEPARATED = re.compile(r"[^\s,;](?:[ \t,;]+[^\s,;])+[,;]*")
_SEPARATORS = str.maketrans("", "", " \t,;")


class TextRow(NamedTuple):
    line: int
    text: str


def split_rows(source: Source) -> list[TextRow]:
    """Return the rows of tiles, less blank lines, comments, margins and separators."""
    check_tile_count(len(source.text) // 4, source.path)  # allowing for separators
    rows = []
    for line, raw in enumerate(source.text.split("\n"), 1):
        text = raw.strip()
        if _SEPARATED.fullmatch(text):
            text = text.translate(_SEPARATORS)
        if text.strip(",;") and not _COMMENT.match(text):
            rows.append(TextRow(line, text))
    check_tile_count(sum(len(row.text) for row in rows), source.path)
    return rows


def is_mostly(characters: str, text: str) -> bool:
    """Tell whether text begins like a grid of these characters, faults and all."""
    lines = [line.strip() for line in text[:20_000].split("\n")]
    body = "".join(line for line in lines if not _COMMENT.match(line)).translate(_SEPARATORS)
    return bool(body) and sum(map(body.count, set(characters))) >= _MOSTLY * len(body)


def read_grid(
    rows: Sequence[TextRow], tiles: Mapping[str, int], path: Path, alphabet: str
) -> NDArray[np.uint8]:
    """Look each character up, or raise the ragged rows and unknown tiles all at once."""
    if not rows:
        raise InputError(Problem("there are no tiles here. Write a line for each row.", path))
    [(width, _)] = Counter(len(row.text) for row in rows).most_common(1)
    problems = []
    for line, text in rows:
        if unknown := set(text) - tiles.keys():
            column = min(map(text.index, unknown))
            cause = f"{text[column]!r} in column {column + 1} is not a tile of {alphabet}."
            problems.append(Problem(f"{cause} Use one of: {' '.join(tiles)}", path, line))
        elif len(text) != width:
            cause = f"this row is {len(text)} tiles long, and the level {width}."
            problems.append(Problem(f"{cause} Make all rows equally long.", path, line))
        if len(problems) == MAX_PROBLEMS:
            break
    if problems:
        raise InputError(*problems)
    codes = "".join(row.text for row in rows).translate(str.maketrans(dict(tiles)))
    return np.array(bytearray(codes, "latin-1"), np.uint8).reshape(len(rows), width)


def write_grid(tiles: NDArray[np.uint8], characters: str) -> list[str]:
    """Return a string for each row."""
    return [row.tobytes().decode("latin-1").translate(characters) for row in tiles]


def read_class_grids(
    value: Any, shape: tuple[int, int], class_count: int, path: Path
) -> NDArray[np.uint8]:
    """Check parsed JSON that lists samples, each of them rows of class numbers."""
    rows, columns = shape
    form = f"{rows} rows of {columns} whole numbers from 0 to {class_count - 1}"
    if not isinstance(value, list) or not value:
        raise InputError(Problem(f"this lists no samples. List some, each {form}.", path))
    classes = range(class_count)
    for number, grid in enumerate(value, 1):
        if not _is_list(grid, rows) or not all(
            _is_list(row, columns) and all(tile in classes for tile in row) for row in grid
        ):
            raise InputError(Problem(f"sample {number} must be {form}. Check the game.", path))
    return np.array(value, np.uint8)


def _is_list(value: Any, length: int) -> bool:
    return isinstance(value, list) and len(value) == length


def check_tile_count(count: int, path: Path) -> None:
    if count > MAX_TILES:
        raise InputError(Problem(f"this is over the limit of {MAX_TILES:,} tiles. Split it.", path))
