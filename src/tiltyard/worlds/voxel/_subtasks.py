"""The planner: from any grid to a target, by single edits that a walking builder can make.

Wrong blocks go first. Then the columns are built one by one, sweeping across the zone so that one
side stays open. The builder rises with a column by placing blocks underfoot. Gaps under floating
blocks are filled and opened again, and what is too high is reached from a pillar beside it. Where
nothing else helps, it clears a lane from the outside to the column, and rebuilds that afterwards.
"""

from collections.abc import Sequence
from copy import copy
from itertools import product
from typing import NamedTuple, Self, TypeAlias

import numpy as np

from tiltyard.worlds.voxel import _grid as zone
from tiltyard.worlds.voxel._grid import AIR, GROUND, RADIUS, STOCK, TOP, Cell, Grid, grid_index
from tiltyard.worlds.voxel._rules import navigation
from tiltyard.worlds.voxel._rules.navigation import EYE_HEIGHT, ROUTES, SIDES, UNREACHABLE
from tiltyard.worlds.voxel._rules.physics import BORDER, Point
from tiltyard.worlds.voxel._rules.state import START_POSE, VoxelStates, count_colours, new_world

Column: TypeAlias = tuple[int, int]  # x, z

REMOVE = -1
_STANCES_TRIED, _PILLARS_TRIED = 4, 4
_MAX_SCAFFOLDING = 40  # blocks for one column
_SCAFFOLD_STEPS = 20  # what a block of scaffolding counts for, on top of placing it
_EASY_STEPS = 90  # for an edit. Past that, a pillar may be the quicker way


class Subtask(NamedTuple):
    """One edit, and a way for a walking builder to make it. `subtask[:4]` is IGLU's form.

    With its feet in the cell `spot`, which it can walk to from where the last subtask left it,
    the builder looks at the point `aim` and places or breaks. If `spot` is the edited cell, it
    jumps first and places underfoot: that is how it gains height.
    """

    x: int
    y: int
    z: int
    colour: int  # or REMOVE
    spot: Cell
    aim: Point


class Sweep(NamedTuple):
    """An order in which to build the columns: in rows that advance towards a side."""

    side: Column
    is_in_line: bool = False  # stand straight before each column, as walking askew is slower


SWEEPS = tuple(Sweep(side) for side in SIDES)


class SubtaskPlan(NamedTuple):
    subtasks: list[Subtask]
    is_complete: bool  # if not, the subtasks build as much of the target as the planner could


def shortfall(start: Grid, target: Grid) -> dict[str, int]:
    """Return the target's count of each colour that no builder has enough of."""
    counts, added = count_colours(target), count_colours(np.where(start != target, target, AIR))
    return {
        name: int(counts[c])
        for c, name in enumerate(zone.COLOURS)
        if added[c] and counts[c] > STOCK
    }


def plan_subtasks(
    start: Grid,
    target: Grid,
    pose: Sequence[float] = START_POSE,
    avoid: Sequence[Subtask] = (),
    sweeps: Sequence[Sweep] = SWEEPS,
) -> SubtaskPlan:
    """Plan for a builder at `pose` (x, y, z, pitch, yaw), whose inventory is what `start` leaves.

    Every block is added against the floor or a face of another, and no scaffolding is left.
    `avoid` lists subtasks that the builder has failed at: their cells get other spots. It tries
    the `sweeps` in turn, until one goes smoothly.
    """
    cleared = _remove_wrong_blocks(_break_out(PartialPlan(start, target, pose, avoid)))
    drafts = []
    for sweep in sweeps:
        draft, is_smooth = _sweep(cleared, sweep)
        drafts.append(draft)
        if is_smooth:
            break
    best = min(drafts, key=lambda draft: (np.count_nonzero(draft.grid != target), draft.steps))
    return SubtaskPlan(list(best.subtasks), bool(np.array_equal(best.grid, target)))


