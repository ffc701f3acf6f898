"""Playing the agents that have no skill, and replaying actions."""

import json
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing
from copy import deepcopy
from functools import cache
from typing import Any, NamedTuple

import gymnasium
import numpy as np

from tiltyard.agents._adapters import build_agent, declared_options, read_action
from tiltyard.agents._naming import load, locate
from tiltyard.core._identity import derive_seed
from tiltyard.core._registry import load_world
from tiltyard.core._sim import Sim
from tiltyard.core._task import Action, Task
from tiltyard.core._world import Auditable, Options
from tiltyard.evaluation._audit.held import held_actions
from tiltyard.worlds._env import SimEnv
from tiltyard.worlds._looping_sim import LoopingSim, make_sim

RANDOM = "random"
RANDOM_EPISODES = 5
MAX_STEPS = 100_000  # an episode that outlasts this has not passed
MAX_SLOTS = 64


class Attempt(NamedTuple):
    """An episode of a trivial agent."""

    agent: str
    passed: bool
    reward: float
    actions: Sequence[Action]


class TrivialPlayer:
    """Keeps an environment for each world and set of options."""

    def __init__(self) -> None:
        self._envs: dict[str, gymnasium.Env[Any, Any]] = {}

    def attempts(self, task: Task, seed: int, options: Options) -> Iterator[Attempt]:
        """Yield every trivial agent's episodes. All start as `reset(seed=seed)` does."""
        world = load_world(task.world)
        yield from self._hold_each(task, seed, options)
        for number in range(RANDOM_EPISODES):
            own_seed = derive_seed(seed, RANDOM, number)  # not from the id, so that copies agree
            yield self._play(RANDOM, _random_agent(task.world), task, seed, options, own_seed)
        if isinstance(world, Auditable):
            for name, kind in world.trivial_agents(task, options).items():
                yield self._play(name, kind, task, seed, options, seed)

    def passing_part(
        self, task: Task, seed: int, options: Options, actions: Sequence[Action]
    ) -> tuple[Action, ...] | None:
        """Return the actions up to the episode's end, if that is a pass."""
        env = self._env(task, options)
        env.reset(seed=seed, options={"task": task})
        for count, action in enumerate(actions, 1):
            try:
                *_, terminated, truncated, info = env.step(action)
            except ValueError:  # the options have taken this action away
                return None
            if terminated or truncated:
                return tuple(actions[:count]) if info["passed"] else None
        return None

    def close(self) -> None:
        while self._envs:
            self._envs.popitem()[1].close()

    def _env(self, task: Task, options: Options) -> gymnasium.Env[Any, Any]:
        key = json.dumps([task.world, dict(options)], sort_keys=True)
        if key not in self._envs:
            if len(self._envs) >= MAX_SLOTS:  # a world's ablations may set options task by task
                self.close()
            self._envs[key] = load_world(task.world).make_env(task, options)
        return self._envs[key]

    def _hold_each(self, task: Task, seed: int, options: Options) -> Iterator[Attempt]:
        world = load_world(task.world)
        # A world that wraps its simulator's environment must be played in that.
        build = make_sim if type(self._env(task, options)) is SimEnv else LoopingSim
        with closing(build(world, 1, options, task)) as sim:
            sim.load(0, task, seed)
            held = list(held_actions(sim).items())
        for start in range(0, len(held), MAX_SLOTS):
            batch = dict(held[start : start + MAX_SLOTS])
            with closing(build(world, len(batch), options, task)) as sim:
                yield from _hold(sim, task, seed, batch)

    def _play(
        self, name: str, kind: Any, task: Task, seed: int, options: Options, own_seed: int
    ) -> Attempt:
        sensing = load_world(task.world).read_options({**options, **declared_options(kind)})
        env = self._env(task, sensing)
        space = env.action_space
        agent = build_agent(kind, env.observation_space, deepcopy(space))
        agent.reset(own_seed)
        observation, info = env.reset(seed=seed, options={"task": task})
        actions: list[Action] = []
        total, is_over = 0.0, False
        while not is_over and len(actions) < MAX_STEPS:
            actions.append(read_action(agent.act(observation), space))
            observation, reward, terminated, truncated, info = env.step(actions[-1])
            total, is_over = total + float(reward), terminated or truncated
        return Attempt(name, bool(is_over and info["passed"]), total, actions)


def _hold(sim: Sim, task: Task, seed: int, held: Mapping[str, Action]) -> Iterator[Attempt]:
    """Hold one action in each slot. Nothing is observed, which is most of a step's cost."""
    for slot in range(sim.size):
        sim.load(slot, task, seed)
    actions = sim.stack_actions(list(held.values()))
    running, passed = np.ones(sim.size, bool), np.zeros(sim.size, bool)
    lengths, totals = np.zeros(sim.size, int), np.zeros(sim.size)
    for _ in range(MAX_STEPS):
        steps = sim.step(actions)
        lengths += running
        np.add(totals, steps.reward, out=totals, where=running)
        if (ended := running & (steps.terminated | steps.truncated)).any():
            passed |= ended & steps.passed
            running &= ~ended
            if not running.any():
                break
    for slot, (name, action) in enumerate(held.items()):
        yield Attempt(name, bool(passed[slot]), float(totals[slot]), [action] * lengths[slot])


@cache
def _random_agent(world: str) -> Any:
    return load(locate(RANDOM, world))[0]
