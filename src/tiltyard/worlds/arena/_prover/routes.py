"""What is worth going to in an arena, where and when it can be met, and in which order."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tiltyard.worlds.arena._prover.fields import FIELD_ROW, NO_WAY, UNREACHED
from tiltyard.worlds.arena._prover.forecast import Forecast
from tiltyard.worlds.arena._prover.navigator import KEPT_FIELDS, Balls, Navigator, navigator_of
from tiltyard.worlds.arena._prover.rewards import best_value
from tiltyard.worlds.arena._prover.search import LEG, UNITS_PER_TICK, SearchConfig
from tiltyard.worlds.arena._prover.terrain import CELL, CELLS, LAYERS
from tiltyard.worlds.arena._rules.constants import AGENT, FULL_HEALTH, GOAL, ON_TIMER
from tiltyard.worlds.arena._rules.records import NONE, Record, Table, Tables

MAX_TARGETS = 40
TICKS_PER_UNIT, TICKS_PER_LEG = 2.6, 20  # a brisk pace among obstacles
SAMPLE_TICKS = 4
LEAST_TICKS_PER_UNIT = 1.9
STILL = 0.05  # a ball that stays this near to where it ends is not moving
KEPT_PER_LENGTH = 40
UNCERTAIN_LEG = 120.0  # the length assumed where the navigator sees no way
COMFORTABLE_MARGIN = 0.25


@dataclass(frozen=True, slots=True)
class Target:
    """A goal to collect or a trigger to set off."""

    places: Balls  # where it can be touched, in order of time
    value: float = 0.0
    ends_episode: bool = False
    counts: bool = False  # as a positive goal
    goal_count: int = 0  # it ends the episode once so many of those are collected
    body: int = NONE
    latch: int = NONE
    count: int = 0  # the latch's count now, or the tick at which the body appears
    due: int = 0
    last: int = 2**31
    is_moving: bool = False


def standing_place(sim: Tables, navigator: Navigator) -> Balls:
    """Return the agent as a small ball on the ground below it."""
    agent = sim.bodies[AGENT]
    cell = int(agent["x"] / CELL) * CELLS + int(agent["z"] / CELL)
    spots = navigator.terrain.spots[cell * LAYERS :][: navigator.terrain.layer_counts[cell]]
    ground = spots["height"][spots["height"] < agent["y"]].max(initial=0)
    return np.array([[agent["x"], ground + 0.5, agent["z"], 0, 0]])


def _hazards_of(sim: Tables, future: Forecast) -> NDArray[np.bool_]:
    """Tell, for each body, whether it is a resting goal that must not be touched in passing."""
    things, last = sim.things[sim.bodies["thing"]], future.bodies[-1]
    is_resting = last["is_present"] & (np.hypot(last["vx"], last["vz"]) < STILL)
    return np.asarray(is_resting & (things["ends_episode"] | (things["sign"] < 0)))


def _find_targets(
    sim: Tables, future: Forecast, navigator: Navigator, reach: Table, is_patient: bool
) -> list[Target]:
    things, first, agent = sim.things[sim.bodies["thing"]], future.bodies[0], sim.bodies[AGENT]
    values = {
        body: best_value(things[body])
        for body in np.flatnonzero(future.bodies["is_present"].any(axis=0)).tolist()
        if things[body]["role"] == GOAL
    }
    # A small penalty that ends the episode can cost less than waiting does.
    wanted = [body for body, value in values.items() if value > -1]
    apart = np.hypot(first["x"] - agent["x"], first["z"] - agent["z"])
    wanted.sort(key=lambda body: (not first[body]["is_present"], -values[body], apart[body]))
    return [_goal(b, things[b], future, navigator, reach, is_patient) for b in wanted[:MAX_TARGETS]]


def trigger_targets(sim: Tables) -> Iterator[Target]:
    """Yield the buttons, and the data zones that do something."""
    for trigger in sim.triggers:
        part = sim.parts[sim.things[trigger["thing"]]["first_part"]]
        if trigger["cause"] != ON_TIMER and trigger["operation_count"] and part["is_present"]:
            latch = sim.latches[trigger["latch"]]
            count, due = latch["count"], latch["ready_tick"]
            yield Target(_outline(part), latch=trigger["latch"], count=count, due=due)


def _goal(
    body: int, thing: Record, future: Forecast, navigator: Navigator, reach: Table, is_patient: bool
) -> Target:
    frames = np.flatnonzero(future.bodies["is_present"][:, body])
    frames = np.append(frames[:-1:SAMPLE_TICKS], frames[-1])
    track, ticks = future.bodies[frames, body], future.first_tick + frames
    places = np.column_stack([*(track[k] for k in ("x", "y", "z", "radius")), np.zeros(len(track))])
    is_elsewhere = np.abs(places[:, :3] - places[-1, :3]).max(axis=1) > STILL
    stop = np.flatnonzero(is_elsewhere).max(initial=-1) + 1
    stops = future.ends_at_rest or stop < len(places) - 10
    places, ticks = places[: stop + 1], ticks[: stop + 1]

    distances = navigator.distances(reach, places)
    soonest = future.first_tick + TICKS_PER_LEG + LEAST_TICKS_PER_UNIT * distances
    in_time = (distances < NO_WAY) & (soonest <= ticks)
    rests_in_reach = stops and distances[-1] < NO_WAY
    is_chased = in_time[:-1].any() and not (is_patient and rests_in_reach)
    first = int(np.argmax(in_time)) if is_chased else len(places) - 1
    due = int(ticks[first]) if is_chased or stops else 0
    if is_patient and thing["final"] > thing["initial"] and thing["rate"]:
        ripening = (thing["final"] - thing["initial"]) / thing["rate"]
        due = max(due, int(track["birth_tick"][0] + thing["delay_ticks"] + ripening))
    # A spawner's goal ends the episode unless the next one has been emitted.
    counts = future.bodies["goal_count"][frames[0] :, body]
    if is_patient and counts[-1] > counts[0]:
        due = max(due, int(ticks[0] + np.argmax(counts > counts[0])))
    is_fleeting = is_chased and stops and not rests_in_reach
    is_meeting = in_time | (np.arange(len(places)) == stop) * rests_in_reach
    return Target(
        places[is_meeting] if is_chased else places[-1:],
        value=best_value(thing),
        ends_episode=bool(thing["ends_episode"]),
        counts=best_value(thing) > 0,
        goal_count=int(counts[-1]),
        body=body,
        count=int(track["birth_tick"][0]),
        due=max(due, int(track["birth_tick"][0] + thing["hang_ticks"])),
        last=int(ticks[distances < NO_WAY][-1]) + 15 if is_fleeting else 2**31,
        is_moving=bool(is_chased),
    )


def _outline(part: Record) -> Balls:
    """Return small balls around a box's foot, just outside it."""
    angles = np.linspace(0, 2 * np.pi, 48, endpoint=False)
    square = np.column_stack([np.cos(angles), np.sin(angles)])
    square /= np.abs(square).max(axis=1, keepdims=True)
    across, forward = (square * [part["half_x"] + 0.05, part["half_z"] + 0.05]).T
    places = np.zeros((len(angles), 5))
    places[:, 0] = part["x"] + across * part["cos"] + forward * part["sin"]
    places[:, 1] = max(part["min_y"], 0) + 0.45
    places[:, 2] = part["z"] + forward * part["cos"] - across * part["sin"]
    places[:, 3] = 0.1
    return places


