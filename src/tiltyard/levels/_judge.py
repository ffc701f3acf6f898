"""Evaluating genomes, in this process or as a worker."""

import hashlib
import math
import pickle
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from tiltyard.core._errors import InputError
from tiltyard.core._registry import load_world
from tiltyard.core._source import Source
from tiltyard.core._task import Task, VerdictKind
from tiltyard.levels._activations import CORRECTED
from tiltyard.levels._archive import Cell
from tiltyard.levels._games import Game, load_game
from tiltyard.levels._generator import Generator
from tiltyard.levels._genomes import Encoding, Genome
from tiltyard.levels._level import Descriptor, Level, Measure
from tiltyard.levels._opponent import UNBEATABLE, Attempt, Bout, Opponent, challenge
from tiltyard.levels._settings import Settings
from tiltyard.runtime._user_files import pickle_with_code

MAX_AXES = 6


class Judgement(NamedTuple):
    cell: Cell
    fitness: float
    verdict: VerdictKind
    measures: dict[str, float]
    make_task: Callable[[], Task]  # most levels are thrown away unwritten
    attempts: tuple[Attempt, ...] = ()  # of the opponent


class Piece(NamedTuple):
    """A worker's share of a batch."""

    number: int
    genomes: list[Genome]
    to_beat: Mapping[Cell, float]  # the elites' fitness, which spares an opponent many episodes


@dataclass(frozen=True, eq=False)
class Judge:
    """Everything that turns a genome into a cell and a fitness."""

    settings: Settings
    generator: Generator
    score: Measure | None = None
    own_descriptors: Sequence[Descriptor] | None = None
    opponent: Opponent | None = None  # whose losses replace the fitness

    @cached_property
    def game(self) -> Game:
        return load_game(self.settings, self.generator)

    @cached_property
    def encoding(self) -> Encoding:
        changes = CORRECTED if self.settings.corrected else {}
        return Encoding(
            name=self.settings.encoding,
            is_bounded=self.settings.mutation == "polynomial",
            inputs=self.game.inputs,
            genes_per_slot=self.game.genes_per_slot,
            activations=[changes.get(each, each) for each in self.game.activations],
            first_activation=int(self.game.first_activation),
        )

    @cached_property
    def axes(self) -> list[Descriptor]:
        own = self.own_descriptors
        axes = self.game.descriptors() if own is None else list(own)
        if not 1 <= len(axes) <= MAX_AXES or not all(isinstance(a, Descriptor) for a in axes):
            raise InputError(f"descriptors must be 1 to {MAX_AXES} of tiltyard.Descriptor.")
        if len({axis.name for axis in axes}) < len(axes):
            raise InputError("two descriptors have the same name. Give each its own.")
        if (bins := self.settings.bins) is None:
            return axes
        if len(bins) not in (1, len(axes)):
            raise InputError(f"bins has {len(bins)} numbers for {len(axes)} axes. Give one or all.")
        return [replace(axis, bins=bins[number % len(bins)]) for number, axis in enumerate(axes)]

    def judge(self, genome: Genome, to_beat: Mapping[Cell, float] | None = None) -> Judgement:
        level = self._build(genome)
        cell = tuple(axis.bin_of(level) for axis in self.axes)
        if self.opponent is None:
            fitness = level.measure(self.score or self.game.fitness)
            return Judgement(cell, fitness, level.verdict, dict(level.measures), level.make_task)
        bout = Bout(level.verdict, UNBEATABLE)
        if level.verdict == "solvable":
            least = (to_beat or {}).get(cell, -math.inf)
            bout = challenge(self.opponent, _as_exported(level), self.settings.seed, least)
        measures = {**level.measures, **bout.measures}
        return Judgement(cell, bout.fitness, bout.verdict, measures, level.make_task, bout.attempts)

    def sample(self) -> Task:
        """Return some level of the kind that is evolved."""
        return _as_exported(self._build(self.encoding.random(np.random.default_rng(0))))

    def do(self, job: Piece) -> tuple[int, list[Judgement]]:
        return job.number, [self.judge(genome, job.to_beat) for genome in job.genomes]

    def close(self) -> None:
        if self.opponent is not None:
            self.opponent.close()

    def _build(self, genome: Genome) -> Level:
        return self.game.build(self.encoding.express(genome).reshape(len(self.game.inputs), -1))

    def identity(self) -> dict[str, Any]:
        """Return what must be the same for an evolution to be resumed."""
        digest = hashlib.sha256()
        for layer in self.generator.layers:
            digest.update(b"".join(array.tobytes() for array in layer))
        settings = self.settings.to_json() | {"generator": digest.hexdigest()[:16]}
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


def _as_exported(level: Level) -> Task:
    """Return the very task that a user will read from the level's file."""
    world = load_world(level.task.world)
    return world.read(Source(world.write(level.task), Path(f"level{world.suffixes[0]}")))[0]


def _name_of(score: Measure) -> str:
    return score if isinstance(score, str) else getattr(score, "__name__", type(score).__name__)


def _rebuild(
    settings: Settings, generator: Generator, code: bytes, opponent: Opponent | None
) -> Judge:
    score, descriptors = pickle.loads(code)
    return Judge(settings, generator, score, descriptors, opponent)
