"""Searches for a pass: one state of an arena, surveyed and searched in a given manner."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from tiltyard.worlds.arena._batch import Batch
from tiltyard.worlds.arena._prover.fields import NO_WAY
from tiltyard.worlds.arena._prover.forecast import Forecast, forecast
from tiltyard.worlds.arena._prover.heap import HEAP_ROW
from tiltyard.worlds.arena._prover.offer import longest_life
from tiltyard.worlds.arena._prover.outlook import Outlook
from tiltyard.worlds.arena._prover.routes import Target
from tiltyard.worlds.arena._prover.search import GAVE_UP, NODE, SEEN, Style, Tree, search
from tiltyard.worlds.arena._rules.records import Table, Tables
from tiltyard.worlds.arena._rules.rules import ACTION_COUNT

MAX_TREE_BYTES = 2**29
ORDINARY_PAIRS = 500  # of things that may touch in a tick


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


class Searcher:
    """Searches from the state that slot 0 of a batch is in now, and leaves it in that state."""

    def __init__(self, batch: Batch) -> None:
        self._batch, self._now = batch, batch.snapshot()
        self._future = forecast(self._now, longest_life(batch.slot_tables()))
        self.node_cost = _node_cost(batch.slot_tables(), self._future)
        self._outlooks: dict[tuple[float, bool, bool], Outlook] = {}

    def outlook(self, manner: Manner) -> Outlook:
        key = (manner.squeeze, manner.can_push, manner.is_patient)
        if key not in self._outlooks:
            self._outlooks[key] = Outlook(
                self._batch.slot_tables(),
                self._future,
                squeeze=manner.squeeze,
                can_push=manner.can_push,
                is_patient=manner.is_patient,
            )
        return self._outlooks[key]

    def follow_route(self, manner: Manner) -> Outcome:
        """Search for a pass along the manner's route, if there is one that suits it."""
        outlook, rules = self.outlook(manner), self._batch.slot_tables().rules[0]
        if not outlook.routes:
            return Outcome(GAVE_UP, [], 0)
        route = outlook.routes[manner.route % len(outlook.routes)]
        is_cut_off = any(outlook.from_agent[stop] >= NO_WAY for stop in route.stops)
        if manner.uses_tools and not (is_cut_off and rules["body_count"] > rules["ball_end"]):
            return Outcome(GAVE_UP, [], 0)
        legs, fields = outlook.legs_along(route, uses_tools=manner.uses_tools)
        return self._search(legs, fields, manner, stop_there=False)

    def visit(self, target: Target, manner: Manner) -> Outcome:
        """Search for a way to one target, whether or not that passes."""
        return self._search(*self.outlook(manner).leg_to(target), manner, stop_there=True)

    def _search(self, legs: Table, fields: Table, manner: Manner, *, stop_there: bool) -> Outcome:
        hold = max(1, round(manner.hold_ticks / self._batch.slot_tables().rules[0]["period"]))
        style = Style(
            hold, manner.greed, manner.momentum, manner.grain, manner.restlessness, stop_there
        )
        tree = self._empty_tree(manner.nodes // self.node_cost)
        result, node, effort = search(
            self._batch.tables, self.outlook(manner).guide.terrain, legs, fields, style, tree
        )
        self._batch.restore(self._now)
        actions: list[int] = []
        while node:
            actions += [int(tree.nodes[node]["action"])] * hold
            node = tree.nodes[node]["parent"]
        return Outcome(result, actions[::-1], effort * self.node_cost)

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


def _node_cost(sim: Tables, future: Forecast) -> int:
    """Return for how many nodes one counts, so that a crowded arena does not take hours."""
    last = future.bodies[-1]
    movers = np.count_nonzero(last["is_awake"] & last["is_present"])
    movers += 1 + 3 * int(sim.rules[0]["has_moving_parts"])
    return 1 + int(movers * (len(sim.parts) + len(sim.bodies))) // ORDINARY_PAIRS
