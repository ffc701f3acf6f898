"""Reading behaviour trees as EARS writes them, and individuals as Unity stores them.

Unity's form is in Json.NET's typed notation: `$id`, `$type`, `$values` and `$ref`. No type is ever
imported.
"""

import re
from collections.abc import Iterator
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import Any

from tiltyard.contest._controllers import tree
from tiltyard.contest._controllers.individual import BehaviourTree, Individual
from tiltyard.contest._controllers.tree import MAX_NODES, NodeError, TreeNode, fold_keys
from tiltyard.core._errors import InputError, Problem

MAX_TOTAL_NODES = 2_000_000  # in one file, with references written out

_TEXT_OR_BRACE = re.compile(r'"(?:[^"\\]++|\\.)*+"|(\{)', re.DOTALL)
_MAX_PROPERTIES = 32
_SHOWN_STEPS = 6
_FORMS = 'Write {"RootNode": ...} as EARS does, or {"AgentControllers": ...} as Unity does.'


def individuals_from_json(
    data: Any, path: Path | str | None, *, text: str | None = None
) -> list[Individual]:
    """Read parsed JSON in either form, with or without its typed notation.

    This gives trees only and opens no file, so it is safe for what a server receives. `path`
    names the source in messages. With the `text` that was parsed, they also give the line.
    """
    return _Reader(data, path, text).individuals()


def file_stem(path: Path | str) -> str:
    return Path(Path(path).name.removesuffix(".gz")).stem


class _Reader:
    def __init__(self, data: Any, path: Path | str | None, text: str | None) -> None:
        self._data, self._path, self._text = data, path, text
        self._follow = References(data, path).follow
        # By identity, so that a repeated object is read once.
        self._nodes: dict[int, TreeNode] = {}
        self._folded: dict[int, dict[str, Any]] = {}
        self._total = 0
        self._label = ""
        self._open: list[Any] = []  # the objects that lead to the one being read
        self._steps: list[str] = []

    def individuals(self) -> list[Individual]:
        top = self._follow(self._data)
        entries = top if isinstance(top, list) else [top]
        if not entries:
            raise InputError(Problem("the list holds no trees. Add at least one.", self._path))
        stem = file_stem(self._path or "tree")
        individuals = []
        for index, entry in enumerate(entries):
            self._label = f"tree {index}" if len(entries) > 1 else ""
            name = f"{stem}#{index}" if len(entries) > 1 else stem
            try:
                individuals.append(Individual(name, self._trees(self._follow(entry))))
            except NodeError as error:
                raise InputError(self._problem(error)) from None
        return individuals

    def _trees(self, entry: Any) -> tuple[BehaviourTree, ...]:
        self._open = [entry]
        fields = self._fields(entry)
        if "agentcontrollers" not in fields:
            return (self._tree(entry),)
        controllers = self._list(fields["agentcontrollers"], "AgentControllers")
        if not controllers:
            raise NodeError("the individual has no controller. Add one to AgentControllers.")
        return tuple(self._tree(self._follow(controller)) for controller in controllers)

    def _tree(self, controller: Any) -> BehaviourTree:
        fields = self._fields(controller)
        if fields.get("controllertype") == 1:
            raise NodeError("this controller is manual. Name `keyboard` as a player instead.")
        if fields.get("rootnode") is None:
            raise NodeError(f"this is not a behaviour tree: it has no RootNode. {_FORMS}")
        root = self._node(fields["rootnode"], "")
        self._total += root.size
        if self._total > MAX_TOTAL_NODES:
            raise NodeError(f"the trees are over the limit of {MAX_TOTAL_NODES:,} nodes in all.")
        return BehaviourTree(root)

    def _node(self, reference: Any, position: str) -> TreeNode:
        item = self._follow(reference)
        known = self._nodes.get(id(item))
        if len(self._steps) + (known.depth if known else 1) > tree.MAX_DEPTH:
            if len(set(map(id, self._open))) < len(self._open):
                raise NodeError("a $ref leads to a node that contains it. Remove the cycle.")
            raise NodeError(f"the tree is over the limit of {tree.MAX_DEPTH} levels. Flatten it.")
        if known:
            return known
        if not isinstance(item, dict):
            raise NodeError('a node is not an object. Write it as {"Name": ...}.')
        self._open.append(item)
        fields = fold_keys(item)
        name = tree.kind_name(type_name(item) or fields.get("name"))
        self._steps.append(f"{position}{name}")
        listed = self._list(fields.get("children"), "Children")
        if fields.get("child") is not None:
            listed = [fields["child"], *listed]
        children, size = [], 1
        for index, child in enumerate(listed, 1):  # a comprehension would cost a second frame
            children.append(self._node(child, f"{index}:" if len(listed) > 1 else ""))
            size += children[-1].size
            if size > MAX_NODES:
                raise NodeError(f"the tree is over the limit of {MAX_NODES:,} nodes. Prune it.")
        properties = self._properties(fields.get("properties"))
        tree.refuse_misspelt(name, properties)
        node = self._nodes[id(item)] = tree.make_node(name, fields | properties, children)
        del self._open[-1], self._steps[-1]
        return node

    def _properties(self, written: Any) -> dict[str, Any]:
        written = self._follow(written)
        if isinstance(written, dict | list) and len(written) > _MAX_PROPERTIES:
            raise NodeError(f"a node has over {_MAX_PROPERTIES} properties. Remove unused ones.")
        if isinstance(written, dict):
            return fold_keys(written)
        properties = {}
        for entry in map(self._follow, self._list(written, "Properties")):
            pair = self._fields(entry)
            if not isinstance(pair.get("name"), str) or "value" not in pair:
                raise NodeError('a property is incomplete. Write {"Name": ..., "Value": ...}.')
            properties[pair["name"]] = pair["value"]
        return fold_keys(properties)

    def _fields(self, item: Any) -> dict[str, Any]:
        if isinstance(item, dict) and id(item) not in self._folded:
            self._folded[id(item)] = fold_keys(item)
        return self._folded.get(id(item), {})

    def _list(self, written: Any, key: str) -> list[Any]:
        items = self._follow(written)
        if items is not None and not isinstance(items, list):
            raise NodeError(f"{key} is not a list. Put it in square brackets.")
        return items or []

    def _problem(self, error: NodeError) -> Problem:
        steps = self._steps
        if len(steps) > _SHOWN_STEPS:
            steps = ["...", *steps[-_SHOWN_STEPS:]]
        place = ", ".join(filter(None, [self._label, f"at {' > '.join(steps)}" if steps else ""]))
        return Problem(f"{place}: {error}" if place else str(error), self._path, self._line())

    def _line(self) -> int | None:
        """Find the object being read: the nth of the data starts at the text's nth brace."""
        if self._text is None:
            return None
        for index, item in enumerate(objects_in(self._data)):
            if item is self._open[-1]:
                braces = (match for match in _TEXT_OR_BRACE.finditer(self._text) if match[1])
                return self._text.count("\n", 0, next(islice(braces, index, None)).start()) + 1
        return None


