"""Animal-AI config files, read into tasks."""

from collections.abc import Callable, Collection
from dataclasses import replace
from itertools import pairwise
from typing import Any

from tiltyard.core._errors import InputError, folded, suggest
from tiltyard.core._source import Source
from tiltyard.core._task import Task
from tiltyard.core._yaml import Mapping, Node, Scalar, Sequence, is_null
from tiltyard.worlds.arena._config import Arena, Config, Item, Operation
from tiltyard.worlds.arena._fields import FieldReader, entries
from tiltyard.worlds.arena._identity import config_id
from tiltyard.worlds.arena._items import KINDS
from tiltyard.worlds.arena._sim.constants import (
    END,
    FREEZE,
    GOAL,
    GRANT,
    GRANT_PER_TICK,
    LIMIT,
    NOTHING,
    PICK_ONE,
    PLAYER,
    SPAWN,
    TOGGLE,
)
from tiltyard.worlds.arena._symbols import symbol_fault

MAX_OBJECTS = 5000  # in one arena

_ROOT_FLAGS = ("randomizeArenas", "showNotification", "canResetEpisode", "canChangePerspective")
_ARENA_KEYS = (
    *("items", "timeLimit", "t", "passMark", "pass_mark"),
    *("blackouts", "randomSeed", "mergeNextArena"),
)
_NUMBER_LISTS = (
    *("rotations", "frozenAgentDelays", "delays", "initialValues", "finalValues", "changeRates"),
    *("spawnCounts", "timesBetweenSpawns", "ripenTimes", "doorDelays", "timesBetweenDoorOpens"),
    *("moveDurations", "resetDurations", "rewardWeights", "maxRewardCounts"),
)
_SPAWN_KEYS = ("spawnable", "objectInitiallyPresent", "spawnAndForget")
# Tag: code, keys (a number among them comes first) and that number's default.
_OPERATIONS: dict[str, tuple[int, tuple[str, ...], float | None]] = {
    "!endEpisode": (END, ("reward",), 0),
    "!grantReward": (GRANT, ("reward",), 1),
    "!grantContinuousReward": (GRANT_PER_TICK, ("rewardPerStep",), 0),
    "!freezeAgent": (FREEZE, ("freezeSteps",), 0),
    "!toggleObject": (TOGGLE, _SPAWN_KEYS, None),
    "!spawnObject": (SPAWN, _SPAWN_KEYS, None),
    "!operationFromList": (PICK_ONE, ("operations", "operationWeights"), None),
    "!limitedInvocationsOperation": (LIMIT, ("maxInvocations", "operation"), -1),
    "!noneOperation": (NOTHING, (), None),
}


def read_config(source: Source) -> list[Task]:
    """Return a task for each arena, or chain of merged arenas, in the order they are played."""
    reader = _ConfigReader(source)
    configs = reader.configs()
    if reader.errors:
        raise InputError(*dict.fromkeys(reader.errors))
    stem = source.path.stem
    return [
        Task(
            world="arena",
            id=config_id(config),
            content=config,
            name=stem if len(configs) == 1 else f"{stem}#{number}",
            path=source.path,
            is_in_order=not reader.flags.get("randomizeArenas"),
        )
        for number, config in enumerate(configs, 1)
    ]


def with_arenas(root: Mapping, arenas: list[Node]) -> Mapping:
    """Return a config like `root` that holds these arenas, numbered from 0."""
    numbered = Mapping([(Scalar(str(key)), arena) for key, arena in enumerate(arenas)])
    pairs = [(k, numbered if k.text.lower() == "arenas" else v) for k, v in root.pairs]
    return replace(root, pairs=pairs)


