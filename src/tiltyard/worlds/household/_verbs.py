"""The 42 verbs. Conditions are tested in order, and the first that fails gives the reason."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from tiltyard.worlds.household import _clauses as c
from tiltyard.worlds.household._clauses import (
    AGENT,
    ORIGIN,
    Condition,
    Effect,
    Y,
    becomes,
    gains,
    has,
    is_,
    is_not,
    loses,
)
from tiltyard.worlds.household._graph import Node
from tiltyard.worlds.household._terms import HANDS


class Act(NamedTuple):
    """A step whose arguments are node ids."""

    verb: str  # a key of VERBS
    ids: tuple[int, ...] = ()


@dataclass(frozen=True, slots=True)
class Verb:
    name: str  # in upper case
    spelling: str
    arity: int
    conditions: tuple[Condition, ...]
    effects: tuple[Effect, ...]

    def conditions_in(self, dialect: str) -> list[Condition]:
        return [condition for condition in self.conditions if dialect in condition.dialects]

    def effects_in(self, dialect: str) -> list[Effect]:
        return [effect for effect in self.effects if dialect in effect.dialects]

    def suits(self, node: Node, subject: int, dialect: str) -> bool:
        """Tell whether a node's class and properties allow it as the argument `subject`."""
        return all(
            condition.affordance.fits(node)
            for condition in self.conditions
            if condition.affordance
            and condition.subject == subject
            and dialect in condition.dialects
        )


SEEING_VERBS = ("WALK", "RUN", "FIND")  # these alone take an argument that was not seen before
VERBS: dict[str, Verb] = {}


def _verb(
    spellings: str, arity: int, conditions: Sequence[Condition], effects: Sequence[Effect] = ()
) -> None:
    for spelling in spellings.split():
        name = spelling.upper()
        seen = [] if name in SEEING_VERBS else [c.SEEN.of(subject) for subject in range(arity)]
        VERBS[name] = Verb(name, spelling, arity, (*seen, *conditions), tuple(effects))


def _strict(*conditions: Condition) -> list[Condition]:
    return [condition.only("strict") for condition in conditions]


_AT_HAND = [c.NEAR, *_strict(c.NOT_SHUT_IN)]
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
_verb("Walk Run", 1, [c.STANDING, c.HAS_ROUTE, c.DOORS_OPEN], [c.DISMOUNT, c.WALK, c.SEE])
_verb("Find", 1, [c.NEAR], [c.APPROACH, c.SEE])
_verb("TurnTo", 1, [], [c.TURN])
_verb("LookAt PointAt", 1, [c.FACES])
_verb("Watch", 1, [has("LOOKABLE"), c.SAME_ROOM, c.FACES, c.FACES_FROM_SEAT])

# Posture
_verb(
    "Sit",
    1,
    [c.NEAR, is_not("SITTING", reason="seated").of(AGENT), has("SITTABLE"), c.SEAT_FREE],
    [loses("LYING", subject=AGENT), gains("SITTING", AGENT), c.DISMOUNT, c.MOUNT, c.SHARE_VIEW],
)
_verb(
    "Lie",
    1,
    [c.NEAR, is_not("LYING", reason="seated").of(AGENT), has("LIEABLE"), c.BED_FREE],
    [loses("SITTING", subject=AGENT), gains("LYING", AGENT), c.DISMOUNT, c.MOUNT],
)
_verb("StandUp", 0, [c.SEATED], [loses("SITTING", "LYING", subject=AGENT), c.DISMOUNT])
_verb("Sleep WakeUp", 0, [c.SEATED])

