"""Blocks and instructions as text, in pages short enough for a language model."""

import re
from collections.abc import Iterable, Iterator
from itertools import groupby, product

from tiltyard.worlds.voxel._grid import COLOURS, Blocks, Cell, colour_number

PAGE_TOKENS = 190

# About a token each at most, in tokenizers that spend one on every digit or unusual byte.
_TOKEN = re.compile(rb" ?[A-Za-z]{1,3}| ?\(-?|,-?|\.\.-?|.", re.DOTALL)
_WORD = re.compile(r"\s?\S{1,20}|\s")
_BOX = re.compile(r"\(([-\d.]+),([-\d.]+),([-\d.]+)\)")


def estimate_tokens(text: str) -> int:
    return len(_TOKEN.findall(text.encode()))


def say_cell(cell: Cell) -> str:
    return "({},{},{})".format(*cell)


def block_pages(blocks: Blocks) -> list[str]:
    """List blocks with a line for each colour, as in `red (0,-1..2,3) (1,-1,3)`."""
    boxes = [
        (name, box)
        for colour, name in enumerate(COLOURS, 1)
        for box in _boxes({cell for cell, own in blocks.items() if own == colour})
    ]
    return [
        "\n".join(
            name + "".join(box for _, box in own)
            for name, own in groupby(boxes[page], key=lambda pair: pair[0])
        )
        for page in _pages(box for _, box in boxes)
    ]


def read_blocks(text: str) -> dict[Cell, int]:
    """Return the blocks of those lines of a text that `block_pages` could have written."""
    blocks = {}
    for line in text.splitlines():
        name, _, boxes = line.partition(" ")
        for box in _BOX.findall(boxes) if name in COLOURS else ():
            for x, y, z in product(*map(_read_span, box)):
                blocks[x, y, z] = colour_number(name)
    return blocks


def text_pages(text: str) -> list[str]:
    """Fill the pages from the last, since a dialogue ends with what is to be done."""
    words = _WORD.findall(text)[::-1]
    return ["".join(words[page][::-1]).strip() for page in _pages(words)][::-1]


def _pages(items: Iterable[str]) -> Iterator[slice]:
    start = tokens = 0
    for number, item in enumerate(items):
        cost = estimate_tokens(item)
        if tokens + cost > PAGE_TOKENS:
            yield slice(start, number)
            start, tokens = number, 0
        tokens += cost
    yield slice(start, None)


def _boxes(cells: set[Cell]) -> Iterator[str]:
    """Cover the cells with boxes, each grown along y, x and z in turn. The set is used up."""
    while cells:
        spans = [range(n, n + 1) for n in min(cells)]
        for axis in (1, 0, 2):
            while cells.issuperset(
                product(*spans[:axis], [end := spans[axis].stop], *spans[axis + 1 :])
            ):
                spans[axis] = range(spans[axis].start, end + 1)
        cells.difference_update(product(*spans))
        yield f" ({','.join(map(_say_span, spans))})"


def _say_span(span: range) -> str:
    return f"{span[0]}..{span[-1]}" if len(span) > 1 else str(span[0])


def _read_span(text: str) -> range:
    first, _, last = text.partition("..")
    return range(int(first), int(last or first) + 1)
