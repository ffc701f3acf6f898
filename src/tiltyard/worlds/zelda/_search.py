"""A* over legs. A state is a cell with the items taken and the locks opened, as bits."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tiltyard.core._kernels import inner_kernel, kernel, small_kernel
from tiltyard.worlds.zelda._legs import FAR, LEG, Scratch, Table, add_legs
from tiltyard.worlds.zelda._rules import NONE, Board, Numbers
from tiltyard.worlds.zelda._tiles import GOAL, KEY, RAFT

EXHAUSTED, OUT_OF_ROOM = -1, -2
RAFT_BIT = 0

STATE = np.dtype(
    [
        ("cell", "i4"),
        ("steps", "i4"),
        ("keys", "i4"),
        ("parent", "i4"),  # NONE after the first step
        ("leg", "i4"),  # that led here
        ("next_waiting", "i4"),
        ("next_alike", "i4"),
        ("is_outdone", "i4"),
    ]
)


class Search(NamedTuple):
    to_goal: Numbers  # (without and with the raft, cells): steps, were every lock open
    item_bits: Numbers  # (cells,) or NONE
    states: Table
    taken: NDArray[np.int64]  # (states, words)
    opened: NDArray[np.int64]  # (states, words)
    waiting: Numbers  # a ring of stacks of states, by their least possible total of steps
    alike: Numbers  # a hash table of chains of states, by cell and items taken
    legs: Table
    leg_spans: Numbers  # (without and with the raft, cells, first and end); NONE until needed
    is_searched: NDArray[np.bool_]  # (cells,)


def make_search(board: Board, to_goal: Numbers, size: int) -> Search:
    """Make room for `size` states, and as many legs."""
    cells = len(board.tiles)
    keys = np.flatnonzero(board.tiles == KEY)
    item_bits = np.full(cells, NONE, np.int32)
    item_bits[board.tiles == RAFT] = RAFT_BIT
    item_bits[keys] = np.arange(1, len(keys) + 1)
    return Search(
        to_goal,
        item_bits,
        states=np.empty(size, STATE),
        taken=np.empty((size, len(keys) // 64 + 1), np.int64),
        opened=np.empty((size, board.lock_count // 64 + 1), np.int64),
        waiting=np.full(2 * cells, NONE, np.int32),  # more than one leg can add to a total
        alike=np.full(1 << size.bit_length(), NONE, np.int32),
        legs=np.empty(size, LEG),
        leg_spans=np.full((2, cells, 2), NONE, np.int32),
        is_searched=np.zeros(cells, bool),
    )


@kernel
def run(board: Board, search: Search, scratch: Scratch) -> tuple[int, int]:
    """Return the state that ends a shortest win, EXHAUSTED or OUT_OF_ROOM, and the states made."""
    states, waiting = search.states, search.waiting
    if len(states) < 4:
        return OUT_OF_ROOM, 0
    count = leg_count = done = total = 0
    # The start may be a wall, and its item does not count, so the search begins one step on.
    for action in range(3, -1, -1):
        if board.leads[0, board.start, action] != NONE:
            count += _offer(board, search, count, NONE, board.leads[0, board.start, action], 0)
    while done < count:
        index = waiting[total % len(waiting)]
        if index == NONE:
            total += 1
            continue
        state = states[index]
        waiting[total % len(waiting)] = state.next_waiting
        done += 1
        if state.is_outdone:
            continue
        if board.tiles[state.cell] == GOAL:
            return index, count
        raft = _has(search.taken, index, RAFT_BIT)
        span = search.leg_spans[raft, state.cell]
        if span[0] == NONE:
            span[0] = leg_count
            span[1] = leg_count = add_legs(
                board, raft, state.cell, search.legs, leg_count, scratch, search.is_searched
            )
            if leg_count == NONE:
                return OUT_OF_ROOM, count
        for number in range(span[0], span[1]):
            if _is_worth_walking(search, index, number):
                if count == len(states):
                    return OUT_OF_ROOM, count
                count += _offer(board, search, count, index, search.legs[number].end, number)
    return EXHAUSTED, count


@small_kernel
def _has(bits: NDArray[np.int64], index: int, bit: int) -> int:
    return int(bits[index, bit >> 6] >> (bit & 63) & 1)


@small_kernel
def _is_worth_walking(search: Search, index: int, number: int) -> bool:
    leg = search.legs[number]
    if leg.passes != NONE:
        bit = search.item_bits[leg.passes]
        if bit == NONE or not _has(search.taken, index, bit):
            return False  # the leg to that item comes first
    if leg.lock != NONE:
        return bool(search.states[index].keys > 0 or _has(search.opened, index, leg.lock))
    bit = search.item_bits[leg.end]
    return bool(bit == NONE or not _has(search.taken, index, bit))


@inner_kernel
def _offer(board: Board, search: Search, index: int, parent: int, cell: int, number: int) -> int:
    """Make state `index` by walking a leg from `parent`. Return 1 if it is kept, else 0."""
    state, taken, opened = search.states[index], search.taken, search.opened
    state.cell, state.parent, state.leg, state.is_outdone = cell, parent, number, False
    for word in range(taken.shape[1]):
        taken[index, word] = 0 if parent == NONE else taken[parent, word]
    for word in range(opened.shape[1]):
        opened[index, word] = 0 if parent == NONE else opened[parent, word]
    state.steps, state.keys = 1, 0
    if parent != NONE:
        leg, before = search.legs[number], search.states[parent]
        state.steps, state.keys = before.steps + leg.steps, before.keys
        if leg.lock != NONE and not _has(opened, index, leg.lock):
            opened[index, leg.lock >> 6] |= 1 << (leg.lock & 63)
            state.keys -= 1
    bit = search.item_bits[cell]
    if bit != NONE and not _has(taken, index, bit):
        taken[index, bit >> 6] |= 1 << (bit & 63)
        state.keys += bit != RAFT_BIT
    left = search.to_goal[_has(taken, index, RAFT_BIT), cell]
    if left >= FAR or not _stands_out(search, index):
        return 0
    stack = (state.steps + left) % len(search.waiting)
    state.next_waiting, search.waiting[stack] = search.waiting[stack], index
    return 1


@inner_kernel
def _stands_out(search: Search, index: int) -> bool:
    """File a state, unless one with the same cell and items came as soon, with fewer keys spent.

    That one can do all that this one can, since it still holds the keys for the other locks.
    """
    states, taken, opened = search.states, search.taken, search.opened
    state = states[index]
    code = np.int64(state.cell)
    for word in range(taken.shape[1]):
        code = (code * 0x2545F4914F6CDD1D + taken[index, word]) * 0x2545F4914F6CDD1D
        code ^= code >> 32
    chain = code & (len(search.alike) - 1)
    other = search.alike[chain]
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
                states[other].is_outdone = True
        other = states[other].next_alike
    state.next_alike, search.alike[chain] = search.alike[chain], index
    return True
