"""A whole apartment as a scene graph, with its relations worked out from the geometry."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations, product
from random import Random
from typing import Any

from msgspec.structs import replace

from tiltyard.worlds.household import _layout as layout
from tiltyard.worlds.household._catalogue import DATA, Catalogue, load_catalogue, read_data
from tiltyard.worlds.household._graph import Edge, Graph, Node
from tiltyard.worlds.household._layout import Box, Doorway, PlacedObject, Room, Vector, X, Y, Z
from tiltyard.worlds.household._terms import AGENT_CLASS, OPPOSITE

NODE_COUNTS = (135, 185)
CLOSE_M = 0.6  # between the nearest points of two boxes
SIGHT_M, SIGHT_DEGREES = 4.0, 40  # what a seat faces: how far off, and how far to either side

_SMALL_SIZE, _FLOOR_THING_SIZE, _PERSON_SIZE = (0.12,) * 3, (0.35,) * 3, (0.4, 1.75, 0.4)
_SPOT_TRIES = 20
_ARCHWAY_PROBABILITY = 0.5  # between the kitchen and the living room
# By category: a state, and the probability that a thing which can have it starts with it.
_UNUSUAL_STATES = {
    "Doors": ("OPEN", 0.6),
    "Lamps": ("ON", 0.4),
    "Kitchenware": ("DIRTY", 0.2),
    "Clothes": ("DIRTY", 0.2),
    "Electronics": ("PLUGGED_OUT", 0.1),
}


def generate_apartment(seed: int) -> Graph:
    random, plans = Random(seed), read_data(DATA / "furniture.yaml")
    rooms, doorways, furniture = _furnished_rooms(plans, random)
    apartment = _Apartment(load_catalogue(), random, [way.clearance for way in doorways], furniture)
    passages = {_passage(way, random): way for way in doorways}
    apartment.things += passages
    apartment.add_character(random.choice(rooms))
    apartment.add_small_things(plans["staples"].split(), random.randint(*NODE_COUNTS) - len(rooms))
    return _graph(rooms, passages, apartment)


def _furnished_rooms(
    plans: Any, random: Random
) -> tuple[list[Room], list[Doorway], list[PlacedObject]]:
    """Draw floor plans until one has space for its furniture. Most have."""
    while True:
        rooms = layout.lay_out_rooms(random)
        doorways = layout.join_rooms(rooms, random)
        things: list[PlacedObject] = []
        for room in rooms:
            furniture = layout.furnish(
                room,
                [*plans["rooms"][room.class_name], *plans["every_room"]],
                keep_clear=[way.clearance for way in doorways if room in way.rooms],
                neighbours=[other for other in rooms if other != room],
                random=random,
            )
            if furniture is None:
                break
            things += [PlacedObject("floor", room, room.box.between(-0.02, 0)), *furniture]
        else:
            return rooms, doorways, things


@dataclass(slots=True)
class _Apartment:
    """The things so far, and the search for free spots among them."""

    catalogue: Catalogue
    random: Random
    keep_clear: list[Box]
    things: list[PlacedObject]

    def add_character(self, room: Room) -> None:
        area, box = room.box.between(0, _PERSON_SIZE[Y]), None
        while box is None:
            box = self._free_spot(area, _PERSON_SIZE, self._floor_obstacles(room))
        self.things.append(PlacedObject(AGENT_CLASS, room, box))

    def add_small_things(self, staples: Sequence[str], total: int) -> None:
        """Add the staples, then one each of other classes until there are `total` things."""
        furniture = list(self.things)
        present = {*staples, *(thing.class_name for thing in furniture)}
        others = [name for name in self.catalogue.places if name not in present]
        self.random.shuffle(others)
        for class_name in (*staples, *others):
            if len(self.things) >= total:
                break
            self._add_in_usual_place(class_name, furniture)

    def _add_in_usual_place(self, class_name: str, furniture: Sequence[PlacedObject]) -> None:
        options = [
            (host, place.relation)
            for place, host in product(self.catalogue.places[class_name], furniture)
            if host.class_name == place.destination and place.room in (None, host.room.class_name)
        ]
        self.random.shuffle(options)
        for host, relation in options:
            if box := self._spot_at(host, relation):
                self.things.append(PlacedObject(class_name, host.room, box, None, host, relation))
                return

    def _spot_at(self, host: PlacedObject, relation: str) -> Box | None:
        if host.class_name == "floor":
            area = host.box.between(0, _FLOOR_THING_SIZE[Y])
            return self._free_spot(area, _FLOOR_THING_SIZE, self._floor_obstacles(host.room))
        taken = [thing.box for thing in self.things if thing.host is host]
        if taken and "SITTABLE" in self.catalogue.properties[host.class_name]:
            return None  # whatever lies on a seat takes a person's place
        top = host.box.high[Y]
        area = host.box if relation == "INSIDE" else host.box.between(top, top + _SMALL_SIZE[Y])
        return self._free_spot(area, _SMALL_SIZE, taken)

    def _floor_obstacles(self, room: Room) -> list[Box]:
        standing = (t.box for t in self.things if t.room == room and t.class_name != "floor")
        return [*self.keep_clear, *(box.between(0, layout.CEILING_M) for box in standing)]

    def _free_spot(self, area: Box, size: Vector, taken: Sequence[Box]) -> Box | None:
        spots = (area.random_spot(size, self.random) for _ in range(_SPOT_TRIES))
        return next((spot for spot in spots if not any(map(spot.overlaps, taken))), None)


def _passage(way: Doorway, random: Random) -> PlacedObject:
    is_shared_space = {room.class_name for room in way.rooms} == {"dining_room", "home_office"}
    is_archway = is_shared_space and random.random() < _ARCHWAY_PROBABILITY
    return PlacedObject("doorjamb" if is_archway else "door", way.rooms[0], way.box)


def _graph(
    rooms: Sequence[Room], passages: dict[PlacedObject, Doorway], apartment: _Apartment
) -> Graph:
    """Number the nodes room by room, as VirtualHome's scenes do."""
    ids: dict[Room | PlacedObject, int] = {}
    graph = Graph({}, set())
    for room in rooms:
        things = [thing for thing in apartment.things if thing.room == room]
        parts: list[Room | PlacedObject] = [room, *things]
        for part in parts:
            ids[part] = len(ids) + 1
            graph.nodes[ids[part]] = _node(ids[part], part, apartment)
        graph.edges.update((ids[thing], "INSIDE", ids[room]) for thing in things)
        graph.edges.update(_relations({thing: graph.nodes[ids[thing]] for thing in things}))
    for passage, way in passages.items():
        graph.edges.update((ids[passage], "BETWEEN", ids[room]) for room in way.rooms)
    return graph


