"""What stands between a world and a network: its inputs, and the actions that it chooses among."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from typing import Any, ClassVar, Protocol, TypeAlias, runtime_checkable

import numpy as np
from gymnasium import Space
from numpy.typing import NDArray

from tiltyard.core._sim import Flags

Floats: TypeAlias = NDArray[np.float32]
Choices: TypeAlias = NDArray[np.int64]

NO_CHOICE = -1


class Encoder(ABC):
    """Turns a batch of observations into a network's inputs, and its choices into actions.

    It may remember an episode's earlier observations, and gets nothing else. A stored agent names
    its encoder, so one that encodes differently needs a new `name`.

    Args:
        observation_space, action_space: Of one episode.
        slots: How many episodes it serves at once.

    Attributes:
        name: Unique in its world.
        env_options: The sensors that it reads.
        config: The settings of `tiltyard train` that suit it better than the general ones.
        rows: The network is applied to each row alike, as to the objects of a scene.
        inputs: The numbers in a row, each from about -1 to 1.
        outputs: The choices of a row. Choice `row * outputs + n` is the nth of that row.
        last: Each slot's previous choice, or -1 at the start of an episode.
    """

    name: ClassVar[str]
    env_options: ClassVar[Mapping[str, Any]] = {}
    config: ClassVar[Mapping[str, Any]] = {}
    rows = 1
    inputs: int
    outputs: int

    def __init__(self, observation_space: Space[Any], action_space: Space[Any], slots: int) -> None:
        self.last: Choices = np.full(slots, NO_CHOICE)

    @staticmethod
    @abstractmethod
    def fits(observation_space: Space[Any], action_space: Space[Any]) -> bool:
        """Return whether it is made for these spaces."""

    @abstractmethod
    def encode(self, observations: Any, out: Floats) -> None:
        """Fill in `out`, which is (slots, rows * inputs) and zero."""

    def masks(self, action_masks: Flags) -> Flags | None:
        """Return the legal choices, given the legal actions. None allows all."""
        return None

    def actions(self, choices: Choices) -> Choices:
        """Return the world's action for each slot's choice."""
        return choices


@runtime_checkable
class HasEncoders(Protocol):
    """A world that knows how a network learns it best. Any other has its observations flattened."""

    def encoders(self) -> Sequence[type[Encoder]]:
        """Return them. The first that fits the environment's options is used."""
