"""A batch of worlds in which builders practise subtasks, one after another."""

from collections import Counter
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from tiltyard.builder._appo.config import Config
from tiltyard.builder._appo.lessons import AIM, ALL, Library, Pair, opening
from tiltyard.builder._appo.rewards import ATTEMPT, DONE, GOING, WRONG, judge, take_bearings
from tiltyard.builder._policy.jobs import JOB, to_actions
from tiltyard.builder._policy.senses import Senses, sense
from tiltyard.worlds.voxel._grid import GROUND
from tiltyard.worlds.voxel._sim.commands import WALKING
from tiltyard.worlds.voxel._sim.routes import ROUTES, find_routes, is_cut_off
from tiltyard.worlds.voxel._sim.rules import step_worlds
from tiltyard.worlds.voxel._sim.state import POSE, begin, new_worlds

_FIRST_LESSONS = 16
_STEPS_PER_LESSON = 8_000
_RETRY_SHARE, _CHAIN_SHARE = 0.8, 0.6
_EPISODE_STEPS = 1000  # with the original rewards


class School:
    """A right edit leads to the next subtask. Any other edit, or 150 steps, ends the episode."""

    def __init__(self, config: Config, tasks: Sequence[Pair], seed: int, stage: int) -> None:
        self.stage = stage
        # Of first tries at `floor` and `raised` subtasks, and of episodes that began `figures`.
        self.counts: Counter[str] = Counter()
        self._network, self._is_shaped = config.network, config.rewards == "shaped"
        self._random = np.random.default_rng(seed)
        self._library = Library(tasks, self._random)
        for _ in range(min(_FIRST_LESSONS, config.environments)):
            self._library.add(stage)
        self._steps_to_next_lesson = 0
        size = config.environments
        self._worlds, self._jobs = new_worlds(size), np.zeros(size, JOB)
        self._routes, self._attempts = np.zeros(size, ROUTES), np.zeros(size, ATTEMPT)
        self._rises = np.zeros(size, np.float32)
        self._lessons = [self._library.pick()] * size
        self._numbers = [0] * size  # of the subtask in its lesson
        self._poses: list[Sequence[float]] = [()] * size  # at the subtask's start
        self._is_retry, self._is_whole = [False] * size, [False] * size
        for n in range(size):
            self._open_episode(n)

    def senses(self) -> Senses:
        return sense(self._network, self._worlds, self._jobs, self._rises)

    def step(self, moves: NDArray[np.integer]) -> tuple[NDArray[np.float32], NDArray[np.bool_]]:
        """Return the rewards, and whether each is the last that its builder should care about."""
        heights = self._worlds["y"].astype(np.float32)
        step_worlds(self._worlds, WALKING.take(to_actions(moves, self._jobs)))
        self._rises = self._worlds["y"].astype(np.float32) - heights
        judge(self._worlds, self._jobs, self._routes, self._attempts, self._is_shaped)
        rewards = self._attempts["reward"].astype(np.float32)
        ends = self._attempts["outcome"] != GOING
        for n in np.flatnonzero(ends).tolist():
            goes_on = self._close_subtask(n)
            ends[n] = self._is_shaped or not goes_on
        self._steps_to_next_lesson -= len(moves)
        if self._steps_to_next_lesson <= 0:
            self._steps_to_next_lesson += _STEPS_PER_LESSON
            self._library.add(self.stage)
        return rewards, ends

    def _close_subtask(self, n: int) -> bool:
        """Count it and set up what comes next. Tell whether the episode goes on."""
        outcome = int(self._attempts["outcome"][n])
        if not self._is_retry[n]:
            kind = "floor" if self._jobs["cell"][n, 1] == GROUND else "raised"
            self.counts[kind] += 1
            self.counts[f"{kind}_done"] += outcome == DONE
            self.counts["wrong"] += outcome == WRONG
        is_last = self._numbers[n] + 1 == len(self._lessons[n].jobs)
        if outcome == DONE and not is_last and self._goes_on(n):
            self._numbers[n] += 1
            self._is_retry[n] = False
            self._open_subtask(n)
            return True
        self.counts["figures"] += self._is_whole[n]
        self.counts["figures_done"] += self._is_whole[n] and outcome == DONE and is_last
        may_retry = outcome != DONE and self.stage == ALL and self._is_shaped
        if may_retry and self._random.random() < _RETRY_SHARE:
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
        return self._is_whole[n] or self._random.random() < _CHAIN_SHARE

    def _open_episode(self, n: int) -> None:
        self._lessons[n] = self._library.pick()
        self._numbers[n], pose = opening(self._lessons[n], self.stage, self._random)
        self._is_retry[n], self._is_whole[n] = False, pose is self._lessons[n].pose
        self._begin(n, pose)
        if is_cut_off(self._worlds[n], self._routes[n]):
            self._open_episode(n)

    def _begin(self, n: int, pose: Sequence[float]) -> None:
        grid = self._lessons[n].grid_before(self._numbers[n])
        begin(self._worlds[n], grid, grid, pose=pose)
        self._rises[n], self._attempts["closest"][n] = 0, np.inf
        self._open_subtask(n)

    def _open_subtask(self, n: int) -> None:
        self._jobs[n] = self._lessons[n].jobs[self._numbers[n]]
        world, job, routes, attempt = (
            self._worlds[n],
            self._jobs[n],
            self._routes[n],
            self._attempts[n],
        )
        self._poses[n], attempt["steps"] = [world[name] for name in POSE], 0
        find_routes(world, tuple(job["spot"].tolist()), True, routes)
        take_bearings(world, job, routes, attempt)
