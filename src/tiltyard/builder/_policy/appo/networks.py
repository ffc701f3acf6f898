"""The networks: two small ones on features, and the IGLU baseline's two recurrent ones."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn

from tiltyard.builder._policy import policy
from tiltyard.builder._policy.moves import MOVES
from tiltyard.builder._policy.observations import FEATURES, Floats, Observation
from tiltyard.builder._policy.unaided import BLOCKS, NUMBERS
from tiltyard.core._weights import load_arrays
from tiltyard.worlds.voxel._grid import COLOURS, LEVELS, WIDTH


class ActorCritic(nn.Module):
    """An actor and a critic that share all but their last layer."""

    def __init__(self, kind: str, width: int, channels: int) -> None:
        super().__init__()
        is_dense = kind in policy.DENSE_LAYERS
        dense = _FeatureEncoder if kind == "local" else _UnaidedEncoder
        self.encoder = dense(width) if is_dense else _SceneEncoder(kind, width, channels)
        self.core = None if is_dense else nn.GRUCell(width, width)
        self.hidden_size = 0 if is_dense else width
        self.head = nn.Linear(width, MOVES + 1)
        for layer in self.modules():
            if isinstance(layer, nn.Linear | nn.Conv2d) and layer.bias is not None:
                nn.init.orthogonal_(layer.weight, 0.01 if layer is self.head else 1.0)
                nn.init.zeros_(layer.bias)

    def forward(
        self, obs: Mapping[str, Tensor], hidden_state: Tensor, is_first: Tensor
    ) -> tuple[Tensor, Tensor, Tensor]:
        """Take an observation (time, n, ...). The hidden state is reset where `is_first` is set.

        Returns the moves' logits, the values, and the last hidden state (n, hidden_size).
        """
        flat = {name: each.flatten(0, 1).float() for name, each in obs.items()}
        hidden = self.encoder(flat).unflatten(0, is_first.shape)
        if self.core is not None:
            states = []
            for inputs, resets in zip(hidden, is_first, strict=True):
                hidden_state = self.core(inputs, hidden_state * ~resets[:, None])
                states.append(hidden_state)
            hidden = torch.stack(states)
        outputs = self.head(hidden)
        logits = outputs.gather(2, obs["outputs"].long()) if "outputs" in obs else outputs
        return logits[..., :MOVES], outputs[..., MOVES], hidden_state


class _FeatureEncoder(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.first, self.second = nn.Linear(FEATURES, width), nn.Linear(width, width)

    def forward(self, obs: Mapping[str, Tensor]) -> Tensor:
        return torch.relu_(self.second(torch.relu_(self.first(obs["features"]))))


class _UnaidedEncoder(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.first = nn.Linear(NUMBERS + BLOCKS, width)
        self.second, self.third = nn.Linear(width, width), nn.Linear(width, width)

    def forward(self, obs: Mapping[str, Tensor]) -> Tensor:
        values = torch.cat((obs["numbers"], obs["blocks"]), dim=1)
        for layer in (self.first, self.second, self.third):
            values = torch.relu_(layer(values))
        return values


class _SceneEncoder(nn.Module):
    def __init__(self, kind: str, width: int, channels: int) -> None:
        super().__init__()
        self.has_pixels = kind == "pixel"
        grid_size = channels * WIDTH * WIDTH
        scene_size, numbers = (32 * 8 * 8, 1) if self.has_pixels else (grid_size, 5)
        self.wanted = _grid_encoder(channels)
        self.scene = _impala() if self.has_pixels else _grid_encoder(channels)
        self.numbers = nn.Sequential(
            nn.Linear(len(COLOURS) + numbers, width), nn.ReLU(), nn.Linear(width, width), nn.ReLU()
        )
        self.joined = nn.Linear(grid_size + scene_size + width, width)

    def forward(self, obs: Mapping[str, Tensor]) -> Tensor:
        scene = obs["scene"].permute(0, 3, 1, 2) / 255 if self.has_pixels else obs["scene"]
        parts = self.wanted(obs["wanted"]), self.scene(scene), self.numbers(obs["numbers"])
        return torch.relu(self.joined(torch.cat(parts, dim=1)))


class _ResidualBlock(nn.Module):
    def __init__(self, channels: int) -> None:
        super().__init__()
        self.first, self.second = _convolution(channels, channels), _convolution(channels, channels)

    def forward(self, image: Tensor) -> Tensor:
        change: Tensor = self.second(torch.relu(self.first(torch.relu(image))))
        return image + change


def _grid_encoder(channels: int) -> nn.Module:
    blocks = [_ResidualBlock(channels) for _ in range(3)]
    return nn.Sequential(_convolution(LEVELS, channels), *blocks, nn.ReLU(), nn.Flatten())


def _impala() -> nn.Module:
    layers: list[nn.Module] = []
    for before, after in ((3, 16), (16, 32), (32, 32)):
        layers += _convolution(before, after), nn.MaxPool2d(3, stride=2, padding=1)
        layers += _ResidualBlock(after), _ResidualBlock(after)
    return nn.Sequential(*layers, nn.ReLU(), nn.Flatten())


def _convolution(before: int, after: int) -> nn.Module:
    return nn.Conv2d(before, after, 3, padding=1)


class RecurrentPolicy:
    def __init__(self, kind: str, network: ActorCritic, *, resets: bool) -> None:
        """With `resets`, each subtask starts with a zero hidden state, as it did in training."""
        self.network, self._network, self._resets = kind, network, resets
        self._hidden_state = torch.zeros(1, network.hidden_size)

    @torch.no_grad()
    def logits(self, observation: Observation, *, is_first: bool) -> Floats:
        tensors = {name: torch.from_numpy(each)[None] for name, each in observation.items()}
        resets = torch.tensor([[is_first and self._resets]])
        logits, _, self._hidden_state = self._network(tensors, self._hidden_state, resets)
        return np.asarray(logits[0, 0])


def load_policy(path: Path) -> policy.SubtaskPolicy:
    arrays, about = load_arrays(path, policy.POLICY_KIND)
    if about.get("network") in policy.DENSE_LAYERS:
        return policy.load_dense_policy(path)
    try:
        width, channels = arrays["head.weight"].shape[1], len(arrays["encoder.wanted.0.bias"])
        network = ActorCritic(about["network"], width, channels)
        network.load_state_dict({name: torch.from_numpy(each) for name, each in arrays.items()})
        return RecurrentPolicy(about["network"], network, resets=about["rewards"] != "original")
    except (KeyError, IndexError, TypeError, RuntimeError):
        raise policy.mismatch_error(path) from None
