"""One task of a world under test, with the episodes that several promises look at."""

from collections.abc import Iterable, Iterator
from contextlib import closing
from copy import deepcopy
from dataclasses import dataclass
from functools import cached_property
from itertools import count, islice
from typing import Any, NamedTuple

import gymnasium
from gymnasium.utils.env_checker import data_equivalence

from tiltyard.agents._adapters import read_action
from tiltyard.core._task import Action, Task, Verdict
from tiltyard.core._world import Options, World

Env = gymnasium.Env[Any, Any]

COMPARED_STEPS = 200  # of an episode; the observations of a long one would fill the memory


class UnmetError(Exception):
    """Finishes the sentence "On this task, ..."."""


def require(condition: object, otherwise: str) -> None:
    if not condition:
        raise UnmetError(otherwise)


def are_alike(first: Any, second: Any) -> bool:
    return bool(data_equivalence(first, second, exact=True))


class Episode(NamedTuple):
    actions: list[Action]
    results: list[tuple[Any, ...]]  # of `reset`, and of the first steps
    ending: dict[str, Any] | None  # the last `info`, if it ended

    @property
    def passed(self) -> bool:
        return bool(self.ending and self.ending.get("passed"))


@dataclass(frozen=True)
class Trial:
    world: World
    task: Task
    other: Task  # another one, if there is
    seed: int
    options: Options
    max_steps: int

    def make_env(self, task: Task | None = None) -> "closing[Env]":
        return closing(self.world.make_env(task or self.task, self.options))

    @cached_property
    def verdict(self) -> Verdict:
        return self.world.solve(self.task, self.seed, self.options)

    @cached_property
    def wandering(self) -> Episode:
        """An episode of random actions."""
        with self.make_env() as env:
            return self.play(env, islice(self._random_actions(env), self.max_steps))

    @property
    def actions(self) -> list[Action]:
        """The start of the solution, or else of the random episode."""
        return list(self.verdict.solution or self.wandering.actions)[:COMPARED_STEPS]

    def play(self, env: Env, actions: Iterable[Action], seed: int | None = None) -> Episode:
        """Play from the start, until the episode or the actions end."""
        start = env.reset(seed=self.seed if seed is None else seed, options={"task": self.task})
        taken, results = [], [deepcopy(start)]
        for action in actions:
            taken.append(action)
            result = env.step(action)
            if len(taken) <= COMPARED_STEPS:
                results.append(deepcopy(result))  # type: ignore[arg-type]
            if result[2] or result[3]:
                return Episode(taken, results, result[4])
        return Episode(taken, results, None)

    def _random_actions(self, env: Env) -> Iterator[Action]:
        space = deepcopy(env.action_space)
        space.seed(self.seed)
        return (read_action(space.sample(), space) for _ in count())
