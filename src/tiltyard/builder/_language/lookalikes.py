"""Orange blocks that are called yellow, as most people in the IGLU data call them."""

import re
from collections import Counter
from collections.abc import Sequence

from tiltyard.builder._language.scene import World
from tiltyard.worlds.voxel._grid import COLOURS

ORANGE, YELLOW = COLOURS.index("orange") + 1, COLOURS.index("yellow") + 1

_NOUN = "(?:block|cube|tower|column|stack|row|line|wall|structure|one)s?"
# Words that lead to blocks that stand already, then at most a few that qualify them.
_STANDING = (
    r"(?<!build )(?<!put )(?<!place )(?<!add )(?<!stack )"
    r"\b(?:the|all|each|every|both|existing|remove|replace|on|under|above)"
    r"(?: (?!(?:an?|put|place|build|add|stack|with|make|into|middle of|grid|ground|corner|centre"
    rf"|{_NOUN} (?:\d+ |to |in )?(?:yellow|orange))\b)\w+){{0,3}}?"
)
# The colour that blocks are to get, as in "make them all yellow".
_PAINTED = re.compile(
    r"\b((?:paint|colour|make|turn|change) (?:\w+ ){1,12}?)(?<!the )(?<!is )(?<!are )"
    rf"yellow\b(?! {_NOUN})"
)


def as_seen(words: Sequence[str], world: World) -> World:
    """Show orange blocks as yellow, if the words speak of yellow ones that are not there.

    Where some are yellow, only a number that the orange ones make up shows that they are meant.
    """
    sizes, text = Counter(world.values()), _PAINTED.sub(r"\1anew", " ".join(words))
    named = _as_standing("yellow", text)
    if not (sizes[ORANGE] and named) or _as_standing("orange", text):
        return world
    number = re.search(r"\b\d{1,3}\b", named[1])
    needed = int(number[0]) if number else 1
    if sizes[YELLOW] and not sizes[YELLOW] < needed <= sizes[YELLOW] + sizes[ORANGE]:
        return world
    return {cell: YELLOW if colour == ORANGE else colour for cell, colour in world.items()}


def _as_standing(colour: str, text: str) -> re.Match[str] | None:
    """Look no further than the colour's first sentence, which may itself place such blocks."""
    so_far = re.match(rf".*?\b{colour}\b.*?(?=\.|\bthen\b|$)", text)
    return re.search(rf"({_STANDING}) {colour}\b", so_far[0]) if so_far else None


def carry_over(before: World, after: World, onto: World) -> World:
    """Make the changes from `before` to `after` in a world that differs only in its colours."""
    return {cell: onto[cell] if before.get(cell) == new else new for cell, new in after.items()}
