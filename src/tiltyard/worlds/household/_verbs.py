"""The 42 verbs, and the preconditions and effects that they are made of, each also in words.

Preconditions are tested in order, and the first that fails gives the reason. The kernels in
`_rules/` carry them out, by their `Test` and `Update`.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from enum import IntEnum
from typing import NamedTuple, Self

from tiltyard.worlds.household._graph import Node
from tiltyard.worlds.household._terms import DIALECTS, FLAT_TOPPED, HANDS, OPPOSITE, STATES

# Whom a clause is about: a step's first or second argument, the character, or x's origin.
X, Y, AGENT, ORIGIN = range(4)
SUBJECT_NAMES = ("x", "y", "the character", "x's origin")

Test = IntEnum(
    "Test",
    "SEEN AFFORDS HAS_STATE LACKS_STATE NEAR FACES FACES_FROM_SEAT SAME_ROOM HELD NOT_HELD WORN "
    "FREE_HAND HOLDS_ANYTHING HOLDS_KNIFE EXPOSED NOT_SHUT_IN ADMITS BEARS_NOW ORIGIN_ADMITS "
    "HAS_ORIGIN NO_ORIGIN SEAT_FREE BED_FREE EDIBLE NOT_ON_X HAS_ROUTE DOORS_OPEN",
)
TESTS_OF_TWO = (Test.NOT_ON_X, Test.ORIGIN_ADMITS)  # these look at x as well as at their subject
Update = IntEnum(
    "Update",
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
class Precondition(Clause):
    test: Test
    reason: str  # the code of the failure
    affordance: Affordance | None = None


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


SEEN = Precondition(Test.SEEN, "unbound", words="{} was walked to or found").only("v1", "strict")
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
    words=f"{{}} is OPEN, lacks CAN_OPEN, or is one of {', '.join(FLAT_TOPPED)}",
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
SEATED = is_("SITTING", "LYING", reason="not_seated").of(AGENT)
STANDING = is_not("SITTING", "LYING", reason="seated").of(AGENT)

SEE = Effect(Update.SEE, words="{} can be used in later steps").only("v1", "strict")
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


class Act(NamedTuple):
    """A step whose arguments are node ids."""

    verb: str  # a key of VERBS
    ids: tuple[int, ...] = ()


@dataclass(frozen=True, slots=True)
class Verb:
    name: str  # in upper case
    spelling: str
    arity: int
    conditions: tuple[Precondition, ...]
    effects: tuple[Effect, ...]

    def conditions_in(self, dialect: str) -> list[Precondition]:
        return [condition for condition in self.conditions if dialect in condition.dialects]

    def effects_in(self, dialect: str) -> list[Effect]:
        return [effect for effect in self.effects if dialect in effect.dialects]

    def suits(self, node: Node, subject: int, dialect: str) -> bool:
        """Tell whether a node's class and properties allow it as the argument `subject`."""
        return all(
            each.affordance.fits(node)
            for each in self.conditions
            if each.affordance and each.subject == subject and dialect in each.dialects
        )


SEEING_VERBS = ("WALK", "RUN", "FIND")  # these alone take an argument that was not seen before
VERBS: dict[str, Verb] = {}


def _verb(
    spellings: str, arity: int, conditions: Sequence[Precondition], effects: Sequence[Effect] = ()
) -> None:
    for spelling in spellings.split():
        name = spelling.upper()
        seen = [] if name in SEEING_VERBS else [SEEN.of(subject) for subject in range(arity)]
        VERBS[name] = Verb(name, spelling, arity, (*seen, *conditions), tuple(effects))


def _strict(*conditions: Precondition) -> list[Precondition]:
    return [condition.only("strict") for condition in conditions]


_AT_HAND = [NEAR, *_strict(NOT_SHUT_IN)]
_OPENS = has("CAN_OPEN", or_is="desk window")
_CONTAINS = has("CONTAINERS", "RECIPIENT", "CAN_OPEN").of(Y)
_BEARS = has("SURFACES", "SITTABLE", "LIEABLE", "CONTAINERS", "RECIPIENT").of(Y)
_RECEIVES = has("RECIPIENT", or_is="hands_both sponge face").of(Y)
_SQUEEZES = has(
    "CLOTHES",
    or_is="cleaning_solution tooth_paste shampoo food_peanut_butter dish_soap soap towel rag "
    "paper sponge food_lemon check",
)

# Moving and looking. Find is a Walk, unless x is worn, a body part or near, or the agent is seated.
_verb("Walk Run", 1, [STANDING, HAS_ROUTE, DOORS_OPEN], [DISMOUNT, WALK, SEE])
_verb("Find", 1, [NEAR], [APPROACH, SEE])
_verb("TurnTo", 1, [], [TURN])
_verb("LookAt PointAt", 1, [FACES])
_verb("Watch", 1, [has("LOOKABLE"), SAME_ROOM, FACES, FACES_FROM_SEAT])

