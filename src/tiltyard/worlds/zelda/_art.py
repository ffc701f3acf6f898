"""Zelda's tiles as shapes, in art of our own. One tile is one unit."""

from collections.abc import Iterator

import numpy as np

from tiltyard.core._drawing import Circle, Drawing, Shape
from tiltyard.worlds._tile_art import box, line, places, polygon, rectangles, runs, top_edges
from tiltyard.worlds.zelda import _tiles as tile
from tiltyard.worlds.zelda._tiles import ROOM_SHAPE, Rooms, Tiles

VOID, WALL, WALL_FACE, FLOOR = "#232838", "#4d5873", "#7684a3", "#eee3cb"
WATER, SHORE = "#6db7dd", "#4a97c2"
WHITE, GOLD, OLD_GOLD, WOOD = "#ffffff", "#f5c542", "#a8740a", "#9c6b3f"
ENEMY, GEM, PUZZLE = "#c8463c", "#1fa37a", "#8b6fd0"
HERO = "#1f5fd6"

_DOOR_COLOURS = {
    tile.PLAIN_DOOR: FLOOR,
    tile.LOCKED_DOOR: GOLD,
    tile.BOMBABLE_DOOR: "#b59a86",
    tile.SOFT_LOCKED_DOOR: "#e89a90",
    tile.PUZZLE_DOOR: PUZZLE,
}
_PUSHES = {
    tile.BLOCK_UP: (0, -1),
    tile.BLOCK_DOWN: (0, 1),
    tile.BLOCK_LEFT: (-1, 0),
    tile.BLOCK_RIGHT: (1, 0),
}
_BAT = ((0, 0.2), (0.5, 0.35), (1, 0.2), (0.9, 0.7), (0.7, 0.6), (0.5, 0.9), (0.3, 0.6), (0.1, 0.7))
_GEM = ((0.25, 0.1), (0.75, 0.1), (1, 0.4), (0.5, 1), (0, 0.4))
_CRACK = ((-0.3, -0.4), (0.15, -0.12), (-0.15, 0.12), (0.3, 0.4))
_BARS = ((-0.25, -0.35), (-0.25, 0.35), (0, 0.35), (0, -0.35), (0.25, -0.35), (0.25, 0.35))


def draw_rooms(rooms: Rooms) -> Drawing:
    """Draw a dungeon. The room in slot x, y has its corner at 16 x, 11 y."""
    height, width = np.multiply(rooms.is_present.shape, ROOM_SHAPE).tolist()
    shapes: list[Shape] = [box(0, 0, width, height, VOID)]
    for x, y in places(rooms.is_present):
        shapes += room_shapes(rooms.tiles[y, x], x * ROOM_SHAPE[1], y * ROOM_SHAPE[0])
    return Drawing(width=width, height=height, background=shapes)


def room_shapes(room: Tiles, left: int = 0, top: int = 0) -> list[Shape]:
    """Return one room with its doors and all that lies in it."""
    shapes = [*_ground(room, left, top), *_doors(room, left, top)]
    for x, y in places((room >= tile.ENEMY) & (room < tile.PLAIN_DOOR)):
        shapes += item_shapes(int(room[y, x]), left + x, top + y)
    return shapes


def item_shapes(kind: int, x: float, y: float) -> list[Shape]:
    """Return an enemy, key, raft, goal or push block, without the floor under it."""
    match kind:
        case tile.ENEMY:
            return [polygon(x, y, _BAT, ENEMY), Circle((x + 0.5, y + 0.55), 0.1, WHITE)]
        case tile.KEY:
            shaft = line(x, y, [(0.4, 0.5), (0.9, 0.5), (0.9, 0.8)], OLD_GOLD, 0.16)
            return [shaft, Circle((x + 0.28, y + 0.5), 0.26, GOLD, OLD_GOLD, 0.11)]
        case tile.RAFT:
            sail = polygon(x, y, [(0.4, 0), (0.9, 0.58), (0.4, 0.58)], SHORE)
            return [sail, polygon(x, y, [(0, 0.65), (1, 0.65), (0.85, 0.95), (0.15, 0.95)], WOOD)]
        case tile.GOAL:
            return [polygon(x, y, _GEM, GEM), line(x, y, [(0.2, 0.4), (0.8, 0.4)], WHITE, 0.07)]
    right, down = (0.3 * step for step in _PUSHES[kind])
    arrow = [(right, down), (down - right, right - down), (-down - right, -right - down)]
    return [box(x + 0.04, y + 0.04, 0.92, 0.92, PUZZLE), polygon(x + 0.5, y + 0.5, arrow, WHITE)]


def hero_shapes() -> list[Shape]:
    """Return the hero, around the middle of a tile."""
    eyes = [Circle((x, -0.08), 0.11, WHITE) for x in (-0.19, 0.19)]
    return [Circle((0, 0), 0.55, HERO, WHITE, 0.08), *eyes]


def _ground(room: Tiles, left: int, top: int) -> Iterator[Shape]:
    rows, columns = room.shape
    yield box(left + 0.06, top + 0.06, columns - 0.12, rows - 0.12, WALL)  # the gap parts rooms
    is_wall = (room == tile.WALL) | (room >= tile.PLAIN_DOOR)
    for mask, colour in ((~is_wall, FLOOR), (room == tile.WATER, WATER)):
        for x, y, width, height in rectangles(mask):
            yield box(left + x, top + y, width, height, colour)
    for x, y, width in runs(top_edges(room == tile.WATER)):
        yield box(left + x, top + y, width, 0.2, SHORE)
    for x, y, width in runs(top_edges(~is_wall)[1:]):
        yield box(left + x, top + y + 0.7, width, 0.3, WALL_FACE)


def _doors(room: Tiles, left: int, top: int) -> Iterator[Shape]:
    rows, columns = room.shape
    for kind, colour in _DOOR_COLOURS.items():
        for x, y, width, height in rectangles(room == kind):
            # A passage through the outer wall, so that facing doors meet.
            first_x, end_x = _to_edges(x, width, columns)
            first_y, end_y = _to_edges(y, height, rows)
            yield box(left + first_x, top + first_y, end_x - first_x, end_y - first_y, FLOOR)
            if kind != tile.PLAIN_DOOR:
                yield box(left + x, top + y, width, height, colour)
                yield _emblem(kind, left + x + width / 2, top + y + height / 2)


def _to_edges(start: int, length: int, size: int) -> tuple[int, int]:
    return 0 if start == 1 else start, size if start + length == size - 1 else start + length


def _emblem(kind: int, x: float, y: float) -> Shape:
    """Return the mark that tells doors apart without their colours."""
    match kind:
        case tile.LOCKED_DOOR:
            return Circle((x, y), 0.24, VOID)
        case tile.BOMBABLE_DOOR:
            return line(x, y, _CRACK, VOID, 0.12)
        case tile.SOFT_LOCKED_DOOR:
            return line(x, y, _BARS, VOID, 0.1)
    return polygon(x, y, [(0, -0.35), (0.35, 0), (0, 0.35), (-0.35, 0)], WHITE)
