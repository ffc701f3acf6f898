"""The actions that an audit holds down for a whole episode, in any action space."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from gymnasium import Space, spaces

from tiltyard.core._sim import Sim
from tiltyard.core._task import Action

NOTHING, HOLD = "nothing", "hold "
MAX_UNMASKED = 64  # of a larger discrete space, only actions that are legal at the start are held
MAX_HELD = 512

_ARRAYS = (spaces.Box, spaces.MultiBinary, spaces.MultiDiscrete)


def held_actions(sim: Sim) -> dict[str, Action]:
    """Return the actions by the names of their agents, for the task in slot 0.

    In a space with several parts, each part is held alone, as one key would be.
    """
    space, idle = sim.action_space, sim.idle_action
    held: dict[str, Action] = {} if idle is None else {NOTHING: idle}
    named: list[tuple[str, Action]] = []
    if isinstance(space, spaces.Discrete):
        is_held = np.ones(space.n, bool) if space.n <= MAX_UNMASKED else sim.action_masks()[0]
        numbers = _thinned((np.flatnonzero(is_held) + space.start).tolist())
        named = [(sim.describe_action(0, number), number) for number in numbers]
    elif _is_numeric(space):
        rest = _rest(space) if idle is None else idle
        named = _thinned([("zero", rest), *_one_part_changed(space, rest, "")])
    for words, action in named:
        if action != idle:
            name = HOLD + words
            held[f"{name} ({action})" if name in held else name] = action
    return held


def _thinned(items: list[Any]) -> list[Any]:
    count = min(len(items), MAX_HELD)
    return [items[number * len(items) // count] for number in range(count)]


def _is_numeric(space: Space[Any]) -> bool:
    if isinstance(space, spaces.Dict):
        return all(map(_is_numeric, space.values()))
    if isinstance(space, spaces.Tuple):
        return all(map(_is_numeric, space))
    return isinstance(space, (spaces.Discrete, *_ARRAYS))


def _rest(space: Any) -> Action:
    """Return the action that is nearest to zero."""
    if isinstance(space, spaces.Dict):
        return {key: _rest(part) for key, part in space.items()}
    if isinstance(space, spaces.Tuple):
        return [_rest(part) for part in space]
    return np.clip(np.zeros(space.shape, space.dtype), *_limits(space)).tolist()


def _limits(space: Any) -> tuple[Any, Any]:
    if isinstance(space, spaces.Box):
        return space.low, space.high
    if isinstance(space, spaces.MultiBinary):
        return np.zeros(space.shape, np.int8), np.ones(space.shape, np.int8)
    counts = space.n if isinstance(space, spaces.Discrete) else space.nvec
    return np.asarray(space.start), np.asarray(space.start + counts - 1)


def _one_part_changed(space: Any, rest: Action, name: str) -> Iterator[tuple[str, Action]]:
    """Yield `rest` with each value of each discrete part, and both limits of each other."""
    if isinstance(space, spaces.Dict):
        for key, part in space.items():
            for words, value in _one_part_changed(part, rest[key], f"{name}.{key}".lstrip(".")):
                yield words, {**rest, key: value}
    elif isinstance(space, spaces.Tuple):
        for at, part in enumerate(space):
            for words, value in _one_part_changed(part, rest[at], f"{name or 'action'}[{at}]"):
                yield words, [*rest[:at], value, *rest[at + 1 :]]
    else:
        low, high = _limits(space)
        for index in np.ndindex(space.shape):
            ends = low[index].item(), high[index].item()
            is_box = isinstance(space, spaces.Box)
            for value in filter(np.isfinite, ends) if is_box else range(ends[0], ends[1] + 1):
                changed = np.array(rest, type(value))
                if changed[index] != value:
                    changed[index] = value
                    place = (name or "action") + "".join(f"[{at}]" for at in index)
                    yield f"{place}={value:g}", changed.tolist()
