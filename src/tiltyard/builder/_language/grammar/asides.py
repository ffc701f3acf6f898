"""Words around the requests: openings, small talk, remarks and stated goals.

They are skipped only where that can lose no colour, number, direction or command.
"""

import re
from collections.abc import Collection, Sequence

from tiltyard.builder._language.grammar.choices import LESS_LIKELY, SLIGHT, UNLIKELY
from tiltyard.builder._language.text import COMPASS, word_set
from tiltyard.worlds.voxel._grid import COLOURS

OPENING = re.compile(
    r"(?:[.,]|and|then|but|now|next(?! to)|first(?: of all)?|finally|lastly|also|plus|so|oh|well"
    r"|after that|afterwards|when you re done|once (?:that s|you re) done|ok|okay|k|alright"
    r"|all right|right(?= ,)|hey|hi|hello|yo|yeah|yes|cool|great|good|perfect|awesome|let s"
    r"|go ahead|try(?: to)?|(?:can|could|would|will) (?:you|we)(?: mind)?|(?:do you )?mind"
    r"|do you think you (?:can|could)|(?:is it|would it be) possible to"
    r"|any chance you (?:can|could)"
    r"|(?:how|what) about(?: we| you)?|why (?:not|don t (?:you|we))|i think|i guess|time to"
    r"|(?:you|we) (?:should|must|need to|can|could)|(?:be|make) sure to|there should be"
    r"|(?:i|we) (?:want|need|would like|d like|d love|would love)(?: you to| to see| to)?"
    r"|it (?:d|would) be (?:great|cool|good|awesome) if you (?:could|can)|i was thinking"
    r"|(?:can|could) (?:i|we) (?:get|have)|id like|want|need|i|we|builder)(?: |$)"
)
_REASON = re.compile(
    r"(?:because|since|cause|so|as an?|like an?|if|for|when|to (?:make|form|finish|complete)"
    r"|forming|buddy|mate|dude|man|friend)\b"
)
_GOAL = re.compile(r"(?:it|this|that|the result|so|to|forming|like an?|as an?)\b")
_COMPARISON = re.compile(r"(?:\w+ ){0,3}\w+er than the \w+(?: 1| tower| row)?")
_IMPERATIVES = word_set(
    "put place add build make remove take move copy paint stack replace switch mirror fill extend "
    "turn change connect get shift clear knock chop cut"
)
_OBJECT = re.compile(r"the|an?|it|them|\d+|all|every\w*")
_JOINTS = word_set(". , and then but also plus with topped capped")
RETRACTING = word_set("actually no wait sorry oops")
_SIZES = word_set("short tall long small big high low empty")
# Words that small talk may hold. Any other word of the grammar may be part of a request.
_CHAT = _SIZES | word_set(
    "a an the i me my we us you your it its that this these those they them s re ve ll d m t is"
    " are "
    "was were be been am do does did not don isn doesn have has had got will would can could if so "
    "as of to for with and but or all very too much now then there here what how look looks"
    " looking "
    "looked like love think know want need good great nice cool perfect awesome fine ok okay job "
    "work done better pretty ugly boring weird bit little lot kind kinda sort way thing things"
    " idea "
    "mind hey hi hello yo buddy mate friend dude man yeah yes sure thanks sorry wait actually oh "
    "well almost nearly last far about at no made mistake changed wrong time next first plain "
    "lonely sad bare uneven lopsided unfinished"
)
_SUBJECTS = word_set("i we you it that this they he she")
_WISHES = word_set("should must supposed meant needs need ought want wanted instead except not")
_SPECIFIC = word_set(
    "left right top bottom up down front back behind under above each every other same twice gap "
    "apart between touch touching touches level even match matches symmetric symmetrical"
).union(COLOURS, COMPASS)

WORDS = _CHAT | _WISHES | word_set(re.sub(r"\W", " ", OPENING.pattern + _REASON.pattern))


def break_cost(words: Sequence[str], end: int) -> float | None:
    """The cost of ending a clause before this word, or None if it cannot end there."""
    if end == len(words) or words[end] in _JOINTS or words[end - 1] in (".", ",", "by"):
        return 0
    rest = " ".join(words[end : end + 8])
    if _REASON.match(rest) or words[end] in RETRACTING:
        return 0
    is_command = words[end] in _IMPERATIVES and _OBJECT.fullmatch("".join(words[end + 1 : end + 2]))
    return SLIGHT if is_command or OPENING.match(rest) else None


def aside_cost(said: Sequence[str], vocabulary: Collection[str], *, is_first: bool) -> float | None:
    """The cost of skipping these words, or None if they may be a request or change one."""
    text = " ".join(said)
    if _is_specific(text.replace("an upside down", "").split()):
        return None
    if not is_first and not RETRACTING.isdisjoint(said):
        return None
    is_wish = not _WISHES.isdisjoint(said)
    if _CHAT.issuperset(said) and _SIZES.isdisjoint(said):
        return SLIGHT / 2 if is_first or not is_wish else None
    is_sentence = is_first or not _SUBJECTS.isdisjoint(said[:2]) or _REASON.match(text)
    is_complaint = is_first or _SIZES.isdisjoint(said) or "too" in said
    if is_sentence and is_complaint and not is_wish and _is_chat(said, vocabulary):
        return LESS_LIKELY
    is_command = not _IMPERATIVES.isdisjoint(said[2:]) and "make" not in said[:3]
    return UNLIKELY if _GOAL.match(text) and not (is_first or is_command) else None


def is_description(said: Sequence[str], vocabulary: Collection[str], *, is_first: bool) -> bool:
    """Whether what follows "the tower is" only describes it, and amends no request."""
    rest = [word for word in said if not (_is_specific([word]) or word in ("block", "blocks"))]
    is_idle = _is_chat(rest, vocabulary) or _COMPARISON.fullmatch(" ".join(said))
    return bool(is_idle) and _WISHES.isdisjoint(said) and (is_first or not _is_specific(said))


def _is_specific(said: Sequence[str]) -> bool:
    return any(word in _SPECIFIC or word.isdecimal() for word in said)


def _is_chat(said: Sequence[str], vocabulary: Collection[str]) -> bool:
    return all(word in _CHAT or word not in vocabulary for word in said)
