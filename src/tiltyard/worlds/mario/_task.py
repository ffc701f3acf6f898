"""Levels as tasks: from text, from YAML or JSON, and as text for the Mario AI Framework.

A mapping gives a level whole as `rows`, or as `segments` that stand side by side, or several as
`levels`. A bare list holds grids of numbers.
"""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import count
from pathlib import Path
from typing import NamedTuple

import numpy as np

from tiltyard.core import _yaml as yaml
from tiltyard.core._errors import InputError, Problem, suggest
from tiltyard.core._fields import FieldReader, check_fields
from tiltyard.core._identity import hash_text
from tiltyard.core._json import filled_lines, parse_json
from tiltyard.core._options import Choice, Number
from tiltyard.core._registry import STRUCTURED_SUFFIXES
from tiltyard.core._source import Source
from tiltyard.core._task import Task
from tiltyard.core._world import Options
from tiltyard.worlds._lines import is_named_as_lines
from tiltyard.worlds._tile_text import MAX_TILES, TextRow, check_tile_count, read_grid, split_rows
from tiltyard.worlds.mario import _text as mario_text
from tiltyard.worlds.mario._game.level import GameLevel, make_game_level
from tiltyard.worlds.mario._numbers import DAGSTUHL, LETTER_OF_NUMBER, renumber, spell_grids
from tiltyard.worlds.mario._options import allows
from tiltyard.worlds.mario._text import (
    CLASSES,
    FRAMEWORK,
    VGLC,
    ParsedLevel,
    join_rows,
    write_level,
)
from tiltyard.worlds.mario._tile_model.rules import TileMap, make_tile_map
from tiltyard.worlds.mario._tiles import EMPTY, MarioLevel, Tiles

WORLD = "mario"
FRAMEWORK_ROWS = 16
KEYS, SEGMENT_KEYS = ("world", "alphabet", "rows", "segments", "levels"), ("rows", "repeat")

_ALPHABET, _REPEAT = Choice(None, (*mario_text.ALPHABETS, DAGSTUHL)), Number(1, 0, MAX_TILES)
_NUMBER_LIST = re.compile(r"\s*(\[\s*){2,3}\d")


@dataclass(frozen=True, slots=True, eq=False)
class MarioTask:
    """The content of a Mario task."""

    level: MarioLevel
    game_level: GameLevel
    text: str  # a file that stands alone
    warnings: tuple[Problem, ...]
    approximations: tuple[Problem, ...]  # more warnings, for the tile model

    @property
    def tile_map(self) -> TileMap:
        return make_tile_map(self.level)

    def tile_map_under(self, options: Options) -> TileMap:
        return make_tile_map(self.level, can_jump=allows(options, "jumping"))


def read_tasks(source: Source) -> list[Task]:
    levels, stem = read_levels(source), source.path.stem
    is_numbered = len(levels) > 1 or is_named_as_lines(source)
    names = (f"{stem}#{number}" if is_numbered else stem for number in count(1))
    return [_task(parsed, name, source.path) for parsed, name in zip(levels, names, strict=False)]


def read_levels(source: Source) -> list[ParsedLevel]:
    path, levels = source.path, []
    for line, text in filled_lines(source.text) if is_named_as_lines(source) else ():
        try:
            levels += [one._replace(warnings=[]) for one in _read_structured(Source(text, path))]
        except InputError as error:
            raise InputError(*(replace(p, line=line) for p in error.problems)) from None
    if levels:
        return levels
    is_structured = path.suffix.lower() in STRUCTURED_SUFFIXES or ".json" in path.name.lower()
    return _read_structured(source) if is_structured else [mario_text.read_level(source)]


def level_task(tiles: Tiles, name: str) -> Task:
    """Return the task of a level in the 13 classes, unextended."""
    return _task(ParsedLevel(MarioLevel(np.array(tiles, np.uint8)), CLASSES, [], []), name, None)


def marked_task(level: MarioLevel, name: str) -> Task:
    """Return the task of a drawn level with a start and a flag, and whole pipes that stand apart.

    The framework's alphabet loses nothing of such a level, so its text alone gives the id.
    """
    level = replace(level, lines=tuple(mario_text.write_rows(level, FRAMEWORK)))
    text = "\n".join(level.lines) + "\n"
    content = MarioTask(level, make_game_level(level), text, (), ())
    return Task(world=WORLD, id=hash_text(text), content=content, name=name)


def framework_text(task: Task) -> str:
    """Return the level as the tile model plays it, with a start, a flag and at least 16 rows."""
    level, tile_map = task.content.level, task.content.tile_map
    rows = len(tile_map.tiles)
    sky = max(FRAMEWORK_ROWS - rows, 0)
    tiles = np.pad(tile_map.tiles, ((sky, 0), (0, 0)), constant_values=EMPTY)
    x, y, _ = tile_map.start
    flag_y = level.flag[1] if level.flag else rows - 2
    start, flag = (x, y + sky), (tile_map.goal_x, flag_y + sky)
    drawn = MarioLevel(tiles, is_drawn=True, start=start, flag=flag)
    return write_level(drawn, FRAMEWORK)


