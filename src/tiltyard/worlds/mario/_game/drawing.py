"""Pictures of the game: a whole level in strips, and the screen. One tile is one unit."""

from collections.abc import Iterator, Sequence

import numpy as np

from tiltyard.core._drawing import Circle, Drawing, Figure, Polygon, Pose, Shape, box
from tiltyard.core._task import Action, Verdict
from tiltyard.core._world import Options
from tiltyard.worlds._tile_art import places, polygon, runs, top_edges
from tiltyard.worlds.mario import _art as art
from tiltyard.worlds.mario import _tiles as classes
from tiltyard.worlds.mario._game import bound
from tiltyard.worlds.mario._game import level as lv
from tiltyard.worlds.mario._game import state as st
from tiltyard.worlds.mario._game.level import GameLevel
from tiltyard.worlds.mario._game.state import Record, Records
from tiltyard.worlds.mario._game.ticks import Trajectory, start_game
from tiltyard.worlds.mario._strips import HIDDEN, TRAIL_WIDTH, Strips
from tiltyard.worlds.mario._tiles import Tiles

HEADROOM = 5  # rows that are shown above the highest tile
SCREEN = 16
PALE = "55"  # the opacity of a spawn point
SHELL, LIFE, FLAME = "#3c8f48", "#2fb37a", "#f07f1a"

_CLASSES = np.full(lv.TILE_MASK + 1, classes.EMPTY, np.uint8)
_CLASSES[[lv.COIN, lv.SOLID, lv.BRICK]] = classes.COIN, classes.SOLID, classes.BREAKABLE
_CLASSES[[lv.CANNON, lv.CANNON_BASE]] = classes.CANNON, classes.CANNON_BASE
_CLASSES[lv.COIN_BLOCK], _CLASSES[lv.POWER_BLOCK :] = classes.COIN_BLOCK, classes.POWER_BLOCK
_WALKERS = {lv.GOOMBA: classes.GOOMBA, lv.SPINY: classes.SPINY}
_WALKERS |= {lv.RED_KOOPA: classes.RED_KOOPA, lv.GREEN_KOOPA: classes.GREEN_KOOPA}
_WING = ((0.55, 0.45), (0.85, -0.35), (1.25, -0.05), (1.05, 0.4))
_DOME = ((0.05, 1), (0.15, 0.55), (0.5, 0.35), (0.85, 0.55), (0.95, 1))
_DART = ((0, 0.65), (0.25, 0.35), (0.75, 0.35), (1, 0.65), (0.75, 0.95), (0.25, 0.95))
_GEM = ((0.5, 0.1), (0.9, 0.55), (0.5, 1), (0.1, 0.55))
_ITEMS = {lv.MUSHROOM: art.VIOLET, lv.FLOWER: FLAME, lv.EXTRA_LIFE: LIFE}


def draw(
    level: GameLevel, options: Options, actions: Sequence[Action], verdict: Verdict | None
) -> Drawing:
    """With an impossible verdict, tint the cells that Mario might reach, and bar their end."""
    highest = int(np.flatnonzero(level.cells.any(axis=1)).min(initial=HEADROOM))
    sky = HEADROOM - highest
    cells = np.pad(level.cells, ((sky, 0), (0, 0)))
    strips = Strips(*cells.shape)
    background, marks, wrapped = list(strips.backdrop()), [], strips.wrap(cells, lv.EMPTY)
    if verdict and verdict.kind == "impossible":
        reached = bound.reachable_cells(start_game(level, options))
        if (farthest := bound.farthest_column(reached)) < level.exit[0]:
            shown = reached[bound.SKY - sky : -bound.DEPTH]
            background += strips.tint(shown, cells & lv.TILE_MASK != lv.EMPTY)
            marks = [strips.bar(farthest)]
    background += [*_spawn_points(wrapped, PALE), *_tiles(wrapped), *_hidden_blocks(wrapped)]
    exit_y = level.exit[1] + sky if level.exit[1] >= 0 else strips.rows - 2
    background += [*art.flag_shapes(*strips.place(level.exit[0], exit_y)), *marks]
    played = start_game(level, options).play(actions)
    figures = list(_moving_figures(played, level, strips, sky))
    if not actions:  # a picture of the level alone has all its enemies in full colour
        enemies = Figure(list(_spawn_points(wrapped, "")), [Pose(0, 0)])
        figures = [enemies, *(figure for figure in figures if figure.is_player)]
    return Drawing(
        width=strips.width,
        height=strips.height,
        background=background,
        figures=figures,
        trail_width=TRAIL_WIDTH / 2,
        frame_count=len(actions) + 1,
        frame_s=st.TICK_MS / 1000,
        still_frame=len(actions),
    )


def screen_corner(header: Record, mario: Record) -> tuple[float, float]:
    """Return the screen's left and top, in tiles."""
    left = max(min(mario["x"] / 16 - SCREEN / 2, header["columns"] - SCREEN), 0)
    return float(left), float(min(max(mario["y"] / 16 - SCREEN / 2, 0), header["rows"] - SCREEN))


