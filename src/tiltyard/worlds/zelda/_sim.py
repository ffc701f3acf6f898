"""Zelda's simulator."""

from collections.abc import Collection
from typing import Any

import numpy as np
from gymnasium import spaces
from numpy.typing import NDArray

from tiltyard.core._kernels import kernel
from tiltyard.core._picture import render
from tiltyard.core._sim import Columns, Flags
from tiltyard.core._task import OUT_OF_TIME, Action, Ending, Task
from tiltyard.core._world import Options
from tiltyard.worlds._tile_sim import Grids, Records, SlotState, TileSim
from tiltyard.worlds.zelda._drawing import draw_view
from tiltyard.worlds.zelda._options import MAX_KEYS, MAX_SLOTS
from tiltyard.worlds.zelda._rules import (
    HERO,
    ROOM_HEIGHT,
    ROOM_WIDTH,
    board_at,
    initial_state,
    move,
)
from tiltyard.worlds.zelda._solver import EVOLUTION_BUDGET, solve_board
from tiltyard.worlds.zelda._task import dungeon_of, step_limit
from tiltyard.worlds.zelda._tiles import CHARACTERS, LOCKED_DOOR, ROOM_SHAPE, SIDES, Tiles, is_free


@kernel
def _step_slots(
    records: Records,
    grids: Grids,
    first_grids: Grids,
    actions: NDArray[np.int64],
    reward: NDArray[np.float64],
    terminated: Flags,
    truncated: Flags,
    passed: Flags,
) -> None:
    for slot in range(len(records)):
        hero = records[slot]
        if not hero.steps_left:
            continue
        grid = grids[slot, : hero.rows * hero.columns].reshape(hero.rows, hero.columns)
        reward[slot] = terminated[slot] = passed[slot] = move(hero, grid, actions[slot])
        truncated[slot] = hero.steps_left == 1 and not passed[slot]
        hero.steps_left = 0 if passed[slot] else hero.steps_left - 1


@kernel
def _observe(
    records: Records,
    grids: Grids,
    tiles: Tiles,
    position: NDArray[np.int64],
    room: NDArray[np.int64],
    goal_room: NDArray[np.int64],
    key_count: NDArray[np.int64],
    has_raft: NDArray[np.int8],
) -> None:
    for slot in range(len(records)):
        hero = records[slot]
        room[slot, 0], position[slot, 0] = divmod(hero.x, ROOM_WIDTH)
        room[slot, 1], position[slot, 1] = divmod(hero.y, ROOM_HEIGHT)
        goal_room[slot, 0], goal_room[slot, 1] = hero.goal_room_x, hero.goal_room_y
        key_count[slot, 0], has_raft[slot, 0] = hero.keys, hero.has_raft
        left, top = hero.x - position[slot, 0], hero.y - position[slot, 1]
        for y in range(ROOM_HEIGHT):
            source, target = grids[slot, (top + y) * hero.columns + left :], tiles[slot, y]
            for x in range(ROOM_WIDTH):
                target[x] = source[x]


def _is_lost(hero: Any, grid: Tiles) -> bool:
    return solve_board(board_at(hero, grid), EVOLUTION_BUDGET).kind == "impossible"


class ZeldaSim(TileSim):
    """A hero in a dungeon, who sees one room at a time and knows which room holds the goal.

    The actions are 0 up, 1 down, 2 left and 3 right. Reaching the goal pays 1 and ends the episode,
    which is truncated after `max_steps`.
    """

    record_type = HERO
    table_types = (np.dtype(np.uint8),) * 2  # the grid, and for `ending` the grid as it began
    action_names = SIDES
    step_kernel = _step_slots
    step_s = 2e-7

    def __init__(self, size: int, options: Options) -> None:
        super().__init__(size)
        self._options = options
        self.observation_space = spaces.Dict(
            tiles=spaces.Box(0, len(CHARACTERS) - 1, ROOM_SHAPE, np.uint8),
            position=spaces.MultiDiscrete([ROOM_WIDTH, ROOM_HEIGHT]),
            room=spaces.MultiDiscrete([MAX_SLOTS] * 2),
            goal_room=spaces.MultiDiscrete([MAX_SLOTS] * 2),
            key_count=spaces.Box(0, MAX_KEYS, (1,), np.int64),
            has_raft=spaces.MultiBinary(1),
        )

    def first_state(self, task: Task) -> SlotState:
        hero, grid = initial_state(dungeon_of(task, self._options))
        hero["steps_left"] = step_limit(task, self._options)
        return hero, grid.ravel(), grid.ravel()

    def ending(self, slot: int) -> Ending:
        hero, grid, first_grid = self.get_state(slot)
        grid, first_grid = (g[: len(grid)].reshape(hero["rows"], -1) for g in (grid, first_grid))
        # Any move can be walked back, except for spending a key and leaving a start on a wall.
        has_spent = ((first_grid == LOCKED_DOOR) & (grid != LOCKED_DOOR)).any()
        if not has_spent and is_free(first_grid[hero["start_y"], hero["start_x"]]):
            return OUT_OF_TIME
        if not _is_lost(hero, grid):
            return OUT_OF_TIME
        cause = "wasted a key" if hero["keys"] else "spent the last key"
        hero["x"], hero["y"], hero["keys"], hero["has_raft"] = (
            hero["start_x"],
            hero["start_y"],
            0,
            0,
        )
        if _is_lost(hero, first_grid):
            return OUT_OF_TIME  # through no mistake
        return Ending(cause if has_spent else "left the start on the wrong side", is_fatal=True)

    def observe_batch(self, records: Records, *tables: Grids) -> Columns:
        count = len(records)
        batch: Columns = {
            "tiles": np.empty((count, *ROOM_SHAPE), np.uint8),
            "position": np.empty((count, 2), np.int64),
            "room": np.empty((count, 2), np.int64),
            "goal_room": np.empty((count, 2), np.int64),
            "key_count": np.empty((count, 1), np.int64),
            "has_raft": np.empty((count, 1), np.int8),
        }
        _observe(records, tables[0], *batch.values())
        return batch

    def view(self, slot: int, pixels: int) -> NDArray[np.uint8]:
        seen = self.observe_slot(slot)
        return np.array(render(draw_view(seen["tiles"], *seen["position"].tolist()), size=pixels))

    def action_for(self, keys: Collection[str]) -> Action | None:
        return next((action for action, side in enumerate(SIDES) if side in keys), None)

    def controls(self) -> str:
        return "Arrows or WASD move. Find the green gem."
