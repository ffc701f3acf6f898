"""The 42 verbs. Preconditions are tested in order, and the first that fails gives the reason."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, TypeVar

from tiltyard.worlds.household import _clauses as c
from tiltyard.worlds.household._clauses import (
    AGENT,
    ORIGIN,
    Effect,
    Precondition,
    Y,
    accepts,
    becomes,
    gains,
    has,
    is_,
    is_not,
    is_not_if,
    is_running_if,
    loses,
    suited,
)
from tiltyard.worlds.household._graph import Node
from tiltyard.worlds.household._knowledge import Mask
from tiltyard.worlds.household._terms import HANDS, OPPOSITE

AnyClause = TypeVar("AnyClause", Precondition, Effect)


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
            each.affordance.fits(node, dialect)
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
        seen = [] if name in SEEING_VERBS else [c.SEEN.of(subject) for subject in range(arity)]
        awake = [] if name == "WAKEUP" else _strict(c.AWAKE)
        VERBS[name] = Verb(name, spelling, arity, (*awake, *seen, *conditions), tuple(effects))


def _strict(*clauses: AnyClause) -> list[AnyClause]:
    return [clause.only("strict") for clause in clauses]


def _loose(*clauses: AnyClause) -> list[AnyClause]:
    """Keep clauses to VirtualHome's two dialects."""
    return [clause.only("v1", "v2") for clause in clauses]


def _turns_from(state: str) -> list[Precondition]:
    """Graphs often give a thing neither state of a pair. `strict` then allows both verbs."""
    return [*_loose(is_(state)), *_strict(is_not(OPPOSITE[state], reason="wrong_state"))]


_AT_HAND = [c.NEAR, *_strict(c.NOT_SHUT_IN)]
_EXPOSED = [c.NEAR, *_loose(c.EXPOSED), *_strict(c.NOT_SHUT_IN)]
_VISIBLE = _strict(c.IN_ROOM, c.NOT_SHUT_IN)
_HANDLED = [*_loose(c.HAND), *_strict(c.HAND_FOR)]
_POWERED = is_not_if("PLUGGED_OUT", "NEEDS_MAINS", reason="unplugged", which="has no battery")

# Moving and looking. Find is a Walk, unless x is worn, a body part or near, or the agent is seated.
_verb("Walk Run", 1, [c.STANDING, c.HAS_ROUTE, c.DOORS_OPEN], [c.DISMOUNT, c.WALK, c.SEE])
_verb("Find", 1, [c.NEAR], [c.APPROACH, c.SEE])
_verb("TurnTo", 1, _VISIBLE, [c.TURN])
_verb("LookAt PointAt", 1, [*_loose(c.FACES), *_VISIBLE, *_strict(c.IN_VIEW)])
_SHOWS = _strict(
    is_not_if("CLOSED", "SCREEN", reason="container_closed", which="is a screen"),
    is_running_if("SCREEN", which="is a screen"),
    c.IN_VIEW,
)
_FACED = _loose(c.SAME_ROOM, c.FACES, c.FACES_FROM_SEAT)
_verb("Watch", 1, [has("LOOKABLE"), *_FACED, *_VISIBLE, *_SHOWS])

# Posture
_NOT_SITTING, _NOT_LYING = (is_not(s, reason="seated").of(AGENT) for s in ("SITTING", "LYING"))
_SET_DOWN = _strict(c.NOT_HELD, c.NOT_SHUT_IN)
_verb(
    "Sit",
    1,
    [c.NEAR, _NOT_SITTING, has("SITTABLE"), *_SET_DOWN, c.SEAT_FREE],
    [loses("LYING", subject=AGENT), gains("SITTING", AGENT), c.DISMOUNT, c.MOUNT, c.SHARE_VIEW],
)
_LIES = [*_loose(has("LIEABLE")), *_strict(suited("LIEABLE", to="is made for lying on"))]
_verb(
    "Lie",
    1,
    [c.NEAR, _NOT_LYING, *_LIES, *_SET_DOWN, c.BED_FREE],
    [loses("SITTING", subject=AGENT), gains("LYING", AGENT), c.DISMOUNT, c.MOUNT],
)
_RISES = [loses("SITTING", "LYING", subject=AGENT), c.DISMOUNT, *_strict(c.WAKE)]
_verb("StandUp", 0, [c.SEATED], _RISES)
_verb("Sleep", 0, [c.SEATED, *_strict(c.RESTS)], _strict(c.FALL_ASLEEP))
_verb("WakeUp", 0, [c.SEATED, *_strict(c.HAS_SLEPT)], _strict(c.WAKE))

