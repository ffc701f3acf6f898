"""`gymnasium.make_vec("tiltyard/Voxel-v0")`: many worlds stepped inside one kernel."""

from collections.abc import Sequence
from copy import copy as shallow_copy
from functools import lru_cache
from typing import Any

import numpy as np
from gymnasium.error import ResetNeeded
from gymnasium.utils.seeding import np_random
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space
from numpy.typing import NDArray

from tiltyard.core._errors import InputError
from tiltyard.core._registry import load_world
from tiltyard.tasks._pool import TaskPool, TaskSource
from tiltyard.worlds._env import Info, draw_seed
from tiltyard.worlds.voxel._actions import action_space, checked, to_commands
from tiltyard.worlds.voxel._observer import (
    first_person_views,
    observation_space,
    observe,
    observe_one,
    outcomes,
)
from tiltyard.worlds.voxel._sim.rules import step_worlds
from tiltyard.worlds.voxel._sim.state import new_worlds
from tiltyard.worlds.voxel._task import WORLD, first_state

RENDER_SIZE = 256
_KEPT_STARTS = 8192  # copying a first state is many times quicker than making it

Flags = NDArray[np.bool_]


class VoxelVectorEnv(VectorEnv[Any, Any, Any]):
    """Plays as that many `Voxel-v0` would, the nth seeded with `seed + n`.

    `info` has `task` and `labels` for every world, and `passed`, `f1` and `f1_strict` for those
    that have just ended. With `copy=False`, `grid` is one read-only array that each step updates.
    """

    metadata = {"render_modes": ["rgb_array"], "render_fps": 20}  # noqa: RUF012

    def __init__(
        self,
        num_envs: int = 1,
        task: TaskSource | None = None,
        *,
        split: str | None = None,
        copy: bool = True,
        autoreset_mode: AutoresetMode | str = AutoresetMode.NEXT_STEP,
        render_mode: str | None = None,
        **options: Any,
    ) -> None:
        if task is None or num_envs < 1:
            raise InputError("there is nothing to play. Pass task=... and num_envs of 1 or more.")
        self.num_envs, self.render_mode, self._split = num_envs, render_mode, split
        self.options = rules = load_world(WORLD).read_options(options)
        self.metadata = self.metadata | {"autoreset_mode": AutoresetMode(autoreset_mode)}
        self.single_action_space = action_space(rules["mode"])
        self.single_observation_space = observation_space(rules)
        self.action_space = batch_space(self.single_action_space, num_envs)
        self.observation_space = batch_space(self.single_observation_space, num_envs)
        self._worlds, self._pools = new_worlds(num_envs), self._pools_of(task)
        self._bytes = self._worlds.view(np.uint8).reshape(num_envs, -1)
        self._grids = None if copy or not rules["vector"] else self._worlds["grid"].astype(np.int32)
        self._first_bytes = lru_cache(_KEPT_STARTS)(
            lambda commission: first_state(commission, rules).view(np.uint8)
        )
        self._rngs = [np_random()[0] for _ in range(num_envs)]
        self._names, self._labels = np.empty((2, num_envs), object)
        self._dialogs = [""] * num_envs
        self._everywhere = np.broadcast_to(True, num_envs)
        self._waiting = set(range(num_envs))  # for their next episode
        self._was_reset = False

    def reset(
        self, *, seed: int | Sequence[int | None] | None = None, options: Info | None = None
    ) -> tuple[dict[str, Any], Info]:
        """`options` may hold a `task` for these episodes, and a `reset_mask` of worlds to reset."""
        options, slots = options or {}, range(self.num_envs)
        if not isinstance(seed, Sequence):
            super().reset(seed=None if seed is None else int(seed))
            seed = [None if seed is None else int(seed) + slot for slot in slots]
        pools = self._pools_of(options["task"]) if "task" in options else self._pools
        mask = options.get("reset_mask", self._everywhere)
        for slot, own_seed, is_chosen in zip(slots, seed, mask, strict=True):
            if is_chosen:
                self._start(slot, pools[slot], own_seed)
        self._was_reset |= not self._waiting
        return self._observe(), self._info()

    def step(self, actions: Any) -> tuple[dict[str, Any], NDArray[np.float64], Flags, Flags, Info]:
        worlds, autoreset = self._worlds, self.metadata["autoreset_mode"]
        if not self._was_reset or (self._waiting and autoreset == AutoresetMode.DISABLED):
            raise ResetNeeded("Some worlds have no running episode. Call reset.")
        actions = checked(actions, self.single_action_space, (self.num_envs,))
        step_worlds(worlds, to_commands(self.options["mode"], actions))
        self._restart_waiting()
        rewards, info = worlds["reward"].copy(), self._info()
        terminated, truncated = worlds["is_finished"].copy(), worlds["is_out_of_time"].copy()
        has_ended = terminated | truncated
        self._waiting.update(has_ended.nonzero()[0].tolist())
        if self._waiting:
            results = {name: values * has_ended for name, values in outcomes(worlds).items()}
            info |= _masked(results, has_ended)
            if autoreset == AutoresetMode.SAME_STEP:
                last = {"final_obs": self._last_observations(), "final_info": info}
                self._restart_waiting()
                info = self._info() | _masked(last, has_ended)
        return self._observe(), rewards, terminated, truncated, info

    def render(self) -> Any:
        """Return what each builder sees."""
        return tuple(first_person_views(self._worlds, RENDER_SIZE)) if self.render_mode else None

    def _pools_of(self, task: TaskSource) -> list[TaskPool]:
        pool = TaskPool(task, world=WORLD, split=self._split)
        return [shallow_copy(pool) for _ in range(self.num_envs)]

    def _restart_waiting(self) -> None:
        for slot in tuple(self._waiting):
            self._start(slot, self._pools[slot])

    def _start(self, slot: int, pool: TaskPool, seed: int | None = None) -> None:
        if seed is not None:
            self._rngs[slot], _ = np_random(seed)
            pool.restart()
        task = pool.draw(self._rngs[slot])
        draw_seed(task, self._rngs[slot], seed)  # unused, but a single environment draws it too
        self._bytes[slot] = self._first_bytes(task.content)
        if self._grids is not None:
            self._grids[slot] = task.content.start
        self._names[slot], self._labels[slot] = task.name, dict(task.labels)
        self._dialogs[slot] = task.content.dialog
        self._waiting.discard(slot)

    def _observe(self) -> dict[str, Any]:
        seen = observe(self._worlds, self._dialogs, self.options, self._grids)
        if self._grids is not None:
            seen["grid"] = self._grids.view()
            seen["grid"].flags.writeable = False
        return seen

    def _last_observations(self) -> NDArray[np.object_]:
        last = np.full(self.num_envs, None)
        for slot in self._waiting:
            last[slot] = observe_one(self._worlds[slot, None], self._dialogs[slot], self.options)
        return last

    def _info(self) -> Info:
        info = {"task": self._names.copy(), "labels": self._labels.copy()}
        return _masked(info, self._everywhere)


def _masked(info: Info, mask: Flags) -> Info:
    """Say which worlds each entry is about, as Gymnasium does."""
    return info | {f"_{name}": mask for name in info}
