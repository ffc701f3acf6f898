"""What the simulators of tile worlds share: for each slot, a record and a grid of any size."""

from abc import abstractmethod
from collections.abc import Callable
from typing import Any, ClassVar, TypeAlias

import numpy as np
from gymnasium import spaces
from numpy.typing import NDArray

from tiltyard.core._sim import Columns, Sim, Steps
from tiltyard.core._task import Task

Records: TypeAlias = NDArray[np.void]  # (slots,)
Grids: TypeAlias = NDArray[np.uint8]  # (slots, capacity): each grid row by row, then spare room
SlotState: TypeAlias = tuple[Any, NDArray[np.uint8]]  # one record, and its flat grid

MAX_CACHED_BYTES = 64_000_000


class TileSim(Sim):
    """A subclass gives a record's fields, which include `rows` and `columns`, and the kernels."""

    record_type: ClassVar[np.dtype[np.void]]
    action_names: ClassVar[tuple[str, ...]]
    step_kernel: ClassVar[Callable[..., None]]  # of records, grids, actions and the zeroed `Steps`

    def __init__(self, size: int) -> None:
        super().__init__(size)
        self.action_space = spaces.Discrete(len(self.action_names))
        self.records: Records = np.zeros(size, self.record_type)
        self.grids: Grids = np.zeros((size, 0), np.uint8)
        self._first_states: dict[str, SlotState] = {}  # by task id
        self._cached_bytes = 0

    @abstractmethod
    def first_state(self, task: Task) -> SlotState:
        """Return the start of a task's episodes, in which nothing is random."""

    @abstractmethod
    def observe_batch(self, records: Records, grids: Grids) -> Columns:
        """Return these slots' observations, in fresh arrays."""

    def load(self, slot: int, task: Task, seed: int) -> None:
        if (state := self._first_states.get(task.id)) is None:
            if self._cached_bytes > MAX_CACHED_BYTES:
                self._first_states, self._cached_bytes = {}, 0
            state = self._first_states[task.id] = self.first_state(task)
            self._cached_bytes += state[1].nbytes
        self.set_state(slot, state)

    def step(self, actions: Any) -> Steps:
        steps = Steps.zeros(self.size)
        type(self).step_kernel(self.records, self.grids, actions, *steps)
        return steps

    def observe(self) -> Columns:
        return self.observe_batch(self.records, self.grids)

    def observe_slot(self, slot: int) -> dict[str, Any]:
        batch = self.observe_batch(self.records[slot : slot + 1], self.grids[slot : slot + 1])
        return {key: column[0] for key, column in batch.items()}

    def get_state(self, slot: int) -> SlotState:
        record = self.records[slot].copy()
        return record, self.grids[slot, : record["rows"] * record["columns"]].copy()

    def set_state(self, slot: int, state: SlotState) -> None:
        record, grid = state
        if len(grid) > (capacity := self.grids.shape[1]):
            wider = np.zeros((self.size, max(len(grid), 2 * capacity)), np.uint8)
            wider[:, :capacity] = self.grids
            self.grids = wider
        self.records[slot], self.grids[slot, : len(grid)] = record, grid

    def describe_action(self, slot: int, action: int) -> str:
        return self.action_names[action]