class PartialPlan:
    """The subtasks so far, and the world and the builder after them.

    The functions below return a longer plan, or None if they fail, and leave theirs as it is.
    """

    def __init__(
        self, start: Grid, target: Grid, pose: Sequence[float], avoid: Sequence[Subtask]
    ) -> None:
        self.target, self._avoid = target, avoid
        self.subtasks: tuple[Subtask, ...] = ()
        self.scaffolding: tuple[Cell, ...] = ()
        self.open_side = (0, 0)  # of the columns being built, where the builder should stay
        self.is_in_line = False
        self.steps = 0.0  # an estimate, for comparing drafts
        self._stand_in(new_world(start, target, pose=pose))

    def steps_to(self, spot: Cell) -> int:
        return int(self._routes["steps"][0][_spot_index(spot)])

    def edit(self, cell: Cell, colour: int, *, wants_height: bool = False) -> Self | None:
        """Add the edit, if the builder can make it from some spot without walling itself in."""
        is_placing = colour != REMOVE
        if is_placing and self.inventory[colour - 1] <= 0:
            return None
        world, routes = self._worlds[0], _copied(self._routes)[0]
        for failed in self._avoid:
            if failed[:3] == cell:
                routes["steps"][_spot_index(failed.spot)] = UNREACHABLE
        if self.is_in_line and cell[1] == GROUND and is_placing and not wants_height:
            spot = _spot_index((cell[0] + self.open_side[0], GROUND, cell[2] + self.open_side[1]))
            if (walk := routes["steps"][spot]) < UNREACHABLE:
                routes["steps"] = UNREACHABLE
                routes["steps"][spot] = walk
        for _ in range(_STANCES_TRIED):
            steps, spot, aim, pitch, yaw = navigation.best_stance(
                world, routes, cell, is_placing, wants_height, self.open_side
            )
            if steps >= UNREACHABLE:
                break
            after = self._after(Subtask(*cell, colour, spot, aim), pitch, yaw)
            if self.is_trapped or not after.is_trapped:
                after.steps += steps
                return after
            routes["steps"][_spot_index(spot)] = UNREACHABLE
        return None

    def _after(self, subtask: Subtask, pitch: float, yaw: float) -> Self:
        after, worlds = copy(self), _copied(self._worlds)
        world, cell = worlds[0], subtask[:3]
        index = grid_index(*cell)
        if subtask.colour == REMOVE:
            world["inventory"][self.grid[index] - 1] += 1
        else:
            world["inventory"][subtask.colour - 1] -= 1
        world["grid"][index] = max(subtask.colour, AIR)
        world["x"], feet, world["z"] = subtask.spot
        world["y"] = feet + (subtask.spot == cell) + EYE_HEIGHT
        world["pitch"], world["yaw"] = pitch, yaw
        after.subtasks += (subtask,)
        after._stand_in(worlds)
        return after

    def _stand_in(self, worlds: VoxelStates) -> None:
        self._worlds, self._routes = worlds, np.zeros(1, ROUTES)
        self.grid: Grid = worlds["grid"][0]
        self.inventory: list[int] = worlds["inventory"][0].tolist()
        self.spot = navigation.spot_below(worlds[0])
        navigation.find_routes(worlds[0], self.spot, False, self._routes[0])
        self.is_trapped = self.steps_to((BORDER, GROUND, BORDER)) == UNREACHABLE


def _spot_index(spot: Cell) -> Cell:
    return spot[1] - GROUND, spot[0] + BORDER, spot[2] + BORDER


def _copied(table: np.ndarray) -> np.ndarray:
    """Copy as bytes, which is many times quicker than field by field."""
    return np.frombuffer(bytearray(table.tobytes()), table.dtype)


def _break_out(partial: PartialPlan) -> PartialPlan:
    """Free a builder that starts walled in, by a tunnel through the fewest blocks."""
    if not partial.is_trapped:
        return partial
    x, y, z = partial.spot
    tunnels = [_blocks_in(partial, _lane((x, z), side), (y + 1, y)) for side in SIDES]
    for cell in min(tunnels, key=len):
        if partial.is_trapped:
            partial = partial.edit(cell, REMOVE) or partial
    return partial


