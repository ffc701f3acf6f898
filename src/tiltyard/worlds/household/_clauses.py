"""The conditions and effects from which verbs are made, each with its meaning in words.

The kernels in `_rules/` carry them out, by their `Test` and `Deed`.
"""

from dataclasses import dataclass, replace
from enum import IntEnum
from typing import Self

from tiltyard.worlds.household._graph import Node
from tiltyard.worlds.household._terms import DIALECTS, FLAT_TOPPED, OPPOSITE, STATES

# Whom a clause is about: a step's first or second argument, the character, or x's origin.
X, Y, AGENT, ORIGIN = range(4)
SUBJECT_NAMES = ("x", "y", "the character", "x's origin")

Test = IntEnum(
    "Test",
    "SEEN AFFORDS HAS_STATE LACKS_STATE NEAR FACES FACES_FROM_SEAT SAME_ROOM HELD NOT_HELD WORN "
    "FREE_HAND HOLDS_ANYTHING HOLDS_KNIFE EXPOSED NOT_SHUT_IN ADMITS BEARS_NOW ORIGIN_ADMITS "
    "HAS_ORIGIN NO_ORIGIN SEAT_FREE BED_FREE EDIBLE NOT_ON_X HAS_ROUTE DOORS_OPEN",
)
Deed = IntEnum(
    "Deed",
    "SEE WALK APPROACH TURN ADD_STATE REMOVE_STATE MOUNT DISMOUNT SHARE_VIEW GRAB PUT_ON PUT_IN "
    "PUT_BACK DROP WEAR TAKE_OFF POUR",
)


@dataclass(frozen=True, slots=True)
class Affordance:
    """Any of these properties or classes."""

    properties: tuple[str, ...]
    classes: tuple[str, ...] = ()

    def fits(self, node: Node) -> bool:
        return node.class_name in self.classes or not node.properties.isdisjoint(self.properties)

    def __str__(self) -> str:
        parts = [f"has {' or '.join(self.properties)}"]
        return ", or ".join(parts + [f"is one of {', '.join(self.classes)}"] * bool(self.classes))


@dataclass(frozen=True, slots=True, kw_only=True)
class Clause:
    words: str  # `{}` stands for the subject
    subject: int = X
    states: tuple[str, ...] = ()
    dialects: tuple[str, ...] = DIALECTS

    def only(self, *dialects: str) -> Self:
        return replace(self, dialects=dialects)

    def of(self, subject: int) -> Self:
        return replace(self, subject=subject)

    @property
    def state_bits(self) -> int:
        return sum(1 << STATES.index(state) for state in self.states)

    def __str__(self) -> str:
        return self.words.format(SUBJECT_NAMES[self.subject])


@dataclass(frozen=True, slots=True)
class Condition(Clause):
    test: Test
    reason: str  # the code of the failure
    affordance: Affordance | None = None


@dataclass(frozen=True, slots=True)
class Effect(Clause):
    deed: Deed


def has(*properties: str, or_is: str = "") -> Condition:
    affordance = Affordance(properties, tuple(or_is.split()))
    return Condition(Test.AFFORDS, "affordance", affordance, words=f"{{}} {affordance}")


def is_(*states: str, reason: str = "wrong_state") -> Condition:
    return Condition(Test.HAS_STATE, reason, states=states, words=f"{{}} is {' or '.join(states)}")


def is_not(*states: str, reason: str) -> Condition:
    words = f"{{}} is not {' or '.join(states)}"
    return Condition(Test.LACKS_STATE, reason, states=states, words=words)


def gains(state: str, subject: int = X) -> Effect:
    return Effect(Deed.ADD_STATE, subject=subject, states=(state,), words=f"{{}} becomes {state}")


def loses(*states: str, subject: int = X) -> Effect:
    words = f"{{}} is no longer {' or '.join(states)}"
    return Effect(Deed.REMOVE_STATE, subject=subject, states=states, words=words)


def becomes(state: str) -> list[Effect]:
    return [loses(OPPOSITE[state]), gains(state)]


