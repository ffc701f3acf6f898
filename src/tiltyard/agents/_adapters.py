"""The shapes in which users bring agents and actions, turned into the one that is played."""

import inspect
import random
import reprlib
import sys
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from contextlib import suppress
from copy import deepcopy
from typing import Any, NamedTuple

import numpy as np
from gymnasium import Space, spaces
from gymnasium.vector.utils import concatenate, create_empty_array

from tiltyard.agents._faults import AgentError, tidy
from tiltyard.core._agent import Agent
from tiltyard.core._sim import Flags
from tiltyard.core._task import Action

DEFAULT_BATCH_SIZE = 128  # episodes

_ARRAY_SPACES = (spaces.Box, spaces.MultiBinary, spaces.MultiDiscrete)


def declared_options(found: Any) -> dict[str, Any]:
    """Return the `env_options` of a class, function or object, also behind a `partial`."""
    options = getattr(found, "env_options", None)
    options = options or getattr(getattr(found, "func", None), "env_options", None) or {}
    if not isinstance(options, Mapping):
        raise AgentError("has env_options that are not a mapping. Make them a class-level dict.")
    return dict(options)


def seed_generators(seed: int) -> None:
    """Seed the generators that an agent may use unasked."""
    random.seed(seed)
    np.random.seed(seed)
    if torch := sys.modules.get("torch"):
        torch.manual_seed(seed)


def build_agent(
    found: Any, seen: Space[Any], actions: Space[Any], *, has_masks: bool = False
) -> Agent:
    """`has_masks` is for a world that tells which of its actions are legal."""
    if _is_factory(found):
        found = _construct(found, seen, actions)
    if callable(getattr(found, "act_batch", None)):
        return _BatchActor(found, seen, actions, has_masks)
    if callable(getattr(found, "act", None)):
        return _Plain(found.act, _resetter(found))
    if callable(getattr(found, "predict", None)):
        return _Predictor(found, seen, has_masks)
    if callable(found):
        return _Plain(found, _resetter(found))
    raise AgentError(
        f"is of type {type(found).__name__}, which cannot play. "
        "Give it act(observation), act_batch(observations) or predict, or use a function."
    )


def is_async(agent: Agent) -> bool:
    act: Any = agent.act
    return any(map(inspect.iscoroutinefunction, (act, type(act).__call__)))


def for_another_episode(found: Any) -> Any:
    """Return what to build an agent from that plays beside the others. Copying may raise."""
    has_state = not _is_factory(found) and callable(getattr(found, "reset", None))
    return deepcopy(found) if has_state else found


def _is_factory(found: Any) -> bool:
    """Tell a class, or a function of the two spaces, from something that plays."""
    if isinstance(getattr(found, "func", found), type):
        return True
    return inspect.isroutine(found) and not _accepts(found, None) and _accepts(found, None, None)


def _construct(factory: Any, observation_space: Space[Any], action_space: Space[Any]) -> Any:
    both = {"observation_space": observation_space, "action_space": action_space}
    parameters = _parameters(factory)
    by_name = {name: space for name, space in both.items() if name in parameters}
    if by_name and _accepts(factory, **by_name):
        return factory(**by_name)
    # Optional parameters with other names, such as `epsilon=0.1`, are not meant for the spaces.
    takes_anything = any(p.kind is p.VAR_POSITIONAL for p in parameters.values())
    if _accepts(factory) and not takes_anything and not any("space" in p for p in parameters):
        return factory()
    if _accepts(factory, *both.values()):
        return factory(*both.values())
    raise AgentError("cannot be built. Let it take (observation_space, action_space), or nothing.")


def _parameters(function: Any) -> Mapping[str, inspect.Parameter]:
    try:
        return inspect.signature(function).parameters
    except ValueError:  # compiled code need not have a signature
        return {}


def _accepts(function: Any, *arguments: Any, **keywords: Any) -> bool:
    try:
        inspect.signature(function).bind(*arguments, **keywords)
    except TypeError:
        return False
    except ValueError:
        return True
    return True


def _resetter(found: Any) -> Callable[[int], Any]:
    if not callable(reset := getattr(found, "reset", None)):
        return lambda seed: None
    if _accepts(reset, 0):
        return lambda seed: reset(seed)
    return lambda seed: reset(seed=seed) if "seed" in _parameters(reset) else reset()


class _Plain(NamedTuple):
    act: Callable[..., Action]
    reset: Callable[..., Any]


class BatchAgent(ABC):
    """An agent that also plays several episodes at once, one to a row of its observations.

    All of a batch's episodes start together, and each keeps its row until the last has ended.
    """

    def __init__(self, found: Any, method: Any, has_masks: bool) -> None:
        self.takes_masks = has_masks and "action_masks" in _parameters(method)
        self._method, self._reset = method, _resetter(found)
        self._reset_batch = getattr(found, "reset_batch", None)
        self.batch_size = getattr(found, "episodes_per_batch", DEFAULT_BATCH_SIZE)
        if type(self.batch_size) is not int or self.batch_size < 1:
            raise AgentError("has an episodes_per_batch that is not a whole number from 1.")
        if hasattr(found, "reset") and not self._reset_batch:  # its state is that of one episode
            self.batch_size = 1

    def reset(self, seed: int) -> None:
        self.reset_batch([seed])

    def reset_batch(self, seeds: list[int]) -> None:
        if self._reset_batch:
            self._reset_batch(seeds)
        else:
            self._reset(seeds[0])

    @abstractmethod
    def act(self, observation: Any, masks: Flags | None = None) -> Action: ...

    @abstractmethod
    def act_batch(self, observations: Any, running: Flags, masks: Flags | None) -> Any:
        """Return the agent's answer, which `split_actions` takes apart."""

    def _ask(self, observations: Any, masks: Flags | None, **keywords: Any) -> Any:
        if masks is not None:
            keywords["action_masks"] = masks
        return self._method(observations, **keywords)


