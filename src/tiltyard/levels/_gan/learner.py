"""A Wasserstein DCGAN (Arjovsky, Chintala and Bottou 2017): networks, training step and state."""

from collections.abc import Mapping
from itertools import pairwise
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from tiltyard.core._identity import derive_seed
from tiltyard.levels._gan.recipes import Recipe
from tiltyard.levels._generator import DOUBLINGS, GAMES, Layer

CLIP = 0.01  # of the critic's weights, which bounds its slope
PADDING_CLASS = 2
_SQUARE_CANVAS = (32, 32)
_CATCH_UP_STEPS, _FIRST_CATCH_UPS, _CATCH_UP_PERIOD = 100, 25, 500
_MIN_FREQUENCY = 5e-4  # rarer classes get no more emphasis than this one
_NORM_SAMPLES = 1024
_INITIAL_STD = 0.02  # of initial weights


def build_generator(
    latent_size: int, channels: int, classes: int, canvas: tuple[int, int]
) -> nn.Sequential:
    """Map `(batch, latent_size, 1, 1)` to scores `(batch, classes, *canvas)`."""
    widths = [channels << depth for depth in reversed(range(DOUBLINGS))]
    first = nn.ConvTranspose2d(latent_size, widths[0], _smallest(canvas), bias=False)
    layers: list[nn.Module] = []
    for below, above in pairwise([*widths, classes]):
        layers += [nn.BatchNorm2d(below, track_running_stats=False), nn.ReLU(inplace=True)]
        layers.append(nn.ConvTranspose2d(below, above, 4, stride=2, padding=1, bias=False))
    return nn.Sequential(first, *layers, nn.ReLU(inplace=True))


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
            nn.init.normal_(module.weight, 0, _INITIAL_STD, generator=random)
        elif isinstance(module, nn.BatchNorm2d):
            nn.init.normal_(module.weight, 1, _INITIAL_STD, generator=random)


@torch.no_grad()
def fold(generator: nn.Sequential, noise: Tensor) -> list[Layer]:
    """Return layers that give each latent what it would get in the batch `noise`.

    Batch norm makes a sample depend on its batch. Fixing its statistics turns it into a scale and
    a shift, which the convolution before it can do.
    """
    layers, features = [], noise
    for module, following in pairwise(generator):
        if isinstance(module, nn.ConvTranspose2d):
            features = module(features)
            scale, bias = torch.ones_like(features[0, :, 0, 0]), 0 * features[0, :, 0, 0]
            if isinstance(following, nn.BatchNorm2d):
                variance, mean = torch.var_mean(features, dim=(0, 2, 3), correction=0)
                scale = following.weight / (variance + following.eps).sqrt()
                bias = following.bias - mean * scale
            features = (features * scale[:, None, None] + bias[:, None, None]).relu()
            weight = module.weight.permute(0, 2, 3, 1) * scale
            layers.append(Layer(weight.contiguous().cpu().numpy(), bias.cpu().numpy()))
    return layers


def _smallest(canvas: tuple[int, int]) -> tuple[int, int]:
    return canvas[0] >> DOUBLINGS, canvas[1] >> DOUBLINGS


