"""The moves that a policy chooses from."""

import numpy as np
from numpy.typing import NDArray

from tiltyard.worlds.voxel._rules import commands as do
from tiltyard.worlds.voxel._subtasks import REMOVE

# The edit is a break, or the action that places the subtask's colour.
WAIT, FORWARD, BACK, LEFT, RIGHT, JUMP, TURN_LEFT, TURN_RIGHT, LOOK_DOWN, LOOK_UP, EDIT = range(11)
_MOTIONS = (do.NOTHING, do.FORWARD, do.BACK, do.LEFT, do.RIGHT, do.JUMP)
_ACTIONS = np.array([*_MOTIONS, do.TURN_LEFT, do.TURN_RIGHT, do.LOOK_DOWN, do.LOOK_UP, do.BREAK])
MOVES = len(_ACTIONS)


def to_actions(moves: NDArray[np.integer], colours: NDArray[np.integer]) -> NDArray[np.int64]:
    """Return the world's discrete actions, for an environment with `select_and_place`."""
    places = (moves == EDIT) & (colours != REMOVE)
    return np.asarray(np.where(places, do.SELECT + colours - 1, _ACTIONS[moves]))
