"""One object of an item as a row of the table of things: defaults, ranges and units applied."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Any, NamedTuple

from tiltyard.core._errors import suggest
from tiltyard.worlds.arena._config import Item, Operation, flatten
from tiltyard.worlds.arena._items import KINDS, RANDOM, RANDOM_TRIPLE, ItemKind, Triple
from tiltyard.worlds.arena._rules import constants as const
from tiltyard.worlds.arena._rules.constants import SIDE, TICK_S, Tag

MAX_SIDE = 64

_LEFT = "0001000/0010000/0100000/1111111/0100000/0010000/0001000"
_NAMED = {
    "default": "0",
    "left-arrow": _LEFT,
    "right-arrow": "/".join(row[::-1] for row in _LEFT.split("/")),
    "up-arrow": "0001000/0011100/0101010/1001001/0001000/0001000/0001000",
    "down-arrow": "0001000/0001000/0001000/1001001/0101010/0011100/0001000",
    "u-turn-arrow": "0001110/0010001/0010001/0010001/1111101/0111001/0010001",
    "letter-a": "0011100/0100010/0100010/0111110/0100010/0100010/0100010",
    "letter-b": "0111100/0100010/0100010/0111100/0100010/0100010/0111100",
    "letter-c": "0011110/0100000/0100000/0100000/0100000/0100000/0011110",
    "square": "1111111/1000001/1000001/1000001/1000001/1000001/1111111",
    "circle": "0011100/0100010/1000001/1000001/1000001/0100010/0011100",
    "triangle": "0001000/0001000/0010100/0010100/0100010/0100010/1111111",
    "star": "0001000/0001000/1111111/0111110/0011100/0110110/0100010",
    "tick": "0000000/0000001/0000010/0000100/1001000/0110000/0100000",
    "cross": "1000001/0100010/0010100/0001000/0010100/0100010/1000001",
}
_CELLS = {"0": const.DARK, "1": const.LIGHT, "*": const.EITHER}


# A sign board shows a named symbol, a pattern such as `01/1*`, or `13x11` of random cells.
def symbol_cells(name: str) -> list[list[int]] | None:
    """Return rows of cells, top first, or None if the name means nothing."""
    name = name.lower()
    if size := re.fullmatch(r"(\d{1,3})x(\d{1,3})", name):
        rows = ["*" * int(size[1])] * int(size[2])
    elif name in _NAMED:
        inner = [f"0{row}0" for row in _NAMED[name].split("/")]
        rows = ["0" * len(inner[0]), *inner, "0" * len(inner[0])]
    else:
        rows = name.split("/")
    is_grid = len({len(row) for row in rows}) == 1 and set("".join(rows)) <= _CELLS.keys()
    if not is_grid or not 0 < len(rows[0]) <= MAX_SIDE or len(rows) > MAX_SIDE:
        return None
    return [[_CELLS[cell] for cell in row] for row in rows]


def symbol_fault(name: str) -> str | None:
    if symbol_cells(name):
        return None
    return (
        f"{name[:40]!r} is not a symbol or a pattern of at most {MAX_SIDE} equal rows, so the "
        f"sign stays blank. {suggest(name, _NAMED)}"
    )


MOST_TICKS = 1_000_000  # of any episode
HIGHEST_START = 1000.0
DEFAULT_CHANGE_RATE = 0.005  # per tick
DEFAULT_RIPEN_S = 4.0
DEFAULT_BUTTON_S = 1.0  # to move, and again to reset


def ticks(seconds: float) -> int:
    return min(max(round(seconds / TICK_S), 0), MOST_TICKS)


def describe(item: Item, index: int) -> dict[str, Any]:
    kind = item.kind
    x, y, z = item.entry("positions", index, (RANDOM, 0, RANDOM))
    x, y, z = min(x, SIDE), min(max(y, 0), HIGHEST_START), min(z, SIDE)
    if kind.role == const.PLAYER and {x, z} & {0, SIDE}:
        x, y, z = 1, 0, 1
    rotation = item.entry("rotations", index, RANDOM)
    if rotation >= 0 and kind.shape in (const.L_SHAPE, const.J_SHAPE, const.U_SHAPE):
        rotation += 90
    size = clamped_size(kind, item.entry("sizes", index, RANDOM_TRIPLE))
    row = vars(kind) | {
        "x": x,
        "y": 0 if kind.shape == const.ARCH else y + const.SPAWN_LIFT,
        "z": z,
        "rotation": rotation,
        "size": size if kind.has_fixed_size else [side * const.SIZE_FACTOR for side in size],
        "colour": _colour(kind, item.entry("colors", index, RANDOM_TRIPLE)),
        "is_hidden": not item.values.get("zoneVisibility", True) and kind.is_transparent,
        "delay_ticks": 0,
        "ends_episode": kind.role == const.GOAL
        and (kind.count_rule == const.NO_GOALS or kind.change != const.STEADY),
    }
    if kind.role == const.PLAYER:
        row["delay_ticks"] = ticks(item.entry("frozenAgentDelays", index, 0))
    if kind.change != const.STEADY:
        change = change_of(item, index)
        is_sized = kind.change == const.CHANGES_SIZE
        diameter = change.initial if is_sized else max(change.initial, change.final)
        row |= change._asdict() | {"size": [max(diameter, 0.1) * const.SIZE_FACTOR] * 3}
    return row


def clamped_size(kind: ItemKind, size: Triple) -> Triple:
    """Return the size within the kind's range. Negative sides stay so: they are random."""
    if kind.has_fixed_size:
        return kind.largest
    if kind.shape == const.SPHERE:
        size = RANDOM_TRIPLE if min(size) < 0 else (size[0], size[0], size[0])
    x, y, z = (
        side if side < 0 else min(max(side, low), high)
        for side, low, high in zip(size, kind.smallest, kind.largest, strict=True)
    )
    return (x, y, z)


