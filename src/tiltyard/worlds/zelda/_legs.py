"""Legs: shortest walks from one cell to an item or through a lock, with no lock on the way."""

from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from tiltyard.core._kernels import inner_kernel, kernel
from tiltyard.worlds.zelda._rules import NONE, Board, Numbers
from tiltyard.worlds.zelda._tiles import GOAL, KEY

Table: TypeAlias = NDArray[Any]

FAR = 2**28
LEG = np.dtype(
    [
        ("end", "i4"),
        ("steps", "i4"),
        ("lock", "i4"),  # that its last step passes, or NONE
        ("doorstep", "i4"),  # the cell before that step, or else the end
        ("passes", "i4"),  # the cell of an item that it can take in with no detour, or NONE
    ]
)


class Scratch(NamedTuple):
    """A number for each cell."""

    distance: Numbers  # FAR everywhere between uses
    queue: Numbers
    passes: Numbers


def make_scratch(board: Board) -> Scratch:
    return Scratch(*np.full((3, len(board.tiles)), FAR, np.int32))


@kernel
def flood(
    board: Board, raft: int, source: int, opens_locks: bool, distance: Numbers, queue: Numbers
) -> int:
    """Give the FAR cells that can be walked to their distance. Queue them, and count them."""
    distance[source], queue[0] = 0, source
    done, count = 0, 1
    while done < count:
        cell = queue[done]
        done += 1
        for action in range(4):
            to = board.leads[raft, cell, action]
            if to == NONE or distance[to] != FAR:
                continue
            if opens_locks or board.locks[cell, action] == NONE:
                distance[to], queue[count] = distance[cell] + 1, to
                count += 1
    return count


@inner_kernel
def add_legs(
    board: Board,
    raft: int,
    source: int,
    legs: Table,
    leg_count: int,
    scratch: Scratch,
    is_searched: NDArray[np.bool_],
) -> int:
    """Append the legs from a cell, nearest first. Return the new count, or NONE if out of room."""
    distance, queue, passes = scratch
    count = flood(board, raft, source, False, distance, queue)
    for index in range(count):
        cell = queue[index]
        is_searched[cell] = True
        passes[cell] = NONE
        for action in range(4):
            back = board.leads[raft, cell, action]
            is_open = back != NONE and board.locks[cell, action] == NONE
            if is_open and distance[back] < distance[cell]:
                passes[cell] = max(passes[cell], passes[back])
        if leg_count + 2 > len(legs):
            return NONE
        if index and KEY <= board.tiles[cell] <= GOAL:
            leg = legs[leg_count]
            leg.end, leg.doorstep, leg.lock = cell, cell, NONE
            leg.steps, leg.passes = distance[cell], passes[cell]
            leg_count += 1
            passes[cell] = cell
        for action in range(4):
            lock, to = board.locks[cell, action], board.leads[raft, cell, action]
            if lock != NONE and to != NONE and not _is_late(board, raft, cell, action, distance):
                leg = legs[leg_count]
                leg.end, leg.doorstep, leg.lock = to, cell, lock
                leg.steps, leg.passes = distance[cell] + 1, passes[cell]
                leg_count += 1
    for index in range(count):
        distance[queue[index]] = FAR
    return leg_count


@inner_kernel
def _is_late(board: Board, raft: int, cell: int, action: int, distance: Numbers) -> bool:
    """Tell whether passing a nearer tile of the same door, then stepping aside, does as well."""
    for aside in range(4):
        nearer = board.leads[raft, cell, aside]
        if aside // 2 == action // 2 or nearer == NONE or distance[nearer] >= distance[cell]:
            continue
        beyond = board.leads[raft, nearer, action]
        is_same_door = beyond != NONE and board.locks[nearer, action] == board.locks[cell, action]
        if is_same_door and board.leads[raft, beyond, aside ^ 1] == board.leads[raft, cell, action]:
            return True
    return False


@kernel
def walk(board: Board, raft: int, cells: Numbers, first: int, end: int, scratch: Scratch) -> int:
    """Go on from `cells[first]` to `end`, and return its index. The lowest action wins a tie."""
    distance, queue, _ = scratch
    count = flood(board, raft, end, False, distance, queue)
    last = first + distance[cells[first]]
    for index in range(first, last):
        cell = cells[index]
        for action in range(4):
            to = board.leads[raft, cell, action]
            if to != NONE and board.locks[cell, action] == NONE and distance[to] < distance[cell]:
                cells[index + 1] = to
                break
    for index in range(count):
        distance[queue[index]] = FAR
    return int(last)
