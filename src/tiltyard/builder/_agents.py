"""The voxel world's learned agents."""

from collections.abc import Mapping
from typing import Any, ClassVar

import numpy as np
from gymnasium import Space

from tiltyard.builder._language.predictors import load_predictor
from tiltyard.builder._policy.policy import PolicyBuilder
from tiltyard.worlds.voxel._agents import WALKING_OPTIONS, BuildingAgent
from tiltyard.worlds.voxel._grid import Grid


class AppoAgent(BuildingAgent):
    """Is shown the target, plans its edits, and makes them with the shipped policy."""

    def __init__(self, observation_space: Space[Any], action_space: Space[Any]) -> None:
        super().__init__(PolicyBuilder())


class BuilderAgent(BuildingAgent):
    """Never sees the target: it builds what the language model makes of the dialogue.

    Nobody answers questions in an episode, so it goes by the model's best guess.
    """

    env_options: ClassVar[dict[str, Any]] = WALKING_OPTIONS | {"dialog": True, "target_grid": False}

    def __init__(self, observation_space: Space[Any], action_space: Space[Any]) -> None:
        super().__init__(PolicyBuilder())
        self._predict = load_predictor()

    def _goal(self, observation: Mapping[str, Any]) -> Grid:
        return self._predict(observation["dialog"], np.asarray(observation["grid"], np.int8)).grid
