"""The state of one made-up instruction, and the small words that all its clauses use."""

import random
import re
from collections.abc import Iterable, Sequence
from typing import TypeVar

from tiltyard.builder._language.scene import DOWN, EAST, NORTH, SOUTH, UP, WEST, World
from tiltyard.worlds.voxel._grid import COLOURS, Cell, in_zone

Item = TypeVar("Item")

POINTS = {NORTH: "north", EAST: "east", SOUTH: "south", WEST: "west"}
_FOR_THE_VIEWER = {EAST: "right", WEST: "left"}
_CHOICE = re.compile(r"\[([^][]*)\]")


class UnfitError(Exception):
    """What was drawn does not suit the world. Draw again."""


def need(condition: object) -> None:
    if not condition:
        raise UnfitError


class Speaker:
    def __init__(self, world: World, rng: random.Random) -> None:
        self.rng = rng
        self.world = dict(world)
        self.placed: list[Cell] = []  # by the clause before
        self.removed: list[Cell] = []
        self.is_relative = rng.random() < 0.3  # says left and right, not west and east

    def say(self, template: str) -> str:
        """Choose one of the alternatives in each `[a|b]`. They may nest."""
        while "[" in template:
            template = _CHOICE.sub(lambda match: self.rng.choice(match[1].split("|")), template)
        return template

    def chance(self, probability: float) -> bool:
        return self.rng.random() < probability

    def pick(self, items: Sequence[Item]) -> Item:
        need(items)
        return self.rng.choice(items)

    def count(self) -> int:
        return self.pick((2, 3, 3, 4) * 4 + (2, 2, 5, 5, 5, 6, 7, 8, 9))

    def colour(self) -> tuple[int, str]:
        number = self.rng.randrange(len(COLOURS))
        return number + 1, COLOURS[number]

    def point(self, way: Cell) -> str:
        return (_FOR_THE_VIEWER.get(way) if self.is_relative else None) or POINTS[way]

    def heading(self, way: Cell) -> str:
        if way in (UP, DOWN):
            return f"[going|heading|] {'up' if way == UP else 'down'}"
        verb = "[going|going|heading|pointing|running|extending|stretching|leading]"
        return f"[{verb} [|||to the|towards the]|towards the|to the] {self.point(way)}"

    def beside(self, way: Cell, thing: str) -> str:
        if way == UP:
            return f"[[on top of|on top of|on top of|on|on|above|on the top of|over] {thing}]"
        if way == DOWN:
            return f"[||directly] [under|under|under|on the bottom of] {thing}"
        if self.is_relative and way in (NORTH, SOUTH):
            return f"[||directly] {'behind' if way == NORTH else 'in front of'} {thing}"
        point = self.point(way)
        side = f"[on|on|to|against|touching|at] the {point} [side|side|face|end] of"
        return f"[[|||directly|just] [to the|to the|on the|] {point} of|{side}] {thing}"

    def blocks(self, count: int, colour: str) -> str:
        if count == 1:
            return (
                f"[a|a|a|an|1|1|a single|another|1 more] {colour} [block|block|block|block|cube|1|]"
            )
        more = "[|||||more|more|additional|new]"
        return f"{count} {more} {colour} [blocks|blocks|blocks|blocks|blocks|cubes|ones|]"

    def line(self, noun: str, count: int, colour: str, measure: str) -> str:
        """Name a tower or a row. `measure` is "tall" or "long"."""
        forms = (
            f"a {noun} of {count} {colour} blocks",
            f"a {noun} of {count} {colour} [blocks|blocks|cubes|]",
            f"a {colour} {noun} [of|of|with|made of|using|out of] {count} [blocks|blocks|]",
            f"a {count} [block|block|blocks|] [{measure}|] {colour} {noun}",
            f"a {colour} {noun} [that is||] {count} [blocks|] {measure}",
            f"a {noun} [made of|with|out of|using] {count} {colour} blocks",
            f"a [{count} block {noun} of {colour} blocks"
            f"|{noun} of {colour} blocks {count} {measure}]",
            f"a {colour} {noun} of {'length' if measure == 'long' else 'height'} {count}",
        )
        return self.pick(forms[:2] * 2 + forms)

    def tower(self, count: int, colour: str) -> str:
        if self.chance(0.25):
            manner = (
                "[vertically|in a [stack|column|tower]|[stacked|] on top of each other|stacked]"
            )
            return f"{self.blocks(count, colour)} {manner}"
        noun = "[tower|tower|tower|column|column|stack|vertical [line|row|column|stack]]"
        return self.line(noun, count, colour, "[tall|high]")

    def row(self, count: int, colour: str) -> str:
        if self.chance(0.25):
            return f"{self.blocks(count, colour)} [horizontally|in a [row|line|straight line]]"
        return self.line("[|||horizontal|straight] [row|row|line]", count, colour, "long")

    def put(self, what: str, where: str, verb: str = "") -> str:
        verb = verb or "[place|place|place|put|put|build|build|add|add|make|set|placed|]"
        if self.chance(0.17):
            return f"{where} {verb} {what}"
        return f"{verb} {what} {where}"

    def place(self, cells: Iterable[Cell], colour: int) -> None:
        cells = list(cells)
        need(0 < len(cells) <= 27 and all(in_zone(*c) and c not in self.world for c in cells))
        self.world.update(dict.fromkeys(cells, colour))
        self.placed, self.removed = cells, []

    def remove(self, cells: Iterable[Cell]) -> None:
        self.placed, self.removed = [], list(cells)
        for cell in self.removed:
            del self.world[cell]
