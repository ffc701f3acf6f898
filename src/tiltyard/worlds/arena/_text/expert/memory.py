"""What the expert believes about the arena, from the replies so far."""

import math
from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from tiltyard.worlds.arena._rules.constants import SIDE
from tiltyard.worlds.arena._text.driving import Point, direction
from tiltyard.worlds.arena._text.expert.reading import Box, Goal, Reading
from tiltyard.worlds.arena._text.expert.terrain import Terrain, cell_of

HALF_VIEW = 47  # degrees, a little within the camera's
CALL_S = 1.5  # about what a call takes, by which unseen goals are rolled on


class Memory:
    def __init__(self, first: Reading) -> None:
        self.now, self.terrain = first, Terrain()
        self.searched = np.array(self.terrain.lowest)  # the same, but with the shadows of food
        self.goals: list[Goal] = []
        self._boxes: dict[tuple[object, ...], Box] = {}
        self._sweeps: list[tuple[Reading, float, float]] = []  # that the map has yet to get

    @property
    def boxes(self) -> list[Box]:
        return list(self._boxes.values())

    def update(self, reading: Reading, turn: float, via: Sequence[Point]) -> None:
        """Take in a reply, to a call that made this `turn` in the light, then went `via` points."""
        before, self.now = self.now, reading
        if turn:
            self._sweeps.append((before, before.heading, before.heading + turn))
        if not reading.is_dark:
            self._sweeps.append((reading, reading.heading, reading.heading))
        self._note_boxes(reading.boxes)
        self.terrain.lay_out(self.boxes)
        self._note_goals([before.place, *via, reading.place])
        # Food hides little, and the way to the next piece would always lie in its shadow.
        screens = [goal for goal in self.goals if goal.colour != "yellow"]
        # What is seen must wait for all that hides it to be told.
        while self._sweeps and not reading.has_more_new:
            eye, *headings = self._sweeps.pop(0)
            first, last = min(headings) - HALF_VIEW, max(headings) + HALF_VIEW
            for grid, goals in (self.terrain.lowest, screens), (self.searched, self.goals):
                np.minimum(grid, self.terrain.sight(eye, first, last, goals), out=grid)

    def note_bump(self) -> None:
        """Put a post where something unknown stopped the agent."""
        (x, z), (east, north), base = self.now.place, direction(self.now.heading), self.now.base
        place = x + 0.7 * east, z + 0.7 * north
        self._note_boxes([Box("glass", place, place, 0.2, base + 1, base + 1, base)])

    def _note_boxes(self, boxes: list[Box]) -> None:
        """A box replaces one with its footprint, and a pushed block the nearest of its size."""
        for box in boxes:
            if box.name.endswith("block") and box[:4] not in self._boxes:
                alike = [old for old in self.boxes if old not in boxes and _is_alike(old, box)]
                if alike:
                    del self._boxes[min(alike, key=lambda b: math.dist(b.centre, box.centre))[:4]]
            self._boxes[box[:4]] = box

    def _note_goals(self, path: list[Point]) -> None:
        now = self.now
        places = {goal.place for goal in now.goals}
        arrivals = [g for g in now.goals if all(g.place != old.place for old in self.goals)]
        unlisted = [goal for goal in self.goals if goal.place not in places]
        for goal in arrivals:
            alike = [old for old in unlisted if (old.colour, old.size) == (goal.colour, goal.size)]
            if alike := [old for old in alike if old.is_moving or goal.is_moving]:
                unlisted.remove(min(alike, key=lambda old: math.dist(old.place, goal.place)))
        self.goals = list(now.goals)
        in_sight = None
        if unlisted and now.is_complete and not now.is_dark:
            view = now.heading - HALF_VIEW, now.heading + HALF_VIEW
            in_sight = self.terrain.sight(now, *view, now.goals)
        for old in unlisted:
            goal = self.rolled(old, CALL_S)
            is_taken = is_on_path(goal, path)
            is_missed = in_sight is not None and in_sight[cell_of(goal.place)] < goal.base + 0.1
            if not (is_missed or (is_taken and abs(goal.base - now.base) < 1)):
                self.goals.append(goal)

    def rolled(self, goal: Goal, seconds: float) -> Goal:
        """Return a goal as it will be, if nothing but the fence stops it."""
        if not goal.is_moving:
            return goal
        place, velocity, radius = [], [], goal.size / 2
        for start, speed in zip(goal.place, goal.velocity, strict=True):
            place.append(min(max(start + speed * seconds, radius), SIDE - radius))
            velocity.append(speed * (radius < place[-1] < SIDE - radius))
        x, z = place
        base = min(goal.base, self.terrain.ground[cell_of((x, z))])
        return goal._replace(place=(x, z), base=base, velocity=(velocity[0], velocity[1]))


def is_on_path(goal: Goal, path: Sequence[Point]) -> bool:
    gaps = (_distance_to_leg(goal.place, *leg) for leg in pairwise(path))
    return any(gap < math.sqrt(goal.size) - 0.15 for gap in gaps)


def _is_alike(one: Box, other: Box) -> bool:
    sides = [sorted((box.length, box.width)) for box in (one, other)]
    return one.name == other.name and math.dist(*sides) < 0.4


def _distance_to_leg(point: Point, start: Point, end: Point) -> float:
    east, north = end[0] - start[0], end[1] - start[1]
    ahead = (point[0] - start[0]) * east + (point[1] - start[1]) * north
    fraction = min(max(ahead / (east**2 + north**2 + 1e-9), 0), 1)
    return math.dist(point, (start[0] + fraction * east, start[1] + fraction * north))
