"""The verbs, and a graph, as the arrays that the kernels read."""

from functools import lru_cache
from itertools import accumulate, zip_longest
from operator import or_

import numpy as np
from numpy.typing import NDArray

from tiltyard.worlds.household import _clauses as clauses
from tiltyard.worlds.household import _terms as terms
from tiltyard.worlds.household import _verbs as verbs
from tiltyard.worlds.household._clauses import Affordance
from tiltyard.worlds.household._graph import Graph, Node
from tiltyard.worlds.household._knowledge import Mask, knowledge_of
from tiltyard.worlds.household._rules import arrays
from tiltyard.worlds.household._rules.arrays import SceneArrays

VERB_NUMBERS = {name: number for number, name in enumerate(verbs.VERBS)}
RELATION_BITS = {name: 1 << number for number, name in enumerate(terms.RELATIONS)}
STATE_BITS = {name: 1 << number for number, name in enumerate(terms.STATES)}

# `RULES` is indexed by dialect, by verb, by these two, and by clause. A clause is its Test or
# Update, its subject and its value; a row of zeros ends the list.
CONDITIONS, EFFECTS = range(2)
MAX_CLAUSES = 16
FIRST_JOURNAL_LENGTH = 4096

_PRECONDITIONS = [condition for verb in verbs.VERBS.values() for condition in verb.conditions]
_AFFORDANCES = dict.fromkeys(a for each in _PRECONDITIONS if (a := each.affordance or each.among))
_AFFORDANCE_BITS = {a: 1 << n for n, a in enumerate(_AFFORDANCES, arrays.FIRST_AFFORDANCE_BIT)}
_TRAITS = {
    arrays.BODY_PART: Affordance(("BODY_PART",)),
    arrays.SURFACES: Affordance(("SURFACES",)),
    arrays.CAN_OPEN: Affordance(("CAN_OPEN",)),
    arrays.EATABLE: Affordance(("EATABLE",)),
    arrays.PORTABLE: Affordance(("GRABBABLE",), ("water", "child")),
    arrays.WATER: Affordance((), ("water",)),
    arrays.COMPUTER: Affordance(("COMPUTER",), ("computer",)),
    arrays.HAS_TOP: Affordance(("TOP",)),
    arrays.INGESTIBLE: Affordance(("EATABLE", "DRINKABLE"), ("ground_coffee", "oil", "sauce")),
    arrays.STRUCTURE: Affordance((), terms.STRUCTURE_CLASSES),
} | {bit: affordance for affordance, bit in _AFFORDANCE_BITS.items()}
_TRAITS |= {
    getattr(arrays, name): Affordance((name,))
    for name in (
        *("TAP", "DISPENSER", "WASHER", "VESSEL", "SUBSTANCE", "DRINKABLE", "NEEDS_MAINS"),
        *("PERIPHERAL", "REMOTE", "REMOTE_CONTROLLED", "SOFT", "BULKY"),
    )
}


def _rule_table(dialect: str) -> NDArray[np.int64]:
    table = np.zeros((len(verbs.VERBS), 2, MAX_CLAUSES, 3), np.int64)
    for rows, verb in zip(table, verbs.VERBS.values(), strict=True):
        for number, condition in enumerate(verb.conditions_in(dialect)):
            rows[CONDITIONS, number] = condition.test, condition.subject, _value(condition)
        for number, effect in enumerate(verb.effects_in(dialect)):
            rows[EFFECTS, number] = effect.update, effect.subject, effect.state_bits | effect.value
    return table


def _value(condition: clauses.Precondition) -> int:
    affordance = condition.affordance or condition.among
    trait = _AFFORDANCE_BITS[affordance] if affordance else 0
    return trait | condition.state_bits | condition.value


def _mask_clauses(dialect: int) -> list[tuple[int, ...]]:
    """List each distinct precondition once, with the slots that need it, and it or a later one.

    Walk's come first, and then those of the most slots, so that a far node is soon done with.
    """
    users: dict[tuple[int, ...], int] = {}
    for slot, (verb, hand) in enumerate(SLOT_TABLE.tolist()):
        for test, subject, value in RULES[dialect, verb, CONDITIONS].tolist():
            # Where x does not matter, a clause about y is one about the row's node.
            is_plain = subject == clauses.Y and test not in clauses.TESTS_OF_TWO
            key = (test, clauses.X, value, 0) if is_plain else (test, subject, value, hand)
            users[key] = users.get(key, 0) | bool(test) << slot
    rows = [(*key, slots) for key, slots in users.items() if slots]
    walk = 1 << verbs.SLOTS.index(("WALK", ""))
    rows.sort(key=lambda row: (not row[-1] & walk, -row[-1].bit_count()))
    later = list(accumulate((row[-1] for row in reversed(rows)), or_))
    return [(*row, later.pop()) for row in rows]


