"""What explaining costs, and how much of it a run affords.

Work is counted in steps of an episode, never in seconds, so that a run's page is repeatable.
"""

import numpy as np

from tiltyard.core._task import Verdict
from tiltyard.evaluation._analysis.outcomes import Outcomes

SHARE = 0.2  # of the work of playing and proving, in each world
MIN_WORK = 20_000  # about a fifth of what even the smallest run takes to start and report
MAX_WORK = 200_000  # explaining is serial, however many workers played

_WORK_PER_PROOF = 100
_NODES_PER_STEP = 20


def search_work(verdict: Verdict, budget: int) -> int:
    """A search that decides costs what a proof does. One that does not has spent its budget."""
    return _WORK_PER_PROOF + (budget // _NODES_PER_STEP if verdict.kind == "unknown" else 0)


def allowances(outcomes: Outcomes) -> dict[str, float]:
    """Return the work that a run may spend on explanations, by world."""
    shares, count = {}, len(outcomes.worlds)
    for code, world in enumerate(outcomes.worlds):
        own = outcomes.world == code
        proofs = len(np.unique(outcomes.instance[own]))
        work = float(np.nansum(outcomes.steps[own])) + _WORK_PER_PROOF * proofs
        shares[world] = min(max(SHARE * work, MIN_WORK / count), MAX_WORK / count)
    return shares
