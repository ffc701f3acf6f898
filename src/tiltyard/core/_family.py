"""Families: endless generators of tasks that test one skill, graded from 1 to 10."""

from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from random import Random
from typing import Any, TypeVar

from tiltyard.core._errors import InputError
from tiltyard.core._identity import derive_seed
from tiltyard.core._task import Task

DIFFICULTIES = range(1, 11)
MAX_ATTEMPTS = 200

T = TypeVar("T")


@dataclass(frozen=True, slots=True)
class Parameter:
    """One thing that varies among the tasks of a `TaskSpace`.

    Attributes:
        values: The values that it takes, all equally likely.
        is_ordered: Whether `values` rise, so that a rule may speak of "3 or more".
        describe: Gives the text by which a rule names a value.
    """

    values: Sequence[Hashable]
    is_ordered: bool = False
    describe: Callable[[Any], str] = str


class StableRandom:
    """Random draws that are the same on any machine, and in any version of Python or NumPy.

    All are built on `random.Random.random`, the one stream that Python promises to keep.

    Args:
        seed: Settles every draw.
    """

    def __init__(self, seed: int) -> None:
        self.random = Random(seed).random

    def below(self, count: int) -> int:
        """Return a whole number from 0 to `count - 1`."""
        return int(self.random() * count)

    def between(self, lowest: int, highest: int) -> int:
        """Return a whole number, with both ends included."""
        return lowest + int(self.random() * (highest - lowest + 1))

    def uniform(self, lowest: float, highest: float) -> float:
        """Return a number between two others."""
        return lowest + self.random() * (highest - lowest)

    def choice(self, items: Sequence[T]) -> T:
        """Return one of the items."""
        return items[int(self.random() * len(items))]

    def shuffled(self, items: Iterable[T]) -> list[T]:
        """Return the items in a random order. Give no set, whose own order varies."""
        random = self.random
        return sorted(items, key=lambda _: random())


@dataclass(frozen=True, kw_only=True, eq=False)
class Family:
    """An endless `TaskSpace` whose tasks are solvable by construction, and test one skill.

    Attributes:
        name: `WORLD:NAME`, such as `zelda:locks`.
        skill: What its tasks test, in a word or two.
        summary: What the agent has to do, in a sentence.
        schedule: For each parameter, its value at each difficulty from 1 to 10. An entry that is
            a list holds equally likely values.
        build: Makes a task from a value for each parameter and a `StableRandom`, without a search
            for a solution. It returns None if its draws led nowhere, and is then called again.
        needs: The ablations, by their `what`, under which no task is solvable from difficulty 2.
        version: Raise it whenever a seed gives other tasks.
    """

    name: str
    skill: str
    summary: str
    schedule: Mapping[str, Sequence[Any]]
    build: Callable[[Mapping[str, Any], StableRandom], Task | None]
    needs: tuple[str, ...] = ()
    version: int = 1

    def __post_init__(self) -> None:
        for name, entries in self.schedule.items():
            if len(entries) != len(DIFFICULTIES):
                raise ValueError(f"{self.name}: give {name} an entry for each of 10 difficulties.")

    @property
    def world(self) -> str:
        """The name of its world."""
        return self.name.partition(":")[0]

    @property
    def folder(self) -> str:
        """The start of its tasks' names."""
        return self.name.replace(":", "-")

    @cached_property
    def parameters(self) -> Mapping[str, Parameter]:
        """Each parameter, with the values of all difficulties."""
        return self.parameters_at(DIFFICULTIES)

    def parameters_at(self, difficulties: Sequence[int]) -> dict[str, Parameter]:
        """Return each parameter, with the values that it has at these `difficulties`."""
        parameters = {}
        for name, entries in self.schedule.items():
            values = list(dict.fromkeys(v for d in difficulties for v in _listed(entries[d - 1])))
            is_ordered = all(type(value) in (int, float) for value in values)
            parameters[name] = Parameter(sorted(values) if is_ordered else values, is_ordered)
        return parameters

    def make(self, values: Mapping[str, Any], seed: int) -> Task:
        """Return the task that a `seed` lays out with these `values`, as `TaskSpace.make` does."""
        return self._make(values, StableRandom(derive_seed(self.name, seed)), {})

    def draw(self, difficulty: int, seed: int) -> Task:
        """Return the task of a `difficulty` and a `seed`, labelled with its parameters."""
        if difficulty not in DIFFICULTIES:
            raise InputError(f"the difficulty is {difficulty!r}. Give one from 1 to 10.")
        rng = StableRandom(derive_seed(self.name, difficulty) << 64 ^ seed)
        values = {n: rng.choice(_listed(each[difficulty - 1])) for n, each in self.schedule.items()}
        return self._make(values, rng, {"difficulty": str(difficulty)})

    def _make(self, values: Mapping[str, Any], rng: StableRandom, labels: dict[str, str]) -> Task:
        for _ in range(MAX_ATTEMPTS):
            if task := self.build(values, rng):
                labels = {"family": self.name, "skill": self.skill} | labels
                labels |= {name: str(values[name]) for name in self.schedule}
                return replace(task, name=f"{self.folder}/{task.id}", path=None, labels=labels)
        given = ", ".join(f"{name}={value}" for name, value in values.items())
        raise InputError(f"{self.name} has no task with {given}. Choose other values.")


def _listed(entry: Any) -> list[Any]:
    return entry if isinstance(entry, list) else [entry]
