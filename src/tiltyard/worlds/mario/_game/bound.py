"""A sound over-estimate of the cells that Mario's feet can ever touch.

A body's feet move one axis at a time, first up and then down, within an *envelope*: the highest
flight that it has, at top speed. So a flood fill inside that envelope, from each cell where a
flight can begin, covers all its paths. Enemies are flooded first, since Mario can bounce wherever
one may be. Whatever could go either way does both: a hidden block is air and floor at once, and
so is a brick if anything could break it. Nothing hurts.

The framework lets feet into a solid tile in two ways, and so does the flood: a body that lands on
the top row sinks in, and one whose head is inside a block can jump on through it.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from tiltyard.core._kernels import inner_kernel, kernel, small_kernel
from tiltyard.worlds.mario._game import level as lv
from tiltyard.worlds.mario._game import moves
from tiltyard.worlds.mario._game.level import GameLevel
from tiltyard.worlds.mario._game.moves import Fall
from tiltyard.worlds.mario._game.state import SHORT, TALL
from tiltyard.worlds.mario._text import MAX_ROWS
from tiltyard.worlds.mario._tiles import Tiles

Heights: TypeAlias = NDArray[np.int16]  # for each cell, the least y of feet there, or NOWHERE

NOWHERE = np.iinfo(np.int16).max
SKY, DEPTH = 14, 4  # rows added above the level and below it, which no body leaves alive
SNAP = 16  # how far forward a wall can put a body whose head is inside it
SIGHT = 24  # columns from Mario beyond which nothing is born or struck
JOLT_LEAD = 34  # a jolted shell is never farther above a newborn one: (10 - 5) / (1 - 0.85)
MAX_FLIGHT_TICKS, ROUNDING = 400, 0.25

_KOOPAS = lv.RED_KOOPA, lv.GREEN_KOOPA


class Envelope(NamedTuple):
    rise: int  # in pixels
    reach: NDArray[np.int64]  # the columns covered before dropping so many pixels from the top
    is_tall: bool


def _envelope(speed: float, thrust: Sequence[float], fall: Fall, height: int) -> Envelope:
    """`thrust` gives the first ticks' vertical speeds."""
    speeds, depths = list(thrust), np.arange(16 * (SKY + MAX_ROWS + DEPTH + SKY))
    for _ in range(MAX_FLIGHT_TICKS):
        speeds.append(speeds[-1] * float(fall.drag) + float(fall.gravity))
    ys = np.cumsum([0, *speeds])
    rise, apex = math.ceil(-ys.min()), ys.argmin()
    ticks = apex + np.searchsorted(ys[apex:], depths - rise + ROUNDING)
    # The rear of the feet may be at the far edge of its cell, and their front is 8 pixels on.
    pixels = 16 + 8 + speed * np.maximum(ticks, apex + 1) + SNAP * (height == TALL)
    return Envelope(rise, np.ceil(pixels / 16).astype(np.int64) - 1, height == TALL)


# A bounce is a little higher than a jump, so it stands for both.
_BOUNCE = [boost * float(moves.BOOST_SPEED) for boost in range(moves.BOUNCE_BOOST, 0, -1)]
_MARIO = {h: _envelope(moves.TOP_SPEED, _BOUNCE, moves.MARIO_FALL, h) for h in (SHORT, TALL)}
_WALKER = {h: _envelope(moves.WALKER_SPEED, [0], moves.FALL, h) for h in (SHORT, TALL)}
_WINGED = _envelope(moves.WALKER_SPEED, [moves.HOP_SPEED], moves.WINGED_FALL, TALL)
_SHELL = _envelope(moves.SHELL_SPEED, [moves.NEW_SHELL_SPEED], moves.FALL, SHORT)


