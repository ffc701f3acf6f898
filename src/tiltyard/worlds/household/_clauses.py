"""The preconditions and effects that verbs are made of, each also in words.

The kernels in `_rules/` carry them out, by their `Test` and `Update`.
"""

from dataclasses import dataclass, replace
from enum import IntEnum
from typing import Self

from tiltyard.worlds.household._graph import Node
from tiltyard.worlds.household._knowledge import Mask, knowledge_of
from tiltyard.worlds.household._terms import DIALECTS, OPPOSITE, STATES

# Whom a clause is about: a step's first or second argument, the character, or x's origin.
X, Y, AGENT, ORIGIN = range(4)
SUBJECT_NAMES = ("x", "y", "the character", "x's origin")

Test = IntEnum(
    "Test",
    "SEEN AFFORDS HAS_STATE LACKS_STATE NEAR FACES FACES_FROM_SEAT SAME_ROOM HELD NOT_HELD WORN "
    "FREE_HAND HOLDS_ANYTHING HOLDS_KNIFE EXPOSED NOT_SHUT_IN ADMITS BEARS_NOW ORIGIN_ADMITS "
    "HAS_ORIGIN NO_ORIGIN SEAT_FREE BED_FREE EDIBLE NOT_ON_X HAS_ROUTE DOORS_OPEN "
    "HAS_FLAG LACKS_FLAG LACKS_STATE_IF RUNNING_IF NOT_SEATED_ON NOT_SEAT IN_ROOM IN_VIEW OPERABLE "
    "HAND_FOR HOLDS_TOOL ACCEPTS HAS_CONTENTS HAS_DRINK HAS_FOOD WATERED SCRUBBED UNSEALED",
)
TESTS_OF_TWO = (Test.NOT_ON_X, Test.ORIGIN_ADMITS, Test.ACCEPTS)  # these also look at x
Update = IntEnum(
    "Update",
    "SEE WALK APPROACH TURN ADD_STATE REMOVE_STATE MOUNT DISMOUNT SHARE_VIEW GRAB PUT_ON PUT_IN "
    "PUT_BACK DROP WEAR TAKE_OFF POUR SET_FLAG CLEAR_FLAG DECANT EMPTY FILL WASH_LOAD LOSE_POWER",
)

# What `strict` remembers beside a node's states. Who starts seated is DOZING: awake or not, as the
# plan has it. What is FILLED holds water or another drink that has no node, or is wet.
# People leave a carton's cap out of their plans, so it counts only once a plan has opened it.
ASLEEP, DOZING, FILLED, CAP_IGNORED = 1, 2, 4, 8


@dataclass(frozen=True, slots=True)
class Affordance:
    """Any of these properties or classes."""

    properties: tuple[str, ...]
    classes: tuple[str, ...] = ()

    def fits(self, node: Node, dialect: str) -> bool:
        thing = knowledge_of(node) if dialect == "strict" else node
        return thing.class_name in self.classes or not thing.properties.isdisjoint(self.properties)

    def __str__(self) -> str:
        parts = [f"has {' or '.join(self.properties)}"]
        return ", or ".join(parts + [f"is one of {', '.join(self.classes)}"] * bool(self.classes))


@dataclass(frozen=True, slots=True, kw_only=True)
class Clause:
    words: str  # `{}` stands for the subject
    subject: int = X
    states: tuple[str, ...] = ()
    value: int = 0  # flags, or a `Mask`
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
class Precondition(Clause):
    test: Test
    reason: str  # the code of the failure
    affordance: Affordance | None = None
    among: Affordance | None = None  # the things that the test is about; others pass
    advice: str = ""  # if the reason's own will not do. It may name {it}, {x} and {verb}


@dataclass(frozen=True, slots=True)
class Effect(Clause):
    update: Update


def has(*properties: str, or_is: str = "") -> Precondition:
    affordance = Affordance(properties, tuple(or_is.split()))
    return Precondition(Test.AFFORDS, "affordance", affordance, words=f"{{}} {affordance}")


def is_(*states: str, reason: str = "wrong_state") -> Precondition:
    words = f"{{}} is {' or '.join(states)}"
    return Precondition(Test.HAS_STATE, reason, states=states, words=words)


def is_not(*states: str, reason: str) -> Precondition:
    words = f"{{}} is not {' or '.join(states)}"
    return Precondition(Test.LACKS_STATE, reason, states=states, words=words)


def gains(state: str, subject: int = X) -> Effect:
    return Effect(Update.ADD_STATE, subject=subject, states=(state,), words=f"{{}} becomes {state}")


def loses(*states: str, subject: int = X) -> Effect:
    words = f"{{}} is no longer {' or '.join(states)}"
    return Effect(Update.REMOVE_STATE, subject=subject, states=states, words=words)


