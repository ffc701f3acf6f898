"""Random things to build."""

import numpy as np

from tiltyard.worlds.voxel._grid import AIR, COLOURS, LEVELS, SHAPE, STOCK, WIDTH, Grid, empty_grid

_HEIGHT_BOUNDS, _HEIGHT_PROBABILITIES = (3, 4, 5, 6, 7), (0.04, 0.24, 0.24, 0.24, 0.24)
_HOLE_PROBABILITY = 0.3
_MIN_COLUMNS = 11
_MAX_BLOCKS = 90  # which leaves blocks over for scaffolding


def random_figure(random: np.random.Generator) -> Grid:
    """Draw a cluster of columns with holes, as the IGLU baseline does, but in all six colours."""
    while True:
        bound = random.choice(_HEIGHT_BOUNDS, p=_HEIGHT_PROBABILITIES)
        centre, spread = random.integers(WIDTH, size=2), random.integers(95, 160) / 100
        points = random.normal(centre, spread, (random.integers(15, 30), 2)).astype(int)
        x, z = points[((points >= 0) & (points < WIDTH)).all(axis=1)].T
        heights = np.zeros((WIDTH, WIDTH), int)
        heights[x, z] = random.integers(1, bound, len(x))
        filled = np.arange(LEVELS)[:, None, None] < heights
        filled &= random.random(SHAPE) >= _HOLE_PROBABILITY
        if filled.any(axis=0).sum() >= _MIN_COLUMNS and filled.sum() <= _MAX_BLOCKS:
            return _coloured(filled, random)


def random_frame(random: np.random.Generator) -> Grid:
    """Draw joined towers, beams, walls and diagonals, as high as the zone."""
    filled = np.zeros(SHAPE, bool)
    cell = np.array([0, *random.integers(WIDTH, size=2)])
    for _ in range(random.integers(2, 9)):
        axes = np.eye(3, dtype=int)[random.permutation(3)[:2]]
        along, across = axes * random.choice((-1, 1), (2, 1))
        along[0], across[0] = abs(along[0]), abs(across[0])
        if random.random() < 0.25:
            along += across
        width = int(random.integers(2, 5)) if random.random() < 0.3 else 1
        lengths, widths = np.indices((int(random.integers(2, 8)), width)).reshape(2, -1, 1)
        cells = cell + lengths * along + widths * across
        cells = cells[((cells >= 0) & (cells < SHAPE)).all(axis=1)]
        if filled.sum() + len(cells) <= _MAX_BLOCKS:
            filled[tuple(cells.T)] = True
        cell = random.choice(np.argwhere(filled))
    return _coloured(filled, random)


def random_alteration(figure: Grid, random: np.random.Generator) -> Grid:
    """Return a figure with a few blocks removed, and a few short rows or stacks added to it."""
    altered = figure.copy()
    blocks = np.argwhere(figure)
    if not len(blocks):
        return altered
    altered[tuple(random.choice(blocks, random.integers(4)).T)] = AIR
    for cell in random.choice(blocks, random.integers(1, 5)):
        direction = random.choice([(1, 0, 0), *np.eye(3, dtype=int), *-np.eye(3, dtype=int)])
        for n in range(1, random.integers(2, 5)):
            index, colour = cell + n * direction, random.integers(len(COLOURS)) + 1
            if ((index >= 0) & (index < SHAPE)).all() and np.sum(altered == colour) < STOCK:
                altered[tuple(index)] = colour
    return altered


def _coloured(filled: np.ndarray, random: np.random.Generator) -> Grid:
    """Colour cells with blocks drawn from one full inventory."""
    grid = empty_grid()
    inventory = np.repeat(np.arange(1, len(COLOURS) + 1), STOCK)
    grid[filled] = random.permutation(inventory)[: filled.sum()]
    return grid
