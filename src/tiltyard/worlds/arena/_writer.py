"""Configs written in one fixed spelling: many tasks packed for Unity, or one for its id."""

from collections.abc import Collection, Iterable
from dataclasses import replace
from decimal import Decimal
from typing import Any

from tiltyard.core._errors import Problem
from tiltyard.core._identity import content_id, hash_text
from tiltyard.core._task import Task
from tiltyard.core._world import Pack
from tiltyard.core._yaml import Mapping, Node, Scalar, Sequence
from tiltyard.core._yaml_writer import write_yaml
from tiltyard.worlds.arena._config import OPERATIONS, Arena, Config, Item, Operation
from tiltyard.worlds.arena._items import OLDER_NAMES, RANDOM, RANDOM_TRIPLE
from tiltyard.worlds.arena._rules.constants import PICK_ONE, PLAYER, SPAWN, STEADY, TOGGLE
from tiltyard.worlds.arena._things import DEFAULT_BUTTON_S, DEFAULT_CHANGE_RATE, DEFAULT_RIPEN_S
from tiltyard.worlds.arena._unity_bugs import unity_bugs

# These hold for a whole file. `randomizeArenas` is never written, as it would hide the order.
_FLAG_DEFAULTS = {"showNotification": False, "canResetEpisode": True, "canChangePerspective": True}
_COLOUR_KEYS = ("colors", "spawnColors")
_VECTOR_KEYS = ("rewardSpawnPos", "spawnedRewardSize")


def pack(tasks: Collection[Task]) -> Pack:
    configs: list[Config] = [task.content for task in tasks]
    warnings = [warning for config in configs for warning in config.warnings]
    for task in tasks:
        warnings += [Problem(text, task.path, line) for line, text in unity_bugs(task.content)]
    flags = {}
    for name, default in _FLAG_DEFAULTS.items():
        values = {config.flags.get(name, default) for config in configs}
        if len(values) > 1:
            fix = f"It is left at {str(default).lower()}; pack them apart to keep it."
            warnings.append(Problem(f"the tasks differ in {name}, which a config has once. {fix}"))
        elif values != {default}:
            flags[name] = not default
    arenas = [arena for config in configs for arena in config.arenas]
    is_old = not any(arena.has_new_keys for arena in arenas)  # then older builds can still play it
    text = write_yaml(config_node(arenas, flags, is_old=is_old))
    return Pack(text, [len(config.arenas) for config in configs], list(dict.fromkeys(warnings)))


def config_node(arenas: Iterable[Arena], flags: dict[str, bool], *, is_old: bool = False) -> Node:
    numbered = {str(number): _arena(arena, is_old=is_old) for number, arena in enumerate(arenas)}
    return _mapping("!ArenaConfig", {**flags, "arenas": _mapping(None, numbered)})


def _arena(arena: Arena, *, is_old: bool) -> Node:
    optional = {
        "blackouts": arena.blackouts,
        "randomSeed": arena.random_seed,
        "mergeNextArena": arena.merges_next,
    }
    fields = {
        "pass_mark" if is_old else "passMark": arena.pass_mark,
        "t" if is_old else "timeLimit": arena.time_limit,
        "items": arena.items,
    }
    return _mapping("!Arena", fields | {key: value for key, value in optional.items() if value})


def _item(item: Item) -> Node:
    fields: dict[str, Any] = {"name": Scalar(item.name)}
    for key, value in item.values.items():
        if key in _COLOUR_KEYS:
            fields[key] = tuple(_triple("!RGB", "rgb", colour) for colour in value)
        elif key in ("positions", "sizes"):
            fields[key] = tuple(_triple("!Vector3", "xyz", vector) for vector in value)
        else:
            fields[key] = _triple("!Vector3", "xyz", value) if key in _VECTOR_KEYS else value
    return _mapping("!Item", fields)


def _operation(operation: Operation) -> Node:
    code = operation.code
    values: tuple[Any, ...] = (operation.amount, *operation.children)
    if code == PICK_ONE:
        values = operation.children, operation.weights
    elif operation.item:  # a spawn is written as a toggle that forgets
        code, values = TOGGLE, (operation.item, operation.starts_present, code == SPAWN)
    tag, keys, _ = OPERATIONS[code]
    return _mapping(tag, dict(zip(keys, values, strict=False)))


