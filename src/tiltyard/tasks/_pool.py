"""What environments draw their tasks from."""

import logging
import math
from bisect import bisect_right
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import accumulate
from numbers import Real
from os import PathLike
from pathlib import Path
from typing import Any, NamedTuple, Protocol, TypeAlias, runtime_checkable

from numpy.random import Generator, default_rng

from tiltyard.core._errors import InputError, first_few
from tiltyard.core._family import Family
from tiltyard.core._task import Episode, Task
from tiltyard.core._world import Options, World
from tiltyard.tasks import _sources as sources
from tiltyard.tasks._families import (
    is_family,
    named_families,
    read_difficulty,
    refuse_idle_difficulty,
    refuse_misspelt_family,
)
from tiltyard.tasks._family_pool import FamilyPool, TaskAllowance
from tiltyard.tasks._files import find
from tiltyard.tasks._split import check_split, empty_split, in_split
from tiltyard.tasks._templates.select import distinct_sample
from tiltyard.tasks._templates.template import Template, Variation

TaskSource: TypeAlias = sources.SingleSource | Iterable["TaskSource"] | Mapping[Any, float]

KEPT_VARIATIONS = 5000  # of each template; reading one costs as much as a thousand steps
MAX_DRAWS_OUTSIDE_SPLIT = 200

_log = logging.getLogger("tiltyard")


@runtime_checkable
class TaskSampler(Protocol):
    """Chooses each episode's task, and may change its mind as results come in.

    Give one as an environment's `task=`. All slots of a vector environment share it.
    """

    def sample(self, rng: Generator) -> Task:
        """Choose the task of an episode that is about to start.

        Args:
            rng: The only source of randomness to use, so that a seed repeats the episodes.

        Returns:
            A task of the environment's world.
        """

    def update(self, episodes: Sequence[Episode]) -> None:
        """Take note of results, before the next task is chosen.

        Args:
            episodes: Those that the last step ended.
        """


@runtime_checkable
class Attaches(Protocol):
    """A sampler whose choice depends on the rules, as one that proves its tasks does."""

    def attach(self, world: World, options: Options) -> None:
        """Take note of the environment that is about to draw."""


class _Share(NamedTuple):
    """One source, and the fraction of the episodes that it gets."""

    fraction: float
    files: list["list[Task] | _Variations | FamilyPool"]


class TaskPool:
    """The sampler of sources: a Task, file, template, folder or family, or several.

    Each source in a list gets an equal share of the draws, and a mapping gives their weights. In
    a folder each file is as likely as any other. A template gives a random variation. The several
    tasks of one file or variation are given in order, before their source gives anything else.
    A family gives training tasks unless a split is named.
    A shallow copy shares the tasks and keeps its own place in that order.
    """

    def __init__(
        self,
        source: TaskSource,
        *,
        world: World | str | None = None,
        split: str | None = None,
        difficulty: Any = None,
    ) -> None:
        check_split(split)
        self._world, self._split = sources.as_world(world), split
        self._difficulties = read_difficulty(difficulty)
        self.allowance = TaskAllowance()
        self._families: list[FamilyPool] = []
        self._shares = self._read(source)
        self.has_families = bool(self._families)
        if not self._shares:
            raise empty_split(split)
        self._bounds = list(accumulate(share.fraction for share in self._shares[:-1]))
        self._waiting: dict[int, list[Task]] = {}  # by source

    def __copy__(self) -> "TaskPool":
        twin = object.__new__(TaskPool)
        twin.__dict__.update(self.__dict__, _waiting=dict(self._waiting))
        return twin

    def sample(self, rng: Generator) -> Task:
        number = self._draw_share(rng)
        tasks = self._waiting.pop(number, None)
        if not tasks:
            tasks = self._draw_file(number, rng)
            if not tasks[0].is_in_order:
                return tasks[_below(len(tasks), rng)]
        if len(tasks) > 1:
            self._waiting[number] = tasks[1:]
        return tasks[0]

    def task_of(self, seed: int) -> Task:
        """Draw by the seed alone. Of a file's n tasks, it gives number `seed % n`, from 0."""
        self.restart()
        rng = default_rng(seed)
        tasks = self._draw_file(self._draw_share(rng), rng)
        return tasks[seed % len(tasks)]

    def update(self, episodes: Sequence[Episode]) -> None:
        """Its shares are fixed."""

    def contents(self) -> Iterator[tuple[float, "list[Task] | Template | FamilyPool"]]:
        """Yield each file, template and family, after the fraction of the draws that it gets."""
        for fraction, files in self._shares:
            for file in files:
                yield (
                    fraction / len(files),
                    file.template if isinstance(file, _Variations) else file,
                )

    def restart(self) -> None:
        """Drop what is left of the current files, so that the next draw depends on `rng` alone."""
        self._waiting = {}
        for pool in self._families:
            pool.restart()

    def _draw_share(self, rng: Generator) -> int:
        return bisect_right(self._bounds, rng.random()) if self._bounds else 0

    def _draw_file(self, share: int, rng: Generator) -> list[Task]:
        files = self._shares[share].files
        file = files[_below(len(files), rng)]
        return file if isinstance(file, list) else file.draw(rng)

    def _read(self, source: TaskSource) -> list[_Share]:
        """Return shares that add up to 1, or none if the split leaves no task."""
        if isinstance(source, Family) or is_family(source):
            families, split = named_families(source, self._world), self._split or "train"
            self._families.append(FamilyPool(families, self._difficulties, split, self.allowance))
            return [_Share(1.0, [self._families[-1]])]
        if isinstance(source, Task | str | PathLike):
            files = list(self._files(source))
            return [_Share(1.0, [*files])] if files else []
        parts = [(member, weight, self._read(member)) for member, weight in weighted(source)]
        total = sum(weight for _, weight, shares in parts if shares)
        lost = [str(part) for part, _, shares in parts if not (shares or isinstance(part, Task))]
        if lost and total:
            named = first_few(lost, 3)
            _log.warning("%s: left out, with no task in the %s split.", named, self._split)
        return [
            _Share(share.fraction * weight / total, share.files)
            for _, weight, shares in parts
            for share in shares
            if weight
        ]

    def _files(self, source: Task | sources.PathName) -> Iterator["list[Task] | _Variations"]:
        if isinstance(source, Task):
            if tasks := in_split([sources.of_world(source, self._world)], self._split):
                yield tasks
            return
        refuse_misspelt_family(Path(source))
        for file in find(Path(source), self._world):
            if file.member:
                found = [file.member.load()]
            elif sources.holds_template(text := file.read()):
                variations = _Variations(Template(text), file.folders, self._world, self._split)
                if not variations.is_empty:
                    yield variations
                continue
            else:
                found = sources.file_tasks(text, self._world)
            if tasks := in_split(found, self._split):
                yield [sources.in_folders(file.folders, task) for task in tasks]