def type_name(item: dict[str, Any]) -> str:
    """Return the last dotted part of `$type` before its comma, or "" if there is none."""
    return str(item.get("$type", "")).partition(",")[0].rpartition(".")[2].strip()


def objects_in(data: Any) -> Iterator[dict[str, Any]]:
    """Yield each object once, in the order in which their texts start."""
    waiting, seen = [data], set()
    while waiting:
        item = waiting.pop()
        if isinstance(item, dict | list) and id(item) not in seen:
            seen.add(id(item))
            if isinstance(item, dict):
                yield item
            waiting += reversed(item.values() if isinstance(item, dict) else item)


class References:
    """Follows the references of one document."""

    def __init__(self, data: Any, path: Path | str | None) -> None:
        self._data, self._path = data, path

    def follow(self, item: Any) -> Any:
        """Return the object that a `$ref` stands for, or the list inside `$values`."""
        if isinstance(item, dict) and "$ref" in item:
            label = item["$ref"] if isinstance(item["$ref"], str | int) else "?"
            found = self._by_id.get(str(label), [])
            if len(found) != 1:
                cause = "several objects have" if found else "no object has"
                message = f"a $ref is {label!r:.40}, but {cause} that $id. Give it to just one."
                raise InputError(Problem(message, self._path))
            item = found[0]
        return item.get("$values", item) if isinstance(item, dict) else item

    @cached_property
    def _by_id(self) -> dict[str, list[Any]]:
        by_id: dict[str, list[Any]] = {}
        for item in objects_in(self._data):
            if isinstance(item.get("$id"), str | int) and "$ref" not in item:
                by_id.setdefault(str(item["$id"]), []).append(item)
        return by_id