# Taking and putting
_GRABS = [has("GRABBABLE", or_is="water child"), c.NO_ORIGIN.only("v2")]
_LOOSE_THING = _strict(c.NOT_HELD, c.NOT_SEAT)
_verb("Grab", 1, [*_GRABS, *_LOOSE_THING, c.NEAR, c.EXPOSED, c.HAND], [c.GRAB])
_BRINGS = [c.HELD, c.NEAR.of(Y)]
_BEARS = _strict(
    suited("SURFACES", "SITTABLE", "LIEABLE", "FLAT", "HOLDS_THINGS", to="bears things").of(Y),
    c.NOT_ON_X,
    accepts(Mask.FITS_ON, "x fits on {}", "{x} is too large for {it}: choose a larger place"),
    accepts(Mask.GOES_ON, "x belongs on {}", "{x} does not belong on {it}: choose another place"),
    c.BEARS_NOW,
    c.NOT_SHUT_IN.of(Y),
)
_verb("PutBack", 2, [*_BRINGS, *_BEARS], [c.PUT_ON])
_CONTAINS = _strict(
    suited("HOLDS_THINGS", to="is meant to hold things").of(Y),
    c.NOT_ON_X,
    accepts(Mask.FITS_IN, "x fits in {}", "{x} does not fit in {it}: choose a larger container"),
    accepts(Mask.GOES_IN, "x belongs in {}", "{x} does not belong in {it}: choose another place"),
    c.NOT_SHUT_IN.of(Y),
)
_verb("PutIn", 2, [*_BRINGS, *_CONTAINS, c.ADMITS.of(Y)], [c.PUT_IN])
_RETURNS = [c.HAS_ORIGIN, c.HELD, c.NEAR.of(ORIGIN), c.ORIGIN_ADMITS]
_ORIGIN_FREE = _strict(c.NOT_ON_X.of(ORIGIN), c.NOT_SHUT_IN.of(ORIGIN))
_verb("PutObjBack", 1, [*_RETURNS, *_ORIGIN_FREE], [c.PUT_BACK])
_verb("Drop Release", 1, [c.HELD], [c.DROP])
_verb("PutOn", 1, [c.HELD, has("CLOTHES")], [c.WEAR])
_verb("PutOff", 1, [c.WORN, has("CLOTHES")], [c.TAKE_OFF])
_POURS = [
    *_loose(has("POURABLE", "DRINKABLE"), has("RECIPIENT", or_is="hands_both sponge face").of(Y)),
    *_strict(
        suited("SUBSTANCE", "VESSEL", to="can be poured"),
        suited("RECIPIENT", "EATABLE", "BODY_PART", "TAP", to="can be poured into").of(Y),
    ),
]
_FLOWS = _strict(
    c.NOT_ON_X,
    accepts(
        Mask.POURS_IN,
        "what x pours belongs in {}",
        "{x} holds what does not belong in {it}: pour it elsewhere",
    ),
    c.HAS_CONTENTS,
    c.UNSEALED,
    c.ADMITS.of(Y),
)
_verb(
    "Pour",
    2,
    [*_POURS, c.HELD, *(each.of(Y) for each in _AT_HAND), *_FLOWS],
    [*_loose(c.POUR), *_strict(c.DECANT)],
)

