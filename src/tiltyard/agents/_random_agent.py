"""The baseline for worlds that bring no `random` agent of their own."""

from copy import deepcopy
from typing import Any

from gymnasium import Space

from tiltyard.core._identity import derive_seed
from tiltyard.core._task import Action


class RandomAgent:
    """Draws each action afresh from the action space."""

    def __init__(self, observation_space: Space[Any], action_space: Space[Any]) -> None:
        self._actions = deepcopy(action_space)

    def reset(self, seed: int) -> None:
        # With the seed itself, it would draw the very numbers that laid out the task.
        self._actions.seed(derive_seed(seed, "random agent"))

    def act(self, observation: Any) -> Action:
        return self._actions.sample()
