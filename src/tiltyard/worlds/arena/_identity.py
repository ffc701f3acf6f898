"""An arena task's id: the hash of its config in one fixed spelling."""

from dataclasses import replace
from typing import Any

from tiltyard.core._identity import content_id
from tiltyard.worlds.arena._config import Config, Item, Operation
from tiltyard.worlds.arena._items import OLDER_NAMES, RANDOM, RANDOM_TRIPLE
from tiltyard.worlds.arena._packing import config_node
from tiltyard.worlds.arena._rules.constants import PLAYER, STEADY
from tiltyard.worlds.arena._things import DEFAULT_CHANGE_RATE, DEFAULT_RIPEN_S

_RANDOM_IF_NEGATIVE = ("positions", "sizes", "colors", "spawnColors")
_SINGLE_DEFAULTS = {"spawnProbability": 1, "spawnedRewardSize": (1, 1, 1), "zoneVisibility": True}
# What an object gets if its item's list is too short.
_ENTRY_DEFAULTS: dict[str, Any] = {
    "positions": (RANDOM, 0, RANDOM),
    "rotations": RANDOM,
    "changeRates": DEFAULT_CHANGE_RATE,
    "ripenTimes": DEFAULT_RIPEN_S,
    "resetDurations": 1,
    "symbolNames": "default",
    **dict.fromkeys(("sizes", "colors", "spawnColors"), RANDOM_TRIPLE),
    **dict.fromkeys(("spawnCounts", "maxRewardCounts"), -1),
    **dict.fromkeys(("frozenAgentDelays", "delays", "doorDelays"), 0),
    **dict.fromkeys(("timesBetweenSpawns", "timesBetweenDoorOpens"), 0),
}


def config_id(config: Config) -> str:
    """The file's own flags, such as `randomizeArenas`, change no episode and so do not count."""
    arenas = []
    for arena in config.arenas:
        # The agent is placed first wherever it is listed. The order of the others matters.
        items = sorted(arena.items, key=lambda item: item.kind.role != PLAYER)
        arenas.append(replace(arena, items=tuple(map(_plain_item, items))))
    return content_id(config_node(arenas, {}))


def _plain_item(item: Item) -> Item:
    """Return the item under its newer name, with -1 for random and without written defaults."""
    defaults = dict(_ENTRY_DEFAULTS)
    if item.kind.change != STEADY:
        defaults["initialValues"], defaults["finalValues"] = item.kind.values
    if item.kind.role == PLAYER and len(item.values.get("positions", ())) > 1:
        del defaults["positions"]  # one of them is drawn
    values = {}
    for key, given in item.values.items():
        value = _plain_value(key, given)
        # Unity counts objects by more lists than we do, so a list longer than ours stays whole.
        if key in defaults and len(value) <= item.count:
            while value and value[-1] == defaults[key]:
                value = value[:-1]
        # An empty list of rewards, unlike none, stops a button from giving any.
        is_default = value == _SINGLE_DEFAULTS.get(key, ()) and not key.startswith("reward")
        if not is_default and key != "skins":
            values[key] = value
    plain = Item(OLDER_NAMES.get(item.name, item.name), item.line, values)
    if plain.count < item.count:
        given = values.get("rotations", ())
        values["rotations"] = given + (RANDOM,) * (item.count - len(given))
    return plain


def _plain_value(key: str, value: Any) -> Any:
    if key in _RANDOM_IF_NEGATIVE:
        triples = (tuple(RANDOM if part < 0 else part for part in triple) for triple in value)
        return tuple((x, max(y, 0) if key == "positions" else y, z) for x, y, z in triples)
    if key == "rotations":
        return tuple(RANDOM if angle < 0 else angle for angle in value)
    if key == "rewardNames":
        return tuple(OLDER_NAMES.get(name, name) for name in value)
    return tuple(map(_plain_operation, value)) if key == "operations" else value


def _plain_operation(operation: Operation) -> Operation:
    item = operation.item and _plain_item(operation.item)
    return replace(operation, item=item, children=tuple(map(_plain_operation, operation.children)))
