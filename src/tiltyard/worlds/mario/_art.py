"""Tiles, enemies and Mario in simple shapes of our own. One tile is one unit."""

from collections.abc import Iterator

import numpy as np

from tiltyard.core._drawing import Circle, Drawing, Line, Shape, box
from tiltyard.worlds._tile_art import line, places, polygon, rectangles, runs, top_edges
from tiltyard.worlds.mario import _tiles as tile
from tiltyard.worlds.mario._tiles import MarioLevel, Tiles

SKY, WHITE, DARK = "#dcedf7", "#ffffff", "#2b3040"
EARTH, GRASS = "#8d6b52", "#72b35e"
BRICK, MORTAR = "#d48a5f", "#9c5a3a"
GOLD, OLD_GOLD, VIOLET = "#f5c542", "#b9850f", "#8b6fd0"
PIPE, PIPE_RIM, PLANT = "#4aa3a2", "#2f7f80", "#d6456b"
IRON, CAP = "#566074", "#e0312b"

_CAP = ((-0.58, -0.05), (-0.45, -0.48), (0, -0.65), (0.45, -0.45), (0.52, -0.25), (0.85, -0.05))
BLOOM = ((0, 0), (-0.4, -0.3), (-0.4, -0.8), (0, -0.45), (0.4, -0.8), (0.4, -0.3))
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


def flag_shapes(x: float, y: float) -> list[Shape]:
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
        yield polygon(x + (1 if is_wide else 0.5), y, BLOOM, PLANT)


def _cannons(drawn: Tiles) -> Iterator[Shape]:
    for y, x, height in runs((drawn == tile.CANNON_BASE).T):
        yield box(x + 0.2, y, 0.6, height, IRON)
    for x, y in places(drawn == tile.CANNON):
        yield polygon(x, y, _BARREL, DARK)
        yield Circle((x + 0.55, y + 0.55), 0.16, GOLD)


def _enemies(drawn: Tiles) -> Iterator[Shape]:
    for kind in _ENEMIES:
        for x, y in places(drawn == kind):
            yield from enemy_shapes(kind, x, y)


def enemy_shapes(kind: int, x: float, y: float, opacity: str = "") -> list[Shape]:
    """`opacity` is two hexadecimal digits."""
    outline, (right, down), colour = _ENEMIES[kind]
    eye = Circle((x + right, y + down), 0.15, DARK + opacity, WHITE + opacity, 0.08)
    return [polygon(x, y, outline, colour + opacity), eye]
