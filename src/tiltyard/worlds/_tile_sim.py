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
SlotState: TypeAlias = tuple[Any, ...]  # one record, its flat grid, and its row of any other table

MAX_CACHED_BYTES = 64_000_000


class TileSim(Sim):
    """A subclass gives a record's fields, which include `rows` and `columns`, and the kernels."""

    record_type: ClassVar[np.dtype[np.void]]
    table_types: ClassVar[tuple[np.dtype[Any], ...]] = (np.dtype(np.uint8),)  # the grids first
    action_names: ClassVar[tuple[str, ...]]
    step_kernel: ClassVar[Callable[..., None]]  # of records, tables, actions and the zeroed `Steps`

    def __init__(self, size: int) -> None:
        super().__init__(size)
        self.action_space = spaces.Discrete(len(self.action_names))
        self.records: Records = np.zeros(size, self.record_type)
        self.tables = [np.zeros((size, 0), kind) for kind in self.table_types]
        self._first_states: dict[str, SlotState] = {}  # by task id
        self._cached_bytes = 0

    @abstractmethod
    def first_state(self, task: Task) -> SlotState:
        """Return the start of a task's episodes, in which nothing is random."""

    @abstractmethod
    def observe_batch(self, records: Records, *tables: NDArray[Any]) -> Columns:
        """Return these slots' observations, in fresh arrays."""

    def load(self, slot: int, task: Task, seed: int) -> None:
        if (state := self._first_states.get(task.id)) is None:
            if self._cached_bytes > MAX_CACHED_BYTES:
                self._first_states, self._cached_bytes = {}, 0
            state = self._first_states[task.id] = self.first_state(task)
            self._cached_bytes += sum(part.nbytes for part in state)
        self.set_state(slot, state)

    def step(self, actions: Any) -> Steps:
        steps = Steps.zeros(self.size)
        type(self).step_kernel(self.records, *self.tables, actions, *steps)
        return steps

    def observe(self) -> Columns:
        return self.observe_batch(self.records, *self.tables)

    def observe_slot(self, slot: int) -> dict[str, Any]:
        own = slice(slot, slot + 1)
        batch = self.observe_batch(self.records[own], *[table[own] for table in self.tables])
        return {key: column[0] for key, column in batch.items()}

    def get_state(self, slot: int) -> SlotState:
        record, grid, *others = (part[slot] for part in (self.records, *self.tables))
        parts = record, grid[: record["rows"] * record["columns"]], *others
        return tuple(part.copy() for part in parts)

    def set_state(self, slot: int, state: SlotState) -> None:
        self.records[slot] = state[0]
        for number, row in enumerate(state[1:]):
            if len(row) > (capacity := self.tables[number].shape[1]):
                wider = np.zeros((self.size, max(len(row), 2 * capacity)), row.dtype)
                wider[:, :capacity] = self.tables[number]
                self.tables[number] = wider
            self.tables[number][slot, : len(row)] = row

    def describe_action(self, slot: int, action: int) -> str:
        return self.action_names[action]
