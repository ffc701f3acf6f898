"""Mario levels as text, in three alphabets that share letters but not their meanings.

`13-class` has a letter for each class, with pipes and cannons as markers. `vglc` (the Video Game
Level Corpus) and `framework` (the Mario AI Framework, which reads VGLC's letters too) draw them.
"""

import re
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tiltyard.core._errors import InputError, Problem, suggest
from tiltyard.core._source import Source
from tiltyard.worlds._tile_text import TextRow, is_mostly, read_grid, split_rows, write_grid
from tiltyard.worlds.mario import _tiles as tile
from tiltyard.worlds.mario._tiles import MarioLevel, Position, Tiles

CLASSES, VGLC, FRAMEWORK = ALPHABETS = ("13-class", "vglc", "framework")
MIN_ROWS, MAX_ROWS = 2, 64
PATH_MARK = "x"  # a brick among the 13 classes, and otherwise air that a player passed through
START_COLUMNS = 3  # in which a trail of path marks begins
MAX_TYPOS = 3  # letters of another alphabet that may be slips

# The character that is written for each tile, in the order of the tiles' numbers.
CLASS_LETTERS = "Xx-qQotpbgkrs"
_WRITTEN = {CLASSES: CLASS_LETTERS, VGLC: "XS-Q?o<<BEEEE>[]b", FRAMEWORK: "XS-!@otT*gkryttt*"}
_VGLC_TILES = {character: _WRITTEN[VGLC].index(character) for character in _WRITTEN[VGLC]}
_SAME_AS = {"M": "-", "F": "-", "|": "-", "#": "X", "D": "X", "C": "!", "U": "@", "L": "@"}
_NEARLY = {
    **{winged: (winged.lower(), "an enemy without wings") for winged in "GKRY"},
    "%": ("X", "solid from below too"),
    "1": ("@", "a block that is not hidden"),
    "2": ("!", "a block that is not hidden"),
}
_STAND_INS = _SAME_AS | {character: read_as for character, (read_as, _) in _NEARLY.items()}
_TILES = {
    CLASSES: {character: number for number, character in enumerate(_WRITTEN[CLASSES])}
    | {"E": tile.GOOMBA},
    VGLC: _VGLC_TILES,
    FRAMEWORK: _VGLC_TILES
    | {
        character: _WRITTEN[FRAMEWORK].index(_STAND_INS.get(character, character))
        for character in [*_WRITTEN[FRAMEWORK], *_STAND_INS]
    },
}
ANY_ALPHABET = _TILES[FRAMEWORK] | _TILES[CLASSES]
_HEADER = re.compile(r"^[ \t]*#[ \t]+alphabet[ \t]*[:=][ \t]*(\S+)", re.IGNORECASE | re.MULTILINE)


class ParsedLevel(NamedTuple):
    level: MarioLevel
    alphabet: str
    warnings: list[Problem]
    approximations: list[Problem]  # tiles that the tile model lacks


def looks_like_level(text: str) -> bool:
    """Tell whether this is meant as a Mario level, valid or not."""
    is_grid = is_mostly("".join(ANY_ALPHABET), text) and ("-" in text or "X" in text)
    # Zelda's VGLC text can be mostly `-` too, but every room has walls.
    return is_grid and "WWWW" not in text.upper()


def read_level(source: Source, alphabet: str | None = None) -> ParsedLevel:
    """Read a level. Its alphabet is the one given, or named by `# alphabet: NAME`, or detected."""
    rows, alphabet = split_rows(source), alphabet or _named_alphabet(source)
    if not alphabet and source.is_stored and any(PATH_MARK in row.text for row in rows):
        alphabet = CLASSES  # we never store path marks
    return read_rows(rows, source.path, alphabet)


