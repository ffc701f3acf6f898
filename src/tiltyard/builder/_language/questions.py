"""What to ask when an instruction is unclear."""

import re
from collections import Counter
from collections.abc import Callable, Hashable, Sequence

from tiltyard.builder._language.grammar.state import COLOUR, colour_number
from tiltyard.builder._language.grammar.things import THING_WORD
from tiltyard.builder._language.sampling import Change
from tiltyard.builder._language.scene import World
from tiltyard.worlds.voxel._grid import AIR, COLOURS

# Not the floor's white squares, a shade such as "gold yellow", or "a red black" for "block".
_OTHER_COLOUR = re.compile(
    "".join(f"(?<!{colour} )" for colour in COLOURS)
    + r"\b(white|black|gr[ae]y|brown|pink|cyan|magenta|teal|turquoise|gold|golden|silver|beige"
    r"|maroon|navy|lime|indigo|crimson|lilac)\b"
    rf"(?! (?:{COLOUR}|square|space|tile|spot|cell|grid|ground))"
)
_PUT = "(?:put|placed?|add|build|stack|make)"
_NOUN = "(?:block|cube|tower|column|stack|row|line|wall|square)"
_END = r"(?= \.|$| and | then )"
_COURTESY = re.compile(
    r"\b(?:please|now|just|thanks|thank you|for me|(?:can|could|would|will) you|facing \w+)\b"
)
_SOME = re.compile(
    r"\b(?:some|few|several|many(?! as)|(?:bunch|lot|lots|handful|number) of)(?<!as many)"
    rf"(?: of)?(?: the)?(?: more)?(?: {COLOUR})? (?:{_NOUN}s|ones)|\bsomething\b"
)
_ANY = re.compile(
    rf"\b(?:remove|take away|take out|rid of|on|of|to|under|(?P<paint>paint|replace|move)) "
    rf"(?P<count>an?|any|\d{{1,3}})(?: of the)?(?: (?P<colour>{COLOUR}))? (?P<noun>{_NOUN})s?"
    rf"(?(paint)(?= with | {COLOUR}| \d)|{_END})"
)
_POINTING = re.compile(
    rf"(?:(?!the |and |then )\w+ )+(?:it|them|th(?:is|at|ese|ose)(?: {_NOUN}s?| 1| ones)?)"
    rf"(?: {COLOUR})?{_END}"
)
_PLACELESS = re.compile(
    rf"(?:\w+ ){{0,3}}?{_PUT}(?: (?:{THING_WORD}|down))+"
    r"(?P<vague>(?: over| right| up| in)? (?:t?here|nearby|somewhere|someplace))?"
)
_SIDELESS = re.compile(
    rf"{_PUT} (?:an?|1) (?:{COLOUR} )?block (?:next to|beside|near|by|close to|adjacent to)"
    rf" the (?:{COLOUR} )?(?:{_NOUN}|1)"
)
_MEASURELESS = re.compile(
    rf"(?:move|shift|extend|raise|shorten|make) the (?:\w+ )?{_NOUN}s?"
    r"(?: a (?:bit|little))?(?: (?:tall|high|short|long|bigg|small|wid)er)?"
)
_COLOURLESS = re.compile(rf"\b{_PUT} (?:an?|\d+) {_NOUN}s?\b")
_GIVES_A_COLOUR = re.compile(rf"(?<!the )\b{COLOUR}\b|\b(?:colou?r|same|match|identical|cop[yi])")


def colour_question(words: Sequence[str]) -> str | None:
    """Ask about a colour that no block can have."""
    found = _OTHER_COLOUR.search(" ".join(words))
    return f"No block is {found[1]}. Which do you mean: {', '.join(COLOURS)}?" if found else None


def vagueness_question(words: Sequence[str], world: World) -> str | None:
    """Ask for the number, blocks, colour or place that the words leave open."""
    text = " ".join(_COURTESY.sub("", " ".join(words)).split()).strip(". ")
    first = re.split(r" (?:\.|and|then) ", text)[0]
    if _SOME.search(text):
        return "How many blocks do you mean, and which or where?"
    if (found := _ANY.search(first)) and " the " not in first[: found.start()]:
        colour = found["colour"] and colour_number(found["colour"])
        cells = [cell for cell in world if colour in (None, world[cell])]
        fitting = cells if found["noun"] in ("block", "cube") else {(x, z) for x, _, z in cells}
        is_size = found[0].startswith("of") and found["count"].isdecimal()  # "a row of 3 blocks"
        if not is_size and len(fitting) > (
            int(found["count"]) if found["count"].isdecimal() else 1
        ):
            return f"Several {found['noun']}s fit. Which do you mean?"
    if len(world) > 1 and _POINTING.match(first):
        return "Which blocks do you mean?"
    if _COLOURLESS.search(text) and not _GIVES_A_COLOUR.search(text):
        return "Which colour should the new blocks be?"
    if (found := _PLACELESS.fullmatch(text)) and (world or found["vague"]):
        return "Where exactly should the new blocks go?"
    if _MEASURELESS.fullmatch(text):
        return "By how many blocks, and in which direction?"
    return "On which side should the new block go?" if _SIDELESS.fullmatch(text) else None


def question_about(changes: Counter[Change], words: Sequence[str]) -> str:
    """Ask about the first thing that the possible results do not agree on."""

    def varies(aspect: Callable[[Change], Hashable]) -> bool:
        votes = Counter[Hashable]()
        for change, times in changes.items():
            votes[aspect(change)] += times
        return max(votes.values()) < 0.7 * votes.total()

    def new_colours(change: Change) -> list[int]:
        return [colour for _, colour in change if colour != AIR]

    builds = any(map(new_colours, changes))
    if builds and (set(words).isdisjoint(COLOURS) or varies(lambda c: frozenset(new_colours(c)))):
        return "Which colour should the new blocks be?"
    if not builds or varies(lambda change: frozenset(e for e in change if e[1] == AIR)):
        return "Which blocks should I remove?"
    if varies(lambda change: len(new_colours(change))) and not any(map(str.isdecimal, words)):
        return "How many blocks should I place, and where?"
    return "Where exactly should the new blocks go?"
