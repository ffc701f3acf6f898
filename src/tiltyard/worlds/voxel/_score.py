"""How well a build matches its target.

Everything is measured on changes: a grid less the start grid, so a removal is a negative colour.
"""

from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from tiltyard.worlds.voxel._grid import Grid


class Score(NamedTuple):
    n_target: int  # cells that should change
    n_built: int  # cells that did
    intersection: int  # right changes, after the best quarter turn and horizontal shift
    strict_intersection: int  # right changes, in place

    @property
    def f1(self) -> float:
        return 2 * self.intersection / max(self.n_target + self.n_built, 1)

    @property
    def f1_strict(self) -> float:
        return 2 * self.strict_intersection / max(self.n_target + self.n_built, 1)


def score(start: Grid, target: Grid, built: Grid) -> Score:
    wanted, made = target - start, built - start
    n_target, n_built = int(np.count_nonzero(wanted)), int(np.count_nonzero(made))
    in_place = int(np.count_nonzero((wanted == made) & (wanted != 0)))
    return Score(n_target, n_built, _maximal_intersection(wanted, made), in_place)


def _maximal_intersection(wanted: Grid, made: Grid) -> int:
    """Count the right changes after the best quarter turn and shift that keep all in the zone."""
    best = 0
    for turns in range(4) if wanted.any() else ():
        turned = np.rot90(wanted, turns, axes=(1, 2))
        y, x, z = np.nonzero(turned)
        size = int(np.ptp(x)) + 1, int(np.ptp(z)) + 1
        shifts = sliding_window_view(made, size, axis=(1, 2))
        matches = shifts[y, :, :, x - x.min(), z - z.min()] == turned[y, x, z, None, None]
        best = max(best, int(matches.sum(axis=0).max()))
    return best
