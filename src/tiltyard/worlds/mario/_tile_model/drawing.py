"""Pictures of the tile model."""

from collections.abc import Iterator, Sequence
from itertools import groupby

import numpy as np

from tiltyard.core._drawing import Drawing, Figure, Line, Pose, Shape, box
from tiltyard.core._task import Action, Verdict
from tiltyard.worlds._tile_art import rectangles
from tiltyard.worlds.mario._art import DARK, IRON, SKY, flag_shapes, hero_shapes, tile_shapes
from tiltyard.worlds.mario._strips import TRAIL_WIDTH, Strips
from tiltyard.worlds.mario._tile_model.rules import State, TileMap, is_free, search
from tiltyard.worlds.mario._tiles import EMPTY, OUTSIDE, Tiles

FRAME_S = 0.1
HERO_SCALE = 1.3  # larger than life, to be found in a long level


def draw(tile_map: TileMap, actions: Sequence[Action], verdict: Verdict | None) -> Drawing:
    """With a verdict, tint the searched tiles. If they are all there are, mark where they end."""
    rows, columns = tile_map.tiles.shape
    strips = Strips(rows, columns, tile_map.margin)
    found = search(tile_map) if verdict and verdict.kind != "unknown" else None
    background = list(strips.backdrop())
    if found:
        background += strips.tint(found.reached(), ~is_free(tile_map.tiles))
    background += [*tile_shapes(strips.wrap(tile_map.tiles, EMPTY)), *_flag(tile_map, strips)]
    if found and found.is_exhausted:
        background += _dead_end(tile_map.walk(found.actions()).tolist(), strips)
    xs, ys, _ = tile_map.walk(actions).T + 0.5
    return Drawing(
        width=strips.width,
        height=strips.height,
        background=background,
        figures=strips.players(xs, ys, np.full(len(xs), HERO_SCALE)),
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


def _flag(tile_map: TileMap, strips: Strips) -> list[Shape]:
    """Stand the flag on the lowest ledge of the goal's column. Any height there wins."""
    free = is_free(tile_map.tiles[:, tile_map.goal_x])
    ledges = np.flatnonzero(free[:-1] & ~free[1:])
    return flag_shapes(*strips.place(tile_map.goal_x, int(max(ledges, default=strips.rows - 2))))


def _dead_end(states: Sequence[State], strips: Strips) -> Iterator[Shape]:
    """Trace the way to the farthest column, and bar it there."""
    for _, stretch in groupby(states, lambda state: state[0] // strips.width):
        yield Line([strips.place(x + 0.5, y + 0.5) for x, y, _ in stretch], IRON, TRAIL_WIDTH / 2)
    yield strips.bar(states[-1][0])
