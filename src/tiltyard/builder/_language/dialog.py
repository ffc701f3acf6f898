"""From a dialogue to the instructions in it that are still to be carried out."""

import re
from collections.abc import Sequence
from typing import Any

from tiltyard.builder._language.words import NUMBERS, split_words, word_set
from tiltyard.worlds.voxel._grid import COLOURS
from tiltyard.worlds.voxel._rows import join_dialog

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


def as_text(said: str | Sequence[Any]) -> str:
    return said if isinstance(said, str) else join_dialog(list(said))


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
