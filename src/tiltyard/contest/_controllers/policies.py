"""The controllers that are not compiled: networks, the keyboard, and scripts.

A script is any class or function that `tiltyard run` plays.
"""

import copy
import inspect
import math
import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, redirect_stdout, suppress
from dataclasses import replace
from functools import lru_cache
from pathlib import Path
from typing import Any, Protocol

import numpy as np
from gymnasium import spaces as gym_spaces
from numpy.typing import NDArray

from tiltyard.agents._adapters import build_agent, declared_options, seed_generators
from tiltyard.agents._faults import AgentError, check_setup, describe, pass_on_interrupt
from tiltyard.agents._naming import AgentCode, load
from tiltyard.contest._controllers.individual import Keyboard, Network, Script
from tiltyard.contest._controllers.network import Vector, load_model
from tiltyard.core._errors import InputError


class Policy(Protocol):
    def act(self, observation: Any) -> Any:
        """Return a member of the action space, or a mapping from slot names to values."""


def wanted_options(controller: Network | Script | Keyboard) -> Mapping[str, Any]:
    """Return the `sensors` and `continuous` options that a controller asks for, if it does."""
    if isinstance(controller, Network):
        return _network_options(controller)
    return script_options(controller) if isinstance(controller, Script) else {}


@lru_cache(maxsize=16)
def _network_options(network: Network) -> dict[str, Any]:
    model = load_model(network)
    return {"sensors": list(model.sensors or ["rays"]), "continuous": model.is_continuous}


def make_policy(
    controller: Network | Script | Keyboard, observed: Any, actions: Any, seed: int
) -> Policy:
    """Start a controller for one agent and one match, given the observation and action spaces.

    A controller that cannot play this game raises an InputError. Any other error, here or in
    `act`, is the controller's own. A keyboard must have been connected with `Individual.with_keys`.
    """
    if isinstance(controller, Network):
        return _NetworkPolicy(controller, observed, actions, seed)
    if isinstance(controller, Script):
        return _ScriptPolicy(controller, observed, actions, seed)
    return _KeyboardPolicy(controller)


class _KeyboardPolicy:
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


class _NetworkPolicy:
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
        raise self._network.error(
            f"the network takes {size} values, but this game gives {parts}, or "
            f"{sum(self._sizes.values())} for them all. Make its input one of those sizes."
        )

    def _check_outputs(self) -> None:
        scores = sum(self._choices)
        if self._choices and self._model.mask_size not in (None, scores):
            message = f"action_masks has {self._model.mask_size} values, but this game has {scores}"
            raise self._network.error(f"{message} choices: {self._choices}.")
        blank = [np.zeros(size, np.float32) for size in self._model.input_sizes]
        size = len(self._model.run(blank, scores))
        if size == self._slots and (self._model.picks_actions or not self._choices):
            return
        if size != scores:
            needed = f"{self._slots}, one for each action slot"
            if self._choices and not self._model.picks_actions:
                needed = f"{scores}: a score for each choice of each slot, {self._choices}"
            message = f"the network gives {size} values, but this game needs {needed}."
            raise self._network.error(message)


def _flat(values: NDArray[Any]) -> Vector:
    scale = 255 if values.dtype == np.uint8 else 1
    return values.ravel().astype(np.float32) / np.float32(scale)


class ScriptError(Exception):
    """A user's code raised something, SystemExit included."""


class _ScriptPolicy:
    def __init__(self, script: Script, observed: Any, actions: Any, seed: int) -> None:
        self._script = script
        seed %= 2**32
        actions.seed(seed)
        with _running(script):
            seed_generators(seed)
            self._agent = build_agent(_load(script), observed, actions)
            seed_generators(seed)  # a first import may have drawn from them
            self._agent.reset(seed)

    def act(self, observation: Any) -> Any:
        with _running(self._script):
            return self._agent.act(observation)


@lru_cache(maxsize=256)
def script_options(script: Script) -> Mapping[str, Any]:
    with _running(script):
        return declared_options(_load(script))


@contextmanager
def _running(script: Script) -> Iterator[None]:
    """Keep a script's prints out of our output, and tell a mistaken name from a crash."""
    name = f"{Path(script.place).name}:{script.attribute}"
    try:
        with redirect_stdout(sys.stderr):
            yield
    except AgentError as error:
        raise InputError(f"{name} {error}") from None
    except BaseException as error:
        pass_on_interrupt(error)
        if isinstance(error, ModuleNotFoundError) and error.name == script.place:
            fix = "Install it, or name a file as file.py:attribute."
            raise InputError(f"no module is named {script.place!r}. {fix}") from None
        check_setup(error, name, script.bundle)
        raise ScriptError(describe(error)) from error


def _load(script: Script) -> Any:
    """Return something that no other agent or match shares, so that order cannot matter."""
    code = AgentCode(attribute=script.attribute, bundle=script.bundle)
    if script.place.endswith(".py"):
        code = replace(code, file=Path(script.place))
    else:
        code = replace(code, module=script.place, folder=next(iter(script.bundle.folders), None))
    try:
        found, _ = load(code)
    finally:
        sys.path[:] = dict.fromkeys(sys.path)  # each load adds a folder
    if code.file is None and not inspect.isroutine(found):  # a file is run afresh each time
        with suppress(TypeError):  # it holds a lock or an open file
            return copy.deepcopy(found)
    return found
