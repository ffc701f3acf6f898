"""The train and test splits, which depend on a task's id and on nothing else."""

from collections.abc import Iterable

from tiltyard.core._errors import InputError
from tiltyard.core._identity import derive_seed
from tiltyard.core._task import Task

SPLITS = ("train", "test")


def check_split(split: str | None) -> None:
    if split is not None and split not in SPLITS:
        raise InputError(f"split is {split!r}. Give 'train', 'test' or None.")


def is_in_split(task_id: str, split: str | None) -> bool:
    """One id in five is a test task. Published results depend on which, so never change this."""
    return split is None or (derive_seed("split", task_id) % 5 == 0) == (split == "test")


def in_split(tasks: Iterable[Task], split: str | None) -> list[Task]:
    return [task for task in tasks if is_in_split(task.id, split)]


def empty_split(split: str | None) -> InputError:
    cause = f"no task is in the {split} split: about one task in five is a test task, by its id."
    return InputError(f"{cause} Give more tasks, or leave the split out.")
