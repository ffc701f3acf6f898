"""Actions, steps and specs, with the fields that `mlagents_envs.base_env` gives them."""

from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple, TypeVar

import numpy as np
from numpy.typing import ArrayLike, NDArray

Floats = NDArray[np.float32]
Ints = NDArray[np.int32]
Step = TypeVar("Step")


class ActionTuple:
    """Actions, a row for each agent. The part that is left out has no columns.

    Args:
        continuous: Kept as float32. The arena has no use for it.
        discrete: Kept as int32: `[[move, turn]]`.
    """

    def __init__(
        self, continuous: ArrayLike | None = None, discrete: ArrayLike | None = None
    ) -> None:
        self._continuous: Floats | None = None
        self._discrete: Ints | None = None
        if continuous is not None:
            self.add_continuous(continuous)
        if discrete is not None:
            self.add_discrete(discrete)

    @property
    def continuous(self) -> Floats:
        if self._continuous is None:
            return np.zeros((_rows(self._discrete), 0), np.float32)
        return self._continuous

    @property
    def discrete(self) -> Ints:
        if self._discrete is None:
            return np.zeros((_rows(self._continuous), 0), np.int32)
        return self._discrete

    def add_continuous(self, continuous: ArrayLike) -> None:
        self._continuous = np.asarray(continuous, np.float32)

    def add_discrete(self, discrete: ArrayLike) -> None:
        self._discrete = np.asarray(discrete, np.int32)


def _rows(part: NDArray[Any] | None) -> int:
    return 0 if part is None else len(part)


class ActionSpec(NamedTuple):
    continuous_size: int
    discrete_branches: tuple[int, ...]

    @property
    def discrete_size(self) -> int:
        return len(self.discrete_branches)

    def is_discrete(self) -> bool:
        return self.discrete_size > 0 and self.continuous_size == 0

    def is_continuous(self) -> bool:
        return self.discrete_size == 0 and self.continuous_size > 0

    def empty_action(self, n_agents: int) -> ActionTuple:
        return ActionTuple(discrete=np.zeros((n_agents, self.discrete_size)))

    def random_action(self, n_agents: int) -> ActionTuple:
        """Draw from NumPy's global generator, which is the one that scripts seed."""
        draws = np.random.random((n_agents, self.discrete_size))  # `randint` is slower than a step
        return ActionTuple(discrete=draws * self.discrete_branches)


class ObservationSpec(NamedTuple):
    shape: tuple[int, ...]
    name: str


class BehaviorSpec(NamedTuple):
    observation_specs: list[ObservationSpec]
    action_spec: ActionSpec


class DecisionStep(NamedTuple):
    obs: list[Floats]
    reward: np.float32
    agent_id: int
    action_mask: list[NDArray[np.bool_]] | None
    group_id: int
    group_reward: np.float32


class TerminalStep(NamedTuple):
    obs: list[Floats]
    reward: np.float32
    interrupted: bool
    agent_id: int
    group_id: int
    group_reward: np.float32


class _Steps(Mapping[int, Step]):
    agent_id: Ints

    @property
    def agent_id_to_index(self) -> dict[int, int]:
        return {agent: index for index, agent in enumerate(self)}

    def __len__(self) -> int:
        return len(self.agent_id)

    def __iter__(self) -> Iterator[int]:
        return map(int, self.agent_id)


class DecisionSteps(_Steps[DecisionStep]):
    """The agents that await an action, by id. Every array has a row for each of them.

    Args:
        obs: An array for each sensor.
        reward: Since the last report.
        agent_id: The ids.
        action_mask: For each branch, which of its actions are forbidden. In the arena none is.
        group_id, group_reward: 0 in the arena, which has no groups.
    """

    def __init__(
        self,
        obs: list[Floats],
        reward: Floats,
        agent_id: Ints,
        action_mask: list[NDArray[np.bool_]] | None,
        group_id: Ints,
        group_reward: Floats,
    ) -> None:
        self.obs, self.reward, self.agent_id, self.action_mask = obs, reward, agent_id, action_mask
        self.group_id, self.group_reward = group_id, group_reward

    def __getitem__(self, agent_id: int) -> DecisionStep:
        row = self.agent_id_to_index[agent_id]
        return DecisionStep(
            [sensor[row] for sensor in self.obs],
            self.reward[row],
            agent_id,
            self.action_mask and [branch[row] for branch in self.action_mask],
            self.group_id[row],
            self.group_reward[row],
        )

    @staticmethod
    def empty(spec: BehaviorSpec) -> "DecisionSteps":
        rewards, ids = np.zeros(0, np.float32), np.zeros(0, np.int32)
        return DecisionSteps(_no_observations(spec), rewards, ids, None, ids, rewards)


class TerminalSteps(_Steps[TerminalStep]):
    """The agents whose episode has just ended, by id. Every array has a row for each of them.

    Args:
        obs: The episode's last observation, an array for each sensor.
        reward: Its last reward.
        interrupted: Whether it was cut off. Running out of time or health does not count.
        agent_id: The ids.
        group_id, group_reward: 0 in the arena, which has no groups.
    """

    def __init__(
        self,
        obs: list[Floats],
        reward: Floats,
        interrupted: NDArray[np.bool_],
        agent_id: Ints,
        group_id: Ints,
        group_reward: Floats,
    ) -> None:
        self.obs, self.reward, self.interrupted, self.agent_id = obs, reward, interrupted, agent_id
        self.group_id, self.group_reward = group_id, group_reward

    def __getitem__(self, agent_id: int) -> TerminalStep:
        row = self.agent_id_to_index[agent_id]
        return TerminalStep(
            [sensor[row] for sensor in self.obs],
            self.reward[row],
            self.interrupted[row],
            agent_id,
            self.group_id[row],
            self.group_reward[row],
        )

    @staticmethod
    def empty(spec: BehaviorSpec) -> "TerminalSteps":
        rewards, ids = np.zeros(0, np.float32), np.zeros(0, np.int32)
        return TerminalSteps(_no_observations(spec), rewards, np.zeros(0, bool), ids, ids, rewards)


def _no_observations(spec: BehaviorSpec) -> list[Floats]:
    return [np.zeros((0, *sensor.shape), np.float32) for sensor in spec.observation_specs]
