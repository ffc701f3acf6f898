"""Checking a node as a user wrote it, in whichever kind of file."""

import difflib
import reprlib
from collections.abc import Mapping, Sequence
from typing import Any

from tiltyard.contest._controllers.tree import ALIASES, KINDS, Node
from tiltyard.core._errors import suggest

_NAMES = {name.casefold(): name for name in KINDS} | {
    alias.casefold(): name for alias, name in ALIASES.items()
}
_TURNS = {"none": 0, "left": 1, "right": 2, "random": 3}
WORDS = {
    "moveForwardDirection": {"none": 0, "forward": 1, "back": 2, "random": 3},
    "moveSideDirection": _TURNS,
    "rotateDirection": _TURNS,
    "side": {"centre": 0, "center": 0, "left": 1, "right": 2},
    "targetTeamType": {"any": 0, "teammate": 1, "opponent": 2},
    "goalType": {"own": 0, "opponent": 1},
}
_TRUTHS = {"false": 0, "true": 1}


class NodeError(Exception):
    """What is wrong with a node, and the fix. The reader adds where it is."""


def fold_keys(item: Mapping[str, Any]) -> dict[str, Any]:
    return {key.strip().casefold(): value for key, value in item.items()}


def kind_name(written: Any) -> str:
    if not isinstance(written, str) or not written.strip():
        raise NodeError('a node has no name. Give it one, such as "Selector".')
    if name := _NAMES.get(written.strip().casefold()):
        return name
    raise NodeError(f"no node is named {written[:60]!r}. {suggest(written, KINDS)}")


def make_node(name: str, fields: Mapping[str, Any], children: Sequence[Node] = ()) -> Node:
    """Build a node from fields with folded keys. Those that are not its properties are skipped."""
    kind = KINDS[name]
    if kind.role == "decorator" and len(children) != 1:
        if not children:
            raise NodeError(f"{name} has no child. Give it one, or remove it.")
        raise NodeError(f"{name} takes one child, not {len(children)}. Put them in a Sequencer.")
    if kind.role in ("action", "condition") and children:
        raise NodeError(f"{name} cannot have children. Put it and them in a Sequencer.")
    given = {key: fields[key.casefold()] for key in kind.properties if key.casefold() in fields}
    return Node(name, {key: _number(name, key, raw) for key, raw in given.items()}, tuple(children))


def refuse_misspelt(name: str, fields: Mapping[str, Any]) -> None:
    """Refuse a key that looks like a missing property, which would silently read its default."""
    known = {key.casefold(): key for key in KINDS[name].properties}
    missing = [key for key in known if key not in fields]
    for key in fields if missing else ():
        if key not in known and (close := difflib.get_close_matches(key[:60], missing, 1, 0.8)):
            raise NodeError(f"{name} has no property {key[:60]!r}. Write {known[close[0]]!r}.")


def _number(name: str, key: str, written: Any) -> float:
    low, high, _ = KINDS[name].properties[key]
    value = written
    if isinstance(value, str):
        try:
            value = float(WORDS.get(key, _TRUTHS).get(value.strip().casefold(), value))
        except ValueError:
            value = None
    if isinstance(value, int | float) and low <= value <= high:
        if value == int(value):
            return int(value)
        if key == "duration":
            return value
    wanted = "seconds" if key == "duration" else "a whole number"
    words = f", or one of: {', '.join(WORDS[key])}" if key in WORDS else ""
    raise NodeError(
        f"{key} of {name} is {reprlib.repr(written)}. Use {wanted} from {low:,} to {high:,}{words}."
    )
