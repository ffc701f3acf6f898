"""The parts of which the families' structures are made, each with words that fix it.

A part lies around the column (0, 0), with its levels counted from the floor. Its sentence has
`{at}` where the place of that column is to be said.
"""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple, TypeAlias

from tiltyard.core._family import StableRandom
from tiltyard.worlds.voxel._grid import COLOURS, Cell

Blocks: TypeAlias = Mapping[Cell, int]  # colours by x, level and z

NUMBERS = "no one two three four five six seven eight nine ten eleven twelve".split()  # noqa: SIM905
_COMPASS = {"north": (0, -1), "east": (1, 0), "south": (0, 1), "west": (-1, 0)}
_SIDES = tuple(_COMPASS)
_BUILD = ("Build", "Make", "Put up", "Add", "I need", "I'd like", "Please build")
_LAY = ("Lay", "Lay out", "Make", "Put down", "Build", "I'd like", "Please make")
_REMOVE = ("Remove", "Break", "Take away", "Get rid of")
_GROUND = ("on the ground", "on the floor", "at ground level")


@dataclass(frozen=True, slots=True)
class Part:
    sentence: str
    target: Blocks
    start: Blocks = field(default_factory=dict)
    landmark: str = ""  # words for the column (0, 0), by which later parts may be placed


class Style(NamedTuple):
    """What a part is asked to be."""

    colour: int  # that no other part has as its own
    accent: int  # a second colour, which is no part's own
    size: int  # roughly, in blocks
    height: int  # of a tall part in blocks, or of the gap under a floating one

    @property
    def name(self) -> str:
        return COLOURS[self.colour - 1]

    @property
    def accent_name(self) -> str:
        return COLOURS[self.accent - 1]


Maker: TypeAlias = Callable[[Style, StableRandom], Part | None]  # None if the style does not suit


def counted(count: int, noun: str, rng: StableRandom) -> str:
    number = NUMBERS[count] if count == 1 or rng.random() < 0.7 else str(count)
    return f"{number} {noun}{'s' * (count != 1)}"


def _a(words: str) -> str:
    return f"{'an' if words[0] in 'aeiou' else 'a'} {words}"


def _turned(side: str, quarters: int) -> str:
    return _SIDES[(_SIDES.index(side) + quarters) % 4]


def _line(side: str, steps: Iterable[int], level: int = 0) -> list[Cell]:
    x, z = _COMPASS[side]
    return [(n * x, level, n * z) for n in steps]


def _column(levels: Iterable[int], at: Cell = (0, 0, 0)) -> list[Cell]:
    return [(at[0], level, at[2]) for level in levels]


def _painted(cells: list[Cell], style: Style, rng: StableRandom) -> tuple[Blocks, str, bool]:
    """Colour a run of cells. Also return words for its blocks, and whether they are all alike."""
    if len(cells) < 4 or rng.random() < 0.7:
        words = counted(len(cells), f"{style.name} block", rng)
        return dict.fromkeys(cells, style.colour), words, True
    colours = f"{style.name} and {style.accent_name} in turn, {style.name} first"
    blocks = {cell: style.accent if n % 2 else style.colour for n, cell in enumerate(cells)}
    return blocks, f"{counted(len(cells), 'block', rng)} ({colours})", False


def _running(side: str, rng: StableRandom) -> str:
    return rng.choice(
        (
            f", starting {{at}} and running {side}",
            f". It begins {{at}} and heads {side}",
            f". Its {_turned(side, 2)} end is {{at}}",
            f", going {side} from the spot {{at}}",
        )
    )


# On the ground.


def row(style: Style, rng: StableRandom) -> Part:
    verb, ground, side = rng.choice(_LAY), rng.choice(_GROUND), rng.choice(_SIDES)
    blocks, words, is_plain = _painted(_line(side, range(style.size)), style, rng)
    if style.size == 1:
        return Part(f"{rng.choice(('Put', 'Place', 'Set'))} {words} {ground}, {{at}}.", blocks)
    noun = rng.choice(("row", "line"))
    running = _running(side, rng) if is_plain else f", starting {{at}} and running {side}"
    landmark = f"the {_turned(side, 2)} end of the {style.name} {noun}" * is_plain
    return Part(f"{verb} a {noun} of {words} {ground}{running}.", blocks, landmark=landmark)


