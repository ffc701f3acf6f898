"""The learned builder: it plans subtasks, and lets the policy make each edit."""

from collections import deque
from collections.abc import Mapping, Sequence
from typing import Any, Literal, NamedTuple, TypeAlias

import numpy as np

from tiltyard.builder._policy.jobs import STEPS_PER_SUBTASK, to_actions, to_jobs
from tiltyard.builder._policy.policy import Policy, shipped_policy
from tiltyard.builder._policy.senses import sense
from tiltyard.worlds.voxel._grid import AIR, Grid, grid_index
from tiltyard.worlds.voxel._sim.commands import NOTHING
from tiltyard.worlds.voxel._sim.routes import ROUTES, find_routes, is_cut_off
from tiltyard.worlds.voxel._sim.state import POSE, new_worlds
from tiltyard.worlds.voxel._subtasks import Subtask, plan_subtasks

# `lost` is a fall to somewhere with no way back to the subtask's spot.
Outcome: TypeAlias = Literal["done", "wrong", "late", "lost"]

MAX_FAILURES = 25  # in one build
_PATIENCE = 60  # steps, after which the policy may be going round in circles
_UNLIKELY = 0.05  # a move with less than this share of the likeliest one's chance is never drawn


class Result(NamedTuple):
    subtask: Subtask
    outcome: Outcome
    steps: int


class PolicyBuilder:
    """Builds with the discrete walking actions, in an environment with `select_and_place`.

    It reads the observations `agentPos`, `grid` and `inventory`. After a subtask fails, it plans
    afresh from the world as it then is, which also undoes a wrong edit.
    """

    def __init__(self, policy: Policy | None = None) -> None:
        self._policy = policy or shipped_policy()
        self._worlds, self._routes = new_worlds(1), np.zeros(1, ROUTES)
        self.reset([])

    def reset(self, goal: Grid | Sequence[Subtask], seed: int = 0) -> None:
        """Start on a target grid, or on subtasks that were planned from the coming observation."""
        self.results: list[Result] = []
        self.is_done = False  # once it has nothing more to do, or has given up
        self._goal = goal
        self._random = np.random.default_rng(seed)
        self._subtasks: deque[Subtask] = deque()
        self._failed: list[Subtask] = []
        self._steps = 0

    def act(self, observation: Mapping[str, Any]) -> int:
        if self.is_done:
            return NOTHING
        world = self._worlds[0]
        grid_before, y_before = world["grid"].copy(), world["y"]
        world["grid"], world["inventory"] = observation["grid"], observation["inventory"]
        for name, value in zip(POSE, observation["agentPos"], strict=True):
            world[name] = value
        rise = world["y"] - y_before
        if not self._subtasks:
            rise = 0.0
            self._start()
        elif outcome := self._outcome(grid_before, is_standing=rise == 0):
            self._close_subtask(outcome)
        if self.is_done:
            return NOTHING
        senses = sense(self._policy.network, self._worlds, self._jobs, np.array([rise], np.float32))
        logits = self._policy.logits(senses, is_first=self._steps == 0)
        self._steps += 1
        return int(to_actions(np.array([self._draw(logits)]), self._jobs)[0])

    def _start(self) -> None:
        if isinstance(self._goal, np.ndarray):
            self._target = self._goal.astype(np.int8)
            self._plan()
        else:
            self._target = _after(self._worlds["grid"][0], self._goal)
            self._subtasks = deque(self._goal)
        self._open_subtask()

    def _plan(self) -> None:
        world = self._worlds[0]
        task = world["grid"].copy(), self._target, [world[name] for name in POSE]
        plan = plan_subtasks(*task, avoid=self._failed)
        if self._failed and not plan.is_complete:
            plan = plan_subtasks(*task)
        self._subtasks = deque(plan.subtasks)

    def _open_subtask(self) -> None:
        self.is_done, self._steps = not self._subtasks, 0
        if self._subtasks:
            self._jobs = to_jobs([self._subtasks[0]])
            find_routes(self._worlds[0], self._subtasks[0].spot, True, self._routes[0])

    def _outcome(self, grid_before: Grid, *, is_standing: bool) -> Outcome | None:
        world = self._worlds[0]
        if not np.array_equal(world["grid"], grid_before):
            wanted = _after(grid_before, [self._subtasks[0]])
            return "done" if np.array_equal(world["grid"], wanted) else "wrong"
        if self._steps >= STEPS_PER_SUBTASK:
            return "late"
        return "lost" if is_standing and is_cut_off(world, self._routes[0]) else None

    def _close_subtask(self, outcome: Outcome) -> None:
        self.results.append(Result(self._subtasks.popleft(), outcome, self._steps))
        if outcome != "done":
            self._failed.append(self.results[-1].subtask)
            self._subtasks.clear()
            if len(self._failed) < MAX_FAILURES:
                self._plan()
        self._open_subtask()

    def _draw(self, logits: np.ndarray) -> int:
        """Draw one of the likely moves, and ever more freely if the subtask drags on."""
        logits = logits / max(1.0, self._steps / _PATIENCE)
        odds = np.exp(logits - logits.max())
        totals = np.cumsum(odds * (odds >= _UNLIKELY))
        return int(np.searchsorted(totals, self._random.random() * float(totals[-1]), "right"))


def _after(grid: Grid, subtasks: Sequence[Subtask]) -> Grid:
    grid = grid.copy()
    for x, y, z, colour, *_ in subtasks:
        grid[grid_index(x, y, z)] = max(colour, AIR)
    return grid
