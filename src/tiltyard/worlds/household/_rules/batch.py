"""Many episodes at once: a step for each, then its goal, its action mask and its observation."""

from typing import Any, NamedTuple

import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros
from numpy.typing import NDArray

from tiltyard.core._kernels import inner_kernel, kernel, small_kernel
from tiltyard.worlds.household._rules import (
    arrays,
    conditions,
    places,
    stepping,
    tables,
    visibility,
)
from tiltyard.worlds.household._rules.arrays import SceneArrays, has
from tiltyard.worlds.household._rules.bitsets import NOBODY, first_member, is_member, members
from tiltyard.worlds.household._verbs import SLOTS, VERBS

Array = NDArray[Any]

COMPACT_ROWS = 10  # the character, and a page of other nodes
PAGE_LENGTH, NEXT_PAGE = COMPACT_ROWS - 1, COMPACT_ROWS * len(SLOTS)
MAX_SHOWN = 3  # of the nodes that would all do for one role in a condition

# Actions besides the numbered ones: none, the step in the episode's record, and unreadable text.
WAIT, GIVEN, UNREADABLE = -1, -2, -3
NO_STEP, TURNED_PAGE, FORBIDDEN = -3, -4, -5  # outcomes besides those of `take_step`
HIDDEN = -2  # the rank of a node that the compact view must leave out

# The columns of `Episodes.goal`. A secret is a condition that hidden things met from the start.
GOAL_COLUMNS = 5
PREDICATE, KIND, BITS, IS_MET, IS_SECRET = range(GOAL_COLUMNS)
IS_STATE, IS_RELATION, IS_ACTION = range(3)
FOLLOWS = 1 << 62  # among an action's BITS: it counts only once the condition before it is met
SUBJECTS, TARGETS, TOOLS = 1, 2, 4  # choose among the bitsets of `Episodes.roles`

_SIZES = "nodes passages body_parts fixtures conditions agent dialect max_steps"
_PROGRESS = "steps met page action verb x y outcome subject"  # the subject fails the precondition
_FORBIDDEN = "forbidden_verbs forbidden_slots"  # as bits
_FLAGS = "passed truncated is_stale hide_enclosed hide_other_rooms"
RECORD = np.dtype(
    [(name, np.int64) for name in f"{_SIZES} {_PROGRESS} {_FORBIDDEN}".split()]
    + [("reward", np.float64)]
    + [(name, bool) for name in _FLAGS.split()],
    align=True,
)

_SLOT_COUNT, _RELATION_COUNT = len(SLOTS), arrays.RELATION_COUNT
_FIND_SLOT, _WALK_SLOT = (SLOTS.index((verb, "")) for verb in ("FIND", "WALK"))
_OWN_SLOTS = sum(1 << n for n, (verb, _) in enumerate(SLOTS) if not VERBS[verb].arity)
_RIGHT_SLOTS, _LEFT_SLOTS = (
    sum(1 << n for n, (_, own) in enumerate(SLOTS) if own == hand)
    for hand in ("HOLDS_RH", "HOLDS_LH")
)


class Episodes(NamedTuple):
    """Each episode's arrays, flattened into a row. Those not described are `SceneArrays`'."""

    cells: Array
    targets: Array
    sources: Array
    counters: Array
    scratch: Array
    ids: Array
    traits: Array
    capacities: Array
    passages: Array
    body_parts: Array
    fixtures: Array
    labels: Array  # (n, 2): the class's number, and the properties as bits
    goal: Array  # (conditions, 5). BITS are those of a state, a relation or verbs
    roles: Array  # (conditions, 3, words)


class Views(NamedTuple):
    """Each episode's observation, which is brought up to date only after a change."""

    node: Array  # (episodes, rows): the node in each row
    bits: Array  # (episodes, rows, 4): the row's mask, states, relations and properties
    action_mask: Array
    agent: Array
    id: Array
    class_: Array
    properties: Array
    states: Array
    relations: Array
    room: Array
    on: Array
    inside: Array
    goal: Array
    is_compact: bool


