"""The agent that `tiltyard train` writes: its file, what it was trained on, and how it plays."""

import hashlib
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Annotated, Any, Self

import msgspec
import numpy as np
from gymnasium import Space

from tiltyard.agents._faults import AgentError
from tiltyard.agents._policy import Policy, Weights, weight_shapes
from tiltyard.core._encoder import Choices, Encoder
from tiltyard.core._errors import InputError, Problem
from tiltyard.core._identity import ID_LENGTH, derive_seed
from tiltyard.core._registry import load_world
from tiltyard.core._sim import Flags
from tiltyard.core._weights import load_arrays, save_arrays
from tiltyard.tasks._split import is_in_split
from tiltyard.worlds._encoders import encoders_of

AGENT_FILE, AGENT_KIND = "agent.npz", "trained agent"


class TrainingSet(msgspec.Struct, frozen=True):
    """The tasks that one training could draw."""

    split: str | None
    families: dict[str, list[int]] = {}  # with their difficulties
    templates: list[str] = []  # as their tasks' label names them
    task_ids: frozenset[str] = frozenset()  # of files, and of the variations that were drawn

    def holds(self, task_id: str, labels: Mapping[str, str]) -> bool:
        if task_id in self.task_ids:
            return True
        if labels.get("template") in self.templates:
            return is_in_split(task_id, self.split)
        levels = list(map(str, self.families.get(labels.get("family", ""), ())))
        is_drawable = bool(levels) and labels.get("difficulty", levels[0]) in levels
        return is_drawable and is_in_split(task_id, self.split or "train")  # as families draw


class AgentCard(msgspec.Struct, frozen=True):
    """What an agent's file holds besides its weights."""

    world: str
    encoder: str
    env_options: dict[str, Any]  # its sensors
    action_repeat: Annotated[int, msgspec.Meta(ge=1)]
    trained_on: list[TrainingSet]
    training: dict[str, Any] = {}  # its settings, steps and CPU time, for the record


@dataclass(frozen=True)
class TrainedNetwork:
    card: AgentCard
    weights: Weights

    @classmethod
    def read(cls, path: Path, world: str) -> Self:
        """Read an agent's file or a training's folder, which must be of this world."""
        file = path / AGENT_FILE if path.is_dir() else path
        if not file.exists():
            cause = f"there is no {AGENT_FILE} here."
            raise InputError(Problem(f"{cause} Name a folder that `tiltyard train` wrote.", path))
        arrays, about = load_arrays(file, AGENT_KIND)
        try:
            card = msgspec.convert(about, AgentCard)
            is_sound = all(np.isfinite(array).all() for array in arrays.values())
        except (msgspec.ValidationError, TypeError):
            is_sound = False
        if not is_sound or np.ndim(arrays.get("first.bias", 0)) != 1:
            raise InputError(Problem("the agent is damaged. Copy it again, or train afresh.", file))
        if card.world != world:
            cause = f"this agent was trained in the {card.world} world, not in {world}."
            raise InputError(Problem(f"{cause} Give it tasks of that world.", path))
        if card.encoder not in encoders_of(load_world(world)):
            cause = f"the {world} world has no encoder named {card.encoder!r}."
            raise InputError(Problem(f"{cause} Install the version that trained it.", file))
        return cls(card, {name: array.astype(np.float32) for name, array in arrays.items()})

    def write(self, path: Path) -> None:
        about = msgspec.to_builtins(self.card, order="deterministic")
        save_arrays(path, AGENT_KIND, self.weights, about)

    @property
    def encoder(self) -> type[Encoder]:
        return encoders_of(load_world(self.card.world))[self.card.encoder]

    @property
    def width(self) -> int:
        return len(self.weights["first.bias"])

    @property
    def has_memory(self) -> bool:
        return "memory.bias_hh" in self.weights

    def digest(self) -> str:
        data = b"".join(self.weights[name].tobytes() for name in sorted(self.weights))
        return hashlib.sha256(data).hexdigest()[:ID_LENGTH]

    def fits(self, observation_space: Space[Any], action_space: Space[Any]) -> bool:
        if not self.encoder.fits(observation_space, action_space):
            return False
        encoder = self.encoder(observation_space, action_space, 1)
        shapes = {name: array.shape for name, array in self.weights.items()}
        return shapes == weight_shapes(encoder, self.width, self.has_memory)

    def factory(self) -> Callable[..., "TrainedAgent"]:
        """Return what stands for an agent's class, with its `env_options`."""
        factory = partial(TrainedAgent, self)
        factory.env_options = self.card.env_options  # type: ignore[attr-defined]
        return factory

    def could_have_seen(self, task_id: str, labels: Mapping[str, str]) -> bool:
        return any(tasks.holds(task_id, labels) for tasks in self.card.trained_on)


class TrainedAgent:
    """Plays a batch of episodes, each with random draws of its own."""

    def __init__(
        self, network: TrainedNetwork, observation_space: Space[Any], action_space: Space[Any]
    ) -> None:
        self._network, self._spaces = network, (observation_space, action_space)
        if not network.fits(*self._spaces):
            raise AgentError("was trained on other observations or actions. Leave out --env.")

    def reset_batch(self, seeds: list[int]) -> None:
        network = self._network
        self._policy = Policy(network.encoder(*self._spaces, len(seeds)), network.weights)
        self._rngs = [np.random.default_rng(derive_seed(seed, "trained agent")) for seed in seeds]
        self._all_legal = np.ones((len(seeds), self._policy.encoder.outputs), bool)
        self._steps = 0

    def act_batch(self, observations: Any, action_masks: Flags | None = None) -> Choices:
        policy, encoder = self._policy, self._policy.encoder
        if self._steps % self._network.card.action_repeat == 0:
            inputs = np.zeros((len(self._rngs), encoder.rows * encoder.inputs), np.float32)
            encoder.encode(observations, inputs)
            draws = np.array([rng.random() for rng in self._rngs])
            masks = self._all_legal if action_masks is None else np.asarray(action_masks, bool)
            self._actions = encoder.actions(policy.decide(inputs, masks, draws).choices)
        self._steps += 1
        return self._actions
