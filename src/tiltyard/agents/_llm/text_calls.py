"""Tool calls written as JSON in text, for models that have no native ones."""

import json
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, TypeVar

from tiltyard.core._text import ToolCall

HOW_TO_CALL = 'end your reply with a line of JSON: {"name": "TOOL", "arguments": {...}}'
MAX_TRIES = 200  # at parsing JSON in one reply

_THINKING = r"think(?:ing)?|thought|reasoning|scratchpad"
_THINKING_ENDS = re.compile(rf"(?i)</(?:{_THINKING})>|\[/THINK\]|<\|channel\|>final<\|message\|>")
_THINKING_STARTS = re.compile(rf"(?i)<(?:{_THINKING})>|\[THINK\]|<\|channel\|>analysis")
_WRAPPING = re.compile(r"(?i)```(?:json|tool_\w+)?|</?tool_call>|\[TOOL_CALLS\]|<\|\w+\|>")
_SENTENCE_START = re.compile(r"(?m)(?:^|[.!:])[ \t*`]*(?=[{\[])")
_LINE_END = re.compile(r"(?m)[ \t\r*`.]*$")
_NAME_KEYS = ("tool", "tool_name", "function", "name", "action")
_ARGUMENT_KEYS = ("arguments", "parameters", "args", "input", "action_input")

_T = TypeVar("_T")


def describe_tools(tools: Sequence[Mapping[str, Any]]) -> str:
    """Tell a model of tools that are given in the format of OpenAI's chat API."""
    lines = (json.dumps(tool["function"], separators=(",", ":")) for tool in tools)
    return "\n".join(["The tools are:", *lines, f"To call one, {HOW_TO_CALL}"])


def without_thinking(text: str) -> str:
    """Return what a model says once it has thought. A prompt may have opened the first tag."""
    return _THINKING_STARTS.split(_THINKING_ENDS.split(text)[-1])[0]


def read_call(text: str, *, is_cut_off: bool = False) -> ToolCall | None:
    """Return the call that a reply makes. One that it thinks of, or talks about, is not made."""
    return read_object(text, _as_call, is_cut_off=is_cut_off)


def read_object(
    text: str, convert: Callable[[Any], _T | None], *, is_cut_off: bool = False
) -> _T | None:
    """Return what `convert` makes of the JSON that a reply gives as its answer.

    That stands apart from any sentence. Of several, only one that ends the reply counts.
    """
    answer = _WRAPPING.sub("\n", without_thinking(text)).strip()
    found = list(_objects_apart(answer, convert))
    if is_cut_off:  # all the rest may be thinking whose end never came
        return found[0][0] if found and found[0][1] == 0 else None
    return found[-1][0] if len(found) == 1 or (found and found[-1][2] == len(answer)) else None


def _objects_apart(text: str, convert: Callable[[Any], _T | None]) -> Iterator[tuple[_T, int, int]]:
    """Yield converted values with their starts and ends."""
    decoder, position = json.JSONDecoder(), 0
    for _ in range(MAX_TRIES):
        if not (start := _SENTENCE_START.search(text, position)):
            return
        try:
            data, position = decoder.raw_decode(text, start.end())
        except json.JSONDecodeError as error:  # nothing inside broken JSON is a call
            position = max(error.pos, start.end() + 1)
            continue
        except (ValueError, RecursionError):
            return
        if (end := _LINE_END.match(text, position)) and (value := convert(data)):
            yield value, start.start(), end.end()


def _as_call(data: Any) -> ToolCall | None:
    if isinstance(data, list) and len(data) == 1:
        data = data[0]
    if isinstance(data, dict) and isinstance(data.get("function"), dict):
        data = data["function"]
    if not isinstance(data, dict):
        return None
    key = next((key for key in _NAME_KEYS if isinstance(data.get(key), str)), None)
    if key is None:
        return None
    beside = {name: value for name, value in data.items() if name != key}
    return ToolCall(data[key], next((data[k] for k in _ARGUMENT_KEYS if k in data), beside))
