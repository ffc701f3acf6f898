"""The Gymnasium vector environment, in any world."""

import os
from collections.abc import Sequence
from copy import copy as shallow_copy
from copy import deepcopy
from typing import Any

import numpy as np
from gymnasium.error import ResetNeeded
from gymnasium.utils.seeding import np_random
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space, iterate
from numpy.typing import NDArray

from tiltyard.core._endings import default_ending, ending_fields
from tiltyard.core._errors import InputError
from tiltyard.core._options import Switch, whole
from tiltyard.core._registry import load_world
from tiltyard.core._sim import Columns, Flags, Steps
from tiltyard.core._task import OUT_OF_TIME, PASSED, Action, Episode, Task
from tiltyard.tasks._pool import (
    TaskPool,
    TaskSampler,
    TaskSource,
    allowance_of,
    as_sampler,
    draw_episode,
    first_sampler,
)
from tiltyard.worlds._env import CALL_S, NO_TASK, Info, checked_render_mode, view_from_above
from tiltyard.worlds._looping_sim import EpisodeLoader, make_sim

RENDER_PIXELS = 256


class SimVectorEnv(VectorEnv[Any, Any, Any]):
    """Plays as that many single environments would, the nth seeded with `seed + n`.

    With a family that holds until tasks start to repeat, since the slots share the recent ones.
    `info` has `task` and `labels` for every slot, and `passed` for those that have just ended.

    Args:
        num_envs: The number of slots.
        task: What each episode is drawn from, as for the single environment.
        world: The world's name.
        split: "train" or "test", to play only those tasks. A family's default is "train".
        difficulty: For families: 1 to 10, or a range such as "3-6".
        autoreset_mode: Any of Gymnasium's.
        max_episode_steps: Truncates an episode, which then fails, before its world would end it.
        endings: Give ended slots' `info` the `ending`, `ending_cause` and `is_fatal` too. Telling
            a fatal mistake can take a search, which costs more than the episode's steps.
        threads: The most to use. Results do not depend on it.
        copy: If false, a large observation may be one read-only array that each step updates.
        render_mode: "rgb_array" renders what each agent sees, or else its world from above.
        **options: The world's.
    """

    metadata = {"render_modes": ["rgb_array"]}  # noqa: RUF012

    def __init__(
        self,
        num_envs: int = 1,
        task: TaskSource | TaskSampler | None = None,
        *,
        world: str,
        split: str | None = None,
        difficulty: int | str | Sequence[int] | None = None,
        autoreset_mode: AutoresetMode | str = AutoresetMode.NEXT_STEP,
        max_episode_steps: int | None = None,
        endings: bool = False,
        threads: int | None = None,
        copy: bool = True,
        render_mode: str | None = None,
        **options: Any,
    ) -> None:
        self.num_envs = size = whole("num_envs", num_envs, 1)
        self.render_mode = checked_render_mode(render_mode, self.metadata["render_modes"])
        self.world = load_world(world)
        self.options = self.world.read_options(options)
        self._choice, self._autoreset = (split, difficulty), AutoresetMode(autoreset_mode)
        self._max_steps = max_episode_steps
        if max_episode_steps is not None:
            self._max_steps = whole("max_episode_steps", max_episode_steps, 1)
        self._has_source = task is not None
        self._gives_endings = Switch(False).read("endings", endings)
        first = first_sampler(task, self.world, self.options, split, difficulty)
        self._samplers, self._allowance = self._for_each_slot(first), allowance_of(first)
        self._listener = None if isinstance(first, TaskPool) else first

        self.sim = sim = make_sim(self.world, size, self.options, task)
        sim.threads = (os.cpu_count() or 1) if threads is None else whole("threads", threads, 1)
        sim.may_reuse_arrays = not copy
        self._loader = EpisodeLoader(sim, self.world, self.options)
        self.metadata = self.metadata | {
            "autoreset_mode": self._autoreset,
            "render_fps": sim.steps_per_s,
        }
        self.single_observation_space = sim.observation_space
        self.single_action_space = sim.action_space
        self.observation_space = batch_space(sim.observation_space, size)
        self.action_space = batch_space(sim.action_space, size)

        self._rngs = [np_random()[0] for _ in range(size)]
        self._playing: dict[int, tuple[Task, int]] = {}  # each slot's task and seed
        self._names, self._labels = np.empty((2, size), object)
        self._lengths, self._returns = np.zeros(size, np.int64), np.zeros(size)
        self._is_counting = bool(self._max_steps or self._listener is not None)
        self._actions: dict[int, list[Action]] = {}  # kept only for rendering
        self._ended: set[int] = set()  # until they are restarted
        self._last_steps = Steps.zeros(size)
        self._everywhere, self._nowhere = np.broadcast_to(True, size), np.broadcast_to(False, size)
        self._endings = [OUT_OF_TIME] * size  # of each slot's last episode

    def reset(
        self, *, seed: int | Sequence[int | None] | None = None, options: Info | None = None
    ) -> tuple[Columns, Info]:
        """Start episodes.

        `options` may hold a `reset_mask` of the slots to reset, and for these episodes a `task` or
        a list of `tasks`, one for each slot. Without `task=`, they also serve the later episodes.
        """
        options, size = options or {}, self.num_envs
        if seed is None or isinstance(seed, int | np.integer):
            super().reset(seed=None if seed is None else int(seed))
            seed = [None if seed is None else int(seed) + slot for slot in range(size)]
        mask = _one_for_each_slot("reset_mask", options.get("reset_mask", self._everywhere), size)
        samplers = self._samplers
        if "tasks" in options:
            given = zip(_one_for_each_slot("tasks", options["tasks"], size), mask, strict=True)
            samplers = [as_sampler(t, self.world, *self._choice) if on else None for t, on in given]
        elif options.get("task") is not None:
            samplers = self._for_each_slot(as_sampler(options["task"], self.world, *self._choice))
        for slot, own_seed in enumerate(_one_for_each_slot("seed", seed, size)):
            if mask[slot]:
                if slot not in self._ended and (allowance := allowance_of(samplers[slot])):
                    allowance.add_resets(1)
                self._start(slot, samplers[slot], own_seed)
                if not self._has_source:
                    self._samplers[slot] = samplers[slot]
                    self._allowance = allowance_of(samplers[slot])
        self._require_started()
        return self.sim.observe(), self._info()

    def step(self, actions: Any) -> tuple[Columns, NDArray[np.float64], Flags, Flags, Info]:
        self._require_started()
        steps = self.sim.step(self.sim.read_actions(actions))
        if self._allowance:
            self._allowance.add_steps(CALL_S + self.num_envs * self.sim.step_s)
        if self.render_mode:
            for slot, action in enumerate(iterate(self.action_space, actions)):
                self._actions[slot] += [self.sim.plain_action(action)] * (slot not in self._ended)
        if self._is_counting:
            self._lengths += 1
            self._returns += steps.reward
        is_cut = self._nowhere
        if self._max_steps:
            is_cut = (self._lengths >= self._max_steps) & ~(steps.terminated | steps.truncated)
            steps.truncated[is_cut], steps.passed[is_cut] = True, False
        if self._ended:
            self._skip_ended(steps)
        info, has_ended = self._info(), steps.terminated | steps.truncated
        if slots := has_ended.nonzero()[0].tolist():
            results = self.sim.final_infos() | {"passed": steps.passed}
            info |= _masked({key: values * has_ended for key, values in results.items()}, has_ended)
            if self._gives_endings:
                info |= _masked(self._ending_columns(slots, steps, is_cut), has_ended)
            self._end(slots, steps)
            if self._autoreset == AutoresetMode.SAME_STEP:
                info = self._restart_at_once(info, has_ended)
        return self.sim.observe(), steps.reward, steps.terminated, steps.truncated, info

    def action_masks(self) -> Flags:
        """Return which actions are legal, as (num_envs, actions)."""
        return self.sim.action_masks()

    def render(self) -> Any:
        return tuple(map(self._picture, range(self.num_envs))) if self.render_mode else None

    def close_extras(self, **kwargs: Any) -> None:
        self.sim.close()

    def _for_each_slot(self, sampler: TaskSampler | None) -> list[TaskSampler | None]:
        is_pool = isinstance(sampler, TaskPool)  # each slot keeps its own place in a file's order
        return [shallow_copy(sampler) if is_pool else sampler for _ in range(self.num_envs)]

    def _start(self, slot: int, sampler: TaskSampler | None, seed: int | None = None) -> None:
        if sampler is None:
            raise InputError(NO_TASK)
        if seed is not None:
            self._rngs[slot] = np_random(int(seed))[0]
        task, seed = draw_episode(sampler, self.world, self._rngs[slot], seed)
        self._loader.load(slot, task, seed)
        self._playing[slot] = task, seed
        self._names[slot], self._labels[slot] = task.name, dict(task.labels)
        self._ended.discard(slot)
        if self._is_counting:
            self._lengths[slot] = self._returns[slot] = 0
        if self.render_mode:
            self._actions[slot] = list(task.prefix)

    def _require_started(self) -> None:
        if len(self._playing) < self.num_envs:
            raise ResetNeeded("Some slots have had no episode. Reset them all first.")

    def _skip_ended(self, steps: Steps) -> None:
        """Restart the slots that ended before this step or, with no autoreset, repeat their end."""
        slots = sorted(self._ended)
        rows = np.array(slots)
        steps.reward[rows] = 0.0
        if self._autoreset == AutoresetMode.NEXT_STEP:
            steps.terminated[rows] = steps.truncated[rows] = False
            for slot in slots:
                self._start(slot, self._samplers[slot])
        else:
            for flags, last in zip(steps[1:], self._last_steps[1:], strict=True):
                flags[rows] = last[rows]

    def _ending_columns(self, slots: list[int], steps: Steps, is_cut: Flags) -> Info:
        words, causes = np.full((2, self.num_envs), None)
        columns = {"ending": words, "ending_cause": causes, "is_fatal": self._nowhere.copy()}
        for slot in slots:
            if slot not in self._ended:
                own = None if steps.passed[slot] or is_cut[slot] else self.sim.ending(slot)
                usual = PASSED if steps.passed[slot] else default_ending(steps.terminated[slot])
                self._endings[slot] = own or usual
            for key, value in ending_fields(self._endings[slot]).items():
                columns[key][slot] = value
        return columns

    def _end(self, slots: list[int], steps: Steps) -> None:
        if self._listener is not None and (new := [s for s in slots if s not in self._ended]):
            self._listener.update([self._episode(slot, steps) for slot in new])
        self._ended.update(slots)
        if self._autoreset == AutoresetMode.DISABLED:
            self._last_steps = deepcopy(steps)

    def _episode(self, slot: int, steps: Steps) -> Episode:
        task, seed = self._playing[slot]
        return Episode(
            task=task,
            seed=seed,
            passed=bool(steps.passed[slot]),
            reward=float(self._returns[slot]),
            steps=int(self._lengths[slot]),
        )

    def _restart_at_once(self, last_info: Info, has_ended: Flags) -> Info:
        last_seen = np.full(self.num_envs, None)
        for slot in sorted(self._ended):
            last_seen[slot] = self.sim.observe_slot(slot)
            self._start(slot, self._samplers[slot])
        return self._info() | _masked({"final_obs": last_seen, "final_info": last_info}, has_ended)

    def _info(self) -> Info:
        names, labels, everywhere = self._names.copy(), self._labels.copy(), self._everywhere
        info = {"task": names, "_task": everywhere, "labels": labels, "_labels": everywhere}
        return info | _masked(own, everywhere) if (own := self.sim.infos()) else info

    def _picture(self, slot: int) -> NDArray[np.uint8]:
        if (view := self.sim.view(slot, RENDER_PIXELS)) is not None:
            return view
        return view_from_above(self.world, *self._playing[slot], self.options, self._actions[slot])


def _masked(info: Info, mask: Flags) -> Info:
    """Say which slots each entry is about, as Gymnasium does."""
    return info | {f"_{key}": mask for key in info}


def _one_for_each_slot(name: str, values: Any, size: int) -> Sequence[Any]:
    if not isinstance(values, list | tuple | range | np.ndarray) or len(values) != size:
        raise InputError(f"{name} must be a list of {size}, one for each environment.")
    return list(values)
