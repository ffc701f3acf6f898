"""The lines that a `cmd:` agent reads and writes. docs/agents.md describes them."""

import json
from collections.abc import Mapping
from typing import Any

import numpy as np
from gymnasium import Space, spaces

from tiltyard.agents._adapters import read_action
from tiltyard.agents._faults import AgentError, tidy
from tiltyard.core._task import Action

VERSION = 1  # new fields may come without raising it
MAX_SHOWN = 80  # bytes of a line that cannot be read


def write_line(fields: Mapping[str, Any]) -> bytes:
    """Return one line of strict JSON, in ASCII."""
    return json.dumps(_plain(fields), separators=(",", ":"), allow_nan=False).encode() + b"\n"


def describe_space(space: Space[Any]) -> dict[str, Any]:
    match space:
        case spaces.Discrete():
            facts: dict[str, Any] = {"n": space.n, "start": space.start}
        case spaces.Box():
            low, high = _brief(space.low), _brief(space.high)
            facts = {"shape": space.shape, "dtype": str(space.dtype), "low": low, "high": high}
        case spaces.MultiBinary():
            facts = {"shape": space.shape}
        case spaces.MultiDiscrete():
            facts = {"nvec": space.nvec, "start": space.start}
        case spaces.Text():
            facts = {"max_length": space.max_length}
        case spaces.Dict():
            facts = {"spaces": {key: describe_space(part) for key, part in space.items()}}
        case spaces.Tuple():
            facts = {"spaces": [describe_space(part) for part in space.spaces]}
        case _:
            facts = {}
    return {"type": type(space).__name__, **facts}


def read_reply(printed: bytes, space: Space[Any]) -> Action:
    """Return the action in a line, which holds it bare or as `{"action": ...}`."""
    line, _, rest = printed.strip().partition(b"\n")
    try:
        reply = json.loads(line, parse_float=_number)
    except (ValueError, RecursionError):
        shown = tidy(line[:MAX_SHOWN].decode(errors="replace"))
        form = "in double quotes" if isinstance(space, spaces.Text) else "on one line"
        fix = f"Print the action {form}, and all else to stderr."
        raise AgentError(f"printed {shown!r}, which is not JSON. {fix}") from None
    if rest:
        raise AgentError("printed several lines for one observation. Print the others to stderr.")
    if isinstance(reply, dict) and "action" in reply:
        is_bare = isinstance(space, spaces.Dict) and reply.keys() == space.keys()
        reply = reply if is_bare else reply["action"]
    return read_action(reply, space)


def _number(text: str) -> float:
    """Some languages print every number with a point."""
    number = float(text)
    return int(number) if number.is_integer() else number


def _brief(bounds: np.ndarray[Any, Any]) -> Any:
    return bounds.flat[0] if bounds.size and (bounds == bounds.flat[0]).all() else bounds


def _plain(value: Any) -> Any:
    if isinstance(value, Mapping):
        return {key: _plain(part) for key, part in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(part) for part in value]
    if isinstance(value, np.ndarray | np.generic | float):
        array = np.asarray(value)
        if array.dtype.kind == "f" and not np.isfinite(array).all():
            array = np.where(np.isfinite(array), array.astype(object), np.array(None))
        return array.tolist()
    return value
