"""The MAP-Elites archive: the best level so far in each cell."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from tiltyard.core._identity import derive_seed
from tiltyard.core._task import Task, VerdictKind
from tiltyard.levels._genomes import Genome, form_of

if TYPE_CHECKING:
    from tiltyard.agents._player import EpisodeResult

Cell = tuple[int, ...]

# Against an agent, fitness is UNBEATABLE, from 0 up to LOST if the agent ever wins, or else above.
UNBEATABLE, LOST = -1.0, 1.0


class LevelEvaluation(NamedTuple):
    cell: Cell
    fitness: float  # NaN keeps the level out of the archive
    verdict: VerdictKind
    measures: dict[str, float]
    make_task: Callable[[], Task]
    make_text: Callable[[], str]  # most levels are thrown away unwritten
    episodes: Sequence["EpisodeResult"] = ()  # of the opponent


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


class ArchiveStats(NamedTuple):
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

    def add(self, elite: Elite) -> bool:
        """An empty cell takes any finite fitness, and a filled one a strictly higher."""
        place = self._places.get(elite.cell)
        to_beat = -math.inf if place is None else self.elites[place].fitness
        if not to_beat < elite.fitness < math.inf:
            return False
        place = self._places.setdefault(elite.cell, len(self.elites))
        self.elites[place : place + 1] = [elite]
        return True

    def sample(self, rng: np.random.Generator) -> Elite:
        return self.elites[rng.integers(len(self.elites))]

    def stats(self, evaluations: int) -> ArchiveStats:
        scores = [elite.fitness for elite in self.elites]
        verdicts = [elite.verdict for elite in self.elites]
        return ArchiveStats(
            evaluations=evaluations,
            filled=len(scores),
            beatable=verdicts.count("solvable"),
            qd_score=math.fsum(scores),
            best=max(scores, default=None),
            unknown=verdicts.count("unknown"),
            direct=sum(isinstance(elite.genome, np.ndarray) for elite in self.elites),
            lost=sum(elite.is_lost for elite in self.elites),
        )


def episode_seed(seed: int, task: Task, number: int) -> int:
    """Return the seed of an opponent's episode on a level."""
    return derive_seed(seed, task.id, number)


def bin_names(axis: Mapping[str, Any]) -> list[str]:
    """Name each bin of a stored axis by its range or, if it holds one count, by that count."""
    low, bins = axis["low"], axis["bins"]
    width = (axis["high"] - low) / bins
    if width == 1 and float(low).is_integer():
        return [str(int(low) + number) for number in range(bins)]
    edges = edge_names(axis)
    return [f"{edges[number]} to {edges[number + 1]}" for number in range(bins)]


def edge_names(axis: Mapping[str, Any]) -> list[str]:
    """Spell the bins' edges with two digits of their width, which tell them apart."""
    width = (axis["high"] - axis["low"]) / axis["bins"]
    places = max(1 - math.floor(math.log10(width)), 0)
    edges = (round(axis["low"] + n * width, places) + 0.0 for n in range(axis["bins"] + 1))
    return [
        f"{edge:.{places}f}".rstrip("0").rstrip(".") if places else f"{edge:.0f}" for edge in edges
    ]