@kernel
def advance(
    records: Array,
    episodes: Episodes,
    views: Views,
    actions: Array,
    no_journal: Array,
    start: int,
    stop: int,
) -> None:
    """Take an action in each running episode of a range, and update what it shows."""
    for slot in range(start, stop):
        record = records[slot]
        is_acting = actions[slot] != WAIT and not (record["passed"] or record["truncated"])
        if not (is_acting or record["is_stale"]):
            continue
        # The range shares its first slot's work space, which so stays in the processor's cache.
        scene = _scene(episodes, slot, record, no_journal, episodes.scratch[start])
        places.forget_barriers(scene)
        count, words = record["conditions"], scene.targets.shape[2]
        goal = episodes.goal[slot, : count * GOAL_COLUMNS].reshape((count, GOAL_COLUMNS))
        roles = episodes.roles[slot, : count * 3 * words].reshape((count, 3, words))
        met_before = record["met"]
        if is_acting:
            _act(scene, record, views, slot, actions[slot], goal, roles)
        if record["is_stale"]:
            record["met"], record["is_stale"] = _check_goal(scene, goal, roles), False
            _observe(scene, episodes.labels[slot], views, slot, record, goal, roles)
        if is_acting:
            record["reward"] = (record["met"] - met_before) / max(count, 1)
            record["passed"] = record["met"] == count
            record["truncated"] = not record["passed"] and record["steps"] >= record["max_steps"]


@small_kernel
def _scene(
    episodes: Episodes, slot: int, record: Any, journal: Array, scratch: Array
) -> SceneArrays:
    n = record["nodes"]
    width, words = n + arrays.EXTRA_COLUMNS, (n + 63) // 64
    bitsets, length = (n, _RELATION_COUNT, words), n * _RELATION_COUNT * words
    return SceneArrays(
        episodes.cells[slot, : n * width].reshape((n, width)),
        episodes.targets[slot, :length].reshape(bitsets),
        episodes.sources[slot, :length].reshape(bitsets),
        episodes.counters[slot],
        journal,
        scratch[: arrays.SCRATCH_ROWS * n].reshape((arrays.SCRATCH_ROWS, n)),
        episodes.ids[slot, :n],
        episodes.traits[slot, :n],
        episodes.capacities[slot, : arrays.CAPACITY_COLUMNS * n].reshape(
            (n, arrays.CAPACITY_COLUMNS)
        ),
        episodes.passages[slot, : 3 * record["passages"]].reshape((record["passages"], 3)),
        episodes.body_parts[slot, : record["body_parts"]],
        episodes.fixtures[slot, : record["fixtures"]],
        record["agent"],
        record["dialect"],
    )


@kernel
def decode(scene: SceneArrays, shown: Array, action: int) -> tuple[int, int, int]:
    """Return a number's verb, x and y. An x of NOBODY means an empty row or an empty hand."""
    row, slot = divmod(action, _SLOT_COUNT)
    node = shown[row] if 0 <= row < len(shown) else NOBODY
    verb, hand = tables.SLOT_TABLE[slot, 0], tables.SLOT_TABLE[slot, 1]
    if node == NOBODY or (_OWN_SLOTS >> slot & 1 and node != scene.agent):
        return verb, NOBODY, NOBODY
    return verb, places.held_in(scene, hand) if hand else node, node


@small_kernel
def _act(
    scene: SceneArrays, record: Any, views: Views, slot: int, action: int, goal: Array, roles: Array
) -> None:
    shown, is_compact = views.node[slot], views.is_compact
    record["action"], record["outcome"] = action, NO_STEP
    if is_compact and action == NEXT_PAGE:
        is_last = 1 + (record["page"] + 1) * PAGE_LENGTH >= len(scene.ids)
        record["page"] = 0 if is_last else record["page"] + 1
        record["steps"] += is_last  # only the way back counts, so that every plan fits and ends
        record["outcome"], record["is_stale"] = TURNED_PAGE, True
        return
    record["steps"] += 1
    if action >= 0:
        record["verb"], record["x"], record["y"] = decode(scene, shown, action)
    verb, x, y = record["verb"], record["x"], record["y"]
    if action == UNREADABLE or x == NOBODY:
        return
    if record["forbidden_verbs"] >> verb & 1:
        record["outcome"] = FORBIDDEN
        return
    before = scene.counters[arrays.HASH]
    outcome = record["outcome"] = stepping.take_step(scene, verb, x, y)
    if outcome != stepping.DONE:
        rule, number = divmod(outcome, tables.MAX_CLAUSES)
        clause = tables.RULES[scene.dialect, rule, tables.CONDITIONS, number]
        record["subject"] = stepping.subject_of(scene, clause[1], x, y)
        return
    record["is_stale"] = record["page"] != 0 or scene.counters[arrays.HASH] != before
    record["page"] = 0
    for number in range(len(goal) - 1, -1, -1):  # backwards, so that no step follows itself
        condition = goal[number]
        is_due = not condition[BITS] & FOLLOWS or goal[number - 1, IS_MET] != 0
        if condition[KIND] == IS_ACTION and condition[BITS] >> verb & 1 and is_due:
            is_any = first_member(roles[number], SUBJECTS) == NOBODY
            if is_any or is_member(roles[number], SUBJECTS, x):
                condition[IS_MET], record["is_stale"] = True, True


