"""JSON and JSON Lines as users save them, read far faster than YAML can be."""

import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from tiltyard.core._errors import InputError, Problem
from tiltyard.core._source import MAX_FILE_BYTES, read_text
from tiltyard.core._yaml import ODD_SPACE, describe_space

MAX_LINES_BYTES = 1024 * 2**20

_DECODER = json.JSONDecoder(strict=False)  # a tab or line break inside a string is harmless
_ITEM_START = re.compile(r"[^\s,]")


def parse_json(text: str, path: Path | str | None, *, line: int = 1) -> Any:
    """Parse one value. `line` is where the text starts in its file."""
    try:
        return _DECODER.decode(text)
    except json.JSONDecodeError as error:
        line += error.lineno - 1
        if odd := ODD_SPACE.match(text, error.pos):
            raise InputError(Problem(describe_space(odd[0], error.colno), path, line)) from None
        cause = error.msg.removesuffix(" at").lower() if text.strip() else "it is empty"
        message = f"this is not valid JSON: {cause} at column {error.colno}."
        fix = "Check quotes, commas and brackets."
        raise InputError(Problem(f"{message} {fix}", path, line)) from None
    except RecursionError:
        raise InputError(
            Problem("the JSON is nested too deeply. Flatten it.", path, line)
        ) from None
    except ValueError:
        raise InputError(Problem("a number has too many digits. Shorten it.", path, line)) from None


def item_lines(text: str) -> Iterator[int]:
    """Yield the line on which each item of a valid JSON list starts."""
    line, start, end = 1, 0, text.index("[") + 1
    while (item := _ITEM_START.search(text, end)) and item[0] != "]":
        line += text.count("\n", start, item.start())
        yield line
        start, end = item.start(), _DECODER.raw_decode(text, item.start())[1]


def read_json(path: Path, *, max_bytes: int = MAX_FILE_BYTES) -> Any:
    return parse_json(read_text(path, max_bytes=max_bytes), path)


def read_json_lines(path: Path) -> Iterator[tuple[int, Any | InputError]]:
    return parse_json_lines(read_text(path, max_bytes=MAX_LINES_BYTES), path)


def parse_json_lines(text: str, path: Path) -> Iterator[tuple[int, Any | InputError]]:
    """Yield each line's number with its value, or with its error. Blank lines are skipped."""
    for number, line in filled_lines(text):
        try:
            yield number, parse_json(line, path, line=number)
        except InputError as error:
            yield number, error


def filled_lines(text: str) -> Iterator[tuple[int, str]]:
    """Yield the number and content of each line that is not blank."""
    for number, line in enumerate(text.split("\n"), 1):
        # Files that were joined keep their byte-order marks.
        if content := line.strip().lstrip("\ufeff"):
            yield number, content
