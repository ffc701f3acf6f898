"""Levels as grids of numbered sprites, so that a page can hold thousands and paint them itself.

One tile is one unit. A sprite may overflow its tile, and higher numbers cover lower. A long level
may be folded at multiples of `fold_columns`.
"""

import json
from pathlib import Path
from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from tiltyard.core._drawing import Circle, Shape, box
from tiltyard.core._source import Source
from tiltyard.core._task import VerdictKind
from tiltyard.core._world import Options
from tiltyard.levels._settings import ARCHIVE_BUDGET
from tiltyard.worlds._tile_art import top_edges
from tiltyard.worlds.mario._art import CAP, EARTH, SKY, flag_shapes, hero_shapes, tile_shapes
from tiltyard.worlds.mario._game.level import MARIO, make_game_level
from tiltyard.worlds.mario._game.prover import prove
from tiltyard.worlds.mario._game.ticks import start_game
from tiltyard.worlds.mario._text import read_level
from tiltyard.worlds.mario._tile_model.rules import make_tile_map, search
from tiltyard.worlds.mario._tiles import (
    CANNON_BASE,
    EMPTY,
    PIPE_TOP_RIGHT,
    PLANT_PIPE,
    SOLID,
    MarioLevel,
    Tiles,
)
from tiltyard.worlds.zelda import _drawing as art
from tiltyard.worlds.zelda import _tiles as zelda
from tiltyard.worlds.zelda._rules import ROOM_HEIGHT, ROOM_WIDTH, as_map, replay
from tiltyard.worlds.zelda._solver import EVOLUTION_BUDGET, solve
from tiltyard.worlds.zelda._tiles import ROOM_SHAPE, Dungeon, Rooms

_BURIED, _WIDE_PLANT_PIPE, _FLAG = range(CANNON_BASE + 1, CANNON_BASE + 4)  # Mario's extra sprites
_KINDS = zelda.PUZZLE_DOOR + 1  # of Zelda's tiles
_NOTHING, _ROOM = 0, 1  # Zelda's first sprites
_TILES = bytes.maketrans(zelda.CHARACTERS.encode(), bytes(range(_KINDS)))


class SpriteGrid(NamedTuple):
    sprites: NDArray[np.uint8]  # (rows, columns)
    path: NDArray[np.int64]  # (steps + 1, 2): x and y, from the start; a solution if there is one


class MarioSprites:
    """A sprite for each tile, and a few that depend on a neighbour."""

    backdrop, trail, fold_columns = SKY, CAP, 1

    def __init__(self) -> None:
        self.hero = hero_shapes()
        self.sprites: list[list[Shape]] = [
            *(tile_shapes(np.array([[kind]], np.uint8)) for kind in range(_BURIED)),
            [box(0, 0, 1, 1, EARTH)],
            tile_shapes(np.array([[PLANT_PIPE, PIPE_TOP_RIGHT]], np.uint8)),
            flag_shapes(0, 0),
        ]

    def sprite_grid(self, text: str, *, is_beatable: bool) -> SpriteGrid:
        """In the tile model, where an unbeatable level's path leads as far as any can."""
        tile_map = make_tile_map(_read_mario(text))
        path = tile_map.walk(search(tile_map).actions())[:, :2]
        return SpriteGrid(_mario_sprites(tile_map.tiles), path)


def judge_in_game(text: str, options: Options) -> tuple[VerdictKind, SpriteGrid]:
    """Return the game's verdict on a Mario level, and its picture with any solution."""
    level = _read_mario(text)
    game_level = make_game_level(level)
    verdict = prove(game_level, options, ARCHIVE_BUDGET)
    bodies = start_game(game_level, options).play(verdict.solution or ()).bodies
    mario = bodies[bodies["kind"] == MARIO]
    path = np.column_stack([mario["x"], np.maximum(mario["y"], 0)]).astype(np.int64) // 16
    return verdict.kind, SpriteGrid(_mario_sprites(level.drawn()), path)


def _read_mario(text: str) -> MarioLevel:
    return read_level(Source(text, Path("level.txt"), is_stored=True)).level


def _mario_sprites(tiles: Tiles) -> Tiles:
    sprites, is_solid = tiles.copy(), tiles == SOLID
    sprites[is_solid & ~top_edges(is_solid)] = _BURIED
    is_wide = (sprites[:, :-1] == PLANT_PIPE) & (sprites[:, 1:] == PIPE_TOP_RIGHT)
    sprites[:, :-1][is_wide] = _WIDE_PLANT_PIPE
    if sprites[-2, -1] == EMPTY:
        sprites[-2, -1] = _FLAG
    return sprites


