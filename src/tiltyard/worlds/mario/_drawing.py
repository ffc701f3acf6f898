"""Mario's pictures, in art of our own. One tile is one unit.

A long level is cut into strips that lie below each other, like lines of text.
"""

import math
from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tiltyard.core._drawing import Circle, Drawing, Figure, Line, Point, Pose, Shape, Text, box
from tiltyard.core._task import Action, Task, Verdict
from tiltyard.core._world import Options
from tiltyard.worlds._tile_art import line, places, polygon, rectangles, runs, top_edges
from tiltyard.worlds.mario import _tiles as tile
from tiltyard.worlds.mario._rules import State, TileMap, is_free, search
from tiltyard.worlds.mario._task import tile_map_of
from tiltyard.worlds.mario._tiles import EMPTY, OUTSIDE, MarioLevel, Tiles

SKY, WHITE, DARK = "#dcedf7", "#ffffff", "#2b3040"
EARTH, GRASS = "#8d6b52", "#72b35e"
BRICK, MORTAR = "#d48a5f", "#9c5a3a"
GOLD, OLD_GOLD, VIOLET = "#f5c542", "#b9850f", "#8b6fd0"
PIPE, PIPE_RIM, PLANT = "#4aa3a2", "#2f7f80", "#d6456b"
IRON, CAP = "#566074", "#e0312b"
SEARCHED, TRAIL = "#fdf0bd", "#2166c9"
FRAME_S, TRAIL_WIDTH = 0.1, 0.22
HERO_SCALE = 1.3  # larger than life, to be found in a long level
STRIP_COLUMNS = 64  # more only where the picture would otherwise be far taller than wide
RULER_ROWS, RULER_SPACING = 2, 10
_HIDDEN = Pose(0, 0, scale=0)

_CAP = ((-0.58, -0.05), (-0.45, -0.48), (0, -0.65), (0.45, -0.45), (0.52, -0.25), (0.85, -0.05))
_BLOOM = ((0, 0), (-0.4, -0.3), (-0.4, -0.8), (0, -0.45), (0.4, -0.8), (0.4, -0.3))
_BARREL = ((0, 0), (0.3, 0.15), (1, 0.15), (1, 0.85), (0.8, 1), (0, 1))
_BLOB = ((0.08, 1), (0.08, 0.55), (0.2, 0.3), (0.5, 0.18), (0.8, 0.3), (0.92, 0.55), (0.92, 1))
_SNAIL = ((0, 1), (0, 0.25), (0.15, 0.08), (0.4, 0.15), (0.45, 0.45), (0.8, 0.45), (1, 1))
_SPIKES = ((0.05, 1), (0, 0.3), (0.28, 0.45), (0.5, 0), (0.72, 0.45), (1, 0.3), (0.95, 1))
_ENEMIES = {  # outline, eye and colour
    tile.GOOMBA: (_BLOB, (0.38, 0.55), "#a0527c"),
    tile.GREEN_KOOPA: (_SNAIL, (0.22, 0.38), "#3c8f48"),
    tile.RED_KOOPA: (_SNAIL, (0.22, 0.38), "#d9483b"),
    tile.SPINY: (_SPIKES, (0.38, 0.68), "#e8801a"),
}


def draw_level(level: MarioLevel) -> Drawing:
    rows, columns = level.tiles.shape
    shapes = [box(0, 0, columns, rows, SKY), *tile_shapes(level.drawn())]
    return Drawing(width=columns, height=rows, background=shapes)


def tile_shapes(drawn: Tiles) -> list[Shape]:
    """Return all that stands in the sky. Pipes and cannons must be whole already."""
    parts = (_ground, _bricks, _prizes, _pipes, _cannons, _enemies)
    return [shape for part in parts for shape in part(drawn)]


def hero_shapes() -> list[Shape]:
    """Return the player, a round runner in a red cap, around the centre of his tile."""
    return [
        Circle((0, 0), 0.55, WHITE, DARK, 0.1),
        polygon(0, 0, _CAP, CAP),
        Circle((0.2, 0.14), 0.1, DARK),
    ]


def flag_shapes(x: int, y: int) -> list[Shape]:
    """Return a flag that stands in this tile."""
    return [
        polygon(x, y, [(0.7, -1.5), (-0.8, -1), (0.7, -0.4)], PLANT),
        line(x, y, [(0.7, -1.5), (0.7, 1)], DARK, 0.12),
    ]


def _ground(drawn: Tiles) -> Iterator[Shape]:
    is_solid = drawn == tile.SOLID
    for rectangle in rectangles(is_solid):
        yield box(*rectangle, EARTH)
    for x, y, width in runs(top_edges(is_solid)):
        yield box(x, y, width, 0.28, GRASS)


def _bricks(drawn: Tiles) -> Iterator[Shape]:
    for x, y, width in runs(drawn == tile.BREAKABLE):
        yield box(x, y, width, 1, BRICK)
        # One stroke goes round every brick of the run.
        joints = [(left, y + down) for left in range(x, x + width) for down in (0, 1, 0)]
        yield Line([*joints, (x + width, y), (x + width, y + 1), (x, y + 1)], MORTAR, 0.07)


