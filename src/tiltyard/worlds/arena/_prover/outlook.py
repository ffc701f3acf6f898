"""One survey of an arena: its targets, the distances between them, and the routes through them."""

from functools import cached_property

import numpy as np

from tiltyard.worlds.arena._prover.estimate import LEG, UNITS_PER_TICK
from tiltyard.worlds.arena._prover.fields import NO_WAY, UNSEEN
from tiltyard.worlds.arena._prover.forecast import Forecast
from tiltyard.worlds.arena._prover.guide import Guide
from tiltyard.worlds.arena._prover.routes import Route, Target, plan_routes
from tiltyard.worlds.arena._prover.targets import find_targets, hazards_of, standing_place
from tiltyard.worlds.arena._prover.terrain import CELL, CELLS, LAYERS
from tiltyard.worlds.arena._rules.records import Table, Tables

# Finishing a leg must look better than being about to, however the next one starts.
LEG_ALLOWANCE, CHASE_ALLOWANCE, MISS_ALLOWANCE = 25, 30, 150


class Outlook:
    """The arena's state must be the same whenever this is asked something."""

    def __init__(
        self, sim: Tables, future: Forecast, *, squeeze: float, can_push: bool, is_patient: bool
    ) -> None:
        self._sim = sim
        hazards = hazards_of(sim, future)
        self.guide = Guide(future.scenery, hazards, squeeze=squeeze, can_push=can_push)
        self.reach = self.guide.field_from(standing_place(sim, self.guide))
        self.targets = find_targets(sim, future, self.guide, self.reach, is_patient=is_patient)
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
            self._fields[key] = self.guide.field_to(target.places, target.body)
        return self._fields[key]

    def _distances(self, field: Table) -> list[float]:
        samples = (target.places[:: 1 + len(target.places) // 16] for target in self.targets)
        return [self.guide.distances(field, places.copy()).min() for places in samples]

    @cached_property
    def _between(self) -> Table:
        """The distances from each target, and last from the agent, to each target."""
        distances = np.full((len(self.targets) + 1, len(self.targets)), UNSEEN)
        distances[-1] = self.from_agent
        for start, target in enumerate(self.targets):
            if not target.ends_episode and len(self.targets) > 1:
                field = self.guide.field_from(target.places[:1], target.body, within=self.reach)
                distances[start] = self._distances(field)
        return distances

    @cached_property
    def _out_of_reach(self) -> Table:
        """A field of how far each place is, as the crow flies, from where the agent can go."""
        reached = np.flatnonzero(self.reach["distance"] < NO_WAY)
        heights = self.guide.terrain.spots["height"]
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
