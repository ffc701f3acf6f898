"""A trained policy: the default network in NumPy, and the file that holds any network."""

from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from tiltyard.builder._policy.features import FEATURES
from tiltyard.builder._policy.jobs import MOVES
from tiltyard.builder._policy.senses import Senses
from tiltyard.core._errors import InputError, Problem
from tiltyard.core._weights import load_arrays

POLICY_KIND = "voxel policy"
SHIPPED_POLICY = Path(__file__).with_name("policy.npz")

_LAYERS = ("encoder.first", "encoder.second", "head")


class Policy(Protocol):
    network: str  # which senses it takes

    def logits(self, senses: Senses, *, is_first: bool) -> NDArray[np.float32]:
        """Score one builder's moves. `is_first` marks a subtask's first step."""


class LocalPolicy:
    """Two dense layers on the features, with no memory."""

    network = "local"

    def __init__(self, arrays: Mapping[str, NDArray[np.float32]]) -> None:
        self._layers = [(arrays[f"{name}.weight"], arrays[f"{name}.bias"]) for name in _LAYERS]

    def logits(self, senses: Senses, *, is_first: bool) -> NDArray[np.float32]:
        values: NDArray[np.float32] = senses["features"][0]
        for weight, bias in self._layers[:-1]:
            values = np.maximum(weight @ values + bias, 0)
        weight, bias = self._layers[-1]
        return (weight @ values + bias)[:MOVES]


def load_local_policy(path: Path) -> LocalPolicy:
    """Read a policy of the default network. `training/_appo/playing.py` reads the others too."""
    arrays, about = load_arrays(path, POLICY_KIND)
    if about.get("network") != LocalPolicy.network:
        cause = f"this holds the {about.get('network')} network, which needs PyTorch to play."
        raise InputError(Problem(f"{cause} Name a policy of the local network.", path))
    try:
        policy = LocalPolicy(arrays)
        logits = policy.logits({"features": np.ones((1, FEATURES), np.float32)}, is_first=True)
        if logits.shape == (MOVES,) and np.isfinite(logits).all():
            return policy
    except (KeyError, ValueError, TypeError, IndexError):
        pass
    raise misfit(path)


def misfit(path: Path) -> InputError:
    return InputError(Problem("these weights do not fit their network. Train them again.", path))


@cache
def shipped_policy() -> LocalPolicy:
    return load_local_policy(SHIPPED_POLICY)
