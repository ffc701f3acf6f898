"""Levels in YAML or JSON: whole as `rows`, or as `segments` that stand side by side."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from tiltyard.core import _yaml as yaml
from tiltyard.core._errors import InputError, Problem, check_keys, suggest
from tiltyard.core._options import Choice, Number, Option
from tiltyard.core._source import Source
from tiltyard.worlds._tile_text import MAX_TILES, Row, read_grid, split_rows
from tiltyard.worlds.mario._text import (
    ALPHABETS,
    ANY_ALPHABET,
    CLASS_LETTERS,
    CLASSES,
    Reading,
    read_rows,
)

KEYS, SEGMENT_KEYS = ("world", "alphabet", "rows", "segments"), ("rows", "repeat")

_ALPHABET, _REPEAT = Choice(None, ALPHABETS), Number(1, 0, MAX_TILES)
_LETTER_OF_NUMBER = {str(number): letter for number, letter in enumerate(CLASS_LETTERS)}


def read_mapping(source: Source) -> Reading:
    """Read a level. Keys unlike ours only draw a warning: programs store their results there."""
    root, path = source.yaml, source.path
    fields = _fields(root, KEYS, path, allows_others=True)
    if ("rows" in fields) == ("segments" in fields):
        message = "a Mario level is a mapping with either `rows` or `segments`. Give one of them."
        raise InputError(Problem(message, path, root.line))
    alphabet = _setting(fields, "alphabet", _ALPHABET, path)
    if "rows" in fields:
        rows = _rows(fields["rows"], path)
        alphabet = alphabet or (CLASSES if _holds_numbers(fields["rows"]) else None)
    else:
        rows = _side_by_side(fields["segments"], path)
    reading = read_rows(rows, path, alphabet)
    if ignored := [key for key in fields if key not in KEYS]:
        message = f"these keys are ignored: {', '.join(ignored):.200}. {suggest(ignored[0], KEYS)}"
        reading.warnings.append(Problem(message, path, fields[ignored[0]].line))
    return reading


def _fields(
    node: yaml.Node, known: Sequence[str], path: Path, *, allows_others: bool
) -> dict[str, yaml.Node]:
    pairs = node.pairs if isinstance(node, yaml.Mapping) else []
    lines = {key.text: key.line for key, _ in pairs}
    check_keys(lines, known, path, lines.get, allows_others=allows_others)
    return {key.text.strip().lower(): value for key, value in pairs if not yaml.is_null(value)}


def _setting(fields: dict[str, yaml.Node], key: str, option: Option, path: Path) -> Any:
    if (node := fields.get(key)) is None:
        return option.default
    try:
        return option.read(key, node.text if isinstance(node, yaml.Scalar) else "not one value")
    except InputError as error:
        raise InputError(Problem(str(error), path, node.line)) from None


def _rows(node: yaml.Node, path: Path) -> list[Row]:
    """Read a block of text, or a list whose rows are text or lists of tiles."""
    if isinstance(node, yaml.Scalar):  # a block starts on the line after its `|`
        return [Row(node.line + line, text) for line, text in split_rows(Source(node.text, path))]
    if isinstance(node, yaml.Mapping):
        raise InputError(Problem("this is a mapping. List the rows instead.", path, node.line))
    rows, size = [], 0
    for item in node.items:
        rows.append(Row(item.line, _row_text(item, path)))
        size += len(rows[-1].text)
        _check_size(size, path)
    return rows


def _row_text(node: yaml.Node, path: Path) -> str:
    text = ""
    for part in node.items if isinstance(node, yaml.Sequence) else [node]:
        # Unquoted, YAML takes `-` for a list, `#` for a comment and `!` for a tag.
        if not isinstance(part, yaml.Scalar) or part.tag or not part.text.strip():
            raise InputError(Problem("this is not a row of tiles. Quote it.", path, node.line))
        if part is node:
            return "".join(part.text.replace(",", " ").split())
        if len(letter := _LETTER_OF_NUMBER.get(part.text, part.text)) != 1:
            message = f"{part.text!r:.40} is not a tile. Give a letter, or a class from 0 to 12."
            raise InputError(Problem(message, path, part.line))
        text += letter
    return text


def _holds_numbers(node: yaml.Node) -> bool:
    match node:
        case yaml.Sequence([yaml.Sequence([yaml.Scalar(text), *_]), *_]):
            return text in _LETTER_OF_NUMBER
    return False


def _side_by_side(node: yaml.Node, path: Path) -> list[Row]:
    """Stand segments on one bottom row, with sky above the shorter ones."""
    segments = list(_segments(node, path))
    height = max((len(rows) for rows, _ in segments), default=0)
    _check_size(height * sum(len(rows[0].text) * repeat for rows, repeat in segments), path)
    standing = [_under_sky(rows, repeat, height) for rows, repeat in segments if repeat]
    return [Row(node.line, "".join(parts)) for parts in zip(*standing, strict=True)]


def _segments(node: yaml.Node, path: Path) -> Iterator[tuple[list[Row], int]]:
    """Yield each segment's rows, and how often it stands in a row."""
    if isinstance(node, yaml.Scalar):
        raise InputError(Problem("`segments` is one value. List the segments.", path, node.line))
    # A mapping's keys give a template's choices their names.
    items = node.items if isinstance(node, yaml.Sequence) else [value for _, value in node.pairs]
    size = 0
    for item in items:
        if yaml.is_null(item):  # a template may leave a segment out
            continue
        fields: dict[str, yaml.Node] = {"rows": item}
        if isinstance(item, yaml.Mapping):
            fields = _fields(item, SEGMENT_KEYS, path, allows_others=False)
        if not (rows := _rows(fields["rows"], path) if "rows" in fields else []):
            raise InputError(Problem("this segment has no `rows`. Add some.", path, item.line))
        size += read_grid(rows, ANY_ALPHABET, path, "any alphabet").size  # faults, on their lines
        _check_size(size, path)
        yield rows, _setting(fields, "repeat", _REPEAT, path)


def _under_sky(rows: Sequence[Row], repeat: int, height: int) -> list[str]:
    sky = ["-" * len(rows[0].text)] * (height - len(rows))
    return [text * repeat for text in (*sky, *(row.text for row in rows))]


def _check_size(tiles: int, path: Path) -> None:
    if tiles > MAX_TILES:
        raise InputError(Problem(f"this is over the limit of {MAX_TILES:,} tiles. Split it.", path))
