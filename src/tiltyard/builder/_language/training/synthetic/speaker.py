"""The state of one synthetic instruction, and the phrases that its clauses share."""

import random
import re
from collections.abc import Callable, Iterable, Sequence
from itertools import product
from typing import NamedTuple, TypeVar

from tiltyard.builder._language import scene
from tiltyard.builder._language.scene import DOWN, EAST, NORTH, SOUTH, UP, WEST, Scene
from tiltyard.builder._language.text import ORDINALS
from tiltyard.worlds.voxel._grid import COLOURS, GROUND, RADIUS, Cell

Item = TypeVar("Item")

POINTS = {NORTH: "north", EAST: "east", SOUTH: "south", WEST: "west"}
_FOR_THE_VIEWER = {EAST: "right", WEST: "left"}
_BLOCK = "[block|block|block|block|block|cube|1]"
_BLOCKS = "[blocks|blocks|blocks|blocks|blocks|cubes|ones]"
_CHOICE = re.compile(r"\[([^][]*)\]")


class RejectionError(Exception):
    """Rejection sampling: what was drawn does not suit the world."""


def require(condition: object) -> None:
    if not condition:
        raise RejectionError


class Speaker:
    def __init__(self, world: Scene, rng: random.Random) -> None:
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

    def flip(self, probability: float) -> bool:
        return self.rng.random() < probability

    def pick(self, items: Sequence[Item]) -> Item:
        require(items)
        return self.rng.choice(items)

    def one_of(self, *items: Item) -> Item:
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
            one = "[a|a|a|an|1|1|a single|another|1 more]"
            return f"{one} {colour} [block|block|block|block|cube|1|]"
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
        if self.flip(0.25):
            how = "[vertically|in a [stack|column|tower]|[stacked|] on top of each other|stacked]"
            return f"{self.blocks(count, colour)} {how}"
        noun = "[tower|tower|tower|column|column|stack|vertical [line|row|column|stack]]"
        return self.line(noun, count, colour, "[tall|high]")

    def row(self, count: int, colour: str) -> str:
        if self.flip(0.25):
            return f"{self.blocks(count, colour)} [horizontally|in a [row|line|straight line]]"
        return self.line("[|||horizontal|straight] [row|row|line]", count, colour, "long")

    def put(self, what: str, where: str, verb: str = "") -> str:
        verb = verb or "[place|place|place|put|put|build|build|add|add|make|set|placed|]"
        if self.flip(0.17):
            return f"{where} {verb} {what}"
        return f"{verb} {what} {where}"

    def place(self, cells: Iterable[Cell], colour: int) -> None:
        cells = list(dict.fromkeys(cells))
        require(0 < len(cells) <= 27 and all(scene.is_free(c, self.world) for c in cells))
        self.world.update(dict.fromkeys(cells, colour))
        self.placed, self.removed = cells, []

    def remove(self, cells: Iterable[Cell]) -> None:
        self.placed, self.removed = [], list(dict.fromkeys(cells))
        for cell in self.removed:
            del self.world[cell]


class Mention(NamedTuple):
    phrase: str
    cells: list[Cell]
    each: str = ""  # the same blocks taken one by one, if that can be said


def refer(speaker: Speaker) -> Mention:
    if speaker.placed and speaker.flip(0.55):
        return _just_placed(speaker)
    require(speaker.world)
    return speaker.pick(_KINDS)(speaker)


def _some(speaker: Speaker, coloured: float = 0.7) -> tuple[str, list[Cell]]:
    """The blocks of one colour, or all blocks with no colour named."""
    if not speaker.flip(coloured):
        return "", list(speaker.world)
    colour = speaker.pick(sorted(set(speaker.world.values())))
    return COLOURS[colour - 1], [cell for cell, its in speaker.world.items() if its == colour]


def _noun(cells: list[Cell]) -> str:
    if len(cells) == 1:
        return "block"
    if scene.is_column(cells):
        return "[tower|tower|column|column|stack]"
    return "[row|line]" if len(scene.varying_axes(cells)) == 1 else "[structure|shape|figure]"


def _named(before: str, cells: list[Cell], after: str = "") -> Mention:
    if len(cells) == 1:
        return Mention(f"the {before} {_BLOCK} {after}", cells)
    phrase = f"[the|the|the|all the|all of the|the {len(cells)}] {before} {_BLOCKS} {after}"
    each = f"[[each|each|every] {before} {_BLOCK}|[each|each 1|every 1] of the {before} {_BLOCKS}]"
    return Mention(phrase, cells, f"{each} {after}")


def _by_colour(speaker: Speaker) -> Mention:
    colour, cells = _some(speaker, 1)
    mention = _named(f"[|||||||existing] {colour}", cells)
    if len(cells) == 1:
        return mention
    if len(scene.components(cells)) == 1 and speaker.flip(0.45):
        noun, count = _noun(cells), f"[{len(cells)}|]"
        forms = f"{colour} {noun}|{colour} {noun}|{noun} of {count} {colour} blocks|{colour} 1"
        phrase = f"[the|the|the|that] [{forms}]"
        return Mention(phrase, cells)
    others = (
        f"[all|all|any|] {colour} {_BLOCKS}",
        f"[everything|anything|all|whatever is|all the|the] {colour}",
        f"[all the blocks that are|the blocks which are|every block that is] {colour}",
    )
    return mention._replace(phrase=speaker.pick([mention.phrase] * 4 + [*others]))


