"""One tick: the clock, the camera, births, moves and contacts, in the framework's order."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy import float32 as f32
from numpy.typing import NDArray

from tiltyard.core._kernels import inner_kernel, kernel, small_kernel
from tiltyard.core._world import Options
from tiltyard.worlds.mario._game import contacts
from tiltyard.worlds.mario._game import level as lv
from tiltyard.worlds.mario._game import state as st
from tiltyard.worlds.mario._game.level import GameLevel
from tiltyard.worlds.mario._game.moves import move_body, move_mario
from tiltyard.worlds.mario._game.state import TILE, Game, Records
from tiltyard.worlds.mario._options import MAX_STEPS, MODES, allows
from tiltyard.worlds.mario._tiles import Tiles

SCREEN, CULL_MARGIN, CULL_DEPTH = f32(256), f32(64), 32
CANNON_PERIOD = 100
STEPS_WITHOUT_CLOCK = 100_000


@inner_kernel
def tick(game: Game, action: int) -> None:
    header, bodies = game.header, game.bodies
    if header.status != st.RUNNING:
        return
    if header.freeze > 0:
        header.freeze -= 1
        return
    if header.clock_ms > 0:
        header.clock_ms -= st.TICK_MS
        if header.clock_ms <= 0:
            header.status = st.TIME_OUT
            return
    header.tick += 1
    listed = header.listed = header.count
    mario = bodies[0]
    camera_x = camera(mario.x, header.columns)
    fireballs = _cull(game, camera_x)
    _spawn(game, camera_x, camera(mario.y, header.rows))

    for index in range(listed - 1, 0, -1):
        if bodies[index].alive:
            move_body(game, bodies[index])
    if mario.alive:
        move_mario(game, action, fireballs)
    for index in range(listed - 1, 0, -1):
        body = bodies[index]
        if body.alive and contacts.touches(mario, body, contacts.reach_of(body.kind)):
            contacts.meet_mario(game, body)
    for index in range(listed - 1, 0, -1):
        if bodies[index].armed:
            contacts.hit_others(game, index)
    for turn in range(1, header.count):  # the listed in order, and then the newborn
        index = listed - turn if turn < listed else turn
        if bodies[index].kind == lv.FIREBALL:
            contacts.hit_others(game, index)
    _update_list(game)


@small_kernel
def camera(pixels: f32, tiles: int) -> f32:
    """Return where the screen starts along one axis."""
    start = pixels - f32(128)
    return max(f32(16 * tiles) - SCREEN if start + SCREEN > 16 * tiles else start, f32(0))


@small_kernel
def _cull(game: Game, camera_x: f32) -> int:
    """Kill what is far off the screen, and return how many fireballs are left."""
    left, right, fireballs = camera_x - CULL_MARGIN, camera_x + SCREEN + CULL_MARGIN, 0
    for index in range(game.header.listed):
        body = game.bodies[index]
        if not left <= body.x <= right or body.y > 16 * game.header.rows + CULL_DEPTH:
            body.alive = False
        fireballs += body.alive and body.kind == lv.FIREBALL
    if not game.bodies[0].alive:
        game.header.status = st.LOSE
    return fireballs


@small_kernel
def _spawn(game: Game, camera_x: f32, camera_y: f32) -> None:
    """An enemy is born when its cell enters the window around the screen."""
    header, mario = game.header, game.bodies[0]
    left, right = int(camera_x) // 16 - 1, int(camera_x + SCREEN) // 16 + 1
    top, bottom = int(camera_y) // 16 - 1, int(camera_y + SCREEN) // 16 + 1
    is_firing = header.tick % CANNON_PERIOD == 0
    has_new_rows = top < header.top or bottom > header.bottom
    for column in range(left, right + 1):
        is_old_column = header.left <= column <= header.right
        if is_old_column and not (is_firing or has_new_rows):
            continue
        x = 16 * column + 8
        side = -1 if x > mario.x + TILE else 1 if x < mario.x - TILE else 0
        for row in range(max(top, 0), min(bottom + 1, header.rows)):
            is_old = is_old_column and header.top <= row <= header.bottom
            origin = row * header.columns + column
            if not is_old and 0 <= column < header.columns and game.cells[origin] > lv.TILE_MASK:
                _spawn_enemy(game, origin, x, 16 * row + 15, side)
            if is_firing and side and st.tile_at(game, column, row) == lv.CANNON:
                move_body(game, st.add_body(game, lv.BULLET, x + 8 * side, 16 * row + 15, side))
    header.left, header.right, header.top, header.bottom = left, right, top, bottom


@inner_kernel
def _spawn_enemy(game: Game, origin: int, x: int, y: int, side: int) -> None:
    for index in range(1, game.header.listed):
        if game.bodies[index].origin == origin:
            return
    enemy = st.add_body(game, game.cells[origin] >> lv.TILE_BITS, x, y, side or 1)
    enemy.origin = origin
    if enemy.kind == lv.PLANT:
        enemy.x, enemy.y, enemy.vy = x + 9, y + 3, -1
    move_body(game, enemy)


@small_kernel
def _update_list(game: Game) -> None:
    """Put the newborn at the list's front, in order of birth, and drop the dead."""
    header, bodies = game.header, game.bodies
    for step in range((header.count - header.listed) // 2):
        first, last = header.listed + step, header.count - 1 - step
        bodies[-1] = bodies[first]
        bodies[first] = bodies[last]
        bodies[last] = bodies[-1]
    count = 1
    for index in range(1, header.count):
        if bodies[index].alive:
            if count < index:
                bodies[count] = bodies[index]
            count += 1
    header.count = header.listed = count


class GameState(NamedTuple):
    """One game's own arrays, as Python holds them."""

    headers: Records  # of one
    bodies: Records
    cells: Tiles  # flat

    def advance(self, actions: Sequence[int] | NDArray[np.int64]) -> None:
        """Play on, in place."""
        _advance(*self, np.array(actions, np.int64))

    def play(self, actions: Sequence[int]) -> "Trajectory":
        """Play on, in place, and record every tick."""
        edits, buttons = np.empty(len(self.cells), np.int64), np.array(actions, np.int64)
        headers = np.empty(len(actions) + 1, st.HEADER)
        # A first pass on a copy counts the bodies, so that the second has room for them.
        copies = self.headers.copy(), self.bodies.copy(), self.cells.copy()
        _play(*copies, edits, buttons, headers, self.bodies[:0])
        bodies = np.empty(headers["count"].sum(), st.BODY)
        _play(*self, edits, buttons, headers, bodies)
        return Trajectory(headers, bodies, edits[: headers[-1]["edit_count"]])


class Trajectory(NamedTuple):
    """The start, and the state after each action."""

    headers: Records
    bodies: Records  # each frame's `count` of them in turn, Mario first
    edits: NDArray[np.int64]  # by a frame, its `edit_count` first ones have been made


def step_limit(options: Options) -> int:
    """Return `max_steps`. By default the clock ends an episode, if there is one."""
    return int(options["max_steps"] or (MAX_STEPS if options["seconds"] else STEPS_WITHOUT_CLOCK))


def start_game(level: GameLevel, options: Options) -> GameState:
    """Return the state of the first observation, after a tick with no button."""
    start = st.before_first_tick(level, MODES.index(options["mode"]), options["seconds"])
    state = GameState(*start, level.cells.flatten())
    for ability, field in ("running", "can_run"), ("jumping", "can_jump"):
        state.headers[field] = allows(options, ability)
    if not allows(options, "power_ups"):
        state.cells[state.cells == lv.POWER_BLOCK] = lv.COIN_BLOCK
    state.advance([0])
    return state


@kernel
def _advance(headers: Records, bodies: Records, cells: Tiles, actions: NDArray[np.int64]) -> None:
    game = Game(headers[0], bodies, cells, actions[:0])
    for action in actions:
        if game.header.status != st.RUNNING:
            break
        tick(game, action)


@kernel
def _play(
    own_header: Records,
    own_bodies: Records,
    cells: Tiles,
    edits: NDArray[np.int64],
    actions: NDArray[np.int64],
    headers: Records,
    bodies: Records,
) -> None:
    game, stored = Game(own_header[0], own_bodies, cells, edits), 0
    game.header.edit_count = 0
    for frame in range(len(headers)):
        if frame:
            tick(game, actions[frame - 1])
        headers[frame] = game.header
        for index in range(min(game.header.count, len(bodies) - stored)):
            bodies[stored] = own_bodies[index]
            stored += 1
