"""Partial observability. To an agent, a hidden node is like one that does not exist."""

import re
from collections.abc import Collection, Iterator
from copy import copy

import numpy as np
from msgspec.structs import replace
from numpy.typing import NDArray

from tiltyard.worlds.household._clauses import SAME_ROOM, is_
from tiltyard.worlds.household._explain import explain_violation
from tiltyard.worlds.household._graph import Graph
from tiltyard.worlds.household._rules import arrays
from tiltyard.worlds.household._rules.visibility import is_hidden_from_agent
from tiltyard.worlds.household._scene import SceneState, Violation
from tiltyard.worlds.household._terms import Hiding
from tiltyard.worlds.household._verbs import Act

_ID = re.compile(r" \((\d+)\)")


def hidden_flags(scene: SceneState, hiding: Hiding) -> NDArray[np.bool_]:
    """Tell of each node, in the graph's order, whether it is hidden."""
    is_hidden_from_agent(scene.arrays, *hiding, 0)
    return np.asarray(scene.arrays.scratch[4] < 0)


def visible_part(graph: Graph, hidden: Collection[int]) -> Graph:
    """Return the nodes in sight, without their edges."""
    return Graph({n: node for n, node in graph.nodes.items() if n not in hidden}, set())


def explain_in_sight(
    scene: SceneState, act: Act, violation: Violation, hidden: Collection[int]
) -> str:
    """Explain a failure without naming a hidden node, such as a door in another room."""
    nodes, view = scene.start.nodes, copy(scene)
    unnamed = {node: replace(nodes[node], class_name="unseen_thing") for node in hidden}
    view.start = Graph(nodes | unnamed, scene.start.edges)
    message = explain_violation(view, act, violation)
    return _ID.sub(lambda found: "" if int(found[1]) in hidden else found[0], message)


class PartlyHiddenScene(SceneState):
    """For the planner: a step on a hidden node fails, and says what would bring that into sight."""

    def __init__(self, graph: Graph, dialect: str, hiding: Hiding) -> None:
        super().__init__(graph, dialect)
        self._hiding = hiding
        self._flags_by_state: dict[int, bytes] = {}
        self._is_in_one_room = len(self.targets(self.agent, "INSIDE")) == 1

    def attempt(self, act: Act) -> Violation | None:
        hidden, mark = [node for node in act.ids if self._is_hidden(node)], self.mark()
        if (violation := super().attempt(act)) or not hidden:
            return violation
        self.undo(mark)
        node = hidden[0]
        closed, room = list(self._closed_around(node)), self.room(node)
        is_far = self._hiding.hide_other_rooms and room not in (None, self.room(self.agent))
        if closed and not is_far:
            return Violation(is_("OPEN"), closed[-1])
        # A door is seen from both of its rooms, of which only one may be reached.
        sides = self.targets(node, "BETWEEN") or [node if room is None else room]
        return Violation(SAME_ROOM, min(sides, key=lambda side: self.barrier(side) == node))

    def _is_hidden(self, node: int) -> bool:
        row, agent, cell = self.index[node], self.arrays.agent, self.arrays.cells.item
        # Most steps name a room, what is held, or furniture that stands here.
        if cell(agent, row) & arrays.HOLDS:
            return False
        if not (cell(row, arrays.ON_THING) or cell(row, arrays.IN_THING)):
            is_here = cell(row, arrays.IN_ROOM) == cell(agent, arrays.IN_ROOM) != 0
            if (is_here and self._is_in_one_room) or self.start.nodes[node].is_room:
                return False
        if (flags := self._flags_by_state.get(state := self.state_hash)) is None:
            flags = self._flags_by_state[state] = hidden_flags(self, self._hiding).tobytes()
        return bool(flags[row])

    def _closed_around(self, node: int) -> Iterator[int]:
        """Yield the closed things around a node and what bears it, from the inside out."""
        passed = {node}
        while True:
            around = (n for n in self.targets(node, "INSIDE") if not self.start.nodes[n].is_room)
            yield from (other for other in around if self.is_in_state(other, "CLOSED"))
            if (support := self.support(node)) is None or support in passed:
                return
            passed.add(node := support)
