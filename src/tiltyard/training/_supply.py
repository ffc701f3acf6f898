"""A learner's sources as one function from a seed to a task."""

import logging
import pickle
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from os import PathLike
from pathlib import Path
from typing import Any

from numpy.random import default_rng

from tiltyard.agents._trained import TrainingSet
from tiltyard.core._errors import InputError, Problem, join_words
from tiltyard.core._family import Family
from tiltyard.core._identity import derive_seed, hash_text
from tiltyard.core._registry import load_world
from tiltyard.core._task import Task
from tiltyard.runtime._user_files import pickle_with_code
from tiltyard.tasks._families import refuse_idle_difficulty
from tiltyard.tasks._family_pool import FamilyPool
from tiltyard.tasks._pool import TaskPool, TaskSource, weighted
from tiltyard.tasks._sources import variation_tasks
from tiltyard.tasks._templates.template import Template
from tiltyard.training._weaknesses import ELSEWHERE, Rule, Weaknesses, is_probe

_MAX_EMPTY_DRAWS = 20  # at the start, after which a split is taken to have no tasks


class TaskSupply:
    """The sources that an environment takes, and probes' folders, all of one world and split."""

    def __init__(
        self, sources: TaskSource, *, world: str | None, split: str | None, difficulty: Any
    ) -> None:
        is_single = isinstance(sources, Task | Family | str | PathLike)
        pairs = weighted([sources] if is_single else sources)
        if not (is_single or isinstance(sources, Mapping)):
            sources = [source for source, _ in pairs]  # it may have been an iterator
        self.arguments = sources, world, split, difficulty
        self.split, self.rules = split, list[Rule]()
        self._parts: list[tuple[float, TaskPool | Weaknesses]] = []
        others = []
        for source, weight in pairs:
            if isinstance(source, str | PathLike) and is_probe(source):
                probe = Weaknesses(Path(source), split)
                self.rules += probe.rules
                self._parts += [(weight, probe)] * (probe.probed is not None)
            else:
                others.append((source, weight))
        if others:
            given = dict(others) if isinstance(sources, Mapping) else [s for s, _ in others]
            pool = TaskPool(given, world=world, split=split, difficulty=difficulty)
            self._parts.append((sum(weight for _, weight in others), pool))
        if not (others and pool.has_families):
            refuse_idle_difficulty(difficulty, [])
        if not self._parts:
            cause = "this probe does not hold the template or family that it searched."
            raise InputError(Problem(f"{cause} Name that as a source too.", str(pairs[0][0])))
        if len(worlds := sorted(set(self._worlds(world)))) > 1:
            cause = f"the sources hold tasks of {join_words(worlds, 'and')}."
            raise InputError(f"{cause} An agent learns in one world: name the sources of one.")
        self.world = load_world(worlds[0])

    def __reduce__(self) -> tuple[Any, ...]:
        pools = (part for _, part in self._contents() if isinstance(part, FamilyPool))
        builders = [family.build for pool in pools for family in pool.families]
        return _unpickle, (pickle_with_code(self.arguments, builders),)

    def task_of(self, seed: int) -> Task:
        left = default_rng([seed, 1]).random() * sum(weight for weight, _ in self._parts)
        for weight, part in self._parts[:-1]:
            if (left := left - weight) < 0:
                return part.task_of(seed)
        return self._parts[-1][1].task_of(seed)

    def closeness(self, labels: Mapping[str, str], features: Mapping[str, float]) -> int:
        """Return how near a task is to a weakness."""
        return min((rule.closeness(labels, features) for rule in self.rules), default=ELSEWHERE)

    def fingerprint(self) -> str:
        """Return a hash that changes whenever a seed could give another task."""
        facts: list[Any] = [self.split, self.rules]
        for fraction, part in self._contents():
            if isinstance(part, FamilyPool):
                spelt: Any = [(f.name, f.version) for f in part.families], list(part.difficulties)
            else:
                spelt = part.text if isinstance(part, Template) else [task.id for task in part]
            facts.append((round(fraction, 9), spelt))
        return hash_text(ascii(facts))

    def training_set(self, drawn: Iterable[str]) -> TrainingSet:
        """Describe all that it can give, with the ids of the variations that were `drawn`."""
        families: dict[str, set[int]] = {}
        templates, ids = set[str](), set(drawn)
        for _, part in self._contents():
            if isinstance(part, FamilyPool):
                for family in part.families:
                    families.setdefault(family.name, set()).update(part.difficulties)
            elif isinstance(part, Template):
                templates.add(part.path.stem)
            else:
                ids.update(task.id for task in part)
        levels = {name: sorted(each) for name, each in families.items()}
        return TrainingSet(self.split, levels, sorted(templates), frozenset(ids))

    def held_out(self, count: int) -> list[Task]:
        """Return so many tasks of the other split, or as many as it has, drawn as usual."""
        sources, world, split, difficulty = self.arguments
        if split is None:
            return []
        try:
            supply = _read_again(
                sources, world, "test" if split == "train" else "train", difficulty
            )
        except InputError:  # it has none
            return []
        for _, part in supply._parts:
            if isinstance(part, Weaknesses):
                part.rules = []
        tasks: dict[str, Task] = {}
        for n in range(count):
            if n == _MAX_EMPTY_DRAWS and not tasks:
                break
            with suppress(InputError):  # one difficulty or probe may have none
                task = supply.task_of(derive_seed("held out", n))
                tasks[task.id] = task
        return list(tasks.values())

    def _contents(self) -> Iterator[tuple[float, list[Task] | Template | FamilyPool]]:
        for weight, part in self._parts:
            source = part.probed if isinstance(part, Weaknesses) else part
            if isinstance(source, Template):
                yield weight, source
            elif source is not None:
                yield from ((weight * fraction, each) for fraction, each in source.contents())

    def _worlds(self, named: str | None) -> Iterator[str]:
        for _, part in self._contents():
            if isinstance(part, Template):
                yield variation_tasks(part.variation(0), "", world=named)[0].world
            else:
                yield part.families[0].world if isinstance(part, FamilyPool) else part[0].world


def _read_again(
    sources: TaskSource, world: str | None, split: str | None, difficulty: Any
) -> TaskSupply:
    """The first reading has given its warnings."""
    log = logging.getLogger("tiltyard")
    was_disabled, log.disabled = log.disabled, True
    try:
        return TaskSupply(sources, world=world, split=split, difficulty=difficulty)
    finally:
        log.disabled = was_disabled


def _unpickle(arguments: bytes) -> TaskSupply:
    return _read_again(*pickle.loads(arguments))
