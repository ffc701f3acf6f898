"""Levels as tasks: from text, from YAML or JSON, and as text for the Mario AI Framework.

A mapping gives a level whole as `rows`, or as `segments` that stand side by side.
"""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from tiltyard.core import _yaml as yaml
from tiltyard.core._errors import InputError, Problem, suggest
from tiltyard.core._fields import FieldReader, check_fields
from tiltyard.core._identity import hash_text
from tiltyard.core._json import filled_lines
from tiltyard.core._options import Choice, Number
from tiltyard.core._registry import STRUCTURED_SUFFIXES
from tiltyard.core._source import Source
from tiltyard.core._task import Task
from tiltyard.worlds._lines import is_named_as_lines
from tiltyard.worlds._tile_text import MAX_TILES, TextRow, check_tile_count, read_grid, split_rows
from tiltyard.worlds.mario import _text as mario_text
from tiltyard.worlds.mario._rules import TileMap, make_tile_map
from tiltyard.worlds.mario._text import CLASSES, FRAMEWORK, ParsedLevel, join_rows, write_level
from tiltyard.worlds.mario._tiles import EMPTY, MarioLevel, Tiles

WORLD = "mario"
FRAMEWORK_ROWS = 16
KEYS, SEGMENT_KEYS = ("world", "alphabet", "rows", "segments"), ("rows", "repeat")

_ALPHABET, _REPEAT = Choice(None, mario_text.ALPHABETS), Number(1, 0, MAX_TILES)
_LETTER_OF_NUMBER = {str(number): letter for number, letter in enumerate(mario_text.CLASS_LETTERS)}


@dataclass(frozen=True, slots=True, eq=False)
class MarioTask:
    """The content of a Mario task."""

    level: MarioLevel
    text: str  # a file that stands alone
    warnings: tuple[Problem, ...]


def read_tasks(source: Source) -> list[Task]:
    path = source.path
    tasks: list[Task] = []
    for line, text in filled_lines(source.text) if is_named_as_lines(source) else ():
        try:
            parsed = _read_mapping(Source(text, path))._replace(warnings=[])
            tasks.append(_task(parsed, f"{path.stem}#{len(tasks) + 1}", path))
        except InputError as error:
            raise InputError(*(replace(p, line=line) for p in error.problems)) from None
    if tasks:
        return tasks
    is_mapping = path.suffix.lower() in STRUCTURED_SUFFIXES
    parsed = _read_mapping(source) if is_mapping else mario_text.read_level(source)
    return [_task(parsed, path.stem, path)]


def level_task(tiles: Tiles, name: str) -> Task:
    """Return the task of a level in the 13 classes, unextended."""
    return _task(ParsedLevel(MarioLevel(np.array(tiles, np.uint8)), CLASSES, []), name, None)


def tile_map_of(task: Task) -> TileMap:
    return make_tile_map(task.content.level)


def framework_text(task: Task) -> str:
    """Return the level as it is solved, with its start and flag, under sky up to 16 rows."""
    level, tile_map = task.content.level, tile_map_of(task)
    rows = len(tile_map.tiles)
    sky = max(FRAMEWORK_ROWS - rows, 0)
    tiles = np.pad(tile_map.tiles, ((sky, 0), (0, 0)), constant_values=EMPTY)
    x, y, _ = tile_map.start
    flag_y = level.flag[1] if level.flag else rows - 2
    start, flag = (x, y + sky), (tile_map.goal_x, flag_y + sky)
    drawn = MarioLevel(tiles, is_drawn=True, start=start, flag=flag)
    return write_level(drawn, FRAMEWORK)


def _task(parsed: ParsedLevel, name: str, path: Path | None) -> Task:
    level, alphabet, warnings = parsed
    text = join_rows(level.lines, alphabet) if level.lines else write_level(level, alphabet)
    content = MarioTask(level, text, tuple(warnings))
    return Task(world=WORLD, id=_level_id(level), content=content, name=name, path=path)


