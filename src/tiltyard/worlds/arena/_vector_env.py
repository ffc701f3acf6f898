"""`gymnasium.make_vec("tiltyard/Arena-v0")`: many arenas stepped inside one kernel."""

import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from copy import copy
from itertools import pairwise
from typing import Any

import numpy as np
from gymnasium import error, spaces
from gymnasium.utils.seeding import np_random
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space
from numpy.typing import NDArray

from tiltyard.core._errors import InputError
from tiltyard.tasks._pool import TaskPool, TaskSource
from tiltyard.worlds._env import Info, draw_seed
from tiltyard.worlds.arena._batch import Batch, Stage
from tiltyard.worlds.arena._options import read_options
from tiltyard.worlds.arena._sensors import Observations, Sensors, first_person_view
from tiltyard.worlds.arena._sim.constants import CUT_OFF
from tiltyard.worlds.arena._sim.rules import ACTION_COUNT
from tiltyard.worlds.arena._sim.stepping import step_all

# Waking a thread costs tens of microseconds, so each must get much more work than that.
LEAST_SHARE_S = 400e-6
STEP_S = 0.4e-6
RENDER_SIZE = 256

Flags = NDArray[np.bool_]


class ArenaVectorEnv(VectorEnv[Any, Any, Any]):
    """Plays as that many `Arena-v0` would, the nth seeded with `seed + n`, whatever the threads.

    `info` has `task` and `labels` for every arena, and `passed` for those that have just ended.
    """

    metadata = {"render_modes": ["rgb_array"], "render_fps": 17}  # noqa: RUF012

    def __init__(
        self,
        num_envs: int = 1,
        task: TaskSource | None = None,
        *,
        split: str | None = None,
        threads: int | None = None,
        autoreset_mode: AutoresetMode | str = AutoresetMode.NEXT_STEP,
        render_mode: str | None = None,
        **options: Any,
    ) -> None:
        if task is None:
            raise InputError("there is no task. Pass task=... to make_vec.")
        if num_envs < 1 or (threads is not None and threads < 1):
            raise InputError(f"num_envs is {num_envs} and threads {threads}. Give 1 or more.")
        self.num_envs, self.render_mode, self._split = num_envs, render_mode, split
        self.options = read_options(options)
        self.metadata = self.metadata | {"autoreset_mode": AutoresetMode(autoreset_mode)}
        self._batch, self._sensors = Batch(num_envs, self.options), Sensors(self.options)
        self.single_observation_space = self._sensors.space
        self.single_action_space = spaces.Discrete(ACTION_COUNT)
        self.observation_space = batch_space(self.single_observation_space, num_envs)
        self.action_space = batch_space(self.single_action_space, num_envs)
        self._pools = self._pools_of(task)
        self._rngs = [np_random()[0] for _ in range(num_envs)]
        self._names, self._labels = np.empty(num_envs, object), np.empty(num_envs, object)
        self._ended: set[int] = set()
        self._everywhere = np.broadcast_to(True, num_envs)
        self._thread_count = threads or os.cpu_count() or 1
        self._threads = ThreadPoolExecutor(self._thread_count)

    def reset(
        self, *, seed: int | Sequence[int | None] | None = None, options: Info | None = None
    ) -> tuple[Observations, Info]:
        """`options` may hold a `task` for these episodes, and a `reset_mask` of arenas to reset."""
        options = options or {}
        if seed is None or isinstance(seed, int | np.integer):
            super().reset(seed=None if seed is None else int(seed))
            seed = [None if seed is None else int(seed) + slot for slot in range(self.num_envs)]
        pools = self._pools_of(options["task"]) if "task" in options else self._pools
        mask = options.get("reset_mask", [True] * self.num_envs)
        for slot, (is_reset, own_seed) in enumerate(zip(mask, seed, strict=True)):
            if is_reset:
                self._start(slot, pools[slot], own_seed)
        return self._observe(), self._info()

    def step(self, actions: Any) -> tuple[Observations, NDArray[np.float64], Flags, Flags, Info]:
        if len(self._batch.stages) < self.num_envs:
            raise error.ResetNeeded("Call reset first.")
        chosen = self._checked(actions)
        rewards, outcomes = np.empty(self.num_envs), np.empty(self.num_envs, np.int64)
        sims = self._batch.sims  # an arena that has ended stands still
        self._share(lambda a, b: step_all(sims, a, b, chosen, rewards, outcomes), STEP_S)
        mode = self.metadata["autoreset_mode"]
        terminated, truncated, passed = np.zeros((3, self.num_envs), np.bool_)
        for slot in outcomes.nonzero()[0].tolist():
            if slot in self._ended and mode == AutoresetMode.NEXT_STEP:
                self._start(slot, self._pools[slot])
            elif not self._batch.continue_chain(slot):
                self._ended.add(slot)
                (truncated if outcomes[slot] == CUT_OFF else terminated)[slot] = True
                passed[slot] = self._batch.has_passed(slot)
        seen, info = self._observe(), self._info()
        if self._ended:
            info |= {"passed": passed, "_passed": terminated | truncated}
            if mode == AutoresetMode.SAME_STEP:
                seen, info = self._restart_now(seen, info)
        return seen, rewards, terminated, truncated, info

    def render(self) -> Any:
        """Return what each agent sees."""
        if self.render_mode is None:
            return None
        slots = range(self.num_envs)
        return tuple(first_person_view(self._batch.sims, RENDER_SIZE, slot) for slot in slots)

    def close_extras(self, **kwargs: Any) -> None:
        self._threads.shutdown()

    def _pools_of(self, task: TaskSource) -> list[TaskPool]:
        pool = TaskPool(task, world="arena", split=self._split)
        return [copy(pool) for _ in range(self.num_envs)]

    def _start(self, slot: int, pool: TaskPool, seed: int | None = None) -> None:
        if seed is not None:
            self._rngs[slot] = np_random(seed)[0]
            pool.restart()
        task = pool.draw(self._rngs[slot])
        self._batch.start(slot, Stage(task, draw_seed(task, self._rngs[slot], seed), 0))
        self._names[slot], self._labels[slot] = task.name, dict(task.labels)
        self._ended.discard(slot)

    def _restart_now(self, last_seen: Observations, last_info: Info) -> tuple[Observations, Info]:
        has_ended, final = last_info["_passed"], np.full(self.num_envs, None)
        slots = sorted(self._ended)
        for slot in slots:
            final[slot] = {key: values[slot].copy() for key, values in last_seen.items()}
            self._start(slot, self._pools[slot])
        seen = last_seen | self._sensors.read_body(self._batch.sims)
        for slot in slots:
            self._sensors.look(self._batch.sims, seen, slot, slot + 1)
        endings = {"final_obs": final, "final_info": last_info}
        return seen, self._info() | endings | {f"_{key}": has_ended for key in endings}

    def _checked(self, actions: Any) -> NDArray[np.int64]:
        given = np.asarray(actions)
        is_whole = given.dtype.kind in "iu" and given.size == self.num_envs
        chosen = given.astype(np.int64).ravel() if is_whole else None
        if chosen is None or chosen.view(np.uint64).max() >= ACTION_COUNT:  # negatives wrap round
            raise ValueError(f"Give {self.num_envs} actions, each a whole number from 0 to 8.")
        return chosen

    def _observe(self) -> Observations:
        sims = self._batch.sims
        seen = self._sensors.read_body(sims) | self._sensors.blank_views(self.num_envs)
        if self._sensors.look_s:
            self._share(lambda a, b: self._sensors.look(sims, seen, a, b), self._sensors.look_s)
        return seen

    def _info(self) -> Info:
        info = {"task": self._names.copy(), "labels": self._labels.copy()}
        return info | {"_task": self._everywhere, "_labels": self._everywhere}

    def _share(self, work: Callable[[int, int], None], slot_s: float) -> None:
        """Split the slots between threads, as far as that pays."""
        shares = min(self._thread_count, int(self.num_envs * slot_s / LEAST_SHARE_S))
        if shares <= 1:
            work(0, self.num_envs)
            return
        own, *others = pairwise(self.num_envs * n // shares for n in range(shares + 1))
        waiting = [self._threads.submit(work, *bounds) for bounds in others]
        work(*own)
        for result in waiting:
            result.result()
