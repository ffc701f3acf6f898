"""Scene graphs as plain data, the changes between them, and how they are read and checked."""

import math
from collections.abc import Collection, Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Annotated, Any, Literal, TypeAlias

import msgspec
from msgspec.structs import replace

from tiltyard.core._errors import InputError, Problem, suggest
from tiltyard.core._fields import FieldReader, Fields, check_fields
from tiltyard.core._json import parse_json
from tiltyard.core._source import decode_text, read_bytes
from tiltyard.worlds.household import _terms as terms

Edge: TypeAlias = tuple[int, str, int]  # from id, relation, to id

MAX_ID = 2**62
MAX_LISTED_PROBLEMS = 20

_UNREAD = msgspec.Raw()


class Node(msgspec.Struct, frozen=True, gc=False):  # far quicker to make than a frozen dataclass
    id: int
    class_name: str
    category: str | None = None
    properties: frozenset[str] = frozenset()
    states: frozenset[str] = frozenset()
    prefab_name: str | None = None
    bounding_box: Mapping[str, Any] | None = None  # center, size

    def __hash__(self) -> int:
        return hash((self.id, self.class_name, self.states))  # a box has no hash

    @property
    def is_room(self) -> bool:
        return self.category == terms.ROOM_CATEGORY

    def __str__(self) -> str:
        return f"<{self.class_name}> ({self.id})"

    def to_json(self) -> dict[str, Any]:
        return {
            "id": self.id,
            "class_name": self.class_name,
            "category": self.category,
            "properties": sorted(self.properties),
            "states": sorted(self.states),
            "prefab_name": self.prefab_name,
            "bounding_box": self.bounding_box,
        }


@dataclass(frozen=True, slots=True)
class Change:
    """The net difference that some steps made. Edges are sorted."""

    states: Mapping[int, frozenset[str]]  # all that each changed node now has
    removed: tuple[Edge, ...]
    added: tuple[Edge, ...]

    def to_json(self) -> dict[str, Any]:
        """Return `states`, `del` and `add`, each only if it holds something."""
        parts = {
            "states": {str(node): sorted(states) for node, states in self.states.items()},
            "del": [list(edge) for edge in self.removed],
            "add": [list(edge) for edge in self.added],
        }
        return {key: part for key, part in parts.items() if part}


@dataclass(slots=True)
class Graph:
    nodes: dict[int, Node]  # by id, in the file's order, which decides doors and binding
    edges: set[Edge]

    def copy(self) -> "Graph":
        return Graph(dict(self.nodes), set(self.edges))

    def apply(self, change: Change) -> None:
        for node, states in change.states.items():
            self.nodes[node] = replace(self.nodes[node], states=states)
        self.edges.difference_update(change.removed)
        self.edges.update(change.added)

    def characters(self) -> list[int]:
        """Return the ids of the agents: agent i is the i-th."""
        return sorted(n.id for n in self.nodes.values() if n.class_name == terms.AGENT_CLASS)

    def to_json(self) -> dict[str, Any]:
        return {
            "nodes": [node.to_json() for node in self.nodes.values()],
            "edges": [
                {"from_id": start, "relation_type": relation, "to_id": end}
                for start, relation, end in sorted(self.edges)
            ],
        }


def read_graph(path: Path) -> Graph:
    """Read a graph file. Of a dataset's pair of graphs, that is the first."""
    data = read_bytes(path)
    return _usual_graph(data) or parse_graph(decode_text(data, path), path)


def parse_graph(text: str, path: Path | str | None = None) -> Graph:
    """Return what `graph_from_json` does for a text, far faster if that is spelt as usual."""
    return _usual_graph(text) or graph_from_json(parse_json(text, path), path)


def parse_final_graph(text: str, path: Path | str | None = None) -> Graph:
    """Return the second of a dataset's pair of graphs."""
    with suppress(ValueError, RecursionError):
        raw = msgspec.json.decode(text, type=dict[str, msgspec.Raw]).get("final_graph", b"")
        if graph := _usual_graph(bytes(raw)):
            return graph
    if (data := _fields(parse_json(text, path), ["final_graph"]).get("final_graph")) is None:
        raise InputError(Problem("there is no final_graph. Restore the dataset's file.", path))
    return graph_from_json(data, path)