def _node(node_id: int, part: Room | PlacedObject, apartment: _Apartment) -> Node:
    node = apartment.catalogue.new_node(node_id, part.class_name)
    states = node.states
    if node.category in _UNUSUAL_STATES:
        state, probability = _UNUSUAL_STATES[node.category]
        if OPPOSITE[state] in states and apartment.random.random() < probability:
            states ^= {state, OPPOSITE[state]}
    return replace(node, states=states, bounding_box=part.box.to_json())


def _relations(nodes: dict[PlacedObject, Node]) -> Iterator[Edge]:
    """Yield the edges among the things of one room, so that none crosses a wall."""
    for thing, node in nodes.items():
        if thing.host:
            yield node.id, thing.relation, nodes[thing.host].id
        if "SITTABLE" in node.properties:
            for other, seen in nodes.items():
                if "LOOKABLE" in seen.properties and _is_ahead(other, thing):
                    yield node.id, "FACING", seen.id
    # The floor touches everything, and the character has yet to walk up to anything.
    solid = [thing for thing in nodes if thing.class_name not in ("floor", AGENT_CLASS)]
    for a, b in combinations(solid, 2):
        if a.box.distance(b.box) <= CLOSE_M:
            yield nodes[a].id, "CLOSE", nodes[b].id
            yield nodes[b].id, "CLOSE", nodes[a].id


def _is_ahead(thing: PlacedObject, seat: PlacedObject) -> bool:
    if seat.heading is None or thing.host is seat or thing.relation == "INSIDE":
        return False
    dx, dz = (thing.box.center[axis] - seat.box.center[axis] for axis in (X, Z))
    distance, ahead = math.hypot(dx, dz), dx * seat.heading[X] + dz * seat.heading[Z]
    return distance <= SIGHT_M and ahead > distance * math.cos(math.radians(SIGHT_DEGREES))
