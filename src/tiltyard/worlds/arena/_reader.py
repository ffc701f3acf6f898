"""Animal-AI config files, read into tasks."""

import math
import re
from collections.abc import Callable, Collection, Iterable
from dataclasses import replace
from itertools import pairwise
from typing import Any, TypeVar

from tiltyard.core._errors import folded, near_miss, suggest
from tiltyard.core._fields import FieldReader, Place, Unknown, match_name
from tiltyard.core._source import Source
from tiltyard.core._task import Task
from tiltyard.core._yaml import Mapping, Node, Scalar, Sequence, is_null
from tiltyard.worlds.arena._config import OPERATIONS, Arena, Config, Item, Operation
from tiltyard.worlds.arena._items import KINDS, MISSING_NAMES, OLDER_NAMES, RANDOM, Triple
from tiltyard.worlds.arena._rules import constants as const
from tiltyard.worlds.arena._things import symbol_fault
from tiltyard.worlds.arena._writer import config_id

T = TypeVar("T")

MAX_OBJECTS = 5000  # in one arena
MAX_NUMBER = 1e9

_YES, _NO = ("true", "yes", "on", "y", "1"), ("false", "no", "off", "n", "0")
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
_CODES = {tag: code for code, (tag, _, _) in OPERATIONS.items()}


def read_config(source: Source) -> list[Task]:
    """Return a task for each arena, or chain of merged arenas, in the order they are played."""
    reader = _ConfigReader(source)
    configs = reader.configs()
    reader.finish()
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


class _ValueReader(FieldReader):
    """Unity's values. A bad one reads as a placeholder, so that all errors are reported at once."""

    def spelling(self, word: Scalar, known: Collection[str], what: str) -> str | None:
        """Return the known name that `word` means, whatever its case, or else None.

        A near miss is an error, since what is left would be another task than the one meant.
        """
        if name := match_name(word.text, known):
            if name != word.text:
                self.warn(word, f"{word.text!r} is read as {name!r}. Unity needs that spelling.")
            return name
        cause, fix = f"no {what} is named {word.text!r}", suggest(word.text, known)
        is_suspect_key = what.startswith("key") and fix.startswith("Did you mean")
        if is_suspect_key or near_miss(word.text, known):
            self.refuse(word, f"{cause}. {fix}")
        else:
            in_unity = " Unity refuses a file that has it." * what.startswith("key")
            self.warn(word, f"{cause}, so it is left out.{in_unity} {fix}")
        return None

    def number(self, node: Node) -> float:
        value = Scalar(node.text.strip()).value if isinstance(node, Scalar) else None
        if isinstance(value, bool) or not isinstance(value, int | float):
            self.fail(node, f"{_describe(node)} is not a number. Write one, such as 2.5.")
        elif abs(value) > MAX_NUMBER or math.isnan(value):
            self.fail(node, f"{_describe(node)} is not a finite number within {MAX_NUMBER:,.0f}.")
        else:
            return float(value)
        return 0.0

    def whole_number(self, node: Node) -> int:
        value = self.number(node)
        if not value.is_integer():
            self.fail(node, f"{value:g} is not a whole number. Round it.")
        return int(value)

    def flag(self, node: Node) -> bool:
        word = node.text.strip().lower() if isinstance(node, Scalar) else ""
        if word not in _YES + _NO:
            self.fail(node, f"{_describe(node)} is not a truth value. Write true or false.")
        return word in _YES

    def text(self, node: Node) -> str:
        if isinstance(node, Scalar):
            return node.text.strip()
        self.fail(node, f"{_describe(node)} stands where a name should. Write a single name.")
        return ""

    def vector(self, node: Node) -> Triple:
        return self._triple(node, "xyz", "a !Vector3")

    def size(self, node: Node) -> Triple:
        if isinstance(node, Scalar) and isinstance(node.value, int | float):
            self.warn(node, "a bare number is read as x, y and z alike. Unity needs a !Vector3.")
            side = self.number(node)
            return (side, side, side)
        return self.vector(node)

    def colour(self, node: Node) -> Triple:
        return self._triple(node, "rgb", "an !RGB")

    def each(self, node: Node, read: Callable[[Node], T]) -> tuple[T, ...]:
        if not isinstance(node, Sequence):
            self.warn(node, "this is read as a list of one. Unity needs a dash or brackets here.")
        return tuple(map(read, _entries(node)))

    def _triple(self, node: Node, axes: Iterable[str], what: str) -> Triple:
        pairs = node.pairs if isinstance(node, Mapping) else []
        written = {folded(key.text) for key, _ in pairs}
        for key, value in pairs:
            # Inside braces, `x: 1,5` and `x:1` both parse as a key without a value.
            cause = f"{key.text!r} is not a component of {what}."
            if is_null(value) and re.search(r"\d", key.text):
                fix = "Put a space after each colon, and write decimals with a point."
                self.fail(key, f"{cause} {fix}")
            elif folded(key.text) not in (*axes, "id") and not written.issuperset(axes):
                missing = [axis for axis in axes if axis not in written]
                meant = next((axis for axis in missing if axis == key.text[:1]), missing[0])
                self.refuse(key, f"{cause} Did you mean {meant!r}?")
        given = self.fields(node, tuple(axes), what)
        first, second, third = (self.number(given[a]) if a in given else 0.0 for a in axes)
        return (first, second, third)


