"""What evolution needs to know about a game."""

from collections import OrderedDict
from collections.abc import Sequence
from importlib import import_module
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from tiltyard.levels._activations import Activation
from tiltyard.levels._generator import Generator
from tiltyard.levels._level import Descriptor, Level
from tiltyard.levels._settings import Settings

CACHED_SEGMENTS = 8192


class Decoder:
    """A generator that remembers its latest results: offspring keep some of their parents'."""

    def __init__(self, generator: Generator) -> None:
        self.generator = generator
        self._known: OrderedDict[bytes, NDArray[np.uint8]] = OrderedDict()

    def decode(self, latents: NDArray[np.float64]) -> list[NDArray[np.uint8]]:
        keys = [latent.tobytes() for latent in latents]
        if fresh := {key: index for index, key in enumerate(keys) if key not in self._known}:
            decoded = self.generator.decode(latents[list(fresh.values())])
            self._known.update(zip(fresh, decoded, strict=True))
        found = [self._known[key] for key in keys]
        while len(self._known) > CACHED_SEGMENTS:
            self._known.popitem(last=False)
        return found


class Game(Protocol):
    inputs: NDArray[np.float64]  # (slots, inputs): a CPPN's query for each segment or room
    genes_per_slot: int
    activations: Sequence[Activation]
    first_activation: Activation

    def build(self, genes: NDArray[np.float64]) -> Level:
        """Turn genes (slots, genes_per_slot) into a level, and judge it. Any numbers will do."""

    def fitness(self, level: Level) -> float: ...

    def descriptors(self) -> list[Descriptor]:
        """Return the axes of the chosen scheme."""


def load_game(settings: Settings, generator: Generator) -> Game:
    module = import_module(f"tiltyard.levels._{settings.game}")  # each has kernels to load
    game: Game = getattr(module, settings.game.title())(settings, Decoder(generator))
    return game
