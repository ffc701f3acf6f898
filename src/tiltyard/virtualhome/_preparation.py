"""Fitting a scene to a program: each object gets a node, and each precondition is made true."""

import sys
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from copy import copy
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import count, filterfalse
from random import Random

from msgspec import structs

from tiltyard.core._errors import Problem, suggest
from tiltyard.virtualhome._preconditions import CHARACTER, ROOM_NAMES, STATE_OF_FACT, Entity, Fact
from tiltyard.worlds.household import _terms as terms
from tiltyard.worlds.household._catalogue import Catalogue, Placement, squeezed, virtualhome_states
from tiltyard.worlds.household._graph import Edge, Graph, Node
from tiltyard.worlds.household._program import Program, ProgramError, Ref, Step
from tiltyard.worlds.household._verbs import Act

DOOR_CATEGORY = "Doors"
FIRST_CREATED_ID = 1000
FIRST_CLUTTER_ID = 2000
SIZES = {"v1": (280, 300), "v2": (480, 500), "strict": (280, 300)}
TRIES_PER_NODE = 20  # a scene may have no place for anything
SEAT_CLASSES = frozenset({*terms.SIT_CAPACITY, *terms.LIE_CAPACITY, "chair", "toilet"})


class SceneEditor:
    """A copy of a scene, indexed for editing. Every node starts in its default states."""

    def __init__(self, scene: Graph, catalogue: Catalogue) -> None:
        self.catalogue = catalogue
        # Edges that share their ids and words make each of the many passes over them faster.
        ids = {node: node for node in scene.nodes}
        self.graph = Graph({}, {(ids[a], sys.intern(word), ids[b]) for a, word, b in scene.edges})
        self.rooms = [node.id for node in scene.nodes.values() if node.is_room]
        self.of_class: dict[str, tuple[int, ...]] = {}  # by canonical name, in node order
        self._loads: dict[int, frozenset[int]] = {}
        for node in scene.nodes.values():
            self.graph.nodes[node.id] = _with_defaults(node)
            name = catalogue.canonical(node.class_name)
            self.of_class[name] = (*self.of_class.get(name, ()), node.id)
        self._own_classes: dict[
            str, str
        ] = {}  # those that share a canonical name, by squeezed name
        for twins in list(self.of_class.values()):
            classes = {scene.nodes[node].class_name for node in twins}
            for name in classes if len(classes) > 1 and twins[0] not in self.rooms else ():
                self._own_classes[squeezed(name)] = name
                self.of_class[name] = tuple(n for n in twins if scene.nodes[n].class_name == name)
        self._spellings = {squeezed(name): name for name in self.of_class}
        characters = set(scene.characters())
        self._character_edges = [edge for edge in scene.edges if not characters.isdisjoint(edge)]
        for start, relation, end in scene.edges:
            if relation == "ON":
                self._loads[end] = self.load_of(end) | {start}

    def copy(self) -> "SceneEditor":
        """Far cheaper than starting from the scene again."""
        other = copy(self)
        other.graph = self.graph.copy()
        other.of_class, other._loads = dict(self.of_class), dict(self._loads)
        return other

    def class_for(self, name: str) -> str:
        """Return a program's name as `of_class` has it. The scene's own class beats a synonym."""
        if name not in self.catalogue.properties:
            name = self._spellings.get(squeezed(name), name)
        return self._own_classes.get(squeezed(name)) or self.catalogue.canonical(name)

    def reset_character(self, character: int, room: int) -> None:
        """Leave a character with no states, and of its edges only one: INSIDE a room."""
        self.disconnect(edge for edge in self._character_edges if character in edge)
        nodes = self.graph.nodes
        nodes[character] = structs.replace(nodes[character], states=frozenset())
        self.connect(character, "INSIDE", room)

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
        if state not in nodes[node].states or terms.OPPOSITE.get(state) in nodes[node].states:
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
    return _with_defaults(structs.replace(node, category=category or node.category))


@lru_cache(maxsize=2**14)
def _with_defaults(node: Node) -> Node:
    node = _with_states(node, virtualhome_states(node.class_name, node.properties))
    return _with_states(node, frozenset(["OPEN"])) if node.category == DOOR_CATEGORY else node


@lru_cache(maxsize=2**14)
def _with_states(node: Node, states: frozenset[str]) -> Node:
    kept = node.states.difference(map(terms.OPPOSITE.get, states))
    return structs.replace(node, states=kept | states)


@dataclass(frozen=True, slots=True)
class PreparedProgram:
    graph: Graph
    steps: list[Step]  # under the scene's names, numbered (label.id)

    @property
    def acts(self) -> list[Act]:
        return [
            Act(s.verb, tuple(r.node_id for r in s.refs if r.node_id is not None))
            for s in self.steps
        ]