class _BatchActor(BatchAgent):
    """Plays an object with `act_batch`. A single episode is a batch of one."""

    def __init__(self, found: Any, seen: Space[Any], actions: Space[Any], has_masks: bool) -> None:
        super().__init__(found, found.act_batch, has_masks)
        self._seen, self._actions = seen, actions
        self._takes_running = "running" in _parameters(found.act_batch)

    def act(self, observation: Any, masks: Flags | None = None) -> Action:
        empty: Any = create_empty_array(self._seen)
        rows = in_key_order(concatenate(self._seen, [observation], empty), observation)
        answer = self.act_batch(rows, np.ones(1, bool), None if masks is None else masks[None])
        return split_actions(answer, 1, self._actions)[0]

    def act_batch(self, observations: Any, running: Flags, masks: Flags | None) -> Any:
        keywords = {"running": running.copy()} if self._takes_running else {}
        return self._ask(observations, masks, **keywords)


class _Predictor(BatchAgent):
    """Plays an object with Stable-Baselines3's `predict`, carrying a recurrent one's state."""

    def __init__(self, model: Any, offered: Space[Any], has_masks: bool) -> None:
        super().__init__(model, model.predict, has_masks)
        self._keys = _wanted_keys(getattr(model, "observation_space", None), offered)
        self._keywords = [
            name
            for name in ("state", "episode_start", "deterministic")
            if name in _parameters(model.predict) or _accepts(model.predict, None, **{name: None})
        ]

    def reset_batch(self, seeds: list[int]) -> None:
        self._state, self._is_start = None, True
        super().reset_batch(seeds)

    def act(self, observation: Any, masks: Flags | None = None) -> Action:
        """`predict` takes an observation without a batch's axis too, and then answers alike."""
        return self.act_batch(observation, np.ones(1, bool), masks)

    def act_batch(self, observations: Any, running: Flags, masks: Flags | None) -> Any:
        if self._keys is not None:
            observations = {key: observations[key] for key in self._keys}
        start = np.full(len(running), self._is_start)
        known = {"state": self._state, "episode_start": start, "deterministic": True}
        answer = self._ask(observations, masks, **{name: known[name] for name in self._keywords})
        self._is_start = False
        if isinstance(answer, tuple) and len(answer) == 2:
            answer, self._state = answer
        return answer


def _wanted_keys(wanted: Any, offered: Space[Any]) -> list[str] | None:
    if not isinstance(wanted, spaces.Dict) or not isinstance(offered, spaces.Dict):
        return None
    if missing := [key for key in wanted if key not in offered.spaces]:
        raise AgentError(
            f"needs the observation {missing[0]!r}, but gets only {', '.join(offered)}. "
            "Turn that sensor on with --env or the agent's env_options."
        )
    return list(wanted)


def in_key_order(rows: Any, single: Any) -> Any:
    """Order a batch's keys as a single observation's, since an agent may go by `values()`."""
    return {key: rows[key] for key in single} if isinstance(single, Mapping) else rows


def split_actions(given: Any, count: int, space: Space[Any]) -> list[Any]:
    """Return a batch's rows, given as a sequence or, in a Dict space, as a dict of sequences."""
    rows = []
    with suppress(Exception):  # any object may turn up here
        if isinstance(given, Mapping) and isinstance(space, spaces.Dict):
            columns = zip(*given.values(), strict=True)
            rows = [dict(zip(given, row, strict=True)) for row in columns]
        elif not isinstance(given, str | Mapping):
            rows = list(given.tolist() if hasattr(given, "tolist") else given)
    if len(rows) != count:
        shown = tidy(reprlib.repr(given))
        raise AgentError(f"returned {shown}, not an action for each of a batch's {count} rows")
    return rows


def read_action(given: Any, space: Space[Any]) -> Action:
    """Return the action as plain JSON data, or raise an AgentError if the space lacks it."""
    try:
        return _plain_action(given, space)
    except Exception:  # any object may turn up here, and fail in any way
        shown = tidy(reprlib.repr(given))
        raise AgentError(f"returned {shown}, which is not an action of {space}") from None


def _plain_action(given: Any, space: Space[Any]) -> Action:
    if isinstance(space, spaces.Discrete):
        number = given if type(given) is int else _unwrap(given)
        if type(number) is int and 0 <= number - int(space.start) < int(space.n):
            return number
    elif isinstance(space, _ARRAY_SPACES):
        array = np.asarray(given, space.dtype if isinstance(space, spaces.Box) else None)
        if space.contains(array):
            return array.tolist()
    elif isinstance(space, spaces.Dict):
        if given.keys() == space.keys():
            return {key: _plain_action(given[key], part) for key, part in space.items()}
    elif isinstance(space, spaces.Tuple):
        return [_plain_action(*pair) for pair in zip(given, space.spaces, strict=True)]
    elif space.contains(given):
        return given
    raise ValueError


def _unwrap(given: Any) -> Any:
    """Return the only element of a NumPy value, tensor or list."""
    return (given if hasattr(given, "item") else np.asarray(given)).item()
