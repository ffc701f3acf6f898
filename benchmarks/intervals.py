"""How often the report's 95% intervals cover the truth, in a seeded simulation.

    python benchmarks/intervals.py [--draws N]

Tasks differ in difficulty: "correlation" is the intraclass correlation of a task's episodes. Few
tasks allow few outcomes, so no interval covers every single rate alike, and each case draws its
true rates from a band. The baseline is Wilson's interval with every episode taken as independent.
"""

import argparse
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from numpy.random import Generator

from tiltyard.evaluation._analysis.profiles import Numbers, bin_values, half_point, shape
from tiltyard.evaluation._analysis.statistics import (
    Codes,
    Flags,
    paired_difference,
    pass_rate,
    rank_agents,
)


class Design(NamedTuple):
    tasks: int
    episodes: int  # of each task; 0 for anything from 1 to 8
    correlation: float

    def __str__(self) -> str:
        return f"{self.tasks}x{self.episodes or '1-8'} ({self.correlation:g})"

    def lay_out(self, rng: Generator) -> Codes:
        return np.repeat(np.arange(self.tasks), self.episodes or rng.integers(1, 9, self.tasks))

    def play(self, rng: Generator, rates: Numbers, task: Codes, luck: Any = None) -> Flags:
        """Draw each task's own difficulty around its rate, and then its episodes."""
        rates = np.clip(rates, 1e-9, 1 - 1e-9)
        if self.correlation == 1:
            rates = (rng.random(self.tasks) < rates) * 1.0
        elif self.correlation:
            weight = 1 / self.correlation - 1
            rates = rng.beta(rates * weight, (1 - rates) * weight)
        return np.asarray((rng.random(len(task)) if luck is None else luck) < rates[task])


DESIGNS = [
    Design(20, 1, 0),
    Design(20, 5, 0.3),
    Design(40, 0, 0.5),
    Design(60, 5, 1),
    Design(100, 10, 0.1),
    Design(300, 3, 0.6),
    Design(1000, 1, 0),
]
# Each takes the distance past the half point, on a feature that spans 1.
SHAPES: dict[str, Callable[[Numbers], Numbers]] = {
    "gentle": lambda past: 1 / (1 + np.exp(4 * past)),
    "steep": lambda past: 1 / (1 + np.exp(12 * past)),
    "plateau": lambda past: 0.75 / (1 + np.exp(20 * past) / 2),
}
# Each takes the feature itself.
TURNS: dict[str, Callable[[Numbers], Numbers]] = {
    "U": lambda x: 0.1 + 3.2 * (x - 0.5) ** 2,
    "hump": lambda x: 0.9 - 3.2 * (x - 0.5) ** 2,
    "zigzag": lambda x: 0.5 + 0.4 * np.cos(3 * np.pi * x),
}


def holds(interval: Any, truth: float) -> bool:
    return bool(interval.low <= truth <= interval.high)


def overall(
    rng: Generator, design: Design, band: tuple[float, float], *, is_naive: bool = False
) -> Iterator[bool]:
    truth, task = rng.uniform(*band), design.lay_out(rng)
    passed = design.play(rng, np.full(design.tasks, truth), task)
    yield holds(pass_rate(passed, np.arange(len(task)) if is_naive else task), truth)


def by_label(rng: Generator, design: Design) -> Iterator[bool]:
    truths, task = rng.uniform(0.02, 0.98, 3), design.lay_out(rng)
    level = rng.choice(3, design.tasks, p=[0.5, 0.3, 0.2])
    passed = design.play(rng, truths[level], task)
    for value in np.unique(level):
        part = level[task] == value
        yield holds(pass_rate(passed[part], task[part]), truths[value])


def in_bins(rng: Generator, design: Design) -> Iterator[bool]:
    """The truth is the mean rate over the bin's stretch of the feature."""
    values, task, half = rng.random(design.tasks), design.lay_out(rng), rng.uniform(0.2, 0.8)
    passed = design.play(rng, SHAPES["gentle"](values - half), task)
    bins = bin_values(values[task], task)
    for part in (bins == each for each in np.unique(bins)):
        stretch = np.linspace(values[task[part]].min(), values[task[part]].max())
        yield holds(pass_rate(passed[part], task[part]), SHAPES["gentle"](stretch - half).mean())


