"""What the expert knows: a scene graph that it reads from the texts, and the steps it has taken.

Only the agent changes a home. So the graph has each thing as it was first described, and the
present state follows by taking the same steps in that graph.
"""

import re
from collections.abc import Collection, Iterable, Sequence
from functools import cache, lru_cache

from tiltyard.core._errors import folded
from tiltyard.worlds.household._catalogue import load_catalogue
from tiltyard.worlds.household._clauses import ALLOWED
from tiltyard.worlds.household._graph import Edge, Graph, Node
from tiltyard.worlds.household._hiding import PartlyHiddenScene
from tiltyard.worlds.household._knowledge import knowledge_of
from tiltyard.worlds.household._scene import SceneState, Violation
from tiltyard.worlds.household._terms import (
    AGENT_CLASS,
    OPPOSITE,
    ROOM_CATEGORY,
    Hiding,
    class_spelling,
)
from tiltyard.worlds.household._text.listing import HAND_HEADINGS, ROOMS, STATE_WORDS, WORN
from tiltyard.worlds.household._text.names import YOU, word_and_number
from tiltyard.worlds.household._verbs import Act
from tiltyard.worlds.household._words import word_for

AGENT = 0  # its node

_LINE = re.compile(rf"^({ROOMS}|{WORN}|(?:In|On|Between) [^:\n]+): (.+)\.$", re.MULTILINE)
_ITEM = re.compile(r"(?:^|, )([^,(]+)(?: \((.+?)\))?(?=,|$)")
_WHEREABOUTS = re.compile(r"^You are (sitting |lying )?(?:on (.+) )?in (.+?)\.", re.MULTILINE)
_STATES = {word: state for state, word in STATE_WORDS.items()}
_HANDS = {heading: hand for hand, heading in HAND_HEADINGS.items()}
_IMPLIED = {
    **dict.fromkeys(("OPEN", "CLOSED"), "CAN_OPEN"),
    **dict.fromkeys(("ON", "OFF"), "HAS_SWITCH"),
    "PLUGGED_OUT": "HAS_PLUG",
}


class Belief:
    """A home as far as it has been described.

    Attributes:
        steps: Those that were taken.
        refused: Steps that the real home did not allow, though this one would.
    """

    def __init__(self, dialect: str, hiding: Hiding) -> None:
        self.steps: list[Act] = []
        self.refused: set[Act] = set()
        self._dialect, self._hiding = dialect, hiding
        self._graph = Graph({AGENT: Node(AGENT, AGENT_CLASS)}, set())
        self._kinds: dict[str, dict[int, int]] = {YOU: {1: AGENT}}  # by word and by number
        self._labels = {AGENT: (YOU, 1)}
        self._numbered: set[str] = set()  # words that were seen with a number
        self._placed = {AGENT}
        self._scene: SceneState | None = None

    def read(self, text: str) -> bool:
        """Add the things that are new in a text. Return whether there are any."""
        fresh: set[int] = set()
        for heading, items in _LINE.findall(text):
            for name, states in _ITEM.findall(items):
                node = self._node(name)
                if node in fresh or node not in self._placed:
                    fresh.add(node)
                    self._describe(node, heading, states)
        if self._placed == {AGENT} and (found := _WHEREABOUTS.search(text)):
            posture, seat, room = found.groups("")
            self._graph.edges.add((AGENT, "INSIDE", self._node(room)))
            self._graph.edges.update([(AGENT, "ON", self._node(seat))] if seat else [])
            states = frozenset(posture.upper().split())
            self._graph.nodes[AGENT] = Node(AGENT, AGENT_CLASS, states=states)
        if fresh:
            self._placed |= fresh
            self._scene = None
        return bool(fresh)

    def scene(self) -> SceneState:
        """Return the present state. Whoever tries steps on it takes them back."""
        if self._scene is None:
            self._scene = _BelievedScene(
                self._graph.copy(), self._dialect, self._hiding, self.refused
            )
        scene = self._scene
        if steps := self.steps[len(scene.past) :]:
            past = (*scene.past, *steps)
            while failure := scene.run(steps):  # it worked for a reason that no text gave
                steps = steps[failure.step :]
            scene.commit()
            scene.past = past
        return scene

    def name(self, node: int) -> str:
        word, number = self._labels[node]
        return f"{word} {number}" if word in self._numbered else word

    def matching(self, name: str) -> tuple[int, ...]:
        """Return the things described so far that a name in the goal stands for."""
        word, number = word_and_number(name)
        nodes = [n for own, n in self._kinds.get(word, {}).items() if number in (None, own)]
        return tuple(node for node in nodes if node in self._placed)

    def _node(self, name: str) -> int:
        word, number = word_and_number(name)
        kind = self._kinds.setdefault(word, {})
        self._numbered.update([word] if number else [])
        if (number := number or 1) not in kind:
            node = kind[number] = len(self._labels)
            self._labels[node] = word, number
            self._graph.nodes[node] = Node(node, *guess(word, ""))
        return kind[number]

    def _describe(self, node: int, heading: str, states: str) -> None:
        word = self._labels[node][0]
        if heading == ROOMS:
            self._graph.nodes[node] = Node(node, class_spelling(word), ROOM_CATEGORY)
        else:
            self._graph.nodes[node] = Node(node, *guess(word, states))
            self._graph.edges.update(self._edges(node, heading))

    def _edges(self, node: int, heading: str) -> Sequence[Edge]:
        if heading in _HANDS:
            return [(AGENT, _HANDS[heading], node)]
        if heading == WORN:
            return [(node, "ON", AGENT)]
        word, _, place = heading.partition(" ")
        if word == "Between":
            own, *others = map(self._node, place.split(" and "))
            return [(node, "INSIDE", own), *((node, "BETWEEN", room) for room in (own, *others))]
        return [(node, "ON" if word == "On" else "INSIDE", self._node(place))]


