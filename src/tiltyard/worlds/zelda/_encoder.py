"""Zelda for a network: a row for each move, with the doors and items that it brings nearer.

It finds the ways across the room that is in sight, and remembers where the hero has been. Where to
go, and what to unlock, is left to the network.
"""

from typing import Any

import numpy as np
from gymnasium import Space
from numpy.typing import NDArray

from tiltyard.core._encoder import NO_CHOICE, Choices, Encoder, Floats
from tiltyard.core._kernels import kernel, record, small_kernel
from tiltyard.worlds.zelda import _tiles as tile
from tiltyard.worlds.zelda._options import MAX_SLOTS
from tiltyard.worlds.zelda._tiles import ROOM_SHAPE, STEPS, Tiles

_MOVES, (_HEIGHT, _WIDTH) = len(STEPS), ROOM_SHAPE
# The targets are a door on each side and the nearest item, each with a distance, a tile and, as
# bits, the moves that begin a shortest way to it.
_ITEM, _TARGET = _MOVES, record(whole="distance tile first_moves")
# The kinds of target: an item, the goal, and a door by where it leads, open and then locked.
ITEM, GOAL, TO_GOAL_ROOM, TO_NEW_ROOM, WAY_BACK, TO_KNOWN_ROOM = range(6)
_LOCKED, _KINDS = 4, 10
# A move's inputs: the kinds that it nears, how near they are, the kinds that any move nears, and
# those that have been in reach in this episode.
_NEARNESS, _IN_REACH, _MET = _KINDS, 2 * _KINDS, 3 * _KINDS
IS_GOALWARDS, WAS_USED, WAS_REUSED, REPEATS, REVERSES, HAS_KEY, HAS_RAFT = range(40, 47)

# What the hero remembers of a room. `entrance` is the side by which it first came in.
_ROOM = np.dtype([("is_seen", "?"), ("entrance", "i1"), ("uses", "u1", _MOVES)])


class RoomEncoder(Encoder):
    name = "rooms"
    config = {  # noqa: RUF012
        "width": 32,
        "environments": 128,
        "rollout": 64,
        "learning_rate": 0.002,
        "discount": 0.997,
        "trace_decay": 0.98,
        "entropy_weight": 0.002,
        "steps_per_task": 10_000,
    }
    rows, inputs, outputs = _MOVES, HAS_RAFT + 1, 1

    def __init__(self, observation_space: Space[Any], action_space: Space[Any], slots: int) -> None:
        super().__init__(observation_space, action_space, slots)
        self._maps = np.zeros((slots, MAX_SLOTS + 2, MAX_SLOTS + 2), _ROOM)  # with a rim
        self._rooms = np.zeros((slots, 2), np.int64)  # of the last observation
        self._met = np.zeros((slots, _KINDS), np.float32)
        self._scratch = np.zeros((3, _HEIGHT * _WIDTH), np.int16)
        self._targets = np.zeros(_ITEM + 1, _TARGET)

    @staticmethod
    def fits(observation_space: Space[Any], action_space: Space[Any]) -> bool:
        return True

    def encode(self, observations: Any, out: Floats) -> None:
        is_first = self.last == NO_CHOICE
        self._maps.view(np.uint8)[is_first] = self._met[is_first] = 0
        keys = "tiles", "position", "room", "goal_room", "key_count", "has_raft"
        tiles, positions, rooms, goals, key_counts, rafts = (observations[key] for key in keys)
        seen = tiles, positions, rooms, goals, key_counts, rafts
        memory, rows = (self.last, self._rooms, self._maps), out.reshape(len(out), _MOVES, -1)
        _encode(*seen, *memory, self._scratch, self._targets, rows)
        np.maximum(self._met, rows[:, 0, _IN_REACH:_MET], out=self._met)
        rows[..., _MET:IS_GOALWARDS] = self._met[:, None]


