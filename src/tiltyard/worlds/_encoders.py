"""Choosing a world's encoder, and the one that serves any world with numbered actions."""

import math
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np
from gymnasium import Space, spaces
from numpy.typing import NDArray

from tiltyard.core._encoder import Choices, Encoder, Floats, HasEncoders
from tiltyard.core._sim import Flags
from tiltyard.core._world import World

MAX_CATEGORIES = 32  # a Box of so few whole numbers is taken to hold categories
MAX_PICTURE_SIDE = 24  # a larger picture is subsampled


def encoders_of(world: World) -> dict[str, type[Encoder]]:
    own = world.encoders() if isinstance(world, HasEncoders) else ()
    return {encoder.name: encoder for encoder in own} | {FlatEncoder.name: FlatEncoder}


class _Part(NamedTuple):
    keys: tuple[Any, ...]  # that lead to it in an observation
    size: int
    write: Callable[[NDArray[Any], Floats], None]


class FlatEncoder(Encoder):
    """All numbers of an observation in a row: categories one-hot, and the rest scaled by bounds."""

    name = "flat"

    def __init__(self, observation_space: Space[Any], action_space: Any, slots: int) -> None:
        super().__init__(observation_space, action_space, slots)
        self._parts, self._first_action = list(_parts(observation_space)), int(action_space.start)
        self.inputs, self.outputs = sum(part.size for part in self._parts), int(action_space.n)

    @staticmethod
    def fits(observation_space: Space[Any], action_space: Space[Any]) -> bool:
        return isinstance(action_space, spaces.Discrete) and any(_parts(observation_space))

    def encode(self, observations: Any, out: Floats) -> None:
        start = 0
        for keys, size, write in self._parts:
            values = observations
            for key in keys:
                values = values[key]
            write(np.asarray(values), out[:, start : start + size])
            start += size

    def masks(self, action_masks: Flags) -> Flags:
        return action_masks

    def actions(self, choices: Choices) -> Choices:
        return choices + self._first_action


def _parts(space: Any, keys: tuple[Any, ...] = ()) -> Iterator[_Part]:
    """Text, and whatever else is not numbers, is left out."""
    if isinstance(space, spaces.Dict | spaces.Tuple):
        is_named = isinstance(space, spaces.Dict)
        parts: Any = space.spaces
        for key in sorted(parts) if is_named else range(len(parts)):
            yield from _parts(parts[key], (*keys, key))
    elif isinstance(space, spaces.Discrete):
        yield _one_hot(keys, np.ravel(space.start), np.ravel(space.n))
    elif isinstance(space, spaces.MultiDiscrete):
        yield _one_hot(keys, space.start.ravel(), space.nvec.ravel())
    elif isinstance(space, spaces.MultiBinary):
        yield _scaled(keys, spaces.Box(0, 1, space.shape))
    elif isinstance(space, spaces.Box):
        counts = space.high.astype(float) - space.low + 1
        if space.dtype.kind in "iu" and 2 < counts.max() <= MAX_CATEGORIES:
            yield _one_hot(keys, space.low.ravel(), counts.ravel().astype(int))
        else:
            yield _scaled(keys, space)


def _one_hot(keys: tuple[Any, ...], lowest: NDArray[Any], counts: NDArray[Any]) -> _Part:
    offsets = np.cumsum(counts) - counts - lowest.astype(int)

    def write(values: NDArray[Any], out: Floats) -> None:
        np.put_along_axis(out, values.reshape(len(out), -1) + offsets, 1, axis=1)

    return _Part(keys, int(counts.sum()), write)


def _scaled(keys: tuple[Any, ...], box: spaces.Box[Any]) -> _Part:
    is_picture = len(box.shape) == 3 and box.dtype == np.uint8 and box.high.max() == 255
    kept = [slice(0, None, math.ceil(n / MAX_PICTURE_SIDE)) for n in box.shape[: 2 * is_picture]]
    bounds = np.maximum(abs(box.low.astype(float)), abs(box.high.astype(float)))[*kept].ravel()
    is_bounded = (bounds > 0) & (bounds < 1e6)

    def write(values: NDArray[Any], out: Floats) -> None:
        flat = values[:, *kept].reshape(len(out), -1)
        np.divide(flat, bounds, out=out, where=is_bounded)
        if not is_bounded.all():
            np.arcsinh(flat, out=out, where=~is_bounded)

    return _Part(keys, len(bounds), write)
