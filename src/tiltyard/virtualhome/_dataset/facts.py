"""A program's preconditions, and the `initstate` files that hold them."""

import json
from collections.abc import Iterable
from pathlib import Path
from typing import Any, NamedTuple

from tiltyard.core._errors import InputError, Problem, suggest
from tiltyard.runtime._user_files import TextFile
from tiltyard.worlds.household._terms import AGENT_CLASS, class_spelling

MAX_LABEL_DIGITS = 18

STATE_OF_FACT = {
    "is_on": "ON",
    "is_off": "OFF",
    "open": "OPEN",
    "closed": "CLOSED",
    "plugged": "PLUGGED_IN",
    "unplugged": "PLUGGED_OUT",
    "clean": "CLEAN",
    "dirty": "DIRTY",
    "sitting": "SITTING",
    "lying": "LYING",
}
_UNARY = (*STATE_OF_FACT, "free", "occupied")
_BINARY = ("atreach", "facing", "in", "inside", "location")


class Thing(NamedTuple):
    """An object as a program names it: the same name and label is the same object."""

    name: str
    label: int

    def to_json(self) -> list[str | int]:
        # VirtualHome writes labels as text, except the character's.
        return [self.name, self.label if self == CHARACTER else str(self.label)]


CHARACTER = Thing(AGENT_CLASS, 1)


class Fact(NamedTuple):
    """Something that holds before the first step. `other` is set in facts about two things."""

    kind: str
    thing: Thing
    other: Thing | None = None

    def to_json(self) -> dict[str, Any]:
        first = self.thing.to_json()
        return {self.kind: [first, self.other.to_json()] if self.other else first}


def facts_text(facts: Iterable[Fact]) -> str:
    return json.dumps([fact.to_json() for fact in facts])


def read_facts(file: TextFile) -> list[Fact]:
    return facts_from_json(file.json(), file.path)


def facts_from_json(data: Any, path: Path | None = None) -> list[Fact]:
    if not isinstance(data, list) or not all(isinstance(entry, dict) for entry in data):
        fix = 'Write it as [{"closed": ["fridge", "1"]}, ...].'
        raise InputError(Problem(f"this is not a list of preconditions. {fix}", path))
    facts = []
    for number, entry in enumerate(data, 1):
        try:
            facts += [_fact(class_spelling(kind), value) for kind, value in entry.items()]
        except ValueError as fault:
            raise InputError(Problem(f"precondition {number}: {fault}", path)) from None
    return facts


def _fact(kind: str, value: Any) -> Fact:
    if kind in _UNARY:
        return Fact(kind, _thing(value))
    if kind not in _BINARY:
        raise ValueError(f"there is no kind {kind!r:.40}. {suggest(kind, _UNARY + _BINARY)}")
    match value:
        case [list(first), list(second)]:
            return Fact(kind, _thing(first), _thing(second))
    raise ValueError(f'{kind!r} takes two objects. Write them as [["milk", "1"], ["fridge", "1"]].')


def _thing(value: Any) -> Thing:
    match value:
        case [str(name), int() | float() | str() as label] if name.strip():
            digits = str(label).strip().removesuffix(".0")
            if digits.isdecimal() and len(digits) <= MAX_LABEL_DIGITS:
                return Thing(class_spelling(name), int(digits))
    raise ValueError(f'{value!r:.60} is not an object. Write a class and a label: ["milk", "1"].')
