"""Tasks from templates, task files and folders."""

import logging
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, TypeAlias

from tiltyard.core._errors import InputError, Problem
from tiltyard.core._registry import STRUCTURED_SUFFIXES, detect_world, load_world
from tiltyard.core._source import Source
from tiltyard.core._task import Task
from tiltyard.core._world import World
from tiltyard.suites._files import Found, find, safe_name, short_names
from tiltyard.suites._labels import LabelTable, numbered, suite_labels
from tiltyard.templates._names import Namer
from tiltyard.templates._select import distinct_sample
from tiltyard.templates._suite import all_labels
from tiltyard.templates._syntax import is_template
from tiltyard.templates._template import Template, Variation

if TYPE_CHECKING:
    from numpy.random import Generator

MAX_UNSAMPLED = 10_000

PathName: TypeAlias = str | PathLike[str]
TaskSource: TypeAlias = "Task | PathName | Iterable[TaskSource]"

_log = logging.getLogger("tiltyard")


def find_files(paths: Iterable[PathName], *, world: World | str | None = None) -> list[Path]:
    """Return files as given, and the task files and templates below folders in sorted order."""
    return [found.path for found in find(map(Path, paths), _loaded(world))]


def read_tasks(path: PathName, *, world: World | str | None = None) -> list[Task]:
    """Return the tasks of one file, with the labels that its suite gives them."""
    source = Source.read(Path(path))
    if _is_template(source):
        fix = "Write its variations with `tiltyard gen` or `tiltyard sample`, and use those."
        raise InputError(Problem(f"this is a template, not a task. {fix}", source.path))
    return _file_tasks(source, _loaded(world))


def variation_tasks(
    variation: Variation, stem: str, *, world: World | str | None = None
) -> list[Task]:
    """Return the tasks of a variation, named and labelled as if it were the file `stem`."""
    source = variation.source()
    try:
        tasks = (_loaded(world) or detect_world(source)).read(source)
    except InputError as error:
        where = f"(In variation {variation.index} of this template.)"
        problems = (replace(p, message=f"{p.message} {where}") for p in error.problems)
        raise InputError(*problems) from None
    labels = all_labels(source.path.name, variation.choices, variation.labels)
    return [_renamed(task, source, stem, labels) for task in tasks]


def expand(
    sources: Iterable[PathName],
    *,
    world: World | str | None = None,
    sample: int | None = None,
    seed: int = 0,
    labels: PathName | None = None,
    warn: Callable[[Problem], object] = _log.warning,
) -> Iterator[tuple[str, Task]]:
    """Yield every task of the sources, after the path of the file or template that it is from.

    Names differ from each other and are safe as relative paths. A template gives `sample`
    different variations, or all that it has. Files that cannot be read are passed over, and
    raised together at the end. `warn` hears of rows in `labels` that match no task.
    """
    world = _loaded(world)
    table = None if labels is None else LabelTable(Path(labels))
    files = find(map(Path, sources), world)
    names = Namer("~")
    problems: list[Problem] = []
    for file, stem in zip(files, short_names([file.path for file in files]), strict=True):
        try:
            for task in _all_tasks(file, stem, world, sample, seed):
                name = names.claim(safe_name(task.name))
                given = table.labels_for(name, file.path) if table else {}
                yield str(file.path), replace(task, name=name, labels={**task.labels, **given})
        except InputError as error:
            problems += error.problems
    if problems:
        raise InputError(*dict.fromkeys(problems))
    for warning in table.unmatched() if table else ():
        warn(warning)


class TaskPool:
    """Tasks for an environment to draw from: a Task, file, template, folder or list of those.

    Each file is as likely as any other. A template gives a random variation. The several tasks
    of one file or variation are given in order, one per draw, before anything else is drawn.
    """

    def __init__(self, source: TaskSource, *, world: World | str | None = None) -> None:
        self._world = _loaded(world)
        self._members = list(self._read(source))
        if not self._members:
            raise InputError("the list of tasks is empty. Give a task, file, template or folder.")
        self._waiting: list[Task] = []

    def draw(self, rng: "Generator") -> Task:
        if not self._waiting:
            self._waiting = self._draw_file(rng)[::-1]
        return self._waiting.pop()

    def restart(self) -> None:
        """Drop what is left of the current file, so that the next draw depends on `rng` alone."""
        self._waiting = []

    def _draw_file(self, rng: "Generator") -> list[Task]:
        position = int(rng.integers(len(self._members))) if len(self._members) > 1 else 0
        member = self._members[position]
        if isinstance(member, list):
            return member
        template, folders = member
        variation = template.variation(template.index_of(lambda c: int(rng.integers(c.size))))
        stem = f"{template.path.stem}/{variation.id}"
        return [_in(folders, task) for task in variation_tasks(variation, stem, world=self._world)]

    def _read(self, source: TaskSource) -> Iterator[list[Task] | tuple[Template, tuple[str, ...]]]:
        if isinstance(source, Task):
            if self._world is not None and source.world != self._world.name:
                cause = f"{source.name} is a task of {source.world}, not of {self._world.name}."
                raise InputError(f"{cause} Use that world's environment.")
            yield [source]
        elif isinstance(source, str | PathLike):
            for file in find([Path(source)], self._world):
                text = Source.read(file.path)
                if _is_template(text):
                    yield Template(text), file.folders
                else:
                    yield [_in(file.folders, task) for task in _file_tasks(text, self._world)]
        elif isinstance(source, Iterable) and not isinstance(source, bytes | dict):
            for member in source:
                yield from self._read(member)
        else:
            raise InputError(f"{source!r} is not a task, a path or a list of those.")


def _all_tasks(
    file: Found, stem: str, world: World | None, sample: int | None, seed: int
) -> Iterator[Task]:
    source = Source.read(file.path)
    if not _is_template(source):
        for task in _file_tasks(source, world):
            yield _in(file.folders, _renamed(task, source, stem, {}))
        return
    template = Template(source, seed=seed)
    if sample is None and template.count > MAX_UNSAMPLED:
        cause = f"its {template.count:,} variations are over the limit of {MAX_UNSAMPLED:,}."
        raise InputError(Problem(f"{cause} Draw some with --sample N.", file.path))
    variations = iter(template) if sample is None else distinct_sample(template, sample)
    for number, variation in enumerate(variations):
        for task in variation_tasks(variation, f"{stem}/{variation.stem(number)}", world=world):
            yield _in(file.folders, task)


def _file_tasks(source: Source, world: World | None) -> list[Task]:
    tasks = (world or detect_world(source)).read(source)
    labels = suite_labels(source.path)
    return [replace(task, labels={**task.labels, **labels}) for task in tasks]


def _renamed(task: Task, source: Source, stem: str, labels: dict[str, str]) -> Task:
    """Put another stem in a task's name, keeping a `#2` after it."""
    name = stem + task.name.removeprefix(source.path.stem)
    return replace(task, name=name, labels={**task.labels, **labels})


def _in(folders: tuple[str, ...], task: Task) -> Task:
    return replace(task, labels={**numbered("folder", folders), **task.labels})


def _is_template(source: Source) -> bool:
    return source.path.suffix.lower() in STRUCTURED_SUFFIXES and is_template(source.yaml)


def _loaded(world: World | str | None) -> World | None:
    return load_world(world) if isinstance(world, str) else world
