"""A copy of a scene while it is being prepared, indexed for the edits that preparation makes."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace
from functools import lru_cache
from itertools import count

from tiltyard.worlds.household._catalogue import Catalogue, virtualhome_states
from tiltyard.worlds.household._graph import Edge, Graph, Node
from tiltyard.worlds.household._terms import OPPOSITE

DOOR_CATEGORY = "Doors"


class Draft:
    """Every node, the scene's or a new one, starts in its default states."""

    def __init__(self, scene: Graph, catalogue: Catalogue) -> None:
        self.catalogue = catalogue
        self.graph = Graph({}, set(scene.edges))
        self.rooms = [node.id for node in scene.nodes.values() if node.is_room]
        self.of_class: dict[str, list[int]] = {}  # by canonical name, in node order
        self._loads: defaultdict[int, set[int]] = defaultdict(set)
        for node in scene.nodes.values():
            self._add(node)
        for start, relation, end in scene.edges:
            if relation == "ON":
                self._loads[end].add(start)

    def knows(self, name: str) -> bool:
        return name in self.catalogue.properties or name in self.of_class

    def create(self, name: str, room: int, first_id: int) -> int:
        """Add a node of a known class to a room, with the first free id from `first_id` on."""
        nodes = self.graph.nodes
        node_id = next(number for number in count(first_id) if number not in nodes)
        twin = nodes[self.of_class[name][0]] if name in self.of_class else None
        if twin and name not in self.catalogue.properties:
            node = Node(node_id, name, properties=twin.properties)
        else:
            node = self.catalogue.new_node(node_id, name)
        self._add(replace(node, category=twin.category) if twin else node)
        self.connect(node_id, "INSIDE", room)
        return node_id

    def set_state(self, node: int, state: str) -> None:
        self.graph.nodes[node] = _with_states(self.graph.nodes[node], frozenset([state]))

    def connect(self, start: int, relation: str, end: int) -> None:
        self.graph.edges.add((start, relation, end))
        if relation == "ON":
            self._loads[end].add(start)

    def link(self, one: int, other: int) -> None:
        self.graph.edges.update(((one, "CLOSE", other), (other, "CLOSE", one)))

    def disconnect(self, edges: Iterable[Edge]) -> None:
        for start, relation, end in list(edges):
            self.graph.edges.discard((start, relation, end))
            if relation == "ON":
                self._loads[end].discard(start)

    def is_inside(self, node: int, holder: int) -> bool:
        return (node, "INSIDE", holder) in self.graph.edges

    def room_of(self, node: int) -> int | None:
        rooms = (room for room in self.rooms if room == node or self.is_inside(node, room))
        return next(rooms, None)

    def load_of(self, node: int) -> list[int]:
        """Return what is ON a node."""
        return sorted(self._loads[node])

    def _add(self, node: Node) -> None:
        self.graph.nodes[node.id] = _with_defaults(node)
        self.of_class.setdefault(self.catalogue.canonical(node.class_name), []).append(node.id)


@lru_cache(maxsize=2**14)
def _with_defaults(node: Node) -> Node:
    node = _with_states(node, virtualhome_states(node.class_name, node.properties))
    return _with_states(node, frozenset(["OPEN"])) if node.category == DOOR_CATEGORY else node


@lru_cache(maxsize=2**14)
def _with_states(node: Node, states: frozenset[str]) -> Node:
    return replace(node, states=node.states.difference(map(OPPOSITE.get, states)) | states)
