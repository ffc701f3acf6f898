"""The two networks of a Wasserstein DCGAN (Arjovsky, Chintala and Bottou 2017)."""

from itertools import pairwise

import torch
from torch import Tensor, nn

from tiltyard.levels._generator import DOUBLINGS, Layer

_SPREAD = 0.02  # of first weights


def build_generator(
    latent_size: int, channels: int, classes: int, canvas: tuple[int, int]
) -> nn.Sequential:
    """Map `(batch, latent_size, 1, 1)` to scores `(batch, classes, *canvas)`."""
    widths = [channels << depth for depth in reversed(range(DOUBLINGS))]
    layers: list[nn.Module] = [
        nn.ConvTranspose2d(latent_size, widths[0], _smallest(canvas), bias=False)
    ]
    for below, above in pairwise([*widths, classes]):
        layers += [nn.BatchNorm2d(below, track_running_stats=False), nn.ReLU(inplace=True)]
        layers.append(nn.ConvTranspose2d(below, above, 4, stride=2, padding=1, bias=False))
    return nn.Sequential(*layers, nn.ReLU(inplace=True))


def build_critic(channels: int, classes: int, canvas: tuple[int, int]) -> nn.Sequential:
    """Map `(batch, classes, *canvas)` to one score each."""
    widths = [channels << depth for depth in range(DOUBLINGS)]
    layers: list[nn.Module] = []
    for below, above in pairwise([classes, *widths]):
        norm = [nn.BatchNorm2d(above, track_running_stats=False)] if layers else []
        layers.append(nn.Conv2d(below, above, 4, stride=2, padding=1, bias=False))
        layers += [*norm, nn.LeakyReLU(0.2, inplace=True)]
    return nn.Sequential(*layers, nn.Conv2d(widths[-1], 1, _smallest(canvas), bias=False))


def initialise(network: nn.Sequential, random: torch.Generator) -> None:
    for module in network:
        if isinstance(module, nn.Conv2d | nn.ConvTranspose2d):
            nn.init.normal_(module.weight, 0, _SPREAD, generator=random)
        elif isinstance(module, nn.BatchNorm2d):
            nn.init.normal_(module.weight, 1, _SPREAD, generator=random)


@torch.no_grad()
def fold(generator: nn.Sequential, noise: Tensor) -> list[Layer]:
    """Return layers that give each latent what it would get in the batch `noise`.

    Batch norm makes a sample depend on its batch. Fixing its statistics turns it into a scale and
    a shift, which the convolution before it can do.
    """
    layers, pictures = [], noise
    for module, following in pairwise(generator):
        if isinstance(module, nn.ConvTranspose2d):
            pictures = module(pictures)
            scale, bias = torch.ones_like(pictures[0, :, 0, 0]), 0 * pictures[0, :, 0, 0]
            if isinstance(following, nn.BatchNorm2d):
                variance, mean = torch.var_mean(pictures, dim=(0, 2, 3), correction=0)
                scale = following.weight / (variance + following.eps).sqrt()
                bias = following.bias - mean * scale
            pictures = (pictures * scale[:, None, None] + bias[:, None, None]).relu()
            weight = module.weight.permute(0, 2, 3, 1) * scale
            layers.append(Layer(weight.contiguous().cpu().numpy(), bias.cpu().numpy()))
    return layers


def _smallest(canvas: tuple[int, int]) -> tuple[int, int]:
    return canvas[0] >> DOUBLINGS, canvas[1] >> DOUBLINGS