def becomes(state: str) -> list[Effect]:
    return [loses(OPPOSITE[state]), gains(state)]


SEEN = Precondition(Test.SEEN, "unbound", words="{} was walked to or found").only("v1")
NEAR = Precondition(Test.NEAR, "not_near", words="{} is near")
FACES = Precondition(Test.FACES, "not_facing", words="the character faces {}")
FACES_FROM_SEAT = Precondition(
    Test.FACES_FROM_SEAT,
    "not_facing",
    words="if seated, the character is FACING {} directly, unless that is a computer",
)
SAME_ROOM = Precondition(Test.SAME_ROOM, "other_room", words="{} is in the character's room")
HELD = Precondition(Test.HELD, "not_held", words="{} is held")
NOT_HELD = Precondition(Test.NOT_HELD, "already_grabbed", words="{} is not held")
WORN = Precondition(Test.WORN, "not_worn", words="{} is ON the character")
HAND = Precondition(Test.FREE_HAND, "hands_full", words="a hand is free")
HOLDS_ANYTHING = Precondition(Test.HOLDS_ANYTHING, "hands_empty", words="something is held")
HOLDS_KNIFE = Precondition(Test.HOLDS_KNIFE, "no_knife", words="a knife is held")
EXPOSED = Precondition(Test.EXPOSED, "enclosed", words="{} is not inside anything CLOSED")
NOT_SHUT_IN = Precondition(
    Test.NOT_SHUT_IN, "enclosed", words="{} is held, built in, or not inside anything CLOSED"
)
BEARS_NOW = Precondition(
    Test.BEARS_NOW,
    "container_closed",
    subject=Y,
    words="{} is not CLOSED, or has a top",
)
ADMITS = Precondition(Test.ADMITS, "container_closed", words="{} is OPEN, if it has CAN_OPEN")
ORIGIN_ADMITS = Precondition(
    Test.ORIGIN_ADMITS,
    "container_closed",
    subject=ORIGIN,
    words="if x came from inside it, {} is OPEN or lacks CAN_OPEN",
)
HAS_ORIGIN = Precondition(Test.HAS_ORIGIN, "no_origin", words="{} was grabbed from an origin")
NO_ORIGIN = Precondition(Test.NO_ORIGIN, "already_grabbed", words="{} has no stored origin")
SEAT_FREE = Precondition(Test.SEAT_FREE, "occupied", words="{} has room to sit")
BED_FREE = Precondition(Test.BED_FREE, "occupied", words="{} has room to lie")
EDIBLE = Precondition(Test.EDIBLE, "affordance", words="{}, or something ON it, has EATABLE")
NOT_ON_X = Precondition(Test.NOT_ON_X, "affordance", subject=Y, words="{} is not x, or borne by x")
HAS_ROUTE = Precondition(Test.HAS_ROUTE, "no_path", words="there is a way to {}'s room")
DOORS_OPEN = Precondition(
    Test.DOORS_OPEN, "door_closed", words="no closed door but {} itself bars the way"
).only("v1", "strict")
ALLOWED = Precondition(Test.AFFORDS, "forbidden", words="the option `forbid` names another verb")
SEATED = is_("SITTING", "LYING", reason="not_seated").of(AGENT)
STANDING = is_not("SITTING", "LYING", reason="seated").of(AGENT)

SEE = Effect(Update.SEE, words="{} can be used in later steps").only("v1")
WALK = Effect(Update.WALK, words="the character goes to {}'s room and is CLOSE to it")
APPROACH = Effect(Update.APPROACH, words="the character faces nothing and is CLOSE to {}")
TURN = Effect(Update.TURN, words="the character is FACING {} alone")
MOUNT = Effect(Update.MOUNT, words="the character is ON {}")
DISMOUNT = Effect(Update.DISMOUNT, words="the character leaves its seat").only("strict")
SHARE_VIEW = Effect(Update.SHARE_VIEW, words="the character is FACING what {} is FACING")
GRAB = Effect(Update.GRAB, words="{} leaves its origin for the right hand, or else the left")
PUT_ON = Effect(Update.PUT_ON, words="{} is let go, and is ON y")
PUT_IN = Effect(Update.PUT_IN, words="{} is let go, and is INSIDE y")
PUT_BACK = Effect(Update.PUT_BACK, words="{} is let go, and returns to its origin")
DROP = Effect(Update.DROP, words="{} is let go in the character's room")
WEAR = Effect(Update.WEAR, words="{} is let go, and is ON the character")
TAKE_OFF = Effect(Update.TAKE_OFF, words="{} is no longer ON the character")
POUR = Effect(Update.POUR, words="{} is INSIDE y, and is let go if it is water")