SEEN = Condition(Test.SEEN, "unbound", words="{} was walked to or found").only("v1", "strict")
NEAR = Condition(Test.NEAR, "not_near", words="{} is near")
FACES = Condition(Test.FACES, "not_facing", words="the character faces {}")
FACES_FROM_SEAT = Condition(
    Test.FACES_FROM_SEAT,
    "not_facing",
    words="if seated, the character is FACING {} directly, unless that is a computer",
)
SAME_ROOM = Condition(Test.SAME_ROOM, "other_room", words="{} is in the character's room")
HELD = Condition(Test.HELD, "not_held", words="{} is held")
NOT_HELD = Condition(Test.NOT_HELD, "already_grabbed", words="{} is not held")
WORN = Condition(Test.WORN, "not_worn", words="{} is ON the character")
HAND = Condition(Test.FREE_HAND, "hands_full", words="a hand is free")
HOLDS_ANYTHING = Condition(Test.HOLDS_ANYTHING, "hands_empty", words="something is held")
HOLDS_KNIFE = Condition(Test.HOLDS_KNIFE, "no_knife", words="a knife is held")
EXPOSED = Condition(Test.EXPOSED, "enclosed", words="{} is not inside anything CLOSED")
NOT_SHUT_IN = Condition(
    Test.NOT_SHUT_IN, "enclosed", words="{} is held, built in, or not inside anything CLOSED"
)
BEARS_NOW = Condition(
    Test.BEARS_NOW,
    "container_closed",
    subject=Y,
    words=f"{{}} is OPEN, lacks CAN_OPEN, or is one of {', '.join(FLAT_TOPPED)}",
)
ADMITS = Condition(Test.ADMITS, "container_closed", words="{} is OPEN, if it has CAN_OPEN")
ORIGIN_ADMITS = Condition(
    Test.ORIGIN_ADMITS,
    "container_closed",
    subject=ORIGIN,
    words="if x came from inside it, {} is OPEN or lacks CAN_OPEN",
)
HAS_ORIGIN = Condition(Test.HAS_ORIGIN, "no_origin", words="{} was grabbed from an origin")
NO_ORIGIN = Condition(Test.NO_ORIGIN, "already_grabbed", words="{} has no stored origin")
SEAT_FREE = Condition(Test.SEAT_FREE, "occupied", words="{} has room to sit")
BED_FREE = Condition(Test.BED_FREE, "occupied", words="{} has room to lie")
EDIBLE = Condition(Test.EDIBLE, "affordance", words="{}, or something ON it, has EATABLE")
NOT_ON_X = Condition(Test.NOT_ON_X, "affordance", subject=Y, words="{} is not x, or borne by x")
HAS_ROUTE = Condition(Test.HAS_ROUTE, "no_path", words="there is a way to {}'s room")
DOORS_OPEN = Condition(
    Test.DOORS_OPEN, "door_closed", words="no closed door but {} itself bars the way"
).only("v1", "strict")
SEATED = is_("SITTING", "LYING", reason="not_seated").of(AGENT)
STANDING = is_not("SITTING", "LYING", reason="seated").of(AGENT)

SEE = Effect(Deed.SEE, words="{} can be used in later steps").only("v1", "strict")
WALK = Effect(Deed.WALK, words="the character goes to {}'s room and is CLOSE to it")
APPROACH = Effect(Deed.APPROACH, words="the character faces nothing and is CLOSE to {}")
TURN = Effect(Deed.TURN, words="the character is FACING {} alone")
MOUNT = Effect(Deed.MOUNT, words="the character is ON {}")
DISMOUNT = Effect(Deed.DISMOUNT, words="the character leaves its seat").only("strict")
SHARE_VIEW = Effect(Deed.SHARE_VIEW, words="the character is FACING what {} is FACING")
GRAB = Effect(Deed.GRAB, words="{} leaves its origin for the right hand, or else the left")
PUT_ON = Effect(Deed.PUT_ON, words="{} is let go, and is ON y")
PUT_IN = Effect(Deed.PUT_IN, words="{} is let go, and is INSIDE y")
PUT_BACK = Effect(Deed.PUT_BACK, words="{} is let go, and returns to its origin")
DROP = Effect(Deed.DROP, words="{} is let go in the character's room")
WEAR = Effect(Deed.WEAR, words="{} is let go, and is ON the character")
TAKE_OFF = Effect(Deed.TAKE_OFF, words="{} is no longer ON the character")
POUR = Effect(Deed.POUR, words="{} is INSIDE y, and is let go if it is water")
