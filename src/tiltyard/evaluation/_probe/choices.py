"""A template's choices as axes: the task at each point, and rules in the template's own words."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import lru_cache
from random import Random

from tiltyard.core._errors import InputError, Problem
from tiltyard.core._task import Task
from tiltyard.evaluation._probe.space import Axis, Point, Rule, StratifiedSampler
from tiltyard.tasks._files import safe_name
from tiltyard.tasks._sources import variation_tasks
from tiltyard.tasks._templates.template import Template, Variation

MAX_AXES = 2000
MAX_LISTED = 4  # options; a longer run of numbers is given by its ends
_LABEL_DRAWS = 200
_WHICH_TASK = "task"


class Choices:
    def __init__(self, template: Template, world: str | None) -> None:
        self.template, self._world = template, world
        self.axes: list[Axis] = []
        self._options: list[Sequence[int]] = []  # the template's option at each position
        for choice in template.choices:
            if choice.size > 1:
                numbers = template.option_numbers(choice)
                options = range(choice.size)
                self._options.append(
                    sorted(options, key=numbers.__getitem__) if numbers else options
                )
                self.axes.append(Axis(choice.name, choice.size, is_numeric=bool(numbers)))
        if not 0 < len(self.axes) <= MAX_AXES:
            cause = f"a probe needs 1 to {MAX_AXES:,} choices, and this has {len(self.axes):,}."
            fix = "Name a template with !ProcList tags, or play tasks with `tiltyard run`."
            raise InputError(Problem(f"{cause} {fix}", template.path))
        self._choices = {choice.name: choice for choice in template.choices}
        self._numbers = {axis.name: number for number, axis in enumerate(self.axes)}
        self._variation = lru_cache(4096)(template.variation)
        self.first_tasks = variation_tasks(template.variation(0), "first", world=world)
        if len(self.first_tasks) > 1:  # which of a file's tasks is played is one more choice
            self.axes.append(Axis(_WHICH_TASK, len(self.first_tasks)))

    def identify(self, point: Point) -> tuple[str, Point]:
        return self.variation(point).id, point[len(self._options) :]

    def variation(self, point: Point) -> Variation:
        def option(name: str) -> int:
            axis = self._numbers.get(name)
            return 0 if axis is None else self._options[axis][point[axis]]

        return self._variation(self.template.index_of(lambda choice: option(choice.name)))

    def task(self, point: Point, number: int) -> Task:
        """Return the point's task, named as the file of this number in a suite."""
        variation = self.variation(point)
        tasks = variation_tasks(variation, variation.stem(number), world=self._world)
        task = tasks[point[-1] % len(tasks) if len(point) > len(self._options) else 0]
        return replace(task, name=safe_name(task.name))

    def some_tasks(self, count: int) -> Iterator[Task]:
        """Yield the readable tasks among so many, which differ widely."""
        sampler = StratifiedSampler(self.axes, {}, Random(0))
        for number in range(count):
            with suppress(InputError):
                yield self.task(sampler.sample(), number)

    def word(self, axis: int, position: int) -> str:
        if axis >= len(self._options):
            return f"#{position + 1}"
        choice = self._choices[self.axes[axis].name]
        return self.template.option_text(choice, self._options[axis][position])

    def conditions(self, rule: Rule) -> dict[str, list[str]]:
        return {self.axes[axis].name: self._words(axis, rule[axis]) for axis in sorted(rule)}

    def spell(self, rule: Rule) -> str:
        clauses = [
            f"{self.axes[axis].name} is {self._spell(axis, rule[axis])}" for axis in sorted(rule)
        ]
        text = f"fails when {' and '.join(clauses)}"
        labels = ", ".join(self._labels(rule))
        return f"{text} (such tasks are labelled {labels})" if labels else text

    def _spell(self, axis: int, allowed: frozenset[int]) -> str:
        size, words = self.axes[axis].size, self._words(axis, allowed)
        low, high = min(allowed), max(allowed)
        if len(words) <= MAX_LISTED:
            return _either(words, "or")
        if self.axes[axis].is_numeric and len(allowed) == high - low + 1:
            if low == 0 or high == size - 1:
                return f"{words[-1]} or less" if low == 0 else f"{words[0]} or more"
            return f"from {words[0]} to {words[-1]}"
        if size - len(allowed) < len(allowed):
            others = self._words(axis, frozenset(range(size)) - allowed)
            return f"anything but {_either(others, 'and')}"
        return _either(words, "or")

    def _words(self, axis: int, positions: frozenset[int]) -> list[str]:
        return list(dict.fromkeys(self.word(axis, position) for position in sorted(positions)))

    def _labels(self, rule: Rule) -> list[str]:
        """Return what the template's conditions call all of a rule's tasks, and not all others."""

        def shared(within: Rule) -> set[tuple[str, str]]:
            sampler = StratifiedSampler(self.axes, within, Random(0))
            variations = [self.variation(sampler.sample()) for _ in range(_LABEL_DRAWS)]
            return set.intersection(*(set(variation.labels.items()) for variation in variations))

        return [
            label for name, label in sorted(shared(rule) - shared({})) if name not in self._choices
        ]


def _either(words: Sequence[str], joint: str) -> str:
    return f"{', '.join(words[:-1])} {joint} {words[-1]}" if len(words) > 1 else words[0]
