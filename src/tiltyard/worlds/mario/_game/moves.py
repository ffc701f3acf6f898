"""How each kind of body moves in one tick."""

from typing import NamedTuple

from numpy import float32 as f32

from tiltyard.core._kernels import inner_kernel, small_kernel
from tiltyard.worlds.mario._game import level as lv
from tiltyard.worlds.mario._game import state as st
from tiltyard.worlds.mario._game.sliding import probe_overhead, slide_sideways, slide_vertically
from tiltyard.worlds.mario._game.state import ONE, TWO, Game, Record


class Fall(NamedTuple):
    drag: f32
    gravity: f32


WALK_PUSH, RUN_PUSH, INERTIA = f32(0.6), f32(1.2), f32(0.89)
TOP_SPEED, TOP_WALKING_SPEED = 10.92, 5.46  # a speed tends to its push / (1 - 0.89)
BOOST_SPEED, JUMP_BOOST, BOUNCE_BOOST = f32(-1.9), 7, 8
FALL, MARIO_FALL = Fall(f32(0.85), f32(2)), Fall(f32(0.85), f32(3))
WINGED_FALL, FIREBALL_FALL = Fall(f32(0.95), f32(0.6)), Fall(f32(0.95), f32(1.5))
WALKER_SPEED, SHELL_SPEED, BULLET_SPEED, FIREBALL_SPEED = 1.75, 11, 4, 8
HOP_SPEED, NEW_SHELL_SPEED = -10, -5
PLANT_RISE, PLANT_WAIT, PLANT_SHYNESS = 20, 40, 24
MAX_FIREBALLS = 2


@inner_kernel
def move_mario(game: Game, action: int, fireballs: int) -> None:
    header, mario = game.header, game.bodies[0]
    header.shield = max(header.shield - 1, 0)
    header.was_grounded = mario.grounded
    if mario.grounded:
        header.ducking = bool(action & st.DOWN) and header.mode != st.SMALL
    mario.height = st.SHORT if header.mode == st.SMALL or header.ducking else st.TALL
    _face_ahead(mario)
    _jump(game, bool(action & st.JUMP) and header.can_jump)

    is_running = bool(action & st.RUN)
    push = RUN_PUSH if is_running and header.can_run else WALK_PUSH
    if action & st.LEFT and not header.ducking:
        mario.vx, mario.facing = mario.vx - push, -1
    if action & st.RIGHT and not header.ducking:
        mario.vx, mario.facing = mario.vx + push, 1
    if is_running and header.fire_ready and header.mode == st.FIRE and fireballs < MAX_FIREBALLS:
        x, y = mario.x + f32(6 * mario.facing), mario.y - f32(20)
        fireball = st.add_body(game, lv.FIREBALL, x, y, mario.facing)
        fireball.vy = 4
        move_body(game, fireball)
    header.fire_ready = not is_running
    header.jump_ready = mario.grounded and not action & st.JUMP

    if abs(mario.vx) < 0.5:
        mario.vx = 0
    mario.grounded = False
    slide_sideways(game, mario, mario.vx)
    slide_vertically(game, mario, mario.vy)
    if mario.x < 0:
        mario.x = mario.vx = 0
    if mario.x > 16 * header.exit_x:
        mario.x, mario.vx, header.status = 16 * header.exit_x, 0, st.WIN
    mario.vx *= INERTIA
    _fall(mario, MARIO_FALL)


@small_kernel
def _jump(game: Game, is_held: bool) -> None:
    header, mario = game.header, game.bodies[0]
    if not is_held:
        header.boost = 0
    elif mario.grounded and header.jump_ready:
        header.boost, mario.vy, mario.grounded = JUMP_BOOST, f32(JUMP_BOOST) * BOOST_SPEED, False
        probe_overhead(game, mario, mario.y - f32(4) - mario.height)
    elif header.boost > 0:
        mario.vy = f32(header.boost) * BOOST_SPEED
        header.boost -= 1


@inner_kernel
def move_body(game: Game, body: Record) -> None:
    """Move any body but Mario."""
    if st.is_item(body.kind) and body.timer < (8 if body.kind == lv.FLOWER else 9):
        body.y, body.timer = body.y - ONE, body.timer + 1
    elif body.kind == lv.BULLET:
        body.x += f32(BULLET_SPEED * body.facing)
    elif body.kind == lv.PLANT:
        _move_plant(game, body)
    elif body.kind == lv.FIREBALL:
        body.alive = not slide_sideways(game, body, f32(FIREBALL_SPEED * body.facing))
        if body.alive:
            _drop(game, body)
            body.vy = HOP_SPEED if body.grounded else body.vy
            _fall(body, FIREBALL_FALL)
    elif body.kind == lv.SHELL:
        _face_ahead(body)
        body.vx, body.armed = SHELL_SPEED * body.facing, body.facing != 0
        _walk(game, body, body.vx)
        body.vx *= INERTIA
    elif body.kind != lv.FLOWER:
        _walk(game, body, f32(WALKER_SPEED * body.facing))


@small_kernel
def _walk(game: Game, body: Record, distance: f32) -> None:
    if slide_sideways(game, body, distance):
        body.facing = -body.facing
    _drop(game, body)
    if body.has_wings:
        _fall(body, WINGED_FALL)
        body.vy = HOP_SPEED if body.grounded else body.vy
    else:
        _fall(body, FALL)


@small_kernel
def _move_plant(game: Game, plant: Record) -> None:
    home = 16 * (plant.origin // game.header.columns) + 18
    if plant.vy > 0 and plant.y >= home:
        plant.y, plant.timer = home, min(plant.timer, PLANT_WAIT) + 1
        if plant.timer > PLANT_WAIT and int(abs(game.bodies[0].x - plant.x)) > PLANT_SHYNESS:
            plant.timer, plant.vy = 0, -1
    elif plant.vy < 0 and home - plant.y > PLANT_RISE:
        plant.y, plant.timer = home - PLANT_RISE, plant.timer + 1
        if plant.timer > PLANT_WAIT:
            plant.timer, plant.vy = 0, 1
    plant.y += plant.vy


@small_kernel
def _face_ahead(body: Record) -> None:
    if abs(body.vx) > TWO:
        body.facing = 1 if body.vx > 0 else -1


@small_kernel
def _drop(game: Game, body: Record) -> None:
    body.grounded = False
    slide_vertically(game, body, body.vy)


@small_kernel
def _fall(body: Record, fall: Fall) -> None:
    body.vy *= fall.drag
    if not body.grounded:
        body.vy += fall.gravity