@small_kernel
def _check_goal(scene: SceneArrays, goal: Array, roles: Array) -> int:
    """Update the states and relations, and count all that is met. Actions stay done."""
    count = 0
    for number, condition in enumerate(goal):
        if condition[KIND] != IS_ACTION:
            is_met = False
            for node in members(roles[number], SUBJECTS):
                if condition[KIND] == IS_STATE:
                    is_met |= arrays.is_in_state(scene, node, condition[BITS])
                for other in members(roles[number], TARGETS):
                    is_met |= has(scene, node, other, condition[BITS])
            condition[IS_MET] = is_met
        count += condition[IS_MET]
    return count


@small_kernel
def _legal_slots(scene: SceneArrays, node: int, right: int, left: int) -> int:
    """Return as bits the slots that would succeed on a node, given what is in the hands.

    Each distinct clause of the rules is tested at most once, and only while a slot still needs it.
    """
    legal = (1 << _SLOT_COUNT) - 1 & ~(_OWN_SLOTS * (node != scene.agent))
    legal &= ~(_RIGHT_SLOTS * (right == NOBODY) | _LEFT_SLOTS * (left == NOBODY))
    for test, subject, value, hand, slots, later_slots in tables.MASK_CLAUSES[scene.dialect]:
        if not legal & later_slots:
            break
        if legal & slots:
            x = node if hand == 0 else right if hand == arrays.HOLDS_RH else left
            tested = stepping.subject_of(scene, subject, x, node)
            if not conditions.holds(scene, test, tested, value, x):
                legal &= ~slots
    is_unsure = (legal >> _FIND_SLOT ^ legal >> _WALK_SLOT) & 1
    if is_unsure and stepping.rule_for(scene, stepping.FIND, node) == stepping.WALK:
        legal ^= 1 << _FIND_SLOT
    return legal


@inner_kernel
def _observe(
    scene: SceneArrays,
    labels: Array,
    views: Views,
    slot: int,
    record: Any,
    goal: Array,
    roles: Array,
) -> None:
    n, agent, shown = len(scene.ids), scene.agent, views.node[slot]
    order, ranks = scene.scratch[4], scene.scratch[5]  # the nodes as shown, and the inverse
    skipped, rows, bits = record["page"] * PAGE_LENGTH, len(shown), views.bits[slot]
    is_hiding = record["hide_enclosed"] or record["hide_other_rooms"]
    if is_hiding or not views.is_compact:
        visibility.hide(scene, record["hide_enclosed"], record["hide_other_rooms"], order, ranks)
    for number, condition in enumerate(goal):
        if condition[IS_SECRET]:
            is_seen = _is_seen_to_hold(scene, condition, roles[number], ranks)
            condition[IS_SECRET] = condition[IS_MET] != 0 and not is_seen
    if views.is_compact:
        for node in range(n):
            ranks[node] = HIDDEN if is_hiding and ranks[node] == NOBODY else NOBODY
        _rank(scene, goal, roles, order[: skipped + rows], ranks)
    right = places.held_in(scene, arrays.HOLDS_RH)
    left = places.held_in(scene, arrays.HOLDS_LH)
    for row in range(rows):
        place = row + skipped * (row > 0)
        node = order[place] if place < n else NOBODY
        if node == NOBODY and shown[row] == NOBODY:
            continue
        states = relations = properties = 0
        node_id = class_number = room = on = inside = NOBODY
        if node != NOBODY:
            states, relations = scene.cells[node, arrays.STATE], scene.cells[agent, node]
            node_id, class_number = scene.ids[node], labels[2 * node]
            properties = labels[2 * node + 1]
            on = places.cached_target(scene, node, arrays.ON_THING)
            inside = places.cached_target(scene, node, arrays.IN_THING)
        if node != NOBODY and not views.is_compact:  # which goes by the graph's order
            on, room = (
                visibility.listed_target(scene, node, arrays.ON, False),
                visibility.listed_room(scene, node),
            )
            inside = visibility.listed_target(scene, node, arrays.INSIDE, False)
        shown[row], views.id[slot, row], views.room[slot, row] = node, node_id, room
        views.class_[slot, row] = max(class_number, 0) if views.is_compact else class_number
        views.on[slot, row] = _row_of(on, ranks, skipped, rows)
        views.inside[slot, row] = _row_of(inside, ranks, skipped, rows)
        bits[row, 1] = _update_flags(views.states[slot, row], bits[row, 1], states)
        bits[row, 2] = _update_flags(views.relations[slot, row], bits[row, 2], relations)
        bits[row, 3] = _update_flags(views.properties[slot, row], bits[row, 3], properties)
    for row, node in enumerate(shown):
        legal = 0 if node == NOBODY else _legal_slots(scene, node, right, left)
        legal &= ~record["forbidden_slots"]
        mask = views.action_mask[slot, row * _SLOT_COUNT :]
        bits[row, 0] = _update_flags(mask, bits[row, 0], legal)
    views.agent[slot, 0] = ranks[agent]

    table, row = views.goal[slot], 0
    for turn in range(1 + views.is_compact):  # the compact view has the unmet conditions first
        for number, condition in enumerate(goal):
            is_met = condition[IS_MET] - condition[IS_SECRET]
            if row < len(table) and (is_met == turn or not views.is_compact):
                table[row, 0], table[row, 3] = condition[PREDICATE], is_met
                for role in SUBJECTS, TARGETS:
                    if views.is_compact:
                        node = _first_not_hidden(roles[number], role, ranks)
                        node = _row_of(node, ranks, skipped, rows)
                    else:
                        node = visibility.first_shown(roles[number], role, ranks)
                    table[row, role] = node
                row += 1