def prepare(
    base: SceneEditor,
    program: Program,
    facts: Sequence[Fact],
    seed: int,
    *,
    clutter: bool = True,
    dialect: str = "v1",
) -> PreparedProgram:
    """Return a new graph and the program bound to it. `base` is left as it is.

    Raises a ProgramError for an unknown class, or a room that the scene lacks.
    """
    scene = base.copy()
    random = Random(seed)
    facts = [_renamed(fact, scene) for fact in facts]
    binder = _Binder(scene, program, facts)
    binder.place_character(random)
    steps = [binder.bind_step(step, number) for number, step in enumerate(program.steps, 1)]
    binder.bind_facts()
    used = set(binder.nodes.values())
    if clutter:
        _add_clutter(scene, dialect, random)
        _redraw_states(scene, used, random)
    for fact in facts:
        _make_true(scene, fact, binder.nodes, random)
    _open_doors_and_light_up(scene, used)
    return PreparedProgram(scene.graph, steps)


def _renamed(fact: Fact, scene: SceneEditor) -> Fact:
    def rename(thing: Entity) -> Entity:
        return Entity(scene.class_for(thing.name), thing.label)

    return Fact(fact.kind, rename(fact.thing), fact.other and rename(fact.other))


class _Binder:
    """Finds or creates a node for each thing, in the order of first mention."""

    def __init__(self, scene: SceneEditor, program: Program, facts: Sequence[Fact]) -> None:
        self._scene, self._program, self._facts = scene, program, facts
        self._location = {fact.thing: fact.other for fact in facts if fact.kind == "location"}
        self._rooms: dict[str, int] = {}
        for room in scene.rooms:
            self._rooms.setdefault(self._name_of(room), room)
        if not self._rooms:
            raise self._error("the scene has no rooms. Give them the category Rooms.", "no_room")
        self._start = scene.rooms[0]
        characters = scene.graph.characters()
        if program.agent >= len(characters):
            message = f"the scene has no <char{program.agent}>. Use <char0>."
            raise self._error(message, "unknown_node")
        self.nodes = {CHARACTER: characters[program.agent]}
        self._taken = set(self.nodes.values())

    def place_character(self, random: Random) -> None:
        # As in VirtualHome, the draw is of a name: of two bedrooms, that means the first.
        self._start = self._rooms[self._name_of(random.choice(self._start_rooms()))]
        self._scene.reset_character(self.nodes[CHARACTER], self._start)

    def bind_step(self, step: Step, number: int) -> Step:
        try:
            nodes = [self._bind(thing) for thing in self._things(step)]
        except ProgramError as error:
            problem = replace(error.problems[0], line=step.line)
            raise ProgramError(problem, kind=error.kind, step=number) from None
        refs = tuple(
            Ref(self._scene.graph.nodes[node].class_name, ref.number, node)
            for ref, node in zip(step.refs, nodes, strict=True)
        )
        return replace(step, refs=refs)

    def bind_facts(self) -> None:
        for _, thing, other in self._facts:
            self._bind(thing)
            self._bind(other or thing)

    def _start_rooms(self) -> list[int]:
        """Any room but the first one named; or else the one with most of the program's things."""
        scene = self._scene
        names = dict.fromkeys(t.name for step in self._program.steps for t in self._things(step))
        if named := [name for name in names if name in self._rooms]:
            return [room for room in scene.rooms if self._name_of(room) != named[0]] or scene.rooms
        nodes = [node for name in names for node in scene.of_class.get(name, ())]
        counts = [sum(scene.is_inside(node, room) for node in nodes) for room in scene.rooms]
        return scene.rooms if len(set(counts)) == 1 else [scene.rooms[counts.index(max(counts))]]

    def _bind(self, thing: Entity) -> int:
        if thing not in self.nodes:
            is_room = thing.name in self._rooms or thing.name in ROOM_NAMES
            self.nodes[thing] = self._room(thing.name) if is_room else self._object(thing)
            self._taken.add(self.nodes[thing])
        return self.nodes[thing]

    def _room(self, name: str) -> int:
        if name not in self._rooms:
            raise self._error(f"the scene has no {name}. {suggest(name, self._rooms)}", "no_room")
        return self._rooms[name]

    def _object(self, thing: Entity) -> int:
        scene, location = self._scene, self._location.get(thing)
        room = self._room(location.name) if location else self._start
        for node in scene.of_class.get(thing.name, ()):
            if node not in self._taken and scene.is_inside(node, room):
                return node
        if thing.name not in scene.catalogue.properties and thing.name not in scene.of_class:
            fix = suggest(thing.name, scene.catalogue.properties)
            raise self._error(f"there is no class {thing.name!r}. {fix}", "unknown_class")
        if len(scene.graph.nodes) >= terms.MAX_NODES:
            cause = f"its objects would take the scene over the limit of {terms.MAX_NODES:,} nodes."
            raise self._error(f"{cause} Split the program.", "too_large")
        return scene.create(thing.name, room, FIRST_CREATED_ID)

    def _things(self, step: Step) -> Iterator[Entity]:
        return (Entity(self._scene.class_for(ref.name), ref.number) for ref in step.refs)

    def _name_of(self, node: int) -> str:
        return self._scene.catalogue.canonical(self._scene.graph.nodes[node].class_name)

    def _error(self, message: str, kind: str) -> ProgramError:
        return ProgramError(Problem(message, self._program.path), kind=kind)


