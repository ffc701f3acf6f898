"""The expert's choice of call: fetch a goal that will do, or else find a way to one."""

import math
from collections.abc import Sequence
from itertools import pairwise, product

import numpy as np
from numpy.typing import NDArray

from tiltyard.core._text import ToolCall
from tiltyard.worlds.arena._rules.constants import SIDE
from tiltyard.worlds.arena._text.driving import Point, bearing, direction, wrapped
from tiltyard.worlds.arena._text.expert.kernels import CELL_SIZE
from tiltyard.worlds.arena._text.expert.memory import HALF_VIEW, Memory, is_on_path
from tiltyard.worlds.arena._text.expert.reading import (
    Box,
    Goal,
    read_pass_mark,
    read_reply,
)
from tiltyard.worlds.arena._text.expert.terrain import LINES, Route, cell_of, ring
from tiltyard.worlds.arena._text.observer import BLOCKED, HELD, NEXT_ARENA, WAS_DARK

LATTICE = list(product(np.arange(1, SIDE, 2.0).tolist(), repeat=2))  # places to explore
GOAL_HEIGHT, FLOOR_HEIGHT = 0.8, 0.15  # down to which a search for goals, or for ways, must see
WORTH_A_LOOK = 240  # cells
FOOD_SPACING = 3  # within which more food is expected
TIME_COST = 0.4  # the reward that the way to a goal may take
TICKS_PER_AREA, TICKS_PER_REMOVE = 2.0, 8.0  # of a place's unexplored area, and way from the goal
MOST_WAITS, MOST_PUSHES, MOST_LEGS, MOST_VANTAGES = 8, 3, 8, 2
CHASE_SPEED = 12