def as_sampler(
    source: TaskSource | TaskSampler, world: World, split: str | None, difficulty: Any = None
) -> TaskSampler:
    if isinstance(source, Task) or not isinstance(source, TaskSampler):
        return TaskPool(source, world=world, split=split, difficulty=difficulty)
    if split is not None or difficulty is not None:
        what = "split" if split else "difficulty"
        raise InputError(f"a sampler chooses its own tasks. Give it those of the {what} instead.")
    return source


def first_sampler(
    source: TaskSource | TaskSampler | None,
    world: World,
    options: Options,
    split: str | None,
    difficulty: Any,
) -> TaskSampler | None:
    """Return the sampler of an environment's `task=`, which a difficulty must have a part in."""
    read_difficulty(difficulty)
    if source is None:
        return None
    sampler = as_sampler(source, world, split, difficulty)
    if allowance_of(sampler) is None:
        refuse_idle_difficulty(difficulty, [])
    if isinstance(sampler, Attaches):
        sampler.attach(world, options)
    return sampler


def allowance_of(sampler: TaskSampler | None) -> TaskAllowance | None:
    return sampler.allowance if isinstance(sampler, TaskPool) and sampler.has_families else None


def draw_episode(
    sampler: TaskSampler, world: World, rng: Generator, seed: int | None
) -> tuple[Task, int]:
    """Return the next task and its seed: its own, the one given to `reset`, or the stream's."""
    if isinstance(sampler, TaskPool):
        if seed is not None:
            sampler.restart()
        task = sampler.sample(rng)
    elif isinstance(task := sampler.sample(rng), Task):
        task = sources.of_world(task, world)
    else:
        raise InputError(f"the sampler gave {task!r:.60}. Return a Task, as load_tasks gives them.")
    return task, task.seed_or(int(rng.random() * 2**31 if seed is None else seed))


def weighted(given: object) -> list[tuple[TaskSource, float]]:
    if isinstance(given, bytes) or not isinstance(given, Iterable):
        raise InputError(f"{given!r} is not a task, a path, or a list or mapping of those.")
    pairs = list(given.items()) if isinstance(given, Mapping) else [(s, 1) for s in given]
    if not pairs:
        raise InputError("the list of tasks is empty. Give a task, file, template or folder.")
    for source, weight in pairs:
        if not (isinstance(weight, Real) and 0 <= float(weight) < math.inf):
            name = source.name if isinstance(source, Task) else source
            fix = "Map each source to a number, 0 or more, as in {'easy': 3, 'hard': 1}."
            raise InputError(f"the weight of {name} is {weight!r}. {fix}")
    if not (largest := max(float(weight) for _, weight in pairs)):
        raise InputError("every weight is 0. Give at least one source more.")
    return [(source, float(weight) / largest) for source, weight in pairs]


class _Variations:
    def __init__(
        self, template: Template, folders: tuple[str, ...], world: World | None, split: str | None
    ) -> None:
        self.template, self._folders, self._world, self._split = template, folders, world, split
        self._kept: dict[int, list[Task]] = {}
        self._known: list[Task] = []  # of one variation in the split, so that every draw ends
        if split:
            for variation in distinct_sample(template, 1, lambda each: bool(self._read(each))):
                self._known = self._read(variation)
        self.is_empty = bool(split) and not self._known

    def draw(self, rng: Generator) -> list[Task]:
        for _ in range(MAX_DRAWS_OUTSIDE_SPLIT):
            index = self.template.index_of(lambda choice: _below(choice.size, rng))
            tasks = self._kept.get(index)
            if tasks is None:
                tasks = self._read(self.template.variation(index))
                if len(self._kept) < KEPT_VARIATIONS:
                    self._kept[index] = tasks
            if tasks:
                return tasks
        return self._known

    def _read(self, variation: Variation) -> list[Task]:
        stem = f"{self.template.path.stem}/{variation.id}"
        tasks = in_split(sources.variation_tasks(variation, stem, world=self._world), self._split)
        return [sources.in_folders(self._folders, task) for task in tasks]


def _below(count: int, rng: Generator) -> int:
    """Draw an index, several times faster than `rng.integers` does."""
    return int(rng.random() * count) if count > 1 else 0
