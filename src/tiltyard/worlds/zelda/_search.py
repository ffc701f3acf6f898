"""A* over macro-actions. A state is a cell with the items taken and the locks opened, as bits.

A macro is a shortest walk from one cell to an item or through a lock, with no lock on the way.
"""

from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from tiltyard.core._kernels import inner_kernel, kernel, small_kernel
from tiltyard.worlds.zelda._rules import NONE, Board, Numbers
from tiltyard.worlds.zelda._tiles import GOAL, KEY, RAFT

Table: TypeAlias = NDArray[Any]

FAR = 2**28
# `lock` is the one that a macro's last step passes, and `doorstep` the cell before that step or
# else the end. `passes` is the cell of an item that it can take in with no detour.
MACRO = np.dtype([(name, "i4") for name in ("end", "steps", "lock", "doorstep", "passes")])


class Scratch(NamedTuple):
    """A number for each cell."""

    distance: Numbers  # FAR everywhere between uses
    queue: Numbers
    passes: Numbers


@kernel
def flood_fill(
    board: Board, raft: int, source: int, opens_locks: bool, distance: Numbers, queue: Numbers
) -> int:
    """Give the FAR cells that can be walked to their distance. Queue them, and count them."""
    distance[source], queue[0] = 0, source
    done, count = 0, 1
    while done < count:
        cell = queue[done]
        done += 1
        for action in range(4):
            to = board.successors[raft, cell, action]
            if to == NONE or distance[to] != FAR:
                continue
            if opens_locks or board.locks[cell, action] == NONE:
                distance[to], queue[count] = distance[cell] + 1, to
                count += 1
    return count


@inner_kernel
def add_macros(
    board: Board,
    raft: int,
    source: int,
    macros: Table,
    macro_count: int,
    scratch: Scratch,
    is_searched: NDArray[np.bool_],
) -> int:
    """Append the macros from a cell, nearest first. Return their new count, or NONE if full."""
    distance, queue, passes = scratch
    count = flood_fill(board, raft, source, False, distance, queue)
    for index in range(count):
        cell = queue[index]
        is_searched[cell] = True
        passes[cell] = NONE
        for action in range(4):
            back = board.successors[raft, cell, action]
            is_open = back != NONE and board.locks[cell, action] == NONE
            if is_open and distance[back] < distance[cell]:
                passes[cell] = max(passes[cell], passes[back])
        if macro_count + 2 > len(macros):
            return NONE
        if index and KEY <= board.tiles[cell] <= GOAL:
            macro = macros[macro_count]
            macro.end, macro.doorstep, macro.lock = cell, cell, NONE
            macro.steps, macro.passes = distance[cell], passes[cell]
            macro_count += 1
            passes[cell] = cell
        for action in range(4):
            lock, to = board.locks[cell, action], board.successors[raft, cell, action]
            is_locked = lock != NONE and to != NONE
            if is_locked and not _is_redundant(board, raft, cell, action, distance):
                macro = macros[macro_count]
                macro.end, macro.doorstep, macro.lock = to, cell, lock
                macro.steps, macro.passes = distance[cell] + 1, passes[cell]
                macro_count += 1
    for index in range(count):
        distance[queue[index]] = FAR
    return macro_count


@inner_kernel
def _is_redundant(board: Board, raft: int, cell: int, action: int, distance: Numbers) -> bool:
    """Tell whether passing a nearer tile of the same door, then stepping aside, does as well."""
    for aside in range(4):
        nearer = board.successors[raft, cell, aside]
        if aside // 2 == action // 2 or nearer == NONE or distance[nearer] >= distance[cell]:
            continue
        beyond = board.successors[raft, nearer, action]
        is_same_door = beyond != NONE and board.locks[nearer, action] == board.locks[cell, action]
        landing = board.successors[raft, cell, action]
        if is_same_door and board.successors[raft, beyond, aside ^ 1] == landing:
            return True
    return False


