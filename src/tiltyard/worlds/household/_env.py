"""`tiltyard/Household-v0`."""

from collections.abc import Collection
from typing import Any

import numpy as np
from gymnasium import spaces
from numpy.typing import NDArray

from tiltyard.core._task import Action, Task
from tiltyard.tasks._pool import TaskSource
from tiltyard.worlds._env import Info, TaskEnv
from tiltyard.worlds.household._actions import SLOTS, decode
from tiltyard.worlds.household._episode import Episode
from tiltyard.worlds.household._observer import Observer, observation_space
from tiltyard.worlds.household._program import MAX_STEP_LENGTH
from tiltyard.worlds.household._text_view import text_space


class HouseholdEnv(TaskEnv):
    """A character in an apartment, with a goal.

    The reward is the change in the share of the goal's conditions that are met. The episode ends
    when all are, or after `max_steps`. A failing step changes nothing; `info` has its `reason`.
    """

    world_name = "household"
    is_turn_based = True

    def __init__(
        self, task: TaskSource | None = None, render_mode: str | None = None, **options: Any
    ) -> None:
        super().__init__(task, render_mode, **options)
        self._numbers = spaces.Discrete(self.options["max_nodes"] * len(SLOTS))
        is_text = self.options["actions"] == "text"
        self.action_space = text_space(MAX_STEP_LENGTH) if is_text else self._numbers
        self.observation_space = observation_space(self.options)
        self._chosen = 0  # the action that the keys have picked

    def action_masks(self) -> NDArray[np.bool_]:
        """Return which actions would succeed, under the name that maskable PPO looks for."""
        return self._mask.astype(bool)

    def possible_steps(self) -> list[str]:
        """Return the steps that the mask allows, as text."""
        return [self._spell(action) for action in np.flatnonzero(self._mask).tolist()]

    def action_for(self, keys: Collection[str]) -> Action | None:
        possible = np.flatnonzero(self._mask)
        places, slots = np.divmod(possible, len(SLOTS))
        place, slot = divmod(self._chosen, len(SLOTS))
        # Each key moves on to the next node, or verb, that has a possible step.
        place += ("down" in keys) - ("up" in keys)
        place = _nearest(places, place, is_backwards="up" in keys)
        slot += ("right" in keys) - ("left" in keys)
        slot = _nearest(slots[places == place], slot, is_backwards="left" in keys)
        self._chosen = place * len(SLOTS) + slot
        return self._chosen if "space" in keys else None

    def controls(self) -> str:
        return f"Space: {self._spell(self._chosen)}. Arrows choose."

    def _spell(self, action: int) -> str:
        act = decode(self._episode.simulation, action)
        return self._episode.simulation.spell(act) if act else "nothing"

    def start(self, task: Task, seed: int) -> Any:
        self._chosen = 0
        return self.restore_state(None)

    def plain_action(self, action: Any) -> Action:
        if isinstance(action, str):
            return str(action)
        if not self._numbers.contains(action):
            raise ValueError(f"{action!r} is neither a step's text nor in {self._numbers}.")
        return int(action)

    def advance(self, action: Action) -> tuple[Any, float, bool, bool, Info]:
        episode = self._episode
        before = sum(episode.met)
        episode.take(action)
        reward = (sum(episode.met) - before) / max(len(episode.met), 1)
        passed = all(episode.met)
        truncated = not passed and episode.steps >= episode.max_steps
        info: Info = {"reason": episode.reason, "message": episode.message}
        if passed or truncated:
            info["passed"] = passed
        return self._observe(), reward, passed, truncated, info

    def _info(self) -> Info:
        return super()._info() | {"action_mask": self._mask.copy()}

    def _observe(self) -> dict[str, Any]:
        observation = self._observer.observe()
        self._mask: NDArray[np.int8] = observation["action_mask"].copy()
        return observation

    def restore_state(self, state: Any) -> Any:
        """Replay the actions, which is quicker than copying the graph, and observe only once."""
        self._episode = Episode(self.task, self.options)
        self._observer = Observer(self._episode, self.options)
        for action in self._actions:
            self._episode.take(action)
        return self._observe()


def _nearest(values: NDArray[np.int64], start: int, *, is_backwards: bool) -> int:
    """Return the first of some sorted values from `start` on, going round."""
    if is_backwards:
        return int(values[np.searchsorted(values, start, "right") - 1])
    return int(values[np.searchsorted(values, start) % len(values)])
