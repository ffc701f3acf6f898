"""A partial plan: its subtasks so far, and the world and the builder after them."""

from collections.abc import Sequence
from copy import copy
from typing import NamedTuple, Self

import numpy as np

from tiltyard.worlds.voxel._grid import AIR, GROUND, Cell, Grid, grid_index
from tiltyard.worlds.voxel._rules.navigation import (
    EYE_HEIGHT,
    ROUTES,
    UNREACHABLE,
    best_stance,
    find_routes,
    spot_below,
)
from tiltyard.worlds.voxel._rules.physics import BORDER, Point
from tiltyard.worlds.voxel._rules.state import begin, new_worlds

REMOVE = -1
_STANCES_TRIED = 4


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


class PartialPlan:
    def __init__(
        self, start: Grid, target: Grid, pose: Sequence[float], avoid: Sequence[Subtask]
    ) -> None:
        self.target = target
        self.subtasks: list[Subtask] = []
        self.scaffolding: list[Cell] = []
        self.open_side = (0, 0)  # of the columns being built, where the builder should stay
        self._avoid = avoid
        self.steps = 0.0  # an estimate, for comparing drafts
        self._worlds, self._routes = new_worlds(1), np.zeros(1, ROUTES)
        begin(self._worlds[0], start, target, pose=pose)
        self._settle()

    @property
    def grid(self) -> Grid:
        grid: Grid = self._worlds["grid"][0]
        return grid

    @property
    def inventory(self) -> list[int]:
        stock: list[int] = self._worlds["inventory"][0].tolist()
        return stock

    @property
    def is_trapped(self) -> bool:
        return self.steps_to((BORDER, GROUND, BORDER)) == UNREACHABLE

    def steps_to(self, spot: Cell) -> int:
        x, y, z = spot
        return int(self._routes["steps"][0, y - GROUND, x + BORDER, z + BORDER])

    def fork(self) -> Self:
        other = copy(self)
        other.subtasks, other.scaffolding = self.subtasks.copy(), self.scaffolding.copy()
        other._worlds, other._routes = _copied(self._worlds), _copied(self._routes)
        return other

    def adopt(self, fork: Self) -> None:
        vars(self).update(vars(fork))

    def edit(self, cell: Cell, colour: int, *, wants_height: bool = False) -> bool:
        """Add the edit, if the builder can make it from some spot without walling itself in."""
        is_placing = colour != REMOVE
        if is_placing and self.inventory[colour - 1] <= 0:
            return False
        world, routes = self._worlds[0], _copied(self._routes)[0]
        for failed in self._avoid:
            if failed[:3] == cell:
                _discard(routes, failed.spot)
        for _ in range(_STANCES_TRIED):
            steps, spot, aim, pitch, yaw = best_stance(
                world, routes, cell, is_placing, wants_height, self.open_side
            )
            if steps >= UNREACHABLE:
                break
            after = self.fork()
            after._apply(Subtask(*cell, colour, spot, aim), pitch, yaw)
            if self.is_trapped or not after.is_trapped:
                after.steps += steps
                self.adopt(after)
                return True
            _discard(routes, spot)
        return False

    def _apply(self, subtask: Subtask, pitch: float, yaw: float) -> None:
        world, cell = self._worlds[0], subtask[:3]
        index = grid_index(*cell)
        if subtask.colour == REMOVE:
            world["inventory"][self.grid[index] - 1] += 1
            self.grid[index] = AIR
        else:
            world["inventory"][subtask.colour - 1] -= 1
            self.grid[index] = subtask.colour
        world["x"], feet, world["z"] = subtask.spot
        world["y"] = feet + (subtask.spot == cell) + EYE_HEIGHT
        world["pitch"], world["yaw"] = pitch, yaw
        self.subtasks.append(subtask)
        self._settle()

    def _settle(self) -> None:
        self.spot = spot_below(self._worlds[0])
        find_routes(self._worlds[0], self.spot, False, self._routes[0])


def _discard(routes: np.void, spot: Cell) -> None:
    routes["steps"][spot[1] - GROUND, spot[0] + BORDER, spot[2] + BORDER] = UNREACHABLE


def _copied(table: np.ndarray) -> np.ndarray:
    """Copy as bytes, which is many times quicker than field by field."""
    return table.view(np.uint8).copy().view(table.dtype)
