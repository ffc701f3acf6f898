"""Replaying stored actions, which may have been taken under rules that have since changed."""

import math
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from functools import lru_cache
from typing import Any, NamedTuple

import gymnasium

from tiltyard.core._endings import read_ending
from tiltyard.core._errors import InputError
from tiltyard.core._registry import load_world
from tiltyard.core._task import PASSED, Action, Ending, Task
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
    ending: Ending | None  # if the episode is over


class Playback:
    """Plays actions again, with one environment for each world and set of options."""

    def __init__(self) -> None:
        self._envs: dict[tuple[str, str], gymnasium.Env[Any, Any]] = {}

    def steps(self, task: Task, episode: EpisodeRecord) -> Iterator[ReplayStep]:
        """Yield the steps, then raise a RulesChangedError unless they ended as stored."""
        actions, ending, count, total = episode.actions or (), None, 0, 0.0
        for step in self._play(task, episode, actions):
            ending, count, total = step.ending, count + 1, total + step.reward
            yield step
        # An error leaves an episode open. So may a recorded plan, which has failed then.
        is_open = episode.error or episode.passed is None
        ends_alike = ending is None if is_open else (ending is PASSED) == episode.passed
        pays_alike = episode.reward is None or math.isclose(total, episode.reward, abs_tol=1e-6)
        if count < len(actions) or not (ends_alike and pays_alike):
            raise _rules_changed(task)

    def passes(self, task: Task, start: EpisodeRecord | Proof, actions: Sequence[Action]) -> bool:
        """Tell whether actions pass at their last, under the seed and options of `start`."""
        endings = [step.ending for step in self._play(task, start, actions)]
        return len(endings) == len(actions) > 0 and endings[-1] is PASSED

    def close(self) -> None:
        while self._envs:
            self._envs.popitem()[1].close()

    def _play(
        self, task: Task, start: EpisodeRecord | Proof, actions: Sequence[Action]
    ) -> Iterator[ReplayStep]:
        env = self._env(task, start.options)
        env.reset(seed=start.seed, options={"task": task})
        with suppress(ValueError):  # an action that the world no longer has
            for action in actions:
                observation, reward, terminated, truncated, info = env.step(action)
                is_over = terminated or truncated
                ending = read_ending(info, terminated=terminated) if is_over else None
                yield ReplayStep(action, float(reward), observation, ending)
                if is_over:
                    break

    def _env(self, task: Task, options: Options) -> gymnasium.Env[Any, Any]:
        world, key = load_world(task.world), (task.world, repr(options))
        if key not in self._envs:
            self._envs[key] = world.make_env(task, world.read_options(options))
        return self._envs[key]


class Replayer(Playback):
    """Checks a store's actions before they are shown, if the rules may have changed since."""

    def __init__(self, store: Store) -> None:
        super().__init__()
        self.task = lru_cache(64)(store.task)
        self._versions = store.about().get("versions", {})

    def check_episode(self, task: Task, episode: EpisodeRecord) -> None:
        """Raise a RulesChangedError if the episode would be shown otherwise than it went."""
        if episode.actions and not has_same_rules(self._versions, task):
            for _ in self.steps(task, episode):
                pass

    def check_proof(self, task: Task, proof: Proof) -> None:
        solution, is_current = proof.verdict.solution, has_same_rules(self._versions, task)
        if solution and not is_current and not self.passes(task, proof, solution):
            raise _rules_changed(task)


def has_same_rules(versions: Mapping[str, Any], task: Task) -> bool:
    """Tell whether a store's `versions` of Tiltyard and of the task's world are installed."""
    installed = {"tiltyard": __version__, task.world: load_world(task.world).version}
    return all(versions.get(name, now) == now for name, now in installed.items())


def _rules_changed(task: Task) -> RulesChangedError:
    return RulesChangedError(
        f"the rules of the {task.world} world have changed since this run, and its actions "
        f"on {task.name} no longer end as stored. The stored result stands."
    )
