"""Holding a world to each promise on each task, and saying which were broken."""

import os
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from tiltyard.core._errors import InputError
from tiltyard.core._task import Task
from tiltyard.core._world import World
from tiltyard.tasks._sources import PathName, as_world, expand
from tiltyard.testing._promises import PROMISES
from tiltyard.testing._trial import Trial, UnmetError

SAMPLE = 5  # variations of each template


class BrokenPromiseError(AssertionError):
    """`broken` has what went wrong, by the name of each promise that was broken."""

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
    """Raise a BrokenPromiseError unless the world keeps every promise on these tasks.

    `tasks` are Tasks, files, folders or templates, of which one at least must be solvable. `env`
    gives options, as `--env` does. An episode that outlasts `max_steps` is taken never to end.
    """
    found = as_world(world)
    assert found is not None
    listed = list(_tasks(tasks, found, seed))
    if not listed:
        raise InputError("no task was given. Give some, of which one at least is solvable.")
    options = found.read_options(env or {})
    trials = [
        Trial(found, task, listed[number - 1], seed, options, max_steps)
        for number, task in enumerate(listed)
    ]
    broken: dict[str, str] = {}
    first_fault = None
    for name, promise in PROMISES.items():
        for trial in trials:
            try:
                promise(trial)
            except UnmetError as error:
                broken[name] = f"On {trial.task.name}, {error}."
                break
            except Exception as error:
                broken[name] = f"On {trial.task.name}, {type(error).__name__} was raised: {error}"
                first_fault = first_fault or error
                break
    if broken:
        raise BrokenPromiseError(found.name, broken) from first_fault
    if not any(trial.verdict.kind == "solvable" for trial in trials):
        raise InputError("no task is solvable, so no solution was replayed. Add one that is.")


def _tasks(
    given: Task | PathName | Iterable[Task | PathName], world: World, seed: int
) -> Iterator[Task]:
    for each in [given] if isinstance(given, Task | str | os.PathLike) else given:
        if not isinstance(each, Task):
            yield from (task for _, task in expand([each], world=world, sample=SAMPLE, seed=seed))
        elif each.world == world.name:
            yield each
        else:
            raise InputError(f"{each.name} is a task of {each.world}, not of {world.name}.")
