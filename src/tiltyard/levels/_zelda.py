"""Zelda dungeons from genes: for each room, seven that shape the dungeon and then a latent."""

import math
from collections.abc import Sequence
from functools import partial

import numpy as np
from numpy.typing import NDArray

from tiltyard.levels._activations import ZELDA_ACTIVATIONS, Activation
from tiltyard.levels._games import Decoder
from tiltyard.levels._level import Descriptor, Level, count_of
from tiltyard.levels._settings import Settings
from tiltyard.worlds.zelda._assembly import Assembly, assemble
from tiltyard.worlds.zelda._solver import EVOLUTION_BUDGET, solve
from tiltyard.worlds.zelda._task import dungeon_task

AUXILIARY_GENES = 7
INTERIOR_TILES = 84


class Zelda:
    activations: Sequence[Activation] = ZELDA_ACTIVATIONS
    first_activation = Activation.SIGMOID

    def __init__(self, settings: Settings, decoder: Decoder) -> None:
        self._settings, self._decoder = settings, decoder
        across, down = settings.size
        places = [
            (_centred(x, across), _centred(y, down)) for y in range(down) for x in range(across)
        ]
        self.inputs = np.array([(x, y, math.sqrt(2) * math.hypot(x, y), 1.0) for x, y in places])
        self.genes_per_slot = AUXILIARY_GENES + decoder.generator.latent_size

    def build(self, genes: NDArray[np.float64]) -> Level:
        across, down = self._settings.size
        slots = genes.reshape(down, across, -1)
        aux, latents = slots[..., :AUXILIARY_GENES], slots[..., AUXILIARY_GENES:]
        return self.judge(assemble(aux, lambda mask: np.stack(self._decoder.decode(latents[mask]))))

    def judge(self, assembly: Assembly) -> Level:
        route = solve(assembly.dungeon, EVOLUTION_BUDGET)
        interiors = INTERIOR_TILES * assembly.reachable
        measures = {
            "path_length": len(route.actions),
            "room_ratio": route.rooms_traversed / assembly.reachable,
            "reachable": assembly.reachable,
            "distinct": assembly.distinct,
            "backtracked": route.backtracked,
            "wall_share": assembly.wall_tiles / interiors,
            "water_share": assembly.water_tiles / interiors,
        }
        return Level(
            tiles=assembly.dungeon.rooms.tiles.copy(),  # a user's score may write on it
            verdict=route.kind,
            measures=measures,
            make_task=partial(dungeon_task, assembly.dungeon, "dungeon"),
        )

    def fitness(self, level: Level) -> float:
        is_ratio = self._settings.fitness == "room-ratio"
        return level.measures["room_ratio" if is_ratio else "path_length"]

    def descriptors(self) -> list[Descriptor]:
        rooms = len(self.inputs)
        if self._settings.scheme == "wwr":
            shares = [Descriptor(name, name) for name in ("wall_share", "water_share")]
            return [*shares, count_of("reachable", rooms)]
        return [count_of(name, rooms) for name in ("distinct", "backtracked", "reachable")]


def _centred(place: int, count: int) -> float:
    """Spread a row of slots from -1 to 1."""
    return 2 * place / (count - 1) - 1 if count > 1 else 0.0
