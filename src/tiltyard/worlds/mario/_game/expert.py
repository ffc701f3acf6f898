"""The game's expert. It maps what the text shows, and plans its calls in a model of that.

The text rounds Mario's place and speed, so it keeps its own prediction while the two agree.
"""

import re
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from tiltyard.core._text import ToolCall
from tiltyard.worlds._tile_art import rectangles
from tiltyard.worlds.mario._game import level as lv
from tiltyard.worlds.mario._game import state as st
from tiltyard.worlds.mario._game.commands import MAX_TICKS
from tiltyard.worlds.mario._game.drawing import SCREEN
from tiltyard.worlds.mario._game.level import GameLevel
from tiltyard.worlds.mario._game.lookahead import Goal, find_plan, predict, reaches
from tiltyard.worlds.mario._game.moves import INERTIA, MARIO_FALL
from tiltyard.worlds.mario._game.state import Records
from tiltyard.worlds.mario._game.terrain import Window, read_terrain
from tiltyard.worlds.mario._game.ticks import GameState
from tiltyard.worlds.mario._game.words import Sighting, pixel_row, read_bodies
from tiltyard.worlds.mario._tiles import Tiles

ROWS = 72  # of the model, which is higher than any level
SPARE_COLUMNS, SPARE_BODIES = 20, 6
ROUNDING = 0.09  # pixels, a little more than half of the text's last digit
GLANCE_TICKS = 9  # of a risky jump, before the next look
WALKER_DISTANCE = 30  # pixels: the reach of a walker, and a tick or two in which to take off
MAX_FAILURES = 4  # searches without a plan, after which it only jumps ahead

_EXIT = re.compile(r"Get to x (\d+)")
_MARIO = re.compile(
    r"Tick (\d+), \d+ left\. You \((\w+)\): x (\S+), y (\S+), speed (\S+), "
    r"(?:on the ground|in the air, vy (\S+))\.\n"
)
_ENEMIES = {*range(lv.GOOMBA, lv.PLANT + 1), lv.SHELL}
_JUMP_AHEAD = ToolCall("jump", {"direction": "right", "run": True})


class Caution(NamedTuple):
    """What a plan has to achieve and to allow for. Distances are in pixels."""

    budget: int
    progress: int = 12
    margin: float = 0.0  # from enemies
    fears_pipes: bool = False  # as if each had a plant that stayed out
    fears_walkers: bool = False  # that may come into view
    leaps: bool = False  # as if there were ground just beyond what has been seen


# Each is tried if those before it allow no plan.
_CAUTIONS = (
    Caution(30, progress=48, margin=2.0, fears_pipes=True, fears_walkers=True),
    Caution(60, margin=2.0, fears_pipes=True, fears_walkers=True),
    Caution(200, margin=2.0, fears_pipes=True),
    Caution(500, progress=3),
    Caution(500, leaps=True),
)


