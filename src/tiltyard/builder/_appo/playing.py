"""Playing a policy of any network. The recurrent ones need PyTorch."""

from pathlib import Path

import numpy as np
import torch
from numpy.typing import NDArray

from tiltyard.builder._appo.networks import Network
from tiltyard.builder._policy.policy import POLICY_KIND, Policy, load_local_policy, misfit
from tiltyard.builder._policy.senses import Senses
from tiltyard.core._weights import load_arrays


class RecurrentPolicy:
    def __init__(self, kind: str, network: Network, *, forgets: bool) -> None:
        """With `forgets`, each subtask starts with an empty memory, as under the shaped rewards."""
        self.network, self._network, self._forgets = kind, network, forgets
        self._memory = torch.zeros(1, network.memory_size)

    @torch.no_grad()
    def logits(self, senses: Senses, *, is_first: bool) -> NDArray[np.float32]:
        tensors = {name: torch.from_numpy(each)[None] for name, each in senses.items()}
        forgets = torch.tensor([[is_first and self._forgets]])
        logits, _, self._memory = self._network(tensors, self._memory, forgets)
        return np.asarray(logits[0, 0])


def load_policy(path: Path) -> Policy:
    arrays, about = load_arrays(path, POLICY_KIND)
    if about.get("network") == "local":
        return load_local_policy(path)
    try:
        width, channels = arrays["head.weight"].shape[1], len(arrays["encoder.wanted.0.bias"])
        network = Network(about["network"], width, channels)
        network.load_state_dict({name: torch.from_numpy(each) for name, each in arrays.items()})
        return RecurrentPolicy(about["network"], network, forgets=about["rewards"] == "shaped")
    except (KeyError, IndexError, TypeError, RuntimeError):
        raise misfit(path) from None
