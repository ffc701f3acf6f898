"""A training's settings, and the YAML file that changes them."""

from dataclasses import dataclass, replace
from pathlib import Path

from tiltyard.core._fields import FieldReader
from tiltyard.core._options import Choice, Number, Option, Switch
from tiltyard.core._source import Source
from tiltyard.core._yaml import is_null

NETWORKS = ("local", "vector", "pixel")


@dataclass(frozen=True, slots=True, kw_only=True)
class AppoConfig:
    network: str = "local"
    width: int = 192  # units in each dense or recurrent layer
    channels: int = 64  # of the grid encoders, which `local` lacks
    rewards: str = "shaped"
    curriculum: bool = True
    steps: int = 20_000_000
    actors: int = 1
    environments: int = 512  # of each actor
    rollout: int = 16  # steps, which is also how far gradients go back in time
    batch: int = 2048
    epochs: int = 1
    learning_rate: float = 0.0012
    anneal: bool = True  # lower the learning rate and the entropy bonus as the steps run out
    discount: float = 0.97
    trace_decay: float = 0.85  # V-trace's lambda
    clip: float = 0.2
    value_clip: float = 1.0
    value_weight: float = 0.5
    entropy_weight: float = 0.02
    max_gradient: float = 1.0  # as a norm; 0 for no limit


PRESETS = {
    "cpu": AppoConfig(),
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

_FRACTION, _WEIGHT = Number(None, 0.0, 1.0), Number(None, 0.0, 1000.0)
_SETTINGS: dict[str, Option] = {
    "preset": Choice(None, tuple(PRESETS)),
    "network": Choice(None, NETWORKS),
    "rewards": Choice(None, ("shaped", "original")),
    "width": Number(None, 1, 4096),
    "channels": Number(None, 1, 512),
    "steps": Number(None, 1, 10**12),
    "actors": Number(None, 1, 256),
    "environments": Number(None, 1, 8192),
    "rollout": Number(None, 1, 256),
    "batch": Number(None, 2, 2**20),
    "epochs": Number(None, 1, 100),
    **dict.fromkeys(("curriculum", "anneal"), Switch(True)),
    **dict.fromkeys(("learning_rate", "discount", "trace_decay", "clip"), _FRACTION),
    **dict.fromkeys(("value_clip", "value_weight", "entropy_weight", "max_gradient"), _WEIGHT),
}


def read_config(path: Path) -> AppoConfig:
    """Read settings that change a `preset`, which is `cpu` unless the file names another."""
    source = Source.read(path)
    lines = (line.strip() for line in source.text.splitlines())
    if all(not line or line.startswith("#") for line in lines) or is_null(root := source.yaml):
        return AppoConfig()
    reader = FieldReader(path)
    fields = reader.fields(root, _SETTINGS)
    changes = {name: fields.read(name, _SETTINGS[name]) for name in fields}
    reader.finish()
    return replace(PRESETS[changes.pop("preset", "cpu")], **changes)
