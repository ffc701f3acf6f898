"""Lists of things under the places where they are, in pages of bounded length."""

import re
from collections.abc import Collection, Iterable, Sequence
from functools import lru_cache
from operator import itemgetter
from typing import NamedTuple, TypeAlias

import numpy as np

from tiltyard.worlds.household._clauses import CAP_IGNORED
from tiltyard.worlds.household._graph import Graph
from tiltyard.worlds.household._rules import arrays
from tiltyard.worlds.household._rules.tables import STATE_BITS
from tiltyard.worlds.household._scene import SceneState
from tiltyard.worlds.household._terms import PASSAGE_CLASSES, STRUCTURE_CLASSES
from tiltyard.worlds.household._text.names import Names, the

ROOMS, WORN = "Rooms", "You wear"
HAND_HEADINGS = {"HOLDS_RH": "In your right hand", "HOLDS_LH": "In your left hand"}
STATE_WORDS = {
    "OPEN": "open",
    "CLOSED": "closed",
    "ON": "on",
    "OFF": "off",
    "DIRTY": "dirty",
    "PLUGGED_OUT": "unplugged",
}

_POURED = arrays.POURED.bit_length() - 1  # among the relations
_TOKEN = re.compile(rb"(?=[a-z]{0,3}[aeiouy])[a-z]{1,5}|[^ ]| (?=\d)", re.IGNORECASE)


class Entry(NamedTuple):
    heading: str  # such as `On the desk`
    item: str  # such as `laptop (closed, off)`
    is_essential: bool = False  # if so, a summary keeps it

    @property
    def is_held(self) -> bool:
        return self.heading in HAND_HEADINGS.values()


_Worded: TypeAlias = tuple[tuple[int, ...], list[Entry]]  # a node's rank in a list, and its entries


