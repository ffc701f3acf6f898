"""Checking a model's tool calls, and telling it how to mend a bad one."""

import json
import math
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any

from tiltyard.core._errors import folded
from tiltyard.core._text import BadCallError, Schema, Tool, ToolCall

MAX_ARGUMENTS_LENGTH = 100_000  # characters of JSON
MAX_QUOTED = 160


class Toolbox:
    def __init__(self, tools: Sequence[Tool]) -> None:
        from jsonschema import Draft202012Validator  # slow to import, and most runs need no text

        self.tools = tools
        self._by_name = {folded(tool.name): tool for tool in tools}
        self._validators = {tool.name: Draft202012Validator(tool.parameters) for tool in tools}

    def listing(self) -> str:
        return f"The tools are {', '.join(map(_signature, self.tools))}."

    def read(self, name: object, arguments: object) -> ToolCall:
        """Return the call, checked and with its defaults, or raise a BadCallError."""
        from jsonschema.exceptions import best_match

        tool = self._by_name.get(folded(name)) if isinstance(name, str) else None
        if tool is None:
            raise BadCallError(f"There is no tool {name!r:.60}. {self.listing()}")
        usage = f"Call {_signature(tool)}."
        try:
            given = _normalised(_as_json(arguments), tool.parameters)
        except (ValueError, TypeError, RecursionError):
            cause = (
                f"The arguments are not valid JSON of at most {MAX_ARGUMENTS_LENGTH:,} characters."
            )
            raise BadCallError(f"{cause} {usage}") from None
        if error := best_match(self._validators[tool.name].iter_errors(given)):
            place = f"In {error.json_path[2:][:60]}: " if error.absolute_path else ""
            raise BadCallError(f"{place}{_shortened(error.message)}. {usage}")
        defaults = {
            key: each["default"] for key, each in tool.arguments.items() if "default" in each
        }
        return ToolCall(tool.name, defaults | given)


def _as_json(arguments: object) -> Any:
    """Arguments come as data or, as chat servers give them, as JSON text."""
    text = arguments if isinstance(arguments, str) else json.dumps(arguments, default=_listed)
    if len(text) > MAX_ARGUMENTS_LENGTH:
        raise ValueError
    data = json.loads(text.strip() or "null")
    return {} if data is None else data


def _listed(value: Any) -> Any:
    if hasattr(value, "tolist"):  # NumPy's arrays and numbers
        return value.tolist()
    return dict(value)


def _normalised(value: Any, schema: Schema) -> Any:
    """Read what has one meaning: `"3"` or `3.0` for 3, `Left` for `left`, null for a default."""
    if isinstance(value, Mapping):
        parts = schema.get("properties", {})
        given = {
            k: v for k, v in value.items() if v is not None or "default" not in parts.get(k, ())
        }
        return {key: _normalised(item, parts.get(key, {})) for key, item in given.items()}
    if isinstance(value, str) and schema.get("type") in ("integer", "number", "boolean", "array"):
        with suppress(ValueError):
            value = json.loads(value.lower() if schema["type"] == "boolean" else value)
    if isinstance(value, list):
        return [_normalised(item, schema.get("items", {})) for item in value]
    if isinstance(value, str):
        value = value.encode(errors="replace").decode()  # a reply may quote it, and must be UTF-8
        words = (word for word in schema.get("enum", ()) if folded(str(word)) == folded(value))
        return next(words, value)
    if isinstance(value, float) and not math.isfinite(value):
        raise ValueError
    return int(value) if isinstance(value, float) and value.is_integer() else value


def _signature(tool: Tool) -> str:
    return f"{tool.name}({', '.join(tool.arguments)})"


def _shortened(text: str) -> str:
    """Keep both ends, since the value comes first and what is wrong with it last."""
    return text if len(text) <= 2 * MAX_QUOTED else f"{text[:MAX_QUOTED]}...{text[-MAX_QUOTED:]}"