def paired(rng: Generator, design: Design, gap: float) -> Iterator[bool]:
    task, lower = design.lay_out(rng), rng.uniform(0.15, 0.85 - gap)
    luck = rng.random(len(task))  # shared, as a seed is
    first, second = (
        design.play(rng, np.full(design.tasks, rate), task, luck) for rate in (lower + gap, lower)
    )
    if design.correlation == 0:  # or shared luck would make equal agents play identically
        second = design.play(rng, np.full(design.tasks, lower), task)
    yield holds(paired_difference(first, second, task), gap)


def half(rng: Generator, design: Design, shape: str, levels: int = 0) -> Iterator[bool]:
    values = rng.integers(levels, size=design.tasks) / (levels - 1) if levels else None
    values = rng.random(design.tasks) if values is None else values
    task, truth = design.lay_out(rng), rng.uniform(0.25, 0.75)
    passed = design.play(rng, SHAPES[shape](values - truth), task)
    yield holds(half_point(passed, values[task], task), truth)


def monotone(rng: Generator, design: Design, curve: str, levels: int = 0) -> Iterator[bool]:
    """Tell whether the test accepts a falling curve, as it should unless `curve` is in TURNS."""
    values = rng.integers(levels, size=design.tasks) / (levels - 1) if levels else None
    values = rng.random(design.tasks) if values is None else values
    task, past = design.lay_out(rng), values - rng.uniform(0.25, 0.75)
    rates = SHAPES[curve](past) if curve in SHAPES else TURNS[curve](values)
    yield shape(design.play(rng, rates, task), values[task], task).may_fall


def ranks(rng: Generator, design: Design, gap: float, agents: int = 5) -> Iterator[bool]:
    task, ease = design.lay_out(rng), rng.uniform(-0.2, 0.2, design.tasks)
    truths = 0.7 - gap * np.arange(agents)
    passed = np.column_stack([design.play(rng, truth + ease, task) for truth in truths])
    for place, rank in enumerate(rank_agents(passed, task), 1):
        yield rank.best <= place <= rank.worst


def coverage(case: Callable[..., Iterator[bool]], design: Design, draws: int) -> float:
    rng = np.random.default_rng(0)
    return float(np.mean([hit for _ in range(draws) for hit in case(rng, design)]))


CASES: dict[str, Callable[..., Iterator[bool]]] = {
    "rate 2-15%": partial(overall, band=(0.02, 0.15)),
    "rate 30-70%": partial(overall, band=(0.3, 0.7)),
    "rate 85-98%": partial(overall, band=(0.85, 0.98)),
    "baseline, rate 30-70%": partial(overall, band=(0.3, 0.7), is_naive=True),
    "rate by label": by_label,
    "rate in a profile's bin": in_bins,
    "difference of 0": partial(paired, gap=0),
    "difference of 25 points": partial(paired, gap=0.25),
    **{f"half point, {shape}": partial(half, shape=shape) for shape in SHAPES},
    "half point, 8 values": partial(half, shape="gentle", levels=8),
    **{f"taken as falling, {name}": partial(monotone, curve=name) for name in SHAPES | TURNS},
    "taken as falling, 4 values": partial(monotone, curve="gentle", levels=4),
    "ranks 0.1 points apart": partial(ranks, gap=0.001),
    "ranks 5 points apart": partial(ranks, gap=0.05),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--draws", type=int, default=2000, help="runs for each figure (2000)")
    draws = parser.parse_args().draws
    print(f"{'tasks x episodes (ICC)':28}", *(f"{design!s:>13}" for design in DESIGNS))
    for name, case in CASES.items():
        own = draws // 4 if name.startswith("ranks") else draws  # each is a whole bootstrap
        print(f"{name:28}", *(f"{coverage(case, d, own):13.1%}" for d in DESIGNS), flush=True)


if __name__ == "__main__":
    main()
