"""The three action spaces: checking actions, reducing them to commands, and keys for them."""

import reprlib
from collections.abc import Collection, Mapping
from typing import Any

import numpy as np
from gymnasium import Space, spaces
from numpy.typing import NDArray

from tiltyard.core._task import Action
from tiltyard.worlds.voxel._grid import COLOURS
from tiltyard.worlds.voxel._sim import commands as do

_FLAG_KEYS = {"forward": "up", "back": "down", "left": "left", "right": "right", "jump": "space"}
_FLAG_KEYS |= {"attack": "q", "use": "e"}
_COLOUR_KEYS = {str(colour): colour for colour in range(1, len(COLOURS) + 1)}
# A discrete action does one thing, so the first of these keys that is down wins.
_DISCRETE_KEYS = {key: do.SELECT + colour - 1 for key, colour in _COLOUR_KEYS.items()} | {
    "q": do.BREAK,
    "e": do.PLACE,
    "space": do.JUMP,
    "j": do.TURN_LEFT,
    "l": do.TURN_RIGHT,
    "k": do.LOOK_DOWN,
    "i": do.LOOK_UP,
    "up": do.FORWARD,
    "down": do.BACK,
    "left": do.LEFT,
    "right": do.RIGHT,
}
EDIT_KEYS = frozenset({"q", "e", *_COLOUR_KEYS})


def action_space(mode: str) -> Space[Any]:
    if mode == "walking":
        return spaces.Discrete(len(do.WALKING))
    camera = spaces.Box(-do.TURN_DEGREES, do.TURN_DEGREES, (2,))
    colour = spaces.Discrete(len(COLOURS) + 1)
    if mode == "flying":
        movement, placement = spaces.Box(-1, 1, (3,)), spaces.Discrete(3)
        return spaces.Dict(movement=movement, camera=camera, inventory=colour, placement=placement)
    flags: dict[str, Space[Any]] = {name: spaces.Discrete(2) for name in _FLAG_KEYS}
    return spaces.Dict(flags | {"camera": camera, "hotbar": colour})


def checked(action: Any, space: Space[Any], batch: tuple[int, ...] = ()) -> Any:
    """Return an action, or a `batch` of them, as arrays. Raise a ValueError outside the space.

    Unlike `space.contains`, it takes lists and float64, and keeps their precision.
    """
    if not isinstance(space, spaces.Dict):
        return _numbers(action, space, batch, "the action")
    if not isinstance(action, Mapping) or action.keys() != space.keys():
        shown = f"has the keys {list(action)}" if isinstance(action, Mapping) else "is not a dict"
        raise ValueError(f"the action {shown}. Give a dict of {', '.join(space)}.")
    return {key: _numbers(action[key], part, batch, key) for key, part in space.items()}


def _numbers(given: Any, space: Any, batch: tuple[int, ...], name: str) -> NDArray[Any]:
    is_whole = isinstance(space, spaces.Discrete)
    low, high = (0, space.n - 1) if is_whole else (space.low[0], space.high[0])
    try:
        values = np.asarray(given)
    except ValueError:  # ragged
        values = np.array(None)
    shape = (*batch, *space.shape)
    is_typed = values.shape == shape and values.dtype.kind in ("biu" if is_whole else "iuf")
    if is_typed and low <= values.min() and values.max() <= high:
        return values.astype(np.int64 if is_whole else np.float64, copy=False)
    noun = "whole number" if is_whole else "number"
    wanted = f"{' x '.join(map(str, shape))} {noun}s" if shape else f"a {noun}"
    raise ValueError(f"{name} is {reprlib.repr(given)}. Give {wanted} from {low:g} to {high:g}.")


def to_commands(mode: str, action: Any) -> do.Commands:
    """Reduce a checked action, or a batch of them."""
    if mode == "walking":
        return do.WALKING.take(action if isinstance(action, np.ndarray) else [action])
    return do.from_flying(action) if mode == "flying" else do.from_keys(action)


def action_of_keys(mode: str, keys: Collection[str]) -> Action:
    if mode == "walking":
        return next((action for key, action in _DISCRETE_KEYS.items() if key in keys), do.NOTHING)

    def axis(less: str, more: str) -> float:
        return float((more in keys) - (less in keys))

    camera = [do.TURN_DEGREES * axis("j", "l"), do.TURN_DEGREES * axis("k", "i")]
    colour = next((colour for key, colour in _COLOUR_KEYS.items() if key in keys), 0)
    if mode == "flying":
        movement = [axis("up", "down"), axis("left", "right"), axis("c", "space")]
        placement = 2 if "q" in keys else int("e" in keys)
        return {"movement": movement, "camera": camera, "inventory": colour, "placement": placement}
    flags = {name: int(key in keys) for name, key in _FLAG_KEYS.items()}
    return flags | {"camera": camera, "hotbar": colour}


def in_mode(mode: str, move: int | tuple[float, float, float]) -> Action:
    """Return a mode's action for a discrete one, or for a flyer's movement."""
    if not isinstance(move, int):
        return action_of_keys(mode, ()) | {"movement": list(move)}
    if mode == "walking":
        return move
    return action_of_keys(mode, [key for key, action in _DISCRETE_KEYS.items() if action == move])
