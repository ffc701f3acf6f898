"""A simulator for any world: its own, or a loop over its environments."""

from collections.abc import Sequence
from copy import deepcopy
from dataclasses import replace
from typing import Any

import numpy as np
from gymnasium.vector.utils import batch_space, concatenate, create_empty_array, iterate

from tiltyard.core._endings import read_ending
from tiltyard.core._errors import InputError
from tiltyard.core._sim import Flags, Sim, Steps
from tiltyard.core._task import Action, Ending, Task
from tiltyard.core._world import Batched, Options, World
from tiltyard.tasks._pool import TaskSampler, TaskSource, as_sampler, draw_episode

KEPT_REPLAYS = 256  # a replay can cost more than the episode that follows it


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


class EpisodeLoader:
    """Starts episodes in a simulator, each after its task's `prefix`."""

    def __init__(self, sim: Sim, world: World, options: Options) -> None:
        self._sim, self._world, self._options = sim, world, options
        self._single: Sim | None = None  # since one slot of a batch cannot step alone
        # By task and seed: the longest prefix that was replayed, and states after parts of it.
        self._replays: dict[tuple[str, int], tuple[tuple[Action, ...], dict[int, Any]]] = {}

    def load(self, slot: int, task: Task, seed: int) -> None:
        if not task.prefix:
            self._sim.load(slot, task, seed)
            return
        length = len(task.prefix)
        longest, states = self._replays.pop((task.id, seed), ((), {}))
        if longest[:length] != task.prefix:
            longest, states = task.prefix, {}
        if length not in states:
            self._replay(task, seed, states)
        self._replays[task.id, seed] = longest, states
        if len(self._replays) > KEPT_REPLAYS:
            del self._replays[next(iter(self._replays))]
        self._sim.set_state(slot, states[length])

    def _replay(self, task: Task, seed: int, states: dict[int, Any]) -> None:
        """Add the state after the prefix, and after some shorter ones, for later starts."""
        whole, length = replace(task, prefix=()), len(task.prefix)
        single = self._single = self._single or make_sim(self._world, 1, self._options, whole)
        if known := max((steps for steps in states if steps < length), default=0):
            single.set_state(0, states[known])
        else:
            single.load(0, whole, seed)
        for steps in range(known + 1, length + 1):
            single.step(single.stack_actions([task.prefix[steps - 1]]))
            if steps == length or (not known and steps % max(16, length // 4) == 0):
                states[steps] = single.get_state(0)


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