def _two_colours(speaker: Speaker) -> Mention:
    (one, cells), (other, more) = _some(speaker, 1), _some(speaker, 1)
    require(one != other)
    return _named(f"{one} [and|and|and the|blocks and the] {other}", cells + more)


def _everything(speaker: Speaker) -> Mention:
    cells = list(speaker.world)
    if speaker.flip(0.4):
        return _named("[|existing]", cells)
    if len(scene.components(cells)) == 1 and speaker.flip(0.6):
        return Mention(f"[the [|existing|whole|entire]|that|this] {_noun(cells)}", cells)
    return Mention("[everything|everything|all blocks|it all|the whole [structure|thing]]", cells)


def _all_but(speaker: Speaker) -> Mention:
    kept = speaker.one_of(_by_colour, _by_colour, _outermost)(speaker)
    cells = [cell for cell in speaker.world if cell not in kept.cells]
    require(cells)
    but = "[except|except for|but|apart from|other than]"
    return Mention(f"[everything|all the blocks|all blocks|every block] {but} {kept.phrase}", cells)


def _most(speaker: Speaker, way: Cell) -> tuple[str, str]:
    """Words for "furthest that way", to go before or after a noun."""
    if way in (UP, DOWN):
        end = "top" if way == UP else "bottom"
        before = f"[{end} most|{end} most|{end}|{end}|{'upper' if way == UP else 'lower'}]"
        return (before, "") if speaker.flip(0.9) else ("", f"[at the|on the|on] {end}")
    point = speaker.point(way)
    if speaker.flip(0.65):
        return f"[{point} most|{point} most|{point}|furthest {point}]", ""
    return "", f"[|that is] [furthest [|to the]|closest to [the|]|on the|to the] {point}"


def _outermost(speaker: Speaker) -> Mention:
    colour, cells = _some(speaker)
    way = speaker.one_of(*scene.FACES, UP, UP, UP, DOWN)
    chosen = scene.furthest(cells, way)
    require(len(chosen) < len(cells))
    before, after = _most(speaker, way)
    if len(chosen) > 2 and way in (UP, DOWN) and speaker.flip(0.4):
        noun = "[layer|level|row]" if len(scene.varying_axes(chosen)) == 1 else "[layer|level]"
        return Mention(f"the {before} {noun} [of {colour} blocks] {after}", chosen)
    return _named(f"{before} {colour}", chosen, after)


def _outermost_few(speaker: Speaker) -> Mention:
    colour, cells = _some(speaker)
    way, count = speaker.one_of(*scene.FACES, UP, UP, UP, DOWN), speaker.one_of(2, 2, 3, 3, 4)
    cells.sort(key=lambda cell: -scene.projection(cell, way))
    require(len(cells) > count)
    require(scene.projection(cells[count - 1], way) > scene.projection(cells[count], way))
    before, after = _most(speaker, way)
    words = f"[{before} {count}|{count} {before}] {colour} blocks {after}"
    return Mention(f"the {words}", cells[:count], f"each of the {words}")


def _piece(speaker: Speaker) -> Mention:
    colour, cells = _some(speaker, 0.6)
    groups = scene.components(cells)
    require(len(groups) > 1)
    way = speaker.pick(scene.SIDES)
    ends = set(scene.furthest(cells, way))
    chosen = [group for group in groups if ends.intersection(group)]
    require(len(chosen) == 1 and len(chosen[0]) > 1)
    before, after = _most(speaker, way)
    return Mention(f"the {before} {colour} {_noun(chosen[0])} {after}", chosen[0])


def _by_height(speaker: Speaker) -> Mention:
    colour, cells = _some(speaker, 0.3)
    is_tall = speaker.flip(0.7)
    towers = sorted(scene.components(cells, (UP, DOWN)), key=len, reverse=is_tall)
    require(len(towers) > 1 and len(towers[0]) != len(towers[1]) and len(towers[0]) > 1)
    size = "[tallest|tallest|tallest|top most|taller|biggest]"
    size = size if is_tall else "[shortest|shortest|smallest|shorter]"
    return Mention(f"the {size} {colour} [tower|tower|column|stack]", towers[0])


def _towers(speaker: Speaker) -> Mention:
    colour, cells = _some(speaker, 0.5)
    towers = scene.components(cells)
    require(len(towers) > 1 and all(scene.is_column(tower) for tower in towers))
    every = f"[the|all the|the {len(towers)}|{'both' if len(towers) == 2 else 'all'}]"
    each = f"[each|every] {colour} [tower|column|stack]"
    return Mention(f"{every} {colour} [towers|columns|stacks]", cells, each)


