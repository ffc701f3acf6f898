"""`tiltyard/Arena-v0`."""

from collections.abc import Collection
from typing import Any

import numpy as np
from gymnasium import spaces
from numpy.typing import NDArray

from tiltyard.core._task import Task
from tiltyard.tasks._pool import TaskSource
from tiltyard.worlds._env import Info, TaskEnv
from tiltyard.worlds.arena._batch import Batch, Snapshot, Stage
from tiltyard.worlds.arena._sensors import Observations, Sensors, first_person_view
from tiltyard.worlds.arena._sim.constants import CUT_OFF, ON_ENTRY, RUNNING, TICK_S
from tiltyard.worlds.arena._sim.rules import ACTION_COUNT
from tiltyard.worlds.arena._sim.stepping import step_all


class ArenaEnv(TaskEnv):
    """An Animal-AI arena. An action is 3 x move (none, forward, back) + turn (none, right, left).

    An episode is terminated by a goal, a zone or the loss of all health, and truncated by
    `hardTimeLimit` or the cap on its length. `info["zones"]` names the data zones just entered.
    """

    world_name = "arena"
    metadata = {"render_modes": ["rgb_array"], "render_fps": 17}  # noqa: RUF012

    def __init__(
        self, task: TaskSource | None = None, render_mode: str | None = None, **options: Any
    ) -> None:
        super().__init__(task, render_mode, **options)
        fps = max(1, round(1 / (TICK_S * self.options["decisionPeriod"])))
        self.metadata = self.metadata | {"render_fps": fps}
        self._batch, self._sensors = Batch(1, self.options), Sensors(self.options)
        self.observation_space = self._sensors.space
        self.action_space = spaces.Discrete(ACTION_COUNT)
        self._action, self._outcome = np.zeros(1, np.int64), np.zeros(1, np.int64)
        self._reward = np.zeros(1)
        self._zones: dict[int, str] = {}  # names by latch

    def view(self, size: int) -> NDArray[np.uint8]:
        return first_person_view(self._batch.sims, size)

    def action_for(self, keys: Collection[str]) -> int:
        move = (("up" in keys) - ("down" in keys)) % 3
        return 3 * move + (("right" in keys) - ("left" in keys)) % 3

    def controls(self) -> str:
        return "Arrows or WASD move, Space waits."

    def start(self, task: Task, seed: int) -> Observations:
        self._batch.start(0, Stage(task, seed, 0))
        return self._enter_arena()

    def plain_action(self, action: Any) -> int:
        number = action if isinstance(action, int) else np.asarray(action).squeeze().tolist()
        if number not in range(ACTION_COUNT):
            raise ValueError(f"{action!r} is not an action. Give a whole number from 0 to 8.")
        return int(number)

    def advance(self, action: int) -> tuple[Observations, float, bool, bool, Info]:
        sims, info = self._batch.sims, {}
        entries = sims.latches["count"][0].copy() if self._zones else None
        self._action[0] = action
        step_all(sims, 0, 1, self._action, self._reward, self._outcome)
        if entries is not None:
            is_entered = sims.latches["count"][0] > entries
            info["zones"] = [name for latch, name in self._zones.items() if is_entered[latch]]
        reward, outcome = float(self._reward[0]), int(self._outcome[0])
        if outcome == RUNNING:
            return self._sensors.read_one(sims), reward, False, False, info
        if self._batch.continue_chain(0):
            return self._enter_arena(), reward, False, False, info
        ending = info | {"passed": self._batch.has_passed()}
        return self._sensors.read_one(sims), reward, outcome != CUT_OFF, outcome == CUT_OFF, ending

    def copy_state(self) -> Snapshot:
        return self._batch.snapshot()

    def restore_state(self, state: Snapshot) -> Observations:
        self._batch.restore(state)
        return self._enter_arena()

    def _enter_arena(self) -> Observations:
        plan = self._batch.plan()
        self._zones = {}
        for trigger in plan.blueprint.triggers:
            item, index = plan.origins[trigger["thing"]]
            if trigger["cause"] == ON_ENTRY:
                self._zones[int(trigger["latch"])] = item.entry("triggerZoneID", index, item.name)
        return self._sensors.read_one(self._batch.sims)
