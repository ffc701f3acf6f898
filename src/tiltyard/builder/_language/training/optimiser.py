"""Muon (Jordan et al. 2024) for the transformer's matrices, beside AdamW for the rest.

PyTorch's own Muon works in bfloat16, which most CPUs only emulate.
"""

import torch
from torch import Tensor, nn

from tiltyard.training._tensors import adam_tensors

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

    def tensors(self) -> dict[str, Tensor]:
        velocities = {f"{name}/velocity": value for name, value in self._velocity.items()}
        return velocities | adam_tensors(self._adam, self._others)


def _orthogonal(matrix: Tensor) -> Tensor:
    """Bring all singular values near 1, by Newton-Schulz iteration."""
    is_tall = matrix.shape[0] > matrix.shape[1]
    x = matrix.T if is_tall else matrix
    x = x / (x.norm() + 1e-7)
    for _ in range(5):
        gram = x @ x.T
        x = torch.addmm(x, torch.addmm(gram, gram, gram, beta=-4.775, alpha=2.0315), x, beta=3.4445)
    return x.T if is_tall else x