@kernel
def walk(board: Board, raft: int, cells: Numbers, first: int, end: int, scratch: Scratch) -> int:
    """Go on from `cells[first]` to `end`, and return its index. The lowest action wins a tie."""
    distance, queue, _ = scratch
    count = flood_fill(board, raft, end, False, distance, queue)
    last = first + distance[cells[first]]
    for index in range(first, last):
        cell = cells[index]
        for action in range(4):
            to = board.successors[raft, cell, action]
            if to != NONE and board.locks[cell, action] == NONE and distance[to] < distance[cell]:
                cells[index + 1] = to
                break
    for index in range(count):
        distance[queue[index]] = FAR
    return int(last)


EXHAUSTED, OUT_OF_MEMORY = -1, -2
RAFT_BIT = 0

# `macro` led here from `parent`, which is NONE after the first step.
_FIELDS = "cell", "steps", "keys", "parent", "macro", "next_open", "next_in_chain", "is_dominated"
NODE = np.dtype([(name, "i4") for name in _FIELDS])


class SearchTables(NamedTuple):
    to_goal: Numbers  # (without and with the raft, cells): the heuristic, with all locks open
    item_bits: Numbers  # (cells,) or NONE
    states: Table
    taken: NDArray[np.int64]  # (states, words)
    opened: NDArray[np.int64]  # (states, words)
    open_list: Numbers  # a bucket queue: a ring of stacks of states, by f = g + h
    chains: Numbers  # a hash table of chains of states, by cell and items taken
    macros: Table
    macro_spans: Numbers  # (without and with the raft, cells, first and end); NONE until needed
    is_searched: NDArray[np.bool_]  # (cells,)


