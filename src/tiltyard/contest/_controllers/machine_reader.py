"""Reading state machines, and the checks that our own YAML files share."""

import reprlib
from collections.abc import Collection
from typing import Any

from tiltyard.contest._controllers.individual import Machine, State, Transition
from tiltyard.contest._controllers.nodes import NodeError, fold_keys, kind_name, make_node
from tiltyard.contest._controllers.tree import KINDS, MAX_NODES, Node
from tiltyard.core._errors import InputError, Problem, suggest
from tiltyard.core._source import Source
from tiltyard.core._yaml import PlainData

FORMAT_VERSION = 1

_LONGEST_WAIT_S = 1_000_000


class Document:
    """A YAML or JSON file of ours, with messages that give the line."""

    def __init__(self, source: Source) -> None:
        self.path = source.path
        self._data = PlainData(source.yaml)
        self.value = self._data.value

    def error(self, message: str, *near: Any) -> InputError:
        lines = (self._data.line_of(item) for item in (*near, self.value))
        return InputError(Problem(message, self.path, next(filter(None, lines), None)))

    def fields(self, item: Any, what: str, keys: Collection[str], *near: Any) -> dict[str, Any]:
        """Return a mapping with its keys folded, refusing any but `keys`."""
        if not isinstance(item, dict):
            raise self.error(f"{what} must be a mapping of {', '.join(keys)}.", item, *near)
        fields = fold_keys(item)
        if len(fields) < len(item):
            raise self.error(f"{what} has a key twice, in different case. Keep one.", item)
        for key in item:
            if key.strip().casefold() not in map(str.casefold, keys):
                message = f"{what} has no key {key[:60]!r}. {suggest(key, keys)}"
                raise self.error(message, item[key], item)
        return fields

    def top_fields(self, what: str, *keys: str) -> dict[str, Any]:
        fields = self.fields(self.value, what, ("version", *keys))
        if (version := fields.get("version", FORMAT_VERSION)) not in (1, "1"):
            raise self.error(
                f"this file has version {reprlib.repr(version)}, and this Tiltyard reads version "
                f"{FORMAT_VERSION}. Correct it, or upgrade Tiltyard."
            )
        return fields


def listed(value: Any) -> list[Any]:
    """Take a single entry as a list of one."""
    return [] if value is None else value if isinstance(value, list) else [value]


def read_machine(document: Document) -> Machine:
    return _MachineReader(document).machine()


class _MachineReader:
    def __init__(self, document: Document) -> None:
        self._document = document
        self._places: dict[str, int] = {}
        self._size = 0

    def machine(self) -> Machine:
        fields = self._document.top_fields("a state machine", "start", "states")
        states = fields.get("states")
        if not isinstance(states, dict) or not states:
            raise self._document.error("`states` must map at least one name to its state.", states)
        names = list(states)
        self._places = {name: place for place, name in enumerate(names)}
        if fields.get("start") is not None:
            names.insert(0, names.pop(self._place(fields["start"])))
            self._places = {name: place for place, name in enumerate(names)}
        return Machine(tuple(self._state(name, states[name]) for name in names))

    def _place(self, written: Any, *near: Any) -> int:
        name = str(written).strip()
        if name in self._places:
            return self._places[name]
        alike = [at for known, at in self._places.items() if known.casefold() == name.casefold()]
        if len(alike) != 1:
            message = f"no state is named {name[:60]!r}. {suggest(name, self._places)}"
            raise self._document.error(message, written, *near)
        return alike[0]

    def _state(self, name: str, item: Any) -> State:
        self._count(item)
        fields = self._document.fields(item or {}, f"the state {name!r}", ("do", "transitions"))
        ways = tuple(self._transition(way, item) for way in listed(fields.get("transitions")))
        return State(name, self._leaves(fields.get("do"), "action", item), ways)

    def _transition(self, item: Any, state: Any) -> Transition:
        self._count(item)
        fields = self._document.fields(
            item, "a transition", ("to", "when", "unless", "after"), state
        )
        if fields.get("to") is None:
            raise self._document.error("this transition leads nowhere. Add `to: STATE`.", item)
        after_s = fields.get("after", 0)
        if type(after_s) not in (int, float) or not 0 <= after_s <= _LONGEST_WAIT_S:
            message = f"`after` must be a number of seconds from 0 to {_LONGEST_WAIT_S:,}."
            raise self._document.error(message, after_s, item)
        conditions = self._leaves(fields.get("when"), "condition", item)
        barred = self._leaves(fields.get("unless"), "condition", item)
        conditions += tuple(Node("Inverter", {}, (node,)) for node in barred)
        return Transition(self._place(fields["to"], item), conditions, float(after_s))

    def _leaves(self, written: Any, role: str, owner: Any) -> tuple[Node, ...]:
        nodes = []
        for entry in listed(written):
            for name, settings in entry.items() if isinstance(entry, dict) else [(entry, None)]:
                self._count(entry)
                try:
                    nodes.append(self._leaf(kind_name(name), settings, role))
                except NodeError as error:
                    raise self._document.error(str(error), settings, entry, owner) from None
        return tuple(nodes)

    def _leaf(self, name: str, settings: Any, role: str) -> Node:
        kind = KINDS[name]
        keys = list(kind.properties)
        if kind.role != role:
            fitting = ", ".join(other for other in KINDS if KINDS[other].role == role)
            raise NodeError(f"{name} is not one of the {role}s. Use one of: {fitting}.")
        if settings is None or settings == {}:
            if role == "action" and not kind.properties[keys[0]].default:
                raise NodeError(f"{name} has no direction. Write one, as in `{name}: 1`.")
            return Node(name)
        if not keys:
            raise NodeError(f"{name} has no properties. Write its name alone.")
        if len(keys) == 1 and not isinstance(settings, dict):
            settings = {keys[0]: settings}
        return make_node(name, self._document.fields(settings, name, keys))

    def _count(self, item: Any) -> None:
        self._size += 1
        if self._size > MAX_NODES:
            message = f"the machine is over the limit of {MAX_NODES:,} parts. Make it smaller."
            raise self._document.error(message, item)
