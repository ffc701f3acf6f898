"""What may matter in a dungeon: its keys and its raft, and whether it takes any memory."""

from collections.abc import Callable, Iterator, Sequence

import numpy as np

from tiltyard.core._agent import Agent
from tiltyard.core._task import Task
from tiltyard.core._world import Ablation, Options
from tiltyard.worlds.zelda import _tiles as tile
from tiltyard.worlds.zelda._agents import BlindAgent, MemorylessAgent
from tiltyard.worlds.zelda._rules import NONE, as_map, make_board, replay
from tiltyard.worlds.zelda._solver import EVOLUTION_BUDGET, solve
from tiltyard.worlds.zelda._task import ZeldaTask, dungeon_of, ends_of, make_task
from tiltyard.worlds.zelda._tiles import Dungeon, Rooms

_THINGS = {tile.KEY: "a key", tile.RAFT: "the raft", tile.WATER: "water"}


def ablations(task: Task, options: Options) -> Iterator[Ablation]:
    if None in ends_of(task, options):
        return
    dungeon = dungeon_of(task, options)
    tiles = dungeon.rooms.tiles

    def without(is_removed: np.ndarray) -> Task:
        rooms = Rooms(np.where(is_removed, np.uint8(tile.FLOOR), tiles), dungeon.rooms.is_present)
        content = ZeldaTask(rooms, dungeon.start_room, dungeon.goal_room, task.content.max_steps)
        return make_task(content, task.name, task.path)

    is_key, is_raft = tiles == tile.KEY, tiles == tile.RAFT
    if is_key.any():
        yield Ablation("the keys", without(is_key), options)
    if is_key.sum() > 1:
        is_removed = np.zeros_like(is_key)
        is_removed[_least_needed_key(dungeon)] = True
        yield Ablation("one of the keys", without(is_removed), options, is_expected_to_matter=False)
    if is_raft.any():
        yield Ablation("the raft", without(is_raft), options)


def _least_needed_key(dungeon: Dungeon) -> tuple[int, int, int, int]:
    """Return the index of a key that the shortest path leaves, or else the last that it takes."""
    grid = as_map(dungeon.rooms.tiles)
    path = replay(dungeon, solve(dungeon, EVOLUTION_BUDGET).actions)[1:].tolist()
    keys = np.flatnonzero(grid == tile.KEY).tolist()
    order = {cell: n for n, cell in enumerate(dict.fromkeys(path))}
    y, x = divmod(max(keys, key=lambda cell: order.get(cell, len(order))), grid.shape[1])
    (room_y, row), (room_x, column) = map(divmod, (y, x), tile.ROOM_SHAPE)
    return room_y, room_x, row, column


def touched(task: Task, options: Options, actions: Sequence[int]) -> list[str]:
    dungeon = dungeon_of(task, options)
    board, cells = make_board(dungeon), replay(dungeon, actions).tolist()
    things = []
    for cell, action, to in zip(cells, actions, cells[1:], strict=False):
        if to != cell and board.locks[cell, action] != NONE:
            things.append("a locked door")
        if to != cell and board.tiles[to] in _THINGS:
            things.append(_THINGS[board.tiles[to]])
    return list(dict.fromkeys(things))


def trivial_agents(task: Task, options: Options) -> dict[str, Callable[..., Agent]]:
    """In fewer than three rooms there is no way to lose, so nobody meant them to take memory."""
    if task.content.rooms.is_present.sum() < 3:
        return {"blind": BlindAgent}
    return {"blind": BlindAgent, "memoryless": MemorylessAgent}