def reachable_cells(level: GameLevel, *, starts_tall: bool) -> NDArray[np.bool_]:
    """Return a mask of the level with SKY more rows above it, and DEPTH below."""
    horizon = level.start[0] + SIGHT
    while True:
        # What lies beyond the horizon stays unseen, unless Mario gets near it without its help.
        reached = _flood_mario(level, horizon, starts_tall) < NOWHERE
        farthest = farthest_column(reached)
        if farthest >= level.exit[0] or farthest + SIGHT <= horizon:
            return reached
        horizon = max(farthest + SIGHT, horizon + horizon // 8)


def farthest_column(reached: NDArray[np.bool_]) -> int:
    return int(np.flatnonzero(reached.any(axis=0))[-1])


def _flood_mario(level: GameLevel, horizon: int, starts_tall: bool) -> Heights:
    padded = level._replace(cells=np.pad(level.cells, ((SKY, DEPTH), (0, 0))))
    tiles, is_near = padded.tiles, np.arange(level.cells.shape[1]) <= horizon
    spawns = padded.spawns * is_near
    is_tall = starts_tall or bool(((tiles == lv.POWER_BLOCK) & is_near).any())
    can_break = is_tall or bool(np.isin(spawns // 2 * 2, _KOOPAS).any())
    is_open = (tiles < lv.SOLID) | ((tiles == lv.BRICK) & can_break)
    floor_ys = 16 * np.arange(len(tiles))[:, None] + 15
    below = np.roll(tiles, -1, axis=0)

    def at(mask: NDArray[np.bool_], rise: int = 0) -> Heights:
        return np.where(mask, floor_ys - rise, NOWHERE).astype(np.int16)

    def flood(envelope: Envelope, starts: Heights, springs: Heights) -> Heights:
        heights = np.full(tiles.shape, NOWHERE, np.int16)
        if starts.min() != NOWHERE:
            stamps, stack = np.zeros(tiles.shape, np.int32), np.empty((tiles.size, 2), np.int32)
            fill = Fill(tiles, is_open, heights, stamps, stack, np.zeros(2, np.int64))
            _flood(fill, envelope, starts, springs)
        return heights

    # Feet that overlap a ledge or a block can land inside it.
    floors = at((below >= lv.LEDGE) | (tiles >= lv.LEDGE))
    springs = floors.copy()
    for kinds, height in ((lv.GOOMBA,), SHORT), (_KOOPAS, TALL):
        winged = flood(_WINGED, at(np.isin(spawns, np.add(kinds, lv.WINGED))), floors)
        walkers = flood(_WALKER[height], np.minimum(winged, at(np.isin(spawns, kinds))), floors)
        _add_bounces(springs, walkers, height)
    is_jolted = (below >= lv.BRICK) | np.isin(below, (lv.HIDDEN_COIN, lv.HIDDEN_LIFE))
    jolts = np.minimum(floors, at(is_jolted, 15 + JOLT_LEAD))
    _add_bounces(springs, flood(_SHELL, walkers, jolts), SHORT)
    has_bullets = ((tiles == lv.CANNON) & is_near).any(axis=1, keepdims=True)
    _add_bounces(springs, at(np.broadcast_to(has_bullets, tiles.shape)), SHORT)
    is_start = np.zeros(tiles.shape, np.bool_)
    is_start[SKY + level.start[1], level.start[0]] = True
    # He starts at rest and unable to jump, so in the air his flight has no rise.
    mario = _MARIO[TALL if is_tall else SHORT]
    return flood(mario, at(is_start, -mario.rise), springs)


@kernel
def _add_bounces(springs: Heights, enemies: Heights, height: int) -> None:
    """Mario stomps from up to an enemy's height above its feet, and rises from its middle."""
    rows, columns = springs.shape
    for row in range(rows):
        for column in range(columns):
            feet = enemies[row, column]
            if feet != NOWHERE:
                for y in range((feet - height) // 16, row + 1):
                    for x in range(max(column - 1, 0), min(column + 2, columns)):
                        springs[y, x] = min(springs[y, x], feet - height // 2)


class Fill(NamedTuple):
    tiles: Tiles
    is_open: NDArray[np.bool_]
    heights: Heights  # the result
    stamps: NDArray[np.int32]  # the number of the latest flight that passed each cell
    stack: NDArray[np.int32]  # the rows and columns of touched cells that no flight has left yet
    counts: NDArray[np.int64]  # of flights, and of cells on the stack


@kernel
def _flood(fill: Fill, envelope: Envelope, starts: Heights, springs: Heights) -> None:
    """Fly from each start, and then from each spring that is touched."""
    for row in range(starts.shape[0]):
        for column in range(starts.shape[1]):
            if starts[row, column] != NOWHERE:
                _fly(fill, envelope, row, column, starts[row, column] - envelope.rise)
    while fill.counts[1]:
        fill.counts[1] -= 1
        row, column = fill.stack[fill.counts[1], 0] + 0, fill.stack[fill.counts[1], 1] + 0
        if springs[row, column] != NOWHERE:
            _fly(fill, envelope, row, column, springs[row, column] - envelope.rise)


@inner_kernel
def _fly(fill: Fill, envelope: Envelope, start_row: int, column: int, top: int) -> None:
    """Touch the cells of all flights from one cell whose feet rise no higher than `top`."""
    fill.counts[0] += 1
    flight, tiles, stamps = fill.counts[0], fill.tiles, fill.stamps
    rows, columns = tiles.shape
    top_row = min(max(top // 16, 2), start_row)
    stamps[start_row, column] = flight
    left, right = _span(envelope, column, 16 * (top_row + 1) - top, columns)
    for row in range(start_row, top_row - 1, -1):
        for x in range(left, right + 1):
            if row < start_row and stamps[row + 1, x] == flight and fill.is_open[row, x]:
                stamps[row, x] = flight
        _spread(fill, row, left, right, top)
        for x in range(left, right + 1):
            if envelope.rise and stamps[row, x] == flight:
                _pass_ceiling(fill, row, x, envelope.is_tall)
    for row in range(top_row + 1, rows):
        left, right = _span(envelope, column, 16 * (row + 1) - top, columns)
        for x in range(left, right + 1):
            can_enter = fill.is_open[row, x] or _sinks(tiles, row, x, envelope.is_tall)
            if stamps[row - 1, x] == flight and can_enter:
                stamps[row, x] = flight
        if not _spread(fill, row, left, right, top) and row > start_row:
            return


@small_kernel
def _span(envelope: Envelope, column: int, drop: int, columns: int) -> tuple[int, int]:
    reach = envelope.reach[max(drop, 0)]
    return max(column - reach, 0), min(column + reach, columns - 1)


@small_kernel
def _spread(fill: Fill, row: int, left: int, right: int, top: int) -> bool:
    """Widen the flight along a row and touch its cells. Return whether there are any."""
    flight, stamps, is_touched = fill.counts[0], fill.stamps, False
    for x in range(left + 1, right + 1):
        if stamps[row, x - 1] == flight and fill.is_open[row, x]:
            stamps[row, x] = flight
    for x in range(right, left - 1, -1):
        if x < right and stamps[row, x + 1] == flight and fill.is_open[row, x]:
            stamps[row, x] = flight
        if stamps[row, x] == flight:
            _touch(fill, row, x, max(16 * row, top))
            is_touched = True
    return is_touched


@small_kernel
def _sinks(tiles: Tiles, row: int, column: int, is_tall: bool) -> bool:
    """A tall body that jumps from inside the top row is put down into the second."""
    is_in_top_row = row == SKY + 1 and tiles[SKY, column] >= lv.HIDDEN_COIN
    return bool(row == SKY or (is_tall and is_in_top_row))


@small_kernel
def _pass_ceiling(fill: Fill, row: int, column: int, is_tall: bool) -> None:
    """A head gets inside a block by growing or standing up, or if the block was hidden."""
    for above in range(row - 1 - is_tall, row):
        tile = fill.tiles[above, column]
        if lv.HIDDEN_COIN <= tile <= lv.HIDDEN_LIFE or (is_tall and tile >= lv.SOLID):
            _touch(fill, above, column, 16 * above)


@small_kernel
def _touch(fill: Fill, row: int, column: int, y: int) -> None:
    if fill.heights[row, column] == NOWHERE:
        fill.stack[fill.counts[1], 0], fill.stack[fill.counts[1], 1] = row, column
        fill.counts[1] += 1
    fill.heights[row, column] = min(fill.heights[row, column], y)