@kernel
def _encode(
    tiles: Tiles,
    positions: Choices,
    rooms: Choices,
    goal_rooms: Choices,
    key_counts: Choices,
    rafts: NDArray[np.int8],
    last: Choices,
    last_rooms: Choices,
    maps: NDArray[np.void],
    scratch: NDArray[np.int16],
    targets: NDArray[np.void],
    out: Floats,
) -> None:
    for slot in range(len(out)):
        rows, known, move = out[slot], maps[slot], last[slot]
        x, y = rooms[slot, 0] + 1, rooms[slot, 1] + 1
        here, before = known[x, y], known[last_rooms[slot, 0], last_rooms[slot, 1]]
        if move != NO_CHOICE and (x != last_rooms[slot, 0] or y != last_rooms[slot, 1]):
            before.uses[move] = here.uses[move ^ 1] = min(before.uses[move] + 1, 2)
        if not here.is_seen:
            here.is_seen, here.entrance = True, NO_CHOICE if move == NO_CHOICE else move ^ 1
        last_rooms[slot, 0], last_rooms[slot, 1] = x, y

        start = positions[slot, 1] * _WIDTH + positions[slot, 0]
        _find_targets(tiles[slot].reshape(-1), start, rafts[slot, 0] > 0, scratch, targets)
        to_x, to_y = goal_rooms[slot, 0] + 1 - x, goal_rooms[slot, 1] + 1 - y
        _mark(targets[_ITEM], GOAL if targets[_ITEM].tile == tile.GOAL else ITEM, rows)
        for side, (right, down) in enumerate(STEPS):
            door = targets[side]
            if known[x + right, y + down].is_seen:
                kind = WAY_BACK if here.entrance == side else TO_KNOWN_ROOM
            else:
                kind = TO_GOAL_ROOM if to_x == right and to_y == down else TO_NEW_ROOM
            _mark(door, kind + _LOCKED * (door.tile == tile.LOCKED_DOOR), rows)
            for first, row in enumerate(rows):
                if door.first_moves >> first & 1:
                    row[IS_GOALWARDS] += kind == TO_NEW_ROOM and to_x * right + to_y * down > 0
                    row[WAS_USED] += here.uses[side] > 0
                    row[WAS_REUSED] += here.uses[side] > 1
        for first, row in enumerate(rows):
            row[REPEATS], row[REVERSES] = move == first, move == first ^ 1
            row[HAS_KEY], row[HAS_RAFT] = key_counts[slot, 0] > 0, rafts[slot, 0]


@small_kernel
def _mark(target: Any, kind: int, rows: Floats) -> None:
    for first, row in enumerate(rows if target.distance else rows[:0]):
        row[_IN_REACH + kind] = 1
        if target.first_moves >> first & 1:
            row[kind] = 1
            row[_NEARNESS + kind] = max(row[_NEARNESS + kind], 4 / (3 + target.distance))


@small_kernel
def _find_targets(
    room: Tiles, start: int, has_raft: bool, scratch: NDArray[np.int16], targets: NDArray[np.void]
) -> None:
    """Search breadth first, keeping as bits the first moves of each cell's shortest ways."""
    queue, distances, first_moves = scratch[0], scratch[1], scratch[2]
    for cell in range(len(room)):
        distances[cell] = first_moves[cell] = 0
    for target in targets:
        target.distance = target.tile = target.first_moves = 0
    queue[0], distances[start], head, tail = start, 1, 0, 1
    while head < tail:
        cell, head = queue[head], head + 1
        for move, (right, down) in enumerate(STEPS):
            to = cell + down * _WIDTH + right
            if not 0 <= to < len(room) or 0 < distances[to] <= distances[cell]:
                continue
            kind, moves = room[to], 1 << move if cell == start else first_moves[cell]
            is_afloat = kind == tile.WATER and has_raft and room[cell] != tile.WATER
            if kind == tile.FLOOR or kind == tile.ENEMY or is_afloat:
                first_moves[to] |= moves
                if not distances[to]:
                    queue[tail], distances[to], tail = to, distances[cell] + 1, tail + 1
            elif kind >= tile.PLAIN_DOOR or tile.KEY <= kind <= tile.GOAL:
                target = targets[move if kind >= tile.PLAIN_DOOR else _ITEM]
                if target.distance == 0 or target.distance == distances[cell]:
                    target.distance, target.tile = distances[cell], kind
                    target.first_moves |= moves
