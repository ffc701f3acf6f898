"""The learner: PPO's clipped update, on V-trace's correction for rollouts of older weights.

With a teacher it is DAgger (Ross et al. 2011): the policy plays, and learns the teacher's moves.
"""

from collections.abc import Mapping, Sequence
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray

from tiltyard.builder._policy.appo.actors import RolloutBatch
from tiltyard.builder._policy.appo.config import AppoConfig
from tiltyard.builder._policy.appo.networks import ActorCritic
from tiltyard.builder._policy.moves import EDIT
from tiltyard.builder._policy.observations import Floats
from tiltyard.training._returns import v_trace
from tiltyard.training._tensors import adam_tensors, load_into, to_arrays

_MIN_ENTROPY_SCALE = 0.3  # a policy with no entropy left goes round in circles
_STRAY_EDIT_WEIGHT = 3.0  # any other wrong move can be taken back


class AppoLosses(NamedTuple):
    value_loss: float
    entropy: float
    clipped: float  # the fraction of steps whose ratio was past the clip


class AppoLearner:
    def __init__(self, config: AppoConfig, seed: int, device: torch.device) -> None:
        torch.manual_seed(seed)
        self.network = ActorCritic(config.network, config.width, config.channels).to(device)
        self.updates = 0
        self._config, self._device = config, device
        self._optimiser = torch.optim.Adam(self.network.parameters(), eps=1e-6, foreach=True)

    def weights(self) -> Floats:
        return torch.nn.utils.parameters_to_vector(self.network.parameters()).numpy(force=True)

    def learn(self, rollouts: Sequence[RolloutBatch], progress: float) -> AppoLosses:
        """Go through rollouts in batches of whole trajectories. `progress` runs from 0 to 1."""
        config, rollout = self._config, _concatenate(rollouts)
        scale = 1 - progress if config.anneal else 1.0
        self._optimiser.param_groups[0]["lr"] = config.learning_rate * scale
        entropy_weight = config.entropy_weight * max(scale, _MIN_ENTROPY_SCALE)
        count = len(rollout.hidden_state)
        batches = max(1, round(count * config.rollout / config.batch))
        edges = np.linspace(0, count, min(batches, count) + 1).astype(int)
        update = self._imitate if config.rewards == "teacher" else self._reinforce
        losses = [
            update(rollout, slice(first, last), entropy_weight)
            for _ in range(config.epochs)
            for first, last in pairwise(edges)
        ]
        return AppoLosses(*np.mean(losses, axis=0).tolist())

    def _imitate(self, rollout: RolloutBatch, part: slice, entropy_weight: float) -> AppoLosses:
        """Raise the good moves' total probability, which leaves the choice among them free."""
        put = self._put
        obs = {name: put(each[:-1, part]) for name, each in rollout.obs.items()}
        is_first, hidden_state = put(rollout.is_first[:-1, part]), put(rollout.hidden_state[part])
        log_probs = self.network(obs, hidden_state, is_first)[0].permute(2, 0, 1).log_softmax(0)
        is_bad = ~put(rollout.good_moves[:, part]).permute(2, 0, 1)
        agreement = log_probs.masked_fill(is_bad, -torch.inf).logsumexp(0).mean()
        restraint = (log_probs[:EDIT].logsumexp(0) * is_bad[EDIT]).mean()
        entropy = -(log_probs.exp() * log_probs).sum(0).mean()
        self._descend(-agreement - _STRAY_EDIT_WEIGHT * restraint - entropy_weight * entropy)
        return AppoLosses(0.0, entropy.item(), 0.0)

    def _reinforce(self, rollout: RolloutBatch, part: slice, entropy_weight: float) -> AppoLosses:
        config, put = self._config, self._put
        obs = {name: put(each[:, part]) for name, each in rollout.obs.items()}
        is_first = rollout.is_first[:, part]
        logits, values, _ = self.network(obs, put(rollout.hidden_state[part]), put(is_first))
        log_probs = logits[:-1].permute(2, 0, 1).log_softmax(0)  # moves first is much quicker
        chosen = log_probs.gather(0, put(rollout.moves[None, :, part]))[0]
        ratios = (chosen - put(rollout.log_probs[:, part])).exp()

        discounts = np.float32(config.discount) * ~is_first[1:]
        estimates, weights = values.numpy(force=True), ratios.numpy(force=True)
        rewards = rollout.rewards[:, part]
        targets, advantages = v_trace(estimates, rewards, discounts, config.trace_decay, weights)
        normalised = put((advantages - advantages.mean()) / (advantages.std() + 1e-6))
        clipped = ratios.clamp(1 / (1 + config.clip), 1 + config.clip)
        policy_loss = -torch.minimum(ratios * normalised, clipped * normalised).mean()

        old, goal = put(rollout.values[:, part]), put(targets)
        near_old = old + (values[:-1] - old).clamp(-config.value_clip, config.value_clip)
        value_loss = torch.maximum((values[:-1] - goal) ** 2, (near_old - goal) ** 2).mean()
        entropy = -(log_probs.exp() * log_probs).sum(0).mean()

        self._descend(policy_loss + config.value_weight * value_loss - entropy_weight * entropy)
        clip_fraction = (clipped != ratios).float().mean()
        return AppoLosses(value_loss.item(), entropy.item(), clip_fraction.item())

    def _descend(self, loss: torch.Tensor) -> None:
        self._optimiser.zero_grad()
        torch.autograd.backward(loss)
        if self._config.max_gradient:
            torch.nn.utils.clip_grad_norm_(self.network.parameters(), self._config.max_gradient)
        self._optimiser.step()
        self.updates += 1

    def _put(self, array: NDArray[Any]) -> torch.Tensor:
        return torch.from_numpy(array).to(self._device)

    def parameters(self) -> dict[str, Floats]:
        return to_arrays(self.network.state_dict())

    def tensors(self) -> dict[str, torch.Tensor]:
        """Return the parameters and Adam's state."""
        named = dict(self.network.named_parameters())
        return {**named, **adam_tensors(self._optimiser, named, ".")}

    def restore(self, state: Mapping[str, Floats], updates: int) -> None:
        self.updates = updates
        # Version 0.1 did not store Adam's steps.
        steps = {f"{name}.step": np.array(updates) for name in self.network.state_dict()}
        load_into(self.tensors(), {**steps, **state})


def _concatenate(rollouts: Sequence[RolloutBatch]) -> RolloutBatch:
    if len(rollouts) == 1:
        return rollouts[0]
    obs, *arrays, states = zip(*rollouts, strict=True)
    joined = {name: np.concatenate([each[name] for each in obs], 1) for name in obs[0]}
    return RolloutBatch._make(
        [joined, *(np.concatenate(a, 1) for a in arrays), np.concatenate(states)]
    )
