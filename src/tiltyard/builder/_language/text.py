"""Text normalisation: a dialogue's open instructions, as words with one spelling each."""

import difflib
import re
import unicodedata
from collections.abc import Collection, Sequence

from tiltyard.worlds.voxel._grid import COLOURS

COMPASS = ("north", "east", "south", "west")
_NUMBERS = (
    "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen "
    "fifteen sixteen seventeen eighteen nineteen twenty"
)
_ORDINALS = "first second third fourth fifth sixth seventh eighth ninth tenth"
NUMBERS, ORDINALS = _NUMBERS.split(), _ORDINALS.split()
MAX_WORDS = 96  # that the network reads

SYNONYMS = {
    "remove": "removed removing destroy destroyed destroying delete deleted deleting break broke "
    "breaking erase erased eliminate eliminated demolish smash dismantle discard destory",
    "put": "putted putting placing insert drop lay",
    "build": "built building construct constructed erect create created",
    "add": "added adding",
    "replace": "replaced replacing substitute swap exchange",
    "paint": "repaint recolour recolor dye",
    "block": "box brick voxel",
    "blocks": "boxes bricks voxels",
    "tower": "pillar pile",
    "towers": "pillars piles",
    "grid": "map board zone field",
    "ground": "floor",
    "centre": "center central",
    "colour": "color",
    "coloured": "colored",
    "purple": "violet",
    "under": "underneath beneath below bellow",
    "on top of": "atop ontop",
    "on": "onto upon",
    "towards": "toward",
    "furthest": "farthest",
    "closest": "nearest",
    "directly": "immediately",
    "top most": "topmost uppermost upmost highest",
    "bottom most": "bottommost lowermost lowest",
    "middle": "middlemost centermost centremost",
    "left most": "leftmost",
    "right most": "rightmost",
    "up": "upward upwards",
    "down": "downward downwards",
    "north west": "nw",
    "north east": "ne",
    "south west": "sw",
    "south east": "se",
}
_PLAIN = {word: plain.split() for plain, words in SYNONYMS.items() for word in words.split()}
_PLAIN |= {word: [str(n)] for n, word in enumerate(NUMBERS)}
_PLAIN |= {f"{colour}s": [colour, "blocks"] for colour in COLOURS}
_SHORT_ORDINAL = re.compile(r"\b(10|[1-9])(?:st|nd|rd|th)\b")
_BEARING = re.compile(r"(north|south)?(east|west)?(?:ern|erly|wards?)?(most)?")
_COORDINATES = re.compile(
    r"(?:\b(?:cell|position|coordinates?) ?)?[(\[]?(?:x ?[=:]? ?)?(?<!\d)(-?\d{1,3}), ?"
    r"(?:y ?[=:]? ?)?(-?\d{1,3}), ?(?:z ?[=:]? ?)?(-?\d{1,3})"
)
_MARKUP = re.compile(r"\x1b\[[\d;]{0,20}m|</?\w{1,10}/?>")
_WORD = re.compile(r"[^\W\d_]+|\d+|\.")
# "Right" and "left" where they are no directions.
_RIGHT_AS_DIRECTLY = re.compile(
    r"(?<!the )(?<!its )(?<!your )(?<!going )\bright "
    r"(?=under|next|above|on(?!e|ly)|below|in|besid|at|beh)"
)
_LEFT_AS_REMAINING = re.compile(r"\b(is|are|be) left\b(?! of)")
# "Swap" where two things trade places, and not where one is replaced by something new.
_SWAP_AS_SWITCH = re.compile(r"\b(?:swap|exchange)\b(?![^.]{0,200} (?:with|for|to|into) (?!the ))")
_MIN_LETTERS_TO_CORRECT = 4
_MAX_LETTERS_TO_CORRECT = 24


def word_set(text: str) -> frozenset[str]:
    return frozenset(text.split())


def normalise(text: str) -> str:
    """Return lower-case text with one spelling of coordinates, ordinals and sentence ends."""
    text = _MARKUP.sub(" ", unicodedata.normalize("NFKC", text)).replace("\xd7", " x ")
    text = re.sub(r"(?<=[a-z]{2})(?=(?!East|West)[A-Z][a-z])|[;!?\n]", ".", text).casefold()
    text = _COORDINATES.sub(
        lambda at: f" cell {' '.join(at.groups())}".replace("-", "minus "), text
    )
    text = _SHORT_ORDINAL.sub(lambda match: ORDINALS[int(match[1]) - 1], text)
    return _LEFT_AS_REMAINING.sub(r"\1 remaining", _RIGHT_AS_DIRECTLY.sub("directly ", text))


def split_words(text: str, vocabulary: Collection[str] = ()) -> list[str]:
    """Return lower-case words and full stops. A word close to one in `vocabulary` becomes it."""
    text = _SWAP_AS_SWITCH.sub("switch", normalise(text))
    words: list[str] = []
    for written in _WORD.findall(text):
        for word in plain_words(written):
            if word != "." or (words and words[-1] != "."):
                is_unknown = vocabulary and word not in vocabulary
                words += _correct(word, vocabulary) if is_unknown else [word]
    return words[:-1] if words[-1:] == ["."] else words


