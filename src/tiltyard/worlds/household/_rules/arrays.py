"""A scene in arrays, with a journal that can undo any change."""

from typing import Any, NamedTuple

import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros
from numpy.typing import NDArray

from tiltyard.core._kernels import inner_kernel, kernel, small_kernel
from tiltyard.worlds.household._knowledge import Mask
from tiltyard.worlds.household._rules.bitsets import NOBODY, members
from tiltyard.worlds.household._terms import DIALECTS, RELATIONS, STATES

V1, V2, STRICT = (DIALECTS.index(name) for name in ("v1", "v2", "strict"))
ON, INSIDE, BETWEEN, CLOSE, FACING, HOLDS_RH, HOLDS_LH, _ = (1 << n for n in range(len(RELATIONS)))
HOLDS = HOLDS_RH | HOLDS_LH
# Some of a thing is in another, wherever its carton goes. Graphs and goals call this INSIDE too.
POURED, RELATION_COUNT = 1 << len(RELATIONS), len(RELATIONS) + 1
OPEN, CLOSED, IS_ON, IS_OFF, CLEAN, DIRTY, UNPLUGGED = (
    1 << STATES.index(name)
    for name in ("OPEN", "CLOSED", "ON", "OFF", "CLEAN", "DIRTY", "PLUGGED_OUT")
)
ALL_STATES = (1 << len(STATES)) - 1
SEATED = 1 << STATES.index("SITTING") | 1 << STATES.index("LYING")

# Bits of `traits`. The verbs' affordances follow them.
ROOM, BODY_PART, SURFACES, CAN_OPEN, EATABLE, PORTABLE, KNIFE, WATER = (1 << n for n in range(8))
COMPUTER, HAS_TOP, STRUCTURE = (1 << n for n in range(8, 11))
TAP, DISPENSER, WASHER, VESSEL, SUBSTANCE, DRINKABLE, INGESTIBLE = (1 << n for n in range(11, 18))
NEEDS_MAINS, PERIPHERAL, REMOTE, REMOTE_CONTROLLED, SOFT, BULKY = (1 << n for n in range(18, 24))
FIRST_AFFORDANCE_BIT = 24

# The columns of `capacities`. A node's `Mask`s start at the last.
TO_SIT, TO_LIE, MASKS = range(3)
CAPACITY_COLUMNS = MASKS + len(Mask)

# The columns of `cells` that follow the edges, counted from the end. The last three cache
# `first_target`, plus 1: the room that a node is INSIDE, and the things that it is ON and INSIDE.
STATE, FLAGS, SEEN, ORIGIN_NODE, ORIGIN_RELATION, IN_ROOM, ON_THING, IN_THING = range(-8, 0)
EXTRA_COLUMNS = 8
SCRATCH_ROWS = 6  # two each for searches, for `barrier_to` and for observations

JOURNAL_LENGTH, HASH, HAS_OVERFLOWED = range(3)  # of `counters`
STEP_MARK = -1  # in the journal, the row of the entry that opens a step


class SceneArrays(NamedTuple):
    """Nodes are numbered in the graph's order. Only the first five arrays are state."""

    cells: NDArray[np.uint16]  # (n, n + 8): relations from row to column as bits, then STATE...
    targets: NDArray[np.int64]  # (n, relations, words): the same edges, as bitsets by their start
    sources: NDArray[np.int64]  # and by their end
    counters: NDArray[np.int64]
    journal: NDArray[np.int32]  # (any, 3): row, column, old value. If empty, nothing is noted
    scratch: NDArray[np.int64]  # (6, n)
    ids: NDArray[np.int64]  # (n,)
    traits: NDArray[np.int64]  # (n,)
    capacities: NDArray[np.int32]  # (n, CAPACITY_COLUMNS)
    passages: NDArray[np.int64]  # (any, 3): a door or doorjamb, and its two rooms
    body_parts: NDArray[np.int64]
    fixtures: NDArray[np.int64]  # taps and computers, which steps need without naming them
    agent: int
    dialect: int


@small_kernel
def count_members(bitsets: NDArray[np.int64], chosen: int) -> int:
    count = 0
    for _ in members(bitsets, chosen):
        count += 1
    return count


@inner_kernel
def first_target(scene: SceneArrays, node: int, relation: int, is_room: bool) -> int:
    """Return the first room, or the first thing, among a node's targets.

    VirtualHome takes the first member of a Python set, so this is the order of such a hash table.
    """
    count = count_members(scene.targets[node], relation)
    slots = 8 if count <= 4 else 32 if count <= 18 else 128
    first, least = NOBODY, (slots, 0)
    for other in members(scene.targets[node], relation):
        rank = (scene.ids[other] & (slots - 1), scene.ids[other])
        if is_a(scene, other, ROOM) == is_room and rank < least:
            first, least = other, rank
    return first


