"""Json.NET's typed notation: `$id`, `$type`, `$values` and `$ref`. No type is ever imported."""

from collections.abc import Iterator
from functools import cached_property
from pathlib import Path
from typing import Any

from tiltyard.core._errors import InputError, Problem


def type_name(item: dict[str, Any]) -> str:
    """Return the last dotted part of `$type` before its comma, or "" if there is none."""
    return str(item.get("$type", "")).partition(",")[0].rpartition(".")[2].strip()


def typed_list(element_type: str, values: list[Any]) -> dict[str, Any]:
    """Return an array of one of GIANT's types, such as `AgentOrganizations.Team`."""
    return {"$type": f"{element_type}[], Assembly-CSharp", "$values": values}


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


def add_typed(data: Any) -> Any:
    """Return a copy in which each object with a `$type` has an `$id`, and a repeat is a `$ref`."""
    top = [data]
    labels: dict[int, str] = {}
    waiting: list[tuple[Any, Any]] = [(top, 0)]
    while waiting:
        parent, key = waiting.pop()
        item = parent[key]
        if id(item) in labels:
            parent[key] = {"$ref": labels[id(item)]}
        elif isinstance(item, dict | list):
            if isinstance(item, dict) and "$type" in item and "$values" not in item:
                labels[id(item)] = str(len(labels) + 1)
                parent[key] = {"$id": labels[id(item)], **item}
            else:
                parent[key] = item.copy()
            copy = parent[key]
            waiting += [
                (copy, k) for k in reversed(_keys(item)) if isinstance(copy[k], dict | list)
            ]
    return top[0]


def _keys(item: dict[str, Any] | list[Any]) -> Any:
    return item.keys() if isinstance(item, dict) else range(len(item))
