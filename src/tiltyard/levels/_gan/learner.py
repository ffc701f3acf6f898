"""One Wasserstein GAN in training: its step, and its state as plain arrays."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from tiltyard.core._identity import derive_seed
from tiltyard.levels._gan.networks import build_critic, build_generator, fold, initialise
from tiltyard.levels._gan.recipes import Recipe
from tiltyard.levels._generator import DOUBLINGS, GAMES, Layer

CLIP = 0.01  # of the critic's weights, which bounds its slope
PADDING_CLASS = 2
_SQUARE_CANVAS = (32, 32)
_CATCH_UP_STEPS, _FIRST_CATCH_UPS, _CATCH_UP_PERIOD = 100, 25, 500
_LEAST_SHARE = 5e-4  # rarer classes get no more emphasis than this one
_NORM_SAMPLES = 1024


class Learner:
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
        shares = torch.bincount(self._real.ravel(), minlength=class_count) / self._real.numel()
        self._emphasis = (shares.clamp(_LEAST_SHARE) ** -recipe.emphasis).view(-1, 1, 1).to(device)

        self.generator = build_generator(recipe.latent_size, recipe.channels, class_count, canvas)
        self.critic = build_critic(recipe.critic_channels, class_count, canvas)
        self._networks = {"generator": self.generator, "critic": self.critic}
        self._optimisers = {}
        for name, network in self._networks.items():
            initialise(network, self._random(name))
            network.to(device, memory_format=torch.channels_last)  # type: ignore[call-overload]
            self._optimisers[name] = torch.optim.RMSprop(network.parameters())

    def advance(self) -> float:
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
            self._raise("critic", distance)

        self.critic.requires_grad_(False)
        self._raise("generator", self._score(self._fake(random)))
        self.step += 1
        return distance.item()

    def learning_rate(self) -> float:
        left = 1 - self.step / self._recipe.steps
        return self._recipe.learning_rate * (min(1, 2 * left) if self._recipe.has_decay else 1)

    def critic_steps(self) -> int:
        is_due = self.step < _FIRST_CATCH_UPS or self.step % _CATCH_UP_PERIOD == 0
        return (
            _CATCH_UP_STEPS if is_due and self._recipe.has_catch_ups else self._recipe.critic_steps
        )

    def layers(self) -> list[Layer]:
        """Return the generator as it now stands, for use without torch."""
        return fold(self.generator, self._noise(_NORM_SAMPLES, self._random("norms")))

    def state(self) -> dict[str, NDArray[Any]]:
        return {name: tensor.cpu().numpy().copy() for name, tensor in self._tensors().items()}

    def restore(self, state: Mapping[str, NDArray[Any]], step: int) -> bool:
        """Take up a saved state, or return False if it is not one of these networks."""
        tensors = self._tensors()
        if state.keys() != tensors.keys() or any(
            array.shape != tensors[name].shape or array.dtype != np.float32
            for name, array in state.items()
        ):
            return False
        for name, tensor in tensors.items():
            tensor.copy_(torch.from_numpy(state[name]))
        self.step = step
        return True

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

    def _raise(self, name: str, objective: Tensor) -> None:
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
