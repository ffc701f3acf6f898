"""The arena for a network: what each ray meets and how near, and the agent's own motion."""

import math
from typing import Any

import numpy as np
from gymnasium import Space

from tiltyard.core._encoder import NO_CHOICE, Choices, Encoder, Floats
from tiltyard.core._kernels import kernel, small_kernel
from tiltyard.worlds.arena._rules.constants import FULL_HEALTH, SIDE, Tag
from tiltyard.worlds.arena._rules.rays import RAY_LENGTH, READING_SIZE, TAG_COUNT

WALL, GOAL, FOOD, HARM, OTHER, NEAR, FAR = range(7)  # a ray's inputs; the fence has no flag
_RAY_INPUTS, _BODY_INPUTS = FAR + 1, 9
_CHOICES = 6  # the actions that do not go backwards, where no ray looks
_NEAR_UNITS, _USUAL_SPEED, _USUAL_HEIGHT = 4.0, 16.0, 2.0

_FENCE = int(Tag.ARENA)
_KINDS = np.full(TAG_COUNT, OTHER)
_KINDS[[Tag.IMMOVABLE, Tag.GOOD_GOAL, Tag.GOOD_GOAL_MULTI]] = WALL, GOAL, FOOD
_KINDS[[Tag.BAD_GOAL, Tag.DEATH_ZONE, Tag.HOT_ZONE]] = HARM


class RayEncoder(Encoder):
    name = "rays"
    env_options = {"useRayCasts": True, "raysPerSide": 7, "rayMaxDegrees": 90}  # noqa: RUF012
    config = {  # noqa: RUF012
        "action_repeat": 5,
        "batch": 2048,
        "learning_rate": 0.008,
        "entropy_weight": 0.001,
        "steps_per_task": 60_000,
    }
    outputs = _CHOICES

    def __init__(self, observation_space: Any, action_space: Space[Any], slots: int) -> None:
        super().__init__(observation_space, action_space, slots)
        rays = observation_space["rays"].shape[0] // READING_SIZE
        self.inputs = _BODY_INPUTS + _CHOICES + rays * _RAY_INPUTS
        self._before = np.zeros((slots, 3), np.float32)  # each agent's last position

    @staticmethod
    def fits(observation_space: Any, action_space: Space[Any]) -> bool:
        return "rays" in observation_space.spaces and "camera" not in observation_space.spaces

    def encode(self, observations: Any, out: Floats) -> None:
        keys = ("rays", "health", "velocity", "position")
        rays, health, velocity, position = (observations[key] for key in keys)
        _encode(rays, health, velocity, position, self._before, self.last, out)


@kernel
def _encode(
    readings: Floats,
    health: Floats,
    velocities: Floats,
    positions: Floats,
    before: Floats,
    last: Choices,
    out: Floats,
) -> None:
    for slot in range(len(out)):
        row, (x, y, z) = out[slot], positions[slot]
        row[0] = health[slot, 0] / FULL_HEALTH
        for axis in range(3):
            row[1 + axis] = velocities[slot, axis] / _USUAL_SPEED
        row[4], row[5], row[6] = 2 * x / SIDE - 1, math.tanh(y / _USUAL_HEIGHT), 2 * z / SIDE - 1
        if last[slot] != NO_CHOICE:
            # No sensor gives the heading, but the way just gone does.
            row[7], row[8] = math.tanh(x - before[slot, 0]), math.tanh(z - before[slot, 2])
            row[_BODY_INPUTS + last[slot]] = 1
        before[slot, 0], before[slot, 2] = x, z
        _encode_rays(readings[slot], row[_BODY_INPUTS + _CHOICES :])


@small_kernel
def _encode_rays(readings: Floats, out: Floats) -> None:
    for ray in range(len(readings) // READING_SIZE):
        reading, inputs = readings[ray * READING_SIZE :], out[ray * _RAY_INPUTS :]
        for tag in range(_FENCE + 1, TAG_COUNT):
            inputs[_KINDS[tag]] += reading[tag]
        distance = reading[READING_SIZE - 1] * RAY_LENGTH
        inputs[NEAR], inputs[FAR] = _NEAR_UNITS / (_NEAR_UNITS + distance), distance / SIDE