def _task(parsed: ParsedLevel, name: str, path: Path | None) -> Task:
    level, alphabet, warnings, approximations = parsed
    text = join_rows(level.lines, alphabet) if level.lines else write_level(level, alphabet)
    content = MarioTask(level, make_game_level(level), text, tuple(warnings), tuple(approximations))
    return Task(world=WORLD, id=_level_id(content), content=content, name=name, path=path)


def _level_id(content: MarioTask) -> str:
    """Hash the level spelt in one alphabet, and whatever either physics plays that this loses."""
    level, tile_map = content.level, content.tile_map
    tiles = tile_map.tiles[:, tile_map.margin : tile_map.margin + level.tiles.shape[1]]
    alphabet = FRAMEWORK if level.start or level.flag else CLASSES
    text = write_level(replace(level, tiles=tiles.copy(), is_drawn=True), alphabet)
    lost_tiles, lost_game = tile_map.tiles.tobytes().hex(), content.game_level.key()
    with suppress(InputError):  # an alphabet may not be able to spell a pipe of an odd shape
        copy = mario_text.read_level(Source(text, Path()), alphabet).level
        lost_tiles *= not np.array_equal(make_tile_map(copy).tiles, tile_map.tiles)
        lost_game *= make_game_level(copy).key() != lost_game
    return hash_text(text + lost_tiles + lost_game)


def _read_structured(source: Source) -> list[ParsedLevel]:
    """Keys unlike ours only draw a warning: programs store their results there."""
    path = source.path
    if _NUMBER_LIST.match(source.text):  # which may be long, and JSON is read far faster
        grids = spell_grids(parse_json(source.text, path), path)
        return _parse(*renumber(grids, None, path, is_bare=True), path)
    root = source.yaml
    reader = FieldReader(path, is_stored=source.is_stored)
    fields = reader.fields(root if isinstance(root, yaml.Mapping) else {}, KEYS, unknown="allow")
    alphabet = fields.read("alphabet", _ALPHABET)
    reader.finish()
    levels: Sequence[list[TextRow]]
    given = [key for key in ("rows", "segments") if key in fields]
    if given == ["rows"]:
        levels, are_numbers = [_rows(fields["rows"], path)], _holds_numbers(fields["rows"])
    elif given == ["segments"]:
        segments = list(_segments(fields["segments"], path))
        levels = [_side_by_side(segments, fields["segments"].line, path)]
        are_numbers = any(segment.holds_numbers for segment in segments)
    elif not given and isinstance(listed := fields.get("levels"), yaml.Sequence) and listed.items:
        levels = [_rows(item, path) for item in listed.items]
        are_numbers = _holds_numbers(listed.items[0])
    else:
        message = "a Mario level is a mapping with either `rows` or `segments`. Give one of them."
        raise InputError(Problem(message, path, root.line))
    if are_numbers:
        levels, alphabet = renumber(levels, alphabet, path)
    parsed = _parse(levels, alphabet, path)
    if ignored := [key for key, value in fields.others.items() if not yaml.is_null(value)]:
        message = f"these keys are ignored: {', '.join(ignored):.200}. {suggest(ignored[0], KEYS)}"
        parsed[0].warnings.append(Problem(message, path, fields.others[ignored[0]].line))
    return parsed


def _parse(levels: Sequence[list[TextRow]], alphabet: str | None, path: Path) -> list[ParsedLevel]:
    return [
        mario_text.read_rows(rows, path, VGLC if alphabet == DAGSTUHL else alphabet)
        for rows in levels
    ]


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
        if len(letter := LETTER_OF_NUMBER.get(part.text, part.text)) != 1:
            message = f"{part.text!r:.40} is not a tile. Give a letter, or a class from 0 to 12."
            raise InputError(Problem(message, path, part.line))
        text += letter
    return text


def _holds_numbers(node: yaml.Node) -> bool:
    match node:
        case yaml.Sequence([yaml.Sequence([yaml.Scalar(text), *_]), *_]):
            return text in LETTER_OF_NUMBER
    return False


class _Segment(NamedTuple):
    rows: list[TextRow]
    repeat: int  # how often it stands in a row
    holds_numbers: bool


def _side_by_side(segments: Sequence[_Segment], line: int, path: Path) -> list[TextRow]:
    """Stand segments on one bottom row, with sky above the shorter ones."""
    height = max((len(segment.rows) for segment in segments), default=0)
    check_tile_count(height * sum(len(rows[0].text) * repeat for rows, repeat, _ in segments), path)
    standing = [_under_sky(rows, repeat, height) for rows, repeat, _ in segments if repeat]
    return [TextRow(line, "".join(parts)) for parts in zip(*standing, strict=True)]


def _segments(node: yaml.Node, path: Path) -> Iterator[_Segment]:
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
        yield _Segment(rows, repeat, _holds_numbers(fields["rows"]))


def _under_sky(rows: Sequence[TextRow], repeat: int, height: int) -> list[str]:
    sky = ["-" * len(rows[0].text)] * (height - len(rows))
    return [text * repeat for text in (*sky, *(row.text for row in rows))]
