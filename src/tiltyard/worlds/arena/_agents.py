"""The two baselines of the Animal-AI papers, and the trivial agents of an audit."""

from collections.abc import Mapping
from itertools import cycle
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from tiltyard.worlds.arena._rules.constants import BACK, FORWARD, LEFT, RIGHT, STRAIGHT, Tag


class RandomAgent:
    """Holds each random action for about five steps."""

    def __init__(self, observation_space: Any, action_space: Any) -> None:
        self._action_count = int(action_space.n)
        self.reset(0)

    def reset(self, seed: int) -> None:
        self._rng = np.random.default_rng(seed)
        self._action, self._steps_left = 0, 0

    def act(self, observation: Any) -> int:
        if self._steps_left <= 0:
            self._action = int(self._rng.integers(self._action_count))
            self._steps_left = round(self._rng.normal(5, 1))
        self._steps_left -= 1
        return self._action


class HeuristicAgent:
    """Drives at good goals that its rays see and backs away from bad ones. Else it carries on."""

    env_options: ClassVar = {"useRayCasts": True, "raysPerSide": 7, "rayMaxDegrees": 30}

    def __init__(self, observation_space: Any, action_space: Any) -> None:
        self.reset(0)

    def reset(self, seed: int) -> None:
        self._action = LEFT

    def act(self, observation: Mapping[str, Any]) -> int:
        return self.steer(observation["rays"].reshape(-1, len(Tag) + 2))

    def steer(self, readings: NDArray[Any]) -> int:
        """Choose an action, given a row for each ray: one-hot tags, a miss flag and a distance."""
        tags = readings[:, :-2].argmax(axis=1).tolist()
        sides = {STRAIGHT: tags[:1], LEFT: tags[2::2], RIGHT: tags[1::2]}
        for tag in (Tag.GOOD_GOAL_MULTI, Tag.GOOD_GOAL):
            for turn, seen in sides.items():
                if tag in seen:
                    self._action = 3 * FORWARD + turn
                    return self._action
        for turn, seen in sides.items():
            if Tag.BAD_GOAL in seen:
                # Turning away from it too.
                self._action = 3 * BACK + {LEFT: RIGHT, RIGHT: LEFT}.get(turn, turn)
                break
        return self._action


class BlindAgent:
    """Drives on, turns a right angle to the right, and repeats that, whatever it observes."""

    _ROUTINE = (3 * FORWARD,) * 20 + (RIGHT,) * 15

    def __init__(self, observation_space: Any, action_space: Any) -> None:
        self.reset(0)

    def reset(self, seed: int) -> None:
        self._actions = cycle(self._ROUTINE)

    def act(self, observation: Any) -> int:
        return next(self._actions)


class MemorylessAgent:
    """Drives at a good goal while it sees one, turns on the spot if not, and waits in the dark."""

    # Rays work in a blackout, so a tiny camera tells it when to ignore them.
    env_options: ClassVar = HeuristicAgent.env_options | {"useCamera": True, "resolution": 4}

    def __init__(self, observation_space: Any, action_space: Any) -> None:
        self._steering = HeuristicAgent(observation_space, action_space)

    def reset(self, seed: int) -> None:
        """There is nothing to forget."""

    def act(self, observation: Mapping[str, Any]) -> int:
        self._steering.reset(0)
        return self._steering.act(observation) if observation["camera"].any() else 0
