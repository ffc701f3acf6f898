"""Mario's built-in agent."""

from typing import Any

from gymnasium import Space

from tiltyard.worlds.mario._rules import JUMP, RIGHT, is_free
from tiltyard.worlds.mario._tiles import OUTSIDE


class HeuristicAgent:
    """Runs right, jumps at walls and at the edge of pits, and lands before the next pit.

    It sees observations only, and never turns back or looks for a higher route.
    """

    def __init__(self, observation_space: Space[Any], action_space: Space[Any]) -> None:
        """It needs nothing from the spaces."""

    def reset(self, seed: int) -> None:
        """It remembers nothing."""

    def act(self, observation: dict[str, Any]) -> int:
        if observation["rise"]:
            return RIGHT
        tiles = observation["tiles"]
        centre = len(tiles) // 2
        below = tiles[centre:, centre : centre + 2]  # Mario's column and the next, downwards
        free = is_free(below)
        is_over_pit, is_before_pit = (free | (below == OUTSIDE)).all(axis=0)
        if free[1, 0]:  # falling, when a jump is a straight drop
            return JUMP if is_before_pit and not is_over_pit else RIGHT
        return JUMP if is_before_pit or not free[0, 1] else RIGHT
