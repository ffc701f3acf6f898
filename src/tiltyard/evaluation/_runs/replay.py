"""Replaying stored actions, which may have been taken under rules that have since changed."""

import math
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import lru_cache
from typing import Any, NamedTuple

import gymnasium

from tiltyard.core._errors import InputError
from tiltyard.core._registry import load_world
from tiltyard.core._task import Action, Task
from tiltyard.core._version import __version__
from tiltyard.core._world import Options
from tiltyard.evaluation._store.records import EpisodeRecord, Proof
from tiltyard.evaluation._store.store import Store


class RulesChangedError(InputError):
    """Stored actions no longer end as they did. The stored result stands."""


class ReplayStep(NamedTuple):
    action: Action
    reward: float
    observation: Any


class Replayer:
    """Steps through a store's episodes, with one environment for each world and set of options."""

    def __init__(self, store: Store) -> None:
        self.task = lru_cache(64)(store.task)
        self._versions = store.about().get("versions", {})
        self._envs: dict[tuple[str, str], gymnasium.Env[Any, Any]] = {}

    def steps(self, task: Task, episode: EpisodeRecord) -> Iterator[ReplayStep]:
        """Yield the steps, then raise a RulesChangedError unless they ended as stored."""
        passed = None if episode.error else episode.passed  # an error leaves an episode open
        actions = episode.actions or ()
        return self._steps(task, episode.seed, episode.options, actions, passed, episode.reward)

    def check_episode(self, task: Task, episode: EpisodeRecord) -> None:
        """Raise a RulesChangedError if the episode would be shown otherwise than it went."""
        if episode.actions and not self._has_same_rules(task):
            for _ in self.steps(task, episode):
                pass

    def check_proof(self, task: Task, proof: Proof) -> None:
        if proof.verdict.solution and not self._has_same_rules(task):
            for _ in self._steps(task, proof.seed, proof.options, proof.verdict.solution, True):
                pass

    def _has_same_rules(self, task: Task) -> bool:
        installed = {"tiltyard": __version__, task.world: load_world(task.world).version}
        return all(self._versions.get(name, now) == now for name, now in installed.items())

    def _steps(
        self,
        task: Task,
        seed: int,
        options: Options,
        actions: Sequence[Action],
        passed: bool | None,
        total: float | None = None,
    ) -> Iterator[ReplayStep]:
        env = self._env(task, options)
        _, info = env.reset(seed=seed, options={"task": task})
        rewards, is_over = [], False
        with suppress(ValueError):  # an action that the world no longer has
            for action in actions:
                observation, reward, terminated, truncated, info = env.step(action)
                rewards.append(float(reward))
                yield ReplayStep(action, rewards[-1], observation)
                if is_over := terminated or truncated:
                    break
        # A recorded plan may stop before its episode is over, and has failed then.
        ends_alike = not is_over if passed is None else bool(info.get("passed")) == passed
        pays_alike = total is None or math.isclose(sum(rewards), total, abs_tol=1e-6)
        if len(rewards) < len(actions) or not (ends_alike and pays_alike):
            raise RulesChangedError(
                f"the rules of the {task.world} world have changed since this run, and its actions "
                f"on {task.name} no longer end as stored. The stored result stands."
            )

    def _env(self, task: Task, options: Options) -> gymnasium.Env[Any, Any]:
        world, key = load_world(task.world), (task.world, repr(options))
        if key not in self._envs:
            self._envs[key] = world.make_env(task, world.read_options(options))
        return self._envs[key]
