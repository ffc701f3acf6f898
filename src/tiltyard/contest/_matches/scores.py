"""An individual's score in a match, and sums of scores."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import zip_longest
from typing import TypeAlias


@dataclass(frozen=True, slots=True)
class MatchScore:
    """One individual's fitness in one match, summed over its agents. Lower is better."""

    terms: Mapping[str, float]  # without those that are zero
    value: float
    error: str | None = None  # why it forfeited
    node_counts: tuple[tuple[int, ...], ...] = ()  # for each of its controllers; () if not compiled


Scores: TypeAlias = tuple[tuple[MatchScore, ...], ...]  # by seat, then by member


def sum_terms(scores: Iterable[MatchScore]) -> dict[str, float]:
    totals: Counter[str] = Counter()
    for score in scores:
        totals.update(score.terms)
    return dict(totals)


def add_scores(matches: Sequence[Scores]) -> Scores:
    """Sum the scores of one pairing's matches, one from each included environment."""
    return tuple(tuple(map(_add, zip(*seat, strict=True))) for seat in zip(*matches, strict=True))


def _add(scores: Sequence[MatchScore]) -> MatchScore:
    node_counts = tuple(
        tuple(map(sum, zip_longest(*controller, fillvalue=0)))
        for controller in zip_longest(*(score.node_counts for score in scores), fillvalue=())
    )
    error = next((score.error for score in scores if score.error), None)
    return MatchScore(sum_terms(scores), sum(score.value for score in scores), error, node_counts)
