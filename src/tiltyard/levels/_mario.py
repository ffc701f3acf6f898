"""Mario levels from genes: a latent for each segment, left to right."""

from collections.abc import Sequence
from functools import partial
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from tiltyard.levels._activations import MARIO_ACTIVATIONS, Activation
from tiltyard.levels._games import Decoder
from tiltyard.levels._level import Descriptor, Level, Scaled, count_of
from tiltyard.levels._settings import Settings
from tiltyard.worlds.mario._measures import (
    STATISTICS,
    distinct_segments,
    path_length,
    segment_statistics,
)
from tiltyard.worlds.mario._task import level_task
from tiltyard.worlds.mario._tiles import SEGMENT_SHAPE

USUAL_SEGMENTS = 10  # the schemes' factors were chosen for this many


class Mario:
    activations: Sequence[Activation] = MARIO_ACTIVATIONS
    first_activation = Activation.SIGMOID

    def __init__(self, settings: Settings, decoder: Decoder) -> None:
        self._settings, self._decoder = settings, decoder
        (self._count,) = settings.size
        self.inputs = np.array([(i / self._count, 1.0) for i in range(self._count)])
        self.genes_per_slot = decoder.generator.latent_size

    def build(self, genes: NDArray[np.float64]) -> Level:
        return self.judge(np.hstack(self._decoder.decode(genes)))

    def judge(self, tiles: NDArray[np.uint8]) -> Level:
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
        )

    def fitness(self, level: Level) -> float:
        return level.measures["path_length"]

    def descriptors(self) -> list[Descriptor]:
        # Sums grow with the level, so they are scaled back to its usual length.
        if self._settings.scheme == "distinct-asad":
            scale = (USUAL_SEGMENTS - 1) / max(self._count - 1, 1)
            return [
                count_of("distinct", self._count),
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


def _axis(name: str, *factors: float, least: float = 0.0, middle: float = 0.0) -> Descriptor:
    def share(value: float) -> float:
        value -= least
        for factor in factors:
            value *= factor
        return value + middle

    span = 1 / float(np.prod(factors))
    return Scaled(name, name, least - middle * span, least + (1 - middle) * span, share=share)


def _total(values: list[float]) -> float:
    """Add from left to right. From Python 3.12, `sum` is more exact, and would move bins' edges."""
    total = 0.0
    for value in values:
        total += value
    return total
