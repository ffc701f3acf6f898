"""A dungeon from above with the hero's path, in art of our own. One tile is one unit."""

from collections.abc import Iterator, Sequence

import numpy as np

from tiltyard.core._drawing import Circle, Drawing, Figure, Pose, Shape, Text, box
from tiltyard.core._task import Action, Task, Verdict
from tiltyard.core._world import Options
from tiltyard.worlds._tile_art import line, places, polygon, rectangles, runs, top_edges
from tiltyard.worlds.zelda import _rules as rules
from tiltyard.worlds.zelda import _tiles as tile
from tiltyard.worlds.zelda._rules import ROOM_HEIGHT, ROOM_WIDTH, Board
from tiltyard.worlds.zelda._solver import EVOLUTION_BUDGET, solve
from tiltyard.worlds.zelda._task import dungeon_of, ends_of
from tiltyard.worlds.zelda._tiles import ROOM_SHAPE, Dungeon, Rooms, Tiles, reachable_rooms

VOID, WALL, WALL_FACE, FLOOR = "#232838", "#4d5873", "#7684a3", "#eee3cb"
WATER, SHORE = "#6db7dd", "#4a97c2"
WHITE, GOLD, OLD_GOLD, WOOD = "#ffffff", "#f5c542", "#a8740a", "#9c6b3f"
ENEMY, GEM, PUZZLE = "#c8463c", "#1fa37a", "#8b6fd0"
HERO = "#1f5fd6"
SEARCHED, UNREACHABLE = "#3ecf8e40", f"{VOID}b4"
FRAME_S, TRAIL_WIDTH = 0.1, 0.3

_DOOR_COLOURS = {
    tile.PLAIN_DOOR: FLOOR,
    tile.LOCKED_DOOR: GOLD,
    tile.BOMBABLE_DOOR: "#b59a86",
    tile.SOFT_LOCKED_DOOR: "#e89a90",
    tile.PUZZLE_DOOR: PUZZLE,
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
    right, down = (0.3 * step for step in tile.STEPS[kind - tile.BLOCK_UP])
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


def draw(
    task: Task, options: Options, actions: Sequence[Action], verdict: Verdict | None
) -> Drawing:
    """Dim the rooms that no doors lead to. With a verdict, tint the searched tiles too."""
    if None in ends_of(task, options):
        return _with_numbers(task.content.rooms)
    dungeon = dungeon_of(task, options)
    rooms, board = dungeon.rooms, rules.make_board(dungeon)
    cells = rules.replay(dungeon, actions).tolist()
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
    items = _items(board, rooms.tiles * is_loose, cells)
    player = Figure(hero_shapes(), [_pose(board, cell) for cell in cells], HERO, is_player=True)
    return Drawing(
        width=ground.width,
        height=ground.height,
        background=background,
        figures=[*_openings(board, cells, actions), *items, player],
        trail_width=TRAIL_WIDTH,
        frame_count=len(cells),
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


def _items(board: Board, loose: Tiles, cells: list[int]) -> Iterator[Figure]:
    first_frames = {cell: frame for frame, cell in reversed(list(enumerate(cells))) if frame}
    for cell in np.flatnonzero(rules.as_map(loose)).tolist():
        shown = _pose(board, cell)
        poses = [shown] * first_frames.get(cell, 1)
        poses += [shown._replace(scale=0)] * (cell in first_frames)
        yield Figure(item_shapes(int(board.tiles[cell]), -0.5, -0.5), poses)


def _openings(board: Board, cells: list[int], actions: Sequence[Action]) -> Iterator[Figure]:
    """Cover each lock with floor, from the step that opens it."""
    opened = {rules.NONE}
    for frame, action in enumerate(actions, 1):
        lock = board.locks.item(cells[frame - 1], action)
        if lock not in opened and cells[frame] != cells[frame - 1]:
            opened.add(lock)
            doorsteps, ways = np.nonzero(board.locks == lock)
            strides = np.array(tile.STEPS)[ways] @ (1, board.width)
            doors = [doorsteps + strides, board.successors[1, doorsteps, ways] - strides]
            rows, columns = np.divmod(doors, board.width)
            cover = box(0, 0, int(np.ptp(columns)) + 1, int(np.ptp(rows)) + 1, FLOOR)
            shown = Pose(int(columns.min()), int(rows.min()))
            yield Figure([cover], [*[shown._replace(scale=0)] * frame, shown])
