"""A tree or state machine as an indented outline, in text or as a drawing."""

import math
from collections.abc import Iterator, Sequence
from functools import cache
from typing import NamedTuple

from PIL import ImageFont

from tiltyard.contest._controllers.individual import BehaviourTree, Compiled
from tiltyard.contest._controllers.interface import TAGS
from tiltyard.contest._controllers.program import LEVELS, CompileOptions
from tiltyard.contest._controllers.tree import WORDS, TreeNode
from tiltyard.core._drawing import Drawing, Line, Polygon, Shape, Text
from tiltyard.core._errors import InputError

MAX_DRAWN_ROWS = 2000

_COLOURS = {"action": "#0b5cad", "condition": "#a34a00", "transition": "#7a3e9d"}
_INK, _FAINT, _GUIDE, _BAR = "#22272e", "#8c959f", "#c4cad1", "#a9d8c4"
_TEXT, _ROW, _MARGIN, _HEADER, _BAR_WIDTH = 13, 18, 16, 62, 70
_LONGEST_LABEL = 80
_font = cache(ImageFont.load_default)


class OutlineRow(NamedTuple):
    """One line of an outline. Rows come in the order of `node_counts`."""

    level: int
    role: str
    label: str
    ticks: int | None = None


def outline(controller: Compiled, options: CompileOptions | None) -> list[OutlineRow]:
    """A configuration's `options` make the labels of conditions exact."""

    def entries(roots: Sequence[TreeNode], top: int) -> Iterator[OutlineRow]:
        waiting = [(top, node) for node in reversed(roots)]
        while waiting:
            level, node = waiting.pop()
            yield OutlineRow(level, node.kind.role, _label(node, options))
            waiting += [(level + 1, child) for child in reversed(node.children)]

    if isinstance(controller, BehaviourTree):
        return list(entries([controller.root], 0))
    lines = [OutlineRow(0, "composite", "State machine")]
    for state in controller.states:
        lines.append(OutlineRow(1, "state", state.name))
        for way in state.transitions:
            wait = f" after {way.after_s:g} s" * bool(way.after_s) + " when" * bool(way.conditions)
            target = controller.states[way.to].name
            lines.append(OutlineRow(2, "transition", f"go to {target}{wait}"))
            lines += entries(way.conditions, 3)
        lines += entries(state.actions, 2)
    return lines


def _label(node: TreeNode, options: CompileOptions | None) -> str:
    targets = options.targets if options else ()
    hidden = options and ("rayIndex" if options.by_side else "side")
    shown = {key: value for key, value in node.properties.items() if key != hidden}
    details = ", ".join(filter(None, (_word(node.name, *item, targets) for item in shown.items())))
    return f"{node.name}: {details}" if details else node.name


def _word(name: str, key: str, value: float, targets: Sequence[int]) -> str:
    """Say a property briefly, or not at all where it has its usual value."""
    if name in LEVELS:
        limit = LEVELS[name][1].get(int(value))
        return f"level {value}, never" if limit is None else f"at most {limit}"
    if key == "targetGameObject":
        if value == -1 and name == "GridCellContainsObject":
            return "empty"
        return TAGS[targets[int(value)]] if 0 <= value < len(targets) else f"#{value}"
    if key in WORDS:
        word = next((w for w, number in WORDS[key].items() if number == value), f"{key} {value}")
        return "" if word == "any" else word
    if key == "duration":
        return f"{value:g} s"
    short = {"rayIndex": "ray", "gridPositionX": "x", "gridPositionY": "y"}.get(key)
    return f"{short} {value}" if short else "" if value == 1 else f"{key} off"


def draw_outline(entries: Sequence[OutlineRow], title: str, note: str) -> Drawing:
    """Lay an outline out in columns, a unit to a pixel, with a bar for each count."""
    if len(entries) > MAX_DRAWN_ROWS:
        raise InputError(
            f"{len(entries):,} nodes are over a picture's limit of {MAX_DRAWN_ROWS:,}. "
            "Leave out -o to print them."
        )
    counts = [entry.ticks for entry in entries if entry.ticks is not None]
    columns = math.ceil(len(entries) / max(50, math.sqrt(len(entries) * 20)))
    rows = math.ceil(len(entries) / columns)
    indent = min(14, 420 / (1 + max(entry.level for entry in entries)))
    gutter = _BAR_WIDTH + 10 if counts else 0
    labels = [entry.label[:_LONGEST_LABEL] for entry in entries]
    shapes = [_text(_MARGIN, 22, title, _INK, 17), _text(_MARGIN, 44, note, _FAINT)]
    left = float(_MARGIN)
    guides, most = _guides(entries), max([1, *counts])
    for first in range(0, len(entries), rows):
        right = left
        if first:
            x = left - _MARGIN / 2
            shapes.append(Line([(x, _HEADER), (x, _HEADER + rows * _ROW)], _INK, 1))
        for place in range(first, min(first + rows, len(entries))):
            entry, y = entries[place], _HEADER + (place - first + 0.5) * _ROW
            colour = _COLOURS.get(entry.role, _INK)
            if counts:
                shapes += _bar(left, y, counts[place], most)
                colour = colour if counts[place] else _FAINT
            shapes += _branches(left + gutter, y, indent, entry.level, guides[place])
            x = left + gutter + entry.level * indent
            shapes.append(_text(x, y, labels[place], colour))
            right = max(right, x + _width(labels[place]))
        left = right + 3 * _MARGIN
    width = max(left - 2 * _MARGIN, 2 * _MARGIN + max(_width(title, 17), _width(note)))
    height = _HEADER + rows * _ROW + _MARGIN
    return Drawing(width=math.ceil(width), height=height, background=shapes)


def _guides(entries: Sequence[OutlineRow]) -> list[frozenset[int]]:
    """Return for each entry the levels at which a sibling is still to come below it."""
    below: list[frozenset[int]] = [frozenset()]
    for later in reversed(entries[1:]):
        below.append(frozenset(level for level in below[-1] if level < later.level) | {later.level})
    return below[::-1]


def _branches(
    left: float, y: float, indent: float, level: int, continuing: frozenset[int]
) -> Iterator[Shape]:
    top, bottom = y - _ROW / 2, y + _ROW / 2
    for depth in sorted(continuing):
        if depth <= level:
            x = left + (depth - 0.7) * indent
            yield Line([(x, top), (x, bottom)], _GUIDE, 1)
    if level:
        x = left + (level - 0.7) * indent
        yield Line([(x, top), (x, y), (x + indent / 2, y)], _GUIDE, 1)


def _bar(left: float, y: float, count: int, most: int) -> Iterator[Shape]:
    right, top, bottom = left + _BAR_WIDTH, y - _ROW / 2 + 2, y + _ROW / 2 - 2
    if count:
        start = right - max(1, _BAR_WIDTH * count / most)
        yield Polygon([(start, top), (right, top), (right, bottom), (start, bottom)], _BAR)
    figure = f"{count:,}"
    yield _text(right - 3 - _width(figure, 11), y, figure, _INK if count else _FAINT, 11)


def _text(left: float, y: float, text: str, colour: str, size: int = _TEXT) -> Shape:
    return Text((left + _width(text, size) / 2, y), text, size, colour)


def _width(text: str, size: int = _TEXT) -> float:
    # Pictures are drawn at twice the size, where letters are spaced a little differently.
    return float(_font(2 * size).getlength(text)) / 2
