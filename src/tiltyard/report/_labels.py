"""Labels as factors: among which tasks their values compare, and their effects on the rates."""

import hashlib
import math
import os
import re
from array import array
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import PurePath
from typing import NamedTuple

import numpy as np

from tiltyard.evaluation._analysis import statistics as stats
from tiltyard.evaluation._analysis.outcomes import Outcomes
from tiltyard.evaluation._analysis.statistics import Codes, Flags, LabelEffect, Rate
from tiltyard.evaluation._runs.study import SUITE_LABEL
from tiltyard.evaluation._store.records import Entry
from tiltyard.report._packing import Interner

FEW_VALUES = 12  # always get a row each
MAX_VALUES = 40
RANGES = 5  # that many-valued numbers are sorted into
MAX_CELLS = 5000  # in the tables by label
MAX_FINDINGS = 6  # in one list
MIN_FINDINGS = 3  # a list is filled up to this with effects that are not significant


class Labels:
    """The labels and sources of a run's entries, with each distinct one held once.

    A source is a family, a template, a suite written from either, or a folder of other task files.
    """

    def __init__(self, entries: Iterable[Entry], *, with_world: bool = False) -> None:
        pairs: Interner[tuple[str, str]] = Interner()
        sources: Interner[tuple[str, bool]] = Interner()
        tags, counts, source = array("i"), array("i"), array("i")
        for entry in entries:
            own = {"world": entry.world, **entry.labels} if with_world else entry.labels
            tags.extend(map(pairs.add, own.items()))
            counts.append(len(own))
            source.append(sources.add(_source(entry)))
        self.pairs = pairs.items()
        self.tags = np.array(tags)  # indexes into `pairs`, entry after entry
        self.counts = np.array(counts)  # of each entry's tags
        self.source = np.array(source)  # of each entry, an index into `sources`
        self.sources = _short_names([path for path, _ in sources.codes])
        self.is_template = np.array([flag for _, flag in sources.codes], dtype=bool)
        self.has_families = any(name == "family" for name, _ in self.pairs)

    def by_name(self) -> Iterator[tuple[str, Codes, Codes]]:
        """Yield each label's name, the entries that have it, and their indexes into `pairs`."""
        names: Interner[str] = Interner()
        name_of_pair = np.array([names.add(name) for name, _ in self.pairs], dtype=np.int32)
        name_of_tag = name_of_pair[self.tags]
        entry_of_tag = np.repeat(np.arange(len(self.counts), dtype=np.int32), self.counts)
        for code, name in enumerate(names.items()):
            having = name_of_tag == code
            yield name, entry_of_tag[having], self.tags[having]


@dataclass(frozen=True, slots=True)
class Factor:
    """A label over a set of entries among which its values can be compared."""

    name: str
    source: str | None  # the template, if the comparison is confined to one
    values: list[str]
    entries: Codes
    levels: Codes  # each entry's index into `values`
    is_ranged: bool = False  # values are ranges of numbers
    aliases: tuple[str, ...] = ()  # labels that divide the same entries in the same way


def find_factors(labels: Labels) -> tuple[list[Factor], list[str]]:
    """Return the factors, and the names of labels with too many values to tabulate."""
    factors: dict[bytes, Factor] = {}
    crowded: dict[str, None] = {}
    for candidate in _candidates(labels):
        # A label that records the outcome would only explain itself.
        if len(candidate.values) < 2 or candidate.name.startswith("outcome."):
            continue
        if factor := _tidy(candidate):
            key = _partition(factor)
            factors[key] = _merge(factors[key], factor) if key in factors else factor
        else:
            crowded[candidate.name] = None
    return list(factors.values()), list(crowded)


def _candidates(labels: Labels) -> Iterator[Factor]:
    """Set a label apart for each template in which it varies; pool the remaining entries.

    Two templates may use one name for unrelated choices, and pooling them would credit a value
    with the difficulty of the template that uses it most. A family counts as a template. A study's
    suite is no template's choice, even where two suites share one.
    """
    for name, entries, tags in labels.by_name():
        home = labels.source[entries]
        any_tag = np.zeros(len(labels.sources), dtype=tags.dtype)
        any_tag[home] = tags
        varying = np.unique(home[tags != any_tag[home]])
        is_shared = name == SUITE_LABEL or (name == "difficulty" and labels.has_families)
        templates = varying[labels.is_template[varying] & (not is_shared)]
        parts = [(labels.sources[template], home == template) for template in templates]
        for source, part in [*parts, (None, ~np.isin(home, templates))]:
            distinct, levels = np.unique(tags[part], return_inverse=True)
            values = [labels.pairs[tag][1] for tag in distinct]
            yield Factor(name, source, values, entries[part], levels)


def _tidy(factor: Factor) -> Factor | None:
    """Sort the values, or gather many numbers into ranges. Return None for too many others."""
    count = len(factor.values)
    if count <= FEW_VALUES or count <= min(MAX_VALUES, len(factor.entries) / 2):
        order = sorted(range(count), key=lambda level: _natural_order(factor.values[level]))
        values = [factor.values[level] for level in order]
        return replace(factor, values=values, levels=np.argsort(order)[factor.levels])
    try:
        numbers = np.array([float(value) for value in factor.values])[factor.levels]
    except ValueError:
        return None
    if not np.isfinite(numbers).all():
        return None
    edges = np.quantile(numbers, np.arange(1, RANGES) / RANGES, method="lower")
    ranges, levels = np.unique(np.searchsorted(edges, numbers), return_inverse=True)
    if len(ranges) < 2:
        return None
    ends = [(part.min(), part.max()) for part in (numbers[levels == i] for i in range(len(ranges)))]
    values = [f"{low:g}" if low == high else f"{low:g} to {high:g}" for low, high in ends]
    return replace(factor, values=values, levels=levels, is_ranged=True)


