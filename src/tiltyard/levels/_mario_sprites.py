"""Mario's sprites: one for each tile, and a few that depend on a neighbour."""

from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from tiltyard.core._drawing import Shape
from tiltyard.core._kernels import kernel
from tiltyard.core._source import Source
from tiltyard.levels._sprites import Sketch
from tiltyard.worlds._tile_art import box, top_edges
from tiltyard.worlds.mario._art import CAP, EARTH, SKY, flag_shapes, hero_shapes, tile_shapes
from tiltyard.worlds.mario._rules import State, advance, lay_out
from tiltyard.worlds.mario._search import search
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
        course = lay_out(read_level(Source(text, Path("level.txt"))).level)
        sprites, is_solid = course.tiles.copy(), course.tiles == SOLID
        sprites[is_solid & ~top_edges(is_solid)] = _BURIED
        is_wide = (sprites[:, :-1] == PLANT_PIPE) & (sprites[:, 1:] == PIPE_TOP_RIGHT)
        sprites[:, :-1][is_wide] = _WIDE_PLANT_PIPE
        if sprites[-2, course.goal_x] == EMPTY:
            sprites[-2, course.goal_x] = _FLAG
        actions = np.array(search(course).actions(), np.int64)
        path = np.empty((len(actions) + 1, 2), np.int64)
        _follow(course.free, course.start, actions, path)
        return Sketch(sprites, path)


@kernel
def _follow(
    free: NDArray[np.bool_], state: State, actions: NDArray[np.int64], path: NDArray[np.int64]
) -> None:
    """Do as `Course.walk` does, which would take a third of a page's time."""
    path[0, 0], path[0, 1], _ = state
    for step in range(len(actions)):
        state = advance(free, state, actions[step])
        path[step + 1, 0], path[step + 1, 1], _ = state
