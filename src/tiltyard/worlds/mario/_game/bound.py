"""A sound over-estimate of the cells that Mario's feet can still touch, from any state.

A body's feet move one axis at a time, first up and then down, within an *envelope*: the highest
flight that it has, at top speed. So a flood fill inside that envelope, from each cell where a
flight can begin, covers all its paths. Enemies are flooded first, since Mario can bounce wherever
one may be. Whatever could go either way does both: a hidden block is air and floor at once, and
so is a brick if anything could break it. Nothing hurts.

The framework lets feet into a solid tile in two ways, and so does the flood: a body that lands on
the top row sinks in, and one whose head is inside a block can jump on through it.
"""

import math
from functools import lru_cache
from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from tiltyard.core._kernels import inner_kernel, kernel, small_kernel
from tiltyard.worlds.mario._game import level as lv
from tiltyard.worlds.mario._game import moves
from tiltyard.worlds.mario._game import state as st
from tiltyard.worlds.mario._game.moves import Fall
from tiltyard.worlds.mario._game.state import SHORT, TALL, Record, Records
from tiltyard.worlds.mario._game.ticks import GameState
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
_ALL_KOOPAS = range(lv.RED_KOOPA, lv.SPINY)  # with wings too


class Envelope(NamedTuple):
    rise: int  # in pixels
    reach: NDArray[np.int64]  # the columns covered before dropping so many pixels from the top
    is_tall: bool


@lru_cache(maxsize=256)
def _envelope(speed: float, thrust: tuple[float, ...], fall: Fall, height: int) -> Envelope:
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


def _boosted(boost: int) -> tuple[float, ...]:
    """Return Mario's vertical speeds for as long as holding Jump sets them."""
    return tuple(left * float(moves.BOOST_SPEED) for left in range(boost, 0, -1))


_BOUNCE = _boosted(moves.BOUNCE_BOOST)
_WALKER = {h: _envelope(moves.WALKER_SPEED, (0,), moves.FALL, h) for h in (SHORT, TALL)}
_WINGED = _envelope(moves.WALKER_SPEED, (moves.HOP_SPEED,), moves.WINGED_FALL, TALL)
_SHELL = _envelope(moves.SHELL_SPEED, (moves.NEW_SHELL_SPEED,), moves.FALL, SHORT)


class Flights(NamedTuple):
    """Where flights of one envelope can begin."""

    envelope: Envelope
    heights: Heights


def top_speed(header: Record) -> float:
    return moves.TOP_SPEED if header["can_run"] else moves.TOP_WALKING_SPEED


