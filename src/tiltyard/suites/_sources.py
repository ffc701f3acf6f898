"""Tasks from templates, task files and folders."""

import logging
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import TypeAlias

from tiltyard.core._errors import InputError, Problem
from tiltyard.core._registry import STRUCTURED_SUFFIXES, detect_world, load_world
from tiltyard.core._source import Source
from tiltyard.core._task import Task
from tiltyard.core._world import World
from tiltyard.suites._files import Found, find, safe_name, short_names
from tiltyard.suites._labels import LabelTable, numbered, suite_labels
from tiltyard.suites._studies import is_plainly_a_study
from tiltyard.templates._names import Namer
from tiltyard.templates._select import distinct_sample
from tiltyard.templates._suite import all_labels
from tiltyard.templates._syntax import is_template
from tiltyard.templates._template import Template, Variation

MAX_UNSAMPLED = 10_000

PathName: TypeAlias = str | PathLike[str]

_log = logging.getLogger("tiltyard")


def read_tasks(path: PathName, *, world: World | str | None = None) -> list[Task]:
    """Return the tasks of one file, with the labels that its suite gives them."""
    source = Source.read(Path(path))
    if holds_template(source):
        fix = "Write its variations with `tiltyard gen` or `tiltyard sample`, and use those."
        raise InputError(Problem(f"this is a template, not a task. {fix}", source.path))
    return file_tasks(source, as_world(world))


def variation_tasks(
    variation: Variation, stem: str, *, world: World | str | None = None
) -> list[Task]:
    """Return the tasks of a variation, named and labelled as if it were the file `stem`."""
    source = variation.source()
    try:
        tasks = (as_world(world) or detect_world(source)).read(source)
    except InputError as error:
        where = f"(In variation {variation.index} of this template.)"
        problems = (replace(p, message=f"{p.message} {where}") for p in error.problems)
        raise InputError(*problems) from None
    labels = all_labels(source.path.name, variation.choices, variation.labels)
    return [_renamed(task, source, stem, labels) for task in tasks]


def scan(
    sources: Iterable[PathName],
    *,
    world: World | str | None = None,
    sample: int | None = None,
    seed: int = 0,
) -> Iterator[tuple[Path, Task | InputError]]:
    """Yield each file or template of the sources with each of its tasks, or with its error.

    Names differ from each other and are safe as relative paths. A template gives `sample`
    different variations, or all that it has.
    """
    world = as_world(world)
    files = find(map(Path, sources), world)
    names = Namer("~")
    for file, stem in zip(files, short_names([file.path for file in files]), strict=True):
        try:
            for task in _all_tasks(file, stem, world, sample, seed):
                yield file.path, replace(task, name=names.claim(safe_name(task.name)))
        except InputError as error:
            yield file.path, error


def expand(
    sources: Iterable[PathName],
    *,
    world: World | str | None = None,
    sample: int | None = None,
    seed: int = 0,
    labels: PathName | None = None,
    warn: Callable[[Problem], object] = _log.warning,
) -> Iterator[tuple[str, Task]]:
    """Yield the tasks of `scan`, each after its file's path, and raise all errors at the end.

    `warn` hears of rows in `labels` that match no task.
    """
    table = None if labels is None else LabelTable(Path(labels))
    problems: list[Problem] = []
    for path, found in scan(sources, world=world, sample=sample, seed=seed):
        if isinstance(found, InputError):
            problems += found.problems
        else:
            given = table.labels_for(found.name, path) if table else {}
            yield str(path), replace(found, labels={**found.labels, **given})
    if problems:
        raise InputError(*dict.fromkeys(problems))
    for warning in table.unmatched() if table else ():
        warn(warning)


def _all_tasks(
    file: Found, stem: str, world: World | None, sample: int | None, seed: int
) -> Iterator[Task]:
    source = file.read()
    if not holds_template(source):
        for task in file_tasks(source, world):
            yield in_folders(file.folders, _renamed(task, source, stem, {}))
        return
    template = Template(source, seed=seed)
    if sample is None and template.count > MAX_UNSAMPLED:
        cause = f"its {template.count:,} variations are over the limit of {MAX_UNSAMPLED:,}."
        raise InputError(Problem(f"{cause} Draw some with --sample N.", file.path))
    variations = iter(template) if sample is None else distinct_sample(template, sample)
    for number, variation in enumerate(variations):
        for task in variation_tasks(variation, f"{stem}/{variation.stem(number)}", world=world):
            yield in_folders(file.folders, task)


def file_tasks(source: Source, world: World | None) -> list[Task]:
    if is_plainly_a_study(source):
        fix = "Give it to `tiltyard run` as the only source, or name its suites here."
        raise InputError(Problem(f"this is a study, not a task. {fix}", source.path, 1))
    tasks = (world or detect_world(source)).read(source)
    labels = suite_labels(source.path)
    return [replace(task, labels={**task.labels, **labels}) for task in tasks]


def _renamed(task: Task, source: Source, stem: str, labels: dict[str, str]) -> Task:
    """Put another stem in a task's name, keeping a `#2` after it."""
    name = stem + task.name.removeprefix(source.path.stem)
    return replace(task, name=name, labels={**task.labels, **labels})


def in_folders(folders: tuple[str, ...], task: Task) -> Task:
    return replace(task, labels={**numbered("folder", folders), **task.labels})


def holds_template(source: Source) -> bool:
    return source.path.suffix.lower() in STRUCTURED_SUFFIXES and is_template(source.yaml)


def as_world(world: World | str | None) -> World | None:
    return load_world(world) if isinstance(world, str) else world
