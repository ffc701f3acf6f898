"""What agents are shown."""

import string
from collections.abc import Sequence
from math import prod
from typing import Any

import numpy as np
from gymnasium import Space, spaces
from numpy.typing import NDArray

from tiltyard.core._kernels import kernel
from tiltyard.core._world import Options
from tiltyard.worlds.voxel._grid import COLOURS, SHAPE, STOCK
from tiltyard.worlds.voxel._rows import MAX_TEXT_CHARACTERS
from tiltyard.worlds.voxel._rules.camera import render_worlds
from tiltyard.worlds.voxel._rules.state import Worlds

_CELLS = prod(SHAPE)
_LOWEST_POSE = np.array([-8, -2, -8, -90, 0], np.float32)
_HIGHEST_POSE = np.array([8, 12, 8, 90, 360], np.float32)


class AnyText(spaces.Text):
    """Holds text in any language, though it samples ASCII."""

    def contains(self, x: Any) -> bool:
        return isinstance(x, str)


def observation_space(options: Options) -> spaces.Dict:
    grid, size = spaces.Box(0, len(COLOURS), SHAPE, np.int32), options["pov_size"]
    parts: dict[str, Space[Any]] = {
        "inventory": spaces.Box(STOCK - _CELLS, STOCK, (len(COLOURS),)),
        "compass": spaces.Box(-180, 180, (1,)),
    }
    if options["vector"]:
        parts |= {"agentPos": spaces.Box(_LOWEST_POSE, _HIGHEST_POSE), "grid": grid}
    if options["target_grid"]:
        parts["target_grid"] = grid
    if options["pov"]:
        parts["pov"] = spaces.Box(0, 255, (size, size, 3), np.uint8)
    if options["dialog"]:
        parts["dialog"] = AnyText(MAX_TEXT_CHARACTERS, min_length=0, charset=string.printable)
    return spaces.Dict(parts)


def observe(
    worlds: Worlds, dialogs: Sequence[str], options: Options, grids: NDArray[np.int32] | None = None
) -> dict[str, Any]:
    """Return fresh arrays with a row for each world.

    `grids`, if given, holds the worlds before their last step, and is updated instead of copied.
    """
    count, is_fresh = len(worlds), grids is None and options["vector"]
    pose, inventory = np.empty((count, 5), np.float32), np.empty((count, len(COLOURS)), np.float32)
    if grids is None:
        grids = np.empty((count if is_fresh else 0, *SHAPE), np.int32)
    _read_worlds(worlds, pose, inventory, grids, is_fresh)
    seen: dict[str, Any] = {"inventory": inventory, "compass": pose[:, 4:] - 180}
    if options["vector"]:
        seen |= {"agentPos": pose, "grid": grids}
    if options["target_grid"]:
        seen["target_grid"] = worlds["target"].astype(np.int32)
    if options["pov"]:
        seen["pov"] = first_person_views(worlds, options["pov_size"])
    if options["dialog"]:
        seen["dialog"] = tuple(dialogs)
    return seen


def observe_one(worlds: Worlds, dialog: str, options: Options) -> dict[str, Any]:
    """Return the observation of a table with one world."""
    return {name: rows[0] for name, rows in observe(worlds, [dialog], options).items()}


def first_person_views(worlds: Worlds, size: int) -> NDArray[np.uint8]:
    frames = np.empty((len(worlds), size, size, 3), np.uint8)
    render_worlds(worlds, frames)
    return frames


@kernel
def _read_worlds(
    worlds: Worlds,
    poses: NDArray[np.float32],
    inventories: NDArray[np.float32],
    grids: NDArray[np.int32],
    is_fresh: bool,
) -> None:
    for n in range(len(worlds)):
        world = worlds[n]
        for part, value in enumerate((world.x, world.y, world.z, world.pitch, world.yaw)):
            poses[n, part] = value
        for colour in range(len(COLOURS)):
            inventories[n, colour] = world.inventory[colour]
        if is_fresh:
            cells, copies = world.grid.reshape(_CELLS), grids[n].reshape(_CELLS)
            for cell in range(_CELLS):
                copies[cell] = cells[cell]
        elif world.has_edited and len(grids):
            level, i, k = world.edited[0], world.edited[1], world.edited[2]
            grids[n, level, i, k] = world.grid[level, i, k]
