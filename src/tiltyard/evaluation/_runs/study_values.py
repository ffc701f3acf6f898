"""Reading the values of a YAML file as users type them, noting each problem with its line."""

import difflib
import os
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, TypeVar

from tiltyard.core import _yaml as yaml
from tiltyard.core._errors import InputError, Problem, suggest
from tiltyard.evaluation._runs.study import Place, collecting

_T = TypeVar("_T")


class Fields:
    """One mapping. A value that is absent, empty or unusable reads as None."""

    def __init__(self, path: Path, line: int, problems: list[Problem]) -> None:
        self.nodes: dict[str, yaml.Node] = {}
        self.path, self.place, self.problems = path, Place(path, line), problems

    def below(self, node: yaml.Node, what: str, keys: Sequence[str], short: str) -> "Fields":
        """Read a mapping of these keys, or a value that stands for the key `short` alone."""
        fields = Fields(self.path, node.line, self.problems)
        if not isinstance(node, yaml.Mapping):
            fields.nodes[short] = node
            return fields
        seen = set[str]()
        for key, value in node.pairs:
            name = key.text.strip().lower()
            if name not in keys:
                self.fail(key, f"{what} has no key {key.text[:60]!r}. {suggest(name, keys)}")
                # Read as what was meant, so that one slip is not reported as several.
                for meant in difflib.get_close_matches(name[:60], keys, n=1):
                    fields.nodes.setdefault(meant, value)
            elif name in seen:
                self.fail(key, f"the key {name!r} is given twice. Keep one of them.")
            else:
                fields.nodes[name] = value
                seen.add(name)
        return fields

    def fail(self, node: yaml.Node | None, message: str) -> None:
        self.problems.append(Problem(message, self.path, node.line if node else self.place.line))

    def at(self, node: yaml.Node) -> Place:
        return Place(self.path, node.line)

    def node(self, key: str) -> yaml.Node | None:
        return None if yaml.is_null(self.nodes.get(key)) else self.nodes[key]

    def either(self, first: str, second: str) -> str:
        """Return the one that is given of two keys that mean the same."""
        if self.node(first) and self.node(second):
            self.fail(self.node(second), f"both {first} and {second} are given. Keep one of them.")
        return second if self.node(second) else first

    def one(self, key: str, read: Callable[[str, yaml.Scalar], _T]) -> _T | None:
        node = self.node(key)
        return None if node is None else self._read(key, node, read)

    def several(self, key: str, read: Callable[[str, yaml.Scalar], _T]) -> list[_T] | None:
        """Read a list, or one value that stands for a list."""
        node = self.node(key)
        if node is None:
            return None
        items = node.items if isinstance(node, yaml.Sequence) else [node]
        if not items:
            self.fail(node, f"{key} is an empty list. Fill it, or leave it out.")
        values = (self._read(key, item, read) for item in items)
        return [value for value in values if value is not None]

    def members(self, key: str) -> list[tuple[yaml.Scalar | None, yaml.Node]]:
        """Return the items of a list, or the values of a mapping after their names."""
        node = self.node(key)
        if isinstance(node, yaml.Mapping):
            return list(node.pairs)
        items = node.items if isinstance(node, yaml.Sequence) else [node] if node else []
        return [(None, item) for item in items]

    def _read(self, key: str, node: yaml.Node, read: Callable[[str, yaml.Scalar], _T]) -> _T | None:
        with collecting(self.problems, self.at(node)):
            if not isinstance(node, yaml.Scalar) or yaml.is_null(node):
                found = {yaml.Mapping: "a mapping", yaml.Sequence: "a list"}.get(type(node))
                raise InputError(f"{key} has {found or 'nothing'} here. Give a single value.")
            return read(key, node)
        return None


def text(key: str, node: yaml.Scalar) -> str:
    if not node.text.strip() or "\0" in node.text:
        raise InputError(f"{key} is {node.text!r}. Give some plain text.")
    return node.text.strip()


def relative_to(fields: Fields) -> Callable[[str, yaml.Scalar], Path]:
    """Return a reader of paths, which start at the file's own folder."""

    def read(key: str, node: yaml.Scalar) -> Path:
        written = text(key, node).replace("\\", "/")  # as typed on Windows
        return fields.path.parent / os.path.expanduser(written)  # noqa: PTH111 (never raises)

    return read


def number(node: yaml.Scalar) -> Any:
    """Return the value, with `"3"` and `3.0` as 3. What is no number comes back as text."""
    value = yaml.Scalar(node.text.strip()).value
    if isinstance(value, float) and value.is_integer():
        return int(value)
    return value if type(value) in (int, float) else node.text[:60]
