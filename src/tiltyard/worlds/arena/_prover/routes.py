"""Which goals to collect, and in which order: dynamic programming over subsets, pruned."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tiltyard.worlds.arena._prover.fields import NO_WAY
from tiltyard.worlds.arena._prover.guide import Balls
from tiltyard.worlds.arena._rules.constants import FULL_HEALTH
from tiltyard.worlds.arena._rules.records import NONE, Record

KEPT_PER_LENGTH = 40
TICKS_PER_UNIT, TICKS_PER_LEG = 2.6, 20  # a brisk pace among obstacles
DOUBTFUL_LEG = 120.0  # the length assumed where the guide sees no way
COMFORTABLE_MARGIN = 0.25


@dataclass(frozen=True, slots=True)
class Target:
    """A goal to collect or a trigger to set off."""

    places: Balls  # where it can be touched, in order of time
    value: float = 0.0
    ends_episode: bool = False
    counts: bool = False  # toward the number of goals that ends the episode
    body: int = NONE
    latch: int = NONE
    count: int = 0  # the latch's count now, or the tick at which the body appears
    due: int = 0
    last: int = 2**31
    is_moving: bool = False


class Route(NamedTuple):
    stops: tuple[int, ...]  # indices of targets
    reward: float
    health: float  # as a share
    ticks: float
    doubts: int


def plan_routes(
    targets: list[Target], distances: NDArray[np.float64], rules: Record, status: Record
) -> list[Route]:
    """Return routes that could pass, the most promising first.

    `distances[i, j]` is from target i to target j. Its last row is from the agent.
    """
    planner = _Planner(targets, distances, rules, status)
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


class _Planner:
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
        walk = TICKS_PER_LEG + TICKS_PER_UNIT * (DOUBTFUL_LEG if is_doubtful else distance)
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
            route.doubts + 3 * is_doubtful + is_late,
        )

    def ends(self, route: Route) -> bool:
        counted = sum(self._targets[stop].counts for stop in route.stops)
        return self._targets[route.stops[-1]].ends_episode or counted == self._goals_left > 0

    def worth(self, route: Route) -> float:
        return route.reward - 3 * route.doubts - 1e-5 * route.ticks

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
            min(total - self._mark, COMFORTABLE_MARGIN) - route.doubts - waits - 1e-5 * route.ticks
        )
