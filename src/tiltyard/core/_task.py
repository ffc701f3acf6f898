"""Tasks, what a prover says about them, and how an episode of one ended."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal, TypeAlias

Action: TypeAlias = Any  # a member of the world's action space, as plain JSON data
VerdictKind: TypeAlias = Literal["solvable", "impossible", "unknown"]


@dataclass(frozen=True, slots=True, kw_only=True)
class Task:
    """Immutable data that a world can play. It can be pickled, and it is not a state.

    Attributes:
        world: The name of its world.
        id: A hash of its meaning. Tasks with different names may share it.
        content: The world's own data, which nothing else looks into.
        name: The file's stem, then `#2` for one of several tasks in a file.
        path: The file, if it has one.
        labels: Texts by which results can be grouped, such as a template's choices.
        is_in_order: False if an environment should draw its file's tasks at random.
        seed: Fixes its random parts, if its suite was chosen by outcome.
        prefix: Actions that an environment takes before the agent's first, to start it partway.
    """

    world: str
    id: str
    content: Any = field(repr=False, compare=False)
    name: str
    path: Path | None = None
    labels: Mapping[str, str] = field(default_factory=dict, hash=False)
    is_in_order: bool = True
    seed: int | None = None
    prefix: tuple[Action, ...] = field(default=(), repr=False, hash=False)

    def seed_or(self, default: int) -> int:
        """Return the seed for the task's random parts: the recorded one, if there is one."""
        return default if self.seed is None else self.seed


@dataclass(frozen=True, slots=True, kw_only=True)
class Verdict:
    """What is known about one task, under one seed and one set of options.

    Attributes:
        kind: `solvable`, `impossible` or `unknown`.
        reason: Why, in a sentence or two.
        solution: Actions that replay to a pass, given if and only if the task is solvable.
        spare: What the solution had left over, by unit, such as steps or reward.
    """

    kind: VerdictKind
    reason: str
    solution: tuple[Action, ...] | None = None
    spare: Mapping[str, float] = field(default_factory=dict, hash=False)


@dataclass(frozen=True, slots=True)
class Ending:
    """How an episode ended, in words: `fell in a pit`.

    Attributes:
        cause: One of a world's few fixed phrases, by which reports count episodes.
        is_fatal: Whether a mistake ruled out a pass, however much time was left.
        detail: The same with its particulars, such as `3 blocks missing and 1 wrong`.
    """

    cause: str
    is_fatal: bool = False
    detail: str = ""

    def __str__(self) -> str:
        return self.detail or self.cause


PASSED, OUT_OF_TIME = Ending("passed"), Ending("out of time")


@dataclass(frozen=True, slots=True, kw_only=True)
class Episode:
    """A finished episode, as an environment reports it to a `TaskSampler`.

    Attributes:
        task: The task that was played.
        seed: The seed of its random parts.
        passed: Whether the agent passed.
        reward: The total reward.
        steps: The number of actions.
    """

    task: Task
    seed: int
    passed: bool
    reward: float
    steps: int