def _prizes(drawn: Tiles) -> Iterator[Shape]:
    for x, y in places(drawn == tile.COIN_BLOCK):
        yield box(x + 0.03, y, 0.94, 1, OLD_GOLD)
        yield Circle((x + 0.5, y + 0.5), 0.28, GOLD)
    for x, y in places(drawn == tile.POWER_BLOCK):
        yield box(x + 0.03, y, 0.94, 1, VIOLET)
        yield polygon(x, y, [(0.5, 0.15), (0.8, 0.5), (0.5, 0.85), (0.2, 0.5)], WHITE)
    for x, y in places(drawn == tile.COIN):
        yield Circle((x + 0.5, y + 0.5), 0.3, GOLD, OLD_GOLD, 0.07)


def _pipes(drawn: Tiles) -> Iterator[Shape]:
    for x, y, width, height in rectangles(drawn == tile.PIPE_LEFT):
        yield box(x + 0.12, y, width - 0.12, height, PIPE)
    for x, y, width, height in rectangles(drawn == tile.PIPE_RIGHT):
        yield box(x, y, width - 0.12, height, PIPE)
    for x, y, width in runs(np.isin(drawn, (tile.PIPE, tile.PLANT_PIPE, tile.PIPE_TOP_RIGHT))):
        yield box(x, y, width, 1, PIPE_RIM)
    for x, y in places(drawn == tile.PLANT_PIPE):
        is_wide = tile.PIPE_TOP_RIGHT in drawn[y, x + 1 : x + 2]
        yield polygon(x + (1 if is_wide else 0.5), y, _BLOOM, PLANT)


def _cannons(drawn: Tiles) -> Iterator[Shape]:
    for y, x, height in runs((drawn == tile.CANNON_BASE).T):
        yield box(x + 0.2, y, 0.6, height, IRON)
    for x, y in places(drawn == tile.CANNON):
        yield polygon(x, y, _BARREL, DARK)
        yield Circle((x + 0.55, y + 0.55), 0.16, GOLD)


def _enemies(drawn: Tiles) -> Iterator[Shape]:
    for kind, (outline, (right, down), colour) in _ENEMIES.items():
        for x, y in places(drawn == kind):
            yield polygon(x, y, outline, colour)
            yield Circle((x + right, y + down), 0.15, DARK, WHITE, 0.08)


class _Strips:
    def __init__(self, tile_map: TileMap) -> None:
        self.rows, self.columns = tile_map.tiles.shape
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
    tile_map = tile_map_of(task)
    strips = _Strips(tile_map)
    found = search(tile_map) if verdict and verdict.kind != "unknown" else None
    background: list[Shape] = [
        box(*strips.corner(x, 0), min(strips.width, strips.columns - x), strips.rows, SKY)
        for x in range(0, strips.columns, strips.width)
    ]
    if found:
        background += _tint(tile_map, found.reached(), strips)
    background += tile_shapes(strips.wrap(tile_map.tiles, EMPTY))
    background += [*_ruler(tile_map, strips), *_flag(tile_map, strips)]
    if found and found.is_exhausted:
        background += _dead_end(tile_map.walk(found.actions()).tolist(), strips)
    return Drawing(
        width=strips.width,
        height=strips.count * strips.pitch,
        background=background,
        figures=_players(tile_map.walk(actions).tolist(), strips),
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
    figures = []
    for own in range(min(strips.count, 2)):
        poses = [pose if turn == own else _HIDDEN for turn, pose in turns]
        figures.append(Figure(hero_shapes(), poses, TRAIL, is_player=True))
    return figures


def _tint(tile_map: TileMap, reached: NDArray[np.bool_], strips: _Strips) -> list[Shape]:
    behind = np.zeros_like(reached)  # or sky would show around whatever Mario can stand on
    behind[1:] = reached[:-1] & ~is_free(tile_map.tiles[1:])
    return [box(*area, SEARCHED) for area in rectangles(strips.wrap(reached | behind, False))]


def _ruler(tile_map: TileMap, strips: _Strips) -> Iterator[Shape]:
    for x in range(tile_map.margin + RULER_SPACING - 1, strips.columns, RULER_SPACING):
        left, top = strips.centre(x, strips.rows)
        if 1 < left < strips.width - 1:
            yield Text((left, top + 0.3), str(tile_map.column(x)), 1.2, IRON)


def _flag(tile_map: TileMap, strips: _Strips) -> list[Shape]:
    """Stand the flag on the lowest ledge of the goal's column. Any height there wins."""
    free = is_free(tile_map.tiles[:, tile_map.goal_x])
    ledges = np.flatnonzero(free[:-1] & ~free[1:])
    return flag_shapes(*strips.corner(tile_map.goal_x, int(max(ledges, default=strips.rows - 2))))


def _dead_end(states: Sequence[State], strips: _Strips) -> Iterator[Shape]:
    """Trace the way to the farthest column, and bar it there."""
    for _, stretch in groupby(states, lambda state: state[0] // strips.width):
        yield Line([strips.centre(x, y) for x, y, _ in stretch], IRON, TRAIL_WIDTH / 2)
    left, top = strips.corner(states[-1][0], 0)
    yield box(left + 0.7, top, 0.3, strips.rows, CAP)