def reachable_cells(state: GameState) -> NDArray[np.bool_]:
    """Return a mask of the level with SKY more rows above it, and DEPTH below."""
    horizon = int(state.bodies[0]["x"]) // 16 + SIGHT
    while True:
        # What lies beyond the horizon stays unseen, unless Mario gets near it without its help.
        reached = _flood_mario(state, horizon) < NOWHERE
        farthest = farthest_column(reached)
        if farthest >= state.headers[0]["exit_x"] or farthest + SIGHT <= horizon:
            return reached
        horizon = max(farthest + SIGHT, horizon + horizon // 8)


def farthest_column(reached: NDArray[np.bool_]) -> int:
    return int(np.flatnonzero(reached.any(axis=0))[-1])


class _Scene:
    """A state's tiles with the rows that are added, and the enemies that are or may be born."""

    def __init__(self, state: GameState, horizon: int) -> None:
        header = state.headers[0]
        cells = np.pad(state.cells.reshape(header["rows"], -1), ((SKY, DEPTH), (0, 0)))
        self.bodies: Records = state.bodies[: header["count"]]
        self.tiles: Tiles = cells & np.uint8(lv.TILE_MASK)
        self.is_near = np.arange(header["columns"]) <= horizon
        self.spawns = (cells >> np.uint8(lv.TILE_BITS)) * self.is_near
        self.kinds = {*np.unique(self.spawns).tolist(), *self.bodies["kind"].tolist()}
        self.is_tall = bool(header["mode"] != st.SMALL) or self._may_pass_for_tall()
        can_break = self.is_tall or bool(self.kinds & {*_ALL_KOOPAS, lv.SHELL})
        self.is_open = (self.tiles < lv.SOLID) | ((self.tiles == lv.BRICK) & can_break)
        self.below = np.roll(self.tiles, -1, axis=0)
        # Feet that overlap a ledge or a block can land inside it.
        self.floors = self.at((self.below >= lv.LEDGE) | (self.tiles >= lv.LEDGE))

    def _may_pass_for_tall(self) -> bool:
        """Whether a small Mario can grow, or has his head inside a block as only a tall one can."""
        has_block = ((self.tiles == lv.POWER_BLOCK) & self.is_near).any()
        heads = self.living(lv.MARIO, rise=SHORT) != NOWHERE
        is_stuck = (self.tiles[heads] >= lv.SOLID).any()
        return bool(has_block or is_stuck or self.kinds & {lv.MUSHROOM, lv.FLOWER})

    def at(self, mask: NDArray[np.bool_], rise: int = 0) -> Heights:
        floor_ys = 16 * np.arange(len(self.tiles))[:, None] + 15
        return np.where(mask, floor_ys - rise, NOWHERE).astype(np.int16)

    def living(self, *kinds: int, rise: int = 0) -> Heights:
        """Return the feet of the bodies of these kinds."""
        heights = np.full(self.tiles.shape, NOWHERE, np.int16)
        rows, columns = self.tiles.shape
        for kind, x, y, half_width in self.bodies[["kind", "x", "y", "half_width"]].tolist():
            if kind in kinds:
                feet = min(max(math.floor(y) - rise + 16 * SKY, 32), 16 * rows - 1)
                for corner in x - half_width, x + half_width:
                    place = feet // 16, min(max(int(corner // 16), 0), columns - 1)
                    heights[place] = min(heights[place], feet)
        return heights

    def enemies(self, *kinds: int) -> Heights:
        """Return where those of these kinds are, and where they are born."""
        if self.kinds.isdisjoint(kinds):
            return self.living()
        return np.minimum(self.at(np.isin(self.spawns, kinds)), self.living(*kinds))

    def flood(self, starts: Flights, floors: Flights, bounces: Flights | None = None) -> Heights:
        tiles = self.tiles
        heights = np.full(tiles.shape, NOWHERE, np.int16)
        if starts.heights.min() != NOWHERE:
            stamps, stack = np.zeros(tiles.shape, np.int32), np.empty((tiles.size, 2), np.int32)
            fill = Fill(tiles, self.is_open, heights, stamps, stack, np.zeros(2, np.int64))
            _flood(fill, starts, floors, bounces or floors._replace(heights=self.living()))
        return heights


def _flood_mario(state: GameState, horizon: int) -> Heights:
    scene, header = _Scene(state, horizon), state.headers[0]

    def flights(thrust: tuple[float, ...], heights: Heights) -> Flights:
        height = TALL if scene.is_tall else SHORT
        return Flights(_envelope(top_speed(header), thrust, moves.MARIO_FALL, height), heights)

    boost = int(header["boost"]) if header["can_jump"] else 0
    starts = flights(_boosted(boost) or (float(state.bodies[0]["vy"]),), scene.living(lv.MARIO))
    # A bounce is a little higher than a jump, so it stands for both. Without Jump it is low.
    from_floor, from_enemy = (_BOUNCE, _BOUNCE) if header["can_jump"] else ((0.0,), _BOUNCE[:1])
    bounces = flights(from_enemy, _bounces(scene))
    return scene.flood(starts, flights(from_floor, scene.floors), bounces)


def _bounces(scene: _Scene) -> Heights:
    """Return where Mario could bounce off an enemy, a shell or a bullet."""

    def flood(envelope: Envelope, starts: Heights, floors: Heights = scene.floors) -> Heights:
        return scene.flood(Flights(envelope, starts), Flights(envelope, floors))

    springs = scene.living()
    for kinds, height in ((lv.GOOMBA,), SHORT), (_KOOPAS, TALL):
        winged = flood(_WINGED, scene.enemies(*(kind + lv.WINGED for kind in kinds)))
        walkers = flood(_WALKER[height], np.minimum(winged, scene.enemies(*kinds)))
        _add_bounces(springs, walkers, height)
    below = scene.below
    is_jolted = (below >= lv.BRICK) | (below == lv.HIDDEN_COIN) | (below == lv.HIDDEN_LIFE)
    jolts = np.minimum(scene.floors, scene.at(is_jolted, 15 + JOLT_LEAD))
    shells = scene.living(lv.SHELL)
    shells[shells != NOWHERE] -= JOLT_LEAD
    _add_bounces(springs, flood(_SHELL, np.minimum(walkers, shells), jolts), SHORT)
    is_source = ((scene.tiles == lv.CANNON) & scene.is_near) | (scene.living(lv.BULLET) != NOWHERE)
    has_bullets = np.broadcast_to(is_source.any(axis=1, keepdims=True), is_source.shape)
    _add_bounces(springs, scene.at(has_bullets), SHORT)
    return springs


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
def _flood(fill: Fill, starts: Flights, floors: Flights, bounces: Flights) -> None:
    """Fly from each start, and then from each floor and bounce that is touched."""
    for row in range(fill.tiles.shape[0]):
        for column in range(fill.tiles.shape[1]):
            _take_off(fill, starts, row, column)
    while fill.counts[1]:
        fill.counts[1] -= 1
        row, column = fill.stack[fill.counts[1], 0] + 0, fill.stack[fill.counts[1], 1] + 0
        _take_off(fill, floors, row, column)
        _take_off(fill, bounces, row, column)


@small_kernel
def _take_off(fill: Fill, flights: Flights, row: int, column: int) -> None:
    envelope, feet = flights.envelope, flights.heights[row, column]
    if feet != NOWHERE:
        _fly(fill, envelope, row, column, feet - envelope.rise)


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
