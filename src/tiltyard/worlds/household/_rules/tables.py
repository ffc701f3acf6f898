"""The verbs, and a graph, as the arrays that the kernels read."""

from functools import lru_cache
from itertools import accumulate, zip_longest
from operator import or_

import numpy as np
from numpy.typing import NDArray

from tiltyard.worlds.household import _terms as terms
from tiltyard.worlds.household import _verbs as verbs
from tiltyard.worlds.household._graph import Graph, Node
from tiltyard.worlds.household._rules import arrays
from tiltyard.worlds.household._rules.arrays import SceneArrays

VERB_NUMBERS = {name: number for number, name in enumerate(verbs.VERBS)}
RELATION_BITS = {name: 1 << number for number, name in enumerate(terms.RELATIONS)}
STATE_BITS = {name: 1 << number for number, name in enumerate(terms.STATES)}

# `RULES` is indexed by dialect, by verb, by these two, and by clause. A clause is its Test or
# Update, its subject and its value; a row of zeros ends the list.
CONDITIONS, EFFECTS = range(2)
MAX_CLAUSES = 12
FIRST_JOURNAL_LENGTH = 4096

_PRECONDITIONS = [condition for verb in verbs.VERBS.values() for condition in verb.conditions]
_AFFORDANCES = dict.fromkeys(each.affordance for each in _PRECONDITIONS if each.affordance)
_AFFORDANCE_BITS = {a: 1 << n for n, a in enumerate(_AFFORDANCES, arrays.FIRST_AFFORDANCE_BIT)}
_TRAITS = {
    arrays.BODY_PART: verbs.Affordance(("BODY_PART",)),
    arrays.SURFACES: verbs.Affordance(("SURFACES",)),
    arrays.CAN_OPEN: verbs.Affordance(("CAN_OPEN",)),
    arrays.EATABLE: verbs.Affordance(("EATABLE",)),
    arrays.PORTABLE: verbs.Affordance(("GRABBABLE",), ("water", "child")),
    arrays.WATER: verbs.Affordance((), ("water",)),
    arrays.COMPUTER: verbs.Affordance((), ("computer",)),
    arrays.HAS_TOP: verbs.Affordance((), terms.FLAT_TOPPED),
    arrays.STRUCTURE: verbs.Affordance((), terms.STRUCTURE_CLASSES),
} | {bit: affordance for affordance, bit in _AFFORDANCE_BITS.items()}


def _rule_table(dialect: str) -> NDArray[np.int64]:
    table = np.zeros((len(verbs.VERBS), 2, MAX_CLAUSES, 3), np.int64)
    for rows, verb in zip(table, verbs.VERBS.values(), strict=True):
        for number, condition in enumerate(verb.conditions_in(dialect)):
            rows[CONDITIONS, number] = condition.test, condition.subject, _value(condition)
        for number, effect in enumerate(verb.effects_in(dialect)):
            rows[EFFECTS, number] = effect.update, effect.subject, effect.state_bits
    return table


def _value(condition: verbs.Precondition) -> int:
    return _AFFORDANCE_BITS[condition.affordance] if condition.affordance else condition.state_bits


def _mask_clauses(dialect: int) -> list[tuple[int, ...]]:
    """List each distinct precondition once, with the slots that need it, and it or a later one."""
    users: dict[tuple[int, ...], int] = {}
    for slot, (verb, hand) in enumerate(SLOT_TABLE.tolist()):
        for test, subject, value in RULES[dialect, verb, CONDITIONS].tolist():
            # Where x does not matter, a clause about y is one about the row's node.
            is_plain = subject == verbs.Y and test not in verbs.TESTS_OF_TWO
            key = (test, verbs.X, value, 0) if is_plain else (test, subject, value, hand)
            users[key] = users.get(key, 0) | bool(test) << slot
    clauses = [(*key, slots) for key, slots in users.items() if slots]
    later = list(accumulate((clause[-1] for clause in reversed(clauses)), or_))
    return [(*clause, later.pop()) for clause in clauses]


RULES = np.array([_rule_table(dialect) for dialect in terms.DIALECTS])
# For each slot its verb, and the hand whose content is the first argument, or 0.
SLOT_TABLE = np.array([(VERB_NUMBERS[v], RELATION_BITS.get(hand, 0)) for v, hand in verbs.SLOTS])
# By dialect and clause: its Test, subject, value, hand and two sets of slots. Zeros pad it.
_PADDED = zip_longest(*map(_mask_clauses, range(len(terms.DIALECTS))), fillvalue=(0,) * 6)
MASK_CLAUSES = np.array(list(zip(*_PADDED, strict=True)))


def build_arrays(graph: Graph, index: dict[int, int], agent_id: int, dialect: str) -> SceneArrays:
    count, nodes = len(graph.nodes), graph.nodes.values()
    facts = np.array(
        [_facts(n.class_name, n.is_room, n.properties, n.states) for n in nodes], np.int64
    )
    bitsets = np.zeros((count, len(terms.RELATIONS), (count + 63) // 64), np.int64)
    scene = SceneArrays(
        cells=np.zeros((count, count + arrays.EXTRA_COLUMNS), np.uint16),
        targets=bitsets,
        sources=bitsets.copy(),
        counters=np.zeros(3, np.int64),
        journal=np.empty((FIRST_JOURNAL_LENGTH, 3), np.int32),
        scratch=np.zeros((arrays.SCRATCH_ROWS, count), np.int64),
        ids=np.fromiter(graph.nodes, np.int64, count),
        traits=facts[:, 1].copy(),
        capacities=facts[:, 2:].copy(),
        passages=np.empty((0, 3), np.int64),
        body_parts=np.flatnonzero(facts[:, 1] & arrays.BODY_PART),
        agent=index[agent_id],
        dialect=terms.DIALECTS.index(dialect),
    )
    scene.cells[:, arrays.STATE] = facts[:, 0]
    edges = [index[a] << 32 | index[b] << 16 | RELATION_BITS[how] for a, how, b in graph.edges]
    arrays.add_first_edges(scene, np.array(edges, np.int64))
    passages, all_rooms = [], np.flatnonzero(scene.traits & arrays.ROOM)
    for number, node in enumerate(nodes):
        if node.class_name in terms.PASSAGE_CLASSES:
            rooms = all_rooms[scene.cells[number, all_rooms] & arrays.BETWEEN > 0]
            if len(rooms) == 2:
                passages.append((number, *rooms))
    return scene._replace(passages=np.array(passages, np.int64).reshape(-1, 3))


@lru_cache(maxsize=8192)
def _facts(
    class_name: str, is_room: bool, properties: frozenset[str], states: frozenset[str]
) -> tuple[int, int, int, int]:
    """Return a node's state bits, its traits and its two capacities."""
    node = Node(0, class_name, properties=properties)
    traits = sum(bit for bit, affordance in _TRAITS.items() if affordance.fits(node))
    traits |= arrays.ROOM * is_room | arrays.KNIFE * ("knife" in class_name)
    state_bits = sum(STATE_BITS[state] for state in states)
    to_sit, to_lie = terms.SIT_CAPACITY.get(class_name, 1), terms.LIE_CAPACITY.get(class_name, 1)
    return state_bits, traits, to_sit, to_lie
