"""The world as an instruction changes it, and what all parts of the grammar share.

Phrases are the plain words of `split_words`, joined by spaces, for a speaker who faces north.
"""

import re
from collections.abc import Iterable
from dataclasses import dataclass, replace

from tiltyard.builder._language.grammar import NoParseError
from tiltyard.builder._language.scene import Scene
from tiltyard.worlds.voxel._grid import Cell, in_zone


@dataclass(frozen=True)
class ParseState:
    world: Scene
    placed: tuple[Cell, ...] = ()  # by the clause before
    removed: tuple[Cell, ...] = ()
    question: str | None = None
    is_first: bool = True
    is_unanchored: bool = False  # the clause before named no place, so the next may name it

    def place(self, cells: Iterable[Cell], colour: int) -> "ParseState":
        cells = tuple(dict.fromkeys(cells))
        inside = tuple(cell for cell in cells if in_zone(*cell))
        require(inside and self.world.keys().isdisjoint(inside))
        world = self.world | dict.fromkeys(inside, colour)
        state = ParseState(world, inside, (), self.question, is_first=False)
        if inside != cells:
            return state.asking("That does not fit in the build zone. Is it right to cut it short?")
        return state

    def remove(self, cells: Iterable[Cell]) -> "ParseState":
        gone = dict.fromkeys(cells)
        world = {cell: colour for cell, colour in self.world.items() if cell not in gone}
        return ParseState(world, (), tuple(gone), self.question, is_first=False)

    def having_placed(self, cells: Iterable[Cell]) -> "ParseState":
        """Count several placings as one, which "them" can name."""
        return replace(self, placed=tuple(cell for cell in cells if cell in self.world))

    def asking(self, question: str) -> "ParseState":
        return replace(self, question=self.question or question)


def require(condition: object) -> None:
    if not condition:
        raise NoParseError


def match(pattern: str, phrase: str) -> re.Match[str] | None:
    return re.fullmatch(pattern, phrase)


def match_any(phrase: str, *patterns: str) -> re.Match[str]:
    """Match the whole phrase with the first pattern that can."""
    for pattern in patterns:
        if found := match(pattern, phrase):
            return found
    raise NoParseError


def take(pattern: str, phrase: str) -> tuple[re.Match[str] | None, str]:
    """Find whole words that match, and return the phrase without them."""
    found = re.search(rf"\b(?:{pattern})\b", phrase)
    rest = f"{phrase[: found.start()]} {phrase[found.end() :]}" if found else phrase
    return found, " ".join(rest.split())


def first_group(found: re.Match[str]) -> str:
    """The text of the one group, among alternatives, that took part."""
    return next(group for group in found.groups() if group)
