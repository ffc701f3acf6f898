"""Awaiting a user's `async def act`, also in many episodes at once."""

import asyncio
import inspect
import math
import random
import sys
from collections.abc import Awaitable, Callable, Generator, Mapping, MutableSequence
from contextlib import suppress
from copy import deepcopy
from dataclasses import replace
from functools import cached_property
from time import monotonic
from typing import Any, NamedTuple

import gymnasium
import numpy as np

from tiltyard.agents import _adapters as adapters
from tiltyard.agents import _faults as faults
from tiltyard.agents._faults import AgentError, SetupError, WorldError, blaming_the_world
from tiltyard.agents._link import ALLOWANCE, DEADLINE
from tiltyard.agents._player import (
    MIN_START_S,
    EpisodeResult,
    EpisodeStart,
    Player,
    failure,
    finished,
    not_played,
)
from tiltyard.core._agent import Agent
from tiltyard.core._endings import read_ending
from tiltyard.core._errors import InputError
from tiltyard.core._identity import derive_seed
from tiltyard.core._registry import load_world
from tiltyard.core._task import Action, Task
from tiltyard.core._world import Options

GRACE_S = 1.0  # for a cancelled call to end, before the supervisor ends the process


class _Slot(NamedTuple):
    """What each of the episodes that are under way has to itself."""

    env: gymnasium.Env[Any, Any]
    agent: Agent
    actions: gymnasium.Space[Any]


class AsyncPlayer(Player):
    """The `Player` of a user's Python agent, which may be asynchronous."""

    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        self._prototype: Any = None  # of the slots' agents, if they can be had
        self._free_slots: list[_Slot] = []
        self._under_way: dict[asyncio.Task[EpisodeResult | WorldError], int] = {}

    def can_interleave(self) -> bool:
        return self._prototype is not None

    def interleave(
        self, starts: Mapping[int, EpisodeStart], options: Options
    ) -> dict[int, EpisodeResult | WorldError]:
        """Add episodes to those under way, and play until some end. Return those, by their keys."""
        for key, start in starts.items():
            self._under_way[self._loop.create_task(self._play_in_slot(start, options))] = key
        _watch(self._clock, self._timeout_s)
        ended, _ = self._loop.run_until_complete(
            asyncio.wait(self._under_way, return_when=asyncio.FIRST_COMPLETED)
        )
        self._clock[DEADLINE] = math.inf
        return {self._under_way.pop(episode): episode.result() for episode in ended}

    def close(self) -> None:
        while self._free_slots:
            self._free_slots.pop().env.close()
        super().close()

    @cached_property
    def _loop(self) -> asyncio.AbstractEventLoop:
        """One for all calls, since an agent's connections belong to the loop that opened them."""
        return asyncio.new_event_loop()

    def _build(self, world: str, seen: gymnasium.Space[Any]) -> Agent:
        agent = super()._build(world, seen)
        if adapters.is_async(agent):
            with suppress(Exception):  # one that cannot be copied plays an episode at a time
                self._prototype = adapters.for_another_episode(self._found)
        return agent

    def _call(self, function: Callable[..., Any], *arguments: Any) -> Any:
        result = super()._call(function, *arguments)
        is_pending = inspect.iscoroutine(result)
        return super()._call(self._loop.run_until_complete, result) if is_pending else result

    async def _play_in_slot(
        self, start: EpisodeStart, options: Options
    ) -> EpisodeResult | WorldError:
        actions: list[Action] = []
        try:
            with blaming_the_world(start.task):
                slot = self._take_slot(start.task, options)
                try:
                    await asyncio.sleep(0)  # the other slots are not built on this episode's time
                    return await self._play_awaiting(slot, start, actions)
                finally:
                    self._free_slots.append(slot)
        except SetupError:
            raise
        except WorldError as error:
            return error
        except InputError as error:
            return not_played(error)
        except AgentError as error:
            return replace(failure(error, len(actions), self._timeout_s), actions=tuple(actions))

    def _take_slot(self, task: Task, options: Options) -> _Slot:
        if self._free_slots:
            return self._free_slots.pop()
        self.prepare(task, options)
        env = load_world(task.world).make_env(task, options)
        seen, actions = deepcopy((env.observation_space, env.action_space))
        actions.seed(0)
        self._begin(max(self._timeout_s, MIN_START_S), seed=0)
        found = self._call(adapters.for_another_episode, self._prototype)
        return _Slot(env, self._call(adapters.build_agent, found, seen, actions), actions)

    async def _play_awaiting(
        self, slot: _Slot, start: EpisodeStart, actions: list[Action]
    ) -> EpisodeResult:
        observation, info = slot.env.reset(seed=start.seed, options={"task": start.task})
        own_seed = derive_seed(start.agent_seed, "agent")
        slot.actions.seed(own_seed)
        calls = _EpisodeCalls(own_seed, self._timeout_s, self._clock, self._blame)
        await calls.call(slot.agent.reset, start.agent_seed)
        total, is_over = 0.0, False
        while not is_over:
            answer = await calls.call(slot.agent.act, observation)
            actions.append(adapters.read_action(answer, slot.env.action_space))
            observation, reward, terminated, truncated, info = slot.env.step(actions[-1])
            total += float(reward)
            is_over = terminated or truncated
        return finished(read_ending(info, terminated=terminated), total, actions)


