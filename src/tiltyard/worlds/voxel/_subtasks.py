"""The planner: from any grid to a target, by single edits that a walking builder can make.

Wrong blocks go first. Then the columns are built one by one, sweeping across the zone so that one
side stays open. The builder rises with a column by placing blocks underfoot. Gaps under floating
blocks are filled and opened again, and what is too high is reached from a pillar beside it. Where
nothing else helps, it clears a lane from the outside to the column, and rebuilds that afterwards.
"""

from collections.abc import Sequence
from itertools import product
from typing import NamedTuple, TypeAlias

import numpy as np

from tiltyard.worlds.voxel._grid import (
    AIR,
    COLOURS,
    GROUND,
    RADIUS,
    STOCK,
    TOP,
    Cell,
    Grid,
    grid_index,
    in_zone,
    to_blocks,
)
from tiltyard.worlds.voxel._partial_plan import REMOVE, PartialPlan, Subtask
from tiltyard.worlds.voxel._rules.navigation import SIDES, UNREACHABLE
from tiltyard.worlds.voxel._rules.state import START_POSE, count_colours

__all__ = ["REMOVE", "Plan", "Subtask", "plan_subtasks", "shortfall"]

Column: TypeAlias = tuple[int, int]  # x, z

_PILLARS_TRIED = 4
_MAX_SCAFFOLDING = 40  # blocks for one column
_SCAFFOLD_STEPS = 20  # what a block of scaffolding counts for, on top of placing it
_EASY_STEPS = 90  # for an edit. Past that, a pillar may be the quicker way


class Plan(NamedTuple):
    subtasks: list[Subtask]
    is_complete: bool  # if not, the subtasks build as much of the target as the planner could


def shortfall(start: Grid, target: Grid) -> dict[str, int]:
    """Return the target's count of each colour that no builder has enough of."""
    counts, added = count_colours(target), count_colours(np.where(start != target, target, AIR))
    return {
        name: int(counts[c]) for c, name in enumerate(COLOURS) if added[c] and counts[c] > STOCK
    }


def plan_subtasks(
    start: Grid, target: Grid, pose: Sequence[float] = START_POSE, avoid: Sequence[Subtask] = ()
) -> Plan:
    """Plan for a builder at `pose` (x, y, z, pitch, yaw), whose inventory is what `start` leaves.

    Every block is added against the floor or a face of another, and no scaffolding is left.
    `avoid` lists subtasks that the builder has failed at: their cells get other spots.
    """
    cleared = PartialPlan(start, target, pose, avoid)
    _break_out(cleared)
    _remove_wrong_blocks(cleared)
    drafts = []
    for side in SIDES:
        drafts.append(partial := cleared.fork())
        if _sweep(partial, side):
            break
    best = min(
        drafts, key=lambda partial: (np.count_nonzero(partial.grid != target), partial.steps)
    )
    return Plan(best.subtasks, bool(np.array_equal(best.grid, target)))


def _break_out(partial: PartialPlan) -> None:
    """Free a builder that starts walled in, by a tunnel through the fewest blocks."""
    x, y, z = partial.spot
    tunnels = [
        [
            cell
            for u, v in _lane((x, z), side)
            for cell in ((u, y + 1, v), (u, y, v))
            if _is_block(partial, cell)
        ]
        for side in SIDES
    ]
    for cell in min(tunnels, key=len):
        if partial.is_trapped:
            partial.edit(cell, REMOVE)


def _remove_wrong_blocks(partial: PartialPlan) -> None:
    given_up: set[Cell] = set()
    while wrong := [
        block[:3]
        for block in to_blocks(np.where(partial.grid != partial.target, partial.grid, AIR))
        if block[:3] not in given_up
    ]:
        x, _, z = partial.spot
        wrong.sort(key=lambda cell: (abs(cell[0] - x) + abs(cell[2] - z), cell[1]))
        if any(_remove(partial, cell) for cell in wrong):
            continue
        if cleared := _with_lane_cleared(partial, (wrong[0][0], wrong[0][2])):
            partial.adopt(cleared[0])
        else:
            given_up.add(wrong[0])