# States
_OPENS = [has("CAN_OPEN", or_is="desk window"), *_AT_HAND]
_STOPPED = [
    *_loose(is_not("ON", reason="still_on")),
    *_strict(is_not_if("ON", "STAYS_CLOSED", reason="still_on", which="must run closed")),
]
_OPENED = [*becomes("OPEN"), *_strict(c.UNCAP)]
_verb("Open", 1, [*_OPENS, *_HANDLED, *_turns_from("CLOSED"), *_STOPPED], _OPENED)
_verb("Close", 1, [*_OPENS, *_turns_from("OPEN")], becomes("CLOSED"))
_SWITCHES = [has("HAS_SWITCH"), *_loose(c.NEAR), *_strict(c.OPERABLE, c.NOT_SHUT_IN)]
_READY = [
    *_loose(is_not("PLUGGED_OUT", reason="unplugged")),
    *_strict(_POWERED, is_not_if("OPEN", "STARTS_CLOSED", reason="still_open", which="has a door")),
]
_verb(
    "SwitchOn",
    1,
    [*_SWITCHES, *_turns_from("OFF"), *_READY],
    [*becomes("ON"), *_strict(c.FILL, c.WASH_LOAD)],
)
_verb("SwitchOff", 1, [*_SWITCHES, *_turns_from("ON")], [*becomes("OFF"), *_strict(c.FILL)])
_PLUGS = [has("HAS_PLUG"), *_AT_HAND, *_HANDLED]
_verb("PlugIn", 1, [*_PLUGS, *_turns_from("PLUGGED_OUT")], becomes("PLUGGED_IN"))
_UNPLUGS = [*becomes("PLUGGED_OUT"), *_strict(c.LOSE_POWER)]
_verb("PlugOut", 1, [*_PLUGS, *_turns_from("PLUGGED_IN")], _UNPLUGS)
_WASHABLE = suited("WASHABLE", to="may get wet")
_WASHED = [*becomes("CLEAN"), *_strict(c.EMPTY)]
_verb("Wash Rinse", 1, [*_AT_HAND, *_strict(_WASHABLE, c.WATERED)], _WASHED)
_verb("Scrub", 1, [*_AT_HAND, *_strict(_WASHABLE, c.SCRUBBED)], _WASHED)
_WIPES = _strict(suited("WIPEABLE", to="has a surface to wipe"), c.HOLDS_CLOTH)
_verb("Wipe", 1, [*_AT_HAND, *_loose(c.HOLDS_ANYTHING), *_WIPES], becomes("CLEAN"))

# These change nothing.
_verb("Touch", 1, _EXPOSED)
_verb("Push", 1, [*_EXPOSED, c.HAND])
_verb("Pull Move", 1, [has("MOVABLE", or_is="button chair curtain"), *_EXPOSED, c.HAND])
_TYPES = _strict(
    suited("KEYS", to="has keys"),
    is_not_if("CLOSED", "KEYS", reason="container_closed", which="has keys"),
    _POWERED,
    is_running_if("KEYS", which="has keys"),
)
_verb("Type", 1, [*_AT_HAND, *_loose(has("HAS_SWITCH", or_is="keyboard")), *_TYPES])
_DRINKS = [
    *_loose(has("DRINKABLE", "RECIPIENT")),
    *_strict(suited("DRINKABLE", "DRINKWARE", to="is a drink, or is made to drink from")),
]
_verb("Drink", 1, [*_DRINKS, c.HELD, *_strict(c.UNSEALED, c.HAS_DRINK)])
_verb("Read", 1, [has("READABLE"), c.HELD])
_EATS = _strict(suited("EATABLE", "VESSEL", to="is food"), c.UNSEALED, c.HAS_FOOD)
_verb("Eat", 1, [*_AT_HAND, *_loose(c.EDIBLE), *_EATS])
_CUTS = [*_loose(has("EATABLE")), has("CUTTABLE"), *_loose(c.HOLDS_KNIFE), *_strict(c.HOLDS_BLADE)]
_verb("Cut", 1, [*_HANDLED, *_AT_HAND, *_CUTS])
_SQUEEZED = (
    "cleaning_solution tooth_paste shampoo food_peanut_butter dish_soap soap towel rag paper "
    "sponge food_lemon check"
)
_ALSO_SQUEEZED = "food_lime food_orange mop sauce tea_bag"
_SQUEEZES = [
    *_loose(has("CLOTHES", or_is=_SQUEEZED)),
    *_strict(
        suited("CLOTHES", "CREAM", "SOFT", or_is=f"{_SQUEEZED} {_ALSO_SQUEEZED}", to="is soft")
    ),
]
_verb("Squeeze", 1, [*_HANDLED, *_AT_HAND, *_SQUEEZES])
_verb("Greet", 1, [has("PERSON"), *_VISIBLE])

# The environment numbers a step as `row * len(SLOTS) + slot`. A slot is a verb and, if that has two
# arguments, the hand whose content is the first.
SLOTS = tuple(
    (name, hand) for name, verb in VERBS.items() for hand in (HANDS if verb.arity == 2 else [""])
)


def action_number(row: int, verb: str, hand: str = "") -> int:
    return row * len(SLOTS) + SLOTS.index((verb, hand))


IDLE_ACTION = action_number(0, "GREET")  # no verb waits, but this one never changes anything
