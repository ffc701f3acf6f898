"""The state of one game, and the helpers of all kernels that change it.

Positions and speeds are in pixels and float32, rounded after every operation as in Java. Numba
widens a float32 that meets a plain number, so the constants here are float32 too.
"""

from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy import float32 as f32
from numpy.typing import NDArray

from tiltyard.core._kernels import small_kernel
from tiltyard.worlds.mario._game import level as lv
from tiltyard.worlds.mario._game.level import GameLevel
from tiltyard.worlds.mario._tiles import Tiles

Record: TypeAlias = Any
Records: TypeAlias = NDArray[np.void]

LEFT, RIGHT, DOWN, RUN, JUMP = 1, 2, 4, 8, 16
ACTION_COUNT = 32
SMALL, LARGE, FIRE = range(3)
RUNNING, WIN, LOSE, TIME_OUT = range(4)

TICK_MS = 30
TILE, ONE, TWO = f32(16), f32(1), f32(2)
SHORT, TALL = 12, 24  # heights
NO_ORIGIN = -1
MAX_BODIES = 4096  # a screen of nothing but enemies has 361

BODY = np.dtype(
    [
        *((name, np.float32) for name in ("x", "y", "vx", "vy", "half_width", "height")),
        ("origin", np.int32),  # the cell that spawned it
        ("timer", np.int16),  # a plant's wait, or the moves in which an item has risen
        ("kind", np.int8),
        ("facing", np.int8),
        *((name, np.bool_) for name in ("alive", "grounded", "has_wings", "armed")),
    ],
    align=True,
)
HEADER = np.dtype(
    [
        *((name, np.int32) for name in ("rows", "columns", "exit_x", "tick", "clock_ms")),
        *((name, np.int32) for name in ("coins", "lives", "edit_count")),
        *((name, np.int32) for name in ("left", "right", "top", "bottom")),  # the spawn window
        ("steps_left", np.int32),  # this and the next three are the simulator's
        *((name, np.float32) for name in ("start_x", "start_y", "best_x")),
        ("count", np.int16),  # of bodies
        ("listed", np.int16),  # those that were born before this tick
        *((name, np.int8) for name in ("status", "mode", "freeze", "boost", "shield")),
        ("killer", np.int8),  # the kind of body that Mario died of, or 0
        *((name, np.bool_) for name in ("jump_ready", "fire_ready", "ducking", "was_grounded")),
        *((name, np.bool_) for name in ("can_run", "can_jump")),
    ],
    align=True,
)


class Game(NamedTuple):
    """`bodies` is the framework's list backwards, so Mario is first, and the newborn last."""

    header: Record
    bodies: Records
    cells: Tiles  # flat
    edits: NDArray[np.int64]  # the cells that have changed, in order, for as long as there is room


def body_capacity(level: GameLevel) -> int:
    """Return room for all bodies that can be alive at once, and a spare row for swaps."""
    tiles = level.tiles
    gives_item = (tiles >= lv.POWER_BLOCK) | (tiles == lv.HIDDEN_LIFE)
    sources = (level.spawns > 0) | gives_item | (tiles == lv.CANNON)
    # A column at the edge repeats beyond it, for up to a screen.
    count = np.count_nonzero(sources) + 20 * np.count_nonzero(sources[:, [0, -1]])
    return min(8 + 2 * int(count), MAX_BODIES)


def before_first_tick(level: GameLevel, mode: int, seconds: int) -> tuple[Records, Records]:
    """Return the header, as an array of one, and the bodies."""
    headers, bodies = np.zeros(1, HEADER), np.zeros(body_capacity(level), BODY)
    header, mario = headers[0], bodies[0]
    header["rows"], header["columns"] = level.cells.shape
    header["exit_x"], header["mode"], header["clock_ms"] = level.exit[0], mode, 1000 * seconds
    header["count"], header["right"] = 1, -1
    header["can_run"] = header["can_jump"] = True
    mario["x"], mario["y"] = 16 * level.start[0] + 8, 16 * level.start[1] + 15
    mario["half_width"], mario["height"], mario["origin"] = 4, TALL, NO_ORIGIN
    mario["kind"], mario["facing"], mario["alive"] = lv.MARIO, 1, True
    return headers, bodies


@small_kernel
def cell(pixels: f32) -> int:
    """It truncates towards zero, so cell 0 reaches from -16 to 16."""
    return int(pixels / TILE)


@small_kernel
def tile_at(game: Game, column: int, row: int) -> int:
    """There is no ceiling and no floor, but the first and last columns repeat."""
    header = game.header
    if not 0 <= row < header.rows:
        return lv.EMPTY
    index = row * header.columns + min(max(column, 0), header.columns - 1)
    return int(game.cells[index] & lv.TILE_MASK)


@small_kernel
def spent(tile: int) -> int:
    """Return what a coin, brick or block becomes. No tile changes twice."""
    return lv.EMPTY if tile in (lv.COIN, lv.BRICK) else lv.SOLID


@small_kernel
def spend_tile(game: Game, column: int, row: int) -> None:
    header = game.header
    if 0 <= column < header.columns:
        index = row * header.columns + column
        game.cells[index] = spent(game.cells[index])
        if header.edit_count < len(game.edits):
            game.edits[header.edit_count] = index
            header.edit_count += 1


@small_kernel
def add_body(game: Game, kind: int, x: float, y: float, facing: int) -> Record:
    header = game.header
    body = game.bodies[header.count]
    header.count = min(header.count + 1, len(game.bodies) - 1)
    body.x, body.y, body.vx, body.vy = x, y, 0, 0
    body.half_width = 2 if kind == lv.PLANT else 4
    body.height = TALL if is_koopa(kind) else 8 if kind == lv.FIREBALL else SHORT
    body.kind, body.facing, body.origin, body.timer = kind, facing, NO_ORIGIN, 0
    body.alive, body.grounded, body.armed = True, False, False
    body.has_wings = is_walker(kind) and kind % 2 == lv.WINGED
    return body


@small_kernel
def add_coin(game: Game) -> None:
    if game.bodies[0].alive:
        game.header.coins += 1
        game.header.lives += game.header.coins % 100 == 0


@small_kernel
def is_walker(kind: int) -> bool:
    return lv.GOOMBA <= kind < lv.BULLET


@small_kernel
def is_koopa(kind: int) -> bool:
    return lv.RED_KOOPA <= kind < lv.SPINY


@small_kernel
def is_spiny(kind: int) -> bool:
    return lv.SPINY <= kind < lv.BULLET


@small_kernel
def is_item(kind: int) -> bool:
    return kind in (lv.MUSHROOM, lv.FLOWER, lv.EXTRA_LIFE)