def _triple(tag: str, keys: str, values: Iterable[float]) -> Node:
    return _mapping(tag, dict(zip(keys, values, strict=True)))


def _mapping(tag: str | None, fields: dict[str, Any]) -> Node:
    return Mapping([(Scalar(key), _node(value)) for key, value in fields.items()], tag)


def _node(value: Any) -> Node:
    match value:
        case Scalar() | Mapping():
            return value
        case Item():
            return _item(value)
        case Operation():
            return _operation(value)
        case tuple():
            return Sequence(list(map(_node, value)))
        case bool():
            return Scalar(str(value).lower())
        case int() | float():
            # Whole-number fields do not take `250.0`, nor every YAML reader `1e-05`.
            return Scalar(f"{Decimal(str(value)):f}".removesuffix(".0"))
    return Scalar(value or "", is_quoted=True)  # None is a goal that has no known name


_RANDOM_IF_NEGATIVE = ("positions", "sizes", "colors", "spawnColors")
_SINGLE_DEFAULTS = {
    "spawnProbability": 1,
    "rewardSpawnPos": (0, 0, 0),
    "spawnedRewardSize": (1, 1, 1),
    "zoneVisibility": True,
}
# What an object gets if its item's list is too short.
_ENTRY_DEFAULTS: dict[str, Any] = {
    "positions": (RANDOM, 0, RANDOM),
    "rotations": RANDOM,
    "changeRates": DEFAULT_CHANGE_RATE,
    "ripenTimes": DEFAULT_RIPEN_S,
    "symbolNames": "default",
    **dict.fromkeys(("sizes", "colors", "spawnColors"), RANDOM_TRIPLE),
    **dict.fromkeys(("moveDurations", "resetDurations"), DEFAULT_BUTTON_S),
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


def fixed_arena_id(arena: Arena) -> str:
    """Return `config_id` of one arena many times faster, by spelling it without a tree.

    The agent must come first, and items hold only lists of numbers, none random or a default.
    """
    items = []
    for item in arena.items:
        fields = {key: _spell_list(key, entries) for key, entries in item.values.items()}
        fields["name"] = f'"{item.name}"'
        items.append(",".join(f'"{key}":{fields[key]}' for key in sorted(fields)))
    listed = ",".join(f"!Item {{{item}}}" for item in items)
    dark = f'"blackouts":{_spell_list("blackouts", arena.blackouts)},' if arena.blackouts else ""
    limits = f'"passMark":{arena.pass_mark:.12g},"timeLimit":{arena.time_limit}'
    return hash_text(
        f'!ArenaConfig {{"arenas":{{"0":!Arena {{{dark}"items":[{listed}],{limits}}}}}}}'
    )


def _spell_list(key: str, entries: Iterable[Any]) -> str:
    if key == "colors":
        spelt = [f'!RGB {{"b":{b:.12g},"g":{g:.12g},"r":{r:.12g}}}' for r, g, b in entries]
    elif key in ("positions", "sizes"):
        spelt = [f'!Vector3 {{"x":{x:.12g},"y":{y:.12g},"z":{z:.12g}}}' for x, y, z in entries]
    else:
        spelt = [f"{number:.12g}" for number in entries]
    return f"[{','.join(spelt)}]"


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
        while key in defaults and value and value[-1] == defaults[key]:
            value = value[:-1]
        if value != _SINGLE_DEFAULTS.get(key, ()) and key != "skins":
            values[key] = value
    plain = Item(OLDER_NAMES.get(item.name, item.name), item.line, values)
    if plain.count < item.count and item.kind.role != PLAYER:
        given = values.get("rotations", ())
        values["rotations"] = given + (RANDOM,) * (item.count - len(given))
    return plain


def _plain_value(key: str, value: Any) -> Any:
    if key in _RANDOM_IF_NEGATIVE:
        triples = (tuple(RANDOM if part < 0 else part for part in triple) for triple in value)
        return tuple((x, max(y, 0) if key == "positions" else y, z) for x, y, z in triples)
    if key == "rotations":
        return tuple(RANDOM if angle < 0 else angle for angle in value)
    if key == "triggerZoneID":
        return value[:1]
    return tuple(map(_plain_operation, value)) if key == "operations" else value


def _plain_operation(operation: Operation) -> Operation:
    item = operation.item and _plain_item(operation.item)
    return replace(operation, item=item, children=tuple(map(_plain_operation, operation.children)))
