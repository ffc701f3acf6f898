"""How well a build matches its target.

Everything is measured on changes: a grid less the start grid, so a removal is a negative colour.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tiltyard.core._kernels import kernel, small_kernel
from tiltyard.worlds.voxel._grid import WIDTH, Grid


class Score(NamedTuple):
    n_target: int  # cells that should change
    n_built: int  # cells that did
    intersection: int  # right changes, after the best quarter turn and horizontal shift
    strict_intersection: int  # right changes, in place

    @property
    def f1(self) -> float:
        return _f1(self.intersection, self.n_target, self.n_built)

    @property
    def f1_strict(self) -> float:
        return _f1(self.strict_intersection, self.n_target, self.n_built)


def score(start: Grid, target: Grid, built: Grid) -> Score:
    wanted, made = target - start, built - start
    changes = list_changes(wanted)
    in_place = int(np.count_nonzero((wanted == made) & (wanted != 0)))
    n_built = int(np.count_nonzero(made))
    return Score(len(changes), n_built, maximal_intersection(changes, made), in_place)


def list_changes(difference: Grid) -> NDArray[np.int8]:
    """Return a row for each cell that is not zero: its three grid indices and its value."""
    return np.column_stack([np.argwhere(difference), difference[difference != 0]]).astype(
        np.int8, order="C"
    )


def _f1(right: int, n_target: int, n_built: int) -> float:
    return 2 * right / (n_target + n_built) if right else 0.0


@kernel
def maximal_intersection(changes: NDArray[np.int8], made: Grid) -> int:
    """Count the wanted `changes` (from `list_changes`) that `made` holds, at their best fit.

    That is over each quarter turn and shift that keeps all changes in the zone.
    """
    best = 0
    if len(changes) == 0:
        return best
    for turns in range(4):
        x_low, x_high, z_low, z_high = WIDTH, 0, WIDTH, 0
        for n in range(len(changes)):
            x, z = _turn(changes[n, 1], changes[n, 2], turns)
            x_low, x_high = min(x_low, x), max(x_high, x)
            z_low, z_high = min(z_low, z), max(z_high, z)
        for x_shift in range(-x_low, WIDTH - x_high):
            for z_shift in range(-z_low, WIDTH - z_high):
                best = max(best, _count_matches(changes, made, turns, x_shift, z_shift))
    return best


@small_kernel
def _count_matches(
    changes: NDArray[np.int8], grid: Grid, turns: int, x_shift: int, z_shift: int
) -> int:
    matches = 0
    for n in range(len(changes)):
        x, z = _turn(changes[n, 1], changes[n, 2], turns)
        matches += grid[changes[n, 0], x + x_shift, z + z_shift] == changes[n, 3]
    return matches


@small_kernel
def _turn(x: int, z: int, turns: int) -> tuple[int, int]:
    for _ in range(turns):
        x, z = z, WIDTH - 1 - x
    return x, z
