"""A program's preconditions: the `initstate` files that hold them, and inferring them from text.

Each rule of inference is one function, which yields facts or raises an `InferenceError`. The rules
are VirtualHome's, so that a dataset built here matches one built there. Only `strict` corrects two.
"""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from pathlib import Path
from typing import Any, NamedTuple

from tiltyard.core._errors import InputError, Problem, suggest
from tiltyard.worlds.household._catalogue import Catalogue
from tiltyard.worlds.household._program import Program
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


class Entity(NamedTuple):
    """An object as a program names it: the same name and label is the same object."""

    name: str
    label: int

    def to_json(self) -> list[str | int]:
        # VirtualHome writes labels as text, except the character's.
        return [self.name, self.label if self == CHARACTER else str(self.label)]


CHARACTER = Entity(AGENT_CLASS, 1)


class Fact(NamedTuple):
    """Something that holds before the first step. `other` is set in facts about two things."""

    kind: str
    thing: Entity
    other: Entity | None = None

    def to_json(self) -> dict[str, Any]:
        first = self.thing.to_json()
        return {self.kind: [first, self.other.to_json()] if self.other else first}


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
        return Fact(kind, _entity(value))
    if kind not in _BINARY:
        raise ValueError(f"there is no kind {kind!r:.40}. {suggest(kind, _UNARY + _BINARY)}")
    match value:
        case [list(first), list(second)]:
            return Fact(kind, _entity(first), _entity(second))
    raise ValueError(f'{kind!r} takes two objects. Write them as [["milk", "1"], ["fridge", "1"]].')


def _entity(value: Any) -> Entity:
    match value:
        case [str(name), int() | float() | str() as label] if name.strip():
            digits = str(label).strip().removesuffix(".0")
            if digits.isdecimal() and len(digits) <= MAX_LABEL_DIGITS:
                return Entity(class_spelling(name), int(digits))
    raise ValueError(f'{value!r:.60} is not an object. Write a class and a label: ["milk", "1"].')


ROOM_NAMES = frozenset(
    "kitchen bathroom living_room dining_room bedroom kids_bedroom entrance_hall "  # noqa: SIM905
    "home_office".split()
)
HOLDERS = frozenset(
    "desk table coffee_table bed sink cabinet bookshelf closet basket_for_clothes "  # noqa: SIM905
    "filing_cabinet kitchen_counter kitchen_cabinet bathroom_cabinet bathroom_counter cupboard "
    "toothbrush_holder dresser".split()
)
SEATS = frozenset({"couch", "bed", "chair", "loveseat", "sofa", "toilet", "pianobench", "bench"})

_MOVES = ("WALK", "RUN")
_RESTS = ("SIT", "LIE")
_RISES = ("STANDUP", "WAKEUP")


class InferenceError(Exception):
    """The program contradicts itself."""


class _Step(NamedTuple):
    number: int
    verb: str
    things: tuple[Entity, ...]

    @property
    def subject(self) -> Entity | None:
        return self.things[0] if self.things else None

    def error(self, message: str) -> InferenceError:
        return InferenceError(f"step {self.number}: {message}")


def infer_facts(program: Program, catalogue: Catalogue, dialect: str = "v1") -> list[Fact]:
    """Return the facts, each once, in the order in which a scene must be given them."""
    steps = [
        _Step(number, step.verb, tuple(Entity(ref.name, ref.number) for ref in step.refs))
        for number, step in enumerate(program.steps, 1)
    ]
    unplugged = list(_unplugged(steps))
    facts = [
        *unplugged,
        *_switched(steps),
        *_plugged(steps, unplugged, catalogue),
        *_sitting(steps, dialect),
        *_in_reach_of_the_seat(steps),
        *_in_reach_of_the_last_walk(steps),
        *_worn(steps),
        *_located(steps),
        *_open_or_closed(steps, dialect),
        *_inside_what_was_opened(steps),
        *_on_what_was_approached(steps),
        *_free_seats(steps),
    ]
    return list(dict.fromkeys(facts))


def _about(steps: Sequence[_Step], *verbs: str) -> Iterator[tuple[_Step, Entity]]:
    """Yield the steps that have a subject, with it; only these verbs, if any are named."""
    for step in steps:
        if step.subject and (not verbs or step.verb in verbs):
            yield step, step.subject


def _unplugged(steps: Sequence[_Step]) -> Iterator[Fact]:
    """What is plugged in before it is plugged out starts unplugged."""
    latest: dict[Entity, str] = {}
    for step, thing in _about(steps, "PLUGIN", "PLUGOUT"):
        if step.verb == "PLUGIN" and thing not in latest:
            yield Fact("unplugged", thing)
        elif step.verb == "PLUGIN" == latest[thing]:
            raise step.error(f"the {thing.name} is plugged in twice")
        latest[thing] = step.verb


def _switched(steps: Sequence[_Step]) -> Iterator[Fact]:
    """A thing starts opposite to how it is first switched."""
    latest: dict[Entity, str] = {}
    for step, thing in _about(steps, "SWITCHON", "SWITCHOFF"):
        if thing not in latest:
            yield Fact("is_off" if step.verb == "SWITCHON" else "is_on", thing)
        elif latest[thing] == step.verb:
            way = step.verb.removeprefix("SWITCH").lower()
            raise step.error(f"the {thing.name} is switched {way} twice")
        latest[thing] = step.verb