class Route(NamedTuple):
    stops: tuple[int, ...]  # indices of targets
    reward: float
    health: float  # as a fraction
    ticks: float
    collected: int  # positive goals, by its end
    gains: float = 0.0  # from its stops
    uncertain_legs: int = 0
    ends: bool = False  # the episode
    worth: float = 0.0  # by which routes with the same stops are compared


class _BeamSearch:
    """A search over subsets of the targets."""

    def __init__(self, sim: Tables, targets: list[Target], distances: Table) -> None:
        """`distances[i, j]` is from target i to target j. Its last row is from the agent."""
        rules, status = sim.rules[0], sim.status[0]
        self._targets = targets
        self._distances: list[list[float]] = distances.tolist()
        self._values_in_reach = [
            [
                (stop, t.value)
                for stop, t in enumerate(targets)
                if t.value > 0 and row[stop] < NO_WAY
            ]
            for row in self._distances
        ]
        self._cost, self._mark = float(rules["tick_cost"]), float(rules["pass_mark"])
        self._start, self._reward = int(status["tick"]), float(status["reward"])
        self._hold = max(int(rules["hold_ticks"]), self._start)
        self._is_hard = bool(rules["has_hard_limit"])
        self._time_left = float(rules["limit_ticks"] - status["paid_ticks"]) * self._cost
        health = float(status["health"]) / FULL_HEALTH
        self._empty = Route((), self._reward, health, self._start, int(status["collected"]))

    def routes(self) -> list[Route]:
        """Return routes that could pass, the most promising first."""
        layer = [self._empty]
        scored: list[tuple[float, Route]] = []
        while layer:
            longer: dict[tuple[int, int], Route] = {}  # by its set of stops, as bits, and the last
            for route in layer:
                visited = sum(1 << stop for stop in route.stops)
                for stop in range(len(self._targets)):
                    if not visited >> stop & 1:
                        onward, rival = self.extend(route, stop), longer.get((visited, stop))
                        if rival is None or onward.worth > rival.worth:
                            longer[visited, stop] = onward
            scored += [(self.score(route), route) for route in longer.values()]
            open_ended = [route for route in longer.values() if not route.ends]
            layer = sorted(open_ended, key=self.promise, reverse=True)[:KEPT_PER_LENGTH]
        scored.sort(key=lambda pair: -pair[0])
        return [route for score, route in scored if score > -np.inf]

    def extend(self, route: Route, stop: int) -> Route:
        target = self._targets[stop]
        distance = self._distances[route.stops[-1] if route.stops else -1][stop]
        is_doubtful = distance >= NO_WAY
        start = max(route.ticks, self._hold)
        walk = TICKS_PER_LEG + TICKS_PER_UNIT * (UNCERTAIN_LEG if is_doubtful else distance)
        arrival = max(start + walk, target.due)
        spent = (arrival - start) * self._cost
        is_late = spent > route.health
        if self._is_hard:
            is_late = (arrival - self._hold) * self._cost > self._time_left
        reward, collected = route.reward - spent + target.value, route.collected + target.counts
        uncertain_legs = route.uncertain_legs + 3 * is_doubtful + (is_late or arrival > target.last)
        return Route(
            (*route.stops, stop),
            reward,
            min(1.0, max(0.0, route.health - spent) + target.value),
            arrival,
            collected,
            route.gains + target.value,
            uncertain_legs,
            collected >= target.goal_count,
            reward - 3 * uncertain_legs - 1e-5 * arrival,
        )

    def promise(self, route: Route) -> float:
        """Count what can still be reached too, or a near goal would win over a richer side."""
        values = self._values_in_reach[route.stops[-1]]
        return route.worth + sum(value for stop, value in values if stop not in route.stops)

    def score(self, route: Route) -> float:
        """Prefer a sure and short route to a rich one. Minus infinity if it cannot pass."""
        gains, total = self._reward + route.gains, route.reward
        if self._cost and not route.ends:
            wait = self._time_left if self._is_hard else 1 + self._reward
            gains -= min(wait, self._time_left) if self._is_hard else min(1.0, max(wait, 0.0))
            total = gains if self._is_hard else total - route.health
        if gains < self._mark - 1e-6:
            return -np.inf
        waits = 0.0 if route.ends else 0.05
        margin = min(total - self._mark, COMFORTABLE_MARGIN)
        return margin - route.uncertain_legs - waits - 1e-5 * route.ticks


