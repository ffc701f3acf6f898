"""What is known about each class of object: from our own file, or from VirtualHome's."""

import json
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, fields
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import yaml

from tiltyard.core._errors import InputError, suggest
from tiltyard.core._identity import hash_text
from tiltyard.worlds.household._graph import Node
from tiltyard.worlds.household._resources import read_resources, squeezed
from tiltyard.worlds.household._terms import OPPOSITE, STATES

DATA = Path(__file__).parent / "data"
PLACED_CATEGORY = "placable_objects"  # VirtualHome's, for whatever is added to a scene

# Programs name eight kinds of room, and scenes have four.
_SCENE_ROOMS = {
    "kitchen": "dining_room",
    "living_room": "home_office",
    "entrance_hall": "home_office",
    "kids_bedroom": "bedroom",
}
_STARTING_STATE = {"CAN_OPEN": "CLOSED", "HAS_SWITCH": "OFF", "HAS_PLUG": "PLUGGED_IN"}


class Place(NamedTuple):
    """Where something usually is."""

    destination: str
    relation: str  # ON, INSIDE or CLOSE
    room: str | None  # None for any


@dataclass(frozen=True, eq=False)
class Catalogue:
    """Facts by class name. Every known class is in `properties`; other tables may lack it."""

    properties: Mapping[str, frozenset[str]]
    states: Mapping[str, tuple[str, ...]]  # those it can have, in whole pairs
    default_states: Mapping[str, frozenset[str]]  # those that a new one has
    categories: Mapping[str, str]
    places: Mapping[str, tuple[Place, ...]]  # under the names that scenes use
    equivalents: Mapping[str, tuple[str, ...]]  # the other classes that will do for it
    canonical_names: Mapping[str, str]  # only names that change

    def canonical(self, name: str) -> str:
        """Return the name that scenes use: `freezer` for `fridge`, `dining_room` for `kitchen`."""
        name = self.canonical_names.get(name, name)
        return _SCENE_ROOMS.get(name, name)

    def digest(self) -> str:
        """Return a hash of all tables. Stored datasets resume only while it stays the same."""
        tables = [dict(getattr(self, table.name)) for table in fields(self)]
        return hash_text(json.dumps(tables, default=sorted))

    def is_same(self, name: str, class_name: str) -> bool:
        """Say whether a node of `class_name` is a thing that may be called `name`."""
        if name == class_name:
            return True
        wanted = {name, *self.equivalents.get(name, ())}
        return squeezed(class_name) in map(squeezed, wanted) or (
            self._plainest(name) == self._plainest(class_name)
        )

    def new_node(self, id: int, class_name: str) -> Node:
        if class_name not in self.properties:
            fix = suggest(class_name, self.properties)
            raise InputError(f"the catalogue has no class {class_name!r}. {fix}")
        category = self.categories.get(class_name, PLACED_CATEGORY)
        properties, states = self.properties[class_name], self.default_states[class_name]
        return Node(id, class_name, category, properties, states)

    def _plainest(self, name: str) -> str:
        """Return the canonical name even of `coffee_table`, which VirtualHome's table misses."""
        return self.canonical(self.canonical_names.get(squeezed(name), name))


@cache
def load_catalogue(resources: Path | None = None) -> Catalogue:
    """Return our own catalogue, or the one in a folder of VirtualHome's resource files."""
    return _own_catalogue() if resources is None else _virtualhome_catalogue(resources)


def virtualhome_states(class_name: str, properties: frozenset[str]) -> frozenset[str]:
    """Return what VirtualHome gives a new node. Only a light is either ON or OFF."""
    states = {"CLEAN"}
    if class_name == "door":
        states.add("OPEN")
    elif "CAN_OPEN" in properties:
        states.add("CLOSED")
    if "HAS_PLUG" in properties:
        states.add("PLUGGED_IN")
    if "light" in class_name or "lamp" in class_name:
        states.add("ON")
    return frozenset(states)


def read_data(path: Path) -> Any:
    """Read one of our own YAML files. Every value is text, so the key `on` stays a word."""
    loader = getattr(yaml, "CBaseLoader", yaml.BaseLoader)
    return yaml.load(path.read_bytes(), loader)


def _virtualhome_catalogue(folder: Path) -> Catalogue:
    files = read_resources(folder)
    places: dict[str, list[Place]] = {}
    for name, listed in files.places.items():
        places.setdefault(files.placing_names.get(name, name), []).extend(
            Place(files.placing_names.get(to, to), relation, room and _SCENE_ROOMS.get(room, room))
            for to, relation, room in listed
        )
    return Catalogue(
        properties=files.properties,
        states={name: _in_pairs(states) for name, states in files.states.items()},
        default_states={
            name: virtualhome_states(name, properties)
            for name, properties in files.properties.items()
        },
        categories={},
        places={name: tuple(listed) for name, listed in places.items()},
        equivalents=files.equivalents,
        canonical_names=files.canonical_names,
    )


def _own_catalogue() -> Catalogue:
    data = read_data(DATA / "catalogue.yaml")
    families = {name: (name, *others.split()) for name, others in data["other_names"].items()}
    properties, defaults, categories, places, equivalents = {}, {}, {}, {}, {}
    for category, class_name, group in _classes(data["groups"]):
        family = families.get(class_name, (class_name,))
        stand_ins = data["stand_ins"].get(class_name, "").split()
        will_do = [*family, *(name for kind in stand_ins for name in families.get(kind, (kind,)))]
        if usual := tuple(_places(group)):
            places[class_name] = usual
        for name in family:
            categories[name] = category
            properties[name], defaults[name] = _properties_and_states(group)
            if others := tuple(other for other in will_do if other != name):
                equivalents[name] = others
    return Catalogue(
        properties=properties,
        states={name: _in_pairs(states) for name, states in defaults.items()},
        default_states=defaults,
        categories=categories,
        places=places,
        equivalents=equivalents,
        canonical_names={other: name for name, family in families.items() for other in family[1:]},
    )


def _classes(groups: Mapping[str, Any]) -> Iterator[tuple[str, str, Mapping[str, str]]]:
    for category, listed in groups.items():
        for group in listed:
            for class_name in group["classes"].split():
                yield category, class_name, group


def _properties_and_states(group: Mapping[str, str]) -> tuple[frozenset[str], frozenset[str]]:
    properties = set(group.get("has", "").split())
    if "GRABBABLE" in properties:
        properties.add("MOVABLE")
    states = {state for needed, state in _STARTING_STATE.items() if needed in properties}
    if group.get("washable") == "true":
        states.add("CLEAN")
    return frozenset(properties), frozenset(states)


def _places(group: Mapping[str, str]) -> Iterator[Place]:
    for key, relation in (("on", "ON"), ("in", "INSIDE")):
        for place in group.get(key, "").split():
            destination, _, room = place.partition("@")
            yield Place(destination, relation, room or None)


def _in_pairs(states: Iterable[str]) -> tuple[str, ...]:
    both = {either for state in states for either in (state, OPPOSITE[state])}
    return tuple(state for state in STATES if state in both)
