"""The prover: cheap searches, then the bounds, then dearer searches until the budget is spent."""

import math
from collections.abc import Sequence
from dataclasses import replace
from itertools import count

import numpy as np

from tiltyard.core._task import Task, Verdict
from tiltyard.core._world import Options
from tiltyard.worlds.arena._batch import Batch
from tiltyard.worlds.arena._prover.bounds import Shortfall, find_shortfall
from tiltyard.worlds.arena._prover.rewards import has_other_rewards, most_reward
from tiltyard.worlds.arena._prover.routes import MAX_TARGETS
from tiltyard.worlds.arena._prover.search import GAVE_UP, SearchConfig
from tiltyard.worlds.arena._prover.searcher import Searcher, collect_greedily
from tiltyard.worlds.arena._rules.constants import FINISHED, FULL_HEALTH, RUNNING

DEFAULT_BUDGET = 700_000
_TOPPLING_NOTE = "A wall may topple, and end up elsewhere in Unity."

# These cost about as much as the bounds do, and decide nine arenas in ten.
QUICK_SEARCHES = (
    SearchConfig(nodes=4_000),
    SearchConfig(
        nodes=10_000, hold_ticks=18, heuristic_weight=3.0, revisit_penalty=10.0, is_patient=True
    ),
)
SLOW_SEARCHES = (
    SearchConfig(nodes=15_000, is_patient=True, can_push=False, momentum=0.15, revisit_penalty=0.5),
    SearchConfig(nodes=20_000, hold_ticks=6, heuristic_weight=2.5, revisit_penalty=0.3),
    SearchConfig(nodes=20_000, route=1, revisit_penalty=1.0),
    SearchConfig(nodes=60_000, hold_ticks=18, heuristic_weight=3.0, revisit_penalty=10.0),
    SearchConfig(nodes=60_000, uses_tools=True, heuristic_weight=20.0, revisit_penalty=2.0),
    SearchConfig(nodes=40_000, squeeze=400.0, can_push=False, momentum=0.1, revisit_penalty=3.0),
    SearchConfig(
        nodes=40_000, heuristic_weight=1.5, momentum=0.45, hold_ticks=9, revisit_penalty=0.1
    ),
    SearchConfig(nodes=20_000, route=2, is_patient=True, revisit_penalty=1.0),
)


def prove(task: Task, seed: int, options: Options, budget: int | None = None) -> Verdict:
    budget = DEFAULT_BUDGET if budget is None else budget
    if _has_toppling(task, seed, options):
        return _prove_with_toppling(task, seed, options, budget)
    if shortfall := find_shortfall(task, seed, options, by_reach=False):
        return _impossible(task, shortfall)
    play = _ChainSolver(task, seed, options, budget)
    if not play.try_each(QUICK_SEARCHES):
        if shortfall := find_shortfall(task, seed, options):
            return _impossible(task, shortfall)
        if not _search_in_rounds(play):
            return _unknown(budget, has_budget_left=play.budget > 0)
    return _solvable(task, seed, options, play.actions)


def _search_in_rounds(play: "_ChainSolver") -> bool:
    """Run the slow searches until one passes, the budget is spent or none has a route."""
    for round_number in count():
        budget_before = play.budget
        if play.try_each([_in_round(config, round_number) for config in SLOW_SEARCHES]):
            return True
        if play.budget <= 0 or play.budget == budget_before:
            break
    return False


def _has_toppling(task: Task, seed: int, options: Options) -> bool:
    batches = (Batch.playing(task, seed, options, n) for n in range(len(task.content.arenas)))
    return any(batch.slot_tables().things["topples"].any() for batch in batches)