def diagonal(style: Style, rng: StableRandom) -> Part | None:
    if not 2 <= style.size <= 6:
        return None
    first, second = rng.choice(("north", "south")), rng.choice(("east", "west"))
    x, z = _COMPASS[second][0], _COMPASS[first][1]
    blocks, words, _ = _painted([(n * x, 0, n * z) for n in range(style.size)], style, rng)
    start = f"{rng.choice(_LAY)} a diagonal of {words} {rng.choice(_GROUND)}"
    return Part(f"{start}, starting {{at}} and running {first}-{second}.", blocks)


def ell(style: Style, rng: StableRandom) -> Part | None:
    if style.size < 3:
        return None
    side, long = rng.choice(_SIDES), rng.between(style.size // 2, style.size - 2)
    other, short = _turned(side, rng.choice((1, 3))), style.size - 1 - long
    cells = _line(side, range(long + 1)) + _line(other, range(1, short + 1))
    sentence = (
        f"{rng.choice(_LAY)} {_a(style.name)} L {rng.choice(_GROUND)}: its corner goes {{at}}, "
        f"with {counted(long, 'more block', rng)} to the {side} of that and {NUMBERS[short]} to "
        f"the {other}."
    )
    landmark = f"the corner of the {style.name} L"
    return Part(sentence, dict.fromkeys(cells, style.colour), landmark=landmark)


def _plate(style: Style, level: int, rng: StableRandom) -> tuple[Blocks, str, str]:
    """Return a level rectangle, its name, and a sentence that places it."""
    across, along = rng.shuffled((2, style.size // 2))
    first, second = rng.choice(("north", "south")), rng.choice(("east", "west"))
    x, z = -_COMPASS[second][0], -_COMPASS[first][1]
    cells = [(i * x, level, k * z) for i in range(across) for k in range(along)]
    name = f"a flat 2 by 2 square of {style.name} blocks"
    if across != along:
        sizes = f"{across} blocks from east to west and {along} from north to south"
        name = f"a flat {style.name} rectangle ({sizes})"
    return dict.fromkeys(cells, style.colour), name, f"Its {first}-{second} corner is {{at}}."


def rectangle(style: Style, rng: StableRandom) -> Part | None:
    if style.size < 4:
        return None
    blocks, name, placing = _plate(style, 0, rng)
    return Part(f"{rng.choice(_LAY)} {name} {rng.choice(_GROUND)}. {placing}", blocks)


def cross(style: Style, rng: StableRandom) -> Part | None:
    if style.size not in (5, 6):
        return None
    blocks = {(x, 0, z): style.colour for x, z in _COMPASS.values()} | {(0, 0, 0): style.accent}
    sentence = (
        f"{rng.choice(_LAY)} a plus sign {rng.choice(_GROUND)}: {_a(style.accent_name)} block "
        f"{{at}}, and {_a(style.name)} one against each of its four sides."
    )
    return Part(sentence, blocks, landmark=f"the middle of the plus sign with {style.name} arms")


def ring(style: Style, rng: StableRandom) -> Part | None:
    if style.size < 7:
        return None
    cells = [(x, 0, z) for x in (-1, 0, 1) for z in (-1, 0, 1) if x or z]
    start = f"{rng.choice(_LAY)} a 3 by 3 ring of eight {style.name} blocks {rng.choice(_GROUND)}"
    blocks, landmark = dict.fromkeys(cells, style.colour), f"the hole in the {style.name} ring"
    return Part(f"{start}, with its empty middle {{at}}.", blocks, landmark=landmark)


# Upright.


def tower(style: Style, rng: StableRandom) -> Part:
    noun, cells = rng.choice(("tower", "column", "pillar", "stack")), _column(range(style.height))
    blocks, words, is_plain = _painted(cells, style, rng)
    sentence = f"{rng.choice(_BUILD)} a {noun} of {words} {{at}}."
    if not is_plain:
        return Part(sentence.replace(" first)", " at the bottom)"), blocks)
    if style.height > 2 and rng.random() < 0.3:
        lower = counted(style.height - 1, f"{style.name} block", rng)
        sentence = f"Stack {lower} {{at}}, and top them with {_a(style.accent_name)} one."
        return Part(sentence, {**blocks, cells[-1]: style.accent})
    return Part(sentence, blocks, landmark=f"the {style.name} {noun}")


def wall(style: Style, rng: StableRandom) -> Part | None:
    if (length := style.size // style.height) < 2:
        return None
    side = rng.choice(_SIDES)
    cells = [c for foot in _line(side, range(length)) for c in _column(range(style.height), foot)]
    sizes = f"{counted(length, 'block', rng)} long and {NUMBERS[style.height]} high"
    sentence = f"{rng.choice(_BUILD)} {_a(style.name)} wall {sizes}{_running(side, rng)}."
    return Part(sentence, dict.fromkeys(cells, style.colour))


def staircase(style: Style, rng: StableRandom) -> Part | None:
    if style.height * (style.height + 1) // 2 > style.size:
        return None
    side = rng.choice(_SIDES)
    feet = _line(side, range(style.height))
    cells = [cell for n, foot in enumerate(feet, 1) for cell in _column(range(n), foot)]
    sentence = (
        f"{rng.choice(_BUILD)} a solid {style.name} staircase, one block wide, that rises to the "
        f"{side} by a block at each of its {counted(style.height, 'step', rng)}. The lowest step "
        "is a single block {at}."
    )
    return Part(sentence, dict.fromkeys(cells, style.colour))


# With nothing underneath.


def _gap(style: Style, rng: StableRandom) -> str:
    gap = counted(style.height, "empty cell", rng)
    return rng.choice((f"with {gap} under it", f"leaving {gap} between it and the ground"))


def floating_row(style: Style, rng: StableRandom) -> Part:
    side, verb = rng.choice(_SIDES), rng.choice(("Float", "Hang", "Suspend"))
    blocks = dict.fromkeys(_line(side, range(style.size), style.height), style.colour)
    words, gap = counted(style.size, f"{style.name} block", rng), _gap(style, rng)
    if style.size == 1:
        return Part(f"{verb} {words} in the air {{at}}, {gap}.", blocks)
    placing = rng.choice(
        (f"It starts {{at}} and runs {side}", f"Its {_turned(side, 2)} end is {{at}}")
    )
    return Part(f"{verb} a level row of {words} in the air, {gap}. {placing}.", blocks)


def floating_plate(style: Style, rng: StableRandom) -> Part | None:
    if style.size < 4:
        return None
    blocks, name, placing = _plate(style, style.height, rng)
    verb = rng.choice(("Float", "Hang", "Suspend"))
    return Part(f"{verb} {name} in the air, {_gap(style, rng)}. {placing}", blocks)


def overhang(style: Style, rng: StableRandom) -> Part:
    side, length = rng.choice(_SIDES), max(style.size - style.height - 1, 1)
    blocks = dict.fromkeys(_column(range(style.height + 1)), style.colour)
    blocks |= dict.fromkeys(_line(side, range(1, length + 1), style.height), style.accent)
    sentence = (
        f"{rng.choice(_BUILD)} a post of {counted(style.height + 1, f'{style.name} block', rng)} "
        f"{{at}}, with {counted(length, f'{style.accent_name} block', rng)} sticking out to the "
        f"{side} from the side of its top block."
    )
    return Part(sentence, blocks, landmark=f"the {style.name} post")


def arch(style: Style, rng: StableRandom) -> Part | None:
    if style.size < 4:
        return None
    side = rng.choice(_SIDES)
    legs = [cell for foot in _line(side, (0, 2)) for cell in _column(range(style.height), foot)]
    sentence = (
        f"{rng.choice(_BUILD)} {_a(style.name)} arch: two legs, each "
        f"{counted(style.height, 'block', rng)} high, and a row of three across their tops. One "
        f"leg stands {{at}}, and the other to the {side} of it, with one empty cell between them."
    )
    return Part(sentence, dict.fromkeys(legs + _line(side, range(3), style.height), style.colour))


# Changes to what stands. Its colour tells it from the others, so no place is said.


class _Standing(NamedTuple):
    blocks: Blocks
    name: str
    cells: list[Cell]  # its own, then those that would lengthen it
    end: str  # at which it can be changed


def _standing(style: Style, rng: StableRandom) -> _Standing:
    length, side = style.size + rng.between(1, 2), rng.choice(_SIDES)
    if length <= style.height and rng.random() < 0.6:
        noun, cells, end = rng.choice(("tower", "column")), _column(range(length + 2)), "top"
    else:
        noun, cells, end = (
            rng.choice(("row", "line")),
            _line(side, range(length + 2)),
            f"{side} end",
        )
    blocks = dict.fromkeys(cells[:length], style.colour)
    return _Standing(blocks, f"the {style.name} {noun}", cells, end)


def _last(standing: _Standing, count: int, rng: StableRandom) -> tuple[list[Cell], str]:
    length = len(standing.blocks)
    blocks = "block" if count == 1 else counted(count, "block", rng)
    words = f"the {blocks} at the {standing.end} of {standing.name}"
    return standing.cells[length - count : length], words


def bystander(style: Style, rng: StableRandom) -> Part:
    blocks = _standing(style, rng).blocks
    return Part("", blocks, blocks)


def shorten(style: Style, rng: StableRandom) -> Part:
    standing = _standing(style, rng)
    cells, words = _last(standing, style.size, rng)
    left = {cell: colour for cell, colour in standing.blocks.items() if cell not in cells}
    return Part(f"{rng.choice(_REMOVE)} {words}.", left, standing.blocks)


def lengthen(style: Style, rng: StableRandom) -> Part:
    blocks, name, cells, end = _standing(style, rng)
    count = min(style.size, 2)
    colour = rng.choice((style.colour, style.accent))
    words = counted(count, f"{COLOURS[colour - 1]} block", rng)
    sentence = f"{rng.choice(('Extend', 'Continue'))} {name} by {words} at its {end}."
    if end == "top":
        sentence = f"{rng.choice(('Stack', 'Put', 'Add'))} {words} on top of {name}."
    added = dict.fromkeys(cells[len(blocks) :][:count], colour)
    return Part(sentence, {**blocks, **added}, blocks)


def recolour(style: Style, rng: StableRandom) -> Part:
    standing = _standing(style, rng)
    cells, words = _last(standing, style.size, rng)
    ones = f"{_a(style.accent_name)} one" if style.size == 1 else f"{style.accent_name} ones"
    sentence = rng.choice(
        (
            f"Replace {words} with {ones}.",
            f"Swap {words} for {ones}.",
            f"Change {words} to {style.accent_name}.",
        )
    )
    target = {**standing.blocks, **dict.fromkeys(cells, style.accent)}
    return Part(sentence, target, standing.blocks)


def move(style: Style, rng: StableRandom) -> Part:
    side, along, distance = rng.choice(_SIDES), rng.choice(_SIDES), rng.between(1, 3)
    start = dict.fromkeys(_line(along, range(style.size)), style.colour)
    [(dx, _, dz)] = _line(side, [distance])
    target = {(x + dx, level, z + dz): style.colour for x, level, z in start}
    name = f"{style.name} block" if style.size == 1 else f"whole {style.name} row"
    verb = rng.choice(("Move", "Shift", "Slide"))
    return Part(f"{verb} the {name} {counted(distance, 'cell', rng)} to the {side}.", target, start)
