"""What evolution measures. Levels are in the 13 classes, unextended: (14, 28 * segments)."""

import numpy as np
from numpy.typing import NDArray

from tiltyard.worlds.mario import _tiles as tile
from tiltyard.worlds.mario._rules import make_tile_map, search
from tiltyard.worlds.mario._tiles import CLASS_COUNT, SEGMENT_SHAPE, MarioLevel, Tiles

STATISTICS = ("decoration", "leniency", "coverage")
GAP_LENIENCY = -0.5

_WEIGHTS = np.zeros((CLASS_COUNT, len(STATISTICS)))
_WEIGHTS[tile.SOLID] = 0, 0, 1
_WEIGHTS[tile.BREAKABLE] = 1, 0, 1
_WEIGHTS[[tile.COIN_BLOCK, tile.POWER_BLOCK]] = 1, 1, 1
_WEIGHTS[[tile.PIPE, tile.PLANT_PIPE, tile.CANNON]] = 1, -0.5, 1
_WEIGHTS[tile.GOOMBA :] = 1, -1, 0

# What each class counts as when segments are compared.
_WITHOUT_ENEMIES, _AS_IN_GAMEGAN = np.tile(np.arange(CLASS_COUNT, dtype=np.uint8), (2, 1))
_WITHOUT_ENEMIES[tile.GOOMBA :] = tile.EMPTY
_AS_IN_GAMEGAN[tile.PLANT_PIPE : tile.SPINY] = tile.SOLID


def path_length(tiles: Tiles) -> int:
    """Return the steps of a shortest path, or -1 if the level is unbeatable."""
    return search(make_tile_map(MarioLevel(tiles))).length


def segment_statistics(tiles: Tiles, *, compatible: bool = True) -> NDArray[np.float64]:
    """Return each segment's decoration, leniency and coverage per tile: (segments, 3).

    GameGAN skips the bottom row. Unless `compatible`, it counts: each empty tile there is a gap,
    and unbroken ground adds 1/14 to a segment's coverage, which bins have to allow for.
    """
    segments = _segments(tiles)
    counted = segments[:, :-1] if compatible else segments
    offsets = CLASS_COUNT * np.arange(len(segments))[:, None, None]
    counts = np.bincount((counted + offsets).ravel(), minlength=CLASS_COUNT * len(segments))
    sums = counts.reshape(-1, CLASS_COUNT) @ _WEIGHTS  # of halves, so exact in any order
    if not compatible:
        gaps = (segments[:, -1] == tile.EMPTY).sum(axis=1)
        sums[:, STATISTICS.index("leniency")] += GAP_LENIENCY * gaps
    return np.asarray(sums / segments[0].size)


def distinct_segments(tiles: Tiles, *, compatible: bool = True) -> int:
    """Count the different segments, whatever their enemies.

    If `compatible`, count as GameGAN does: it skips the bottom row, and takes plant pipes,
    cannons and all enemies but spinies for solid tiles.
    """
    plain = _AS_IN_GAMEGAN.take(tiles[:-1]) if compatible else _WITHOUT_ENEMIES.take(tiles)
    return len({segment.tobytes() for segment in _segments(plain)})


def _segments(tiles: Tiles) -> Tiles:
    return tiles.reshape(len(tiles), -1, SEGMENT_SHAPE[1]).swapaxes(0, 1)