class _EpisodeCalls:
    """Calls an agent in one episode, with that episode's time and global generators."""

    def __init__(
        self,
        seed: int,
        timeout_s: float,
        clock: MutableSequence[float],
        blame: Callable[[BaseException], AgentError],
    ) -> None:
        self._timeout_s = self._left_s = timeout_s
        self._clock, self._blame = clock, blame
        adapters.seed_generators(seed)
        self._states = _get_states()

    async def call(self, function: Callable[..., Any], *arguments: Any) -> Any:
        started, limit = monotonic(), asyncio.timeout(self._left_s)
        _watch(self._clock, self._timeout_s)
        try:
            async with limit:
                result = await _Isolated(_awaiting(function, *arguments), self)
        except BaseException as error:
            if not limit.expired():
                raise self._blame(error) from error
        finally:
            self._clock[DEADLINE] = math.inf  # the world's turn
        self._left_s -= monotonic() - started
        if limit.expired() or self._left_s < 0:
            raise faults.out_of_time(self._timeout_s)
        return result

    def resume(self, step: Callable[[Any], Any], value: Any) -> Any:
        _set_states(self._states)
        try:
            return step(value)
        finally:
            self._states = _get_states()


def _watch(clock: MutableSequence[float], timeout_s: float) -> None:
    """Only a call that blocks the loop can outlast this, since no episode has longer."""
    clock[ALLOWANCE], clock[DEADLINE] = timeout_s, monotonic() + timeout_s + GRACE_S


async def _awaiting(function: Callable[..., Any], *arguments: Any) -> Any:
    result = function(*arguments)
    return await result if inspect.isawaitable(result) else result


class _Isolated:
    """Awaits a coroutine, with its episode's generators in place whenever it runs."""

    def __init__(self, awaitable: Awaitable[Any], calls: _EpisodeCalls) -> None:
        self._inner, self._calls = awaitable.__await__(), calls

    def __await__(self) -> Generator[Any, Any, Any]:
        step: Callable[[Any], Any] = self._inner.send
        value: Any = None
        while True:
            try:
                awaited = self._calls.resume(step, value)
            except StopIteration as stop:
                return stop.value
            try:
                step, value = self._inner.send, (yield awaited)
            except BaseException as error:
                step, value = self._inner.throw, error


def _get_states() -> tuple[Any, Any, Any]:
    torch = sys.modules.get("torch")
    return random.getstate(), np.random.get_state(), torch and torch.get_rng_state()


def _set_states(states: tuple[Any, Any, Any]) -> None:
    random.setstate(states[0])
    np.random.set_state(states[1])
    if states[2] is not None:
        sys.modules["torch"].set_rng_state(states[2])