def read_rows(rows: Sequence[TextRow], path: Path, alphabet: str | None) -> ParsedLevel:
    alphabet = alphabet or _detect(rows)
    if alphabet is None:
        cause = "each `t` could be a pipe's marker, which grows down, or part of a drawn pipe."
        if any(PATH_MARK in row.text for row in rows):
            cause = f"each `x` could be a brick, as in {CLASSES}, or a mark on the player's path."
        fix = f"Start the file with '# alphabet: {CLASSES}' or '# alphabet: {FRAMEWORK}'"
        raise InputError(Problem(f"{cause} {fix} (in YAML or JSON, as a key).", path))
    if alphabet != CLASSES:
        rows = [TextRow(line, text.replace(PATH_MARK, "-")) for line, text in rows]
    tiles = read_grid(rows, _TILES[alphabet], path, f"the {alphabet} alphabet")
    if not MIN_ROWS <= len(rows) <= MAX_ROWS:
        cause = f"a level is {MIN_ROWS} to {MAX_ROWS} rows high, and this is {len(rows):,}."
        raise InputError(Problem(f"{cause} Write one level, a line for each row.", path))
    if alphabet == FRAMEWORK:
        _shape_pipes_and_cannons(tiles, _characters(rows))
    warnings = _misread({"E": "a goomba, `g`, since it is VGLC's enemy"}, rows, path)
    warnings = warnings if alphabet == CLASSES else []
    start, flag = _start_and_flag(rows, path, warnings)
    lines = tuple(row.text for row in rows)
    level = MarioLevel(tiles, is_drawn=alphabet != CLASSES, start=start, flag=flag, lines=lines)
    nearly = {letter: f"{what} in the tile model" for letter, (_, what) in _NEARLY.items()}
    return ParsedLevel(level, alphabet, warnings, _misread(nearly, rows, path))


def write_level(level: MarioLevel, alphabet: str) -> str:
    return join_rows(write_rows(level, alphabet), alphabet)


def write_rows(level: MarioLevel, alphabet: str) -> list[str]:
    """Write the level at its own size.

    Only `framework` keeps the start and flag. `vglc` has one kind of enemy and one of pipe, and
    `13-class` loses where a drawn pipe ends.
    """
    tiles = level.classes() if alphabet == CLASSES else level.drawn()
    if alphabet == FRAMEWORK:
        tiles = np.where(_in_plant_pipes(tiles), np.uint8(tile.PLANT_PIPE), tiles)
    lines = write_grid(tiles, _WRITTEN[alphabet])
    for mark, place in (("M", level.start), ("F", level.flag)):
        if place and alphabet == FRAMEWORK:
            x, y = place
            lines[y] = lines[y][:x] + mark + lines[y][x + 1 :]
    return lines


def join_rows(lines: Sequence[str], alphabet: str) -> str:
    """Return a file of these rows, which names their alphabet if another would be detected."""
    detected = _detect([TextRow(0, line) for line in lines])
    if detected is None or (detected == CLASSES) != (alphabet == CLASSES):
        lines = [f"# alphabet: {alphabet}", *lines]
    return "\n".join(lines) + "\n"


def _named_alphabet(source: Source) -> str | None:
    if not (header := _HEADER.search(source.text)):
        return None
    if (name := header[1].lower()) not in ALPHABETS:
        line = source.text.count("\n", 0, header.start()) + 1
        message = f"there is no alphabet {header[1]!r}. {suggest(name, ALPHABETS)}"
        raise InputError(Problem(message, source.path, line))
    return name


def _detect(rows: Sequence[TextRow]) -> str | None:
    """Return the alphabet that explains most tiles, or None if the level's shape is in doubt."""
    counts = Counter("".join(row.text for row in rows).replace("-", ""))  # all alphabets have air
    marks = counts.pop(PATH_MARK, 0)
    known = {name: sum(counts[character] for character in _TILES[name]) for name in ALPHABETS}
    drawn = VGLC if known[VGLC] == known[FRAMEWORK] else FRAMEWORK
    if known[CLASSES] > known[drawn]:
        return CLASSES
    if marks:
        return _alphabet_of_marks(_characters(rows), drawn, marks, known[drawn] - known[CLASSES])
    if known[drawn] > known[CLASSES]:
        return drawn
    if counts["t"]:
        return _alphabet_of_pipes(_characters(rows))
    # Only shared letters are left. A drawn `b` is a base, and there is no `B` for it to carry.
    is_drawn = counts["E"] or (drawn == VGLC and not counts["b"])
    return drawn if is_drawn else CLASSES


def _alphabet_of_marks(
    characters: NDArray[np.str_], drawn: str, marks: int, drawn_letters: int
) -> str | None:
    """Tell bricks from path marks. `drawn_letters` counts the tiles that the 13 classes lack."""
    is_mark = characters == PATH_MARK
    covered = is_mark.any(axis=0).mean()
    is_trail = covered >= 0.5 or _has_trail_shape(is_mark, characters == "X")
    if drawn_letters:
        return drawn if is_trail or drawn_letters >= min(marks, MAX_TYPOS + 1) else None
    if np.isin(characters, list("gkrtb")).any():  # which no corpus with path marks has
        return None if covered == 1 and not is_mark.all(axis=1).any() else CLASSES
    if not is_trail:
        return CLASSES
    return drawn if (characters == "E").any() else None