def _level_id(level: MarioLevel) -> str:
    """Hash the level as it is played, spelt in the 13 classes unless it has a start or a flag."""
    tile_map = make_tile_map(level)
    tiles = tile_map.tiles[:, tile_map.margin : tile_map.margin + level.tiles.shape[1]]
    alphabet = FRAMEWORK if level.start or level.flag else CLASSES
    text = write_level(replace(level, tiles=tiles.copy(), is_drawn=True), alphabet)
    is_faithful = False  # an alphabet may not be able to spell a pipe of an odd shape
    with suppress(InputError):
        copy = mario_text.read_level(Source(text, Path()), alphabet).level
        is_faithful = np.array_equal(make_tile_map(copy).tiles, tile_map.tiles)
    lost = "" if is_faithful else tile_map.tiles.tobytes().hex()
    return hash_text(text + lost + "".join(map(str, mario_text.approximated(level))))


def _read_mapping(source: Source) -> ParsedLevel:
    """Read a level. Keys unlike ours only draw a warning: programs store their results there."""
    root, path = source.yaml, source.path
    reader = FieldReader(path, is_stored=source.is_stored)
    fields = reader.fields(root if isinstance(root, yaml.Mapping) else {}, KEYS, unknown="allow")
    alphabet = fields.read("alphabet", _ALPHABET)
    reader.finish()
    if ("rows" in fields) == ("segments" in fields):
        message = "a Mario level is a mapping with either `rows` or `segments`. Give one of them."
        raise InputError(Problem(message, path, root.line))
    if "rows" in fields:
        rows = _rows(fields["rows"], path)
        alphabet = alphabet or (CLASSES if _holds_numbers(fields["rows"]) else None)
    else:
        rows = _side_by_side(fields["segments"], path)
    parsed = mario_text.read_rows(rows, path, alphabet)
    if ignored := [key for key, value in fields.others.items() if not yaml.is_null(value)]:
        message = f"these keys are ignored: {', '.join(ignored):.200}. {suggest(ignored[0], KEYS)}"
        parsed.warnings.append(Problem(message, path, fields.others[ignored[0]].line))
    return parsed


def _rows(node: yaml.Node, path: Path) -> list[TextRow]:
    """Read a block of text, or a list whose rows are text or lists of tiles."""
    if isinstance(node, yaml.Scalar):  # a block starts on the line after its `|`
        block = split_rows(Source(node.text, path))
        return [TextRow(node.line + line, text) for line, text in block]
    if isinstance(node, yaml.Mapping):
        raise InputError(Problem("this is a mapping. List the rows instead.", path, node.line))
    rows, size = [], 0
    for item in node.items:
        rows.append(TextRow(item.line, _row_text(item, path)))
        size += len(rows[-1].text)
        check_tile_count(size, path)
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


def _side_by_side(node: yaml.Node, path: Path) -> list[TextRow]:
    """Stand segments on one bottom row, with sky above the shorter ones."""
    segments = list(_segments(node, path))
    height = max((len(rows) for rows, _ in segments), default=0)
    check_tile_count(height * sum(len(rows[0].text) * repeat for rows, repeat in segments), path)
    standing = [_under_sky(rows, repeat, height) for rows, repeat in segments if repeat]
    return [TextRow(node.line, "".join(parts)) for parts in zip(*standing, strict=True)]


def _segments(node: yaml.Node, path: Path) -> Iterator[tuple[list[TextRow], int]]:
    """Yield each segment's rows, and how often it stands in a row."""
    if isinstance(node, yaml.Scalar):
        raise InputError(Problem("`segments` is one value. List the segments.", path, node.line))
    # A mapping's keys give a template's choices their names.
    items = node.items if isinstance(node, yaml.Sequence) else [value for _, value in node.pairs]
    size = 0
    for item in items:
        if yaml.is_null(item):  # a template may leave a segment out
            continue
        written = item if isinstance(item, yaml.Mapping) else {"rows": item}
        fields = check_fields(written, SEGMENT_KEYS, path)
        repeat = fields.read("repeat", _REPEAT)
        fields.reader.finish()
        if not (rows := _rows(fields["rows"], path) if "rows" in fields else []):
            raise InputError(Problem("this segment has no `rows`. Add some.", path, item.line))
        # Each segment is read here, so that its faults have their own lines.
        size += read_grid(rows, mario_text.ANY_ALPHABET, path, "any alphabet").size
        check_tile_count(size, path)
        yield rows, repeat


def _under_sky(rows: Sequence[TextRow], repeat: int, height: int) -> list[str]:
    sky = ["-" * len(rows[0].text)] * (height - len(rows))
    return [text * repeat for text in (*sky, *(row.text for row in rows))]
