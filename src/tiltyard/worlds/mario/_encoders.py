"""Mario for a network: the tiles and enemies around him, under each physics."""

from typing import Any

import numpy as np
from gymnasium import Space
from numpy.typing import NDArray

from tiltyard.core._encoder import NO_CHOICE, Choices, Encoder, Floats
from tiltyard.core._kernels import kernel, small_kernel
from tiltyard.worlds.mario._game import level as lv
from tiltyard.worlds.mario._game import observation as seen
from tiltyard.worlds.mario._game.state import JUMP, LEFT, RIGHT, RUN, is_spiny
from tiltyard.worlds.mario._tile_model.rules import MAX_RISE, is_free
from tiltyard.worlds.mario._tiles import OUTSIDE

# Ducking, and running to the left, are seldom needed and only slow learning down.
_ACTIONS = np.array([move | jump for move in (RIGHT | RUN, RIGHT, 0, LEFT) for jump in (0, JUMP)])
_BEHIND, _AHEAD, _ABOVE, _BELOW = 3, 7, 5, 5  # tiles
_COLUMNS, _ROWS = _BEHIND + 1 + _AHEAD, _ABOVE + 1 + _BELOW
_ENEMIES, _ENEMY_INPUTS, _OWN_INPUTS = 4, 9, seen.HAS_FIRE + 1
_ENEMY_SCALE = seen.ENEMY_RANGE / 64  # so that four tiles are 1
_MOTION_SCALE = seen.ENEMY_RANGE / 48


class GameEncoder(Encoder):
    name = "screen"
    config = {  # noqa: RUF012
        "action_repeat": 3,
        "width": 128,
        "learning_rate": 0.003,
        "entropy_weight": 0.015,
        "reward_weight": 3.0,
        "death_penalty": 1.0,
        "patience": 240,
        "proof_starts": 0.3,
        "steps_per_task": 6000,
    }
    inputs = _OWN_INPUTS + len(_ACTIONS) + _ENEMIES * _ENEMY_INPUTS + 2 * _ROWS * _COLUMNS
    outputs = len(_ACTIONS)

    def __init__(self, observation_space: Space[Any], action_space: Space[Any], slots: int) -> None:
        super().__init__(observation_space, action_space, slots)
        self._before = np.zeros((slots, seen.MAX_ENEMIES, 2), np.float32)  # the enemies' offsets

    @staticmethod
    def fits(observation_space: Any, action_space: Space[Any]) -> bool:
        return "grid" in observation_space.spaces

    def encode(self, observations: Any, out: Floats) -> None:
        keys = "grid", "mario", "enemies", "enemy_kinds"
        planes, marios, offsets, kinds = (observations[key] for key in keys)
        _encode(planes, marios, offsets, kinds, self._before, self.last, out)
        self._before = observations["enemies"].copy()

    def actions(self, choices: Choices) -> Choices:
        return _ACTIONS[choices]


@kernel
def _encode(
    planes: NDArray[np.uint8],
    marios: Floats,
    offsets: Floats,
    kinds: Choices,
    before: Floats,
    last: Choices,
    out: Floats,
) -> None:
    for slot in range(len(out)):
        row = out[slot]
        for index in range(_OWN_INPUTS):
            row[index] = marios[slot, index]
        row[seen.CLOCK] = 0  # or the agent would play differently under another time limit
        row[seen.X_IN_TILE] = 2 * row[seen.X_IN_TILE] - 1
        if last[slot] != NO_CHOICE:
            row[_OWN_INPUTS + last[slot]] = 1
        row = row[_OWN_INPUTS + len(_ACTIONS) :]
        for n in range(_ENEMIES):
            if kinds[slot, n]:
                own = row[n * _ENEMY_INPUTS :]
                _encode_enemy(offsets[slot, n], kinds[slot, n], own)
                if last[slot] != NO_CHOICE:
                    _encode_motion(offsets[slot, n], before[slot], own[_ENEMY_INPUTS - 2 :])
        _encode_tiles(planes[slot], row[_ENEMIES * _ENEMY_INPUTS :])


@small_kernel
def _encode_enemy(offset: Floats, kind: int, out: Floats) -> None:
    out[0], out[1], out[2] = 1, is_spiny(kind), kind == lv.PLANT
    for axis in range(2):
        scaled = offset[axis] * _ENEMY_SCALE
        out[3 + axis], out[5 + axis] = min(max(scaled, -1), 1), min(max(3 * scaled, -1), 1)


@small_kernel
def _encode_motion(offset: Floats, before: Floats, out: Floats) -> None:
    """Take an enemy to be the one that was nearest to its place, and give the way between."""
    least = 1.0
    for other in before:
        x, y = (offset[0] - other[0]) * _MOTION_SCALE, (offset[1] - other[1]) * _MOTION_SCALE
        if (other[0] or other[1]) and x * x + y * y < least:
            least, out[0], out[1] = x * x + y * y, x, y


@small_kernel
def _encode_tiles(planes: NDArray[np.uint8], out: Floats) -> None:
    """Write a plane of ground, in which a ledge is half solid, and one of enemies."""
    for down in range(_ROWS):
        for right in range(_COLUMNS):
            y, x = seen.CENTRE - _ABOVE + down, seen.CENTRE - _BEHIND + right
            place = down * _COLUMNS + right
            out[place] = planes[seen.SOLID, y, x] + 0.5 * planes[seen.LEDGE, y, x]
            is_soft = planes[seen.STOMPABLE, y, x] | planes[seen.SHELL, y, x]
            out[_ROWS * _COLUMNS + place] = 1 if planes[seen.SPIKY, y, x] else 0.5 * is_soft


class TileModelEncoder(Encoder):
    name = "tiles"
    config = {"reward_weight": 3.0, "death_penalty": 0.3, "patience": 60}  # noqa: RUF012
    _RADIUS = 6
    _IS_SOLID = (~is_free(np.arange(OUTSIDE + 1, dtype=np.uint8))).astype(np.float32)
    _IS_SOLID[OUTSIDE] = -1

    def __init__(self, observation_space: Any, action_space: Any, slots: int) -> None:
        super().__init__(observation_space, action_space, slots)
        centre = observation_space["tiles"].shape[0] // 2
        radius = min(centre, self._RADIUS)
        self._near = slice(centre - radius, centre + radius + 1)
        self.inputs, self.outputs = MAX_RISE + 1 + (2 * radius + 1) ** 2, int(action_space.n)

    @staticmethod
    def fits(observation_space: Any, action_space: Space[Any]) -> bool:
        return "tiles" in observation_space.spaces

    def encode(self, observations: Any, out: Floats) -> None:
        out[np.arange(len(out)), observations["rise"]] = 1
        near = observations["tiles"][:, self._near, self._near]
        out[:, MAX_RISE + 1 :] = self._IS_SOLID[near].reshape(len(out), -1)
