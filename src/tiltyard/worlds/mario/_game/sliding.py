"""Bodies against tiles: probes, slides along an axis, and striking blocks."""

from numpy import float32 as f32

from tiltyard.core._kernels import inner_kernel, small_kernel
from tiltyard.worlds.mario._game import level as lv
from tiltyard.worlds.mario._game import state as st
from tiltyard.worlds.mario._game.state import ONE, TILE, TWO, Game, Record, cell, tile_at

UPWARD, SIDEWAYS, NEUTRAL, DOWNWARD = range(4)  # a probe's sense
PIECE = f32(8)  # the most that a body moves between probes


@inner_kernel
def slide_sideways(game: Game, body: Record, distance: f32) -> bool:
    """Return whether the body was blocked."""
    while distance != 0:
        piece = min(max(distance, -PIECE), PIECE)
        reach = body.x + piece + (body.half_width if piece > 0 else -body.half_width)
        # All three probes are made, for their side effects.
        is_blocked = _probe(game, body, reach, body.y - body.height, SIDEWAYS)
        is_blocked |= _probe(game, body, reach, body.y - body.height / TWO, SIDEWAYS)
        is_blocked |= _probe(game, body, reach, body.y, SIDEWAYS)
        if body.grounded and lv.RED_KOOPA <= body.kind < lv.GREEN_KOOPA:
            floor = tile_at(game, cell(reach), int(body.y / TILE + ONE))
            is_blocked |= not _stops(floor, DOWNWARD)
        if is_blocked:
            if piece > 0:
                body.x = 16 * int((body.x + body.half_width) / TILE + ONE) - body.half_width - 1
            else:
                body.x = 16 * cell(body.x - body.half_width) + body.half_width
            body.vx = 0
            return True
        body.x += piece
        distance -= piece
    return False


@inner_kernel
def slide_vertically(game: Game, body: Record, distance: f32) -> None:
    """Landing keeps `vy`, which is how a standing body finds the floor again in every tick."""
    while distance != 0:
        piece = min(max(distance, -PIECE), PIECE)
        y = body.y + piece
        if piece < 0 and probe_overhead(game, body, y - body.height):
            body.y, body.vy = 16 * cell(body.y - body.height) + body.height, 0
            if body.kind == lv.MARIO:
                game.header.boost = 0
            return
        if piece > 0 and (
            _probe_corners(game, body, y, NEUTRAL) or _probe_corners(game, body, y + ONE, DOWNWARD)
        ):
            feet = body.y - ONE if body.kind == lv.MARIO else body.y
            body.y, body.grounded = 16 * int(feet / TILE + ONE) - 1, True
            return
        body.y = y
        distance -= piece


@inner_kernel
def probe_overhead(game: Game, body: Record, y: f32) -> bool:
    return _probe(game, body, body.x, y, UPWARD) or _probe_corners(game, body, y, UPWARD)


@small_kernel
def _probe_corners(game: Game, body: Record, y: f32, sense: int) -> bool:
    left, right = body.x - body.half_width, body.x + body.half_width
    return _probe(game, body, left, y, sense) or _probe(game, body, right, y, sense)


@small_kernel
def _probe(game: Game, body: Record, x: f32, y: f32, sense: int) -> bool:
    """Return whether a point is stopped. On the way it may take a coin, or strike a block."""
    column, row = cell(x), cell(y)
    tile = tile_at(game, column, row)
    if tile == lv.EMPTY or (column == cell(body.x) and row == cell(body.y)):
        return False
    is_stopped = _stops(tile, sense)
    if tile == lv.COIN or (is_stopped and sense <= SIDEWAYS):
        _touch_tile(game, body, column, row, sense)
    return is_stopped


@small_kernel
def _stops(tile: int, sense: int) -> bool:
    if tile == lv.LEDGE:
        return sense == DOWNWARD
    return tile >= lv.SOLID or (tile >= lv.HIDDEN_COIN and sense == UPWARD)


@inner_kernel
def _touch_tile(game: Game, body: Record, column: int, row: int, sense: int) -> None:
    if body.kind == lv.MARIO:
        _take_coin(game, column, row)
        if sense == UPWARD:
            _strike(game, column, row, game.header.mode != st.SMALL)
    elif body.kind == lv.SHELL and sense == SIDEWAYS:
        _strike(game, column, row, True)


@small_kernel
def _take_coin(game: Game, column: int, row: int) -> None:
    if tile_at(game, column, row) == lv.COIN:
        st.spend_tile(game, column, row)
        st.add_coin(game)


@inner_kernel
def _strike(game: Game, column: int, row: int, is_strong: bool) -> None:
    tile = tile_at(game, column, row)
    if tile < lv.BRICK and tile not in (lv.HIDDEN_COIN, lv.HIDDEN_LIFE):
        return
    _jolt(game, column, row - 1)
    if tile != lv.BRICK or is_strong:
        st.spend_tile(game, column, row)
    if tile in (lv.COIN_BLOCK, lv.HIDDEN_COIN):
        st.add_coin(game)
    elif tile != lv.BRICK:
        power_up = lv.MUSHROOM if game.header.mode == st.SMALL else lv.FLOWER
        kind = power_up if tile == lv.POWER_BLOCK else lv.EXTRA_LIFE
        item = st.add_body(game, kind, 16 * column + 9, 16 * row + 8, 1)
        item.y, item.timer = item.y - ONE, 1  # its first move


@small_kernel
def _jolt(game: Game, column: int, row: int) -> None:
    _take_coin(game, column, row)
    for index in range(1, game.header.listed):
        body = game.bodies[index]
        left, right = body.x - body.half_width, body.x + body.half_width
        if right > 16 * column and left < 16 * column + 16 and cell(body.y - ONE) == row:
            if st.is_walker(body.kind) or body.kind == lv.PLANT:
                body.alive = False
            elif body.kind in (lv.SHELL, lv.MUSHROOM, lv.EXTRA_LIFE):
                body.vy, body.facing = -10, -game.bodies[0].facing
