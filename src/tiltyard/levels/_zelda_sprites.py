"""Zelda's sprites: tiles, their variants by what lies above them, doors and whole rooms."""

import json

import numpy as np

from tiltyard.core._drawing import Circle, Shape
from tiltyard.levels._sprites import Sketch
from tiltyard.worlds._tile_art import box
from tiltyard.worlds.zelda import _drawing as art
from tiltyard.worlds.zelda._drawing import UNREACHABLE
from tiltyard.worlds.zelda._rules import ROOM_HEIGHT, ROOM_WIDTH, as_map, replay
from tiltyard.worlds.zelda._solver import EVOLUTION_BUDGET, solve
from tiltyard.worlds.zelda._tiles import (
    CHARACTERS,
    DOORWAYS,
    GOAL,
    PLAIN_DOOR,
    PUZZLE_DOOR,
    ROOM_SHAPE,
    WALL,
    WATER,
    Dungeon,
    Rooms,
    reachable_rooms,
)

_KINDS = PUZZLE_DOOR + 1
_NOTHING, _ROOM = 0, 1
_TILES = bytes.maketrans(CHARACTERS.encode(), bytes(range(_KINDS)))


class ZeldaPainter:
    backdrop, trail, fold_columns = art.VOID, art.HERO, ROOM_WIDTH

    def __init__(self) -> None:
        self.hero = art.hero_shapes()
        walls = np.full(ROOM_SHAPE, WALL, np.uint8)
        self.sprites: list[list[Shape]] = [[], art.room_shapes(walls)]
        self._by_tiles = np.full((_KINDS, _KINDS), _NOTHING, np.uint8)  # above, and here
        for kind in sorted({*range(PLAIN_DOOR)} - {WALL}):
            # The art of a bit of a room starts with its walls, which are there already.
            alone, below_wall = (
                np.array(column, np.uint8) for column in ([[kind]], [[WALL], [kind]])
            )
            ring = [Circle((0.5, 0.5), 0.85, None, art.GEM, 0.2)] * (kind == GOAL)
            self._by_tiles[:, kind] = self._add([*art.room_shapes(alone)[1:], *ring])
            shaded = self._add([*art.room_shapes(below_wall, top=-1)[1:], *ring])
            self._by_tiles[[WALL, *range(PLAIN_DOOR, _KINDS)], kind] = shaded
        self._by_tiles[WATER, WATER] = self._add([box(0, 0, 1, 1, art.WATER)])
        self._doors = {}  # sprites by kind, for the first tile of each doorway
        for doorway in DOORWAYS.values():
            y, x = (part.start for part in doorway[1:])
            self._doors[y, x] = np.full(_KINDS, _NOTHING, np.uint8)
            for kind in range(PLAIN_DOOR, _KINDS):
                room = walls.copy()
                room[doorway] = kind
                self._doors[y, x][kind] = self._add(art.room_shapes(room, -x, -y)[1:])
        # It stands in a room's last tile, and comes last, to cover all the room.
        self._shade = self._add(
            [box(1 - ROOM_WIDTH, 1 - ROOM_HEIGHT, ROOM_WIDTH, ROOM_HEIGHT, UNREACHABLE)]
        )

    def sketch(self, text: str, *, is_beatable: bool) -> Sketch:
        dungeon = _read(text)
        tiles, is_present = dungeon.rooms.tiles, dungeon.rooms.is_present
        sprites = self._by_tiles[np.roll(tiles, 1, axis=2), tiles]
        for (y, x), by_kind in self._doors.items():
            sprites[..., y, x] = by_kind[tiles[..., y, x]]
        sprites[is_present, 0, 0] = _ROOM
        is_cut_off = is_present & ~reachable_rooms(dungeon.rooms, dungeon.start_room)
        sprites[is_cut_off, -1, -1] = self._shade
        actions = solve(dungeon, EVOLUTION_BUDGET).actions if is_beatable else ()
        grid = as_map(sprites)
        return Sketch(grid, np.transpose(np.divmod(replay(dungeon, actions), grid.shape[1])[::-1]))

    def _add(self, shapes: list[Shape]) -> int:
        self.sprites.append(shapes)
        return len(self.sprites) - 1


def _read(text: str) -> Dungeon:
    """Trust a stored dungeon. The checks of the world's reader would triple a page's time."""
    stored = json.loads(text)
    is_present = np.array([[room is not None for room in row] for row in stored["rooms"]])
    letters = "".join("".join(room) for row in stored["rooms"] for room in row if room)
    codes = np.frombuffer(letters.encode().translate(_TILES), np.uint8)
    tiles = np.full((*is_present.shape, *ROOM_SHAPE), WALL, np.uint8)
    tiles[is_present] = codes.reshape(-1, *ROOM_SHAPE)
    (start_x, start_y), (goal_x, goal_y) = stored["start_room"], stored["goal_room"]
    return Dungeon(Rooms(tiles, is_present), (start_x, start_y), (goal_x, goal_y))
