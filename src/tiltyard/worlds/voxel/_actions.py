"""The three action spaces, and keys for them."""

from collections.abc import Collection, Iterable, Iterator
from functools import cache, partial
from typing import Any

import numpy as np
from gymnasium import Space, spaces

from tiltyard.core._task import Action
from tiltyard.core._world import Options
from tiltyard.worlds.voxel._grid import COLOURS
from tiltyard.worlds.voxel._rules import commands as do
from tiltyard.worlds.voxel._rules.rules import step_worlds
from tiltyard.worlds.voxel._rules.state import VoxelState, VoxelStates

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
ACTION_NAMES = (
    *("nothing", "forward", "back", "left", "right", "jump", *COLOURS),
    *("turn left", "turn right", "look down", "look up", "break", "place"),
)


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


def commands_of(action: Any, options: Options) -> do.Commands:
    """Reduce a checked action or a batch to commands, less what the options forbid."""
    commands = do.to_commands(options["mode"], action)
    if not options["jumping"]:
        commands["up"] = np.minimum(commands["up"], 0)
    if not options["breaking"]:
        commands["breaks"] = False
    return commands


def play(worlds: VoxelStates, actions: Iterable[Action], options: Options) -> Iterator[Action]:
    """Step a table of one world until its episode ends, and yield each action once it is taken."""
    world, is_discrete = worlds[0], options["mode"] == "walking"
    reduce = partial(commands_of, options=options)
    reduce_once = cache(reduce) if is_discrete else reduce
    for action in actions:
        step_worlds(worlds, reduce_once(action))
        yield action
        if has_ended(world):
            return


def has_ended(world: VoxelState) -> bool:
    return bool(world["is_finished"] or world["is_out_of_time"])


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