def _remove_wrong_blocks(partial: PartialPlan) -> PartialPlan:
    given_up: set[Cell] = set()
    while wrong := [
        block[:3]
        for block in zone.to_blocks(np.where(partial.grid != partial.target, partial.grid, AIR))
        if block[:3] not in given_up
    ]:
        x, _, z = partial.spot
        wrong.sort(key=lambda cell: (abs(cell[0] - x) + abs(cell[2] - z), cell[1]))
        if removed := next(filter(None, (_tidy(_reach(partial, c, REMOVE)) for c in wrong)), None):
            partial = removed
        elif cleared := _with_lane_cleared(partial, (wrong[0][0], wrong[0][2])):
            partial = cleared[0]
        else:
            given_up.add(wrong[0])
    return partial


def _sweep(partial: PartialPlan, sweep: Sweep) -> tuple[PartialPlan, bool]:
    """Build the missing columns. Also tell if all went smoothly."""
    partial, is_smooth = copy(partial), True
    dx, dz = partial.open_side = sweep.side
    partial.is_in_line = sweep.is_in_line

    def order(column: Column) -> tuple[int, int]:
        row, place = column[0] * dx + column[1] * dz, column[0] * dz + column[1] * dx
        return row, place if row % 2 else -place

    missing = np.argwhere((partial.grid != partial.target).any(axis=0)) - RADIUS
    for column in sorted(((x, z) for x, z in missing.tolist()), key=order):
        built = _build_column(partial, column)
        is_smooth &= built is not None
        if not built and (cleared := _with_lane_cleared(partial, column)):
            built, lane = cleared
            for each in lane:
                built = built and _build_column(built, each)
        partial = built or partial
    return partial, is_smooth


def _build_column(partial: PartialPlan, column: Column) -> PartialPlan | None:
    """Add a column's missing blocks, or as many as the stock allows, in the quicker of two ways."""
    x, z = column
    stock, wanted = partial.inventory.copy(), {}
    for y, colour in enumerate(partial.target[:, x + RADIUS, z + RADIUS].tolist(), GROUND):
        if colour != AIR and not _is_block(partial, (x, y, z)) and stock[colour - 1] > 0:
            stock[colour - 1] -= 1
            wanted[y] = colour
    if not wanted:
        return partial
    lowest, highest = min(wanted), max(wanted)
    is_grounded = lowest == GROUND or _is_block(partial, (x, lowest - 1, z))
    manners = (True,) if is_grounded and highest - lowest < len(wanted) else (True, False)
    ways = (_tidy(_stack(partial, column, wanted, fills_gaps=fills)) for fills in manners)
    return min(filter(None, ways), key=lambda way: way.steps, default=None)


def _stack(
    partial: PartialPlan, column: Column, wanted: dict[int, int], *, fills_gaps: bool
) -> PartialPlan | None:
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
                after = spare and _reach(partial, (x, height, z), spare, reserved, rises=True)
                if not after:
                    return None
                partial = after
                partial.scaffolding += ((x, height, z),)
        rises = y < max(wanted) if fills_gaps else y + 1 in wanted
        if not (after := _reach(partial, (x, y, z), colour, reserved, rises=rises)):
            return None
        partial = after
    return partial


def _reach(
    partial: PartialPlan,
    cell: Cell,
    colour: int,
    reserved: Sequence[int] = (),
    *,
    rises: bool = False,
) -> PartialPlan | None:
    """Make an edit, from a pillar if that is the only way or the quicker one."""
    direct = partial.edit(cell, colour, wants_height=rises)
    if direct and direct.steps - partial.steps <= _EASY_STEPS:
        return direct
    feet = _pillar_bases(partial, cell)
    ways = filter(None, [direct, *(_from_pillar(partial, f, cell, colour, reserved) for f in feet)])
    return min(ways, key=lambda w: w.steps + _SCAFFOLD_STEPS * len(w.scaffolding), default=None)


