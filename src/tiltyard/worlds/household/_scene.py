"""A scene on which steps are taken and taken back."""

from collections.abc import Sequence
from copy import copy
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from tiltyard.core._errors import InputError, suggest
from tiltyard.worlds.household._clauses import AGENT, ALLOWED, ORIGIN, Precondition
from tiltyard.worlds.household._graph import Change, Edge, Graph
from tiltyard.worlds.household._rules import arrays, places, stepping, tables
from tiltyard.worlds.household._terms import DIALECTS, HANDS
from tiltyard.worlds.household._verbs import VERBS, Act, action_number

_STATE_ARRAYS = "cells", "targets", "sources", "counters"
_EDGE_BITS = tables.RELATION_BITS | {"INSIDE": arrays.INSIDE | arrays.POURED}
GOAL_RELATION_BITS = _EDGE_BITS | {"HOLDS": arrays.HOLDS}
# By dialect, and by the outcome of a step that fails them.
CONDITIONS = {
    dialect: {
        number * tables.MAX_CLAUSES + clause: condition
        for number, verb in enumerate(VERBS.values())
        for clause, condition in enumerate(verb.conditions_in(dialect))
    }
    for dialect in DIALECTS
}


class Failure(NamedTuple):
    step: int  # from 1
    reason: str


class Violation(NamedTuple):
    """The condition that a step fails, and the node that it is about."""

    condition: Precondition
    node: int


