"""A dungeon from above, with the hero's way through it."""

from collections.abc import Iterator, Sequence
from itertools import accumulate, pairwise

import numpy as np

from tiltyard.core._drawing import Circle, Drawing, Figure, Pose, Shape, Text
from tiltyard.core._task import Action, Task, Verdict
from tiltyard.core._world import Options
from tiltyard.worlds._tile_art import box, places, rectangles
from tiltyard.worlds.zelda import _tiles as tile
from tiltyard.worlds.zelda._art import (
    FLOOR,
    GEM,
    HERO,
    VOID,
    WHITE,
    draw_rooms,
    hero_shapes,
    item_shapes,
    room_shapes,
)
from tiltyard.worlds.zelda._dungeon import Dungeon, reachable_rooms
from tiltyard.worlds.zelda._rules import (
    ROOM_HEIGHT,
    ROOM_WIDTH,
    Board,
    Hero,
    as_map,
    lock_doorways,
    make_board,
    move,
)
from tiltyard.worlds.zelda._solver import EVOLUTION_BUDGET, solve
from tiltyard.worlds.zelda._task import dungeon_of, ends_of
from tiltyard.worlds.zelda._tiles import Rooms, Tiles

SEARCHED, UNREACHABLE = "#3ecf8e40", f"{VOID}b4"
FRAME_S, TRAIL_WIDTH = 0.1, 0.3


def draw(
    task: Task, options: Options, actions: Sequence[Action], verdict: Verdict | None
) -> Drawing:
    """Dim the rooms that no doors lead to. With a verdict, tint the searched tiles too."""
    if None in ends_of(task, options):
        return _with_numbers(task.content.rooms)
    dungeon = dungeon_of(task, options)
    board = make_board(dungeon)
    heroes = list(
        accumulate(actions, lambda hero, step: move(board, hero, step), initial=Hero(board.start))
    )
    rooms = dungeon.rooms
    is_reached = reachable_rooms(rooms, dungeon.start_room)
    # What can be picked up is a figure, so that it can vanish.
    is_loose = np.isin(rooms.tiles, (tile.KEY, tile.RAFT)) & is_reached[..., None, None]
    ground = draw_rooms(Rooms(np.where(is_loose, tile.FLOOR, rooms.tiles), rooms.is_present))
    background = [*ground.background, *(_searched(dungeon, board, verdict) if verdict else ())]
    background += [
        box(x * ROOM_WIDTH, y * ROOM_HEIGHT, ROOM_WIDTH, ROOM_HEIGHT, UNREACHABLE)
        for x, y in places(rooms.is_present & ~is_reached)
    ]
    for cell, colour in (board.start, HERO), (int((board.tiles == tile.GOAL).argmax()), GEM):
        background.append(Circle(_pose(board, cell)[:2], 0.85, None, colour, 0.2))
    player = Figure(hero_shapes(), [_pose(board, h.cell) for h in heroes], HERO, is_player=True)
    return Drawing(
        width=ground.width,
        height=ground.height,
        background=background,
        figures=[*_openings(board, heroes), *_items(board, rooms.tiles * is_loose, heroes), player],
        trail_width=TRAIL_WIDTH,
        frame_count=len(heroes),
        frame_s=FRAME_S,
    )


def draw_view(room: Tiles, x: int, y: int) -> Drawing:
    """Draw the room that the agent sees, in the middle of a square."""
    top = (ROOM_WIDTH - ROOM_HEIGHT) // 2
    return Drawing(
        width=ROOM_WIDTH,
        height=ROOM_WIDTH,
        background=[box(0, 0, ROOM_WIDTH, ROOM_WIDTH, VOID), *room_shapes(room, 0, top)],
        figures=[Figure(hero_shapes(), [Pose(x + 0.5, top + y + 0.5)])],
    )


def _with_numbers(rooms: Rooms) -> Drawing:
    """Write each room's x and y on it, so that a start and a goal can be chosen."""
    ground = draw_rooms(rooms)
    shapes = list(ground.background)
    for x, y in places(rooms.is_present):
        centre = (x + 0.5) * ROOM_WIDTH, (y + 0.5) * ROOM_HEIGHT
        shapes += [Circle(centre, 2.6, f"{VOID}d0"), Text(centre, f"{x},{y}", 2.6, WHITE)]
    return Drawing(width=ground.width, height=ground.height, background=shapes)


def _searched(dungeon: Dungeon, board: Board, verdict: Verdict) -> list[Shape]:
    # An impossible verdict's tiles are its argument, so that search runs to its end.
    route = solve(dungeon, None if verdict.kind == "impossible" else EVOLUTION_BUDGET)
    return [box(*area, SEARCHED) for area in rectangles(route.searched.reshape(-1, board.width))]


def _pose(board: Board, cell: int) -> Pose:
    y, x = divmod(cell, board.width)
    return Pose(x + 0.5, y + 0.5)


def _items(board: Board, loose: Tiles, heroes: list[Hero]) -> Iterator[Figure]:
    first_frames = {hero.cell: frame for frame, hero in reversed(list(enumerate(heroes))) if frame}
    for cell in np.flatnonzero(as_map(loose)).tolist():
        shown = _pose(board, cell)
        poses = [shown] * first_frames.get(cell, 1)
        poses += [shown._replace(scale=0)] * (cell in first_frames)
        yield Figure(item_shapes(int(board.tiles[cell]), -0.5, -0.5), poses)


def _openings(board: Board, heroes: list[Hero]) -> Iterator[Figure]:
    """Cover each lock with floor, from the step that opens it."""
    doorways = lock_doorways(board)
    for frame, (before, hero) in enumerate(pairwise(heroes), 1):
        if len(hero.opened) > len(before.opened):
            [lock] = hero.opened - before.opened
            rows, columns = np.divmod(doorways[lock], board.width)
            cover = box(0, 0, int(np.ptp(columns)) + 1, int(np.ptp(rows)) + 1, FLOOR)
            shown = Pose(int(columns.min()), int(rows.min()))
            yield Figure([cover], [*[shown._replace(scale=0)] * frame, shown])
