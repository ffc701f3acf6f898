"""The voxel world's learned agents."""

from collections.abc import Callable, Mapping
from typing import Any, ClassVar

import numpy as np
from gymnasium import Space

from tiltyard.agents._faults import AgentError, SetupError
from tiltyard.agents._llm.replies import FatalServerError
from tiltyard.agents._model_settings import ModelSettings
from tiltyard.builder._language.chat import ChatModel
from tiltyard.builder._language.predictors import load_predictor
from tiltyard.builder._policy.policy import PolicyBuilder, shipped_policy
from tiltyard.core._agent import DEFAULT_TIMEOUT_S
from tiltyard.core._errors import InputError
from tiltyard.worlds.voxel._agents import WALKING_OPTIONS, BuildingAgent
from tiltyard.worlds.voxel._grid import Grid


class AppoAgent(BuildingAgent):
    """Is shown the target, plans its edits, and makes them with the shipped policy."""

    def __init__(self, observation_space: Space[Any], action_space: Space[Any]) -> None:
        super().__init__(PolicyBuilder())


class UnaidedAgent(BuildingAgent):
    """Like `appo`, but its policy is told only which cell to edit, not where to stand or aim."""

    def __init__(self, observation_space: Space[Any], action_space: Space[Any]) -> None:
        super().__init__(PolicyBuilder(shipped_policy("unaided")))


class BuilderAgent(BuildingAgent):
    """Never sees the target: it builds what the language model makes of the dialogue.

    Nobody answers questions in an episode, so it goes by the model's best guess.
    """

    env_options: ClassVar[dict[str, Any]] = WALKING_OPTIONS | {"dialog": True, "target_grid": False}

    def __init__(
        self,
        observation_space: Space[Any],
        action_space: Space[Any],
        *,
        language: ModelSettings | None = None,
        timeout_s: float = DEFAULT_TIMEOUT_S,
    ) -> None:
        super().__init__(PolicyBuilder())
        self._predict: Callable[[str, Grid], tuple[Grid, *tuple[Any, ...]]]
        try:
            self._predict = ChatModel(language, timeout_s).ask if language else load_predictor()
        except InputError as error:  # such as a missing address
            raise AgentError(f"cannot use its language model: {error}") from None

    def _goal(self, observation: Mapping[str, Any]) -> Grid:
        try:
            return self._predict(observation["dialog"], np.asarray(observation["grid"], np.int8))[0]
        except FatalServerError as error:  # every other episode would fail alike
            raise SetupError(*error.problems) from None