class ZeldaSprites:
    """Sprites for tiles, their variants by what lies above them, doors and whole rooms."""

    backdrop, trail, fold_columns = art.VOID, art.HERO, ROOM_WIDTH

    def __init__(self) -> None:
        self.hero = art.hero_shapes()
        walls = np.full(ROOM_SHAPE, zelda.WALL, np.uint8)
        self.sprites: list[list[Shape]] = [[], art.room_shapes(walls)]
        self._by_tiles = np.full((_KINDS, _KINDS), _NOTHING, np.uint8)  # above, and here
        for kind in sorted({*range(zelda.PLAIN_DOOR)} - {zelda.WALL}):
            # The art of a bit of a room starts with its walls, which are there already.
            below_wall = np.array([[zelda.WALL], [kind]], np.uint8)
            ring = [Circle((0.5, 0.5), 0.85, None, art.GEM, 0.2)] * (kind == zelda.GOAL)
            self._by_tiles[:, kind] = self._add([*art.room_shapes(below_wall[1:])[1:], *ring])
            shaded = self._add([*art.room_shapes(below_wall, top=-1)[1:], *ring])
            self._by_tiles[[zelda.WALL, *range(zelda.PLAIN_DOOR, _KINDS)], kind] = shaded
        self._by_tiles[zelda.WATER, zelda.WATER] = self._add([box(0, 0, 1, 1, art.WATER)])
        self._doors = {}  # sprites by kind, for the first tile of each doorway
        for doorway in zelda.DOORWAYS.values():
            y, x = (part.start for part in doorway[1:])
            self._doors[y, x] = np.full(_KINDS, _NOTHING, np.uint8)
            for kind in range(zelda.PLAIN_DOOR, _KINDS):
                room = walls.copy()
                room[doorway] = kind
                self._doors[y, x][kind] = self._add(art.room_shapes(room, -x, -y)[1:])
        # It stands in a room's last tile, and comes last, to cover all the room.
        shade = box(1 - ROOM_WIDTH, 1 - ROOM_HEIGHT, ROOM_WIDTH, ROOM_HEIGHT, art.UNREACHABLE)
        self._shade = self._add([shade])

    def sprite_grid(self, text: str, *, is_beatable: bool) -> SpriteGrid:
        dungeon = _read(text)
        tiles, is_present = dungeon.rooms.tiles, dungeon.rooms.is_present
        sprites = self._by_tiles[np.roll(tiles, 1, axis=2), tiles]
        for (y, x), by_kind in self._doors.items():
            sprites[..., y, x] = by_kind[tiles[..., y, x]]
        sprites[is_present, 0, 0] = _ROOM
        is_cut_off = is_present & ~zelda.reachable_rooms(dungeon.rooms, dungeon.start_room)
        sprites[is_cut_off, -1, -1] = self._shade
        actions = solve(dungeon, EVOLUTION_BUDGET).actions if is_beatable else ()
        grid = as_map(sprites)
        rows, columns = np.divmod(replay(dungeon, actions), grid.shape[1])
        return SpriteGrid(grid, np.column_stack([columns, rows]))

    def _add(self, shapes: list[Shape]) -> int:
        self.sprites.append(shapes)
        return len(self.sprites) - 1


SpriteSet: TypeAlias = MarioSprites | ZeldaSprites
SPRITE_SETS: dict[str, type[SpriteSet]] = {"mario": MarioSprites, "zelda": ZeldaSprites}


def _read(text: str) -> Dungeon:
    """Trust a stored dungeon. The checks of the world's reader would triple a page's time."""
    stored = json.loads(text)
    is_present = np.array([[room is not None for room in row] for row in stored["rooms"]])
    letters = "".join("".join(room) for row in stored["rooms"] for room in row if room)
    codes = np.frombuffer(letters.encode().translate(_TILES), np.uint8)
    tiles = np.full((*is_present.shape, *ROOM_SHAPE), zelda.WALL, np.uint8)
    tiles[is_present] = codes.reshape(-1, *ROOM_SHAPE)
    (start_x, start_y), (goal_x, goal_y) = stored["start_room"], stored["goal_room"]
    return Dungeon(Rooms(tiles, is_present), (start_x, start_y), (goal_x, goal_y))
