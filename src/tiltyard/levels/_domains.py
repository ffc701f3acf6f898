"""How genes become a Mario level or a Zelda dungeon, and what evolution measures on it."""

import math
from collections import OrderedDict
from dataclasses import dataclass
from functools import partial, reduce
from itertools import pairwise
from operator import add

import numpy as np
from numpy.typing import NDArray

from tiltyard.levels._generator import LevelGenerator
from tiltyard.levels._genomes import MARIO_ACTIVATIONS, ZELDA_ACTIVATIONS
from tiltyard.levels._level import Descriptor, Level
from tiltyard.levels._settings import EvolutionSettings
from tiltyard.worlds.mario import _tiles as tile
from tiltyard.worlds.mario._task import level_task
from tiltyard.worlds.mario._text import CLASSES, write_level
from tiltyard.worlds.mario._tile_model.rules import make_tile_map, search
from tiltyard.worlds.mario._tiles import CLASS_COUNT, SEGMENT_SHAPE, MarioLevel, Tiles
from tiltyard.worlds.zelda._assembly import AUX_GENES, Assembly, assemble
from tiltyard.worlds.zelda._solver import EVOLUTION_BUDGET, solve
from tiltyard.worlds.zelda._task import dungeon_task, dungeon_text

CACHED_SEGMENTS = 8192
USUAL_SEGMENTS = 10  # the factors of Mario's schemes were chosen for this many
INTERIOR_TILES = 84  # of a room

STATISTICS = ("decoration", "leniency", "coverage")
GAP_LENIENCY = -0.5

_WEIGHTS = np.zeros((CLASS_COUNT, len(STATISTICS)))
_WEIGHTS[tile.SOLID] = 0, 0, 1
_WEIGHTS[tile.BREAKABLE] = 1, 0, 1
_WEIGHTS[[tile.COIN_BLOCK, tile.POWER_BLOCK]] = 1, 1, 1
_WEIGHTS[[tile.PIPE, tile.PLANT_PIPE, tile.CANNON]] = 1, -0.5, 1
_WEIGHTS[tile.GOOMBA :] = 1, -1, 0

# What each class counts as when segments are compared.
_WITHOUT_ENEMIES, _AS_IN_GAMEGAN = np.tile(np.arange(CLASS_COUNT, dtype=np.uint8), (2, 1))
_WITHOUT_ENEMIES[tile.GOOMBA :] = tile.EMPTY
_AS_IN_GAMEGAN[tile.PLANT_PIPE : tile.SPINY] = tile.SOLID


class CachedDecoder:
    """A generator that remembers its latest results: offspring keep some of their parents'."""

    def __init__(self, generator: LevelGenerator) -> None:
        self._generator = generator
        self._known: OrderedDict[bytes, NDArray[np.uint8]] = OrderedDict()

    def decode(self, latents: NDArray[np.float64]) -> list[NDArray[np.uint8]]:
        keys = [latent.tobytes() for latent in latents]
        if fresh := {key: index for index, key in enumerate(keys) if key not in self._known}:
            decoded = self._generator.decode(latents[list(fresh.values())])
            self._known.update(zip(fresh, decoded, strict=True))
        found = [self._known[key] for key in keys]
        while len(self._known) > CACHED_SEGMENTS:
            self._known.popitem(last=False)
        return found


@dataclass(frozen=True, kw_only=True)
class _ScaledAxis(Descriptor):
    """An axis that rounds as CPPN2GAN does, factor by factor, to agree at its bins' edges."""

    factors: tuple[float, ...]
    least: float
    middle: float

    def _position(self, value: float) -> float:
        return (math.prod(self.factors, start=value - self.least) + self.middle) * self.bins


def _axis(name: str, *factors: float, least: float = 0.0, middle: float = 0.0) -> Descriptor:
    span = 1 / math.prod(factors)
    low, high = least - middle * span, least + (1 - middle) * span
    return _ScaledAxis(name, name, low, high, factors=factors, least=least, middle=middle)


def _count_axis(measure: str, most: int) -> Descriptor:
    """Return an axis with a bin for each whole number from 0 to `most`."""
    return Descriptor(measure, measure, 0, most + 1, most + 1)


