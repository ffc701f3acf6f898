"""The networks: a small one on features, and the IGLU baseline's two recurrent ones."""

from collections.abc import Mapping

import torch
from torch import Tensor, nn

from tiltyard.builder._policy.features import FEATURES
from tiltyard.builder._policy.jobs import MOVES
from tiltyard.worlds.voxel._grid import COLOURS, LEVELS, WIDTH


class Network(nn.Module):
    """An actor and a critic that share all but their last layer."""

    def __init__(self, kind: str, width: int, channels: int) -> None:
        super().__init__()
        is_local = kind == "local"
        self.encoder = _Features(width) if is_local else _Scene(kind, width, channels)
        self.core = None if is_local else nn.GRUCell(width, width)
        self.memory_size = 0 if is_local else width
        self.head = nn.Linear(width, MOVES + 1)
        for layer in self.modules():
            if isinstance(layer, nn.Linear | nn.Conv2d) and layer.bias is not None:
                nn.init.orthogonal_(layer.weight, 0.01 if layer is self.head else 1.0)
                nn.init.zeros_(layer.bias)

    def forward(
        self, senses: Mapping[str, Tensor], memory: Tensor, is_first: Tensor
    ) -> tuple[Tensor, Tensor, Tensor]:
        """Take senses of shape (time, n, ...), and forget wherever `is_first` (time, n) is set.

        Returns the moves' logits, the values, and the memory (n, memory_size) after the last step.
        """
        flat = {name: each.flatten(0, 1).float() for name, each in senses.items()}
        hidden = self.encoder(flat).unflatten(0, is_first.shape)
        if self.core is not None:
            memories = []
            for inputs, forgets in zip(hidden, is_first, strict=True):
                memory = self.core(inputs, memory * ~forgets[:, None])
                memories.append(memory)
            hidden = torch.stack(memories)
        outputs = self.head(hidden)
        return outputs[..., :MOVES], outputs[..., MOVES], memory


class _Features(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.first, self.second = nn.Linear(FEATURES, width), nn.Linear(width, width)

    def forward(self, senses: Mapping[str, Tensor]) -> Tensor:
        return torch.relu_(self.second(torch.relu_(self.first(senses["features"]))))


class _Scene(nn.Module):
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

    def forward(self, senses: Mapping[str, Tensor]) -> Tensor:
        scene = senses["scene"].permute(0, 3, 1, 2) / 255 if self.has_pixels else senses["scene"]
        parts = self.wanted(senses["wanted"]), self.scene(scene), self.numbers(senses["numbers"])
        return torch.relu(self.joined(torch.cat(parts, dim=1)))


class _Residual(nn.Module):
    def __init__(self, channels: int) -> None:
        super().__init__()
        self.first, self.second = _convolution(channels, channels), _convolution(channels, channels)

    def forward(self, image: Tensor) -> Tensor:
        change: Tensor = self.second(torch.relu(self.first(torch.relu(image))))
        return image + change


def _grid_encoder(channels: int) -> nn.Module:
    blocks = [_Residual(channels) for _ in range(3)]
    return nn.Sequential(_convolution(LEVELS, channels), *blocks, nn.ReLU(), nn.Flatten())


def _impala() -> nn.Module:
    layers: list[nn.Module] = []
    for before, after in ((3, 16), (16, 32), (32, 32)):
        layers += _convolution(before, after), nn.MaxPool2d(3, stride=2, padding=1)
        layers += _Residual(after), _Residual(after)
    return nn.Sequential(*layers, nn.ReLU(), nn.Flatten())


def _convolution(before: int, after: int) -> nn.Module:
    return nn.Conv2d(before, after, 3, padding=1)