class ArenaExpert:
    def __init__(self) -> None:
        self._pass_mark = math.nan
        self._turn = 0.0  # with which the last call began
        self._via: list[Point] = []
        self._waits = self._pushes = self._vantages = self._listings = self._dark_waits = 0
        self._pressed: set[Point] = set()
        self._memory: Memory

    def act(self, text: str) -> ToolCall:
        if (reading := read_reply(text)) is None:
            return _wait(0)
        # In a crowded arena the nearest things, which come first, must do.
        self._listings = (self._listings + 1) * reading.has_more_new % MOST_WAITS
        reading = reading._replace(has_more_new=self._listings > 0)
        is_first = math.isnan(self._pass_mark)
        if is_first:
            self._pass_mark = read_pass_mark(text)
        if is_first or NEXT_ARENA in text:
            self._memory, self._turn, self._via = Memory(reading), 0.0, []
        before = self._memory.now.place, self._memory.boxes
        via = [] if BLOCKED in text else self._via
        self._memory.update(reading, self._turn * (WAS_DARK not in text), via)
        is_unexplained = self._memory.boxes == before[1] and math.dist(before[0], reading.place) < 1
        if BLOCKED in text and is_unexplained:
            self._memory.note_bump()
        self._turn, self._via = 0.0, []
        self._dark_waits *= reading.is_dark
        if reading.has_more_new or HELD in text:
            return _wait(0 if reading.has_more_new else 1)
        return self._choose()

    def _choose(self) -> ToolCall:
        memory = self._memory
        memory.terrain.lay_out(memory.boxes)
        choices = self._choices()
        for goals in choices:
            if route := self._route_to(goals):
                return self._drop(goals) if route.has_drop else self._follow(self._extended(route))
        wanted = list(dict.fromkeys(goal for goals in choices for goal in goals))
        return (
            self._watch(wanted)
            or self._push(wanted)
            or self._look_around(wanted)
            or self._explore(wanted, may_drop=False)
            or self._press_button()
            or self._force_way(wanted)
            or self._explore(wanted, may_drop=True)
            or self._start_over()
        )

    def _choices(self) -> list[list[Goal]]:
        """Return the goals that would surely pass, the food, and those that would pass just now."""
        goals, missing = self._memory.goals, self._pass_mark - self._memory.now.reward
        final = [g for g in goals if g.colour in ("green", "purple") and g.worth >= missing - 0.05]
        sure = [goal for goal in final if goal.worth >= missing + TIME_COST]
        return [sure, _food(goals), [goal for goal in final if goal not in sure]]

    def _routes(
        self, ends: Sequence[Point], wanted: Sequence[Goal], *, may_drop: bool = True
    ) -> list[Route | None]:
        now, terrain = self._memory.now, self._memory.terrain
        hazards = self._hazards(wanted)
        return terrain.routes(now.place, now.heading, ends, hazards, may_drop=may_drop)

    def _hazards(self, wanted: Sequence[Goal]) -> list[Goal]:
        return [g for g in self._memory.goals if g.colour != "yellow" and g not in wanted]

    def _touching(self, goal: Goal) -> list[Point]:
        """Return places at which the agent would touch a goal."""
        memory = self._memory
        if goal.is_moving and goal.base > memory.terrain.ground[cell_of(goal.place)] + 1:
            return []
        goal = memory.rolled(goal, 1 + math.dist(goal.place, memory.now.place) / CHASE_SPEED)
        places = [goal.place, *ring(goal.place, max(math.sqrt(goal.size) - 0.5, 0.3), 8)]
        return [p for p in places if abs(memory.terrain.ground[cell_of(p)] - goal.base) < 0.7]

    def _route_to(self, goals: Sequence[Goal], path: Sequence[Point] = ()) -> Route | None:
        """Return the route to the nearest of some goals, from here or from the end of a path."""
        memory = self._memory
        targets = [(goal, place) for goal in goals for place in self._touching(goal)]
        if not targets:
            return None
        start, places = path[-1] if path else memory.now.place, [place for _, place in targets]
        if path:
            heading, hazards = bearing(*path[-2:]), self._hazards(goals)
            routes = memory.terrain.routes(start, heading, places, hazards, may_drop=False)
        else:
            routes = self._routes(places, goals)
        best: dict[Goal, Route] = {}
        for (goal, _), route in zip(targets, routes, strict=True):
            if route:
                best[goal] = min(route, best.get(goal, route))

        # Not by cost, which would pass by a piece of food to save a turn.
        def remoteness(goal: Goal) -> tuple[bool, float]:
            legs = pairwise([start, *best[goal].points[:-1], goal.place])
            return best[goal].has_drop, sum(math.dist(*leg) for leg in legs)

        return best[min(best, key=remoteness)] if best else None

    def _drop(self, wanted: Sequence[Goal]) -> ToolCall:
        """Head down to the most reward, unless that is too little and more may show from here."""
        memory, best, covered = self._memory, (-math.inf, wanted), set()
        good = [goal for goal in memory.goals if goal.colour in ("green", "purple", "yellow")]
        for goal in wanted:
            if goal in covered or not self._route_to([goal]):
                continue
            places = [other.place for other in good]
            routes = memory.terrain.routes(goal.place, 0, places, [], may_drop=False)
            group = [g for g, route in zip(good, routes, strict=True) if route or g == goal]
            covered.update(group)
            total = sum(g.worth for g in _food(group))
            total += max((g.worth for g in group if g.colour != "yellow"), default=0)
            if total > best[0]:
                best = total, [g for g in group if g in wanted]
        is_short = memory.now.reward + best[0] < self._pass_mark
        if is_short and (call := self._count_again()):
            return call
        route = self._route_to(best[1])
        assert route  # it holds a goal that has one
        return self._follow(self._extended(route))

    def _count_again(self) -> ToolCall | None:
        """Look at the food from other points of view, as one piece may hide another."""
        memory, now = self._memory, self._memory.now
        hidden = memory.terrain.near([goal.place for goal in _food(memory.goals)], FOOD_SPACING)
        hidden &= memory.terrain.unexplored(GOAL_HEIGHT, memory.searched)

        def shown(place: Point) -> NDArray[np.bool_]:
            in_sight = memory.terrain.sight(now._replace(place=place), 0, 360, memory.goals)
            return hidden & ~memory.terrain.unexplored(GOAL_HEIGHT, in_sight)

        if call := self._turn_to_see(shown(now.place), 0.25 * np.count_nonzero(hidden) + 8):
            return call
        if self._vantages >= MOST_VANTAGES:
            return None
        self._vantages += 1
        places = [place for radius in (3, 5, 8) for place in ring(now.place, radius, 8)]
        routes = [r for r in self._routes(places, [], may_drop=False) if r and len(r.points) == 1]
        route = max(routes, key=lambda r: shown(r.points[0]).sum() / (r.cost + 50), default=None)
        return route and self._follow(route)

    def _extended(self, route: Route) -> Route:
        """Go on from food to the next goals, as far as one call can, since stopping costs time."""
        memory, path = self._memory, [self._memory.now.place, *route.points]
        while len(path) <= MOST_LEGS and self._seen_legs(path) == len(path) - 1:
            taken = [goal for goal in memory.goals if is_on_path(goal, path)]
            if not taken or any(goal.colour != "yellow" or goal.is_moving for goal in taken):
                break
            food = [goal for goal in _food(memory.goals) if goal not in taken]
            if not (onward := self._route_to(food, path)):
                break
            path += onward.points
        return route._replace(points=path[1:])

    def _seen_legs(self, path: Sequence[Point]) -> int:
        """Count the first legs that are seen to be safe all the way."""
        seen_length = self._memory.terrain.seen_length
        unsafe = (n for n, leg in enumerate(pairwise(path)) if seen_length(*leg) < math.dist(*leg))
        return next(unsafe, len(path) - 1)

    def _follow(self, route: Route) -> ToolCall:
        """Take a route as far as it is seen to be safe."""
        now, end = self._memory.now, route.points[0]
        if legs := min(self._seen_legs([now.place, *route.points]), MOST_LEGS):
            is_known = legs == len(route.points) and bool(self._memory.goals)
            return self._go_to(*route.points[:legs], may_reverse=is_known)
        safe, turn = self._memory.terrain.seen_length(now.place, end), self._turn_to(end)
        if now.is_dark and safe < 2 and self._dark_waits < MOST_WAITS:
            return self._wait_for_light()
        if abs(turn) > HALF_VIEW / 2 and safe < 6 and not now.is_dark:
            return self._turn_by(turn)
        way = safe if safe > 0.8 else min(math.dist(now.place, end), 2.5)
        east, north = direction(now.heading + turn)
        return self._go_to((now.place[0] + way * east, now.place[1] + way * north))

    def _watch(self, wanted: Sequence[Goal]) -> ToolCall | None:
        """Wait for a goal that is rolling to where it can be reached."""
        rolling = [goal for goal in wanted if goal.is_moving]
        if not rolling or self._waits >= 2 * MOST_WAITS:
            return None
        self._waits += 1
        turn = self._turn_to(rolling[0].place)
        return self._turn_by(turn) if abs(turn) > HALF_VIEW else _wait(1.5)

    def _push(self, wanted: Sequence[Goal]) -> ToolCall | None:
        """Push a block at a goal that lies in lava, from the side that faces away from it."""
        memory = self._memory
        blocks = [box for box in memory.boxes if box.name.endswith("block")]
        stranded = [goal for goal in wanted if memory.terrain.is_in_lava(goal.place)]
        for goal, block in product(stranded if self._pushes < MOST_PUSHES else (), blocks):
            if not (line := _pushing_line(block, goal)):
                continue
            behind, (east, north) = line
            if math.dist(behind, memory.now.place) > 0.45:
                if route := self._routes([behind], [])[0]:
                    return self._follow(route)
                continue
            x, z = behind
            for _ in range(int(math.dist(behind, goal.place) / CELL_SIZE)):
                if memory.terrain.is_in_lava((x + 0.6 * east, z + 0.6 * north)):
                    break
                x, z = x + CELL_SIZE * east, z + CELL_SIZE * north
            self._pushes += 1
            memory.goals[memory.goals.index(goal)] = goal._replace(velocity=(3 * east, 3 * north))
            return self._go_to((x, z))
        return None

    def _look_around(self, wanted: Sequence[Goal]) -> ToolCall | None:
        memory, terrain = self._memory, self._memory.terrain
        in_sight = terrain.sight(memory.now, 0, 360, memory.goals)
        height = FLOOR_HEIGHT if wanted else GOAL_HEIGHT
        shown = self._unexplored(wanted) & ~terrain.unexplored(height, in_sight)
        return self._turn_to_see(shown, WORTH_A_LOOK)

    def _unexplored(self, wanted: Sequence[Goal]) -> NDArray[np.bool_]:
        """Return where a way to the wanted goals may be hidden or, without any, a goal."""
        terrain = self._memory.terrain
        if wanted:
            return terrain.unexplored(FLOOR_HEIGHT, terrain.lowest)
        return terrain.unexplored(GOAL_HEIGHT, self._memory.searched)

    def _turn_to_see(self, cells: NDArray[np.bool_], fewest: float) -> ToolCall | None:
        """Make the least turn that shows nearly all of some cells, if there are enough."""
        now, (columns, rows) = self._memory.now, np.nonzero(cells)
        if len(rows) < fewest or self._dark_waits >= MOST_WAITS:
            return None
        if now.is_dark:
            return self._wait_for_light()
        bearings = np.degrees(np.arctan2(LINES[columns] - now.place[0], LINES[rows] - now.place[1]))
        right, left = (
            float(np.quantile((side * (bearings - now.heading) + HALF_VIEW) % 360, 0.97))
            for side in (1, -1)
        )
        # Half a circle at a time, as what shows first may make the rest needless.
        turn = min(max(min(right, left) - 2 * HALF_VIEW + 10, 12), 180)
        return self._turn_by(turn if right <= left else -turn)

    def _explore(self, wanted: Sequence[Goal], *, may_drop: bool) -> ToolCall | None:
        """Head for an unexplored place that is near, in a wide such area, and near a goal."""
        unexplored = self._unexplored(wanted)
        tops = [box.centre for box in self._memory.boxes]
        places = [place for place in LATTICE + tops if unexplored[cell_of(place)]]

        def cost(route: Route) -> float:
            (column, row), reach = cell_of(route.points[-1]), round(3 / CELL_SIZE)
            near = unexplored[max(column - reach, 0) : column + reach]
            area = np.count_nonzero(near[:, max(row - reach, 0) : row + reach]) * CELL_SIZE**2
            remove = min((math.dist(route.points[-1], goal.place) for goal in wanted), default=0)
            return route.cost - TICKS_PER_AREA * area + TICKS_PER_REMOVE * remove

        routes = self._routes(places, wanted, may_drop=may_drop)
        route = min(filter(None, routes), key=cost, default=None)
        return route and self._follow(route)

    def _press_button(self) -> ToolCall | None:
        for box in self._memory.boxes:
            if box.name != "button" or box.centre in self._pressed:
                continue
            if math.dist(box.centre, self._memory.now.place) < 2.2:
                self._pressed.add(box.centre)
                return self._go_to(box.centre)
            if route := _cheapest(self._routes(ring(box.centre, 1.8, 8), [])):
                return self._follow(route)
        return None

    def _force_way(self, wanted: Sequence[Goal]) -> ToolCall | None:
        """Drive at a goal as if the blocks were not there, which pushes them aside."""
        memory = self._memory
        memory.terrain.lay_out([box for box in memory.boxes if not box.name.endswith("block")])
        route = self._route_to(wanted)
        memory.terrain.lay_out(memory.boxes)
        return route and self._go_to(route.points[0])

    def _start_over(self) -> ToolCall:
        """Let time pass, and search again: a goal may yet appear, grow or come down."""
        self._memory.terrain.lowest[:] = self._memory.searched[:] = math.inf
        self._pressed.clear()
        return _wait(1)

    def _wait_for_light(self) -> ToolCall:
        self._dark_waits += 1
        return _wait(0.5)

    def _turn_to(self, point: Point) -> float:
        return wrapped(bearing(self._memory.now.place, point) - self._memory.now.heading)

    def _turn_by(self, degrees: float) -> ToolCall:
        self._turn = degrees
        return ToolCall("move", {"turn": round(degrees)})

    def _go_to(self, *points: Point, may_reverse: bool = False) -> ToolCall:
        self._turn, self._via = self._turn_to(points[0]), list(points[:-1])
        headings = [bearing(*leg) for leg in pairwise([self._memory.now.place, *points])]
        bends = [self._turn, *(wrapped(after - before) for before, after in pairwise(headings))]
        *via, (x, z) = np.clip(points, 0, SIDE).round(1).tolist()
        arguments = {"x": x, "z": z} | ({"via": via} if via else {})
        if may_reverse and max(map(abs, bends)) > 110:
            arguments["may_reverse"] = True
            self._turn *= abs(self._turn) < 85
        return ToolCall("go_to", arguments)


def _wait(seconds: float) -> ToolCall:
    return ToolCall("wait", {"seconds": seconds})


def _food(goals: Sequence[Goal]) -> list[Goal]:
    return [goal for goal in goals if goal.colour == "yellow"]


def _cheapest(routes: Sequence[Route | None]) -> Route | None:
    return min(filter(None, routes), default=None)


def _pushing_line(block: Box, goal: Goal) -> tuple[Point, Point] | None:
    """Return where to stand, and the direction of a push that brings a block onto a goal."""
    (x, z), (east, north) = block.centre, block.axis
    to_x, to_z = goal.place[0] - x, goal.place[1] - z
    for (way_x, way_z), depth, width in (
        ((east, north), block.length, block.width),
        ((north, -east), block.width, block.length),
    ):
        if abs(to_x * way_z - to_z * way_x) < width / 2 + goal.size / 4:
            sign, back = math.copysign(1, to_x * way_x + to_z * way_z), depth / 2 + 1
            return (x - sign * back * way_x, z - sign * back * way_z), (sign * way_x, sign * way_z)
    return None
