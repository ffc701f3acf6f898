"""An arena task as its file describes it, with nothing random drawn yet."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

from tiltyard.core._errors import Problem
from tiltyard.core._yaml import Node
from tiltyard.worlds.arena._items import KINDS, ItemKind
from tiltyard.worlds.arena._rules import constants as const

# The longest of these lists says how many objects an item makes, whatever its kind.
PER_OBJECT_KEYS = (
    *("positions", "rotations", "sizes", "colors", "symbolNames", "delays", "initialValues"),
    *("finalValues", "changeRates", "spawnCounts", "spawnColors", "timesBetweenSpawns"),
    *("ripenTimes", "doorDelays", "timesBetweenDoorOpens", "moveDurations", "resetDurations"),
)

_SPAWN_KEYS = ("spawnable", "objectInitiallyPresent", "spawnAndForget")
# By code: the tag, the keys (a number among them comes first) and that number's default.
OPERATIONS: dict[int, tuple[str, tuple[str, ...], float | None]] = {
    const.END: ("!endEpisode", ("reward",), 0),
    const.GRANT: ("!grantReward", ("reward",), 1),
    const.GRANT_PER_TICK: ("!grantContinuousReward", ("rewardPerStep",), 0),
    const.FREEZE: ("!freezeAgent", ("freezeSteps",), 0),
    const.TOGGLE: ("!toggleObject", _SPAWN_KEYS, None),
    const.SPAWN: ("!spawnObject", _SPAWN_KEYS, None),
    const.PICK_ONE: ("!operationFromList", ("operations", "operationWeights"), None),
    const.LIMIT: ("!limitedInvocationsOperation", ("maxInvocations", "operation"), -1),
    const.NOTHING: ("!noneOperation", (), None),
}


@dataclass(frozen=True, slots=True)
class Operation:
    """What a data zone or button does. `amount` is its reward, ticks or limit of calls."""

    code: int
    amount: float = 0.0
    children: tuple["Operation", ...] = ()
    weights: tuple[float, ...] = ()
    item: "Item | None" = None
    starts_present: bool = False


def flatten(operations: Iterable[Operation]) -> Iterator[Operation]:
    """Yield operations, each followed by those that it may run."""
    for operation in operations:
        yield operation
        yield from flatten(operation.children)


@dataclass(frozen=True, slots=True)
class Item:
    name: str
    line: int
    values: Mapping[str, Any]  # by the config's keys; lists are tuples
    lines: Mapping[str, tuple[int, ...]] = field(default_factory=dict)  # of each list's entries

    @property
    def kind(self) -> ItemKind:
        return KINDS[self.name]

    @property
    def count(self) -> int:
        return max(1, *(len(self.values.get(key, ())) for key in PER_OBJECT_KEYS))

    def entry(self, key: str, index: int, default: Any) -> Any:
        """Return one object's entry of a list. Missing entries are not repeated."""
        entries = self.values.get(key, ())
        return entries[index] if index < len(entries) else default

    def line_of(self, key: str, index: int) -> int:
        lines = self.lines.get(key, ())
        return lines[index] if index < len(lines) else self.line


@dataclass(frozen=True, eq=False)
class Arena:
    line: int
    items: tuple[Item, ...]
    time_limit: int
    pass_mark: float
    pass_mark_line: int
    blackouts: tuple[int, ...]
    random_seed: int
    merges_next: bool
    has_new_keys: bool  # `timeLimit` or `passMark`, which older builds do not know
    first: "Arena | None" = None  # of its chain, if that is another

    @property
    def charged_time_limit(self) -> int:
        """The limit that sets the cost of a tick, which a chain keeps from its first arena."""
        return (self.first or self).time_limit

    @property
    def least_total(self) -> float:
        """The total that passes. A mark of 0 leads on to a merged arena whatever the total."""
        return const.NO_MARK if self.merges_next and not self.pass_mark else self.pass_mark


@dataclass(frozen=True, slots=True)
class Config:
    """The content of a task: one arena, or a chain of merged ones."""

    arenas: tuple[Arena, ...]
    document: Node | None  # None if it was made, not read
    flags: Mapping[str, bool]  # those that the file sets for all of its arenas
    warnings: tuple[Problem, ...]
