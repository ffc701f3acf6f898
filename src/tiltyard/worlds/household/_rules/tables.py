"""The verbs, and a graph, as the arrays that the kernels read."""

from functools import cache, lru_cache

import numpy as np
from numpy.typing import NDArray

from tiltyard.worlds.household._clauses import Affordance, Condition
from tiltyard.worlds.household._graph import Graph, Node
from tiltyard.worlds.household._rules import house
from tiltyard.worlds.household._rules.house import House
from tiltyard.worlds.household._terms import (
    DIALECTS,
    FLAT_TOPPED,
    LIE_CAPACITY,
    PASSAGE_CLASSES,
    RELATIONS,
    SIT_CAPACITY,
    STATES,
    STRUCTURE_CLASSES,
)
from tiltyard.worlds.household._verbs import VERBS

VERB_NUMBERS = {name: number for number, name in enumerate(VERBS)}
RELATION_BITS = {name: 1 << number for number, name in enumerate(RELATIONS)}
STATE_BITS = {name: 1 << number for number, name in enumerate(STATES)}

# `House.rules` is indexed by verb, then by these two, then by clause. A clause is its Test or
# Deed, its subject and its value; a row of zeros ends the list.
CONDITIONS, EFFECTS = range(2)
MAX_CLAUSES = 12
FIRST_JOURNAL_LENGTH = 4096

_AFFORDANCES = dict.fromkeys(
    condition.affordance
    for verb in VERBS.values()
    for condition in verb.conditions
    if condition.affordance
)
_AFFORDANCE_BITS = {a: 1 << n for n, a in enumerate(_AFFORDANCES, house.FIRST_AFFORDANCE_BIT)}
_TRAITS = {
    house.BODY_PART: Affordance(("BODY_PART",)),
    house.SURFACES: Affordance(("SURFACES",)),
    house.CAN_OPEN: Affordance(("CAN_OPEN",)),
    house.EATABLE: Affordance(("EATABLE",)),
    house.PORTABLE: Affordance(("GRABBABLE",), ("water", "child")),
    house.WATER: Affordance((), ("water",)),
    house.COMPUTER: Affordance((), ("computer",)),
    house.HAS_TOP: Affordance((), FLAT_TOPPED),
    house.STRUCTURE: Affordance((), STRUCTURE_CLASSES),
} | {bit: affordance for affordance, bit in _AFFORDANCE_BITS.items()}


@cache
def rule_table(dialect: str) -> NDArray[np.int64]:
    table = np.zeros((len(VERBS), 2, MAX_CLAUSES, 3), np.int64)
    for rows, verb in zip(table, VERBS.values(), strict=True):
        for number, condition in enumerate(verb.conditions_in(dialect)):
            rows[CONDITIONS, number] = condition.test, condition.subject, _value(condition)
        for number, effect in enumerate(verb.effects_in(dialect)):
            rows[EFFECTS, number] = effect.deed, effect.subject, effect.state_bits
    return table


def _value(condition: Condition) -> int:
    return _AFFORDANCE_BITS[condition.affordance] if condition.affordance else condition.state_bits


def build_house(graph: Graph, index: dict[int, int], agent_id: int, dialect: str) -> House:
    count = len(graph.nodes)
    width = count + house.EXTRA_COLUMNS
    cells = np.zeros((count, width), np.uint16)
    edges = [(index[a] * width + index[b]) << 8 | RELATION_BITS[r] for a, r, b in graph.edges]
    packed = np.array(edges, np.int64)
    np.bitwise_or.at(cells.reshape(-1), packed >> 8, (packed & 255).astype(np.uint16))
    nodes = graph.nodes.values()
    facts = np.array(
        [_facts(n.class_name, n.is_room, n.properties, n.states) for n in nodes], np.int64
    )
    cells[:, house.STATE] = facts[:, 0]
    traits = facts[:, 1].copy()
    passages = []
    for number, node in enumerate(nodes):
        if node.class_name in PASSAGE_CLASSES:
            is_side = (cells[number, :count] & house.BETWEEN > 0) & (traits & house.ROOM > 0)
            if len(rooms := np.flatnonzero(is_side)) == 2:
                passages.append((number, *rooms))
    return House(
        cells=cells,
        journal=np.empty((FIRST_JOURNAL_LENGTH, 3), np.int32),
        counters=np.zeros(3, np.int64),
        ids=np.fromiter(graph.nodes, np.int64, count),
        traits=traits,
        capacities=facts[:, 2:].copy(),
        rooms=np.flatnonzero(traits & house.ROOM),
        passages=np.array(passages, np.int64).reshape(-1, 3),
        scratch=np.zeros((2, count), np.int64),
        rules=rule_table(dialect),
        agent=index[agent_id],
        dialect=DIALECTS.index(dialect),
    )


@lru_cache(maxsize=8192)
def _facts(
    class_name: str, is_room: bool, properties: frozenset[str], states: frozenset[str]
) -> tuple[int, int, int, int]:
    """Return a node's state bits, its traits and its two capacities."""
    node = Node(0, class_name, properties=properties)
    traits = sum(bit for bit, affordance in _TRAITS.items() if affordance.fits(node))
    traits |= house.ROOM * is_room | house.KNIFE * ("knife" in class_name)
    state_bits = sum(STATE_BITS[state] for state in states)
    return state_bits, traits, SIT_CAPACITY.get(class_name, 1), LIE_CAPACITY.get(class_name, 1)
