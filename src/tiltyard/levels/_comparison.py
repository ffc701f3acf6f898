"""A comparison's plan, and its results: means over seeds, differences and unique cells."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations
from pathlib import Path
from statistics import fmean, stdev
from typing import Any, NamedTuple

from tiltyard.evaluation._analysis.statistics import student_t
from tiltyard.levels._archive import ArchiveStats, Cell
from tiltyard.levels._store import ArchiveStore
from tiltyard.runtime._database import Database

FIGURES = ("filled", "beatable", "qd_score")


class EvolutionKey(NamedTuple):
    """One evolution of a comparison. Its `name` is that of its folder."""

    scheme: str
    encoding: str
    seed: int

    @property
    def name(self) -> str:
        return f"{self.scheme}-{self.encoding}-{self.seed}"


class PlanStore(Database):
    """`about` has the latest command's `trials`, `evaluations` of each, `command` and `version`."""

    file_name, format = "comparison.sqlite", 1
    application_id = b"TILC"
    written_by = "tiltyard levels compare"
    schema = ""

    def trials(self) -> list[EvolutionKey]:
        return [EvolutionKey(*key) for key in self.about()["trials"]]


class SeedMean(NamedTuple):
    """A mean over seeds with Student's interval, which one seed does not give."""

    value: float
    half_width: float | None

    @property
    def interval(self) -> tuple[float, float] | None:
        half = self.half_width
        return None if half is None else (self.value - half, self.value + half)

    def formatted(self, sign: str = "") -> tuple[str, str]:
        """Return the mean and the half-width as text. A `sign` of + is always shown."""
        places = 0 if max(abs(self.value), self.half_width or 0) >= 1000 else 1
        half_width = "" if self.half_width is None else f"{self.half_width:,.{places}f}"
        return f"{self.value:{sign},.{places}f}", half_width

    def __str__(self) -> str:
        return " \N{PLUS-MINUS SIGN} ".join(filter(None, self.formatted()))


@dataclass(frozen=True)
class EvolutionResult:
    key: EvolutionKey
    curve: list[ArchiveStats]
    verdicts: dict[Cell, str]  # of the final elites


@dataclass(frozen=True)
class SchemeResults:
    """One scheme's finished evolutions."""

    scheme: str
    about: dict[str, Any]  # of one of them; the others differ in encoding and seed alone
    evolutions: dict[str, list[EvolutionResult]]  # by encoding

    @property
    def settings(self) -> dict[str, Any]:
        """Those that all its evolutions share."""
        return {k: v for k, v in self.about["settings"].items() if k not in EvolutionKey._fields}

    def final(self, encoding: str, figure: str) -> SeedMean:
        return mean_of(list(self._finals(encoding, figure).values()))

    def curve(self, encoding: str, figure: str) -> list[tuple[int, SeedMean]]:
        moments = zip(*(evolution.curve for evolution in self.evolutions[encoding]), strict=True)
        return [(at[0].evaluations, mean_of([getattr(p, figure) for p in at])) for at in moments]

    def pairs(self) -> list[tuple[str, str]]:
        """Return the pairs of encodings that have a seed in common."""
        seeds = {name: {o.key.seed for o in each} for name, each in self.evolutions.items()}
        return [(b, a) for a, b in combinations(seeds, 2) if seeds[a] & seeds[b]]

    def difference(self, first: str, second: str, figure: str) -> SeedMean:
        """Pair evolutions by seed: with one seed, CPPN and hybrid start from the same genomes."""
        ours, theirs = self._finals(first, figure), self._finals(second, figure)
        return mean_of([value - theirs[seed] for seed, value in ours.items() if seed in theirs])

    def reached(self, encoding: str, *, beatable: bool = False) -> set[Cell]:
        """Return the cells that any of its seeds filled, or filled with a beatable level."""
        return {
            cell
            for evolution in self.evolutions[encoding]
            for cell, verdict in evolution.verdicts.items()
            if verdict == "solvable" or not beatable
        }

    def alone(self, encoding: str, *, beatable: bool = False) -> set[Cell]:
        """Return those of `reached` that no seed of another encoding reached in that way."""
        others = (self.reached(o, beatable=beatable) for o in self.evolutions if o != encoding)
        return self.reached(encoding, beatable=beatable).difference(*others)

    def row(self, encoding: str, folder: Path) -> dict[str, Any]:
        """Return an encoding's row of `--json`. `folder` is the comparison's."""
        means: dict[str, Any] = {}
        for figure in FIGURES:
            mean = self.final(encoding, figure)
            means |= {figure: mean.value, f"{figure}_interval": mean.interval}
        return {
            "game": self.settings["game"],
            "scheme": self.scheme,
            "encoding": encoding,
            "evaluations": self.about["evaluations"],
            "seeds": len(self.evolutions[encoding]),
            **means,
            "reached": len(self.reached(encoding)),
            "reached_alone": len(self.alone(encoding)),
            "beatable_alone": len(self.alone(encoding, beatable=True)),
            "cells_alone": sorted(self.alone(encoding)),
            "evolutions": [
                {"seed": o.key.seed, "path": str(folder / o.key.name)} | o.curve[-1]._asdict()
                for o in self.evolutions[encoding]
            ],
        }

    def _finals(self, encoding: str, figure: str) -> dict[int, float]:
        return {o.key.seed: getattr(o.curve[-1], figure) for o in self.evolutions[encoding]}


def read_results(folder: Path) -> list[SchemeResults]:
    """Read the planned evolutions that are finished, in the plan's order."""
    with PlanStore.open(folder) as plan:
        trials, evaluations = plan.trials(), plan.about()["evaluations"]
    by_scheme: dict[str, SchemeResults] = {}
    for key in trials:
        if not (folder / key.name / ArchiveStore.file_name).exists():
            continue
        with ArchiveStore.open(folder / key.name) as store:
            about = store.about()
            if about["evaluations"] == evaluations:
                verdicts = {elite.cell: str(elite.verdict) for elite in store.archive().elites}
                results = by_scheme.setdefault(key.scheme, SchemeResults(key.scheme, about, {}))
                evolution = EvolutionResult(key, store.curve(), verdicts)
                results.evolutions.setdefault(key.encoding, []).append(evolution)
    return list(by_scheme.values())


def mean_of(values: Sequence[float]) -> SeedMean:
    count = len(values)
    half_width = student_t(count - 1) * stdev(values) / math.sqrt(count) if count > 1 else None
    return SeedMean(fmean(values), half_width)