def _has_trail_shape(is_mark: NDArray[np.bool_], is_solid: NDArray[np.bool_]) -> bool:
    """Even a part of a trail sets out on the first ground, or jumps along a diagonal."""
    sets_out = is_mark[:-1, :START_COLUMNS] & is_solid[1:, :START_COLUMNS]
    corners = is_mark[:-1, :-1], is_mark[1:, 1:], is_mark[:-1, 1:], is_mark[1:, :-1]
    is_diagonal = (corners[0] == corners[1]) & (corners[2] == corners[3])
    return bool(sets_out.any() or (is_diagonal & (corners[0] != corners[2])).any())


def _alphabet_of_pipes(characters: NDArray[np.str_]) -> str | None:
    """Tell markers, which stand alone, from drawn pipes, which are blocks of `t`."""
    pipes = np.pad(characters == "t", 1)
    here = pipes[1:-1, 1:-1]
    beside, stacked = pipes[1:-1, :-2] | pipes[1:-1, 2:], pipes[:-2, 1:-1] | pipes[2:, 1:-1]
    if (here & ~beside & ~stacked).any():
        return CLASSES
    would_grow = here[:-1] & (characters[1:] == "-")
    return None if (would_grow & ~(beside & stacked)[:-1]).any() else FRAMEWORK


def _characters(rows: Sequence[TextRow]) -> NDArray[np.str_]:
    width = min(len(row.text) for row in rows)  # ragged rows are reported later
    return (
        np.array([row.text[:width] for row in rows], f"U{width}").view("U1").reshape(len(rows), -1)
    )


def _shape_pipes_and_cannons(tiles: Tiles, characters: NDArray[np.str_]) -> None:
    """Give each tile its part, where the framework spells a whole shape with one letter."""
    for y, x in np.argwhere(np.isin(characters, list("tT*"))).tolist():
        is_top = y == 0 or characters[y - 1, x] != characters[y, x]
        left = tiles[y, x - 1] if x and characters[y, x - 1] == characters[y, x] else None
        if characters[y, x] == "*":
            tiles[y, x] = tile.CANNON if is_top else tile.CANNON_BASE
        elif not is_top:
            is_right = tiles[y - 1, x] in (tile.PIPE_TOP_RIGHT, tile.PIPE_RIGHT)
            tiles[y, x] = tile.PIPE_RIGHT if is_right else tile.PIPE_LEFT
        elif left in (tile.PIPE, tile.PLANT_PIPE):
            tiles[y, x] = tile.PIPE_TOP_RIGHT


def _in_plant_pipes(drawn: Tiles) -> NDArray[np.bool_]:
    inside = np.zeros(drawn.shape, bool)
    for top, x in np.argwhere(drawn == tile.PLANT_PIPE).tolist():
        end = top + 1
        while end < len(drawn) and drawn[end, x] == tile.PIPE_LEFT:
            end += 1
        right = np.s_[top:end, x + 1 : x + 2]
        inside[top:end, x] = True
        inside[right] = (drawn[right] == tile.PIPE_TOP_RIGHT) | (drawn[right] == tile.PIPE_RIGHT)
    return inside


def _start_and_flag(
    rows: Sequence[TextRow], path: Path, warnings: list[Problem]
) -> tuple[Position | None, Position | None]:
    start, flag = (_last(mark, rows, path, warnings) for mark in "MF")
    if start and start[1] == len(rows) - 1:
        message = "the start, 'M', is in the bottom row, where Mario dies. Add ground beneath it."
        raise InputError(Problem(message, path, rows[-1].line))
    if start and flag and flag[0] <= start[0]:
        message = f"the flag, 'F', is in column {flag[0] + 1}. Put it right of the start, 'M'."
        raise InputError(Problem(message, path, rows[flag[1]].line))
    return start, flag


def _last(
    mark: str, rows: Sequence[TextRow], path: Path, warnings: list[Problem]
) -> Position | None:
    places = [(hit.start(), y) for y, row in enumerate(rows) for hit in re.finditer(mark, row.text)]
    if len(places) > 1:
        x, y = places[-1]
        message = f"of {len(places)} {mark!r} marks the last counts, in column {x + 1}. Keep one."
        warnings.append(Problem(message, path, rows[y].line))
    return places[-1] if places else None


def _misread(meanings: dict[str, str], rows: Sequence[TextRow], path: Path) -> list[Problem]:
    """Point at the first of each character that is not read as just what it means."""
    warnings = []
    for line, text in rows:
        for character in [character for character in meanings if character in text]:
            place = f"{character!r} in column {text.index(character) + 1}"
            warnings.append(Problem(f"{place} is read as {meanings.pop(character)}.", path, line))
    return warnings
