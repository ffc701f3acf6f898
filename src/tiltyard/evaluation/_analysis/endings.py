"""Failures counted by their endings, with fatal mistakes apart from running out of time."""

from collections import defaultdict
from typing import NamedTuple

import numpy as np

from tiltyard.core._endings import AGENT_ERROR
from tiltyard.core._task import Ending
from tiltyard.evaluation._analysis.outcomes import Outcomes

FATAL, LATE, ERROR, UNRECORDED = KINDS = "Fatal mistake", "Out of time", "Error", "Not recorded"


class EndingCount(NamedTuple):
    kind: str  # one of KINDS
    cause: str
    worlds: list[str]  # in which it occurs
    failures: list[int]  # by agent


def classify(ending: Ending | None) -> tuple[str, str]:
    """Return a failure's kind and cause."""
    if ending is None:
        return UNRECORDED, "not recorded"
    return FATAL if ending.is_fatal else ERROR if ending == AGENT_ERROR else LATE, ending.cause


def count_endings(outcomes: Outcomes) -> list[EndingCount]:
    """Count the failures of the headline rates, by kind and then the commonest cause first."""
    codes = defaultdict(list)
    for code, ending in enumerate(outcomes.endings):
        codes[classify(ending)].append(code)
    failed, counts = outcomes.counted() & ~outcomes.passed, []
    for (kind, cause), own in codes.items():
        if (rows := failed & np.isin(outcomes.ending, own)).any():
            worlds = [outcomes.worlds[world] for world in np.unique(outcomes.world[rows])]
            failures = np.bincount(outcomes.agent[rows], minlength=len(outcomes.agents)).tolist()
            counts.append(EndingCount(kind, cause, worlds, failures))
    return sorted(counts, key=lambda one: (KINDS.index(one.kind), -sum(one.failures), one.cause))
