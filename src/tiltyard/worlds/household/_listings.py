"""The vocabulary of the world as rows, for `tiltyard household list`."""

from collections.abc import Callable, Iterator
from typing import Any, TypeAlias

from tiltyard.worlds.household._catalogue import Catalogue
from tiltyard.worlds.household._graph import Node
from tiltyard.worlds.household._knowledge import knowledge_of
from tiltyard.worlds.household._terms import OPPOSITE, PROPERTIES, RELATIONS, STATES
from tiltyard.worlds.household._verbs import VERBS

Rows: TypeAlias = Iterator[dict[str, Any]]

_FIND_IS_WALK = "as Walk, unless x is near, worn or a body part, or one is seated"
_RELATIONS = {
    "ON": "x lies, sits or is worn on y",
    "INSIDE": "x is in the room or container y",
    "BETWEEN": "the door x leads to the room y",
    "CLOSE": "x is beside y",
    "FACING": "x is turned towards y",
    "HOLDS_RH": "the character x has y in the right hand",
    "HOLDS_LH": "the character x has y in the left hand",
    "SITTING": "in newer graphs, x sits on y; no rule reads it",
}
# The facts of a dataset's `initstate` files: their arguments, and what preparing a scene does.
_PRECONDITIONS = {
    "location": ("x room", "x is taken from that room, or created in it"),
    "inside": ("x y", "x is INSIDE y"),
    "in": ("x y", "x is ON y"),
    "atreach": ("x y", "x and y are CLOSE"),
    "facing": ("seat x", "nothing: it is inferred, but not applied"),
    "open": ("x", "x is OPEN"),
    "closed": ("x", "x is CLOSED"),
    "is_on": ("x", "x is ON"),
    "is_off": ("x", "x is OFF"),
    "plugged": ("x", "x is PLUGGED_IN"),
    "unplugged": ("x", "x is PLUGGED_OUT"),
    "clean": ("x", "x is CLEAN"),
    "dirty": ("x", "x is DIRTY"),
    "sitting": ("character", "the character is SITTING"),
    "lying": ("character", "the character is LYING"),
    "free": ("seat", "whatever is ON the seat goes to a floor"),
    "occupied": ("seat", "clutter is piled ON the seat"),
}


def _objects(catalogue: Catalogue, dialect: str) -> Rows:
    for name in sorted(catalogue.properties):
        scene_name = catalogue.canonical(name)
        places = catalogue.places.get(name) or catalogue.places.get(scene_name, ())
        yield {
            "class": name,
            "scene_name": scene_name,
            "properties": sorted(catalogue.properties[name]),
            "states": list(catalogue.states.get(name, ())),
            "places": [place._asdict() for place in dict.fromkeys(places)],
            "size": knowledge_of(Node(0, name)).size,
            "equivalents": list(catalogue.equivalents.get(name, ())),
        }


def _states(catalogue: Catalogue, dialect: str) -> Rows:
    for state in STATES:
        classes = sorted(name for name, states in catalogue.states.items() if state in states)
        yield {
            "state": state,
            "opposite": OPPOSITE.get(state),
            "classes": classes if state in OPPOSITE else ["character"],
        }


def _properties(catalogue: Catalogue, dialect: str) -> Rows:
    for name in PROPERTIES:
        classes = sorted(owner for owner, has in catalogue.properties.items() if name in has)
        yield {"property": name, "classes": classes}


def _relations(catalogue: Catalogue, dialect: str) -> Rows:
    return ({"relation": name, "meaning": _RELATIONS[name]} for name in RELATIONS)


def _actions(catalogue: Catalogue, dialect: str) -> Rows:
    for verb in VERBS.values():
        conditions = [f"{each} ({each.reason})" for each in verb.conditions_in(dialect)]
        if verb.name == "FIND":
            conditions.insert(0, _FIND_IS_WALK)
        yield {
            "action": verb.spelling,
            "arguments": ["x", "y"][: verb.arity],
            "conditions": conditions,
            "effects": list(map(str, verb.effects_in(dialect))),
        }


def _preconditions(catalogue: Catalogue, dialect: str) -> Rows:
    for name, (arguments, meaning) in _PRECONDITIONS.items():
        yield {"precondition": name, "arguments": arguments.split(), "meaning": meaning}


LISTINGS: dict[str, Callable[[Catalogue, str], Rows]] = {
    "objects": _objects,
    "states": _states,
    "properties": _properties,
    "relations": _relations,
    "actions": _actions,
    "preconditions": _preconditions,
}
