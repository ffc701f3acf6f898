"""What a comparison's finished evolutions say: means over seeds, differences and own cells."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations
from pathlib import Path
from statistics import fmean, stdev
from typing import Any, NamedTuple

from tiltyard.evaluation._analysis.statistics import student_t
from tiltyard.levels._archive import Cell, Progress
from tiltyard.levels._plan import PlanStore, Trial
from tiltyard.levels._store import ArchiveStore

FIGURES = ("filled", "beatable", "qd_score")


class Mean(NamedTuple):
    """A mean over seeds with Student's interval, which one seed does not give."""

    value: float
    reach: float | None

    @property
    def interval(self) -> tuple[float, float] | None:
        return None if self.reach is None else (self.value - self.reach, self.value + self.reach)

    def spelt(self, sign: str = "") -> tuple[str, str]:
        """Return the mean and the interval's reach as text. A `sign` of + is always shown."""
        places = 0 if max(abs(self.value), self.reach or 0) >= 1000 else 1
        reach = "" if self.reach is None else f"{self.reach:,.{places}f}"
        return f"{self.value:{sign},.{places}f}", reach

    def __str__(self) -> str:
        return " \N{PLUS-MINUS SIGN} ".join(filter(None, self.spelt()))


@dataclass(frozen=True)
class Outcome:
    trial: Trial
    curve: list[Progress]
    verdicts: dict[Cell, str]  # of the final elites


@dataclass(frozen=True)
class Contrast:
    """One scheme's finished evolutions."""

    scheme: str
    about: dict[str, Any]  # of one of them; the others differ in encoding and seed alone
    outcomes: dict[str, list[Outcome]]  # by encoding

    @property
    def settings(self) -> dict[str, Any]:
        """Those that all its evolutions share."""
        return {k: v for k, v in self.about["settings"].items() if k not in Trial._fields}

    def final(self, encoding: str, figure: str) -> Mean:
        return mean_of(list(self._finals(encoding, figure).values()))

    def curve(self, encoding: str, figure: str) -> list[tuple[int, Mean]]:
        moments = zip(*(outcome.curve for outcome in self.outcomes[encoding]), strict=True)
        return [(at[0].evaluations, mean_of([getattr(p, figure) for p in at])) for at in moments]

    def pairs(self) -> list[tuple[str, str]]:
        """Return the pairs of encodings that have a seed in common."""
        seeds = {name: {o.trial.seed for o in each} for name, each in self.outcomes.items()}
        return [(b, a) for a, b in combinations(seeds, 2) if seeds[a] & seeds[b]]

    def difference(self, first: str, second: str, figure: str) -> Mean:
        """Pair evolutions by seed: with one seed, CPPN and hybrid start from the same genomes."""
        ours, theirs = self._finals(first, figure), self._finals(second, figure)
        return mean_of([value - theirs[seed] for seed, value in ours.items() if seed in theirs])

    def reached(self, encoding: str, *, beatable: bool = False) -> set[Cell]:
        """Return the cells that any of its seeds filled, or filled with a beatable level."""
        return {
            cell
            for outcome in self.outcomes[encoding]
            for cell, verdict in outcome.verdicts.items()
            if verdict == "solvable" or not beatable
        }

    def alone(self, encoding: str, *, beatable: bool = False) -> set[Cell]:
        """Return those of `reached` that no seed of another encoding reached in that way."""
        others = (self.reached(o, beatable=beatable) for o in self.outcomes if o != encoding)
        return self.reached(encoding, beatable=beatable).difference(*others)

    def _finals(self, encoding: str, figure: str) -> dict[int, float]:
        return {o.trial.seed: getattr(o.curve[-1], figure) for o in self.outcomes[encoding]}


def read_contrasts(folder: Path) -> list[Contrast]:
    """Read the planned evolutions that are finished, in the plan's order."""
    with PlanStore.open(folder) as plan:
        trials, evaluations = plan.trials(), plan.about()["evaluations"]
    contrasts: dict[str, Contrast] = {}
    for trial in trials:
        if not (trial.folder_in(folder) / ArchiveStore.file_name).exists():
            continue
        with ArchiveStore.open(trial.folder_in(folder)) as store:
            about = store.about()
            if about["evaluations"] == evaluations:
                verdicts = {elite.cell: str(elite.verdict) for elite in store.archive().elites}
                contrast = contrasts.setdefault(trial.scheme, Contrast(trial.scheme, about, {}))
                outcome = Outcome(trial, store.curve(), verdicts)
                contrast.outcomes.setdefault(trial.encoding, []).append(outcome)
    return list(contrasts.values())


def mean_of(values: Sequence[float]) -> Mean:
    count = len(values)
    reach = student_t(count - 1) * stdev(values) / math.sqrt(count) if count > 1 else None
    return Mean(fmean(values), reach)
