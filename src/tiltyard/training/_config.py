"""The settings of `tiltyard train`, and the YAML files in which any trainer's are changed."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, TypeAlias

from tiltyard.core._errors import InputError, suggest
from tiltyard.core._fields import FieldReader, match_name
from tiltyard.core._options import Number, Option, String, Switch
from tiltyard.core._source import Source
from tiltyard.core._yaml import is_null
from tiltyard.training._curriculum import STEPS_PER_TASK, UNIFORM

Fraction: TypeAlias = Annotated[float, Number(None, 0.0, 1.0)]
Weight: TypeAlias = Annotated[float, Number(None, 0.0, 1000.0)]


@dataclass(frozen=True, slots=True, kw_only=True)
class PPOConfig:
    """Each setting has the kind that checks it. An encoder's `config` changes these defaults."""

    encoder: Annotated[str, String()] = "flat"
    width: Annotated[int, Number(None, 1, 4096)] = 64
    memory: Annotated[bool, Switch(False)] = False
    action_repeat: Annotated[int, Number(None, 1, 100)] = 1
    environments: Annotated[int, Number(None, 1, 65_536)] = 512  # of all actors together
    rollout: Annotated[int, Number(None, 1, 1024)] = 16  # decisions, also how far gradients go back
    batch: Annotated[int, Number(None, 2, 2**20)] = 1024
    epochs: Annotated[int, Number(None, 1, 100)] = 1
    learning_rate: Fraction = 0.004  # falls to 0
    discount: Fraction = 0.97
    trace_decay: Fraction = 0.9  # GAE's lambda
    clip: Fraction = 0.2
    value_weight: Weight = 0.25
    entropy_weight: Weight = 0.003
    max_gradient: Weight = 0.5  # as a norm; 0 for no limit
    reward_weight: Weight = 1.0  # of the world's reward, beside 1 for a pass
    death_penalty: Weight = 0.0  # for a failure before the time is up
    patience: Annotated[int, Number(None, 0)] = 0  # steps without reward that end an episode
    uniform: Fraction = UNIFORM
    proof_starts: Fraction = 0.0
    steps_per_task: Annotated[int, Number(None, 1)] = STEPS_PER_TASK


def kinds_of(config: type) -> dict[str, Option]:
    return {name: hint.__metadata__[0] for name, hint in config.__annotations__.items()}


def read_settings(given: Path | Mapping[str, Any], kinds: Mapping[str, Option]) -> dict[str, Any]:
    """Check the settings of a YAML file, which may be empty, or of a mapping."""
    if isinstance(given, Mapping):
        names = {key: match_name(str(key), kinds) or "" for key in given}
        if unknown := next((str(key) for key, name in names.items() if not name), None):
            raise InputError(f"there is no setting named {unknown!r}. {suggest(unknown, kinds)}")
        return {name: kinds[name].read(name, given[key]) for key, name in names.items()}
    source = Source.read(given)
    lines = (line.strip() for line in source.text.splitlines())
    if all(not line or line.startswith("#") for line in lines) or is_null(root := source.yaml):
        return {}
    reader = FieldReader(given)
    fields = reader.fields(root, kinds)
    settings = {name: fields.read(name, kinds[name]) for name in fields}
    reader.finish()
    return settings
