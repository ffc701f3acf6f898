"""Drawing an environment's tasks from families, without slowing it down.

A new task costs as much as thousands of steps of a batched simulator. So new ones are made for
about a fifth of the time, and other episodes repeat a recent one. Time is reckoned from the number
of steps and not read from a clock, so that a seed repeats the episodes.
"""

from collections.abc import Sequence

from numpy.random import Generator

from tiltyard.core._family import Family
from tiltyard.core._task import Task
from tiltyard.tasks._families import MAX_FUTILE_DRAWS
from tiltyard.tasks._split import empty_split, is_in_split

SIMULATED_S_PER_TASK = 8e-3
FREE_TASKS = 128  # before any step is taken
KEPT_TASKS = 1000  # of each source


class TaskAllowance:
    """How many new tasks an environment may still make. All its slots and sources share it."""

    def __init__(self) -> None:
        self.left: float = FREE_TASKS

    def add_steps(self, simulated_s: float) -> None:
        self.left += simulated_s / SIMULATED_S_PER_TASK

    def add_resets(self, episodes: int) -> None:
        """An episode that the user asks for, rather than one that follows another, is new."""
        self.left = max(self.left, episodes)


class FamilyPool:
    """Each family and difficulty is as likely as any other."""

    def __init__(
        self,
        families: Sequence[Family],
        difficulties: Sequence[int],
        split: str,
        allowance: TaskAllowance,
    ) -> None:
        self.families, self.difficulties = families, difficulties
        self._cells = [(family, level) for family in families for level in difficulties]
        self._split, self._allowance = split, allowance
        self.restart()

    def restart(self) -> None:
        self._recent: list[Task] = []
        self._made = 0
        self._allowance.left = FREE_TASKS

    def draw(self, rng: Generator) -> list[Task]:
        if self._recent and self._allowance.left < 1:
            return [self._recent[int(rng.random() * len(self._recent))]]
        self._allowance.left -= 1
        task = self._new_task(rng)
        oldest = self._made % KEPT_TASKS
        self._recent[oldest : oldest + 1] = [task]
        self._made += 1
        return [task]

    def _new_task(self, rng: Generator) -> Task:
        family, difficulty = self._cells[int(rng.random() * len(self._cells))]
        for _ in range(MAX_FUTILE_DRAWS):
            task = family.draw(difficulty, int(rng.random() * 2**53))
            if is_in_split(task.id, self._split):
                return task
        raise empty_split(self._split)