def make_tables(board: Board, to_goal: Numbers, size: int) -> SearchTables:
    """Make room for `size` states, and as many macros."""
    cells = len(board.tiles)
    keys = np.flatnonzero(board.tiles == KEY)
    item_bits = np.full(cells, NONE, np.int32)
    item_bits[board.tiles == RAFT] = RAFT_BIT
    item_bits[keys] = np.arange(1, len(keys) + 1)
    return SearchTables(
        to_goal,
        item_bits,
        states=np.empty(size, NODE),
        taken=np.empty((size, len(keys) // 64 + 1), np.int64),
        opened=np.empty((size, board.lock_count // 64 + 1), np.int64),
        open_list=np.full(2 * cells, NONE, np.int32),  # more than one macro can add to a total
        chains=np.full(1 << size.bit_length(), NONE, np.int32),
        macros=np.empty(size, MACRO),
        macro_spans=np.full((2, cells, 2), NONE, np.int32),
        is_searched=np.zeros(cells, bool),
    )


@kernel
def a_star(board: Board, tables: SearchTables, scratch: Scratch) -> int:
    """Return a shortest win's last state, or else EXHAUSTED or OUT_OF_MEMORY."""
    states, open_list = tables.states, tables.open_list
    if len(states) < 4:
        return OUT_OF_MEMORY
    count = macro_count = done = total = 0
    # The start may be a wall, and its item does not count, so the search begins one step on.
    for action in range(3, -1, -1):
        to = board.successors[board.raft, board.start, action]
        if to != NONE and (board.keys or board.locks[board.start, action] == NONE):
            count += _push(board, tables, count, NONE, to, action)
    while done < count:
        index = open_list[total % len(open_list)]
        if index == NONE:
            total += 1
            continue
        state = states[index]
        open_list[total % len(open_list)] = state.next_open
        done += 1
        if state.is_dominated:
            continue
        if board.tiles[state.cell] == GOAL:
            return int(index)
        raft = _has(tables.taken, index, RAFT_BIT)
        span = tables.macro_spans[raft, state.cell]
        if span[0] == NONE:
            span[0] = macro_count
            span[1] = macro_count = add_macros(
                board, raft, state.cell, tables.macros, macro_count, scratch, tables.is_searched
            )
            if macro_count == NONE:
                return OUT_OF_MEMORY
        for number in range(span[0], span[1]):
            if _is_applicable(tables, index, number):
                if count == len(states):
                    return OUT_OF_MEMORY
                count += _push(board, tables, count, index, tables.macros[number].end, number)
    return EXHAUSTED


@small_kernel
def _has(bits: NDArray[np.int64], index: int, bit: int) -> int:
    return int(bits[index, bit >> 6] >> (bit & 63) & 1)


@small_kernel
def _is_applicable(tables: SearchTables, index: int, number: int) -> bool:
    macro = tables.macros[number]
    if macro.passes != NONE:
        bit = tables.item_bits[macro.passes]
        if bit == NONE or not _has(tables.taken, index, bit):
            return False  # the macro to that item comes first
    if macro.lock != NONE:
        return bool(tables.states[index].keys > 0 or _has(tables.opened, index, macro.lock))
    bit = tables.item_bits[macro.end]
    return bool(bit == NONE or not _has(tables.taken, index, bit))


@inner_kernel
def _push(
    board: Board, tables: SearchTables, index: int, parent: int, cell: int, number: int
) -> int:
    """Make state `index` by walking a macro from `parent`. Return 1 if it is kept, else 0.

    With no parent, `number` is the first action instead.
    """
    state, taken, opened = tables.states[index], tables.taken, tables.opened
    state.cell, state.parent, state.macro, state.is_dominated = cell, parent, number, False
    for word in range(taken.shape[1]):
        taken[index, word] = 0 if parent == NONE else taken[parent, word]
    for word in range(opened.shape[1]):
        opened[index, word] = 0 if parent == NONE else opened[parent, word]
    if parent == NONE:
        state.steps, state.keys, lock = 1, board.keys, board.locks[board.start, number]
        taken[index, 0] = board.raft << RAFT_BIT
    else:
        macro, before = tables.macros[number], tables.states[parent]
        state.steps, state.keys, lock = before.steps + macro.steps, before.keys, macro.lock
    if lock != NONE and not _has(opened, index, lock):
        opened[index, lock >> 6] |= 1 << (lock & 63)
        state.keys -= 1
    bit = tables.item_bits[cell]
    if bit != NONE and not _has(taken, index, bit):
        taken[index, bit >> 6] |= 1 << (bit & 63)
        state.keys += bit != RAFT_BIT
    left = tables.to_goal[_has(taken, index, RAFT_BIT), cell]
    if left >= FAR or not _insert_unless_dominated(tables, index):
        return 0
    stack = (state.steps + left) % len(tables.open_list)
    state.next_open, tables.open_list[stack] = tables.open_list[stack], index
    return 1


@inner_kernel
def _insert_unless_dominated(tables: SearchTables, index: int) -> bool:
    """Record a state, unless one with the same cell and items came as soon, with fewer keys spent.

    That one can do all that this one can, since it still holds the keys for the other locks.
    """
    states, taken, opened = tables.states, tables.taken, tables.opened
    state = states[index]
    code = np.int64(state.cell)
    for word in range(taken.shape[1]):
        code = (code * 0x2545F4914F6CDD1D + taken[index, word]) * 0x2545F4914F6CDD1D
        code ^= code >> 32
    chain = code & (len(tables.chains) - 1)
    other = tables.chains[chain]
    while other != NONE:
        differs = states[other].cell ^ state.cell
        for word in range(taken.shape[1]):
            differs |= taken[other, word] ^ taken[index, word]
        if not differs:
            only_here = only_there = 0
            for word in range(opened.shape[1]):
                only_here |= opened[index, word] & ~opened[other, word]
                only_there |= opened[other, word] & ~opened[index, word]
            if not only_there and states[other].steps <= state.steps:
                return False
            if not only_here and state.steps <= states[other].steps:
                states[other].is_dominated = True
        other = states[other].next_in_chain
    state.next_in_chain, tables.chains[chain] = tables.chains[chain], index
    return True
