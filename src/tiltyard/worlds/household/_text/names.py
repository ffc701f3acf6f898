"""What the text calls each node, and which node a model means."""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from functools import lru_cache

from tiltyard.core._errors import folded, suggest
from tiltyard.core._text import BadCallError
from tiltyard.worlds.household._catalogue import load_catalogue
from tiltyard.worlds.household._graph import Graph
from tiltyard.worlds.household._scene import SceneState
from tiltyard.worlds.household._terms import class_spelling
from tiltyard.worlds.household._words import spelled_out, word_for

YOU = "you"
MAX_OFFERED = 4

_NAME = re.compile(r"(?:(?:the|an?|my) )?(.*?)(?:[ _.#]\(?(\d{1,6})\)?)?", re.IGNORECASE)


@lru_cache(maxsize=4096)
def word_and_number(name: str) -> tuple[str, int | None]:
    parts = _NAME.fullmatch(" ".join(name.split()).strip("'\"."))
    assert parts
    return parts[1], int(parts[2]) if parts[2] else None


def the(name: str) -> str:
    return name if name == YOU or word_and_number(name)[1] else f"the {name}"


class Names:
    """Things of one kind are numbered as they become known, so a name tells of nothing hidden.

    Args:
        pinned: Nodes that the goal singles out, which always have a number.
    """

    def __init__(self, graph: Graph, pinned: Sequence[int]) -> None:
        self._nodes, agent = graph.nodes, graph.characters()[0]
        classes = {node.class_name for node in graph.nodes.values()}
        uses = Counter(map(word_for, classes))  # `food_bread` and `bread` are not one kind
        words = {c: word_for(c) if uses[word_for(c)] == 1 else spelled_out(c) for c in classes}
        self._words = {node.id: words[node.class_name] for node in graph.nodes.values()}
        self._words[agent] = YOU
        self._pinned = set(pinned) - {agent}
        self._kinds: dict[str, list[int]] = {}  # by word
        self._numbers: dict[int, int] = {}
        self.version = 0  # rises whenever a name gains its number
        self.learn(pinned)

    def __getitem__(self, node: int) -> str:
        word = self._words[node]
        is_numbered = node in self._pinned or len(self._kinds[word]) > 1
        return f"{word} {self._numbers[node]}" if is_numbered else word

    def word(self, node: int) -> str:
        return self._words[node]

    def learn(self, nodes: Iterable[int]) -> None:
        for node in nodes:
            if node not in self._numbers:
                kind = self._kinds.setdefault(self._words[node], [])
                kind.append(node)
                self._numbers[node] = len(kind)
                self.version += len(kind) == 2

    def matching(self, name: str, known: Collection[int]) -> list[int]:
        """Return the known nodes that have a name, or else another name for their class."""
        word, number = word_and_number(name)
        nodes = [node for node in self._kinds.get(word, ()) if node in known]
        plain, class_name = folded(word), class_spelling(word)
        nodes = nodes or [node for node in known if folded(self._words[node]) == plain]
        is_same = load_catalogue().is_same
        nodes = nodes or [n for n in known if is_same(class_name, self._nodes[n].class_name)]
        return [node for node in nodes if number in (None, self._numbers[node])]

    def resolve(self, name: str, known: Collection[int], scene: SceneState) -> int:
        """Return the node meant. Of several, that is the only one in hand, in reach or here."""
        nodes = self.matching(name, known)
        if not nodes:
            raise BadCallError(self.unknown(name, known))
        if len(nodes) > 1:
            held, room = scene.held(), scene.room(scene.agent)
            nodes = (
                [node for node in nodes if node in held]
                or [node for node in nodes if scene.is_near(node)]
                or [n for n in nodes if room in (scene.room(n), *scene.targets(n, "BETWEEN"))]
                or nodes
            )
        if len(nodes) > 1:
            offered = " or ".join(f'"{self[node]}"' for node in nodes[:MAX_OFFERED])
            raise BadCallError(f"There are several. Say which, such as {offered}.")
        return nodes[0]

    def unknown(self, name: str, known: Collection[int]) -> str:
        fix = suggest(name, [self[node] for node in known])
        if not fix.startswith("Did you mean"):
            fix = "Use a name that you were shown."
        cause = f"You cannot find {name!r:.40} from here."
        return f"{cause} {fix} If it is out of sight, walk to its room or open what it is in."