class SceneState:
    """One character in one scene. Nodes are named by id, and the given graph is left alone."""

    def __init__(self, graph: Graph, dialect: str = "v1", agent: int = 0) -> None:
        if dialect not in DIALECTS:
            raise InputError(f"there is no dialect {dialect!r}. {suggest(dialect, DIALECTS)}")
        characters = graph.characters()
        if agent >= len(characters):
            raise InputError(f"the scene has no <char{agent}>. Add a node of class character.")
        self.start = graph
        self.dialect = dialect
        self.agent = characters[agent]
        self.history: list[Act] = []  # the steps that succeeded
        self.past: Sequence[Act] = ()  # those before them, which `undo` leaves alone
        self.forbidden = ""  # a verb that `attempt` refuses
        self._step = np.empty(3, np.int64)  # reused, since a planner attempts very many
        self.ids = list(graph.nodes)
        self.index = {node: number for number, node in enumerate(self.ids)}
        self.arrays = tables.build_arrays(graph, self.index, self.agent, dialect)

    def viewing(self, episodes: Any, slot: int) -> Self:
        """Return this scene in the state that one of a batch's `Episodes` has, only to be read."""
        view, state = copy(self), {}
        for name in _STATE_ARRAYS:
            own = getattr(self.arrays, name)
            state[name] = getattr(episodes, name)[slot, : own.size].reshape(own.shape)
        view.arrays = self.arrays._replace(**state)
        return view

    def fork(self) -> Self:
        """Return a scene in this state, on which steps may be tried without changing this one."""
        twin = copy(self)
        twin.arrays = self.arrays._replace(
            journal=np.empty_like(self.arrays.journal),
            scratch=self.arrays.scratch.copy(),
            **{name: getattr(self.arrays, name).copy() for name in _STATE_ARRAYS},
        )
        twin._step = self._step.copy()
        twin.past, twin.history = (*self.past, *self.history), []
        return twin

    def step(self, act: Act) -> str | None:
        """Take a step, or change nothing and return the reason code."""
        violation = self.attempt(act)
        return None if violation is None else violation.condition.reason

    def attempt(self, act: Act) -> Violation | None:
        """Take a step, or change nothing and return what stands in its way."""
        if act.verb == self.forbidden:
            return Violation(ALLOWED, self.agent)
        step, index, ids = self._step, self.index, act.ids or (self.agent,)
        step[0], step[1], step[2] = tables.VERB_NUMBERS[act.verb], index[ids[0]], index[ids[-1]]
        outcome = stepping.run(self.arrays, step)[1]
        if outcome == stepping.JOURNAL_FULL:
            outcome = self._take((act,))[1]
        elif outcome == stepping.DONE:
            self.history.append(act)
        if outcome == stepping.DONE:
            return None
        condition = CONDITIONS[self.dialect][outcome]
        if condition.subject == ORIGIN:
            return Violation(condition, self.ids[self._cell(act.ids[0], arrays.ORIGIN_NODE)])
        is_own = condition.subject == AGENT or not act.ids
        return Violation(condition, self.agent if is_own else act.ids[condition.subject])

    def run(self, acts: Sequence[Act]) -> Failure | None:
        """Take steps up to the first that fails."""
        done, outcome = self._take(acts)
        if outcome == stepping.DONE:
            return None
        return Failure(done + 1, CONDITIONS[self.dialect][outcome].reason)

    def mark(self) -> int:
        """Return the present moment, for `undo` and `change`."""
        return len(self.history)

    def undo(self, mark: int = 0) -> None:
        if mark < len(self.history):
            arrays.undo(self.arrays, len(self.history) - mark)
            del self.history[mark:]

    def go_to(self, history: Sequence[Act]) -> None:
        """Make these steps, which are known to work, the history. Redo only those that differ."""
        shared = min(len(history), len(self.history))
        if self.history[:shared] != history[:shared]:
            shared = next(n for n in range(shared) if self.history[n] != history[n])
        self.undo(shared)
        if shared < len(history):
            self._take(history[shared:])

    def commit(self) -> None:
        """Make the present state the one that `undo` returns to."""
        self.past, self.history = (*self.past, *self.history), []

    @property
    def state_hash(self) -> int:
        """A 64-bit hash of the state, whichever steps led to it."""
        return int(self.arrays.counters[arrays.HASH])

    def change(self, since: int = 0) -> Change:
        before: dict[tuple[int, int], int] = {}  # each written cell's value at the mark
        steps, end = len(self.history) - since, int(self.arrays.counters[arrays.JOURNAL_LENGTH])
        while steps > 0:
            end -= 1
            row, column, old = self.arrays.journal[end].tolist()
            if row == arrays.STEP_MARK:
                steps -= 1
            else:
                before[row, column] = old
        states: dict[int, frozenset[str]] = {}
        removed: list[Edge] = []
        added: list[Edge] = []
        for (row, column), old in before.items():
            new, node = self.arrays.cells.item(row, column), self.ids[row]
            if column == arrays.STATE and new != old:
                states[node] = self.states(node)
            elif column >= 0 and new != old:
                for relation, bit in _EDGE_BITS.items():
                    if bool(new & bit) != bool(old & bit):
                        (added if new & bit else removed).append((node, relation, self.ids[column]))
        return Change(dict(sorted(states.items())), tuple(sorted(removed)), tuple(sorted(added)))

    def graph(self) -> Graph:
        graph = self.start.copy()
        graph.apply(self.change())
        return graph

    def states(self, node: int) -> frozenset[str]:
        bits = self._cell(node, arrays.STATE)
        return frozenset(state for state, bit in tables.STATE_BITS.items() if bits & bit)

    def is_in_state(self, node: int, state: str) -> bool:
        return bool(self._cell(node, arrays.STATE) & tables.STATE_BITS[state])

    def is_a(self, node: int, trait: int) -> bool:
        return bool(self.arrays.traits.item(self.index[node]) & trait)

    def is_origin(self, node: int, relation: str, target: int) -> bool:
        """Tell whether PutObjBack would put a node there."""
        is_there = self._cell(node, arrays.ORIGIN_NODE) == self.index[target]
        return is_there and self._cell(node, arrays.ORIGIN_RELATION) == tables.RELATION_BITS.get(
            relation
        )

    def is_related(self, node: int, relation: str, target: int) -> bool:
        """Tell whether an edge exists. `HOLDS` stands for either hand, here and below."""
        return bool(self._cell(node, self.index[target]) & GOAL_RELATION_BITS[relation])

    def targets(self, node: int, relation: str) -> list[int]:
        return self._nodes(self.arrays.cells[self.index[node], : len(self.ids)], relation)

    def sources(self, relation: str, target: int) -> list[int]:
        return self._nodes(self.arrays.cells[:, self.index[target]], relation)

    def held(self) -> list[int]:
        return self.targets(self.agent, "HOLDS")

    def is_near(self, node: int) -> bool:
        return self._locate(places.IF_NEAR, node) is not None

    def room(self, node: int) -> int | None:
        return self._locate(places.ROOM_OF, node)

    def support(self, node: int) -> int | None:
        """Return the thing that a node lies on, or else in."""
        return self._locate(places.SUPPORT_OF, node)

    def enclosure(self, node: int) -> int | None:
        """Return a closed thing that keeps a node from being grabbed."""
        return self._locate(places.ENCLOSURE_OF, node)

    def barrier(self, node: int) -> int | None:
        """Return the first closed door on the way to a node."""
        return self._locate(places.BARRIER_TO, node)

    def spell(self, act: Act) -> str:
        """Return a step as a program writes it."""
        arguments = (str(self.start.nodes[node]) for node in act.ids)
        return " ".join((f"[{VERBS[act.verb].spelling}]", *arguments))

    def number(self, act: Act) -> int:
        """Return a step's action in the full view. Of two arguments, the first must be held."""
        hands = (hand for hand in HANDS if self.is_related(self.agent, hand, act.ids[0]))
        hand = next(hands) if len(act.ids) == 2 else ""
        return action_number(self.index[act.ids[-1] if act.ids else self.agent], act.verb, hand)

    def encode(self, acts: Sequence[Act]) -> NDArray[np.int64]:
        numbers: list[int] = []
        index, nobody = self.index, (self.agent,)
        for verb, ids in acts:
            ids = ids or nobody
            numbers += tables.VERB_NUMBERS[verb], index[ids[0]], index[ids[-1]]
        return np.fromiter(numbers, np.int64, len(numbers))

    def _take(self, acts: Sequence[Act]) -> tuple[int, int]:
        """Return how many steps succeeded, and the last one's outcome."""
        steps = self.encode(acts)
        done, outcome = stepping.run(self.arrays, steps)
        while outcome == stepping.JOURNAL_FULL:
            self.arrays = self.arrays._replace(journal=np.tile(self.arrays.journal, (2, 1)))
            more, outcome = stepping.run(self.arrays, steps[3 * done :])
            done += more
        self.history += acts[:done]
        return done, outcome

    def _cell(self, node: int, column: int) -> int:
        return int(self.arrays.cells.item(self.index[node], column))

    def _locate(self, query: int, node: int) -> int | None:
        number = places.locate(self.arrays, query, self.index[node])
        return None if number < 0 else self.ids[number]

    def _nodes(self, cells: NDArray[np.uint16], relation: str) -> list[int]:
        return [self.ids[n] for n in (cells & GOAL_RELATION_BITS[relation]).nonzero()[0].tolist()]
