"""The training environments, and the curriculum of figures and start states."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from tiltyard.builder._figures import random_alteration, random_figure, random_frame
from tiltyard.builder._policy import observations
from tiltyard.builder._policy.appo import rewards
from tiltyard.builder._policy.appo.config import AppoConfig
from tiltyard.builder._policy.appo.rewards import compute_rewards, update_potential
from tiltyard.builder._policy.appo.teacher import mark_good_moves
from tiltyard.builder._policy.moves import MOVES, to_actions
from tiltyard.builder._policy.observations import SUBTASK, Observation, SubtaskRows
from tiltyard.builder._policy.stances import COSTS, find_stances
from tiltyard.core._errors import InputError, Problem
from tiltyard.worlds.voxel._grid import AIR, GROUND, Grid, empty_grid, grid_index
from tiltyard.worlds.voxel._rows import read_rows
from tiltyard.worlds.voxel._rules.commands import WALKING
from tiltyard.worlds.voxel._rules.navigation import EYE_HEIGHT, ROUTES, find_routes, is_cut_off
from tiltyard.worlds.voxel._rules.physics import BORDER
from tiltyard.worlds.voxel._rules.rules import step_worlds
from tiltyard.worlds.voxel._rules.state import POSE, START_POSE, WORLD, new_world
from tiltyard.worlds.voxel._subtasks import REMOVE, plan_subtasks, shortfall

# `aim` starts each subtask on its spot; `chain` plays them in a row; `all` adds tall frames,
# half-built figures and alterations, and repeats what fails.
STAGES = ("aim", "chain", "all")
AIM, ALL = STAGES.index("aim"), STAGES.index("all")
PROMOTION_RATES = (0.8, 0.9)  # the success rate that ends each stage but the last

_MAX_PLANS = 4000
_P_DEFAULT_POSE = 0.4  # of plans
_P_WHOLE_PLAN = 0.05  # of episodes. The others start anywhere in a plan, and are short
_P_FLOOR_START, _FLOOR_START_RANGE = 0.8, 4  # these teach the way round what is built
_FIRST_PLANS = 16
_STEPS_PER_PLAN = 8_000
_P_RETRY, _P_CHAIN = 0.8, 0.6
_P_CHAIN_TAUGHT = 0.85  # the teacher's edits end elsewhere than the planner's, where episodes start
_EPISODE_STEPS = 1000  # with the original rewards

Pose: TypeAlias = tuple[float, float, float, float, float]
Pair: TypeAlias = tuple[Grid, Grid]  # a start and a target


class PlannedBuild(NamedTuple):
    """A start state and the subtasks that lead from it to a target."""

    start: Grid
    pose: Pose
    subtasks: SubtaskRows

    def grid_before(self, number: int) -> Grid:
        grid, done = self.start.copy(), self.subtasks[:number]
        grid[grid_index(*done["cell"].T)] = np.maximum(done["colour"], AIR)  # the last write stays
        return grid


def read_figures(path: Path) -> tuple[list[Pair], int]:
    """Return the tasks of a file that there is work in, and how many others it holds."""
    rows = read_rows(path, needs_target=True)
    pairs = [(row.start, row.target) for row in rows if row.target is not None]
    tasks = [pair for pair in pairs if not (np.array_equal(*pair) or shortfall(*pair))]
    if not any(plan_subtasks(*task).subtasks for task in tasks):
        cause = "no task here has anything to build that the inventory allows."
        raise InputError(Problem(f"{cause} Give targets that differ from their starts.", path))
    return tasks, len(rows) - len(tasks)


class PlanBuffer:
    """A rolling buffer of plans. Planning one costs as much as playing it, so they are reused."""

    def __init__(self, tasks: Sequence[Pair], random: np.random.Generator) -> None:
        """`tasks` are the starts and targets to draw from; with none, figures are random."""
        self._tasks, self._random = tasks, random
        self._plans: list[PlannedBuild] = []

    def pick(self) -> PlannedBuild:
        while not self._plans:
            self.add(AIM)
        return self._plans[self._random.integers(len(self._plans))]

    def add(self, stage: int) -> None:
        random = self._random
        if self._tasks:
            start, target = self._tasks[int(random.integers(len(self._tasks)))]
        else:
            is_frame = stage == ALL and random.random() < 0.5
            start, target = empty_grid(), (random_frame if is_frame else random_figure)(random)
        kind = random.choice(("whole", "half", "altered")) if stage == ALL else "whole"
        if kind == "altered":
            start, target = target, random_alteration(target, random)
        plan = self._planned(start, target)
        if kind == "half":
            start = plan.grid_before(int(random.integers(len(plan.subtasks) + 1)))
            plan = self._planned(start, target)
        if len(plan.subtasks):
            self._plans.append(plan)
            del self._plans[:-_MAX_PLANS]

    def _planned(self, start: Grid, target: Grid) -> PlannedBuild:
        is_default = self._random.random() < _P_DEFAULT_POSE
        pose = START_POSE if is_default else _on_the_floor(self._random, (0, 0), BORDER)
        subtasks = plan_subtasks(start, target, pose).subtasks
        return PlannedBuild(start, pose, observations.to_rows(subtasks))


def _on_the_floor(random: np.random.Generator, centre: tuple[int, int], radius: int) -> Pose:
    x, z = np.clip(random.uniform(-radius, radius, 2) + centre, -BORDER, BORDER)
    yaws = np.array([90 * random.integers(4), 5 * random.integers(72), random.uniform(0, 360)])
    yaw = random.choice(yaws)
    return x, GROUND + EYE_HEIGHT, z, -5.0 * random.integers(19), yaw


def sample_start(plan: PlannedBuild, stage: int, random: np.random.Generator) -> tuple[int, Pose]:
    """Choose the subtask that an episode starts with, and the builder's pose."""
    if stage != AIM and random.random() < _P_WHOLE_PLAN:
        return 0, plan.pose
    number = int(random.integers(len(plan.subtasks)))
    x, y, z = plan.subtasks["spot"][number]
    if stage == ALL and y == GROUND and random.random() < _P_FLOOR_START:
        return number, _on_the_floor(random, (x, z), _FLOOR_START_RANGE)
    if stage != AIM and number == 0:
        return 0, plan.pose
    subtask = plan.subtasks[number if stage == AIM else number - 1]
    dx, dy, dz = subtask["aim"] - subtask["spot"] - (0, EYE_HEIGHT, 0)
    pitch, yaw = np.degrees([np.arctan2(dy, np.hypot(dx, dz)), np.arctan2(dx, -dz)])
    if dx == dz == 0:
        yaw = random.uniform(0, 360)
    pitch, yaw = 5 * np.rint(random.normal((pitch, yaw), 12) / 5)
    x, y, z = subtask["spot"] + (0, EYE_HEIGHT, 0) + random.uniform(-0.25, 0.25, 3) * (1, 0, 1)
    y += stage != AIM and (subtask["spot"] == subtask["cell"]).all()  # on the block it placed
    x, z = np.clip((x, z), -BORDER, BORDER)
    return number, (x, y, z, float(np.clip(pitch, -90, 90)), yaw % 360)


