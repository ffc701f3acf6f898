"""The controllers that are not compiled: networks, scripts and the keyboard."""

import math
from collections.abc import Callable, Mapping
from typing import Any, Protocol, TypeAlias

import numpy as np
from gymnasium import spaces as gym_spaces
from numpy.typing import NDArray

from tiltyard.contest._controllers.individual import Controller, Keyboard, Network, Script
from tiltyard.contest._controllers.network import Vector, load_model, network_error, network_options
from tiltyard.contest._scripts import ScriptDriver, script_options
from tiltyard.core._errors import InputError

Spaces: TypeAlias = Callable[[Mapping[str, Any]], tuple[Any, Any]]


class Driver(Protocol):
    def act(self, observation: Any) -> Any:
        """Return a member of the action space, or a mapping from slot names to values."""


def wanted_options(controller: Controller) -> Mapping[str, Any]:
    """Return the `sensors` and `continuous` options that a controller asks for, if it does."""
    if isinstance(controller, Network):
        return network_options(controller)
    return script_options(controller) if isinstance(controller, Script) else {}


def make_driver(controller: Controller, spaces: Spaces, seed: int) -> Driver:
    """Start a controller for one agent and one match.

    `spaces(options)` gives the observation and action spaces. A controller that cannot play
    this game raises an InputError. Any other error, here or in `act`, is the controller's own.
    A keyboard must have been connected with `Individual.with_keys`.
    """
    if isinstance(controller, Keyboard):
        return _KeyboardDriver(controller)
    observation_space, action_space = spaces(wanted_options(controller))
    if isinstance(controller, Network):
        return _NetworkDriver(controller, observation_space, action_space, seed)
    if isinstance(controller, Script):
        return ScriptDriver(controller, observation_space, action_space, seed)
    raise TypeError(f"a {type(controller).__name__} is compiled, and has no driver")


class _KeyboardDriver:
    def __init__(self, keyboard: Keyboard) -> None:
        if keyboard.held_keys is None:
            raise InputError("the keyboard needs a window. Use it in `tiltyard contest play`.")
        self._keys, self._held_keys = keyboard.keys, keyboard.held_keys

    def act(self, observation: Any) -> dict[str, int]:
        held = self._held_keys()
        action: dict[str, int] = {}
        for key, (slot, value) in self._keys.items():
            if key in held:
                action[slot] = value if action.get(slot, value) == value else 0  # opposites cancel
        return action


class _NetworkDriver:
    def __init__(self, network: Network, observed: Any, actions: Any, seed: int) -> None:
        self._network, self._model = network, load_model(network, seed)
        self._sizes = {name: math.prod(observed[name].shape) for name in sorted(observed.spaces)}
        self._feeds: list[tuple[str, ...]] = []
        for size in self._model.input_sizes:
            self._feeds.append(self._feed(size))
        self._slots = actions.shape[0]
        is_discrete = isinstance(actions, gym_spaces.MultiDiscrete)
        self._choices: list[int] = actions.nvec.tolist() if is_discrete else []
        self._check_outputs()

    def act(self, observation: Any) -> NDArray[Any]:
        inputs = [np.concatenate([_flat(observation[key]) for key in keys]) for keys in self._feeds]
        output = self._model.run(inputs, sum(self._choices))
        if not np.isfinite(output).all():
            raise ValueError("the network gave a value that is not a finite number")
        if not self._choices:
            return output.clip(-1, 1).astype(np.float32)
        if not self._model.picks_actions or len(output) != self._slots:
            scores = np.split(output, np.cumsum(self._choices[:-1]))
            return np.array([part.argmax() for part in scores])
        return output.astype(np.int64)

    def _feed(self, size: int) -> tuple[str, ...]:
        """Return the parts of the observation that make up an input of this size."""
        taken = {key for keys in self._feeds for key in keys}
        free = tuple(key for key in self._sizes if key not in taken)
        for keys in (*((key,) for key in free), free):
            if sum(self._sizes[key] for key in keys) == size:
                return keys
        parts = ", ".join(f"{count} for {key}" for key, count in self._sizes.items())
        raise network_error(
            self._network,
            f"the network takes {size} values, but this game gives {parts}, or "
            f"{sum(self._sizes.values())} for them all. Make its input one of those sizes.",
        )

    def _check_outputs(self) -> None:
        scores = sum(self._choices)
        if self._choices and self._model.mask_size not in (None, scores):
            message = f"action_masks has {self._model.mask_size} values, but this game has {scores}"
            raise network_error(self._network, f"{message} choices: {self._choices}.")
        blank = [np.zeros(size, np.float32) for size in self._model.input_sizes]
        size = len(self._model.run(blank, scores))
        if size == self._slots and (self._model.picks_actions or not self._choices):
            return
        if size != scores:
            needed = f"{self._slots}, one for each action slot"
            if self._choices and not self._model.picks_actions:
                needed = f"{scores}: a score for each choice of each slot, {self._choices}"
            message = f"the network gives {size} values, but this game needs {needed}."
            raise network_error(self._network, message)


def _flat(values: NDArray[Any]) -> Vector:
    scale = 255 if values.dtype == np.uint8 else 1
    return values.ravel().astype(np.float32) / np.float32(scale)
