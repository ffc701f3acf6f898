"""Mario's built-in agents."""

from itertools import cycle
from typing import Any

from gymnasium import Space, spaces

from tiltyard.worlds.mario._game import observation as seen
from tiltyard.worlds.mario._game import state as game
from tiltyard.worlds.mario._tile_model.rules import JUMP, RIGHT, is_free
from tiltyard.worlds.mario._tiles import OUTSIDE

HOP_IN_GAME = (*[game.RIGHT | game.RUN | game.JUMP] * 8, *[game.RIGHT | game.RUN] * 10)
HOP_IN_TILE_MODEL = (JUMP, *[RIGHT] * 7)


class BlindAgent:
    """Runs right and jumps as high as it can at a fixed rhythm, whatever it sees."""

    def __init__(self, observation_space: Space[Any], action_space: Space[Any]) -> None:
        is_game = action_space == spaces.Discrete(game.ACTION_COUNT)
        self._hop = HOP_IN_GAME if is_game else HOP_IN_TILE_MODEL
        self.reset(0)

    def reset(self, seed: int) -> None:
        self._actions = cycle(self._hop)

    def act(self, observation: Any) -> int:
        return next(self._actions)


class HeuristicAgent:
    """Runs right, jumps at walls, enemies and the edge of pits, and lands before the next pit.

    It sees observations only, and never turns back or looks for a higher route.
    """

    def __init__(self, observation_space: Space[Any], action_space: Space[Any]) -> None:
        """It needs nothing from the spaces."""

    def reset(self, seed: int) -> None:
        """It remembers nothing."""

    def act(self, observation: dict[str, Any]) -> int:
        return _in_game(observation) if "grid" in observation else _in_tile_model(observation)


def _in_game(observation: dict[str, Any]) -> int:
    mario, grid, here = observation["mario"].tolist(), observation["grid"], seen.CENTRE
    x, speed = here + mario[seen.X_IN_TILE], mario[seen.VX]  # in tiles, and of the top speed
    has_floor = (grid[seen.SOLID] | grid[seen.LEDGE])[here + 1 :].any(axis=0)
    run = game.RIGHT | game.RUN
    if mario[seen.BOOSTING]:
        return run | game.JUMP
    if not mario[seen.GROUNDED]:
        would_overshoot = has_floor[int(x + 1.5 * speed)] and not has_floor[int(x + 4 * speed)]
        should_brake = would_overshoot and mario[seen.VY] > 0 and speed > 0.2
        return game.LEFT | game.RUN if should_brake else run
    ahead = slice(here + 1, int(x + 1.5 + 2.5 * max(speed, 0)))
    is_blocked = grid[[seen.SOLID, seen.STOMPABLE, seen.SPIKY, seen.SHELL], here, ahead].any()
    is_at_edge = not has_floor[int(x + 0.6 * speed)]
    return run | game.JUMP if mario[seen.JUMP_READY] and (is_blocked or is_at_edge) else run


def _in_tile_model(observation: dict[str, Any]) -> int:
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
