"""An explicit solution for structures of simple columns, written without a simulation.

It is what makes the families solvable by construction. The builder always faces north and looks
75 degrees down. It edits a column from the cell south of it, a quarter of a cell from its face.
A routine touches only those two cells, and ends in the pose in which it began, so routines can be
joined in any order by walks through empty cells.
"""

from collections import Counter
from itertools import product
from math import isqrt
from typing import TypeAlias

from tiltyard.worlds.voxel._grid import RADIUS, STOCK, WIDTH, Blocks
from tiltyard.worlds.voxel._rules import commands as do

Columns: TypeAlias = int  # a bitboard, in rows from the north
Stack: TypeAlias = dict[int, int]  # a column's colours by level

MAX_STANDING, MAX_GAP = 5, 3  # blocks in a column that is taken down; cells under a floating block

_OPENING = (do.FORWARD, *[do.LOOK_DOWN] * 15)
_STEPS_PER_CELL = 4
_ROW = WIDTH + 3  # the zone, a lane on each side, and a bit that parts the rows


def _bit(x: int, z: int) -> Columns:
    return 1 << (z + RADIUS + 1) * _ROW + x + RADIUS + 1


_CENTRE = _bit(0, 0)
_FLOOR = sum(_bit(x, z) for x, z in product(range(-RADIUS - 1, RADIUS + 2), repeat=2))


def construct(start: Blocks, target: Blocks) -> list[int] | None:
    """Return discrete actions that build a target under the default options, or else None.

    Both hold colours by x, level and z. Each column that differs is taken down and built anew.
    """
    standing, wanted = _stacks(start), _stacks(target)
    blocked, used = sum(standing), Counter(start.values())
    pending = sum(c for c in standing.keys() | wanted.keys() if standing.get(c) != wanted.get(c))
    while in_the_way := pending << _ROW & blocked & ~pending:
        pending |= in_the_way
    actions, here = list(_OPENING), _CENTRE
    while pending:
        # A column is built after the one north of it, which is edited from its cell.
        ready = pending & (blocked | ~(pending << _ROW))
        if not (found := _walk_to_nearest(here, ready << _ROW, _FLOOR & ~blocked)):
            return None
        here, walk = found
        column = here >> _ROW
        if column & blocked:
            routine = _take_down(standing[column])
            used.subtract(standing[column].values())
        else:
            stack = wanted[column]
            for colour in stack.values():
                used[colour] += 1
            routine = _put_up(stack) if max(used.values()) + min(stack) <= STOCK else None
        if not routine:
            return None
        actions += walk + routine
        blocked ^= column
        if column & blocked or column not in wanted:
            pending ^= column
    return actions


def _stacks(blocks: Blocks) -> dict[Columns, Stack]:
    stacks: dict[Columns, Stack] = {}
    for (x, level, z), colour in blocks.items():
        stacks.setdefault(_bit(x, z), {})[level] = colour
    return stacks


def _walk_to_nearest(
    start: Columns, goals: Columns, free: Columns
) -> tuple[Columns, list[int]] | None:
    """Return the nearest goal and the actions that lead to it, by breadth-first search."""
    front, earlier = start & free, list[Columns]()
    while front and not front & goals:
        earlier.append(front)
        free ^= front
        front = (front << 1 | front >> 1 | front << _ROW | front >> _ROW) & free
    if not front:
        return None
    reached = front & goals
    here = goal = reached & -reached
    actions: list[int] = []
    for front in reversed(earlier):
        if front & here >> 1:
            here, move = here >> 1, do.RIGHT
        elif front & here << 1:
            here, move = here << 1, do.LEFT
        elif front & here >> _ROW:
            here, move = here >> _ROW, do.BACK
        else:
            here, move = here << _ROW, do.FORWARD
        actions += [move] * _STEPS_PER_CELL
    return goal, actions[::-1]


def _take_down(stack: Stack) -> list[int] | None:
    """Break a tower: level 1 at a pitch of -30 degrees, and all above it at 80."""
    height = len(stack)
    if max(stack) >= height or height > MAX_STANDING:
        return None
    actions = [do.BREAK]
    if height > 1:
        actions += [*[do.LOOK_UP] * 9, do.BREAK]
    if height > 2:
        actions += [do.LOOK_UP] * 22 + [do.BREAK] * (height - 2)
    return actions + [do.LOOK_DOWN] * actions.count(do.LOOK_UP)


def _put_up(stack: Stack) -> list[int] | None:
    """Build a tower, or one floating block, by jumping and placing underfoot. Then step off."""
    gap, top = min(stack), max(stack)
    if top == 0:
        return [do.SELECT + stack[0] - 1]
    if gap > MAX_GAP or len(stack) != (1 if gap else top + 1):
        return None
    actions = [do.FORWARD] * 2
    for level in range(top + 1):
        place = do.SELECT + stack.get(level, stack[top]) - 1
        actions += [do.JUMP, *[do.NOTHING] * 4, place, *[do.NOTHING] * 3]
    actions += [do.BACK] * 2
    if gap:  # the supports pass through the line of sight during the fall
        return actions + [do.NOTHING] * 7 + [do.BREAK, do.NOTHING] * gap
    return actions + [do.NOTHING] * isqrt(40 * (top + 1))  # the steps of a free fall
