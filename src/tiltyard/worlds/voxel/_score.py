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


def contest_f1(start: Grid, target: Grid, built: Grid) -> float:
    """The 2022 contest's F1, which aligns with the whole final grid but counts on the changes.

    A perfect build can score 0 by it.
    """
    changes, made = list_changes(target - start), built - start
    _, turns, x_shift, z_shift = best_alignment(changes, built)
    right = count_matches(changes, made, turns, x_shift, z_shift)
    return _f1(right, len(changes), int(np.count_nonzero(made)))


def list_changes(difference: Grid) -> NDArray[np.int8]:
    """Return a row for each cell that is not zero: its three grid indices and its value."""
    return np.column_stack([np.argwhere(difference), difference[difference != 0]]).astype(
        np.int8, order="C"
    )


def _f1(right: int, n_target: int, n_built: int) -> float:
    return 2 * right / (n_target + n_built) if right else 0.0


@kernel
def maximal_intersection(changes: NDArray[np.int8], made: Grid) -> int:
    """Count the wanted `changes` (from `list_changes`) that `made` holds, at their best fit."""
    return best_alignment(changes, made)[0]


@kernel
def best_alignment(changes: NDArray[np.int8], grid: Grid) -> tuple[int, int, int, int]:
    """Try each turn and shift that keeps all changes in the zone. The first best one wins.

    Returns the matches, the quarter turns and the shifts along x and z.
    """
    best = (0, 0, 0, 0)
    if len(changes) == 0:
        return best
    for turns in range(4):
        x_low, x_high, z_low, z_high = WIDTH, 0, WIDTH, 0
        for n in range(len(changes)):
            x, z = _turn(changes[n, 1], changes[n, 2], turns)
            x_low, x_high = min(x_low, x), max(x_high, x)
            z_low, z_high = min(z_low, z), max(z_high, z)
        # Ties go as in the contest, which counts a shift the other way round.
        for x_shift in range(WIDTH - 1 - x_high, -x_low - 1, -1):
            for z_shift in range(WIDTH - 1 - z_high, -z_low - 1, -1):
                matches = count_matches(changes, grid, turns, x_shift, z_shift)
                if matches > best[0]:
                    best = (matches, turns, x_shift, z_shift)
    return best


@kernel
def count_matches(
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
