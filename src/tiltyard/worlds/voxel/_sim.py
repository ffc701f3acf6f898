"""The voxel world's simulator, with what agents observe."""

import string
from collections.abc import Collection, Sequence
from functools import lru_cache
from math import prod
from typing import Any

import numpy as np
from gymnasium import Space, spaces
from numpy.typing import NDArray

from tiltyard.core._kernels import kernel
from tiltyard.core._sim import Columns, Sim, Steps
from tiltyard.core._task import Action, Ending, Task
from tiltyard.core._world import Options
from tiltyard.worlds.voxel._actions import (
    ACTION_NAMES,
    EDIT_KEYS,
    action_of_keys,
    action_space,
    commands_of,
)
from tiltyard.worlds.voxel._grid import AIR, COLOURS, SHAPE, STOCK
from tiltyard.worlds.voxel._rows import MAX_TEXT_CHARACTERS
from tiltyard.worlds.voxel._rules.camera import render_worlds
from tiltyard.worlds.voxel._rules.rules import step_running
from tiltyard.worlds.voxel._rules.state import WORLD, VoxelStates
from tiltyard.worlds.voxel._task import first_state

_KEPT_STARTS = 8192  # copying a first state is many times quicker than making it
_STEP_S, _PIXEL_S = 250e-9, 25e-9  # rough costs, for sharing out work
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


@kernel
def _read_worlds(
    worlds: VoxelStates,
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


class VoxelSim(Sim):
    """Builders place and break blocks until their worlds equal the targets.

    The discrete actions are 0 nothing, 1 to 4 forward, back, left and right, 5 jump, 6 to 11 a
    colour, 12 and 13 turn left and right, 14 and 15 look down and up, 16 break and 17 place. Each
    wanted change earns 1 and any other costs 0.1. The last `info` has `f1` and `f1_strict`.
    """

    steps_per_s = 20
    step_s = 4e-7

    def __init__(self, size: int, options: Options) -> None:
        super().__init__(size)
        self._options, self._mode = options, options["mode"]
        self.step_s += _PIXEL_S * options["pov_size"] ** 2 * options["pov"]
        self.observation_space = observation_space(options)
        self.action_space = action_space(self._mode)
        self.idle_action = action_of_keys(self._mode, ())
        self.worlds = np.zeros(size, WORLD)
        self._bytes = self.worlds.view(np.uint8).reshape(size, -1)  # records copy field by field
        self._first_bytes = lru_cache(_KEPT_STARTS)(
            lambda content: first_state(content, options).view(np.uint8)
        )
        self._own_grids, self._dialogs = self.worlds["grid"], [""] * size
        self._grids: NDArray[np.int32] | None = None  # kept up to date, if arrays may be reused
        self._held: set[str] = set()

    def load(self, slot: int, task: Task, seed: int) -> None:
        self.set_state(slot, (self._first_bytes(task.content), task.content.dialog))

    def step(self, actions: Any) -> Steps:
        commands, steps = commands_of(actions, self._options), Steps.zeros(self.size)
        plain = tuple(steps)  # Numba is slow to take a named tuple
        self.in_parallel(lambda a, b: step_running(self.worlds, commands, a, b, plain), _STEP_S)
        return steps

    def observe(self) -> Columns:
        if self.may_reuse_arrays and self._options["vector"] and self._grids is None:
            self._grids = self._own_grids.astype(np.int32)
        seen = self._observe(self.worlds, self._dialogs, self._grids)
        if self._grids is not None:
            seen["grid"] = self._grids.view()
            seen["grid"].flags.writeable = False
        return seen

    def observe_slot(self, slot: int) -> dict[str, Any]:
        seen = self._observe(self.worlds[slot, None], [self._dialogs[slot]])
        return {name: rows[0] for name, rows in seen.items()}

    def _observe(
        self, worlds: VoxelStates, dialogs: Sequence[str], grids: NDArray[np.int32] | None = None
    ) -> Columns:
        """`grids` holds the worlds before their last step, and is updated in place of a copy."""
        options, count = self._options, len(worlds)
        is_fresh = grids is None and options["vector"]
        pose, stock = np.empty((count, 5), np.float32), np.empty((count, len(COLOURS)), np.float32)
        if grids is None:
            grids = np.empty((count if is_fresh else 0, *SHAPE), np.int32)
        _read_worlds(worlds, pose, stock, grids, is_fresh)
        seen: Columns = {"inventory": stock, "compass": pose[:, 4:] - 180}
        if options["vector"]:
            seen |= {"agentPos": pose, "grid": grids}
        if options["target_grid"]:
            seen["target_grid"] = worlds["target"].astype(np.int32)
        if options["pov"]:
            pixels = options["pov_size"]
            seen["pov"] = frames = np.empty((count, pixels, pixels, 3), np.uint8)
            cost_s = _PIXEL_S * pixels**2 if count > 1 else 0  # one slot is not shared out
            self.in_parallel(lambda a, b: render_worlds(worlds[a:b], frames[a:b]), cost_s)
        if options["dialog"]:
            seen["dialog"] = tuple(dialogs)
        return seen

    def get_state(self, slot: int) -> object:
        return self._bytes[slot].copy(), self._dialogs[slot]

    def set_state(self, slot: int, state: Any) -> None:
        self._bytes[slot], self._dialogs[slot] = state
        if self._grids is not None:
            self._grids[slot] = self._own_grids[slot]
        self._held.clear()

    def final_infos(self) -> Columns:
        worlds = self.worlds
        changes = np.maximum(worlds["n_target"] + worlds["n_built"], 1)
        return {
            "f1": 2 * worlds["intersection"] / changes,
            "f1_strict": 2 * worlds["strict_intersection"] / changes,
        }

    def ending(self, slot: int) -> Ending | None:
        world = self.worlds[slot]
        missing = int(np.count_nonzero(world["target"][world["grid"] == AIR]))
        wrong = int(world["n_wrong"]) - missing
        counts = {word: count for word, count in (("missing", missing), ("wrong", wrong)) if count}
        if not counts:
            return None
        words, (first, *others) = " and ".join(counts), counts.items()
        detail = f"{first[1]} {'block' if first[1] == 1 else 'blocks'} {first[0]}"
        detail += "".join(f" and {count} {word}" for word, count in others)
        if world["is_finished"]:
            return Ending("met IGLU's ending too soon", True, f"met IGLU's ending with {detail}")
        return Ending(f"blocks {words}", detail=detail)

    def describe_action(self, slot: int, action: int) -> str:
        return ACTION_NAMES[action]

    def view(self, slot: int, pixels: int) -> NDArray[np.uint8]:
        """Return the builder's view, with a crosshair."""
        frame = np.empty((pixels, pixels, 3), np.uint8)
        render_worlds(self.worlds[slot, None], frame[None])
        middle, arm = pixels // 2, pixels // 60
        frame[middle, middle - arm : middle + arm + 1] = 0
        frame[middle - arm : middle + arm + 1, middle] = 0
        return frame

    def action_for(self, keys: Collection[str]) -> Action:
        # A key press lasts several steps, and should make one edit or jump.
        once = EDIT_KEYS if self._mode == "flying" else EDIT_KEYS | {"space"}
        active, self._held = set(keys) - (once & self._held), set(keys)
        return action_of_keys(self._mode, active)

    def controls(self) -> str:
        rising = "Space and C rise and sink" if self._mode == "flying" else "Space jumps"
        return f"Arrows or WASD move, IJKL look, {rising}, 1-6 pick a colour, E places, Q breaks."
