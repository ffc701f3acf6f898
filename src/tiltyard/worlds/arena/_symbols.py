"""What sign boards show: named symbols, patterns such as `01/1*`, or `13x11` of random cells."""

import re

from tiltyard.core._errors import suggest

DARK, LIGHT, EITHER = range(3)
MAX_SIDE = 64

_LEFT = "0001000/0010000/0100000/1111111/0100000/0010000/0001000"
_NAMED = {
    "default": "0",
    "left-arrow": _LEFT,
    "right-arrow": "/".join(row[::-1] for row in _LEFT.split("/")),
    "up-arrow": "0001000/0011100/0101010/1001001/0001000/0001000/0001000",
    "down-arrow": "0001000/0001000/0001000/1001001/0101010/0011100/0001000",
    "u-turn-arrow": "0001110/0010001/0010001/0010001/1111101/0111001/0010001",
    "letter-a": "0011100/0100010/0100010/0111110/0100010/0100010/0100010",
    "letter-b": "0111100/0100010/0100010/0111100/0100010/0100010/0111100",
    "letter-c": "0011110/0100000/0100000/0100000/0100000/0100000/0011110",
    "square": "1111111/1000001/1000001/1000001/1000001/1000001/1111111",
    "circle": "0011100/0100010/1000001/1000001/1000001/0100010/0011100",
    "triangle": "0001000/0001000/0010100/0010100/0100010/0100010/1111111",
    "star": "0001000/0001000/1111111/0111110/0011100/0110110/0100010",
    "tick": "0000000/0000001/0000010/0000100/1001000/0110000/0100000",
    "cross": "1000001/0100010/0010100/0001000/0010100/0100010/1000001",
}
_CELLS = {"0": DARK, "1": LIGHT, "*": EITHER}


def symbol_cells(name: str) -> list[list[int]] | None:
    """Return rows of cells, top first, or None if the name means nothing."""
    name = name.lower()
    if size := re.fullmatch(r"(\d{1,3})x(\d{1,3})", name):
        rows = ["*" * int(size[1])] * int(size[2])
    elif name in _NAMED:
        inner = [f"0{row}0" for row in _NAMED[name].split("/")]
        rows = ["0" * len(inner[0]), *inner, "0" * len(inner[0])]
    else:
        rows = name.split("/")
    is_grid = len({len(row) for row in rows}) == 1 and set("".join(rows)) <= _CELLS.keys()
    if not is_grid or not 0 < len(rows[0]) <= MAX_SIDE or len(rows) > MAX_SIDE:
        return None
    return [[_CELLS[cell] for cell in row] for row in rows]


def symbol_fault(name: str) -> str | None:
    if symbol_cells(name):
        return None
    return (
        f"{name[:40]!r} is not a symbol or a pattern of at most {MAX_SIDE} equal rows, so the "
        f"sign stays blank. {suggest(name, _NAMED)}"
    )
