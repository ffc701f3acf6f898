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

DAGSTUHL = "dagstuhl"
LETTER_OF_NUMBER = {str(number): letter for number, letter in enumerate(CLASS_LETTERS)}

_DAGSTUHL_LETTERS = "XS-?QE<>[]o"
_TO_VGLC = str.maketrans(CLASS_LETTERS[: len(_DAGSTUHL_LETTERS)], _DAGSTUHL_LETTERS)
_NUMBERS = {letter: number for number, letter in enumerate(CLASS_LETTERS)}
_LETTERS = dict(enumerate(CLASS_LETTERS))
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
    levels: Sequence[list[TextRow]], numbering: str | None, path: Path
) -> tuple[Sequence[list[TextRow]], str]:
    """Return a file's levels in the letters that their numbers mean, and the alphabet of those."""
    if (numbering or _detect(levels, path)) == CLASSES:
        return levels, CLASSES
    for line, text in (row for rows in levels for row in rows):
        if any(letter in text for letter in CLASS_LETTERS[len(_DAGSTUHL_LETTERS) :]):
            message = f"{DAGSTUHL} numbers end at 10. Give `alphabet: {CLASSES}`, if it is that."
            raise InputError(Problem(message, path, line))
    return [[TextRow(line, text.translate(_TO_VGLC)) for line, text in r] for r in levels], VGLC


def _detect(levels: Sequence[list[TextRow]], path: Path) -> str:
    """Go by whether pipes are drawn whole, and by what stands on the ground and what floats."""
    whole_pipes = for_dagstuhl = for_classes = 0
    for rows in levels:
        if not all(set(row.text) <= _NUMBERS.keys() for row in rows):
            return CLASSES
        grid = np.pad(read_grid(rows, _NUMBERS, path, CLASSES), 1)
        here, below, left, right = grid[1:-1, 1:-1], grid[2:, 1:-1], grid[1:-1, :-2], grid[1:-1, 2:]
        if here.max() >= len(_DAGSTUHL_LETTERS):
            return CLASSES
        is_left_half = np.isin(here, (6, 8)) & (right == here + 1)
        is_right_half = np.isin(here, (7, 9)) & (left == here - 1)
        whole_pipes += (is_left_half & (below == 8)).sum()
        floats = np.isin(below, (_AIR, 5, 10))
        # 5 is a coin or an enemy, and 10 a koopa or a coin.
        fits = is_left_half | is_right_half | ((here == 5) & ~floats) | ((here == 10) & floats)
        for_dagstuhl += fits.sum()
        for_classes += ((here >= 5) & ~fits).sum()
    if for_dagstuhl <= for_classes:
        return CLASSES
    if whole_pipes:
        return DAGSTUHL
    cause = "these numbers could be the 13 classes, where 5 is a coin and 10 a koopa, or "
    cause += "DagstuhlGAN's, where 5 is an enemy and 10 a coin."
    fix = (
        f'Add the key "alphabet": "{CLASSES}" or "{DAGSTUHL}". A list goes beside it, as "levels".'
    )
    raise InputError(Problem(f"{cause} {fix}", path))
