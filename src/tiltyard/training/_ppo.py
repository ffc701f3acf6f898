"""The network, and its learning by proximal policy optimisation (Schulman et al. 2017)."""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from tiltyard.agents._policy import Weights
from tiltyard.core._encoder import Encoder
from tiltyard.training._actor import Rollout
from tiltyard.training._config import PPOConfig
from tiltyard.training._returns import v_trace
from tiltyard.training._tensors import adam_tensors, to_arrays

_ILLEGAL = -1e9
_STANDARDISING_RATE = 0.2  # of the inputs' statistics, at each rollout
_LEAST_INPUT_SPREAD = 0.2  # or a rare flag would swamp the others
# Before any reward is found, normalising would only amplify noise.
_LEAST_VARIANCE, _LEAST_SPREAD = 0.01, 0.03  # of the returns, and of the advantages


class Network(nn.Module):
    """What `agents._policy.Policy` computes in NumPy, over whole trajectories."""

    mean: Tensor  # of each input
    spread: Tensor

    def __init__(self, encoder: Encoder, config: PPOConfig) -> None:
        super().__init__()
        self.rows, width = encoder.rows, config.width
        self.first, self.second = nn.Linear(encoder.inputs, width), nn.Linear(width, width)
        self.memory = nn.GRUCell(width, width) if config.memory else None
        self.heads = nn.Linear(width, encoder.outputs + 1)  # the last output is the value
        for layer, gain in (self.first, 2**0.5), (self.second, 2**0.5), (self.heads, 0.01):
            nn.init.orthogonal_(layer.weight, gain)
            nn.init.zeros_(layer.bias)
        self.register_buffer("mean", torch.zeros(encoder.inputs))
        self.register_buffer("spread", torch.ones(encoder.inputs))

    def first_layer(self) -> tuple[Tensor, Tensor]:
        """Return its weight and bias for raw inputs. Its parameters are for standardised ones."""
        weight = self.first.weight / self.spread
        return weight, self.first.bias - weight @ self.mean

    @torch.no_grad()
    def standardise(self, inputs: Tensor, rate: float) -> None:
        """Move the inputs' statistics towards these, and leave the outputs as they are."""
        weight, bias = self.first_layer()
        spread, mean = torch.std_mean(inputs.reshape(-1, len(self.mean)), 0, correction=0)
        self.mean.lerp_(mean, rate)
        self.spread.lerp_(spread + _LEAST_INPUT_SPREAD, rate)
        self.first.weight.copy_(weight * self.spread)
        self.first.bias.copy_(bias + weight @ self.mean)

    def forward(self, inputs: Tensor, hidden: Tensor, has_ended: Tensor) -> tuple[Tensor, Tensor]:
        """Return logits (time, n, choices) and values (time, n). `hidden` is the first step's."""
        time, count, _ = inputs.shape
        x = inputs.reshape(time, count * self.rows, -1)
        x = self.second(nn.functional.linear(x, *self.first_layer()).relu_()).relu_()
        if self.memory is not None:
            states, goes_on = [], ~has_ended.repeat_interleave(self.rows, dim=1)
            hidden = hidden.flatten(0, 1)
            for t in range(time):
                states.append(self.memory(x[t], hidden))
                hidden = states[-1] * goes_on[t, :, None]
            x = x + torch.stack(states)
        heads = self.heads(x).reshape(time, count, self.rows, -1)
        return heads[..., :-1].flatten(2), heads[..., -1].mean(2)


class Losses(NamedTuple):
    entropy: float
    value_loss: float  # as a fraction of the returns' variance
    clipped: float  # the fraction of the decisions whose ratio was past the clip


class PPOLearner:
    def __init__(
        self, encoder: Encoder, config: PPOConfig, seed: int, device: torch.device
    ) -> None:
        with torch.random.fork_rng(devices=[]):
            torch.default_generator.manual_seed(seed)
            self.network = Network(encoder, config).to(device)
        self._config, self._device = config, device
        self._optimiser = torch.optim.Adam(self.network.parameters(), eps=1e-5, fused=True)

    def weights(self) -> Weights:
        weight, bias = self.network.first_layer()
        return to_arrays(
            dict(self.network.named_parameters()) | {"first.weight": weight, "first.bias": bias}
        )

    def tensors(self) -> dict[str, Tensor]:
        """Return the parameters and Adam's state."""
        named = dict(self.network.named_parameters())
        return {**self.network.state_dict(), **adam_tensors(self._optimiser, named)}

    def learn(self, rollouts: Sequence[Rollout], progress: float) -> Losses:
        """Go through rollouts in batches of whole trajectories. `progress` runs from 0 to 1."""
        config = self._config
        self._optimiser.param_groups[0]["lr"] = config.learning_rate * (1 - progress)
        parts = [self._prepare(rollout) for rollout in rollouts]
        data = {name: _join([part[name] for part in parts]) for name in parts[0]}
        self.network.standardise(data["inputs"][0], _STANDARDISING_RATE)
        advantages = data["advantages"]
        spread = advantages.std(correction=0).clamp(min=_LEAST_SPREAD)
        data["advantages"] = (advantages - advantages.mean()) / spread
        variance = data["targets"].var(correction=0).clamp(min=_LEAST_VARIANCE)
        time, count = advantages.shape
        batches = min(count, max(1, round(time * count / config.batch)))
        losses = [
            self._update({name: each[:, first:end] for name, each in data.items()}, variance)
            for _ in range(config.epochs)
            for first, end in pairwise(count * n // batches for n in range(batches + 1))
        ]
        return Losses(*torch.stack(losses).mean(0).tolist())

    def _prepare(self, rollout: Rollout) -> dict[str, Tensor]:
        discounts = np.float32(self._config.discount) * ~rollout.has_ended
        targets, advantages = v_trace(
            rollout.values, rollout.rewards, discounts, self._config.trace_decay
        )
        arrays = rollout._asdict() | {"targets": targets, "advantages": advantages}
        return {
            name: torch.from_numpy(array).to(self._device)
            for name, array in arrays.items()
            if isinstance(array, np.ndarray)
        }

    def _update(self, batch: dict[str, Tensor], variance: Tensor) -> Tensor:
        config = self._config
        logits, values = self.network(batch["inputs"], batch["hidden"][0], batch["has_ended"])
        if "masks" in batch:
            logits = logits.where(batch["masks"], _ILLEGAL)
        axis = 0 if logits.shape[2] < 32 else 2  # a softmax over a short last axis is slow
        log_probs = logits.movedim(2, axis).log_softmax(axis)
        chosen = log_probs.gather(axis, batch["choices"].unsqueeze(axis)).squeeze(axis)
        ratios, advantages = (chosen - batch["log_probs"]).exp(), batch["advantages"]
        clipped = ratios.clamp(1 - config.clip, 1 + config.clip)
        policy_loss = -torch.minimum(ratios * advantages, clipped * advantages).mean()
        value_loss = (values - batch["targets"]).square().mean() / variance
        entropy = -(log_probs.exp() * log_probs).sum() / chosen.numel()

        self._optimiser.zero_grad()
        (
            policy_loss + config.value_weight * value_loss - config.entropy_weight * entropy
        ).backward()
        if config.max_gradient:
            nn.utils.clip_grad_norm_(self.network.parameters(), config.max_gradient, foreach=True)
        self._optimiser.step()
        return torch.stack([entropy, value_loss, (clipped != ratios).float().mean()]).detach()


def _join(parts: list[Tensor]) -> Tensor:
    return torch.cat(parts, dim=1) if len(parts) > 1 else parts[0]