_Number: TypeAlias = Annotated[int, msgspec.Meta(ge=-MAX_ID, le=MAX_ID)] | float
_Vector: TypeAlias = Annotated[list[_Number], msgspec.Meta(min_length=3, max_length=3)]


class _Usual(msgspec.Struct, forbid_unknown_fields=True, gc=False):
    """A part of a file that has only VirtualHome's own keys, words and types."""


class _UsualBox(_Usual):
    center: _Vector
    size: _Vector


class _UsualNode(_Usual):
    id: Annotated[int, msgspec.Meta(ge=0, le=MAX_ID)]
    class_name: str
    category: str | None = None
    properties: frozenset[Literal[terms.PROPERTIES]] = frozenset()  # type: ignore[valid-type]
    states: frozenset[Literal[terms.STATES]] = frozenset()  # type: ignore[valid-type]
    prefab_name: str | None = None
    bounding_box: _UsualBox | None = None
    obj_transform: msgspec.Raw = _UNREAD


class _UsualEdge(_Usual):
    from_id: int
    relation_type: Literal[terms.RELATIONS]  # type: ignore[valid-type]
    to_id: int


class _UsualGraph(_Usual):
    nodes: list[_UsualNode]
    edges: list[_UsualEdge]
    trimmed_nodes: msgspec.Raw = _UNREAD


class _UsualPair(_Usual):
    init_graph: _UsualGraph
    final_graph: msgspec.Raw = _UNREAD


def _usual_graph(text: str | bytes) -> Graph | None:
    """Return None for anything that needs `graph_from_json`."""
    with suppress(ValueError, KeyError, RecursionError):
        try:
            data = msgspec.json.decode(text, type=_UsualGraph)
        except msgspec.ValidationError:
            data = msgspec.json.decode(text, type=_UsualPair).init_graph
        nodes = {node.id: _usual_node(node) for node in data.nodes}
        ids = {node: node for node in nodes}  # a dangling edge raises a KeyError
        edges = [(ids[edge.from_id], edge.relation_type, ids[edge.to_id]) for edge in data.edges]
        graph = Graph(nodes, set(edges))
        if len(data.nodes) == len(nodes) <= terms.MAX_NODES and graph.characters():
            return graph
    return None


def _usual_node(node: _UsualNode) -> Node:
    name, category = _class_and_category(node.class_name, node.category)
    box = msgspec.structs.asdict(node.bounding_box) if node.bounding_box else None
    return Node(node.id, name, category, node.properties, node.states, node.prefab_name, box)


def graph_from_json(
    data: Any, path: Path | str | None = None, *, needs_character: bool = True
) -> Graph:
    """Return a checked graph, or raise an InputError that names each faulty part."""
    data = _fields(data, ("nodes", "edges", "init_graph"))
    if "init_graph" in data.written:
        data = _fields(data.get("init_graph"), ("nodes", "edges"))
    if not all(isinstance(data.get(key), list) for key in ("nodes", "edges")):
        fix = 'Write it as {"nodes": [...], "edges": [...]}.'
        errors = data.reader.errors or [Problem(f"this is not a scene graph. {fix}")]
        raise InputError(*(Problem(error.message, path) for error in errors))
    if len(data["nodes"]) > terms.MAX_NODES:
        cause = f"its {len(data['nodes']):,} nodes are over the limit of {terms.MAX_NODES:,}."
        raise InputError(Problem(f"{cause} Trim the scene.", path))
    graph = Graph({}, set())
    faults = _read_nodes(data["nodes"], graph) or _read_edges(data["edges"], graph)
    if needs_character and not faults and not graph.characters():
        faults = [f"the scene has no {terms.AGENT_CLASS}. Add a node of that class, INSIDE a room."]
    if len(faults) > MAX_LISTED_PROBLEMS:
        faults[MAX_LISTED_PROBLEMS:] = [f"and {len(faults) - MAX_LISTED_PROBLEMS:,} more."]
    if faults:
        raise InputError(*(Problem(fault, path) for fault in faults))
    return graph