# Taking and putting
_verb(
    "Grab",
    1,
    [
        has("GRABBABLE", or_is="water child"),
        c.NO_ORIGIN.only("v2"),
        *_strict(c.NOT_HELD),
        c.NEAR,
        c.EXPOSED,
        c.HAND,
    ],
    [c.GRAB],
)
_verb(
    "PutBack",
    2,
    [c.HELD, c.NEAR.of(Y), *_strict(_BEARS, c.NOT_ON_X, c.BEARS_NOW, c.NOT_SHUT_IN.of(Y))],
    [c.PUT_ON],
)
_verb(
    "PutIn",
    2,
    [c.HELD, c.NEAR.of(Y), c.ADMITS.of(Y), *_strict(_CONTAINS, c.NOT_ON_X, c.NOT_SHUT_IN.of(Y))],
    [c.PUT_IN],
)
_verb(
    "PutObjBack",
    1,
    [
        c.HAS_ORIGIN,
        c.HELD,
        c.NEAR.of(ORIGIN),
        c.ORIGIN_ADMITS,
        *_strict(c.NOT_ON_X.of(ORIGIN), c.NOT_SHUT_IN.of(ORIGIN)),
    ],
    [c.PUT_BACK],
)
_verb("Drop Release", 1, [c.HELD], [c.DROP])
_verb("PutOn", 1, [c.HELD, has("CLOTHES")], [c.WEAR])
_verb("PutOff", 1, [c.WORN, has("CLOTHES")], [c.TAKE_OFF])
_verb(
    "Pour",
    2,
    [has("POURABLE", "DRINKABLE"), _RECEIVES, c.HELD, *(each.of(Y) for each in _AT_HAND)],
    [c.POUR],
)

# States
_verb(
    "Open",
    1,
    [_OPENS, *_AT_HAND, c.HAND, is_("CLOSED"), is_not("ON", reason="still_on")],
    becomes("OPEN"),
)
_verb("Close", 1, [_OPENS, *_AT_HAND, is_("OPEN")], becomes("CLOSED"))
_verb(
    "SwitchOn",
    1,
    [has("HAS_SWITCH"), *_AT_HAND, is_("OFF"), is_not("PLUGGED_OUT", reason="unplugged")],
    becomes("ON"),
)
_verb("SwitchOff", 1, [has("HAS_SWITCH"), *_AT_HAND, is_("ON")], becomes("OFF"))
_verb("PlugIn", 1, [has("HAS_PLUG"), *_AT_HAND, c.HAND, is_("PLUGGED_OUT")], becomes("PLUGGED_IN"))
_verb("PlugOut", 1, [has("HAS_PLUG"), *_AT_HAND, c.HAND, is_("PLUGGED_IN")], becomes("PLUGGED_OUT"))
_verb("Wash Rinse Scrub", 1, [*_AT_HAND], becomes("CLEAN"))
_verb("Wipe", 1, [*_AT_HAND, c.HOLDS_ANYTHING], becomes("CLEAN"))

# These change nothing.
_verb("Touch", 1, [c.NEAR, c.EXPOSED])
_verb("Push", 1, [c.NEAR, c.EXPOSED, c.HAND])
_verb("Pull Move", 1, [has("MOVABLE", or_is="button chair curtain"), c.NEAR, c.EXPOSED, c.HAND])
_verb("Type", 1, [*_AT_HAND, has("HAS_SWITCH", or_is="keyboard")])
_verb("Drink", 1, [has("DRINKABLE", "RECIPIENT"), c.HELD])
_verb("Read", 1, [has("READABLE"), c.HELD])
_verb("Eat", 1, [*_AT_HAND, c.EDIBLE])
_verb("Cut", 1, [c.HAND, *_AT_HAND, has("EATABLE"), has("CUTTABLE"), c.HOLDS_KNIFE])
_verb("Squeeze", 1, [c.HAND, *_AT_HAND, _SQUEEZES])
_verb("Greet", 1, [has("PERSON")])

# The environment numbers a step as `row * len(SLOTS) + slot`. A slot is a verb and, if that has two
# arguments, the hand whose content is the first.
SLOTS = tuple(
    (name, hand) for name, verb in VERBS.items() for hand in (HANDS if verb.arity == 2 else [""])
)


def action_number(row: int, verb: str, hand: str = "") -> int:
    return row * len(SLOTS) + SLOTS.index((verb, hand))
