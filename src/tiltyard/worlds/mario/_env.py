"""`tiltyard/Mario-v0`."""

from collections.abc import Collection
from typing import Any

import numpy as np
from gymnasium import spaces
from numpy.typing import NDArray

from tiltyard.core._picture import render
from tiltyard.core._task import Action, Task
from tiltyard.tasks._pool import TaskSource
from tiltyard.worlds._env import Info, TaskEnv
from tiltyard.worlds.mario._drawing import draw_view
from tiltyard.worlds.mario._prover import step_limit
from tiltyard.worlds.mario._rules import ACTIONS, JUMP, LEFT, MAX_RISE, RIGHT, State, step
from tiltyard.worlds.mario._task import course_of
from tiltyard.worlds.mario._tiles import OUTSIDE


class MarioEnv(TaskEnv):
    """Mario runs to the right end of a level. The actions are 0 jump, 1 left and 2 right.

    Each column reached for the first time earns its share of a total reward of 1. The episode
    ends at the goal, in the bottom row, or after `max_steps`. An illegal move wastes its step.
    """

    world_name = "mario"

    def __init__(
        self, task: TaskSource | None = None, render_mode: str | None = None, **options: Any
    ) -> None:
        super().__init__(task, render_mode, **options)
        self._side = 2 * self.options["view_radius"] + 1
        self.action_space = spaces.Discrete(len(ACTIONS))
        self.observation_space = spaces.Dict(
            tiles=spaces.Box(0, OUTSIDE, (self._side, self._side), np.uint8),
            rise=spaces.Discrete(MAX_RISE + 1),
        )

    def view(self, size: int) -> NDArray[np.uint8]:
        return np.array(render(draw_view(self._observe()["tiles"]), size=size))

    def action_for(self, keys: Collection[str]) -> Action | None:
        _, y, rise = self._state
        if self._course.has_fallen(self._state):
            return None
        wants_jump = "space" in keys or "up" in keys
        _, y_after_jump, _ = step(self._course.free, self._state, JUMP)
        if wants_jump and y_after_jump < y:
            return JUMP
        if ("left" in keys) != ("right" in keys):
            return LEFT if "left" in keys else RIGHT
        is_falling = not rise and y_after_jump > y
        return JUMP if is_falling and (wants_jump or "down" in keys) else None

    def controls(self) -> str:
        return "Left and Right move, also in the air. Space jumps, Down drops. Time waits for you."

    def start(self, task: Task, seed: int) -> Any:
        self._load(task)
        self._state: State = self._course.start
        self._farthest_x = self._state[0]
        return self._observe()

    def _load(self, task: Task) -> None:
        self._course = course_of(task)
        self._max_steps = step_limit(self._course, self.options)
        self._framed = np.pad(self._course.tiles, self._side // 2, constant_values=OUTSIDE)

    def plain_action(self, action: Any) -> Action:
        if not self.action_space.contains(action):
            raise ValueError(f"{action!r} is not an action. Give 0 (jump), 1 (left) or 2 (right).")
        return int(action)

    def advance(self, action: Action) -> tuple[Any, float, bool, bool, Info]:
        course = self._course
        self._state = step(course.free, self._state, action)
        passed, has_fallen = course.has_won(self._state), course.has_fallen(self._state)
        gain = 0 if has_fallen else max(self._state[0] - self._farthest_x, 0)
        self._farthest_x += gain
        terminated = passed or has_fallen
        truncated = not terminated and self.steps + 1 >= self._max_steps
        info = {"passed": passed} if terminated or truncated else {}
        reward = gain / (course.goal_x - course.start[0])
        return self._observe(), reward, terminated, truncated, info

    def _info(self) -> Info:
        return super()._info() | {"column": self._course.column(self._state[0])}

    def _observe(self) -> dict[str, Any]:
        x, y, rise = self._state
        tiles = self._framed[y : y + self._side, x : x + self._side]
        return {"tiles": tiles.copy(), "rise": np.int64(rise)}

    def copy_state(self) -> object:
        return self._state, self._farthest_x

    def restore_state(self, state: Any) -> Any:
        self._load(self.task)
        self._state, self._farthest_x = state
        return self._observe()
