"""Zelda's expert, which maps the rooms that the text shows and explores them depth first."""

import re

import numpy as np

from tiltyard.core._text import ToolCall
from tiltyard.worlds.zelda import _tiles as tile
from tiltyard.worlds.zelda._rules import NONE, ROOM_HEIGHT, ROOM_WIDTH, Board, as_map, board_at
from tiltyard.worlds.zelda._tiles import CHARACTERS, ROOM_SHAPE, SIDES, STEPS, Slot, Tiles
from tiltyard.worlds.zelda._walks import Move, Walks

AMPLE_STEPS_PER_ROOM = 60  # with as many left for each room seen, keys are spent last

_GOAL_ROOM = re.compile(r"which is in room (\d+),(\d+)")
_HERO = re.compile(
    r"Room (\d+),(\d+)\. You are at (\d+),(\d+)(, on water)?, with ([\d,]+) keys? and (the|no) "
    r"raft\. Steps left: (\d+)\.\n(.*)\nDoors",
    re.DOTALL,
)
# A room that has not been seen is assumed to be open, with a door on every side.
_UNSEEN = np.where(tile.IS_INTERIOR, tile.FLOOR, tile.PLAIN_DOOR).astype(np.uint8)


class ZeldaExpert:
    def __init__(self) -> None:
        self._rooms: dict[Slot, Tiles] = {}
        self._hero: dict[str, int] = {}
        self._room = self._goal_room = (0, 0)
        self._steps_left = 0
        self._door: tuple[int, int, int] | None = None  # the doorstep and side last tried
        self._barred: set[tuple[int, int, int]] = set()  # those that did not let the hero through

    def act(self, text: str) -> ToolCall:
        self._read(text)
        board = self._board()
        barred = {(y * board.width + x, side) for x, y, side in self._barred}
        route = self._choose_route(board, Walks(board, barred))
        # The call is for the part of the route in this room. With no route, it is a bad one.
        (y, x), self._door = divmod(board.start, board.width), None
        for cell, action in route:
            y, x = divmod(cell, board.width)
            doorstep, (right, down) = (x, y, action), STEPS[action]
            x, y = x + right, y + down
            if board.tiles[y * board.width + x] >= tile.PLAIN_DOOR:
                self._door = doorstep
                break
        return ToolCall("walk", {"x": x % ROOM_WIDTH, "y": y % ROOM_HEIGHT})

    def _read(self, text: str) -> None:
        if goal := _GOAL_ROOM.search(text):
            self._goal_room = int(goal[1]), int(goal[2])
        if not (seen := _HERO.search(text)):
            return
        room, x, y = (int(seen[1]), int(seen[2])), int(seen[3]), int(seen[4])
        if "You took" in text:  # which may help with them
            self._barred.clear()
        if self._door and room == self._room:
            self._barred.add(self._door)
        elif self._door and "used up a key" in text:
            doorway = self._rooms[self._room][tile.DOORWAYS[SIDES[self._door[2]]]]
            doorway[doorway == tile.LOCKED_DOOR] = tile.PLAIN_DOOR
        rows = seen[9].replace("@", "~" if seen[5] else ".").split()
        self._rooms[room] = np.array([[*map(CHARACTERS.index, row)] for row in rows], np.uint8)
        for name, kind in ("goal", tile.GOAL), ("key", tile.KEY), ("raft", tile.RAFT):
            if re.search(rf"{name} at {x},{y}\b", text):  # under the start
                self._rooms[room][y, x] = kind
        self._room, self._steps_left = room, int(seen[8])
        self._hero = {
            "x": room[0] * ROOM_WIDTH + x,
            "y": room[1] * ROOM_HEIGHT + y,
            "keys": int(seen[6].replace(",", "")),
            "has_raft": seen[7] == "the",
        }

    def _board(self) -> Board:
        across, down = np.max(list(self._rooms), axis=0) + 2
        tiles = np.broadcast_to(_UNSEEN, (down, across, *ROOM_SHAPE)).copy()
        for (x, y), room in self._rooms.items():
            tiles[y, x] = room
        board = board_at(self._hero, as_map(tiles))
        is_seen = np.zeros(tiles.shape, bool)
        for x, y in self._rooms:
            is_seen[y, x] = True
        board.successors[:, ~as_map(is_seen).ravel()] = NONE  # a walk ends in a new room
        return board

    def _choose_route(self, board: Board, walks: Walks) -> list[Move]:
        """Head for the goal or an item, or else for a new room, by a lock if need be."""
        cells = np.array(list(walks.steps))
        for kind in tile.GOAL, *[tile.RAFT] * (not board.raft), tile.KEY:
            if found := cells[board.tiles[cells] == kind].tolist():
                # What lies under the start is taken by stepping off it first.
                return walks.to(found[0] if found[0] != board.start else cells[:2].item(-1))

        def room_of(cell: int) -> Slot:
            y, x = divmod(cell, board.width)
            return x // ROOM_WIDTH, y // ROOM_HEIGHT

        routes = {to: walks.to(to) for to in walks.steps if room_of(to) not in self._rooms}
        for move, to in walks.locked.items() if board.keys else ():
            if to not in walks.steps:
                routes.setdefault(to, [*walks.to(move.cell), move])
        has_time = self._steps_left >= AMPLE_STEPS_PER_ROOM * len(self._rooms)

        def rank(to: int) -> tuple[int, ...]:
            (x, y), route, is_locked = room_of(to), routes[to], to not in walks.steps
            distance = abs(x - self._goal_room[0]) + abs(y - self._goal_room[1])
            rooms = len({room_of(move.cell) for move in route})
            is_known = (x, y) in self._rooms
            return is_known, distance > 0, is_locked and has_time, rooms, distance, len(route)

        return routes[min(routes, key=rank)] if routes else []
