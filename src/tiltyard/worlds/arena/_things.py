"""One object of an item as a row of the table of things: defaults, ranges and units applied."""

from typing import Any

from tiltyard.worlds.arena._config import Item
from tiltyard.worlds.arena._items import RANDOM, RANDOM_TRIPLE, Kind, Triple
from tiltyard.worlds.arena._rules.constants import (
    ARCH,
    CHANGES_SIZE,
    J_SHAPE,
    L_SHAPE,
    PLAYER,
    SIDE,
    SIZE_FACTOR,
    SPAWN_LIFT,
    SPHERE,
    STEADY,
    TICK_S,
    TREE,
    U_SHAPE,
)

MOST_TICKS = 1_000_000  # of any episode
HIGHEST_START = 1000.0
DEFAULT_CHANGE_RATE = 0.005  # per tick
DEFAULT_RIPEN_S = 4.0

_COPIED_FROM_KIND = (
    *("role", "shape", "tag", "smallest", "largest", "is_transparent", "mass", "sign"),
    *("ends_episode", "is_counted", "bounces", "change"),
)


def ticks(seconds: float) -> int:
    return min(max(round(seconds / TICK_S), 0), MOST_TICKS)


def describe(item: Item, index: int) -> dict[str, Any]:
    kind = item.kind
    row = {name: getattr(kind, name) for name in _COPIED_FROM_KIND}
    x, y, z = item.entry("positions", index, (RANDOM, 0, RANDOM))
    x, y, z = min(x, SIDE), min(max(y, 0), HIGHEST_START), min(z, SIDE)
    if kind.role == PLAYER and {x, z} & {0, SIDE}:
        x, y, z = 1, 0, 1
    rotation = item.entry("rotations", index, RANDOM)
    if rotation >= 0 and kind.shape in (L_SHAPE, J_SHAPE, U_SHAPE):
        rotation += 90
    size = clamped_size(kind, item.entry("sizes", index, RANDOM_TRIPLE))
    row |= {
        "x": x,
        "y": 0 if kind.shape == ARCH else y + SPAWN_LIFT,
        "z": z,
        "rotation": rotation,
        "size": size if kind.has_fixed_size else [side * SIZE_FACTOR for side in size],
        "colour": _colour(kind, item.entry("colors", index, RANDOM_TRIPLE)),
        "is_hidden": not item.values.get("zoneVisibility", True) and kind.is_transparent,
        "delay_ticks": 0,
    }
    if kind.role == PLAYER:
        row["delay_ticks"] = ticks(item.entry("frozenAgentDelays", index, 0))
    return row if kind.change == STEADY else row | _change(item, index)


def clamped_size(kind: Kind, size: Triple) -> Triple:
    """Return the size within the kind's range. Negative sides stay so: they are random."""
    if kind.has_fixed_size:
        return kind.largest
    if kind.shape == SPHERE:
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
    if spawner.kind.shape != TREE:
        return goal, {}
    initial = min(max(spawner.entry("initialValues", index, 0.2), 0), final)
    hang_ticks = ticks(spawner.entry("ripenTimes", index, DEFAULT_RIPEN_S))
    rate = (final - initial) / max(1, hang_ticks)
    growth = {"change": CHANGES_SIZE, "initial": initial, "final": final, "rate": rate}
    return goal, growth | {"hang_ticks": hang_ticks}


def _colour(kind: Kind, given: Triple) -> list[float]:
    if not kind.takes_colour:
        return list(kind.colour)
    return [own if c < 0 else min(c, 255) for c, own in zip(given, kind.colour, strict=True)]


def _change(item: Item, index: int) -> dict[str, Any]:
    initial, final = (
        min(max(item.entry(key, index, default), 0), item.kind.largest[0])
        for key, default in zip(("initialValues", "finalValues"), item.kind.values, strict=True)
    )
    diameter = initial if item.kind.change == CHANGES_SIZE else max(initial, final)
    return {
        "initial": initial,
        "final": final,
        # Configs give rates either sign; the two values settle the direction.
        "rate": abs(item.entry("changeRates", index, DEFAULT_CHANGE_RATE)),
        "delay_ticks": min(max(item.entry("delays", index, 0), 0), MOST_TICKS),
        "size": [max(diameter, 0.1) * SIZE_FACTOR] * 3,
    }
