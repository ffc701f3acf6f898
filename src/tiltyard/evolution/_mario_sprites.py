"""Mario's sprites: one for each tile, and a few that depend on a neighbour."""

from collections.abc import Sequence

import numpy as np

from tiltyard.core._drawing import Shape
from tiltyard.core._task import Task
from tiltyard.evolution._sprites import Sketch
from tiltyard.worlds._tile_art import box, top_edges
from tiltyard.worlds.mario._art import CAP, EARTH, SKY, flag_shapes, hero_shapes, tile_shapes
from tiltyard.worlds.mario._search import search
from tiltyard.worlds.mario._task import course_of
from tiltyard.worlds.mario._tiles import CANNON_BASE, EMPTY, PIPE_TOP_RIGHT, PLANT_PIPE, SOLID

_BURIED, _WIDE_PLANT_PIPE, _FLAG = range(CANNON_BASE + 1, CANNON_BASE + 4)


class MarioPainter:
    backdrop, trail, fold_columns = SKY, CAP, 1

    def __init__(self) -> None:
        self.hero: Sequence[Shape] = hero_shapes()
        self.sprites: Sequence[Sequence[Shape]] = [
            *(tile_shapes(np.array([[kind]], np.uint8)) for kind in range(_BURIED)),
            [box(0, 0, 1, 1, EARTH)],
            tile_shapes(np.array([[PLANT_PIPE, PIPE_TOP_RIGHT]], np.uint8)),
            flag_shapes(0, 0),
        ]

    def sketch(self, task: Task, *, is_beatable: bool) -> Sketch:
        """The path of an unbeatable level leads to the farthest column that can be reached."""
        course = course_of(task)
        sprites, is_solid = course.tiles.copy(), course.tiles == SOLID
        sprites[is_solid & ~top_edges(is_solid)] = _BURIED
        is_wide = (sprites[:, :-1] == PLANT_PIPE) & (sprites[:, 1:] == PIPE_TOP_RIGHT)
        sprites[:, :-1][is_wide] = _WIDE_PLANT_PIPE
        if sprites[-2, course.goal_x] == EMPTY:
            sprites[-2, course.goal_x] = _FLAG
        states = course.walk(search(course).actions())
        return Sketch(sprites, np.array(states)[:, :2])