class GameExpert:
    def __init__(self) -> None:
        self._headers: NDArray[Any]
        self._bodies: NDArray[Any]
        self._plan: list[ToolCall] = []
        self._caution = _CAUTIONS[0]
        self._best_x, self._seen_columns, self._failures = 0.0, 0, 0
        self._footing_row = ROWS - 1

    def act(self, text: str) -> ToolCall:
        if exit_x := _EXIT.search(text):
            self._start(int(exit_x[1]), text)
        self._read(text)
        if not (self._plan and reaches(self._model(), self._plan, self._goal())):
            self._plan = self._new_plan()
        known = GameState(self._headers, self._bodies, self._cells.ravel())
        if not self._caution.fears_walkers:
            self._plan[:1] = _with_glance(self._plan[0], known)
        call = self._plan.pop(0)
        self._headers, self._bodies, _ = predict(known, call)
        return ToolCall(call.name, dict(call.arguments))

    def _start(self, exit_x: int, rules: str) -> None:
        self._cells = np.zeros((ROWS, exit_x + SPARE_COLUMNS), np.uint8)
        level = GameLevel(self._cells, (0, 0), (exit_x, 0))
        self._headers, self._bodies = st.before_first_tick(level, st.SMALL, 0)
        self._headers["can_run"] = "no faster than walking" not in rules
        self._headers["can_jump"] = "cannot jump" not in rules

    def _read(self, text: str) -> None:
        if not (seen := _MARIO.search(text)):
            return
        self._window = read_terrain(text, self._cells[::-1])
        tiles = self._cells[::-1][self._window.slices]
        tiles[tiles >= lv.BRICK] = lv.SOLID  # so that the model's tiles never change
        self._seen_columns = max(self._seen_columns, self._window.right)
        header, mario = self._headers[0], self._bodies[0]
        header["tick"], header["status"], header["freeze"] = int(seen[1]), st.RUNNING, 0
        header["mode"] = st.SMALL if seen[2] == "small" else st.LARGE
        x, y, vx = 16 * float(seen[3]), pixel_row(float(seen[4]), ROWS), 16 * float(seen[5])
        is_grounded = seen[6] is None and header["tick"] > 1
        errors = mario["x"] - x, mario["y"] - y, mario["vx"] / INERTIA - vx
        if max(map(abs, errors)) > ROUNDING or mario["grounded"] != is_grounded:
            mario["x"], mario["y"], mario["vx"] = x, y, vx * INERTIA
            mario["vy"] = -16 * float(seen[6]) if seen[6] else MARIO_FALL.gravity
            mario["grounded"], header["boost"] = is_grounded, 0
            header["jump_ready"] &= is_grounded
        mario["alive"] = True
        if is_grounded:
            self._best_x, self._footing_row = max(self._best_x, x), int(y // 16) + 1
        remembered = self._bodies[1 : header["count"]]
        remembered = remembered[_is_outside(remembered, self._window)]
        sightings = read_bodies(text[seen.end() :])
        self._set_bodies(remembered, [each for each in sightings if each.kind in _ENEMIES])

    def _set_bodies(self, remembered: Records, sightings: list[Sighting]) -> None:
        parts = [self._bodies[:1], remembered, _as_bodies(sightings)]
        self._headers["count"] = sum(map(len, parts))
        self._bodies = np.concatenate([*parts, np.zeros(SPARE_BODIES, st.BODY)], dtype=st.BODY)

    def _model(self) -> GameState:
        """Return the game as it is known, with what is assumed about the rest."""
        headers, bodies, cells = self._headers.copy(), self._bodies, self._cells
        if self._caution.fears_pipes:
            left = max(self._window.left - 1, 0)
            pipes = rectangles(cells[::-1, left : self._window.right] == lv.PIPE)
            plants = [
                Sighting(lv.PLANT, False, left + x + 17 / 16, y + height, 0, None)
                for x, y, _, height in pipes
            ]
            bodies = np.insert(bodies, 1, _as_bodies(plants))
            headers["count"] += len(plants)
        if self._caution.leaps:
            cells = cells.copy()
            cells[self._footing_row :, self._seen_columns + 1 :] = lv.SOLID
        return GameState(headers, bodies, cells.ravel())

    def _goal(self) -> Goal:
        header, caution = self._headers[0], self._caution
        goal = Goal(
            self._best_x + caution.progress, tick=int(header["tick"]), margin=caution.margin
        )
        if caution.leaps:
            return goal
        goal = goal._replace(max_y=16.0 * (ROWS - self._window.bottom))
        if self._seen_columns > header["exit_x"]:
            return goal
        goal = goal._replace(max_x=16.0 * self._seen_columns)
        if not caution.fears_walkers:
            return goal
        safe_x = 16.0 * _reach_of_walkers(self._cells[:, : self._window.right]) - 8
        return goal._replace(walker_x=16.0 * self._window.right - WALKER_DISTANCE, safe_x=safe_x)

    def _new_plan(self) -> list[ToolCall]:
        for caution in _CAUTIONS if self._failures < MAX_FAILURES else ():
            self._caution = caution
            if plan := find_plan(self._model(), self._goal(), self._caution.budget):
                return plan
        self._failures += 1
        return [_JUMP_AHEAD]


def _with_glance(call: ToolCall, state: GameState) -> list[ToolCall]:
    """Split a whole jump at its top, from where more can be seen."""
    given = call.arguments
    if call.name != "jump" or "ticks" in given or given.get("hold", 0) > GLANCE_TICKS:
        return [call]
    rise = ToolCall("jump", {**given, "ticks": GLANCE_TICKS})
    steering = {name: value for name, value in given.items() if name != "hold"}
    fall = ToolCall("move", {**steering, "ticks": MAX_TICKS})
    return [call] if predict(state, rise).bodies["grounded"][0] else [rise, fall]


def _reach_of_walkers(cells: Tiles) -> int:
    """Return how far to the left walkers could get from the last column, within a screen."""
    is_solid, columns = cells[:, -SCREEN:] >= lv.SOLID, cells.shape[1]
    rows = ~is_solid[:, -1]  # that they could be in
    rows[:-1] &= cells[1:, -1] >= lv.LEDGE
    rows[-1] = False
    for steps, column in enumerate(is_solid.T[::-1]):
        floors = np.flatnonzero(column)
        landings = np.searchsorted(floors, np.flatnonzero(rows & ~column))
        rows = np.isin(np.arange(ROWS), floors[landings[landings < len(floors)]] - 1)
        if not rows.any():
            return int(columns) - steps
    return int(columns) - SCREEN


def _is_outside(bodies: Records, window: Window) -> NDArray[np.bool_]:
    return np.asarray((bodies["x"] < 16 * window.left) | (bodies["x"] > 16 * window.right))


def _as_bodies(sightings: list[Sighting]) -> Records:
    """Enemies move by quarters of a pixel, which undoes the rounding. A plant is taken to stay."""
    bodies = np.zeros(len(sightings), st.BODY)
    for body, seen in zip(bodies, sightings, strict=True):
        body["kind"], body["has_wings"], body["facing"] = seen.kind, seen.has_wings, seen.facing
        body["x"], body["y"] = round(64 * seen.x) / 4, pixel_row(seen.y, ROWS)
        body["grounded"] = seen.vy is None
        body["vy"] = -16 * seen.vy if seen.vy is not None else seen.kind != lv.PLANT
        body["height"] = st.TALL if lv.RED_KOOPA <= seen.kind < lv.SPINY else st.SHORT
    bodies["half_width"], bodies["origin"], bodies["alive"] = 4, st.NO_ORIGIN, True
    return bodies
