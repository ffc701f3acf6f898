"""Searches for a pass from one state of an arena: along a planned route, or greedily."""

from typing import NamedTuple

import numpy as np

from tiltyard.worlds._heap import HEAP_ROW
from tiltyard.worlds.arena._batch import Batch
from tiltyard.worlds.arena._prover import routes, search
from tiltyard.worlds.arena._prover.fields import NO_WAY
from tiltyard.worlds.arena._prover.forecast import Forecast, forecast
from tiltyard.worlds.arena._prover.rewards import longest_life
from tiltyard.worlds.arena._prover.routes import RoutePlanner, Target
from tiltyard.worlds.arena._prover.search import ARRIVED, GAVE_UP, SearchConfig, SearchTree
from tiltyard.worlds.arena._rules.constants import ACTION_COUNT, DEATH_ZONE, RUNNING
from tiltyard.worlds.arena._rules.records import Table, Tables

MAX_TREE_BYTES = 2**29
ORDINARY_PAIRS = 500  # of things that may touch in a tick
LEAST_EFFORT = 300  # what setting a search up costs, in nodes

# For narrow bends between death zones: it does not mind being slow, and gives speed no credit.
CAREFUL_SEARCH = SearchConfig(
    nodes=10_000,
    hold_ticks=15,
    heuristic_weight=12.0,
    momentum=0.05,
    resolution=0.4,
    revisit_penalty=2.0,
)


class SearchResult(NamedTuple):
    result: int
    actions: list[int]
    effort: int


