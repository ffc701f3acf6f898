"""A policy network in NumPy, playing a batch of episodes through an encoder."""

import math
from collections.abc import Mapping
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from tiltyard.core._encoder import NO_CHOICE, Choices, Encoder, Floats
from tiltyard.core._kernels import kernel
from tiltyard.core._sim import Flags

Weights: TypeAlias = Mapping[str, Floats]  # by their names in `training._ppo.Network`

_NO_MASKS = np.ones((0, 0), bool)


class Decisions(NamedTuple):
    """Each has a row for each slot."""

    masks: Flags | None
    choices: Choices
    log_probs: Floats
    values: Floats


class Policy:
    """Two dense layers, a GRU if the weights have one, and heads for the choices and the value."""

    def __init__(self, encoder: Encoder, weights: Weights) -> None:
        self.encoder, self.weights = encoder, weights
        memory = weights["memory.weight_hh"].shape[1] if "memory.weight_hh" in weights else 0
        self.hidden = np.zeros((len(encoder.last), encoder.rows, memory), np.float32)

    def restart(self, slots: Any) -> None:
        """Forget these slots' episodes."""
        self.encoder.last[slots], self.hidden[slots] = NO_CHOICE, 0

    def decide(self, inputs: Floats, action_masks: Flags, draws: NDArray[np.float64]) -> Decisions:
        """Sample a choice for each slot, by its draw from 0 to 1, and remember it."""
        logits, values, self.hidden = self.forward(inputs)
        masks, choices = self.encoder.masks(action_masks), np.empty(len(inputs), np.int64)
        log_probs = np.empty(len(inputs), np.float32)
        legal = _NO_MASKS if masks is None else masks
        _sample(np.ascontiguousarray(logits), legal, draws, choices, log_probs)
        self.encoder.last[:] = choices
        return Decisions(masks, choices, log_probs, values)

    def forward(self, inputs: Floats) -> tuple[Floats, Floats, Floats]:
        """Return the logits, the values and the next hidden state."""
        slots, rows, memory = self.hidden.shape
        x = inputs.reshape(slots * rows, -1)
        for layer in "first", "second":
            x = self._linear(x, f"{layer}.weight", f"{layer}.bias")
            np.maximum(x, 0, out=x)
        hidden = self.hidden.reshape(slots * rows, memory)
        if memory:
            hidden = self._remember(x, hidden)
            x += hidden
        heads = self._linear(x, "heads.weight", "heads.bias").reshape(slots, rows, -1)
        logits, values = heads[..., :-1].reshape(slots, -1), heads[..., -1].sum(axis=1) / rows
        return logits, values, hidden.reshape(self.hidden.shape)

    def _linear(self, x: Floats, weight: str, bias: str) -> Floats:
        y = x @ self.weights[weight].T
        y += self.weights[bias]
        return y

    def _remember(self, x: Floats, hidden: Floats) -> Floats:
        new = self._linear(x, "memory.weight_ih", "memory.bias_ih")
        old = self._linear(hidden, "memory.weight_hh", "memory.bias_hh")
        gated = 2 * hidden.shape[1]
        reset, keep = np.hsplit((1 + np.tanh((new[:, :gated] + old[:, :gated]) / 2)) / 2, 2)
        candidate = np.tanh(new[:, gated:] + reset * old[:, gated:])
        return np.asarray(candidate + keep * (hidden - candidate))


def weight_shapes(encoder: Encoder, width: int, has_memory: bool) -> dict[str, tuple[int, ...]]:
    layers = {"first": (width, encoder.inputs), "second": (width, width)}
    shapes: dict[str, tuple[int, ...]] = {}
    for name, shape in (layers | {"heads": (encoder.outputs + 1, width)}).items():
        shapes |= {f"{name}.weight": shape, f"{name}.bias": shape[:1]}
    for side in ("ih", "hh") * has_memory:
        shapes |= {f"memory.weight_{side}": (3 * width, width), f"memory.bias_{side}": (3 * width,)}
    return shapes


@kernel
def _sample(
    logits: Floats, masks: Flags, draws: NDArray[np.float64], choices: Choices, log_probs: Floats
) -> None:
    """Draw from each row's softmax over its legal choices. `logits` is used up."""
    for slot, row in enumerate(logits):
        highest, total = -math.inf, 0.0
        for choice in range(len(row)):
            if len(masks) and not masks[slot, choice]:
                row[choice] = -math.inf
            highest = max(highest, row[choice])
        for choice in range(len(row)):
            row[choice] = math.exp(row[choice] - highest) if row[choice] > -math.inf else 0
            total += row[choice]
        left, chosen = draws[slot] * total, 0
        for choice in range(len(row)):
            if row[choice] > 0 and left >= 0:
                left, chosen = left - row[choice], choice
        choices[slot], log_probs[slot] = chosen, math.log(row[chosen] / total) if total else 0