def _remove(partial: PartialPlan, cell: Cell) -> bool:
    trial = partial.fork()
    if _reach(trial, cell, REMOVE) and _tidy(trial):
        partial.adopt(trial)
        return True
    return False


def _sweep(partial: PartialPlan, side: Column) -> bool:
    """Build the columns in rows that advance towards a side. Tell whether all went smoothly."""
    dx, dz = partial.open_side = side

    def order(column: Column) -> tuple[int, int]:
        row, place = column[0] * dx + column[1] * dz, column[0] * dz + column[1] * dx
        return row, place if row % 2 else -place

    is_smooth = True
    missing = np.argwhere((partial.grid != partial.target).any(axis=0)) - RADIUS
    for column in sorted(((x, z) for x, z in missing.tolist()), key=order):
        if _build_column(partial, column):
            continue
        is_smooth = False
        if cleared := _with_lane_cleared(partial, column):
            trial, lane = cleared
            if all(_build_column(trial, each) for each in lane):
                partial.adopt(trial)
    return is_smooth


def _build_column(partial: PartialPlan, column: Column) -> bool:
    """Add a column's missing blocks, or as many as the stock allows, in the quicker of two ways."""
    x, z = column
    stock, wanted = partial.inventory, {}
    for y in range(GROUND, TOP + 1):
        colour = int(partial.target[grid_index(x, y, z)])
        if colour != AIR and not _is_block(partial, (x, y, z)) and stock[colour - 1] > 0:
            stock[colour - 1] -= 1
            wanted[y] = colour
    if not wanted:
        return True
    built = []
    for fills_gaps in (True, False):
        trial = partial.fork()
        if _stack(trial, column, wanted, fills_gaps=fills_gaps) and _tidy(trial):
            built.append(trial)
    if built:
        partial.adopt(min(built, key=lambda trial: trial.steps))
    return bool(built)


def _stack(
    partial: PartialPlan, column: Column, wanted: dict[int, int], *, fills_gaps: bool
) -> bool:
    """Add colours at their heights, lowest first: on scaffolding, or else against neighbours."""
    x, z = column
    for y, colour in wanted.items():
        reserved = [later for height, later in wanted.items() if height >= y]
        if fills_gaps or not _has_support(partial, (x, y, z)):
            base = y
            while base > GROUND and not _is_block(partial, (x, base - 1, z)):
                base -= 1
            for height in range(base, y):
                spare = _spare_colour(partial, reserved)
                if not (spare and _reach(partial, (x, height, z), spare, reserved, rises=True)):
                    return False
                partial.scaffolding.append((x, height, z))
        rises = y < max(wanted) if fills_gaps else y + 1 in wanted
        if not _reach(partial, (x, y, z), colour, reserved, rises=rises):
            return False
    return True


def _reach(
    partial: PartialPlan,
    cell: Cell,
    colour: int,
    reserved: Sequence[int] = (),
    *,
    rises: bool = False,
) -> bool:
    """Make an edit, from a pillar if that is the only way or the quicker one."""
    direct = partial.fork()
    ways = [direct] if direct.edit(cell, colour, wants_height=rises) else []
    if not ways or direct.steps - partial.steps > _EASY_STEPS:
        for foot in _pillar_bases(partial, cell):
            trial = partial.fork()
            if _edit_from_pillar(trial, foot, cell, colour, reserved):
                ways.append(trial)
    if ways:
        partial.adopt(min(ways, key=lambda way: way.steps + _SCAFFOLD_STEPS * len(way.scaffolding)))
    return bool(ways)