def turn_words(words: Sequence[str], turns: int) -> list[str]:
    """Rename compass points as the world turns clockwise, seen from above."""
    turned = [COMPASS[(COMPASS.index(w) + turns) % 4] if w in COMPASS else w for w in words]
    for n in range(len(turned) - 1):
        if turned[n] in ("east", "west") and turned[n + 1] in ("north", "south"):
            turned[n : n + 2] = turned[n + 1], turned[n]
    return turned


def mirror_words(words: Sequence[str]) -> list[str]:
    opposite = {"east": "west", "west": "east", "left": "right", "right": "left"}
    return [opposite.get(word, word) for word in words]


def plain_words(word: str) -> list[str]:
    if word in _PLAIN:
        return _PLAIN[word]
    bearing = _BEARING.fullmatch(word)
    if bearing and (bearing[1] or bearing[2]):
        return [part for part in bearing.groups() if part]
    return [word]


def _correct(word: str, vocabulary: Collection[str]) -> list[str]:
    """Correct a typo, or split two words that were run together."""
    if not _MIN_LETTERS_TO_CORRECT <= len(word) <= _MAX_LETTERS_TO_CORRECT:
        return [word]
    known = [w for w in (*vocabulary, *_PLAIN) if w[0] == word[0]]
    swapped = (word[:n] + word[n + 1] + word[n] + word[n + 2 :] for n in range(len(word) - 1))
    close = [w for w in swapped if w in known] or difflib.get_close_matches(word, known, 1, 0.85)
    if close:
        return plain_words(close[0])
    for cut in range(len(word) - 3, 2, -1):
        parts = plain_words(word[:cut]) + plain_words(word[cut:])
        if all(part in vocabulary for part in parts):
            return parts
    return [word]


MAX_TURNS = 100

_SPEAKER = re.compile(r"<(architect|builder)>|^[ \t]*(architect|builder) ?:", re.I | re.M)
_QUESTION = re.compile(r"\?|^\W*(which|what|where|how|should|do|does|is|are|can)\b", re.I)
_AROUND_A_COLOUR = word_set("use make them it all the a ones 1 block blocks please in colour")
_PRAISE = word_set(
    "thanks thank thx ty cheers great good perfect nice excellent awesome cool wonderful brilliant "
    "lovely beautiful amazing ok okay yes yep yeah correct done finished bye goodbye hello hi"
)
_SMALL_TALK = _PRAISE | word_set(
    ". you very so much a lot many that this it s is looks we re are all job work well no now for "
    "the your help right exactly what i wanted love"
)
_PLACE = re.compile(
    r"\W*(?:(?:put|place|build) (?:it|them) )?((?:in|on|at|to|under|next)\b.*)", re.I | re.S
)
_NOUN = r"(?:block|cube|tower|column|stack|row|line)"
# The first noun after "a" or a number, where a colour is missing.
_UNCOLOURED = re.compile(rf"\b(an?|another|\d+|{'|'.join(NUMBERS)})( more)? (?={_NOUN})", re.I)
_VAGUE_END = re.compile(rf"\b(?:the|a|one) ((?:\w+ )?{_NOUN})$", re.I)


def open_turns(text: str, is_world_empty: bool) -> list[str]:
    """Return the last instruction, with the answers to questions about it worked in.

    A world with blocks is taken to show all earlier instructions. An empty one cannot, so then
    they are returned too.
    """
    before, *parts = _SPEAKER.split(text)
    turns = [before] if before.strip() else []
    is_answer = False
    for tagged, named, said in zip(parts[::3], parts[1::3], parts[2::3], strict=True):
        if (tagged or named).casefold() == "builder":
            is_answer = bool(turns and _QUESTION.search(said))
        elif _is_small_talk(said):
            is_answer = False
        elif is_answer:
            turns[-1], is_answer = _answered(turns[-1], said.strip()), False
        elif said.strip():
            turns.append(said)
    return [turn.strip() for turn in turns[-MAX_TURNS if is_world_empty else -1 :]]


def _is_small_talk(said: str) -> bool:
    words = split_words(said)
    is_closing = bool(re.match(r"that (?:s|is) (?:all|it|right)$", " ".join(words)))
    # "Yes, the right" and "ok, all" may answer a question.
    is_answer = words[-2:] == ["the", "right"] or (len(words) == 2 and words[1] == "all")
    return is_closing or (
        _SMALL_TALK.issuperset(words) and not _PRAISE.isdisjoint(words) and not is_answer
    )


def _answered(instruction: str, answer: str) -> str:
    """Put a bare colour or place where it would have stood in the instruction."""
    instruction = instruction.rstrip(" \n.!")
    match [word for word in split_words(answer) if word not in _AROUND_A_COLOUR]:
        case [colour] if colour in COLOURS and (spot := _UNCOLOURED.search(instruction)):
            return f"{instruction[: spot.end()]}{colour} {instruction[spot.end() :]}"
    if place := _PLACE.fullmatch(answer):
        return f"{instruction} {place[1]}"
    if which := re.fullmatch(rf"(the .+) (?:one|{_NOUN})\W*", answer, re.I):
        if re.search(r"\bon top$", instruction):
            return f"{instruction} of {answer}"
        if vague := _VAGUE_END.search(instruction):
            return f"{instruction[: vague.start()]}{which[1]} {vague[1]}"
    return f"{instruction}. {answer}"