class MarioDomain:
    """A latent for each segment, left to right. Levels are in the 13 classes, unextended."""

    activations = MARIO_ACTIVATIONS

    def __init__(self, settings: EvolutionSettings, generator: LevelGenerator) -> None:
        self._settings, self._decoder = settings, CachedDecoder(generator)
        (self._count,) = settings.size
        self.inputs = np.array([(i / self._count, 1.0) for i in range(self._count)])
        self.genes_per_slot = generator.latent_size

    def build(self, genes: NDArray[np.float64]) -> Level:
        return self.evaluate(np.hstack(self._decoder.decode(genes)))

    def evaluate(self, tiles: NDArray[np.uint8]) -> Level:
        is_compatible = not self._settings.corrected
        length = path_length(tiles)
        measures: dict[str, float] = {
            "path_length": length,
            "distinct": distinct_segments(tiles, compatible=is_compatible),
        }
        columns = segment_statistics(tiles, compatible=is_compatible).T.tolist()
        for name, values in zip(STATISTICS, columns, strict=True):
            measures[name] = _total(values)
            measures[f"{name}_change"] = _total([abs(b - a) for a, b in pairwise(values)])
        return Level(
            tiles=tiles.copy(),  # a user's score may write on it
            verdict="solvable" if length >= 0 else "impossible",
            measures=measures,
            make_task=partial(level_task, tiles, "level"),
            make_text=partial(write_level, MarioLevel(tiles), CLASSES),
        )

    def fitness(self, level: Level) -> float:
        return level.measures["path_length"]

    def descriptors(self) -> list[Descriptor]:
        # Sums grow with the level, so they are scaled back to its usual length.
        if self._settings.scheme == "distinct-asad":
            scale = (USUAL_SEGMENTS - 1) / max(self._count - 1, 1)
            return [
                _count_axis("distinct", self._count),
                _axis("coverage_change", scale, 0.85),
                _axis("decoration_change", scale, 0.2, 10),
            ]
        scale = USUAL_SEGMENTS / self._count
        ground = self._count / SEGMENT_SHAPE[0] if self._settings.corrected else 0.0
        return [
            _axis("decoration", scale, 3),
            _axis("coverage", scale, 3, least=ground),
            _axis("leniency", scale, 5, middle=0.5),
        ]


def _total(values: list[float]) -> float:
    """Add from left to right. From Python 3.12, `sum` is more exact, and would move bins' edges."""
    return reduce(add, values, 0.0)


def path_length(tiles: Tiles) -> int:
    """Return the steps of a shortest path, or -1 if the level is unbeatable."""
    return search(make_tile_map(MarioLevel(tiles))).length


def segment_statistics(tiles: Tiles, *, compatible: bool = True) -> NDArray[np.float64]:
    """Return each segment's decoration, leniency and coverage per tile: (segments, 3).

    GameGAN skips the bottom row. Unless `compatible`, it counts: each empty tile there is a gap,
    and unbroken ground adds 1/14 to a segment's coverage, which bins have to allow for.
    """
    segments = _segments(tiles)
    counted = segments[:, :-1] if compatible else segments
    offsets = CLASS_COUNT * np.arange(len(segments))[:, None, None]
    counts = np.bincount((counted + offsets).ravel(), minlength=CLASS_COUNT * len(segments))
    sums = counts.reshape(-1, CLASS_COUNT) @ _WEIGHTS  # of halves, so exact in any order
    if not compatible:
        gaps = (segments[:, -1] == tile.EMPTY).sum(axis=1)
        sums[:, STATISTICS.index("leniency")] += GAP_LENIENCY * gaps
    return np.asarray(sums / segments[0].size)


def distinct_segments(tiles: Tiles, *, compatible: bool = True) -> int:
    """Count the different segments, whatever their enemies.

    If `compatible`, count as GameGAN does: it skips the bottom row, and takes plant pipes,
    cannons and all enemies but spinies for solid tiles.
    """
    plain = _AS_IN_GAMEGAN.take(tiles[:-1]) if compatible else _WITHOUT_ENEMIES.take(tiles)
    return len({segment.tobytes() for segment in _segments(plain)})


def _segments(tiles: Tiles) -> Tiles:
    return tiles.reshape(len(tiles), -1, SEGMENT_SHAPE[1]).swapaxes(0, 1)


class ZeldaDomain:
    """For each room, the genes that shape the dungeon and then a latent."""

    activations = ZELDA_ACTIVATIONS

    def __init__(self, settings: EvolutionSettings, generator: LevelGenerator) -> None:
        self._settings, self._decoder = settings, CachedDecoder(generator)
        xs, ys = ([_centred(place, count) for place in range(count)] for count in settings.size)
        places = [(x, y, math.sqrt(2) * math.hypot(x, y), 1.0) for y in ys for x in xs]
        self.inputs = np.array(places)
        self.genes_per_slot = AUX_GENES + generator.latent_size

    def build(self, genes: NDArray[np.float64]) -> Level:
        across, down = self._settings.size
        slots = genes.reshape(down, across, -1)
        aux, latents = slots[..., :AUX_GENES], slots[..., AUX_GENES:]
        assembly = assemble(aux, lambda mask: np.stack(self._decoder.decode(latents[mask])))
        return self.evaluate(assembly)

    def evaluate(self, assembly: Assembly) -> Level:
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
            make_text=partial(dungeon_text, assembly.dungeon),
        )

    def fitness(self, level: Level) -> float:
        is_ratio = self._settings.fitness == "room-ratio"
        return level.measures["room_ratio" if is_ratio else "path_length"]

    def descriptors(self) -> list[Descriptor]:
        rooms = len(self.inputs)
        if self._settings.scheme == "wwr":
            shares = [Descriptor(name, name) for name in ("wall_share", "water_share")]
            return [*shares, _count_axis("reachable", rooms)]
        return [_count_axis(name, rooms) for name in ("distinct", "backtracked", "reachable")]


def _centred(place: int, count: int) -> float:
    """Spread a row of slots from -1 to 1."""
    return 2 * place / (count - 1) - 1 if count > 1 else 0.0
