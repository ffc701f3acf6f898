"""A task space's parameters as axes: the task at each point, and rules in its own words."""

import math
import os
from collections.abc import Hashable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cache, cached_property
from itertools import islice
from os import PathLike
from pathlib import Path
from random import Random
from typing import Any

from tiltyard.agents._faults import blaming_the_world
from tiltyard.core._errors import InputError, Problem, join_words
from tiltyard.core._family import DIFFICULTIES
from tiltyard.core._identity import hash_text
from tiltyard.core._registry import load_world
from tiltyard.core._source import Source
from tiltyard.core._task import Task
from tiltyard.evaluation._probe.features import RuleSpace
from tiltyard.evaluation._probe.space import Axis, Point, Rule, StratifiedSampler
from tiltyard.tasks._families import is_family, named_families, refuse_idle_difficulty, source_name
from tiltyard.tasks._files import safe_name
from tiltyard.tasks._sources import as_world, holds_template
from tiltyard.tasks._space import LAYOUT, FamilySpace, TaskSpace, TemplateSpace
from tiltyard.tasks._templates.template import Template

MAX_AXES = 2000
MAX_LISTED = 4  # options; a longer run of numbers is given by its ends
_FIRST_DRAWS = _LABEL_DRAWS = 200
_SEED_CHECKS = 30


def read_choices(
    given: str | PathLike[str] | TaskSpace,
    world: str | None,
    seed: int,
    difficulty: Sequence[int] | None = None,
    split: str | None = None,
) -> "Choices":
    refuse_idle_difficulty(difficulty, [given])
    if is_family(given):
        families = named_families(given, as_world(world))
        space = FamilySpace(families, difficulty or DIFFICULTIES, split or "test")
        return _FamilyChoices(space, seed, source_name(given))
    if isinstance(given, TaskSpace):
        return Choices(given, seed, type(given).__name__)
    source = Source.read(Path(given))
    if not holds_template(source):
        fix = "Give it choices with !ProcList tags, or play it with `tiltyard run`."
        raise InputError(Problem(f"this is not a template. {fix}", source.path))
    return _TemplateChoices(TemplateSpace(Template(source, seed=seed), world))


class Choices:
    is_endless = False

    def __init__(self, space: TaskSpace, seed: int, origin: Path | str) -> None:
        self.name, self._space, self._seed = Path(origin).name, space, seed
        self._parameters = parameters = dict(space.parameters)
        self.axes = [Axis(name, len(p.values), p.is_ordered) for name, p in parameters.items()]
        if not 0 < len(self.axes) <= MAX_AXES or not all(axis.size for axis in self.axes):
            cause = f"a probe needs 1 to {MAX_AXES:,} choices, and this has {len(self.axes):,}."
            fix = "Name a family or a template with !ProcList tags, or use `tiltyard run`."
            raise InputError(Problem(f"{cause} {fix}", origin))
        self.first_tasks, self.variations, self.fingerprint = self._survey()
        self._id_at = cache(lambda point: space.make(self.values(point), seed).id)
        self.rules = RuleSpace(self.axes, self._features)

    def _survey(self) -> tuple[list[Task], int, str]:
        """Return the first variation's tasks, the number of variations, and a hash for resuming."""
        words = [[self.word(n, k) for k in range(axis.size)] for n, axis in enumerate(self.axes)]
        first = list(islice(self.some_tasks(_FIRST_DRAWS), 1)) or [self.task((0,) * len(words), 0)]
        count = math.prod(axis.size for axis in self.axes)
        return first, count, hash_text(repr((self.axes, words)))

    def source(self, folder: Path) -> dict[str, Any]:
        """Return what a probe in this folder stores, so that a curriculum can draw more tasks."""
        return {}

    def values(self, point: Point) -> dict[str, Any]:
        pairs = zip(self._parameters.items(), point, strict=True)
        return {name: parameter.values[position] for (name, parameter), position in pairs}

    def identify(self, point: Point) -> Hashable:
        """Return what points with the same task share."""
        return self._id_at(point)

    def task(self, point: Point, number: int) -> Task:
        """Return the point's task, named as the file of this number in a suite."""
        task = self._space.make(self.values(point), self._seed)
        return replace(task, name=safe_name(f"{number:05d}{self._name_ending(task)}"))

    def _name_ending(self, task: Task) -> str:
        return "_" + task.name.replace("/", "_")

    def some_tasks(self, count: int) -> Iterator[Task]:
        """Yield the readable tasks among so many, which differ widely."""
        sampler = StratifiedSampler(self.axes, {}, Random(0))
        for number in range(count):
            with suppress(InputError):
                yield self.task(sampler.sample(), number)

    def _features(self, point: Point) -> dict[str, float]:
        try:
            values = _measure(self.task(point, 0), 0)
        except InputError:
            return {}
        return {name: value for name, value in values.items() if name not in self._unsettled}

    @cached_property
    def _unsettled(self) -> set[str]:
        """The features that depend on an episode's seed, and so are no property of a task."""
        pairs = ((_measure(task, 0), _measure(task, 1)) for task in self.some_tasks(_SEED_CHECKS))
        return {name for one, other in pairs for name, _ in one.items() ^ other.items()}

    def word(self, axis: int, position: int) -> str:
        parameter = self._parameters[self.axes[axis].name]
        return parameter.describe(parameter.values[position])

    def conditions(self, rule: Rule) -> dict[str, list[str]]:
        chosen = {self.axes[n].name: self._words(n, rule[n]) for n in self._chosen(rule)}
        return chosen | {name: [text] for name, text in self._measured(rule).items()}

    def spell(self, rule: Rule) -> str:
        chosen = {self.axes[n].name: self._spell(n, rule[n]) for n in self._chosen(rule)}
        clauses = (f"{name} is {text}" for name, text in (chosen | self._measured(rule)).items())
        return f"fails when {' and '.join(clauses)}"

    def _chosen(self, rule: Rule) -> list[int]:
        return sorted(axis for axis in rule if axis < len(self.axes))

    def _measured(self, rule: Rule) -> dict[str, str]:
        return {
            name: f"{side.replace('_', ' ')} {value:.12g}"
            for name, bound in self.rules.bounds(rule).items()
            for side, value in bound.items()
        }

    def _spell(self, axis: int, allowed: frozenset[int]) -> str:
        size, words = self.axes[axis].size, self._words(axis, allowed)
        low, high = min(allowed), max(allowed)
        if len(words) <= MAX_LISTED:
            return join_words(words)
        if self.axes[axis].is_numeric and len(allowed) == high - low + 1:
            if low == 0 or high == size - 1:
                return f"{words[-1]} or less" if low == 0 else f"{words[0]} or more"
            return f"from {words[0]} to {words[-1]}"
        if size - len(allowed) < len(allowed):
            others = self._words(axis, frozenset(range(size)) - allowed)
            return f"anything but {join_words(others, 'and')}"
        return join_words(words)

    def _words(self, axis: int, positions: frozenset[int]) -> list[str]:
        return list(dict.fromkeys(self.word(axis, position) for position in sorted(positions)))