def _prove_with_toppling(task: Task, seed: int, options: Options, budget: int) -> Verdict:
    """Use no bound, since the fall is not known to match Unity's. Prefer to let walls land."""
    patient = _ChainSolver(task, seed, options, budget - budget // 2, awaits_walls=True)
    hasty = _ChainSolver(task, seed, options, budget // 2)
    winner = next((play for play in (patient, hasty) if play.try_each(QUICK_SEARCHES)), None)
    if winner := winner or next(filter(_search_in_rounds, (patient, hasty)), None):
        verdict = _solvable(task, seed, options, winner.actions)
        return replace(verdict, reason=f"{verdict.reason} {_TOPPLING_NOTE}")
    reason = f"No pass was found within {budget:,} search nodes. {_TOPPLING_NOTE}"
    return Verdict(kind="unknown", reason=reason)


def _in_round(config: SearchConfig, round_number: int) -> SearchConfig:
    """Later rounds search longer and more finely, and take other routes."""
    return config._replace(
        nodes=config.nodes * 2**round_number,
        resolution=config.resolution * 0.8**round_number,
        hold_ticks=max(3, config.hold_ticks - 3 * (round_number % 2)),
        route=config.route + round_number,
    )


class _ChainSolver:
    """An episode that grows by one passed arena at a time."""

    def __init__(
        self, task: Task, seed: int, options: Options, budget: int, *, awaits_walls: bool = False
    ) -> None:
        self.actions: list[int] = []
        self.budget, self._awaits_walls = budget, awaits_walls
        self._batch, self._options = Batch.playing(task, seed, options), options
        self._searcher: Searcher | None = None

    def try_each(self, configs: Sequence[SearchConfig]) -> bool:
        """Tell whether these configs take the episode all the way to a pass."""
        while not self._batch.has_passed():
            if not (any(map(self._try, configs)) or self._finish([])):
                return False
        return True

    def _try(self, config: SearchConfig) -> bool:
        if self.budget <= 0:
            return False
        config = config._replace(nodes=min(config.nodes, self.budget))
        if self._searcher is None:
            if self._awaits_walls:
                self._let_walls_land()
            self._aim_for_later_marks()
            self._searcher = Searcher(self._batch)
        result, actions, effort = self._searcher.follow_route(config)
        self.budget -= effort
        if result != GAVE_UP and self._finish(actions):
            return True
        sim = self._batch.slot_tables()
        if not has_other_rewards(sim) and len(sim.bodies) <= MAX_TARGETS:
            return False
        config = config._replace(uses_tools=False)
        actions, effort = collect_greedily(self._batch, config, self.budget)
        self.budget -= effort
        return self._finish(actions)

    def _let_walls_land(self) -> None:
        """Stand still while walls topple, unless the arena would end meanwhile."""
        batch, before = self._batch, self._batch.snapshot()
        rules = batch.slot_tables().rules[0]
        idle = [0] * math.ceil(rules["topple_ticks"] / rules["period"])
        batch.roll_out(idle)
        if batch.status()["outcome"] == RUNNING:
            self.actions += idle
        else:
            batch.restore(before)

    def _aim_for_later_marks(self) -> None:
        """In a chain, have the search earn what the later arenas cannot make up for."""
        task, seed, number = self._batch.links[0]
        needed = -math.inf
        for later in reversed(range(number + 1, len(task.content.arenas))):
            sim = Batch.playing(task, seed, self._options, later).slot_tables()
            needed = max(needed, sim.rules[0]["pass_mark"]) - most_reward(sim, 1.0)
        rules = self._batch.slot_tables().rules[0]
        rules["pass_mark"] = max(rules["pass_mark"], needed)

    def _finish(self, actions: list[int]) -> bool:
        """Play actions, then wait for the end. Keep the result only if it passes this arena."""
        batch, before = self._batch, self._batch.snapshot()
        played = actions[: len(batch.roll_out(actions).statuses)]
        while batch.status()["outcome"] == RUNNING:
            played += [0] * len(batch.roll_out(np.zeros(500, np.int64)).statuses)
        if not (batch.has_passed() or batch.continue_chain(0)):
            batch.restore(before)
            return False
        self.actions += played
        self._searcher = None
        return True


def _solvable(task: Task, seed: int, options: Options, actions: list[int]) -> Verdict:
    replay = Batch.playing(task, seed, options)
    replay.play(actions[:-1])
    rules, before = replay.slot_tables().rules[0], replay.status().copy()
    if replay.play(actions[-1:]) != 1 or not replay.has_passed():
        raise AssertionError(f"the solution found for {task.name} does not replay")
    total = float(replay.status()["reward"])
    spare = {"reward": round(max(0.0, total - rules["pass_mark"]), 4)}
    if rules["tick_cost"]:
        ticks = before["health"] / FULL_HEALTH / rules["tick_cost"]
        if rules["has_hard_limit"]:
            ticks = rules["limit_ticks"] - before["paid_ticks"]
        is_in_time = replay.status()["outcome"] == FINISHED
        spare["steps"] = max(0, int(ticks / rules["period"]) - 1) if is_in_time else 0
    reason = (
        f"A replay of {len(actions)} steps ends with a reward of {total:.3f}, "
        f"and the pass mark is {rules['pass_mark']:g}."
    )
    return Verdict(kind="solvable", reason=reason, solution=tuple(actions), spare=spare)


def _impossible(task: Task, shortfall: Shortfall) -> Verdict:
    arenas = task.content.arenas
    where = f"In merged arena {shortfall.arena + 1}: " if len(arenas) > 1 else ""
    limit = (
        f"No episode ends with more than {shortfall.total:g}, "
        f"and the pass mark is {arenas[shortfall.arena].pass_mark:g}"
    )
    if shortfall.total == -math.inf:
        limit = "No episode goes on to the next arena"
    reason = f"{where}{shortfall.bound.reason}. {limit}."
    return Verdict(kind="impossible", reason=reason)


def _unknown(budget: int, *, has_budget_left: bool) -> Verdict:
    reason = (
        f"No pass was found within {budget:,} search nodes, and no bound rules one out. "
        "A larger --budget may decide it."
    )
    if has_budget_left:
        reason = "The search sees no route with enough reward, and no bound rules one out."
    return Verdict(kind="unknown", reason=reason)
