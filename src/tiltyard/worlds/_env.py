"""What the Gymnasium environments of all worlds share."""

from abc import ABC, abstractmethod
from collections.abc import Collection
from functools import partial
from typing import Any, ClassVar

import gymnasium
import numpy as np
from numpy.typing import NDArray

from tiltyard.core._errors import InputError
from tiltyard.core._picture import render
from tiltyard.core._registry import load_world
from tiltyard.core._task import Action, Task
from tiltyard.core._world import Options
from tiltyard.tasks._pool import TaskPool, TaskSource

Info = dict[str, Any]


def draw_seed(task: Task, rng: np.random.Generator, given: int | None) -> int:
    """Return an episode's seed: the task's own, the one given to `reset`, or the stream's next."""
    return task.seed_or(int(rng.random() * 2**31 if given is None else given))


class TaskEnv(gymnasium.Env[Any, Any], ABC):
    """Plays one task per episode, drawn from a Task, file, template or folder, or from several.

    The sources in a list get equal shares of the episodes, and a mapping gives their weights.
    `split` is "train" or "test" to play only those tasks. `reset(seed=N)` starts the very episode
    that `tiltyard check --seed N` judges, and `reset(options={"task": ...})` picks the task. Each
    `info` has the task's `labels`, and the last one has `passed`.

    A subclass names its world, sets its spaces and writes `start` and `advance`.
    """

    world_name: ClassVar[str]
    metadata = {"render_modes": ["rgb_array"], "render_fps": 10}  # noqa: RUF012
    is_turn_based: ClassVar[bool] = False  # then a key acts once, however long it is held

    def __init__(
        self,
        task: TaskSource | None = None,
        render_mode: str | None = None,
        *,
        split: str | None = None,
        **options: Any,
    ) -> None:
        if render_mode not in (None, *self.metadata["render_modes"]):
            raise InputError(f"render_mode is {render_mode!r}. Give 'rgb_array' or None.")
        self.render_mode = render_mode
        self.world = load_world(self.world_name)
        self.options = self.world.read_options(options)
        self._pool_of = partial(TaskPool, world=self.world, split=split)
        self._pool = None if task is None else self._pool_of(task)
        self._task: Task | None = None
        self._seed = 0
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
        pool = self._pool if chosen is None else self._pool_of(chosen)
        if pool is None:
            raise InputError("there is no task. Pass task=... to make, or in reset's options.")
        if seed is not None:
            pool.restart()
        self._task = pool.draw(self.np_random)
        self._seed = draw_seed(self._task, self.np_random, seed)
        self._actions, self._has_ended = [], False
        return self.start(self._task, self._seed), self._info()

    def step(self, action: Action) -> tuple[Any, float, bool, bool, Info]:
        if self._has_ended:
            raise gymnasium.error.ResetNeeded("No episode is running. Call reset.")
        action = self.plain_action(action)
        observation, reward, terminated, truncated, info = self.advance(action)
        self._actions.append(action)
        self._has_ended = terminated or truncated
        return observation, reward, terminated, truncated, self._info() | info

    def render(self) -> NDArray[np.uint8] | None:
        if self.render_mode is None:
            return None
        drawing = self.world.draw(self.task, self._seed, self.options, self._actions)
        return np.array(render(drawing, frame=len(self._actions)))

    def view(self, size: int) -> NDArray[np.uint8] | None:
        """Return what the agent sees, `size` pixels square, in a world that has such a view."""
        return None

    def action_for(self, keys: Collection[str]) -> Action | None:
        """Return the action of some keys, or None if no step is taken.

        Keys are up, down, left, right and space, and other letters and digits by name.
        """
        actions = (int(key) for key in sorted(keys) if key.isdecimal())
        return next(filter(self.action_space.contains, actions), None)

    def controls(self) -> str:
        """Say what the keys do."""
        return "A digit takes the action of that number."

    def get_state(self) -> object:
        """Return a copy of the episode as it stands, for `set_state`. It can be pickled."""
        return self.task, self._seed, tuple(self._actions), self._has_ended, self.copy_state()

    def set_state(self, state: Any) -> Any:
        """Go back or forward to a copied state, and return the observation there."""
        self._task, self._seed, actions, self._has_ended, inner = state
        self._actions = list(actions)
        return self.restore_state(inner)

    def _info(self) -> Info:
        return {"task": self.task.name, "labels": dict(self.task.labels)}

    @abstractmethod
    def start(self, task: Task, seed: int) -> Any:
        """Begin an episode and return its first observation."""

    @abstractmethod
    def advance(self, action: Action) -> tuple[Any, float, bool, bool, Info]:
        """Take a step, and return what `step` does. The last step's info has `passed`."""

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


def interactive_env(task: Task, options: Options) -> TaskEnv:
    """Return a task's environment, if it knows about keys and views as ours all do."""
    env = load_world(task.world).make_env(task, options).unwrapped
    if not isinstance(env, TaskEnv):
        raise InputError(f"{task.world} does not say how keys play it or what its agent sees.")
    return env
