"""Fitting a scene to a program: each object gets a node, and each precondition is made true."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from random import Random

from tiltyard.core._errors import Problem, suggest
from tiltyard.virtualhome._dataset.clutter import (
    add_clutter,
    clear_seat,
    fill_seat,
    redraw_states,
)
from tiltyard.virtualhome._dataset.draft import DOOR_CATEGORY, Draft
from tiltyard.virtualhome._dataset.facts import CHARACTER, STATE_OF_FACT, Fact, Thing
from tiltyard.virtualhome._dataset.inference import ROOM_NAMES
from tiltyard.worlds.household._catalogue import Catalogue
from tiltyard.worlds.household._graph import Graph
from tiltyard.worlds.household._program import Program, ProgramError, Ref, Step
from tiltyard.worlds.household._terms import MAX_NODES
from tiltyard.worlds.household._verbs import Act

FIRST_CREATED_ID = 1000


@dataclass(frozen=True, slots=True)
class Prepared:
    graph: Graph
    acts: list[Act]
    steps: list[Step]  # under the scene's names, numbered (label.id)


def prepare(
    scene: Graph,
    program: Program,
    facts: Sequence[Fact],
    catalogue: Catalogue,
    seed: int,
    *,
    clutter: bool = True,
    dialect: str = "v1",
) -> Prepared:
    """Return a new graph and the program bound to it. `scene` is left as it is.

    Raises a ProgramError for an unknown class, or a room that the scene lacks.
    """
    draft = Draft(scene, catalogue)
    return prepare_draft(draft, program, facts, seed, clutter=clutter, dialect=dialect)


def prepare_draft(
    draft: Draft, program: Program, facts: Sequence[Fact], seed: int, *, clutter: bool, dialect: str
) -> Prepared:
    """As `prepare`, on a draft that becomes the result."""
    random = Random(seed)
    facts = [_renamed(fact, draft.catalogue) for fact in facts]
    binder = _Binder(draft, program, facts)
    binder.place_character(random)
    steps = [binder.bind_step(step, number) for number, step in enumerate(program.steps, 1)]
    binder.bind_facts()
    used = set(binder.nodes.values())
    if clutter:
        add_clutter(draft, dialect, random)
        redraw_states(draft, used, random)
    for fact in facts:
        _make_true(draft, fact, binder.nodes, random)
    _open_doors_and_light_up(draft, used)
    return Prepared(draft.graph, [_act_of(step) for step in steps], steps)


def _act_of(step: Step) -> Act:
    return Act(step.verb, tuple(ref.node_id for ref in step.refs if ref.node_id is not None))


def _renamed(fact: Fact, catalogue: Catalogue) -> Fact:
    def rename(thing: Thing) -> Thing:
        return Thing(catalogue.canonical(thing.name), thing.label)

    return Fact(fact.kind, rename(fact.thing), fact.other and rename(fact.other))


class _Binder:
    """Finds or creates a node for each thing, in the order of first mention."""

    def __init__(self, draft: Draft, program: Program, facts: Sequence[Fact]) -> None:
        self._draft, self._program, self._facts = draft, program, facts
        self._location = {fact.thing: fact.other for fact in facts if fact.kind == "location"}
        self._rooms: dict[str, int] = {}
        for room in draft.rooms:
            self._rooms.setdefault(self._name_of(room), room)
        if not self._rooms:
            raise self._error("the scene has no rooms. Give them the category Rooms.", "no_room")
        self._start = draft.rooms[0]
        characters = draft.graph.characters()
        if program.agent >= len(characters):
            message = f"the scene has no <char{program.agent}>. Use <char0>."
            raise self._error(message, "unknown_node")
        self.nodes = {CHARACTER: characters[program.agent]}
        self._taken = set(self.nodes.values())

    def place_character(self, random: Random) -> None:
        # As in VirtualHome, the draw is of a name: of two bedrooms, that means the first.
        self._start = self._rooms[self._name_of(random.choice(self._start_rooms()))]
        self._draft.reset_character(self.nodes[CHARACTER], self._start)

    def bind_step(self, step: Step, number: int) -> Step:
        try:
            nodes = [self._bind(thing) for thing in self._things(step)]
        except ProgramError as error:
            problem = replace(error.problems[0], line=step.line)
            raise ProgramError(problem, kind=error.kind, step=number) from None
        refs = tuple(
            Ref(self._draft.graph.nodes[node].class_name, ref.number, node)
            for ref, node in zip(step.refs, nodes, strict=True)
        )
        return replace(step, refs=refs)

    def bind_facts(self) -> None:
        for _, thing, other in self._facts:
            self._bind(thing)
            self._bind(other or thing)

    def _start_rooms(self) -> list[int]:
        """Any room but the first one named; or else the one with most of the program's things."""
        draft = self._draft
        names = dict.fromkeys(t.name for step in self._program.steps for t in self._things(step))
        if named := [name for name in names if name in self._rooms]:
            return [room for room in draft.rooms if self._name_of(room) != named[0]] or draft.rooms
        nodes = [node for name in names for node in draft.of_class.get(name, ())]
        counts = [sum(draft.is_inside(node, room) for node in nodes) for room in draft.rooms]
        return draft.rooms if len(set(counts)) == 1 else [draft.rooms[counts.index(max(counts))]]

    def _bind(self, thing: Thing) -> int:
        if thing not in self.nodes:
            is_room = thing.name in self._rooms or thing.name in ROOM_NAMES
            self.nodes[thing] = self._room(thing.name) if is_room else self._object(thing)
            self._taken.add(self.nodes[thing])
        return self.nodes[thing]

    def _room(self, name: str) -> int:
        if name not in self._rooms:
            raise self._error(f"the scene has no {name}. {suggest(name, self._rooms)}", "no_room")
        return self._rooms[name]

    def _object(self, thing: Thing) -> int:
        draft, location = self._draft, self._location.get(thing)
        room = self._room(location.name) if location else self._start
        for node in draft.of_class.get(thing.name, ()):
            if node not in self._taken and draft.is_inside(node, room):
                return node
        if not draft.knows(thing.name):
            fix = suggest(thing.name, draft.catalogue.properties)
            raise self._error(f"there is no class {thing.name!r}. {fix}", "unknown_class")
        if len(draft.graph.nodes) >= MAX_NODES:
            cause = f"its objects would take the scene over the limit of {MAX_NODES:,} nodes."
            raise self._error(f"{cause} Split the program.", "too_large")
        return draft.create(thing.name, room, FIRST_CREATED_ID)

    def _things(self, step: Step) -> Iterator[Thing]:
        return (Thing(self._draft.catalogue.canonical(ref.name), ref.number) for ref in step.refs)

    def _name_of(self, node: int) -> str:
        return self._draft.catalogue.canonical(self._draft.graph.nodes[node].class_name)

    def _error(self, message: str, kind: str) -> ProgramError:
        return ProgramError(Problem(message, self._program.path), kind=kind)


def _make_true(draft: Draft, fact: Fact, nodes: Mapping[Thing, int], random: Random) -> None:
    """Add to what is there. Binding has seen to `location`, and `facing` is left to the seat."""
    node, other = nodes[fact.thing], nodes[fact.other or fact.thing]
    match fact.kind:
        case "inside":
            draft.connect(node, "INSIDE", other)
        case "in":
            draft.connect(node, "ON", other)
        case "atreach":
            draft.link(node, other)
        case "free":
            clear_seat(draft, node, random)
        case "occupied":
            fill_seat(draft, node, random)
        case kind if kind in STATE_OF_FACT:
            draft.set_state(node, STATE_OF_FACT[kind])


def _open_doors_and_light_up(draft: Draft, used: set[int]) -> None:
    for node in list(draft.graph.nodes.values()):
        if node.category == DOOR_CATEGORY:
            draft.set_state(node.id, "OPEN")
        if node.id not in used and ("light" in node.class_name or "lamp" in node.class_name):
            draft.set_state(node.id, "ON")
