"""What a program takes for granted about the scene, read from its text alone.

Each rule is one function, which yields facts or raises `Rejected`. The rules are VirtualHome's,
with their weaknesses, so that a dataset built here matches one built there.
"""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from tiltyard.virtualhome._dataset.facts import CHARACTER, Fact, Thing
from tiltyard.worlds.household._catalogue import Catalogue
from tiltyard.worlds.household._program import Program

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


class Rejected(Exception):  # noqa: N818
    """The program contradicts itself at this step, counted from 1."""

    def __init__(self, step: int, message: str) -> None:
        super().__init__(step, message)
        self.step, self.message = step, message

    def __str__(self) -> str:
        return f"step {self.step}: {self.message}"


class _Step(NamedTuple):
    number: int
    verb: str
    things: tuple[Thing, ...]

    @property
    def subject(self) -> Thing | None:
        return self.things[0] if self.things else None


def infer_facts(program: Program, catalogue: Catalogue) -> list[Fact]:
    """Return the facts, each once, in the order in which a scene must be given them."""
    steps = [
        _Step(number, step.verb, tuple(Thing(ref.name, ref.number) for ref in step.refs))
        for number, step in enumerate(program.steps, 1)
    ]
    unplugged = list(_unplugged(steps))
    facts = [
        *unplugged,
        *_switched(steps),
        *_plugged(steps, unplugged, catalogue),
        *_sitting(steps),
        *_in_reach_of_the_seat(steps),
        *_in_reach_of_the_last_walk(steps),
        *_worn(steps),
        *_located(steps),
        *_closed(steps),
        *_inside_what_was_opened(steps),
        *_on_what_was_approached(steps),
        *_free_seats(steps),
    ]
    return list(dict.fromkeys(facts))


def _about(steps: Sequence[_Step], *verbs: str) -> Iterator[tuple[_Step, Thing]]:
    """Yield the steps that have a subject, with it; only these verbs, if any are named."""
    for step in steps:
        if step.subject and (not verbs or step.verb in verbs):
            yield step, step.subject


def _unplugged(steps: Sequence[_Step]) -> Iterator[Fact]:
    """What is plugged in before it is plugged out starts unplugged."""
    latest: dict[Thing, str] = {}
    for step, thing in _about(steps, "PLUGIN", "PLUGOUT"):
        if step.verb == "PLUGIN" and thing not in latest:
            yield Fact("unplugged", thing)
        elif step.verb == "PLUGIN" == latest[thing]:
            raise Rejected(step.number, f"the {thing.name} is plugged in twice")
        latest[thing] = step.verb


def _switched(steps: Sequence[_Step]) -> Iterator[Fact]:
    """A thing starts opposite to how it is first switched."""
    latest: dict[Thing, str] = {}
    for step, thing in _about(steps, "SWITCHON", "SWITCHOFF"):
        if thing not in latest:
            yield Fact("is_off" if step.verb == "SWITCHON" else "is_on", thing)
        elif latest[thing] == step.verb:
            way = step.verb.removeprefix("SWITCH").lower()
            raise Rejected(step.number, f"the {thing.name} is switched {way} twice")
        latest[thing] = step.verb


def _plugged(
    steps: Sequence[_Step], unplugged: Sequence[Fact], catalogue: Catalogue
) -> Iterator[Fact]:
    """What is switched and has a plug starts plugged in, unless the program plugs it in."""
    loose = {fact.thing for fact in unplugged}
    for _, thing in _about(steps, "SWITCHON", "SWITCHOFF"):
        if "HAS_PLUG" in catalogue.properties.get(thing.name, ()) and thing not in loose:
            yield Fact("plugged", thing)


def _sitting(steps: Sequence[_Step]) -> Iterator[Fact]:
    """Whoever gets up without having sat or lain down starts seated."""
    is_down = False
    for step in steps:
        if step.verb in ("STANDUP", "WAKEUP"):
            if not is_down:
                yield Fact("sitting", CHARACTER)
            is_down = False
        elif step.verb in _RESTS:
            if is_down and step.verb == "SIT":
                raise Rejected(step.number, "the character sits down without having got up")
            is_down = True


def _in_reach_of_the_seat(steps: Sequence[_Step]) -> Iterator[Fact]:
    """What is used from a seat, or the place where it was put, is in reach of that seat."""
    seat = None
    carried: set[Thing] = set()
    put_at: dict[Thing, Thing] = {}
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
    carried: set[Thing] = set()
    for step, thing in _about(steps):
        if step.verb in _MOVES:
            target = thing
        elif target and thing != target and thing not in carried:
            if target.name in ROOM_NAMES:
                message = f"the {thing.name} is used after a walk to a room, not to it"
                raise Rejected(step.number, message)
            yield Fact("atreach", thing, target)
        if step.verb in ("GRAB", "PUTON"):
            carried.add(thing)
        elif step.verb in ("PUTBACK", "PUTOBJBACK", "PUTOFF"):
            carried.discard(thing)


def _worn(steps: Sequence[_Step]) -> Iterator[Fact]:
    """What is taken off starts on the character."""
    taken_off: set[Thing] = set()
    for step, thing in _about(steps, "PUTOFF"):
        if thing in taken_off:
            raise Rejected(step.number, f"the {thing.name} is taken off twice")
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


def _closed(steps: Sequence[_Step]) -> Iterator[Fact]:
    """What is opened before it is closed starts closed."""
    handled: set[Thing] = set()
    for step, thing in _about(steps, "OPEN", "CLOSE"):
        if step.verb == "OPEN" and thing not in handled:
            yield Fact("closed", thing)
        handled.add(thing)


def _inside_what_was_opened(steps: Sequence[_Step]) -> Iterator[Fact]:
    """What is grabbed while something stands open comes from the one opened last."""
    settled = {thing for _, thing in _about(steps, "PUTOFF")}
    standing_open: dict[Thing, None] = {}  # in the order of opening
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
    grabbed: set[Thing] = set()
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
