"""Mario's sprites: one for each tile, and a few that depend on a neighbour."""

from pathlib import Path

import numpy as np

from tiltyard.core._drawing import Shape
from tiltyard.core._source import Source
from tiltyard.levels._sprites import Sketch
from tiltyard.worlds._tile_art import box, top_edges
from tiltyard.worlds.mario._drawing import CAP, EARTH, SKY, flag_shapes, hero_shapes, tile_shapes
from tiltyard.worlds.mario._rules import make_tile_map, search
from tiltyard.worlds.mario._text import read_level
from tiltyard.worlds.mario._tiles import CANNON_BASE, EMPTY, PIPE_TOP_RIGHT, PLANT_PIPE, SOLID

_BURIED, _WIDE_PLANT_PIPE, _FLAG = range(CANNON_BASE + 1, CANNON_BASE + 4)


class MarioPainter:
    backdrop, trail, fold_columns = SKY, CAP, 1

    def __init__(self) -> None:
        self.hero = hero_shapes()
        self.sprites: list[list[Shape]] = [
            *(tile_shapes(np.array([[kind]], np.uint8)) for kind in range(_BURIED)),
            [box(0, 0, 1, 1, EARTH)],
            tile_shapes(np.array([[PLANT_PIPE, PIPE_TOP_RIGHT]], np.uint8)),
            flag_shapes(0, 0),
        ]

    def sketch(self, text: str, *, is_beatable: bool) -> Sketch:
        """The path of an unbeatable level leads to the farthest column that can be reached."""
        tile_map = make_tile_map(read_level(Source(text, Path("level.txt"))).level)
        sprites, is_solid = tile_map.tiles.copy(), tile_map.tiles == SOLID
        sprites[is_solid & ~top_edges(is_solid)] = _BURIED
        is_wide = (sprites[:, :-1] == PLANT_PIPE) & (sprites[:, 1:] == PIPE_TOP_RIGHT)
        sprites[:, :-1][is_wide] = _WIDE_PLANT_PIPE
        if sprites[-2, tile_map.goal_x] == EMPTY:
            sprites[-2, tile_map.goal_x] = _FLAG
        return Sketch(sprites, tile_map.walk(search(tile_map).actions())[:, :2])
