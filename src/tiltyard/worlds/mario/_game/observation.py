"""What an agent sees of a game: what the framework's agents get, as arrays for a network."""

import numpy as np
from gymnasium import spaces
from numpy.typing import NDArray

from tiltyard.core._kernels import kernel, small_kernel
from tiltyard.core._sim import Columns
from tiltyard.worlds.mario._game import level as lv
from tiltyard.worlds.mario._game import state as st
from tiltyard.worlds.mario._game.moves import TOP_SPEED
from tiltyard.worlds.mario._game.state import Record, Records, cell

SIDE, CENTRE = 16, 8
SOLID, LEDGE, BRICK, BLOCK, COIN, STOMPABLE, SPIKY, SHELL, ITEM = PLANES = range(9)
X_IN_TILE, Y_IN_TILE, HEIGHT, COMPLETION, CLOCK, VX, VY = range(7)
GROUNDED, JUMP_READY, BOOSTING, IS_LARGE, HAS_FIRE = range(7, 12)
MAX_ENEMIES = 8
ENEMY_RANGE, MAX_SPEED = 256, 20  # the pixels, and pixels in a tick, that are scaled to 1

# For each tile, a bit for each of its planes. Hidden blocks show as empty.
_PLANE_BITS = np.zeros(lv.TILE_MASK + 1, np.uint8)
_PLANE_BITS[lv.SOLID :] = 1 << SOLID
_PLANE_BITS[[lv.LEDGE, lv.COIN]] = 1 << LEDGE, 1 << COIN
_PLANE_BITS[lv.BRICK] |= 1 << BRICK
_PLANE_BITS[lv.COIN_BLOCK :] |= 1 << BLOCK


def observation_space() -> spaces.Dict:
    return spaces.Dict(
        grid=spaces.Box(0, 1, (len(PLANES), SIDE, SIDE), np.uint8),
        mario=spaces.Box(-1, 1, (HAS_FIRE + 1,), np.float32),
        enemies=spaces.Box(-1, 1, (MAX_ENEMIES, 2), np.float32),
        enemy_kinds=spaces.MultiDiscrete([lv.PLANT + 1] * MAX_ENEMIES),
    )


def observe(headers: Records, bodies: Records, grids: NDArray[np.uint8], seconds: int) -> Columns:
    size = len(headers)
    batch: Columns = {
        "grid": np.zeros((size, len(PLANES), SIDE, SIDE), np.uint8),
        "mario": np.empty((size, HAS_FIRE + 1), np.float32),
        "enemies": np.zeros((size, MAX_ENEMIES, 2), np.float32),
        "enemy_kinds": np.zeros((size, MAX_ENEMIES), np.int64),
    }
    _observe(headers, bodies, grids, 1000 * seconds, *batch.values())
    return batch


@kernel
def _observe(
    headers: Records,
    bodies: Records,
    grids: NDArray[np.uint8],
    first_clock_ms: int,
    planes: NDArray[np.uint8],
    vectors: NDArray[np.float32],
    offsets: NDArray[np.float32],
    kinds: NDArray[np.int64],
) -> None:
    for slot in range(len(headers)):
        header, mario = headers[slot], bodies[slot, 0]
        left, top = cell(mario.x) - CENTRE, cell(mario.y) - CENTRE
        _mark_tiles(header, grids[slot], left, top, planes[slot])
        _describe_mario(header, mario, first_clock_ms, vectors[slot])
        for body in bodies[slot, 1 : header.count]:
            x, y = cell(body.x) - left, cell(body.y) - top
            if 0 <= x < SIDE and 0 <= y < SIDE and body.kind != lv.FIREBALL:
                planes[slot, _plane_of(body.kind), y, x] = 1
            if body.kind <= lv.PLANT:
                _list_enemy(mario, body, offsets[slot], kinds[slot])


@small_kernel
def _mark_tiles(
    header: Record, cells: NDArray[np.uint8], left: int, top: int, planes: NDArray[np.uint8]
) -> None:
    for row in range(max(top, 0), min(top + SIDE, header.rows)):
        for x in range(SIDE):
            column = min(max(left + x, 0), header.columns - 1)
            bits = _PLANE_BITS[cells[row * header.columns + column] & lv.TILE_MASK]
            for plane in range(COIN + 1 if bits else 0):
                planes[plane, row - top, x] = bits >> plane & 1


@small_kernel
def _describe_mario(
    header: Record, mario: Record, first_clock_ms: int, vector: NDArray[np.float32]
) -> None:
    vector[X_IN_TILE] = mario.x / 16 - cell(mario.x)
    vector[Y_IN_TILE] = mario.y / 16 - cell(mario.y)
    vector[HEIGHT] = _clip(1 - mario.y / (16 * header.rows))
    vector[COMPLETION] = _clip(mario.x / max(16 * header.exit_x, 1))
    vector[CLOCK] = header.clock_ms / first_clock_ms if first_clock_ms else 1
    vector[VX], vector[VY] = mario.vx / TOP_SPEED, _clip(mario.vy / MAX_SPEED)
    vector[GROUNDED], vector[JUMP_READY] = mario.grounded, header.jump_ready
    vector[BOOSTING] = header.boost > 0
    vector[IS_LARGE], vector[HAS_FIRE] = header.mode != st.SMALL, header.mode == st.FIRE


@small_kernel
def _plane_of(kind: int) -> int:
    if st.is_item(kind):
        return ITEM
    is_spiky = st.is_spiny(kind) or kind == lv.PLANT
    return SPIKY if is_spiky else SHELL if kind == lv.SHELL else STOMPABLE


@small_kernel
def _list_enemy(
    mario: Record, body: Record, offsets: NDArray[np.float32], kinds: NDArray[np.int64]
) -> None:
    """Insert an enemy into the list of the nearest."""
    x, y = _clip((body.x - mario.x) / ENEMY_RANGE), _clip((body.y - mario.y) / ENEMY_RANGE)
    for place in range(MAX_ENEMIES - 1, -1, -1):
        if kinds[place] and offsets[place, 0] ** 2 + offsets[place, 1] ** 2 <= x * x + y * y:
            return
        if place + 1 < MAX_ENEMIES:
            offsets[place + 1, 0], offsets[place + 1, 1] = offsets[place, 0], offsets[place, 1]
            kinds[place + 1] = kinds[place]
        offsets[place, 0], offsets[place, 1], kinds[place] = x, y, body.kind


@small_kernel
def _clip(value: float) -> float:
    return min(max(value, -1.0), 1.0)
