"""Scene graphs as plain data, and the changes between them."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any, TypeAlias

from tiltyard.worlds.household._terms import AGENT_CLASS, ROOM_CATEGORY

Edge: TypeAlias = tuple[int, str, int]  # from id, relation, to id


@dataclass(frozen=True, slots=True)
class Node:
    id: int
    class_name: str
    category: str | None = None
    properties: frozenset[str] = frozenset()
    states: frozenset[str] = frozenset()
    prefab_name: str | None = None
    bounding_box: Mapping[str, Any] | None = field(default=None, hash=False)  # center, size

    @property
    def is_room(self) -> bool:
        return self.category == ROOM_CATEGORY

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
        return sorted(node.id for node in self.nodes.values() if node.class_name == AGENT_CLASS)

    def to_json(self) -> dict[str, Any]:
        return {
            "nodes": [node.to_json() for node in self.nodes.values()],
            "edges": [edge_to_json(edge) for edge in sorted(self.edges)],
        }


def edge_to_json(edge: Edge) -> dict[str, Any]:
    return {"from_id": edge[0], "relation_type": edge[1], "to_id": edge[2]}