def _make_true(scene: SceneEditor, fact: Fact, nodes: Mapping[Entity, int], random: Random) -> None:
    """Add to what is there. Binding has seen to `location`, and `facing` is left to the seat."""
    node, other = nodes[fact.thing], nodes[fact.other or fact.thing]
    match fact.kind:
        case "inside":
            scene.connect(node, "INSIDE", other)
        case "in":
            scene.connect(node, "ON", other)
        case "atreach":
            scene.link(node, other)
        case "free":
            _clear_seat(scene, node, random)
        case "occupied":
            _fill_seat(scene, node, random)
        case kind if kind in STATE_OF_FACT:
            scene.set_state(node, STATE_OF_FACT[kind])


def _open_doors_and_light_up(scene: SceneEditor, used: set[int]) -> None:
    for node in list(scene.graph.nodes.values()):
        if node.category == DOOR_CATEGORY:
            scene.set_state(node.id, "OPEN")
        if node.id not in used and ("light" in node.class_name or "lamp" in node.class_name):
            scene.set_state(node.id, "ON")


def _add_clutter(scene: SceneEditor, dialect: str, random: Random) -> None:
    """Put random things in their usual places, until the scene has a random size."""
    size = random.randint(*SIZES[dialect])
    catalogue = scene.catalogue
    names = [name for name in catalogue.places if name in catalogue.properties]
    for _ in range(TRIES_PER_NODE * size if names else 0):
        if len(scene.graph.nodes) >= size:
            return
        name = random.choice(names)
        places = [place for place in catalogue.places[name] if place.destination in scene.of_class]
        if places and (spots := _spots(scene, place := random.choice(places))):
            spot = random.choice(spots)
            if not _is_full(scene, spot):
                _put(scene, name, place.relation, spot)


def _redraw_states(scene: SceneEditor, spared: Collection[int], random: Random) -> None:
    """Give each node one random state of those that its class can have."""
    for node in list(scene.graph.nodes.values()):
        if node.id not in spared and (states := scene.catalogue.states.get(node.class_name)):
            scene.set_state(node.id, random.choice(states))


def _clear_seat(scene: SceneEditor, seat: int, random: Random) -> None:
    """Move all that is ON a seat to a random floor."""
    if scene.graph.nodes[seat].class_name not in SEAT_CLASSES:
        return
    for node in sorted(scene.load_of(seat)):
        pairs = ((node, seat), (seat, node))
        scene.disconnect(
            (start, relation, end) for start, end in pairs for relation in terms.RELATIONS
        )
        if floors := scene.of_class.get("floor"):
            floor = random.choice(floors)
            scene.connect(node, "ON", floor)
            scene.link(node, floor)


def _fill_seat(scene: SceneEditor, seat: int, random: Random) -> None:
    """Pile things ON a seat until nobody can sit or lie there."""
    class_name, catalogue = scene.graph.nodes[seat].class_name, scene.catalogue
    movable = [name for name, has in catalogue.properties.items() if "GRABBABLE" in has]
    usual = [
        name
        for name in movable
        if any(place[:2] == (class_name, "ON") for place in catalogue.places.get(name, ()))
    ]
    for _ in range(_capacity(class_name) - len(scene.load_of(seat)) if movable else 0):
        _put(scene, random.choice(usual or movable), "ON", seat)


def _spots(scene: SceneEditor, place: Placement) -> Sequence[int]:
    spots = scene.of_class[place.destination]
    if place.room is None:
        return spots
    rooms = scene.of_class.get(place.room, ())
    return [spot for spot in spots if scene.room_of(spot) in rooms]


def _put(scene: SceneEditor, name: str, relation: str, spot: int) -> None:
    if (room := scene.room_of(spot)) is not None:
        node = scene.create(name, room, FIRST_CLUTTER_ID)
        scene.connect(node, relation, spot)
        scene.link(node, spot)


def _is_full(scene: SceneEditor, spot: int) -> bool:
    class_name = scene.graph.nodes[spot].class_name
    return class_name in SEAT_CLASSES and len(scene.load_of(spot)) >= _capacity(class_name)


def _capacity(class_name: str) -> int:
    return max(terms.SIT_CAPACITY.get(class_name, 1), terms.LIE_CAPACITY.get(class_name, 1))
