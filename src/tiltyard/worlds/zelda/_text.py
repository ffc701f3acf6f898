"""Zelda rooms as text: the Video Game Level Corpus's dungeons, our own rows, and class numbers."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from tiltyard.core._errors import InputError, Problem, suggest
from tiltyard.core._fields import LineOf, Place, collecting
from tiltyard.core._source import Source
from tiltyard.worlds import _tile_text as tile_text
from tiltyard.worlds.zelda import _tiles as tile
from tiltyard.worlds.zelda._options import MAX_SLOTS
from tiltyard.worlds.zelda._tiles import CHARACTERS, ROOM_SHAPE, Rooms

# Interiors that a task can ask for by name.
LAYOUTS = {
    "plain": "............ " * 7,
    "pillars": """
        ............
        .##.#..#.##.
        ............
        .##......##.
        ............
        .##.#..#.##.
        ............
    """,
    "moat": """
        ............
        .~~~~~~~~~~.
        .~........~.
        .~........~.
        .~........~.
        .~~~~~~~~~~.
        ............
    """,
    "lake": """
        ............
        .~~~~~~~~~~.
        .~~~~~~~~~~.
        .~~......~~.
        .~~~~~~~~~~.
        .~~~~~~~~~~.
        ............
    """,
    "spiral": """
        ............
        .##########.
        .#........#.
        .#......#.#.
        .########.#.
        ..........#.
        .#########..
    """,
}


_VOID = len(CHARACTERS)
_VGLC_TILES = {
    **dict.fromkeys("FO", tile.FLOOR),
    **dict.fromkeys("WBIMS", tile.WALL),  # wall, block, block in liquid, statue and stairs
    "P": tile.WATER,
    "D": tile.PLAIN_DOOR,
    "-": _VOID,
}
_TILES = {
    character: number
    for spelling in (CHARACTERS, CHARACTERS.swapcase())
    for number, character in enumerate(spelling)
}


def looks_like_vglc(text: str) -> bool:
    """Tell whether this is meant as a VGLC dungeon, valid or not."""
    text = text.upper()
    return tile_text.is_mostly("".join(_VGLC_TILES), text) and "WWWW" in text


def read_vglc(source: Source) -> Rooms:
    """Read a dungeon into the game's orientation.

    Doors are plain and stay as drawn, so one may face a wall or an empty slot. Stairs are wall,
    since the text does not say where they lead.
    """
    rows = [tile_text.TextRow(line, text.upper()) for line, text in tile_text.split_rows(source)]
    grid = tile_text.read_grid(rows, _VGLC_TILES, source.path, "a VGLC dungeon")
    height, width = ROOM_SHAPE
    # The corpus is transposed. Text that someone has turned back is told by its size.
    upright = next((g for g in (grid.T, grid) if not np.remainder(g.shape, ROOM_SHAPE).any()), None)
    if upright is None:
        cause = f"{grid.shape[0]} lines of {grid.shape[1]} tiles do not divide into rooms."
        fix = f"In VGLC text each room is {width} lines of {height} tiles."
        raise InputError(Problem(f"{cause} {fix}", source.path))
    tiles = upright.reshape(len(upright) // height, height, -1, width).swapaxes(1, 2).copy()
    is_present = tiles[:, :, 0, 0] != _VOID
    if not is_present.any():
        message = "there is no room here. A room has `W` in its top left corner."
        raise InputError(Problem(message, source.path))
    tiles[tiles == _VOID] = tile.FLOOR
    tiles[~is_present] = tile.WALL
    return Rooms(tiles, is_present)


def read_rooms(value: Any, path: Path, line_of: LineOf = lambda item: None) -> Rooms:
    """Check the parsed `rooms` of a dungeon: rows of slots, each null, a name or rows of tiles."""
    if not (
        isinstance(value, list)
        and all(isinstance(row, list) and len(row) == len(value[0]) for row in value)
        and any(room is not None for row in value for room in row)
    ):
        message = "`rooms` must list equally long rows of slots, with a room in at least one."
        raise InputError(Problem(f"{message} An empty slot is null.", path, line_of(value)))
    check_size(len(value), len(value[0]), path)
    is_present = np.array([[room is not None for room in row] for row in value])
    tiles = np.full((*is_present.shape, *ROOM_SHAPE), tile.WALL, np.uint8)
    problems: list[Problem] = []
    for y, x in np.argwhere(is_present).tolist():
        with collecting(problems, Place(path, line_of(value[y][x]) or line_of(value[y]))):
            tiles[y, x] = _read_room(value[y][x], f"room [{x}, {y}]", line_of)
    if problems:
        raise InputError(*problems[: tile_text.MAX_PROBLEMS])
    return Rooms(tiles, is_present)


def check_size(down: int, across: int, path: Path) -> None:
    if max(down, across) > MAX_SLOTS:
        cause = f"{across} x {down} slots are over the limit of {MAX_SLOTS} x {MAX_SLOTS}."
        raise InputError(Problem(f"{cause} Use fewer rooms.", path))


def write_rooms(rooms: Rooms) -> list[list[list[str] | None]]:
    """Return what `read_rooms` reads."""
    return [
        [
            tile_text.write_grid(rooms.tiles[y, x], CHARACTERS) if has else None
            for x, has in enumerate(row)
        ]
        for y, row in enumerate(rooms.is_present)
    ]


def _read_room(rows: Any, name: str, line_of: LineOf) -> Sequence[Sequence[int]]:
    height, width = ROOM_SHAPE
    if isinstance(rows, str):
        words = rows.split()
        rows = _named_room(words[0].lower(), name) if len(words) == 1 else words
    if not isinstance(rows, list) or len(rows) != height:
        raise InputError(f"{name} must be null, a layout's name or a list of {height} strings.")
    for number, written in enumerate(rows, 1):
        row = written.strip() if isinstance(written, str) else ""
        if len(row) != width:
            hint = " In YAML, quote it: `#` starts a comment." if written is None else ""
            message = f"row {number} of {name} must be a string of {width} tiles.{hint}"
            raise InputError(Problem(message, line=line_of(written)))
        if unknown := [character for character in row if character not in _TILES]:
            cause = f"{unknown[0]!r} in row {number} of {name} is not a tile."
            message = f"{cause} Use one of: {' '.join(CHARACTERS)}"
            raise InputError(Problem(message, line=line_of(written)))
    return [[_TILES[character] for character in row.strip()] for row in rows]


def _named_room(layout: str, name: str) -> list[str]:
    if layout not in LAYOUTS:
        raise InputError(f"{name} names no layout: {layout!r:.40}. {suggest(layout, LAYOUTS)}")
    wall = ["#" * ROOM_SHAPE[1]] * 2
    return [*wall, *(f"##{row}##" for row in LAYOUTS[layout].split()), *wall]
