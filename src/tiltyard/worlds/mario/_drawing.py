"""A level cut into strips that lie below each other, like lines of text, and Mario's way."""

import math
from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tiltyard.core._drawing import Drawing, Figure, Line, Point, Pose, Shape, Text
from tiltyard.core._task import Action, Task, Verdict
from tiltyard.core._world import Options
from tiltyard.worlds._tile_art import box, rectangles
from tiltyard.worlds.mario._art import CAP, DARK, IRON, SKY, flag_shapes, hero_shapes, tile_shapes
from tiltyard.worlds.mario._rules import Course, State
from tiltyard.worlds.mario._search import search
from tiltyard.worlds.mario._task import course_of
from tiltyard.worlds.mario._tiles import EMPTY, OUTSIDE, Tiles

SEARCHED, TRAIL = "#fdf0bd", "#2166c9"
FRAME_S, TRAIL_WIDTH = 0.1, 0.22
HERO_SCALE = 1.3  # larger than life, to be found in a long level
STRIP_COLUMNS = 64  # more only where the picture would otherwise be far taller than wide
RULER_ROWS, RULER_SPACING = 2, 10
_HIDDEN = Pose(0, 0, scale=0)


class _Strips:
    def __init__(self, course: Course) -> None:
        self.rows, self.columns = course.tiles.shape
        self.pitch = self.rows + RULER_ROWS
        square = math.sqrt(self.columns / self.pitch)
        self.width = math.ceil(self.columns / math.ceil(min(self.columns / STRIP_COLUMNS, square)))
        self.count = math.ceil(self.columns / self.width)

    def wrap(self, grid: NDArray[Any], fill: int) -> NDArray[Any]:
        spare = self.count * self.width - self.columns
        padded = np.pad(grid, ((0, RULER_ROWS), (0, spare)), constant_values=fill)
        return np.vstack(np.hsplit(padded, self.count))

    def corner(self, x: int, y: int) -> tuple[int, int]:
        strip, left = divmod(x, self.width)
        return left, strip * self.pitch + y

    def centre(self, x: int, y: int) -> Point:
        left, top = self.corner(x, y)
        return left + 0.5, top + 0.5


def draw(
    task: Task, options: Options, actions: Sequence[Action], verdict: Verdict | None
) -> Drawing:
    """With a verdict, tint the searched tiles. If they are all there are, mark where they end."""
    course = course_of(task)
    strips = _Strips(course)
    found = search(course) if verdict and verdict.kind != "unknown" else None
    background: list[Shape] = [
        box(*strips.corner(x, 0), min(strips.width, strips.columns - x), strips.rows, SKY)
        for x in range(0, strips.columns, strips.width)
    ]
    if found:
        background += _tint(course, found.reached(), strips)
    background += tile_shapes(strips.wrap(course.tiles, EMPTY))
    background += [*_ruler(course, strips), *_flag(course, strips)]
    if found and found.is_exhausted:
        background += _dead_end(course.walk(found.actions()), strips)
    return Drawing(
        width=strips.width,
        height=strips.count * strips.pitch,
        background=background,
        figures=_players(course.walk(actions), strips),
        trail_width=TRAIL_WIDTH,
        frame_count=len(actions) + 1,
        frame_s=FRAME_S,
        still_frame=len(actions),
    )


def draw_view(view: Tiles) -> Drawing:
    """Draw what the agent sees, with Mario in the middle."""
    side = len(view)
    beyond = [box(*area, DARK) for area in rectangles(view == OUTSIDE)]
    return Drawing(
        width=side,
        height=side,
        background=[box(0, 0, side, side, SKY), *beyond, *tile_shapes(view)],
        figures=[Figure(hero_shapes(), [Pose(side / 2, side / 2)])],
    )


def _players(states: Sequence[State], strips: _Strips) -> list[Figure]:
    """Let two figures take the strips in turns, so that no trail runs from one to the next."""
    turns = [
        (x // strips.width % 2, Pose(*strips.centre(x, y), scale=HERO_SCALE)) for x, y, _ in states
    ]
    return [
        Figure(
            hero_shapes(),
            [pose if turn == own else _HIDDEN for turn, pose in turns],
            trail=TRAIL,
            is_player=True,
        )
        for own in range(min(strips.count, 2))
    ]


def _tint(course: Course, reached: NDArray[np.bool_], strips: _Strips) -> list[Shape]:
    behind = np.zeros_like(reached)  # or sky would show around whatever Mario can stand on
    behind[1:] = reached[:-1] & ~course.free[1:]
    return [box(*area, SEARCHED) for area in rectangles(strips.wrap(reached | behind, False))]


def _ruler(course: Course, strips: _Strips) -> Iterator[Shape]:
    for x in range(course.margin + RULER_SPACING - 1, strips.columns, RULER_SPACING):
        left, top = strips.centre(x, strips.rows)
        if 1 < left < strips.width - 1:
            yield Text((left, top + 0.3), str(course.column(x)), 1.2, IRON)


def _flag(course: Course, strips: _Strips) -> list[Shape]:
    """Stand the flag on the lowest ledge of the goal's column. Any height there wins."""
    free = course.free[:, course.goal_x]
    ledges = np.flatnonzero(free[:-1] & ~free[1:])
    return flag_shapes(*strips.corner(course.goal_x, int(max(ledges, default=strips.rows - 2))))


def _dead_end(states: Sequence[State], strips: _Strips) -> Iterator[Shape]:
    """Trace the way to the farthest column, and bar it there."""
    for _, stretch in groupby(states, lambda state: state[0] // strips.width):
        yield Line([strips.centre(x, y) for x, y, _ in stretch], IRON, TRAIL_WIDTH / 2)
    left, top = strips.corner(states[-1][0], 0)
    yield box(left + 0.7, top, 0.3, strips.rows, CAP)
