"""Making, loading and checking tasks."""

import json
import textwrap
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from tiltyard.core._errors import InputError
from tiltyard.core._registry import detect_world, load_world
from tiltyard.core._source import Source
from tiltyard.core._task import Task
from tiltyard.evaluation._runs.check import check_rows
from tiltyard.evaluation._runs.request import Request, Sources
from tiltyard.tasks._families import all_families, families_of
from tiltyard.tasks._sources import expand, holds_template


def task(content: str | Mapping[str, Any], *, world: str | None = None, name: str = "task") -> Task:
    """Make a task of any world, without a file.

    Args:
        content: What its file would hold: YAML, JSON or rows of tiles as text, which may be
            indented, or the same data as a mapping.
        world: Its world, if the content does not show it.
        name: Its name in runs and reports.

    Returns:
        The task, with the id that it would have as a file.

    Raises:
        InputError: If the content is not exactly one task.
    """
    if isinstance(content, str):
        text = textwrap.dedent(content.replace("\r\n", "\n"))
        source = Source(text, Path("task.yaml" if ":" in text else "task.txt"))  # `:` is no tile
    else:
        source = Source(json.dumps(content, default=_plain), Path("task.json"))
    if holds_template(source):
        raise InputError("this is a template, not a task. Save it, and use `load_tasks`.")
    tasks = (detect_world(source) if world is None else load_world(world)).read(source)
    if len(tasks) != 1:
        raise InputError(f"this holds {len(tasks):,} tasks. Save it, and use `load_tasks`.")
    return replace(tasks[0], name=name, path=None)


def _plain(value: Any) -> Any:
    if isinstance(value, Mapping):
        return dict(value)
    if hasattr(value, "tolist"):  # NumPy's arrays and numbers
        return value.tolist()
    raise InputError(f"{value!r:.80} cannot be in a task. Give text, numbers, lists and mappings.")


def families(world: str | None = None) -> list[dict[str, Any]]:
    """List the installed families, as `tiltyard families` does.

    Args:
        world: The one world whose families are wanted.

    Returns:
        A row for each family. `parameters` has each parameter's values, and `schedule` its value,
        or its equally likely values, at each difficulty.
    """
    return [
        {
            "name": family.name,
            "world": family.world,
            "skill": family.skill,
            "summary": family.summary,
            "parameters": {name: list(each.values) for name, each in family.parameters.items()},
            "schedule": {name: list(entries) for name, entries in family.schedule.items()},
            "needs": list(family.needs),
            "version": family.version,
        }
        for family in (all_families() if world is None else families_of(load_world(world)))
    ]


def load_tasks(
    sources: Sources,
    *,
    sample: int | None = None,
    split: str | None = None,
    difficulty: int | str | Sequence[int] | None = None,
    seed: int = 0,
    world: str | None = None,
) -> list[Task]:
    """Load the tasks that `check` and `run` take from these sources.

    Args:
        sources: A family, template, task file, folder or Task, or a list of them.
        sample: How many tasks to draw from each family (50) or template (all).
        split: "train" or "test", for a fixed four fifths or one fifth of the tasks. A family's
            default is "test".
        difficulty: For families: 1 to 10, a range such as "3-6", or a list.
        seed: For the sample.
        world: The tasks' world, in place of detecting it.

    Returns:
        The tasks, in the order and with the names that `check` gives them.

    Raises:
        InputError: With the problems of all files that cannot be read.
    """
    request = Request.read(locals())
    return [task for _, task in expand(request.sources, **request.selection)]


def check(
    sources: Sources,
    *,
    sample: int | None = None,
    split: str | None = None,
    difficulty: int | str | Sequence[int] | None = None,
    seed: int = 0,
    env: Mapping[str, Any] | None = None,
    world: str | None = None,
    budget: int | None = None,
    workers: int = 1,
    scheduler: str | None = None,
) -> list[dict[str, Any]]:
    """Lint tasks, and prove each solvable or impossible, as `tiltyard check` does.

    Args:
        sources, sample, split, difficulty, world: Choose the tasks, as in `load_tasks`.
        seed: For the sample and the tasks' random parts.
        env: Options of the environment.
        budget: Search nodes for each proof.
        workers: How many processes work at once.
        scheduler: The address of a Dask scheduler, whose workers are used instead.

    Returns:
        A row for each task. Its `solution` passes after `reset(seed=row["seed"])`. A file that
        cannot be read gives a row with only `path` and `error`.

    Raises:
        InputError: For a bad argument or option.
    """
    return list(check_rows(Request.read(locals())))