def fruit_of(spawner: Item, index: int) -> tuple[Item, dict[str, Any]]:
    """Return the goal that a spawner emits, and how it ripens if it hangs on a tree."""
    size = spawner.entry("finalValues", index, spawner.entry("initialValues", index, 1))
    final = min(max(size, 0.5), 5)
    colour = spawner.entry("spawnColors", index, RANDOM_TRIPLE)
    goal = Item("GoodGoalMulti", spawner.line, {"sizes": ((final,) * 3,), "colors": (colour,)})
    if spawner.kind.shape != const.TREE:
        return goal, {}
    initial = min(max(spawner.entry("initialValues", index, 0.2), 0), final)
    hang_ticks = ticks(spawner.entry("ripenTimes", index, DEFAULT_RIPEN_S))
    rate = (final - initial) / max(1, hang_ticks)
    growth = {"change": const.CHANGES_SIZE, "initial": initial, "final": final, "rate": rate}
    return goal, growth | {"hang_ticks": hang_ticks}


def operations_of(item: Item) -> tuple[Operation, ...]:
    """Return what entering a data zone or pressing a button runs. Other items run nothing."""
    listed: tuple[Operation, ...] = item.values.get("operations", ())
    if item.kind.tag == Tag.PILLAR_BUTTON:
        return (*map(_on_button, listed), *_button_reward(item))
    return listed if item.kind.role == const.DATA_ZONE else ()


def all_items(items: Iterable[Item]) -> Iterator[Item]:
    """Yield items, each followed by those that its operations may spawn."""
    for item in items:
        yield item
        yield from all_items(each.item for each in flatten(operations_of(item)) if each.item)


def _on_button(operation: Operation) -> Operation:
    if operation.code == const.GRANT_PER_TICK:
        return Operation(const.NOTHING)
    return replace(operation, children=tuple(map(_on_button, operation.children)))


def reward_place(button: Item) -> Triple:
    place: Triple = button.values.get("rewardSpawnPos", (0, 0, 0))
    return place if any(place) else (RANDOM, 0, RANDOM)


def _button_reward(button: Item) -> tuple[Operation, ...]:
    """Spell out `rewardNames`, if there are any, as a draw among limited spawns."""
    values = {
        "positions": (reward_place(button),),
        "sizes": (button.values.get("spawnedRewardSize", (1, 1, 1)),),
    }
    options, weights = [], []
    for index, name in enumerate(button.values.get("rewardNames", ())):
        if (weight := button.values["rewardWeights"][index]) > 0:
            item = name and Item(name, button.line_of("rewardNames", index), values)
            spawn = Operation(const.SPAWN, item=item) if item else Operation(const.NOTHING)
            limit = button.entry("maxRewardCounts", index, -1)
            options.append(Operation(const.LIMIT, limit, (spawn,)))
            weights.append(weight)
    probability = min(button.values.get("spawnProbability", 1), 1)
    if not options or probability <= 0:
        return ()
    probabilities = (*(probability * weight / sum(weights) for weight in weights), 1 - probability)
    children = (*options, Operation(const.NOTHING))
    return (Operation(const.PICK_ONE, children=children, weights=probabilities),)


def _colour(kind: ItemKind, given: Triple) -> list[float]:
    if not kind.takes_colour:
        return list(kind.colour)
    return [own if c < 0 else min(c, 255) for c, own in zip(given, kind.colour, strict=True)]


class Change(NamedTuple):
    """How a goal's value moves with its age."""

    initial: float
    final: float
    rate: float  # per tick
    delay_ticks: float

    def value_at(self, age_ticks: int) -> float:
        most = max(0, age_ticks - self.delay_ticks) * self.rate
        return self.initial + min(max(self.final - self.initial, -most), most)


def change_of(goal: Item, index: int) -> Change:
    initial, final = (
        min(max(goal.entry(key, index, default), 0), goal.kind.largest[0])
        for key, default in zip(("initialValues", "finalValues"), goal.kind.values, strict=True)
    )
    # Configs give rates either sign; the two values settle the direction.
    rate = abs(goal.entry("changeRates", index, DEFAULT_CHANGE_RATE))
    return Change(initial, final, rate, min(max(goal.entry("delays", index, 0), 0), MOST_TICKS))


def unity_change(goal: Item, index: int) -> Change:
    """Return the change in Unity 4.3.1, whose RipenGoal is a DecayGoal that cannot rise."""
    if goal.kind != KINDS["RipenGoal"]:
        return change_of(goal, index)
    change = change_of(replace(goal, name="DecayGoal"), index)
    return change._replace(final=min(change.initial, change.final))
