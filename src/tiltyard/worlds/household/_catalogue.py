"""What is known about each class of object: from our own file, or from VirtualHome's."""

import json
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, fields
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

import yaml

from tiltyard.core._errors import InputError, Problem, suggest
from tiltyard.core._identity import hash_text
from tiltyard.core._json import read_json
from tiltyard.worlds.household._graph import Node
from tiltyard.worlds.household._terms import OPPOSITE, PROPERTIES, STATES, class_spelling

T = TypeVar("T")

PROPERTIES_FILE = "properties_data.json"
STATES_FILE = "object_states.json"
PLACES_FILE = "object_script_placing.json"
EQUIVALENTS_FILE = "class_name_equivalence.json"
MAX_RESOURCE_BYTES = 8 * 2**20  # the largest of the originals is under 0.3 MiB

_STATE_WORDS = {state.lower(): state for state in OPPOSITE} | {
    "plugged": "PLUGGED_IN",
    "unplugged": "PLUGGED_OUT",
}
_RELATION_WORDS = {"ON": "ON", "IN": "INSIDE", "NEARBY": "CLOSE"}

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


class Placement(NamedTuple):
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
    places: Mapping[str, tuple[Placement, ...]]  # under the names that scenes use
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
    """Read the four files. The two tables of names are worked out, unless the folder has them."""
    _check_folder(folder)
    equivalents = _read_table(folder / EQUIVALENTS_FILE, _names)
    listed = _read_table(folder / PLACES_FILE, _listed_places)
    if (canonical := _read_renaming(folder / "canonical_names.json")) is None:
        canonical = _canonical_names(equivalents)
    if (placing := _read_renaming(folder / "placing_names.json")) is None:
        placing = _placing_names(listed, equivalents, canonical)
    properties = _read_table(folder / PROPERTIES_FILE, _properties)
    places: dict[str, list[Placement]] = {}
    for name, usual in listed.items():
        places.setdefault(placing.get(name, name), []).extend(
            Placement(placing.get(to, to), relation, room and _SCENE_ROOMS.get(room, room))
            for to, relation, room in usual
        )
    return Catalogue(
        properties=properties,
        states=_read_table(folder / STATES_FILE, _states),
        default_states={name: virtualhome_states(name, has) for name, has in properties.items()},
        categories={},
        places={name: tuple(usual) for name, usual in places.items()},
        equivalents=equivalents,
        canonical_names=canonical,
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


def _places(group: Mapping[str, str]) -> Iterator[Placement]:
    for key, relation in (("on", "ON"), ("in", "INSIDE")):
        for place in group.get(key, "").split():
            destination, _, room = place.partition("@")
            yield Placement(destination, relation, room or None)


def _in_pairs(states: Iterable[str]) -> tuple[str, ...]:
    both = {either for state in states for either in (state, OPPOSITE[state])}
    return tuple(state for state in STATES if state in both)


def squeezed(name: str) -> str:
    """Return a name as VirtualHome's Unity scenes spell it."""
    return name.replace("_", "")


def _canonical_names(equivalents: Mapping[str, tuple[str, ...]]) -> dict[str, str]:
    """Join classes that share a name, under the shorter class, as VirtualHome does.

    This is no true union of sets: the order of the file shows in the result, and the released
    dataset depends on that.
    """
    owner: dict[str, str] = {}
    members: dict[str, set[str]] = {}
    for class_name, others in equivalents.items():
        names = [squeezed(name) for name in (class_name, *others)]
        members[class_name] = set(names)
        for name in names:
            if name not in owner:
                owner[name] = class_name
                continue
            kept, merged = sorted((owner[name], class_name), key=len)
            members[kept] |= members[merged]
            owner.update(dict.fromkeys(members[merged], kept))
    return {name: class_name for name, class_name in owner.items() if name != class_name}


def _placing_names(
    places: Mapping[str, tuple[Placement, ...]],
    equivalents: Mapping[str, tuple[str, ...]],
    canonical: Mapping[str, str],
) -> dict[str, str]:
    """Rename each class in `places` to the canonical name of its first equivalent."""
    renamed = {}
    for name in (*places, *(place[0] for listed in places.values() for place in listed)):
        first = squeezed(equivalents[name][0]) if equivalents.get(name) else name
        if (new_name := canonical.get(first, first)) != name:
            renamed[name] = new_name
    return renamed


def _check_folder(folder: Path) -> None:
    files = (PROPERTIES_FILE, STATES_FILE, PLACES_FILE, EQUIVALENTS_FILE)
    if not folder.is_dir():
        cause = "this is a file" if folder.exists() else "there is no such folder"
    elif missing := [name for name in files if not (folder / name).exists()]:
        cause = f"the folder lacks {', '.join(missing)}"
    else:
        return
    raise InputError(Problem(f"{cause}. Name VirtualHome's `resources` folder.", folder))


def _read_table(path: Path, read_entry: Callable[[Any], T]) -> dict[str, T]:
    data = read_json(path, max_bytes=MAX_RESOURCE_BYTES)
    if not isinstance(data, dict):
        message = "this is not a table of classes. Write an object with a key for each class."
        raise InputError(Problem(message, path))
    table, problems = {}, []
    for name, entry in data.items():
        try:
            table[class_spelling(name)] = read_entry(entry)
        except InputError as error:
            problems.append(Problem(f"class {name!r}: {error}", path))
    if problems:
        raise InputError(*problems)
    return table


def _read_renaming(path: Path) -> dict[str, str] | None:
    return _read_table(path, _name) if path.exists() else None


def _name(entry: Any) -> str:
    if not isinstance(entry, str):
        raise InputError("the entry is not a name. Write one, in quotes.")
    return class_spelling(entry)


def _names(entry: Any) -> tuple[str, ...]:
    if not isinstance(entry, list) or not all(isinstance(item, str) for item in entry):
        raise InputError('the entry is not a list of names. Write it as ["a", "b"].')
    return tuple(map(class_spelling, entry))


def _properties(entry: Any) -> frozenset[str]:
    properties = frozenset(name.upper() for name in _names(entry))
    if unknown := min(properties.difference(PROPERTIES), default=None):
        raise InputError(f"there is no property {unknown!r}. {suggest(unknown, PROPERTIES)}")
    return properties


def _states(entry: Any) -> tuple[str, ...]:
    """Leave out those that no graph holds, such as `cooked`."""
    return _in_pairs(_STATE_WORDS[word] for word in _names(entry) if word in _STATE_WORDS)


def _listed_places(entry: Any) -> tuple[Placement, ...]:
    if not isinstance(entry, list):
        raise InputError("the entry is not a list of places. Put them between [ and ].")
    return tuple(map(_place, entry))


def _place(entry: Any) -> Placement:
    fields = entry if isinstance(entry, dict) else {}
    words = fields.get("destination"), fields.get("relation"), fields.get("room") or "null"
    if not all(isinstance(word, str) for word in words):
        example = '{"destination": "table", "relation": "ON", "room": null}'
        raise InputError(f"a place lacks its destination or relation. Write it as {example}.")
    destination, written, room = map(_name, words)
    relation = _RELATION_WORDS.get(written.upper(), written.upper())
    if relation not in _RELATION_WORDS.values():
        fix = suggest(relation, _RELATION_WORDS)
        raise InputError(f"there is no relation {relation!r}. {fix}")
    return Placement(destination, relation, None if room == "null" else room)