# Finishing a leg must look better than being about to, however the next one starts.
LEG_ALLOWANCE, CHASE_ALLOWANCE, MISS_ALLOWANCE = 25, 30, 150


class RoutePlanner:
    """An arena's targets, the distances between them, and the routes through them.

    The arena's state must be the same at every call.
    """

    def __init__(self, sim: Tables, future: Forecast, config: SearchConfig) -> None:
        self._sim = sim
        hazards = _hazards_of(sim, future)
        self.navigator = navigator_of(
            future.scenery, hazards, config.squeeze, config.can_push, config.can_leap
        )
        self.reach = self.navigator.field_from(standing_place(sim, self.navigator))
        self.targets = _find_targets(sim, future, self.navigator, self.reach, config.is_patient)
        self.from_agent = self._distances(self.reach)
        self._legs: dict[tuple[Route, bool], tuple[Table, Table]] = {}

    @cached_property
    def routes(self) -> list[Route]:
        """The best route for each first stop and number of stops, the most promising first."""
        best: dict[tuple[int, int], Route] = {}
        for route in _BeamSearch(self._sim, self.targets, self._between).routes():
            best.setdefault((route.stops[0], len(route.stops)), route)
        return list(best.values())

    def legs_along(self, route: Route, *, uses_tools: bool) -> tuple[Table, Table]:
        """Return a route's legs and their fields, as the search takes them."""
        if (route, uses_tools) not in self._legs:
            self._legs[route, uses_tools] = self._lay_out(route, uses_tools)
        return self._legs[route, uses_tools]

    def _lay_out(self, route: Route, uses_tools: bool) -> tuple[Table, Table]:
        legs, fields, rest = [], [], 0.0
        for stop, before in reversed(list(zip(route.stops, (-1, *route.stops), strict=False))):
            target = self.targets[stop]
            needs_tool = uses_tools and self.from_agent[stop] >= NO_WAY
            legs.append(_leg(target, rest, needs_tool))
            fields.append(self._out_of_reach if needs_tool else self._field_to(target))
            rest += min(self._between[before, stop], NO_WAY + MISS_ALLOWANCE) + LEG_ALLOWANCE
            rest += CHASE_ALLOWANCE * target.is_moving
            rest += UNITS_PER_TICK * max(0, target.due - self.targets[before].due)
        stack = np.stack([field.view(np.uint8) for field in fields[::-1]])  # records copy slowly
        return np.array(legs[::-1], LEG), stack.view(FIELD_ROW)

    def leg_to(self, target: Target) -> tuple[Table, Table]:
        return np.array([_leg(target, 0.0, False)], LEG), self._field_to(target)[None]

    def _field_to(self, target: Target) -> Table:
        return self.navigator.field_to(target.places, target.body)

    def _distances(self, field: Table) -> list[float]:
        samples = (target.places[:: 1 + len(target.places) // 16] for target in self.targets)
        return [self.navigator.distances(field, places.copy()).min() for places in samples]

    @cached_property
    def _between(self) -> Table:
        """The distances from each target, and last from the agent, to each target."""
        distances = np.full((len(self.targets) + 1, len(self.targets)), UNREACHED)
        distances[-1] = self.from_agent
        starts = [index for index, target in enumerate(self.targets) if not target.ends_episode]
        if not starts or len(self.targets) == 1:
            return distances
        are_still = all(len(target.places) == 1 for target in self.targets)
        if are_still and max(self.from_agent) < NO_WAY and len(self.targets) <= KEPT_FIELDS:
            # The fields that the search needs anyway hold these distances too.
            places = np.concatenate([self.targets[start].places for start in starts])
            for end, target in enumerate(self.targets):
                ways = self.navigator.distances(self._field_to(target), places)
                distances[starts, end] = np.where(ways < NO_WAY, ways, UNREACHED)
            return distances
        for start in starts:
            target = self.targets[start]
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
