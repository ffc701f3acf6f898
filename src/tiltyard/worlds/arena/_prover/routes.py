"""Which goals to collect, and in which order: a beam search over subsets of them."""

from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tiltyard.worlds.arena._prover.fields import NO_WAY, UNREACHED, Navigator
from tiltyard.worlds.arena._prover.forecast import Forecast
from tiltyard.worlds.arena._prover.search import LEG, UNITS_PER_TICK
from tiltyard.worlds.arena._prover.targets import (
    TICKS_PER_LEG,
    TICKS_PER_UNIT,
    Target,
    find_targets,
    hazards_of,
    standing_place,
)
from tiltyard.worlds.arena._prover.terrain import CELL, CELLS, LAYERS
from tiltyard.worlds.arena._rules.constants import FULL_HEALTH
from tiltyard.worlds.arena._rules.records import Record, Table, Tables

KEPT_PER_LENGTH = 40
UNCERTAIN_LEG = 120.0  # the length assumed where the navigator sees no way
COMFORTABLE_MARGIN = 0.25


class Route(NamedTuple):
    stops: tuple[int, ...]  # indices of targets
    reward: float
    health: float  # as a fraction
    ticks: float
    uncertain_legs: int


def plan_routes(
    targets: list[Target], distances: NDArray[np.float64], rules: Record, status: Record
) -> list[Route]:
    """Return routes that could pass, the most promising first.

    `distances[i, j]` is from target i to target j. Its last row is from the agent.
    """
    planner = _RouteScorer(targets, distances, rules, status)
    layer = [Route((), status["reward"], status["health"] / FULL_HEALTH, status["tick"], 0)]
    scored: list[tuple[float, Route]] = []
    while layer:
        longer: dict[tuple[frozenset[int], int], Route] = {}
        for route in layer:
            for stop in range(len(targets)):
                if stop not in route.stops:
                    onward = planner.extend(route, stop)
                    key = (frozenset(onward.stops), stop)
                    if key not in longer or planner.worth(onward) > planner.worth(longer[key]):
                        longer[key] = onward
        scored += [(planner.score(route), route) for route in longer.values()]
        open_ended = [route for route in longer.values() if not planner.ends(route)]
        layer = sorted(open_ended, key=planner.promise, reverse=True)[:KEPT_PER_LENGTH]
    scored.sort(key=lambda pair: -pair[0])
    return [route for score, route in scored if score > -np.inf]


class _RouteScorer:
    def __init__(
        self, targets: list[Target], distances: NDArray[np.float64], rules: Record, status: Record
    ) -> None:
        self._targets = targets
        self._distances: list[list[float]] = distances.tolist()
        self._cost, self._mark = float(rules["tick_cost"]), float(rules["pass_mark"])
        self._start, self._reward = int(status["tick"]), float(status["reward"])
        self._hold = max(int(rules["hold_ticks"]), self._start)
        self._is_hard = bool(rules["has_hard_limit"])
        self._time_left = float(rules["limit_ticks"] - status["paid_ticks"]) * self._cost
        self._goals_left = int(rules["goal_count"] - status["collected"])

    def extend(self, route: Route, stop: int) -> Route:
        target = self._targets[stop]
        distance = self._distances[route.stops[-1] if route.stops else -1][stop]
        is_doubtful = distance >= NO_WAY
        start = max(route.ticks, self._hold)
        walk = TICKS_PER_LEG + TICKS_PER_UNIT * (UNCERTAIN_LEG if is_doubtful else distance)
        arrival = max(start + walk, target.due)
        spent = (arrival - start) * self._cost
        is_late = arrival > target.last or (
            (arrival - self._hold) * self._cost > self._time_left
            if self._is_hard
            else spent > route.health
        )
        return Route(
            (*route.stops, stop),
            route.reward - spent + target.value,
            min(1.0, max(0.0, route.health - spent) + target.value),
            arrival,
            route.uncertain_legs + 3 * is_doubtful + is_late,
        )

    def ends(self, route: Route) -> bool:
        counted = sum(self._targets[stop].counts for stop in route.stops)
        return self._targets[route.stops[-1]].ends_episode or counted == self._goals_left > 0

    def worth(self, route: Route) -> float:
        return route.reward - 3 * route.uncertain_legs - 1e-5 * route.ticks

    def promise(self, route: Route) -> float:
        """Count what can still be reached too, or a near goal would win over a richer side."""
        onward = zip(self._targets, self._distances[route.stops[-1]], strict=True)
        return self.worth(route) + sum(
            max(0.0, target.value)
            for stop, (target, distance) in enumerate(onward)
            if distance < NO_WAY and stop not in route.stops
        )

    def score(self, route: Route) -> float:
        """Prefer a sure and short route to a rich one. Minus infinity if it cannot pass."""
        gains = self._reward + sum(self._targets[stop].value for stop in route.stops)
        total = route.reward
        if self._cost and not self.ends(route):
            wait = self._time_left if self._is_hard else 1 + self._reward
            gains -= min(wait, self._time_left) if self._is_hard else min(1.0, max(wait, 0.0))
            total = gains if self._is_hard else total - route.health
        if gains < self._mark - 1e-6:
            return -np.inf
        waits = 0.0 if self.ends(route) else 0.05
        return (
            min(total - self._mark, COMFORTABLE_MARGIN)
            - route.uncertain_legs
            - waits
            - 1e-5 * route.ticks
        )


