"""Where the agent cannot be without a leap, however high it may fly.

The argument: without a leap, the ground under the agent never rises by more than FLYING_HEIGHT at
once. So a level box can only become its ground beside other ground that is nearly as high. No
tick ends over any other box, nor over a death zone with only the floor beneath.
"""

import math

import numpy as np
from numpy.typing import NDArray

from tiltyard.worlds.arena._prover import flood as grid
from tiltyard.worlds.arena._prover.ceiling import LONGEST_TICK
from tiltyard.worlds.arena._prover.flood import CELLS, SLACK, Mask, is_level
from tiltyard.worlds.arena._rules.constants import AGENT_RADIUS, FLYING_HEIGHT, PROBE_RADIUS
from tiltyard.worlds.arena._rules.records import Record, Table

# From where the agent starts a tick to anything that is its ground during that tick.
_NEAR = PROBE_RADIUS + LONGEST_TICK + SLACK
_SURELY_OVER = 0.1  # a death zone, when this near: its top is never lower


class Footing:
    """The solids that may be the agent's ground. They grow in number as its flood spreads."""

    def __init__(self, solids: Table, zones: Table, agent: Record) -> None:
        self._solids, self._zones = solids, zones
        self._is_ground = np.zeros(len(solids), np.bool_)
        self._heights = np.zeros((CELLS, CELLS))  # of the highest ground near each cell
        x, z = np.array([agent["x"]]), np.array([agent["z"]])
        for index, part in enumerate(solids):
            is_below = part["max_y"] < agent["y"] or not is_level(part)
            if is_below and grid.distance_from_above(part, x, z).item() <= _NEAR:
                self._add(index)

    def needs_leap(self) -> Mask:
        """Return the cells in which only a leap, or death, can end a tick."""
        mask = np.zeros((CELLS, CELLS), np.bool_)
        solids = self._solids
        for zone in self._zones:
            _paint(mask, zone, _SURELY_OVER - SLACK, True)
        for part in solids[self._is_ground]:
            _paint(mask, part, PROBE_RADIUS + SLACK, False)
        is_wall = is_level(solids) & (solids["min_y"] <= AGENT_RADIUS)
        for part in solids[is_wall & ~self._is_ground]:
            _paint(mask, part, PROBE_RADIUS - 0.01 - SLACK, True)
        return mask

    def extend(self, steps: NDArray[np.int32]) -> bool:
        """Add the solids that the agent may get onto within this flood. Tell whether any were."""
        others: list[int] = np.flatnonzero(~self._is_ground).tolist()
        found = [index for index in others if self._can_mount(index, steps)]
        for index in found:
            self._add(index)
        return bool(found)

    def _can_mount(self, index: int, steps: NDArray[np.int32]) -> bool:
        part = self._solids[index]
        window, is_reached = _reached_near(steps, part)
        ground = self._heights[window][is_reached].max(initial=-math.inf)
        if is_level(part):
            return bool(part["max_y"] <= ground + FLYING_HEIGHT)
        return bool(is_reached.any())

    def _add(self, index: int) -> None:
        part = self._solids[index]
        window, distance = grid.around_part(part, _NEAR)
        self._is_ground[index] = True
        top = np.where(distance <= _NEAR, part["max_y"], 0)
        self._heights[window] = np.maximum(self._heights[window], top)


def is_near(steps: NDArray[np.int32], part: Record) -> bool:
    """Tell whether a flood comes so near a part that it could be the agent's ground."""
    return bool(_reached_near(steps, part)[1].any())


def _reached_near(steps: NDArray[np.int32], part: Record) -> tuple[grid.Window, Mask]:
    window, distance = grid.around_part(part, _NEAR)
    return window, (distance <= _NEAR) & (steps[window] != grid.UNREACHED)


def _paint(mask: Mask, part: Record, margin: float, value: bool) -> None:
    window, distance = grid.around_part(part, margin)
    mask[window][distance <= margin] = value
