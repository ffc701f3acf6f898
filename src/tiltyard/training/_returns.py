"""Advantages and value targets."""

import numpy as np

from tiltyard.core._encoder import Floats


def v_trace(
    values: Floats, rewards: Floats, discounts: Floats, decay: float, ratios: Floats | None = None
) -> tuple[Floats, Floats]:
    """Return the values' targets and the advantages (Espeholt et al. 2018, both bars at 1).

    Arrays are (time, n), and `values` has one more step. `ratios` are the importance ratios of
    the learner to the actor; without them this is generalised advantage estimation. PPO's
    objective weighs by them, so the advantages here do not.
    """
    weights = np.ones_like(rewards) if ratios is None else np.minimum(ratios, 1)
    targets, advantages = values.copy(), np.empty_like(rewards)
    for t in reversed(range(len(rewards))):
        later = values[t + 1] + decay * (targets[t + 1] - values[t + 1])
        advantages[t] = rewards[t] + discounts[t] * later - values[t]
        targets[t] = values[t] + weights[t] * advantages[t]
    return targets[:-1], advantages
