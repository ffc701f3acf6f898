"""The text view's expert: it removes what is wrong, then places the rest with supports."""

import re
from collections import Counter
from collections.abc import Generator, Iterable
from itertools import takewhile

from tiltyard.core._text import ToolCall
from tiltyard.worlds.voxel._grid import COLOURS, GROUND, STOCK, Blocks, Cell, unsupported
from tiltyard.worlds.voxel._listing import read_blocks

MAX_BLOCKS = STOCK * len(COLOURS)  # in a call


class VoxelExpert:
    """Is told the `target` that an instruction states. Without one it reads it from the text."""

    def __init__(self, target: Blocks | None) -> None:
        self._target = target
        self._calls: Generator[ToolCall, str, None] | None = None

    def act(self, text: str) -> ToolCall:
        if self._calls is None:
            self._calls = self._play(text)
            return next(self._calls)
        return self._calls.send(text)

    def _play(self, text: str) -> Generator[ToolCall, str, None]:
        target = (yield from _read("target", text)) if self._target is None else self._target
        while not text.startswith("Error"):
            standing = yield from _read("standing", text)
            if wrong := [cell for cell, colour in standing.items() if target.get(cell) != colour]:
                cells = [dict(zip("xyz", cell, strict=True)) for cell in wrong[:MAX_BLOCKS]]
                text = yield ToolCall("remove", {"blocks": cells})
            elif added := _with_supports(standing, target):
                blocks = [
                    {"x": x, "y": y, "z": z, "colour": COLOURS[colour - 1]}
                    for (x, y, z), colour in sorted(added.items())
                ]
                text = yield ToolCall("place", {"blocks": blocks})
            else:
                break
        while True:
            yield ToolCall("finish")


def _read(what: str, text: str) -> Generator[ToolCall, str, Blocks]:
    """Read the list of blocks that begins in a text, and ask for its other pages."""
    pattern = rf"^{what.title()}(?:, page 1 of (\d+))?:\n((?:.+\n?)*)"
    count, first = re.findall(pattern, text, re.MULTILINE)[-1]
    blocks = read_blocks(first)
    for page in range(2, int(count or 1) + 1):
        blocks |= read_blocks((yield ToolCall("read", {"what": what, "page": page})))
    return blocks


def _with_supports(standing: Blocks, target: Blocks) -> Blocks:
    """Return the missing blocks, with a pillar under each floating group as far as stocks last."""
    added = {cell: colour for cell, colour in target.items() if cell not in standing}
    used = Counter(target.values())
    spare = [c for c in range(1, len(COLOURS) + 1) for _ in range(STOCK - used[c])]
    spare.sort(key=lambda colour: -used[colour])  # the last are unlike the build's own
    while floating := unsupported(standing, added):
        pillar = _shortest_pillar(floating, {**standing, **added})
        if len(pillar) > len(spare):
            break
        added |= {cell: spare.pop() for cell in pillar}
    return {cell: colour for cell, colour in added.items() if cell not in floating}


def _shortest_pillar(floating: set[Cell], blocks: Blocks) -> list[Cell]:
    def gap_under(x: int, y: int, z: int) -> list[Cell]:
        below: Iterable[Cell] = ((x, level, z) for level in range(y - 1, GROUND - 1, -1))
        return list(takewhile(lambda cell: cell not in blocks or cell in floating, below))

    # A tie goes to the column that a sweep from the north builds first.
    in_order = sorted(floating, key=lambda c: (c[2], c[0] if c[2] % 2 else -c[0], c[1]))
    return min((gap_under(*cell) for cell in in_order), key=len)
