"""Levels saved as grids of numbers, of which there are two numberings.

GameGAN's is that of the 13 classes. DagstuhlGAN's is VGLC's letters in the order `XS-?QE<>[]o`.
Grids are first spelt in the letters of the 13 classes, and translated if they are the other.
"""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from tiltyard.core._errors import InputError, Problem
from tiltyard.worlds._tile_text import TextRow, check_tile_count, read_grid
from tiltyard.worlds.mario._text import CLASS_LETTERS, CLASSES, VGLC
from tiltyard.worlds.mario._tiles import Tiles

DAGSTUHL = "dagstuhl"
LETTER_OF_NUMBER = {str(number): letter for number, letter in enumerate(CLASS_LETTERS)}

_DAGSTUHL_LETTERS = "XS-?QE<>[]o"
_TO_VGLC = str.maketrans(CLASS_LETTERS[: len(_DAGSTUHL_LETTERS)], _DAGSTUHL_LETTERS)
_NUMBERS = {letter: number for number, letter in enumerate(CLASS_LETTERS)}
_LETTERS = dict(enumerate(CLASS_LETTERS))
_SHARED_LETTERS = set(CLASS_LETTERS[: len(_DAGSTUHL_LETTERS)])  # of the numbers that both have
_AIR = 2


def spell_grids(value: Any, path: Path) -> list[list[TextRow]]:
    """Check parsed JSON that is one grid or a list of them."""
    match value:
        case [[int() | float(), *_], *_]:
            grids = [value]
        case [_, *_]:
            grids = value
        case _:
            raise InputError(Problem("this lists no levels. List some, as rows of numbers.", path))
    levels = []
    for number, grid in enumerate(grids, 1):
        try:
            texts = ["".join(_LETTERS[tile] for tile in row) for row in grid]
        except (KeyError, TypeError):
            texts = []
        if len({*map(len, texts)}) != 1 or not texts[0]:
            form = "equally long rows of whole numbers from 0 to 12"
            raise InputError(Problem(f"level {number} must be {form}. Check the game.", path))
        check_tile_count(len(texts) * len(texts[0]), path)
        levels.append([TextRow(1, text) for text in texts])
    return levels


def renumber(
    levels: Sequence[list[TextRow]], numbering: str | None, path: Path, *, is_bare: bool = False
) -> tuple[Sequence[list[TextRow]], str]:
    """Return a file's levels in the letters that their numbers mean, and the alphabet of those.

    A bare file has nothing but numbers.
    """
    if (numbering or _detect(levels, path, is_bare)) == CLASSES:
        return levels, CLASSES
    for line, text in (row for rows in levels for row in rows):
        if set(text) & (_NUMBERS.keys() - _SHARED_LETTERS):
            message = f"{DAGSTUHL} numbers end at 10. Give `alphabet: {CLASSES}`, if it is that."
            raise InputError(Problem(message, path, line))
    return [[TextRow(line, text.translate(_TO_VGLC)) for line, text in r] for r in levels], VGLC


def _detect(levels: Sequence[list[TextRow]], path: Path, is_bare: bool) -> str:
    """Go by 6 to 9, which in DagstuhlGAN only ever form pipes, and failing that by 5 and 10."""
    if not all(set(row.text) <= _SHARED_LETTERS for rows in levels for row in rows):
        return CLASSES
    grids = (read_grid(rows, _NUMBERS, path, CLASSES) for rows in levels)
    pipes, in_pipes, strays, suit_dagstuhl, suit_classes = np.sum([*map(_evidence, grids)], axis=0)
    if pipes and in_pipes > strays:
        return DAGSTUHL
    # Enemies float in the corpus too, so in DagstuhlGAN's kind of file any 5 or 10 is in doubt.
    doubts = suit_dagstuhl + suit_classes if is_bare else suit_dagstuhl - suit_classes
    if not pipes and (strays > in_pipes or in_pipes + doubts <= 0):
        return CLASSES
    cause = "these numbers could be the 13 classes, where 5 is a coin and 10 a koopa, or "
    cause += "DagstuhlGAN's, where 5 is an enemy and 10 a coin."
    fix = f'Add the key "alphabet": "{CLASSES}" or "{DAGSTUHL}".'
    fix += ' Put the grids beside it, in a list under "levels".' * is_bare
    raise InputError(Problem(f"{cause} {fix}", path))


def _evidence(tiles: Tiles) -> list[int]:
    """Count whole pipes, 6 to 9 in and out of pipes, and the 5 and 10 that suit each numbering."""
    grid = np.pad(tiles, 1)
    above, below, left, right = grid[:-2, 1:-1], grid[2:, 1:-1], grid[1:-1, :-2], grid[1:-1, 2:]
    is_left, is_right = np.isin(tiles, (6, 8)), np.isin(tiles, (7, 9))
    has_right, has_left = is_left & (right == tiles + 1), is_right & (left == tiles - 1)
    body = 8 + is_right  # a generator or a segment's edge may leave half of a pipe
    is_stacked = (is_left | is_right) & ((below == body) | (above == body - 2))
    in_pipe = has_right | has_left | is_stacked
    floats = np.isin(below, (_AIR, 5, 10))  # as coins do, unlike most enemies
    masks = has_right & (below == 8), in_pipe, (is_left | is_right) & ~in_pipe
    suits = tiles == np.where(floats, 10, 5), tiles == np.where(floats, 5, 10)
    return [int(mask.sum()) for mask in (*masks, *suits)]
