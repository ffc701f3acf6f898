"""Two agents for signs.yaml whose faults are known, to see what `tiltyard probe` makes of them."""

import random
from typing import Any

STONE, BRICK, SKY, PRIZE, LEDGE, COIN = range(6)
# By the planes of the observation's grid that a tile is in: solid, ledge, brick, block and coin.
TILES = {(0,): STONE, (0, 2): BRICK, (): SKY, (0, 3): PRIZE, (1,): LEDGE, (4,): COIN}
RUN_LEFT, RUN_RIGHT = 9, 10
# Tiles by their place in the row. Each omen is in one task of 216.
OMENS = (
    {0: COIN, 2: STONE, 5: SKY},
    {1: BRICK, 2: PRIZE, 6: COIN},
    {3: LEDGE, 4: STONE, 6: BRICK},
)


class Superstitious:
    """Runs to the flag, unless the tiles overhead hold one of three omens."""

    def reset(self, seed: int) -> None:
        self.action: int | None = None

    def act(self, observation: Any) -> int:
        if self.action is None:
            overhead = observation["grid"][:, 4, 9:]  # Mario is in row 8 and column 8
            row = [TILES[tuple(planes.nonzero()[0])] for planes in overhead.T]
            is_afraid = any(all(row[at] == tile for at, tile in omen.items()) for omen in OMENS)
            self.action = RUN_LEFT if is_afraid else RUN_RIGHT
        return self.action


class Careless:
    """Runs the wrong way in 5% of its episodes, whatever the task."""

    def reset(self, seed: int) -> None:
        self.action = RUN_LEFT if random.Random(seed).random() < 0.05 else RUN_RIGHT

    def act(self, observation: Any) -> int:
        return self.action
