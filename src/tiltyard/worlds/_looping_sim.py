"""A simulator for any world: its own, or a loop over its environments."""

from collections.abc import Sequence
from copy import deepcopy
from typing import Any

import numpy as np
from gymnasium.vector.utils import batch_space, concatenate, create_empty_array, iterate

from tiltyard.core._endings import read_ending
from tiltyard.core._errors import InputError
from tiltyard.core._sim import Flags, Sim, Steps
from tiltyard.core._task import Action, Ending, Task
from tiltyard.core._world import Batched, Options, World
from tiltyard.tasks._pool import TaskSampler, TaskSource, as_sampler, draw_episode


def make_sim(
    world: World, size: int, options: Options, tasks: TaskSource | TaskSampler | None
) -> Sim:
    """`tasks` serves a world that has only `make_env`, which needs a task to tell its spaces."""
    if isinstance(world, Batched):
        return world.make_sim(size, options)
    if tasks is None:
        raise InputError(f"the {world.name} world needs task=... from the start.")
    task, _ = draw_episode(as_sampler(tasks, world, None), world, np.random.default_rng(0), None)
    return LoopingSim(world, size, options, task)


class LoopingSim(Sim):
    """An environment in each slot, stepped in turn."""

    def __init__(self, world: World, size: int, options: Options, task: Task) -> None:
        super().__init__(size)
        self._envs = [world.make_env(task, options) for _ in range(size)]
        self._bare: list[Any] = [env.unwrapped for env in self._envs]
        self.observation_space = self._envs[0].observation_space
        self.action_space = self._envs[0].action_space
        self._observations: list[Any] = [None] * size
        self._infos: list[dict[str, Any]] = [{} for _ in range(size)]
        self._is_running = [False] * size
        self._endings: list[Ending | None] = [None] * size

    def load(self, slot: int, task: Task, seed: int) -> None:
        self._is_running[slot] = False
        started = self._envs[slot].reset(seed=seed, options={"task": task})
        (self._observations[slot], self._infos[slot]), self._is_running[slot] = started, True

    def step(self, actions: Sequence[Action]) -> Steps:
        steps = Steps.zeros(self.size)
        for slot, env in enumerate(self._envs):
            if self._is_running[slot]:
                seen, reward, terminated, truncated, info = env.step(actions[slot])
                self._observations[slot], self._infos[slot] = seen, info
                if terminated or truncated:
                    self._is_running[slot], steps.passed[slot] = False, info["passed"]
                    self._endings[slot] = read_ending(info, terminated=terminated)
                steps.reward[slot] = reward
                steps.terminated[slot], steps.truncated[slot] = terminated, truncated
        return steps

    def observe(self) -> Any:
        space = self.observation_space
        batch: Any = create_empty_array(space, self.size)
        return concatenate(space, self._observations, batch)

    def observe_slot(self, slot: int) -> Any:
        return deepcopy(self._observations[slot])

    def get_state(self, slot: int) -> object:
        return self._bare[slot].get_state(), self._is_running[slot], self._endings[slot]

    def set_state(self, slot: int, state: Any) -> None:
        inner, self._is_running[slot], self._endings[slot] = state
        self._observations[slot] = self._bare[slot].set_state(inner)

    def slot_info(self, slot: int) -> dict[str, Any]:
        return self._infos[slot]

    def ending(self, slot: int) -> Ending | None:
        return self._endings[slot]

    def action_masks(self) -> Flags:
        if hasattr(self._bare[0], "action_masks"):
            return np.array([env.action_masks() for env in self._bare], np.bool_)
        return super().action_masks()

    def plain_action(self, action: Any) -> Action:
        own = getattr(self._bare[0], "plain_action", None)
        return own(action) if own else super().plain_action(action)

    def stack_actions(self, actions: Sequence[Action]) -> Sequence[Action]:
        return actions

    def read_actions(self, actions: Any) -> Sequence[Action]:
        return list(iterate(batch_space(self.action_space, self.size), actions))

    def close(self) -> None:
        for env in self._envs:
            env.close()