class _BelievedScene(PartlyHiddenScene):
    def __init__(
        self, graph: Graph, dialect: str, hiding: Hiding, refused: Collection[Act]
    ) -> None:
        graph.edges.update(list(_room_edges(graph)))
        super().__init__(graph, dialect, hiding)
        self._refused, self._is_hiding = refused, any(hiding)

    def attempt(self, act: Act) -> Violation | None:
        if act in self._refused:
            return Violation(ALLOWED, self.agent)
        return super().attempt(act) if self._is_hiding else SceneState.attempt(self, act)


def _room_edges(graph: Graph) -> Iterable[Edge]:
    """Put each thing in the room of what bears it, as VirtualHome's rules expect."""
    edges = sorted(graph.edges)
    bearers = {node: place for node, how, place in edges if how in ("ON", "INSIDE")}
    bearers |= {node: holder for holder, how, node in edges if how in HAND_HEADINGS}
    bearers |= {n: room for n, how, room in edges if how == "INSIDE" and graph.nodes[room].is_room}
    for node in bearers:
        place, passed = node, set()
        while place in bearers and place not in passed:
            passed.add(place)
            place = bearers[place]
        if graph.nodes[place].is_room:
            yield node, "INSIDE", place


@lru_cache(maxsize=8192)
def guess(word: str, states: str) -> tuple[str, str | None, frozenset[str], frozenset[str]]:
    """Return a thing's class, category, properties and states, from the catalogue if it can."""
    catalogue = load_catalogue()
    class_name = _classes().get(folded(word)) or class_spelling(word)
    alike = class_name if class_name in catalogue.properties else None
    alike = alike or knowledge_of(Node(0, class_name)).class_name
    said = {_STATES[each] for each in states.split(", ") if each in _STATES}
    has = catalogue.properties.get(alike, frozenset({"GRABBABLE", "MOVABLE", "SURFACES"}))
    has |= {_IMPLIED[state] for state in said if state in _IMPLIED}
    unsaid = {"CLEAN", "PLUGGED_IN"}
    if "CARTON" in knowledge_of(Node(0, class_name, properties=has)).properties:
        unsaid.add("CLOSED")
    return (
        class_name,
        catalogue.categories.get(alike),
        has,
        frozenset(said | unsaid - {*map(OPPOSITE.get, said)}),
    )


@cache
def _classes() -> dict[str, str]:
    """Return a class for each word. Of two spellings, `kitchen_table` outranks `kitchentable`."""
    names = sorted(load_catalogue().properties, key=len)
    return {folded(word_for(name)): name for name in names}