def _measure(task: Task, seed: int) -> dict[str, float]:
    with suppress(InputError), blaming_the_world(task):
        values = load_world(task.world).features(task, task.seed_or(seed))
        return {name: value for name, value in values.items() if math.isfinite(value)}
    return {}


class _FamilyChoices(Choices):
    """Each point is a task of its own, which need not be built to tell."""

    is_endless = True
    _space: FamilySpace

    def _survey(self) -> tuple[list[Task], int, str]:
        self.axes = [replace(axis, is_layout=axis.name == LAYOUT) for axis in self.axes]
        first = list(islice(self.some_tasks(_FIRST_DRAWS), 1)) or [
            self.task((0,) * len(self.axes), 0)
        ]
        return first, math.prod(axis.size for axis in self.axes), self._space.description

    def source(self, folder: Path) -> dict[str, Any]:
        return {"family": self.name, "difficulty": list(self._space.difficulties)}

    def identify(self, point: Point) -> Hashable:
        return point


class _TemplateChoices(Choices):
    """A template can count and compare its variations without reading them as tasks."""

    _space: TemplateSpace

    def __init__(self, space: TemplateSpace) -> None:
        super().__init__(space, space.template.seed, space.template.path)

    def _survey(self) -> tuple[list[Task], int, str]:
        template = self._space.template
        return self._space.first_tasks, template.count, hash_text(template.text)

    def source(self, folder: Path) -> dict[str, Any]:
        template = self._space.template
        path = os.path.relpath(template.path, folder)  # by which it may name other files
        return {"path": path, "text": template.text, "seed": template.seed}

    def identify(self, point: Point) -> Hashable:
        values = self.values(point)
        return self._space.variation(values).id, values.get(self._space.which_task)

    def _name_ending(self, task: Task) -> str:
        return task.name.removeprefix("00000")

    def spell(self, rule: Rule) -> str:
        text, labels = super().spell(rule), ", ".join(self._labels(rule))
        return f"{text} (such tasks are labelled {labels})" if labels else text

    def _labels(self, rule: Rule) -> list[str]:
        """Return what the template's conditions call all of a rule's tasks, and not all others."""

        def shared(within: Rule) -> set[tuple[str, str]]:
            sampler = StratifiedSampler(self.axes, within, Random(0))
            points = (sampler.sample() for _ in range(_LABEL_DRAWS))
            variations = [self._space.variation(self.values(point)) for point in points]
            return set.intersection(*(set(variation.labels.items()) for variation in variations))

        choices = {choice.name for choice in self._space.template.choices}
        return [label for name, label in sorted(shared(rule) - shared({})) if name not in choices]
