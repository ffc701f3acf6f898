"""Playing episodes: one agent and one environment, both kept from task to task."""

import math
import random
import sys
from collections.abc import Callable, MutableSequence
from copy import deepcopy
from dataclasses import dataclass
from time import monotonic
from typing import Any

import gymnasium
import numpy as np

from tiltyard.core._agent import Agent
from tiltyard.core._errors import InputError
from tiltyard.core._identity import derive_seed
from tiltyard.core._registry import load_world
from tiltyard.core._task import Action, Task
from tiltyard.core._world import Options
from tiltyard.evaluation._adapters import build_agent, declared_options, read_action
from tiltyard.evaluation._agents import AgentCode, load
from tiltyard.evaluation._faults import (
    AgentError,
    blaming_the_world,
    describe,
    out_of_time,
    pass_on_interrupt,
)
from tiltyard.evaluation._fingerprint import hash_modules, hash_object
from tiltyard.evaluation._link import ALLOWANCE, DEADLINE, IDLE_CLOCK

MIN_START_S = 60.0  # importing a large library or reading weights may take longer than an episode
NOT_PLAYED = "Not played: "


@dataclass(frozen=True, slots=True, kw_only=True)
class Outcome:
    passed: bool | None = None
    reward: float | None = None
    actions: tuple[Action, ...] = ()
    error: str | None = None


@dataclass(frozen=True, slots=True, kw_only=True)
class Profile:
    """What loading an agent shows about it."""

    env_options: Options
    code: dict[str, str]  # hashes, by module


class Player:
    """Plays in this process. Built-in agents use it directly, users' through a supervisor."""

    def __init__(
        self, code: AgentCode, timeout_s: float, clock: MutableSequence[float] | None = None
    ) -> None:
        self._code = code
        self._timeout_s = timeout_s
        self._clock = list(IDLE_CLOCK) if clock is None else clock
        self._left_s = math.inf
        self._found: Any = None
        self._env: gymnasium.Env[Any, Any] | None = None
        self._agent: Agent | None = None

    def load(self) -> Profile:
        """Import the agent, or raise an AgentError."""
        self._begin(max(self._timeout_s, MIN_START_S), seed=0)
        profile: Profile = self._call(self._load)
        return profile

    def prepare(self, task: Task, options: Options) -> None:
        """Build the environment and the agent, once. Raise an InputError for a refused task."""
        if self._found is None:
            self.load()
        if self._env is None:
            with blaming_the_world(task):
                self._env = load_world(task.world).make_env(task, options)
        if self._agent is None:
            # Copies, since the agent may draw from them.
            seen, self._actions = deepcopy((self._env.observation_space, self._env.action_space))
            self._actions.seed(0)
            self._begin(max(self._timeout_s, MIN_START_S), seed=0)
            self._agent = self._call(build_agent, self._found, seen, self._actions)

    def play(self, task: Task, seed: int, options: Options) -> Outcome:
        actions: list[Action] = []
        try:
            with blaming_the_world(task):
                self.prepare(task, options)
                return self._play(task, seed, actions)
        except InputError as error:
            return Outcome(error=NOT_PLAYED + " ".join(p.message for p in error.problems))
        except AgentError as error:
            return failure(error, tuple(actions))

    def close(self) -> None:
        if self._env is not None:
            self._env.close()
        self._found = self._env = self._agent = None

    def _load(self) -> Profile:
        before = set(sys.modules)
        self._found, home = load(self._code)
        options = declared_options(self._found)
        if self._code.is_built_in:
            return Profile(env_options=options, code={})
        imported = [module for name, module in list(sys.modules.items()) if name not in before]
        code = hash_modules(home, imported)
        if self._code.pickled is not None:
            code["the object or its data"] = hash_object(self._found)
        return Profile(env_options=options, code=code)

    def _play(self, task: Task, seed: int, actions: list[Action]) -> Outcome:
        env, agent = self._env, self._agent
        assert env is not None and agent is not None
        space = env.action_space
        observation, info = env.reset(seed=seed, options={"task": task})
        own_seed = derive_seed(seed, "agent")  # not the stream that laid out the task
        self._actions.seed(own_seed)
        self._begin(self._timeout_s, own_seed)
        self._call(agent.reset, seed)
        total, is_over = 0.0, False
        while not is_over:
            actions.append(read_action(self._call(agent.act, observation), space))
            observation, reward, terminated, truncated, info = env.step(actions[-1])
            total += float(reward)
            is_over = terminated or truncated
        return Outcome(passed=bool(info["passed"]), reward=round(total, 9), actions=tuple(actions))

    def _begin(self, allowance_s: float, seed: int) -> None:
        """Give a user's agent its time, and seed the generators that it may use unasked."""
        if self._code.is_built_in:
            return  # the process is the caller's, and so are its generators
        self._left_s = self._clock[ALLOWANCE] = allowance_s
        random.seed(seed)
        np.random.seed(seed)
        if torch := sys.modules.get("torch"):
            torch.manual_seed(seed)

    def _call(self, function: Callable[..., Any], *arguments: Any) -> Any:
        """Call the agent's code, on the agent's time."""
        deadline = self._clock[DEADLINE] = monotonic() + self._left_s
        try:
            result = function(*arguments)
        except AgentError:
            raise
        except BaseException as error:
            if self._code.is_built_in:
                pass_on_interrupt(error)
            raise AgentError(f"raised {describe(error)}") from error
        finally:
            self._clock[DEADLINE] = math.inf
        self._left_s = deadline - monotonic()
        if self._left_s < 0:
            raise out_of_time(self._clock[ALLOWANCE])
        return result


def failure(error: AgentError, actions: tuple[Action, ...] = ()) -> Outcome:
    return Outcome(error=f"The agent {error}", actions=actions)
