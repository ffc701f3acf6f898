"""What the page says about agents beside each other. Only shared tasks and seeds are compared."""

from itertools import islice
from typing import NamedTuple

import numpy as np

from tiltyard.evaluation._analysis import statistics as stats
from tiltyard.evaluation._analysis.outcomes import Outcomes
from tiltyard.evaluation._analysis.statistics import Codes, Difference, Flags, Rank, Rate

MAX_AGENTS_ALL_PAIRED = 6
# Agreement on an entry: UNCOMPARED unless two agents finished it. `table.js` knows these codes.
ALL_FAIL, ALL_PASS, VARIED, UNCOMPARED = range(4)


class AgentComparison(NamedTuple):
    leader: int
    other: int
    difference: Difference


class Leaderboard(NamedTuple):
    """The agents that played in a world, on the episodes that they all finished."""

    world: str | None  # None for the whole run
    tasks: int
    places: dict[int, tuple[Rank, Rate | None]]  # by agent; empty if they share no episode


class WorldRates(NamedTuple):
    world: str
    entries: int
    rates: list[Rate | None]  # by agent


def rates_by_world(outcomes: Outcomes, counted: Flags) -> list[WorldRates]:
    rows = []
    for code, world in enumerate(outcomes.worlds):
        inside = counted & (outcomes.world == code)
        parts = (inside & (outcomes.agent == agent) for agent in range(len(outcomes.agents)))
        rates = [stats.pass_rate(outcomes.passed[part], outcomes.unit[part]) for part in parts]
        rows.append(WorldRates(world, len(np.unique(outcomes.entry[inside])), rates))
    return rows


def play_the_same_tasks(outcomes: Outcomes) -> bool:
    """Tell whether the agents that have played anything have all played the same entries."""
    played = _played(outcomes, np.ones_like(outcomes.played))
    return bool(np.all(played[:, played.any(axis=0)] == played.any(axis=1, keepdims=True)))


def find_leaderboards(outcomes: Outcomes, counted: Flags) -> list[Leaderboard]:
    """Rank the agents in each world, and over all worlds if every agent played in each."""
    parts = {name: counted & (outcomes.world == code) for code, name in enumerate(outcomes.worlds)}
    fields = [tuple(np.unique(outcomes.agent[part])) for part in parts.values() if part.any()]
    scopes: list[tuple[str | None, Flags]] = list(parts.items())
    if len(fields) > 1 and len(set(fields)) == 1:
        scopes.insert(0, (None, counted))
    return [
        _leaderboard(world, outcomes, part)
        for world, part in scopes
        if len(np.unique(outcomes.agent[part])) > 1
    ]


def compare_agents(outcomes: Outcomes, counted: Flags) -> list[AgentComparison]:
    """Compare every pair of agents or, if there are many, each with the next best it has met."""
    agents, rows = _side_by_side(outcomes, counted)
    if len(agents) < 2:
        return []
    present = rows >= 0
    passed = outcomes.passed[rows] & present
    # Measured against the others on the same trials, so that easy tasks lift no agent.
    usual = passed.sum(axis=1, keepdims=True) / present.sum(axis=1, keepdims=True)
    order = np.argsort(-np.mean(passed - usual, axis=0, where=present), kind="stable").tolist()
    comparisons = []
    for place, first in enumerate(order):
        met = (other for other in order[place + 1 :] if present[present[:, first], other].any())
        for second in islice(met, None if len(agents) <= MAX_AGENTS_ALL_PAIRED else 1):
            both = present[:, first] & present[:, second]
            is_behind = passed[both, first].sum() < passed[both, second].sum()
            a, b = (second, first) if is_behind else (first, second)
            task = outcomes.unit[rows[both, a]]
            if gap := stats.paired_difference(passed[both, a], passed[both, b], task):
                comparisons.append(AgentComparison(agents[a], agents[b], gap))
    return comparisons


def agreement(outcomes: Outcomes) -> Codes:
    """Return a code for each entry. One that all pass or all fail tells no agents apart."""
    rivals = _played(outcomes, outcomes.played).sum(axis=1)
    passes, failures = (
        _played(outcomes, outcomes.played & result).any(axis=1)
        for result in (outcomes.passed, ~outcomes.passed)
    )
    return np.select([rivals < 2, ~passes, ~failures], [UNCOMPARED, ALL_FAIL, ALL_PASS], VARIED)


def count_agreement(outcomes: Outcomes, codes: Codes) -> dict[str, int]:
    is_solvable = _played(outcomes, outcomes.has_verdict("solvable")).any(axis=1)
    return {
        "compared": int(np.sum(codes != UNCOMPARED)),
        "all_pass": int(np.sum(codes == ALL_PASS)),
        "all_fail": int(np.sum(codes == ALL_FAIL)),
        "all_fail_solvable": int(np.sum((codes == ALL_FAIL) & is_solvable)),
    }


def _played(outcomes: Outcomes, counted: Flags) -> Flags:
    """Return (entries, agents): whether the agent has a counted episode of the entry."""
    played = np.zeros((len(outcomes.entries), len(outcomes.agents)), dtype=bool)
    played[outcomes.entry[counted], outcomes.agent[counted]] = True
    return played


def _side_by_side(outcomes: Outcomes, counted: Flags) -> tuple[list[int], Codes]:
    """Return the agents with counted episodes, and their rows as (trials, agents), or else -1."""
    agents, column = np.unique(outcomes.agent[counted], return_inverse=True)
    trials, line = np.unique(outcomes.trials()[counted], return_inverse=True)
    rows = np.full((len(trials), len(agents)), -1)
    rows[line, column] = np.flatnonzero(counted)
    return agents.tolist(), rows


def _leaderboard(world: str | None, outcomes: Outcomes, counted: Flags) -> Leaderboard:
    agents, rows = _side_by_side(outcomes, counted)
    rows = rows[(rows >= 0).all(axis=1)]
    if not len(rows):
        return Leaderboard(world=world, tasks=0, places={})
    passed, task = outcomes.passed[rows], outcomes.unit[rows[:, 0]]
    rates = (stats.pass_rate(own, task) for own in passed.T)
    places = zip(stats.rank_agents(passed, task), rates, strict=True)
    by_rank = sorted(zip(agents, places, strict=True), key=lambda item: item[1][0].value)
    return Leaderboard(world, tasks=len(np.unique(outcomes.entry[rows])), places=dict(by_rank))
