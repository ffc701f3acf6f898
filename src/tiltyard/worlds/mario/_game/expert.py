"""The game's expert. It maps what the text shows, and plans its calls in a model of that.

The text rounds Mario's place and speed, so it keeps its own prediction while the two agree.
"""

import re
from typing import NamedTuple

import numpy as np

from tiltyard.core._text import ToolCall
from tiltyard.worlds._tile_art import rectangles
from tiltyard.worlds.mario._game import level as lv
from tiltyard.worlds.mario._game import state as st
from tiltyard.worlds.mario._game.level import GameLevel
from tiltyard.worlds.mario._game.lookahead import Goal, find_plan, follow
from tiltyard.worlds.mario._game.moves import INERTIA, MARIO_FALL
from tiltyard.worlds.mario._game.state import Records
from tiltyard.worlds.mario._game.ticks import GameState
from tiltyard.worlds.mario._game.words import Sighting, pixel_row, read_bodies
from tiltyard.worlds.mario._terrain import Window, read_terrain

ROWS = 72  # of the model, which is higher than any level
SPARE_COLUMNS, SPARE_BODIES = 20, 6
MIN_PROGRESS = 16  # pixels that a plan has to gain
SAFE_DISTANCE = 2.5  # tiles to keep from the edge of the view, where enemies may walk in
GLANCE_TICKS = 9  # of a leap into the unknown, before the next look
MAX_FAILURES = 4  # searches without a plan, after which it only jumps ahead

_EXIT = re.compile(r"Get to x (\d+)")
_MARIO = re.compile(
    r"Tick (\d+), \d+ left\. You \((\w+)\): x (\S+), y (\S+), speed (\S+), "
    r"(?:on the ground|in the air, vy (\S+))\.\n"
)
_JUMP_AHEAD = ToolCall("jump", {"direction": "right", "run": True})


class Assumptions(NamedTuple):
    margin: float  # in pixels
    has_hidden_plants: bool  # one in every pipe
    has_unseen_ground: bool  # just beyond the view
    budget: int


# Each is tried if those before it allow no plan.
_ASSUMPTIONS = (
    Assumptions(2.0, has_hidden_plants=True, has_unseen_ground=False, budget=250),
    Assumptions(0.0, has_hidden_plants=False, has_unseen_ground=False, budget=500),
    Assumptions(0.0, has_hidden_plants=False, has_unseen_ground=True, budget=500),
)


class GameExpert:
    def __init__(self) -> None:
        self._plan: list[ToolCall] = []
        self._assumed = _ASSUMPTIONS[0]
        self._best_x, self._seen_columns, self._failures = 0.0, 0, 0

    def act(self, text: str) -> ToolCall:
        if exit_x := _EXIT.search(text):
            self._start(int(exit_x[1]), text)
        self._read(text)
        if not (self._plan and follow(self._model(), self._plan, self._goal())[1]):
            self._plan = self._new_plan()
        call, *self._plan = self._plan
        if self._assumed.has_unseen_ground and not self._plan:
            ticks = min(call.arguments.get("ticks", GLANCE_TICKS), GLANCE_TICKS)
            call = (
                ToolCall(call.name, {**call.arguments, "ticks": ticks}) if call.arguments else call
            )
        known = GameState(self._headers, self._bodies, self._cells.ravel())
        self._headers, self._bodies, _ = follow(known, [call], self._goal()._replace(margin=0.0))[0]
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
        tiles = self._cells[::-1][self._window.index]
        tiles[tiles >= lv.BRICK] = lv.SOLID  # so that the model's tiles never change
        self._seen_columns = max(self._seen_columns, self._window.right)
        header, mario = self._headers[0], self._bodies[0]
        header["tick"], header["status"], header["freeze"] = int(seen[1]), st.RUNNING, 0
        header["mode"] = st.SMALL if seen[2] == "small" else st.LARGE
        x, y, vx = 16 * float(seen[3]), pixel_row(float(seen[4]), ROWS), 16 * float(seen[5])
        is_grounded = seen[6] is None and header["tick"] > 1
        errors = mario["x"] - x, mario["y"] - y, 10 * (mario["vx"] / INERTIA - vx)
        if max(map(abs, errors)) > 0.9 or mario["grounded"] != is_grounded:
            mario["x"], mario["y"], mario["vx"] = x, y, vx * INERTIA
            mario["vy"] = -16 * float(seen[6]) if seen[6] else MARIO_FALL.gravity
            mario["grounded"], header["boost"] = is_grounded, 0
            header["jump_ready"] &= is_grounded
        mario["alive"] = True
        if is_grounded:
            self._best_x = max(self._best_x, x)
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
        if self._assumed.has_hidden_plants:
            left = max(self._window.left - 1, 0)
            pipes = rectangles(cells[::-1, left : self._window.right] == lv.PIPE)
            plants = [
                Sighting(lv.PLANT, False, left + x + 17 / 16, y + height, 0, None)
                for x, y, _, height in pipes
            ]
            bodies = np.insert(bodies, 1, _as_bodies(plants))
            headers["count"] += len(plants)
        if self._assumed.has_unseen_ground:
            cells = cells.copy()
            cells[min(int(bodies["y"][0] // 16) + 1, ROWS - 1) :, self._seen_columns + 1 :] = (
                lv.SOLID
            )
        return GameState(headers, bodies, cells.ravel())

    def _goal(self) -> Goal:
        best_x = 16.0 * (self._seen_columns - SAFE_DISTANCE)
        if self._assumed.has_unseen_ground:
            best_x += 16 * SPARE_COLUMNS
        return Goal(self._best_x + MIN_PROGRESS, best_x, self._assumed.margin)

    def _new_plan(self) -> list[ToolCall]:
        for assumed in _ASSUMPTIONS if self._failures < MAX_FAILURES else ():
            self._assumed = assumed
            if plan := find_plan(self._model(), self._goal(), self._assumed.budget):
                return plan
        self._failures += 1
        return [_JUMP_AHEAD]


_ENEMIES = {*range(lv.GOOMBA, lv.PLANT + 1), lv.SHELL}


def _is_outside(bodies: Records, window: Window) -> np.ndarray:
    return np.asarray((bodies["x"] < 16 * window.left) | (bodies["x"] > 16 * window.right))


def _as_bodies(sightings: list[Sighting]) -> Records:
    """A plant is taken to stay where it is."""
    bodies = np.zeros(len(sightings), st.BODY)
    for body, seen in zip(bodies, sightings, strict=True):
        body["kind"], body["has_wings"], body["facing"] = seen.kind, seen.has_wings, seen.facing
        body["x"], body["y"] = 16 * seen.x, pixel_row(seen.y, ROWS)
        body["grounded"] = seen.vy is None
        body["vy"] = -16 * seen.vy if seen.vy is not None else seen.kind != lv.PLANT
        body["height"] = st.TALL if lv.RED_KOOPA <= seen.kind < lv.SPINY else st.SHORT
    bodies["half_width"], bodies["origin"], bodies["alive"] = 4, st.NO_ORIGIN, True
    return bodies