@small_kernel
def _first_not_hidden(bitsets: Array, chosen: int, ranks: Array) -> int:
    for node in members(bitsets, chosen):
        if ranks[node] != HIDDEN:
            return node
    return NOBODY


@inner_kernel
def _is_seen_to_hold(scene: SceneArrays, condition: Array, roles: Array, ranks: Array) -> bool:
    is_seen = False
    for node in members(roles, SUBJECTS):
        if ranks[node] != NOBODY:
            if condition[KIND] == IS_STATE:
                is_seen |= arrays.is_in_state(scene, node, condition[BITS])
            for other in members(roles, TARGETS):
                is_seen |= ranks[other] != NOBODY and has(scene, node, other, condition[BITS])
    return is_seen


@small_kernel
def _update_flags(flags: Array, old: int, new: int) -> int:
    """Turn the flags of the bits `old` into those of `new`, writing only what differs."""
    changed = old ^ new
    while changed:
        flags[trailing_zeros(changed)] ^= 1
        changed &= changed - 1
    return new


@small_kernel
def _row_of(node: int, ranks: Array, skipped: int, rows: int) -> int:
    place = NOBODY if node == NOBODY else max(int(ranks[node]), NOBODY)
    return place if place <= 0 else place - skipped if 0 < place - skipped < rows else NOBODY


@inner_kernel
def _rank(scene: SceneArrays, goal: Array, roles: Array, order: Array, ranks: Array) -> None:
    """Fill `order` with the nodes that matter most, as docs/household.md lists them.

    Each rank starts as NOBODY or HIDDEN.
    """
    agent = scene.agent
    count = _append(order, ranks, 0, agent)
    for is_met in False, True:
        for number, condition in enumerate(goal):
            if condition[IS_MET] - condition[IS_SECRET] != is_met or count == len(order):
                continue
            for role in SUBJECTS, TARGETS, TOOLS:
                shown = 0
                for node in members(roles[number], role):
                    if shown == MAX_SHOWN:
                        break
                    if ranks[node] == HIDDEN:  # even the way to it would give it away
                        continue
                    shown += 1
                    count = _append(order, ranks, count, node)
                    if not is_met:
                        count = _append(order, ranks, count, places.barrier_to(scene, node))
                        count = _append(order, ranks, count, places.enclosure_of(scene, node))
        count = _extend(order, ranks, count, scene.targets[agent], arrays.HOLDS)
    count = _extend(order, ranks, count, scene.targets[agent], arrays.CLOSE)
    room = places.room_of(scene, agent)
    if room != NOBODY:
        count = _extend(order, ranks, count, scene.sources[room], arrays.INSIDE)
    for node in range(len(ranks) if count < len(order) else 0):
        count = _append(order, ranks, count, node)
    for place in range(count, len(order)):
        order[place] = NOBODY


@small_kernel
def _extend(order: Array, ranks: Array, count: int, bitsets: Array, chosen: int) -> int:
    for node in members(bitsets, chosen):
        if count == len(order):
            break
        count = _append(order, ranks, count, node)
    return count


@small_kernel
def _append(order: Array, ranks: Array, count: int, node: int) -> int:
    if node < 0 or count == len(order) or ranks[node] != NOBODY:
        return count
    order[count], ranks[node] = node, count
    return count + 1
