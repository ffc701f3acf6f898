"""What the page says about labels."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from tiltyard.evaluation._analysis.outcomes import Outcomes
from tiltyard.evaluation._analysis.statistics import (
    ALPHA,
    Codes,
    Flags,
    LabelEffect,
    Rate,
    holm,
    label_effect,
    pass_rate,
)
from tiltyard.report._labels import Factor

MAX_CELLS = 5000  # in the tables by label
MAX_FINDINGS = 6  # in one list
MIN_FINDINGS = 3  # a list is filled up to this with labels that could be chance


@dataclass(frozen=True, slots=True, kw_only=True)
class Finding:
    """A label's effect, with the values that have the lowest and the highest rate."""

    factor: Factor
    effect: LabelEffect
    is_clear: bool  # unlikely to be chance, allowing for the number of labels tried
    lowest: tuple[list[str], Rate]  # several values if they tie
    highest: tuple[list[str], Rate]


@dataclass(frozen=True, slots=True, kw_only=True)
class Ranking:
    findings: list[Finding]
    tested: int
    more_clear: int  # clear findings beyond those listed


@dataclass(frozen=True, slots=True, kw_only=True)
class Row:
    value: str
    entries: int
    verdicts: dict[str, Rate | None]  # the share of episodes with each verdict that was asked for
    rates: list[Rate | None]  # by agent


def rank_factors(
    factors: Sequence[Factor], outcomes: Outcomes, outcome: Flags, counted: Flags
) -> Ranking:
    """Find the labels that best account for `outcome` among the `counted` episodes."""
    shuffles = max(2000, 100 * len(factors))  # enough to resolve the smallest p that Holm asks for
    tested = []
    for factor in factors:
        rows, levels = _episodes(factor, outcomes, counted)
        if effect := label_effect(outcome[rows], outcomes.task[rows], levels, shuffles):
            tested.append((factor, effect))
    clear = [p < ALPHA for p in holm([effect.p_value for _, effect in tested])]
    order = sorted(range(len(tested)), key=lambda i: (not clear[i], -tested[i][1].size))
    findings = []
    for index in order[: min(max(sum(clear), MIN_FINDINGS), MAX_FINDINGS)]:
        factor, effect = tested[index]
        if effect.size < 0.005:  # would be shown as 0%
            continue
        lowest, highest = _extremes(factor, outcomes, outcome, counted)
        findings.append(
            Finding(
                factor=factor,
                effect=effect,
                is_clear=clear[index],
                lowest=lowest,
                highest=highest,
            )
        )
    more_clear = sum(clear) - sum(finding.is_clear for finding in findings)
    return Ranking(findings=findings, tested=len(tested), more_clear=more_clear)


def choose_factors(
    factors: Sequence[Factor], rankings: Sequence[Ranking], columns: int
) -> list[Factor]:
    """Return the factors that fit the page, in their order: those in a ranking, then the first."""
    ranked = {id(finding.factor) for ranking in rankings for finding in ranking.findings}
    chosen, cells = set(), 0
    for factor in sorted(factors, key=lambda factor: id(factor) not in ranked):
        cells += len(factor.values) * columns
        if cells > MAX_CELLS:
            break
        chosen.add(id(factor))
    return [factor for factor in factors if id(factor) in chosen]


def tabulate(
    factor: Factor, outcomes: Outcomes, counted: Flags, verdicts: Sequence[str]
) -> list[Row]:
    everything = np.ones_like(counted)
    shares = {
        kind: _rates(factor, outcomes, outcomes.has_verdict(kind), everything) for kind in verdicts
    }
    by_agent = [
        _rates(factor, outcomes, outcomes.passed, counted & (outcomes.agent == agent))
        for agent in range(len(outcomes.agents))
    ]
    entries = np.bincount(factor.levels)
    return [
        Row(
            value=value,
            entries=int(entries[level]),
            verdicts={kind: shares[kind][level] for kind in verdicts},
            rates=[rates[level] for rates in by_agent],
        )
        for level, value in enumerate(factor.values)
    ]


def _episodes(factor: Factor, outcomes: Outcomes, counted: Flags) -> tuple[Codes, Codes]:
    """Return the counted rows whose entries have the label, and their levels."""
    level_of_entry = np.full(len(outcomes.entries), -1)
    level_of_entry[factor.entries] = factor.levels
    levels = level_of_entry[outcomes.entry]
    rows = np.flatnonzero(counted & (levels >= 0))
    return rows, levels[rows]


def _rates(factor: Factor, outcomes: Outcomes, outcome: Flags, counted: Flags) -> list[Rate | None]:
    rows, levels = _episodes(factor, outcomes, counted)
    parts = (rows[levels == level] for level in range(len(factor.values)))
    return [pass_rate(outcome[part], outcomes.unit[part]) for part in parts]


def _extremes(
    factor: Factor, outcomes: Outcomes, outcome: Flags, counted: Flags
) -> Iterator[tuple[list[str], Rate]]:
    """Yield the values with the lowest rate, then those with the highest, with their joint rate."""
    rows, levels = _episodes(factor, outcomes, counted)
    rates = {level: outcome[rows[levels == level]].mean() for level in np.unique(levels)}
    for extreme in (min(rates.values()), max(rates.values())):
        tied = [level for level, rate in rates.items() if rate == extreme]
        part = rows[np.isin(levels, tied)]
        if joint := pass_rate(outcome[part], outcomes.unit[part]):
            yield [factor.values[level] for level in tied], joint
