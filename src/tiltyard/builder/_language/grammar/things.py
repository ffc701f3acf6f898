"""What is to be built: "two more", "a 3 x 3 red square", "a blue tower 4 blocks high"."""

import re
from math import prod
from typing import NamedTuple

from tiltyard.builder._language.grammar.state import (
    COLOUR,
    NUMBER,
    colour_number,
    match,
    need,
    take,
)

_SHAPES = {
    "tower": "vertical (?:line|row|column|stack|tower)|tower|column|stack",
    "row": "(?:horizontal |straight )*(?:row|line)",
    "square": "square|platform|grid",
    "rectangle": "rectangle",
    "wall": "wall",
    "cube": "cube",
    "ring": "ring",
    "layer": "layer",
}
_BOXES = {"square": 2, "rectangle": 2, "wall": 2, "cube": 3}  # the sides that each needs
_MEASURES = {"height": ("tall|high", "height"), "length": ("long|wide", "length|width")}
_FILLERS = (
    "(?:of|with|and|made|out|from|using|that|which|is|in|more|extra|additional|new|single|coloured"
    "|solid|flat|filled|size|blocks?|cubes?|ones?)"
)
_MAX_SIDE = 20

THING_WORD = (
    f"(?:{_FILLERS}|{COLOUR}|the same colour|{NUMBER}|an?|another|x|by"
    f"|tall|high|height|long|wide|length|width|{'|'.join(_SHAPES.values())})"
)


class Thing(NamedTuple):
    shape: str | None  # None for loose blocks
    colour: int | None  # None for that of the blocks it is built on
    number: int | None  # None for as many as fit
    sides: tuple[int, ...] = ()  # of a square, a rectangle, a wall or a cube


def read_thing(phrase: str) -> Thing:
    need(re.match(rf"(?:an?|another|{NUMBER}|{COLOUR})\b", phrase))
    is_plural = bool(re.search(r"\b(?:blocks|cubes|ones)\b", phrase))
    _, phrase = take("(?:of |in )?the same colour", phrase)
    colour, phrase = take(COLOUR, phrase)
    sides, phrase = take(rf"{NUMBER}(?: (?:x|by) {NUMBER}){{1,2}}", phrase)
    measures, phrase = _take_measures(phrase)
    shape, phrase = _take_shape(phrase, can_be_a_cube=bool(sides) or is_plural)
    article, phrase = take("^(?:an?|another|1(?! block))", phrase)
    count = None
    if article and not (shape or is_plural or re.match(r"[2-9]|1\d", phrase)):
        count = 1
    else:
        number, phrase = take(NUMBER, phrase)
        count = int(number[0]) if number else None
    need(match(rf"(?:(?:{_FILLERS}|1)(?: |$))*", phrase))  # "1" as in "a red one"

    thing = Thing(shape, colour_number(colour[0]) if colour else None, count)
    if shape in _BOXES:
        lengths = tuple(map(int, re.findall(NUMBER, sides[0] if sides else "")))
        return _with_sides(thing._replace(sides=lengths), measures, _BOXES[shape])
    need(not sides and list(measures) in ([], ["height" if shape == "tower" else "length"]))
    if measures:
        need(shape and count in (None, *measures.values()))
        return thing._replace(number=measures.popitem()[1])
    return thing


def _take_measures(phrase: str) -> tuple[dict[str, int], str]:
    """Read "of height 4" and "4 blocks long"."""
    measures = {}
    for name, (adjectives, nouns) in _MEASURES.items():
        found, phrase = take(rf"(?:an? )?(?:{nouns}) (?:of )?({NUMBER})", phrase)
        if not found:
            found, phrase = take(
                rf"({NUMBER}) (?:blocks? )?(?:{adjectives}|in (?:{nouns}))", phrase
            )
        if found:
            measures[name] = int(found[1])
    return measures, phrase


def _take_shape(phrase: str, can_be_a_cube: bool) -> tuple[str | None, str]:
    """A cube with no size is one block."""
    for shape, words in _SHAPES.items():
        found, rest = take(words, phrase)
        if found and (shape != "cube" or can_be_a_cube):
            return shape, rest
    return None, phrase


def _with_sides(thing: Thing, measures: dict[str, int], n_sides: int) -> Thing:
    sides = thing.sides
    if measures:
        need(thing.shape == "wall" and len(measures) == 2 and not sides)
        sides = measures["length"], measures["height"]
    elif not sides and thing.number and thing.shape in ("square", "cube"):
        sides = (round(thing.number ** (1 / n_sides)),) * n_sides
    need(len(sides) == n_sides and thing.number in (None, prod(sides)) and max(sides) <= _MAX_SIDE)
    return thing._replace(sides=sides)