# The rest is `strict`'s alone.
AWAKE = Precondition(Test.LACKS_FLAG, "asleep", subject=AGENT, value=ASLEEP, words="{} is awake")
HAS_SLEPT = Precondition(
    Test.HAS_FLAG,
    "awake",
    subject=AGENT,
    value=ASLEEP | DOZING,
    words="{} is asleep, or has sat or lain since the start",
)
RESTS = Precondition(
    Test.NOT_SEATED_ON,
    "not_seated",
    among=Affordance(("UNRESTFUL",)),
    subject=AGENT,
    words="{}'s seat will do for a nap",
    advice="this is no place to sleep: lie down on a bed or a couch",
)
IN_ROOM = Precondition(Test.IN_ROOM, "other_room", words="{} is in the character's room")
IN_VIEW = Precondition(
    Test.IN_VIEW,
    "not_facing",
    words="{} is near or faced, or the character is on a wide seat, or stands and faces nothing",
)
OPERABLE = Precondition(Test.OPERABLE, "not_near", words="{} is near, or its remote is held")
HAND_FOR = Precondition(Test.HAND_FOR, "hands_full", words="{} is held, or a hand is free")
NOT_SEAT = Precondition(Test.NOT_SEAT, "seated", words="the character is not ON {}")
UNSEALED = Precondition(
    Test.UNSEALED,
    "container_closed",
    among=Affordance(("SEALED",)),
    words="{} is not CLOSED, unless it has a spout or is a carton that no step has opened",
)
HAS_CONTENTS = Precondition(
    Test.HAS_CONTENTS,
    "empty",
    words="{}, if a vessel, is not empty",
    advice="{it} is empty: pour something in, or hold it under a running tap",
)
HAS_DRINK = Precondition(
    Test.HAS_DRINK,
    "empty",
    words="{} is a drink, or holds one and nothing unfit to drink",
    advice="{it} holds nothing fit to drink: pour a drink into a clean one, or fill it at a tap",
)
HAS_FOOD = Precondition(
    Test.HAS_FOOD,
    "affordance",
    words="{} is food, or food was poured into it",
    advice="{it} is not food, and none was poured into it: name the food to eat",
)
WATERED = Precondition(
    Test.WATERED,
    "no_water",
    words="a tap within reach is ON, or {} cannot be carried and a wet cloth is held",
    advice="washing {it} needs running water: take it, or a cloth, to a tap and switch that on",
)
SCRUBBED = replace(
    WATERED,
    test=Test.SCRUBBED,
    words="a tap within reach is ON, or {} cannot be carried and a cloth or brush is held",
)
HOLDS_CLOTH = Precondition(
    Test.HOLDS_TOOL,
    "no_cloth",
    value=Mask.WIPED_BY,
    words="a cloth is held, or for a floor a mop",
    advice="there is nothing to wipe {it} with: grab a cloth, a sponge or a towel first",
)
HOLDS_BLADE = Precondition(
    Test.HOLDS_TOOL, "no_knife", value=Mask.CUT_BY, words="a knife is held, or scissors if no food"
)


def suited(*properties: str, to: str, or_is: str = "") -> Precondition:
    """Return `has`, in everyday words. `to` completes "something that"."""
    advice = f"{{verb}} does not work with {{it}}: choose something that {to}"
    return replace(has(*properties, or_is=or_is), words=f"{{}} {to}", advice=advice)


def is_not_if(state: str, trait: str, *, reason: str, which: str) -> Precondition:
    among, words = Affordance((trait,)), f"{{}} is not {state}, if it {which}"
    return Precondition(Test.LACKS_STATE_IF, reason, states=(state,), among=among, words=words)


def is_running_if(trait: str, *, which: str) -> Precondition:
    words = f"{{}}, or its computer, is ON, if it {which}"
    return Precondition(Test.RUNNING_IF, "switched_off", among=Affordance((trait,)), words=words)


def accepts(mask: Mask, words: str, advice: str) -> Precondition:
    return Precondition(
        Test.ACCEPTS, "affordance", subject=Y, value=mask, words=words, advice=advice
    )


FALL_ASLEEP = Effect(Update.SET_FLAG, subject=AGENT, value=ASLEEP, words="{} is asleep")
WAKE = Effect(Update.CLEAR_FLAG, subject=AGENT, value=ASLEEP | DOZING, words="{} is awake")
UNCAP = Effect(Update.CLEAR_FLAG, value=CAP_IGNORED, words="if {} is a carton, its cap now counts")
DECANT = Effect(Update.DECANT, words="some of {}, or what it holds, is INSIDE y, and stays there")
EMPTY = Effect(Update.EMPTY, words="what was poured into {} is gone")
FILL = Effect(Update.FILL, words="if {} is a tap, it fills what is held or stands in the sink")
WASH_LOAD = Effect(Update.WASH_LOAD, words="if {} is a washer, its load becomes CLEAN")
LOSE_POWER = Effect(Update.LOSE_POWER, words="{} goes OFF, unless it has a battery")
