"""A probe's folder as a source: tasks of the weaknesses that it found, and of their neighbours."""

import os
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from numpy.random import Generator, default_rng

from tiltyard.core._errors import InputError, Problem
from tiltyard.core._source import Source
from tiltyard.core._task import Task
from tiltyard.evaluation._store.store import Store
from tiltyard.tasks._families import MAX_FUTILE_DRAWS, named_families
from tiltyard.tasks._pool import TaskPool
from tiltyard.tasks._space import FamilySpace, TemplateSpace
from tiltyard.tasks._split import empty_split, is_in_split
from tiltyard.tasks._templates.template import Template
from tiltyard.training._predictor import as_number

WEAK, NEIGHBOUR, ELSEWHERE = range(3)
_NEAR = 0.5  # a neighbour's number misses its condition by at most this fraction
_MAX_LISTED_VALUES = 10_000


class Rule(NamedTuple):
    choices: Mapping[str, Sequence[str]]  # the options that fail, by the choice's name
    bounds: Mapping[str, Mapping[str, float]]  # what each feature is `over` or `at_most`

    def closeness(self, labels: Mapping[str, str], features: Mapping[str, float]) -> int:
        """A neighbour misses one condition, and if that is on a number, not by much."""
        misses: list[tuple[float | None, list[float | None]]] = []
        for name, words in self.choices.items():
            if name not in labels:
                return ELSEWHERE
            if labels[name] not in words:
                misses.append((as_number(labels[name]), list(map(as_number, words))))
        for name, bound in self.bounds.items():
            if name not in features:
                return ELSEWHERE
            ((side, limit),) = bound.items()
            if (features[name] > limit) != (side == "over"):
                misses.append((features[name], [limit]))
        if len(misses) != 1:
            return ELSEWHERE if misses else WEAK
        value, wanted = misses[0]
        is_near = (
            value is None or n is None or abs(value - n) <= _NEAR * max(abs(n), 2) for n in wanted
        )
        return NEIGHBOUR if any(is_near) else ELSEWHERE


def is_probe(source: object) -> bool:
    if not isinstance(source, str | os.PathLike) or not Path(source, Store.file_name).is_file():
        return False
    with Store.open(Path(source)) as store:
        return "probe" in store.about()


class Weaknesses:
    """The rules of a probe, and the template or family that it probed, if it kept that."""

    def __init__(self, folder: Path, split: str | None) -> None:
        with Store.open(folder) as store:
            about = store.about()
        if "findings" not in about:
            raise InputError(Problem("this probe is unfinished. Repeat its command.", folder))
        self.rules = [_rule(weakness) for weakness in about["findings"]["weaknesses"]]
        self.probed: TaskPool | Template | None = None
        self._split, (world,) = split, about["env"]
        self._space: FamilySpace | TemplateSpace
        match about.get("probed"):
            case {"family": name, "difficulty": levels}:
                with suppress(InputError):  # it was a `Family` object, unknown to its world
                    self._space = FamilySpace(named_families(name), levels, split or "train")
                    self.probed = TaskPool(name, split=split, difficulty=levels)
            case {"path": path, "text": text, "seed": seed}:
                source = Source(text, Path(os.path.normpath(folder / path)))
                self.probed = Template(source, seed=seed)
                self._space = TemplateSpace(self.probed, world)

    def task_of(self, seed: int) -> Task:
        """A third of the draws fit a rule's choices, and a third all but one of them."""
        rng = default_rng(seed)
        kind = int(rng.integers(3)) if self.rules else ELSEWHERE
        fixed = {} if kind == ELSEWHERE else dict(_one_of(self.rules, rng).choices)
        if kind == NEIGHBOUR and fixed:
            del fixed[_one_of(list(fixed), rng)]
        if not fixed and isinstance(self.probed, TaskPool):
            return self.probed.task_of(seed)
        for choices in fixed, {}:  # a small rule may have no task in the split
            values = {
                name: self._allowed(name, choices.get(name)) for name in self._space.parameters
            }
            for _ in range(MAX_FUTILE_DRAWS):
                with suppress(InputError):
                    task = self._space.make({n: _one_of(v, rng) for n, v in values.items()}, seed)
                    if is_in_split(task.id, self._split):
                        return task
        raise empty_split(self._split)

    def _allowed(self, name: str, words: Sequence[str] | None) -> Sequence[Any]:
        parameter = self._space.parameters[name]
        if not words or parameter.values[_MAX_LISTED_VALUES:]:
            return parameter.values
        return [v for v in parameter.values if parameter.describe(v) in words] or parameter.values


def _rule(weakness: Mapping[str, Any]) -> Rule:
    bounds = weakness.get("features", {})
    return Rule(
        {n: words for n, words in weakness["conditions"].items() if n not in bounds}, bounds
    )


def _one_of(items: Sequence[Any], rng: Generator) -> Any:
    return items[int(rng.random() * len(items))]
