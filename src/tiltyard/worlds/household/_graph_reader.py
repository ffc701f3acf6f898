"""Reading and checking scene graphs."""

import math
from collections.abc import Collection
from contextlib import suppress
from dataclasses import fields
from pathlib import Path
from typing import Any

from tiltyard.core._errors import InputError, Problem, check_keys, key_faults, suggest
from tiltyard.core._json import read_json
from tiltyard.worlds.household._graph import Edge, Graph, Node
from tiltyard.worlds.household._terms import (
    AGENT_CLASS,
    MAX_NODES,
    PROPERTIES,
    RELATIONS,
    ROOM_CATEGORY,
    STATES,
    class_spelling,
)

MAX_ID = 2**62
MAX_LISTED_PROBLEMS = 20

_NODE_KEYS = frozenset(field.name for field in fields(Node))


class _Fault(Exception):  # noqa: N818
    """What is wrong with one node or edge."""


def read_graph(path: Path) -> Graph:
    """Read a graph file. Of a dataset's pair of graphs, that is the first."""
    return graph_from_json(read_json(path), path)


def graph_from_json(data: Any, path: Path | str | None = None) -> Graph:
    """Return a graph that has a character, or raise an InputError that names each faulty part."""
    data = lower_keys(data)
    if isinstance(data, dict) and "init_graph" in data:
        data = lower_keys(data["init_graph"])
    if not isinstance(data, dict) or not all(
        isinstance(data.get(key), list) for key in ("nodes", "edges")
    ):
        check_keys(data if isinstance(data, dict) else (), ("nodes", "edges"), path)
        fix = 'Write it as {"nodes": [...], "edges": [...]}.'
        raise InputError(Problem(f"this is not a scene graph. {fix}", path))
    if len(data["nodes"]) > MAX_NODES:
        cause = f"its {len(data['nodes']):,} nodes are over the limit of {MAX_NODES:,}."
        raise InputError(Problem(f"{cause} Trim the scene.", path))
    graph = Graph({}, set())
    faults = _read_nodes(data["nodes"], graph) or _read_edges(data["edges"], graph)
    if not faults and not graph.characters():
        faults = [f"the scene has no {AGENT_CLASS}. Add a node of that class, INSIDE a room."]
    if len(faults) > MAX_LISTED_PROBLEMS:
        faults[MAX_LISTED_PROBLEMS:] = [f"and {len(faults) - MAX_LISTED_PROBLEMS:,} more."]
    if faults:
        raise InputError(*(Problem(fault, path) for fault in faults))
    return graph


def lower_keys(data: Any) -> Any:
    if not isinstance(data, dict):
        return data
    return {str(key).strip().lower(): value for key, value in data.items()}


def _read_nodes(items: list[Any], graph: Graph) -> list[str]:
    faults = []
    for number, item in enumerate(map(lower_keys, items), 1):
        place = f"entry {number} of the nodes"
        try:
            node_id = _node_id(item, "id")
            place = f"node {node_id}"
            node = _node(node_id, item)
            if graph.nodes.setdefault(node_id, node) != node:
                raise _Fault("two different nodes have this id. Give each its own.")
        except _Fault as fault:
            faults.append(f"{place}: {fault}")
    return faults


def _node(node_id: int, item: dict[str, Any]) -> Node:
    if not item.keys() <= _NODE_KEYS:
        for _, fault in key_faults(item, _NODE_KEYS):
            raise _Fault(fault)
    name, category, prefab = (item.get(key) for key in ("class_name", "category", "prefab_name"))
    if not isinstance(name, str) or not name.strip():
        raise _Fault('it has no class. Add one, such as "class_name": "cup".')
    category = None if category is None else str(category).strip()
    return Node(
        id=node_id,
        class_name=class_spelling(name),
        category=ROOM_CATEGORY if str(category).title() == ROOM_CATEGORY else category,
        properties=_words(item.get("properties"), "property", PROPERTIES),
        states=_words(item.get("states"), "state", STATES),
        prefab_name=None if prefab is None else str(prefab),
        bounding_box=_box(item.get("bounding_box")),
    )


def _read_edges(items: list[Any], graph: Graph) -> list[str]:
    faults: list[str] = []
    for number, item in enumerate(items, 1):
        try:
            edge = _edge(item)
            for end in edge[0], edge[2]:
                if end not in graph.nodes:
                    spelt = " ".join(map(str, edge))
                    raise _Fault(f"{spelt} dangles: no node has id {end}. Add it or drop the edge.")
            graph.edges.add(edge)
        except _Fault as fault:
            faults.append(f"entry {number} of the edges: {fault}")
    return faults


def _edge(item: Any) -> Edge:
    try:
        start, relation, end = item["from_id"], item["relation_type"], item["to_id"]
        if type(start) is type(end) is int and relation in RELATIONS:
            return start, relation, end
    except (KeyError, TypeError):
        pass  # spelt in some other way
    item = lower_keys(item)
    start, end = _node_id(item, "from_id"), _node_id(item, "to_id")
    return start, _word(item.get("relation_type"), "relation", RELATIONS), end


def _node_id(item: Any, key: str) -> int:
    value = item.get(key) if isinstance(item, dict) else None
    if value is None:
        for _, fault in key_faults(item if isinstance(item, dict) else (), [key]):
            raise _Fault(fault)
        raise _Fault(f'it has no "{key}". Add a node\'s id under that key.')
    text = str(value).strip().removesuffix(".0")
    if not text.isdecimal() or len(text) > len(str(MAX_ID)) or int(text) > MAX_ID:
        raise _Fault(f'"{key}" is {value!r:.40}. Give a whole number, 0 or more.')
    return int(text)


def _words(values: Any, kind: str, known: Collection[str]) -> frozenset[str]:
    listed = values if isinstance(values, list) else [] if values is None else [values]
    return frozenset(_word(value, kind, known) for value in listed)


def _word(value: Any, kind: str, known: Collection[str]) -> str:
    word = class_spelling(str(value)).upper()
    if word not in known:
        raise _Fault(f"there is no {kind} {value!r:.40}. {suggest(word, known)}")
    return word


def _box(value: Any) -> dict[str, Any] | None:
    """Only pictures use the box, so one without a centre and a size counts as none."""
    box: Any = lower_keys(value)
    with suppress(KeyError, TypeError, OverflowError):
        vectors = {key: box[key] for key in ("center", "size")}
        if all(len(each) == 3 and all(map(math.isfinite, each)) for each in vectors.values()):
            return vectors
    return None