def _fields(data: Any, keys: Collection[str]) -> Fields:
    """Match keys, and leave what is wrong with them in the result's `reader`."""
    return FieldReader().fields(data if isinstance(data, dict) else {}, keys, unknown="allow")


def _read_nodes(items: list[Any], graph: Graph) -> list[str]:
    faults = []
    for number, item in enumerate(items, 1):
        place, fields = f"entry {number} of the nodes", _fields(item, Node.__match_args__)
        try:
            node_id = _node_id(fields, "id")
            place = f"node {node_id}"
            node = _node(node_id, fields)
            if graph.nodes.setdefault(node_id, node) != node:
                raise InputError("two different nodes have this id. Give each its own.")
        except InputError as error:
            faults.append(f"{place}: {error.problems[0]}")
    return faults


def _node(node_id: int, fields: Fields) -> Node:
    fields.reader.finish()
    name, category, prefab = map(fields.get, ("class_name", "category", "prefab_name"))
    category = None if category is None else str(category)
    return Node(
        node_id,
        *_class_and_category(name if isinstance(name, str) else "", category),
        properties=_words(fields.get("properties", []), "property", terms.PROPERTIES),
        states=_words(fields.get("states", []), "state", terms.STATES),
        prefab_name=None if prefab is None else str(prefab),
        bounding_box=_box(fields.get("bounding_box")),
    )


@lru_cache(maxsize=4096)
def _class_and_category(name: str, category: str | None) -> tuple[str, str | None]:
    if not name.strip():
        raise InputError('it has no class. Add one, such as "class_name": "cup".')
    category = category and category.strip()
    is_room = str(category).title() == terms.ROOM_CATEGORY
    return terms.class_spelling(name), terms.ROOM_CATEGORY if is_room else category


def _read_edges(items: list[Any], graph: Graph) -> list[str]:
    faults: list[str] = []
    for number, item in enumerate(items, 1):
        try:
            edge = _edge(item)
            for end in edge[0], edge[2]:
                if end not in graph.nodes:
                    cause = f"{' '.join(map(str, edge))} dangles: no node has id {end}."
                    raise InputError(f"{cause} Add it or drop the edge.")
            graph.edges.add(edge)
        except InputError as error:
            faults.append(f"entry {number} of the edges: {error.problems[0]}")
    return faults


def _edge(item: Any) -> Edge:
    try:
        start, relation, end = item["from_id"], item["relation_type"], item["to_id"]
        if type(start) is type(end) is int and relation in terms.RELATIONS:
            return start, relation, end
    except (KeyError, TypeError):
        pass  # spelt in some other way
    fields = _fields(item, _UsualEdge.__match_args__)
    start, end = _node_id(fields, "from_id"), _node_id(fields, "to_id")
    return start, known_word(fields.get("relation_type"), "relation", terms.RELATIONS), end


def _node_id(fields: Fields, key: str) -> int:
    if key not in fields:
        check_fields(fields.others, [key], unknown="allow")
        raise InputError(f'it has no "{key}". Add a node\'s id under that key.')
    text = str(fields[key]).strip().removesuffix(".0")
    if not text.isdecimal() or len(text) > len(str(MAX_ID)) or int(text) > MAX_ID:
        raise InputError(f'"{key}" is {fields[key]!r:.40}. Give a whole number, 0 or more.')
    return int(text)


def _words(values: Any, kind: str, known: Collection[str]) -> frozenset[str]:
    listed = values if isinstance(values, list) else [values]
    return frozenset(known_word(value, kind, known) for value in listed)


def known_word(value: Any, kind: str, known: Collection[str]) -> str:
    word = terms.class_spelling(str(value)).upper()
    if word not in known:
        raise InputError(f"there is no {kind} {value!r:.40}. {suggest(word, known)}")
    return word


def _box(value: Any) -> dict[str, Any] | None:
    """Only pictures use the box, so one without a centre and a size counts as none."""
    box = _fields(value, ("center", "size"))
    with suppress(KeyError, TypeError, OverflowError):
        vectors = {key: box[key] for key in ("center", "size")}
        if all(len(each) == 3 and all(map(math.isfinite, each)) for each in vectors.values()):
            return vectors
    return None
