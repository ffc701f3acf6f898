"""Bodies against each other: stomps, kicks, wounds, items, shells and fireballs."""

from numpy import float32 as f32

from tiltyard.core._kernels import inner_kernel, small_kernel
from tiltyard.worlds.mario._game import level as lv
from tiltyard.worlds.mario._game import moves
from tiltyard.worlds.mario._game import state as st
from tiltyard.worlds.mario._game.sliding import slide_vertically
from tiltyard.worlds.mario._game.state import TWO, Game, Record

FREEZE_TICKS, SHIELD_TICKS = 9, 32


@small_kernel
def touches(body: Record, target: Record, reach: int) -> bool:
    return bool(abs(body.x - target.x) < reach and -target.height < body.y - target.y < body.height)


@small_kernel
def reach_of(kind: int) -> int:
    """Return from how far, sideways, a body touches Mario."""
    return 12 if st.is_walker(kind) else 8 if kind == lv.PLANT else 0 if kind == lv.FIREBALL else 16


@inner_kernel
def meet_mario(game: Game, body: Record) -> None:
    """Apply a touch. It still affects the body if Mario died earlier in the tick."""
    header, mario, kind = game.header, game.bodies[0], body.kind
    is_standing = mario.grounded and header.was_grounded
    is_stomp = mario.vy > 0 and mario.y <= body.y and not is_standing
    if st.is_item(kind):
        body.alive = False
        _gain(game, kind)
    elif is_stomp and not st.is_spiny(kind) and kind != lv.PLANT:
        _bounce(game, body)
        _stomp(game, body)
    elif kind == lv.SHELL and body.facing == 0:
        body.facing = mario.facing
        header.shield = 1 if mario.alive else header.shield
    elif mario.alive and header.shield == 0:
        if header.mode == st.SMALL:
            mario.alive, header.status, header.killer = False, st.LOSE, kind
        else:
            header.mode, header.freeze, header.shield = header.mode - 1, FREEZE_TICKS, SHIELD_TICKS


@small_kernel
def _gain(game: Game, item: int) -> None:
    header, mode = game.header, st.LARGE if item == lv.MUSHROOM else st.FIRE
    if not game.bodies[0].alive:
        return
    if item == lv.EXTRA_LIFE:
        header.lives += 1
    elif header.mode < mode:
        header.mode, header.freeze = mode, FREEZE_TICKS
    else:
        st.add_coin(game)


@small_kernel
def _bounce(game: Game, body: Record) -> None:
    header, mario = game.header, game.bodies[0]
    if mario.alive:
        slide_vertically(game, mario, body.y - body.height / TWO - mario.y)
        mario.vy, mario.grounded = f32(moves.BOUNCE_BOOST) * moves.BOOST_SPEED, False
        header.boost, header.shield = moves.BOUNCE_BOOST, 1


@small_kernel
def _stomp(game: Game, body: Record) -> None:
    if body.kind == lv.SHELL:
        if body.facing == 0:
            body.facing = game.bodies[0].facing
        else:
            body.vx, body.facing = 0, 0
    elif body.has_wings:
        body.has_wings, body.vy = False, 0
    else:
        body.alive = False
        if st.is_koopa(body.kind):
            shell = st.add_body(game, lv.SHELL, body.x, body.y, 0)
            shell.origin, shell.vy = body.origin, moves.NEW_SHELL_SPEED
            moves.move_body(game, shell)


@inner_kernel
def hit_others(game: Game, index: int) -> None:
    """Try a shell or a fireball against the listed bodies, for as long as it lives."""
    missile = game.bodies[index]
    for other in range(game.header.listed - 1, 0, -1):
        target, kind = game.bodies[other], game.bodies[other].kind
        is_target = target.alive and other != index and (kind <= lv.PLANT or kind == lv.SHELL)
        if not (missile.alive and is_target and touches(missile, target, 16)):
            continue
        if missile.kind == lv.SHELL:
            target.alive, missile.alive = False, kind != lv.SHELL
        else:
            is_moving_shell = kind == lv.SHELL and target.facing != 0
            target.alive = st.is_spiny(kind) or kind == lv.BULLET or is_moving_shell
            missile.alive = False