def _part_of_a_line(speaker: Speaker) -> Mention:
    line = speaker.one_of(_by_colour, _by_colour, _by_height, _piece, _everything)(speaker)
    cells = sorted(line.cells)
    require(scene.is_line(cells))
    way = speaker.pick([way for way in scene.FACES if way[scene.varying_axes(cells)[0]]])
    cells.sort(key=lambda cell: -scene.projection(cell, way))
    end = {UP: "top", DOWN: "bottom"}.get(way) or speaker.point(way)
    colours = {speaker.world[cell] for cell in cells}
    is_all = list(speaker.world.values()).count(speaker.world[cells[0]]) == len(cells)
    name = f"block [of|in] {line.phrase}"
    if len(colours) == 1 and is_all and speaker.flip(0.6):
        name = f"{COLOURS[colours.pop() - 1]} block"
    n = speaker.rng.randrange(1, len(cells))
    return speaker.one_of(
        Mention(f"the {end} [most|] {name}", cells[:1]),
        Mention(f"the {ORDINALS[min(n, 9)]} {name} from the {end}", [cells[min(n, 9)]]),
        Mention(f"the {end} {n} blocks [of|from] {line.phrase}", cells[:n]),
        Mention(f"the [middle|centre] {name}", [cells[len(cells) // 2]])
        if len(cells) % 2
        else Mention(f"[both|the 2|the] ends of {line.phrase}", [cells[0], cells[-1]]),
    )


def _pattern(speaker: Speaker) -> Mention:
    """The ends, alternate blocks or half of a line, or the corners of a rectangle."""
    whole = speaker.one_of(_by_colour, _everything, _everything)(speaker)
    cells, of = sorted(whole.cells), f"of {whole.phrase}"
    if len(cells) == len(speaker.world):
        of = f"[{of}|]"
    require(len(cells) > 2 and len(scene.components(cells)) == 1)
    if not scene.is_line(cells):
        ends = [(min(values), max(values)) for values in zip(*cells, strict=True)]
        corners = sorted({(x, y, z) for x, y, z in product(*ends)})
        require(len(corners) == 4 < len(cells) and set(corners) <= set(cells))
        each = f"[each|every] corner of {whole.phrase}"
        return Mention(f"the [4|] [corners|corner blocks] of {whole.phrase}", corners, each)
    if len(cells) % 2 and speaker.flip(0.5):
        phrase = f"every [other|other|second] [block|1] {of}"
        return Mention(phrase, cells[1::2], phrase)
    if scene.is_column(cells):
        require(len(cells) % 2 == 0)
        return Mention(f"the [top|upper] half {of}", cells[len(cells) // 2 :])
    phrase = f"[both ends|the ends|the [2|] end blocks] {of}"
    return Mention(phrase, [cells[0], cells[-1]], f"[each|each|either] end {of}")


def _by_place(speaker: Speaker) -> Mention:
    colour, cells = _some(speaker, 0.5)
    x, _, z = speaker.pick(cells)
    if abs(x) == abs(z) == RADIUS:
        corner = f"{POINTS[0, 0, z // RADIUS]} {POINTS[x // RADIUS, 0, 0]}"
        piece = next(p for p in scene.components(cells) if any((x, z) == (c[0], c[2]) for c in p))
        return _named(colour, piece, f"in the {corner} corner")
    if speaker.flip(0.3):
        chosen = [cell for cell in cells if cell[1] == GROUND]
        require(0 < len(chosen) < len(cells))
        return _named(colour, chosen, "[|that are] [on|touching] the ground")
    afloat = scene.floating(speaker.world)
    chosen = [cell for cell in cells if cell in afloat]
    require(chosen)
    return _named(f"floating {colour}", chosen)


def _just_placed(speaker: Speaker) -> Mention:
    cells = speaker.placed
    colour = COLOURS[speaker.world[cells[0]] - 1]
    if len(cells) == 1:
        recent = f"the [|{colour}] block you just [placed|added|built]"
        return Mention(f"[it|it|that|[that|this|the new] [|{colour}] [block|1]|{recent}]", cells)
    if len(scene.components(cells)) == 1 and speaker.flip(0.6):
        if len(scene.varying_axes(cells)) == 1 and speaker.flip(0.4):
            if len(cells) % 2 and speaker.flip(0.6):
                return Mention(f"the middle [|{colour}] [block|1]", [cells[len(cells) // 2]])
            return Mention(f"the last [|{colour}] [block|1] [|placed]", cells[-1:])
        return Mention(f"[it|that|[that|this|the new] [|{colour}] {_noun(cells)}]", cells)
    them = f"[them|[those|these|the new] [|{colour}] blocks|those]"
    return Mention(them, cells, f"each [|1] of {them}")


_KINDS: tuple[Callable[[Speaker], Mention], ...] = (
    *[_by_colour] * 7,
    *[_outermost] * 4,
    *[_part_of_a_line, _by_height, _pattern] * 3,
    *[_piece, _by_place, _outermost_few] * 2,
    *(_two_colours, _everything, _all_but, _towers),
)
