"""The ids of all tasks that runs, suites, files and templates hold, for `--exclude`."""

import logging
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path

from tiltyard.core._errors import InputError, Problem
from tiltyard.core._identity import content_id
from tiltyard.core._registry import STRUCTURED_SUFFIXES, detect_world
from tiltyard.core._source import Source
from tiltyard.core._world import World
from tiltyard.evaluation._store.store import FILE_NAME, Store
from tiltyard.tasks._files import Found, find
from tiltyard.tasks._sources import holds_template
from tiltyard.tasks._studies import is_plainly_a_study
from tiltyard.tasks._templates.space import Restriction
from tiltyard.tasks._templates.suite import TEMPLATE_COPY, walk
from tiltyard.tasks._templates.template import DEFAULT_SEED, Template

MAX_VARIATIONS = 100_000

_log = logging.getLogger("tiltyard")


def held_ids(paths: Iterable[Path], world: World | None, seed: int) -> set[str]:
    """Read every task again, since a stored id may be from an older version or an edited file.

    `world` is for files whose own cannot be detected.
    """
    ids: set[str] = set()
    problems: list[Problem] = []
    for path in paths:
        runs = _runs(path)
        holders: list[Path | Found] = [*runs, *_files(path, runs)]
        for holder in holders:
            try:
                if isinstance(holder, Path):
                    ids.update(_run_ids(holder))
                else:
                    ids.update(_file_ids(holder.read(), world, seed))
            except InputError as error:
                problems += error.problems
    if problems:
        raise InputError(*dict.fromkeys(problems))
    return ids


def world_of(source: Source, otherwise: World | None = None) -> World | None:
    try:
        return detect_world(source)
    except InputError:
        return otherwise


def _runs(path: Path) -> list[Path]:
    if not path.is_dir():
        return [path.parent] if path.name == FILE_NAME else []
    return [folder for folder, names in walk(path, [FILE_NAME]) if FILE_NAME in names]


def _files(path: Path, runs: list[Path]) -> Iterator[Found]:
    """Leave out what the runs' stores have, and a suite's copy of its template."""
    copies = {run / "tasks" for run in runs}
    for file in [] if path.name == FILE_NAME else find([path], None):
        is_record = file.path != path and file.path.name == TEMPLATE_COPY
        if is_record and any(file.path.parent.glob("00000*.yaml")):
            continue
        if copies.isdisjoint(file.path.parents) and not (runs and file.problem):
            yield file


def _run_ids(folder: Path) -> list[str]:
    with Store.open(folder) as store:
        stored = () if store.holds_contest() else {entry.task_id for entry in store.entries()}
        return [store.task(task_id).id for task_id in stored]


def _file_ids(source: Source, world: World | None, seed: int) -> Iterator[str]:
    if is_plainly_a_study(source):
        fix = "Name its run, or its suites."
        raise InputError(Problem(f"this is a study, which holds no task. {fix}", source.path, 1))
    if not holds_template(source):
        yield from _source_ids(source, world)
        return
    template = Template(source, seed=seed)
    if template.count > MAX_VARIATIONS:
        cause = f"its {template.count:,} variations are too many to exclude ({MAX_VARIATIONS:,})."
        fix = "Name the suite or run that was made from it, or use --split."
        raise InputError(Problem(f"{cause} {fix}", source.path))
    # A restriction's combinations depend on the seed, which is 0 in a run and 1234 in training.
    is_restricted = any(isinstance(choice, Restriction) for choice in template.choices)
    for each in {seed, 0, DEFAULT_SEED} if is_restricted else {seed}:
        for variation in Template(source, seed=each):
            yield from _source_ids(variation.source(), world)


def _source_ids(source: Source, otherwise: World | None) -> list[str]:
    """Go by the content of YAML that is no task, since any YAML can be a template."""
    is_structured = source.path.suffix.lower() in STRUCTURED_SUFFIXES
    world = world_of(source, otherwise)
    if world is None and is_structured:
        return [content_id(source.yaml)]
    try:
        # An earlier version may have played a file that is refused today.
        tasks = (world or detect_world(source)).read(replace(source, is_stored=True))
    except InputError as error:
        if not is_structured:
            raise
        _log.warning("%s Only its exact content is excluded.", error.problems[0])
        return [content_id(source.yaml)]
    return [task.id for task in tasks]
