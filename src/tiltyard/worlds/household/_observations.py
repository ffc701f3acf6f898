"""What an agent sees: arrays with a row for each node, in which -1 stands for none, and text."""

import string
from collections.abc import Iterator
from functools import cache, lru_cache
from typing import Any, NamedTuple

import numpy as np
from gymnasium import spaces
from numpy.typing import NDArray

from tiltyard.core._world import Options
from tiltyard.worlds.household import _terms as terms
from tiltyard.worlds.household._catalogue import load_catalogue
from tiltyard.worlds.household._goal import GOAL_RELATIONS, MAX_CONDITIONS
from tiltyard.worlds.household._graph import MAX_ID
from tiltyard.worlds.household._rules import arrays
from tiltyard.worlds.household._rules.batch import COMPACT_ROWS
from tiltyard.worlds.household._rules.tables import STATE_BITS
from tiltyard.worlds.household._scene import SceneState
from tiltyard.worlds.household._task import HouseholdTask
from tiltyard.worlds.household._verbs import SLOTS, VERBS

MAX_TEXT_LENGTH = 400_000
CACHED_LINES = 1024  # for each task

# A row of `goal` is an index into this, the subject, the target, and whether it is met.
PREDICATES = (
    *(("state", state) for state in terms.STATES),
    *(("relation", relation) for relation in GOAL_RELATIONS),
    *(("action", verb) for verb in VERBS),
)

_PRINTABLE = {code: " " for code in range(128) if chr(code) not in string.printable}
_GO_WITHOUT_SAYING = ("CLEAN", "PLUGGED_IN")
_MARKS = {"close": arrays.CLOSE, "facing": arrays.FACING}


@cache
def class_numbers() -> dict[str, int]:
    """Number the catalogue's classes from 1. Any other class is 0."""
    return {name: number for number, name in enumerate(sorted(load_catalogue().properties), 1)}


def text_space(max_length: int = MAX_TEXT_LENGTH) -> spaces.Text:
    return spaces.Text(max_length, min_length=0, charset=string.printable)


def observation_space(options: Options) -> spaces.Dict:
    is_compact = options["view"] == "compact"
    rows = COMPACT_ROWS if is_compact else options["max_nodes"]

    def numbers(*shape: int, highest: int = rows) -> spaces.Box:
        return spaces.Box(-1, highest, shape, np.int64)

    goal_rows = COMPACT_ROWS if is_compact else MAX_CONDITIONS
    parts: dict[str, spaces.Space[Any]] = {
        "action_mask": spaces.MultiBinary(rows * len(SLOTS) + is_compact),
        "agent": numbers(1),
        "properties": spaces.MultiBinary((rows, len(terms.PROPERTIES))),
        "states": spaces.MultiBinary((rows, len(terms.STATES))),
        "relations": spaces.MultiBinary((rows, len(terms.RELATIONS))),
        "on": numbers(rows),
        "inside": numbers(rows),
        "goal": numbers(goal_rows, 4, highest=max(rows, len(PREDICATES))),
    }
    if is_compact:  # learners read this space as categories, not as magnitudes
        parts["class"] = spaces.MultiDiscrete([len(class_numbers()) + 1] * rows)
        return spaces.Dict(parts)
    parts["class"] = numbers(rows, highest=len(class_numbers()))
    parts |= {"id": numbers(rows, highest=MAX_ID), "room": numbers(rows)}
    return spaces.Dict(parts | ({"text": text_space()} if options["text"] else {}))


class Listing(NamedTuple):
    """Each node's line in an episode's last text, and the facts that it states."""

    facts: NDArray[np.int64]
    lines: NDArray[np.object_]


class TextWriter:
    """Words one task's arrays, so that the text hides whatever they hide."""

    def __init__(self, task: HouseholdTask, start: SceneState, *, is_hiding: bool) -> None:
        self._unmet = "not met, as far as you can see" if is_hiding else "not met"
        self._task, self._nodes = task, list(task.graph.nodes.values())
        rooms = {row: f"Room {node}" for row, node in enumerate(self._nodes) if node.is_room}
        self._headings = rooms | {-1: "In no room"}
        passages = (node.id for node in self._nodes if node.class_name in terms.PASSAGE_CLASSES)
        self._sides = {node: start.targets(node, "BETWEEN") for node in passages}
        named = {*task.goal.nodes(), *(node for node, sides in self._sides.items() if sides)}
        self._is_listed = np.array(
            [
                not (node.is_room or node.id == start.agent)
                and (node.class_name not in terms.STRUCTURE_CLASSES or node.id in named)
                for node in self._nodes
            ]
        )
        self._line = lru_cache(CACHED_LINES)(self._line_of)

    def blank(self) -> Listing:
        count = len(self._nodes)
        return Listing(np.full((4, count), -2), np.empty(count, object))

    def describe(
        self, now: SceneState, seen: dict[str, Any], progress: list[str], listing: Listing
    ) -> str:
        """`progress` has the lines about the last step and the steps left."""
        count, cells = len(self._nodes), now.arrays.cells
        marks = cells[now.arrays.agent, :count] & sum(_MARKS.values())
        on, inside = seen["on"][:count], seen["inside"][:count]
        facts = np.array([cells[:, arrays.STATE], marks, on, inside])
        changed = (facts != listing.facts).any(axis=0).nonzero()[0]
        listing.facts[:] = facts
        columns = facts[:, changed].tolist()
        listing.lines[changed] = list(map(self._line, changed.tolist(), *columns))
        rows = (self._is_listed & (seen["id"][:count] >= 0)).nonzero()[0]
        rooms = seen["room"][rows]
        lines = [*self._goal_lines(seen["goal"]), *progress, *self._own_lines(now), ""]
        for room, heading in self._headings.items():
            listed = listing.lines[rows[rooms == room]].tolist()
            lines += [heading, *listed] if listed or room >= 0 else []
        text = "\n".join(lines).encode("ascii", "backslashreplace").decode()
        return text.translate(_PRINTABLE)[:MAX_TEXT_LENGTH]

    def _goal_lines(self, goal: NDArray[np.int64]) -> Iterator[str]:
        if self._task.title:
            yield f"Task: {self._task.title}"
        yield "Goal:"
        conditions = self._task.goal.conditions
        for condition, is_met in zip(conditions, goal[: len(conditions), 3].tolist(), strict=True):
            yield f"- {condition.text} ({'met' if is_met else self._unmet})"

    def _own_lines(self, now: SceneState) -> Iterator[str]:
        def related(relation: str) -> str:
            nodes = (now.start.nodes[node] for node in now.targets(now.agent, relation))
            return ", ".join(map(str, nodes)) or "nothing"

        posture = next((s for s in ("SITTING", "LYING") if now.is_in_state(now.agent, s)), None)
        yield f"You are {(posture or 'standing').lower()} in {related('INSIDE')}."
        yield "Right hand: {}. Left hand: {}.".format(*map(related, terms.HANDS))

    def _line_of(self, row: int, states: int, relations: int, on: int, inside: int) -> str:
        node = self._nodes[row]
        facts = [s for s, bit in STATE_BITS.items() if states & bit and s not in _GO_WITHOUT_SAYING]
        facts += [f"{how} {self._nodes[n]}" for how, n in (("on", on), ("in", inside)) if n >= 0]
        if sides := self._sides.get(node.id):
            facts.append("between " + " and ".join(str(self._task.graph.nodes[n]) for n in sides))
        facts += [word for word, bit in _MARKS.items() if relations & bit]
        return f"- {node}{': ' if facts else ''}{', '.join(facts)}"
