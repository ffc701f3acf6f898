"""Instructions in English. Each clause is a verb phrase, and becomes a sentence of its own."""

from collections.abc import Sequence
from itertools import cycle

from tiltyard.core._family import StableRandom
from tiltyard.worlds.household._families.apartment import pieces
from tiltyard.worlds.household._words import word_for

_PLURALS = frozenset(
    {"keys", "crackers", "scissors", "pajamas", "slippers", "pants", "sheets", "spectacles"}
    | {"painkillers", "clothes_socks"}
)
_FIRST = (
    *("{}.", "{}.", "Please {}.", "Could you {}?", "Would you please {}?"),
    *("I need you to {}.", "I'd like you to {}.", "Your job is to {}."),
)
_LATER = ("{}.", "{}.", "Also {}.", "Please also {}.", "Don't forget to {}.", "Remember to {}.")


def the(*names: str) -> str:
    """Return `the mug`, `the mug and the keys` or `the mug, the keys and the book`."""
    return listed([f"the {word_for(name)}" for name in names])


def listed(phrases: Sequence[str]) -> str:
    *others, last = phrases
    return f"{', '.join(others)} and {last}" if others else last


def pronoun(*names: str) -> str:
    return "them" if len(names) > 1 or names[0] in _PLURALS else "it"


def at(place: str) -> str:
    """Return `on the desk` or `in the fridge`."""
    return f"{'on' if pieces()[place].relation == 'ON' else 'in'} {the(place)}"


def in_its_room(place: str) -> str:
    """Return `the desk in the living room`, but only `the kitchen table` or `the bed`."""
    room = pieces()[place].room
    is_obvious = place.startswith(room) or room.startswith(place)
    return the(place) if is_obvious else f"{the(place)} in {the(room)}"


def instruction(rng: StableRandom, clauses: Sequence[str], opening: str = "") -> str:
    forms = [rng.choice(_FIRST), *rng.shuffled(_LATER)]
    sentences = [opening, *map(str.format, cycle(forms), clauses)]
    return " ".join(each[0].upper() + each[1:] for each in sentences if each)
