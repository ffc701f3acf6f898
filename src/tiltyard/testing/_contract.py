"""Holding a world to each promise on each task, and saying which were broken."""

import os
from collections.abc import Iterable, Mapping
from typing import Any

from tiltyard.core._errors import InputError
from tiltyard.core._task import Task
from tiltyard.core._world import World
from tiltyard.tasks._sources import PathName, as_world, expand
from tiltyard.testing._promises import BASIC_PROMISES, WORLD_PROMISES, Case, UnmetError
from tiltyard.testing._text_promises import TEXT_PROMISES

SAMPLE = 5  # variations of each template
PROMISES = {promise.__name__: promise for promise in (*BASIC_PROMISES, *TEXT_PROMISES)}


class BrokenPromiseError(AssertionError):
    """A world broke the contract.

    Attributes:
        world: Its name.
        broken: What went wrong, by the name of each promise that was broken.
    """

    def __init__(self, world: str, broken: dict[str, str]) -> None:
        super().__init__(world, broken)
        self.world, self.broken = world, broken

    def __str__(self) -> str:
        lines = [f"the {self.world} world broke {len(self.broken)} of {len(PROMISES)} promises:"]
        for name, cause in self.broken.items():
            lines += [f"- {name}: {PROMISES[name].__doc__}", f"    {cause}"]
        return "\n".join(lines)


def check_world(
    world: World | str,
    tasks: Task | PathName | Iterable[Task | PathName],
    *,
    env: Mapping[str, Any] | None = None,
    seed: int = 0,
    max_steps: int = 100_000,
) -> None:
    """Hold a world to every promise of the contract, on each of some tasks.

    Args:
        world: An installed world, by name or as an object.
        tasks: Tasks, files, folders or templates, of which one at least must be solvable.
        env: Options, as `--env` gives them.
        seed: For sampling templates, and for the episodes.
        max_steps: An episode that outlasts this is taken never to end.

    Raises:
        BrokenPromiseError: If any promise is broken.
        InputError: If the tasks cannot be read, or none is solvable.
    """
    found = as_world(world)
    assert found is not None
    given = [tasks] if isinstance(tasks, Task | str | os.PathLike) else list(tasks)
    listed = [task for _, task in expand(given, world=found, sample=SAMPLE, seed=seed)]
    if not listed:
        raise InputError("no task was given. Give some, of which one at least is solvable.")
    options = found.read_options(env or {})
    cases = [
        Case(found, task, listed[number - 1], seed, options, max_steps)
        for number, task in enumerate(listed)
    ]
    broken: dict[str, str] = {}
    first_fault = None
    for name, promise in PROMISES.items():
        for case in cases[:1] if promise in WORLD_PROMISES else cases:
            try:
                promise(case)
            except UnmetError as error:
                broken[name] = f"On {error.place or case.task.name}, {error}."
                break
            except Exception as error:
                broken[name] = f"On {case.task.name}, {type(error).__name__} was raised: {error}"
                first_fault = first_fault or error
                break
    if broken:
        raise BrokenPromiseError(found.name, broken) from first_fault
    if not any(case.verdict.kind == "solvable" for case in cases):
        raise InputError("no task is solvable, so no solution was replayed. Add one that is.")
