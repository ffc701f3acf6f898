"""The Gymnasium environment for one episode at a time, in any world."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Sequence
from typing import Any

import gymnasium
import numpy as np
from numpy.typing import NDArray

from tiltyard.core._endings import ending_fields, read_ending
from tiltyard.core._errors import InputError
from tiltyard.core._picture import render
from tiltyard.core._registry import load_world
from tiltyard.core._sim import DIGIT_CONTROLS, Flags, digit_action, plain_entry
from tiltyard.core._task import Action, Episode, Task, Verdict
from tiltyard.core._world import Options, SolvesFromStates, World
from tiltyard.tasks._pool import (
    TaskSampler,
    TaskSource,
    allowance_of,
    as_sampler,
    draw_episode,
    first_sampler,
)
from tiltyard.worlds._looping_sim import make_sim

Info = dict[str, Any]

CALL_S = 10e-6  # roughly what Python adds to a step
NO_TASK = "there is no task. Pass task=... to make, or in reset's options."


class TaskEnv(gymnasium.Env[Any, Any], ABC):
    """Plays one task per episode.

    `reset(seed=N)` starts the very episode that `tiltyard check --seed N` judges, and
    `reset(options={"task": ...})` picks the task. Each `info` has the task's `labels`, and the last
    one has `passed`, `ending`, `ending_cause` and `is_fatal`. A subclass names its world, sets its
    spaces and writes `start` and `advance`.

    Args:
        task: A Task, file, template, folder or family; a list of those, which get equal shares
            of the episodes; a mapping from those to weights; or a `TaskSampler`.
        render_mode: "rgb_array" draws the episode from above.
        split: "train" or "test", to play only those tasks. A family's default is "train".
        difficulty: For families: 1 to 10, or a range such as "3-6".
        **options: The world's.
    """

    world_name: str
    metadata = {"render_modes": ["rgb_array"], "render_fps": 10}  # noqa: RUF012
    is_turn_based = False  # then a key acts once, however long it is held

    def __init__(
        self,
        task: TaskSource | TaskSampler | None = None,
        render_mode: str | None = None,
        *,
        split: str | None = None,
        difficulty: int | str | Sequence[int] | None = None,
        **options: Any,
    ) -> None:
        self.render_mode = checked_render_mode(render_mode, self.metadata["render_modes"])
        self.world = load_world(self.world_name)
        self.options = self.world.read_options(options)
        self.__choice = split, difficulty  # mangled, so that no subclass's attribute collides
        self.__sampler = first_sampler(task, self.world, self.options, split, difficulty)
        self._task: Task | None = None
        self._seed, self.__reward = 0, 0.0
        self._actions: list[Action] = []
        self._has_ended = True

    @property
    def task(self) -> Task:
        """The task of the present episode."""
        if self._task is None:
            raise gymnasium.error.ResetNeeded("Call reset first.")
        return self._task

    @property
    def steps(self) -> int:
        """How many the episode has taken. In `advance`, the present one is not yet counted."""
        return len(self._actions)

    def reset(self, *, seed: int | None = None, options: Info | None = None) -> tuple[Any, Info]:
        super().reset(seed=seed)
        chosen = (options or {}).get("task")
        sampler = (
            self.__sampler if chosen is None else as_sampler(chosen, self.world, *self.__choice)
        )
        if sampler is None:
            raise InputError(NO_TASK)
        if allowance := allowance_of(sampler):
            allowance.add_steps(self.steps * self._step_s())
            allowance.add_resets(not self._has_ended)
        self._task, self._seed = draw_episode(sampler, self.world, self.np_random, seed)
        self._actions, self.__reward, self._has_ended = [], 0.0, False
        observation = self.start(self._task, self._seed)
        for action in self._task.prefix:
            observation = self.advance(action)[0]
            self._actions.append(action)
        return observation, self._info()

    def step(self, action: Action) -> tuple[Any, float, bool, bool, Info]:
        if self._has_ended:
            raise gymnasium.error.ResetNeeded("No episode is running. Call reset.")
        action = self.plain_action(action)
        observation, reward, terminated, truncated, info = self.advance(action)
        self._actions.append(action)
        self.__reward += reward
        self._has_ended = terminated or truncated
        if self._has_ended:
            passed = bool(info.get("passed"))
            ending = read_ending(info | {"passed": passed}, terminated=terminated)
            info = info | ending_fields(ending)
            if self.__sampler is not None:
                self.__sampler.update([self.__episode(passed=passed)])
        return observation, reward, terminated, truncated, self._info() | info

    def solve(self, budget: int | None = None) -> Verdict:
        """Search for a pass from the present state, in the time that is left. No step is taken.

        Args:
            budget: Search nodes, by default as many as the world's prover gives a task.

        Returns:
            A verdict, whose solution is the actions to take from here.

        Raises:
            InputError: If steps were taken in a world that has no `solve_from`.
        """
        world, actions = self.world, tuple(self._actions)
        if isinstance(world, SolvesFromStates):
            return world.solve_from(self.task, self._seed, self.options, actions, budget)
        if actions:
            raise InputError(f"the {world.name} world solves only from the start. Call reset.")
        return world.solve(self.task, self._seed, self.options, budget)

    def render(self) -> NDArray[np.uint8] | None:
        if self.render_mode is None:
            return None
        return view_from_above(self.world, self.task, self._seed, self.options, self._actions)

    def view(self, size: int) -> NDArray[np.uint8] | None:
        """Return what the agent sees, `size` pixels square, in a world that has such a view."""
        return None

    def action_for(self, keys: Collection[str]) -> Action | None:
        """Return the action of some keys, or None if no step is taken.

        Keys are up, down, left, right, space and shift, and other letters and digits by name.
        """
        return digit_action(keys, self.action_space)

    def controls(self) -> str:
        """Say what the keys do."""
        return DIGIT_CONTROLS

    def get_state(self) -> object:
        """Return a copy of the episode as it stands, for `set_state`. It can be pickled."""
        progress = tuple(self._actions), self.__reward, self._has_ended
        return self.task, self._seed, *progress, self.copy_state()

    def set_state(self, state: Any) -> Any:
        """Go back or forward to a copied state, and return the observation there."""
        self._task, self._seed, actions, self.__reward, self._has_ended, inner = state
        self._actions = list(actions)
        return self.restore_state(inner)

    def _step_s(self) -> float:
        return CALL_S

    def __episode(self, *, passed: bool) -> Episode:
        return Episode(
            task=self.task, seed=self._seed, passed=passed, reward=self.__reward, steps=self.steps
        )

    def _info(self) -> Info:
        return {"task": self.task.name, "labels": dict(self.task.labels)}

    @abstractmethod
    def start(self, task: Task, seed: int) -> Any:
        """Begin an episode and return its first observation."""

    @abstractmethod
    def advance(self, action: Action) -> tuple[Any, float, bool, bool, Info]:
        """Take a step, and return what `step` does. The last step's info has `passed`.

        After a failure it may have an `ending`: words, or an `Ending`.
        """

    def plain_action(self, action: Any) -> Action:
        """Return the action as plain JSON data, or raise a ValueError."""
        if not self.action_space.contains(action):
            raise ValueError(f"{action!r} is not an action. Give one of {self.action_space}.")
        if isinstance(self.action_space, gymnasium.spaces.Discrete):
            return int(action)
        return action.tolist() if isinstance(action, np.generic | np.ndarray) else action

    def copy_state(self) -> object:
        """Return what `restore_state` needs besides the task, the seed and the actions."""
        return None

    def restore_state(self, state: Any) -> Any:
        """Take up a copied state and return its observation. By default the episode is replayed."""
        actions, self._actions = self._actions, []
        observation = self.start(self.task, self._seed)
        for action in actions:
            observation = self.advance(action)[0]
            self._actions.append(action)
        return observation


class SimEnv(TaskEnv):
    """A world's simulator with one slot. Its other arguments are `TaskEnv`'s."""

    def __init__(
        self, task: TaskSource | TaskSampler | None = None, *, world: str, **settings: Any
    ) -> None:
        self.world_name = world
        super().__init__(task, **settings)
        self.sim = make_sim(self.world, 1, self.options, task)
        self.observation_space = self.sim.observation_space
        self.action_space = self.sim.action_space
        self.metadata = self.metadata | {"render_fps": self.sim.steps_per_s}
        self.is_turn_based = self.sim.is_turn_based

    def start(self, task: Task, seed: int) -> Any:
        self.sim.load(0, task, seed)
        return self.sim.observe_slot(0)

    def advance(self, action: Action) -> tuple[Any, float, bool, bool, Info]:
        sim, info = self.sim, {}
        steps = sim.step(sim.stack_actions([action]))
        terminated, truncated = steps.terminated.item(), steps.truncated.item()
        if terminated or truncated:
            info = {key: plain_entry(column, 0) for key, column in sim.final_infos().items()}
            info["passed"] = steps.passed.item()
            info["ending"] = None if info["passed"] else sim.ending(0)
        return sim.observe_slot(0), steps.reward.item(), terminated, truncated, info

    def plain_action(self, action: Any) -> Action:
        return self.sim.plain_action(action)

    def copy_state(self) -> object:
        return self.sim.get_state(0)

    def restore_state(self, state: Any) -> Any:
        self.sim.set_state(0, state)
        return self.sim.observe_slot(0)

    def action_masks(self) -> Flags:
        """Return which actions are legal, under the name that maskable PPO looks for."""
        masks: Flags = self.sim.action_masks()[0]
        return masks

    def possible_steps(self) -> list[str]:
        """Return the legal actions, as text."""
        legal = np.flatnonzero(self.action_masks()).tolist()
        return [self.sim.describe_action(0, action) for action in legal]

    def view(self, size: int) -> NDArray[np.uint8] | None:
        return self.sim.view(0, size)

    def action_for(self, keys: Collection[str]) -> Action | None:
        return self.sim.action_for(keys)

    def controls(self) -> str:
        return self.sim.controls()

    def close(self) -> None:
        self.sim.close()

    def _step_s(self) -> float:
        return CALL_S + self.sim.step_s

    def _info(self) -> Info:
        return super()._info() | self.sim.slot_info(0)


def checked_render_mode(mode: str | None, modes: Sequence[str]) -> str | None:
    if mode not in (None, *modes):
        raise InputError(f"render_mode is {mode!r}. Give 'rgb_array' or None.")
    return mode


def view_from_above(
    world: World, task: Task, seed: int, options: Options, actions: Sequence[Action]
) -> NDArray[np.uint8]:
    return np.array(render(world.draw(task, seed, options, actions), frame=len(actions)))


def interactive_env(task: Task, options: Options) -> TaskEnv:
    """Return a task's environment, if it knows about keys and views as ours all do."""
    env = load_world(task.world).make_env(task, options).unwrapped
    if not isinstance(env, TaskEnv):
        raise InputError(f"{task.world} does not say how keys play it or what its agent sees.")
    return env
