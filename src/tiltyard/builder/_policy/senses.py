"""What each kind of network is shown. `vector` and `pixel` are the IGLU baseline's."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from tiltyard.builder._policy.features import FEATURES, describe
from tiltyard.builder._policy.jobs import Jobs
from tiltyard.worlds.voxel._grid import AIR, SHAPE, STOCK, grid_index
from tiltyard.worlds.voxel._sim.camera import render_worlds
from tiltyard.worlds.voxel._sim.state import Worlds, poses

Senses: TypeAlias = dict[str, NDArray[Any]]  # each with a row for each world

FRAME_SHAPE = (64, 64, 3)
_POSE_SHIFT = np.array([5, 0, 5, 90, 0], np.float32)
_POSE_SCALE = np.array([10, 8, 10, 180, 360], np.float32)


def sense(network: str, worlds: Worlds, jobs: Jobs, rises: NDArray[np.float32]) -> Senses:
    """`rises` holds the change of each builder's y in its last step."""
    count = len(worlds)
    if network == "local":
        features = np.empty((count, FEATURES), np.float32)
        describe(worlds, jobs, rises, features)
        return {"features": features}
    wanted = np.zeros((count, *SHAPE), np.int8)
    wanted[np.arange(count), *grid_index(*jobs["cell"].T)] = np.sign(jobs["colour"])
    stock, pose = (worlds["inventory"] / STOCK).astype(np.float32), poses(worlds)
    if network == "vector":
        numbers = np.hstack([stock, (pose + _POSE_SHIFT) / _POSE_SCALE])
        return {"wanted": wanted, "scene": worlds["grid"] != AIR, "numbers": numbers}
    frames = np.empty((count, *FRAME_SHAPE), np.uint8)
    render_worlds(worlds, frames)
    return {"wanted": wanted, "scene": frames, "numbers": np.hstack([stock, pose[:, 4:] / 180 - 1])}
