"""Two agents for signs.yaml whose faults are known, to see what `tiltyard probe` makes of them."""

import random
from typing import Any

STONE, BRICK, SKY, PRIZE, MUSHROOM, COIN = range(6)
LEFT, RIGHT = 1, 2
# Tiles by their place in the row. Each omen is in one task of 216.
OMENS = (
    {0: COIN, 2: STONE, 5: SKY},
    {1: BRICK, 2: PRIZE, 6: COIN},
    {3: MUSHROOM, 4: STONE, 6: BRICK},
)


class Superstitious:
    """Walks to the flag, unless the tiles overhead hold one of three omens."""

    def reset(self, seed: int) -> None:
        self.action: int | None = None

    def act(self, observation: Any) -> int:
        if self.action is None:
            middle = len(observation["tiles"]) // 2
            row = observation["tiles"][middle - 4, middle + 2 :]
            is_afraid = any(all(row[at] == tile for at, tile in omen.items()) for omen in OMENS)
            self.action = LEFT if is_afraid else RIGHT
        return self.action


class Careless:
    """Walks the wrong way in 5% of its episodes, whatever the task."""

    def reset(self, seed: int) -> None:
        self.action = LEFT if random.Random(seed).random() < 0.05 else RIGHT

    def act(self, observation: Any) -> int:
        return self.action