class _ConfigReader(_ValueReader):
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
            "rewardNames": self._reward_name,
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

    def match_key(self, key: Any, keys: Collection[str], what: str, unknown: Unknown) -> str | None:
        """Leave unknown keys out with a warning, but refuse a real key at the wrong level."""
        if key.text == "id":
            return None  # templates name things with it
        if not match_name(key.text, keys) and (home := self._homes.get(folded(key.text))):
            self.refuse(key, f"{key.text!r} is a key of {home}. Check its indentation.")
            return None
        return self.spelling(key, keys, f"key of {what}")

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
            chain.append(self._arena(node, chain[0] if chain else None))
            if not chain[-1].merges_next:
                is_whole = len(chain) == len(nodes)
                document = root if is_whole else with_arenas(root, nodes[end - len(chain) : end])
                configs.append(Config(tuple(chain), document, self.flags, tuple(self.warnings)))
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

    def _arena(self, node: Node, first: Arena | None) -> Arena:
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
            has_new_keys="timeLimit" in given or "passMark" in given,
            first=first,
        )

    def _blackouts(self, node: Node | None, time_limit: int) -> tuple[int, ...]:
        if node is None:
            return ()
        times = self.each(node, self.whole_number)
        if any(a >= b for a, b in pairwise(times)) or (len(times) > 1 and times[0] < 0):
            self.fail(node, "blackouts must be increasing times, or one negative period.")
        elif times and times[-1] > time_limit:
            cause = f"is past the time limit of {time_limit}"
            if not time_limit:
                cause = "is in an arena with no time limit"
            fix = f"Remove it, or set `timeLimit` to {times[-1]} or more."
            message = f"the blackout at {times[-1]} {cause}, so Unity fails to load the file. {fix}"
            self.warn(node, message)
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
                lines[key] = tuple(entry.line for entry in _entries(value))
        if name_node is None:
            self.warn(node, "this item has no name, so it is left out. Add `name:`.")
            return None
        name = self._item_name(name_node)
        if name is None:
            return None
        if name == "Agent" and not values.get("positions"):
            cause = "Unity 4.3.1 raises an error on an Agent without `positions`."
            self.warn(name_node, f"{cause} Give x and z of -1 for a random place, as here.")
            values["positions"] = ((RANDOM, 0.0, RANDOM),)
        if names := values.get("rewardNames"):
            values["rewardWeights"] = self._reward_weights(given, names, values)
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

    def _item_name(self, node: Node) -> str | None:
        word = Scalar(self.text(node), line=node.line)
        if missing := match_name(word.text, MISSING_NAMES):
            cause = f"Unity has no item named {missing!r} and places nothing, so it is left out."
            self.warn(word, f"{cause} Use {MISSING_NAMES[missing]}.")
            return None
        return self.spelling(word, KINDS, "item")

    def _reward_name(self, node: Node) -> str | None:
        name = self._item_name(node)
        if name == "Agent":
            self.warn(node, "an arena has one Agent, so this gives nothing. Name another item.")
            return None
        return name and self._spawned_name(name, node.line)

    def _spawned_name(self, name: str, line: int) -> str:
        if name in OLDER_NAMES:
            cause = f"Unity 4.3.1 spawns nothing under the older name {name!r}."
            self.warn(Place(line=line), f"{cause} Write {OLDER_NAMES[name]!r}, as it is read here.")
        return OLDER_NAMES.get(name, name)

    def _reward_weights(
        self, given: dict[str, Node], names: tuple[str, ...], values: dict[str, Any]
    ) -> tuple[float, ...]:
        """Return a weight for each name. Without any they are equal, and a missing one is 0."""
        weights = values.get("rewardWeights") or (1.0,) * len(names)
        weights = (*weights, *(0.0,) * len(names))[: len(names)]
        if weights != values.get("rewardWeights"):
            listed = ", ".join(f"{weight:g}" for weight in weights)
            message = f"Unity needs one weight for each name. Write `rewardWeights: [{listed}]`."
            self.warn(given.get("rewardWeights") or given["rewardNames"], message)
        return weights

    def _operation(self, node: Node) -> Operation:
        tag = next((t for t in _CODES if t.lower() == (node.tag or "").lower()), None)
        if tag is None:
            fix = suggest(node.tag or "", _CODES)
            self.fail(node, f"{node.tag or 'an entry without a tag'} is not an operation. {fix}")
            return Operation(const.NOTHING)
        code = _CODES[tag]
        _, keys, amount = OPERATIONS[code]
        given = self.fields(node, keys, tag) if keys and not is_null(node) else {}
        if amount is not None and keys[0] in given:
            amount = self.number(given[keys[0]])
        if code not in (const.TOGGLE, const.SPAWN, const.PICK_ONE, const.LIMIT):
            return Operation(code, amount or 0.0)
        needed = "operation" if code == const.LIMIT else keys[0]
        if needed not in given or not _entries(given[needed]):
            self.fail(node, f"{tag} has nothing to act on. Add `{needed}:`.")
            return Operation(const.NOTHING)
        if code == const.LIMIT:
            return Operation(const.LIMIT, amount or 0.0, (self._operation(given[needed]),))
        return self._pick(given) if code == const.PICK_ONE else self._spawn(code, given)

    def _pick(self, given: dict[str, Node]) -> Operation:
        children = self.each(given["operations"], self._operation)
        node = given.get("operationWeights")
        weights = self.each(node, self.number) if node else (1.0,) * len(children)
        if node and (len(weights) != len(children) or min(weights) < 0 or not any(weights)):
            self.fail(node, f"give {len(children)} weights, none negative and not all zero.")
        return Operation(const.PICK_ONE, children=children, weights=weights)

    def _spawn(self, code: int, given: dict[str, Node]) -> Operation:
        item = self._item(given["spawnable"])
        if item is None:
            return Operation(const.NOTHING)
        if item.kind.role == const.PLAYER:
            self.fail(given["spawnable"], "an arena has one Agent. Spawn something else.")
        item = replace(item, name=self._spawned_name(item.name, item.line))
        flags = {key: self.flag(node) for key, node in given.items() if key != "spawnable"}
        code = const.SPAWN if flags.get("spawnAndForget") else code
        is_present = code == const.TOGGLE and flags.get("objectInitiallyPresent", False)
        return Operation(code, item=item, starts_present=is_present)


def _entries(node: Node) -> list[Node]:
    return node.items if isinstance(node, Sequence) else [node]


def _describe(node: Node) -> str:
    if isinstance(node, Scalar):
        return repr(node.text[:40])
    return "a list" if isinstance(node, Sequence) else "a mapping"