class Searcher:
    """Searches from the state that slot 0 of a batch is in now, and leaves it in that state."""

    def __init__(self, batch: Batch) -> None:
        self._batch, self._now = batch, batch.snapshot()
        ticks_left = longest_life(batch.slot_tables()) - int(batch.status()["tick"])
        self._future = forecast(self._now, ticks_left)
        self.node_cost = _node_cost(batch.slot_tables(), self._future)
        self._planners: dict[tuple[float, bool, bool, bool], RoutePlanner] = {}

    def planner(self, config: SearchConfig) -> RoutePlanner:
        key = (config.squeeze, config.can_push, config.can_leap, config.is_patient)
        if key not in self._planners:
            self._planners[key] = RoutePlanner(self._batch.slot_tables(), self._future, config)
        return self._planners[key]

    def follow_route(self, config: SearchConfig) -> SearchResult:
        """Search for a pass along the config's route, if there is one that suits it."""
        planner, rules = self.planner(config), self._batch.slot_tables().rules[0]
        if not planner.routes:
            return SearchResult(GAVE_UP, [], 0)
        route = planner.routes[config.route % len(planner.routes)]
        is_cut_off = any(planner.from_agent[stop] >= NO_WAY for stop in route.stops)
        if config.uses_tools and not (is_cut_off and rules["body_count"] > rules["ball_end"]):
            return SearchResult(GAVE_UP, [], 0)
        return self._search(*planner.legs_along(route, uses_tools=config.uses_tools), config)

    def visit(self, target: Target, config: SearchConfig) -> SearchResult:
        """Search for a way to one target, whether or not that passes."""
        legs, fields = self.planner(config).leg_to(target)
        return self._search(legs, fields, config._replace(stops_on_arrival=True))

    def explore(self, target: Target, config: SearchConfig) -> tuple[SearchTree, int]:
        """Search toward a target's places. Return the tree, and how many states it holds."""
        tree = self._empty_tree(config.nodes // self.node_cost)
        effort = self._grow(tree, *self.planner(config).leg_to(target), config)[2]
        return tree, effort // ACTION_COUNT

    def actions_to(self, tree: SearchTree, node: int, config: SearchConfig) -> list[int]:
        actions: list[int] = []
        hold = self._hold(config)
        while node:
            actions += [int(tree.nodes[node]["action"])] * hold
            node = tree.nodes[node]["parent"]
        return actions[::-1]

    def _search(self, legs: Table, fields: Table, config: SearchConfig) -> SearchResult:
        tree = self._empty_tree(config.nodes // self.node_cost)
        result, node, effort = self._grow(tree, legs, fields, config)
        effort = max(effort * self.node_cost, LEAST_EFFORT * (result == GAVE_UP))
        return SearchResult(result, self.actions_to(tree, node, config), effort)

    def _grow(
        self, tree: SearchTree, legs: Table, fields: Table, config: SearchConfig
    ) -> tuple[int, int, int]:
        hold = self._hold(config)
        tables, terrain = self._batch.tables, self.planner(config).navigator.terrain
        with self._batch.allowing_leaps(config.can_leap):
            result, node, effort = search.a_star(tables, terrain, legs, fields, config, hold, tree)
        self._batch.restore(self._now)
        return result, node, effort

    def _hold(self, config: SearchConfig) -> int:
        return max(1, round(config.hold_ticks / int(self._batch.tables.rules[0, 0]["period"])))

    def _empty_tree(self, nodes: int) -> SearchTree:
        state_bytes = sum(table.nbytes for table in self._now.state)
        states = min(nodes // ACTION_COUNT, MAX_TREE_BYTES // state_bytes) + 2
        return SearchTree(
            np.zeros(states, search.NODE),
            self._batch.empty_states(states),
            np.empty(states * ACTION_COUNT, HEAP_ROW),
            np.zeros(2 * states * ACTION_COUNT + 1, search.TRANSPOSITION),
        )


def has_death_zones(sim: Tables) -> bool:
    return bool((sim.things["is_placed"] & (sim.things["role"] == DEATH_ZONE)).any())


def _node_cost(sim: Tables, future: Forecast) -> int:
    """Return for how many nodes one counts, so that a crowded arena does not take hours."""
    last = future.bodies[-1]
    movers = np.count_nonzero(last["is_awake"] & last["is_present"])
    movers += 1 + 3 * int(sim.rules[0]["has_moving_parts"])
    return 1 + int(movers * (len(sim.parts) + len(sim.bodies))) // ORDINARY_PAIRS


PLANNING_EFFORT = 1000  # what building a terrain costs, in nodes
PATIENCE = 8  # searches' worth of effort without any gain
FEW_TARGETS = 12  # planning routes through more at every stop would take too long


def collect_greedily(batch: Batch, config: SearchConfig, budget: int) -> tuple[list[int], int]:
    """Take the nearest food or else set off a trigger, and plan again, until a route passes.

    This serves arenas whose rewards come from devices, or from very many goals.

    Return the actions and the effort. The batch is left as it was found.
    """
    start = batch.snapshot()
    actions: list[int] = []
    effort, failed = 0, set()
    best_reward, patience = batch.status()["reward"], PATIENCE * config.nodes
    while effort < min(patience, budget) and batch.status()["outcome"] == RUNNING:
        searcher = Searcher(batch)
        planner = searcher.planner(config)
        effort += PLANNING_EFFORT * (searcher.node_cost + len(planner.targets) // FEW_TARGETS)
        can_plan = actions and len(planner.targets) <= FEW_TARGETS
        if can_plan and planner.routes and not planner.routes[0].uncertain_legs:
            outcome = searcher.follow_route(config._replace(route=0))
            effort += outcome.effort
            if outcome.result != GAVE_UP:
                actions += outcome.actions
                break
        tick = int(batch.status()["tick"])
        food = {
            index: max(target.due - tick, routes.TICKS_PER_UNIT * planner.from_agent[index])
            for index, target in enumerate(planner.targets)
            if target.counts and not target.ends_episode and planner.from_agent[index] < NO_WAY
        }
        triggers = [t for t in routes.trigger_targets(batch.slot_tables()) if t.latch not in failed]
        if food:
            target = planner.targets[min(food, key=food.__getitem__)]
        elif triggers:
            # The least used; each config breaks ties from a different one.
            turn = config.route % len(triggers)
            target = min(triggers[turn:] + triggers[:turn], key=lambda target: target.count)
        else:
            break
        outcome = searcher.visit(target, config)
        effort += outcome.effort
        if outcome.result == GAVE_UP:
            if food:
                break
            failed.add(target.latch)
            continue
        actions += outcome.actions
        if outcome.result != ARRIVED:
            break
        batch.roll_out(outcome.actions)
        if batch.status()["reward"] > best_reward:
            best_reward, patience = batch.status()["reward"], effort + PATIENCE * config.nodes
    batch.restore(start)
    return actions, effort
