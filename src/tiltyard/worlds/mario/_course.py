"""A level that is built from left to right, out of obstacles that can each be passed from rest.

Every obstacle ends on footing where Mario can stop, so a course is solvable if its obstacles are.
The limits below hold under both physics.
"""

from collections.abc import Sequence

import numpy as np

from tiltyard.core._family import StableRandom
from tiltyard.worlds.mario import _tiles as tile
from tiltyard.worlds.mario._tiles import MarioLevel

MAX_RISE = 4  # of one jump, in tiles
MAX_SPAN = 6  # of a jump's width and rise together
MIN_FOOTING = 2  # the run-up for such a jump, and the room to land in
TOWER_STOREY = 3

MIN_ROWS, SKY_ROWS = 16, 6
LOWEST, HIGHEST = 2, 22  # of the ground
MAX_COLUMNS, MAX_ROWS = 512, HIGHEST + MAX_RISE + SKY_ROWS
# A jump that is held from the first tick has ended before this column.
FIRST_OBSTACLE = 10
# Enemies that can leave their place stand beyond this column. They then cannot be born while
# Mario is held up by the first obstacle, which proves that he has to jump.
FIRST_ROAMER = 46

GROUND, ISLAND, BRICKS = "ground", "island", "bricks"  # the last two float over a pit


class Course:
    """`x` is the first column that is not built, and `height` that of the last footing."""

    def __init__(self, rng: StableRandom, height: int) -> None:
        self.rng, self.x, self.height = rng, 0, height
        self._tiles = np.full((MAX_COLUMNS, MAX_ROWS), tile.EMPTY, np.uint8)  # x, then up
        self._start_height = self._peak = height
        self.platform(FIRST_OBSTACLE + rng.below(3))

    def finish(self) -> MarioLevel:
        """Add solid ground for the flag, and return the level."""
        self.platform(3)
        rows = max(MIN_ROWS, self._peak + SKY_ROWS)
        tiles = self._tiles[: self.x, rows - 1 :: -1].T.copy()
        start, flag = (1, rows - 1 - self._start_height), (self.x - 2, rows - 1 - self.height)
        return MarioLevel(tiles, is_drawn=True, start=start, flag=flag)

    def platform(self, width: int, style: str = GROUND) -> None:
        floats = style != GROUND and self.height > LOWEST + 1
        depth = self.height if not floats else 2 if style == ISLAND else 1
        kind = tile.BREAKABLE if floats and style == BRICKS else tile.SOLID
        self._tiles[self.x : self.x + width, self.height - depth : self.height] = kind
        self.x, self._peak = self.x + width, max(self._peak, self.height)

    def step(self, rise: int) -> None:
        """Go on at another height."""
        self.height = min(max(self.height + min(rise, MAX_RISE), LOWEST), HIGHEST)

    def gap(self, width: int, rise: int) -> None:
        """Leave a pit, sometimes with coins that trace the jump."""
        rise = min(rise, MAX_SPAN - width)
        if self.rng.below(2):
            top = min(self.height + max(rise, 0), HIGHEST) + 2
            self._tiles[self.x : self.x + width, top + 1] = tile.COIN
            for end in (self.x, self.x + width - 1) if width > 2 else ():
                self._tiles[end, top : top + 2] = tile.COIN, tile.EMPTY
        self.x += width
        self.step(rise)

    def tower(self, storeys: int) -> None:
        """Build a cliff of two or three storeys, with a platform in front for each lower one.

        The second platform of three storeys lies behind the first, so Mario has to turn back.
        """
        behind = self.rng.between(2, 3)
        self.platform(behind + 5)
        cliff, first = self.x, self.height + TOWER_STOREY - 1
        if storeys == 3:
            self._tiles[cliff - 3 : cliff, first] = tile.BREAKABLE
            self._tiles[cliff - 3 - behind : cliff - 3, first + TOWER_STOREY] = tile.BREAKABLE
        else:
            self._tiles[cliff - 2 - behind : cliff - 2, first] = tile.BREAKABLE
        self.height += storeys * TOWER_STOREY

    def wall(self, height: int, kind: int = tile.SOLID) -> None:
        """Stand a block, a pipe or a cannon on the ground. Walkers turn at it."""
        x, base = self.x, self.height
        self.platform(1 if kind == tile.CANNON else 2)
        columns = self._tiles[x : self.x, base : base + height]
        if kind == tile.SOLID:
            columns[:] = kind
        elif kind == tile.CANNON:
            columns[0], columns[0, -1] = tile.CANNON_BASE, kind
        else:
            columns[0], columns[1] = tile.PIPE_LEFT, tile.PIPE_RIGHT
            columns[:, -1] = kind, tile.PIPE_TOP_RIGHT
        self._peak = max(self._peak, base + height)

    def patrol(self, width: int, enemies: Sequence[int], style: str = GROUND) -> None:
        """Build a platform with enemies, which stand apart from its ends and each other."""
        x = self.x
        self.platform(width, style)
        spare = width - 3 - 2 * len(enemies)
        offsets = sorted(self.rng.between(0, spare) for _ in enemies)
        for number, (enemy, offset) in enumerate(zip(enemies, offsets, strict=True)):
            self._tiles[x + 2 + 2 * number + offset, self.height] = enemy

    def blocks(self, x: int, kinds: Sequence[int]) -> None:
        """Hang a row of blocks or coins over the ground, within reach of a jump."""
        self._tiles[x : x + len(kinds), self.height + MAX_RISE - 1] = kinds