# Finishing a leg must look better than being about to, however the next one starts.
LEG_ALLOWANCE, CHASE_ALLOWANCE, MISS_ALLOWANCE = 25, 30, 150


class RoutePlanner:
    """An arena's targets, the distances between them, and the routes through them.

    The arena's state must be the same at every call.
    """

    def __init__(
        self, sim: Tables, future: Forecast, *, squeeze: float, can_push: bool, is_patient: bool
    ) -> None:
        self._sim = sim
        hazards = hazards_of(sim, future)
        self.navigator = Navigator(future.scenery, hazards, squeeze=squeeze, can_push=can_push)
        self.reach = self.navigator.field_from(standing_place(sim, self.navigator))
        self.targets = find_targets(sim, future, self.navigator, self.reach, is_patient=is_patient)
        self.from_agent = self._distances(self.reach)
        self._fields: dict[tuple[int, int], Table] = {}

    @cached_property
    def routes(self) -> list[Route]:
        """The best route for each first stop and number of stops, the most promising first."""
        best: dict[tuple[int, int], Route] = {}
        for route in plan_routes(
            self.targets, self._between, self._sim.rules[0], self._sim.status[0]
        ):
            best.setdefault((route.stops[0], len(route.stops)), route)
        return list(best.values())

    def legs_along(self, route: Route, *, uses_tools: bool) -> tuple[Table, Table]:
        """Return a route's legs and their fields, as the search takes them."""
        legs, fields, rest = [], [], 0.0
        for stop, before in reversed(list(zip(route.stops, (-1, *route.stops), strict=False))):
            target = self.targets[stop]
            needs_tool = uses_tools and self.from_agent[stop] >= NO_WAY
            legs.append(_leg(target, rest, needs_tool))
            fields.append(self._out_of_reach if needs_tool else self._field_to(target))
            rest += min(self._between[before, stop], NO_WAY + MISS_ALLOWANCE) + LEG_ALLOWANCE
            rest += CHASE_ALLOWANCE * target.is_moving
            rest += UNITS_PER_TICK * max(0, target.due - self.targets[before].due)
        return np.array(legs[::-1], LEG), np.stack(fields[::-1])

    def leg_to(self, target: Target) -> tuple[Table, Table]:
        return np.array([_leg(target, 0.0, False)], LEG), self._field_to(target)[None]

    def _field_to(self, target: Target) -> Table:
        key = (target.body, target.latch)
        if key not in self._fields:
            self._fields[key] = self.navigator.field_to(target.places, target.body)
        return self._fields[key]

    def _distances(self, field: Table) -> list[float]:
        samples = (target.places[:: 1 + len(target.places) // 16] for target in self.targets)
        return [self.navigator.distances(field, places.copy()).min() for places in samples]

    @cached_property
    def _between(self) -> Table:
        """The distances from each target, and last from the agent, to each target."""
        distances = np.full((len(self.targets) + 1, len(self.targets)), UNREACHED)
        distances[-1] = self.from_agent
        for start, target in enumerate(self.targets):
            if not target.ends_episode and len(self.targets) > 1:
                field = self.navigator.field_from(target.places[:1], target.body, within=self.reach)
                distances[start] = self._distances(field)
        return distances

    @cached_property
    def _out_of_reach(self) -> Table:
        """A field of how far each place is, as the crow flies, from where the agent can go."""
        reached = np.flatnonzero(self.reach["distance"] < NO_WAY)
        heights = self.navigator.terrain.spots["height"]
        gaps = np.full((CELLS, CELLS), NO_WAY)
        # Only low ground counts: a ball is not lifted onto the agent's platform.
        low = reached[heights[reached] <= heights[reached].min(initial=NO_WAY) + 0.3]
        gaps.ravel()[low // LAYERS] = 0
        steps = CELL * np.abs(np.subtract.outer(np.arange(CELLS), np.arange(CELLS)))
        for _ in range(2):
            gaps = np.sqrt((gaps[:, None, :] ** 2 + steps**2).min(axis=2)).T
        field = self.reach.copy()
        field["distance"] = np.repeat(gaps.ravel(), LAYERS) + 3 * heights
        field["distance"][reached] = 0
        return field


def _leg(target: Target, rest: float, needs_tool: bool) -> tuple[float | int | bool, ...]:
    due, last = (0, 2**31) if needs_tool else (target.due, target.last)
    return (rest, target.body, target.latch, target.count, due, last, target.is_moving, needs_tool)
