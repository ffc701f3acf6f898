"""The batched simulator that a world supplies. Environments, runs and training are built on it."""

import reprlib
from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from gymnasium import Space, spaces
from numpy.typing import NDArray

from tiltyard.core._task import Action, Ending, Task

Flags: TypeAlias = NDArray[np.bool_]
Columns: TypeAlias = dict[str, Any]  # by key, an array or a tuple of texts with a row for each slot

MIN_THREAD_WORK_S = 400e-6  # waking a thread costs tens of microseconds


class Steps(NamedTuple):
    """What one step did, in fresh arrays of shape (size,).

    Attributes:
        reward, terminated, truncated: As in Gymnasium.
        passed: Counts only where the episode has ended.
    """

    reward: NDArray[np.float64]
    terminated: Flags
    truncated: Flags
    passed: Flags

    @staticmethod
    def zeros(size: int) -> "Steps":
        """Return arrays of this size for a kernel to fill in."""
        zeros = np.zeros
        return Steps(zeros(size), zeros(size, bool), zeros(size, bool), zeros(size, bool))


class Sim(ABC):
    """Episodes in preallocated arrays, one to a slot. The loop over slots is inside a kernel.

    A subclass sets one slot's two spaces and writes the abstract methods. No slot may affect
    another.

    Args:
        size: The number of slots.
    """

    observation_space: Space[Any]
    action_space: Space[Any]
    step_s = 3e-7  # roughly what one slot's step and observation cost
    threads = 1  # the most that `in_parallel` uses
    may_reuse_arrays = False  # if so, `observe` may hand out arrays that the next step changes
    steps_per_s = 10  # when a person plays or watches
    idle_action: Action | None = None  # the one that does nothing, if there is one
    is_turn_based = False  # then a key acts once, however long it is held

    def __init__(self, size: int) -> None:
        self.size = size
        self._executor: ThreadPoolExecutor | None = None

    @abstractmethod
    def load(self, slot: int, task: Task, seed: int) -> None:
        """Start an episode, with all that is random drawn from `seed`.

        Raise an InputError for a task that cannot be played, and leave the other slots as they are.
        """

    @abstractmethod
    def step(self, actions: Any) -> Steps:
        """Take a batch of actions, as `read_actions` or `stack_actions` returns it.

        Every slot must have been loaded. One whose episode has ended stands still, and what is
        returned for it means nothing.
        """

    @abstractmethod
    def observe(self) -> Columns:
        """Return all slots' observations."""

    @abstractmethod
    def observe_slot(self, slot: int) -> Any:
        """Return one slot's observation, in fresh arrays."""

    @abstractmethod
    def get_state(self, slot: int) -> Any:
        """Return a copy of a slot's episode, task included. It can be pickled."""

    @abstractmethod
    def set_state(self, slot: int, state: Any) -> None:
        """Go on from a copied state, which may be that of another slot or simulator."""

    def infos(self) -> Columns:
        """Return what the world adds to each step's `info`, for all slots."""
        return {}

    def slot_info(self, slot: int) -> dict[str, Any]:
        """Return what the world adds to one slot's `info`."""
        return {key: plain_entry(column, slot) for key, column in self.infos().items()}

    def final_infos(self) -> Columns:
        """Return what it adds to an episode's last `info`. Only rows that have ended count."""
        return {}

    def ending(self, slot: int) -> Ending | None:
        """Say how a slot's episode failed, once it has. None leaves it to Tiltyard's own words."""
        return None

    def action_masks(self) -> Flags:
        """Return which actions are legal, as (size, actions)."""
        return np.ones((self.size, spaces.flatdim(self.action_space)), np.bool_)

    def plain_action(self, action: Any) -> Action:
        """Return one action as JSON data, or raise a ValueError."""
        space: Any = self.action_space
        is_number = isinstance(action, int | np.integer) and isinstance(space, spaces.Discrete)
        if is_number and 0 <= int(action) - int(space.start) < int(space.n):
            return int(action)
        checked = check_actions(action, space)
        if isinstance(checked, dict):
            return {key: values.tolist() for key, values in checked.items()}
        return checked.tolist()

    def stack_actions(self, actions: Sequence[Action]) -> Any:
        """Return a batch for `step`, given a plain action for each slot."""
        if isinstance(self.action_space, spaces.Dict):
            return {key: np.array([one[key] for one in actions]) for key in self.action_space}
        return np.array(actions)

    def read_actions(self, actions: Any) -> Any:
        """Return a batch for `step`, given a vector environment's, or raise a ValueError."""
        return check_actions(actions, self.action_space, (self.size,))

    def describe_action(self, slot: int, action: int) -> str:
        """Spell a numbered action for a person."""
        return str(action)

    def view(self, slot: int, pixels: int) -> NDArray[np.uint8] | None:
        """Return what the agent sees, as (pixels, pixels, 3), in a world that has such a view."""
        return None

    def action_for(self, keys: Collection[str]) -> Action | None:
        """Return slot 0's action for the keys of `tiltyard play`, or None to take no step."""
        return digit_action(keys, self.action_space)

    def controls(self) -> str:
        """Say what the keys do."""
        return DIGIT_CONTROLS

    def in_parallel(self, work: Callable[[int, int], None], slot_s: float) -> None:
        """Call `work(start, stop)` on ranges of slots, on as many threads as pay.

        `slot_s` is roughly what one slot costs.
        """
        if self.threads == 1 or self.size * slot_s < 2 * MIN_THREAD_WORK_S:
            work(0, self.size)
            return
        count = min(self.threads, int(self.size * slot_s / MIN_THREAD_WORK_S))
        self._executor = self._executor or ThreadPoolExecutor(self.threads)
        own, *others = pairwise(self.size * n // count for n in range(count + 1))
        futures = [self._executor.submit(work, *bounds) for bounds in others]
        work(*own)
        for future in futures:
            future.result()

    def close(self) -> None:
        if self._executor:
            self._executor.shutdown()
            self._executor = None


DIGIT_CONTROLS = "A digit takes the action of that number."


def digit_action(keys: Collection[str], space: Space[Any]) -> Action | None:
    actions = (int(key) for key in sorted(keys) if key.isdecimal())
    return next(filter(space.contains, actions), None)


def plain_entry(column: Any, slot: int) -> Any:
    value = column[slot]
    return value.item() if isinstance(value, np.generic) else value


def check_actions(given: Any, space: Space[Any], batch: tuple[int, ...] = ()) -> Any:
    """Return an action, or a `batch` of them, as arrays. Raise a ValueError outside the space.

    Unlike `space.contains`, it takes lists and float64, and keeps their precision.
    """
    if not isinstance(space, spaces.Dict):
        return _check_numbers(given, space, batch, "the action")
    if not isinstance(given, Mapping) or given.keys() != space.keys():
        shown = f"has the keys {list(given)}" if isinstance(given, Mapping) else "is not a dict"
        raise ValueError(f"the action {shown}. Give a dict of {', '.join(space)}.")
    return {key: _check_numbers(given[key], part, batch, key) for key, part in space.items()}


def _check_numbers(given: Any, space: Any, batch: tuple[int, ...], name: str) -> NDArray[Any]:
    is_whole, shape = space.dtype.kind != "f", (*batch, *space.shape)
    try:
        values = np.asarray(given)
    except ValueError:  # ragged
        values = np.array(None)
    if not space.shape and values.shape == (*batch, 1):  # as networks give a discrete action
        values = values[..., 0]
    low, high = _bounds(space)
    is_typed = values.shape == shape and values.dtype.kind in ("biu" if is_whole else "iuf")
    if is_typed and _is_within(values, low, high):
        return values.astype(np.int64 if is_whole else np.float64, copy=False)
    noun = "whole number" if is_whole else "number"
    wanted = f"{' x '.join(map(str, shape))} {noun}s" if shape else f"a {noun}"
    limits = f"from {np.min(low):g} to {np.max(high):g}"
    raise ValueError(f"{name} is {reprlib.repr(given)}. Give {wanted} {limits}.")


def _is_within(values: NDArray[Any], low: Any, high: Any) -> bool:
    """The extremes usually settle it, and `argmin` finds one five times as fast as `min`."""
    tightest = (low, high) if isinstance(low, int) else (max(low.flat), min(high.flat))
    if tightest[0] <= values.item(values.argmin()) and values.item(values.argmax()) <= tightest[1]:
        return True
    return bool(((low <= values) & (values <= high)).all())


def _bounds(space: Any) -> tuple[Any, Any]:
    if isinstance(space, spaces.Discrete):
        return int(space.start), int(space.start + space.n) - 1
    if isinstance(space, spaces.MultiDiscrete):
        return space.start, space.start + space.nvec - 1
    return (0, 1) if isinstance(space, spaces.MultiBinary) else (space.low, space.high)
