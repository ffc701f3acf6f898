"""Evaluating genomes, in this process or as a worker."""

import math
import pickle
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from tiltyard.core._errors import InputError
from tiltyard.core._identity import hash_bytes
from tiltyard.core._registry import load_world
from tiltyard.core._task import Task
from tiltyard.levels._archive import Cell, LevelEvaluation
from tiltyard.levels._domains import MarioDomain, ZeldaDomain
from tiltyard.levels._generator import LevelGenerator
from tiltyard.levels._genomes import CORRECTED, Encoding, Genome
from tiltyard.levels._level import Descriptor, Level, Measure
from tiltyard.levels._settings import EvolutionSettings
from tiltyard.runtime._user_files import pickle_with_code

if TYPE_CHECKING:
    from tiltyard.levels._opponent import Opponent

MAX_AXES = 6


class GenomeChunk(NamedTuple):
    """A worker's part of a batch."""

    number: int
    genomes: list[Genome]
    to_beat: Mapping[Cell, float]  # the elites' fitness, which spares an opponent many episodes


@dataclass(frozen=True, eq=False)
class LevelEvaluator:
    """Everything that turns a genome into a cell and a fitness."""

    settings: EvolutionSettings
    generator: LevelGenerator
    score: Measure | None = None
    own_descriptors: Sequence[Descriptor] | None = None
    opponent: "Opponent | None" = None  # whose losses replace the fitness

    @cached_property
    def domain(self) -> MarioDomain | ZeldaDomain:
        kind = MarioDomain if self.settings.game == "mario" else ZeldaDomain
        return kind(self.settings, self.generator)

    @cached_property
    def encoding(self) -> Encoding:
        changes = CORRECTED if self.settings.corrected else {}
        return Encoding(
            name=self.settings.encoding,
            is_bounded=self.settings.mutation == "polynomial",
            inputs=self.domain.inputs,
            genes_per_slot=self.domain.genes_per_slot,
            activations=[changes.get(each, each) for each in self.domain.activations],
        )

    @cached_property
    def axes(self) -> list[Descriptor]:
        own = self.own_descriptors
        axes = self.domain.descriptors() if own is None else list(own)
        if not 1 <= len(axes) <= MAX_AXES or not all(isinstance(a, Descriptor) for a in axes):
            raise InputError(f"descriptors must be 1 to {MAX_AXES} of tiltyard.Descriptor.")
        if len({axis.name for axis in axes}) < len(axes):
            raise InputError("two descriptors have the same name. Give each its own.")
        if (bins := self.settings.bins) is None:
            return axes
        if len(bins) not in (1, len(axes)):
            raise InputError(f"bins has {len(bins)} numbers for {len(axes)} axes. Give one or all.")
        return [replace(axis, bins=bins[number % len(bins)]) for number, axis in enumerate(axes)]

    def evaluate(
        self, genome: Genome, to_beat: Mapping[Cell, float] | None = None
    ) -> LevelEvaluation:
        level = self._build(genome)
        cell = tuple(axis.bin_of(level) for axis in self.axes)
        fitness = math.nan if self.opponent else level.measure(self.score or self.domain.fitness)
        measures = dict(level.measures)
        result = LevelEvaluation(
            cell, fitness, level.verdict, measures, level.make_task, level.make_text
        )
        if self.opponent is None:
            return result
        return self.opponent.score(result, self.settings.seed, (to_beat or {}).get(cell, -math.inf))

    def sample(self) -> Task:
        """Return some level of the kind that is evolved."""
        return self._build(self.encoding.random(np.random.default_rng(0))).task

    def do(self, job: GenomeChunk) -> tuple[int, list[LevelEvaluation]]:
        return job.number, [self.evaluate(genome, job.to_beat) for genome in job.genomes]

    def close(self) -> None:
        if self.opponent is not None:
            self.opponent.close()

    def _build(self, genome: Genome) -> Level:
        return self.domain.build(self.encoding.express(genome).reshape(len(self.domain.inputs), -1))

    def identity(self) -> dict[str, Any]:
        """Return what must be the same for an evolution to be resumed."""
        weights = b"".join(array.tobytes() for layer in self.generator.layers for array in layer)
        settings = asdict(self.settings) | {"generator": hash_bytes(weights)}
        if self.score is not None:
            settings["fitness"] = _name_of(self.score)
        if self.own_descriptors is not None:
            settings["scheme"] = "custom"
        world = load_world(self.settings.game)
        axes = [axis.to_json() for axis in self.axes]
        identity = {"settings": settings, "axes": axes, "world_version": world.version}
        if self.opponent is not None:
            settings |= {"fitness": "losses", "against": self.opponent.name}
            identity["agent"] = self.opponent.identity()
        return identity

    def __reduce__(self) -> tuple[Any, ...]:
        own = (self.score, self.own_descriptors)
        parts = [self.score, *(axis.measure for axis in self.own_descriptors or ())]
        try:
            code = pickle_with_code(own, parts)
        except Exception as error:
            cause = f"the score or a descriptor cannot be sent to a worker: {error}."
            raise InputError(f"{cause} Use one worker.") from None
        return _rebuild, (self.settings, self.generator, code, self.opponent)


def _name_of(score: Measure) -> str:
    return score if isinstance(score, str) else getattr(score, "__name__", type(score).__name__)


def _rebuild(
    settings: EvolutionSettings, generator: LevelGenerator, code: bytes, opponent: "Opponent | None"
) -> LevelEvaluator:
    score, descriptors = pickle.loads(code)
    return LevelEvaluator(settings, generator, score, descriptors, opponent)
