"""Tasks drawn at random, for environments."""

from collections.abc import Iterable, Iterator
from os import PathLike
from pathlib import Path
from typing import TypeAlias

from numpy.random import Generator

from tiltyard.core._errors import InputError
from tiltyard.core._task import Task
from tiltyard.core._world import World
from tiltyard.suites._files import find
from tiltyard.suites._sources import (
    PathName,
    as_world,
    file_tasks,
    holds_template,
    in_folders,
    variation_tasks,
)
from tiltyard.templates._template import Template

TaskSource: TypeAlias = Task | PathName | Iterable["TaskSource"]

KEPT_VARIATIONS = 5000  # of each template; reading one costs as much as a thousand steps


class TaskPool:
    """Tasks for an environment to draw from: a Task, file, template, folder or list of those.

    Each file is as likely as any other. A template gives a random variation. The several tasks
    of one file or variation are given in order, one per draw, before anything else is drawn.
    A shallow copy shares the tasks and keeps its own place in that order.
    """

    def __init__(self, source: TaskSource, *, world: World | str | None = None) -> None:
        self._world = as_world(world)
        self._members = list(self._read(source))
        if not self._members:
            raise InputError("the list of tasks is empty. Give a task, file, template or folder.")
        self._waiting: list[Task] = []

    def draw(self, rng: Generator) -> Task:
        if not self._waiting:
            member = self._members[_below(len(self._members), rng)]
            self._waiting = member.draw(rng) if isinstance(member, _Variations) else member
            if not self._waiting[0].is_in_order:
                self._waiting = [self._waiting[_below(len(self._waiting), rng)]]
        task, *self._waiting = self._waiting
        return task

    def restart(self) -> None:
        """Drop what is left of the current file, so that the next draw depends on `rng` alone."""
        self._waiting = []

    def _read(self, source: TaskSource) -> Iterator["list[Task] | _Variations"]:
        if isinstance(source, Task):
            if self._world is not None and source.world != self._world.name:
                cause = f"{source.name} is a task of {source.world}, not of {self._world.name}."
                raise InputError(f"{cause} Use that world's environment.")
            yield [source]
        elif isinstance(source, str | PathLike):
            for file in find([Path(source)], self._world):
                text = file.read()
                if holds_template(text):
                    yield _Variations(Template(text), file.folders, self._world)
                else:
                    yield [in_folders(file.folders, task) for task in file_tasks(text, self._world)]
        elif isinstance(source, Iterable) and not isinstance(source, bytes | dict):
            for member in source:
                yield from self._read(member)
        else:
            raise InputError(f"{source!r} is not a task, a path or a list of those.")


class _Variations:
    def __init__(self, template: Template, folders: tuple[str, ...], world: World | None) -> None:
        self._template, self._folders, self._world = template, folders, world
        self._kept: dict[int, list[Task]] = {}

    def draw(self, rng: Generator) -> list[Task]:
        index = self._template.index_of(lambda choice: _below(choice.size, rng))
        if index in self._kept:
            return self._kept[index]
        variation = self._template.variation(index)
        stem = f"{self._template.path.stem}/{variation.id}"
        tasks = variation_tasks(variation, stem, world=self._world)
        tasks = [in_folders(self._folders, task) for task in tasks]
        if len(self._kept) < KEPT_VARIATIONS:
            self._kept[index] = tasks
        return tasks


def _below(count: int, rng: Generator) -> int:
    """Draw an index, several times faster than `rng.integers` does."""
    return int(rng.random() * count) if count > 1 else 0
