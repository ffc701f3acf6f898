"""When words are no instruction at all, and what to ask when one is unclear."""

import re
from collections import Counter
from collections.abc import Callable, Collection, Hashable, Sequence

from tiltyard.builder._language.sampling import Change
from tiltyard.builder._language.words import COMPASS, word_set
from tiltyard.worlds.voxel._grid import AIR, COLOURS

_VERBS = word_set(
    "remove put place placed build add make made stack stacked replace paint change turn move "
    "clear fill connect extend surround cover take complete copy recreate replicate mirror"
)
_THINGS = word_set(
    "all "
    "block blocks cube cubes square squares tower towers column columns stack stacks row rows "
    "line lines wall structure structures shape figure everything rectangle layer corner "
    "corners gap more plus cross"
)
_PLACES = frozenset(("top", "under", "above", "middle", "centre", "left", "right", *COMPASS))
_FORBIDDING = re.compile(
    r"(?:^|(?<=\. )|\bbut |\band )(?:please )?(?:do not|don t|dont|never)\b[^.]*\.?"
)
_OTHER_COLOUR = re.compile(
    r"\b(white|black|gr[ae]y|brown|pink|cyan|magenta|teal|turquoise|gold|silver|beige)"
    r" (?:block|cube|tower|column|stack|row|line|wall|one|1)"
)
_MIN_KNOWN_SHARE = 0.5


def without_prohibitions(words: Sequence[str]) -> list[str]:
    """Drop "do not remove the red blocks", which is obeyed by doing nothing."""
    return _FORBIDDING.sub("", " ".join(words)).strip(". ").split()


def colour_question(words: Sequence[str]) -> str | None:
    """Ask about a colour that no block has, unless a real one is named too."""
    found = _OTHER_COLOUR.search(" ".join(words))
    if not (found and set(words).isdisjoint(COLOURS)):
        return None
    return f"No block is {found[1]}. Which do you mean: {', '.join(COLOURS)}?"


def is_intelligible(words: Sequence[str], vocabulary: Collection[str]) -> bool:
    """Whether most words are known, and some speak of building in at least two ways."""
    said = set(words)
    verb, thing, colour, place = (
        bool(said & set(kind)) for kind in (_VERBS, _THINGS, COLOURS, _PLACES)
    )
    number = any(word.isdecimal() for word in said)
    known = sum(word in vocabulary for word in words)
    is_about_blocks = thing + verb + colour + place + number >= 2 and (
        thing or (colour and (verb or place))
    )
    return is_about_blocks and known >= _MIN_KNOWN_SHARE * len(words)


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
