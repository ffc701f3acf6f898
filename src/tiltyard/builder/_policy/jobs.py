"""A subtask as kernels read it, and the moves that a policy chooses from."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from tiltyard.worlds.voxel._sim import commands as do
from tiltyard.worlds.voxel._subtasks import REMOVE, Subtask

Job: TypeAlias = Any  # one row
Jobs: TypeAlias = Any  # an array of rows

JOB = np.dtype(
    [("cell", "i8", 3), ("colour", "i8"), ("spot", "i8", 3), ("aim", "f8", 3)], align=True
)
STEPS_PER_SUBTASK = 150

# The last move is the edit: a break, or the action that places the subtask's colour.
_MOTIONS = (do.NOTHING, do.FORWARD, do.BACK, do.LEFT, do.RIGHT, do.JUMP)
_ACTIONS = np.array([*_MOTIONS, do.TURN_LEFT, do.TURN_RIGHT, do.LOOK_DOWN, do.LOOK_UP, do.BREAK])
MOVES = len(_ACTIONS)


def to_jobs(subtasks: list[Subtask]) -> Jobs:
    return np.array([(each[:3], each.colour, each.spot, each.aim) for each in subtasks], JOB)


def to_actions(moves: NDArray[np.integer], jobs: Jobs) -> NDArray[np.int64]:
    """Return the world's discrete actions, for an environment with `select_and_place`."""
    places = (moves == MOVES - 1) & (jobs["colour"] != REMOVE)
    return np.asarray(np.where(places, do.SELECT + jobs["colour"] - 1, _ACTIONS[moves]))
