"""Telling a request to build from a remark, a question or a jumble of words."""

import re
from collections.abc import Collection, Sequence

from tiltyard.builder._language.grammar.state import COLOUR, WAY
from tiltyard.builder._language.words import word_set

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
_MIN_KNOWN_SHARE = 0.5
_WORDS_FOR_A_SLIP = 10  # a text may have one broken pair of words in so many


def is_request(words: Sequence[str], vocabulary: Collection[str]) -> bool:
    """Whether the words are mostly known, speak of blocks, and ask for something to be done."""
    text = _POLITE.sub("", " ".join(words))
    return (
        sum(word in vocabulary for word in words) >= _MIN_KNOWN_SHARE * len(words)
        and len(_BROKEN.findall(text)) * _WORDS_FOR_A_SLIP <= len(words)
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
