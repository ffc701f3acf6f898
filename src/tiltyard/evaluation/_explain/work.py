"""What explaining costs, and how much of it a run affords.

Work is counted in steps of an episode, never in seconds, so that a run's page is repeatable.
"""

import numpy as np

from tiltyard.core._registry import load_world
from tiltyard.evaluation._analysis.outcomes import Outcomes

SHARE = 0.2  # of the work of playing and proving, in each world
MIN_WORK = 20_000  # about a fifth of what even the smallest run takes to start and report
MAX_WORK = 200_000  # explaining is serial, however many workers played
DEFAULT_SEARCH_COST = 200
PROOF_COST = 0.5  # in searches: most proofs succeed early, and half of a bisection's searches fail


def search_cost(world: str) -> int:
    """Return the steps that take about as long as one search from a state."""
    return getattr(load_world(world), "search_cost", DEFAULT_SEARCH_COST)


def allowances(outcomes: Outcomes) -> dict[str, float]:
    """Return the work that a run may spend on explanations, by world."""
    shares, count = {}, len(outcomes.worlds)
    for code, world in enumerate(outcomes.worlds):
        own = outcomes.world == code
        proofs = len(np.unique(outcomes.instance[own]))
        work = float(np.nansum(outcomes.steps[own])) + PROOF_COST * search_cost(world) * proofs
        shares[world] = min(max(SHARE * work, MIN_WORK / count), MAX_WORK / count)
    return shares
