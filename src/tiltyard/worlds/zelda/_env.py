"""`tiltyard/Zelda-v0`."""

from collections.abc import Collection
from typing import Any

import numpy as np
from gymnasium import spaces
from numpy.typing import NDArray

from tiltyard.core._picture import render
from tiltyard.core._task import Action, Task
from tiltyard.tasks._pool import TaskSource
from tiltyard.worlds._env import Info, TaskEnv
from tiltyard.worlds.zelda import _tiles as tile
from tiltyard.worlds.zelda._drawing import draw_view
from tiltyard.worlds.zelda._options import MAX_KEYS, MAX_SLOTS
from tiltyard.worlds.zelda._rules import (
    ROOM_HEIGHT,
    ROOM_WIDTH,
    Hero,
    lock_doorways,
    make_board,
    move,
)
from tiltyard.worlds.zelda._task import dungeon_of, step_limit
from tiltyard.worlds.zelda._tiles import CHARACTERS, ROOM_SHAPE, SIDES


class ZeldaEnv(TaskEnv):
    """A hero in a dungeon, who sees one room at a time and knows which room holds the goal.

    Actions are 0 up, 1 down, 2 left and 3 right. Reaching the goal pays 1 and ends the episode,
    which is cut short after `max_steps`.
    """

    world_name = "zelda"

    def __init__(
        self, task: TaskSource | None = None, render_mode: str | None = None, **options: Any
    ) -> None:
        super().__init__(task, render_mode, **options)
        self.action_space = spaces.Discrete(len(SIDES))
        self.observation_space = spaces.Dict(
            tiles=spaces.Box(0, len(CHARACTERS) - 1, ROOM_SHAPE, np.uint8),
            position=spaces.MultiDiscrete([ROOM_WIDTH, ROOM_HEIGHT]),
            room=spaces.MultiDiscrete([MAX_SLOTS] * 2),
            goal_room=spaces.MultiDiscrete([MAX_SLOTS] * 2),
            key_count=spaces.Box(0, MAX_KEYS, (1,), np.int64),
            has_raft=spaces.MultiBinary(1),
        )
        self._loaded: Task | None = None
        self._hero = Hero(cell=0)

    def action_for(self, keys: Collection[str]) -> Action | None:
        return next((action for action, side in enumerate(SIDES) if side in keys), None)

    def controls(self) -> str:
        return "Arrows or WASD move. Find the green gem."

    def view(self, size: int) -> NDArray[np.uint8]:
        seen = self._observe()
        return np.array(render(draw_view(seen["tiles"], *seen["position"].tolist()), size=size))

    def start(self, task: Task, seed: int) -> Any:
        return self.restore_state(None)

    def plain_action(self, action: Any) -> Action:
        if not self.action_space.contains(action):
            raise ValueError(f"{action!r} is not an action. Use 0 up, 1 down, 2 left or 3 right.")
        return int(action)

    def advance(self, action: Action) -> tuple[Any, float, bool, bool, Info]:
        before, self._hero = self._hero, move(self._board, self._hero, action)
        if self._hero.taken is not before.taken or self._hero.opened is not before.opened:
            self._update_map()
        passed = self._hero.has_won
        truncated = not passed and self.steps + 1 >= self._max_steps
        info = {"passed": passed} if passed or truncated else {}
        return self._observe(), float(passed), passed, truncated, info

    def _update_map(self) -> None:
        tiles = self._board.tiles.copy()
        tiles[list(self._hero.taken)] = tile.FLOOR
        for lock in self._hero.opened:
            tiles[self._doorways[lock]] = tile.PLAIN_DOOR
        self._map = tiles.reshape(-1, self._board.width)

    def _observe(self) -> dict[str, Any]:
        row, column = divmod(self._hero.cell, self._board.width)
        (room_x, x), (room_y, y) = divmod(column, ROOM_WIDTH), divmod(row, ROOM_HEIGHT)
        top, left = row - y, column - x
        return {
            "tiles": self._map[top : top + ROOM_HEIGHT, left : left + ROOM_WIDTH].copy(),
            "position": np.array([x, y]),
            "room": np.array([room_x, room_y]),
            "goal_room": np.array(self._goal_room),
            "key_count": np.array([self._hero.keys]),
            "has_raft": np.array([self._hero.has_raft], np.int8),
        }

    def copy_state(self) -> object:
        return self._hero

    def restore_state(self, state: Any) -> Any:
        if self._loaded is not self.task:
            dungeon = dungeon_of(self.task, self.options)
            self._board, self._goal_room = make_board(dungeon), dungeon.goal_room
            self._doorways = lock_doorways(self._board)
            self._max_steps = step_limit(self.task, self.options)
            self._loaded = self.task
        self._hero = state or Hero(self._board.start)
        self._update_map()
        return self._observe()
