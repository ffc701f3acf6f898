"""Lists of things under the places where they are, in pages of bounded length."""

import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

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

_TOKEN = re.compile(rb"[A-Za-z]{1,5}|[^ ]| (?=\d)")


class Entry(NamedTuple):
    heading: str  # such as `On the desk`
    item: str  # such as `laptop (closed, off)`
    is_essential: bool = False  # if so, a summary keeps it

    @property
    def is_held(self) -> bool:
        return self.heading in HAND_HEADINGS.values()


@lru_cache(maxsize=8192)
def tokens_in(text: str) -> int:
    """Return more than a usual tokenizer spends, even one that splits digits."""
    return max(len(_TOKEN.findall(text.encode(errors="replace"))), len(text) // 4 + 1)


def pages(entries: Iterable[Entry], tokens: int) -> list[str]:
    """Fill pages in order. On each, the entries with one heading share a line."""
    filled: list[dict[str, list[str]]] = [{}]
    spent = 0
    for heading, item, _ in dict.fromkeys(entries):
        cost, line_cost = tokens_in(item) + 1, tokens_in(heading) + 2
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

    def room_entries(self) -> list[Entry]:
        return [Entry(ROOMS, self._names[room]) for room in self.rooms]

    def entries(
        self, scene: SceneState, nodes: Iterable[int], seen: Collection[int]
    ) -> list[Entry]:
        """List nodes room by room, and name only those of their places that are `seen`."""
        held, listed = scene.held(), [node for node in nodes if node not in self._unsaid]
        facts = scene.arrays.cells[:, -arrays.EXTRA_COLUMNS :].tolist()

        def rank(node: int) -> tuple[int, ...]:
            own = facts[scene.index[node]]
            bearer = own[arrays.ON_THING] or own[arrays.IN_THING]
            room = own[arrays.IN_ROOM] or facts[bearer - 1][arrays.IN_ROOM]
            is_borne = bearer > 0 and scene.ids[bearer - 1] not in self._unsaid
            return node not in held, room, bearer * is_borne, node in self._sides

        poured = np.argwhere(scene.arrays.cells[:, : len(facts)] & arrays.POURED).tolist()
        return [
            Entry(
                heading,
                self._item(node, facts[scene.index[node]]),
                node in self._essential or node in held,
            )
            for node in sorted(listed, key=rank)
            for heading in self._headings(scene, node, facts[scene.index[node]], held, seen)
        ] + [
            Entry(f"Poured into {the(self._names[vessel])}", self._names.word(scene.ids[row]))
            for row, column in poured
            if (vessel := scene.ids[column]) in listed
        ]

    def about(self, scene: SceneState, nodes: Sequence[int], known: Collection[int]) -> list[Entry]:
        """List what is in some rooms, or else some things with their supports and their loads."""
        found: dict[int, None] = {}
        for node in nodes:
            if node in self.rooms:
                here = (n for n in known if node in (self._sides.get(n) or [scene.room(n)]))
                found |= dict.fromkeys(here)
                continue
            bearer: int | None = node
            while bearer is not None and bearer not in found:
                found[bearer] = None
                bearer = scene.support(bearer)
            found |= dict.fromkeys([*scene.sources("ON", node), *scene.sources("INSIDE", node)])
        return self.entries(scene, filter(known.__contains__, found), known)

    def _item(self, node: int, facts: Sequence[int]) -> str:
        is_cap_ignored = facts[arrays.FLAGS] & CAP_IGNORED and facts[arrays.STATE] & arrays.CLOSED
        states = _states(facts[arrays.STATE] & ~(arrays.CLOSED if is_cap_ignored else 0))
        return self._names[node] + states

    def _headings(
        self,
        scene: SceneState,
        node: int,
        facts: Sequence[int],
        held: Collection[int],
        seen: Collection[int],
    ) -> Iterator[str]:
        names = self._names
        if node in self._sides:
            yield "Between {} and {}".format(*(the(names[room]) for room in self._sides[node]))
            return
        places = [
            (word, scene.ids[facts[column] - 1])
            for word, column in (("On", arrays.ON_THING), ("In", arrays.IN_THING))
            if facts[column]
        ]
        if node in held:
            is_right = scene.is_related(scene.agent, "HOLDS_RH", node)
            yield HAND_HEADINGS["HOLDS_RH" if is_right else "HOLDS_LH"]
        elif ("On", scene.agent) in places:
            yield WORN
        elif said := [(w, n) for w, n in places if n not in self._unsaid and n in seen]:
            yield from (f"{word} {the(names[place])}" for word, place in said)
        else:
            room = scene.room(node)
            yield "In no room" if room is None else f"In {the(names[room])}"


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
