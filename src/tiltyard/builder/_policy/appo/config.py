"""A training's settings, and the YAML file that changes them."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Annotated

from tiltyard.core._options import Choice, Number, Switch
from tiltyard.training._config import Fraction, Weight, kinds_of, read_settings


@dataclass(frozen=True, slots=True, kw_only=True)
class AppoConfig:
    """Each setting has the kind that checks it in a file."""

    network: Annotated[str, Choice(None, ("local", "unaided", "vector", "pixel"))] = "local"
    width: Annotated[int, Number(None, 1, 4096)] = 192  # units in each dense or recurrent layer
    channels: Annotated[int, Number(None, 1, 512)] = 64  # of `vector` and `pixel`
    rewards: Annotated[str, Choice(None, ("shaped", "original", "teacher"))] = "shaped"
    curriculum: Annotated[bool, Switch(True)] = True
    steps: Annotated[int, Number(None, 1, 10**12)] = 20_000_000
    actors: Annotated[int, Number(None, 1, 256)] = 1
    environments: Annotated[int, Number(None, 1, 8192)] = 512  # of each actor
    rollout: Annotated[int, Number(None, 1, 256)] = 16  # steps, also how far gradients go back
    batch: Annotated[int, Number(None, 2, 2**20)] = 2048
    epochs: Annotated[int, Number(None, 1, 100)] = 1
    learning_rate: Fraction = 0.0012
    anneal: Annotated[bool, Switch(True)] = True  # both the learning rate and the entropy bonus
    discount: Fraction = 0.97
    trace_decay: Fraction = 0.85  # V-trace's lambda
    clip: Fraction = 0.2
    value_clip: Weight = 1.0
    value_weight: Weight = 0.5
    entropy_weight: Weight = 0.02
    max_gradient: Weight = 1.0  # as a norm; 0 for no limit


PRESETS = {
    "cpu": AppoConfig(),
    "unaided": AppoConfig(
        network="unaided",
        width=256,
        rewards="teacher",
        curriculum=False,
        steps=24_000_000,
        environments=2048,
        rollout=4,
        batch=1024,
        learning_rate=0.0015,
        entropy_weight=0.0,
    ),
    "original": AppoConfig(
        network="vector",
        width=512,
        rewards="original",
        curriculum=False,
        steps=2_500_000_000,
        actors=32,
        environments=16,
        rollout=32,
        batch=1024,
        learning_rate=1e-4,
        anneal=False,
        discount=0.99,
        trace_decay=1.0,
        clip=0.1,
        entropy_weight=0.003,
        max_gradient=0.0,
    ),
}


def read_config(path: Path, preset: str | None = None) -> AppoConfig:
    """Read settings that change a preset: the one given, or else the file's, or else `cpu`."""
    changes = read_settings(path, {"preset": Choice(None, tuple(PRESETS))} | kinds_of(AppoConfig))
    named = changes.pop("preset", "cpu")
    return replace(PRESETS[preset or named], **changes)
