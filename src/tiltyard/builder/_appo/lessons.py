"""The curriculum: what there is to build, and where an episode starts."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple, TypeAlias

import numpy as np

from tiltyard.builder._figures import random_alteration, random_figure, random_frame
from tiltyard.builder._policy.jobs import Jobs, to_jobs
from tiltyard.core._errors import InputError, Problem
from tiltyard.worlds.voxel._grid import AIR, GROUND, Grid, empty_grid, grid_index
from tiltyard.worlds.voxel._rows import read_rows
from tiltyard.worlds.voxel._sim.motion import BORDER
from tiltyard.worlds.voxel._sim.routes import EYE_HEIGHT
from tiltyard.worlds.voxel._sim.state import START_POSE
from tiltyard.worlds.voxel._subtasks import plan_subtasks, shortfall

# `aim` starts each subtask on its spot; `chain` plays them in a row; `all` adds tall frames,
# half-built figures and alterations, and repeats what fails.
STAGES = ("aim", "chain", "all")
AIM, CHAIN, ALL = range(3)
PASS_MARKS = (0.8, 0.9)  # the share of subtasks done that ends each stage but the last

_MAX_LESSONS = 4000
_DEFAULT_POSE_SHARE = 0.4  # of lessons
_WHOLE_LESSON_SHARE = 0.05  # of episodes. The others start anywhere in a lesson, and are short
_FLOOR_START_SHARE, _FLOOR_START_RANGE = 0.8, 4  # these teach the way round what is built

Pose: TypeAlias = tuple[float, float, float, float, float]
Pair: TypeAlias = tuple[Grid, Grid]  # a start and a target


class Lesson(NamedTuple):
    """A plan to follow."""

    start: Grid
    pose: Pose
    jobs: Jobs

    def grid_before(self, number: int) -> Grid:
        grid, done = self.start.copy(), self.jobs[:number]
        grid[grid_index(*done["cell"].T)] = np.maximum(done["colour"], AIR)  # the last write stays
        return grid


def read_figures(path: Path) -> tuple[list[Pair], int]:
    """Return the tasks of a file that there is work in, and how many others it holds."""
    rows = read_rows(path, needs_target=True)
    tasks = [
        (row.start, row.target)
        for row in rows
        if row.target is not None
        and (row.start != row.target).any()
        and not shortfall(row.start, row.target)
    ]
    if not any(plan_subtasks(*task).subtasks for task in tasks):
        cause = "no task here has anything to build that the inventory allows."
        raise InputError(Problem(f"{cause} Give targets that differ from their starts.", path))
    return tasks, len(rows) - len(tasks)


class Library:
    """A changing stock of lessons. Planning one costs as much as playing it, so they are reused."""

    def __init__(self, tasks: Sequence[Pair], random: np.random.Generator) -> None:
        """`tasks` are the starts and targets to draw from; with none, figures are random."""
        self._tasks, self._random = tasks, random
        self._lessons: list[Lesson] = []

    def pick(self) -> Lesson:
        while not self._lessons:
            self.add(AIM)
        return self._lessons[self._random.integers(len(self._lessons))]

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
        lesson = self._planned(start, target)
        if kind == "half":
            lesson = self._planned(
                lesson.grid_before(int(random.integers(len(lesson.jobs) + 1))), target
            )
        if len(lesson.jobs):
            self._lessons.append(lesson)
            del self._lessons[:-_MAX_LESSONS]

    def _planned(self, start: Grid, target: Grid) -> Lesson:
        is_default = self._random.random() < _DEFAULT_POSE_SHARE
        pose = START_POSE if is_default else _on_the_floor(self._random, (0, 0), BORDER)
        return Lesson(start, pose, to_jobs(plan_subtasks(start, target, pose).subtasks))


def _on_the_floor(random: np.random.Generator, centre: tuple[int, int], radius: int) -> Pose:
    x, z = np.clip(random.uniform(-radius, radius, 2) + centre, -BORDER, BORDER)
    yaws = np.array([90 * random.integers(4), 5 * random.integers(72), random.uniform(0, 360)])
    yaw = random.choice(yaws)
    return x, GROUND + EYE_HEIGHT, z, -5.0 * random.integers(19), yaw


def opening(lesson: Lesson, stage: int, random: np.random.Generator) -> tuple[int, Pose]:
    """Choose the subtask that an episode starts with, and the builder's pose."""
    if stage != AIM and random.random() < _WHOLE_LESSON_SHARE:
        return 0, lesson.pose
    number = int(random.integers(len(lesson.jobs)))
    x, y, z = lesson.jobs["spot"][number]
    if stage == ALL and y == GROUND and random.random() < _FLOOR_START_SHARE:
        return number, _on_the_floor(random, (x, z), _FLOOR_START_RANGE)
    if stage != AIM and number == 0:
        return 0, lesson.pose
    job = lesson.jobs[number if stage == AIM else number - 1]
    dx, dy, dz = job["aim"] - job["spot"] - (0, EYE_HEIGHT, 0)
    pitch, yaw = np.degrees([np.arctan2(dy, np.hypot(dx, dz)), np.arctan2(dx, -dz)])
    if dx == dz == 0:
        yaw = random.uniform(0, 360)
    pitch, yaw = 5 * np.rint(random.normal((pitch, yaw), 12) / 5)
    x, y, z = job["spot"] + (0, EYE_HEIGHT, 0) + random.uniform(-0.25, 0.25, 3) * (1, 0, 1)
    y += stage != AIM and (job["spot"] == job["cell"]).all()  # on the block placed underfoot
    x, z = np.clip((x, z), -BORDER, BORDER)
    return number, (x, y, z, float(np.clip(pitch, -90, 90)), yaw % 360)
