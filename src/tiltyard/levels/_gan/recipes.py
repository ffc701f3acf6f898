"""Settings for training a level GAN. `--help` quotes them, so this imports nothing heavy."""

from dataclasses import dataclass, replace

from tiltyard.core._options import Number

SAVE_EVERY = 500  # steps
# The settings that a user can change, besides `steps`.
ADJUSTABLE = {
    "latent_size": (Number(None, 1, 1024), "numbers that describe a segment or room"),
    "channels": (Number(None, 1, 256), "of the generator's last hidden layer"),
    "critic_channels": (Number(None, 1, 256), "of the critic's first layer"),
    "critic_steps": (Number(None, 1), "for each step of the generator"),
    "batch_size": (Number(None, 2, 4096), "samples in a step"),
    "learning_rate": (Number(None, 1e-9, 1.0), "of RMSprop, for both networks"),
    "emphasis": (Number(None, 0.0, 1.0), "on rare tiles, from 0 to 1"),
}


@dataclass(frozen=True, slots=True, kw_only=True)
class Recipe:
    steps: int  # of the generator
    latent_size: int
    channels: int  # of the generator's last hidden layer; each one before it has twice as many
    critic_channels: int  # likewise, of the critic's first
    learning_rate: float
    batch_size: int = 32
    critic_steps: int  # for each step of the generator
    emphasis: float  # the critic sees each class scaled by its frequency to the power of minus this
    has_square_canvas: bool  # 32 x 32, or else the least that holds a sample
    has_normal_noise: bool  # or else noise of one length, as generators are later given
    has_catch_ups: bool  # 100 critic steps in each of the first 25 steps and in every 500th
    has_decay: bool  # the learning rate falls to zero over the second half


_QUICK = Recipe(
    steps=10_000,
    latent_size=5,
    channels=24,
    critic_channels=16,
    learning_rate=3e-4,
    critic_steps=2,
    emphasis=0.33,
    has_square_canvas=False,
    has_normal_noise=False,
    has_catch_ups=False,
    has_decay=True,
)
_ORIGINAL = Recipe(
    steps=5_000,
    latent_size=5,
    channels=64,
    critic_channels=64,
    learning_rate=5e-5,
    critic_steps=5,
    emphasis=0,
    has_square_canvas=True,
    has_normal_noise=True,
    has_catch_ups=True,
    has_decay=False,
)
RECIPES = {
    "quick": {"mario": _QUICK, "zelda": replace(_QUICK, steps=4_000, latent_size=10, channels=32)},
    "original": {"mario": _ORIGINAL, "zelda": replace(_ORIGINAL, steps=10_000, latent_size=10)},
}