def _plugged(
    steps: Sequence[_Step], unplugged: Sequence[Fact], catalogue: Catalogue
) -> Iterator[Fact]:
    """What is switched and has a plug starts plugged in, unless the program plugs it in."""
    loose = {fact.thing for fact in unplugged}
    for _, thing in _about(steps, "SWITCHON", "SWITCHOFF"):
        if "HAS_PLUG" in catalogue.properties.get(thing.name, ()) and thing not in loose:
            yield Fact("plugged", thing)


def _sitting(steps: Sequence[_Step], dialect: str) -> Iterator[Fact]:
    """Whoever gets up without having sat or lain down starts seated."""
    # VirtualHome takes waking up for standing up.
    upright = ("STANDUP",) if dialect == "strict" else _RISES
    postures = [step for step in steps if step.verb in (*_RESTS, *_RISES)]
    for before, step in pairwise([_Step(0, "STANDUP", ()), *postures]):
        if step.verb in _RISES and before.verb in upright:
            yield Fact("sitting", CHARACTER)
        elif step.verb == "SIT" and before.verb in _RESTS:
            raise step.error("the character sits down without having got up")


def _in_reach_of_the_seat(steps: Sequence[_Step]) -> Iterator[Fact]:
    """What is used from a seat, or the place where it was put, is in reach of that seat."""
    seat = None
    carried: set[Entity] = set()
    put_at: dict[Entity, Entity] = {}
    thing = next((step.subject for step in reversed(steps) if step.subject), None)
    for step in steps:
        if step.verb in _RESTS:
            seat = step.subject
            continue
        if step.verb in ("STANDUP", *_MOVES):
            seat = None
            continue
        if (thing := step.subject or thing) is None:
            continue
        if step.verb in ("PUTBACK", "PUTIN", "PUTOBJBACK"):
            carried.discard(thing)
            put_at.pop(thing, None)
            if len(step.things) > 1 and step.verb != "PUTOBJBACK":
                put_at[thing] = step.things[1]
        if seat and thing != seat and thing not in carried:
            place = put_at.get(thing, seat)
            yield Fact("atreach", seat, thing if place == seat else place)
        if seat and step.verb == "WATCH":
            yield Fact("facing", seat, thing)
        if step.verb == "GRAB":
            carried.add(thing)


def _in_reach_of_the_last_walk(steps: Sequence[_Step]) -> Iterator[Fact]:
    """What is used without being carried is in reach of what was last walked to."""
    target = None
    carried: set[Entity] = set()
    for step, thing in _about(steps):
        if step.verb in _MOVES:
            target = thing
        elif target and thing != target and thing not in carried:
            if target.name in ROOM_NAMES:
                message = f"the {thing.name} is used after a walk to a room, not to it"
                raise step.error(message)
            yield Fact("atreach", thing, target)
        if step.verb in ("GRAB", "PUTON"):
            carried.add(thing)
        elif step.verb in ("PUTBACK", "PUTOBJBACK", "PUTOFF"):
            carried.discard(thing)


def _worn(steps: Sequence[_Step]) -> Iterator[Fact]:
    """What is taken off starts on the character."""
    taken_off: set[Entity] = set()
    for step, thing in _about(steps, "PUTOFF"):
        if thing in taken_off:
            raise step.error(f"the {thing.name} is taken off twice")
        taken_off.add(thing)
        yield Fact("in", thing, CHARACTER)


def _located(steps: Sequence[_Step]) -> Iterator[Fact]:
    """A thing is in the room that was last named before it."""
    room = None
    for _, thing in _about(steps):
        if thing.name in ROOM_NAMES:
            room = thing
        elif room:
            yield Fact("location", thing, room)


def _open_or_closed(steps: Sequence[_Step], dialect: str) -> Iterator[Fact]:
    """What is opened first starts closed. VirtualHome does not infer the converse."""
    handled: set[Entity] = set()
    for step, thing in _about(steps, "OPEN", "CLOSE"):
        if thing not in handled and (step.verb == "OPEN" or dialect == "strict"):
            yield Fact("closed" if step.verb == "OPEN" else "open", thing)
        handled.add(thing)


def _inside_what_was_opened(steps: Sequence[_Step]) -> Iterator[Fact]:
    """What is grabbed while something stands open comes from the one opened last."""
    settled = {thing for _, thing in _about(steps, "PUTOFF")}
    standing_open: dict[Entity, None] = {}  # in the order of opening
    for step, thing in _about(steps, "OPEN", "CLOSE", "GRAB"):
        if step.verb != "GRAB":
            standing_open.pop(thing, None)
        if step.verb == "OPEN":
            standing_open[thing] = None
        elif step.verb == "GRAB" and standing_open and thing not in settled:
            settled.add(thing)
            yield Fact("inside", thing, next(reversed(standing_open)))


def _on_what_was_approached(steps: Sequence[_Step]) -> Iterator[Fact]:
    """What is used right after going to a table, or the like, lies on it."""
    grabbed: set[Entity] = set()
    for approach, use in pairwise(steps):
        if (holder := approach.subject) is None:
            continue
        if approach.verb == "GRAB":
            grabbed.add(holder)
        if approach.verb not in (*_MOVES, "FIND", "LOOKAT") or holder.name not in HOLDERS:
            continue
        match use.things:
            case [thing] if thing != holder and thing.name != "chair":
                if grabbed.isdisjoint((thing, holder)):
                    yield Fact("in", thing, holder)


def _free_seats(steps: Sequence[_Step]) -> Iterator[Fact]:
    """Every seat that is named has nothing on it."""
    for step in steps:
        for thing in step.things:
            if thing.name in SEATS:
                yield Fact("free", thing)
