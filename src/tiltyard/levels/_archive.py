"""The MAP-Elites archive: the best level so far in each cell."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from tiltyard.core._task import VerdictKind
from tiltyard.levels._genomes import Genome, form_of
from tiltyard.levels._opponent import LOST

Cell = tuple[int, ...]


@dataclass(frozen=True, slots=True, kw_only=True)
class Elite:
    number: int  # of its evaluation, from 1
    parent: int | None  # the one whose form it started from
    mate: int | None
    genome: Genome
    cell: Cell
    fitness: float
    verdict: VerdictKind
    measures: dict[str, float]

    @property
    def form(self) -> str:
        return form_of(self.genome)

    @property
    def is_lost(self) -> bool:
        """Whether it is beatable, and an opponent lost all its episodes on it."""
        return "agent_losses" in self.measures and self.fitness >= LOST


class Progress(NamedTuple):
    evaluations: int
    filled: int
    beatable: int
    qd_score: float  # the sum of all elites' fitness
    best: float | None
    unknown: int  # elites whose search ran out of budget
    direct: int  # elites of that form; the others are CPPNs
    lost: int  # beatable elites that an opponent loses


class Archive:
    def __init__(self) -> None:
        self.elites: list[Elite] = []  # in the order in which their cells were first filled
        self._places: dict[Cell, int] = {}

    def would_take(self, cell: Cell, fitness: float) -> bool:
        """An empty cell takes any finite fitness, and a filled one a strictly higher."""
        place = self._places.get(cell)
        return math.isfinite(fitness) and (place is None or fitness > self.elites[place].fitness)

    def add(self, elite: Elite) -> bool:
        if not self.would_take(elite.cell, elite.fitness):
            return False
        place = self._places.setdefault(elite.cell, len(self.elites))
        self.elites[place : place + 1] = [elite]
        return True

    def draw(self, rng: np.random.Generator) -> Elite:
        return self.elites[rng.integers(len(self.elites))]

    def progress(self, evaluations: int) -> Progress:
        scores = [elite.fitness for elite in self.elites]
        verdicts = [elite.verdict for elite in self.elites]
        return Progress(
            evaluations=evaluations,
            filled=len(scores),
            beatable=verdicts.count("solvable"),
            qd_score=math.fsum(scores),
            best=max(scores, default=None),
            unknown=verdicts.count("unknown"),
            direct=sum(isinstance(elite.genome, np.ndarray) for elite in self.elites),
            lost=sum(elite.is_lost for elite in self.elites),
        )