def _natural_order(text: str) -> tuple[float, list[str | float]]:
    """Sort numbers by value, and so too the numbers inside other text."""
    try:
        number = float(text)
    except ValueError:
        number = math.nan
    parts = re.split(r"([0-9]+(?:\.[0-9]+)?)", text.casefold())
    pieces = [float(part) if index % 2 else part for index, part in enumerate(parts)]
    return math.inf if math.isnan(number) else number, pieces


def _partition(factor: Factor) -> bytes:
    """Return a key that ignores what the values are called."""
    _, first = np.unique(factor.levels, return_index=True)
    layout = np.stack([factor.entries, first[factor.levels]]).astype(np.int64)
    return hashlib.sha256(layout.tobytes()).digest()


def _merge(first: Factor, second: Factor) -> Factor:
    """Keep the one whose values read best: words before numbers and vectors."""

    def digits(factor: Factor) -> int:
        return sum(letter.isdigit() for value in factor.values for letter in value)

    kept, other = (second, first) if digits(second) < digits(first) else (first, second)
    return replace(kept, aliases=(*kept.aliases, other.name, *other.aliases))


def _source(entry: Entry) -> tuple[str, bool]:
    """Return a path for the entry's source, and whether that is a template."""
    if {"family", "skill"} <= entry.labels.keys():
        return entry.labels["family"], True
    if template := entry.labels.get("template"):
        return f"{PurePath(entry.origin).parent}/{template}", True
    return entry.labels.get("folder", entry.origin), False


def _short_names(paths: list[str]) -> list[str]:
    """Drop the folders from each path, unless that would make two alike."""
    names = [PurePath(path).name or path for path in paths]
    uses = Counter(names)
    return [
        name if uses[name] == 1 else _relative(whole, paths)
        for name, whole in zip(names, paths, strict=True)
    ]


def _relative(path: str, paths: list[str]) -> str:
    """Spell an absolute path from the folder that all those of its name share."""
    if not PurePath(path).is_absolute():
        return path
    alike = [PurePath(other) for other in paths if PurePath(other).name == PurePath(path).name]
    shared = os.path.commonpath([other.parent for other in alike if other.is_absolute()])
    return PurePath(path).relative_to(shared).as_posix()


class FactorEffect(NamedTuple):
    """A label's effect, with the values that have the lowest and the highest rate."""

    factor: Factor
    effect: LabelEffect
    is_significant: bool  # after Holm's correction for the number of labels
    lowest: tuple[list[str], Rate]  # several values if they tie
    highest: tuple[list[str], Rate]


class FactorRanking(NamedTuple):
    findings: list[FactorEffect]
    tested: int
    more_significant: int  # significant findings beyond those listed


class LevelRates(NamedTuple):
    value: str
    entries: int
    verdicts: dict[str, Rate | None]  # the fraction of episodes with each verdict
    rates: list[Rate | None]  # by agent


def rank_factors(
    factors: Sequence[Factor], outcomes: Outcomes, outcome: Flags, counted: Flags
) -> FactorRanking:
    """Find the labels that best account for `outcome` among the `counted` episodes."""
    shuffles = max(2000, 100 * len(factors))  # enough to resolve the smallest p that Holm asks for
    tested = []
    for factor in factors:
        rows, levels = _episodes(factor, outcomes, counted)
        if effect := stats.label_effect(outcome[rows], outcomes.task[rows], levels, shuffles):
            tested.append((factor, effect))
    significant = [p < stats.ALPHA for p in stats.holm([effect.p_value for _, effect in tested])]
    order = sorted(range(len(tested)), key=lambda i: (not significant[i], -tested[i][1].size))
    findings = []
    for index in order[: min(max(sum(significant), MIN_FINDINGS), MAX_FINDINGS)]:
        factor, effect = tested[index]
        if effect.size < 0.005:  # would be shown as 0%
            continue
        lowest, highest = _extremes(factor, outcomes, outcome, counted)
        findings.append(FactorEffect(factor, effect, significant[index], lowest, highest))
    more_significant = sum(significant) - sum(finding.is_significant for finding in findings)
    return FactorRanking(findings=findings, tested=len(tested), more_significant=more_significant)


def choose_factors(
    factors: Sequence[Factor], rankings: Sequence[FactorRanking], columns: int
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
) -> list[LevelRates]:
    everything = np.ones_like(counted)
    fractions = {
        kind: _rates(factor, outcomes, outcomes.has_verdict(kind), everything) for kind in verdicts
    }
    by_agent = [
        _rates(factor, outcomes, outcomes.passed, counted & (outcomes.agent == agent))
        for agent in range(len(outcomes.agents))
    ]
    entries = np.bincount(factor.levels)
    return [
        LevelRates(
            value=value,
            entries=int(entries[level]),
            verdicts={kind: fractions[kind][level] for kind in verdicts},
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
    return [stats.pass_rate(outcome[part], outcomes.unit[part]) for part in parts]


def _extremes(
    factor: Factor, outcomes: Outcomes, outcome: Flags, counted: Flags
) -> Iterator[tuple[list[str], Rate]]:
    """Yield the values with the lowest rate, then those with the highest, with their joint rate."""
    rows, levels = _episodes(factor, outcomes, counted)
    rates = {level: outcome[rows[levels == level]].mean() for level in np.unique(levels)}
    for extreme in (min(rates.values()), max(rates.values())):
        tied = [level for level, rate in rates.items() if rate == extreme]
        part = rows[np.isin(levels, tied)]
        if joint := stats.pass_rate(outcome[part], outcomes.unit[part]):
            yield [factor.values[level] for level in tied], joint
