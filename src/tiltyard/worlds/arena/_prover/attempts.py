"""Searches for a pass: one state of an arena, surveyed and searched in a given manner."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from tiltyard.worlds.arena._batch import Batch
from tiltyard.worlds.arena._prover.estimate import LEG, UNITS_PER_TICK
from tiltyard.worlds.arena._prover.fields import NO_WAY, UNSEEN
from tiltyard.worlds.arena._prover.forecast import forecast
from tiltyard.worlds.arena._prover.guide import Guide
from tiltyard.worlds.arena._prover.heap import HEAP_ROW
from tiltyard.worlds.arena._prover.offer import longest_life
from tiltyard.worlds.arena._prover.routes import Route, Target, plan_routes
from tiltyard.worlds.arena._prover.search import GAVE_UP, NODE, SEEN, Style, Tree, search
from tiltyard.worlds.arena._prover.targets import find_targets, hazards_of, standing_place
from tiltyard.worlds.arena._prover.terrain import CELL, CELLS, LAYERS
from tiltyard.worlds.arena._sim.records import NONE, Table
from tiltyard.worlds.arena._sim.rules import ACTION_COUNT

MAX_TREE_BYTES = 2**29


@dataclass(frozen=True, slots=True, kw_only=True)
class Manner:
    """One way to try. No single one suits every arena, so the prover takes several in turn."""

    nodes: int
    hold_ticks: int = 12
    greed: float = 4.0
    momentum: float = 0.3
    grain: float = 0.5
    restlessness: float = 0.0
    route: int = 0  # its rank among the routes
    squeeze: float = 20.0
    can_push: bool = True
    uses_tools: bool = False
    is_patient: bool = False  # lets goals stop or ripen first


class Outcome(NamedTuple):
    result: int
    actions: list[int]
    effort: int


class Outlook(NamedTuple):
    guide: Guide
    reach: Table  # the field from the agent
    targets: list[Target]
    distances: Table
    routes: list[Route]
    fields: dict[int, Table]  # to targets, made as they are needed


class Searcher:
    """Searches from the state that slot 0 of a batch is in now, and leaves it in that state."""

    def __init__(self, batch: Batch) -> None:
        self._batch, self._now = batch, batch.snapshot()
        self.future = forecast(self._now, longest_life(batch.tables()))
        self._outlooks: dict[tuple[float, bool, bool], Outlook] = {}

    def outlook(self, manner: Manner) -> Outlook:
        key = (manner.squeeze, manner.can_push, manner.is_patient)
        if key not in self._outlooks:
            sim = self._batch.tables()
            hazards = hazards_of(sim, self.future)
            guide = Guide(
                self.future.scenery, hazards, squeeze=manner.squeeze, can_push=manner.can_push
            )
            reach = guide.field_from(standing_place(sim, guide))
            targets = find_targets(sim, self.future, guide, reach, is_patient=manner.is_patient)
            distances = _distances(guide, reach, targets)
            routes = plan_routes(targets, distances, sim.rules[0], sim.status[0])
            self._outlooks[key] = Outlook(guide, reach, targets, distances, _varied(routes), {})
        return self._outlooks[key]

    def follow_route(self, manner: Manner) -> Outcome:
        """Search for a pass along the manner's route, if there is one that suits it."""
        outlook, rules = self.outlook(manner), self._batch.tables().rules[0]
        if not outlook.routes:
            return Outcome(GAVE_UP, [], 0)
        stops = outlook.routes[manner.route % len(outlook.routes)].stops
        has_blocks = rules["body_count"] > rules["ball_end"]
        if manner.uses_tools and not (has_blocks and outlook.distances[-1, stops].max() >= NO_WAY):
            return Outcome(GAVE_UP, [], 0)
        return self._search(outlook, stops, manner, stop_there=False)

    def visit(self, target: Target, manner: Manner) -> Outcome:
        """Search for a way to one target, whether or not that passes."""
        alone = self.outlook(manner)._replace(
            targets=[target], distances=np.zeros((2, 1)), fields={}
        )
        return self._search(alone, (0,), manner, stop_there=True)

    def _search(
        self, outlook: Outlook, stops: tuple[int, ...], manner: Manner, *, stop_there: bool
    ) -> Outcome:
        legs, fields = _legs(outlook, stops, manner.uses_tools)
        hold = max(1, round(manner.hold_ticks / self._batch.tables().rules[0]["period"]))
        style = Style(
            hold, manner.greed, manner.momentum, manner.grain, manner.restlessness, stop_there
        )
        tree = self._empty_tree(manner.nodes)
        result, node, effort = search(
            self._batch.sims, outlook.guide.terrain, legs, fields, style, tree
        )
        self._batch.restore(self._now)
        actions: list[int] = []
        while node:
            actions += [int(tree.nodes[node]["action"])] * hold
            node = tree.nodes[node]["parent"]
        return Outcome(result, actions[::-1], effort)

    def _empty_tree(self, nodes: int) -> Tree:
        now = self._now
        state_bytes = now.status.nbytes + now.bodies.nbytes + now.latches.nbytes
        states = min(nodes // ACTION_COUNT, MAX_TREE_BYTES // state_bytes) + 2
        return Tree(
            np.zeros(states, NODE),
            np.empty(states, now.status.dtype),
            np.empty((states, len(now.bodies)), now.bodies.dtype),
            np.empty((states, len(now.latches)), now.latches.dtype),
            np.empty(states * ACTION_COUNT, HEAP_ROW),
            np.zeros(2 * states * ACTION_COUNT + 1, SEEN),
        )


def _distances(guide: Guide, reach: Table, targets: list[Target]) -> Table:
    """Return the distances from each target, and last from the agent, to each target."""
    samples = [target.places[:: 1 + len(target.places) // 16].copy() for target in targets]
    distances = np.full((len(targets) + 1, len(targets)), UNSEEN)
    distances[-1] = [guide.distances(reach, places).min() for places in samples]
    for start, target in enumerate(targets):
        if not target.ends_episode and len(targets) > 1:
            field = guide.field_from(target.places[:1], target.body, within=reach)
            distances[start] = [guide.distances(field, places).min() for places in samples]
    return distances


def _varied(routes: list[Route]) -> list[Route]:
    """Put first the best route of each kind: its first stop and its number of stops."""
    best: dict[tuple[int, int], Route] = {}
    for route in routes:
        best.setdefault((route.stops[0], len(route.stops)), route)
    return list(best.values())


def _legs(outlook: Outlook, stops: tuple[int, ...], uses_tools: bool) -> tuple[Table, Table]:
    legs, fields, rest = np.zeros(len(stops), LEG), [], 0.0
    for number, stop in reversed(list(enumerate(stops))):
        target = outlook.targets[stop]
        needs_tool = uses_tools and target.body != NONE and outlook.distances[-1, stop] >= NO_WAY
        if needs_tool:
            target = replace(target, due=0, last=2**31)
        elif stop not in outlook.fields:
            outlook.fields[stop] = outlook.guide.field_to(target.places, target.body)
        fields.append(_shortfall(outlook) if needs_tool else outlook.fields[stop])
        legs[number] = (
            *(rest, target.body, target.latch, target.count, target.due, target.last),
            *(target.is_moving, needs_tool),
        )
        # Finishing a leg must look better than being about to, whatever comes next.
        distance = outlook.distances[stops[number - 1] if number else -1, stop]
        rest += min(distance, NO_WAY + 150) + 25 + (30 if target.is_moving else 0)
        rest += UNITS_PER_TICK * max(
            0, target.due - (outlook.targets[stops[number - 1]].due if number else 0)
        )
    return legs, np.stack(fields[::-1])


def _shortfall(outlook: Outlook) -> Table:
    """Return a field of how far each place is, as the crow flies, from where the agent can go."""
    reached = np.flatnonzero(outlook.reach["distance"] < NO_WAY)
    heights = outlook.guide.terrain.spots["height"]
    field = outlook.reach.copy()
    gaps = np.full((CELLS, CELLS), NO_WAY)
    # Only low ground counts: a ball is not lifted onto the agent's platform.
    low = reached[heights[reached] <= heights[reached].min(initial=NO_WAY) + 0.3]
    gaps.ravel()[low // LAYERS] = 0
    steps = CELL * np.abs(np.subtract.outer(np.arange(CELLS), np.arange(CELLS)))
    for _ in range(2):
        gaps = np.sqrt((gaps[:, None, :] ** 2 + steps**2).min(axis=2)).T
    field["distance"] = np.repeat(gaps.ravel(), LAYERS) + 3 * heights
    field["distance"][reached] = 0
    return field
