"""A loaded scene as it changes: its graph, its characters and where everything is."""

import math
from collections.abc import Collection
from copy import deepcopy
from itertools import count
from typing import Any

import numpy as np
from msgspec.structs import replace

from tiltyard.core._errors import InputError
from tiltyard.virtualhome._client.scenes import Scene
from tiltyard.worlds.household._camera.looks import look_of
from tiltyard.worlds.household._camera.positions import EYE_M, Pose, Positions
from tiltyard.worlds.household._camera.render import Array
from tiltyard.worlds.household._camera.rooms import room_at
from tiltyard.worlds.household._catalogue import load_catalogue
from tiltyard.worlds.household._dialects import default_dialect
from tiltyard.worlds.household._graph import Graph, Node
from tiltyard.worlds.household._layout import Box
from tiltyard.worlds.household._rules import arrays
from tiltyard.worlds.household._scene import SceneState
from tiltyard.worlds.household._terms import AGENT_CLASS, HANDS, MAX_NODES, OPPOSITE


class Simulation:
    """`<charN>` is the Nth id of `characters`."""

    def __init__(self, scene: Scene, dialect: str | None) -> None:
        self._chosen_dialect = dialect
        self._dialect = default_dialect(scene.graph)
        self._transforms = scene.transforms
        own = set(scene.graph.characters())
        edges = scene.graph.edges
        self._start_rooms = sorted(end for a, how, end in edges if a in own and how == "INSIDE")
        self.added = 0  # how many of the characters `add_character` has given out
        self._state: SceneState | None = None
        self._rebuild(_without(scene.graph, own))

    def graph(self) -> Graph:
        return self._graph.copy() if self._state is None else self._state.graph()

    def state(self, character: int) -> SceneState:
        """Return the one state of the scene, for a character to act on."""
        if self._state is None:
            self._state = SceneState(self._graph, self._chosen_dialect or self._dialect)
            self._state.arrays.cells[:, arrays.SEEN] = 1  # Unity needs no Find before a step
        state, node = self._state, self.characters[character]
        state.agent, state.arrays = node, state.arrays._replace(agent=state.index[node])
        return state

    def row(self, character: int) -> int:
        return self.positions.place.index[self.characters[character]]

    def to_json(self) -> dict[str, Any]:
        data = self._located().to_json()
        for row, node in enumerate(data["nodes"]):
            node["bounding_box"] = {key: [*part] for key, part in node["bounding_box"].items()}
            node["obj_transform"] = self._transform(row, node["bounding_box"])
        return data

    def add_character(self, position: Array | None, room_name: str) -> bool:
        """A character that came with `expand_scene` is taken over, so that none stands idle."""
        graph, place = self._located(), self.positions.place
        rooms = [node for node in graph.nodes.values() if node.is_room]
        if position is not None:
            row = room_at(place.rooms, position)
            rooms = [] if row is None else [place.nodes[row]]
        elif room_name:
            rooms = [room for room in rooms if load_catalogue().is_same(room_name, room.class_name)]
        is_new = self.added == len(self.characters)
        if not rooms or (is_new and len(graph.nodes) == MAX_NODES):
            return False
        room = min(rooms, key=lambda room: room.id not in self._start_rooms)
        if is_new:
            ids = count(max(self.characters, default=0) + 1)
            node = next(n for n in ids if n not in graph.nodes)
            graph.nodes[node] = load_catalogue().new_node(node, AGENT_CLASS)
        else:
            node = self.characters[self.added]
        self.added += 1
        if is_new or room_name or position is not None:
            self._relocate(graph, node, room.id, position)
        return True

    def move_character(self, character: int, position: Array) -> bool:
        place = self.positions.place
        if (room := room_at(place.rooms, position)) is not None:
            node = self.characters[character]
            self._relocate(self._located(), node, place.nodes[room].id, position)
        return room is not None

    def expand(self, scene: Scene, *, use_transforms: bool) -> None:
        """Take over a graph. If it has the same rooms, what it leaves in place stays there."""
        old, graph = self._located(), scene.graph
        rooms = [{n for n, node in each.nodes.items() if node.is_room} for each in (old, graph)]
        same = {n for n, node in graph.nodes.items() if _is_same(node, old.nodes.get(n))}
        if rooms[0] != rooms[1] or not rooms[0] <= same:
            self._dialect = default_dialect(graph)
            self._transforms, self._start_rooms = scene.transforms, []
            self._rebuild(graph)
        else:
            self._edit(old, scene, same, use_transforms=use_transforms)
        self.added = min(self.added, len(self.characters))

    def _edit(self, old: Graph, scene: Scene, same: set[int], *, use_transforms: bool) -> None:
        graph, kept, edited = scene.graph, set(), set()
        # A dataset's graph has no boxes, and its edges and states must stay as they are.
        is_fetched = all(node.bounding_box for node in graph.nodes.values() if node.is_room)
        self._dialect = self._dialect if is_fetched else default_dialect(graph)
        for node in graph.nodes.values():
            before = old.nodes[node.id] if node.id in same else None
            box = self._box_asked(node, before, scene) if use_transforms else None
            if before and box in (None, before.bounding_box):
                kept.add(node.id)
                box = before.bounding_box
            elif before and not node.is_room:
                edited.add(node.id)
            placed = replace(node, bounding_box=box)
            graph.nodes[node.id] = _completed(placed) if is_fetched and not before else placed
        if is_fetched:  # a new position counts for more than the edges that were fetched with it
            graph.edges -= {e for e in old.edges if e[0] in edited and e[1] in ("ON", "INSIDE")}
        if not graph.characters():
            kept |= (staying := set(self.characters) - graph.nodes.keys())
            graph.nodes |= {node: old.nodes[node] for node in sorted(staying)}
            ends = graph.nodes.keys()
            graph.edges |= {e for e in old.edges if staying & {*e[::2]} and ends >= {*e[::2]}}
        self._transforms = {n: each for n, each in self._transforms.items() if n in kept}
        self._rebuild(graph, kept)
        place = self.positions.place
        for row, node in enumerate(place.nodes if is_fetched else ()):
            if not node.is_room and (node.id not in kept or not place.has_own_box[row]):
                self._reconnect(row, old)

    def _reconnect(self, row: int, old: Graph) -> None:
        """Give a new or moved node the edges of its place, as Unity would."""
        place, edges = self.positions.place, self._graph.edges
        node = place.nodes[row].id
        edges -= {edge for edge in old.edges if edge[1] == "CLOSE" and node in edge}
        edges -= {(node, "INSIDE", place.nodes[room].id) for room in place.rooms}
        edges.add((node, "INSIDE", place.nodes[place.room_of(row)].id))
        for host in (place.nodes[other].id for other in place.chain(row)[1:]):
            edges |= {(node, "CLOSE", host), (host, "CLOSE", node)}

    def _rebuild(self, graph: Graph, kept: Collection[int] = ()) -> None:
        self.positions: Positions = Positions(graph, self.positions if kept else None, kept)
        self._graph, self.characters, self._state = graph, graph.characters(), None

    def _relocate(self, graph: Graph, character: int, room: int, position: Array | None) -> None:
        """Stand a character in a room, with what it holds."""
        moved = {character, *(b for a, how, b in graph.edges if a == character and how in HANDS)}
        graph.edges -= {
            (a, how, b)
            for a, how, b in graph.edges
            if (a in moved) != (b in moved) and (how in ("CLOSE", "FACING") or a in moved)
        }
        graph.edges |= {(node, "INSIDE", room) for node in moved}
        node = graph.nodes[character]
        states = node.states - {"SITTING", "LYING"}
        graph.nodes[character] = replace(node, states=states, bounding_box=None)
        self._rebuild(graph, graph.nodes.keys() - {character})
        if position is not None:
            row, place = self.positions.place.index[character], self.positions.place
            x, _, z = position.tolist()
            floor = float(place.rooms[place.index[room]].low[1])
            self.positions.set_pose(row, Pose(x, floor + EYE_M, z, self.positions.poses[row].yaw))

    def _is_unmoved(self, row: int) -> bool:
        positions = self.positions
        is_there = (positions.place.things["low"][row] == positions.first["low"][row]).all()
        return bool(positions.place.has_own_box[row] and is_there and row not in positions.poses)

    def _located(self) -> Graph:
        """Return the graph with each node's present box."""
        graph, place = self.graph(), self.positions.place
        for row, node in enumerate(graph.nodes.values()):
            if not self._is_unmoved(row):
                box = Box(*map(tuple, place.box(row).tolist()))
                graph.nodes[node.id] = replace(node, bounding_box=box.to_json())
        return graph

    def _transform(self, row: int, box: Any) -> dict[str, Any]:
        place, pose = self.positions.place, self.positions.poses.get(row)
        if self._is_unmoved(row) and (given := self._transforms.get(place.nodes[row].id)):
            return dict(deepcopy(given))
        x, y, z = box["center"]
        half = math.radians(pose.yaw if pose else 90 * place.things["heading"][row]) / 2
        return {
            "position": [x, round(y - box["size"][1] / 2, 3), z],
            "rotation": [0.0, round(math.sin(half), 6), 0.0, round(math.cos(half), 6)],
            "scale": [1.0, 1.0, 1.0],
        }

    def _box_asked(self, node: Node, before: Node | None, scene: Scene) -> Any:
        """Return a node's box, moved to its transform's position if only that was edited."""
        position = scene.transforms.get(node.id, {}).get("position")
        box = node.bounding_box
        if position is None or (box and (before is None or box != before.bounding_box)):
            return box
        position = read_vector(f"the position of node {node.id}", position)
        if before is None or before.bounding_box is None:
            size = np.array(look_of(node).size)
            return Box.around(tuple(position + size * (0, 0.5, 0)), tuple(size)).to_json()
        box = before.bounding_box
        shift = position - self._transform(self.positions.place.index[node.id], box)["position"]
        return {**box, "center": (box["center"] + shift).tolist()} if shift.any() else box


def read_vector(name: str, value: Any) -> Array:
    try:
        vector = np.array(value, float)
    except (TypeError, ValueError):
        vector = np.empty(0)
    if vector.shape != (3,) or not np.isfinite(vector).all():
        raise InputError(f"{name} is {value!r:.80}. Give three numbers: x, y and z.")
    return vector


def _is_same(node: Node, other: Node | None) -> bool:
    return other is not None and load_catalogue().is_same(node.class_name, other.class_name)


def _without(graph: Graph, nodes: set[int]) -> Graph:
    return Graph(
        {key: node for key, node in graph.nodes.items() if key not in nodes},
        {edge for edge in graph.edges if edge[0] not in nodes and edge[2] not in nodes},
    )


def _completed(node: Node) -> Node:
    """Scripts add a node by its class alone, and Unity knows the rest."""
    catalogue = load_catalogue()
    if node.properties or node.class_name not in catalogue.properties:
        return node
    usual = catalogue.new_node(node.id, node.class_name)
    states = usual.states - {OPPOSITE.get(state) for state in node.states}
    return replace(node, properties=usual.properties, states=node.states | states)
