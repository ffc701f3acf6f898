"""Tasks, and what a prover says about them."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal, TypeAlias

Action: TypeAlias = Any  # a member of the world's action space, as plain JSON data
VerdictKind: TypeAlias = Literal["solvable", "impossible", "unknown"]


@dataclass(frozen=True, slots=True, kw_only=True)
class Task:
    """Immutable data that a world can play. It can be pickled, and it is not a state."""

    world: str
    id: str  # a hash of the content; tasks with different names may share it
    content: Any = field(repr=False, compare=False)  # only the task's world looks inside
    name: str  # the file's stem, then `#2` for one of several tasks in a file
    path: Path | None = None
    labels: Mapping[str, str] = field(default_factory=dict, hash=False)
    is_in_order: bool = True  # False if an environment should draw its file's tasks at random
    seed: int | None = None  # fixes its random parts, if its suite was chosen by outcome

    def seed_or(self, default: int) -> int:
        """Return the seed for the task's random parts: the recorded one, if there is one."""
        return default if self.seed is None else self.seed


@dataclass(frozen=True, slots=True, kw_only=True)
class Verdict:
    """What is known about one task, under one seed and one set of options."""

    kind: VerdictKind
    reason: str
    solution: tuple[Action, ...] | None = None  # replays to a pass; given if and only if solvable
    spare: Mapping[str, float] = field(default_factory=dict, hash=False)  # by unit: steps, reward