class _ConfigReader(FieldReader):
    def __init__(self, source: Source) -> None:
        super().__init__(source.path, is_stored=source.is_stored)
        self._root = source.yaml
        self.flags: dict[str, bool] = {}
        self._objects = 0
        self._lists: dict[str, Callable[[Node], Any]] = {
            "positions": self.vector,
            "sizes": self.size,
            "colors": self.colour,
            "spawnColors": self.colour,
            "skins": self.text,
            "symbolNames": self._symbol,
            "triggerZoneID": self.text,
            "rewardNames": self._goal_name,
            "operations": self._operation,
        } | dict.fromkeys(_NUMBER_LISTS, self.number)
        self._singles: dict[str, Callable[[Node], Any]] = {
            "spawnProbability": self.number,
            "rewardSpawnPos": self.vector,
            "spawnedRewardSize": self.size,
            "zoneVisibility": self.flag,
        }
        self._homes = dict.fromkeys(map(folded, _ARENA_KEYS), "an !Arena")
        self._homes |= dict.fromkeys(map(folded, (*self._lists, *self._singles)), "an !Item")

    def spelling(self, word: Scalar, known: Collection[str], what: str) -> str | None:
        """Also refuse a real key that is at the wrong level."""
        home = self._homes.get(folded(word.text)) if what.startswith("key") else None
        if home and word.text not in known and folded(word.text) not in map(folded, known):
            self.refuse(word, f"{word.text!r} is a key of {home}. Check its indentation.")
            return None
        return super().spelling(word, known, what)

    def configs(self) -> list[Config]:
        root = self._root
        given = self.fields(root, ("arenas", "world", *_ROOT_FLAGS), "a config")
        self.flags = {key: self.flag(given[key]) for key in _ROOT_FLAGS if key in given}
        nodes = self._in_playing_order(given.get("arenas"))
        if not isinstance(root, Mapping) or not nodes:
            self.fail(root, "the config has no arena. Add `arenas:` and below it `0: !Arena`.")
            return []
        shared_warnings = self.warnings
        configs: list[Config] = []
        chain: list[Arena] = []
        self.warnings = list(shared_warnings)
        for end, node in enumerate(nodes, 1):
            chain.append(self._arena(node))
            if not chain[-1].merges_next:
                is_whole = len(chain) == len(nodes)
                document = root if is_whole else with_arenas(root, nodes[end - len(chain) : end])
                configs.append(Config(tuple(chain), document, tuple(self.warnings)))
                chain, self.warnings = [], list(shared_warnings)
        if chain:
            self.fail(nodes[-1], "the last arena has no next one. Remove its `mergeNextArena`.")
        return configs

    def _in_playing_order(self, arenas: Node | None) -> list[Node]:
        if isinstance(arenas, Sequence):
            self.warn(arenas, "this list is read in order. Unity needs keys: `0: !Arena`.")
            return arenas.items
        if not isinstance(arenas, Mapping):
            return []
        keyed = [(self.whole_number(key), node) for key, node in arenas.pairs]
        # Negative keys are renumbered to follow the others, in file order.
        keyed.sort(key=lambda pair: (pair[0] < 0, max(pair[0], 0)))
        return [node for _, node in keyed]

    def _arena(self, node: Node) -> Arena:
        self._objects = 0
        given = self.fields(node, _ARENA_KEYS, "an !Arena")
        limit_node = given.get("timeLimit") or given.get("t")
        mark_node = given.get("passMark") or given.get("pass_mark")
        time_limit = self.whole_number(limit_node) if limit_node else 0
        if time_limit < 0:
            self.fail(limit_node or node, "the time limit is negative. Write 0 for no limit.")
        items = self.each(given["items"], self._item) if "items" in given else ()
        return Arena(
            line=node.line,
            items=tuple(item for item in items if item),
            time_limit=time_limit,
            pass_mark=self.number(mark_node) if mark_node else 0.0,
            pass_mark_line=(mark_node or node).line,
            blackouts=self._blackouts(given.get("blackouts"), time_limit),
            random_seed=self.whole_number(given["randomSeed"]) if "randomSeed" in given else 0,
            merges_next="mergeNextArena" in given and self.flag(given["mergeNextArena"]),
        )

    def _blackouts(self, node: Node | None, time_limit: int) -> tuple[int, ...]:
        if node is None:
            return ()
        times = self.each(node, self.whole_number)
        if any(a >= b for a, b in pairwise(times)) or (len(times) > 1 and times[0] < 0):
            self.fail(node, "blackouts must be increasing times, or one negative period.")
        elif times and 0 < time_limit < times[-1]:
            self.warn(node, f"a blackout comes after the time limit of {time_limit}. Remove it.")
        return times

    def _item(self, node: Node) -> Item | None:
        given = self.fields(node, ("name", *self._lists, *self._singles), "an !Item")
        name_node = given.pop("name", None)
        values: dict[str, Any] = {}
        lines: dict[str, tuple[int, ...]] = {}
        for key, value in given.items():
            if key in self._singles:
                values[key] = self._singles[key](value)
            else:
                values[key] = self.each(value, self._lists[key])
                lines[key] = tuple(entry.line for entry in entries(value))
        if name_node is None:
            self.warn(node, "this item has no name, so it is left out. Add `name:`.")
            return None
        name = self.spelling(Scalar(self.text(name_node), line=name_node.line), KINDS, "item")
        if name is None:
            return None
        item = Item(name, name_node.line, values, lines)
        if self._objects <= MAX_OBJECTS < self._objects + item.count:
            self.fail(node, f"the arena is over the limit of {MAX_OBJECTS:,} objects. Use fewer.")
        self._objects += item.count
        return item

    def _symbol(self, node: Node) -> str:
        name = self.text(node)
        if fault := symbol_fault(name):
            self.warn(node, fault)
        return name

    def _goal_name(self, node: Node) -> str | None:
        goals = [name for name, kind in KINDS.items() if kind.role == GOAL]
        return self.spelling(Scalar(self.text(node), line=node.line), goals, "goal")

    def _operation(self, node: Node) -> Operation:
        tag = next((t for t in _OPERATIONS if t.lower() == (node.tag or "").lower()), None)
        if tag is None:
            fix = suggest(node.tag or "", _OPERATIONS)
            self.fail(node, f"{node.tag or 'an entry without a tag'} is not an operation. {fix}")
            return Operation(NOTHING)
        code, keys, amount = _OPERATIONS[tag]
        given = self.fields(node, keys, tag) if keys and not is_null(node) else {}
        if amount is not None and keys[0] in given:
            amount = self.number(given[keys[0]])
        needed = {TOGGLE: "spawnable", SPAWN: "spawnable", PICK_ONE: "operations"}.get(code)
        needed = "operation" if code == LIMIT else needed
        if needed is None:
            return Operation(code, amount or 0.0)
        if needed not in given or not entries(given[needed]):
            self.fail(node, f"{tag} has nothing to act on. Add `{needed}:`.")
            return Operation(NOTHING)
        if code == LIMIT:
            return Operation(LIMIT, amount or 0.0, (self._operation(given[needed]),))
        return self._pick(given) if code == PICK_ONE else self._spawn(code, given)

    def _pick(self, given: dict[str, Node]) -> Operation:
        children = self.each(given["operations"], self._operation)
        node = given.get("operationWeights")
        weights = self.each(node, self.number) if node else (1.0,) * len(children)
        if node and (len(weights) != len(children) or min(weights) < 0 or not any(weights)):
            self.fail(node, f"give {len(children)} weights, none negative and not all zero.")
        return Operation(PICK_ONE, children=children, weights=weights)

    def _spawn(self, code: int, given: dict[str, Node]) -> Operation:
        item = self._item(given["spawnable"])
        if item is None:
            return Operation(NOTHING)
        if item.kind.role == PLAYER:
            self.fail(given["spawnable"], "an arena has one Agent. Spawn something else.")
        flags = {key: self.flag(node) for key, node in given.items() if key != "spawnable"}
        return Operation(
            SPAWN if flags.get("spawnAndForget") else code,
            item=item,
            starts_present=flags.get("objectInitiallyPresent", False),
        )
