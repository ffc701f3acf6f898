"""A match as a drawing."""

import math
from collections.abc import Iterator

import numpy as np

from tiltyard.contest._controllers.interface import AGENT
from tiltyard.contest._games.game import TEAM_COLOURS, Game
from tiltyard.contest._games.scene import Table, Thing
from tiltyard.contest._games.sensors import FLOOR_COLOUR
from tiltyard.core import _drawing as drawing
from tiltyard.core._drawing import Circle, Drawing, Figure, Line, Polygon, Pose, Shape, Text

_SCOREBOARD = 1.4  # its height
_LONGEST_STRIDE = 2.0
_HIDDEN = Pose(0, 0, scale=0)
_SMALLEST_RADIUS = 0.18  # so that missiles show


class FrameRecorder:
    """The frames of a match, from its present state on."""

    def __init__(self, game: Game) -> None:
        self._game = game
        self._frames: list[bytes] = []
        self._tallies: list[list[str]] = []
        corners = np.array([corner for thing in game.things for corner in _corners(thing)])
        self._left, bottom = corners.min(axis=0).tolist()
        right, top = corners.max(axis=0).tolist()
        self._top = top + _SCOREBOARD
        self._width, self._height = right - self._left, self._top - bottom
        self.add_frame()

    def add_frame(self) -> None:
        self._frames.append(self._game.bodies.tobytes())
        self._tallies.append([self._game.tally(team) for team in range(self._game.lineup.teams)])

    def drawing(self) -> Drawing:
        bodies = self._game.bodies
        frames = np.frombuffer(b"".join(self._frames), bodies.dtype).reshape(-1, len(bodies))
        figures = [
            figure
            for index, thing in reversed(list(enumerate(self._game.things)))
            for figure in self._figures(thing, frames[:, index])
        ]
        floor = [(0, _SCOREBOARD), (self._width, _SCOREBOARD)]
        floor += [(self._width, self._height), (0, self._height)]
        return Drawing(
            width=self._width,
            height=self._height,
            background=[Polygon(floor, f"#{FLOOR_COLOUR:06x}")],
            figures=[*figures, *self._scoreboard()],
            trail_width=0.06,
            frame_count=len(frames),
            frame_s=self._game.config.decision_s,
        )

    def _figures(self, thing: Thing, track: Table) -> Iterator[Figure]:
        if not track["is_present"].any():
            return
        if thing.size:
            outline = _corners(Thing(thing.tag, size=thing.size))
            yield Figure([Polygon(outline, thing.colour)], self._poses(track))
            return
        radius = max(thing.radius, _SMALLEST_RADIUS)
        shapes: list[Shape] = [Circle((0, 0), radius, thing.colour)]
        if thing.tag != "Agent":
            yield Figure(shapes, self._poses(track))
            return
        nose = [(0.8 * radius, 0), (-0.3 * radius, 0.5 * radius), (-0.3 * radius, -0.5 * radius)]
        shapes.append(Polygon(nose, "#ffffff"))
        yield Figure(shapes, self._poses(track), f"{thing.colour[:7]}30", is_player=True)
        if "rotateTurretDirection" in self._game.slots:
            barrel = Line([(0, 0), (1.7 * radius, 0)], "#22272e", 0.3 * radius)
            yield Figure([barrel], self._poses(track, is_aimed=True))

    def _poses(self, track: Table, *, is_aimed: bool = False) -> list[Pose]:
        degrees = track["heading"] + (track["aim"] if is_aimed else 0)
        x, y = track["x"] - self._left, self._top - track["y"]
        is_shown = track["is_present"].copy()
        if track["tag"][0] == AGENT:  # a blink breaks its trail where it respawns
            is_shown[:-1] &= np.hypot(np.diff(x), np.diff(y)) < _LONGEST_STRIDE
        columns = x, y, -degrees, is_shown
        poses = [Pose(*row) if row[-1] else _HIDDEN for row in np.column_stack(columns).tolist()]
        return drawing.without_still_end(poses)

    def _scoreboard(self) -> Iterator[Figure]:
        teams = self._game.lineup.teams
        for team, tallies in enumerate(zip(*self._tallies, strict=True)):
            shown = Pose(self._width * (team + 0.5) / teams, _SCOREBOARD / 2)
            colour = TEAM_COLOURS[team % len(TEAM_COLOURS)]
            for tally in filter(None, dict.fromkeys(tallies)):
                poses = [shown if now == tally else _HIDDEN for now in tallies]
                yield Figure([Text((0, 0), tally, 0.8, colour)], drawing.without_still_end(poses))


def _corners(thing: Thing) -> list[tuple[float, float]]:
    half_x, half_y = (side / 2 for side in thing.size or (2 * thing.radius, 2 * thing.radius))
    cos, sin = math.cos(math.radians(thing.heading)), math.sin(math.radians(thing.heading))
    box = [(half_x, half_y), (-half_x, half_y), (-half_x, -half_y), (half_x, -half_y)]
    return [(thing.x + x * cos - y * sin, thing.y + x * sin + y * cos) for x, y in box]
