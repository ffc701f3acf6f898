"""A trainer's state as its own tensors by name, which are saved as arrays and loaded in place."""

from collections.abc import Mapping
from typing import Any

import torch
from numpy.typing import NDArray
from torch import Tensor


def adam_tensors(
    adam: torch.optim.Optimizer, parameters: Mapping[str, Tensor], joint: str = "/"
) -> dict[str, Tensor]:
    """Return Adam's state, which is first created if Adam has made no step yet."""
    tensors: dict[str, Tensor] = {}
    for name, parameter in parameters.items():
        if not (state := adam.state[parameter]):
            device = parameter.device if adam.defaults["fused"] else "cpu"
            state["step"] = torch.zeros((), device=device)
            state |= {key: torch.zeros_like(parameter) for key in ("exp_avg", "exp_avg_sq")}
        tensors |= {f"{name}{joint}{key}": tensor for key, tensor in state.items()}
    return tensors


def to_arrays(tensors: Mapping[str, Tensor]) -> dict[str, NDArray[Any]]:
    return {name: tensor.float().numpy(force=True) for name, tensor in tensors.items()}


def load_into(tensors: Mapping[str, Tensor], arrays: Mapping[str, NDArray[Any]]) -> None:
    """Raise KeyError or RuntimeError if the arrays do not fit."""
    for name, tensor in tensors.items():
        tensor.detach().copy_(torch.as_tensor(arrays[name]).view_as(tensor))
