"""`tiltyard/Voxel-v0`."""

from collections.abc import Collection
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from tiltyard.core._task import Action, Task
from tiltyard.tasks._pool import TaskSource
from tiltyard.worlds._env import Info, TaskEnv
from tiltyard.worlds.voxel._actions import (
    EDIT_KEYS,
    action_of_keys,
    action_space,
    checked,
    to_commands,
)
from tiltyard.worlds.voxel._observer import (
    first_person_views,
    observation_space,
    observe_one,
    outcomes,
)
from tiltyard.worlds.voxel._sim.commands import PLACE
from tiltyard.worlds.voxel._sim.rules import step_worlds
from tiltyard.worlds.voxel._task import first_state


class VoxelEnv(TaskEnv):
    """A builder places and breaks blocks until the world equals the target.

    The discrete actions are 0 nothing, 1 to 4 forward, back, left and right, 5 jump, 6 to 11 a
    colour, 12 and 13 turn left and right, 14 and 15 look down and up, 16 break and 17 place. Each
    wanted change earns 1 and any other costs 0.1. The last `info` has `f1` and `f1_strict`.
    """

    world_name = "voxel"
    metadata: ClassVar[dict[str, Any]] = {"render_modes": ["rgb_array"], "render_fps": 20}  # type: ignore[misc]

    def __init__(
        self, task: TaskSource | None = None, render_mode: str | None = None, **options: Any
    ) -> None:
        super().__init__(task, render_mode, **options)
        self._mode: str = self.options["mode"]
        self.action_space = action_space(self._mode)
        self.observation_space = observation_space(self.options)
        self._held: set[str] = set()

    def view(self, size: int) -> NDArray[np.uint8]:
        """Return the builder's view, with a crosshair."""
        frame: NDArray[np.uint8] = first_person_views(self._worlds, size)[0]
        middle, arm = size // 2, size // 60
        frame[middle, middle - arm : middle + arm + 1] = 0
        frame[middle - arm : middle + arm + 1, middle] = 0
        return frame

    def action_for(self, keys: Collection[str]) -> Action:
        # A key press lasts several steps, and should make one edit or jump.
        once = EDIT_KEYS if self._mode == "flying" else EDIT_KEYS | {"space"}
        active, self._held = set(keys) - (once & self._held), set(keys)
        return action_of_keys(self._mode, active)

    def controls(self) -> str:
        rising = "Space and C rise and sink" if self._mode == "flying" else "Space jumps"
        return f"Arrows or WASD move, IJKL look, {rising}, 1-6 pick a colour, E places, Q breaks."

    def start(self, task: Task, seed: int) -> Any:
        self._worlds, self._held = first_state(task.content, self.options), set()
        return self._observe()

    def plain_action(self, action: Any) -> Action:
        if type(action) is int and self._mode == "walking" and 0 <= action <= PLACE:
            return action
        action = checked(action, self.action_space)
        if isinstance(action, dict):
            return {key: values.tolist() for key, values in action.items()}
        return int(action)

    def advance(self, action: Action) -> tuple[Any, float, bool, bool, Info]:
        step_worlds(self._worlds, to_commands(self._mode, action))
        world, info = self._worlds[0], {}
        terminated, truncated = bool(world["is_finished"]), bool(world["is_out_of_time"])
        if terminated or truncated:
            info = {name: values.item() for name, values in outcomes(self._worlds).items()}
        return self._observe(), float(world["reward"]), terminated, truncated, info

    def _observe(self) -> dict[str, Any]:
        return observe_one(self._worlds, self.task.content.dialog, self.options)

    def copy_state(self) -> object:
        return self._worlds.copy()

    def restore_state(self, state: Any) -> Any:
        self._worlds = state.copy()
        return self._observe()
