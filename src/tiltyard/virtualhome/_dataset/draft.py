"""A copy of a scene while it is being prepared, indexed for the edits that preparation makes."""

from collections.abc import Iterable
from copy import copy
from dataclasses import replace
from functools import lru_cache
from itertools import count, filterfalse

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
        self.of_class: dict[str, tuple[int, ...]] = {}  # by canonical name, in node order
        self._loads: dict[int, frozenset[int]] = {}
        for node in scene.nodes.values():
            self.graph.nodes[node.id] = _with_defaults(node)
            name = catalogue.canonical(node.class_name)
            self.of_class[name] = (*self.of_class.get(name, ()), node.id)
        characters = set(scene.characters())
        self._character_edges = [edge for edge in scene.edges if not characters.isdisjoint(edge)]
        for start, relation, end in scene.edges:
            if relation == "ON":
                self._loads[end] = self.load_of(end) | {start}

    def copy(self) -> "Draft":
        """Far cheaper than starting from the scene again."""
        other = copy(self)
        other.graph = self.graph.copy()
        other.of_class, other._loads = dict(self.of_class), dict(self._loads)
        return other

    def reset_character(self, character: int, room: int) -> None:
        """Leave a character with no states, and of its edges only one: INSIDE a room."""
        self.disconnect(edge for edge in self._character_edges if character in edge)
        self.graph.nodes[character] = replace(self.graph.nodes[character], states=frozenset())
        self.connect(character, "INSIDE", room)

    def knows(self, name: str) -> bool:
        return name in self.catalogue.properties or name in self.of_class

    def create(self, name: str, room: int, first_id: int) -> int:
        """Add a node of a known class to a room, with the first free id from `first_id` on."""
        nodes = self.graph.nodes
        node_id = next(filterfalse(nodes.__contains__, count(first_id)))
        twins = self.of_class.get(name, ())
        model = _model(self.catalogue, name, nodes[twins[0]] if twins else None)
        nodes[node_id] = Node(node_id, name, model.category, model.properties, model.states)
        self.of_class[name] = (*twins, node_id)
        self.connect(node_id, "INSIDE", room)
        return node_id

    def set_state(self, node: int, state: str) -> None:
        nodes = self.graph.nodes
        if state not in nodes[node].states or OPPOSITE.get(state) in nodes[node].states:
            nodes[node] = _with_states(nodes[node], frozenset([state]))

    def connect(self, start: int, relation: str, end: int) -> None:
        self.graph.edges.add((start, relation, end))
        if relation == "ON":
            self._loads[end] = self.load_of(end) | {start}

    def link(self, one: int, other: int) -> None:
        self.graph.edges.update(((one, "CLOSE", other), (other, "CLOSE", one)))

    def disconnect(self, edges: Iterable[Edge]) -> None:
        for start, relation, end in edges:
            self.graph.edges.discard((start, relation, end))
            if relation == "ON":
                self._loads[end] = self.load_of(end) - {start}

    def is_inside(self, node: int, holder: int) -> bool:
        return (node, "INSIDE", holder) in self.graph.edges

    def room_of(self, node: int) -> int | None:
        for room in self.rooms:
            if room == node or (node, "INSIDE", room) in self.graph.edges:
                return room
        return None

    def load_of(self, node: int) -> frozenset[int]:
        """Return what is ON a node."""
        return self._loads.get(node, frozenset())


def _model(catalogue: Catalogue, name: str, twin: Node | None) -> Node:
    """Return what a new node is like: as the catalogue says, in the category of its like."""
    if twin is None:
        return _new_node(catalogue, name, None)
    if name in catalogue.properties:
        return _new_node(catalogue, name, twin.category)
    return _with_defaults(Node(0, name, twin.category, twin.properties))


@lru_cache(maxsize=2**12)
def _new_node(catalogue: Catalogue, name: str, category: str | None) -> Node:
    node = catalogue.new_node(0, name)
    return _with_defaults(replace(node, category=category or node.category))


@lru_cache(maxsize=2**14)
def _with_defaults(node: Node) -> Node:
    node = _with_states(node, virtualhome_states(node.class_name, node.properties))
    return _with_states(node, frozenset(["OPEN"])) if node.category == DOOR_CATEGORY else node


@lru_cache(maxsize=2**14)
def _with_states(node: Node, states: frozenset[str]) -> Node:
    return replace(node, states=node.states.difference(map(OPPOSITE.get, states)) | states)