@small_kernel
def _zobrist_key(row: int, column: int, value: int) -> int:
    mixed = ((row << 40) + (column << 20) + value) * 0x2545F4914F6CDD1D
    mixed = (mixed ^ (mixed >> 29)) * 0x369DEA0F31A53F85
    return mixed ^ (mixed >> 32)


@small_kernel
def _store(scene: SceneArrays, row: int, column: int, value: int) -> None:
    old: Any = np.int64(scene.cells[row, column])
    scene.counters[HASH] ^= _zobrist_key(row, column, old) ^ _zobrist_key(row, column, value)
    scene.cells[row, column] = value
    changed = old ^ value if column >= 0 else 0
    rest = changed
    while rest:
        relation = trailing_zeros(rest)
        scene.targets[row, relation, column >> 6] ^= 1 << (column & 63)
        scene.sources[column, relation, row >> 6] ^= 1 << (row & 63)
        rest &= rest - 1
    if changed & ON:
        scene.cells[row, ON_THING] = first_target(scene, row, ON, False) + 1
    if changed & INSIDE:
        scene.cells[row, IN_ROOM] = first_target(scene, row, INSIDE, True) + 1
        scene.cells[row, IN_THING] = first_target(scene, row, INSIDE, False) + 1


@kernel
def add_first_edges(scene: SceneArrays, edges: NDArray[np.int64]) -> None:
    """Add edges, each packed as row, column and relation bits in 16 bits apiece."""
    for edge in edges:
        row, column = edge >> 32, edge >> 16 & 0xFFFF
        _store(scene, row, column, scene.cells[row, column] | edge & 0xFFFF)
    scene.counters[HASH] = 0


@kernel
def mark_poured(scene: SceneArrays, row: int, column: int) -> None:
    """Turn one of the first INSIDE edges into POURED."""
    _store(scene, row, column, scene.cells[row, column] ^ (INSIDE | POURED))
    scene.counters[HASH] = 0


@small_kernel
def note(scene: SceneArrays, row: int, column: int, old: int) -> bool:
    """Add an entry to the journal, if there is one. Return False if it is full."""
    length = scene.counters[JOURNAL_LENGTH]
    if len(scene.journal) == 0:
        return True
    if length == len(scene.journal):
        scene.counters[HAS_OVERFLOWED] = 1
        return False
    scene.journal[length, 0], scene.journal[length, 1], scene.journal[length, 2] = row, column, old
    scene.counters[JOURNAL_LENGTH] = length + 1
    return True


@inner_kernel
def write(scene: SceneArrays, row: int, column: int, value: int) -> None:
    old: Any = np.int64(scene.cells[row, column])
    if value != old and note(scene, row, column, old):
        _store(scene, row, column, value)


@kernel
def undo(scene: SceneArrays, steps: int) -> None:
    while steps > 0:
        scene.counters[JOURNAL_LENGTH] -= 1
        entry = scene.journal[scene.counters[JOURNAL_LENGTH]]
        if entry[0] == STEP_MARK:
            steps -= 1
        else:
            _store(scene, entry[0], entry[1], entry[2])


@small_kernel
def has(scene: SceneArrays, row: int, column: int, bits: int) -> bool:
    # Unsigned, so that Numba does not test each index for being negative.
    return bool(scene.cells[np.uint64(row), np.uint64(column)] & bits)


@small_kernel
def is_in_state(scene: SceneArrays, node: int, bits: int) -> bool:
    return bool(scene.cells[node, STATE] & bits)


@small_kernel
def is_a(scene: SceneArrays, node: int, trait: int) -> bool:
    return bool(scene.traits[np.uint64(node)] & trait)


@small_kernel
def has_flag(scene: SceneArrays, node: int, flags: int) -> bool:
    return bool(scene.cells[node, FLAGS] & flags)


@small_kernel
def accepts(scene: SceneArrays, node: int, mask: int, other: int) -> bool:
    """Tell whether another node is of a size or kind in one of a node's masks."""
    return bool(scene.capacities[node, MASKS + mask] & scene.capacities[other, MASKS])


@small_kernel
def add(scene: SceneArrays, row: int, column: int, bits: int) -> None:
    write(scene, row, column, scene.cells[row, column] | bits)


@small_kernel
def remove(scene: SceneArrays, row: int, column: int, bits: int) -> None:
    write(scene, row, column, scene.cells[row, column] & ~bits)


@inner_kernel
def link(scene: SceneArrays, a: int, b: int) -> None:
    add(scene, a, b, CLOSE)
    add(scene, b, a, CLOSE)


@inner_kernel
def strip(scene: SceneArrays, node: int, outgoing: int, incoming: int) -> None:
    """Remove these relations' edges from the node, and those to it."""
    for other in members(scene.targets[node], outgoing):
        remove(scene, node, other, outgoing)
    for other in members(scene.sources[node], incoming):
        remove(scene, other, node, incoming)