RULES = np.array([_rule_table(dialect) for dialect in terms.DIALECTS])
# For each slot its verb, and the hand whose content is the first argument, or 0.
SLOT_TABLE = np.array([(VERB_NUMBERS[v], RELATION_BITS.get(hand, 0)) for v, hand in verbs.SLOTS])
# By dialect and clause: its Test, subject, value, hand and two sets of slots. Zeros pad it.
_PADDED = zip_longest(*map(_mask_clauses, range(len(terms.DIALECTS))), fillvalue=(0,) * 6)
MASK_CLAUSES = np.array(list(zip(*_PADDED, strict=True)))


def build_arrays(graph: Graph, index: dict[int, int], agent_id: int, dialect: str) -> SceneArrays:
    count, nodes = len(graph.nodes), graph.nodes.values()
    facts = np.array(
        [_facts(n.class_name, n.is_room, n.properties, n.states, dialect) for n in nodes], np.int64
    )
    bitsets = np.zeros((count, arrays.RELATION_COUNT, (count + 63) // 64), np.int64)
    scene = SceneArrays(
        cells=np.zeros((count, count + arrays.EXTRA_COLUMNS), np.uint16),
        targets=bitsets,
        sources=bitsets.copy(),
        counters=np.zeros(3, np.int64),
        journal=np.empty((FIRST_JOURNAL_LENGTH, 3), np.int32),
        scratch=np.zeros((arrays.SCRATCH_ROWS, count), np.int64),
        ids=np.fromiter(graph.nodes, np.int64, count),
        traits=facts[:, 2].copy(),
        capacities=facts[:, 3:].astype(np.int32),
        passages=np.empty((0, 3), np.int64),
        body_parts=np.flatnonzero(facts[:, 2] & arrays.BODY_PART),
        fixtures=np.flatnonzero(facts[:, 2] & (arrays.TAP | arrays.COMPUTER)),
        agent=index[agent_id],
        dialect=terms.DIALECTS.index(dialect),
    )
    scene.cells[:, [arrays.STATE, arrays.FLAGS]] = facts[:, :2]
    edges = [index[a] << 32 | index[b] << 16 | RELATION_BITS[how] for a, how, b in graph.edges]
    arrays.add_first_edges(scene, np.array(edges, np.int64))
    if dialect == "strict":
        _mark_poured(scene, list(nodes))
    passages, all_rooms = [], np.flatnonzero(scene.traits & arrays.ROOM)
    for number, node in enumerate(nodes):
        if node.class_name in terms.PASSAGE_CLASSES:
            rooms = all_rooms[scene.cells[number, all_rooms] & arrays.BETWEEN > 0]
            if len(rooms) == 2:
                passages.append((number, *rooms))
    return scene._replace(passages=np.array(passages, np.int64).reshape(-1, 3))


def _mark_poured(scene: SceneArrays, nodes: list[Node]) -> None:
    """Where a substance is in a recipient and also elsewhere, some of it was poured."""
    is_thing = scene.traits & arrays.ROOM == 0
    pourable = arrays.SUBSTANCE | arrays.PORTABLE
    for row in np.flatnonzero(scene.traits & pourable == pourable).tolist():
        edges = scene.cells[row, : len(nodes)]
        places = np.flatnonzero(edges & (arrays.ON | arrays.INSIDE) * is_thing).tolist()
        spare = len(places) - 1 + bool(scene.cells[scene.agent, row] & arrays.HOLDS)
        for place in places if spare > 0 else ():
            is_recipient = "RECIPIENT" in knowledge_of(nodes[place]).properties
            if spare and is_recipient and edges[place] & arrays.INSIDE:
                arrays.mark_poured(scene, row, place)
                spare -= 1


@lru_cache(maxsize=8192)
def _facts(
    class_name: str, is_room: bool, properties: frozenset[str], states: frozenset[str], dialect: str
) -> tuple[int, ...]:
    """Return a node's state bits, flags and traits, and its row of `capacities`."""
    node, flags, masks = Node(0, class_name, properties=properties), 0, (0,) * len(Mask)
    traits = sum(bit for bit, affordance in _TRAITS.items() if affordance.fits(node, dialect))
    traits |= arrays.ROOM * is_room | arrays.KNIFE * ("knife" in class_name)
    state_bits = sum(STATE_BITS[state] for state in states)
    if dialect == "strict":
        known = knowledge_of(node)
        class_name, masks = known.class_name, known.masks
        flags = clauses.FILLED * ("SPOUT" in known.properties)
        flags |= clauses.CAP_IGNORED * ("CARTON" in known.properties and "CLOSED" in states)
        flags |= clauses.DOZING * bool(state_bits & arrays.SEATED)
    to_sit, to_lie = terms.SIT_CAPACITY.get(class_name, 1), terms.LIE_CAPACITY.get(class_name, 1)
    if dialect == "strict" and class_name in ("floor", "mat"):
        to_sit = to_lie = terms.MAX_NODES
    return state_bits, flags, traits, to_sit, to_lie, *masks