class WassersteinGan:
    """All that is random in a step derives from its number, so a resumed run goes on alike."""

    def __init__(
        self, game: str, samples: NDArray[np.uint8], recipe: Recipe, seed: int, device: torch.device
    ) -> None:
        self.step = 0
        self._recipe, self._seed, self._device = recipe, seed, device
        class_count = len(GAMES[game].class_names)
        rows, columns = GAMES[game].shape
        canvas = _SQUARE_CANVAS if recipe.has_square_canvas else (_fit(rows), _fit(columns))
        margins = ((0, 0), (0, canvas[0] - rows), (0, canvas[1] - columns))
        self._real = torch.from_numpy(np.pad(samples, margins, constant_values=PADDING_CLASS))
        self._one_hot = torch.eye(class_count, device=device)
        # Without emphasis a small critic overlooks rare tiles, and the generator drops them.
        frequencies = torch.bincount(self._real.ravel(), minlength=class_count) / self._real.numel()
        emphasis = frequencies.clamp(_MIN_FREQUENCY) ** -recipe.emphasis
        self._emphasis = emphasis.view(-1, 1, 1).to(device)

        self.generator = build_generator(recipe.latent_size, recipe.channels, class_count, canvas)
        self.critic = build_critic(recipe.critic_channels, class_count, canvas)
        self._networks = {"generator": self.generator, "critic": self.critic}
        self._optimisers = {}
        for name, network in self._networks.items():
            initialise(network, self._random(name))
            network.to(device, memory_format=torch.channels_last)  # type: ignore[call-overload]
            self._optimisers[name] = torch.optim.RMSprop(network.parameters())

    def train_step(self) -> float:
        """Take a step of the generator. Return the critic's distance between real and fake."""
        random = self._random(self.step)
        for optimiser in self._optimisers.values():
            optimiser.param_groups[0]["lr"] = self.learning_rate()

        self.critic.requires_grad_(True)
        for _ in range(self.critic_steps()):
            with torch.no_grad():
                for parameter in self.critic.parameters():
                    parameter.clamp_(-CLIP, CLIP)
                fake = self._fake(random)
            distance = self._score(self._draw_real(random)) - self._score(fake)
            self._ascend("critic", distance)

        self.critic.requires_grad_(False)
        self._ascend("generator", self._score(self._fake(random)))
        self.step += 1
        return distance.item()

    def learning_rate(self) -> float:
        left = 1 - self.step / self._recipe.steps
        return self._recipe.learning_rate * (min(1, 2 * left) if self._recipe.has_decay else 1)

    def critic_steps(self) -> int:
        is_due = self.step < _FIRST_CATCH_UPS or self.step % _CATCH_UP_PERIOD == 0
        recipe = self._recipe
        return _CATCH_UP_STEPS if is_due and recipe.has_catch_ups else recipe.critic_steps

    def layers(self) -> list[Layer]:
        """Return the generator as it now stands, for use without torch."""
        return fold(self.generator, self._noise(_NORM_SAMPLES, self._random("norms")))

    def state(self) -> dict[str, NDArray[Any]]:
        return {name: tensor.cpu().numpy().copy() for name, tensor in self._tensors().items()}

    def restore(self, state: Mapping[str, NDArray[Any]], step: int) -> None:
        """Load a saved state. Raise a ValueError if it is not one of these networks."""
        tensors = self._tensors()
        found = {name: (array.shape, array.dtype) for name, array in state.items()}
        wanted = {name: (tuple(tensor.shape), np.dtype("f4")) for name, tensor in tensors.items()}
        if found != wanted or not isinstance(step, int):
            raise ValueError("this state does not fit the networks")
        for name, tensor in tensors.items():
            tensor.copy_(torch.from_numpy(state[name]))
        self.step = step

    def _tensors(self) -> dict[str, Tensor]:
        """Return every weight, and the mean square of its gradients that RMSprop keeps."""
        tensors = {}
        for network_name, network in self._networks.items():
            for name, parameter in network.named_parameters():
                kept = self._optimisers[network_name].state[parameter]
                kept.setdefault("step", torch.zeros(()))
                kept.setdefault("square_avg", torch.zeros_like(parameter))
                tensors[f"{network_name}.{name}"] = parameter.detach()
                tensors[f"{network_name}.{name}.square_avg"] = kept["square_avg"]
        return tensors

    def _ascend(self, name: str, objective: Tensor) -> None:
        self._optimisers[name].zero_grad()
        torch.autograd.backward(-objective)
        self._optimisers[name].step()

    def _score(self, batch: Tensor) -> Tensor:
        scores: Tensor = self.critic(batch * self._emphasis)
        return scores.mean()

    def _draw_real(self, random: torch.Generator) -> Tensor:
        chosen = torch.randint(len(self._real), (self._recipe.batch_size,), generator=random)
        return self._one_hot[self._real[chosen].to(self._device, torch.long)].permute(0, 3, 1, 2)

    def _fake(self, random: torch.Generator) -> Tensor:
        batch: Tensor = self.generator(self._noise(self._recipe.batch_size, random))
        return batch

    def _noise(self, count: int, random: torch.Generator) -> Tensor:
        noise = torch.randn(count, self._recipe.latent_size, 1, 1, generator=random)
        if not self._recipe.has_normal_noise:
            noise /= noise.square().mean(1, keepdim=True).sqrt().clamp(1e-12)
        return noise.to(self._device)

    def _random(self, purpose: str | int) -> torch.Generator:
        return torch.Generator().manual_seed(derive_seed(self._seed, purpose))


def _fit(side: int) -> int:
    """Round up to a length that the generator's doublings can reach."""
    return side + -side % (1 << DOUBLINGS)
