"""A world's whole state as one row of a table. Copying the row copies the episode."""

from collections.abc import Sequence
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from tiltyard.worlds.voxel._grid import COLOURS, SHAPE, STOCK, WIDTH, Grid

VoxelState: TypeAlias = Any  # one row; type checkers cannot see its fields
VoxelStates: TypeAlias = Any  # an array of rows

START_POSE = (0.0, 0.0, 0.0, 0.0, 0.0)
POSE = ("x", "y", "z", "pitch", "yaw")  # of the eye, in cells and degrees
NO_LIMIT = 2**62

WORLD = np.dtype(
    [
        *((name, "f8") for name in POSE),
        ("vertical_speed", "f8"),
        ("substeps", "i8"),  # that the next step is cut into
        ("colour", "i8"),  # the selected one
        ("inventory", "i8", len(COLOURS)),
        # What the last step did.
        ("reward", "f8"),
        ("edited", "i8", 3),  # the grid index of its edit, if `has_edited`
        ("has_edited", "?"),
        ("is_finished", "?"),  # Gymnasium's "terminated"
        ("is_out_of_time", "?"),  # Gymnasium's "truncated"
        # Options.
        ("is_flying", "?"),
        ("select_and_place", "?"),
        ("has_iglu_ending", "?"),
        ("is_invariant", "?"),
        ("max_steps", "i8"),
        # Progress, counted on changes from the start and kept up to date by each edit.
        ("steps", "i8"),
        ("n_target", "i8"),
        ("n_built", "i8"),
        ("n_wrong", "i8"),  # cells that differ from the target: the task is passed at 0
        ("intersection", "i8"),
        ("strict_intersection", "i8"),
        ("corner", "i8", 2),  # of the box around the wanted changes, seen from above
        ("size", "i8", 2),
        ("grid", "i1", SHAPE),
        ("start", "i1", SHAPE),
        ("target", "i1", SHAPE),
        ("matches", "i2", (4, WIDTH, WIDTH)),  # for each quarter turn and corner of that box
    ],
    align=True,
)


def new_world(
    start: Grid,
    target: Grid,
    *,
    pose: Sequence[float] = START_POSE,
    max_steps: int = NO_LIMIT,
    is_flying: bool = False,
    select_and_place: bool = True,
    has_iglu_ending: bool = False,
    is_invariant: bool = True,
) -> VoxelStates:
    """Return a table of one world, at the start of an episode.

    An episode finishes when the grid equals the target or, with IGLU's ending, when it holds all
    the wanted changes. These count for reward and for that ending wherever they fit best, or only
    in place unless `is_invariant`. A task with nothing to change runs until `max_steps`.

    A colour's inventory is negative if the start holds more than the stock.
    """
    worlds = np.zeros(1, WORLD)
    world = worlds[0]
    world["grid"], world["start"], world["target"] = start, start, target
    for name, value in zip(POSE, pose, strict=True):
        world[name] = value
    world["substeps"], world["colour"], world["max_steps"] = 2, 1, max_steps
    world["inventory"] = STOCK - count_colours(start)
    world["is_flying"], world["select_and_place"] = is_flying, select_and_place
    world["has_iglu_ending"], world["is_invariant"] = has_iglu_ending, is_invariant
    changes = np.argwhere(start != target)[:, 1:]
    world["n_target"] = world["n_wrong"] = len(changes)
    world["corner"] = changes.min(axis=0, initial=WIDTH)
    world["size"] = changes.max(axis=0, initial=0) + 1 - world["corner"]
    return worlds


def count_colours(grid: Grid) -> NDArray[np.int64]:
    """Return the number of blocks of each colour, blue first."""
    return np.bincount(grid.ravel(), minlength=len(COLOURS) + 1)[1:]


def poses(worlds: VoxelStates) -> NDArray[np.float32]:
    """Return (n, 5): the observation `agentPos` of each world."""
    return np.stack([worlds[name] for name in POSE], axis=-1, dtype=np.float32)
