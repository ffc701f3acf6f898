"""The voxel world's built-in agent. The learned ones are in `builder/_agents.py`."""

from collections.abc import Mapping
from typing import Any, ClassVar, Protocol

import numpy as np
from gymnasium import Space

from tiltyard.worlds.voxel._grid import Grid
from tiltyard.worlds.voxel._scripted import ScriptedBuilder

WALKING_OPTIONS = {"mode": "walking", "select_and_place": True, "vector": True}


class Builder(Protocol):
    """Turns a grid into discrete actions, in an environment with WALKING_OPTIONS."""

    is_done: bool

    def reset(self, goal: Grid, seed: int = 0) -> None: ...

    def act(self, observation: Mapping[str, Any]) -> int: ...


class BuildingAgent:
    """Lets a builder work on the goal that the first observation gives."""

    env_options: ClassVar[dict[str, Any]] = WALKING_OPTIONS | {"target_grid": True}

    def __init__(self, builder: Builder) -> None:
        self._builder = builder
        self.reset(0)

    def reset(self, seed: int) -> None:
        self._seed, self._has_goal = seed, False

    def act(self, observation: Mapping[str, Any]) -> int:
        if not self._has_goal:
            self._builder.reset(self._goal(observation), self._seed)
            self._has_goal = True
        return self._builder.act(observation)

    def _goal(self, observation: Mapping[str, Any]) -> Grid:
        return np.asarray(observation["target_grid"], np.int8)


class ScriptedAgent(BuildingAgent):
    """Is shown the target, plans its edits, and makes them by fixed routines."""

    def __init__(self, observation_space: Space[Any], action_space: Space[Any]) -> None:
        super().__init__(ScriptedBuilder())