def draw_screen(header: Record, cells: Tiles, bodies: Records) -> Drawing:
    """Draw the 16 by 16 tiles that follow Mario."""
    grid, mario = cells.reshape(header["rows"], -1), bodies[0]
    left, top = screen_corner(header, mario)
    column = max(int(left) - 1, 0)
    scenery = [*_tiles(grid[:, column : column + SCREEN + 3])]
    floor = np.flatnonzero(grid[:, header["exit_x"]] & lv.TILE_MASK >= lv.SOLID)
    scenery += art.flag_shapes(
        header["exit_x"] - column, max(floor.tolist(), default=len(grid) - 1) - 1
    )
    others = bodies[1 : header["count"]][["kind", "has_wings", "x", "y"]].tolist()
    figures = [
        Figure(_body(kind, has_wings), [Pose(x / 16 - left, (y + 1) / 16 - top)])
        for kind, has_wings, x, y in others
    ]
    x, y, scale = _hero_pose(mario)
    figures.append(Figure(scenery, [Pose(column - left, -top)]))  # so that plants hide in pipes
    figures.append(Figure(art.hero_shapes(), [Pose(x - left, y - top, scale=scale)]))
    sky = box(0, 0, SCREEN, SCREEN, art.SKY)
    return Drawing(width=SCREEN, height=SCREEN, background=[sky], figures=figures)


def _tiles(cells: Tiles) -> Iterator[Shape]:
    tiles = cells & lv.TILE_MASK
    drawn, is_pipe = _CLASSES[tiles], tiles == lv.PIPE
    drawn[is_pipe] = classes.PIPE_RIGHT
    drawn[:, :-1][is_pipe[:, :-1] & is_pipe[:, 1:]] = classes.PIPE_LEFT
    drawn[top_edges(is_pipe)] = classes.PIPE
    yield from art.tile_shapes(drawn)
    for x, y, width in runs(tiles == lv.LEDGE):
        yield box(x, y, width, 0.3, art.GRASS)


def _hidden_blocks(cells: Tiles) -> Iterator[Shape]:
    for x, y in places(np.isin(cells, (lv.HIDDEN_COIN, lv.HIDDEN_LIFE))):
        yield Polygon(box(x + 0.1, y + 0.1, 0.8, 0.8, "").points, None, art.OLD_GOLD, 0.08)


def _spawn_points(cells: Tiles, opacity: str) -> Iterator[Shape]:
    spawns = cells >> lv.TILE_BITS
    for x, y in places(spawns > 0):
        kind = int(spawns[y, x])
        if kind == lv.PLANT:
            yield polygon(x + 1, y, art.BLOOM, art.PLANT + opacity)
        else:
            yield from _walker(kind, kind % 2 == lv.WINGED, x, y, opacity)


def _walker(kind: int, has_wings: bool, x: float, y: float, opacity: str = "") -> list[Shape]:
    wings = [polygon(x, y, _WING, art.IRON + opacity)] if has_wings else []
    return [*wings, *art.enemy_shapes(_WALKERS[kind // 2 * 2], x, y, opacity)]


def _body(kind: int, has_wings: bool) -> list[Shape]:
    """Return shapes around the middle of a body's feet."""
    if kind < lv.BULLET:
        return _walker(kind, has_wings, -0.5, -1)
    if kind == lv.PLANT:
        return [polygon(0, 0, art.BLOOM, art.PLANT)]
    if kind == lv.FIREBALL:
        return [Circle((0, -0.25), 0.25, FLAME)]
    outline, colour = {lv.BULLET: (_DART, art.DARK), lv.SHELL: (_DOME, SHELL)}.get(kind, (_GEM, ""))
    return [polygon(-0.5, -1, outline, colour or _ITEMS[kind])]


def _hero_pose(mario: Record) -> tuple[Record, Record, Record]:
    """Return the x, y and scale of the round hero, for one body or an array of them."""
    scale = np.where(mario["height"] == st.TALL, 1.4, 0.9)
    return mario["x"] / 16, (mario["y"] + 1) / 16 - 0.55 * scale, scale


def _moving_figures(
    played: Trajectory, level: GameLevel, strips: Strips, sky: int
) -> Iterator[Figure]:
    """Yield what covers the spent tiles, as few figures as show all bodies, and Mario."""
    headers, bodies, edits = played
    firsts = np.searchsorted(headers["edit_count"], np.arange(len(edits)), side="right")
    for edit, first in zip(edits.tolist(), firsts.tolist(), strict=True):
        y, x = divmod(edit, strips.columns)
        is_gone = level.cells[y, x] in (lv.COIN, lv.BRICK)
        cover = box(0, 0, 1, 1, art.SKY if is_gone else art.EARTH)
        yield Figure([cover], [*[HIDDEN] * first, Pose(*strips.place(x, y + sky))])
    frames = np.repeat(np.arange(len(headers)), headers["count"])
    looks = 2 * bodies["kind"] + bodies["has_wings"]
    pipe_tops = 16 * (bodies["origin"] // strips.columns)
    is_in_pipe = (bodies["kind"] == lv.PLANT) & (bodies["y"] > pipe_tops + 8)
    is_shown = (bodies["kind"] != lv.MARIO) & ~is_in_pipe
    for look in np.unique(looks[is_shown]).tolist():
        chosen = is_shown & (looks == look)
        alike, when = bodies[chosen], frames[chosen]
        ranks = np.arange(len(when)) - np.searchsorted(when, when)
        for rank in range(ranks.max() + 1):
            xs, ys, scales = np.zeros((3, len(headers)))
            own, at = alike[ranks == rank], when[ranks == rank]
            xs[at], ys[at], scales[at] = own["x"] / 16, (own["y"] + 1) / 16 + sky, 1
            yield Figure(_body(*divmod(look, 2)), strips.poses(xs, ys, scales))
    xs, ys, scales = _hero_pose(bodies[bodies["kind"] == lv.MARIO])
    yield from strips.players(xs, np.clip(ys + sky, 0, strips.pitch - 0.5), scales)
