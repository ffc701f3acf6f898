"""The tile model's simulator."""

from collections.abc import Collection

import numpy as np
from gymnasium import spaces
from numpy.typing import NDArray

from tiltyard.core._kernels import kernel, record
from tiltyard.core._picture import render
from tiltyard.core._sim import Columns, Flags
from tiltyard.core._task import OUT_OF_TIME, Action, Ending, Task
from tiltyard.core._world import Options
from tiltyard.worlds._tile_sim import Grids, Records, SlotState, TileSim
from tiltyard.worlds.mario._endings import FELL, TRAPPED
from tiltyard.worlds.mario._tile_model.drawing import draw_view
from tiltyard.worlds.mario._tile_model.prover import step_limit
from tiltyard.worlds.mario._tile_model.rules import (
    JUMP,
    LEFT,
    MAX_RISE,
    RIGHT,
    TileMap,
    advance,
    is_free,
    search,
    step,
)
from tiltyard.worlds.mario._tiles import OUTSIDE, Tiles


@kernel
def _step_slots(
    records: Records,
    grids: Grids,
    actions: NDArray[np.int64],
    reward: NDArray[np.float64],
    terminated: Flags,
    truncated: Flags,
    passed: Flags,
) -> None:
    for slot in range(len(records)):
        mario = records[slot]
        if not mario.steps_left:
            continue
        tiles = grids[slot, : mario.rows * mario.columns].reshape(mario.rows, mario.columns)
        before = mario.x, mario.y, mario.rise
        mario.x, mario.y, mario.rise = advance(tiles, before, actions[slot], mario.can_jump)
        mario.column += mario.x - before[0]
        has_fallen = mario.y == mario.rows - 1
        if mario.x > mario.best_x and not has_fallen:
            reward[slot] = (mario.x - mario.best_x) / (mario.goal_x - mario.start_x)
            mario.best_x = mario.x
        passed[slot] = mario.x == mario.goal_x and not has_fallen
        terminated[slot] = passed[slot] or has_fallen
        truncated[slot] = mario.steps_left == 1 and not terminated[slot]
        mario.steps_left = 0 if terminated[slot] else mario.steps_left - 1


@kernel
def _copy_views(records: Records, grids: Grids, views: Tiles) -> None:
    """Copy the tiles around each Mario. What lies outside his level is left as it is."""
    side = views.shape[1]
    for slot in range(len(records)):
        mario = records[slot]
        left, top = mario.x - side // 2, mario.y - side // 2
        first, end = max(left, 0), min(left + side, mario.columns)
        for y in range(max(top, 0), min(top + side, mario.rows)):
            source = grids[slot, y * mario.columns + first :]
            target = views[slot, y - top, first - left :]
            for x in range(end - first):
                target[x] = source[x]


class TileModelSim(TileSim):
    """Mario runs to the right end of a level. The actions are 0 jump, 1 left and 2 right.

    Each column reached for the first time earns its fraction of a total reward of 1. An episode
    ends at the goal, in the bottom row, or after `max_steps`. An illegal move wastes its step.
    """

    record_type = record(
        whole="rows columns start_x start_y goal_x x y rise column best_x steps_left",
        flag="can_jump",
    )
    action_names = "jump", "left", "right"
    step_kernel = _step_slots

    def __init__(self, size: int, options: Options) -> None:
        super().__init__(size)
        self._options, self._side = options, 2 * options["view_radius"] + 1
        self.observation_space = spaces.Dict(
            tiles=spaces.Box(0, OUTSIDE, (self._side, self._side), np.uint8),
            rise=spaces.Discrete(MAX_RISE + 1),
        )

    def first_state(self, task: Task) -> SlotState:
        tile_map, mario = (
            task.content.tile_map_under(self._options),
            np.zeros(1, self.record_type)[0],
        )
        mario["rows"], mario["columns"] = tile_map.tiles.shape
        mario["x"], mario["y"], mario["rise"] = tile_map.start
        mario["start_x"] = mario["best_x"] = mario["x"]
        mario["start_y"], mario["can_jump"] = mario["y"], tile_map.can_jump
        mario["goal_x"], mario["column"] = tile_map.goal_x, tile_map.column(mario["x"])
        mario["steps_left"] = step_limit(tile_map, self._options)
        return mario, tile_map.tiles.ravel()

    def observe_batch(self, records: Records, *tables: Grids) -> Columns:
        views = np.full((len(records), self._side, self._side), OUTSIDE, np.uint8)
        _copy_views(records, tables[0], views)
        return {"tiles": views, "rise": records["rise"].copy()}

    def infos(self) -> Columns:
        return {"column": self.records["column"].copy()}

    def ending(self, slot: int) -> Ending:
        mario, grid = self.get_state(slot)
        tiles, (x, y, _) = (
            grid.reshape(mario["rows"], -1),
            (state := mario[["x", "y", "rise"]].item()),
        )
        if y == len(tiles) - 1:
            return FELL
        now = TileMap(tiles, state, int(mario["goal_x"]), 0, bool(mario["can_jump"]))
        at_first = now._replace(start=(int(mario["start_x"]), int(mario["start_y"]), 0))
        if not search(now).is_exhausted or search(at_first).is_exhausted:
            return OUT_OF_TIME
        return FELL if is_free(tiles[y:, x]).all() else TRAPPED

    def view(self, slot: int, pixels: int) -> NDArray[np.uint8]:
        return np.array(render(draw_view(self.observe_slot(slot)["tiles"]), size=pixels))

    def action_for(self, keys: Collection[str]) -> Action | None:
        mario, grid = self.get_state(0)
        _, y, rise = state = mario["x"], mario["y"], mario["rise"]
        if y == mario["rows"] - 1:
            return None
        wants_jump = "space" in keys or "up" in keys
        _, y_after_jump, _ = step(grid.reshape(mario["rows"], -1), state, JUMP, mario["can_jump"])
        if wants_jump and y_after_jump < y:
            return JUMP
        if ("left" in keys) != ("right" in keys):
            return LEFT if "left" in keys else RIGHT
        is_falling = not rise and y_after_jump > y
        return JUMP if is_falling and (wants_jump or "down" in keys) else None

    def controls(self) -> str:
        return "Left and Right move, also in the air. Space jumps, Down drops. Time waits for you."
