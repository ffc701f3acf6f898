"""A template's output as fixed text with holes, so that only what varies is written again.

A hole is a whole entry of a block (`key: value` or `- value`), since nothing outside an entry
depends on the value in it. The text around the holes is found by writing the template once with
a marker in each. The canonical form, whose hash is the task's id, is cut up in the same way.
"""

import os
import re
from dataclasses import dataclass, field
from itertools import zip_longest

from tiltyard.core._identity import canonical, hash_text
from tiltyard.core._yaml import Mapping, Node, Scalar, Sequence
from tiltyard.core._yaml_writer import INLINE_TAGS, BlockSequence, write_yaml
from tiltyard.tasks._templates.parts import Group, Part, forks_in
from tiltyard.tasks._templates.resolve import Resolver

MAX_CACHED_CHARACTERS = 2_000_000  # per template, so that memory does not grow with the output


@dataclass(slots=True)
class _Hole:
    part: Part
    key: Scalar | None  # None in a list
    forks: slice  # the numbers of the forks in it
    indent: str = ""
    cached: dict[tuple[int, ...], tuple[str, str]] = field(default_factory=dict)

    def write(self, value: Node) -> str:
        entry = BlockSequence([value]) if self.key is None else Mapping([(self.key, value)])
        return write_yaml(entry)[:-1].replace("\n", "\n" + self.indent)


class Renderer:
    def __init__(self, root: Part) -> None:
        self._root = root
        self._holes: list[_Hole] = []
        self._room = MAX_CACHED_CHARACTERS
        self._text: list[str] = []  # fixed text at even positions
        self._canonical: list[str] = []
        self._canonical_order: list[int] = []
        if isinstance(root, Node) or _is_block(root):
            self._cut(f"hole{os.urandom(8).hex()}x")

    def fill(self, resolver: Resolver) -> tuple[str, str]:
        """Return the variation's text and its id."""
        if not self._text:
            node = resolver.build(self._root)
            return write_yaml(node), hash_text(canonical(node))
        taken = tuple(resolver.taken)
        fillings = [
            hole.cached.get(taken[hole.forks]) or self._write(hole, resolver)
            for hole in self._holes
        ]
        text, spelling = self._text.copy(), self._canonical.copy()
        text[1::2] = [fillings[number][0] for number in self._text_order]
        spelling[1::2] = [fillings[number][1] for number in self._canonical_order]
        return "".join(text), hash_text("".join(spelling))

    def _write(self, hole: _Hole, resolver: Resolver) -> tuple[str, str]:
        value = resolver.build(hole.part)
        filling = hole.write(value), canonical(value)
        if self._room > 0:
            self._room -= len(filling[0]) + len(filling[1]) + 100
            hole.cached[tuple(resolver.taken[hole.forks])] = filling
        return filling

    def _cut(self, marker: str) -> None:
        outline = self._outline(self._root, marker)
        self._canonical = re.split(rf'"{marker}(\d+)"', canonical(outline))
        self._canonical_order = [int(number) for number in self._canonical[1::2]]
        self._text = re.split(rf"{marker}(\d+)", write_yaml(outline))
        self._text_order = [int(number) for number in self._text[1::2]]
        for position, number in enumerate(self._text_order):
            hole = self._holes[number]
            opening = hole.write(Scalar(marker)).removesuffix(marker)  # `key: ` or `- `
            before = self._text[2 * position] = self._text[2 * position].removesuffix(opening)
            hole.indent = " " * len(before.rpartition("\n")[2])

    def _outline(self, part: Part, marker: str, key: Scalar | None = None) -> Node:
        """Return the part with a numbered marker in each hole."""
        if isinstance(part, Node):
            return part
        if isinstance(part, Group) and _is_block(part):
            entries = zip_longest(part.children, part.keys or ())
            return part.assemble([self._outline(child, marker, key) for child, key in entries])
        self._holes.append(_Hole(part, key, forks_in(part)))
        return Scalar(f"{marker}{len(self._holes) - 1}")


def _is_block(part: Part) -> bool:
    """Tell whether the part is written as a block whatever is chosen, also with markers in it."""
    if not isinstance(part, Group):
        return False
    if part.keys is not None:
        return part.tag not in INLINE_TAGS
    return any(isinstance(c, Mapping | Sequence) or _is_block(c) for c in part.children)