@lru_cache(maxsize=8192)
def tokens_in(text: str) -> int:
    """Return more than a usual tokenizer spends, even one that splits digits."""
    return max(len(_TOKEN.findall(text.encode(errors="replace"))), len(text) // 4 + 1)


def pages(entries: Iterable[Entry], tokens: int) -> list[str]:
    """Fill pages in order. On each, the entries with one heading share a line."""
    filled: list[dict[str, list[str]]] = [{}]
    spent = 0
    for heading, item, _ in dict.fromkeys(entries):
        cost, line_cost = tokens_in(f", {item}"), tokens_in(heading) + 2
        if filled[-1] and spent + cost + line_cost * (heading not in filled[-1]) > tokens:
            filled.append({})
            spent = 0
        spent += cost + line_cost * (heading not in filled[-1])
        filled[-1].setdefault(heading, []).append(item)
    return ["\n".join(f"{h}: {', '.join(items)}." for h, items in page.items()) for page in filled]


class Lister:
    """Words where a scene's nodes are. Floors and walls go unsaid, unless they are `wanted`."""

    def __init__(self, graph: Graph, names: Names, wanted: Collection[int]) -> None:
        self._names, nodes = names, graph.nodes.values()
        self.rooms = [node.id for node in nodes if node.is_room]
        self._sides = _sides_of_doors(graph, self.rooms)
        self._essential = {*wanted, *self._sides}
        structure = {node.id for node in nodes if node.class_name in STRUCTURE_CLASSES}
        self._unsaid = structure - self._essential | {graph.characters()[0], *self.rooms}
        self._worded: dict[tuple[int, ...], _Worded] = {}  # by all that the words depend on

    def room_entries(self) -> list[Entry]:
        return [Entry(ROOMS, self._names[room]) for room in self.rooms]

    def entries(
        self, scene: SceneState, nodes: Iterable[int], seen: Collection[int]
    ) -> list[Entry]:
        """List nodes room by room, and name only those of their places that are `seen`."""
        cells, count = scene.arrays.cells, len(scene.ids)
        facts, relations = cells[:, count:].tolist(), cells[scene.arrays.agent].tolist()
        listed = {}
        for node in nodes:
            if node not in self._unsaid:
                row = scene.index[node]
                on, inside = facts[row][arrays.ON_THING], facts[row][arrays.IN_THING]
                is_place_seen = scene.ids[on - 1] in seen, scene.ids[inside - 1] in seen
                hand = relations[row] & arrays.HOLDS
                key = node, hand, self._names.version, *facts[row], *is_place_seen
                if key not in self._worded:
                    self._worded[key] = self._word(scene, node, facts[row], seen)
                listed[node] = self._worded[key]
        entries = [entry for _, own in sorted(listed.values(), key=itemgetter(0)) for entry in own]
        for column in np.flatnonzero(scene.arrays.sources[:, _POURED].any(axis=1)).tolist():
            if (vessel := scene.ids[column]) in listed:
                rows = np.flatnonzero(cells[:, column] & arrays.POURED).tolist()
                heading = f"Poured into {the(self._names[vessel])}"
                entries += [Entry(heading, self._names.word(scene.ids[row])) for row in rows]
        return entries

    def about(self, scene: SceneState, nodes: Sequence[int], known: Collection[int]) -> list[Entry]:
        """List what is in some rooms, or else some things with their supports and their loads."""
        found: dict[int, None] = {}
        for node in nodes:
            if node in self.rooms:
                here = (n for n in known if node in self._sides.get(n, ()) or node == scene.room(n))
                found |= dict.fromkeys(here)
                continue
            bearer: int | None = node
            while bearer is not None and bearer not in found:
                found[bearer] = None
                bearer = scene.support(bearer)
            found |= dict.fromkeys([*scene.sources("ON", node), *scene.sources("INSIDE", node)])
        return self.entries(scene, filter(known.__contains__, found), known)

    def _word(
        self, scene: SceneState, node: int, facts: Sequence[int], seen: Collection[int]
    ) -> _Worded:
        names, room = self._names, scene.room(node)
        hands = [
            h for hand, h in HAND_HEADINGS.items() if scene.is_related(scene.agent, hand, node)
        ]
        places = {
            scene.ids[facts[column] - 1]: word
            for word, column in (("On", arrays.ON_THING), ("In", arrays.IN_THING))
            if facts[column]
        }
        bearers = [place for place in places if place in seen and place not in self._unsaid]
        if node in self._sides:
            headings = ["Between {} and {}".format(*(the(names[n]) for n in self._sides[node]))]
        elif hands or scene.agent in places:
            headings = hands or [WORN]
        elif bearers:
            headings = [f"{places[place]} {the(names[place])}" for place in bearers]
        else:
            headings = ["In no room" if room is None else f"In {the(names[room])}"]
        unsaid_states = arrays.CLOSED if facts[arrays.FLAGS] & CAP_IGNORED else 0
        item = names[node] + _states(facts[arrays.STATE] & ~unsaid_states)
        is_essential = bool(hands) or node in self._essential
        rank = not hands, room or 0, node in self._sides, *bearers[:1]
        return rank, [Entry(heading, item, is_essential) for heading in headings]


def _sides_of_doors(graph: Graph, rooms: Sequence[int]) -> dict[int, list[int]]:
    """Return the two rooms that each door joins, its own first."""
    doors = (node.id for node in graph.nodes.values() if node.class_name in PASSAGE_CLASSES)
    joined = {door: [r for r in rooms if (door, "BETWEEN", r) in graph.edges] for door in doors}
    return {
        door: sides if (door, "INSIDE", sides[0]) in graph.edges else sides[::-1]
        for door, sides in joined.items()
        if len(sides) == 2
    }


@lru_cache(maxsize=1024)
def _states(bits: int) -> str:
    words = [word for state, word in STATE_WORDS.items() if bits & STATE_BITS[state]]
    return f" ({', '.join(words)})" if words else ""