def _pillar_bases(partial: PartialPlan, cell: Cell) -> list[Cell]:
    """Return the best spots around a cell to raise a pillar from: high ones, then near ones."""
    x, y, z = cell
    costs = {
        (u, height, v): steps + 15 * (y - height) + 10 * (abs(u - x) + abs(v - z))
        for u, v in product(range(x - 2, x + 3), range(z - 2, z + 3))
        if (u, v) != (x, z) and zone.in_zone(u, y, v)
        for height in range(GROUND, y + 1)
        if (steps := partial.steps_to((u, height, v))) < UNREACHABLE
    }
    return sorted(costs, key=costs.__getitem__)[:_PILLARS_TRIED]


def _from_pillar(
    partial: PartialPlan, foot: Cell, cell: Cell, colour: int, reserved: Sequence[int]
) -> PartialPlan | None:
    x, base, z = foot
    for y in range(base, cell[1] + 1):
        spare = _spare_colour(partial, reserved)
        if not spare or _is_block(partial, (x, y, z)):
            break
        if not (raised := partial.edit((x, y, z), spare, wants_height=True)):
            break
        partial = raised
        partial.scaffolding += ((x, y, z),)
        done = partial.edit(cell, colour)
        if done and (done.steps - partial.steps < _EASY_STEPS or y == cell[1]):
            return done
    return None


def _tidy(partial: PartialPlan | None) -> PartialPlan | None:
    """Remove all scaffolding. What holds the builder up goes last, from the top."""
    for _ in range(_MAX_SCAFFOLDING):
        if not partial or not partial.scaffolding:
            return partial
        x, y, z = partial.spot
        cells = sorted(partial.scaffolding, key=lambda cell: cell[1])
        if (x, y - 1, z) in cells:
            cells.sort(key=lambda cell: (cell[0] == x and cell[2] == z, -cell[1]))
        for cell in cells:
            if after := _reach(partial, cell, REMOVE):
                after.scaffolding = tuple(other for other in after.scaffolding if other != cell)
                break
        partial = after
    return None


def _with_lane_cleared(
    partial: PartialPlan, column: Column
) -> tuple[PartialPlan, list[Column]] | None:
    """Empty a column and those between it and the outside, on the side with the fewest blocks."""
    lanes = [_lane(column, side) for side in SIDES]
    blocks = [_blocks_in(partial, lane[::-1], range(GROUND, TOP + 1)) for lane in lanes]
    # A start may hold more of a colour than the stock, and those blocks could not be put back.
    scarce = np.isin(partial.grid, np.flatnonzero(count_colours(partial.target) > STOCK) + 1)
    scarce &= partial.grid == partial.target
    for cells, lane in sorted(zip(blocks, lanes, strict=True), key=lambda pair: len(pair[0])):
        trial: PartialPlan | None = partial
        for cell in cells:
            trial = trial.edit(cell, REMOVE) if trial and not scarce[grid_index(*cell)] else None
        if trial:
            return trial, lane
    return None


def _lane(column: Column, side: Column) -> list[Column]:
    line = [(column[0] + n * side[0], column[1] + n * side[1]) for n in range(2 * RADIUS + 1)]
    return [(x, z) for x, z in line if zone.in_zone(x, GROUND, z)]


def _blocks_in(partial: PartialPlan, columns: list[Column], heights: Sequence[int]) -> list[Cell]:
    return [(x, y, z) for x, z in columns for y in heights if _is_block(partial, (x, y, z))]


def _spare_colour(partial: PartialPlan, reserved: Sequence[int]) -> int | None:
    spare = {c: stock - reserved.count(c) for c, stock in enumerate(partial.inventory, 1)}
    colour = max(spare, key=spare.__getitem__)
    return colour if spare[colour] > 0 else None


def _has_support(partial: PartialPlan, cell: Cell) -> bool:
    x, y, z = cell
    around = [(x + dx, y, z + dz) for dx, dz in SIDES] + [(x, y - 1, z), (x, y + 1, z)]
    return y == GROUND or any(_is_block(partial, other) for other in around)


def _is_block(partial: PartialPlan, cell: Cell) -> bool:
    return zone.in_zone(*cell) and partial.grid.item(grid_index(*cell)) != AIR