def _pillar_bases(partial: PartialPlan, cell: Cell) -> list[Cell]:
    """Return the best spots around a cell to raise a pillar from: high ones, then near ones."""
    x, y, z = cell
    costs = {
        (u, height, v): steps + 15 * (y - height) + 10 * (abs(u - x) + abs(v - z))
        for u, v in product(range(x - 2, x + 3), range(z - 2, z + 3))
        if (u, v) != (x, z) and in_zone(u, y, v)
        for height in range(GROUND, y + 1)
        if (steps := partial.steps_to((u, height, v))) < UNREACHABLE
    }
    return sorted(costs, key=costs.__getitem__)[:_PILLARS_TRIED]


def _edit_from_pillar(
    partial: PartialPlan, foot: Cell, cell: Cell, colour: int, reserved: Sequence[int]
) -> bool:
    x, base, z = foot
    for y in range(base, cell[1] + 1):
        spare = _spare_colour(partial, reserved)
        if not spare or _is_block(partial, (x, y, z)):
            break
        if not partial.edit((x, y, z), spare, wants_height=True):
            break
        partial.scaffolding.append((x, y, z))
        trial = partial.fork()
        if trial.edit(cell, colour) and (trial.steps - partial.steps < _EASY_STEPS or y == cell[1]):
            partial.adopt(trial)
            return True
    return False


def _tidy(partial: PartialPlan) -> bool:
    """Remove all scaffolding. What holds the builder up goes last, from the top."""
    for _ in range(_MAX_SCAFFOLDING):
        if not partial.scaffolding:
            return True
        x, y, z = partial.spot
        cells = sorted(partial.scaffolding, key=lambda cell: cell[1])
        if (x, y - 1, z) in cells:
            cells.sort(key=lambda cell: (cell[0] == x and cell[2] == z, -cell[1]))
        gone = next((cell for cell in cells if _reach(partial, cell, REMOVE)), None)
        if gone is None:
            break
        partial.scaffolding.remove(gone)
    return False


def _with_lane_cleared(
    partial: PartialPlan, column: Column
) -> tuple[PartialPlan, list[Column]] | None:
    """Empty a column and those between it and the outside, on the side with the fewest blocks."""
    lanes = [_lane(column, side) for side in SIDES]
    blocks = [
        [
            (x, y, z)
            for x, z in reversed(lane)
            for y in range(GROUND, TOP + 1)
            if _is_block(partial, (x, y, z))
        ]
        for lane in lanes
    ]
    # A start may hold more of a colour than the stock, and those blocks could not be put back.
    scarce = np.isin(partial.grid, np.flatnonzero(count_colours(partial.target) > STOCK) + 1)
    scarce &= partial.grid == partial.target
    for cells, lane in sorted(zip(blocks, lanes, strict=True), key=lambda pair: len(pair[0])):
        trial = partial.fork()
        if all(not scarce[grid_index(*cell)] and trial.edit(cell, REMOVE) for cell in cells):
            return trial, lane
    return None


def _lane(column: Column, side: Column) -> list[Column]:
    line = [(column[0] + n * side[0], column[1] + n * side[1]) for n in range(2 * RADIUS + 1)]
    return [(x, z) for x, z in line if in_zone(x, GROUND, z)]


def _spare_colour(partial: PartialPlan, reserved: Sequence[int]) -> int | None:
    spare = {c: stock - reserved.count(c) for c, stock in enumerate(partial.inventory, 1)}
    colour = max(spare, key=spare.__getitem__)
    return colour if spare[colour] > 0 else None


def _has_support(partial: PartialPlan, cell: Cell) -> bool:
    x, y, z = cell
    beside = [(x + dx, y, z + dz) for dx, dz in SIDES]
    return y == GROUND or any(
        _is_block(partial, c) for c in (*beside, (x, y - 1, z), (x, y + 1, z))
    )


def _is_block(partial: PartialPlan, cell: Cell) -> bool:
    return in_zone(*cell) and bool(partial.grid[grid_index(*cell)] != AIR)
