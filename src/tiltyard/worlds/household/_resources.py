"""VirtualHome's resource files, read into the words of a scene graph."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeAlias, TypeVar

from tiltyard.core._errors import InputError, Problem, suggest
from tiltyard.core._json import read_json
from tiltyard.worlds.household._terms import OPPOSITE, PROPERTIES, class_spelling

T = TypeVar("T")
ListedPlace: TypeAlias = tuple[str, str, str | None]  # destination, relation, room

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


@dataclass(frozen=True, slots=True, kw_only=True)
class Resources:
    properties: Mapping[str, frozenset[str]]
    states: Mapping[str, frozenset[str]]  # without those that no graph holds, such as `cooked`
    places: Mapping[str, tuple[ListedPlace, ...]]
    equivalents: Mapping[str, tuple[str, ...]]
    canonical_names: Mapping[str, str]  # for the names in programs
    placing_names: Mapping[str, str]  # for the names in `places`


class _EntryError(Exception):
    """What is wrong with one class's entry, and the fix."""


def read_resources(folder: Path) -> Resources:
    """Read the four files. The two tables of names are worked out, unless the folder has them."""
    _check_folder(folder)
    equivalents = _read_table(folder / EQUIVALENTS_FILE, _names)
    places = _read_table(folder / PLACES_FILE, _places)
    canonical = _read_renaming(folder / "canonical_names.json")
    if canonical is None:
        canonical = _canonical_names(equivalents)
    placing = _read_renaming(folder / "placing_names.json")
    if placing is None:
        placing = _placing_names(places, equivalents, canonical)
    return Resources(
        properties=_read_table(folder / PROPERTIES_FILE, _properties),
        states=_read_table(folder / STATES_FILE, _states),
        places=places,
        equivalents=equivalents,
        canonical_names=canonical,
        placing_names=placing,
    )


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
    places: Mapping[str, tuple[ListedPlace, ...]],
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
        except _EntryError as error:
            problems.append(Problem(f"class {name!r}: {error}", path))
    if problems:
        raise InputError(*problems)
    return table


def _read_renaming(path: Path) -> dict[str, str] | None:
    return _read_table(path, _name) if path.exists() else None


def _name(entry: Any) -> str:
    if not isinstance(entry, str):
        raise _EntryError("the entry is not a name. Write one, in quotes.")
    return class_spelling(entry)


def _names(entry: Any) -> tuple[str, ...]:
    if not isinstance(entry, list) or not all(isinstance(item, str) for item in entry):
        raise _EntryError('the entry is not a list of names. Write it as ["a", "b"].')
    return tuple(map(class_spelling, entry))


def _properties(entry: Any) -> frozenset[str]:
    properties = frozenset(name.upper() for name in _names(entry))
    if unknown := min(properties.difference(PROPERTIES), default=None):
        raise _EntryError(f"there is no property {unknown!r}. {suggest(unknown, PROPERTIES)}")
    return properties


def _states(entry: Any) -> frozenset[str]:
    return frozenset(_STATE_WORDS[word] for word in _names(entry) if word in _STATE_WORDS)


def _places(entry: Any) -> tuple[ListedPlace, ...]:
    if not isinstance(entry, list):
        raise _EntryError("the entry is not a list of places. Put them between [ and ].")
    return tuple(map(_place, entry))


def _place(entry: Any) -> ListedPlace:
    fields = entry if isinstance(entry, dict) else {}
    words = fields.get("destination"), fields.get("relation"), fields.get("room") or "null"
    if not all(isinstance(word, str) for word in words):
        example = '{"destination": "table", "relation": "ON", "room": null}'
        raise _EntryError(f"a place lacks its destination or relation. Write it as {example}.")
    destination, written, room = map(_name, words)
    relation = _RELATION_WORDS.get(written.upper(), written.upper())
    if relation not in _RELATION_WORDS.values():
        fix = suggest(relation, _RELATION_WORDS)
        raise _EntryError(f"there is no relation {relation!r}. {fix}")
    return destination, relation, None if room == "null" else room
