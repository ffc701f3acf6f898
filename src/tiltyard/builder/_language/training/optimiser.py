"""Muon (Jordan et al. 2024) for the transformer's matrices, beside AdamW for the rest.

PyTorch's own Muon works in bfloat16, which most CPUs only emulate.
"""

from collections.abc import Mapping

import torch
from torch import Tensor, nn

_MOMENTUM = 0.95
_MATRIX_RATE, _OTHER_RATE = 0.008, 0.003
_MATRIX_DECAY, _OTHER_DECAY = 0.05, 0.03


class MuonAdamW:
    def __init__(self, model: nn.Module) -> None:
        named = dict(model.named_parameters())
        self._all = list(named.values())
        self._matrices = {n: p for n, p in named.items() if n.startswith("layers") and p.ndim == 2}
        self._others = {n: p for n, p in named.items() if n not in self._matrices}
        self._adam = torch.optim.AdamW(
            self._others.values(), betas=(0.9, 0.98), weight_decay=_OTHER_DECAY, fused=True
        )
        self._velocity = {name: torch.zeros_like(p) for name, p in self._matrices.items()}

    @torch.no_grad()
    def step(self, lr_scale: float) -> None:
        """Apply and clear the gradients, at this fraction of the full learning rates."""
        nn.utils.clip_grad_norm_(self._all, 5.0)
        self._adam.param_groups[0]["lr"] = lr_scale * _OTHER_RATE
        self._adam.step()
        for name, matrix in self._matrices.items():
            assert matrix.grad is not None
            velocity = self._velocity[name].lerp_(matrix.grad, 1 - _MOMENTUM)
            update = _orthogonal(matrix.grad.lerp(velocity, _MOMENTUM))
            gain = max(1, matrix.shape[0] / matrix.shape[1]) ** 0.5
            matrix.mul_(1 - lr_scale * _MATRIX_RATE * _MATRIX_DECAY)
            matrix.sub_(update, alpha=lr_scale * _MATRIX_RATE * gain)
        for parameter in self._all:
            parameter.grad = None

    def state(self) -> dict[str, Tensor]:
        velocities = {f"{name}/velocity": value for name, value in self._velocity.items()}
        return velocities | adam_state(self._adam, self._others)

    def restore(self, state: Mapping[str, Tensor]) -> None:
        for name, velocity in self._velocity.items():
            velocity.copy_(state[f"{name}/velocity"])
        restore_adam(self._adam, self._others, state)


def adam_state(adam: torch.optim.AdamW, parameters: Mapping[str, Tensor]) -> dict[str, Tensor]:
    """Flatten the state to named tensors, which can be stored without pickle."""
    return {
        f"{name}/{key}": value
        for name, parameter in parameters.items()
        for key, value in adam.state[parameter].items()
    }


def restore_adam(
    adam: torch.optim.AdamW, parameters: Mapping[str, Tensor], state: Mapping[str, Tensor]
) -> None:
    for path, value in state.items():
        name, _, key = path.partition("/")
        if name in parameters:
            parameter = parameters[name]
            dtype = value.dtype if key == "step" else parameter.dtype
            adam.state[parameter][key] = value.to(parameter.device, dtype)


def _orthogonal(matrix: Tensor) -> Tensor:
    """Bring all singular values near 1, by Newton-Schulz iteration."""
    is_tall = matrix.shape[0] > matrix.shape[1]
    x = matrix.T if is_tall else matrix
    x = x / (x.norm() + 1e-7)
    for _ in range(5):
        gram = x @ x.T
        x = torch.addmm(x, torch.addmm(gram, gram, gram, beta=-4.775, alpha=2.0315), x, beta=3.4445)
    return x.T if is_tall else x
