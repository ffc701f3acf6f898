"""Spaces of tasks, whose parameters `probe` varies, and a template or a family as one."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import lru_cache, partial
from typing import Any, Protocol, runtime_checkable

from tiltyard.core._family import Family, Parameter
from tiltyard.core._identity import derive_seed
from tiltyard.core._task import Task
from tiltyard.core._yaml import Scalar
from tiltyard.tasks._families import MAX_FUTILE_DRAWS
from tiltyard.tasks._sources import variation_tasks
from tiltyard.tasks._split import empty_split, is_in_split
from tiltyard.tasks._templates.names import Namer, describe_options
from tiltyard.tasks._templates.parts import Restriction, TemplateChoice, number_in
from tiltyard.tasks._templates.template import Template, Variation

LAYOUT = "layout"
LAYOUTS = 1_000_000


@runtime_checkable
class TaskSpace(Protocol):
    """Tasks of one world as a function of parameters, such as a template's choices.

    Attributes:
        parameters: The parameters, by name.
    """

    @property
    def parameters(self) -> Mapping[str, Parameter]: ...

    def make(self, values: Mapping[str, Any], seed: int) -> Task:
        """Make a task. The same arguments must give the same task.

        Args:
            values: One of each parameter's values, by name.
            seed: For whatever the parameters leave open.

        Returns:
            The task.

        Raises:
            InputError: If these values make no task. A probe then leaves them out.
        """
        ...


class TemplateSpace:
    """A template as a `TaskSpace`. A value is an option's number, or else its label or text.

    If a variation holds several tasks, a last parameter says which one is meant.
    """

    def __init__(self, template: Template, world: str | None = None) -> None:
        self.template, self._world = template, world
        self.parameters: dict[str, Parameter] = {}
        self._option_of: dict[str, Callable[[Any], int]] = {}
        self._variation = lru_cache(4096)(template.variation)
        for choice in template.choices:
            if choice.size > 1:
                self._add(choice)
        self.first_tasks = variation_tasks(template.variation(0), "first", world=world)
        self.which_task = "task number" if "task" in self.parameters else "task"
        if (count := len(self.first_tasks)) > 1:
            self.parameters[self.which_task] = Parameter(range(1, count + 1), describe="#{}".format)

    def make(self, values: Mapping[str, Any], seed: int) -> Task:
        """The choices leave nothing to the seed. The task is named as file 0 of a suite."""
        variation = self.variation(values)
        tasks = variation_tasks(variation, variation.stem(0), world=self._world)
        number: int = values.get(self.which_task, 1)
        return tasks[(number - 1) % len(tasks)]

    def variation(self, values: Mapping[str, Any]) -> Variation:
        options = {name: option_of(values[name]) for name, option_of in self._option_of.items()}
        return self._variation(self.template.index_of(lambda choice: options.get(choice.name, 0)))

    def _add(self, choice: TemplateChoice) -> None:
        if isinstance(choice, Restriction):  # its combinations may be too many to list
            describe = partial(self.template.combination_text, choice)
            self.parameters[choice.name] = Parameter(range(choice.size), describe=describe)
            self._option_of[choice.name] = range(choice.size).index
            return
        labels, options = choice.fork.labels, choice.fork.options
        described = list(zip(labels, describe_options(options), strict=True))
        numbers = [o.value for o in options if isinstance(o, Scalar) and number_in(o) is not None]
        is_ordered = len(numbers) == choice.size and not any(labels)
        namer = Namer(" #")  # numbers the different options that share a label
        texts = {each: namer.claim(each[0] or each[1]) for each in dict.fromkeys(described)}
        values: list[Any] = numbers if is_ordered else [texts[each] for each in described]
        option_of = {value: n for n, value in reversed(list(enumerate(values)))}
        names = {value: described[n][0] or described[n][1] for value, n in option_of.items()}
        self._option_of[choice.name] = option_of.__getitem__
        listed = sorted(values) if is_ordered else values
        self.parameters[choice.name] = Parameter(listed, is_ordered, names.__getitem__)


class FamilySpace:
    """Families as a `TaskSpace` whose last parameter numbers the layouts, all in one split.

    One family's parameters vary freely among the values that they have at the difficulties, so
    that their effects can be told apart. Of several, the family and the difficulty vary.
    """

    def __init__(self, families: Sequence[Family], difficulties: Sequence[int], split: str) -> None:
        self._families, self._split = {family.name: family for family in families}, split
        self.difficulties = difficulties
        self._labels = {"difficulty": str(difficulties[0])} if len(difficulties) == 1 else {}
        self.parameters = {
            "family": Parameter(list(self._families)),
            "difficulty": Parameter(difficulties, is_ordered=True),
        }
        if len(families) == 1:
            self.parameters = families[0].parameters_at(difficulties)
        self.parameters[LAYOUT] = Parameter(range(LAYOUTS))
        self.description = ", ".join(f"{f.name} (version {f.version})" for f in families)

    def make(self, values: Mapping[str, Any], seed: int) -> Task:
        for attempt in range(MAX_FUTILE_DRAWS):
            task = self._make(values, derive_seed(seed, values[LAYOUT], attempt))
            if is_in_split(task.id, self._split):
                return task
        raise empty_split(self._split)

    def _make(self, values: Mapping[str, Any], seed: int) -> Task:
        family, *others = self._families.values()
        if others:
            return self._families[values["family"]].draw(values["difficulty"], seed)
        task = family.make({name: values[name] for name in family.schedule}, seed)
        return replace(task, labels={**task.labels, **self._labels})