class SubtaskEnvs:
    """A right edit leads to the next subtask. Any other edit, or 150 steps, ends the episode."""

    def __init__(self, config: AppoConfig, tasks: Sequence[Pair], seed: int, stage: int) -> None:
        self.stage = stage
        # Of first tries at `floor` and `raised` subtasks, and of episodes that began `figures`.
        self.counts: Counter[str] = Counter()
        self._network, self._is_taught = config.network, config.rewards == "teacher"
        self._is_shaped = config.rewards != "original"  # a teacher's episodes end in the same ways
        self._random = np.random.default_rng(seed)
        self._buffer = PlanBuffer(tasks, self._random)
        for _ in range(min(_FIRST_PLANS, config.environments)):
            self._buffer.add(stage)
        self._steps_to_next_plan = 0
        size = config.environments
        self._worlds, self._rows = np.zeros(size, WORLD), np.zeros(size, SUBTASK)
        self._routes, self._attempts = np.zeros(size, ROUTES), np.zeros(size, rewards.ATTEMPT)
        self._rises, self._costs = np.zeros(size, np.float32), np.zeros(size, COSTS)
        self._plans = [self._buffer.pick()] * size
        self._numbers = [0] * size  # of the subtask in its plan
        self._poses: list[Sequence[float]] = [()] * size  # at the subtask's start
        self._is_retry, self._is_whole = [False] * size, [False] * size
        for n in range(size):
            self._open_episode(n)
        self._ask_teacher()

    def observation(self) -> Observation:
        return observations.observe_subtasks(self._network, self._worlds, self._rows, self._rises)

    def step(self, moves: NDArray[np.integer]) -> tuple[NDArray[np.float32], NDArray[np.bool_]]:
        """Return the rewards, and whether each is the last that its builder should care about."""
        heights = self._worlds["y"].astype(np.float32)
        step_worlds(self._worlds, WALKING.take(to_actions(moves, self._rows["colour"])))
        self._rises = self._worlds["y"].astype(np.float32) - heights
        compute_rewards(self._worlds, self._rows, self._routes, self._attempts, self._is_shaped)
        earned = self._attempts["reward"].astype(np.float32)
        if self._is_taught:
            earned = self.good_moves[np.arange(len(moves)), moves].astype(np.float32)
        ends = self._attempts["outcome"] != rewards.RUNNING
        for n in np.flatnonzero(ends).tolist():
            goes_on = self._close_subtask(n)
            ends[n] = self._is_shaped or not goes_on
        self._steps_to_next_plan -= len(moves)
        if self._steps_to_next_plan <= 0:
            self._steps_to_next_plan += _STEPS_PER_PLAN
            self._buffer.add(self.stage)
        self._ask_teacher()
        return earned, ends

    def _ask_teacher(self) -> None:
        self.good_moves = np.zeros((len(self._worlds), MOVES), bool)  # for the next step
        if self._is_taught:
            mark_good_moves(self._worlds, self._rows, self._costs, self._routes, self.good_moves)

    def _close_subtask(self, n: int) -> bool:
        """Count it and set up what comes next. Tell whether the episode goes on."""
        outcome = int(self._attempts["outcome"][n])
        if not self._is_retry[n]:
            kind = "floor" if self._rows["cell"][n, 1] == GROUND else "raised"
            self.counts[kind] += 1
            self.counts[f"{kind}_done"] += outcome == rewards.DONE
            self.counts["wrong"] += outcome == rewards.WRONG
        is_last = self._numbers[n] + 1 == len(self._plans[n].subtasks)
        if outcome == rewards.DONE and not is_last and self._goes_on(n):
            self._numbers[n] += 1
            self._is_retry[n] = False
            self._open_subtask(n)
            return True
        self.counts["figures"] += self._is_whole[n]
        self.counts["figures_done"] += self._is_whole[n] and outcome == rewards.DONE and is_last
        may_retry = outcome != rewards.DONE and self.stage == ALL and self._is_shaped
        if may_retry and self._random.random() < _P_RETRY:
            self._is_retry[n], self._is_whole[n] = True, False
            self._begin(n, self._poses[n])
        else:
            self._open_episode(n)
        return False

    def _goes_on(self, n: int) -> bool:
        if self.stage == AIM:
            return False
        if not self._is_shaped:
            return bool(self._worlds["steps"][n] < _EPISODE_STEPS)
        p_chain = _P_CHAIN_TAUGHT if self._is_taught else _P_CHAIN
        return self._is_whole[n] or self._random.random() < p_chain

    def _open_episode(self, n: int) -> None:
        self._plans[n] = self._buffer.pick()
        self._numbers[n], pose = sample_start(self._plans[n], self.stage, self._random)
        self._is_retry[n], self._is_whole[n] = False, pose is self._plans[n].pose
        self._begin(n, pose)
        if is_cut_off(self._worlds[n], self._routes[n]):
            self._open_episode(n)

    def _begin(self, n: int, pose: Sequence[float]) -> None:
        grid = self._plans[n].grid_before(self._numbers[n])
        self._worlds[n] = new_world(grid, grid, pose=pose)[0]
        self._rises[n], self._attempts["closest"][n] = 0, np.inf
        self._open_subtask(n)

    def _open_subtask(self, n: int) -> None:
        self._rows[n] = self._plans[n].subtasks[self._numbers[n]]
        world, routes, attempt = self._worlds[n], self._routes[n], self._attempts[n]
        self._poses[n], attempt["steps"] = [world[name] for name in POSE], 0
        row = self._rows[n]
        if self._is_taught:
            is_placing = bool(row["colour"] != REMOVE)
            find_stances(world, tuple(row["cell"].tolist()), is_placing, self._costs[n], routes)
        else:
            find_routes(world, tuple(row["spot"].tolist()), True, routes)
            update_potential(world, row, routes, attempt)
