"""When an instruction is no request or is unclear, and what to ask then."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Hashable, Sequence

from tiltyard.builder._language.scene import Change, Scene, after_change, change_between
from tiltyard.builder._language.text import MAX_WORDS, word_set
from tiltyard.core._errors import plural
from tiltyard.worlds.voxel._grid import AIR, COLOURS, colour_number

WHAT_TO_DO = "What should I build or remove, and where?"

COLOUR = f"(?:{'|'.join(COLOURS)})"
WAY = "(?:north|east|south|west|left|right|up|top|upper|down|bottom|lower)"
VERB = (
    "(?:remove|put|placed?|build|add|make|made|stack|stacked|replace|switch|paint|colour|change"
    "|turn|move|shift|slide|clear|fill|connect|join|link|attach|extend|continue|surround|enclose"
    "|cover|cap|take|knock|tear|wipe|rid|complete|finish|copy|duplicate|repeat|recreate|replicate"
    "|mirror|mimic|use|line|form|draw|set|give|raise|grow|double|shorten|lower|convert|keep|leave"
    "|flip|rotate|flatten|cut|trim|chop|close|bridge|stick|pick|pull|push|lift|reduce|increase)"
)
_THING = (
    "(?:(?:block|cube|square|tower|column|stack|row|line|wall|structure|shape|figure|rectangle"
    "|layer|corner|gap)s?|all|everything|more|plus|cross)"
)
_PREPOSITION = (
    "(?:on|in|at|to|from|under|above|over|next|beside|behind|between|around|along|across|near)"
)
_NEW = rf"(?:an?|another|\d+|{COLOUR})"
_OBJECT = (
    rf"(?:{_NEW}|{_THING}|{WAY}|the|each|every|both|any|some|it|them|th(?:is|at|ese|ose)"
    "|anything|something)"
)
_LEAD = (
    rf"(?:{_PREPOSITION}|{WAY}|\w+ing|face|look|go|walk|start|find|locate|with|for|where|when|if"
    "|after|once|directly|please|now|then|first|finally|also|and|ok|okay|just|let|can|could|would"
    "|will|i|we|you)"
)
_COMMAND = re.compile(rf"\b{VERB}(?= (?:\w+ |{_PREPOSITION} (?:\w+ ){{1,3}})?{_OBJECT}\b)")
_WISH = re.compile(
    rf"\b(?:(?:i|we) (?:want|need|would like|d like)|needs?|gets|please|should have)"
    rf" (?:(?:{_OBJECT}|of) ){{1,3}}(?:{_THING}|{COLOUR})\b"
    rf"|\b(?:should|must|needs? to|ha(?:s|ve) to) (?:all )?(?:go|become|disappear|be (?:{VERB}"
    rf"|\w+ed|gone|{_NEW}|{_PREPOSITION}))\b"
)
_POLITE = re.compile(r"\b(?:is it possible to|(?:how|what) about|are you able to|do you mind) ")
# "Two more on the tallest tower", "in the corner, a red block".
_TERSE = re.compile(
    rf"(?:{_LEAD} (?:\w+ )*?)?(?:{_NEW} (?:\w+ ){{0,2}}?(?:{_THING}|{COLOUR})|{COLOUR}) "
    rf"(?:(?:{_THING}|{_NEW}|of|high|tall|long|wide|ones|directly|\w+ing|\w+ed) )*"
    rf"(?:{_PREPOSITION}|{WAY}) \w|{_PREPOSITION} .*\b{_NEW} (?:{COLOUR}|more)\b"
)
_STATES = re.compile(r"(?<!that )(?<!which )\b(?:is|are|was|were|has|have|looks?|seems?|stands?)\b")
_NO_REQUEST = re.compile(
    r"(?:(?:and|so|but|ok|hey|please) )?(?:how|what(?! i )|why(?! not| don)|who"
    r"|which|(?:where|when) (?:is|are|do|does|did|should|can)|is|are|was|were|does|did|has|have you"
    r"|(?:do|should|shall) (?:you|i|we)|(?:(?:can|could) you )?(?:tell|count|describe|explain)"
    r"|(?:i|we) (?:really )?(?:like|love|hate|enjoy|wonder|see|saw)|my|his|her|he|she|they)\b"
)
_BROKEN = re.compile(
    rf"\b(?:the|an?) (?:an?|of|and|with|on|in|at|to|remove|put|add)\b|\b(?:the|of|with)$"
    rf"|\bof (?:of|on|in)\b|\b{COLOUR} the\b"
)
_BEFORE_A_NOUN = word_set("the a an this that each every of")
_PLAIN_VERBS = word_set("put place add build stack remove")
_MAX_QUOTED = 30  # letters
_MIN_KNOWN_FRACTION = 0.5
_WORDS_PER_TYPO = 10  # a text may have one broken pair of words in so many


def is_request(words: Sequence[str], vocabulary: Collection[str]) -> bool:
    """Whether the words are mostly known, speak of blocks, and ask for something to be done."""
    text = _POLITE.sub("", " ".join(words))
    return (
        sum(word in vocabulary for word in words) >= _MIN_KNOWN_FRACTION * len(words)
        and len(_BROKEN.findall(text)) * _WORDS_PER_TYPO <= len(words)
        and bool(re.search(rf"\b(?:{_THING}|{COLOUR})\b", text))
        and any(_asks_for_work(sentence, vocabulary) for sentence in text.split(" . "))
    )


def _asks_for_work(sentence: str, vocabulary: Collection[str]) -> bool:
    if _NO_REQUEST.match(sentence):
        _, *later = re.split(r"\b(?:so|but|please|now|then) ", sentence, maxsplit=1)
        return bool(later and _COMMAND.match(later[0]))
    is_led = re.match(rf"{_LEAD}\b", sentence)
    for command in _COMMAND.finditer(sentence):
        before = sentence[: command.start()].split()[-1:]
        is_report = command[0] in ("made", "placed", "stacked") and before == ["you"]
        if not before or (
            not is_report
            and before[0] not in _BEFORE_A_NOUN
            and (is_led or before[0] in vocabulary or before[0].endswith("ly"))
        ):
            return True
    return bool(_WISH.search(sentence) or (_TERSE.match(sentence) and not _STATES.search(sentence)))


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
_NEW_THING_WORD = (
    rf"{_NEW}|{_NOUN}s?|ones|x|by|tall|high|long|wide|of|with|and|made|out|using|more|new|single"
)
_PLACELESS = re.compile(
    rf"(?:\w+ ){{0,3}}?{_PUT}(?: (?:{_NEW_THING_WORD}|down))+"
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


def vagueness_question(words: Sequence[str], world: Scene) -> str | None:
    """Ask for the number, blocks, colour or place that the words leave open."""
    if len(words) > MAX_WORDS:
        return "I read only the beginning of that. Can you give it in shorter steps?"
    numbers = [word for word in words if word.isdecimal() and "cell" not in words]
    if any(number == "0" or len(number) > 2 for number in numbers):
        return "How many blocks do you mean?"
    text = " ".join(_COURTESY.sub("", " ".join(words)).split()).strip(". ")
    first = re.split(r" (?:\.|and|then) ", text)[0]
    if _SOME.search(text):
        return "How many blocks do you mean, and which or where?"
    if (found := _ANY.search(first)) and " the " not in first[: found.start()]:
        colour = found["colour"] and colour_number(found["colour"])
        cells = [cell for cell in world if colour in (None, world[cell])]
        fitting = cells if found["noun"] in ("block", "cube") else {(x, z) for x, _, z in cells}
        is_size = found[0].startswith("of") and found["count"].isdecimal()  # "a row of 3 blocks"
        wanted = int(found["count"]) if found["count"].isdecimal() else 1
        if not is_size and len(fitting) > wanted:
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


def question_about(changes: Counter[Change], words: Sequence[str]) -> str | None:
    """Ask about the colour, removals or number, if the possible results do not agree on it."""

    def varies(aspect: Callable[[Change], Hashable]) -> bool:
        votes = Counter[Hashable]()
        for change, times in changes.items():
            votes[aspect(change)] += times
        return max(votes.values()) < 0.7 * votes.total()

    def new_colours(change: Change) -> list[int]:
        return [colour for _, colour in change if colour != AIR]

    if _PLAIN_VERBS.isdisjoint(words):
        return None  # the samples of a move or a swap differ in everything
    builds = any(map(new_colours, changes))
    if builds and set(words).isdisjoint(COLOURS) and varies(lambda c: frozenset(new_colours(c))):
        return "Which colour should the new blocks be?"
    if not builds and varies(lambda change: frozenset(e for e in change if e[1] == AIR)):
        return "Which blocks should I remove?"
    if varies(lambda change: len(new_colours(change))) and not any(map(str.isdecimal, words)):
        return "How many blocks should I place, and where?"
    return None


def about_word(unknown: str | None) -> str:
    """A sentence to put before a question, if a word was not understood."""
    return f'I do not know the word "{unknown[:_MAX_QUOTED]}". ' if unknown else ""


def confirmation(before: Scene, after: Scene) -> str:
    return f"Should I {_describe(before, after)}?"


def either_or(before: Scene, one: Scene, other: Scene) -> str:
    """Ask which of two results is meant, by what they do not share."""
    shared = after_change(before, change_between(before, one) & change_between(before, other))
    base = before if shared in (one, other) else shared
    return f"Should I {_describe(base, one)}, or {_describe(base, other)}?"


def _describe(before: Scene, after: Scene) -> str:
    groups = defaultdict(list)
    for cell, colour in sorted(change_between(before, after)):
        verb = "remove" if colour == AIR else "paint" if cell in before else "add"
        groups[verb, COLOURS[(colour or before[cell]) - 1]].append(cell)
    parts = []
    for (verb, name), cells in sorted(groups.items(), reverse=True):
        at = f"at {cells[0]}" if len(cells) == 1 else f"from {cells[0]} to {cells[-1]}"
        blocks = plural(len(cells), "block" if verb == "paint" else f"{name} block")
        parts.append(f"paint {blocks} {name} {at}" if verb == "paint" else f"{verb} {blocks} {at}")
    return " and ".join(parts) or "leave everything as it is"