# Posture
_verb(
    "Sit",
    1,
    [NEAR, is_not("SITTING", reason="seated").of(AGENT), has("SITTABLE"), SEAT_FREE],
    [loses("LYING", subject=AGENT), gains("SITTING", AGENT), DISMOUNT, MOUNT, SHARE_VIEW],
)
_verb(
    "Lie",
    1,
    [NEAR, is_not("LYING", reason="seated").of(AGENT), has("LIEABLE"), BED_FREE],
    [loses("SITTING", subject=AGENT), gains("LYING", AGENT), DISMOUNT, MOUNT],
)
_verb("StandUp", 0, [SEATED], [loses("SITTING", "LYING", subject=AGENT), DISMOUNT])
_verb("Sleep WakeUp", 0, [SEATED])

# Taking and putting
_GRABS = has("GRABBABLE", or_is="water child")
_verb("Grab", 1, [_GRABS, NO_ORIGIN.only("v2"), *_strict(NOT_HELD), NEAR, EXPOSED, HAND], [GRAB])
_BRINGS = [HELD, NEAR.of(Y)]
_verb("PutBack", 2, [*_BRINGS, *_strict(_BEARS, NOT_ON_X, BEARS_NOW, NOT_SHUT_IN.of(Y))], [PUT_ON])
_verb(
    "PutIn", 2, [*_BRINGS, ADMITS.of(Y), *_strict(_CONTAINS, NOT_ON_X, NOT_SHUT_IN.of(Y))], [PUT_IN]
)
_ORIGIN_FREE = _strict(NOT_ON_X.of(ORIGIN), NOT_SHUT_IN.of(ORIGIN))
_verb(
    "PutObjBack", 1, [HAS_ORIGIN, HELD, NEAR.of(ORIGIN), ORIGIN_ADMITS, *_ORIGIN_FREE], [PUT_BACK]
)
_verb("Drop Release", 1, [HELD], [DROP])
_verb("PutOn", 1, [HELD, has("CLOTHES")], [WEAR])
_verb("PutOff", 1, [WORN, has("CLOTHES")], [TAKE_OFF])
_POURS = has("POURABLE", "DRINKABLE")
_verb("Pour", 2, [_POURS, _RECEIVES, HELD, *(each.of(Y) for each in _AT_HAND)], [POUR])

# States
_NOT_RUNNING, _POWERED = is_not("ON", reason="still_on"), is_not("PLUGGED_OUT", reason="unplugged")
_verb("Open", 1, [_OPENS, *_AT_HAND, HAND, is_("CLOSED"), _NOT_RUNNING], becomes("OPEN"))
_verb("Close", 1, [_OPENS, *_AT_HAND, is_("OPEN")], becomes("CLOSED"))
_verb("SwitchOn", 1, [has("HAS_SWITCH"), *_AT_HAND, is_("OFF"), _POWERED], becomes("ON"))
_verb("SwitchOff", 1, [has("HAS_SWITCH"), *_AT_HAND, is_("ON")], becomes("OFF"))
_verb("PlugIn", 1, [has("HAS_PLUG"), *_AT_HAND, HAND, is_("PLUGGED_OUT")], becomes("PLUGGED_IN"))
_verb("PlugOut", 1, [has("HAS_PLUG"), *_AT_HAND, HAND, is_("PLUGGED_IN")], becomes("PLUGGED_OUT"))
_verb("Wash Rinse Scrub", 1, _AT_HAND, becomes("CLEAN"))
_verb("Wipe", 1, [*_AT_HAND, HOLDS_ANYTHING], becomes("CLEAN"))

# These change nothing.
_verb("Touch", 1, [NEAR, EXPOSED])
_verb("Push", 1, [NEAR, EXPOSED, HAND])
_verb("Pull Move", 1, [has("MOVABLE", or_is="button chair curtain"), NEAR, EXPOSED, HAND])
_verb("Type", 1, [*_AT_HAND, has("HAS_SWITCH", or_is="keyboard")])
_verb("Drink", 1, [has("DRINKABLE", "RECIPIENT"), HELD])
_verb("Read", 1, [has("READABLE"), HELD])
_verb("Eat", 1, [*_AT_HAND, EDIBLE])
_verb("Cut", 1, [HAND, *_AT_HAND, has("EATABLE"), has("CUTTABLE"), HOLDS_KNIFE])
_verb("Squeeze", 1, [HAND, *_AT_HAND, _SQUEEZES])
_verb("Greet", 1, [has("PERSON")])

# The environment numbers a step as `row * len(SLOTS) + slot`. A slot is a verb and, if that has two
# arguments, the hand whose content is the first.
SLOTS = tuple(
    (name, hand) for name, verb in VERBS.items() for hand in (HANDS if verb.arity == 2 else [""])
)


def action_number(row: int, verb: str, hand: str = "") -> int:
    return row * len(SLOTS) + SLOTS.index((verb, hand))
