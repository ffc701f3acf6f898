"""The prover: cheap searches, then the bounds, then dearer searches until the budget is spent.

Where the agent can leave the floor, one round of searches without leaps comes first.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import count

import numpy as np

from tiltyard.core._task import Task, Verdict
from tiltyard.core._world import Options
from tiltyard.worlds.arena._batch import Batch, Snapshot
from tiltyard.worlds.arena._prover.bounds import Shortfall, find_shortfall
from tiltyard.worlds.arena._prover.escape import find_escape
from tiltyard.worlds.arena._prover.ramming import HOLD_CHANGES, ram
from tiltyard.worlds.arena._prover.reach import can_leave_floor
from tiltyard.worlds.arena._prover.rewards import has_other_rewards, most_reward
from tiltyard.worlds.arena._prover.routes import MAX_TARGETS
from tiltyard.worlds.arena._prover.search import GAVE_UP, SearchConfig
from tiltyard.worlds.arena._prover.searcher import (
    CAREFUL_SEARCH,
    Searcher,
    collect_greedily,
    has_death_zones,
)
from tiltyard.worlds.arena._prover.shorten import shorten
from tiltyard.worlds.arena._rules.constants import AGENT, FINISHED, FULL_HEALTH, LEAPT, RUNNING
from tiltyard.worlds.arena._rules.records import Tables

DEFAULT_BUDGET = 700_000
STEPS_PER_NODE, MAX_ESCAPE_STEPS = 4, 1_000_000
_IN_THE_AIR = "The agent is in the air, and whatever it does on landing"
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
    CAREFUL_SEARCH._replace(nodes=30_000, heuristic_weight=8.0, is_patient=True),
)


def prove(
    task: Task, seed: int, options: Options, budget: int | None = None, prefix: Sequence[int] = ()
) -> Verdict:
    """Return the verdict on the state that the actions of `prefix` lead to."""
    budget = DEFAULT_BUDGET if budget is None else budget
    batch = Batch.playing(task, seed, options)
    batch.play(prefix)
    if batch.has_passed():
        return Verdict(kind="solvable", reason="The episode has been passed.", solution=())
    if batch.status()["outcome"] != RUNNING:
        return Verdict(kind="impossible", reason="The episode has ended without a pass.")
    now = batch.snapshot()
    if any(sim.things["topples"].any() for sim in _arenas(now, options)):
        return _prove_with_toppling(now, options, budget)
    if shortfall := find_shortfall(task, seed, options, by_reach=False, now=now):
        return _impossible(task, shortfall)
    play = _ChainSolver(now, options, budget)
    if not play.search_quickly():
        if prefix and (verdict := _prove_by_escape(batch, options, budget)):
            return verdict
        if shortfall := find_shortfall(task, seed, options, now=now):
            return _impossible(task, shortfall)
        if not play.search_slowly():
            return _unknown(budget, has_budget_left=play.budget > 0)
    return _solvable(now, options, play.actions, play.leap)


def _arenas(now: Snapshot, options: Options) -> Iterator[Tables]:
    """Yield this arena and the later ones of its chain, as they start."""
    task, seed, first, _ = now.link
    for number in range(first, len(task.content.arenas)):
        yield Batch.playing(task, seed, options, number).slot_tables()


def _prove_by_escape(batch: Batch, options: Options, budget: int) -> Verdict | None:
    """Decide a state in which braking does not keep the episode going, if that can be done."""
    escape = find_escape(batch, min(STEPS_PER_NODE * budget, MAX_ESCAPE_STEPS))
    if escape.is_doomed:
        cause = "Whatever the agent does" if batch.status()["is_supported"] else _IN_THE_AIR
        return Verdict(kind="impossible", reason=f"{cause}, the episode fails within moments.")
    if not any(escape.actions):
        return None
    now = batch.snapshot()
    play = _ChainSolver(now, options, budget // 4, opening=escape.actions)
    return _solvable(now, options, play.actions, play.leap) if play.search_quickly() else None


def _prove_with_toppling(now: Snapshot, options: Options, budget: int) -> Verdict:
    """Use no bound, since the fall is not known to match Unity's. Prefer to let walls land."""
    patient = _ChainSolver(now, options, budget - budget // 2, awaits_walls=True)
    hasty = _ChainSolver(now, options, budget // 2)
    for search in (_ChainSolver.search_quickly, _ChainSolver.search_slowly):
        if winner := next(filter(search, (patient, hasty)), None):
            verdict = _solvable(now, options, winner.actions, winner.leap)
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
        self,
        now: Snapshot,
        options: Options,
        budget: int,
        *,
        awaits_walls: bool = False,
        opening: Sequence[int] = (),
    ) -> None:
        self.actions = list(opening)
        self.budget = budget
        # A rescue is one of many searches along an episode, so it is not shortened.
        self._is_rescue = bool(now.state.statuses[0]["tick"]) or now.link.number > 0
        self._budget_for_leaps = budget // 4 if self._is_rescue else budget
        self._awaits_walls = awaits_walls
        self._can_leap = "leaping" not in now.link.without
        self._avoids_leaps = self._can_leap and any(map(can_leave_floor, _arenas(now, options)))
        self._batch, self._options = Batch.resuming(now, options), options
        self._searcher: Searcher | None = None
        self.leap = self._find_leap(self.actions) if opening else None  # the x and z of the first
        self._batch.play(opening)

    def search_quickly(self) -> bool:
        first, *others = QUICK_SEARCHES
        careful = [CAREFUL_SEARCH] * has_death_zones(self._batch.slot_tables())
        return self._try_each([first, *careful, *others], can_leap=not self._avoids_leaps)

    def search_slowly(self) -> bool:
        """Run the slow searches until one passes, the budget is spent or none has a route."""
        if self._ram_again():
            return True
        if self._avoids_leaps:
            if self._try_each(SLOW_SEARCHES, can_leap=False):
                return True
            self.budget = max(self.budget, self._budget_for_leaps)
            if self._try_each(QUICK_SEARCHES):
                return True
        for round_number in count():
            budget_before = self.budget
            if self._try_each([_in_round(config, round_number) for config in SLOW_SEARCHES]):
                return True
            if self.budget <= 0 or self.budget == budget_before:
                break
        return False

    def _ram_again(self) -> bool:
        """Among death zones, ramming frees a goal far more often than the slow searches do."""
        if self._searcher is None or not has_death_zones(self._batch.slot_tables()):
            return False
        config = QUICK_SEARCHES[0]._replace(can_leap=self._can_leap and not self._avoids_leaps)
        for attempt in range(1, len(HOLD_CHANGES)):
            if self.budget > 0:
                result, actions, effort = ram(self._batch, self._searcher, config, attempt)
                self.budget -= effort
                if result != GAVE_UP and self._finish(actions):
                    return self._batch.has_passed()
        return False

    def _try_each(self, configs: Sequence[SearchConfig], *, can_leap: bool = True) -> bool:
        """Tell whether these configs take the episode all the way to a pass."""
        configs = [config._replace(can_leap=can_leap and self._can_leap) for config in configs]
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
            result, actions, effort = ram(self._batch, self._searcher, config)
            self.budget -= effort
            if result != GAVE_UP and self._finish(actions):
                return True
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
        ticks = rules["topple_ticks"] - batch.status()["fall_ticks"]
        idle = [0] * math.ceil(ticks / rules["period"])
        batch.roll_out(idle)
        if batch.status()["outcome"] == RUNNING:
            self.actions += idle
        else:
            batch.restore(before)

    def _aim_for_later_marks(self) -> None:
        """In a chain, have the search earn what the later arenas cannot make up for."""
        task, seed, number, _ = self._batch.links[0]
        needed = -math.inf
        for later in reversed(range(number + 1, len(task.content.arenas))):
            sim = Batch.playing(task, seed, self._options, later).slot_tables()
            needed = max(needed, sim.rules[0]["pass_mark"]) - most_reward(sim, 1.0)
        rules = self._batch.slot_tables().rules[0]
        rules["pass_mark"] = max(rules["pass_mark"], needed)

    def _finish(self, actions: list[int]) -> bool:
        """Play actions, then wait for the end. If that passes this arena, shorten and keep it."""
        batch, before = self._batch, self._batch.snapshot()
        played = actions[: len(batch.roll_out(actions).statuses)]
        while batch.status()["outcome"] == RUNNING:
            played += [0] * len(batch.roll_out(np.zeros(500, np.int64)).statuses)
        is_finished = batch.status()["outcome"] == FINISHED  # nothing shortens a wait
        is_passed = batch.has_passed() or batch.continue_chain(0)
        batch.restore(before)
        if not is_passed:
            return False
        leap = self._find_leap(played)
        if is_finished and self._searcher and not self._is_rescue:
            played = shorten(batch, played, self._searcher.node_cost, can_leap=leap is not None)
            leap = leap and self._find_leap(played)
        self.leap = self.leap or leap
        batch.play(played)
        self.actions += played
        self._searcher = None
        return True

    def _find_leap(self, actions: list[int]) -> tuple[float, float] | None:
        """Return where these actions first leap, if they do."""
        before = self._batch.snapshot()
        with self._batch.allowing_leaps(False):
            self._batch.roll_out(actions)
        has_leapt = self._batch.status()["outcome"] == LEAPT
        agent = self._batch.slot_tables().bodies[AGENT]
        place = float(agent["x"]), float(agent["z"])
        self._batch.restore(before)
        return place if has_leapt else None


def _solvable(
    now: Snapshot, options: Options, actions: list[int], leap: tuple[float, float] | None
) -> Verdict:
    replay = Batch.resuming(now, options)
    replay.play(actions[:-1])
    rules, before = replay.slot_tables().rules[0], replay.status().copy()
    if replay.play(actions[-1:]) != 1 or not replay.has_passed():
        raise AssertionError(f"the solution found for {now.link.task.name} does not replay")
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
    if leap:
        reason += (
            f" It needs a leap at ({leap[0]:.0f}, {leap[1]:.0f}): no way without one was found."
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
        is_last = shortfall.arena == len(arenas) - 1
        limit = "No episode passes" if is_last else "No episode goes on to the next arena"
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
